/* Walks a model as often as it takes to settle its forks and its assumptions. For most models that is once. */
#include "api/model.h"
#include "memory/estimate.h"
#include "memory/tape.h"
#include "shape/fork.h"
#include "shape/real_formula.h"

/* Trials look this many forks past the one that they judge, and together cost a bounded number of walks. */
enum { LOOK_AHEAD = 3, MOST_SIDES = 256, TRIAL_WALKS = 24, SPARE_TRIAL_WORK = 300000 };

struct search {
    const struct shaped_model *model;
    const struct options *options;
    bool learning, may_assume;
    enum truth sides[MOST_SIDES + LOOK_AHEAD];
    size_t settled;
    /* For trials. */
    const struct analysis *open; /* the walk that left every fork open */
    struct arena *scratch;
    uint64_t work_left;
};

/* `forks` is filled in, and gives the first `side_count` sides. */
static struct analysis *walk_and_solve(const struct search *search, size_t side_count, struct arena *arena,
                                       struct forks *forks)
{
    struct analysis *analysis = analysis_new(arena, search->options);
    *forks = (struct forks){search->sides, side_count, search->settled};
    analysis->rule.forks = forks;
    dim_set_learning(analysis->scope, search->learning);
    if (!search->may_assume)
        dim_forbid_assuming(analysis->scope);
    if (search->options->memory.is_wanted)
        analysis->tape = tape_new(analysis);
    if (search->model->graph)
        walk_model(analysis, search->model->graph);
    else
        walk_blocks(analysis, search->model->block);
    analysis->rule.forks = NULL;
    if (analysis->tape)
        estimate_memory(analysis);
    analysis_solve(analysis);
    return analysis;
}

static bool assumes_more(const struct analysis *trial, const struct analysis *open)
{
    struct solved_constraints made = trial->solution.assumptions, before = open->solution.assumptions;
    for (size_t i = 0; i < made.count; i++)
        if (i >= before.count || !text_equal(made.items[i].expr, before.items[i].expr))
            return true;
    return false;
}

/* False only if the model surely fails when the fork at `index` takes that side, after the sides before it. */
static bool may_run(struct search *search, size_t index, enum truth side)
{
    struct guard *guard = search->scratch->guard;
    uint64_t work_before = guard->work_left;
    if (!search->work_left)
        return true;
    struct forks forks;
    search->sides[index] = side;
    const struct analysis *trial = walk_and_solve(search, index + 1, search->scratch, &forks);
    bool fails = forks.refuted || (trial->errors.count > search->open->errors.count && !forks.doubtful);
    bool is_sure = fails && !assumes_more(trial, search->open);
    arena_release(search->scratch);
    uint64_t spent = work_before - guard->work_left;
    search->work_left -= spent < search->work_left ? spent : search->work_left;
    if (fails || forks.met <= index + 1 || index >= search->settled + LOOK_AHEAD)
        return !is_sure;
    return may_run(search, index + 1, YES) || may_run(search, index + 1, NO);
}

/* A fork stays open if both sides may run. If neither does, one is taken, so that its error is reported. */
static void settle_forks(void *context)
{
    struct search *search = context;
    struct forks forks;
    do {
        size_t index = search->settled;
        enum truth side = !may_run(search, index, YES) ? NO : !may_run(search, index, NO) ? YES : MAYBE;
        search->sides[search->settled++] = side;
        walk_and_solve(search, search->settled, search->scratch, &forks);
        arena_release(search->scratch);
    } while (forks.met > search->settled && search->work_left && search->settled < MOST_SIDES);
}

static struct analysis *infer_with_forks(struct search *search, struct arena *arena)
{
    uint64_t work_before = arena->guard->work_left;
    struct forks forks;
    search->settled = 0;
    struct analysis *open = walk_and_solve(search, 0, arena, &forks);
    if (!forks.met)
        return open;
    search->open = open;
    search->scratch = arena_scratch(arena);
    search->work_left = TRIAL_WALKS * (work_before - arena->guard->work_left) + SPARE_TRIAL_WORK;
    guard_attempt(arena->guard, settle_forks, search);
    arena_release(search->scratch);
    for (size_t i = 0; i < search->settled; i++)
        if (search->sides[i] != MAYBE)
            return walk_and_solve(search, search->settled, arena, &forks);
    return open;
}

struct analysis *infer_model(const struct shaped_model *model, const struct options *options, struct arena *arena,
                             bool learning)
{
    struct search search = {model, options, learning, true};
    struct analysis *assuming = infer_with_forks(&search, arena);
    if (!assuming->errors.count || !dim_assumptions_made(assuming->scope))
        return assuming;
    /* The model may run only at sizes that an assumption left out. */
    search.may_assume = false;
    struct analysis *plain = infer_with_forks(&search, arena);
    if (plain->errors.count >= assuming->errors.count)
        return assuming;
    if (!plain->has_unchecked)
        return plain;
    /* An error may also have gone because a size is now open. It stands if no assumption played a part in it. */
    search = (struct search){model, options, false, true};
    return learning && infer_with_forks(&search, arena)->errors.count < assuming->errors.count ? plain : assuming;
}

/* Only the last walk notes the inner types, once the forks are settled. */
static const struct analysis *walk_to_declare(struct search search, struct arena *arena, bool has_forks)
{
    struct options *options = arena_copy(arena, search.options, sizeof *options);
    struct forks forks;
    guard_renew_work(arena->guard);
    if (has_forks)
        infer_with_forks(&search, arena);
    options->inner_types = ARENA_ZEROED(arena, struct tensor *, search.model->graph->slot_count);
    search.options = options;
    const struct analysis *analysis = walk_and_solve(&search, search.settled, arena, &forks);
    if (has_forks || !forks.met)
        return analysis;
    options->inner_types = NULL;
    return walk_to_declare(search, arena, true);
}

/* Every answer takes the sizes that are cast to float32 to be within LARGEST_REAL_SIZE. A padding that is added to such
 * a size moves that limit a little, and is then listed as an assumption, but a declaration is no less true for it. */
static bool needs_assumption(const struct solution *solution)
{
    enum { WIDEST_PADDING = 1024 };
    size_t float_limits = 0;
    for (size_t i = 0; i < solution->symbol_count; i++) {
        const struct solved_symbol *symbol = &solution->symbols[i];
        if (symbol->min_assumed || symbol->multiple_assumed)
            return true;
        float_limits += symbol->max_assumed && symbol->max >= LARGEST_REAL_SIZE - WIDEST_PADDING;
    }
    return solution->assumptions.count > float_limits;
}

/* A file carries neither a range nor `fit`, so its declarations must hold beyond them. Only that the size may be 0
 * still counts. */
static const struct options *without_ranges(struct arena *arena, const struct options *given)
{
    struct options *options = arena_copy(arena, given, sizeof *options);
    struct binding *bindings = ARENA_ARRAY(arena, struct binding, given->binding_count);
    options->bindings = bindings;
    options->binding_count = 0;
    options->memory = (struct memory_options){0};
    for (size_t i = 0; i < given->binding_count; i++) {
        const struct binding *binding = &given->bindings[i];
        if (!binding_has_many_sizes(binding))
            bindings[options->binding_count++] = *binding;
        else if (binding->value == 0)
            bindings[options->binding_count++] = (struct binding){binding->name, 0, BIND_RANGE, INT64_MAX, 1};
    }
    return options;
}

const struct analysis *infer_declarations(const struct shaped_model *model, const struct options *options,
                                          struct arena *arena)
{
    struct search search = {model, without_ranges(arena, options), .learning = true, .may_assume = true};
    const struct analysis *analysis = walk_to_declare(search, arena, false);
    if (!needs_assumption(&analysis->solution) && !analysis->errors.count)
        return analysis;
    search.may_assume = false;
    return walk_to_declare(search, arena, false);
}

struct analysis *infer_without_assuming(const struct shaped_model *model, const struct options *options,
                                        struct arena *arena)
{
    return infer_with_forks(&(struct search){model, options, .learning = true}, arena);
}
