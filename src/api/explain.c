/* Explains errors by walking the model again under other assumptions. Valid models pay nothing for this. */
#include "api/model.h"
#include "base/names.h"

enum { MOST_FREED_SYMBOLS = 8, MOST_QUOTED_CONSTRAINTS = 4 };

static bool is_about_sizes(const struct finding *error)
{
    return error->code == FAULT_DIM || error->code == FAULT_SIZE || error->code == FAULT_UNSATISFIABLE;
}

static bool has_size_error(const struct analysis *analysis)
{
    for (size_t i = 0; i < analysis->errors.count; i++)
        if (is_about_sizes(&analysis->errors.items[i]))
            return true;
    return false;
}

static struct text quote_constraints(struct analysis *analysis)
{
    const struct solution *solution = &analysis->solution;
    struct buffer out = {.arena = analysis->arena};
    for (size_t i = 0; i < solution->constraint_count && i < MOST_QUOTED_CONSTRAINTS; i++) {
        const struct solved_constraint *constraint = &solution->constraints[i];
        buffer_add(&out,
                   rule_format(&analysis->rule, "%s%t (for %t)", i ? ", " : "", constraint->expr, constraint->node));
    }
    buffer_add_string(&out, solution->constraint_count > MOST_QUOTED_CONSTRAINTS ? ", ..." : "");
    return buffer_text(&out);
}

/* A node that fails only because of what other nodes require is not at fault by itself: no sizes suit them all. */
static void mark_unsatisfiable(struct analysis *analysis, const struct shaped_model *model, struct arena *scratch)
{
    struct inference alone;
    struct names failing = {.arena = scratch};
    infer_model(&alone, model, analysis->options, scratch, false);
    for (size_t i = 0; i < alone.analysis.errors.count; i++)
        *names_entry(&failing, alone.analysis.errors.items[i].node) = 0;
    struct text constraints = quote_constraints(analysis);
    for (size_t i = 0; i < analysis->errors.count; i++) {
        struct finding *error = &analysis->errors.items[i];
        if (!is_about_sizes(error) || error->code == FAULT_UNSATISFIABLE ||
            names_find(&failing, error->node) != NAME_ABSENT)
            continue;
        error->code = FAULT_UNSATISFIABLE;
        error->message =
            rule_format(&analysis->rule, "%t; no sizes suit both this node and %t", error->message, constraints);
    }
}

static void add_nearest(struct buffer *hint, struct dim_scope *scope, struct binding binding, bool is_only_change)
{
    struct nearest_sizes nearest;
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
static struct text find_nearest_sizes(struct analysis *analysis, const struct shaped_model *model,
                                      struct arena *scratch)
{
    const struct options *asked = analysis->options;
    struct options options = {.overrides = asked->overrides, .override_count = asked->override_count};
    struct buffer hint = {.arena = analysis->arena};
    struct binding others[MOST_FREED_SYMBOLS];
    struct inference freed;
    for (size_t i = 0; i < asked->binding_count && asked->binding_count <= MOST_FREED_SYMBOLS; i++) {
        memcpy(others, asked->bindings, asked->binding_count * sizeof *others);
        options.bindings = others;
        options.binding_count = asked->binding_count - 1;
        others[i] = others[options.binding_count];
        infer_model(&freed, model, &options, scratch, true);
        if (!has_size_error(&freed.analysis))
            add_nearest(&hint, freed.analysis.scope, asked->bindings[i], true);
        arena_release(scratch);
    }
    if (hint.length || asked->binding_count == 1)
        return buffer_text(&hint);
    options.binding_count = 0;
    infer_model(&freed, model, &options, scratch, true);
    for (size_t i = 0; i < asked->binding_count && !has_size_error(&freed.analysis); i++)
        add_nearest(&hint, freed.analysis.scope, asked->bindings[i], false);
    return buffer_text(&hint);
}

void explain_errors(struct analysis *analysis, const struct shaped_model *model)
{
    if (!has_size_error(analysis))
        return;
    struct arena *scratch = arena_scratch(analysis->arena);
    if (analysis->solution.constraint_count)
        mark_unsatisfiable(analysis, model, scratch);
    arena_release(scratch);
    struct text nearest = analysis->options->binding_count ? find_nearest_sizes(analysis, model, scratch) : text_of("");
    arena_release(scratch);
    for (size_t i = 0; nearest.length && i < analysis->errors.count; i++)
        if (is_about_sizes(&analysis->errors.items[i]))
            analysis->errors.items[i].hint = nearest;
}
