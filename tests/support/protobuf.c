#include "support/protobuf.h"

#include <check.h>
#include <stdlib.h>

enum { VARINT = 0, BYTES = 2, FIXED32 = 5 };

static void add_varint(struct buffer *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        buffer_add_char(out, (char)(number | 0x80));
    buffer_add_char(out, (char)number);
}

static char *add_number(struct buffer *out, uint64_t field, char *at)
{
    int64_t integer = strtoll(at, &at, 10);
    add_varint(out, field << 3 | VARINT);
    add_varint(out, (uint64_t)integer);
    return at;
}

static char *add_real(struct buffer *out, uint64_t field, char *at)
{
    float real = strtof(at, &at);
    add_varint(out, field << 3 | FIXED32);
    buffer_add(out, (struct text){(const char *)&real, sizeof real});
    return at;
}

static char *add_fields(struct buffer *out, char *at);

static char *add_delimited(struct buffer *out, uint64_t field, char *at)
{
    struct buffer inner = {.arena = out->arena};
    char opening = *at++;
    if (opening == '{')
        at = add_fields(&inner, at);
    for (; opening == '\'' && *at != '\''; at++)
        buffer_add_char(&inner, *at);
    for (; opening == '<' && *at != '>'; at += 2)
        buffer_add_char(&inner, (char)strtol((char[]){at[0], at[1], '\0'}, NULL, 16));
    add_varint(out, field << 3 | BYTES);
    add_varint(out, inner.length);
    buffer_add(out, buffer_text(&inner));
    return at + 1;
}

static char *add_fields(struct buffer *out, char *at)
{
    while (at += strspn(at, " "), *at && *at != '}') {
        uint64_t field = strtoull(at, &at, 10);
        ck_assert_msg(*at == ':', "expected NUMBER:VALUE at %.40s", at);
        at++;
        if (strchr("{'<", *at))
            at = add_delimited(out, field, at);
        else
            at = at[strspn(at, "-0123456789")] == '.' ? add_real(out, field, at) : add_number(out, field, at);
    }
    return at;
}

struct text encode_protobuf(struct arena *arena, const char *notation)
{
    struct buffer out = {.arena = arena};
    ck_assert_msg(!*add_fields(&out, (char *)notation), "a stray } in %.200s", notation);
    return buffer_text(&out);
}
