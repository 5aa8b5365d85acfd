/* The same nodes get the same answers as a graph and as a `graph` block: random graphs, some of them broken.
 * In the environment, SEED and ROUNDS choose other graphs, and more of them. */
#include <check.h>
#include <stdlib.h>
#include <string.h>

#include "support/call.h"
#include "support/evaluate.h"
#include "support/random_graph.h"

enum { DEFAULT_GRAPHS = 400 };

static json_t *post(enum shaped_kind kind, json_t *request)
{
    char *body = json_dumps(request, 0);
    struct shaped_reply reply = call_library(kind, "include=cost,values", body, strlen(body));
    ck_assert_msg(reply.status == 200 || reply.status == 422, "%.*s for %s", (int)reply.size, reply.body, body);
    json_t *result = parse_json(reply.body, reply.size);
    shaped_reply_free(&reply);
    free(body);
    return result;
}

static json_t *as_block(json_t *graph)
{
    json_t *names = json_array(), *inputs = json_object_get(graph, "inputs"), *shape;
    const char *name;
    json_object_foreach (inputs, name, shape)
        json_array_append_new(names, json_string(name));
    return json_pack("{sO s{ss so s[] sO sO}}", "inputs", inputs, "block", "type", "graph", "input_names", names,
                     "output_names", "constants", json_object_get(graph, "constants"), "children",
                     json_object_get(graph, "nodes"));
}

static json_t *pick(struct random_graph *graph, json_t *list)
{
    return json_array_get(list, (size_t)graph_draw(graph, 0, (int)json_array_size(list) - 1));
}

static void break_something(struct random_graph *graph, json_t *request)
{
    json_t *node = pick(graph, json_object_get(request, "nodes"));
    json_t *shape = json_object_iter_value(json_object_iter(json_object_get(request, "inputs")));
    switch (graph_draw(graph, 0, 5)) {
    case 0:
        json_object_set_new(node, "op",
                            json_string(graph_text(graph, "%ss", json_string_value(json_object_get(node, "op")))));
        break;
    case 1:
        json_object_set_new(json_object_get(node, "attrs"), "axsi", json_integer(0));
        break;
    case 2:
        json_array_set(json_object_get(node, "inputs"), 0,
                       json_object_get(pick(graph, json_object_get(request, "nodes")), "name"));
        break;
    default:
        json_array_set_new(shape, (size_t)graph_draw(graph, 0, (int)json_array_size(shape) - 1),
                           json_integer(graph_draw(graph, 1, 9)));
    }
}

/* Leaves out what says where in the body something is, and what only one kind of reply has. */
static void strip(json_t *value)
{
    static const char *const keys[] = {"pointer", "fix",    "name",   "path",      "op",
                                       "type",    "domain", "inputs", "parameters"};
    size_t index;
    json_t *item;
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        json_object_del(value, keys[i]);
    json_array_foreach (json_is_array(value) ? value : json_object_get(value, "outputs"), index, item)
        strip(item);
}

static void assert_same(json_t *request, const char *field, json_t *as_graph, json_t *as_tree)
{
    /* Baked constants are sought only in the body of /infer. */
    for (size_t i = 0; i < json_array_size(as_graph); i++) {
        json_t *finding = json_array_get(as_graph, i);
        const char *code = json_string_value(json_object_get(finding, "code"));
        if (!code || strcmp(code, "frozen_size") != 0)
            continue;
        json_object_del(finding, "replacements");
        json_object_del(finding, "hint");
        json_object_del(json_array_get(as_tree, i), "hint");
    }
    strip(as_graph);
    strip(as_tree);
    ck_assert_msg(as_graph == as_tree || json_equal(as_graph, as_tree),
                  "%s of %.1500s\n/infer: %.1000s\n/block: %.1000s", field, json_dumps(request, 0),
                  json_dumps(as_graph, JSON_ENCODE_ANY), json_dumps(as_tree, JSON_ENCODE_ANY));
}

START_TEST(both_front_ends_agree)
{
    static const char *const fields[] = {"ok", "errors", "warnings", "constraints", "assumptions", "symbols"};
    int valid = 0, traced = 0, several = 0;
    for (long seed = setting_or("SEED", 1), end = seed + setting_or("ROUNDS", DEFAULT_GRAPHS); seed < end; seed++) {
        struct random_graph graph;
        random_graph_init(&graph, seed);
        json_t *request = seed % 2 ? graph.request : graph.concrete;
        for (int count = graph_draw(&graph, 0, 2); count && json_array_size(graph.nodes); count--)
            break_something(&graph, request);
        json_t *tree = as_block(request), *one = post(SHAPED_GRAPH, request), *other = post(SHAPED_BLOCK, tree);
        for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
            assert_same(request, fields[i], json_object_get(one, fields[i]), json_object_get(other, fields[i]));
        json_array_remove(json_object_get(other, "blocks"), 0);
        assert_same(request, "steps", json_object_get(one, "nodes"), json_object_get(other, "blocks"));
        json_t *errors = json_object_get(one, "errors");
        for (int i = 0; !json_array_size(errors) && i < 2; i++) {
            const char *total = i ? "flops" : "output_bytes";
            assert_same(request, total, json_object_get(json_object_get(one, "totals"), total),
                        json_object_get(json_object_get(other, "totals"), total));
        }
        valid += !json_array_size(errors);
        traced += json_object_get(json_array_get(errors, 0), "origins") != NULL;
        several += json_array_size(errors) > 1;
        json_decref(tree);
        json_decref(one);
        json_decref(other);
        random_graph_free(&graph);
    }
    ck_assert_msg(valid && traced && several, "the graphs test too little: %d valid, %d traced, %d with several errors",
                  valid, traced, several);
}
END_TEST

Suite *front_ends_suite(void)
{
    Suite *suite = suite_create("front ends");
    TCase *random = tcase_create("random graphs");
    tcase_set_timeout(random, 120);
    tcase_add_test(random, both_front_ends_agree);
    suite_add_tcase(suite, random);
    return suite;
}
