#include "shape/rank.h"

void tensor_set_unknown_shape(struct arena *arena, struct tensor *tensor, int64_t rank)
{
    dim *dims = tensor_new_shape(arena, tensor, rank);
    for (int64_t axis = 0; axis < rank; axis++)
        dims[axis] = dim_unknown();
}

const struct tensor *tensor_with_rank(struct arena *arena, const struct tensor *x, int64_t rank)
{
    if (!x || x->rank != RANK_UNKNOWN)
        return x;
    struct tensor *ranked = arena_copy(arena, x, sizeof *x);
    tensor_set_unknown_shape(arena, ranked, rank);
    return ranked;
}
