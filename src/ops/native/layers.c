/* Normalising layers. */
#include "ops/native/native.h"
#include "ops/native/where.h"
#include "shape/reduce.h"

static bool prepare_layer(struct op_call *call)
{
    return nd4j_require_dtypes(call, 0, TYPES_FLOAT) && prepare_floating(call);
}

static bool prepare_batch_norm(struct op_call *call)
{
    return prepare_layer(call) && nd4j_require_one_dtype(call);
}

/* Every input after x has x's dims at the axes in `mask`. */
static bool normalise(struct op_call *call, uint64_t mask)
{
    const struct tensor *x = call->inputs[0];
    struct tensor weight = {0};
    shape_keep_axes(call->rule, x, mask, &weight);
    for (size_t i = 1; i < call->input_count; i++) {
        if (require_shape(call->rule, call->inputs[i], weight.dims, weight.rank))
            continue;
        return weight.rank == 1 && rule_suspect(call->rule, x, __builtin_ctzll(mask));
    }
    return infer_same_shape(call);
}

/* ND4J's gain and bias go along the channels, whatever the axes. Those are axis 1 or the last, by a flag that has no
 * attribute here, so either will do. */
static bool scale_nd4j_channels(struct op_call *call)
{
    const struct tensor *x = call->inputs[0], *gain = op_input(call, 1), *bias = op_input(call, 2);
    for (size_t i = 1; i < call->input_count; i++) {
        const struct tensor *vector = call->inputs[i];
        if (!vector || vector->rank == RANK_UNKNOWN)
            continue;
        if (!require_rank(call->rule, vector, 1) || !require_rank_between(call->rule, x, 1, MAX_RANK))
            return false;
        struct condition choices[] = {{vector->dims[0], REL_EQUAL, tensor_dim(x, -1)},
                                      {vector->dims[0], REL_EQUAL, x->dims[x->rank > 1]}};
        if (!dim_require_any(call->scope, choices, COUNT_OF(choices)))
            return rule_fail(call->rule, FAULT_DIM,
                             "under ND4J's rules, %T must be as long as axis 1 or the last axis of %T", vector, x);
    }
    return (!gain || !bias || require_same_shape(call->rule, gain, bias)) && infer_same_shape(call);
}

static bool infer_layer_norm(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    struct int_list axes = attr_ints(&call->attrs, "axes");
    const int64_t last = -1;
    if (!axes.given)
        axes = (struct int_list){&last, 1};
    uint64_t mask;
    return require_axes(call->rule, x, axes.items, axes.count, x->rank, &mask) &&
           (call->nd4j_rules ? scale_nd4j_channels(call) : normalise(call, mask));
}

static bool infer_batch_norm(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    int axis;
    return attr_axis(&call->attrs, "axis", x, &axis) && normalise(call, (uint64_t)1 << axis);
}

enum { OPTIONAL = PORT_OPTIONAL | PORT_ANY_RANK };

#define SOFTMAX(op_name, what)                                                                                         \
    .name = (op_name), .summary = what " along axis, in x's shape; integers and bool give float32",                    \
    INPUTS({"x", TYPES_NUMERIC}), ATTRS({"axis", ATTR_INT, DEFAULT(-1), .aliases = "dim"}), .prepare = prepare_layer,  \
    .infer = infer_along_axis

static const struct op_def ops[] = {
    {"where", "select",
     .summary = "x where cond is true and y elsewhere, broadcast and promoted. With cond alone, the int64 indices of "
                "its true elements: [count, rank]",
     INPUTS({"cond", TYPE(BOOL), PORT_ANY_RANK}, {"x", 0, OPTIONAL}, {"y", 0, OPTIONAL}),
     .prepare = prepare_native_where, .infer = infer_native_where, .memory = LIKE_WHERE},
    {SOFTMAX("softmax", "Exponentials that sum to 1"), .memory = LIKE_SOFTMAX},
    {SOFTMAX("log_softmax", "The logarithm of the softmax"), .memory = LIKE_SOFTMAX},
    {"layer_norm", .summary = "x normalised over axes; gain and bias have x's dims at those axes, in ascending order",
     INPUTS({"x", TYPES_NUMERIC}, {"gain", TYPES_NUMERIC, OPTIONAL}, {"bias", TYPES_NUMERIC, OPTIONAL}),
     ATTRS(AXES_ATTR(DEFAULT(-1)), {"epsilon", ATTR_REAL, DEFAULT_REAL(1e-5)}), .prepare = prepare_layer,
     .infer = infer_layer_norm, .record = record_native_layer_norm},
    {"batchnorm", .summary = "x normalised by given statistics; every other input is a vector as long as x's axis",
     INPUTS({"x", TYPES_NUMERIC}, {"mean", TYPES_NUMERIC, PORT_ANY_RANK}, {"variance", TYPES_NUMERIC, PORT_ANY_RANK},
            {"gamma", TYPES_NUMERIC, OPTIONAL}, {"beta", TYPES_NUMERIC, OPTIONAL}),
     ATTRS({"axis", ATTR_INT, DEFAULT(1)}, {"epsilon", ATTR_REAL, DEFAULT_REAL(1e-5)}), .prepare = prepare_batch_norm,
     .infer = infer_batch_norm, .record = record_native_batch_norm},
    {0},
};

const struct op_family native_layer_family = {"Layers", ops};
