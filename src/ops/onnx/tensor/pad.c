#include "ops/onnx/tensor/families.h"
#include "shape/placement.h"

/* A reflection leaves out the edge, so ONNX Runtime wants a second element after any cropping. */
static bool require_reflectable(struct op_call *call, int axis, dim before, dim after)
{
    struct dim_scope *scope = call->scope;
    const struct tensor *x = call->inputs[0];
    if (dim_is(before, 0) && dim_is(after, 0))
        return true;
    dim cropped = dim_add(scope, dim_min(scope, before, dim_of(0)), dim_min(scope, after, dim_of(0)));
    const struct condition choices[] = {{dim_of(2), REL_AT_MOST, dim_add(scope, x->dims[axis], cropped)},
                                        {dim_max(scope, before, after), REL_AT_MOST, dim_of(0)},
                                        {tensor_element_count(scope, x), REL_EQUAL, dim_of(0)}};
    if (dim_require_any(scope, choices, COUNT_OF(choices)))
        return true;
    rule_record_fault(call->rule, FAULT_SIZE, "axis %d of %T has one element to pad from, but reflecting needs two",
                      axis, x);
    return rule_suspect(call->rule, x, axis);
}

static bool prepare_pad(struct op_call *call)
{
    return tolerate_choice(call, "mode", "wrap");
}

static bool infer_pad(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];

    struct int_list listed;
    const struct tensor *amounts = op_input(call, 1);
    if (amounts && amounts->rank == 2 && dim_is(amounts->dims[0], 1))
        expect_vector(call, 1);
    else if (!require_vector(call, 1))
        return false;
    if (!require_one_element(call->rule, op_input(call, 2)) || !require_vector(call, 3))
        return false;
    struct argument pads = op_argument(call, 1, call->opset < 2 ? "paddings" : "pads");
    if (!pads.items || !op_input_ints(call, 3, &listed))
        return output_of_rank(call, x->rank);
    size_t count = listed.given ? listed.count : (size_t)x->rank;
    if (pads.count != 2 * count)
        return rule_fail(call->rule, listed.given ? FAULT_ATTRIBUTE : FAULT_RANK,
                         "there are %z pads, but %z axes of %T need %z: all the befores, then all the afters",
                         pads.count, count, x, 2 * count);
    dim before[MAX_RANK], after[MAX_RANK];
    for (int axis = 0; axis < x->rank; axis++)
        before[axis] = after[axis] = dim_of(0);
    if (listed.given && !require_axes_once(call, x, listed))
        return false;
    for (size_t i = 0; i < count; i++) {
        int axis = listed.given ? tensor_axis(x, listed.items[i]) : (int)i;
        before[axis] = pads.items[i];
        after[axis] = pads.items[count + i];
    }
    enum pad_mode mode = (enum pad_mode)choice_index("constant|edge|reflect|wrap", attr_string(&call->attrs, "mode"));
    if (!shape_pad(call->rule, x, before, after, mode, call->outputs))
        return false;
    for (int axis = 0; mode == PAD_WRAP && axis < x->rank; axis++)
        if (!require_size_at_least(call->rule, x, axis, dim_of(1), "(ONNX Runtime cannot wrap an empty tensor)"))
            return false;
    for (int axis = 0; mode == PAD_REFLECT && axis < x->rank; axis++)
        if (!require_reflectable(call, axis, before[axis], after[axis]))
            return false;
    if (!attr_find(&call->attrs, "value") || attr_real(&call->attrs, "value") == 0)
        contents_pad(call->rule, x, before, mode, op_input(call, 2), call->outputs);
    return true;
}

static bool infer_center_crop_pad(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    struct dim_list sizes;
    int axes[MAX_RANK];
    if (!require_vector(call, 1) && !(call->inputs[1]->rank == 0 && tolerate_fault(call)))
        return false;
    if (!traced_input_sizes(call, 1, &sizes))
        return output_of_rank(call, x->rank);
    if (!require_axis_each(call->rule, x, attr_ints(&call->attrs, "axes"), sizes.count, "sizes", axes) ||
        !require_sizes(call->rule, call->inputs[1]->name, sizes.items, sizes.count))
        return false;
    dim *dims = shape_copy(call->rule, x, call->outputs);
    for (size_t i = 0; i < sizes.count; i++)
        dims[axes[i]] = sizes.items[i];
    return true;
}

static const char pad_summary[] = "Each size, plus its pads before and after. A negative pad crops.";

#define MODE(modes) ROW("mode", ATTR_STRING, DEFAULT_WORD("constant"), .choices = (modes), .lenient = true)
#define EARLY_PAD(opset, pads)                                                                                         \
    ROW("Pad", .since = (opset), .summary = pad_summary, INPUTS({"data", TYPES_IEEE}),                                 \
        ATTRS({pads, ATTR_DIMS, .required = true}, MODE("constant|reflect|edge"), {"value", ATTR_REAL, DEFAULT(0)}),   \
        .prepare = prepare_pad, .infer = infer_pad, .record = record_padding)
#define PAD(opset, types, modes)                                                                                       \
    ROW("Pad", .since = (opset), .summary = pad_summary,                                                               \
        INPUTS({"data", types, PORT_SAME}, INT64S("pads"),                                                             \
               {"constant_value", types, PORT_SAME | PORT_OPTIONAL | PORT_ANY_RANK},                                   \
               {"axes", TYPES_INDEX, PORT_OPTIONAL | PORT_ANY_RANK, 18}),                                              \
        ATTRS(MODE(modes)), .prepare = prepare_pad, .infer = infer_pad, .record = record_padding)

static const struct op_def pad_ops[] = {
    EARLY_PAD(1, "paddings"),
    EARLY_PAD(2, "pads"),
    PAD(11, TYPES_OLD_NUMBER, "constant|reflect|edge"),
    PAD(13, 0, "constant|reflect|edge"),
    PAD(19, 0, "constant|reflect|edge|wrap"),
    {"CenterCropPad", .since = 18, .summary = "The input's shape, with the given sizes at `axes`.",
     INPUTS({"input_data"}, {"shape", TYPES_INDEX, PORT_ANY_RANK}), ATTRS({"axes", ATTR_INTS, .otherwise = "all"}),
     .infer = infer_center_crop_pad, .memory = FIRST_GRADIENT},
    {0},
};

const struct op_family onnx_pad_family = {"Padding", pad_ops};
