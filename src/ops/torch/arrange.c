/* Transposes, flips, diagonals and triangles. */
#include "shape/arrange.h"
#include "ops/torch/tensors.h"
#include "shape/contents.h"
#include "shape/diagonal.h"
#include "shape/placement.h"

static bool permute(struct op_call *call, const int64_t *axes, size_t count)
{
    return shape_transpose(call->rule, call->inputs[0], axes, count, call->outputs);
}

static bool swap_axes(struct op_call *call, int first, int second)
{
    int rank = call->inputs[0]->rank;
    int64_t axes[MAX_RANK] = {0};
    for (int axis = 0; axis < rank; axis++)
        axes[axis] = axis == first ? second : axis == second ? first : axis;
    return permute(call, axes, (size_t)rank);
}

static bool infer_transpose(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    bool is_numpy = attr_find(&call->attrs, "axis0");
    int first, second;
    return torch_axis(call, is_numpy ? "axis0" : "dim0", x, &first) &&
           torch_axis(call, is_numpy ? "axis1" : "dim1", x, &second) && swap_axes(call, first, second);
}

static bool infer_reversed_axes(struct op_call *call)
{
    return permute(call, NULL, 0);
}

static bool infer_matrix_transpose(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    return (x->rank == 0 || require_rank_between(call->rule, x, 2, call->def->variant)) &&
           swap_axes(call, x->rank - 2, x->rank - 1);
}

static bool infer_permute(struct op_call *call)
{
    struct int_list axes = attr_ints(&call->attrs, "dims");
    return permute(call, axes.count ? axes.items : &(int64_t){0}, axes.count);
}

static bool infer_movedim(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    struct int_list from = attr_ints(&call->attrs, "source"), to = attr_ints(&call->attrs, "destination");
    uint64_t moved, taken;
    if (from.count != to.count)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "source has %z axes, but destination has %z", from.count,
                         to.count);
    if (!torch_axes(call, "source", x, &moved) || !torch_axes(call, "destination", x, &taken))
        return false;
    int64_t axes[MAX_RANK] = {0};
    for (size_t i = 0; x->rank && i < from.count; i++)
        axes[tensor_axis(x, to.items[i])] = from.items[i];
    for (int axis = 0, next = 0; axis < x->rank; axis++) {
        if (taken >> axis & 1)
            continue;
        while (moved >> next & 1)
            next++;
        axes[axis] = next++;
    }
    return permute(call, axes, (size_t)x->rank);
}

static bool infer_shuffled(struct op_call *call)
{
    tensor_share_shape(call->outputs, call->inputs[0]);
    contents_keep_extent(call->rule, call->inputs[0], call->outputs);
    return true;
}

static bool infer_flip(struct op_call *call)
{
    uint64_t mask;
    return torch_axes(call, "dims", call->inputs[0], &mask) && infer_shuffled(call);
}

static bool infer_roll(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    struct int_list axes = attr_ints(&call->attrs, "dims");
    size_t shifts = attr_dims(&call->attrs, "shifts").count;
    if (shifts != (axes.count ? axes.count : 1))
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "there are %z shifts for %z axes", shifts, axes.count);
    int axis;
    for (size_t i = 0; i < axes.count && !tensor_is_empty(call->scope, x); i++)
        if (!require_axis(call->rule, x, axes.items[i], x->rank, &axis))
            return false;
    return infer_shuffled(call);
}

static bool infer_rot90(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    struct int_list axes = attr_ints(&call->attrs, "dims");
    uint64_t mask = 3;
    if (axes.given && axes.count != 2)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "dims must be two axes");
    if (axes.given && !torch_axes(call, "dims", x, &mask))
        return false;
    if (attr_int(&call->attrs, "k") % 2 == 0)
        return infer_same_shape(call);
    bool swapped = swap_axes(call, __builtin_ctzll(mask), __builtin_ctzll(mask & (mask - 1)));
    call->outputs->contents = CONTENTS_NONE;
    return swapped;
}

static bool infer_triangle(struct op_call *call)
{
    tensor_share_shape(call->outputs, call->inputs[0]);
    contents_triangle(call->rule, call->inputs[0], attr_dim(&call->attrs, "diagonal"), call->def->variant,
                      call->outputs);
    return true;
}

static bool diagonal_of(struct op_call *call, struct tensor *out)
{
    return shape_diagonal(call->rule, call->inputs[0], attr_dim(&call->attrs, "offset"), attr_int(&call->attrs, "dim1"),
                          attr_int(&call->attrs, "dim2"), out);
}

static bool infer_diagonal(struct op_call *call)
{
    return diagonal_of(call, call->outputs);
}

static bool infer_diagonal_scatter(struct op_call *call)
{
    struct tensor diagonal = {0};
    return diagonal_of(call, &diagonal) && require_shape(call->rule, call->inputs[1], diagonal.dims, diagonal.rank) &&
           infer_same_shape(call);
}

static bool infer_diag_embed(struct op_call *call)
{
    return shape_embed_diagonal(call->rule, call->inputs[0], attr_dim(&call->attrs, "offset"),
                                attr_int(&call->attrs, "dim1"), attr_int(&call->attrs, "dim2"), call->outputs);
}

static bool infer_diag(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    return (x->rank == 1 ? shape_embed_diagonal : shape_diagonal)(call->rule, x, attr_dim(&call->attrs, "diagonal"), 0,
                                                                  1, call->outputs);
}

static bool infer_diagflat(struct op_call *call)
{
    return shape_embed_diagonal(call->rule, torch_flat(call, call->inputs[0]), attr_dim(&call->attrs, "offset"), 0, 1,
                                call->outputs);
}

#define DIAGONAL "offset:size=0, dim1:int=0, dim2:int=1"

static const struct op_def ops[] = {
    {TORCH("transpose", "input, dim0:int, dim1:int", infer_transpose, "Two axes swapped"), .aliases = "swapdims",
     .memory = VIEW_PERMUTED},
    {TORCH("swapaxes", "input, axis0:int, axis1:int", infer_transpose, "Two axes swapped"), .memory = VIEW_PERMUTED},
    {TORCH("t", "input:Tensor@0-2", infer_reversed_axes, "The transposed matrix"), .memory = VIEW_PERMUTED},
    {TORCH("Tensor.T", "input", infer_reversed_axes, "The axes in reverse order"), .memory = VIEW_PERMUTED},
    {TORCH("Tensor.H", "input", infer_matrix_transpose, "The conjugate transpose of a matrix"), .variant = 2,
     .memory = VIEW_PERMUTED},
    {TORCH("adjoint", "input", infer_matrix_transpose, "The last two axes swapped"), .variant = MAX_RANK,
     .aliases = "Tensor.mT|Tensor.mH", .memory = VIEW_PERMUTED},
    {TORCH("permute", "input, *dims:ints", infer_permute, "The axes in that order"), .memory = VIEW_PERMUTED},
    {TORCH("movedim", "input, source:ints, destination:ints", infer_movedim, "Some axes moved"), .aliases = "moveaxis",
     .memory = VIEW_PERMUTED},
    {TORCH("flip", "input, *dims:ints", infer_flip, "Reversed along those axes"), .memory = ELEMENTWISE_OP},
    {TORCH("flipud", "input:Tensor@1-", infer_shuffled, "Reversed along axis 0"), .memory = ELEMENTWISE_OP},
    {TORCH("fliplr", "input:Tensor@2-", infer_shuffled, "Reversed along axis 1"), .memory = ELEMENTWISE_OP},
    {TORCH("roll", "input, shifts:sizes, dims:ints=None", infer_roll, "Shifted round"),
     .memory = SCRATCH | BACKWARD_SCRATCH},
    {TORCH("rot90", "input:Tensor@2-, k:int=1, dims:ints=None", infer_rot90, "Turned by k quarters"),
     .memory = KEEPS_NOTHING},
    {TORCH("tril", "input:Tensor@2-, diagonal:size=0", infer_triangle, "Zeros above the diagonal"),
     .memory = KEEPS_NOTHING},
    {TORCH("triu", "input:Tensor@2-, diagonal:size=0", infer_triangle, "Zeros below the diagonal"), .variant = true,
     .memory = KEEPS_NOTHING},
    {TORCH("diagonal", "input, " DIAGONAL, infer_diagonal, "The diagonal of two axes, as the last"),
     .memory = VIEW_SLICED},
    {TORCH("diagonal_scatter", "input, src, " DIAGONAL, infer_diagonal_scatter, "input with src on a diagonal"),
     .memory = KEEPS_NOTHING},
    {TORCH("diag_embed", "input:Tensor@1-, offset:size=0, dim1:int=-2, dim2:int=-1", infer_diag_embed,
           "Matrices with the last axis as their diagonal"),
     .memory = KEEPS_NOTHING},
    {TORCH("diag", "input:Tensor@1-2, diagonal:size=0", infer_diag, "A matrix's diagonal, or a vector as one"),
     .memory = KEEPS_NOTHING},
    {TORCH("diagflat", "input, offset:size=0", infer_diagflat, "A matrix with all elements on its diagonal"),
     .memory = KEEPS_NOTHING},
    {0},
};

const struct op_family torch_arrange_family = {"Transposes, flips and diagonals", ops};
