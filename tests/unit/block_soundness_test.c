/* Random symbolic trees against `bind`: at any sizes, the constraints hold exactly when the bound tree runs, and then
 * every shape and count is the bound one. In the environment, SEED and ROUNDS choose other trees, and more of them. */
#include <check.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "support/call.h"
#include "support/evaluate.h"
#include "support/random_graph.h"

enum { DEFAULT_TREES = 200, TREES_PER_TEST = 50, STEPS = 10, SIZES_PER_TREE = 12, SYMBOLS = 4, MOST_DEPTH = 2 };

/* # is a count from 1 to 4, ~ an amount from 0 to 2, and @ another block. The containers come last. */
static const char *const templates[] = {
    "{'type':'conv2d','filters':#,'kernel':[#,#],'stride':[#,1],'padding':~,'dilation':[1,#]}",
    "{'type':'conv2d','filters':4,'groups':#,'kernel':#,'stride':#,'padding':'same'}",
    "{'type':'conv2d_transpose','filters':#,'kernel':#,'stride':#,'padding':[~,0],'out_padding':[0,~]}",
    "{'type':'conv1d','filters':#,'kernel':#,'layout':'channels_last'}",
    "{'type':'max_pool2d','kernel':#,'stride':#,'padding':[~,0],'dilation':[#,1],'ceil_mode':true}",
    "{'type':'avg_pool2d','kernel':[#,#]}",
    "{'type':'adaptive_avg_pool2d','output_size':[null,#]}",
    "{'type':'upsample','scale_factor':#}",
    "{'type':'pad','padding':[~,[~,#]],'mode':'reflect'}",
    "{'type':'crop','cropping':[[~,0],~]}",
    "{'type':'pixel_shuffle','factor':2}",
    "{'type':'pixel_unshuffle','factor':#}",
    "{'type':'permute','axes':[0,3,1,2]}",
    "{'type':'reshape','shape':[0,#,-1,#]}",
    "{'type':'flatten','start_axis':#}",
    "{'type':'glu','axis':-#}",
    "{'type':'linear','units':#}",
    "{'type':'linear','units':#,'in_features':1#}",
    "{'type':'layer_norm','axis':[1,-1]}",
    "{'type':'group_norm','groups':#}",
    "{'type':'gru','state_size':#,'num_layers':2,'bidirectional':true}",
    "{'type':'transformer_encoder','head_count':#,'hidden_size':#}",
    "{'type':'position_embedding','max_sequence_length':1#}",
    "{'type':'custom','input_shapes':[['...','a','b']],'output_shapes':[['...','max(a - #, 1)','b - ~']]}",
    "{'type':'identity'}",
    "{'type':'sequential','children':[@,@]}",
    "{'type':'parallel','merge':'concat','axis':-#,'children':[@,@]}",
    "{'type':'residual','children':[@],'shortcut':@}",
    "{'type':'repeat','times':2,'block':@}",
    "{'type':'sequential','children':[{'type':'sequential','name':'a','children':[@]},@,{'type':'shared','of':'a'}]}",
};
enum { CONTAINERS = 5 };

static void draw_block(FILE *out, uint64_t *state, int depth)
{
    int64_t leaves = COUNT_OF(templates) - CONTAINERS;
    bool nests = depth < MOST_DEPTH && random_between(state, 0, 2) == 0;
    int64_t pick = nests ? leaves + random_between(state, 0, CONTAINERS - 1) : random_between(state, 0, leaves - 1);
    for (const char *c = templates[pick]; *c; c++) {
        if (*c == '@')
            draw_block(out, state, depth + 1);
        else if (*c == '#' || *c == '~')
            fprintf(out, "%d", (int)(*c == '#' ? random_between(state, 1, 4) : random_between(state, 0, 2)));
        else
            fputc(*c, out);
    }
}

static json_t *random_block(uint64_t *state)
{
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    draw_block(out, state, 0);
    fclose(out);
    json_t *block = graph_json(text);
    free(text);
    return block;
}

/* `sizes` may be NULL. */
static json_t *post(json_t *request, const struct symbol_value *sizes)
{
    char query[128] = "include=cost", *body = json_dumps(request, 0);
    for (int i = 0; sizes && i < SYMBOLS; i++)
        snprintf(query + strlen(query), sizeof query - strlen(query), "%s%s=%d", i ? "," : "&bind=", sizes[i].name,
                 (int)sizes[i].value);
    struct shaped_reply answer = call_library(SHAPED_BLOCK, query, body, strlen(body));
    json_t *reply = parse_json(answer.body, answer.size);
    shaped_reply_free(&answer);
    free(body);
    return reply;
}

static bool is_ok(json_t *reply)
{
    return json_is_true(json_object_get(reply, "ok"));
}

/* Keeps each drawn block with which the tree still runs at the witness sizes. */
static json_t *random_tree(uint64_t *state, const struct symbol_value *witness)
{
    json_t *request = graph_json("{'inputs':[['n','c','h','w']],'block':{'type':'sequential','children':[]}}");
    json_t *children = json_object_get(json_object_get(request, "block"), "children");
    for (int step = 0; step < STEPS; step++) {
        json_array_append_new(children, random_block(state));
        json_t *reply = post(request, witness);
        if (!is_ok(reply))
            json_array_remove(children, json_array_size(children) - 1);
        json_decref(reply);
    }
    return request;
}

static bool admits(json_t *symbolic, const struct symbol_value *sizes)
{
    json_t *constraints = json_object_get(symbolic, "constraints");
    int64_t holds = is_ok(symbolic);
    for (size_t i = 0; holds && i < json_array_size(constraints); i++) {
        const char *expr = json_string_value(json_object_get(json_array_get(constraints, i), "expr"));
        if (evaluate_text(expr, sizes, SYMBOLS, &holds) != EVALUATED)
            return false;
    }
    return holds;
}

/* Whether each number in the bound reply is what the symbolic one has there. A cost may be left open. */
static bool agrees(json_t *symbolic, json_t *bound, const struct symbol_value *sizes)
{
    int64_t claimed = json_integer_value(symbolic);
    if (json_is_integer(bound) && json_is_string(symbolic) &&
        evaluate_text(json_string_value(symbolic), sizes, SYMBOLS, &claimed) != EVALUATED)
        return false;
    if (json_is_integer(bound))
        return json_is_null(symbolic) || claimed == json_integer_value(bound);
    bool same = json_array_size(symbolic) == json_array_size(bound);
    for (size_t i = 0; same && i < json_array_size(bound); i++)
        same = agrees(json_array_get(symbolic, i), json_array_get(bound, i), sizes);
    for (void *at = json_object_iter(bound); same && at; at = json_object_iter_next(bound, at)) {
        const char *key = json_object_iter_key(at);
        same = !strcmp(key, "constraints") || !strcmp(key, "warnings") ||
               agrees(json_object_get(symbolic, key), json_object_iter_value(at), sizes);
    }
    return same;
}

START_TEST(symbolic_trees_agree_with_bound_ones)
{
    int running = 0, failing = 0;
    for (int tree = 0; tree < TREES_PER_TEST; tree++) {
        int64_t seed = setting_or("SEED", 1) + (int64_t)_i * TREES_PER_TEST + tree;
        uint64_t state = (uint64_t)seed;
        struct symbol_value witness[SYMBOLS] = {{"n"}, {"c"}, {"h"}, {"w"}}, sizes[SYMBOLS];
        for (int i = 0; i < SYMBOLS; i++)
            witness[i].value = random_between(&state, 1, i < 2 ? 8 : 24);
        json_t *request = random_tree(&state, witness), *symbolic = post(request, NULL);
        for (int round = 0; round < SIZES_PER_TREE && !is_unchecked(symbolic); round++) {
            memcpy(sizes, witness, sizeof sizes);
            for (int i = 0; round && i < SYMBOLS; i++)
                if (random_between(&state, 0, 1))
                    sizes[i].value = random_between(&state, 1, round % 2 ? 6 : 40);
            json_t *bound = post(request, sizes);
            if (admits(symbolic, sizes) != is_ok(bound) || (is_ok(bound) && !agrees(symbolic, bound, sizes)))
                ck_abort_msg("seed %d at n=%d,c=%d,h=%d,w=%d: %s", (int)seed, (int)sizes[0].value, (int)sizes[1].value,
                             (int)sizes[2].value, (int)sizes[3].value, json_dumps(request, JSON_COMPACT));
            ++*(is_ok(bound) ? &running : &failing);
            json_decref(bound);
        }
        json_decref(symbolic);
        json_decref(request);
    }
    ck_assert_msg(running > TREES_PER_TEST && failing > TREES_PER_TEST, "%d sizes run and %d fail", running, failing);
}
END_TEST

Suite *block_soundness_suite(void)
{
    Suite *suite = suite_create("block soundness");
    TCase *trees = tcase_create("random trees");
    tcase_add_loop_test(trees, symbolic_trees_agree_with_bound_ones, 0,
                        (int)(setting_or("ROUNDS", DEFAULT_TREES) / TREES_PER_TEST));
    suite_add_tcase(suite, trees);
    return suite;
}
