#include "server/access_log.h"

#include <netdb.h>
#include <stdio.h>

#include "base/text.h"

const char *access_method(const char *method)
{
    static const char *const known[] = {"POST", "GET", "PUT", "HEAD", "OPTIONS", "DELETE", "PATCH"};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strcmp(method, known[i]) == 0)
            return known[i];
    return "other";
}

void access_log_write(const struct access *access)
{
    char client[NI_MAXHOST] = "unix";
    if (access->client && access->client->sa_family != AF_UNIX)
        getnameinfo(access->client, sizeof(struct sockaddr_in6), client, sizeof client, NULL, 0, NI_NUMERICHOST);

    struct timespec now;
    struct tm utc;
    char date[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &utc));

    printf("{\"time\":\"%s.%03ldZ\",\"client\":\"%s\",\"method\":\"%s\",\"route\":\"%s\",\"status\":%d,"
           "\"request_bytes\":%zu,\"reply_bytes\":%zu,\"duration_ms\":%.3f}\n",
           date, now.tv_nsec / 1000000, client, access->method, access->route, access->status, access->request_bytes,
           access->reply_bytes, (double)access->duration / MILLISECOND);
    fflush(stdout);
}
