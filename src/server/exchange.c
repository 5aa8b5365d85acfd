/* An exchange belongs to its connection's thread, except that a worker has it while the connection is suspended. */
#include "server/exchange.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "server/access_log.h"
#include "server/departure.h"
#include "server/headers.h"
#include "server/inference.h"
#include "server/pages.h"
#include "server/query.h"
#include "server/response.h"

/* A client that sends its whole body before it reads would miss an early refusal, so a body up to this size is read
 * and dropped first. Once a body has begun libmicrohttpd cannot answer before its end, so more is put up with. */
#define DISCARD_LIMIT ((size_t)256 << 20)
#define HANG_UP_LIMIT (SHAPED_MAX_ONNX_BYTES + DISCARD_LIMIT)
/* A file up to this size is kept whole, which is quicker than looking through it for weights. */
#define LIGHT_BODY ((size_t)512 << 10)

struct exchange {
    struct job job;          /* first, so that a job leads to its exchange */
    struct service *service; /* NULL until the headers have come */
    struct MHD_Connection *connection;
    struct deadline *deadline;
    struct departure departure;
    enum route_id route;
    const char *method;
    micros start;
    size_t received;
    char head[64]; /* the start of the body, which tells JSON from ONNX */
    struct query query;
    struct inference inference;
    struct shaped_reply reply; /* its status is 0 until the answer is settled */
    struct reply_reader reply_reader;
    char *page_text;
    char query_text[];
};

static const char *header(const struct exchange *exchange, const char *name)
{
    return MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
}

__attribute__((format(printf, 3, 4))) static void refuse(struct exchange *exchange, int status, const char *format, ...)
{
    char detail[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    exchange->reply = shaped_problem(status, detail);
    upload_release(&exchange->inference.body);
}

/* Refuses a body that is, or is declared to be, past a limit. Until its head has come it may be a binary file. */
static void check_size(struct exchange *exchange)
{
    const struct inference *inference = &exchange->inference;
    const struct settings *settings = exchange->service->settings;
    size_t size = exchange->received > inference->body.declared ? exchange->received : inference->body.declared;
    size_t kept = inference->body.drops_weights ? 0 : size - omitted_bytes(inference->body.omissions);
    bool has_head = exchange->received >= sizeof exchange->head;
    if (kept > SHAPED_MAX_JSON_BYTES && has_head && shaped_is_json(exchange->head, sizeof exchange->head))
        refuse(exchange, MHD_HTTP_CONTENT_TOO_LARGE, "the body is past the limit of %zu MiB for JSON",
               SHAPED_MAX_JSON_BYTES >> 20);
    else if (size > SHAPED_MAX_ONNX_BYTES && inference->kind == SHAPED_BLOCK)
        refuse(exchange, MHD_HTTP_CONTENT_TOO_LARGE,
               "the body is past the limit of %zu GiB for a .keras file (%zu MiB for JSON); send its config.json alone",
               SHAPED_MAX_ONNX_BYTES >> 30, SHAPED_MAX_JSON_BYTES >> 20);
    else if (size > SHAPED_MAX_ONNX_BYTES)
        refuse(exchange, MHD_HTTP_CONTENT_TOO_LARGE,
               "the body is past the limit of %zu GiB for ONNX (%zu MiB for JSON); save the weights as external data",
               SHAPED_MAX_ONNX_BYTES >> 30, SHAPED_MAX_JSON_BYTES >> 20);
    else if (kept > UPLOAD_MEMORY_LIMIT && kept > settings->max_spool)
        refuse(exchange, MHD_HTTP_CONTENT_TOO_LARGE, "the body is past the limit of %" PRIu64 " MiB of spool space",
               settings->max_spool >> 20);
}

static void check_upload(struct exchange *exchange, enum upload_status status)
{
    if (status == UPLOAD_OK)
        return;
    exchange->reply = upload_problem(status);
    upload_release(&exchange->inference.body);
}

static void prepare_inference(struct exchange *exchange)
{
    struct service *service = exchange->service;
    struct inference *inference = &exchange->inference;
    if (!query_read(&exchange->query, exchange->query_text, header(exchange, MHD_HTTP_HEADER_ACCEPT))) {
        refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "the system has no more memory for this request");
        return;
    }
    inference->cache = &service->cache;
    inference->kind = exchange->route == ROUTE_BLOCK ? SHAPED_BLOCK : SHAPED_GRAPH;
    inference->gives_file_back = exchange->query.wants_whole_file;
    bool is_light = inference->body.declared && inference->body.declared <= LIGHT_BODY;
    inference->body.drops_weights = inference->kind == SHAPED_GRAPH && !inference->gives_file_back && !is_light;
    inference->request = (struct shaped_request){
        exchange->query.options,
        exchange->query.count,
        {
            .memory = service->settings->request_memory,
            .work = service->settings->request_work,
            .account = quota_account,
            .context = &service->memory,
            .is_cancelled = departure_check_seldom,
            .cancel_context = &exchange->departure,
            .most_memory = service->settings->max_memory / 2,
        },
    };
    if (exchange->query.has_nul)
        refuse(exchange, MHD_HTTP_BAD_REQUEST, "an option in the query string holds a NUL character");
    else
        check_size(exchange);
}

/* Settles the answer to every request that needs no body. */
static void read_headers(struct exchange *exchange, const char *path, const char *method)
{
    enum route_id route = exchange->route;
    const char *token = exchange->service->settings->token;
    /* A browser's preflight never has the token. */
    if (route != ROUTE_UNKNOWN && strcmp(method, MHD_HTTP_METHOD_OPTIONS) == 0)
        exchange->reply.status = MHD_HTTP_NO_CONTENT;
    else if (token && !routes[route].is_public &&
             !authorization_matches(header(exchange, MHD_HTTP_HEADER_AUTHORIZATION), token))
        refuse(exchange, MHD_HTTP_UNAUTHORIZED, "send the daemon's token as \"Authorization: Bearer TOKEN\"");
    else if (route == ROUTE_UNKNOWN)
        refuse(exchange, MHD_HTTP_NOT_FOUND, "there is nothing at %.200s; post a model to /infer or /block", path);
    else if (!route_allows(route, method))
        refuse(exchange, MHD_HTTP_METHOD_NOT_ALLOWED, "%.200s takes %s", path,
               routes[route].takes_model ? "a model, by POST or PUT" : "GET; post a model to /infer or /block");
    else if (routes[route].takes_model)
        prepare_inference(exchange);
    else
        exchange->reply = page_get(exchange->service, route, path, &exchange->page_text);
}

static enum MHD_Result send_reply(struct exchange *exchange)
{
    if (exchange->reply.status == STATUS_ABANDONED ||
        !departure_resume_reply(&exchange->departure, exchange->reply.status))
        return MHD_NO;
    exchange->deadline->at = service_deadline(exchange->service, clock_now(), exchange->reply.size);
    const struct upload *body = &exchange->inference.body;
    exchange->reply_reader =
        (struct reply_reader){&exchange->reply, body->spooled ? body->bytes : NULL, body->size, body->file};
    return response_send(exchange->service, exchange->connection, exchange->route, &exchange->reply_reader);
}

void *exchange_open(void *context, const char *target, struct MHD_Connection *connection)
{
    (void)context;
    (void)connection;
    char *mark = strchr(target, '?');
    const char *query = mark ? mark + 1 : "";
    size_t size = strlen(query) + 1;
    struct exchange *exchange = malloc(sizeof *exchange + size);
    if (!exchange)
        return NULL;
    exchange->service = NULL;
    memcpy(exchange->query_text, query, size);
    /* libmicrohttpd would go on to list the pairs in the connection's memory. A few hundred fill that, and then no
     * reply can be sent, so it is left an empty query. `target` is its own buffer, which it decodes in place. */
    if (mark)
        memset(mark + 1, 0, size - 1);
    return exchange;
}

static enum MHD_Result begin(struct exchange *exchange, struct service *service, struct MHD_Connection *connection,
                             const char *path, const char *method)
{
    struct deadline *deadline = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    if (!deadline)
        return MHD_NO;
    *exchange = (struct exchange){
        .service = service,
        .connection = connection,
        .deadline = deadline,
        .departure.socket = deadline->socket,
        .route = route_find(path),
        .method = access_method(method),
        .start = clock_now(),
        .inference.body.space = &service->uploads,
    };
    service->in_flight++;
    deadline->at = service_deadline(service, exchange->start, 0);

    const char *length = header(exchange, MHD_HTTP_HEADER_CONTENT_LENGTH);
    size_t declared = length ? strtoull(length, NULL, 10) : 0;
    exchange->inference.body.declared = declared;
    read_headers(exchange, path, method);
    /* A reply to the headers closes the connection, so it is only for a body that is better left unsent. */
    if (exchange->reply.status && (declared > DISCARD_LIMIT || header(exchange, MHD_HTTP_HEADER_EXPECT)))
        return send_reply(exchange);
    return MHD_YES;
}

static enum MHD_Result receive(struct exchange *exchange, const char *piece, size_t size)
{
    if (exchange->received < sizeof exchange->head) {
        size_t room = sizeof exchange->head - exchange->received;
        memcpy(exchange->head + exchange->received, piece, size < room ? size : room);
    }
    exchange->received += size;
    exchange->deadline->at = service_deadline(exchange->service, exchange->start, exchange->received);
    if (!exchange->reply.status) {
        /* How much of a body is kept shows only as it comes, and a limit comes before what is merely used up. */
        enum upload_status status = upload_append(&exchange->inference.body, piece, size);
        check_size(exchange);
        if (!exchange->reply.status)
            check_upload(exchange, status);
    }
    return exchange->received > HANG_UP_LIMIT ? MHD_NO : MHD_YES;
}

static void run_on_worker(struct job *job)
{
    struct exchange *exchange = (struct exchange *)job;
    if (!departure_check(&exchange->departure))
        exchange->reply = inference_run(&exchange->inference);
    if (!exchange->reply.status || departure_check(&exchange->departure))
        exchange->reply.status = STATUS_ABANDONED;
    /* Deleting a large spool file is slow, so neither the reply nor the connection's thread waits for it. */
    struct upload body =
        reply_is_in_pieces(&exchange->reply) ? (struct upload){0} : upload_move(&exchange->inference.body);
    MHD_resume_connection(exchange->connection);
    upload_release(&body);
}

/* False if the answer is left to a worker. */
static bool answer_model(struct exchange *exchange)
{
    struct service *service = exchange->service;
    check_upload(exchange, upload_finish(&exchange->inference.body));
    if (exchange->reply.status || inference_try_briefly(&exchange->inference, &exchange->reply))
        return true;
    if (!pool_reserve(service->pool)) {
        refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "the queue is full: its limit is %" PRIu64 " waiting requests",
               service->settings->queue);
        return true;
    }
    exchange->deadline->at = NEVER;
    exchange->job.run = run_on_worker;
    MHD_suspend_connection(exchange->connection);
    pool_submit(service->pool, &exchange->job);
    return false;
}

enum MHD_Result exchange_advance(void *context, struct MHD_Connection *connection, const char *path, const char *method,
                                 const char *version, const char *piece, size_t *piece_size, void **state)
{
    (void)version;
    struct exchange *exchange = *state;
    if (!exchange)
        return MHD_NO;
    if (!exchange->service)
        return begin(exchange, context, connection, route_path(path), method);
    if (*piece_size) {
        size_t size = *piece_size;
        *piece_size = 0;
        return receive(exchange, piece, size);
    }
    return exchange->reply.status || answer_model(exchange) ? send_reply(exchange) : MHD_YES;
}

static void record(const struct exchange *exchange, bool was_sent, micros duration)
{
    int status = was_sent ? exchange->reply.status : STATUS_ABANDONED;
    metrics_count(&exchange->service->metrics, exchange->route, status, duration);
    if (exchange->service->log)
        access_log_write(
            exchange->service->log,
            &(struct access){
                .client =
                    MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr,
                .method = exchange->method,
                .route = routes[exchange->route].name,
                .status = status,
                .request_bytes = exchange->received,
                .reply_bytes = was_sent ? exchange->reply.size : 0,
                .duration = duration,
            });
}

struct disposal {
    struct job job; /* first, so that a job leads to its disposal */
    struct upload body;
};

static void dispose_on_worker(struct job *job)
{
    upload_release(&((struct disposal *)job)->body);
    free(job);
}

/* A spool file that the reply was read from is deleted by a worker too, if one can be had. */
static void release_body(struct exchange *exchange)
{
    struct upload *body = &exchange->inference.body;
    struct disposal *disposal = body->spooled && reply_is_in_pieces(&exchange->reply) ? malloc(sizeof *disposal) : NULL;
    if (disposal && pool_reserve(exchange->service->pool)) {
        *disposal = (struct disposal){{.run = dispose_on_worker}, upload_move(body)};
        pool_submit(exchange->service->pool, &disposal->job);
        return;
    }
    free(disposal);
    upload_release(body);
}

void exchange_end(void *context, struct MHD_Connection *connection, void **state,
                  enum MHD_RequestTerminationCode reason)
{
    (void)connection;
    struct service *service = context;
    struct exchange *exchange = *state;
    *state = NULL;
    if (!exchange || !exchange->service) {
        free(exchange);
        return;
    }
    micros now = clock_now();
    exchange->deadline->at = service_deadline(service, now, 0);
    record(exchange, reason == MHD_REQUEST_TERMINATED_COMPLETED_OK, now - exchange->start);
    release_body(exchange);
    if (exchange->reply.storage)
        shaped_reply_free(&exchange->reply);
    query_free(&exchange->query);
    free(exchange->page_text);
    free(exchange);
    service->in_flight--;
}
