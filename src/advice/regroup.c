#include "advice/regroup.h"

#include "shape/tensor.h"

enum { MOST_FACTORS = 4, MERGES_RECALLED = 32 };

/* A changed size inside an axis. `before` is the product that the axis's outer factors had. */
struct factor {
    struct change size;
    int64_t before;
};

/* An axis that a Reshape has made of several, so that a later one can take it apart in the same order. */
struct merged_axis {
    struct change size;
    struct factor factors[MOST_FACTORS];
    int count;
};

struct target {
    struct change *axes;
    int rank;
    uint64_t open_axes;
    int64_t before[MAX_RANK + 1]; /* the product that the axes before each had */
};

bool is_multiple_of_change(struct dim_scope *scope, struct change size, struct change cause)
{
    return size.was % cause.was == 0 &&
           dim_equal(scope, size.now, dim_mul_int(scope, cause.now, size.was / cause.was)) == YES;
}

static struct merged_axis take_apart(const struct regrouping *state, struct change size)
{
    struct merged_axis whole = {size, {{size, 1}}, 1};
    for (size_t i = 0; i < state->causes.count; i++)
        if (size.was == state->causes.items[i].was && is_multiple_of_change(state->scope, size, state->causes.items[i]))
            return whole;
    for (size_t i = state->merged.count; i-- > 0 && state->merged.count - i <= MERGES_RECALLED;)
        if (state->merged.items[i].size.was == size.was && dim_same(state->merged.items[i].size.now, size.now))
            return state->merged.items[i];
    for (size_t i = 0; i < state->causes.count; i++)
        if (is_multiple_of_change(state->scope, size, state->causes.items[i]))
            return (struct merged_axis){size, {{state->causes.items[i], 1}}, 1};
    return whole;
}

static bool is_open(const struct target *target, int axis)
{
    return target->open_axes >> axis & 1;
}

/* A size that is spread over several axes goes to the outermost, as a length that is cut into windows does. */
static int axis_for_stretch(const struct target *target, int64_t start, int64_t end)
{
    int first = 0;
    while (first + 1 < target->rank && target->before[first + 1] <= start)
        first++;
    for (int axis = first; axis < target->rank && target->before[axis] < end; axis++)
        if (is_open(target, axis))
            return axis;
    return first;
}

/* A size that was 1 covers no stretch, so it may have become an axis of 1 or have joined a neighbour. `ones_before` is
 * how many axes of 1 the input has just before it. */
static int axis_for_one(const struct target *target, int64_t place, int ones_before)
{
    int first = 0, end;
    while (first < target->rank && target->before[first] < place)
        first++;
    if (target->before[first] > place)
        return first - 1;
    for (end = first; end < target->rank && target->axes[end].was == 1; end++)
        if (is_open(target, end))
            return end;
    if (end > first)
        return first + ones_before < end ? first + ones_before : end - 1;
    if (!first || (first < target->rank && is_open(target, first)))
        return first;
    /* A batch is the outer factor of `batch * heads`, but never joins the features, which come last. */
    return first >= target->rank - 1 || is_open(target, first - 1) ? first - 1 : first;
}

void regroup(struct regrouping *state, const struct change *input, int input_rank, struct change *result, int rank,
             uint64_t open_axes)
{
    struct dim_scope *scope = state->scope;
    struct target target = {result, rank, open_axes, {1}};
    struct merged_axis made[MAX_RANK];
    memset(made, 0, (size_t)rank * sizeof *made);
    for (int axis = 0; axis < rank; axis++) {
        target.before[axis + 1] = target.before[axis] * result[axis].was;
        result[axis].now = dim_of(result[axis].was);
    }
    int64_t before = 1;
    for (int i = 0, ones = 0; i < input_rank; before *= input[i].was, ones = input[i].was == 1 ? ones + 1 : 0, i++) {
        if (!has_changed(scope, input[i]))
            continue;
        guard_spend(state->arena->guard, MERGES_RECALLED / 4 + state->causes.count + (size_t)rank);
        struct merged_axis parts = take_apart(state, input[i]);
        for (const struct factor *part = parts.factors; part < parts.factors + parts.count; part++) {
            int64_t start = before * part->before;
            int axis = part->size.was == 1 ? axis_for_one(&target, start, part->before == 1 ? ones : 0)
                                           : axis_for_stretch(&target, start, start * part->size.was);
            result[axis].now = dim_div(scope, dim_mul(scope, result[axis].now, part->size.now), dim_of(part->size.was));
            int64_t inside = start / target.before[axis];
            if (made[axis].count < MOST_FACTORS && inside * part->size.was <= result[axis].was)
                made[axis].factors[made[axis].count++] = (struct factor){part->size, inside};
        }
    }
    for (int axis = 0; axis < rank; axis++) {
        made[axis].size = result[axis];
        if (made[axis].count > 1 || (made[axis].count && made[axis].factors[0].size.was != result[axis].was))
            *LIST_PUSH(state->arena, state->merged) = made[axis];
    }
}
