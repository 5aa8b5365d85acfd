/* From a body to a result. */
#include "api/result.h"

#include <locale.h>
#include <stdlib.h>

#include "lint/lint.h"
#include "read/read.h"

/* What a caller gets when even a result cannot be allocated. Nothing changes a result that is a refusal. */
static const struct shaped_result no_memory = {
    .guard.problem = {SHAPED_BUSY, .detail = "the system has no more memory for this request"}};

struct submission {
    enum shaped_kind kind;
    struct body body;
    const struct shaped_request *request;
};

bool result_run(struct shaped_result *result, void (*steps)(struct shaped_result *result, void *context), void *context)
{
    if (result->guard.problem.status)
        return false;
    /* strtod, printf, ctype.h and jansson all follow the thread's locale, which the calling program may have set.
     * The C locale is a static object, so asking for it costs nothing and cannot fail. */
    volatile locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0), callers_locale = uselocale(c_locale);
    if (!setjmp(result->guard.exit))
        steps(result, context);
    uselocale(callers_locale);
    freelocale(c_locale);
    return !result->guard.problem.status;
}

static void take_options(struct shaped_result *result, const struct shaped_request *request)
{
    struct arena *arena = &result->work_arena;
    if (!request || !request->option_count)
        return;
    struct shaped_option *options = arena_copy(arena, request->options, request->option_count * sizeof *options);
    for (struct shaped_option *option = options; option < options + request->option_count; option++) {
        /* A copy, since the result may outlive the request. */
        option->value = option->value ? arena_copy(arena, option->value, strlen(option->value) + 1) : "";
        /* The format comes first, since a fault in another option is reported in it. */
        if (strcmp(option->name, "format") == 0)
            result->options.format = text_is(text_trim(text_of(option->value)), "text") ? SHAPED_TEXT : SHAPED_JSON;
    }
    result->options = read_options(arena, options, request->option_count);
}

static void read_model(struct shaped_result *result, void *context)
{
    const struct submission *submission = context;
    take_options(result, submission->request);
    if (result->model)
        return;
    guard_allow_reading(&result->guard);
    struct shaped_model *model = ARENA_NEW(&result->model_arena, struct shaped_model);
    model->body = submission->body.bytes;
    model->omissions = submission->body.omissions;
    if (submission->kind == SHAPED_BLOCK)
        model->block = read_block(&result->model_arena, model->body);
    else if (model->omissions)
        model->graph = read_onnx_file(&result->model_arena, model->body, model->omissions);
    else
        model->graph = read_graph(&result->model_arena, model->body);
    result->model = model;
}

void require_writable(struct shaped_result *result, enum shaped_format format)
{
    bool is_onnx_file = result->model->graph && result->model->graph->is_onnx_file;
    if (!is_onnx_file && (format == SHAPED_ONNX || format == SHAPED_WEIGHTLESS))
        guard_refuse(
            &result->guard, SHAPED_UNREADABLE,
            "format=%s a binary .onnx file, but the body is %s, which cannot be converted; ask for json or text",
            format == SHAPED_ONNX ? "onnx writes shapes into" : "weightless takes the weights out of",
            result->model->graph ? "JSON" : "a tree of layers");
}

struct analysis *check_model(const struct shaped_model *model, const struct options *options, struct arena *arena)
{
    struct analysis *analysis = infer_model(model, options, arena, true);
    refuse_unused_bindings(analysis, model);
    return options_have_range(options) ? check_ranges(analysis, model) : analysis;
}

static const struct analysis *walk_again(const void *model, const struct options *options, struct arena *arena)
{
    return infer_model(model, options, arena, true);
}

static void read_and_infer(struct shaped_result *result, void *submission)
{
    read_model(result, submission);
    const struct shaped_model *model = result->model;
    require_writable(result, result->options.format);
    /* The model is in its own arena if it was kept, and else in the result's. */
    guard_allow_inference(&result->guard, model->arena.size + result->model_arena.size,
                          model->block ? model->block->root.nodes : 0);
    result->analysis = check_model(model, &result->options, &result->work_arena);
    analysis_find_ties(result->analysis);
    lint_analysis(result->analysis,
                  &(struct lint_source){model->graph && model->graph->is_onnx_file, walk_again, model});
    if (!options_have_range(&result->options)) {
        explain_errors(result->analysis, model);
        explain_baked_sizes(result->analysis, model);
    }
    find_fixes(result->analysis, model, &result->options);
}

/* `model` is NULL if it is yet to be read. */
static struct shaped_result *result_new(const struct shaped_model *model, struct submission submission,
                                        void (*steps)(struct shaped_result *result, void *submission))
{
    struct shaped_result *result = calloc(1, sizeof *result);
    if (!result)
        return (struct shaped_result *)&no_memory;
    guard_init(&result->guard, submission.request ? &submission.request->budget : NULL);
    arena_init(&result->model_arena, &result->guard);
    arena_init(&result->work_arena, &result->guard);
    result->model = model;
    result_run(result, steps, &submission);
    return result;
}

struct shaped_result *body_analyse(enum shaped_kind kind, struct body body, const struct shaped_request *request)
{
    return result_new(NULL, (struct submission){kind, body, request}, read_and_infer);
}

struct shaped_result *shaped_analyse(enum shaped_kind kind, const void *body, size_t size,
                                     const struct shaped_request *request)
{
    return body_analyse(kind, whole_body(body, size), request);
}

struct shaped_result *shaped_model_analyse(const struct shaped_model *model, const struct shaped_request *request)
{
    return result_new(model, (struct submission){.request = request}, read_and_infer);
}

enum shaped_status shaped_result_status(const struct shaped_result *result)
{
    if (result->guard.problem.status)
        return (enum shaped_status)result->guard.problem.status;
    return analysis_passes(result->analysis) ? SHAPED_OK : SHAPED_INVALID;
}

const char *shaped_result_problem(const struct shaped_result *result)
{
    return result->guard.problem.status ? result->guard.problem.detail : NULL;
}

const char *shaped_result_external_file(const struct shaped_result *result, size_t index)
{
    const struct graph_model *graph = result->model ? result->model->graph : NULL;
    return graph && index < graph->external_files.count ? graph->external_files.items[index] : NULL;
}

void shaped_result_free(struct shaped_result *result)
{
    if (!result || result == &no_memory)
        return;
    arena_free(&result->work_arena);
    arena_free(&result->model_arena);
    free(result);
}

struct shaped_model *body_read(enum shaped_kind kind, struct body body, const struct shaped_request *request,
                               struct shaped_reply *problem)
{
    struct shaped_result *result = result_new(NULL, (struct submission){kind, body, request}, read_model);
    struct shaped_model *model = (struct shaped_model *)result->model;
    *problem = model ? (struct shaped_reply){0} : shaped_result_write(result, SHAPED_AS_REQUESTED);
    if (model) {
        model->arena = result->model_arena;
        result->model_arena = (struct arena){0};
    }
    shaped_result_free(result);
    return model;
}

struct shaped_model *shaped_model_read(enum shaped_kind kind, const void *body, size_t size,
                                       const struct shaped_request *request, struct shaped_reply *problem)
{
    return body_read(kind, whole_body(body, size), request, problem);
}

size_t shaped_model_memory(const struct shaped_model *model)
{
    return model->arena.size;
}

void shaped_model_free(struct shaped_model *model)
{
    if (model)
        arena_free(&model->arena);
}
