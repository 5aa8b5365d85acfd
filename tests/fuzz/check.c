#include "check.h"

#include <jansson.h>
#include <sanitizer/allocator_interface.h>
#include <stdio.h>
#include <stdlib.h>

#include "server/clock.h"

enum { MAX_OPTIONS = 16 };

/* A small budget keeps runs quick. A run that is slow or large all the same has done something that the budget missed.
 * The times are CPU time, and leave room for the sanitizers, which slow a step about twenty times. */
enum { WORK = 500000, MEMORY = 32 << 20, MOST_UNCOUNTED_BYTES = 256 << 10 };
#define LONGEST_RUN (3 * SECOND)
#define LONGEST_STRETCH (500 * MILLISECOND)

struct meter {
    micros start, last_check;
    ptrdiff_t counted_bytes; /* what the heap should hold */
};

static void expect_at_most(long long amount, long long limit, const char *what)
{
    if (amount <= limit)
        return;
    fprintf(stderr, "too costly: %lld %s, past %lld\n", amount, what, limit);
    abort();
}

static bool count_bytes(void *meter, ptrdiff_t bytes)
{
    ((struct meter *)meter)->counted_bytes += bytes;
    return true;
}

/* As the hook for cancelling, it aborts with the costly code on the stack. */
static bool check_cost(void *context)
{
    struct meter *meter = context;
    micros now = clock_read(CLOCK_THREAD_CPUTIME_ID);
    expect_at_most(now - meter->last_check, LONGEST_STRETCH, "microseconds in which it could not be cancelled");
    expect_at_most(now - meter->start, LONGEST_RUN, "microseconds");
    expect_at_most((ptrdiff_t)__sanitizer_get_current_allocated_bytes() - meter->counted_bytes, MOST_UNCOUNTED_BYTES,
                   "bytes outside the budget");
    meter->last_check = now;
    return false;
}

static void expect(bool holds, const char *promise, const struct shaped_reply *reply)
{
    if (holds)
        return;
    fprintf(stderr, "broken: %s\n%d %.*s\n", promise, reply->status, (int)reply->size, reply->body);
    abort();
}

static bool has_option(const struct shaped_request *request, const char *name)
{
    for (size_t i = 0; i < request->option_count; i++)
        if (strcmp(request->options[i].name, name) == 0)
            return true;
    return false;
}

static void check_json(const struct shaped_reply *reply, bool may_be_strict)
{
    json_t *json = json_loadb(reply->body, reply->size, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, NULL);
    expect(json_is_object(json), "the reply is a JSON object", reply);
    if (reply->status == 200 || reply->status == 422) {
        bool ok = reply->status == 200;
        expect(json_is_true(json_object_get(json, "ok")) == ok, "`ok` agrees with the status", reply);
        bool has_errors = json_array_size(json_object_get(json, "errors"));
        bool may_fail = has_errors || (may_be_strict && json_array_size(json_object_get(json, "warnings")));
        expect(ok ? !has_errors : may_fail, "`errors` agrees with the status", reply);
    } else {
        expect(json_string_length(json_object_get(json, "detail")) > 0, "a problem has a detail", reply);
    }
    json_decref(json);
}

static void check_text(const struct shaped_reply *reply, bool may_have_color)
{
    for (size_t at = 0, length; at < reply->size; at += length) {
        uint32_t c = 0;
        length = text_decode((struct text){reply->body + at, reply->size - at}, &c);
        bool is_control_allowed = c == '\n' || (may_have_color && c == '\033');
        expect(length && (is_control_allowed || (c >= ' ' && c < 0x7F) || c >= 0xA0), "text is printable UTF-8", reply);
    }
}

void check_request(enum shaped_kind kind, struct text query, struct text body)
{
    struct shaped_option options[MAX_OPTIONS];
    struct meter meter;
    struct shaped_request request = {.options = options,
                                     .budget = {MEMORY, WORK, count_bytes, &meter, check_cost, &meter}};
    char *pairs = strndup(query.bytes, query.length);
    for (char *rest = pairs; rest && *rest && request.option_count < MAX_OPTIONS;) {
        char *value = strsep(&rest, "&");
        const char *name = strsep(&value, "=");
        options[request.option_count++] = (struct shaped_option){name, value};
    }
    micros start = clock_read(CLOCK_THREAD_CPUTIME_ID);
    meter = (struct meter){start, start, (ptrdiff_t)__sanitizer_get_current_allocated_bytes()};
    struct shaped_reply reply = shaped_infer(kind, body.bytes, body.length, &request);
    check_cost(&meter);
    expect(reply.status == 200 || reply.status == 422 || reply.status == 400 || reply.status == 413,
           "the status is one of the contract's", &reply);
    if (strstr(reply.content_type, "json"))
        check_json(&reply, has_option(&request, "strict"));
    else
        check_text(&reply, has_option(&request, "color"));
    shaped_reply_free(&reply);
    free(pairs);
}

/* Gives the reply's status. With 200, the caller frees the bytes of `written`. */
static int write_model(struct text body, struct text *written)
{
    struct shaped_request request = {&(struct shaped_option){"format", "onnx"}, 1, {MEMORY, WORK}};
    struct shaped_reply reply = shaped_infer(SHAPED_GRAPH, body.bytes, body.length, &request);
    int status = reply.over_budget ? SHAPED_TOO_LARGE : reply.status;
    if (status == SHAPED_OK) {
        char *end = malloc(reply.size);
        *written = (struct text){end, reply.size};
        struct text piece;
        for (size_t i = 0; (piece.bytes = shaped_reply_piece(&reply, i, &piece.length)); i++)
            end = mempcpy(end, piece.bytes, piece.length);
    }
    shaped_reply_free(&reply);
    return status;
}

void check_writing(struct text body)
{
    struct text once = {0}, twice = {0};
    if (write_model(body, &once) != SHAPED_OK)
        return;
    struct shaped_reply shown = {write_model(once, &twice), .body = ""};
    expect(shown.status == SHAPED_OK || shown.status == SHAPED_TOO_LARGE, "what is written reads back", &shown);
    expect(shown.status != SHAPED_OK || text_equal(once, twice), "writing it again changes nothing", &shown);
    free((char *)once.bytes);
    free((char *)twice.bytes);
}

struct text query_for(size_t choice)
{
    static const char *const queries[] = {"",
                                          "include=values,layout,cost,edges",
                                          "nodes=errors&include=values",
                                          "format=text&include=values,layout,cost",
                                          "train=adam&amp=float16&fit=1M&depth=2",
                                          "format=text&include=memory"};
    return text_of(queries[choice % COUNT_OF(queries)]);
}
