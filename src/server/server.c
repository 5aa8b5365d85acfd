#include "server/server.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "server/exchange.h"
#include "server/heap.h"
#include "server/listener.h"
#include "server/service.h"

enum { TCP, UNIX, LISTENER_COUNT };

/* It holds the headers, and the piece of a body that is being read. It is cleared for every request, so there is a
 * trade: half of this would save small requests a fifteenth of their time, and cost large uploads a sixth more. */
#define CONNECTION_MEMORY ((size_t)64 << 10)

#define SWEEP_INTERVAL (100 * MILLISECOND)
/* When no connection is to be had, the timeout is cut to this, so that idle ones make way. */
#define CROWDED_TIMEOUT (2 * SECOND)

struct server {
    struct service *service;
    struct MHD_Daemon *daemon;
    int listeners[LISTENER_COUNT]; /* -1 where there is none */
};

static void track_connection(void *context, struct MHD_Connection *connection, void **deadline,
                             enum MHD_ConnectionNotificationCode event)
{
    struct service *service = context;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        int socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
        *deadline = deadlines_add(&service->deadlines, socket, service_deadline(service, clock_now(), 0));
    } else if (*deadline) {
        deadlines_remove(&service->deadlines, *deadline);
    }
}

/* libmicrohttpd gets its connections from us: its own accepting spreads them unevenly over its threads. */
static struct MHD_Daemon *start_http(struct service *service)
{
    const struct settings *settings = service->settings;
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_URI_LOG_CALLBACK, (intptr_t)exchange_open, NULL},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)exchange_end, service},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)track_connection, service},
        {MHD_OPTION_CONNECTION_TIMEOUT, (intptr_t)settings->timeout},
        {MHD_OPTION_CONNECTION_LIMIT, INT32_MAX},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_MEMORY},
        /* A piece then grows from half of that memory to all but 8 KiB. */
        {MHD_OPTION_CONNECTION_MEMORY_INCREMENT, CONNECTION_MEMORY},
        {MHD_OPTION_THREAD_STACK_SIZE, THREAD_STACK_BYTES},
        {MHD_OPTION_THREAD_POOL_SIZE, (intptr_t)settings->threads},
        {MHD_OPTION_END},
    };
    return MHD_start_daemon(MHD_USE_EPOLL_INTERNAL_THREAD | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME, 0,
                            NULL, NULL, exchange_advance, service, MHD_OPTION_ARRAY, options, MHD_OPTION_END);
}

/* Takes up to `room` waiting connections. False if more may wait that cannot be taken now. */
static bool accept_waiting(struct server *server, int listener, size_t room)
{
    for (; room; room--) {
        struct sockaddr_storage client;
        socklen_t length = sizeof client;
        int socket = accept4(listener, (struct sockaddr *)&client, &length, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (socket < 0)
            return errno == EAGAIN || errno == ECONNABORTED;
        MHD_add_connection(server->daemon, socket, (struct sockaddr *)&client, length);
    }
    return false;
}

static void serve(struct server *server, int stop)
{
    struct service *service = server->service;
    const struct settings *settings = service->settings;
    struct pollfd events[] = {{stop, POLLIN}, {server->listeners[TCP], POLLIN}, {server->listeners[UNIX], POLLIN}};
    struct heap heap = {0};
    bool crowded = false;
    for (micros next_sweep = 0; !events[0].revents;) {
        micros now = clock_now();
        if (now >= next_sweep) {
            deadlines_sweep(&service->deadlines, crowded ? service_deadline(service, now, 0) - CROWDED_TIMEOUT : now);
            heap_review(&heap, &service->memory, now);
            next_sweep = now + SWEEP_INTERVAL;
            crowded = false;
        }
        poll(events, crowded ? 1 : 1 + LISTENER_COUNT, (int)((next_sweep - now) / MILLISECOND) + 1);
        for (int i = 0; i < LISTENER_COUNT && !crowded; i++) {
            size_t open = service->deadlines.count;
            size_t room = open < settings->max_connections ? settings->max_connections - open : 0;
            crowded = events[1 + i].revents && !accept_waiting(server, server->listeners[i], room);
        }
    }
}

static void close_listeners(struct server *server, const struct settings *settings)
{
    if (server->listeners[UNIX] >= 0)
        unlink(settings->unix_path);
    for (int i = 0; i < LISTENER_COUNT; i++) {
        if (server->listeners[i] >= 0)
            close(server->listeners[i]);
        server->listeners[i] = -1;
    }
}

static void drain(struct server *server)
{
    struct service *service = server->service;
    micros end = clock_now() + (micros)service->settings->drain * SECOND;
    service->stopping = true;
    /* These clients are connected already, and may have sent a request. */
    for (int i = 0; i < LISTENER_COUNT; i++)
        if (server->listeners[i] >= 0)
            accept_waiting(server, server->listeners[i], SOMAXCONN);
    close_listeners(server, service->settings);
    /* The first pause lets headers that are still in the kernel be read. */
    do {
        poll(NULL, 0, SWEEP_INTERVAL / MILLISECOND);
        deadlines_sweep(&service->deadlines, clock_now());
    } while (service->in_flight && clock_now() < end);
    if (service->in_flight && clock_now() >= end) {
        /* Workers may still be running, so nothing is freed. */
        if (service->log)
            access_log_flush(service->log);
        /* stderr may be the log's pipe, and full. */
        if (poll(&(struct pollfd){STDERR_FILENO, POLLOUT}, 1, 0) > 0)
            fprintf(stderr, "shaped: stopped with %zu requests unfinished\n", (size_t)service->in_flight);
        _exit(EXIT_SUCCESS);
    }
}

static bool open_listeners(struct server *server, const struct settings *settings)
{
    if (settings->unix_path)
        server->listeners[UNIX] = listen_on_unix(settings->unix_path);
    if (settings->unix_path && server->listeners[UNIX] < 0)
        return false;
    if (settings->host)
        server->listeners[TCP] = listen_on_tcp(settings->host, (unsigned)settings->port);
    return !settings->host || server->listeners[TCP] >= 0;
}

bool server_run(const struct settings *settings, int stop)
{
    heap_configure();
    struct server server = {.service = service_new(settings), .listeners = {-1, -1}};
    if (server.service)
        server.daemon = start_http(server.service);
    if (!server.daemon)
        perror("shaped: cannot start its threads");
    bool started = server.daemon && open_listeners(&server, settings);
    if (started) {
        serve(&server, stop);
        drain(&server);
    }
    close_listeners(&server, settings);
    if (server.service) {
        /* In this order: libmicrohttpd aborts if it stops with a connection suspended. */
        pool_close(server.service->pool);
        MHD_stop_daemon(server.daemon);
        service_free(server.service);
    }
    return started;
}
