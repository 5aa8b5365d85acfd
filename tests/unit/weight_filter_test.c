/* Weights go wherever they are, and no reply changes. In the environment, SEED and ROUNDS choose other files. */
#include <check.h>

#include "support/call.h"
#include "support/engine.h"
#include "support/evaluate.h"
#include "support/filtering.h"
#include "support/onnx_notation.h"
#include "write/onnx/writer.h"

enum { DEFAULT_FILES = 1500, FILES_PER_TEST = 250, MOST_FIELDS = 12 };

/* `@` stands for 4,000 bytes of data, and `#` for a tensor that has them. */
static struct text encode_with_data(const char *notation)
{
    struct buffer out = {.arena = &engine.arena};
    for (const char *c = notation; *c; c++) {
        if (*c == '#')
            buffer_add_string(&out, "1:1000 2:1 9:");
        if (*c == '#' || *c == '@')
            buffer_printf(&out, "'%4000d'", 0);
        else
            buffer_add_char(&out, *c);
    }
    buffer_add_char(&out, '\0');
    return encode_protobuf(&engine.arena, out.bytes);
}

#define CONSTANT(value) NODE("Constant", "2:'c' " value)
#define SPARSE "1:{8:'s' #} 2:{1:500 2:7 9:@} 3:9999"
#define FUNCTION(inside) MODEL("") "25:{1:'F' 10:'own' " inside "}"

static const char *const weighty[] = {
    MODEL(STORED("w", "#")),
    MODEL("5:{9:@ 8:'w' 2:1 1:10 1:100}"),
    MODEL(STORED("w", "1:<0a64> 2:1 4:@")),
    MODEL(STORED("w", "1:4000 2:6 5:@")),
    MODEL(STORED("w", "1:8000 2:7 7:@ 7:@ 7:5")),
    MODEL(STORED("w", "1:500 2:11 10:@")),
    MODEL(STORED("w", "1:4000 2:13 11:@")),
    MODEL(STORED("w", "1:200 2:8 6:@ 6:'more'")),
    MODEL("15:{" SPARSE "}"),
    MODEL(CONSTANT(ATTR("value", "5:{#} 20:4 13:'a doc string'"))),
    MODEL(CONSTANT(ATTR("sparse_value", "22:{" SPARSE "} 20:11"))),
    MODEL(NODE("Own", "2:'c' " ATTR("a", "10:{#} 10:{#}") ATTR("b", "23:{" SPARSE "}"))),
    MODEL(NODE("If", "2:'c' " ATTR("then_branch", "6:{" STORED("w", "#") "}"))),
    MODEL(NODE("Own", "2:'c' " ATTR("all", "11:{" CONSTANT(ATTR("value", "5:{#}")) "}"))),
    FUNCTION("7:{4:'Constant' 2:'c' " ATTR("value", "5:{#}") "}"),
    FUNCTION("11:{1:'default' 5:{#}}"),
};

START_TEST(weights_go_wherever_they_are)
{
    struct text file = encode_with_data(weighty[_i]);
    struct shaped_reply reply = call_library(SHAPED_GRAPH, "format=weightless", file.bytes, file.length);
    ck_assert_msg(reply.status == SHAPED_OK, "%.*s", (int)reply.size, reply.body);
    ck_assert_str_eq(reply.content_type, "application/octet-stream");
    ck_assert_uint_lt(reply.size, 120);
    shaped_reply_free(&reply);
    ck_assert_pstr_eq(check_filtering(file, (uint64_t)_i), NULL);
}

/* Here the reader does look at long data. */
static const struct {
    const char *file;
    int status;
} data_that_counts[] = {
    {MODEL(STORED("w", "1:1 2:8 6:@")), SHAPED_OK},
    {MODEL(STORED("w", "1:128 2:1 9:@")), SHAPED_UNREADABLE},
    {MODEL(STORED("w", "# 1:0")), SHAPED_UNREADABLE},
    {MODEL(CONSTANT(ATTR("value", "5:{#} 5:{1:0}"))), SHAPED_UNREADABLE},
    {MODEL(CONSTANT(ATTR("value", "5:{1:0} 5:{#}"))), SHAPED_UNREADABLE},
    {MODEL(CONSTANT(ATTR("sparse_value", "22:{1:{#} 3:9999} 22:{1:{1:0}}"))), SHAPED_UNREADABLE},
    {MODEL("15:{1:{#} 3:9999 1:{1:0}}"), SHAPED_UNREADABLE},
    {MODEL(STORED("w", "# 9:1")), SHAPED_UNREADABLE},
};

START_TEST(data_that_counts_is_not_lost)
{
    struct text file = encode_with_data(data_that_counts[_i].file);
    struct shaped_reply reply = call_library(SHAPED_GRAPH, NULL, file.bytes, file.length);
    ck_assert_int_eq(reply.status, data_that_counts[_i].status);
    shaped_reply_free(&reply);
    ck_assert_pstr_eq(check_filtering(file, (uint64_t)_i), NULL);
}

START_TEST(a_file_that_is_cut_anywhere_is_refused_alike)
{
    struct text file = encode_with_data(MODEL(STORED("v", "#") CONSTANT(ATTR("value", "5:{#} 20:4"))));
    for (size_t size = file.length; size; size -= size % 4000 < 80 ? 1 : 41)
        ck_assert_pstr_eq(check_filtering((struct text){file.bytes, size}, size), NULL);
}

START_TEST(only_an_onnx_file_has_a_weightless_form)
{
    struct shaped_reply reply = call_library(SHAPED_GRAPH, "format=weightless", "{\"nodes\": []}", 13);
    ck_assert_int_eq(reply.status, SHAPED_UNREADABLE);
    ck_assert_ptr_nonnull(memmem(reply.body, reply.size, "format=weightless", 17));
    shaped_reply_free(&reply);
}

static uint64_t state;
static int name_count;

static size_t draw(size_t most)
{
    return draw_up_to(&state, most);
}

static bool one_in(size_t chances)
{
    return !draw(chances - 1);
}

/* A message's fields, which are now and then put in any order. */
struct fields {
    struct buffer items[MOST_FIELDS];
    size_t count;
};

static struct buffer *add(struct fields *fields)
{
    fields->items[fields->count] = (struct buffer){.arena = &engine.arena};
    return &fields->items[fields->count++];
}

static void add_name(struct fields *fields, uint32_t field)
{
    struct buffer *out = add(fields);
    buffer_printf(out, "t%d", name_count++);
    encode_wrap(out, 0, field);
}

static struct text joined(struct fields *fields)
{
    struct buffer out = {.arena = &engine.arena};
    bool shuffles = one_in(3);
    for (size_t i = 0; i < fields->count; i++) {
        size_t chosen = shuffles ? i + draw(fields->count - i - 1) : i;
        buffer_add(&out, buffer_text(&fields->items[chosen]));
        fields->items[chosen] = fields->items[i];
    }
    return buffer_text(&out);
}

/* Random, but as varints the bytes are `count` numbers of `width` bytes each. */
static struct text random_data(size_t count, size_t width)
{
    char *bytes = arena_allocate(&engine.arena, count * width);
    for (size_t i = 0; i < count; i++)
        for (size_t at = 0; at < width; at++)
            bytes[i * width + at] = (char)(at + 1 < width ? 0x80 | draw(127) : draw(1));
    return (struct text){bytes, count * width};
}

static struct text random_tensor(void)
{
    static const size_t counts[] = {0, 1, 100, 128, 129, 130, 170, 400, 1500};
    static const struct storage {
        int dtype;
        uint32_t field;
        size_t width;
    } storages[] = {{1, 9, 4}, {1, 4, 4}, {7, 9, 8}, {7, 7, 10}, {11, 10, 8}, {6, 5, 5}, {13, 11, 9}, {8, 6, 20}};
    const struct storage *storage = &storages[draw(COUNT_OF(storages) - 1)];
    size_t count = counts[draw(COUNT_OF(counts) - 1)];
    struct fields fields = {.count = 0};
    encode_int(add(&fields), 1, (int64_t)count);
    if (one_in(4))
        encode_bytes(add(&fields), 1, (struct text){one_in(8) ? "\0" : "\1", 1});
    encode_int(add(&fields), 2, storage->dtype);
    add_name(&fields, 8);
    size_t stored = one_in(25) ? counts[draw(COUNT_OF(counts) - 1)] : count, first = one_in(4) ? draw(stored) : 0;
    if (storage->field == 6 || (storage->field == 7 && one_in(3))) {
        struct buffer *out = add(&fields);
        for (size_t i = 0; i < stored; i++) {
            if (storage->field == 6)
                encode_bytes(out, 6, random_data(1, one_in(100) ? 2000 : storage->width));
            else
                encode_int(out, 7, -(int64_t)i);
        }
    } else {
        if (first && storage->field != 9)
            encode_bytes(add(&fields), storage->field, random_data(first, storage->width));
        encode_bytes(add(&fields), storage->field,
                     random_data(storage->field == 9 ? stored : stored - first, storage->width));
    }
    if (one_in(10))
        encode_bytes(add(&fields), 13, encode_protobuf(&engine.arena, one_in(5) ? "1:7" : "1:'location' 2:'file'"));
    return joined(&fields);
}

/* Now and then in two parts, which the reader merges. */
static void add_single(struct fields *fields, uint32_t field, struct text (*draw_message)(void))
{
    for (int parts = one_in(12) ? 2 : 1; parts--;)
        encode_bytes(add(fields), field, draw_message());
}

static struct text random_sparse_tensor(void)
{
    struct fields fields = {.count = 0};
    add_single(&fields, 1, random_tensor);
    add_single(&fields, 2, random_tensor);
    encode_int(add(&fields), 3, one_in(10) ? 100 : 100000);
    return joined(&fields);
}

static struct text random_graph(int depth);

static struct text random_attribute(int depth)
{
    struct fields fields = {.count = 0};
    size_t kind = draw(depth < 2 ? 6 : 4);
    encode_bytes(add(&fields), 1, text_of(kind == 1 ? "sparse_value" : "value"));
    for (int values = one_in(10) ? 2 : 1; values--; kind = draw(4)) {
        if (kind == 1)
            add_single(&fields, 22, random_sparse_tensor);
        else if (kind == 2)
            encode_bytes(add(&fields), 10, random_tensor());
        else if (kind == 3)
            encode_bytes(add(&fields), 23, random_sparse_tensor());
        else if (kind >= 5)
            encode_bytes(add(&fields), kind == 5 ? 6 : 11, random_graph(depth + 1));
        else
            add_single(&fields, 5, random_tensor);
    }
    return joined(&fields);
}

static struct text random_node(int depth)
{
    struct fields fields = {.count = 0};
    add_name(&fields, 2);
    encode_bytes(add(&fields), 4, text_of("Constant"));
    encode_bytes(add(&fields), 5, random_attribute(depth));
    return joined(&fields);
}

static struct text random_graph(int depth)
{
    struct fields fields = {.count = 0};
    for (size_t count = 1 + draw(2); count--;) {
        if (one_in(2))
            encode_bytes(add(&fields), 5, random_tensor());
        else if (one_in(5))
            encode_bytes(add(&fields), 15, random_sparse_tensor());
        else
            encode_bytes(add(&fields), 1, random_node(depth));
    }
    return joined(&fields);
}

static struct text random_file(void)
{
    struct fields fields = {.count = 0}, function = {.count = 0};
    encode_int(add(&fields), 1, 10);
    for (int parts = one_in(6) ? 2 : 1; parts--;)
        encode_bytes(add(&fields), 7, random_graph(0));
    encode_bytes(add(&fields), 8, encode_protobuf(&engine.arena, "2:21"));
    if (one_in(5)) {
        add_name(&function, 1);
        encode_bytes(add(&function), 7, random_node(1));
        encode_bytes(add(&function), 11, random_attribute(1));
        encode_bytes(add(&fields), 25, joined(&function));
    }
    return joined(&fields);
}

/* Data is most of a file, so the byte that is changed is one that looks like a tag or a short length. */
static struct text damaged(struct text file)
{
    unsigned char *bytes = arena_copy(&engine.arena, file.bytes, file.length);
    size_t at = draw(file.length - 1);
    while (at && (bytes[at] < 2 || bytes[at] >= 0x80))
        at--;
    if (one_in(3))
        return (struct text){file.bytes, one_in(2) ? at + 1 : 1 + draw(file.length - 1)};
    bytes[at - draw(at < 12 ? at : 12)] ^= (unsigned char)(1 << draw(7));
    return (struct text){(char *)bytes, file.length};
}

START_TEST(random_files_give_the_same_replies)
{
    for (int i = 0; i < FILES_PER_TEST; i++) {
        long seed = setting_or("SEED", 1) + (long)_i * FILES_PER_TEST + i;
        state = (uint64_t)seed * 0x9E3779B97F4A7C15u;
        name_count = 0;
        struct text file = random_file();
        const char *broken = check_filtering(file, state);
        broken = broken ? broken : check_filtering(damaged(file), state);
        ck_assert_msg(!broken, "SEED=%ld breaks this: %s", seed, broken);
    }
}

Suite *weight_filter_suite(void)
{
    Suite *suite = suite_create("weight filter");
    TCase *tests = engine_tcase(suite, "weight filter");
    tcase_add_loop_test(tests, weights_go_wherever_they_are, 0, COUNT_OF(weighty));
    tcase_add_loop_test(tests, data_that_counts_is_not_lost, 0, COUNT_OF(data_that_counts));
    tcase_add_test(tests, a_file_that_is_cut_anywhere_is_refused_alike);
    tcase_add_test(tests, only_an_onnx_file_has_a_weightless_form);
    long rounds = (setting_or("ROUNDS", DEFAULT_FILES) + FILES_PER_TEST - 1) / FILES_PER_TEST;
    tcase_add_loop_test(tests, random_files_give_the_same_replies, 0, (int)rounds);
    return suite;
}
