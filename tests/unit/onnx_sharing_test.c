/* Nodes whose attributes have the same bytes share their decoded form, and one check of it. */
#include "support/call.h"
#include "support/engine.h"
#include "support/match.h"
#include "support/onnx_notation.h"

#define X INPUT("x", TYPE_OF(1, SIZE(2) SIZE(3) SIZE(4)))
#define AXIS ATTR("axis", "20:2 3:1")
#define DROPS_AXIS ATTR("keepdims", "20:2 3:0")
#define BRANCH "20:5 6:{" NODE("Relu", "1:'v' 2:'b'") "12:{1:'b'}}"
#define IF(input, output)                                                                                              \
    NODE("If", "1:'" input "' 2:'" output "' " ATTR("then_branch", BRANCH) ATTR("else_branch", BRANCH))

static const struct {
    const char *graph, *reply;
} graphs[] = {
    /* What passed the check of one op may be wrong for another. */
    {NODE("Softmax", "1:'x' 2:'a' " AXIS) NODE("Flatten", "1:'x' 2:'b' " AXIS) NODE("Relu", "1:'x' 2:'c' " AXIS),
     "{\"errors\": [{\"node\": \"c\", \"code\": \"bad_attribute\"}]}"},
    /* Each node that has the same fault is told so. */
    {NODE("Relu", "1:'x' 2:'a' " AXIS) NODE("Relu", "1:'x' 2:'b' " AXIS),
     "{\"errors\": [{\"node\": \"a\"}, {\"node\": \"b\"}]}"},
    /* A further attribute after another field belongs to that node alone. */
    {NODE("ArgMax", "1:'x' 2:'a' " AXIS) NODE("ArgMax", "1:'x' " AXIS "2:'b' " DROPS_AXIS)
         NODE("ArgMax", "1:'x' 2:'c' " AXIS) "12:{1:'a'} 12:{1:'b'} 12:{1:'c'}",
     "{\"outputs\": [{\"shape\": [2, 1, 4]}, {\"shape\": [2, 4]}, {\"shape\": [2, 1, 4]}]}"},
    /* Equal subgraphs read the names of the place where each stands. */
    {INPUT("c", TYPE_OF(9, ""))
         NODE("If",
              "1:'c' 2:'y' " ATTR("then_branch", "20:5 6:{" NODE("Relu", "1:'x' 2:'v'") IF("c", "r")
                                                     NODE("Shape", "1:'r' 2:'s'") "12:{1:'s'}}")
                  ATTR("else_branch", "20:5 6:{" NODE("Shape", "1:'x' 2:'v'") IF("c", "r") "12:{1:'r'}}")) "12:{1:'y'}",
     "{\"errors\": [], \"outputs\": [{\"dtype\": \"int64\", \"shape\": [3]}]}"},
};

START_TEST(shared_attributes_mean_what_their_own_would)
{
    /* A walk keeps no checks for a graph of a few nodes. */
    struct buffer notation = {.arena = &engine.arena};
    buffer_add_string(&notation, "1:10 8:{2:21} 7:{" X);
    for (int i = 0; i < 40; i++)
        buffer_printf(&notation, NODE("Relu", "1:'x' 2:'%d'"), i);
    buffer_printf(&notation, "%s}", graphs[_i].graph);
    struct text body = encode_protobuf(&engine.arena, notation.bytes);
    struct shaped_reply reply = call_library(SHAPED_GRAPH, NULL, body.bytes, body.length);
    json_t *actual = parse_json(reply.body, reply.size),
           *wanted = parse_json(graphs[_i].reply, strlen(graphs[_i].reply));
    assert_json_matches("reply", actual, wanted);
    json_decref(actual);
    json_decref(wanted);
    shaped_reply_free(&reply);
}
END_TEST

Suite *onnx_sharing_suite(void)
{
    Suite *suite = suite_create("onnx_sharing");
    tcase_add_loop_test(engine_tcase(suite, "attributes"), shared_attributes_mean_what_their_own_would, 0,
                        COUNT_OF(graphs));
    return suite;
}
