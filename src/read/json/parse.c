#include "read/json/parse.h"

#include <ctype.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/random.h>

#include "read/sniff.h"

/* jansson's hooks take no context. Outside a parse of ours they act as malloc and free, for the tests. */
static _Thread_local struct arena *parsing_into;

static void *allocate(size_t size)
{
    return parsing_into ? arena_allocate(parsing_into, size) : malloc(size);
}

static void release(void *block)
{
    if (!parsing_into)
        free(block);
}

/* This is global to a copy of jansson. The installed library has a copy to itself: see mk/install.mk. */
static void set_up_jansson(void)
{
    json_set_alloc_funcs(allocate, release);
    /* If the seed is left at 0, jansson opens /dev/urandom for one. */
    uint32_t seed;
    json_object_seed(getrandom(&seed, sizeof seed, GRND_NONBLOCK) > 0 ? seed : 0);
}

void shaped_install_json_allocator(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up_jansson);
}

void abandon_parse(struct arena *scratch)
{
    if (parsing_into == scratch)
        parsing_into = NULL;
    arena_free(scratch);
}

void allocate_json_in(struct arena *scratch)
{
    shaped_install_json_allocator();
    parsing_into = scratch;
}

static json_t *load(struct arena *scratch, struct text body, json_error_t *error)
{
    allocate_json_in(scratch);
    json_t *tree = json_loadb(body.bytes, body.length, JSON_REJECT_DUPLICATES, error);
    allocate_json_in(NULL);
    return tree;
}

/* The index after the string that starts at `at`. */
static size_t skip_string(struct text body, size_t at)
{
    for (at++; at < body.length && body.bytes[at] != '"'; at++)
        at += body.bytes[at] == '\\';
    return at + 1;
}

static bool is_huge_integer(struct text word)
{
    int64_t number;
    for (size_t i = word.bytes[0] == '-'; i < word.length; i++)
        if (!isdigit((unsigned char)word.bytes[i]))
            return false;
    return word.length > 2 && !text_to_int(word, &number);
}

/* jansson fails on an integer past int64. Writing "e2" over its last two digits makes it a real of about that
 * value, and keeps the columns of any later error. */
static struct text with_huge_integers_as_reals(struct arena *scratch, struct text body)
{
    char *copy = arena_copy(scratch, body.bytes, body.length);
    for (size_t at = 0; at < body.length;) {
        size_t start = at;
        while (at < body.length && (isalnum((unsigned char)copy[at]) || (copy[at] && strchr("+-.", copy[at]))))
            at++;
        if (at == start) {
            at = copy[at] == '"' ? skip_string(body, at) : at + 1;
        } else if (is_huge_integer((struct text){copy + start, at - start})) {
            copy[at - 2] = 'e';
            copy[at - 1] = '2';
        }
    }
    return (struct text){copy, body.length};
}

/* Python writes NaN and Infinity where a Keras model has such a number. No shape depends on which number it is, so a
 * real of the same length takes its place. */
static struct text with_finite_numbers(struct arena *scratch, struct text body)
{
    static const char *const words[][2] = {{"NaN", "0.5"}, {"Infinity", "1.0e+300"}};
    char *copy = arena_copy(scratch, body.bytes, body.length);
    for (size_t at = 0; at < body.length; at = copy[at] == '"' ? skip_string(body, at) : at + 1)
        for (size_t i = 0; i < COUNT_OF(words); i++) {
            size_t length = strlen(words[i][0]);
            if (length <= body.length - at && !memcmp(copy + at, words[i][0], length))
                memcpy(copy + at, words[i][1], length);
        }
    return (struct text){copy, body.length};
}

static bool is_from_keras(struct text body)
{
    static const char key[] = "\"class_name\"";
    return memmem(body.bytes, body.length, key, sizeof key - 1);
}

/* The token that jansson stopped after: a word, or else one character. */
static struct text last_token(struct text body, size_t end)
{
    size_t start = end;
    while (start && isalpha((unsigned char)body.bytes[start - 1]))
        start--;
    if (start == end && start)
        for (start--; start && (body.bytes[start] & 0xC0) == 0x80;)
            start--;
    return (struct text){body.bytes + start, end - start};
}

static const char *explain_token(struct text body, struct text token)
{
    static const struct {
        const char *tokens, *cause;
    } mistakes[] = {
        {"NaN nan Infinity inf", "JSON has no NaN or Infinity; write the string \"nan\", \"inf\" or \"-inf\""},
        {"None undefined True False", "JSON spells its constants null, true and false"},
        {"' \u2018 \u2019 \u201C \u201D", "JSON strings take straight double quotes"},
        {"/ #", "JSON has no comments; a \"comment\" field is allowed"},
        {"`", "remove the Markdown fence around it"},
        {"(", "JSON writes a tuple as a list, in square brackets"},
        {"\u00A0 \u200B \uFEFF", "there is an invisible character here, such as a no-break space"},
    };
    struct text before = text_trim((struct text){body.bytes, (size_t)(token.bytes - body.bytes)});
    struct text rest = {token.bytes, body.length - (size_t)(token.bytes - body.bytes)};
    if ((text_is(token, "}") || text_is(token, "]")) && before.length && before.bytes[before.length - 1] == ',')
        return "remove the trailing comma before this bracket";
    if (text_is(token, "@") && !before.length)
        return "the body is a file's name, not its contents; use curl --data-binary @FILE";
    if (text_is(token, "-") && rest.length > 1 && tolower((unsigned char)rest.bytes[1]) == 'i')
        return mistakes[0].cause;
    for (size_t i = 0; i < COUNT_OF(mistakes); i++)
        for (struct text tokens = text_of(mistakes[i].tokens); tokens.length;)
            if (text_equal(text_split(&tokens, ' '), token))
                return mistakes[i].cause;
    if (token.length && isalpha((unsigned char)token.bytes[0]) && before.length)
        return "keys and names need double quotes, which a shell may have removed";
    return NULL;
}

/* jansson says "']' expected near '3'" of a value that follows another directly. */
static const char *explain_separator(struct text body, size_t end, const char *complaint)
{
    const char *quoted = strstr(complaint, "expected near '");
    char next = quoted ? quoted[strlen("expected near '")] : 0;
    /* It does not quote a long token, which can only be a string or a number. */
    bool is_value = !quoted || (next && strchr("\"[{-0123456789", next));
    struct text token = last_token(body, end),
                before = text_trim((struct text){body.bytes, (size_t)(token.bytes - body.bytes)});
    is_value |= text_is(token, "true") || text_is(token, "false") || text_is(token, "null");
    if (strncmp(complaint, "':' expected", strlen("':' expected")) == 0)
        return is_value || next == '=' ? "a colon is missing after this key" : NULL;
    if (strncmp(complaint, "']' expected", strlen("']' expected")) != 0 &&
        strncmp(complaint, "'}' expected", strlen("'}' expected")) != 0)
        return NULL;
    bool follows_digit = before.length && isdigit((unsigned char)before.bytes[before.length - 1]);
    bool is_glued = before.bytes + before.length == token.bytes;
    if (follows_digit && next && (strchr("*+%^", next) || (is_glued && (next == '/' || isalpha((unsigned char)next)))))
        return "arithmetic goes in a string, as in \"2 * H\", and sizes are separated by commas";
    if (next == ';')
        return "items are separated by commas, not semicolons";
    return is_value ? "a comma is missing before this item" : NULL;
}

static const char *explain(struct text body, const json_error_t *error)
{
    size_t end = (size_t)error->position < body.length ? (size_t)error->position : body.length;
    const char *cause;
    switch (json_error_code(error)) {
    case json_error_premature_end_of_input:
        return "it ends too early, so it was cut or a bracket or quote is not closed";
    case json_error_invalid_utf8:
        return "it is not UTF-8; save it in that encoding";
    case json_error_end_of_input_expected:
        return "more follows the end of the object";
    case json_error_duplicate_key:
        return "an object has the same key twice";
    case json_error_null_character:
    case json_error_null_byte_in_key:
        return "a string holds \\u0000";
    case json_error_invalid_syntax:
        cause = explain_separator(body, end, error->text);
        return cause ? cause : explain_token(body, last_token(body, end));
    default:
        return NULL;
    }
}

static _Noreturn void refuse_syntax(struct guard *guard, struct text body, const json_error_t *error)
{
    /* jansson leaves the text empty when malloc fails. */
    if (!error->text[0] || json_error_code(error) == json_error_out_of_memory)
        guard_refuse(guard, SHAPED_BUSY, "the system has no more memory for this request");
    guard->problem.line = error->line;
    guard->problem.column = error->column > 0 ? error->column : 1;
    if (json_error_code(error) == json_error_stack_overflow)
        guard_refuse(guard, SHAPED_TOO_LARGE, "the body is nested deeper than the limit of %d levels",
                     SHAPED_MAX_NESTING);
    const char *cause = explain(body, error);
    if (cause)
        guard_refuse(guard, SHAPED_UNREADABLE, "the body is not valid JSON: %s (%s)", cause, error->text);
    guard_refuse(guard, SHAPED_UNREADABLE, "the body is not valid JSON: %s", error->text);
}

json_t *parse_document(struct arena *scratch, struct text body)
{
    struct guard *guard = scratch->guard;
    refuse_foreign_format(guard, body);
    if (body.length > SHAPED_MAX_JSON_BYTES)
        guard_refuse(guard, SHAPED_TOO_LARGE, "the body is past the limit of %zu MiB of JSON",
                     SHAPED_MAX_JSON_BYTES >> 20);
    body = without_byte_order_mark(body);
    if (!text_trim(body).length) {
        guard->problem.line = guard->problem.column = 1;
        guard_refuse(guard, SHAPED_UNREADABLE, "the body is empty; send the model as the body, as in curl -d @FILE");
    }
    json_error_t error;
    json_t *tree = load(scratch, body, &error);
    if (!tree && error.text[0] && json_error_code(&error) == json_error_numeric_overflow) {
        arena_release(scratch);
        body = with_huge_integers_as_reals(scratch, body);
        tree = load(scratch, body, &error);
    }
    if (!tree && is_from_keras(body)) {
        body = with_finite_numbers(scratch, body);
        tree = load(scratch, body, &error);
    }
    if (!tree)
        refuse_syntax(guard, body, &error);
    return tree;
}
