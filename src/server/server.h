/* The daemon. The calling thread accepts connections and enforces deadlines, libmicrohttpd's threads move bytes and
 * answer small requests, and a pool of workers answers the rest. */
#ifndef SHAPED_SERVER_SERVER_H
#define SHAPED_SERVER_SERVER_H

#include "server/settings.h"

/* Serves until the descriptor `stop` becomes readable, then finishes the requests that have begun. If some outlast
 * the `drain` setting it ends the process, with status 0. False if it could not start, which it reports on stderr. */
bool server_run(const struct settings *settings, int stop);

#endif
