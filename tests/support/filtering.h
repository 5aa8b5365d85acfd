/* Holds the weight filter to its promise, for the property test and the fuzzer. */
#ifndef SHAPED_TESTS_FILTERING_H
#define SHAPED_TESTS_FILTERING_H

#include <stdint.h>

#include "base/text.h"

/* Feeds `file` through the filter in pieces that `seed` chooses, and compares the replies with those to the file
 * itself. Returns NULL, or the promise that was broken. */
const char *check_filtering(struct text file, uint64_t seed);

/* A number from 0 to `most`, from a generator whose state starts as any seed. */
size_t draw_up_to(uint64_t *state, size_t most);

#endif
