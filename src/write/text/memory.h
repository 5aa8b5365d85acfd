/* The peak memory and its parts, in the text reply. */
#ifndef SHAPED_WRITE_TEXT_MEMORY_H
#define SHAPED_WRITE_TEXT_MEMORY_H

#include "write/write.h"

/* A cell of a table. It stays empty for 0, and unless the peak is known. */
void print_memory_share(const struct analysis *analysis, dim bytes, struct buffer *cell);

void print_memory(const struct analysis *analysis, struct buffer *out);

#endif
