#include "write/json/string.h"

/* Names make up most of a reply, so they are checked and copied 16 bytes at a time. */
typedef signed char byte_block __attribute__((vector_size(16)));
typedef uint64_t word_block __attribute__((vector_size(16)));

/* Being signed, bytes past ASCII are below the space too. */
static byte_block special_bytes(byte_block block)
{
    /* The flip of one bit swaps the quote with the space, which puts it next to the control characters. */
    return ((block ^ 2) <= ' ') | (block == '\\');
}

static byte_block copy_block(char *to, const char *from)
{
    byte_block block;
    memcpy(&block, from, sizeof block);
    memcpy(to, &block, sizeof block);
    return special_bytes(block);
}

/* For a text of `size` to twice `size` bytes, where `size` is 4 or 8. */
static inline byte_block copy_ends(char *to, struct text text, size_t size)
{
    uint64_t head = 0, tail = 0;
    memcpy(&head, text.bytes, size);
    memcpy(&tail, text.bytes + text.length - size, size);
    memcpy(to, &head, size);
    memcpy(to + text.length - size, &tail, size);
    uint64_t both = head | tail << 32 | tail >> 32;
    return special_bytes((byte_block)(size == 8 ? (word_block){head, tail} : (word_block){both, both}));
}

/* Copies `text`, and tells whether it was all ASCII that needs no escape. The last piece overlaps the one before. */
static inline bool copy_plain(char *to, struct text text)
{
    byte_block special = {0};
    if (text.length >= sizeof special) {
        size_t last = text.length - sizeof special;
        special = copy_block(to + last, text.bytes + last);
        for (size_t at = 0; at < last; at += sizeof special)
            special |= copy_block(to + at, text.bytes + at);
    } else if (text.length >= 8) {
        special = copy_ends(to, text, 8);
    } else if (text.length >= 4) {
        special = copy_ends(to, text, 4);
    } else {
        for (size_t at = 0; at < text.length; at++) {
            signed char c = (signed char)text.bytes[at];
            if (c < ' ' || c == '"' || c == '\\')
                return false;
            to[at] = c;
        }
    }
    word_block words = (word_block)special;
    return !(words[0] | words[1]);
}

static __attribute__((noinline)) void write_escaped(struct buffer *out, struct text text)
{
    static const char hex[] = "0123456789abcdef";
    buffer_add_char(out, '"');
    for (size_t at = 0; at < text.length;) {
        uint32_t c;
        size_t length = text_decode((struct text){text.bytes + at, text.length - at}, &c);
        if (!length)
            buffer_add_string(out, "\uFFFD");
        else if (c == '"' || c == '\\' || c == '\n')
            buffer_add(out, (struct text){(char[]){'\\', c == '\n' ? 'n' : (char)c}, 2});
        else if (c < ' ' || (c >= 0x80 && c < 0xA0))
            buffer_add(out, (struct text){(char[]){'\\', 'u', '0', '0', hex[c >> 4], hex[c & 15]}, 6});
        else
            buffer_add(out, (struct text){text.bytes + at, length});
        at += length ? length : 1;
    }
    buffer_add_char(out, '"');
}

void write_string_at(struct buffer *out, char *to, struct text text)
{
    out->length = (size_t)(to - out->bytes);
    if (!copy_plain(to + 1, text)) {
        write_escaped(out, text);
        return;
    }
    out->length += text.length + 2;
    to[0] = to[text.length + 1] = '"';
}

void write_string(struct buffer *out, struct text text)
{
    write_member(out, "", text);
}

void write_strings(struct buffer *out, const struct text *items, size_t count)
{
    buffer_add_char(out, '[');
    for (size_t i = 0; i < count; i++) {
        if (i)
            buffer_add_char(out, ',');
        write_string(out, items[i]);
    }
    buffer_add_char(out, ']');
}
