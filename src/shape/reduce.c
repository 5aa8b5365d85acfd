#include "shape/reduce.h"

void shape_reduce(struct rule *rule, const struct tensor *x, uint64_t mask, bool keep_dims, struct tensor *out)
{
    const dim *sizes = x->dims;
    int rank = x->rank;
    int dropped = keep_dims ? 0 : __builtin_popcountll(mask & all_axes(rank));
    dim *dims = tensor_new_shape(rule->arena, out, rank - dropped);
    for (int axis = 0; axis < rank; axis++) {
        if (!(mask >> axis & 1))
            *dims++ = sizes[axis];
        else if (keep_dims)
            *dims++ = dim_of(1);
    }
}

bool require_reduced_not_empty(struct rule *rule, const struct tensor *x, uint64_t mask)
{
    for (int axis = 0; axis < x->rank; axis++)
        if ((mask >> axis & 1) && !require_size_at_least(rule, x, axis, dim_of(1), "to be reduced"))
            return false;
    return true;
}
