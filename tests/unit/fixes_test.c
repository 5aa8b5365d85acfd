/* What tests/cases cannot show of fixes: the hints of a .onnx file, the C API, and the budget. */
#include "support/call.h"
#include "support/engine.h"
#include "support/onnx_notation.h"

#define PRODUCT(columns)                                                                                               \
    MODEL(NODE("MatMul", "1:'x' 1:'w' 2:'y'") STORED("w", "1:6 1:4 2:1")                                               \
              INPUT("x", TYPE_OF(1, SYMBOL("n") SIZE(columns))))
#define BIASED                                                                                                         \
    MODEL(NODE("Conv", "1:'x' 1:'w' 1:'b' 2:'y'") STORED("w", "1:4 1:3 1:1 1:1 2:1") STORED("b", "1:2 2:1")            \
              INPUT("x", TYPE_OF(1, SYMBOL("n") SIZE(3) SIZE(8) SIZE(8))))
#define IMAGES                                                                                                         \
    MODEL(NODE("Conv", "1:'x' 1:'w' 2:'y'") STORED("w", "1:4 1:3 1:1 1:1 2:1")                                         \
              INPUT("x", TYPE_OF(1, SYMBOL("n") SIZE(3) SIZE(8) SIZE(8))))
#define COMPUTED                                                                                                       \
    MODEL(NODE("Flatten", "1:'x' 2:'f'") NODE("MatMul", "1:'f' 1:'w' 2:'y'") STORED("w", "1:35 1:4 2:1")               \
              INPUT("x", TYPE_OF(1, SYMBOL("n") SIZE(5) SIZE(7))))

static const struct {
    const char *model, *query, *hint; /* with no hint, the error must not blame the weights */
} files[] = {
    {PRODUCT(5), NULL, "give x the shape [n, 6]"},
    {PRODUCT(6), "input=x:2,5", "give x the shape [2, 6]"},
    {BIASED, NULL, "give b the shape [4]"},
    {IMAGES, "input=x:2,16,16,3", "transpose x, to [2, 3, 16, 16]"},
    {IMAGES, "input=x:3,16,16", "give it the shape [1, 3, 16, 16]"},
    {MODEL(NODE("Cst", "1:'x' 1:'x' 2:'y'") INPUT("x", TYPE_OF(1, SIZE(2)))), NULL, "declare its outputs"},
    {COMPUTED, "input=x:2,11,13", NULL},
};

START_TEST(a_file_gets_tried_hints_and_no_patch)
{
    FAIL_ON_REFUSAL();
    struct text body = encode_protobuf(&engine.arena, files[_i].model);
    struct shaped_reply reply = call_library(SHAPED_GRAPH, files[_i].query, body.bytes, body.length);
    json_t *result = parse_json(reply.body, reply.size), *error = json_array_get(json_object_get(result, "errors"), 0);
    const char *hint = json_string_value(json_object_get(error, "hint"));
    ck_assert_int_eq(reply.status, SHAPED_INVALID);
    ck_assert_ptr_null(json_object_get(error, "fix"));
    ck_assert_msg(files[_i].hint ? hint && strstr(hint, files[_i].hint) : !hint || !strstr(hint, " w "), "%s", hint);
    json_decref(result);
    shaped_reply_free(&reply);
}
END_TEST

static const char unflattened[] = "{\"inputs\": [[2, 1, 3, 3]], \"block\": {\"type\": \"sequential\", \"children\": ["
                                  "{\"type\": \"linear\", \"units\": 2, \"in_features\": 9}]}}";
static const char flattening[] = "[{\"op\":\"add\",\"path\":\"/block/children/0\",\"value\":{\"type\":\"flatten\"}}]";

START_TEST(a_kept_model_is_left_as_it_was)
{
    struct shaped_reply problem;
    struct shaped_model *model = shaped_model_read(SHAPED_BLOCK, unflattened, strlen(unflattened), NULL, &problem);
    size_t memory = shaped_model_memory(model);
    for (int turn = 0; turn < 2; turn++) {
        struct shaped_result *result = shaped_model_analyse(model, NULL);
        ck_assert_str_eq(shaped_result_error(result, 0)->fix, flattening);
        shaped_result_free(result);
    }
    ck_assert_uint_eq(shaped_model_memory(model), memory);
    shaped_model_free(model);
}
END_TEST

/* Wherever the budget ends the search, the error stays, and has either the right fix or no advice at all. */
START_TEST(a_spent_budget_leaves_the_plain_error)
{
    bool was_plain = false, has_fix = false;
    for (uint64_t amount = 1; !has_fix; amount++) {
        struct shaped_request request = {.budget = {.memory = _i ? amount << 12 : 0, .work = _i ? 0 : amount}};
        struct shaped_result *result = shaped_analyse(SHAPED_BLOCK, unflattened, strlen(unflattened), &request);
        const struct shaped_finding *error = shaped_result_error(result, 0);
        has_fix = error && error->fix;
        was_plain |= error && !has_fix;
        ck_assert(error || !was_plain);
        if (error)
            ck_assert(has_fix ? !strcmp(error->fix, flattening) : !error->hint);
        shaped_result_free(result);
    }
    ck_assert(was_plain);
}
END_TEST

Suite *fixes_suite(void)
{
    Suite *suite = suite_create("fixes");
    TCase *tcase = engine_tcase(suite, "fixes");
    tcase_add_loop_test(tcase, a_file_gets_tried_hints_and_no_patch, 0, COUNT_OF(files));
    tcase_add_test(tcase, a_kept_model_is_left_as_it_was);
    tcase_add_loop_test(tcase, a_spent_budget_leaves_the_plain_error, 0, 2);
    return suite;
}
