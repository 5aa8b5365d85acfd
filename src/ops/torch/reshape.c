/* The same elements in another shape, or repeated to fill one. */
#include "shape/reshape.h"
#include "ops/torch/tensors.h"
#include "shape/arithmetic.h"
#include "shape/arrange.h"
#include "shape/contents.h"
#include "shape/fork.h"
#include "shape/reduce.h"
#include "shape/window.h"

/* The parameter `name`, or the shape of `other` in the forms that end in _as. */
static struct dim_list target_sizes(struct op_call *call, const char *name)
{
    const struct tensor *other = op_input(call, 1);
    return other ? (struct dim_list){other->dims, (size_t)other->rank, true} : attr_dims(&call->attrs, name);
}

static bool reshape_to(struct op_call *call, struct dim_list sizes)
{
    return shape_reshape(call->rule, call->inputs[0], sizes.items, sizes.count, 0, call->outputs);
}

static bool infer_reshape(struct op_call *call)
{
    return reshape_to(call, target_sizes(call, "shape"));
}

/* The same bytes, so the last axis makes up for the width of the elements. */
static bool view_as_dtype(struct op_call *call, enum dtype dtype)
{
    const struct tensor *x = call->inputs[0];
    int from = dtype_bits(x->dtype), to = dtype_bits(dtype);
    call->outputs->dtype = dtype;
    if (from == to || x->rank == RANK_UNKNOWN)
        return infer_same_shape(call);
    if (!from || !to)
        return output_of_rank(call, x->rank);
    if (!require_rank_between(call->rule, x, 1, MAX_RANK) ||
        (to > from && !require_size_multiple(call->rule, x, -1, dim_of(to / from), "to be read as the wider dtype")))
        return false;
    dim size = dim_div(call->scope, dim_mul_int(call->scope, tensor_dim(x, -1), from), dim_of(to));
    shape_replace_axis(call->rule, x, -1, size, call->outputs);
    return true;
}

static bool infer_view(struct op_call *call)
{
    enum dtype dtype = torch_dtype_or(call, DTYPE_UNKNOWN);
    return dtype ? view_as_dtype(call, dtype)
                 : reshape_to(call, target_sizes(call, "size")) && torch_require_viewable(call);
}

static bool infer_flatten(struct op_call *call)
{
    const struct tensor *x = torch_at_least(call, call->inputs[0], 1);
    int first = 0, last = x->rank - 1;
    if (attr_find(&call->attrs, "start_dim") &&
        (!torch_axis(call, "start_dim", x, &first) || !torch_axis(call, "end_dim", x, &last)))
        return false;
    if (first > last)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "start_dim is axis %d of %T, which is after end_dim", first, x);
    shape_merge_axes(call->rule, x, first, last + 1, call->outputs);
    return true;
}

static bool infer_unflatten(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    struct dim_list sizes = attr_dims(&call->attrs, "sizes");
    int axis;
    if (!attr_axis(&call->attrs, "dim", x, &axis))
        return false;
    if (!sizes.count)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "sizes is empty");
    struct tensor line = {rule_format(call->rule, "axis %d of %N", axis, x), &x->dims[axis], .rank = 1}, parts = {0};
    if (!shape_reshape(call->rule, &line, sizes.items, sizes.count, 0, &parts))
        return rule_suspect(call->rule, x, axis);
    dim *dims = shape_copy_to_rank(call->rule, x, x->rank - 1 + parts.rank, call->outputs);
    memcpy(dims + axis, parts.dims, sizes.count * sizeof *dims);
    memcpy(dims + axis + parts.rank, x->dims + axis + 1, (size_t)(x->rank - axis - 1) * sizeof *dims);
    contents_reshape(x, call->outputs);
    return true;
}

/* An axis that is not 1 stays, so a symbolic size is assumed to be no 1. */
static bool infer_squeeze(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    uint64_t asked = all_axes(x->rank), ones = 0;
    if (attr_find(&call->attrs, "dim") && !torch_axes(call, "dim", x, &asked))
        return false;
    for (int axis = 0; axis < x->rank; axis++) {
        const struct condition one = {x->dims[axis], REL_EQUAL, dim_of(1)};
        enum truth is_one = asked >> axis & 1 ? dim_holds(call->scope, one) : NO;
        if (is_one == MAYBE && dim_assume(call->scope, condition_negated(one)))
            continue;
        if (is_one == MAYBE && !rule_fork(call->rule, one, &is_one))
            return false;
        if (is_one == MAYBE)
            return true;
        ones |= (uint64_t)(is_one == YES) << axis;
    }
    shape_reduce(call->rule, x, ones, false, call->outputs);
    contents_reshape(x, call->outputs);
    return true;
}

static bool infer_unsqueeze(struct op_call *call)
{
    return shape_unsqueeze(call->rule, call->inputs[0], &(int64_t){attr_int(&call->attrs, "dim")}, 1, call->outputs);
}

/* A row's variant is the rank. */
static bool infer_at_least(struct op_call *call)
{
    if (!op_make_outputs(call, call->input_count))
        return false;
    for (size_t i = 0; i < call->input_count; i++) {
        call->outputs[i].dtype = call->inputs[i]->dtype;
        assign_converted(call, &call->outputs[i], torch_as_stacked(call, call->inputs[i], call->def->variant));
    }
    return true;
}

static bool infer_expand(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    struct dim_list sizes = target_sizes(call, "size");
    struct tensor *out = call->outputs;
    dim *dims = tensor_new_shape(call->arena, out, (int64_t)sizes.count);
    for (int axis = 0, own = x->rank - out->rank; axis < out->rank; axis++, own++) {
        const struct condition keeps = {sizes.items[axis], REL_EQUAL, dim_of(-1)};
        enum truth is_kept = own < 0 ? NO : dim_holds(call->scope, keeps);
        dims[axis] = is_kept == YES ? x->dims[own] : keeps.left;
        if (is_kept == MAYBE)
            dims[axis] = dim_select(call->scope, dim_indicator(call->scope, keeps), x->dims[own], keeps.left);
    }
    if (!require_sizes(call->rule, text_of("size"), dims, sizes.count) ||
        !require_stretches_to(call->rule, x, "the size", dims, out->rank))
        return false;
    contents_broadcast(call->rule, x, out);
    return true;
}

static bool infer_broadcast_tensors(struct op_call *call)
{
    if (!op_make_outputs(call, call->input_count) ||
        !shape_broadcast(call->rule, call->inputs, call->input_count, call->outputs))
        return false;
    for (size_t i = 0; i < call->input_count; i++) {
        call->outputs[i].dtype = call->inputs[i]->dtype;
        tensor_share_shape(&call->outputs[i], call->outputs);
        contents_broadcast(call->rule, call->inputs[i], &call->outputs[i]);
    }
    return true;
}

static bool infer_sum_to_size(struct op_call *call)
{
    struct dim_list sizes = attr_dims(&call->attrs, "size");
    struct tensor *out = call->outputs;
    const struct tensor *x = call->inputs[0];
    tensor_set_shape(call->arena, out, sizes.items, (int64_t)sizes.count);
    struct tensor target = {text_of("the size"), out->dims, .rank = out->rank};
    if (!require_broadcasts_to(call->rule, &target, x))
        return false;
    /* Integers widen only if there is something to sum. */
    enum truth same = out->rank == x->rank ? YES : NO;
    for (int axis = 0; same != NO && axis < x->rank; axis++) {
        enum truth equal = dim_equal(call->scope, x->dims[axis], out->dims[axis]);
        same = equal == YES ? same : equal;
    }
    if (same != YES && dtype_in(x->dtype, (TYPES_INTEGER | TYPE(BOOL)) & ~TYPE(INT64)))
        out->dtype = same == NO ? DTYPE_INT64 : DTYPE_UNKNOWN;
    return true;
}

static bool tile_by(struct op_call *call, struct dim_list repeats)
{
    struct tensor counts = {0};
    tensor_set_shape(call->arena, &counts, repeats.items, (int64_t)repeats.count);
    const struct tensor *x = torch_at_least(call, call->inputs[0], counts.rank);
    return shape_tile(call->rule, x, torch_at_least(call, &counts, x->rank)->dims, call->outputs);
}

static bool infer_repeat(struct op_call *call)
{
    struct dim_list repeats = attr_dims(&call->attrs, "repeats");
    const struct tensor *x = call->inputs[0];
    if (repeats.count < (size_t)x->rank)
        return rule_fail(call->rule, FAULT_RANK, "there are %z repeats, but %T has %d axes", repeats.count, x, x->rank);
    return tile_by(call, repeats);
}

static bool infer_tile(struct op_call *call)
{
    return tile_by(call, attr_dims(&call->attrs, "dims"));
}

/* The length of an axis of x once each element is repeated by a tensor of counts. */
static bool repeated_length(struct op_call *call, const struct tensor *x, int axis, const struct tensor *counts,
                            dim *length)
{
    struct tensor each = {.dims = &x->dims[axis], .rank = 1, .dtype = DTYPE_INT64}, total = {.dtype = DTYPE_INT64};
    if (!require_stretches_to(call->rule, counts, "the repeated axis", each.dims, 1))
        return false;
    if (contents_count(counts) == 1) {
        *length = dim_mul(call->scope, x->dims[axis], contents_first_int(counts));
        return require_at_least(call->rule, contents_first_int(counts), 0, "repeats");
    }
    contents_reduce(call->rule, ARITH_ADD, counts, 1, &total);
    *length = contents_first_int(&total);
    return true;
}

static bool infer_repeat_interleave(struct op_call *call)
{
    const struct tensor *x = call->inputs[0], *counts = torch_tensor(call, "repeats");
    int axis = 0;
    dim length;
    if (!attr_find(&call->attrs, "dim"))
        x = torch_flat(call, x);
    else if (!attr_axis(&call->attrs, "dim", x, &axis))
        return false;
    if (!repeated_length(call, x, axis, counts, &length))
        return false;
    if (attr_find(&call->attrs, "output_size")) {
        dim stated = attr_dim(&call->attrs, "output_size");
        if (!dim_require_equal(call->scope, length, stated))
            return rule_fail(call->rule, FAULT_SIZE, "output_size is %D, but the repeats give %D", stated, length);
        length = stated;
    }
    shape_replace_axis(call->rule, x, axis, length, call->outputs);
    return true;
}

static bool infer_unfold(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    dim size = attr_dim(&call->attrs, "size"), step;
    int axis;
    if (!torch_axis(call, "dimension", x, &axis) || !torch_count(call, "step", &step) ||
        !require_at_least(call->rule, size, 0, "size") ||
        !require_size_at_least(call->rule, torch_at_least(call, x, 1), axis, size, "(size)"))
        return false;
    if (x->rank > 0)
        return shape_unfold(call->rule, x, axis, size, step, call->outputs);
    tensor_set_shape(call->arena, call->outputs, &size, 1);
    return true;
}

static bool infer_as_strided(struct op_call *call)
{
    struct dim_list sizes = attr_dims(&call->attrs, "size");
    if (attr_dims(&call->attrs, "stride").count != sizes.count)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "size and stride must have one length");
    tensor_set_shape(call->arena, call->outputs, sizes.items, (int64_t)sizes.count);
    op_warn_unchecked(call, "whether the strides stay inside the storage of %N is not checked", call->inputs[0]);
    return require_sizes(call->rule, text_of("size"), sizes.items, sizes.count);
}

#define AT_LEAST_RANK(name, rank)                                                                                      \
    TORCH(name, "*tensors:Tensor[]", infer_at_least, "Each tensor with at least that rank"),                           \
        .variant = (rank), .outputs = torch_list_output, .memory = VIEW_RESHAPED, .record = torch_record_each

static const struct op_def ops[] = {
    {TORCH("reshape", "input:Tensor@?, *shape:sizes", infer_reshape,
           "The elements in that shape, of which one size may be -1"),
     .memory = VIEW_RESHAPED},
    {TORCH("Tensor.reshape_as", "input, other", infer_reshape, "The elements in other's shape"),
     .memory = VIEW_RESHAPED},
    {TORCH("Tensor.view", "input:Tensor@?, *size:sizes; input, dtype:dtype", infer_view,
           "The elements in that shape, or their bytes in that dtype"),
     .record = torch_record_view},
    {TORCH("Tensor.view_as", "input, other", infer_view, "The elements in other's shape"), .record = torch_record_view},
    {TORCH("flatten", "input, start_dim:int=0, end_dim:int=-1", infer_flatten, "A run of axes as one"),
     .memory = VIEW_RESHAPED},
    {TORCH("ravel", "input", infer_flatten, "The elements as a vector"), .memory = VIEW_RESHAPED},
    {TORCH("unflatten", "input, dim:int, sizes:sizes", infer_unflatten, "One axis as several"),
     .memory = VIEW_RESHAPED},
    {TORCH("squeeze", "input, *dim:ints=None", infer_squeeze, "Without those of the axes that are 1"),
     .memory = VIEW_RESHAPED},
    {TORCH("unsqueeze", "input, dim:int", infer_unsqueeze, "With a new axis of 1"), .memory = VIEW_RESHAPED},
    {AT_LEAST_RANK("atleast_1d", 1)},
    {AT_LEAST_RANK("atleast_2d", 2)},
    {AT_LEAST_RANK("atleast_3d", 3)},
    {TORCH("Tensor.expand", "input, *size:sizes, implicit:bool=False", infer_expand,
           "Axes of 1 stretched; -1 keeps a size"),
     .aliases = "broadcast_to", .memory = VIEW_EXPANDED},
    {TORCH("Tensor.expand_as", "input, other", infer_expand, "input stretched to other's shape"),
     .memory = VIEW_EXPANDED},
    {TORCH("broadcast_tensors", "*tensors:Tensor[]", infer_broadcast_tensors, "Each tensor in their common shape"),
     .outputs = torch_list_output, .memory = VIEW_EXPANDED, .record = torch_record_each},
    {TORCH("Tensor.sum_to_size", "input, *size:sizes", infer_sum_to_size, "The sum that undoes a broadcast"),
     .memory = KEEPS_NOTHING},
    {TORCH("Tensor.repeat", "input, *repeats:sizes", infer_repeat, "Copies along each axis"), .memory = KEEPS_NOTHING},
    {TORCH("tile", "input, *dims:sizes", infer_tile, "Copies along the last axes"), .memory = KEEPS_NOTHING},
    {TORCH(
         "repeat_interleave",
         "input, repeats:Index+@0-1, dim:int=None, *, output_size:size=None; repeats:Index@1, *, output_size:size=None",
         infer_repeat_interleave, "Each element several times"),
     .memory = KEEPS_INDICES},
    {TORCH("Tensor.unfold", "input, dimension:int, size:size, step:size", infer_unfold,
           "Sliding windows along an axis"),
     .memory = VIEW_SLICED},
    {TORCH("as_strided", "input, size:sizes, stride:sizes, storage_offset:size=None", infer_as_strided,
           "A view of the storage with that size"),
     .memory = VIEW_SLICED},
    {0},
};

const struct op_family torch_reshape_family = {"Reshaping and repeating", ops};
