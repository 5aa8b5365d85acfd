/* Explains errors by walking the model again under other assumptions. Valid models pay nothing for this. */
#include "api/model.h"
#include "base/names.h"

enum { MOST_FREED_SYMBOLS = 8, MOST_QUOTED_CONSTRAINTS = 4, LONGEST_HINT = 1000 };

struct explanation {
    struct analysis *analysis;
    const struct shaped_model *model;
    struct arena *scratch, *notes; /* for one walk, and for what outlives it */
};

static bool is_unexcused(const struct finding *error, const struct names *excused)
{
    return (error->code == FAULT_DIM || error->code == FAULT_SIZE || error->code == FAULT_UNSATISFIABLE) &&
           names_find(excused, error->node) == NAME_ABSENT;
}

/* Whether there is an error about sizes, other than at these nodes. */
static bool has_size_error(const struct analysis *analysis, const struct names *excused)
{
    for (size_t i = 0; i < analysis->errors.count; i++)
        if (is_unexcused(&analysis->errors.items[i], excused))
            return true;
    return false;
}

/* The nodes that fail by themselves, whatever other nodes require. */
static struct names find_failing_alone(const struct explanation *explanation, const struct options *options)
{
    struct names failing = {.arena = explanation->notes};
    const struct analysis *alone = infer_model(explanation->model, options, explanation->scratch, false);
    for (size_t i = 0; i < alone->errors.count; i++) {
        struct text node = alone->errors.items[i].node;
        node.bytes = arena_copy(failing.arena, node.bytes, node.length);
        *names_entry(&failing, node) = 0;
    }
    arena_release(explanation->scratch);
    return failing;
}

static struct text quote_constraints(struct analysis *analysis)
{
    const struct solution *solution = &analysis->solution;
    struct buffer out = {.arena = analysis->arena};
    for (size_t i = 0; i < solution->constraints.count && i < MOST_QUOTED_CONSTRAINTS; i++) {
        const struct solved_constraint *constraint = &solution->constraints.items[i];
        buffer_add(&out,
                   rule_format(&analysis->rule, "%s%t (for %t)", i ? ", " : "", constraint->expr, constraint->node));
    }
    buffer_add_string(&out, solution->constraints.count > MOST_QUOTED_CONSTRAINTS ? ", ..." : "");
    return buffer_text(&out);
}

/* A node that fails only because of what other nodes require is not at fault by itself: no sizes suit them all. */
static void mark_unsatisfiable(const struct explanation *explanation)
{
    struct analysis *analysis = explanation->analysis;
    struct names failing = find_failing_alone(explanation, analysis->options);
    struct text constraints = quote_constraints(analysis);
    for (size_t i = 0; i < analysis->errors.count; i++) {
        struct finding *error = &analysis->errors.items[i];
        if (error->code == FAULT_UNSATISFIABLE || !is_unexcused(error, &failing))
            continue;
        error->message =
            rule_format(&analysis->rule, "%t; no sizes suit both this node and %t", error->message, constraints);
        error->code = FAULT_UNSATISFIABLE;
    }
}

static void add_nearest(struct buffer *hint, struct dim_scope *scope, struct binding binding, bool is_only_change)
{
    struct nearest_sizes nearest;
    if (binding.kind != BIND_SIZE)
        return;
    /* Symbols start at 1, so that alone says nothing against 0. */
    if (!dim_nearest_sizes(scope, binding.name, binding.value, &nearest) ||
        (!is_only_change && !binding.value && nearest.above == 1))
        return;
    bool has_both = nearest.below >= 0 && nearest.above >= 0;
    buffer_printf(hint, "%s%.*s=%lld cannot run; the nearest %s ",
                  hint->length ? (is_only_change ? ", or " : ", and ") : "", TEXT_ARGS(binding.name),
                  (long long)binding.value, has_both ? "sizes that can are" : "size that can is");
    buffer_add_int(hint, nearest.below >= 0 ? nearest.below : nearest.above);
    if (has_both)
        buffer_printf(hint, " and %lld", (long long)nearest.above);
}

/* Frees each bound symbol in turn; if no one change is enough, frees them all. */
static struct text find_nearest_sizes(const struct explanation *explanation, struct options options,
                                      const struct names *excused)
{
    const struct options *asked = explanation->analysis->options;
    struct buffer hint = {.arena = explanation->analysis->arena};
    struct binding others[MOST_FREED_SYMBOLS];
    for (size_t i = 0; i < asked->binding_count && asked->binding_count <= MOST_FREED_SYMBOLS; i++) {
        memcpy(others, asked->bindings, asked->binding_count * sizeof *others);
        options.bindings = others;
        options.binding_count = asked->binding_count - 1;
        others[i] = others[options.binding_count];
        const struct analysis *freed = infer_model(explanation->model, &options, explanation->scratch, true);
        if (!has_size_error(freed, excused))
            add_nearest(&hint, freed->scope, asked->bindings[i], true);
        arena_release(explanation->scratch);
    }
    if (hint.length || asked->binding_count == 1)
        return buffer_text(&hint);
    options.binding_count = 0;
    const struct analysis *freed = infer_model(explanation->model, &options, explanation->scratch, true);
    if (has_size_error(freed, excused))
        return buffer_text(&hint);
    for (size_t i = 0; i < asked->binding_count && hint.length < LONGEST_HINT; i++)
        add_nearest(&hint, freed->scope, asked->bindings[i], false);
    return buffer_text(&hint);
}

/* A mistake that no sizes would mend keeps its own hint, and does not hide the nearest sizes from the other errors. */
static void hint_nearest_sizes(const struct explanation *explanation)
{
    struct analysis *analysis = explanation->analysis;
    const struct options *asked = analysis->options;
    struct options unbound = {.overrides = asked->overrides, .override_count = asked->override_count};
    struct names excused = find_failing_alone(explanation, &unbound);
    if (!has_size_error(analysis, &excused))
        return;
    struct text nearest = find_nearest_sizes(explanation, unbound, &excused);
    for (size_t i = 0; nearest.length && i < analysis->errors.count; i++) {
        struct finding *error = &analysis->errors.items[i];
        if (is_unexcused(error, &excused)) {
            error->hint = nearest;
            error->hint_is_tried = true;
        }
    }
}

static void explain(void *context)
{
    struct explanation *explanation = context;
    if (explanation->analysis->solution.constraints.count)
        mark_unsatisfiable(explanation);
    if (explanation->analysis->options->binding_count)
        hint_nearest_sizes(explanation);
}

void explain_errors(struct analysis *analysis, const struct shaped_model *model)
{
    hint_fitting_sizes(analysis, model);
    if (!has_size_error(analysis, &(struct names){0}))
        return;
    struct explanation explanation = {analysis, model, arena_scratch(analysis->arena), arena_scratch(analysis->arena)};
    guard_attempt(analysis->arena->guard, explain, &explanation);
    arena_release(explanation.scratch);
    arena_release(explanation.notes);
}
