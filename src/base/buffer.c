#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

void buffer_enlarge(struct buffer *buffer, size_t extra)
{
    /* Nothing this large could be allocated, and the sums below must not wrap. */
    if (extra > PTRDIFF_MAX / 2)
        guard_refuse(buffer->arena->guard, SHAPED_TOO_LARGE, "the request needs more memory than can be addressed");
    size_t needed = buffer->length + extra + 1;
    size_t capacity = needed > 2 * buffer->capacity ? needed + 48 : 2 * buffer->capacity;
    buffer->bytes = arena_grow(buffer->arena, buffer->bytes, buffer->capacity, capacity);
    buffer->capacity = capacity;
}

size_t spell_int(char *out, int64_t number)
{
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    size_t length = 1 + (number < 0);
    /* The least int64 has 19 digits, so the limit cannot wrap. */
    for (uint64_t limit = 10; rest >= limit; limit *= 10)
        length++;
    *out = '-';
    for (char *digit = out + length; *--digit = (char)('0' + rest % 10), rest /= 10;)
        continue;
    return length;
}

void buffer_add_int(struct buffer *buffer, int64_t number)
{
    char *out = buffer_reserve(buffer, LONGEST_INT);
    buffer->length += spell_int(out, number);
}

void buffer_add_pointer_key(struct buffer *buffer, struct text key)
{
    for (size_t i = 0; i < key.length; i++) {
        if (key.bytes[i] == '~' || key.bytes[i] == '/')
            buffer_add_string(buffer, key.bytes[i] == '~' ? "~0" : "~1");
        else
            buffer_add_char(buffer, key.bytes[i]);
    }
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *out = buffer_reserve(buffer, length + 1);
    va_start(arguments, format);
    vsnprintf(out, length + 1, format, arguments);
    va_end(arguments);
    buffer->length += length;
}
