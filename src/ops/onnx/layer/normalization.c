#include "ops/onnx/layer/normalization.h"

#include "ops/onnx/memory.h"
#include "shape/reduce.h"

static bool infer_lp_normalization(struct op_call *call)
{
    int64_t order = attr_int(&call->attrs, "p");
    if (order != 1 && order != 2)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "p is %L, but must be 1 or 2", order);
    return infer_along_axis(call) &&
           require_size_at_least(call->rule, call->inputs[0], (int)attr_int(&call->attrs, "axis"), dim_of(1),
                                 "to be normalised");
}

static bool require_batch_statistics(struct op_call *call, const struct tensor *statistics)
{
    const struct tensor *x = call->inputs[0];
    if (x->rank == 1)
        return require_shape(call->rule, statistics, DIMS(dim_of(1)));
    if (call->opset < 9 && !read_flag(call, "spatial"))
        return require_shape(call->rule, statistics, x->dims + 1, x->rank - 1);
    return require_per_channel(call->rule, statistics, x, false);
}

static bool prepare_batch_normalization(struct op_call *call)
{
    if (call->opset == 14 && !require_same_dtype(call->rule, call->inputs[0], call->inputs[1]))
        return false;
    if ((wants_output(call, 1) || wants_output(call, 2)) && !attr_bool(&call->attrs, "training_mode"))
        return rule_fail(call->rule, FAULT_ARITY, "the running statistics are outputs only with training_mode");
    return true;
}

static bool infer_batch_normalization(struct op_call *call)
{
    if (!require_rank_between(call->rule, call->inputs[0], 1, MAX_RANK))
        return false;
    for (size_t i = 1; i <= 4; i++)
        if (!require_batch_statistics(call, call->inputs[i]))
            return false;
    for (size_t i = 1; i < call->output_count; i++)
        tensor_share_shape(&call->outputs[i], call->inputs[3]);
    return infer_same_shape(call);
}

static bool normalize_channels(struct op_call *call, int least_rank, bool channels_last)
{
    const struct tensor *x = call->inputs[0];
    return require_rank_between(call->rule, x, least_rank, MAX_RANK) &&
           require_per_channel(call->rule, call->inputs[1], x, channels_last) &&
           require_per_channel(call->rule, call->inputs[2], x, channels_last) && infer_same_shape(call);
}

static bool infer_instance_normalization(struct op_call *call)
{
    return normalize_channels(call, 3, false);
}

static bool read_groups(struct op_call *call, const char *name, bool channels_last, dim *groups)
{
    const struct tensor *x = call->inputs[0];
    return attr_count(&call->attrs, name, groups) && require_rank_between(call->rule, x, 2, MAX_RANK) &&
           require_size_multiple(call->rule, x, channels_last ? -1 : 1, *groups, "(the number of groups)");
}

bool normalize_groups(struct op_call *call, const char *name, bool channels_last)
{
    dim groups;
    return normalize_channels(call, 2, channels_last) && read_groups(call, name, channels_last, &groups);
}

/* The runtime flattens a scale or a bias, and then broadcasts it. */
static bool check_group_parameter(struct op_call *call, const struct tensor *parameter, dim count)
{
    if (parameter->rank == RANK_UNKNOWN)
        return true;
    dim elements = tensor_element_count(call->scope, parameter);
    const struct condition choices[] = {{elements, REL_EQUAL, count}, {elements, REL_EQUAL, dim_of(1)}};
    if (!dim_require_any(call->scope, choices, COUNT_OF(choices))) {
        if (call->opset >= 21)
            return require_per_channel(call->rule, parameter, call->inputs[0], false);
        return require_shape(call->rule, parameter, &count, 1);
    }
    if (parameter->rank != 1 || dim_equal(call->scope, elements, count) == NO)
        op_warn_nonconforming(call, "%T should have the shape %S", parameter, &count, 1);
    return true;
}

static bool infer_group_normalization(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    dim groups;
    if (!read_groups(call, "num_groups", false, &groups) || !require_filled_from(call->rule, x, 0))
        return false;
    dim count = call->opset >= 21 ? x->dims[1] : groups;
    return check_group_parameter(call, call->inputs[1], count) && check_group_parameter(call, call->inputs[2], count) &&
           infer_same_shape(call);
}

/* The outputs after the first are statistics, and stash_type matters only to them. */
static bool prepare_statistics(struct op_call *call)
{
    for (size_t i = 1; i < call->output_count; i++)
        if (wants_output(call, i) && !set_output_dtype(call, i, "stash_type", TYPES_FLOAT))
            return false;
    if (attr_find(&call->attrs, "stash_type") && attr_dtype(&call->attrs, "stash_type") == DTYPE_UNKNOWN)
        op_warn_nonconforming(call, "stash_type is no dtype; ONNX Runtime does without it");
    return true;
}

static bool infer_layer_normalization(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    int axis;
    if (!attr_axis(&call->attrs, "axis", call->inputs[0], &axis) || !require_filled_from(call->rule, x, axis))
        return false;
    for (size_t i = 1; i < call->input_count; i++)
        if (!require_broadcasts_to(call->rule, call->inputs[i], x))
            return need_shape(call->rule, call->inputs[i], x->dims + axis, x->rank - axis);
    for (size_t i = 1; i < call->output_count; i++)
        shape_reduce(call->rule, x, all_axes(x->rank) & ~all_axes(axis), true, &call->outputs[i]);
    return infer_same_shape(call);
}

static bool infer_mean_variance_normalization(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    struct int_list axes = attr_ints(&call->attrs, "axes");
    if (!require_rank_between(call->rule, x, 1, MAX_RANK))
        return false;
    bool lacks_axis = !axes.given && x->rank < 4;
    for (size_t i = 0; i < axes.count; i++)
        lacks_axis |= axes.items[i] < -x->rank || axes.items[i] >= x->rank;
    if (lacks_axis)
        op_warn_nonconforming(call, "%T lacks one of the axes; ONNX Runtime skips it", x);
    return infer_same_shape(call);
}

static bool infer_lrn(struct op_call *call)
{
    dim size;
    return attr_count(&call->attrs, "size", &size) && require_rank_between(call->rule, call->inputs[0], 3, MAX_RANK) &&
           infer_same_shape(call);
}

bool drop_out(struct op_call *call, size_t ratio_index)
{
    tensor_share_shape(&call->outputs[1], call->inputs[0]);
    return require_scalar_inputs(call, ratio_index, ratio_index + 1) && infer_same_shape(call);
}

static bool infer_dropout(struct op_call *call)
{
    return drop_out(call, 1);
}

#define SAME_SHAPE "The input's shape"
#define EPSILON ROW("epsilon", ATTR_REAL, DEFAULT_REAL(1e-5))
#define STASH_TYPE ROW("stash_type", ATTR_DTYPE, DEFAULT(DTYPE_FLOAT32), .lenient = true)
#define CONSUMED_INPUTS ROW("consumed_inputs", ATTR_INTS, .until = 6)
#define LAYER_NORM_ATTRS ATTRS({"axis", ATTR_INT, DEFAULT(-1)}, EPSILON, STASH_TYPE)

#define SOFTMAX(name, version, types, default_axis)                                                                    \
    ROW(name, .since = (version), .summary = SAME_SHAPE, INPUTS({"input", types}),                                     \
        ATTRS({"axis", ATTR_INT, DEFAULT(default_axis)}), .infer = infer_along_axis, .memory = LIKE_SOFTMAX)

#define INSTANCE_NORMALIZATION(version, types)                                                                         \
    ROW("InstanceNormalization", .since = (version), .summary = "`[N, C, *S]` keeps its shape; the others are `[C]`",  \
        INPUTS({"input", types, PORT_SAME}, {"scale", types, PORT_SAME | PORT_ANY_RANK},                               \
               {"B", types, PORT_SAME | PORT_ANY_RANK}),                                                               \
        ATTRS(EPSILON, CONSUMED_INPUTS), .infer = infer_instance_normalization, .memory = DTYPE_OF_FIRST,              \
        .record = record_group_normalization)

#define GROUP_NORMALIZATION(version, parameter_shape)                                                                  \
    ROW("GroupNormalization", .since = (version),                                                                      \
        .summary = "`[N, C, *S]` keeps its shape; the others are " parameter_shape,                                    \
        INPUTS({"X", TYPES_FLOAT, PORT_SAME}, {"scale", TYPES_FLOAT, PORT_SAME | PORT_ANY_RANK},                       \
               {"bias", TYPES_FLOAT, PORT_SAME | PORT_ANY_RANK}),                                                      \
        ATTRS({"num_groups", ATTR_INT, .required = true}, EPSILON,                                                     \
              {"stash_type", ATTR_DTYPE, DEFAULT(DTYPE_FLOAT32), .since = 21}),                                        \
        .infer = infer_group_normalization, .memory = AUTOCAST_FLOAT32, .record = record_group_normalization)

#define LP_NORMALIZATION(version, types)                                                                               \
    ROW("LpNormalization", .since = (version), .summary = SAME_SHAPE, INPUTS({"input", types}),                        \
        ATTRS({"axis", ATTR_INT, DEFAULT(-1)}, {"p", ATTR_INT, DEFAULT(2)}), .infer = infer_lp_normalization,          \
        .memory = LIKE_LOG | BACKWARD_SCRATCH)

#define MEAN_VARIANCE_NORMALIZATION(version, types)                                                                    \
    ROW("MeanVarianceNormalization", .since = (version), .summary = SAME_SHAPE, INPUTS({"X", types}),                  \
        ATTRS({"axes", ATTR_INTS, .otherwise = "[0, 2, 3]", .since = 9},                                               \
              {"across_channels", ATTR_BOOL, DEFAULT(0), .until = 9},                                                  \
              {"normalize_variance", ATTR_BOOL, DEFAULT(1), .until = 9}),                                              \
        .infer = infer_mean_variance_normalization, .record = record_composed_norm)

#define LRN(version, types)                                                                                            \
    ROW("LRN", .since = (version), .summary = "`[N, C, *S]` keeps its shape", INPUTS({"X", types}),                    \
        ATTRS({"size", ATTR_INT, .required = true}, {"alpha", ATTR_REAL, DEFAULT_REAL(0.0001)},                        \
              {"beta", ATTR_REAL, DEFAULT_REAL(0.75)}, {"bias", ATTR_REAL, DEFAULT(1)}),                               \
        .infer = infer_lrn, .record = record_composed_norm)

#define DROPOUT_ROW(version, mask_dtype)                                                                               \
    "Dropout", .since = (version), .summary = SAME_SHAPE ", and a mask of that shape",                                 \
               OUTPUTS({"output"}, {"mask", mask_dtype, PORT_OPTIONAL}), .infer = infer_dropout,                       \
               .record = record_onnx_dropout

#define DROPOUT(version, types, ratio_types)                                                                           \
    ROW(DROPOUT_ROW(version, DTYPE_BOOL),                                                                              \
        INPUTS({"data", types}, {"ratio", ratio_types, PORT_OPTIONAL | PORT_ANY_RANK},                                 \
               {"training_mode", TYPE(BOOL), PORT_OPTIONAL | PORT_ANY_RANK}),                                          \
        ATTRS({"seed", ATTR_INT}))

static const struct op_def rows[] = {
    SOFTMAX("Softmax", 1, TYPES_IEEE, 1),
    SOFTMAX("Softmax", 13, TYPES_FLOAT, -1),
    SOFTMAX("LogSoftmax", 1, TYPES_IEEE, 1),
    SOFTMAX("LogSoftmax", 13, TYPES_FLOAT, -1),
    SOFTMAX("Hardmax", 1, TYPES_IEEE, 1),
    SOFTMAX("Hardmax", 13, TYPES_FLOAT, -1),
    {"BatchNormalization", .since = 1, .summary = "`[N, C, *S]` keeps its shape; the others are `[C]`",
     INPUTS({"X", TYPES_IEEE, PORT_SAME}, {"scale", TYPES_IEEE, PORT_SAME | PORT_ANY_RANK},
            {"B", TYPES_IEEE, PORT_SAME | PORT_ANY_RANK}, {"mean", TYPES_IEEE, PORT_SAME | PORT_ANY_RANK},
            {"var", TYPES_IEEE, PORT_SAME | PORT_ANY_RANK}),
     OUTPUTS({"Y"}, {"mean", .flags = PORT_OPTIONAL}, {"var", .flags = PORT_OPTIONAL},
             {"saved_mean", .flags = PORT_OPTIONAL}, {"saved_var", .flags = PORT_OPTIONAL}),
     ATTRS(EPSILON, {"momentum", ATTR_REAL, DEFAULT_REAL(0.9)}, {"spatial", ATTR_INT, DEFAULT(1), .until = 9},
           {"is_test", ATTR_BOOL, DEFAULT(0), .until = 7}, CONSUMED_INPUTS),
     .infer = infer_batch_normalization, .record = record_batch_normalization},
    {"BatchNormalization", .since = 14, .summary = "`[N, C, *S]` keeps its shape; the others are `[C]`",
     INPUTS({"X", TYPES_FLOAT}, {"scale", TYPES_FLOAT, PORT_SAME | PORT_ANY_RANK},
            {"B", TYPES_FLOAT, PORT_SAME | PORT_ANY_RANK}, {"input_mean", TYPES_FLOAT, PORT_SAME_2 | PORT_ANY_RANK},
            {"input_var", TYPES_FLOAT, PORT_SAME_2 | PORT_ANY_RANK}),
     OUTPUTS({"Y"}, {"running_mean", .flags = PORT_OPTIONAL, .like = 3},
             {"running_var", .flags = PORT_OPTIONAL, .like = 3}),
     ATTRS(EPSILON, {"momentum", ATTR_REAL, DEFAULT_REAL(0.9)}, {"training_mode", ATTR_BOOL, DEFAULT(0)}),
     .prepare = prepare_batch_normalization, .infer = infer_batch_normalization, .record = record_batch_normalization},
    INSTANCE_NORMALIZATION(1, TYPES_IEEE),
    INSTANCE_NORMALIZATION(22, TYPES_FLOAT),
    GROUP_NORMALIZATION(18, "`[num_groups]`"),
    GROUP_NORMALIZATION(21, "`[C]`"),
    {"LayerNormalization", .since = 1,
     .summary = SAME_SHAPE "; the statistics have 1s from axis on. Before opset 17 it is ONNX Runtime's",
     INPUTS({"X", TYPES_FLOAT}, {"Scale", TYPES_FLOAT, PORT_SAME | PORT_ANY_RANK},
            {"B", TYPES_FLOAT, PORT_SAME | PORT_OPTIONAL | PORT_ANY_RANK}),
     OUTPUTS({"Y", .like = 1}, {"Mean", DTYPE_FLOAT32, PORT_OPTIONAL}, {"InvStdDev", DTYPE_FLOAT32, PORT_OPTIONAL}),
     LAYER_NORM_ATTRS, .prepare = prepare_statistics, .infer = infer_layer_normalization, .memory = AUTOCAST_FLOAT32,
     .record = record_layer_normalization},
    {"LayerNormalization", .since = 17, .summary = SAME_SHAPE "; the statistics have 1s from axis on",
     INPUTS({"X", TYPES_FLOAT, PORT_SAME}, {"Scale", TYPES_FLOAT, PORT_SAME | PORT_ANY_RANK},
            {"B", TYPES_FLOAT, PORT_SAME | PORT_OPTIONAL | PORT_ANY_RANK}),
     OUTPUTS({"Y"}, {"Mean", DTYPE_FLOAT32, PORT_OPTIONAL}, {"InvStdDev", DTYPE_FLOAT32, PORT_OPTIONAL}),
     LAYER_NORM_ATTRS, .prepare = prepare_statistics, .infer = infer_layer_normalization, .memory = AUTOCAST_FLOAT32,
     .record = record_layer_normalization},
    {"RMSNormalization", .since = 23, .summary = SAME_SHAPE ", in the dtype of scale",
     INPUTS({"X", TYPES_FLOAT}, {"scale", TYPES_FLOAT, PORT_ANY_RANK}), OUTPUTS({"Y", .like = 1}), LAYER_NORM_ATTRS,
     .prepare = prepare_statistics, .infer = infer_layer_normalization, .record = record_layer_normalization},
    {"SimplifiedLayerNormalization", .since = 1, .summary = "ONNX Runtime's form of `RMSNormalization`",
     INPUTS({"X", TYPES_FLOAT}, {"scale", TYPES_FLOAT, PORT_ANY_RANK}),
     OUTPUTS({"Y", .like = 1}, {"inv_std_var", DTYPE_FLOAT32, PORT_OPTIONAL}), LAYER_NORM_ATTRS,
     .prepare = prepare_statistics, .infer = infer_layer_normalization, .record = record_layer_normalization},
    LP_NORMALIZATION(1, TYPES_IEEE),
    LP_NORMALIZATION(22, TYPES_FLOAT),
    MEAN_VARIANCE_NORMALIZATION(1, TYPES_IEEE),
    MEAN_VARIANCE_NORMALIZATION(13, TYPES_FLOAT),
    LRN(1, TYPES_IEEE),
    LRN(13, TYPES_FLOAT),
    {DROPOUT_ROW(1, DTYPE_UNKNOWN), INPUTS({"data", TYPES_IEEE}),
     ATTRS({"ratio", ATTR_REAL, DEFAULT_REAL(0.5)}, {"is_test", ATTR_BOOL, DEFAULT(0), .until = 7}, CONSUMED_INPUTS)},
    {DROPOUT_ROW(10, DTYPE_BOOL), INPUTS({"data", TYPES_IEEE}), ATTRS({"ratio", ATTR_REAL, DEFAULT_REAL(0.5)})},
    DROPOUT(12, TYPES_IEEE, TYPES_IEEE),
    DROPOUT(13, TYPES_FLOAT, TYPES_IEEE),
    DROPOUT(22, TYPES_FLOAT | TYPES_FLOAT8, TYPES_FLOAT | TYPES_FLOAT8),
    {0},
};

const struct op_family onnx_normalization_family = {"Normalisation and dropout", rows};
