/* Gathering and scattering by a tensor of indices, or by a mask. */
#include <math.h>

#include "ops/torch/tensors.h"
#include "shape/contents.h"
#include "shape/placement.h"
#include "shape/real.h"
#include "shape/select.h"

/* These functions do not count from the end. */
static bool require_no_negative(struct op_call *call, const struct tensor *index)
{
    struct extent extent;
    if (!contents_extent(call->rule, index, &extent) || dim_less(call->scope, extent.least, dim_of(0)) != YES ||
        dim_require_equal(call->scope, tensor_element_count(call->scope, index), dim_of(0)))
        return true;
    return rule_fail(call->rule, FAULT_SIZE, "%N holds the index %D, but none may be negative", index, extent.least);
}

/* An empty index passes whatever its shape and dtype. */
static bool check_element_index(struct op_call *call, int *axis)
{
    const struct tensor *x = torch_at_least(call, call->inputs[0], 1), *index = call->inputs[1];
    if (!torch_axis(call, "dim", x, axis))
        return false;
    return tensor_is_empty(call->scope, index) ||
           (require_dtype(call->rule, index, TYPES_INDEX) && require_no_negative(call, index) &&
            require_element_indices(call->rule, x, torch_at_least(call, index, 1), *axis, axis));
}

static bool infer_gather(struct op_call *call)
{
    const struct tensor *x = call->inputs[0], *index = call->inputs[1];
    int axis;
    if (!check_element_index(call, &axis))
        return false;
    tensor_share_shape(call->outputs, index);
    if (x->rank > 0 && x->rank == index->rank)
        contents_gather_elements(call->rule, x, index, axis, call->outputs);
    return true;
}

static bool infer_scatter(struct op_call *call)
{
    const struct tensor *index = torch_at_least(call, call->inputs[1], 1), *source = op_input(call, 2);
    int axis;
    if (!check_element_index(call, &axis))
        return false;
    if (!source || tensor_is_empty(call->scope, index))
        return infer_same_shape(call);
    source = torch_at_least(call, source, 1);
    if (!require_same_rank(call->rule, index, source))
        return false;
    for (axis = 0; axis < index->rank; axis++)
        if (!require_size_at_least(call->rule, source, axis, index->dims[axis], "(the size of the index)"))
            return rule_suspect(call->rule, index, axis);
    return infer_same_shape(call);
}

/* The slices of the input along `dim` that a vector of indices picks. */
static bool pick_slices(struct op_call *call, struct tensor *out)
{
    const struct tensor *x = call->inputs[0], *index = torch_flat(call, call->inputs[1]);
    int axis;
    if (!torch_axis(call, "dim", x, &axis))
        return false;
    return shape_gather(call->rule, torch_at_least(call, x, 1), index, axis, out);
}

static bool infer_index_select(struct op_call *call)
{
    if (!require_no_negative(call, call->inputs[1]) || !pick_slices(call, call->outputs))
        return false;
    return call->inputs[0]->rank > 0 || (require_one_element(call->rule, call->inputs[1]) && infer_same_shape(call));
}

static bool infer_index_update(struct op_call *call)
{
    const struct tensor *source = op_input(call, 2);
    struct tensor slices = {.dtype = call->inputs[0]->dtype};
    int axis;
    if (!source && tensor_is_empty(call->scope, call->inputs[0]))
        return torch_axis(call, "dim", call->inputs[0], &axis) && infer_same_shape(call);
    return pick_slices(call, &slices) &&
           (!source || require_shape(call->rule, torch_at_least(call, source, 1), slices.dims, slices.rank)) &&
           infer_same_shape(call);
}

static bool infer_take(struct op_call *call)
{
    return shape_gather(call->rule, torch_flat(call, call->inputs[0]), call->inputs[1], 0, call->outputs);
}

static bool infer_put(struct op_call *call)
{
    const struct tensor *index = call->inputs[1];
    return require_indices_fit(call->rule, torch_flat(call, call->inputs[0]), 0, index) &&
           require_element_count(call->rule, call->inputs[2], tensor_element_count(call->scope, index)) &&
           infer_same_shape(call);
}

static bool infer_take_along(struct op_call *call)
{
    const struct tensor *x = call->inputs[0], *index = call->inputs[1];
    if (!attr_find(&call->attrs, "dim"))
        return shape_gather(call->rule, torch_flat(call, x), torch_flat(call, index), 0, call->outputs);
    int axis;
    if (!require_same_rank(call->rule, x, index) || !attr_axis(&call->attrs, "dim", x, &axis))
        return false;
    struct tensor others = {x->name, .id = x->id};
    shape_replace_axis(call->rule, x, axis, index->dims[axis], &others);
    return shape_broadcast(call->rule, (const struct tensor *[]){&others, index}, 2, call->outputs) &&
           (tensor_is_empty(call->scope, call->outputs) || require_indices_fit(call->rule, x, axis, index));
}

static bool infer_masked(struct op_call *call)
{
    return shape_broadcast(call->rule, call->inputs, 2, call->outputs);
}

/* Masks for attention are often filled with a number that is too large for half precision, or for integers. */
static bool infer_masked_fill(struct op_call *call)
{
    const double LARGEST_HALF = 65504;
    const struct tensor *x = call->inputs[0], *value = torch_tensor(call, "value");
    struct real number = value->python_number ? real_element(call->rule, value, 0) : real_unknown();
    bool fits =
        number.formula || (isfinite(number.number) ? x->dtype != DTYPE_FLOAT16 || fabs(number.number) <= LARGEST_HALF
                                                   : !dtype_in(x->dtype, TYPES_INTEGER));
    if (!fits)
        return rule_fail(call->rule, FAULT_DTYPE, "%N is %Y, which cannot hold %g", x, x->dtype, number.number) ||
               rule_hint(call->rule, "take the value from torch.finfo or torch.iinfo");
    return infer_masked(call);
}

static bool infer_masked_select(struct op_call *call)
{
    const struct tensor *mask = call->inputs[1];
    struct tensor common = {0};
    if (!shape_broadcast(call->rule, call->inputs, 2, &common))
        return false;
    bool stretches = !dim_same(tensor_element_count(call->scope, mask), tensor_element_count(call->scope, &common));
    tensor_set_shape(call->arena, call->outputs, DIMS(torch_count_nonzero(call, stretches ? &common : mask)));
    return true;
}

static bool infer_unravel_index(struct op_call *call)
{
    struct dim_list sizes = attr_dims(&call->attrs, "shape");
    if (!require_sizes(call->rule, text_of("shape"), sizes.items, sizes.count) || !op_make_outputs(call, sizes.count))
        return false;
    return infer_same_shape(call) && torch_repeat_shape(call);
}

#define BY_ELEMENTS "input, dim:int, index, "
#define BY_SLICES(type) "input, dim:int, index:" type "@0-1"
#define REDUCTION "reduce:{sum|prod|mean|amax|amin}, *, include_self:bool=True"

static const struct op_def ops[] = {
    {TORCH("gather", BY_ELEMENTS "*, sparse_grad:bool=False", infer_gather, "An element along dim for each index"),
     .memory = KEEPS_INPUTS},
    {TORCH("scatter",
           BY_ELEMENTS "src:Like, *, reduce:{add|multiply}=None; " BY_ELEMENTS
                       "value:scalar, *, reduce:{add|multiply}=None",
           infer_scatter, "input with an element along dim replaced for each index"),
     .memory = KEEPS_INDICES},
    {TORCH("scatter_add", BY_ELEMENTS "src:Like", infer_scatter, "A scatter that adds"), .memory = KEEPS_INDICES,
     .record = torch_record_widened},
    {TORCH("scatter_reduce", BY_ELEMENTS "src:Like, " REDUCTION, infer_scatter, "A scatter that reduces"),
     .memory = KEEPS_INPUTS | KEEPS_OUTPUT | BACKWARD_SCRATCH, .record = torch_record_long_derivative},
    {TORCH("index_select", BY_SLICES("Index"), infer_index_select, "A slice along dim for each index"),
     .memory = KEEPS_INDICES},
    {TORCH("index_add", BY_SLICES("Index") ", source:Like, *, alpha:scalar=1", infer_index_update,
           "input with source added to those slices"),
     .record = torch_record_index_update},
    {TORCH("index_copy", BY_SLICES("Long") ", source:Like", infer_index_update, "input with source as those slices"),
     .record = torch_record_index_update},
    {TORCH("index_reduce", BY_SLICES("Index") ", source:Like, " REDUCTION, infer_index_update,
           "input with source reduced into those slices"),
     .memory = KEEPS_INPUTS | KEEPS_OUTPUT | BACKWARD_SCRATCH, .record = torch_record_long_derivative},
    {TORCH("index_fill", BY_SLICES("Long") ", value:scalar", infer_index_update,
           "input with the value in those slices"),
     .memory = KEEPS_INDICES},
    {TORCH("take", "input, index:Long", infer_take, "An element of the flat input for each index"),
     .memory = KEEPS_INPUTS},
    {TORCH("put", "input, index:Long, source:Like, accumulate:bool=False", infer_put,
           "input with source at those flat indices"),
     .record = torch_record_index_update},
    {TORCH("take_along_dim", "input, indices:Long, dim:int=None", infer_take_along,
           "A gather whose other axes broadcast"),
     .memory = KEEPS_INPUTS | KEEPS_POSITIONS},
    {TORCH("masked_fill", "input, mask:Bool, value:scalar", infer_masked_fill, "The value where the mask is true"),
     .memory = LIKE_WHERE | DTYPE_OF_FIRST},
    {TORCH("masked_scatter", "input, mask:Bool, source:Like", infer_masked,
           "The elements of source where the mask is true"),
     .memory = KEEPS_INDICES},
    {TORCH("masked_select", "input, mask:Bool", infer_masked_select, "A vector of the elements where the mask is true"),
     .memory = KEEPS_INPUTS},
    {TORCH("unravel_index", "indices:Integer, shape:sizes", infer_unravel_index, "The coordinates of flat indices"),
     OUTPUTS({"coordinates", DTYPE_INT64, PORT_VARIADIC}), .memory = KEEPS_INDICES},
    {0},
};

const struct op_family torch_index_family = {"Gathering and scattering", ops};
