#include "server/metrics.h"

#include <inttypes.h>

static const micros latency_bounds[LATENCY_BUCKETS] = {
    100,    250,    500,    1000,    2500,    5000,     10000,    25000,     50000,
    100000, 250000, 500000, 1000000, 2500000, 10000000, 60000000, INT64_MAX,
};

void metrics_count(struct metrics *metrics, enum route_id route, int status, micros latency)
{
    struct route_metrics *counts = &metrics->routes[route];
    size_t bucket = 0;
    while (latency > latency_bounds[bucket])
        bucket++;
    counts->by_status[status]++;
    counts->by_latency[bucket]++;
    counts->total_latency += latency;
}

static void write_heading(FILE *out, const char *name, const char *type, const char *help)
{
    fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void write_histogram(FILE *out, const char *name, const char *route, struct route_metrics *counts)
{
    uint64_t total = 0;
    for (size_t i = 0; i < LATENCY_BUCKETS; i++) {
        char bound[16] = "+Inf";
        if (latency_bounds[i] != INT64_MAX)
            snprintf(bound, sizeof bound, "%g", (double)latency_bounds[i] / SECOND);
        total += counts->by_latency[i];
        fprintf(out, "%s_bucket{route=\"%s\",le=\"%s\"} %" PRIu64 "\n", name, route, bound, total);
    }
    fprintf(out, "%s_sum{route=\"%s\"} %.6f\n", name, route, (double)counts->total_latency / SECOND);
    fprintf(out, "%s_count{route=\"%s\"} %" PRIu64 "\n", name, route, total);
}

void metrics_write_requests(struct metrics *metrics, FILE *out)
{
    const char *name = "shaped_requests_total";
    write_heading(out, name, "counter", "Requests that have ended. Status 499: the connection ended first.");
    for (enum route_id route = 0; route < ROUTE_COUNT; route++)
        for (int status = 0; status < STATUS_LIMIT; status++) {
            uint64_t count = metrics->routes[route].by_status[status];
            if (count)
                fprintf(out, "%s{route=\"%s\",status=\"%d\"} %" PRIu64 "\n", name, routes[route].name, status, count);
        }

    name = "shaped_request_duration_seconds";
    write_heading(out, name, "histogram", "From a request's headers to the end of its reply.");
    for (enum route_id route = 0; route < ROUTE_COUNT; route++)
        if (routes[route].takes_model)
            write_histogram(out, name, routes[route].name, &metrics->routes[route]);
}

void metrics_write_value(FILE *out, const char *name, const char *type, const char *help, uint64_t value)
{
    write_heading(out, name, type, help);
    fprintf(out, "%s %" PRIu64 "\n", name, value);
}
