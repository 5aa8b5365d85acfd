#include "base/text.h"

#include <ctype.h>

enum { LONGEST_SUGGESTION = 64 };

struct text text_trim(struct text text)
{
    while (text.length && is_white_space(text.bytes[0])) {
        text.bytes++;
        text.length--;
    }
    while (text.length && is_white_space(text.bytes[text.length - 1]))
        text.length--;
    return text;
}

struct text text_split(struct text *rest, char separator)
{
    struct text part = *rest;
    if (!rest->length)
        return part;
    const char *found = memchr(rest->bytes, separator, rest->length);
    if (found)
        part.length = (size_t)(found - rest->bytes);
    size_t taken = part.length + (found != NULL);
    *rest = (struct text){rest->bytes + taken, rest->length - taken};
    return part;
}

bool text_drop_prefix(struct text *text, const char *prefix)
{
    size_t length = strlen(prefix);
    if (text->length < length || memcmp(text->bytes, prefix, length) != 0)
        return false;
    *text = (struct text){text->bytes + length, text->length - length};
    return true;
}

bool text_drop_suffix(struct text *text, const char *suffix)
{
    size_t length = strlen(suffix);
    if (text->length < length || memcmp(text->bytes + text->length - length, suffix, length) != 0)
        return false;
    text->length -= length;
    return true;
}

bool text_to_int(struct text text, int64_t *number)
{
    bool negative = text.length && text.bytes[0] == '-';
    int64_t value = 0;
    if (text.length == (size_t)negative)
        return false;
    for (size_t i = negative; i < text.length; i++) {
        int digit = text.bytes[i] - '0';
        if (digit < 0 || digit > 9 || __builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, negative ? -digit : digit, &value))
            return false;
    }
    *number = value;
    return true;
}

size_t text_decode(struct text text, uint32_t *code_point)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text.bytes;
    *code_point = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    size_t length = bytes[0] >= 0xF0 ? 4 : bytes[0] >= 0xE0 ? 3 : 2;
    if (bytes[0] < 0xC2 || bytes[0] > 0xF4 || length > text.length)
        return 0;
    uint32_t value = bytes[0] & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3FU);
    }
    if (value < least[length] || value > 0x10FFFF || (value >= 0xD800 && value <= 0xDFFF))
        return 0;
    *code_point = value;
    return length;
}

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Edit distance in which a swap of neighbours is one edit and case is free. */
static size_t edit_distance(struct text a, struct text b)
{
    size_t rows[3][LONGEST_SUGGESTION + 1] = {0};
    for (size_t j = 0; j <= b.length; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a.length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b.length; j++) {
            size_t replaced = above[j - 1] + !same_letter(a.bytes[i - 1], b.bytes[j - 1]);
            row[j] = smaller(replaced, smaller(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && same_letter(a.bytes[i - 1], b.bytes[j - 2]) &&
                same_letter(a.bytes[i - 2], b.bytes[j - 1]))
                row[j] = smaller(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a.length % 3][b.length];
}

static bool starts_word(struct text name, size_t at)
{
    if (!at || at >= name.length)
        return true;
    unsigned char before = (unsigned char)name.bytes[at - 1], own = (unsigned char)name.bytes[at];
    return !isalnum(before) || !isalnum(own) || (islower(before) && isupper(own));
}

/* Leaves of two names only the words in which they differ: "out" and "in", of out_channels and in_channels. */
static void drop_common_words(struct text *a, struct text *b)
{
    size_t shortest = smaller(a->length, b->length), start = 0, end = 0;
    for (size_t at = 1; at < shortest && a->bytes[at - 1] == b->bytes[at - 1]; at++)
        start = starts_word(*a, at) && starts_word(*b, at) ? at : start;
    for (size_t at = 1; at + start < shortest && a->bytes[a->length - at] == b->bytes[b->length - at]; at++)
        end = starts_word(*a, a->length - at) && starts_word(*b, b->length - at) ? at : end;
    *a = (struct text){a->bytes + start, a->length - start - end};
    *b = (struct text){b->bytes + start, b->length - start - end};
}

static struct text without_underscores(struct text name, char *bytes)
{
    size_t length = 0;
    for (size_t i = 0; i < name.length; i++)
        if (name.bytes[i] != '_')
            bytes[length++] = name.bytes[i];
    return (struct text){bytes, length};
}

/* A slip of the hand changes a letter or so of a word. More than that is another word, with another meaning. */
static size_t allowed_edits(struct text a, struct text b)
{
    return ((a.length > b.length ? a.length : b.length) + 6) / 6;
}

void suggestion_offer(struct suggestion *suggestion, struct text candidate)
{
    struct text word = suggestion->word, a = word, b = candidate;
    char bytes[2][LONGEST_SUGGESTION];
    if (!a.length || !b.length || a.length > LONGEST_SUGGESTION || b.length > LONGEST_SUGGESTION ||
        b.length > a.length + a.length / 3 + 2 || a.length > b.length + b.length / 3 + 2)
        return;
    drop_common_words(&a, &b);
    a = without_underscores(a, bytes[0]);
    b = without_underscores(b, bytes[1]);
    size_t edits = edit_distance(a, b);
    /* On a tie, the same first letter wins, which keeps a native op from suggesting ONNX's. */
    size_t distance = 2 * edits + (word.bytes[0] != candidate.bytes[0]);
    if (edits <= (word.length > 1 ? allowed_edits(a, b) : 0) &&
        (!suggestion->best.length || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

size_t suggestion_work(struct text word)
{
    return word.length > LONGEST_SUGGESTION ? 1 : 2 + word.length * word.length / 12;
}
