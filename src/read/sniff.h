/* What a body is, going by its first bytes. shaped_is_json is here too. */
#ifndef SHAPED_READ_SNIFF_H
#define SHAPED_READ_SNIFF_H

#include "base/guard.h"

/* So many tell what a body is. */
enum { SNIFFED_BYTES = 256 };

bool is_read_as_onnx(struct text start);

struct text without_byte_order_mark(struct text body);

bool is_zip_archive(struct text body);

/* Refuses a file that is known to be neither UTF-8 JSON nor ONNX, and says what to send in its place. */
void refuse_foreign_format(struct guard *guard, struct text body);

#endif
