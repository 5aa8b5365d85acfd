#include "server/listener.h"

#include <errno.h>
#include <netdb.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static int open_listener(const struct sockaddr *address, socklen_t length)
{
    int listener = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener < 0)
        return -1;
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(listener, address, length) == 0 && listen(listener, SOMAXCONN) == 0)
        return listener;
    int cause = errno;
    close(listener);
    errno = cause;
    return -1;
}

static void announce_tcp(int listener)
{
    struct sockaddr_storage address = {0};
    socklen_t length = sizeof address;
    char host[NI_MAXHOST], port[NI_MAXSERV];
    getsockname(listener, (struct sockaddr *)&address, &length);
    getnameinfo((struct sockaddr *)&address, length, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    bool brackets = address.ss_family == AF_INET6;
    fprintf(stderr, "shaped: listening on http://%s%s%s:%s\n", brackets ? "[" : "", host, brackets ? "]" : "", port);
}

int listen_on_tcp(const char *host, unsigned port)
{
    char service[16];
    snprintf(service, sizeof service, "%u", port);
    struct addrinfo *addresses, hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int error = getaddrinfo(host, service, &hints, &addresses);
    if (error) {
        fprintf(stderr, "shaped: cannot listen on %s: %s\n", host, gai_strerror(error));
        return -1;
    }
    int listener = -1;
    for (const struct addrinfo *address = addresses; address && listener < 0; address = address->ai_next)
        listener = open_listener(address->ai_addr, address->ai_addrlen);
    if (listener < 0)
        fprintf(stderr, "shaped: cannot listen on %s port %u: %s\n", host, port, strerror(errno));
    else
        announce_tcp(listener);
    freeaddrinfo(addresses);
    return listener;
}

/* Whether the path is a socket that nobody listens on, as a daemon that was killed leaves behind. */
static bool is_abandoned(const struct sockaddr_un *address)
{
    struct stat file;
    if (lstat(address->sun_path, &file) != 0 || !S_ISSOCK(file.st_mode))
        return false;
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
    bool refused = connect(probe, (const struct sockaddr *)address, sizeof *address) != 0 && errno == ECONNREFUSED;
    close(probe);
    return refused;
}

int listen_on_unix(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int listener = -1;
    if (strlen(path) >= sizeof address.sun_path) {
        errno = ENAMETOOLONG;
    } else {
        memcpy(address.sun_path, path, strlen(path));
        if (is_abandoned(&address))
            unlink(path);
        listener = open_listener((const struct sockaddr *)&address, sizeof address);
    }
    if (listener < 0)
        fprintf(stderr, "shaped: cannot listen on %s: %s\n", path, strerror(errno));
    else
        fprintf(stderr, "shaped: listening on unix:%s\n", path);
    return listener;
}
