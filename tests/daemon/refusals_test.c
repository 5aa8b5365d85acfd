/* Each limit fails one request, by name, and the daemon goes on. */
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "shaped/shaped.h"
#include "support/daemon.h"
#include "support/models.h"
#include "support/wire.h"

#define MIB ((size_t)1 << 20)

static void assert_still_serves(void)
{
    ck_assert_int_eq(HTTP(.path = "/infer", .body = SMALL_GRAPH).status, 200);
    await_metric("shaped_spool_bytes", 0);
}

START_TEST(a_declared_length_past_the_limit_is_refused_at_once)
{
    daemon_start(NULL);
    ck_assert_int_eq(wire_finish(wire_begin_post(SHAPED_MAX_ONNX_BYTES + 1, "")), 413);
    assert_contains(wire_reply, "2 GiB");
}

/* With `Expect`, with a body sent unasked, and with no length. */
static const char *const upload_styles[] = {"Expect: 100-continue", "Expect:", "Transfer-Encoding: chunked"};

START_TEST(json_past_its_limit_is_refused)
{
    daemon_start(NULL);
    char *body = padded_graph(SHAPED_MAX_JSON_BYTES + 1);
    assert_problem(HTTP("POST", "/infer", STRINGS(upload_styles[_i]), body), 413, "64 MiB");
    assert_problem(HTTP("POST", "/block", STRINGS(upload_styles[_i]), body), 413, "64 MiB");
    free(body);
    assert_still_serves();
}

static const struct {
    const char *flag, *value;
    int status;
    const char *detail;
} budgets[] = {
    {"--request-memory", "1M", 413, "memory budget"},
    {"--request-work", "1000", 413, "work budget"},
};

START_TEST(a_request_has_a_budget)
{
    daemon_start(STRINGS(budgets[_i].flag, budgets[_i].value));
    char *graph = chain_graph(20000, 4);
    assert_problem(HTTP(.path = "/infer", .body = graph), budgets[_i].status, budgets[_i].detail);
    free(graph);
    assert_still_serves();
}

START_TEST(all_requests_share_a_memory_cap)
{
    daemon_start(STRINGS("--max-memory", "4M", "--request-memory", "4M", "--cache", "0"));
    char *graph = chain_graph(20000, 4);
    struct http_reply reply = HTTP(.path = "/infer", .body = graph);
    assert_problem(reply, 503, "memory");
    assert_contains(reply.headers, "Retry-After: 1");
    free(graph);
    assert_still_serves();
    await_metric("shaped_memory_bytes", 0);
}

START_TEST(a_header_alone_reserves_no_memory)
{
    daemon_start(NULL);
    int stalled = wire_begin_post(8 * MIB, "");
    wire_send(stalled, "{", 1);
    await_metric("shaped_memory_bytes", 128);
    close(stalled);
    await_metric("shaped_memory_bytes", 0);
}

START_TEST(all_uploads_share_the_spool)
{
    daemon_start(STRINGS("--max-spool", "30M"));
    char *body = padded_graph(31 * MIB);
    assert_problem(HTTP(.path = "/infer", .body = body), 413, "30 MiB of spool");

    int first = wire_begin_post(20 * MIB + 1, "");
    ck_assert(wire_send(first, body, 20 * MIB));
    await_metric("shaped_spool_bytes", 20 * MIB);
    assert_problem(HTTP(.path = "/infer", .body = body, .size = 20 * MIB), 503, "spool");
    ck_assert(wire_send(first, " ", 1));
    ck_assert_int_eq(wire_finish(first), 200);
    free(body);
    assert_still_serves();
}

START_TEST(a_disk_that_fails_fails_one_request)
{
    daemon_start(_i ? STRINGS("--spool-dir", "tests/no-such-folder") : NULL);
    ck_assert_int_eq(prlimit(running.pid, RLIMIT_FSIZE, &(struct rlimit){MIB, MIB}, NULL), 0);
    char *body = padded_graph(20 * MIB);
    assert_problem(HTTP(.path = "/infer", .body = body), 503, _i ? "No such file" : "File too large");
    free(body);
    assert_still_serves();
}

static long status_kibibytes(const char *field)
{
    char path[64], line[256];
    snprintf(path, sizeof path, "/proc/%d/status", running.pid);
    FILE *status = fopen(path, "r");
    ck_assert_ptr_nonnull(status);
    while (fgets(line, sizeof line, status) && strncmp(line, field, strlen(field)) != 0)
        continue;
    fclose(status);
    return strtol(line + strlen(field), NULL, 10);
}

START_TEST(a_failed_allocation_fails_one_request)
{
    daemon_start(NULL);
    rlim_t limit = (rlim_t)status_kibibytes("VmData:") * 1024 + 24 * MIB;
    ck_assert_int_eq(prlimit(running.pid, RLIMIT_DATA, &(struct rlimit){limit, limit}, NULL), 0);
    char *graph = chain_graph(200000, 4);
    assert_problem(HTTP(.path = "/infer", .body = graph), 503, "no more memory");
    free(graph);
    assert_still_serves();
}

START_TEST(memory_goes_back_to_the_system_after_a_large_request)
{
    daemon_start(STRINGS("--cache", "0"));
    char *graph = chain_graph(200000, 4);
    ck_assert_int_eq(HTTP(.path = "/infer", .body = graph).status, 200);
    free(graph);
    ck_assert_int_gt(status_kibibytes("VmHWM:"), 100 << 10);
    for (int tries = 0; status_kibibytes("RssAnon:") > 40 << 10; tries++) {
        ck_assert_int_lt(tries, 300);
        usleep(100000);
    }
}

static int post_file(FILE *file)
{
    off_t size = ftell(file);
    int connection = wire_begin_post((size_t)size, "");
    for (off_t sent = 0; sent < size;)
        ck_assert_int_gt(sendfile(connection, fileno(file), &sent, (size_t)(size - sent)), 0);
    fclose(file);
    return wire_finish(connection);
}

static const int weight_counts[] = {2, 8192};

START_TEST(weights_take_no_memory_and_no_disk)
{
    daemon_start(STRINGS("--max-spool", "0", "--spool-dir", "tests/no-such-folder"));
    FILE *model = weighty_model(weight_counts[_i], 512 * MIB / (size_t)weight_counts[_i]);
    ck_assert_msg(post_file(model) == 200, "%s", wire_reply);
    ck_assert_int_lt(status_kibibytes("VmHWM:"), 40 << 10);
    assert_still_serves();
}

/* A doc string of 71 MiB follows the weights, and then one that is cut short. The refusal counts all of the file. */
START_TEST(a_file_that_is_large_without_its_weights_goes_to_the_spool)
{
    daemon_start(_i ? STRINGS("--max-spool", "68M") : NULL);
    FILE *model = weighty_model(4, MIB);
    fputs("\x32\x80\x80\xC0\x23", model);
    fseek(model, 71 * MIB, SEEK_CUR);
    fputs("\x32\x05x", model);
    fflush(model);
    char cause[100];
    snprintf(cause, sizeof cause, "it has %ld bytes, but needs at least %ld", ftell(model), ftell(model) + 4);
    ck_assert_int_eq(post_file(model), _i ? 413 : 400);
    assert_contains(wire_reply, _i ? "68 MiB of spool" : cause);
    assert_still_serves();
}

Suite *refusals_suite(void)
{
    Suite *suite = suite_create("refusals");
    TCase *tests = daemon_tcase(suite, "refusals");
    tcase_add_test(tests, a_declared_length_past_the_limit_is_refused_at_once);
    tcase_add_loop_test(tests, json_past_its_limit_is_refused, 0, 3);
    tcase_add_loop_test(tests, a_request_has_a_budget, 0, 2);
    tcase_add_test(tests, all_requests_share_a_memory_cap);
    tcase_add_test(tests, a_header_alone_reserves_no_memory);
    tcase_add_test(tests, all_uploads_share_the_spool);
    tcase_add_loop_test(tests, a_disk_that_fails_fails_one_request, 0, 2);
    tcase_add_loop_test(tests, a_file_that_is_large_without_its_weights_goes_to_the_spool, 0, 2);

    /* A sanitizer's own memory would spoil these, so such runs exclude the tag. */
    tests = daemon_tcase(suite, "process memory");
    tcase_set_tags(tests, "unsanitized");
    tcase_add_test(tests, a_failed_allocation_fails_one_request);
    tcase_add_test(tests, memory_goes_back_to_the_system_after_a_large_request);
    tcase_add_loop_test(tests, weights_take_no_memory_and_no_disk, 0, 2);
    return suite;
}
