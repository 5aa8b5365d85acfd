/* From a result, a problem or the tables to a reply's bytes. */
#include "api/result.h"
#include "ops/catalog.h"
#include "write/write.h"

#define JSON_TYPE "application/json"
#define PROBLEM_TYPE "application/problem+json"
#define TEXT_TYPE "text/plain; charset=utf-8"
#define ONNX_TYPE "application/octet-stream"

/* What a reply owns. It lives in its own arena. */
struct storage {
    struct arena arena;
    struct pieces pieces; /* empty for a reply that has a `body` */
};

/* One of `problem` and `vocabulary` is set, or else it is the result that is written. */
struct writing {
    const struct problem *problem;
    const enum shaped_kind *vocabulary;
    enum shaped_format format;
    bool as_schema; /* of the vocabulary's kind of body */
    struct arena arena;
    struct shaped_reply reply;
};

static void write_reply(struct shaped_result *result, void *context)
{
    struct writing *writing = context;
    struct buffer out = {.arena = &writing->arena};
    struct shaped_reply reply = {SHAPED_OK, .content_type = JSON_TYPE};
    struct pieces pieces = {.fresh.arena = &writing->arena};
    bool as_text = writing->format == SHAPED_TEXT;
    if (!writing->problem && !writing->vocabulary)
        require_writable(result, writing->format);
    if (writing->problem) {
        (as_text ? write_problem_text : write_problem_json)(&out, writing->problem);
        reply = (struct shaped_reply){writing->problem->status, writing->problem->over_budget, PROBLEM_TYPE};
    } else if (writing->format == SHAPED_WEIGHTLESS) {
        write_weightless_onnx(&out, result->model->body);
        reply.content_type = ONNX_TYPE;
    } else if (writing->format == SHAPED_ONNX && shaped_result_status(result) == SHAPED_OK) {
        const struct shaped_model *model = result->model;
        const struct analysis *analysis = infer_declarations(model, &result->options, &result->work_arena);
        write_result_onnx(&pieces, analysis, model->graph, model->body, model->omissions);
        reply = (struct shaped_reply){SHAPED_OK, result->guard.fell_short, ONNX_TYPE};
    } else if (!writing->vocabulary) {
        (as_text ? write_result_text : write_result_json)(&out, result->analysis);
        reply = (struct shaped_reply){shaped_result_status(result), result->guard.fell_short, JSON_TYPE};
    } else if (writing->as_schema) {
        (*writing->vocabulary == SHAPED_BLOCK ? write_block_schema : write_graph_schema)(&out, &op_catalog);
    } else if (*writing->vocabulary == SHAPED_BLOCK) {
        write_blocks_json(&out);
    } else {
        write_ops_json(&out, &op_catalog);
    }
    struct storage *storage = ARENA_ARRAY(&writing->arena, struct storage, 1);
    *storage = (struct storage){writing->arena, pieces};
    writing->reply =
        (struct shaped_reply){reply.status, reply.over_budget,        as_text ? TEXT_TYPE : reply.content_type,
                              out.bytes,    out.length + pieces.size, storage};
}

/* The reply's status is 0 if the result's guard refused it. */
static struct shaped_reply try_writing(struct shaped_result *result, struct writing writing)
{
    arena_init(&writing.arena, &result->guard);
    if (!result_run(result, write_reply, &writing))
        arena_free(&writing.arena);
    return writing.reply;
}

/* For what needs no result, and so has a budget of its own. */
static struct shaped_reply write_alone(struct writing writing)
{
    static const char last_resort[] = "{\"type\":\"about:blank\",\"title\":\"Service Unavailable\",\"status\":503,"
                                      "\"detail\":\"the system has no more memory for this request\"}\n";
    struct shaped_result blank;
    guard_init(&blank.guard, NULL);
    struct shaped_reply reply = try_writing(&blank, writing);
    return reply.status ? reply
                        : (struct shaped_reply){SHAPED_BUSY, false, PROBLEM_TYPE, last_resort, sizeof last_resort - 1};
}

struct shaped_reply shaped_result_write(struct shaped_result *result, enum shaped_format format)
{
    if (format == SHAPED_AS_REQUESTED)
        format = result->options.format;
    struct shaped_reply reply = try_writing(result, (struct writing){.format = format});
    return reply.status ? reply : write_alone((struct writing){&result->guard.problem, .format = format});
}

static struct shaped_reply write_and_free(struct shaped_result *result)
{
    struct shaped_reply reply = shaped_result_write(result, SHAPED_AS_REQUESTED);
    shaped_result_free(result);
    return reply;
}

struct shaped_reply shaped_infer(enum shaped_kind kind, const void *body, size_t size,
                                 const struct shaped_request *request)
{
    return write_and_free(shaped_analyse(kind, body, size, request));
}

struct shaped_reply body_infer(enum shaped_kind kind, struct body body, const struct shaped_request *request)
{
    return write_and_free(body_analyse(kind, body, request));
}

struct shaped_reply shaped_model_infer(const struct shaped_model *model, const struct shaped_request *request)
{
    return write_and_free(shaped_model_analyse(model, request));
}

struct shaped_reply shaped_vocabulary(enum shaped_kind kind)
{
    return write_alone((struct writing){.vocabulary = &kind});
}

struct shaped_reply shaped_schema(enum shaped_kind kind)
{
    return write_alone((struct writing){.vocabulary = &kind, .as_schema = true});
}

struct shaped_reply shaped_problem(int status, const char *detail)
{
    struct problem problem = {.status = status};
    strncpy(problem.detail, detail, sizeof problem.detail - 1);
    return write_alone((struct writing){&problem});
}

const char *shaped_reply_piece(const struct shaped_reply *reply, size_t index, size_t *size)
{
    const struct storage *storage = reply->storage;
    struct text piece = {0};
    if (reply->body && index == 0)
        piece = (struct text){reply->body, reply->size};
    else if (storage && index < storage->pieces.list.count)
        piece = pieces_at(&storage->pieces, index);
    *size = piece.length;
    return piece.bytes;
}

void shaped_reply_free(struct shaped_reply *reply)
{
    if (reply->storage)
        arena_free(&((struct storage *)reply->storage)->arena);
    *reply = (struct shaped_reply){0};
}
