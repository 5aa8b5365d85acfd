/* Text that grows in an arena. Start it as {.arena = arena}. */
#ifndef SHAPED_BASE_BUFFER_H
#define SHAPED_BASE_BUFFER_H

#include "base/arena.h"

struct buffer {
    struct arena *arena;
    char *bytes;
    size_t length, capacity;
};

void buffer_enlarge(struct buffer *buffer, size_t extra);

/* Makes room for `extra` more bytes and returns where they go. The caller adds what it wrote to `length`. */
static inline char *buffer_reserve(struct buffer *buffer, size_t extra)
{
    if (extra >= buffer->capacity - buffer->length)
        buffer_enlarge(buffer, extra);
    return buffer->bytes + buffer->length;
}

static inline void buffer_add(struct buffer *buffer, struct text text)
{
    if (text.length)
        memcpy(buffer_reserve(buffer, text.length), text.bytes, text.length);
    buffer->length += text.length;
}

static inline void buffer_add_string(struct buffer *buffer, const char *string)
{
    buffer_add(buffer, text_of(string));
}

static inline void buffer_add_char(struct buffer *buffer, char c)
{
    *buffer_reserve(buffer, 1) = c;
    buffer->length++;
}

enum { LONGEST_INT = 20 };
/* Writes a number in decimal, in at most LONGEST_INT bytes, and returns how many. */
size_t spell_int(char *out, int64_t number);
void buffer_add_int(struct buffer *buffer, int64_t number);
/* A key, escaped as a step of a JSON pointer. */
void buffer_add_pointer_key(struct buffer *buffer, struct text key);
void buffer_printf(struct buffer *buffer, const char *format, ...) __attribute__((format(printf, 2, 3)));

static inline struct text buffer_text(const struct buffer *buffer)
{
    return (struct text){buffer->bytes, buffer->length};
}

#endif
