/* The least that libmicrohttpd can do with a POST: send its body back. It prints its port and runs until SIGTERM. */
#include <arpa/inet.h>
#include <microhttpd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct upload {
    size_t size;
    char bytes[1024];
};

static enum MHD_Result echo(void *unused, struct MHD_Connection *connection, const char *url, const char *method,
                            const char *version, const char *piece, size_t *piece_size, void **state)
{
    (void)unused, (void)url, (void)method, (void)version;
    struct upload *upload = *state;
    if (!upload)
        return (*state = calloc(1, sizeof *upload)) ? MHD_YES : MHD_NO;
    if (*piece_size > sizeof upload->bytes - upload->size)
        return MHD_NO;
    if (*piece_size) {
        memcpy(upload->bytes + upload->size, piece, *piece_size);
        upload->size += *piece_size;
        *piece_size = 0;
        return MHD_YES;
    }
    struct MHD_Response *response = MHD_create_response_from_buffer(upload->size, upload->bytes, MHD_RESPMEM_MUST_COPY);
    enum MHD_Result result = MHD_queue_response(connection, MHD_HTTP_OK, response);
    MHD_destroy_response(response);
    free(upload);
    return result;
}

int main(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct MHD_Daemon *daemon =
        MHD_start_daemon(MHD_USE_EPOLL_INTERNAL_THREAD, 0, NULL, NULL, echo, NULL, MHD_OPTION_SOCK_ADDR, &address,
                         MHD_OPTION_THREAD_POOL_SIZE, (unsigned)sysconf(_SC_NPROCESSORS_ONLN), MHD_OPTION_END);
    if (!daemon)
        return 1;
    printf("%u\n", MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_BIND_PORT)->port);
    fflush(stdout);
    return pause();
}
