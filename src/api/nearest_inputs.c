/* The nearest sizes for inputs whose sizes are numbers. Only the axes that a window slides along are moved: channels,
 * features and the batch are what the data is, and if they clash it is the model that needs to change. */
#include <stdlib.h>

#include "api/nearest.h"
#include "dim/integer.h"
#include "dim/symbols.h"
#include "lint/lint.h"

/* An input that must grow more than this many times suggests a mistyped kernel. */
enum { MOST_GROWTH = 3 };

static const char window_words[] = "conv|pool|unfold|patch|crop|unshuffle|spacetodepth|space_to_depth";

struct input_search {
    struct advice *advice;
    const struct draft *draft;
    struct freed_size sizes[MOST_FREED_SIZES];
    size_t count;
    bool has_window;
};

/* The input as a .onnx file has it, if `input=` has replaced it with one of the same rank; else NULL. */
static const struct tensor *input_in_file(const struct input_search *search, size_t index)
{
    const struct advice *advice = search->advice;
    const struct graph *graph = advice->is_onnx_file ? &search->draft->model.graph->graph : NULL;
    const struct tensor *asked = &advice->analysis->inputs[index];
    bool is_replaced = graph && index < graph->input_count && analysis_replaces_input(advice->analysis, index);
    return is_replaced && graph->inputs[index].rank == asked->rank ? &graph->inputs[index] : NULL;
}

/* Whether the request asks if the model takes this size. In a JSON body, a layer that has its own advice comes first.
 */
static bool is_asked_about(const struct input_search *search, const struct freed_size *size)
{
    const struct advice *advice = search->advice;
    const struct tensor *asked = &advice->analysis->inputs[size->input], *own = input_in_file(search, size->input);
    /* If the batch is baked in, four small images would pass for one large one. */
    if (own && dim_is_number(own->dims[0]) && !dim_same(own->dims[0], asked->dims[0]))
        return false;
    return analysis_replaces_input(advice->analysis, size->input) &&
           (advice->is_onnx_file || !advice->error->hint.length);
}

static bool has_window(const struct analysis *analysis)
{
    guard_spend(analysis->arena->guard, analysis->step_count);
    for (uint32_t i = 0; i < analysis->step_count; i++)
        if (mentions(analysis->steps[i].op, window_words))
            return true;
    return false;
}

static void find_numbers(struct input_search *search)
{
    const struct analysis *analysis = search->advice->analysis;
    for (size_t i = 0; i < analysis->input_count; i++) {
        const struct tensor *input = &analysis->inputs[i];
        for (int axis = 1; axis < input->rank && input->kind == KIND_TENSOR && !input->contents; axis++)
            if (dim_is_number(input->dims[axis]) && input->dims[axis].offset > 0 && search->count < MOST_FREED_SIZES)
                search->sizes[search->count++] =
                    (struct freed_size){rule_format(&search->advice->rule, "freed_%z_%d", i, axis),
                                        input->dims[axis].offset, input->dims[axis].offset, i, axis};
    }
}

/* Tokens and their mask are asked about at one length, so they get one symbol and move together. */
static void share_symbols(struct input_search *search)
{
    for (struct freed_size *size = search->sizes; size < search->sizes + search->count; size++)
        for (const struct freed_size *earlier = search->sizes; earlier < size; earlier++)
            if (earlier->axis == size->axis && earlier->asked == size->asked && is_asked_about(search, earlier) &&
                is_asked_about(search, size))
                size->name = earlier->name;
}

/* The request's options, with a symbol or else the offer in place of each size. Later overrides win. */
static const struct options *with_sizes(const struct input_search *search, bool as_symbols)
{
    struct arena *arena = search->advice->arena;
    const struct analysis *analysis = search->advice->analysis;
    struct options *options = arena_copy(arena, analysis->options, sizeof *options);
    struct input_override *overrides =
        ARENA_ARRAY(arena, struct input_override, options->override_count + search->count);
    for (size_t i = 0; i < options->override_count; i++)
        overrides[i] = options->overrides[i];
    options->overrides = overrides;
    dim *dims = NULL;
    for (const struct freed_size *size = search->sizes; size < search->sizes + search->count; size++) {
        if (!dims || size->input != size[-1].input)
            dims = spell_input(arena, analysis, &analysis->inputs[size->input], &overrides[options->override_count++]);
        dims[size->axis] = as_symbols ? dim_placeholder(arena, size->name) : dim_of(size->offered);
    }
    return options;
}

static bool names_symbol(const struct input_search *search, struct dim_scope *scope, dim size, struct text name)
{
    struct rule rule = {.arena = search->advice->arena, .scope = scope};
    for (struct text rest = dim_is_number(size) ? text_of("") : rule_format(&rule, "%D", size); rest.length;)
        if (text_equal(next_expression_word(&rest), name))
            return true;
    return false;
}

/* Whether some window has made an axis of this size into one of another size, which still follows from it. */
static bool is_slid_along(const struct input_search *search, const struct analysis *freed,
                          const struct freed_size *size)
{
    dim own = dim_current(freed->scope, freed->inputs[size->input].dims[size->axis]);
    struct rule rule = {.arena = search->advice->arena, .scope = freed->scope};
    /* A size that must equal another goes by that one's name. */
    struct text name = rule_format(&rule, "%D", own);
    name = dim_is_identifier(name) ? name : size->name;
    for (size_t i = 0; i < freed->step_count; i++) {
        const struct step *step = &freed->steps[i];
        const struct tensor *x = ranked_operand(step, 0), *y = step->outputs.count ? step->outputs.items[0] : NULL;
        guard_spend(freed->arena->guard, 2);
        if (step->status != STEP_OK || !x || !y || x->rank != y->rank || !mentions(step->op, window_words))
            continue;
        guard_spend(freed->arena->guard, 8 * (uint64_t)x->rank);
        for (int axis = 1; axis < x->rank; axis++)
            if (dim_at_most(freed->scope, x->dims[axis], y->dims[axis]) != YES &&
                names_symbol(search, freed->scope, x->dims[axis], name) &&
                names_symbol(search, freed->scope, y->dims[axis], name))
                return true;
    }
    return false;
}

/* A side of 3 beside two long ones is the colours, in the other layout. */
static bool may_be_colours(const struct tensor *input, int axis)
{
    enum { MOST_COLOURS = 4 };
    if (input->rank < 4 || (axis != 1 && axis != input->rank - 1) || input->dims[axis].offset > MOST_COLOURS)
        return false;
    for (int other = 1; other < input->rank; other++)
        if (other != axis && dim_is_number(input->dims[other]) && input->dims[other].offset < 2 * MOST_COLOURS)
            return false;
    return true;
}

/* If a body's own sizes could only shrink, some layer is wrong, and a tiny image would merely hide that. */
static bool may_move(const struct input_search *search, const struct analysis *freed, const struct freed_size *size)
{
    const struct tensor *input = &search->advice->analysis->inputs[size->input];
    dim symbol = freed->inputs[size->input].dims[size->axis];
    int64_t only;
    if (may_be_colours(input, size->axis))
        return false;
    if (is_asked_about(search, size))
        return dim_known(freed->scope, symbol, &only) ? size->axis > 1 && input->rank > 3
                                                      : !search->has_window || is_slid_along(search, freed, size);
    return dim_range(freed->scope, symbol).high >= INT32_MAX && is_slid_along(search, freed, size);
}

/* The offers as a candidate, whose hint says what to give each input. */
struct offer {
    struct candidate *candidate; /* NULL unless a trial has shown that it cures the error */
    struct text shapes;
    int64_t distance;
};

static struct offer try_offers(const struct input_search *search)
{
    struct advice *advice = search->advice;
    struct candidate *candidate = ARENA_NEW(advice->arena, struct candidate);
    struct buffer hint = {.arena = advice->arena}, shapes = hint;
    int64_t distance = 0;
    bool is_far = false;
    for (const struct freed_size *size = search->sizes, *end = size + search->count; size < end;) {
        size_t index = size->input;
        const struct tensor *input = &advice->analysis->inputs[index];
        dim *dims = arena_copy(advice->arena, input->dims, (size_t)input->rank * sizeof *dims);
        bool differs = false;
        for (; size < end && size->input == index; size++) {
            dims[size->axis] = dim_of(size->offered);
            is_far |= size->offered / MOST_GROWTH > size->asked;
            differs |= size->offered != size->asked;
            distance = int_max(distance, llabs(size->offered - size->asked));
        }
        if (!differs)
            continue;
        edit_shape(advice, candidate, input, dims, input->rank);
        buffer_add(&hint, rule_format(&advice->rule, "%s %N the shape %S", hint.length ? " and" : "give", input, dims,
                                      input->rank));
        buffer_add(&shapes, rule_format(&advice->rule, "%s%S", shapes.length ? " with " : "", dims, input->rank));
    }
    if (!hint.length || candidate->is_withdrawn)
        return (struct offer){0};
    candidate->cost = is_far && !advice->is_onnx_file ? COST_FAR_INPUT : COST_NEAR_INPUT;
    candidate->hint = buffer_text(&hint);
    candidate->options = candidate->source ? with_sizes(search, false) : NULL;
    struct trial trial = {search->draft, advice->error, candidate, arena_scratch(advice->arena)};
    run_trial(&trial);
    arena_release(trial.arena);
    return (struct offer){trial.verdict == TRIAL_CURES ? candidate : NULL, buffer_text(&shapes), distance};
}

static struct offer try_nearest(struct input_search *search, const struct analysis *freed, int direction)
{
    offer_nearest(freed, search->sizes, search->count, direction);
    return offers_agree(freed, search->sizes, search->count) ? try_offers(search) : (struct offer){0};
}

/* At equal distances the larger is first, since padding loses nothing. */
static void propose_offers(struct input_search *search, const struct analysis *freed)
{
    struct advice *advice = search->advice;
    struct offer smaller = try_nearest(search, freed, -1), larger = try_nearest(search, freed, 1);
    bool is_smaller_best = smaller.candidate && (!larger.candidate || smaller.distance < larger.distance);
    struct offer best = is_smaller_best ? smaller : larger, other = is_smaller_best ? larger : smaller;
    struct text reason = text_of("the nearest that runs");
    if (other.candidate && !text_equal(best.shapes, other.shapes))
        reason = rule_format(&advice->rule, "%t; so does %t", reason, other.shapes);
    if (!best.candidate && is_asked_about(search, search->sizes) &&
        offer_together(freed, search->sizes, search->count)) {
        best = try_offers(search);
        reason = text_of("which runs; its sides are tied, and must move together");
    }
    if (!best.candidate)
        return;
    best.candidate->hint = rule_format(&advice->rule, "%t, %t", best.candidate->hint, reason);
    *LIST_PUSH(advice->arena, advice->candidates) = best.candidate;
}

static bool has_error_at(const struct analysis *analysis, struct text pointer)
{
    guard_spend(analysis->arena->guard, analysis->errors.count);
    for (size_t i = 0; i < analysis->errors.count; i++)
        if (text_equal(analysis->errors.items[i].pointer, pointer))
            return true;
    return false;
}

/* The first walk frees every number. Those that may not move are then put back, since they bear on the others. */
static void search_inputs(void *context)
{
    struct input_search *search = context;
    struct arena *arena = arena_scratch(search->advice->arena);
    for (size_t freed_count = 0; search->count && search->count != freed_count; arena_release(arena)) {
        const struct analysis *freed = infer_model(&search->draft->model, with_sizes(search, true), arena, true);
        freed_count = search->count;
        search->count = 0;
        for (size_t i = 0; i < freed_count && !has_error_at(freed, search->advice->error->pointer); i++)
            if (may_move(search, freed, &search->sizes[i]))
                search->sizes[search->count++] = search->sizes[i];
        if (search->count == freed_count)
            propose_offers(search, freed);
    }
}

/* The last resort for a file: its own sizes, from this axis on. */
static bool propose_file_sizes(struct input_search *search, int first_axis)
{
    struct advice *advice = search->advice;
    search->count = 0;
    for (size_t i = 0; i < advice->analysis->input_count; i++) {
        const struct tensor *own = input_in_file(search, i), *asked = &advice->analysis->inputs[i];
        for (int axis = first_axis; own && axis < own->rank && search->count < MOST_FREED_SIZES; axis++)
            if (dim_is_number(own->dims[axis]) && dim_is_number(asked->dims[axis]) &&
                !dim_same(own->dims[axis], asked->dims[axis]))
                search->sizes[search->count++] =
                    (struct freed_size){{0}, asked->dims[axis].offset, own->dims[axis].offset, i, axis};
    }
    struct candidate *candidate = try_offers(search).candidate;
    if (!candidate)
        return false;
    candidate->cost = COST_FAR_INPUT;
    candidate->hint = rule_format(&advice->rule, "%t, which has the sizes that the file was made for", candidate->hint);
    *LIST_PUSH(advice->arena, advice->candidates) = candidate;
    return true;
}

void propose_nearest_inputs(struct advice *advice, const struct draft *draft)
{
    if (!is_size_error(advice->error))
        return;
    struct input_search search = {advice, draft, .has_window = has_window(advice->analysis)};
    if (search.has_window || advice->analysis->options->override_count)
        find_numbers(&search);
    share_symbols(&search);
    size_t proposed = advice->candidates.count;
    if (search.count)
        guard_attempt(advice->arena->guard, search_inputs, &search);
    if (advice->is_onnx_file && advice->candidates.count == proposed && !propose_file_sizes(&search, 1))
        propose_file_sizes(&search, 0);
}
