/* Calls to the public API, written as a client would write them. */
#ifndef SHAPED_TESTS_CALL_H
#define SHAPED_TESTS_CALL_H

#include <jansson.h>

#include "shaped/shaped.h"

/* `query` is as in a URL, such as "bind=n=2&include=values", but not percent-encoded. It may be NULL. */
struct shaped_reply call_library(enum shaped_kind kind, const char *query, const void *body, size_t size);

/* Fails the test unless the bytes are JSON. The caller owns the result. */
json_t *parse_json(const char *bytes, size_t size);

/* Whether a reply warns that its constraints may be too weak. */
bool is_unchecked(json_t *reply);

#endif
