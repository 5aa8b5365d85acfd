#include "support/call.h"
#include "support/engine.h"
#include "support/onnx_notation.h"

#define FLOATS(sizes) TYPE_OF(1, sizes)
#define OPEN "1:{} "
#define NO_SHAPE "1:{1:1}"
#define BARE(field, name) #field ":{1:'" name "'} "
#define UNARY(op, from, to) NODE(op, "1:'" from "' 2:'" to "'")
#define DOUBLE(from, to) NODE("Concat", "1:'" from "' 1:'" from "' 2:'" to "' " ATTR("axis", "20:2 3:0"))
#define GRAPH(name, graph) ATTR(name, "20:5 6:{" graph "}")
#define N SYMBOL("n")
#define X INPUT("x", FLOATS(N))
#define FLAG TYPE_OF(9, "")
#define COUNT TYPE_OF(7, "")

#define IF(then, otherwise) NODE("If", "1:'c' 2:'y' " GRAPH("then_branch", then) GRAPH("else_branch", otherwise))
#define TRUE_FLAG STORED("c", "2:9 5:1")

/* Each turn appends x to what it carries. */
#define GROW NODE("Concat", "1:'v' 1:'x' 2:'w' " ATTR("axis", "20:2 3:0")) UNARY("Relu", "x", "steady")
#define LOOP(body) NODE("Loop", "1:'m' 1:'' 1:'x' 2:'y' " GRAPH("body", body))
#define BARE_GROWING GROW BARE(11, "i") BARE(11, "go") BARE(11, "v") BARE(12, "go") BARE(12, "w")
#define GROWING                                                                                                        \
    GROW INPUT("i", COUNT) INPUT("go", FLAG) INPUT("v", FLOATS(OPEN)) OUTPUT("go", FLAG) OUTPUT("w", FLOATS(OPEN))     \
        VALUE_INFO("steady", FLOATS(N))
#define TURNS(count) STORED("m", "2:7 7:" #count)

#define SCAN(body) NODE("Scan", "1:'x' 2:'y' " ATTR("num_scan_inputs", "20:2 3:1") GRAPH("body", body))
#define SCAN_NODES UNARY("NonZero", "row", "found") UNARY("Relu", "row", "out")

#define CALL(from, to) NODE("F", "7:'own' 1:'" from "' 2:'" to "'")
#define CALLS CALL("a", "p") CALL("b", "q") INPUT("a", FLOATS(SIZE(2) SIZE(5))) INPUT("b", FLOATS(SIZE(3) SIZE(5)))
#define FUNCTION(declarations)                                                                                         \
    "8:{1:'own' 2:1} 25:{1:'F' 10:'own' 4:'u' 5:'w' 7:{4:'Relu' 1:'u' 2:'v'} 7:{4:'Relu' 1:'v' 2:'w'} "                \
    "9:{2:21} " declarations "}"

#define SCALED(scale)                                                                                                  \
    NODE("Resize", "1:'x' 1:'' 1:'s' 2:'y'") UNARY("Relu", "x", "z") STORED("s", "1:2 2:1 4:1.0 4:" #scale)
#define ROWS(size) FLOATS(SYMBOL("b") size) /* NOLINT(bugprone-macro-parentheses): string literals are joined */

#define FIRST_EIGHT                                                                                                    \
    NODE("Slice", "1:'x' 1:'from' 1:'to' 2:'y'") STORED("from", "1:1 2:7 7:0") STORED("to", "1:1 2:7 7:8")
#define TO_PAIR NODE("Reshape", "1:'x' 1:'s' 2:'y'") STORED("s", "1:1 2:7 7:2")
#define FLAT NODE("Flatten", "1:'x' 2:'flat' " ATTR("axis", "20:2 3:0"))
#define SETTLED_LATER FLAT NODE("Reshape", "1:'flat' 1:'s' 2:'y'") STORED("s", "1:1 2:7 7:6") INPUT("x", ROWS(N))

static const struct {
    const char *what, *query, *model, *written;
} files[] = {
    {"expressions", NULL, MODEL(DOUBLE("x", "y") UNARY("Shape", "y", "z") X BARE(12, "z")),
     MODEL(DOUBLE("x", "y") UNARY("Shape", "y", "z") X OUTPUT("z", TYPE_OF(7, SIZE(1)))
               VALUE_INFO("y", FLOATS(SYMBOL("2 * n"))))},
    {"a size that gains a name keeps its place among the factors", NULL, MODEL(FLAT INPUT("x", FLOATS(OPEN N))),
     MODEL(FLAT INPUT("x", FLOATS(SYMBOL("_1") N)) VALUE_INFO("flat", FLOATS(SIZE(1) SYMBOL("n * _1"))))},
    {"stale, repeated and orphaned declarations", NULL,
     MODEL(UNARY("Relu", "x", "y") X VALUE_INFO("gone", COUNT) VALUE_INFO("y", TYPE_OF(7, SIZE(1) SIZE(2)))
               VALUE_INFO("y", FLAG)),
     MODEL(UNARY("Relu", "x", "y") X VALUE_INFO("y", FLOATS(N)))},
    {"what is no type stays", NULL,
     "99:'model' " MODEL(
         "98:7 " UNARY("Relu", "x", "y") X
         "13:{1:'y' 2:{1:{1:1 2:{1:{1:4 3:'BATCH'} 90:1} 91:1} 6:'IMAGE'} 3:'doc' 92:0.5}") "14:{1:'key' 2:'value'}",
     "99:'model' " MODEL(
         "98:7 " UNARY("Relu", "x", "y") X
         "13:{1:'y' 2:{1:{1:1 2:{1:{2:'n' 3:'BATCH'} 90:1} 91:1} 6:'IMAGE'} 3:'doc' 92:0.5}") "14:{1:'key' 2:'value'}"},
    {"a graph in two parts", NULL, "7:{" UNARY("Relu", "x", "y") "} " MODEL(X),
     MODEL(UNARY("Relu", "x", "y") X VALUE_INFO("y", FLOATS(N)))},
    {"bind", "bind=n=4", MODEL(DOUBLE("x", "y") X OUTPUT("y", FLOATS(SYMBOL("2*n")))),
     MODEL(DOUBLE("x", "y") INPUT("x", FLOATS(SIZE(4))) OUTPUT("y", FLOATS(SIZE(8))))},
    {"input", "input=x:uint8[k]", MODEL(DOUBLE("x", "y") INPUT("x", FLOATS(SIZE(4))) OUTPUT("y", FLOATS(SIZE(8)))),
     MODEL(DOUBLE("x", "y") INPUT("x", TYPE_OF(2, SYMBOL("k"))) OUTPUT("y", TYPE_OF(2, SYMBOL("2 * k"))))},
    {"the file's own spelling", NULL,
     MODEL(UNARY("Relu", "x", "y") DOUBLE("y", "z") INPUT("x", FLOATS(SYMBOL("my n")))),
     MODEL(UNARY("Relu", "x", "y") DOUBLE("y", "z") INPUT("x", FLOATS(SYMBOL("my n")))
               VALUE_INFO("y", FLOATS(SYMBOL("my n"))) VALUE_INFO("z", FLOATS(SYMBOL("2 * my_n"))))},
    {"sizes without names", NULL, MODEL(UNARY("NonZero", "x", "y") INPUT("x", FLOATS(SIZE(-1)))),
     MODEL(UNARY("NonZero", "x", "y") INPUT("x", FLOATS(SYMBOL("_1")))
               VALUE_INFO("y", TYPE_OF(7, SIZE(1) SYMBOL("_2"))))},
    {"an assumption", NULL, MODEL(SCALED(0.3628118) INPUT("x", ROWS(N))),
     MODEL(SCALED(0.3628118) INPUT("x", ROWS(N)) VALUE_INFO("y", ROWS(SYMBOL("_1"))) VALUE_INFO("z", ROWS(N)))},
    {"no assumption under bind", "bind=n=1000", MODEL(SCALED(0.3628118) INPUT("x", ROWS(N))),
     MODEL(SCALED(0.3628118) INPUT("x", ROWS(SIZE(1000))) VALUE_INFO("y", ROWS(SIZE(362)))
               VALUE_INFO("z", ROWS(SIZE(1000))))},
    {"a range, which the file cannot carry", "bind=n=1..4", MODEL(FIRST_EIGHT X),
     MODEL(FIRST_EIGHT X VALUE_INFO("y", FLOATS(SYMBOL("min(n, 8)"))))},
    {"a size that a later node settles", NULL, MODEL(SETTLED_LATER),
     MODEL(SETTLED_LATER VALUE_INFO("flat", FLOATS(SIZE(1) SIZE(6))) VALUE_INFO("y", FLOATS(SIZE(6))))},
    {"an input that can have only one size", NULL, MODEL(TO_PAIR X), MODEL(TO_PAIR X VALUE_INFO("y", FLOATS(SIZE(2))))},
    {"an input with no dtype", NULL, MODEL(UNARY("Relu", "x", "y") INPUT("x", "1:{2:{" N "}}")),
     MODEL(UNARY("Relu", "x", "y") INPUT("x", "1:{2:{" N "}}"))},
    {"a sequence", NULL, MODEL(UNARY("SequenceConstruct", "x", "y") X),
     MODEL(UNARY("SequenceConstruct", "x", "y") X VALUE_INFO("y", "4:{1:{" FLOATS(N) "}}"))},
    {"an unknown op", "bind=n=3", MODEL(UNARY("Mystery", "x", "y") X VALUE_INFO("y", FLOATS(N SYMBOL("k")))),
     MODEL(UNARY("Mystery", "x", "y") INPUT("x", FLOATS(SIZE(3))) VALUE_INFO("y", FLOATS(SIZE(3) SYMBOL("k"))))},
    {"both branches", NULL,
     MODEL(IF(DOUBLE("x", "a") BARE(12, "a"), UNARY("Relu", "x", "b") BARE(12, "b")) X INPUT("c", FLAG)),
     MODEL(IF(DOUBLE("x", "a") OUTPUT("a", FLOATS(SYMBOL("2 * n"))), UNARY("Relu", "x", "b") OUTPUT("b", FLOATS(N)))
               X INPUT("c", FLAG) VALUE_INFO("y", FLOATS(SYMBOL("_1"))))},
    {"a branch that is never taken", NULL,
     MODEL(IF(UNARY("Relu", "x", "a") BARE(12, "a"), UNARY("Relu", "x", "b") OUTPUT("b", FLOATS(SIZE(7)))) X TRUE_FLAG),
     MODEL(IF(UNARY("Relu", "x", "a") OUTPUT("a", FLOATS(N)), UNARY("Relu", "x", "b") OUTPUT("b", NO_SHAPE))
               X TRUE_FLAG VALUE_INFO("y", FLOATS(N)))},
    {"a few turns", NULL, MODEL(LOOP(BARE_GROWING) X TURNS(2)),
     MODEL(LOOP(GROWING) X TURNS(2) VALUE_INFO("y", FLOATS(SYMBOL("3 * n"))))},
    {"many turns", NULL, MODEL(LOOP(BARE_GROWING) X TURNS(999)),
     MODEL(LOOP(GROWING) X TURNS(999) VALUE_INFO("y", FLOATS(SYMBOL("1000 * n"))))},
    {"a size that the data of each step decides", NULL,
     MODEL(SCAN(SCAN_NODES BARE(11, "row") BARE(12, "out")) INPUT("x", ROWS(N))),
     MODEL(SCAN(SCAN_NODES INPUT("row", FLOATS(N)) OUTPUT("out", FLOATS(N))
                    VALUE_INFO("found", TYPE_OF(7, SIZE(1) OPEN))) INPUT("x", ROWS(N)) VALUE_INFO("y", ROWS(N)))},
    {"a function that is called twice", NULL,
     MODEL(CALLS)
         FUNCTION("12:{1:'v' 2:{" FLOATS(SIZE(2) SIZE(5)) "}} 12:{1:'w' 2:{" FLOATS(SYMBOL("own") SIZE(5)) "}}"),
     MODEL(CALLS VALUE_INFO("p", FLOATS(SIZE(2) SIZE(5))) VALUE_INFO("q", FLOATS(SIZE(3) SIZE(5))))
         FUNCTION("12:{1:'v' 2:{" FLOATS(OPEN SIZE(5)) "}} 12:{1:'w' 2:{" FLOATS(SYMBOL("own") SIZE(5)) "}}")},
};

static struct text encoded(const char *notation)
{
    return encode_protobuf(&engine.arena, notation);
}

static struct text ask_for_onnx(enum shaped_kind kind, struct text body, const char *query, int status)
{
    struct buffer full = {.arena = &engine.arena}, joined = {.arena = &engine.arena};
    buffer_printf(&full, "format=onnx%s%s", query ? "&" : "", query ? query : "");
    struct shaped_reply reply = call_library(kind, full.bytes, body.bytes, body.length);
    struct text piece;
    for (size_t i = 0; (piece.bytes = shaped_reply_piece(&reply, i, &piece.length)); i++)
        buffer_add(&joined, piece);
    ck_assert_msg(reply.status == status, "status %d: %.*s", reply.status, (int)joined.length, joined.bytes);
    ck_assert_uint_eq(joined.length, reply.size);
    shaped_reply_free(&reply);
    return buffer_text(&joined);
}

static void expect_bytes(const char *what, struct text actual, struct text wanted)
{
    struct buffer shown = {.arena = &engine.arena};
    for (size_t i = 0; i < actual.length; i++)
        buffer_printf(&shown, actual.bytes[i] >= ' ' ? "%c" : "<%d>", (unsigned char)actual.bytes[i]);
    ck_assert_msg(text_equal(actual, wanted), "%s: %s", what, shown.bytes);
}

START_TEST(writes_files)
{
    FAIL_ON_REFUSAL();
    struct text written = ask_for_onnx(SHAPED_GRAPH, encoded(files[_i].model), files[_i].query, 200);
    expect_bytes(files[_i].what, written, encoded(files[_i].written));
    expect_bytes("written again", ask_for_onnx(SHAPED_GRAPH, written, NULL, 200), written);
    struct shaped_result *result = shaped_analyse(SHAPED_GRAPH, written.bytes, written.length, NULL);
    const struct shaped_finding *warning;
    for (size_t i = 0; (warning = shaped_result_warning(result, i)); i++)
        ck_assert_str_ne(warning->code, "stale_declaration");
    shaped_result_free(result);
}

static void expect_answer(enum shaped_kind kind, struct text body, const char *query, int status, const char *part)
{
    struct text reply = ask_for_onnx(kind, body, query, status);
    ck_assert_msg(reply.length && memmem(reply.bytes, reply.length, part, strlen(part)), "%.*s", (int)reply.length,
                  reply.bytes);
}

START_TEST(says_why_nothing_is_written)
{
    FAIL_ON_REFUSAL();
    expect_answer(SHAPED_GRAPH, encoded(MODEL(UNARY("Relu", "nothing", "y") X)), NULL, 422, "\"ok\":false");
    expect_answer(SHAPED_GRAPH, text_of("{\"inputs\": {\"x\": [1]}, \"nodes\": []}"), NULL, 400, "the body is JSON");
    expect_answer(SHAPED_BLOCK, text_of("{\"inputs\": [[1]], \"block\": {\"type\": \"relu\"}}"), NULL, 400,
                  "a tree of layers");
    struct text with_default = encoded(MODEL(UNARY("Relu", "x", "y") X STORED("x", "1:1 2:1 4:0.5")));
    ask_for_onnx(SHAPED_GRAPH, with_default, "bind=n=1", 200);
    expect_answer(SHAPED_GRAPH, with_default, "bind=n=2", 400, "a default value");
}

START_TEST(lists_external_files_once)
{
    FAIL_ON_REFUSAL();
#define OUTSIDE(name, file) STORED(name, "1:9 2:1 14:1 13:{1:'offset' 2:'0'} 13:{1:'location' 2:'" file "'}")
    struct text body = encoded(MODEL(OUTSIDE("a", "one.bin") OUTSIDE("b", "one.bin") OUTSIDE("c", "two.bin")));
    struct shaped_result *result = shaped_analyse(SHAPED_GRAPH, body.bytes, body.length, NULL);
    ck_assert_str_eq(shaped_result_external_file(result, 0), "one.bin");
    ck_assert_str_eq(shaped_result_external_file(result, 1), "two.bin");
    ck_assert_ptr_null(shaped_result_external_file(result, 2));
    shaped_result_free(result);
}

Suite *onnx_writer_suite(void)
{
    Suite *suite = suite_create("onnx_writer");
    TCase *tests = engine_tcase(suite, "files");
    tcase_add_loop_test(tests, writes_files, 0, COUNT_OF(files));
    tcase_add_test(tests, says_why_nothing_is_written);
    tcase_add_test(tests, lists_external_files_once);
    return suite;
}
