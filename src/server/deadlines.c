#include "server/deadlines.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>

void deadlines_init(struct deadlines *deadlines)
{
    *deadlines = (struct deadlines){.lock = PTHREAD_MUTEX_INITIALIZER};
    TAILQ_INIT(&deadlines->all);
}

struct deadline *deadlines_add(struct deadlines *deadlines, int socket, micros at)
{
    struct deadline *deadline = malloc(sizeof *deadline);
    if (!deadline)
        return NULL;
    *deadline = (struct deadline){.at = at, .socket = socket};
    pthread_mutex_lock(&deadlines->lock);
    TAILQ_INSERT_TAIL(&deadlines->all, deadline, link);
    deadlines->count++;
    pthread_mutex_unlock(&deadlines->lock);
    return deadline;
}

void deadlines_remove(struct deadlines *deadlines, struct deadline *deadline)
{
    pthread_mutex_lock(&deadlines->lock);
    TAILQ_REMOVE(&deadlines->all, deadline, link);
    deadlines->count--;
    pthread_mutex_unlock(&deadlines->lock);
    free(deadline);
}

/* With epoll, libmicrohttpd misses a close that arrives together with data, and would hold the upload until its
 * deadline. Shutting down the side that the client has closed loses nothing, and raises the event again. */
static void notice_close(int socket)
{
    struct pollfd state = {.fd = socket, .events = POLLRDHUP};
    if (poll(&state, 1, 0) > 0)
        shutdown(socket, SHUT_RD);
}

void deadlines_sweep(struct deadlines *deadlines, micros time)
{
    struct deadline *deadline;
    pthread_mutex_lock(&deadlines->lock);
    TAILQ_FOREACH (deadline, &deadlines->all, link) {
        micros at = deadline->at;
        if (at < time)
            shutdown(deadline->socket, SHUT_RDWR);
        else if (at == deadline->seen && at != NEVER)
            notice_close(deadline->socket);
        deadline->seen = at;
    }
    pthread_mutex_unlock(&deadlines->lock);
}
