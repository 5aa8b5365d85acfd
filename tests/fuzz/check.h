/* What must hold for any request at all. */
#ifndef SHAPED_TESTS_FUZZ_CHECK_H
#define SHAPED_TESTS_FUZZ_CHECK_H

#include "base/text.h"
#include "shaped/shaped.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Infers `body` and aborts unless the reply is well formed and took no more than its budget stands for.
 * `query` is as in a URL. */
void check_request(enum shaped_kind kind, struct text query, struct text body);

/* Aborts unless a valid ONNX file can be written with its shapes, and what is written is valid and comes out the same
 * when it is written again. */
void check_writing(struct text body);

/* One of a few queries that between them reach every writer. */
struct text query_for(size_t choice);

#endif
