/* Ends connections that take too long. libmicrohttpd's own timeout counts only silence, which a drip of bytes resets.
 */
#ifndef SHAPED_SERVER_DEADLINES_H
#define SHAPED_SERVER_DEADLINES_H

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

#include "server/clock.h"

/* The deadline of a connection that waits for the daemon. */
#define NEVER INT64_MAX

struct deadline {
    _Atomic micros at; /* the connection's thread moves it */
    micros seen;       /* `at` in the last sweep */
    int socket;
    TAILQ_ENTRY(deadline) link;
};

struct deadlines {
    pthread_mutex_t lock;
    TAILQ_HEAD(, deadline) all;
    atomic_size_t count;
};

void deadlines_init(struct deadlines *deadlines);
/* NULL if there is no memory. */
struct deadline *deadlines_add(struct deadlines *deadlines, int socket, micros at);
/* Call it before the socket is closed. */
void deadlines_remove(struct deadlines *deadlines, struct deadline *deadline);
/* Shuts down the sockets whose deadline is before `time`. */
void deadlines_sweep(struct deadlines *deadlines, micros time);

#endif
