#ifndef SHAPED_TESTS_MATCH_H
#define SHAPED_TESTS_MATCH_H

#include <jansson.h>

/* Fails the test, naming `where`, unless `actual` has all that `expected` has. An object may have more fields; a list
 * must have the same length; null also matches a missing field; `message`, `hint` and `detail` match as substrings. */
void assert_json_matches(const char *where, json_t *actual, json_t *expected);

#endif
