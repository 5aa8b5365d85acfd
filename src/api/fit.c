/* The hint for a `bind` that is past `fit`. Each bound symbol is freed in turn, and its largest size is read. */
#include "api/model.h"

enum { MOST_FREED_SYMBOLS = 8 };

struct fitting {
    struct analysis *analysis;
    const struct shaped_model *model;
    struct finding *error;
    struct arena *scratch;
};

/* -1 if no smaller size of that symbol is enough. */
static int64_t nearest_fitting_size(const struct fitting *fitting, size_t index)
{
    struct options options = *fitting->analysis->options;
    struct binding freed = options.bindings[index];
    struct binding *others = arena_copy(fitting->scratch, options.bindings, options.binding_count * sizeof *others);
    others[index] = others[--options.binding_count];
    options.bindings = others;
    const struct analysis *analysis = infer_model(fitting->model, &options, fitting->scratch, true);
    struct nearest_sizes nearest;
    bool is_found = !analysis->errors.count && dim_nearest_sizes(analysis->scope, freed.name, freed.value, &nearest);
    arena_release(fitting->scratch);
    return is_found ? nearest.below : -1;
}

static void find_hint(void *context)
{
    const struct fitting *fitting = context;
    const struct options *asked = fitting->analysis->options;
    struct buffer hint = {.arena = fitting->analysis->arena};
    for (size_t i = 0; i < asked->binding_count && i < MOST_FREED_SYMBOLS; i++) {
        const struct binding *binding = &asked->bindings[i];
        int64_t size = binding->kind == BIND_SIZE ? nearest_fitting_size(fitting, i) : -1;
        if (size < 0)
            continue;
        buffer_printf(&hint, "%s%.*s=%lld does not fit; the nearest size that does is %lld", hint.length ? ", or " : "",
                      TEXT_ARGS(binding->name), (long long)binding->value, (long long)size);
        fitting->error->hint = buffer_text(&hint);
    }
}

void hint_fitting_sizes(struct analysis *analysis, const struct shaped_model *model)
{
    if (analysis->errors.count != 1 || analysis->errors.items->code != FAULT_OUT_OF_MEMORY)
        return;
    struct fitting fitting = {analysis, model, analysis->errors.items, arena_scratch(analysis->arena)};
    guard_attempt(analysis->arena->guard, find_hint, &fitting);
    arena_release(fitting.scratch);
}
