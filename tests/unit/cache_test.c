/* The tests choose the hashes, so that they can collide. */
#include <check.h>
#include <stdlib.h>
#include <string.h>

#include "server/cache.h"
#include "support/models.h"

static struct quota memory = {.limit = 1 << 30};
static const struct upload_space space = {&memory};
static struct cache cache;

static bool is_onnx;

static struct upload body_of(int width)
{
    char *graph = chain_graph(2, width);
    struct upload body = {.space = &space};
    /* The width is an ONNX file's version. */
    char model[] = {0x08, 0x03, 0x3A, 0x02, 0x12, 0x00, 0x42, 0x02, 0x10, 0x11, 0x28, (char)width};
    ck_assert_int_eq(upload_append(&body, is_onnx ? model : graph, is_onnx ? sizeof model : strlen(graph)), UPLOAD_OK);
    free(graph);
    return body;
}

static void offer(int width, uint64_t hash)
{
    struct upload body = body_of(width);
    struct shaped_request request = {.budget = {.account = quota_account, .context = &memory}};
    struct shaped_reply problem;
    struct shaped_model *model = shaped_model_read(SHAPED_GRAPH, body.bytes, body.size, &request, &problem);
    ck_assert_ptr_nonnull(model);
    cache_offer(&cache, SHAPED_GRAPH, hash, &body, model);
    upload_release(&body);
}

static struct cache_entry *find(int width, uint64_t hash)
{
    struct upload body = body_of(width);
    struct cache_entry *entry = cache_find(&cache, SHAPED_GRAPH, hash, &body);
    upload_release(&body);
    return entry;
}

static bool holds(int width, uint64_t hash)
{
    struct cache_entry *entry = find(width, hash);
    if (entry)
        cache_release(entry);
    return entry;
}

static void open_cache(void)
{
    cache_init(&cache, 1 << 20);
    is_onnx = false;
}

static void close_cache(void)
{
    cache_destroy(&cache);
    ck_assert_uint_eq(memory.used, 0);
}

START_TEST(an_equal_hash_is_not_a_match)
{
    offer(1, 7);
    ck_assert(holds(1, 7) && !holds(2, 7) && !holds(10, 7));
    offer(2, 7);
    ck_assert(holds(2, 7) && !holds(1, 7));
}

START_TEST(the_least_recently_used_goes_first)
{
    offer(1, 1);
    cache.capacity = 2 * cache.used;
    offer(2, 1 + CACHE_BUCKETS);
    ck_assert(holds(1, 1));
    offer(3, 3);
    ck_assert(holds(1, 1) && !holds(2, 1 + CACHE_BUCKETS) && holds(3, 3));
    ck_assert_uint_le(cache.used, cache.capacity);
}

START_TEST(a_model_larger_than_the_cache_is_not_kept)
{
    cache.capacity = 100;
    offer(1, 1);
    ck_assert(!holds(1, 1));
    ck_assert_uint_eq(memory.used, 0);
}

START_TEST(an_evicted_model_lasts_while_it_is_in_use)
{
    offer(1, 1);
    struct cache_entry *entry = find(1, 1);
    offer(2, 1);
    struct shaped_reply reply = shaped_model_infer(entry->model, NULL);
    ck_assert_int_eq(reply.status, 200);
    shaped_reply_free(&reply);
    cache_release(entry);
}

START_TEST(an_onnx_file_stays_once_it_has_come_twice)
{
    is_onnx = true;
    offer(1, 1);
    ck_assert(holds(1, 1));
    for (int file = 2; file < 20; file++)
        offer(file, (uint64_t)file);
    ck_assert(holds(1, 1) && !holds(2, 2));
    offer(2, 2);
    for (int file = 20; file < 30; file++)
        offer(file, (uint64_t)file);
    ck_assert(holds(2, 2) && !holds(20, 20) && holds(29, 29));
}

Suite *cache_suite(void)
{
    Suite *suite = suite_create("cache");
    TCase *tests = tcase_create("cache");
    tcase_add_checked_fixture(tests, open_cache, close_cache);
    tcase_add_test(tests, an_equal_hash_is_not_a_match);
    tcase_add_test(tests, the_least_recently_used_goes_first);
    tcase_add_test(tests, a_model_larger_than_the_cache_is_not_kept);
    tcase_add_test(tests, an_evicted_model_lasts_while_it_is_in_use);
    tcase_add_test(tests, an_onnx_file_stays_once_it_has_come_twice);
    suite_add_tcase(suite, tests);
    return suite;
}
