#include "server/inference.h"

#include "base/guard.h"
#include "read/sniff.h"
#include "server/clock.h"

/* What fits in a brief try. JSON takes about ten times as long to decode as ONNX, unless it is in the cache. */
enum {
    BRIEF_BODY = 512 << 10,
    BRIEF_NEW_JSON = 24 << 10,
    BRIEF_MEMORY = 8 << 20,
    BRIEF_WORK = 300000,
};

/* Steps only estimate time, so a brief try is timed too. A thread's own clock is slow to read, and the wall clock also
 * counts time that other threads had, so the first is started once the second shows that the try is a long one. */
#define BRIEF_WALL_TIME MILLISECOND
#define BRIEF_THREAD_TIME (2 * MILLISECOND)

struct stopwatch {
    micros wall_end, thread_end;
};

static bool is_out_of_time(void *context)
{
    struct stopwatch *stopwatch = context;
    micros now = clock_now();
    if (now < stopwatch->wall_end)
        return false;
    micros used = clock_read(CLOCK_THREAD_CPUTIME_ID);
    if (!stopwatch->thread_end)
        stopwatch->thread_end = used + BRIEF_THREAD_TIME;
    /* The thread's time cannot run out before then. */
    stopwatch->wall_end = now + stopwatch->thread_end - used;
    return used > stopwatch->thread_end;
}

static bool was_cut_short(const struct shaped_reply *reply)
{
    return reply->over_budget || reply->status == SHAPED_CANCELLED;
}

static uint64_t at_most(uint64_t budget, uint64_t limit)
{
    return budget && budget < limit ? budget : limit;
}

static bool is_cacheable(const struct inference *inference)
{
    const struct upload *body = &inference->body;
    if (!body->size || body->size >= inference->cache->capacity || body->spooled || inference->gives_file_back)
        return false;
    return inference->kind == SHAPED_GRAPH || shaped_is_json(body->bytes, body->size);
}

/* False, with no reply, if the body is JSON of more than `json_limit` bytes that would have to be decoded. */
static bool infer(struct inference *inference, const struct shaped_request *request, size_t json_limit,
                  struct shaped_reply *reply)
{
    struct upload *body = &inference->body;
    bool cacheable = is_cacheable(inference);
    uint64_t hash = cacheable ? cache_hash(body) : 0;
    struct cache_entry *entry = cacheable ? cache_find(inference->cache, inference->kind, hash, body) : NULL;
    if (entry) {
        *reply = shaped_model_infer(entry->model, request);
        cache_release(entry);
        return true;
    }
    if (body->size > json_limit && shaped_is_json(body->bytes, body->size))
        return false;
    if (!cacheable) {
        *reply = body_infer(inference->kind, upload_body(body), request);
        return true;
    }
    struct shaped_model *model = body_read(inference->kind, upload_body(body), request, reply);
    if (!model)
        return true;
    *reply = shaped_model_infer(model, request);
    if (was_cut_short(reply))
        shaped_model_free(model); /* a second try needs the body */
    else
        cache_offer(inference->cache, inference->kind, hash, body, model);
    return true;
}

bool inference_try_briefly(struct inference *inference, struct shaped_reply *reply)
{
    if (inference->body.spooled || inference->body.size > BRIEF_BODY)
        return false;
    struct shaped_request brief = inference->request;
    struct shaped_budget *budget = &brief.budget;
    budget->memory = at_most(budget->memory ? budget->memory : budget->most_memory, BRIEF_MEMORY);
    budget->work = at_most(budget->work, BRIEF_WORK);
    budget->is_cancelled = is_out_of_time;
    budget->cancel_context = &(struct stopwatch){.wall_end = clock_now() + BRIEF_WALL_TIME};
    if (!infer(inference, &brief, BRIEF_NEW_JSON, reply))
        return false;
    if (!was_cut_short(reply))
        return true;
    shaped_reply_free(reply);
    *reply = (struct shaped_reply){0};
    return false;
}

static struct shaped_reply give_spooled_file_back(const struct inference *inference)
{
    struct upload graph = {.space = inference->body.space};
    enum upload_status status = upload_filter_mapping(&graph, inference->body.bytes, inference->body.size);
    struct shaped_reply reply = status == UPLOAD_OK ? body_infer(SHAPED_GRAPH, upload_body(&graph), &inference->request)
                                                    : upload_problem(status);
    upload_release(&graph);
    return reply;
}

struct shaped_reply inference_run(struct inference *inference)
{
    const struct upload *body = &inference->body;
    if (inference->gives_file_back && inference->kind == SHAPED_GRAPH && body->size > UPLOAD_MEMORY_LIMIT &&
        body->spooled && is_read_as_onnx(upload_body(body).bytes))
        return give_spooled_file_back(inference);
    struct shaped_reply reply;
    infer(inference, &inference->request, SIZE_MAX, &reply);
    return reply;
}
