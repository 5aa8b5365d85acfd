#include "shape/reshape.h"
#include "ops/onnx/tensor/families.h"

static bool infer_reshape(struct op_call *call)
{
    if (!require_vector(call, 1))
        return false;
    struct argument target = op_argument(call, 1, "shape");
    if (!target.items)
        return true;
    unsigned flags = read_flag(call, "allowzero") ? 0 : RESHAPE_ZERO_COPIES;
    return shape_reshape(call->rule, call->inputs[0], target.items, target.count, flags, call->outputs);
}

static bool infer_flatten(struct op_call *call)
{
    return shape_flatten_2d(call->rule, call->inputs[0], attr_int(&call->attrs, "axis"), call->outputs);
}

/* With axes that data decides, their number still gives the rank. `direction` is 1 to add them, or -1. */
static bool change_rank_by_axes(struct op_call *call, const struct argument *axes, int direction)
{
    const struct tensor *x = call->inputs[0];
    int64_t rank = x->rank + direction * (int64_t)axes->count;
    if (rank < 0)
        return rule_fail(call->rule, FAULT_RANK, "%T lists more axes than %T has", axes->input, x);
    return !axes->items || output_of_rank(call, rank);
}

static bool squeeze_listed(struct op_call *call, struct int_list axes)
{
    const struct tensor *x = call->inputs[0];
    if (!require_axes_once(call, x, axes))
        return false;
    int64_t distinct[MAX_RANK];
    size_t count = 0;
    uint64_t seen = 0;
    for (size_t i = 0; i < axes.count; i++) {
        int axis = tensor_axis(x, axes.items[i]);
        if (!(seen >> axis & 1))
            distinct[count++] = axis;
        seen |= (uint64_t)1 << axis;
    }
    return shape_squeeze(call->rule, x, distinct, count, call->outputs);
}

static bool infer_squeeze(struct op_call *call)
{
    if (!require_vector(call, 1))
        return false;
    struct argument axes = op_argument(call, 1, "axes");
    if (dim_is(axes.length, 0))
        return shape_squeeze_ones(call->rule, call->inputs[0], call->outputs);
    const int64_t *numbers = argument_numbers(call, &axes);
    return numbers ? squeeze_listed(call, (struct int_list){numbers, axes.count})
                   : change_rank_by_axes(call, &axes, -1);
}

static bool infer_unsqueeze(struct op_call *call)
{
    if (op_input(call, 1) && !require_rank_between(call->rule, call->inputs[1], 0, 1))
        return false;
    struct argument axes = op_argument(call, 1, "axes");
    const int64_t *numbers = argument_numbers(call, &axes);
    return numbers ? shape_unsqueeze(call->rule, call->inputs[0], numbers, axes.count, call->outputs)
                   : change_rank_by_axes(call, &axes, 1);
}

static const char reshape_summary[] = "The given shape. One -1 takes what is left, and a 0 copies the input's size.";
static const char flatten_summary[] = "[product of the sizes before `axis`, product of the rest]";
static const char squeeze_summary[] = "The input without these axes, or without every axis of size 1.";
static const char unsqueeze_summary[] = "The input with a 1 at each of these axes of the result.";

static const struct op_def reshape_ops[] = {
    {"Reshape", .since = 1, .summary = reshape_summary, INPUTS({"data", TYPES_IEEE, PORT_ANY_RANK}),
     ATTRS({"shape", ATTR_DIMS, .required = true}, CONSUMED_INPUTS), .infer = infer_reshape, .memory = VIEW_RESHAPED},
    {"Reshape", .since = 5, .summary = reshape_summary, INPUTS({"data", 0, PORT_ANY_RANK}, INT64S("shape")),
     ATTRS({"allowzero", ATTR_BOOL, DEFAULT(0), .since = 14}), .infer = infer_reshape, .memory = VIEW_RESHAPED},
    {"Flatten", .since = 1, .summary = flatten_summary, INPUTS({"input", TYPES_IEEE, PORT_ANY_RANK}),
     ATTRS({"axis", ATTR_INT, DEFAULT(1)}), .infer = infer_flatten, .memory = VIEW_RESHAPED},
    {"Flatten", .since = 9, .summary = flatten_summary, INPUTS({"input", 0, PORT_ANY_RANK}),
     ATTRS({"axis", ATTR_INT, DEFAULT(1)}), .infer = infer_flatten, .memory = VIEW_RESHAPED},
    {"Squeeze", .since = 1, .summary = squeeze_summary, INPUTS({"data"}), ATTRS({"axes", ATTR_INTS}),
     .infer = infer_squeeze, .memory = VIEW_RESHAPED},
    {"Squeeze", .since = 13, .summary = squeeze_summary, INPUTS({"data"}, OPTIONAL_INT64S("axes")),
     .infer = infer_squeeze, .memory = VIEW_RESHAPED},
    {"Unsqueeze", .since = 1, .summary = unsqueeze_summary, INPUTS({"data"}),
     ATTRS({"axes", ATTR_INTS, .required = true}), .infer = infer_unsqueeze, .memory = VIEW_RESHAPED},
    {"Unsqueeze", .since = 13, .summary = unsqueeze_summary, INPUTS({"data"}, INT64S("axes")), .infer = infer_unsqueeze,
     .memory = VIEW_RESHAPED},
    {0},
};

const struct op_family onnx_reshape_family = {"Reshaping", reshape_ops};
