/* A borrowed run of bytes. Names stay inside the request's body, so they are not NUL-terminated or trusted as UTF-8. */
#ifndef SHAPED_BASE_TEXT_H
#define SHAPED_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

struct text {
    const char *bytes;
    size_t length;
};

static inline struct text text_of(const char *string)
{
    return (struct text){string, strlen(string)};
}

static inline bool text_equal(struct text a, struct text b)
{
    return a.length == b.length && (a.length == 0 || memcmp(a.bytes, b.bytes, a.length) == 0);
}

static inline bool text_is(struct text text, const char *string)
{
    /* The first byte settles most comparisons in a table. */
    return text.length ? text.bytes[0] == string[0] && text_equal(text, text_of(string)) : !string[0];
}

/* ASCII's white space, whatever the locale. */
static inline bool is_white_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* Without the white space at both ends. */
struct text text_trim(struct text text);

/* Removes the part before the first `separator` from `rest`, with the separator, and returns that part. */
struct text text_split(struct text *rest, char separator);

/* Each removes that end of the text and is true, if the text has it. */
bool text_drop_prefix(struct text *text, const char *prefix);
bool text_drop_suffix(struct text *text, const char *suffix);

/* Reads a whole decimal integer. False if there is anything else, or it is past int64. */
bool text_to_int(struct text text, int64_t *number);

/* Decodes the character at the start of non-empty `text`. Returns its length in bytes, or 0 if it is not UTF-8. */
size_t text_decode(struct text text, uint32_t *code_point);

/* Finds the candidate that a misspelt word most likely meant: set `word`, offer each candidate, then read `best`. */
struct suggestion {
    struct text word;
    struct text best; /* empty while nothing is near */
    size_t distance;
};
void suggestion_offer(struct suggestion *suggestion, struct text candidate);
/* The `distance` of a candidate that differs from the word only in case and underscores is at most this. */
enum { SAME_WORD_DISTANCE = 1 };
/* The most steps of work that offering one candidate for this word takes. */
size_t suggestion_work(struct text word);

#endif
