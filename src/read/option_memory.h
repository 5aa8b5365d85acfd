/* The option `fit`. */
#ifndef SHAPED_READ_OPTION_MEMORY_H
#define SHAPED_READ_OPTION_MEMORY_H

#include "base/guard.h"
#include "base/text.h"

/* `24G`, `1.5 GiB`, `24GB` or a number of bytes. Refuses anything else. */
int64_t read_byte_size(struct guard *guard, struct text spelling);

#endif
