/* Infers shapes in process. After `make install`: cc embed.c $(pkg-config --cflags --libs shaped) */
#include <stdio.h>
#include <string.h>

#include <shaped/shaped.h>

int main(void)
{
    const char *graph = "{\"inputs\": {\"x\": [\"batch\", 784], \"w\": [784, 10]},"
                        " \"nodes\": [{\"name\": \"fc\", \"op\": \"matmul\", \"inputs\": [\"x\", \"w\"]}]}";
    struct shaped_option bind = {"bind", "batch=8"};
    struct shaped_request request = {.options = &bind, .option_count = 1};

    struct shaped_reply reply = shaped_infer(SHAPED_GRAPH, graph, strlen(graph), &request);
    fwrite(reply.body, 1, reply.size, stdout);
    int failed = reply.status != 200;
    shaped_reply_free(&reply);
    return failed;
}
