/* Advice that only a .onnx file gets, since only an export is known to have run at some size. */
#include "support/call.h"
#include "support/engine.h"
#include "support/onnx_notation.h"

#define FLOATS(sizes) TYPE_OF(1, sizes)
#define RESULT OUTPUT("y", "1:{1:1}")
#define FLATTEN_ONE                                                                                                    \
    NODE("Reshape", "1:'x' 1:'s' 2:'f'")                                                                               \
    NODE("MatMul", "1:'f' 1:'w' 2:'y'") STORED("s", "1:2 2:7 7:1 7:6") STORED("w", "1:6 1:2 2:1") RESULT
#define MASKED(sizes) NODE("Add", "1:'x' 1:'m' 2:'y'") STORED("m", sizes " 2:1") RESULT
#define CONVOLVED(channels) NODE("Conv", "1:'x' 1:'k' 2:'y'") STORED("k", "1:2 1:" #channels " 1:5 1:5 2:1") RESULT
#define POSITIONED                                                                                                     \
    NODE("Mul", "1:'x' 1:'mask' 2:'m'")                                                                                \
    NODE("Shape", "1:'x' 2:'s'")                                                                                       \
    NODE("Slice", "1:'table' 1:'zeros' 1:'s' 2:'p'")                                                                   \
    NODE("Add", "1:'m' 1:'p' 2:'y'") STORED("table", "1:1 1:12 2:1") STORED("zeros", "1:2 2:7 7:0 7:0") RESULT

static const struct {
    const char *model, *query, *wanted;
} files[] = {
    /* Its input has been edited from a batch of 1. */
    {MODEL(FLATTEN_ONE INPUT("x", FLOATS(SIZE(8) SIZE(2) SIZE(3)))), "",
     "hint: the batch size is baked into 1 constant\n          change s from [1, 6] to [-1, 6] at f\n"},
    {MODEL(MASKED("1:7 1:7") INPUT("x", FLOATS(SYMBOL("n") SYMBOL("t") SYMBOL("t")))), "",
     "t (axis 1 of x) is meant to be free, but this runs only if it is 7, or 1, which broadcasts"},
    {MODEL(MASKED("1:3 1:1") INPUT("x", FLOATS(SYMBOL("n") SYMBOL("c") SYMBOL("t")))), "", "\nok\n"},
    {MODEL(CONVOLVED(1) INPUT("x", FLOATS(SIZE(1) SIZE(1) SIZE(4) SIZE(6)))), "",
     "hint: give x the shape [1, 1, 5, 6], the nearest that runs\n"},
    /* The weights of a file are right, and its batch is not at fault. */
    {MODEL(CONVOLVED(3) INPUT("x", FLOATS(SIZE(1) SIZE(3) SIZE(9) SIZE(9)))), "input=x:4,1,9,9",
     "hint: give x the shape [4, 3, 9, 9]"},
    /* Tokens and their mask are cut to one length. */
    {MODEL(POSITIONED INPUT("x", FLOATS(SYMBOL("n") SYMBOL("t"))) INPUT("mask", FLOATS(SYMBOL("n") SYMBOL("t")))),
     "input=x:1,20&input=mask:1,20", "hint: give x the shape [1, 12] and mask the shape [1, 12]"},
    /* Neither new constants nor nearby sizes suit the weights. */
    {MODEL(FLATTEN_ONE INPUT("x", FLOATS(SIZE(1) SIZE(2) SIZE(3)))), "input=x:2,4,3",
     "hint: give x the shape [1, 2, 3], which has the sizes that the file was made for\n"},
};

START_TEST(advises_on_a_file)
{
    FAIL_ON_REFUSAL();
    struct text model = encode_protobuf(&engine.arena, files[_i].model);
    struct buffer query = {.arena = &engine.arena};
    buffer_printf(&query, "format=text&%s%c", files[_i].query, '\0');
    struct shaped_reply reply = call_library(SHAPED_GRAPH, query.bytes, model.bytes, model.length);
    ck_assert_msg(memmem(reply.body, reply.size, files[_i].wanted, strlen(files[_i].wanted)), "no `%s` in\n%.*s",
                  files[_i].wanted, (int)reply.size, reply.body);
    shaped_reply_free(&reply);
}

Suite *export_advice_suite(void)
{
    Suite *suite = suite_create("export_advice");
    tcase_add_loop_test(engine_tcase(suite, "files"), advises_on_a_file, 0, COUNT_OF(files));
    return suite;
}
