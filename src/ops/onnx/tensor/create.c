/* Ops that make a tensor from attributes, sizes or a shape. */
#include "ops/onnx/tensor/families.h"
#include "shape/contents.h"
#include "shape/placement.h"
#include "shape/real.h"
#include "shape/select.h"

/* Lists the items of value_int, value_floats and the like. */
static void list_items(struct op_call *call, const struct attr_value *items, int count)
{
    struct tensor *out = call->outputs;
    if (out->dtype == DTYPE_INT64) {
        dim *ints = tensor_new_ints(call->arena, out, (size_t)count);
        for (int i = 0; i < count; i++)
            value_to_dim(call->scope, &items[i], &ints[i]);
    } else if (out->dtype == DTYPE_FLOAT32) {
        struct real *reals = contents_new_reals(call->rule, count, out);
        for (int i = 0; i < count; i++) {
            reals[i] = real_of(0);
            value_to_real(&items[i], &reals[i].number);
        }
    } else {
        struct text *strings = contents_new_strings(call->rule, count, out);
        for (int i = 0; i < count; i++)
            strings[i] = items[i].string;
    }
}

static const struct attr_def constant_attrs[] = {
    {"value", ATTR_TENSOR},
    {"sparse_value", ATTR_TENSOR, .since = 11},
    {"value_int", ATTR_DIM, .since = 12},
    {"value_ints", ATTR_DIMS, .since = 12},
    {"value_float", ATTR_REAL, .since = 12},
    {"value_floats", ATTR_REALS, .since = 12},
    {"value_string", ATTR_STRING, .since = 12},
    {"value_strings", ATTR_STRINGS, .since = 12},
    {0},
};

static void constant_from_items(struct op_call *call, const struct attr *attr)
{
    const struct attr_def *def = constant_attrs;
    while (!text_is(attr->name, def->name))
        def++;
    struct tensor *out = call->outputs;
    size_t count;
    const struct attr_value *items = value_items(&attr->value, &count);
    bool is_int = def->type == ATTR_DIM || def->type == ATTR_DIMS;
    bool is_real = def->type == ATTR_REAL || def->type == ATTR_REALS;
    bool is_list = def->type == ATTR_DIMS || def->type == ATTR_REALS || def->type == ATTR_STRINGS;
    out->dtype = is_int ? DTYPE_INT64 : is_real ? DTYPE_FLOAT32 : DTYPE_STRING;
    tensor_set_shape(call->arena, out, (const dim[]){dim_of((int64_t)count)}, is_list);
    if (count <= MAX_VALUES)
        list_items(call, items, (int)count);
}

static bool infer_constant(struct op_call *call)
{
    const struct attr *value = NULL;
    for (size_t i = 0; i < call->attrs.count; i++) {
        const struct attr *attr = &call->attrs.given[i];
        if (attr->value.kind == VALUE_NULL)
            continue;
        if (value)
            op_warn_nonconforming(call, "give %t or %t, not both; ONNX Runtime takes the first", value->name,
                                  attr->name);
        else
            value = attr;
    }
    if (!value)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "the attribute value is missing");
    if (value->value.kind == VALUE_TENSOR)
        tensor_assign(call->outputs, op_resolve_tensor(call, value->value.tensor));
    else
        constant_from_items(call, value);
    return true;
}

#define TYPES_FILL (TYPES_ANY & ~TYPES_COMPLEX & ~TYPE(STRING))

static bool infer_constant_of_shape(struct op_call *call)
{
    const struct attr_value *given = attr_find(&call->attrs, "value");
    struct tensor *out = call->outputs, fill = {.dtype = DTYPE_FLOAT32};
    static const struct real zero;
    if (given) {
        fill = *op_resolve_tensor(call, given->tensor);
        fill.name = text_of("value");
        if (!require_one_element(call->rule, &fill) || !require_dtype(call->rule, &fill, TYPES_FILL))
            return false;
        fill.rank = 0;
    } else {
        tensor_share_contents(&fill, &(struct tensor){.reals = &zero, .value_count = 1, .contents = CONTENTS_REALS});
    }
    out->dtype = fill.dtype;
    struct dim_list sizes;
    if (!require_vector(call, 0) && !(call->inputs[0]->rank > 1 && tolerate_fault(call)))
        return false;
    if (!traced_input_sizes(call, 0, &sizes))
        return true;
    if (!require_sizes(call->rule, call->inputs[0]->name, sizes.items, sizes.count))
        return false;
    tensor_set_shape(call->arena, out, sizes.items, (int64_t)sizes.count);
    contents_broadcast(call->rule, &fill, out);
    return true;
}

static bool infer_eye_like(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    if (attr_find(&call->attrs, "dtype")) {
        enum dtype dtype = attr_dtype(&call->attrs, "dtype");
        if (!dtype_in(dtype, call->def->inputs[0].types))
            return rule_fail(call->rule, FAULT_DTYPE, "dtype is %Y, but must be %E", dtype, call->def->inputs[0].types);
        call->outputs->dtype = dtype;
    }
    if (x->rank != 2)
        return require_rank(call->rule, x, 2) && output_of_rank(call, 2);
    tensor_share_shape(call->outputs, x);
    contents_eye(call->rule, attr_int(&call->attrs, "k"), call->outputs);
    return true;
}

static bool infer_range(struct op_call *call)
{
    for (size_t i = 0; i < 3; i++)
        if (!require_rank_between(call->rule, call->inputs[i], 0, 1))
            return false;
    const struct tensor *start = call->inputs[0], *limit = call->inputs[1], *delta = call->inputs[2];
    if (!shape_range(call->rule, start, limit, delta, call->outputs))
        return false;
    if (dim_is_unknown(call->outputs->dims[0]) && dim_is(contents_first_int(start), 0) &&
        dim_is(contents_first_int(delta), 1))
        tensor_set_shape(call->arena, call->outputs, (const dim[]){traced_input_size(call, 1, 0)}, 1);
    return true;
}

static bool infer_one_hot(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *depth = call->inputs[1], *values = call->inputs[2];
    if (!require_rank_between(rule, depth, 0, 1) || !require_one_element(rule, depth) ||
        !require_shape(rule, values, DIMS(dim_of(2))))
        return false;
    dim size = depth->contents == CONTENTS_INTS ? contents_first_int(depth)
                                                : real_to_size(rule, real_element(rule, depth, 0), ROUND_TO_ZERO);
    int64_t axis = attr_int(&call->attrs, "axis");
    if (!require_at_least(rule, size, 1, "the depth") ||
        !shape_one_hot(rule, call->inputs[0], size, axis, call->outputs))
        return false;
    contents_one_hot(rule, call->inputs[0], values, tensor_axis(call->outputs, axis), call->outputs);
    return true;
}

static int clamped_axis(int64_t axis, int rank)
{
    if (axis < 0)
        return axis < -rank ? 0 : (int)axis + rank;
    return axis > rank ? rank : (int)axis;
}

static bool infer_shape(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    if (x->rank == RANK_UNKNOWN)
        return output_of_rank(call, 1);
    int start = 0, end = x->rank;
    if (attr_find(&call->attrs, "start"))
        start = clamped_axis(attr_int(&call->attrs, "start"), x->rank);
    if (attr_find(&call->attrs, "end"))
        end = clamped_axis(attr_int(&call->attrs, "end"), x->rank);
    tensor_set_vector(call->arena, call->outputs, end > start ? x->dims + start : NULL,
                      end > start ? (size_t)(end - start) : 0);
    return true;
}

static bool infer_size(struct op_call *call)
{
    tensor_set_scalar(call->arena, call->outputs, tensor_element_count(call->scope, call->inputs[0]));
    return true;
}

#define RANGE(opset, types)                                                                                            \
    ROW("Range", .since = (opset), .summary = "[max(0, ceil((limit - start) / delta))]",                               \
        INPUTS({"start", types, PORT_SAME | PORT_ANY_RANK}, {"limit", types, PORT_SAME | PORT_ANY_RANK},               \
               {"delta", types, PORT_SAME | PORT_ANY_RANK}),                                                           \
        ATTRS({"stash_type", ATTR_DTYPE, DEFAULT(DTYPE_FLOAT32), .since = 27}), .infer = infer_range,                  \
        .memory = NO_GRADIENT | DTYPE_AS_DECLARED)

static const struct op_def create_ops[] = {
    {"Constant", .since = 1, .memory = RESIDENT, .summary = "The value of its one attribute.", .attrs = constant_attrs,
     .infer = infer_constant},
    {"ConstantOfShape", .since = 9, .summary = "The shape that the input holds, with the dtype of `value`.",
     INPUTS(INT64S("input")), ATTRS({"value", ATTR_TENSOR, .otherwise = "float32 0"}), .infer = infer_constant_of_shape,
     .memory = NO_GRADIENT | DTYPE_AS_DECLARED},
    {"EyeLike", .since = 9, .summary = "The shape of the input, which is a matrix.",
     INPUTS({"input", TYPES_NUMBER | TYPE(BOOL), PORT_ANY_RANK}),
     ATTRS({"dtype", ATTR_DTYPE, .otherwise = "the input's"}, {"k", ATTR_INT, DEFAULT(0)}), .infer = infer_eye_like,
     .memory = NO_GRADIENT | DTYPE_AS_DECLARED},
    RANGE(11, TYPES_RANGE),
    RANGE(27, TYPES_RANGE | TYPES_FLOAT),
    {"OneHot", .since = 9, .summary = "The shape of indices, with depth inserted at `axis`.",
     INPUTS({"indices", TYPES_OLD_NUMBER}, {"depth", TYPES_OLD_NUMBER, PORT_ANY_RANK}, {"values", 0, PORT_ANY_RANK}),
     OUTPUTS({"output", .like = 2}), ATTRS({"axis", ATTR_INT, DEFAULT(-1)}), .infer = infer_one_hot,
     .memory = NO_GRADIENT | DTYPE_AS_DECLARED},
    {"Shape", .since = 1, .summary = "A vector of the input's sizes.", INPUTS({"data", 0, PORT_ANY_RANK}),
     OUTPUTS({"shape", DTYPE_INT64}),
     ATTRS({"start", ATTR_INT, DEFAULT(0), .since = 15}, {"end", ATTR_INT, .otherwise = "the rank", .since = 15}),
     .infer = infer_shape, .memory = NO_GRADIENT | DTYPE_AS_DECLARED},
    {"Size", .since = 1, .summary = "A scalar: the number of elements.", INPUTS({"data", 0, PORT_ANY_RANK}),
     OUTPUTS({"size", DTYPE_INT64}), .infer = infer_size, .memory = NO_GRADIENT | DTYPE_AS_DECLARED},
    {0},
};

const struct op_family onnx_create_family = {"Constants and shapes as values", create_ops};
