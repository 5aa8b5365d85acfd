#include <check.h>
#include <stdlib.h>
#include <string.h>

#include "support/call.h"

/* The caller frees it. */
static char *summary_of(json_t *request, const char *query)
{
    ck_assert_ptr_nonnull(request);
    char *body = json_dumps(request, 0);
    struct shaped_reply reply = call_library(SHAPED_BLOCK, query, body, strlen(body));
    char *text = strndup(reply.body, reply.size);
    shaped_reply_free(&reply);
    free(body);
    json_decref(request);
    return text;
}

START_TEST(indents_children_and_sums_parameters)
{
    const char *body = "{\"inputs\": [[2, 3, 40]], \"block\": {\"type\": \"sequential\", \"children\": ["
                       "{\"type\": \"batch_norm\", \"name\": \"a\\u001b\"},"
                       "{\"type\": \"gru\", \"state_size\": 10, \"return_state\": true}]}}";
    char *text = summary_of(json_loads(body, 0, NULL), "format=text");
    ck_assert_str_eq(text, "layer (type)          output shape  params  frozen\n"
                           "--------------------------------------------------\n"
                           "input                 [2, 3, 40]\n"
                           "sequential            [2, 3, 10]\n"
                           "                      [1, 2, 10]\n"
                           "  a\\x1b (batch_norm)  [2, 3, 40]        12       6\n"
                           "  1 (gru)             [2, 3, 10]     1,560\n"
                           "                      [1, 2, 10]\n"
                           "\ntotal params:    1,572\ntrainable:       1,566\nfrozen:          6\n\nok\n");
    free(text);
}
END_TEST

START_TEST(marks_the_block_at_fault)
{
    char *text = summary_of(json_load_file("examples/blocks/lenet.json", 0, NULL),
                            "format=text&nodes=errors&input=image:1,1,32,32");
    ck_assert_ptr_nonnull(strstr(text, "  fc1 (linear)  ERROR\n(5 blocks skipped)\n"));
    ck_assert_ptr_nonnull(strstr(text, "hint: set in_features to 576\n"));
    ck_assert_ptr_null(strstr(text, "conv1"));
    free(text);
}
END_TEST

START_TEST(fits_a_resnet_with_its_costs_in_100_columns)
{
    char *text = summary_of(json_load_file("examples/blocks/resnet50.json", 0, NULL), "format=text&include=cost");
    ck_assert_ptr_nonnull(strstr(text, "trainable:       25,557,032\n"));
    for (const char *line = text; *line; line = strchr(line, '\n') + 1)
        ck_assert_uint_le(strcspn(line, "\n"), 100);
    free(text);
}
END_TEST

START_TEST(lists_every_type_once)
{
    struct shaped_reply reply = shaped_vocabulary(SHAPED_BLOCK);
    json_t *vocabulary = parse_json(reply.body, reply.size), *types = json_object_get(vocabulary, "blocks");
    json_t *by_name = json_object();
    for (size_t i = 0; i < json_array_size(types); i++)
        json_object_set(by_name, json_string_value(json_object_get(json_array_get(types, i), "name")), json_true());
    ck_assert_uint_ge(json_array_size(types), 100);
    ck_assert_uint_eq(json_object_size(by_name), json_array_size(types));
    json_decref(by_name);
    json_decref(vocabulary);
    shaped_reply_free(&reply);
}
END_TEST

Suite *block_text_suite(void)
{
    Suite *suite = suite_create("block text");
    TCase *tests = tcase_create("summaries and the vocabulary");
    tcase_add_test(tests, indents_children_and_sums_parameters);
    tcase_add_test(tests, marks_the_block_at_fault);
    tcase_add_test(tests, fits_a_resnet_with_its_costs_in_100_columns);
    tcase_add_test(tests, lists_every_type_once);
    suite_add_tcase(suite, tests);
    return suite;
}
