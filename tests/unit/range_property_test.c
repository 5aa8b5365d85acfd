/* Ranges in `bind`, held against a plain `bind` at each of their sizes, on random graphs.
 * In the environment, SEED and ROUNDS choose other graphs, and more of them. */
#include <check.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/call.h"
#include "support/evaluate.h"
#include "support/random_graph.h"

enum { DEFAULT_GRAPHS = 150, GRAPHS_PER_TEST = 50, BOXES_PER_GRAPH = 3 };

struct box {
    struct symbol_value at[GRAPH_MAX_SYMBOLS]; /* the point being tried */
    int first[GRAPH_MAX_SYMBOLS], last[GRAPH_MAX_SYMBOLS], step[GRAPH_MAX_SYMBOLS];
    size_t count;
    const char *free_symbol; /* one that `bind` leaves out, or NULL */
    char query[256];
};

/* Ranges around the sizes that are known to run, and now and then down to 0, or left free. */
static struct box draw_box(struct random_graph *graph)
{
    struct box box = {.query = "bind="};
    const char *symbol;
    json_t *size;
    json_object_foreach (graph->witness, symbol, size) {
        size_t i = box.count++, used = strlen(box.query);
        int known = (int)json_integer_value(size);
        const int steps[] = {1, 1, 2, known};
        box.step[i] = steps[graph_draw(graph, 0, 3)];
        box.first[i] = known - box.step[i] * graph_draw(graph, 0, 2);
        if (box.first[i] < 0 || !graph_draw(graph, 0, 7))
            box.first[i] = known % box.step[i];
        box.last[i] = box.first[i] + box.step[i] * graph_draw(graph, 0, 4);
        if (i == 1 && box.first[i] && !graph_draw(graph, 0, 2))
            box.free_symbol = symbol;
        box.at[i] = (struct symbol_value){symbol, box.first[i]};
        if (symbol == box.free_symbol)
            continue;
        snprintf(box.query + used, sizeof box.query - used, "%s=%d..%d:%d,", symbol, box.first[i], box.last[i],
                 box.step[i]);
    }
    return box;
}

static bool next_point(struct box *box)
{
    for (size_t i = 0; i < box->count; i++) {
        if ((box->at[i].value += box->step[i]) <= box->last[i])
            return true;
        box->at[i].value = box->first[i];
    }
    return false;
}

static json_t *infer_at_point(json_t *request, const struct box *box)
{
    json_t *sizes = json_object();
    for (size_t i = 0; i < box->count; i++)
        json_object_set_new(sizes, box->at[i].name, json_integer(box->at[i].value));
    json_t *reply = infer_at(request, sizes);
    json_decref(sizes);
    return reply;
}

static bool is_ok(json_t *reply)
{
    return json_is_true(json_object_get(reply, "ok"));
}

static json_t *shape_of(json_t *reply, size_t node)
{
    json_t *outputs = json_object_get(json_array_get(json_object_get(reply, "nodes"), node), "outputs");
    return json_object_get(json_array_get(outputs, 0), "shape");
}

/* Whether the point breaks one of the reply's `constraints` or `assumptions`. */
static bool is_ruled_out(json_t *ranged, const char *list, const struct box *box)
{
    size_t index;
    json_t *condition;
    json_array_foreach (json_object_get(ranged, list), index, condition) {
        int64_t holds;
        const char *expr = json_string_value(json_object_get(condition, "expr"));
        if (evaluate_text(expr, box->at, box->count, &holds) != EVALUATED || !holds)
            return true;
    }
    return false;
}

static bool shapes_agree(json_t *ranged, json_t *plain, const struct box *box)
{
    for (size_t node = 0; node < json_array_size(json_object_get(plain, "nodes")); node++) {
        size_t axis;
        json_t *claim;
        json_array_foreach (shape_of(ranged, node), axis, claim) {
            json_t *real = json_array_get(shape_of(plain, node), axis);
            int64_t claimed = json_integer_value(claim);
            enum outcome state = json_is_string(claim)
                                     ? evaluate_text(json_string_value(claim), box->at, box->count, &claimed)
                                     : EVALUATED;
            if (json_is_integer(real) && !json_is_null(claim) && state != HAS_UNKNOWN_NAME &&
                (state != EVALUATED || claimed != json_integer_value(real)))
                return false;
        }
    }
    return true;
}

/* These three give what is wrong with the reply, or NULL. */
static const char *judge_proof(json_t *request, json_t *ranged, struct box *box)
{
    bool has_constraints = json_array_size(json_object_get(ranged, "constraints")) > 0;
    const char *breach = has_constraints && !box->free_symbol ? "constraints are left" : NULL;
    do {
        bool is_assumed_away = is_ruled_out(ranged, "assumptions", box);
        if (box->free_symbol && (is_assumed_away || is_ruled_out(ranged, "constraints", box)))
            continue;
        json_t *plain = infer_at_point(request, box);
        if (!is_ok(plain))
            breach = "a size that fails is proved";
        else if (!is_assumed_away && !shapes_agree(ranged, plain, box))
            breach = "a false shape";
        json_decref(plain);
    } while (!breach && next_point(box));
    return breach;
}

static const char *judge_counterexample(json_t *request, json_t *sizes, const struct box *box)
{
    for (size_t i = 0; i < box->count; i++) {
        json_t *size = json_object_get(sizes, box->at[i].name);
        json_int_t value = json_integer_value(size);
        if (box->at[i].name == box->free_symbol)
            continue;
        if (!size || value < box->first[i] || value > box->last[i] || (value - box->first[i]) % box->step[i])
            return "the counterexample is outside the ranges";
    }
    json_t *plain = infer_at(request, sizes);
    bool fails = json_array_size(json_object_get(plain, "errors")) > 0;
    json_decref(plain);
    return fails ? NULL : "the counterexample runs";
}

/* These boxes are small enough to walk whole, so only a free symbol, or a plain `bind` that is unsure, excuses it. */
static const char *judge_doubt(json_t *request, struct box *box)
{
    bool is_excused = false, fails = false;
    if (box->free_symbol)
        return NULL;
    do {
        json_t *plain = infer_at_point(request, box);
        fails |= !is_ok(plain);
        is_excused |= is_unchecked(plain) || json_array_size(json_object_get(plain, "constraints"));
        json_decref(plain);
    } while (next_point(box));
    return fails ? "a counterexample is missed" : is_excused ? NULL : "a proof is missed";
}

START_TEST(ranges_agree_with_brute_force)
{
    int proved = 0, refuted = 0;
    for (int i = 0; i < GRAPHS_PER_TEST; i++) {
        long seed = setting_or("SEED", 1) + (long)_i * GRAPHS_PER_TEST + i;
        struct random_graph graph;
        random_graph_init(&graph, seed);
        char *body = json_dumps(graph.request, JSON_COMPACT);
        for (int round = 0; round < BOXES_PER_GRAPH; round++) {
            struct box box = draw_box(&graph);
            struct shaped_reply reply = call_library(SHAPED_GRAPH, box.query, body, strlen(body));
            json_t *ranged = parse_json(reply.body, reply.size);
            json_t *error = json_array_get(json_object_get(ranged, "errors"), 0);
            json_t *sizes = json_object_get(error, "counterexample");
            const char *code = json_string_value(json_object_get(error, "code"));
            const char *breach = is_ok(ranged)                       ? judge_proof(graph.request, ranged, &box)
                                 : sizes                             ? judge_counterexample(graph.request, sizes, &box)
                                 : code && !strcmp(code, "unproved") ? judge_doubt(graph.request, &box)
                                                                     : "no verdict";
            ck_assert_msg(!breach, "seed %ld: %s with %s in %s", seed, breach, box.query, body);
            proved += is_ok(ranged);
            refuted += sizes != NULL;
            json_decref(ranged);
            shaped_reply_free(&reply);
        }
        free(body);
        random_graph_free(&graph);
    }
    ck_assert_msg(proved && refuted, "the graphs test nothing: %d proved, %d refuted", proved, refuted);
}
END_TEST

Suite *range_property_suite(void)
{
    Suite *suite = suite_create("range_property");
    TCase *random = tcase_create("random graphs");
    long tests = (setting_or("ROUNDS", DEFAULT_GRAPHS) + GRAPHS_PER_TEST - 1) / GRAPHS_PER_TEST;
    tcase_add_loop_test(random, ranges_agree_with_brute_force, 0, tests);
    suite_add_tcase(suite, random);
    return suite;
}
