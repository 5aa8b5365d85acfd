#include "support/wire.h"

#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/daemon.h"

char wire_reply[4096];

int wire_try_connect(void)
{
    struct sockaddr_in address = {AF_INET, htons((uint16_t)running.port), {htonl(INADDR_LOOPBACK)}};
    int connection = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connect(connection, (struct sockaddr *)&address, sizeof address) == 0)
        return connection;
    close(connection);
    return -1;
}

int wire_connect(void)
{
    int connection = wire_try_connect();
    ck_assert_int_ge(connection, 0);
    return connection;
}

bool wire_send(int socket, const void *bytes, size_t size)
{
    return send(socket, bytes, size, MSG_NOSIGNAL) == (ssize_t)size;
}

int wire_begin_post(size_t length, const char *extra)
{
    char headers[512];
    snprintf(headers, sizeof headers,
             "POST /infer HTTP/1.1\r\nHost: test\r\nConnection: close\r\nContent-Length: %zu\r\n%s\r\n", length, extra);
    int connection = wire_connect();
    ck_assert(wire_send(connection, headers, strlen(headers)));
    return connection;
}

int wire_finish(int socket)
{
    char rest[65536];
    ssize_t size = recv(socket, wire_reply, sizeof wire_reply - 1, MSG_WAITALL);
    wire_reply[size > 0 ? size : 0] = '\0';
    while (size > 0)
        size = recv(socket, rest, sizeof rest, 0);
    close(socket);
    const char *status = strchr(wire_reply, ' ');
    return status ? (int)strtol(status, NULL, 10) : 0;
}
