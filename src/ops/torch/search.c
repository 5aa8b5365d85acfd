/* Sorting, searching and counting. */
#include "shape/search.h"
#include "ops/torch/tensors.h"
#include "shape/contents.h"
#include "shape/select.h"

static bool infer_sort(struct op_call *call)
{
    int axis;
    return torch_axis(call, "dim", call->inputs[0], &axis) && infer_same_shape(call) && torch_repeat_shape(call);
}

static bool infer_topk(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    return shape_top_k(call->rule, torch_at_least(call, x, 1), attr_int(&call->attrs, "dim"),
                       attr_dim(&call->attrs, "k"), call->outputs) &&
           (x->rank > 0 || infer_same_shape(call)) && torch_repeat_shape(call);
}

bool torch_nonzero_tuple(struct op_call *call, const struct tensor *x)
{
    size_t count = x->rank ? (size_t)x->rank : 1;
    if (!op_make_outputs(call, count))
        return false;
    tensor_set_shape(call->arena, call->outputs, DIMS(torch_count_nonzero(call, x)));
    for (size_t i = 0; i < count; i++)
        call->outputs[i].dtype = DTYPE_INT64;
    return torch_repeat_shape(call);
}

static bool infer_nonzero(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    if (attr_bool(&call->attrs, "as_tuple"))
        return torch_nonzero_tuple(call, x);
    dim count = attr_find(&call->attrs, "size") ? attr_dim(&call->attrs, "size") : torch_count_nonzero(call, x);
    tensor_set_shape(call->arena, call->outputs, DIMS(count, dim_of(x->rank)));
    return require_at_least(call->rule, count, 0, "size");
}

static bool infer_unique(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    bool has_axis = attr_find(&call->attrs, "dim"), inverse = attr_bool(&call->attrs, "return_inverse");
    size_t count = 1 + (size_t)inverse + attr_bool(&call->attrs, "return_counts");
    const struct tensor *searched = has_axis ? x : torch_flat(call, x);
    int axis = 0;
    if ((has_axis && !attr_axis(&call->attrs, "dim", x, &axis)) || !op_make_outputs(call, count))
        return false;
    dim all = searched->dims[axis];
    dim distinct = dim_is(all, 0) || dim_is(all, 1) ? all : dim_generate(call->scope);
    shape_replace_axis(call->rule, searched, axis, distinct, call->outputs);
    for (size_t i = 1; i < count; i++) {
        call->outputs[i].dtype = DTYPE_INT64;
        tensor_set_shape(call->arena, &call->outputs[i], i == 1 && inverse ? &all : &distinct, 1);
    }
    if (inverse && !has_axis)
        tensor_share_shape(&call->outputs[1], x);
    return true;
}

static bool prepare_positions(struct op_call *call)
{
    call->outputs->dtype = attr_bool(&call->attrs, "out_int32") ? DTYPE_INT32 : DTYPE_INT64;
    return true;
}

static bool infer_searchsorted(struct op_call *call)
{
    const struct tensor *sorted = call->inputs[0], *values = call->inputs[1];
    if (sorted->rank > 1 && !require_same_rank(call->rule, sorted, values))
        return false;
    for (int axis = 0; axis < sorted->rank - 1; axis++)
        if (!require_same_size(call->rule, sorted, axis, values, axis))
            return false;
    tensor_share_shape(call->outputs, values);
    return require_same_shape(call->rule, sorted, call->inputs[2]);
}

static bool infer_bincount(struct op_call *call)
{
    const struct tensor *x = call->inputs[0], *weights = call->inputs[1];
    dim least = attr_dim(&call->attrs, "minlength"), length = dim_unknown();
    if (!require_at_least(call->rule, least, 0, "minlength") || !require_same_shape(call->rule, x, weights))
        return false;
    struct extent extent;
    bool is_empty = tensor_is_empty(call->scope, x);
    if (is_empty)
        length = least;
    else if (contents_listed(x) && contents_extent(call->rule, x, &extent))
        length = dim_max(call->scope, least, dim_add_int(call->scope, extent.greatest, 1));
    call->outputs->dtype = !weights || is_empty              ? DTYPE_INT64
                           : weights->dtype == DTYPE_FLOAT32 ? DTYPE_FLOAT32
                                                             : DTYPE_FLOAT64;
    tensor_set_shape(call->arena, call->outputs, &length, 1);
    return true;
}

static bool infer_histc(struct op_call *call)
{
    dim bins;
    if (!torch_count(call, "bins", &bins))
        return false;
    tensor_set_shape(call->arena, call->outputs, &bins, 1);
    return true;
}

#define SORTING "input:Real, dim:int=-1, descending:bool=False, *, stable:bool=False"
#define UNIQUE "return_inverse:bool=False, return_counts:bool=False, dim:int=None"
#define POSITIONS "*, out_int32:bool=False, right:bool=False"

static const struct op_def ops[] = {
    {TORCH("sort", SORTING, infer_sort, "The elements in order, and where they were"),
     .outputs = torch_values_and_indices, .memory = KEEPS_INDICES},
    {TORCH("argsort", SORTING, infer_sort, "The indices that sort"), .outputs = torch_long_output, .memory = SCRATCH},
    {TORCH("msort", "input:Real", infer_same_shape, "Sorted along axis 0"), .memory = KEEPS_POSITIONS},
    {TORCH("topk", "input:Ordered, k:size, dim:int=-1, largest:bool=True, sorted:bool=True", infer_topk,
           "The k extremes, and where they were"),
     .outputs = torch_values_and_indices, .memory = KEEPS_INDICES},
    {TORCH("nonzero", "input, *, as_tuple:bool=False", infer_nonzero, "The coordinates of the elements that are not 0"),
     .aliases = "argwhere", .outputs = torch_long_output, .memory = NO_GRADIENT},
    {TORCH("nonzero_static", "input, *, size:size, fill_value:size=-1", infer_nonzero, "That many rows of nonzero"),
     .outputs = torch_long_output, .memory = NO_GRADIENT},
    {TORCH("unique", "input:Real, sorted:bool=True, " UNIQUE, infer_unique, "The distinct elements or slices"),
     .outputs = torch_list_output, .memory = NO_GRADIENT},
    {TORCH("unique_consecutive", "input:Real, " UNIQUE, infer_unique, "One of each run of equal elements or slices"),
     .outputs = torch_list_output, .memory = NO_GRADIENT},
    {TORCH("searchsorted",
           "sorted_sequence:Real@1-, input:Real+, " POSITIONS ", side:{left|right}=None, sorter:Long=None",
           infer_searchsorted, "Where each element belongs in its sorted row"),
     .prepare = prepare_positions, .memory = NO_GRADIENT},
    {TORCH("bucketize", "input:Real+, boundaries:Real@1, " POSITIONS, infer_same_shape, "The bucket of each element"),
     .prepare = prepare_positions, .memory = NO_GRADIENT},
    {TORCH("isin", "elements:Ordered+, test_elements:Ordered+, *, assume_unique:bool=False, invert:bool=False",
           infer_same_shape, "Whether each element is among the others"),
     .outputs = torch_bool_output, .memory = NO_GRADIENT},
    {TORCH("bincount", "input:Integer@1, weights:Tensor@1=None, minlength:size=0", infer_bincount,
           "How often each integer occurs"),
     .memory = NO_GRADIENT},
    {TORCH("histc", "input:Ordered, bins:size=100, min:float=0, max:float=0", infer_histc, "A histogram"),
     .memory = NO_GRADIENT},
    {0},
};

const struct op_family torch_search_family = {"Sorting, searching and counting", ops};
