/* What a Reshape that was written for one size of its input should give for another.
 *
 * A Reshape keeps the order of the elements. So each size of the input that has changed covers a known stretch of that
 * order, and belongs to the axis of the result that covers the same stretch. */
#ifndef SHAPED_ADVICE_REGROUP_H
#define SHAPED_ADVICE_REGROUP_H

#include "dim/dim.h"

/* A size as it is now, and as it was when the model ran. */
struct change {
    dim now;
    int64_t was;
};

/* What one walk has learnt so far. */
struct regrouping {
    struct arena *arena;
    struct dim_scope *scope;
    LIST(struct change) causes; /* the sizes of the model's inputs that have changed */
    LIST(struct merged_axis) merged;
};

static inline bool has_changed(struct dim_scope *scope, struct change size)
{
    return !dim_is(dim_current(scope, size.now), size.was);
}

/* Whether `size` has grown in proportion to `cause`, as `batch * heads` does with the batch. */
bool is_multiple_of_change(struct dim_scope *scope, struct change size, struct change cause);

/* Fills in `now` for each axis of the result. `open_axes` has a bit for each whose size the Reshape does not fix. No
 * size was 0, and the two shapes had the same number of elements. */
void regroup(struct regrouping *state, const struct change *input, int input_rank, struct change *result, int rank,
             uint64_t open_axes);

#endif
