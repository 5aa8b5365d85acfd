/* The least that libmicrohttpd can do with a POST: send its body back, or, for the path /N, drop it and send N bytes.
 * An argument sets each connection's memory, in KiB. It prints its port and runs until SIGTERM. */
#include <arpa/inet.h>
#include <ctype.h>
#include <microhttpd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct upload {
    size_t size;
    char bytes[1024];
};

static char filler[16 << 20];

static struct MHD_Response *response_for(struct upload *upload, const char *wanted)
{
    if (!wanted)
        return MHD_create_response_from_buffer(upload->size, upload->bytes, MHD_RESPMEM_MUST_COPY);
    size_t size = strtoul(wanted, NULL, 10);
    return size <= sizeof filler ? MHD_create_response_from_buffer(size, filler, MHD_RESPMEM_PERSISTENT) : NULL;
}

static enum MHD_Result echo(void *unused, struct MHD_Connection *connection, const char *url, const char *method,
                            const char *version, const char *piece, size_t *piece_size, void **state)
{
    (void)unused, (void)method, (void)version;
    struct upload *upload = *state;
    if (!upload)
        return (*state = calloc(1, sizeof *upload)) ? MHD_YES : MHD_NO;
    const char *wanted = url[0] && isdigit((unsigned char)url[1]) ? url + 1 : NULL;
    if (*piece_size) {
        size_t kept = wanted ? 0 : *piece_size;
        if (kept > sizeof upload->bytes - upload->size)
            return MHD_NO;
        memcpy(upload->bytes + upload->size, piece, kept);
        upload->size += kept;
        *piece_size = 0;
        return MHD_YES;
    }
    struct MHD_Response *response = response_for(upload, wanted);
    enum MHD_Result result = MHD_queue_response(connection, MHD_HTTP_OK, response);
    MHD_destroy_response(response);
    free(upload);
    return result;
}

int main(int argc, char **argv)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    intptr_t memory = argc > 1 ? strtol(argv[1], NULL, 10) << 10 : 0;
    struct MHD_OptionItem sizes[] = {{MHD_OPTION_CONNECTION_MEMORY_LIMIT, memory},
                                     {MHD_OPTION_CONNECTION_MEMORY_INCREMENT, memory},
                                     {MHD_OPTION_END}};
    struct MHD_Daemon *daemon =
        MHD_start_daemon(MHD_USE_EPOLL_INTERNAL_THREAD, 0, NULL, NULL, echo, NULL, MHD_OPTION_SOCK_ADDR, &address,
                         MHD_OPTION_THREAD_POOL_SIZE, (unsigned)sysconf(_SC_NPROCESSORS_ONLN), MHD_OPTION_ARRAY,
                         memory ? sizes : &sizes[2], MHD_OPTION_END);
    if (!daemon)
        return 1;
    printf("%u\n", MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_BIND_PORT)->port);
    fflush(stdout);
    return pause();
}
