/* One line of JSON on stdout for each request. It holds no text that a client chose, so no part of a model. */
#ifndef SHAPED_SERVER_ACCESS_LOG_H
#define SHAPED_SERVER_ACCESS_LOG_H

#include <sys/socket.h>

#include "server/clock.h"

struct access {
    const struct sockaddr *client;
    const char *method; /* from access_method */
    const char *route;
    int status;
    size_t request_bytes, reply_bytes;
    micros duration;
};

/* The method as a string that lasts, or "other". */
const char *access_method(const char *method);
void access_log_write(const struct access *access);

#endif
