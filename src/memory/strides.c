#include "memory/strides.h"

/* Levels that no real stride has: that of an axis of size 1, and a stride of 0. */
enum { SINGLE = -1, STRETCHED = -2 };

static bool is_single(struct rule *rule, dim size)
{
    int64_t number;
    return dim_known(rule->scope, size, &number) && number == 1;
}

static bool are_equal(struct rule *rule, dim a, dim b)
{
    return dim_same(a, b) || dim_same(dim_current(rule->scope, a), dim_current(rule->scope, b));
}

static void read_levels(struct rule *rule, const struct tensor *x, struct strides strides, int *levels)
{
    guard_spend(rule->arena->guard, 1 + (uint64_t)(x->rank * x->rank) / 16);
    for (int axis = x->rank - 1, next = 0; axis >= 0; axis--)
        levels[axis] = is_single(rule, x->dims[axis]) ? SINGLE : strides.levels ? strides.levels[axis] : next++;
}

static struct strides keep_levels(struct rule *rule, const int *levels, int rank)
{
    for (int axis = rank - 1, next = 0; axis >= 0; axis--)
        if (levels[axis] != SINGLE && levels[axis] != next++)
            return (struct strides){arena_copy(rule->arena, levels, (size_t)rank * sizeof *levels)};
    return (struct strides){NULL};
}

bool strides_are_contiguous(struct rule *rule, const struct tensor *x, struct strides strides)
{
    int levels[MAX_RANK] = {0};
    read_levels(rule, x, strides, levels);
    return !keep_levels(rule, levels, x->rank).levels;
}

bool strides_end_densely(struct rule *rule, const struct tensor *x, struct strides strides)
{
    return !strides.levels || is_single(rule, x->dims[x->rank - 1]) || strides.levels[x->rank - 1] == 0;
}

/* A run of axes of x that lie one inside the other, and the axes of the view that take their place. */
struct chunk {
    int level, old_count;
    int first, end, new_count;
};

/* Gives the chunk the view's axes from `end` down, until they hold as many elements as it does. */
static bool fill_chunk(struct rule *rule, const struct tensor *view, dim elements, struct chunk *chunk)
{
    dim taken = dim_of(1);
    for (chunk->first = chunk->end; !are_equal(rule, taken, elements);) {
        if (!chunk->first--)
            return false;
        taken = dim_mul(rule->scope, taken, view->dims[chunk->first]);
        chunk->new_count += !is_single(rule, view->dims[chunk->first]);
    }
    return true;
}

static bool continues(const struct chunk *chunk, int level)
{
    return level == (chunk->level == STRETCHED ? STRETCHED : chunk->level + chunk->old_count);
}

bool strides_reshaped(struct rule *rule, const struct tensor *x, struct strides strides, const struct tensor *view,
                      struct strides *result)
{
    int levels[MAX_RANK] = {0}, made[MAX_RANK] = {0}, count = 0;
    struct chunk chunks[MAX_RANK];
    *result = (struct strides){NULL};
    if (!strides.levels)
        return true;
    read_levels(rule, x, strides, levels);
    for (int axis = x->rank - 1, end = view->rank; axis >= 0;) {
        if (levels[axis] == SINGLE) {
            axis--;
            continue;
        }
        struct chunk *chunk = &chunks[count++];
        *chunk = (struct chunk){levels[axis], .end = end};
        dim elements = dim_of(1);
        for (; axis >= 0 && (levels[axis] == SINGLE || continues(chunk, levels[axis])); axis--) {
            elements = dim_mul(rule->scope, elements, x->dims[axis]);
            chunk->old_count += levels[axis] != SINGLE;
        }
        if (!fill_chunk(rule, view, elements, chunk))
            return false;
        end = chunk->first;
    }
    for (int axis = 0; axis < view->rank; axis++)
        made[axis] = SINGLE;
    for (const struct chunk *chunk = chunks; chunk < chunks + count; chunk++) {
        int level = chunk->level;
        for (const struct chunk *other = chunks; other < chunks + count; other++)
            if (other->level >= 0 && other->level < chunk->level)
                level += other->new_count - other->old_count;
        for (int axis = chunk->end - 1; axis >= chunk->first; axis--)
            if (!is_single(rule, view->dims[axis]))
                made[axis] = level == STRETCHED ? STRETCHED : level++;
    }
    *result = keep_levels(rule, made, view->rank);
    return true;
}

struct strides strides_picked(struct rule *rule, const struct tensor *x, struct strides strides,
                              const struct tensor *view, const int *axes)
{
    int levels[MAX_RANK] = {0}, made[MAX_RANK] = {0};
    read_levels(rule, x, strides, levels);
    for (int axis = 0; axis < view->rank; axis++)
        made[axis] = is_single(rule, view->dims[axis])          ? SINGLE
                     : axes[axis] < 0 || levels[axes[axis]] < 0 ? STRETCHED
                                                                : levels[axes[axis]];
    for (int cut = 0; cut < view->rank; cut++) {
        if (made[cut] < 0 || are_equal(rule, view->dims[cut], x->dims[axes[cut]]))
            continue;
        for (int axis = 0; axis < view->rank; axis++)
            made[axis] += made[axis] > made[cut];
    }
    return keep_levels(rule, made, view->rank);
}

struct strides strides_sliced(struct rule *rule, const struct tensor *x, struct strides strides,
                              const struct tensor *view)
{
    int axes[MAX_RANK], spare = x->rank - view->rank;
    if (spare < 0)
        return strides_scattered(rule, view);
    for (int axis = view->rank - 1; axis >= 0; axis--) {
        while (spare && !are_equal(rule, view->dims[axis], x->dims[axis + spare]))
            spare--;
        axes[axis] = axis + spare;
    }
    return strides_picked(rule, x, strides, view, axes);
}

struct strides strides_expanded(struct rule *rule, const struct tensor *x, struct strides strides,
                                const struct tensor *view)
{
    int axes[MAX_RANK];
    for (int axis = 0; axis < view->rank; axis++)
        axes[axis] = axis + x->rank - view->rank;
    return strides_picked(rule, x, strides, view, axes);
}

struct strides strides_scattered(struct rule *rule, const struct tensor *x)
{
    int levels[MAX_RANK] = {0};
    for (int axis = 0; axis < x->rank; axis++)
        levels[axis] = 2 * (x->rank - axis);
    return keep_levels(rule, levels, x->rank);
}

struct strides strides_of_image(struct rule *rule, const struct tensor *x, struct strides strides,
                                const struct tensor *made)
{
    int levels[MAX_RANK] = {0}, next = 0;
    if (!strides.levels || x->rank < 4)
        return (struct strides){NULL};
    read_levels(rule, x, strides, levels);
    /* From the inside out: the channels, the spatial axes from the last, and the batch. */
    for (int turn = 0, inner = -1; turn < x->rank; turn++) {
        int axis = !turn ? 1 : turn < x->rank - 1 ? x->rank - turn : 0;
        if (levels[axis] == SINGLE ? axis == 1 : levels[axis] <= inner)
            return (struct strides){NULL};
        inner = levels[axis] == SINGLE ? inner : levels[axis];
        levels[axis] = is_single(rule, made->dims[axis]) ? SINGLE : next++;
    }
    return keep_levels(rule, levels, x->rank);
}

bool strides_followed(struct rule *rule, const struct tensor *x, struct strides strides, const struct tensor *made,
                      struct strides *result)
{
    int levels[MAX_RANK] = {0}, dense[MAX_RANK] = {0};
    *result = (struct strides){NULL};
    if (x->rank != made->rank)
        return false;
    read_levels(rule, x, strides, levels);
    for (int axis = 0; axis < x->rank; axis++) {
        bool is_needed = !is_single(rule, made->dims[axis]);
        if (is_needed && levels[axis] < 0)
            return false;
        levels[axis] = is_needed ? levels[axis] : SINGLE;
    }
    for (int axis = 0; axis < x->rank; axis++) {
        dense[axis] = levels[axis] == SINGLE ? SINGLE : 0;
        for (int other = 0; other < x->rank; other++)
            dense[axis] += levels[other] >= 0 && levels[other] < levels[axis];
    }
    *result = keep_levels(rule, dense, x->rank);
    return true;
}
