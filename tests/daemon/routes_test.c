/* Each route, and the ways that a client can phrase a request. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/call.h"
#include "support/daemon.h"
#include "support/models.h"
#include "support/wire.h"

static void start(void)
{
    daemon_start(NULL);
}

static void assert_same_as_library(struct http_reply reply, enum shaped_kind kind, const char *query, const char *body)
{
    struct shaped_reply expected = call_library(kind, query, body, strlen(body));
    ck_assert_int_eq(reply.status, expected.status);
    ck_assert_msg(reply.size == expected.size && memcmp(reply.body, expected.body, reply.size) == 0, "%.2000s",
                  reply.body);
    assert_contains(reply.headers, expected.content_type);
    shaped_reply_free(&expected);
}

START_TEST(infers_a_graph)
{
    struct http_reply reply = HTTP(.path = "/infer", .body = SMALL_GRAPH);
    ck_assert_int_eq(reply.status, 200);
    assert_contains(reply.headers, "X-Content-Type-Options: nosniff");
    assert_same_as_library(reply, SHAPED_GRAPH, NULL, SMALL_GRAPH);
    assert_same_as_library(HTTP("PUT", "/infer", .body = SMALL_GRAPH), SHAPED_GRAPH, NULL, SMALL_GRAPH);
    ck_assert_int_eq(HTTP(.path = "/infer", .body = FAULTY_GRAPH).status, 422);
}

START_TEST(infers_a_block)
{
    struct http_reply reply = HTTP(.path = "/block", .body = SMALL_BLOCK);
    ck_assert_int_eq(reply.status, 200);
    assert_same_as_library(reply, SHAPED_BLOCK, NULL, SMALL_BLOCK);
}

START_TEST(passes_options_on_in_order)
{
    struct http_reply reply =
        HTTP(.path = "/infer?input=x:n,2&&input=w:2,%20m&bind=n=3,m=5&include=cost", .body = SMALL_GRAPH);
    ck_assert_int_eq(reply.status, 200);
    assert_same_as_library(reply, SHAPED_GRAPH, "input=x:n,2&input=w:2, m&bind=n=3,m=5&include=cost", SMALL_GRAPH);
    assert_problem(HTTP(.path = "/infer?bind=batch=1%00x", .body = SMALL_GRAPH), 400, "NUL");
    assert_problem(HTTP(.path = "/infer?bind=nothing=1", .body = SMALL_GRAPH), 400, "nothing");
}

START_TEST(accept_chooses_text_unless_a_format_is_given)
{
    const char *const *wants_text = STRINGS("Accept: text/plain");
    assert_same_as_library(HTTP("POST", "/infer", wants_text, SMALL_GRAPH), SHAPED_GRAPH, "format=text", SMALL_GRAPH);
    assert_same_as_library(HTTP("POST", "/infer?format=json", wants_text, SMALL_GRAPH), SHAPED_GRAPH, NULL,
                           SMALL_GRAPH);
    assert_contains(HTTP("POST", "/infer", STRINGS("Accept: text/*"), SMALL_GRAPH).headers, "text/plain");
    assert_contains(HTTP(.path = "/infer", .body = SMALL_GRAPH).headers, "Vary: Origin, Accept");
}

START_TEST(a_query_may_have_many_pairs)
{
    char path[16000] = "/infer?";
    size_t length = strlen(path);
    for (int i = 0; i < 1000; i++)
        length += (size_t)snprintf(path + length, sizeof path - length, "nodes=all&");
    snprintf(path + length, sizeof path - length, "b%%69nd=batch+%%3D+7");
    assert_same_as_library(HTTP(.path = path, .body = SMALL_GRAPH), SHAPED_GRAPH, "bind=batch=7", SMALL_GRAPH);
}

static const struct {
    const char *target, *part;
} whole_urls[] = {
    {"GET http://localhost:8080/healthz", "\"ok\""},
    {"GET HTTP://localhost", "text/html"},
    {"POST https://localhost/infer?format=text", "error: the body is empty"},
};

START_TEST(a_target_may_be_a_whole_url)
{
    char request[256];
    snprintf(request, sizeof request, "%s HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n",
             whole_urls[_i].target);
    int connection = wire_connect();
    ck_assert(wire_send(connection, request, strlen(request)));
    wire_finish(connection);
    assert_contains(wire_reply, whole_urls[_i].part);
}

/* Answered in place, by a worker, and from a spool file. */
static const int lengths[] = {2, 5000, 330000};

START_TEST(a_chunked_upload_gives_the_same_reply)
{
    char *graph = chain_graph(lengths[_i], 4);
    struct http_reply reply = HTTP("POST", "/infer?nodes=errors", STRINGS("Transfer-Encoding: chunked"), graph);
    ck_assert_int_eq(reply.status, 200);
    assert_same_as_library(reply, SHAPED_GRAPH, "nodes=errors", graph);
    free(graph);
}

START_TEST(a_small_body_that_needs_much_work_moves_to_a_worker)
{
    const char *body = "{\"inputs\": [[1, 4]], \"block\": {\"type\": \"repeat\", \"times\": 20000,"
                       " \"block\": {\"type\": \"linear\", \"units\": 4}}}";
    struct http_reply reply = HTTP(.path = "/block", .body = body);
    ck_assert_msg(reply.status == 200, "%s", reply.body);
    assert_same_as_library(reply, SHAPED_BLOCK, NULL, body);
}

START_TEST(refuses_what_it_does_not_serve)
{
    assert_problem(HTTP(.path = "/infer", .body = ""), 400, "empty");
    assert_problem(HTTP(.path = "/nowhere%ff%22", .body = SMALL_GRAPH), 404, "/nowhere");
    struct http_reply reply = HTTP(.path = "/infer");
    assert_problem(reply, 405, "POST");
    assert_contains(reply.headers, "Allow: POST, PUT");
    assert_problem(HTTP("DELETE", "/ops"), 405, "GET");
    ck_assert_int_eq(metric("shaped_connections"), 1);
}

static const struct {
    const char *path, *content_type, *part;
} pages[] = {
    {"/healthz", "application/json", "\"ok\""},
    {"/readyz", "application/json", "\"ok\""},
    {"/ops", "application/json", "\"MatMul\""},
    {"/blocks", "application/json", "\"conv2d\""},
    {"/openapi.yaml", "application/yaml", "3.1"},
    {"/metrics", "text/plain", "shaped_queue_depth 0"},
    {"/", "text/html", "<title>"},
};

START_TEST(serves_its_pages)
{
    struct http_reply reply = HTTP(.path = pages[_i].path);
    ck_assert_int_eq(reply.status, 200);
    assert_contains(reply.headers, pages[_i].content_type);
    assert_contains(reply.body, pages[_i].part);
    reply = HTTP("HEAD", pages[_i].path);
    ck_assert(reply.status == 200 && reply.size == 0);
}

START_TEST(the_playground_has_a_strict_policy)
{
    assert_contains(HTTP(.path = "/").headers, "Content-Security-Policy: default-src 'none'");
}

START_TEST(counts_requests_by_route_and_status)
{
    HTTP(.path = "/infer", .body = SMALL_GRAPH);
    HTTP(.path = "/infer", .body = SMALL_GRAPH);
    HTTP(.path = "/infer", .body = FAULTY_GRAPH);
    HTTP(.path = "/secret-name");
    ck_assert_int_eq(metric("shaped_requests_total{route=\"/infer\",status=\"200\"}"), 2);
    ck_assert_int_eq(metric("shaped_requests_total{route=\"/infer\",status=\"422\"}"), 1);
    ck_assert_int_eq(metric("shaped_requests_total{route=\"other\",status=\"404\"}"), 1);
    ck_assert_int_eq(metric("shaped_request_duration_seconds_bucket{route=\"/infer\",le=\"+Inf\"}"), 3);
    ck_assert_int_eq(metric("shaped_request_duration_seconds_count{route=\"/infer\"}"), 3);
}

START_TEST(a_cached_model_gives_the_same_bytes)
{
    char *graph = chain_graph(lengths[_i], 4);
    const char *queries[] = {"bind=batch=2", "bind=batch=3&include=cost", "input=t0:n,7", "format=text",
                             "bind=batch=2"};
    for (int i = 0; i < 5; i++) {
        char path[64];
        snprintf(path, sizeof path, "/infer?%s", queries[i]);
        assert_same_as_library(HTTP(.path = path, .body = graph), SHAPED_GRAPH, queries[i], graph);
    }
    ck_assert_int_ge(metric("shaped_cache_hits_total"), 4);
    ck_assert_int_eq(HTTP(.path = "/block", .body = graph).status, 400);
    free(graph);
}

/* The two files differ in one size, which comes with weights that are dropped. */
START_TEST(an_onnx_file_is_cached_without_its_weights)
{
    for (int round = 0; round < 4; round++) {
        FILE *file = weighty_model(3, 40000 + round % 2 * 4);
        size_t size = (size_t)ftell(file);
        char *model = malloc(size);
        ck_assert_int_eq(pread(fileno(file), model, size, 0), size);
        fclose(file);
        struct http_reply reply = HTTP(.path = "/infer", .body = model, .size = size);
        assert_contains(reply.body, round % 2 ? "\"shape\":[10001]" : "\"shape\":[10000]");
        ck_assert_int_eq(metric("shaped_cache_hits_total"), round < 2 ? 0 : round - 1);
        ck_assert_uint_gt(HTTP(.path = "/infer?format=onnx", .body = model, .size = size).size, 120000);
        free(model);
    }
}

/* Only parts of a file are hashed. Each file here has another node's op misspelt, all over its length. */
START_TEST(files_that_differ_in_one_byte_are_not_confused)
{
    FILE *file = weighty_model(200, 4);
    size_t size = (size_t)ftell(file);
    char *model = malloc(size), *op = model, pointer[40];
    ck_assert_int_eq(pread(fileno(file), model, size, 0), size);
    fclose(file);
    for (int node = 0; node < 200; node++, op++) {
        ck_assert_int_eq(HTTP(.path = "/infer?nodes=errors", .body = model, .size = size).status, 200);
        op = memmem(op, size - (size_t)(op - model), "Add", 3);
        op[2] = 'x';
        snprintf(pointer, sizeof pointer, "\"/nodes/%d\"", node);
        struct http_reply reply = HTTP(.path = "/infer?nodes=errors", .body = model, .size = size);
        assert_contains(reply.body, pointer);
        op[2] = 'd';
    }
    free(model);
}

Suite *routes_suite(void)
{
    Suite *suite = suite_create("routes");
    TCase *tests = daemon_tcase(suite, "routes");
    tcase_add_checked_fixture(tests, start, NULL);
    tcase_add_test(tests, infers_a_graph);
    tcase_add_test(tests, infers_a_block);
    tcase_add_test(tests, passes_options_on_in_order);
    tcase_add_test(tests, accept_chooses_text_unless_a_format_is_given);
    tcase_add_test(tests, a_query_may_have_many_pairs);
    tcase_add_loop_test(tests, a_target_may_be_a_whole_url, 0, 3);
    tcase_add_loop_test(tests, a_chunked_upload_gives_the_same_reply, 0, 3);
    tcase_add_test(tests, a_small_body_that_needs_much_work_moves_to_a_worker);
    tcase_add_test(tests, refuses_what_it_does_not_serve);
    tcase_add_loop_test(tests, serves_its_pages, 0, sizeof pages / sizeof *pages);
    tcase_add_test(tests, the_playground_has_a_strict_policy);
    tcase_add_test(tests, counts_requests_by_route_and_status);
    tcase_add_loop_test(tests, a_cached_model_gives_the_same_bytes, 0, 2);
    tcase_add_test(tests, an_onnx_file_is_cached_without_its_weights);
    tcase_add_test(tests, files_that_differ_in_one_byte_are_not_confused);
    return suite;
}
