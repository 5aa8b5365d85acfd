/* Listening sockets, which do not block. Each function says on stderr where it listens, or why not and returns -1. */
#ifndef SHAPED_SERVER_LISTENER_H
#define SHAPED_SERVER_LISTENER_H

int listen_on_tcp(const char *host, unsigned port);
/* The caller removes the file at `path`. */
int listen_on_unix(const char *path);

#endif
