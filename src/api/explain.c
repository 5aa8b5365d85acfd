/* Explains errors by walking the model again under other assumptions. Valid models pay nothing for this. */
#include "api/nearest.h"
#include "base/names.h"

enum { MOST_FREED_SYMBOLS = 8, MOST_QUOTED_CONSTRAINTS = 4, LONGEST_HINT = 1000 };

struct explanation {
    struct analysis *analysis;
    const struct shaped_model *model;
    struct arena *scratch, *notes; /* for one walk, and for what outlives it */
};

static bool is_unexcused(const struct finding *error, const struct names *excused)
{
    return is_size_error(error) && names_find(excused, error->node) == NAME_ABSENT;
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

/* The search for the nearest sizes to a `bind`. */
struct bind_search {
    const struct explanation *explanation;
    const struct options *unbound;
    const struct names *excused;
    struct binding *bindings; /* room for a copy of the request's */
    struct buffer hint;
};

/* Walks with the first `count` of the search's bindings. NULL if an error about sizes is left. */
static const struct analysis *walk_bound(const struct bind_search *search, size_t count, struct arena *arena)
{
    struct options *options = arena_copy(arena, search->unbound, sizeof *options);
    options->bindings = search->bindings;
    options->binding_count = count;
    const struct analysis *analysis = infer_model(search->explanation->model, options, arena, true);
    return has_size_error(analysis, search->excused) ? NULL : analysis;
}

/* Whether the model runs with these offers, and the rest of `bind` as it is. */
static bool runs_with(const struct bind_search *search, const struct freed_size *sizes, size_t count)
{
    const struct options *asked = search->explanation->analysis->options;
    struct arena *arena = arena_scratch(search->explanation->notes);
    for (size_t i = 0; i < asked->binding_count; i++) {
        search->bindings[i] = asked->bindings[i];
        for (size_t k = 0; k < count; k++)
            if (text_equal(sizes[k].name, asked->bindings[i].name))
                search->bindings[i].value = sizes[k].offered;
    }
    bool runs = walk_bound(search, asked->binding_count, arena) != NULL;
    arena_release(arena);
    return runs;
}

/* For each size, the nearest below and above, or -1. If several sizes must change, they are confirmed together. */
static void confirm_nearest(const struct bind_search *search, const struct analysis *freed, struct freed_size *sizes,
                            size_t count, struct nearest_sizes *nearest)
{
    for (size_t i = 0; i < count; i++)
        nearest[i] = (struct nearest_sizes){-1, -1};
    for (int direction = -1; direction <= 1; direction += 2) {
        bool is_new = false;
        offer_nearest(freed, sizes, count, direction);
        for (size_t i = 0; i < count; i++) {
            /* Symbols start at 1, so that alone says nothing against 0. */
            if (count > 1 && !sizes[i].asked && sizes[i].offered == 1)
                sizes[i].offered = 0;
            is_new |= direction < 0 ? sizes[i].offered < sizes[i].asked : sizes[i].offered > sizes[i].asked;
        }
        for (size_t i = 0, end = is_new && runs_with(search, sizes, count) ? count : 0; i < end; i++)
            if (sizes[i].offered != sizes[i].asked)
                *(sizes[i].offered < sizes[i].asked ? &nearest[i].below : &nearest[i].above) = sizes[i].offered;
    }
}

static void add_nearest(struct bind_search *search, const struct analysis *freed, struct freed_size *sizes,
                        size_t count)
{
    struct buffer *hint = &search->hint;
    struct nearest_sizes *nearest = ARENA_ARRAY(freed->arena, struct nearest_sizes, count);
    confirm_nearest(search, freed, sizes, count, nearest);
    for (size_t i = 0; i < count && hint->length < LONGEST_HINT; i++) {
        bool has_both = nearest[i].below >= 0 && nearest[i].above >= 0;
        if (nearest[i].below < 0 && nearest[i].above < 0)
            continue;
        buffer_printf(hint, "%s%.*s=%lld cannot run; the nearest %s ",
                      hint->length ? (count == 1 ? ", or " : ", and ") : "", TEXT_ARGS(sizes[i].name),
                      (long long)sizes[i].asked, has_both ? "sizes that can are" : "size that can is");
        buffer_add_int(hint, nearest[i].below >= 0 ? nearest[i].below : nearest[i].above);
        if (has_both)
            buffer_printf(hint, " and %lld", (long long)nearest[i].above);
    }
}

/* With one side left as it is, the other would have to make up for both: 64 by 19, where 32 by 32 is meant. */
static void add_tied_sides(struct bind_search *search, const struct analysis *freed, struct freed_size *sizes,
                           size_t count)
{
    for (int direction = -1; direction <= 1; direction += 2) {
        offer_nearest(freed, sizes, count, direction);
        if (offers_agree(freed, sizes, count))
            return;
    }
    for (size_t i = 0; i < count; i++) {
        sizes[i].offered = sizes[i].asked;
        locate_size(freed, &sizes[i]);
    }
    unsigned sides = offer_together(freed, sizes, count);
    if (!sides || !runs_with(search, sizes, count))
        return;
    struct buffer names = {.arena = freed->arena}, asked = names, offered = names;
    for (size_t i = 0; i < count; i++) {
        if (!(sides >> i & 1))
            continue;
        buffer_printf(&asked, "%s%lld", names.length ? " by " : "", (long long)sizes[i].asked);
        buffer_printf(&offered, "%s%lld", names.length ? " by " : "", (long long)sizes[i].offered);
        buffer_printf(&names, "%s%.*s", names.length ? " and " : "", TEXT_ARGS(sizes[i].name));
    }
    buffer_add(&search->hint,
               rule_format(&search->explanation->analysis->rule, "%t are tied: %t cannot run, but %t can",
                           buffer_text(&names), buffer_text(&asked), buffer_text(&offered)));
}

/* Frees each bound symbol in turn, for the changes that are enough by themselves. */
static void add_single_changes(struct bind_search *search)
{
    const struct options *asked = search->explanation->analysis->options;
    struct arena *arena = arena_scratch(search->explanation->notes);
    for (size_t i = 0; i < asked->binding_count; i++) {
        if (asked->bindings[i].kind != BIND_SIZE)
            continue;
        memcpy(search->bindings, asked->bindings, asked->binding_count * sizeof *search->bindings);
        search->bindings[i] = search->bindings[asked->binding_count - 1];
        const struct analysis *freed = walk_bound(search, asked->binding_count - 1, arena);
        if (freed)
            add_nearest(search, freed, &(struct freed_size){asked->bindings[i].name, asked->bindings[i].value}, 1);
        arena_release(arena);
    }
}

/* Tied sides move together. Else one change is best, and failing that one for each size. */
static struct text find_nearest_sizes(const struct explanation *explanation, const struct options *unbound,
                                      const struct names *excused)
{
    const struct options *asked = explanation->analysis->options;
    struct bind_search search = {explanation,
                                 unbound,
                                 excused,
                                 ARENA_ARRAY(explanation->notes, struct binding, asked->binding_count),
                                 {.arena = explanation->analysis->arena}};
    struct freed_size *sizes = ARENA_ARRAY(explanation->notes, struct freed_size, asked->binding_count);
    size_t count = 0, relations = 0;
    guard_spend(explanation->notes->guard, asked->binding_count * asked->binding_count / 4);
    for (size_t i = 0; i < asked->binding_count; i++) {
        if (asked->bindings[i].kind == BIND_SIZE)
            sizes[count++] = (struct freed_size){asked->bindings[i].name, asked->bindings[i].value};
        else
            search.bindings[relations++] = asked->bindings[i];
    }
    const struct analysis *freed = count > 1 ? walk_bound(&search, relations, explanation->scratch) : NULL;
    if (freed && count <= MOST_FREED_SIZES)
        add_tied_sides(&search, freed, sizes, count);
    if (!search.hint.length && asked->binding_count <= MOST_FREED_SYMBOLS)
        add_single_changes(&search);
    if (!search.hint.length && freed)
        add_nearest(&search, freed, sizes, count);
    return buffer_text(&search.hint);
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
    struct text nearest = find_nearest_sizes(explanation, &unbound, &excused);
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
