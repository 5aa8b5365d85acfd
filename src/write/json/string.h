/* JSON strings from bytes that may be anything. */
#ifndef SHAPED_WRITE_JSON_STRING_H
#define SHAPED_WRITE_JSON_STRING_H

#include "base/buffer.h"

/* With its quotes. A byte that is not UTF-8 becomes U+FFFD. */
void write_string(struct buffer *out, struct text text);
/* Private: write_string at `to`, up to which `out` is written and past which it has room for the text. */
void write_string_at(struct buffer *out, char *to, struct text text);

/* write_string after `key`, which is JSON already: `,"name":`. One check for room serves both. */
static inline void write_member(struct buffer *out, const char *key, struct text text)
{
    struct text start = text_of(key);
    char *to = buffer_reserve(out, start.length + text.length + 2);
    memcpy(to, start.bytes, start.length);
    write_string_at(out, to + start.length, text);
}

/* A list of strings. */
void write_strings(struct buffer *out, const struct text *items, size_t count);

#endif
