#include "support/evaluate.h"

#include <check.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef __int128 wide;

struct reader {
    const char *text, *at;
    const struct symbol_value *values;
    size_t count;
    enum outcome outcome;
};

static wide wide_div(wide a, wide b)
{
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

int64_t python_div(int64_t a, int64_t b)
{
    return (int64_t)wide_div(a, b);
}

int64_t random_between(uint64_t *state, int64_t low, int64_t high)
{
    uint64_t bits = *state += 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return low + (int64_t)((bits ^ bits >> 31) % (uint64_t)(high - low + 1));
}

int64_t setting_or(const char *name, int64_t fallback)
{
    const char *value = getenv(name);
    return value ? strtoll(value, NULL, 10) : fallback;
}

static bool eat(struct reader *reader, const char *token)
{
    reader->at += strspn(reader->at, " ");
    if (strncmp(reader->at, token, strlen(token)) != 0)
        return false;
    reader->at += strlen(token);
    return true;
}

static void expect(struct reader *reader, bool holds)
{
    if (!holds)
        ck_abort_msg("outside the grammar at \"%s\": %s", reader->at, reader->text);
}

static wide read_or(struct reader *reader);

static wide read_name(struct reader *reader)
{
    const char *name = reader->at;
    while (isalnum((unsigned char)*reader->at) || *reader->at == '_')
        reader->at++;
    size_t length = (size_t)(reader->at - name);
    expect(reader, length > 0);
    if (isdigit((unsigned char)*name))
        return strtoll(name, NULL, 10);
    for (size_t i = 0; i < reader->count; i++)
        if (strlen(reader->values[i].name) == length && memcmp(reader->values[i].name, name, length) == 0)
            return reader->values[i].value;
    reader->outcome = HAS_UNKNOWN_NAME;
    return 1;
}

static wide read_unary(struct reader *reader)
{
    if (eat(reader, "-"))
        return -read_unary(reader);
    bool is_min = eat(reader, "min("), is_call = is_min || eat(reader, "max(");
    if (!is_call && !eat(reader, "("))
        return read_name(reader);
    wide value = read_or(reader);
    if (is_call) {
        expect(reader, eat(reader, ","));
        wide other = read_or(reader);
        value = (other < value) == is_min ? other : value;
    }
    expect(reader, eat(reader, ")"));
    return value;
}

static wide read_product(struct reader *reader)
{
    wide value = read_unary(reader);
    for (bool times, divides = false;
         (times = eat(reader, "*")) || (divides = eat(reader, "//")) || eat(reader, "%");) {
        wide right = read_unary(reader);
        if (times)
            value *= right;
        else if (right)
            value = divides ? wide_div(value, right) : value - right * wide_div(value, right);
        else if (reader->outcome == EVALUATED)
            reader->outcome = DIVIDES_BY_ZERO;
    }
    return value;
}

static wide read_sum(struct reader *reader)
{
    wide value = read_product(reader);
    for (bool adds; (adds = eat(reader, "+")) || eat(reader, "-");)
        value += (adds ? 1 : -1) * read_product(reader);
    return value;
}

static wide read_comparison(struct reader *reader)
{
    static const struct {
        const char *token;
        bool less, equal, greater;
    } relations[] = {{"==", 0, 1, 0}, {"!=", 1, 0, 1}, {"<=", 1, 1, 0},
                     {">=", 0, 1, 1}, {"<", 1, 0, 0},  {">", 0, 0, 1}};
    wide left = read_sum(reader);
    for (size_t i = 0; i < sizeof relations / sizeof *relations; i++) {
        if (eat(reader, relations[i].token)) {
            wide right = read_sum(reader);
            return left < right ? relations[i].less : left == right ? relations[i].equal : relations[i].greater;
        }
    }
    return left;
}

/* Python does not evaluate what follows a deciding operand, so what goes wrong there does not count. */
static wide read_chain(struct reader *reader, const char *word, bool deciding, wide (*read)(struct reader *))
{
    wide value = read(reader);
    while (eat(reader, word)) {
        enum outcome before = reader->outcome;
        wide right = read(reader);
        if ((value != 0) == deciding)
            reader->outcome = before;
        else
            value = right;
    }
    return value;
}

static wide read_and(struct reader *reader)
{
    return read_chain(reader, "and ", false, read_comparison);
}

static wide read_or(struct reader *reader)
{
    return read_chain(reader, "or ", true, read_and);
}

enum outcome evaluate_text(const char *text, const struct symbol_value *values, size_t count, int64_t *result)
{
    struct reader reader = {text, text, values, count, EVALUATED};
    *result = (int64_t)read_or(&reader);
    expect(&reader, !*reader.at);
    return reader.outcome;
}
