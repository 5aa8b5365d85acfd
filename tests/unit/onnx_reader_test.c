#include <sys/mman.h>
#include <unistd.h>

#include "ops/catalog.h"
#include "support/call.h"
#include "support/engine.h"
#include "support/match.h"
#include "support/onnx_notation.h"

#define X INPUT("x", TYPE_OF(1, SYMBOL("n") SIZE(6)))
#define RELU NODE("Relu", "1:'x' 2:'y'")
#define RESHAPE NODE("Reshape", "1:'x' 1:'s' 2:'y'")
#define BRANCH(op) "20:5 6:{" NODE(op, "1:'x' 2:'b'") "12:{1:'b'}}"

static json_t *infer(struct text body, const char *query, int status)
{
    struct shaped_reply reply = call_library(SHAPED_GRAPH, query, body.bytes, body.length);
    ck_assert_msg(reply.status == status, "status %d: %.*s", reply.status, (int)reply.size, reply.body);
    json_t *json = parse_json(reply.body, reply.size);
    shaped_reply_free(&reply);
    return json;
}

/* `expected` is JSON with single quotes for double ones. */
static void expect_reply(struct text body, const char *query, int status, const char *expected)
{
    char *quoted = arena_copy(&engine.arena, expected, strlen(expected) + 1);
    for (char *quote; (quote = strchr(quoted, '\''));)
        *quote = '"';
    json_t *actual = infer(body, query, status), *wanted = parse_json(quoted, strlen(quoted));
    assert_json_matches("reply", actual, wanted);
    json_decref(actual);
    json_decref(wanted);
}

static void expect_refusal(struct text body, int status, const char *cause)
{
    json_t *problem = infer(body, NULL, status);
    const char *detail = json_string_value(json_object_get(problem, "detail"));
    ck_assert_msg(strstr(detail, cause), "`%s` does not say `%s`", detail, cause);
    json_decref(problem);
}

static struct text encoded(const char *notation)
{
    return encode_protobuf(&engine.arena, notation);
}

static const struct {
    const char *model, *reply;
} models[] = {
    /* An unnamed node goes by its output. */
    {MODEL(RELU X), "{'nodes': [{'name': 'y', 'outputs': [{'dtype': 'float32', 'shape': ['n', 6]}]}]}"},
    /* Sizes as exporters write them. */
    {MODEL(RELU INPUT("x", TYPE_OF(1, SIZE(-1) "1:{}" SYMBOL("?") SYMBOL("12") SYMBOL("batch size") SIZE(0)))),
     "{'inputs': [{'shape': ['_1', '_2', '_3', 12, 'batch_size', 0]}]}"},
    /* An exporter's formula that is no expression of ours is one symbol. */
    {MODEL(RELU INPUT("x", TYPE_OF(1, SYMBOL("floor(h/2)") SYMBOL("2d")))),
     "{'inputs': [{'shape': ['floor_h_2_', 'd2d']}]}"},
    /* No shape is an unknown rank, and an empty one a scalar. */
    {MODEL(INPUT("a", "1:{1:7}") INPUT("b", TYPE_OF(9, ""))),
     "{'inputs': [{'dtype': 'int64', 'shape': null}, {'dtype': 'bool', 'shape': []}]}"},
    /* A graph may have no nodes at all. */
    {MODEL("2:'empty'"), "{'nodes': [], 'outputs': []}"},
    /* A sequence, and an optional that holds a map. */
    {MODEL(INPUT("a", "4:{1:{" TYPE_OF(6, SIZE(2)) "}}") INPUT("b", "9:{1:{5:{1:8 2:{" TYPE_OF(1, "") "}}}}")),
     "{'inputs': [{'kind': 'sequence', 'dtype': 'int32', 'shape': [2]},"
     " {'kind': 'optional', 'item': {'kind': 'map', 'key_dtype': 'string', 'item': {'dtype': 'float32'}}}]}"},
    /* An initializer that is also an input. */
    {MODEL(RESHAPE STORED("s", "1:2 2:7 7:-1 7:3") X INPUT("s", TYPE_OF(7, SIZE(2)))),
     "{'inputs': [{'name': 'x'}], 'outputs': [{'shape': ['2 * n', 3]}]}"},
    /* A sparse initializer: [0, 2, 3]. */
    {MODEL(RESHAPE "15:{1:{8:'s' 1:2 2:7 7:2 7:3} 2:{1:2 2:7 7:1 7:2} 3:3}" X),
     "{'outputs': [{'shape': ['n', 2, 3]}]}"},
    /* A list attribute, packed and not. */
    {MODEL(NODE("Transpose", "1:'x' 2:'t'" ATTR("perm", "8:<0100> 20:7"))
               NODE("Transpose", "1:'t' 2:'y'" ATTR("perm", "8:0 8:1")) X),
     "{'outputs': [{'shape': [6, 'n']}]}"},
    /* An attribute's type picks among fields that are all set, and a missing value is zero. */
    {MODEL(NODE("Flatten", "1:'x' 2:'a'" ATTR("axis", "2:0.0 3:2 4:'' 20:2"))
               NODE("Flatten", "1:'x' 2:'b'" ATTR("axis", "20:2")) X),
     "{'outputs': [{'shape': ['6 * n', 1]}, {'shape': [1, '6 * n']}]}"},
    /* A repeated graph merges into the first. */
    {MODEL(RELU) "7:{" X "}", "{'outputs': [{'name': 'y', 'shape': ['n', 6]}]}"},
    /* Unknown fields of every wire type are skipped, and ai.onnx is the default domain. */
    {"1:10 90:1 91:0.5 92:'z' 7:{" NODE("Relu", "1:'x' 2:'y' 7:'ai.onnx' 50:3") X "} 8:{1:'ai.onnx' 2:21}",
     "{'ok': true}"},
    /* The opset decides what an op means: this Squeeze still has an attribute. */
    {"1:7 7:{" NODE("Squeeze", "1:'x' 2:'y'" ATTR("axes", "8:0")) INPUT("x", TYPE_OF(1, SIZE(1) SIZE(1))) "} 8:{2:11}",
     "{'outputs': [{'shape': [1]}]}"},
    /* value_info carries inference past a custom op. */
    {MODEL(NODE("Mystery", "1:'x' 2:'m' 7:'my'") NODE("Relu", "1:'m' 2:'y'")
               X VALUE_INFO("m", TYPE_OF(1, SYMBOL("n") SIZE(2)))),
     "{'outputs': [{'name': 'y', 'shape': ['n', 2]}]}"},
    /* A stale output type is a warning. */
    {MODEL(RELU X OUTPUT("y", TYPE_OF(1, SYMBOL("n") SIZE(7)))),
     "{'outputs': [{'shape': ['n', 6]}], 'warnings': [{'node': 'y'}]}"},
    {MODEL(RELU X OUTPUT("y", TYPE_OF(1, SIZE(1) SIZE(6)))),
     "{'constraints': [], 'warnings': [{'node': 'y', 'code': 'stale_declaration'}]}"},
    /* Subgraphs. */
    {MODEL(NODE("If", "1:'c' 2:'y'" ATTR("then_branch", BRANCH("Relu")) ATTR("else_branch", BRANCH("Neg")))
               X INPUT("c", TYPE_OF(9, ""))),
     "{'outputs': [{'shape': ['n', 6]}]}"},
    /* A function with an overload, an attribute reference and a default. */
    {MODEL(NODE("Flat", "1:'x' 2:'a' 7:'my' 8:'v2'") NODE("Flat", "1:'x' 2:'b' 7:'my' 8:'v2'" ATTR("at", "3:2 20:2"))
               X) "25:{1:'Flat' 10:'my' 13:'v2' 4:'i' 5:'o' 9:{2:21} 11:{1:'at' 3:0 20:2}"
                  "    7:{4:'Flatten' 1:'i' 2:'o' " ATTR("axis", "21:'at' 20:2") "}}",
     "{'outputs': [{'shape': [1, '6 * n']}, {'shape': ['6 * n', 1]}]}"},
    /* Names need not be UTF-8. */
    {MODEL(NODE("Relu", "1:'x' 2:'y' 3:<61ff0a00>") X), "{'nodes': [{'name': 'a\\ufffd\\n\\u0000'}]}"},
};

START_TEST(reads_models)
{
    FAIL_ON_REFUSAL();
    expect_reply(encoded(models[_i].model), NULL, 200, models[_i].reply);
}

#define AT_OPSETS(graph, opsets) "1:10 7:{" graph "} " opsets
#define FROM_THE_FUTURE(graph) AT_OPSETS(graph, "8:{2:99}")
#define CONTRIB(op, rest) NODE(op, "7:'com.microsoft' " rest)
#define OLD_UNSQUEEZE NODE("Unsqueeze", "1:'x' 2:'y'" ATTR("axes", "8:0"))
#define NEW_ATTR ATTR("new", "3:1 20:2")
#define TRANSPOSING_FUNCTION(name) "25:{" name " 4:'i' 5:'o' 9:{2:21} 7:{4:'Transpose' 1:'i' 2:'o'}}"
#define ADD NODE("Add", "1:'x' 1:'w' 2:'y'")
#define WEIGHT STORED("w", "1:6 2:1")
#define PRODUCT(rest) CONTRIB("FusedMatMul", "1:'x' 1:'m' 2:'y'" rest) STORED("m", "1:6 1:4 2:1") X
#define GIVES(shape, warnings) "{'outputs': [{'shape': " shape "}], 'warnings': " warnings "}"
#define WARNING(code, message) "[{'code': '" code "', 'message': '" message "'}]"
#define FAILS(code) "{'errors': [{'code': '" code "'}]}"

/* Odd files. ONNX Runtime runs each that has the status 200, unless it is newer than the runtime too. */
static const struct {
    const char *model, *reply;
    const char *query;
} odd_models[] = {
    /* The last import of a domain holds. */
    {AT_OPSETS(OLD_UNSQUEEZE X, "8:{2:13} 8:{1:'ai.onnx' 2:11}"),
     GIVES("[1, 'n', 6]", WARNING("nonconforming", "13 and then at 11"))},
    {AT_OPSETS(OLD_UNSQUEEZE X, "8:{2:11} 8:{2:13}"), FAILS("bad_arity")},
    {AT_OPSETS(OLD_UNSQUEEZE X, "8:{} 8:{2:11}"), GIVES("[1, 'n', 6]", WARNING("nonconforming", "0 and then at 11"))},
    {AT_OPSETS(OLD_UNSQUEEZE X, "8:{2:11} 8:{2:11}"), GIVES("[1, 'n', 6]", "null")},
    {AT_OPSETS(CONTRIB("Gelu", "1:'x' 2:'y'") X, "8:{2:0} 8:{1:'com.microsoft' 2:1}"), GIVES("['n', 6]", "null")},
    /* Attributes that the runtime ignores. */
    {MODEL(NODE("Flatten", "1:'x' 2:'y'" ATTR("__mine", "3:1 20:2") ATTR("axis", "3:0 20:2")) X),
     GIVES("[1, '6 * n']", "null")},
    {MODEL(NODE("Relu", "1:'x' 2:'y'" ATTR("_mine", "3:1 20:2")) X), FAILS("bad_attribute")},
    {MODEL(NODE("LayerNormalization", "1:'x' 1:'w' 2:'y'" ATTR("epsilom", "2:0.5 20:1")) WEIGHT X),
     GIVES("['n', 6]", WARNING("nonconforming", "did you mean epsilon?"))},
    {MODEL(NODE("Flatten", "1:'x' 2:'y'" ATTR("axis", "3:0 21:'outer' 20:2")) X), GIVES("[1, '6 * n']", "null")},
    /* A Constant is its first attribute, at any opset. */
    {AT_OPSETS(NODE("Constant", "2:'y'" ATTR("value_ints", "8:1 8:2 20:7")), "8:{2:11}"),
     GIVES("[2]", WARNING("nonconforming", "value_ints"))},
    {MODEL(NODE("Constant", "2:'y'" ATTR("value_ints", "8:1 8:2 20:7") ATTR("value_int", "3:1 20:2"))),
     GIVES("[2]", WARNING("nonconforming", "value_ints"))},
    {MODEL("1:{} " RELU X), GIVES("['n', 6]", WARNING("nonconforming", "drops"))},
    /* The last constant of a name holds, if it is like the first. */
    {MODEL(RESHAPE STORED("s", "1:2 2:7 7:-1 7:3") STORED("s", "1:2 2:7 7:-1 7:2") X),
     GIVES("['3 * n', 2]", WARNING("nonconforming", "twice"))},
    {MODEL(NODE("Constant", "2:'s'" ATTR("value", "5:{1:2 2:7 7:-1 7:2} 20:4")) RESHAPE STORED("s", "1:2 2:7 7:-1 7:3")
               X),
     GIVES("['3 * n', 2]", WARNING("nonconforming", "twice"))},
    {MODEL(ADD WEIGHT STORED("w", "1:1 2:1") X), FAILS("duplicate_tensor")},
    /* The memory of a function counts the tensors inside it: here one of 6 floats, beside the input and the result. */
    {MODEL(NODE("Twice", "1:'x' 2:'y' 7:'my'") X) "25:{1:'Twice' 10:'my' 4:'i' 5:'o' 9:{2:21}"
                                                  "    7:{4:'Relu' 1:'i' 2:'h'} 7:{4:'Relu' 1:'h' 2:'o'}}",
     "{'memory': {'peak': '72 * n'}}", "include=memory"},
    /* A registered op comes before a function of its name, and a native op is not registered. */
    {MODEL(RELU X) TRANSPOSING_FUNCTION("1:'Relu'"), GIVES("['n', 6]", "null")},
    {MODEL(NODE("Relu", "1:'x' 2:'y' 8:'v2'") X) TRANSPOSING_FUNCTION("1:'Relu' 13:'v2'"), GIVES("['n', 6]", "null")},
    {MODEL(NODE("relu", "1:'x' 2:'y'") X), "{'errors': [{'code': 'unknown_op', 'hint': 'did you mean Relu?'}]}"},
    /* A contrib op with more than its row has: only declarations are true, unless the op maps each element. */
    {MODEL(PRODUCT(NEW_ATTR)), GIVES("null", WARNING("unchecked", "the attribute new is newer"))},
    {MODEL(PRODUCT(NEW_ATTR) OUTPUT("y", TYPE_OF(1, SIZE(4) SYMBOL("n")))),
     GIVES("[4, 'n']", WARNING("unchecked", "the attribute new"))},
    {MODEL(PRODUCT("1:'x'") OUTPUT("y", TYPE_OF(1, SIZE(4) SYMBOL("n")))),
     GIVES("[4, 'n']", WARNING("unchecked", "inputs after the first 2"))},
    {MODEL(CONTRIB("Gelu", "1:'x' 2:'y'" NEW_ATTR) X), GIVES("['n', 6]", WARNING("unchecked", "the attribute new"))},
    {MODEL(PRODUCT("2:'z' 2:'u'") VALUE_INFO("z", TYPE_OF(7, SIZE(2)))),
     "{'outputs': [{'shape': ['n', 4]}, {'dtype': 'int64', 'shape': [2]}, {'dtype': null, 'shape': null}], "
     "'warnings': " WARNING("unchecked", "outputs after the first 1") "}"},
    {MODEL(PRODUCT(ATTR("transB", "3:1 20:2"))), FAILS("dim_mismatch")},
    {MODEL(NODE("Relu", "1:'x' 2:'y'" NEW_ATTR) X), FAILS("bad_attribute")},
    /* An opset past the tables. */
    {FROM_THE_FUTURE(NODE("Transpose", "1:'x' 2:'t'") NODE("Relu", "1:'t' 2:'y'") X),
     GIVES("[6, 'n']", WARNING("unchecked", "opset 99 of ai.onnx"))},
    {AT_OPSETS(PRODUCT(""), "8:{2:21} 8:{1:'com.microsoft' 2:1000}"),
     GIVES("['n', 4]", WARNING("unchecked", "opset 1000 of com.microsoft"))},
    {FROM_THE_FUTURE(NODE("Transpose", "1:'x' 2:'y'" NEW_ATTR) X),
     GIVES("null", "[{}, {'node': 'y', 'code': 'unchecked'}]")},
    {FROM_THE_FUTURE(NODE("Relu", "1:'x' 2:'y'" NEW_ATTR) X),
     GIVES("['n', 6]", "[{}, {'node': 'y', 'code': 'unchecked'}]")},
    {FROM_THE_FUTURE(NODE("Novel", "1:'x' 2:'y'") X), GIVES("null", "[{}, {'node': 'y', 'code': 'unchecked'}]")},
    {FROM_THE_FUTURE(NODE("Not", "1:'x' 2:'y'") X OUTPUT("y", TYPE_OF(1, SYMBOL("n") SIZE(6)))),
     GIVES("['n', 6]", "[{}, {'message': 'may allow that'}]")},
    {FROM_THE_FUTURE(ADD STORED("w", "1:5 2:1") X), FAILS("dim_mismatch")},
    /* An input's default. */
    {MODEL(NODE("Relu", "1:'w' 2:'y'") WEIGHT INPUT("w", TYPE_OF(1, SYMBOL("p")))),
     "{'inputs': [{'name': 'w'}], 'outputs': [{'shape': ['p']}]}"},
    {"1:3 8:{2:8} 7:{" NODE("Relu", "1:'w' 2:'y'") WEIGHT INPUT("w", TYPE_OF(1, SYMBOL("p"))) "}",
     "{'inputs': [], 'outputs': [{'shape': [6]}]}"},
    {MODEL(ADD STORED("v", "2:1") WEIGHT INPUT("w", TYPE_OF(1, SIZE(6))) X),
     "{'inputs': [{'name': 'x'}, {'name': 'w', 'shape': ['k', 1, 6]}], 'outputs': [{'shape': ['k', 'n', 6]}]}",
     "input=w:k,1,6"},
    {MODEL(RESHAPE STORED("s", "1:2 2:7 7:-1 7:3") X INPUT("s", TYPE_OF(7, SIZE(2)))),
     "{'inputs': [{}, {'dtype': 'int64', 'shape': [1]}], 'outputs': [{'shape': ['6 * n']}]}", "input=s:1"},
    {MODEL(ADD WEIGHT X INPUT("w", TYPE_OF(1, SIZE(6)))), "{'errors': [{'node': 'w', 'code': 'bad_size'}]}",
     "input=w:1-2*n"},
    {MODEL(ADD WEIGHT X INPUT("w", TYPE_OF(1, SIZE(5)))),
     "{'errors': [{'node': 'w', 'code': 'dim_mismatch', 'pointer': '/inputs/1', 'message': 'declared as float32 [5], "
     "but its initializer is float32 [6]'}]}"},
    {MODEL(ADD WEIGHT X INPUT("w", TYPE_OF(1, SYMBOL("p") SIZE(6)))), FAILS("rank_mismatch")},
    {MODEL(ADD WEIGHT X INPUT("w", TYPE_OF(7, SIZE(6)))), FAILS("dtype_mismatch")},
};

START_TEST(reads_odd_models)
{
    FAIL_ON_REFUSAL();
    const char *reply = odd_models[_i].reply;
    expect_reply(encoded(odd_models[_i].model), odd_models[_i].query, strstr(reply, "'errors'") ? 422 : 200, reply);
}

/* So that an op of a new opset cannot be added without the domain's row following. */
START_TEST(no_row_is_past_its_domain)
{
    for (const struct op_domain *domain = op_catalog.domains; domain < op_catalog.domains + op_catalog.domain_count;
         domain++)
        for (const struct op_family *const *family = domain->families; *family; family++)
            for (const struct op_def *row = (*family)->ops; row->name; row++)
                ck_assert_msg(row->since <= domain->newest_opset, "%s", row->name);
}

/* The fields of a TensorProto, and the same tensor in a reply. */
static const char *const stored_tensors[][2] = {
    {"1:2 2:1 4:0.5 4:-2.0", "'float32', 'value': [0.5, -2]"},
    {"1:<02> 2:1 4:<0000807f0000c07f>", "'float32', 'value': ['inf', 'nan']"},
    {"2:11 9:<9a9999999999b93f>", "'float64', 'shape': [], 'value': [0.1]"},
    {"1:2 2:7 9:<ffffffffffffff7f0000000000000080>", "'int64', 'value': [9223372036854775807, -9223372036854775808]"},
    {"1:2 2:3 5:-128 5:127", "'int8', 'value': [-128, 127]"},
    {"1:2 2:4 9:<ffff0100>", "'uint16', 'value': [65535, 1]"},
    {"1:2 2:9 9:<0001>", "'bool', 'value': [false, true]"},
    {"1:3 2:22 9:<7f08>", "'int4', 'value': [-1, 7, -8]"},
    {"1:5 2:25 5:228 5:1", "'uint2', 'value': [0, 1, 2, 3, 1]"},
    {"1:3 2:10 5:15360 5:64512 5:1", "'float16', 'value': [1, '-inf', 5.9604644775390625e-08]"},
    {"1:1 2:16 9:<c03f>", "'bfloat16', 'value': [1.5]"},
    {"1:2 2:17 9:<7e7f>", "'float8e4m3fn', 'value': [448, 'nan']"},
    {"1:2 2:18 9:<7f80>", "'float8e4m3fnuz', 'value': [240, 'nan']"},
    {"1:2 2:23 9:<f1>", "'float4e2m1', 'value': [0.5, -6]"},
    {"1:2 2:8 6:'a' 6:''", "'string', 'value': ['a', '']"},
    {"1:0 2:7", "'int64', 'shape': [0], 'value': []"},
    {"1:1 2:13 11:-1", "'uint64', 'value': null"},
    {"1:2 2:7 14:1 13:{1:'location' 2:'weights.bin'}", "'int64', 'shape': [2], 'value': null"},
    {"1:2 2:7", "'int64', 'shape': [2], 'value': null"},
};

START_TEST(reads_contents)
{
    FAIL_ON_REFUSAL();
    struct buffer model = {.arena = &engine.arena}, reply = model;
    buffer_printf(&model, MODEL(STORED("c", "%s")), stored_tensors[_i][0]);
    buffer_printf(&reply, "{'constants': [{'dtype': %s}]}", stored_tensors[_i][1]);
    expect_reply(encoded(model.bytes), "include=values,edges", 200, reply.bytes);
}

static const char *const damaged_models[][2] = {
    {"1:10 8:{2:21}", "no ONNX graph"},
    {"1:10 7:{" RELU X "}", "no opset_import"},
    {"1:10 7:{" RELU X "} 8:{2:0}", "opset below 1"},
    {MODEL("1:5"), "wrong type"},
    {MODEL("1:<0a7f>"), "damaged"},
    {MODEL("1:<00>"), "tag"},
    {MODEL(STORED("c", "1:-2 2:1")), "negative size"},
    {MODEL(STORED("c", "1:2 2:7 9:<0100>")), "`c` does not fit"},
    {MODEL("15:{1:{8:'c' 1:1 2:7 7:2} 2:{1:1 2:7 7:9} 3:3}"), "`c` does not fit"},
    {"1:{1:'node' 2:'Placeholder'}", "neither JSON nor"},
};

START_TEST(refuses_damage)
{
    FAIL_ON_REFUSAL();
    expect_refusal(encoded(damaged_models[_i][0]), 400, damaged_models[_i][1]);
}

START_TEST(refuses_every_cut)
{
    struct text whole = encoded(MODEL(RESHAPE STORED("s", "1:2 2:7 7:-1 7:3") X));
    for (size_t length = 1; length < whole.length; length++)
        expect_refusal((struct text){whole.bytes, length}, 400, "cut");
}

START_TEST(recognises_damage_by_curl)
{
    FAIL_ON_REFUSAL();
    struct text whole = encoded(MODEL(RELU X));
    struct buffer sent = {.arena = &engine.arena};
    while (whole.length)
        buffer_add(&sent, text_split(&whole, '\n'));
    expect_refusal(buffer_text(&sent), 400, "--data-binary");
}

#define BYTES(literal) literal, sizeof(literal) - 1
static const struct {
    struct text start;
    const char *cause;
} foreign_files[] = {
    {{BYTES("PK\3\4\0\0\10\10")}, "PyTorch"},
    {{BYTES("\x80\2\x8a\nl\xfc")}, "PyTorch"},
    {{BYTES(" {\0\0\0\0\0\0{\"w\":")}, "safetensors"},
    {{BYTES("\x89HDF\r\n\x1a\n")}, "Keras"},
    {{BYTES("\x1c\0\0\0TFL3")}, "TensorFlow Lite"},
    {{BYTES("version https://git-lfs.github.com/spec/v1\n")}, "git lfs pull"},
    {{BYTES("\xff\xfe{\0}\0")}, "UTF-16"},
    {{BYTES("{\0}\0")}, "UTF-16"},
    {{BYTES("\0{\0}")}, "UTF-16"},
};

START_TEST(names_other_formats)
{
    expect_refusal(foreign_files[_i].start, 400, foreign_files[_i].cause);
}

/* `opening` and `closing`, `count` times each, between `before` and `after`. */
static struct text repeated(const char *before, const char *opening, const char *closing, int count, const char *after)
{
    struct buffer notation = {.arena = &engine.arena};
    buffer_add_string(&notation, before);
    for (int i = 0; i < 2 * count; i++)
        buffer_add_string(&notation, i < count ? opening : closing);
    buffer_printf(&notation, "%s", after);
    return encoded(notation.bytes);
}

START_TEST(keeps_to_the_limits)
{
    FAIL_ON_REFUSAL();
    expect_reply(repeated("7:{5:{8:'c' 2:1 ", "1:2 ", "", 64, "}}"), NULL, 200, "{'ok': true}");
    expect_refusal(repeated("7:{5:{8:'c' 2:1 ", "1:2 ", "", 65, "}}"), 413, "rank limit of 64");
    expect_refusal(repeated("7:{", "1:{5:{6:{2:'g' ", "}}}", 65, "}"), 413, "64 levels");
    expect_refusal(repeated("7:{11:{2:{", "9:{1:{", "}}", 65, "}}}"), 413, "64 levels");
}

/* Each place where a file has a name, as what comes before and after it. */
static const char *const name_places[][2] = {
    {"1:2 7:{1:{4:'Relu' 1:'x' 2:'y' 3:'", "'}" X "}"},
    {"1:2 7:{1:{4:'Relu' 1:'x' 2:'", "'}" X "}"},
    {"1:2 7:{11:{1:'", "'}}"},
    {"1:2 7:{5:{2:1 8:'", "'}}"},
    {"1:2 7:{" X "} 25:{1:'", "'}"},
};

START_TEST(limits_names)
{
    FAIL_ON_REFUSAL();
    const char *before = name_places[_i][0], *after = name_places[_i][1];
    expect_reply(repeated(before, "a", "", SHAPED_MAX_NAME_BYTES, after), NULL, 200, "{'ok': true}");
    expect_refusal(repeated(before, "a", "", SHAPED_MAX_NAME_BYTES + 1, after), 413, "8193 bytes, past the limit");
}

START_TEST(drops_a_dim_param_that_is_too_long)
{
    FAIL_ON_REFUSAL();
    expect_reply(repeated("1:2 7:{11:{1:'x' 2:{1:{1:1 2:{1:{2:'", "a", "", SHAPED_MAX_NAME_BYTES + 1, "'}}}}}}"), NULL,
                 200, "{'inputs': [{'shape': ['_1']}]}");
}

START_TEST(reads_a_long_list_of_nodes)
{
    struct buffer notation = {.arena = &engine.arena};
    buffer_add_string(&notation, "7:{" NODE("Relu", "1:'x' 2:'0'"));
    for (int i = 0; i < 6000; i++)
        buffer_printf(&notation, NODE("Relu", "1:'%d' 2:'%d'") "%s", i, i + 1, i == 5000 ? X : "");
    buffer_printf(&notation, "}");
    expect_reply(encoded(notation.bytes), "nodes=errors", 200, "{'outputs': [{'name': '6000', 'shape': ['n', 6]}]}");
}

START_TEST(never_touches_weights)
{
    enum { WEIGHT_BYTES = 1 << 20 };
    /* A second part of the graph, up to the start of the raw data of w, a float32 [262144]. */
    struct text head = encoded("1:10 8:{2:21} 7:{" NODE("Relu", "1:'w' 2:'y'") "}");
    struct text graph = {BYTES("\x3a\x91\x80\x40\x2a\x8d\x80\x40\x42\1w\x10\1\x08\x80\x80\x10\x4a\x80\x80\x40")};
    size_t page = (size_t)sysconf(_SC_PAGESIZE), size = head.length + graph.length;
    char *pages = mmap(NULL, page + WEIGHT_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert_ptr_ne(pages, MAP_FAILED);
    char *start = pages + page - size;
    memcpy(mempcpy(start, head.bytes, head.length), graph.bytes, graph.length);
    /* Telling the format takes the first bytes, which may be weights. */
    ck_assert_int_eq(mprotect(pages + 2 * page, WEIGHT_BYTES - page, PROT_NONE), 0);
    expect_reply((struct text){start, size + WEIGHT_BYTES}, NULL, 200, "{'outputs': [{'shape': [262144]}]}");
    munmap(pages, page + WEIGHT_BYTES);
}

Suite *onnx_reader_suite(void)
{
    Suite *suite = suite_create("onnx_reader");
    TCase *tests = engine_tcase(suite, "files");
    tcase_add_loop_test(tests, reads_models, 0, COUNT_OF(models));
    tcase_add_loop_test(tests, reads_odd_models, 0, COUNT_OF(odd_models));
    tcase_add_test(tests, no_row_is_past_its_domain);
    tcase_add_loop_test(tests, reads_contents, 0, COUNT_OF(stored_tensors));
    tcase_add_loop_test(tests, refuses_damage, 0, COUNT_OF(damaged_models));
    tcase_add_loop_test(tests, names_other_formats, 0, COUNT_OF(foreign_files));
    tcase_add_test(tests, refuses_every_cut);
    tcase_add_test(tests, recognises_damage_by_curl);
    tcase_add_test(tests, keeps_to_the_limits);
    tcase_add_loop_test(tests, limits_names, 0, COUNT_OF(name_places));
    tcase_add_test(tests, drops_a_dim_param_that_is_too_long);
    tcase_add_test(tests, reads_a_long_list_of_nodes);
    tcase_add_test(tests, never_touches_weights);
    return suite;
}
