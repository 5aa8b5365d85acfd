#include "support/call.h"
#include "support/engine.h"
#include "write/json/string.h"
#include "write/text/cells.h"
#include "write/text/table.h"

static const char *finished(struct buffer *out)
{
    buffer_add_char(out, '\0');
    return out->bytes;
}

/* Each length and position takes another way through the copy of whole blocks. */
START_TEST(escapes_a_character_anywhere_in_a_string)
{
    FAIL_ON_REFUSAL();
    static const char *const characters[] = {"a", "\"", "\\", "\n", "\x1f", "\x7f", "\u00e9", "\U0001F600"};
    for (int length = 0; length < 50; length++) {
        for (int at = 0; at <= length; at++) {
            for (size_t i = 0; i < COUNT_OF(characters); i++) {
                struct buffer name = {.arena = &engine.arena}, out = name;
                buffer_printf(&name, "%*s%s%*s", at, "", characters[i], length - at, "");
                write_strings(&out, (struct text[]){buffer_text(&name)}, 1);
                json_t *list = parse_json(out.bytes, out.length);
                ck_assert_str_eq(json_string_value(json_array_get(list, 0)), name.bytes);
                json_decref(list);
            }
        }
    }
}

static const struct {
    const char *text, *printed;
    size_t width;
} printables[] = {
    {"plain", "plain", 5},           {"\x1b[2J\n", "\\x1b[2J\\n", 9}, {"\u5c64e\u0301", "\u5c64e\u0301", 3},
    {"a\xff\xc3", "a\\xff\\xc3", 9}, {"\xc2\x9b", "\\u009b", 6},      {"\xe2\x80\xa8", "\\u2028", 6},
};

START_TEST(keeps_control_characters_from_the_terminal)
{
    FAIL_ON_REFUSAL();
    struct buffer out = {.arena = &engine.arena};
    ck_assert_uint_eq(write_printable(&out, text_of(printables[_i].text)), printables[_i].width);
    ck_assert_str_eq(finished(&out), printables[_i].printed);
}

START_TEST(aligns_a_table_by_width)
{
    FAIL_ON_REFUSAL();
    static const struct column columns[] = {{"name"}, {"unused"}, {"n", true}};
    struct buffer out = {.arena = &engine.arena};
    struct table table;
    table_init(&table, &engine.arena, columns, COUNT_OF(columns));
    buffer_add_string(table_cell(&table), "\u5c64\u5c64\u5c64");
    table_cell(&table);
    print_count(engine.scope, dim_of(1002003), table_cell(&table));
    buffer_add_string(table_cell(&table), "short");
    table_cell(&table);
    table_cell(&table);
    buffer_printf(table_cell(&table), "%070d", 0);
    table_cell(&table);
    buffer_add_string(table_cell(&table), "7");
    ck_assert_uint_eq(table_write(&table, &out), 17);
    ck_assert_str_eq(finished(&out), "name            n\n"
                                     "-----------------\n"
                                     "\u5c64\u5c64\u5c64  1,002,003\n"
                                     "short\n"
                                     "0000000000000000000000000000000000000000000000000000000000000000000000  7\n");
}

static const struct {
    const char *query, *body, *reply;
} replies[] = {
    {"format=text&include=values,layout",
     "{\"inputs\": {\"x\": [\"n\", 4]}, \"nodes\": ["
     "{\"name\": \"halves\", \"op\": \"Split\", \"inputs\": [\"x\"], \"outputs\": [\"a\", \"b\"]},"
     "{\"name\": \"size\", \"op\": \"shape_of\", \"inputs\": [\"x\"]}], \"opset\": 13}",
     "node    op        dtype    shape        order  strides  value   output\n"
     "----------------------------------------------------------------------\n"
     "x       (input)   float32  [n, 4]       c      [4, 1]\n"
     "halves  Split     float32  [n // 2, 4]  c      [4, 1]           a\n"
     "                  float32  [n // 2, 4]  c      [4, 1]           b\n"
     "size    shape_of  int64    [2]          c      [1]      [n, 4]\n"
     "\n"
     "symbol  valid sizes\n"
     "----------------------------------\n"
     "n       a multiple of 2, from 2 up\n"
     "\n"
     "constraint  needed by\n"
     "---------------------\n"
     "n % 2 == 0  halves\n"
     "\n"
     "ok\n"},
    {"format=text",
     "{\"inputs\": {\"x\": []}, \"nodes\": [{\"name\": \"/encoder/Relu\", \"op\": \"Relu\", \"inputs\": [\"x\"],"
     " \"outputs\": [\"/encoder/Relu_output_0\"]}]}",
     "node           op       dtype    shape  output\n"
     "----------------------------------------------------\n"
     "x              (input)  float32  []\n"
     "/encoder/Relu  Relu     float32  []     ..._output_0\n"
     "\n"
     "ok\n"},
    {"format=text", "{\"inputs\": {\"x\\u001b\": 3}}",
     "error: `x\\x1b` must be a tensor: a shape, or an object with `shape` and `dtype`, not 3\n"
     "  --> /inputs/x\\x1b\n"},
};

static const char *reply_to(const char *query, const char *body)
{
    struct shaped_reply reply = call_library(SHAPED_GRAPH, query, body, strlen(body));
    struct buffer copy = {.arena = &engine.arena};
    buffer_add(&copy, (struct text){reply.body, reply.size});
    shaped_reply_free(&reply);
    return finished(&copy);
}

START_TEST(writes_text_replies)
{
    FAIL_ON_REFUSAL();
    ck_assert_str_eq(reply_to(replies[_i].query, replies[_i].body), replies[_i].reply);
}

START_TEST(ends_with_the_errors)
{
    FAIL_ON_REFUSAL();
    const char *reply = reply_to("format=text", "{\"inputs\": {\"x\": [2]}, \"nodes\": ["
                                                "{\"name\": \"a\\r\", \"op\": \"rleu\", \"inputs\": [\"x\"]},"
                                                "{\"name\": \"b\", \"op\": \"relu\", \"inputs\": [\"a\\r\"]}]}");
    const char *parts[] = {"ERROR\n", "skipped\n",  "\nerror[unknown_op]: ", "at: a\\r (/nodes/0)\n",
                           "hint: ",  "\n1 error\n"};
    const char *rest = reply;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        ck_assert_msg((rest = strstr(rest, parts[i])), "no `%s` in its place in\n%s", parts[i], reply);
}

static const char broken_chain[] = "{\"inputs\": {\"x\": [2]}, \"outputs\": [\"c\"], \"nodes\": ["
                                   "{\"name\": \"a\\u001b[2J\", \"op\": \"rleu\", \"inputs\": [\"x\"]},"
                                   "{\"name\": \"b\", \"op\": \"relu\", \"inputs\": [\"a\\u001b[2J\"]},"
                                   "{\"name\": \"c\", \"op\": \"relu\", \"inputs\": [\"b\"]}]}";

START_TEST(leads_with_the_errors_and_counts_what_is_skipped)
{
    FAIL_ON_REFUSAL();
    const char *reply = reply_to("format=text&nodes=errors", broken_chain);
    ck_assert_ptr_eq(strstr(reply, "error[unknown_op]: "), reply);
    ck_assert_ptr_nonnull(strstr(reply, "ERROR\n(2 nodes skipped)\n\n1 error\n"));
    ck_assert_ptr_null(strchr(reply, '\033'));
}

START_TEST(colour_adds_only_its_own_escapes)
{
    FAIL_ON_REFUSAL();
    const char *painted = reply_to("format=text&color=always", broken_chain);
    ck_assert_ptr_nonnull(strstr(painted, "\033[1;31merror[unknown_op]\033[0m: "));
    ck_assert_ptr_nonnull(strstr(painted, "\033[1;31ma\\x1b[2J "));
    struct buffer stripped = {.arena = &engine.arena};
    for (const char *c = painted; *c; c++) {
        if (*c == '\033')
            c += 2 + strspn(c + 2, "0123456789;");
        else
            buffer_add_char(&stripped, *c);
    }
    ck_assert_str_eq(finished(&stripped), reply_to("format=text", broken_chain));
    ck_assert_ptr_null(strchr(reply_to("color=always", broken_chain), '\033'));
}

Suite *format_text_suite(void)
{
    Suite *suite = suite_create("format_text");
    TCase *tests = engine_tcase(suite, "writers");
    tcase_add_test(tests, escapes_a_character_anywhere_in_a_string);
    tcase_add_loop_test(tests, keeps_control_characters_from_the_terminal, 0, COUNT_OF(printables));
    tcase_add_test(tests, aligns_a_table_by_width);
    tcase_add_loop_test(tests, writes_text_replies, 0, COUNT_OF(replies));
    tcase_add_test(tests, ends_with_the_errors);
    tcase_add_test(tests, leads_with_the_errors_and_counts_what_is_skipped);
    tcase_add_test(tests, colour_adds_only_its_own_escapes);
    return suite;
}
