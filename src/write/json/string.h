/* JSON strings from bytes that may be anything. */
#ifndef SHAPED_WRITE_JSON_STRING_H
#define SHAPED_WRITE_JSON_STRING_H

#include "base/buffer.h"

/* With its quotes. A byte that is not UTF-8 becomes U+FFFD. */
void write_string(struct buffer *out, struct text text);
/* Private: write_string after a `key` that has room. */
void write_string_at(struct buffer *out, char *to, struct text text);

/* write_string after `key`, which is JSON already: `,"name":`. One check for room serves both. */
static inline void write_member(struct buffer *out, const char *key, struct text text)
{
    size_t length = strlen(key);
    char *to = buffer_reserve(out, length + text.length + 2);
    memcpy(to, key, length);
    write_string_at(out, to + length, text);
}

/* A list of strings. */
void write_strings(struct buffer *out, const struct text *items, size_t count);

#endif
