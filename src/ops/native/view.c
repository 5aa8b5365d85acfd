#include "ops/native/view.h"

#include "ops/native/promote.h"
#include "shape/reshape.h"

void set_unknown_shape(struct op_call *call, struct tensor *out, int64_t rank)
{
    dim *dims = tensor_new_shape(call->arena, out, rank);
    for (int i = 0; i < out->rank; i++)
        dims[i] = dim_unknown();
}

const struct tensor *assume_rank(struct op_call *call, const struct tensor *x, int64_t rank)
{
    if (x->rank != RANK_UNKNOWN)
        return x;
    struct tensor *copy = arena_copy(call->arena, x, sizeof *x);
    set_unknown_shape(call, copy, rank);
    return copy;
}

const struct tensor *empty_as_vector(struct op_call *call, const struct tensor *x)
{
    if (!x->empty)
        return x;
    struct tensor *copy = arena_copy(call->arena, x, sizeof *x);
    copy->empty = false;
    copy->contents = CONTENTS_NONE;
    tensor_set_shape(call->arena, copy, DIMS(dim_of(0)));
    if (dtype_in(x->dtype, TYPES_INTEGRAL))
        tensor_new_ints(call->arena, copy, 0);
    return copy;
}

const struct tensor *as_vector(struct op_call *call, const struct tensor *x)
{
    x = assume_rank(call, empty_as_vector(call, x), 1);
    if (x->rank == 1)
        return x;
    struct tensor *flat = arena_copy(call->arena, x, sizeof *x);
    shape_merge_axes(call->rule, x, 0, x->rank, flat);
    return flat;
}
