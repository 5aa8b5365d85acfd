/* A bare socket to the running daemon, for what libcurl will not do: stall, drip, or stop half way. */
#ifndef SHAPED_TESTS_WIRE_H
#define SHAPED_TESTS_WIRE_H

#include <stdbool.h>
#include <stddef.h>

/* -1 if the daemon does not accept. */
int wire_try_connect(void);
int wire_connect(void);
/* False if the daemon has closed the connection. */
bool wire_send(int socket, const void *bytes, size_t size);
/* Connects, and sends the headers of a POST to /infer with a body of `length` bytes. `extra` is whole header lines. */
int wire_begin_post(size_t length, const char *extra);
/* Reads until the daemon closes, and closes too. Returns the status, or 0 if no reply came. */
int wire_finish(int socket);
/* The start of what wire_finish last read. */
extern char wire_reply[4096];

#endif
