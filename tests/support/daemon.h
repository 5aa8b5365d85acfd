/* The real daemon, on a free loopback port, and a libcurl client for it. Anything unexpected fails the test. */
#ifndef SHAPED_TESTS_DAEMON_H
#define SHAPED_TESTS_DAEMON_H

#include <check.h>
#include <curl/curl.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

#define STRINGS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* One daemon for each test, which is a process of its own. */
extern struct running_daemon {
    pid_t pid;
    int port;
    const char *unix_path; /* if a test sets it, requests go there */
    FILE *output, *errors;
} running;

/* Adds a Check test case whose tests end by stopping their daemon, which must exit 0: sanitizers report there. */
TCase *daemon_tcase(Suite *suite, const char *name);

/* `flags` ends with NULL, or is NULL. The daemon inherits the test's environment. */
void daemon_start(const char *const *flags);
/* The same, with no --port but what `flags` has. */
void daemon_start_exactly(const char *const *flags);
/* Sends SIGTERM. */
void daemon_signal(void);
/* Waits for exit status 0. `running.output` can still be read. */
void daemon_wait(void);

struct http_request {
    const char *method; /* GET, or POST when there is a body */
    const char *path;
    const char *const *headers;
    const char *body;
    size_t size; /* 0 for the body's strlen */
};

/* Its strings last until the next request from the same thread. */
struct http_reply {
    int status;
    char *headers, *body;
    size_t size;
};

#define HTTP(...) http_send(&(struct http_request){__VA_ARGS__})
struct http_reply http_send(const struct http_request *request);
/* Closes the calling thread's connection. A thread that the test started calls it last. */
void http_close(void);

/* The value on the line of /metrics that starts with `series`, or 0. */
long long metric(const char *series);
/* Returns once the metric has this value. */
void await_metric(const char *series, long long value);

#define assert_contains(text, part) ck_assert_msg(strstr(text, part), "no \"%s\" in: %.2000s", part, text)
#define assert_lacks(text, part) ck_assert_msg(!strstr(text, part), "\"%s\" in: %.2000s", part, text)
/* Checks a refusal: its status, its type and a part of its detail. */
void assert_problem(struct http_reply reply, int status, const char *detail);

#endif
