/* A loop whose turns are too many to walk, or whose number is a symbol.
 *
 * Two turns give a guess: each carried size changes by a fixed step. One walk of a turn whose number is a symbol proves
 * the guess, and what it does not prove is given up, until the rest holds. The first, second and last turns supply the
 * constraints. Turns are counted from where the summary starts. */
#include "ops/onnx/flow/branch.h"
#include "ops/onnx/flow/collection.h"
#include "ops/onnx/flow/combine.h"
#include "ops/onnx/flow/loop.h"

enum count_source {
    COUNT_ASSUMED, /* the limit, which is right if the condition stays true */
    COUNT_GENERATED,
    COUNT_SOLVED,        /* from the condition */
    COUNT_WITH_ODD_LAST, /* known, and the last turn is left out of the guess */
};

struct induction {
    struct loop start;
    dim count;
    enum count_source source;
    /* The loop after one turn and after two. Their carried values have one structure, and are the guess. */
    struct loop once, twice;
    dim some_turn, goes_on_later; /* the proof's turn, and the condition after it */
    bool stops_early;             /* an assumed count was not borne out, so there is no result */
    bool steady_flops;
    struct summary summary;
};

static dim keep_first(const struct combiner *combiner, dim a, dim b)
{
    (void)combiner, (void)b;
    return a;
}

static dim keep_second(const struct combiner *combiner, dim a, dim b)
{
    return dim_equal(combiner->rule->scope, a, b) == YES ? a : b;
}

static dim keep_if_equal(const struct combiner *combiner, dim a, dim b)
{
    return dim_equal(combiner->rule->scope, a, b) == YES ? a : dim_unknown();
}

static dim step_on(const struct combiner *combiner, dim a, dim b)
{
    struct dim_scope *scope = combiner->rule->scope;
    return dim_add(scope, a, dim_mul(scope, dim_sub(scope, b, a), *(const dim *)combiner->context));
}

static struct tensor *combine_carried(const struct loop *loop, struct combiner *combiner, const struct tensor *a,
                                      const struct tensor *b)
{
    combiner->rule = loop->call->rule;
    struct tensor *result = ARENA_ARRAY(loop->call->arena, struct tensor, loop->carried_count);
    for (size_t i = 0; i < loop->carried_count; i++)
        result[i] = values_combine(combiner, &a[i], &b[i]);
    return result;
}

/* A size that shrinks stays at 0 once it gets there, as under a slice. Like the rest of a guess, that is then proved.
 */
static void stop_at_zero(struct op_call *call, struct tensor *value, const struct tensor *once,
                         const struct tensor *twice)
{
    dim *dims = NULL;
    for (int axis = 0; value->kind == KIND_TENSOR && axis < value->rank; axis++) {
        if (dim_at_most(call->scope, once->dims[axis], twice->dims[axis]) == YES)
            continue;
        if (!dims)
            value->dims = dims = arena_copy(call->arena, value->dims, value->rank * sizeof *dims);
        dims[axis] = dim_max(call->scope, dims[axis], dim_of(0));
    }
}

/* The loop after `turns` turns, 1 or more, by the guess. */
static struct loop predict(const struct induction *induction, dim turns)
{
    struct loop loop = induction->once;
    struct dim_scope *scope = loop.call->scope;
    dim steps = dim_add_int(scope, turns, -1);
    struct combiner stepper = {loop.call->rule, step_on, &steps};
    struct tensor *carried = combine_carried(&loop, &stepper, loop.carried, induction->twice.carried);
    for (size_t i = 0; i < loop.carried_count; i++)
        stop_at_zero(loop.call, &carried[i], &loop.carried[i], &induction->twice.carried[i]);
    loop.carried = carried;
    loop.flops = step_on(&stepper, loop.flops, induction->twice.flops);
    loop.turns = dim_add(scope, induction->start.turns, turns);
    return loop;
}

/* Whether the guess leaves out something that a walked turn knows. */
static bool is_vague(const struct tensor *guess, const struct tensor *walked)
{
    if (guess->kind != walked->kind || guess->rank != walked->rank || guess->contents != walked->contents)
        return true;
    const struct tensor *items = sequence_items(walked);
    if (!items || sequence_items(guess))
        return false;
    for (int axis = 0; axis < guess->rank; axis++)
        if (dim_is_unknown(guess->dims[axis]))
            return true;
    return walked->collection->item_count && (guess->rank == RANK_UNKNOWN || items->contents != CONTENTS_NONE);
}

static void make_guess(struct induction *induction)
{
    struct loop *once = &induction->once, *twice = &induction->twice;
    const struct tensor *first = once->carried, *second = twice->carried;
    once->carried = combine_carried(once, &(struct combiner){.combine = keep_first}, first, second);
    twice->carried = combine_carried(once, &(struct combiner){.combine = keep_second}, first, second);
    for (size_t i = 0; i < once->carried_count; i++)
        induction->summary.exact &= !is_vague(&twice->carried[i], &second[i]);
}

static void narrow_guess(struct induction *induction, const struct tensor *proved)
{
    struct combiner mask = {.combine = keep_first};
    induction->once.carried = combine_carried(&induction->once, &mask, induction->once.carried, proved);
    induction->twice.carried = combine_carried(&induction->twice, &mask, induction->twice.carried, proved);
}

/* Walks some turn but the first, and keeps of the guess what that bears out. `holds` is whether that was all of it.
 * What the turn requires may be assumed, since it is true wherever the model runs. */
static bool test_guess(struct induction *induction, bool *holds)
{
    struct dim_scope *scope = induction->start.call->scope;
    struct dim_mark mark = dim_mark(scope);
    struct dim_flags flags = dim_save_flags(scope);
    dim turn = dim_generate_between(scope, 1, INT64_MAX);
    (void)dim_require(scope, (struct condition){turn, REL_LESS, induction->count});
    struct dim_mark inside = dim_mark(scope);
    struct loop loop = predict(induction, turn);
    bool walked = loop_turn(&loop);
    if (walked) {
        induction->summary.checked = !dim_constrained_since(scope, inside);
        struct loop expected = predict(induction, dim_add_int(scope, turn, 1));
        struct combiner comparer = {.combine = keep_if_equal};
        const struct tensor *proved = combine_carried(&loop, &comparer, expected.carried, loop.carried);
        *holds = !comparer.lost;
        induction->steady_flops = dim_equal(scope, expected.flops, loop.flops) == YES;
        induction->some_turn = turn;
        induction->goes_on_later = loop.goes_on;
        narrow_guess(induction, proved);
    }
    dim_rollback(scope, mark);
    dim_restore_flags(scope, flags);
    return walked;
}

static bool prove_guess(struct induction *induction)
{
    for (bool holds = false; !holds; induction->summary.exact &= holds)
        if (!test_guess(induction, &holds))
            return false;
    return true;
}

static bool breaks_assumption(struct induction *induction, dim goes_on)
{
    induction->stops_early = induction->source == COUNT_ASSUMED && !dim_is(goes_on, 1);
    return induction->stops_early;
}

static bool carries_only_tensors(const struct loop *loop)
{
    for (size_t i = 0; i < loop->carried_count; i++)
        if (loop->carried[i].kind != KIND_TENSOR)
            return false;
    return true;
}

/* Most loops repeat what their first turn did. Proving that saves the walk of the second turn, and each walk is
 * multiplied by those of the loops around it. */
static bool prove_first_step(struct induction *induction)
{
    struct induction trial = *induction;
    const struct loop *start = &trial.start, *once = &trial.once;
    dim back = dim_of(-1);
    struct combiner stepper = {start->call->rule, step_on, &back};
    trial.twice = *once;
    trial.twice.carried = combine_carried(once, &stepper, once->carried, start->carried);
    trial.twice.flops = step_on(&stepper, once->flops, start->flops);
    if (stepper.lost)
        return false;
    bool holds = false;
    if (!test_guess(&trial, &holds))
        rule_clear_fault(start->call->rule);
    if (!holds || !trial.summary.checked || !trial.steady_flops || !dim_is(trial.goes_on_later, 1))
        return false;
    *induction = trial;
    return true;
}

static bool walk_later_turns(struct induction *induction)
{
    if (induction->source == COUNT_ASSUMED && carries_only_tensors(&induction->start) && prove_first_step(induction))
        return true;
    induction->twice = induction->once;
    if (!loop_turn(&induction->twice))
        return false;
    make_guess(induction);
    if (!prove_guess(induction))
        return false;
    if (breaks_assumption(induction, induction->goes_on_later) || induction->summary.checked ||
        induction->source == COUNT_GENERATED)
        return true;
    /* Some need varies with the turn. If it only tightens or only loosens, the last turn settles it. */
    struct loop last = predict(induction, dim_add_int(induction->start.call->scope, induction->count, -1));
    return loop_turn(&last) && prove_guess(induction);
}

/* The sizes at which the loop gets to that turn, counted from 1. */
static struct branch turn_branch(const struct induction *induction, int turn)
{
    bool opaque = dim_depends_on_data(induction->start.call->scope, induction->count);
    return (struct branch){at_least(induction->count, turn), opaque, .repeats = turn > 1, .is_turn = true};
}

/* Under the assumption that the loop turns at least once. */
static bool walk_turns(struct induction *induction, struct loop *end)
{
    struct op_call *call = induction->start.call;
    induction->once = induction->start;
    if (!loop_turn(&induction->once))
        return false;
    *end = induction->once;
    struct branch again = turn_branch(induction, 2);
    if (breaks_assumption(induction, end->goes_on) || !branch_enter(call->scope, &again))
        return true;
    enum branch_end later = branch_leave(call, &again, walk_later_turns(induction));
    if (later == BRANCH_RAN) {
        *end = predict(induction, induction->count);
        if (!induction->steady_flops)
            end->flops = dim_unknown();
        induction->summary.exact &= induction->steady_flops;
    }
    return later != BRANCH_FAULTY;
}

static bool induce(struct induction *induction, struct loop *loop, dim count, enum count_source source);

static bool walk_turns_with_odd_last(struct induction *induction, struct loop *end)
{
    struct induction regular;
    dim count = dim_add_int(end->call->scope, induction->count, -1);
    bool walked = induce(&regular, end, count, COUNT_SOLVED) && loop_turn(end);
    induction->summary = regular.summary;
    return walked;
}

/* Takes `loop` through `count` turns. */
static bool induce(struct induction *induction, struct loop *loop, dim count, enum count_source source)
{
    struct op_call *call = loop->call;
    *induction = (struct induction){*loop, count, source, .summary = {source != COUNT_GENERATED, true}};
    induction->once.goes_on = induction->goes_on_later = dim_unknown();
    struct branch entered = turn_branch(induction, 1);
    if (!branch_enter(call->scope, &entered))
        return true;
    struct loop end = *loop;
    bool walked = (source == COUNT_WITH_ODD_LAST ? walk_turns_with_odd_last : walk_turns)(induction, &end);
    enum branch_end outcome = branch_leave(call, &entered, walked);
    if (outcome != BRANCH_RAN || induction->stops_early)
        return outcome != BRANCH_FAULTY;

    struct tensor *carried = ARENA_ARRAY(call->arena, struct tensor, loop->carried_count);
    for (size_t i = 0; i < loop->carried_count; i++)
        carried[i] = branch_merge(call->rule, entered.taken, &end.carried[i], &loop->carried[i]);
    if (!dim_is_unknown(end.flops))
        end.flops = branch_choose(call->scope, entered.taken, end.flops, loop->flops);
    end.carried = carried;
    end.turns = dim_add(call->scope, loop->turns, count);
    *loop = end;
    return true;
}

/* `turns` where `flag` is 1, and `otherwise` where it is 0. */
static dim turns_if(struct dim_scope *scope, dim flag, dim turns, int64_t otherwise)
{
    if (dim_is_unknown(flag) || dim_is_unknown(turns))
        return dim_is(flag, 0) ? dim_of(otherwise) : dim_unknown();
    struct branch branch = {at_least(flag, 1)};
    if (branch_enter(scope, &branch))
        turns = dim_current(scope, turns);
    dim_rollback(scope, branch.mark);
    return branch_choose(scope, branch.taken, turns, dim_of(otherwise));
}

/* How many turns follow the second, if the condition compares a counter with a bound; else dim_unknown(). */
static dim count_down(const struct induction *induction)
{
    struct dim_scope *scope = induction->start.call->scope;
    dim turn = induction->some_turn, margin, walked_margin;
    if (dim_is_unknown(induction->goes_on_later) || !dim_flag_margin(scope, induction->goes_on_later, &margin))
        return dim_unknown();
    dim first = dim_substitute(scope, margin, turn, dim_of(1));
    dim step = dim_sub(scope, first, dim_substitute(scope, margin, turn, dim_of(2)));
    dim linear = dim_sub(scope, first, dim_mul(scope, step, dim_add_int(scope, turn, -1)));
    if (dim_less(scope, dim_of(0), step) != YES || dim_equal(scope, margin, linear) != YES ||
        dim_depends_on_data(scope, step))
        return dim_unknown();
    /* A generated symbol in the bound must be from outside the body, and so the same in two walks. */
    if (dim_depends_on_data(scope, first) &&
        !(dim_flag_margin(scope, induction->twice.goes_on, &walked_margin) && dim_same(first, walked_margin)))
        return dim_unknown();
    return dim_max(scope, dim_ceil_div(scope, first, step), dim_of(0));
}

/* The number of turns that the condition allows, from an induction over a generated count; or dim_unknown(). */
static dim solve_count(const struct induction *induction, dim left)
{
    struct dim_scope *scope = induction->start.call->scope;
    dim count = turns_if(scope, induction->once.goes_on, dim_add_int(scope, count_down(induction), 2), 1);
    count = turns_if(scope, induction->start.goes_on, count, 0);
    return dim_is_unknown(left) ? count : dim_min(scope, count, left);
}

static dim generate_count(const struct loop *loop, dim left)
{
    struct dim_scope *scope = loop->call->scope;
    struct range range = dim_is_unknown(left) ? (struct range){1, INT64_MAX} : dim_range(scope, left);
    dim starts = dim_is_unknown(left) ? loop->goes_on : dim_min(scope, loop->goes_on, left);
    if (dim_is_number(starts) || dim_depends_on_data(scope, starts))
        return dim_generate_between(scope, dim_is(starts, 1), range.high);
    /* Sizes decide whether it starts, so they must stay in what its first turn requires. */
    return dim_mul(scope, starts, dim_generate_between(scope, 1, range.high));
}

/* A loop over chunks is regular but for its last turn, which takes what is left. */
static void try_odd_last(struct induction *induction, struct loop *loop)
{
    struct dim_mark mark = dim_mark(loop->call->scope);
    struct induction trial;
    struct loop end = induction->start;
    if (induce(&trial, &end, induction->count, COUNT_WITH_ODD_LAST) && trial.summary.exact) {
        induction->summary = trial.summary;
        *loop = end;
        return;
    }
    dim_rollback(loop->call->scope, mark);
    rule_clear_fault(loop->call->rule);
}

bool loop_summarise(struct loop *loop, dim left, struct summary *summary)
{
    struct dim_scope *scope = loop->call->scope;
    struct dim_mark mark = dim_mark(scope);
    struct induction induction = {.stops_early = true};
    dim count = turns_if(scope, loop->goes_on, left, 0);
    if (!dim_is_unknown(count) && !induce(&induction, loop, count, COUNT_ASSUMED))
        return false;
    if (induction.stops_early) {
        dim_rollback(scope, mark);
        if (!induce(&induction, loop, generate_count(loop, left), COUNT_GENERATED))
            return false;
        count = solve_count(&induction, left);
        if (!dim_is_unknown(count)) {
            dim_rollback(scope, mark);
            *loop = induction.start;
            if (!induce(&induction, loop, count, COUNT_SOLVED))
                return false;
        }
    }
    /* With a count from data, splitting off the last turn would lose the sizes that the summary does have. */
    if (!induction.summary.exact && induction.source != COUNT_GENERATED && !dim_follows_data(scope, induction.count))
        try_odd_last(&induction, loop);
    *summary = induction.summary;
    /* What reads a size that was given up may hold only for some inputs, and no constraint will say which. */
    for (size_t i = 0; induction.source != COUNT_GENERATED && i < loop->carried_count; i++)
        summary->checked &= value_is_settled(&loop->carried[i]);
    return true;
}
