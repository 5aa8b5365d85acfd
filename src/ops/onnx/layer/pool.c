#include "ops/onnx/layer/sliding.h"
#include "ops/onnx/memory.h"
#include "shape/reduce.h"

/* Gives x the rank that kernel_shape implies, and reads the window. */
static bool read_pool(struct op_call *call, const struct tensor **x, struct window *window)
{
    size_t rank = attr_ints(&call->attrs, "kernel_shape").count;
    if (rank == 0 || rank > MAX_RANK - 2) {
        rule_record_fault(call->rule, FAULT_ATTRIBUTE,
                          "kernel_shape has %z entries, but needs one for each spatial axis of %T", rank, *x);
        return false;
    }
    *x = tensor_with_rank(call->arena, *x, (int)rank + 2);
    return require_image_rank(call->rule, *x, (int)rank) && read_onnx_window(call, (int)rank, NULL, window);
}

bool infer_pool(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    struct window window = {.ceil_mode = read_flag(call, "ceil_mode")};
    int overhung_axis;
    if (!read_pool(call, &x, &window) || !shape_overhanging_pool(call->rule, x, &window, call->outputs, &overhung_axis))
        return false;
    if (overhung_axis >= 0)
        op_warn_nonconforming(call, "axis %d of %T is too small for the window; ONNX Runtime gives it the size %D",
                              overhung_axis, x, call->outputs->dims[overhung_axis]);
    if (call->output_count > 1)
        tensor_share_shape(&call->outputs[1], call->outputs);
    return true;
}

bool infer_global_pool(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    if (!require_rank_between(call->rule, x, 3, MAX_RANK) || !require_pooled_not_empty(call->rule, x))
        return false;
    uint64_t spatial =
        has_channels_last(call) ? all_axes(x->rank - 1) & ~all_axes(1) : all_axes(x->rank) & ~all_axes(2);
    shape_reduce(call->rule, x, spatial, true, call->outputs);
    return true;
}

static bool infer_max_unpool(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *x = call->inputs[0];
    struct tensor *out = call->outputs;
    struct window window = {.transposed = true, .may_be_empty = true};
    if (!read_pool(call, &x, &window) || !require_same_shape(rule, x, call->inputs[1]) ||
        !shape_window(rule, x, &window, x->dims[1], out))
        return false;
    if (!op_input(call, 2))
        return true;
    const struct tensor least = *out;
    if (!op_input_shape(call, 2, x->rank, &out->dims))
        return false;
    if (dim_require_at_most(call->scope, tensor_element_count(call->scope, &least),
                            tensor_element_count(call->scope, out)))
        return true;
    rule_record_fault(rule, FAULT_SIZE, "%T unpools to %S, which does not fit in the shape %S that %N gives", x,
                      least.dims, least.rank, out->dims, out->rank, call->inputs[2]);
    return rule_suspect(rule, x, EVERY_AXIS);
}

#define POOL_SUMMARY "`[N, C, *S]` gives `[N, C, *windows]`"

#define MAX_POOL(version, types)                                                                                       \
    ROW("MaxPool", .since = (version), .summary = POOL_SUMMARY ", and indices of that shape",                          \
        INPUTS({"X", types, PORT_ANY_RANK}), OUTPUTS({"Y"}, {"Indices", DTYPE_INT64, PORT_OPTIONAL}),                  \
        ATTRS(POOL_ATTRS, {"dilations", ATTR_INTS, .otherwise = "1s", .since = 10},                                    \
              {"ceil_mode", ATTR_INT, DEFAULT(0), .since = 10}, {"storage_order", ATTR_INT, DEFAULT(0)}),              \
        .infer = infer_pool, .record = record_pool_of_maxima, .memory = LIKE_MAX_POOL)

#define AVERAGE_POOL(version, types)                                                                                   \
    ROW("AveragePool", .since = (version), .summary = POOL_SUMMARY, INPUTS({"X", types, PORT_ANY_RANK}),               \
        ATTRS(POOL_ATTRS, {"dilations", ATTR_INTS, .otherwise = "1s", .since = 19},                                    \
              {"ceil_mode", ATTR_INT, DEFAULT(0), .since = 10},                                                        \
              {"count_include_pad", ATTR_BOOL, DEFAULT(0), .since = 7}),                                               \
        .infer = infer_pool, .memory = LIKE_AVG_POOL)

#define LP_POOL(version, types)                                                                                        \
    ROW("LpPool", .since = (version), .summary = POOL_SUMMARY, INPUTS({"X", types, PORT_ANY_RANK}),                    \
        ATTRS(POOL_ATTRS, {"dilations", ATTR_INTS, .otherwise = "1s", .since = 18},                                    \
              {"ceil_mode", ATTR_INT, DEFAULT(0), .since = 18}, {"p", ATTR_REAL, DEFAULT(2)}),                         \
        .infer = infer_pool, .record = record_pool_of_powers)

#define GLOBAL_POOL(name, version, types)                                                                              \
    name, .since = (version), .summary = "`[N, C, *S]` gives `[N, C, *1s]`", INPUTS({"X", types}),                     \
          .infer = infer_global_pool

#define MAX_UNPOOL(version, types)                                                                                     \
    ROW("MaxUnpool", .since = (version), .summary = "The shape before `MaxPool`, or output_shape",                     \
        INPUTS({"X", types, PORT_ANY_RANK}, {"I", TYPE(INT64), PORT_ANY_RANK},                                         \
               {"output_shape", TYPE(INT64), PORT_OPTIONAL | PORT_ANY_RANK}),                                          \
        ATTRS({"kernel_shape", ATTR_INTS, .required = true}, STEP_ATTRS), .infer = infer_max_unpool,                   \
        .memory = LIKE_GATHER)

static const struct op_def rows[] = {
    {"MaxPool", .since = 1, .summary = POOL_SUMMARY, INPUTS({"X", TYPES_IEEE, PORT_ANY_RANK}), ATTRS(POOL_ATTRS),
     .infer = infer_pool, .memory = LIKE_MAX_POOL},
    MAX_POOL(8, TYPES_IEEE),
    MAX_POOL(12, TYPES_IEEE | TYPES_BYTE),
    MAX_POOL(22, TYPES_FLOAT | TYPES_BYTE),
    AVERAGE_POOL(1, TYPES_IEEE),
    AVERAGE_POOL(22, TYPES_FLOAT),
    LP_POOL(1, TYPES_IEEE),
    LP_POOL(22, TYPES_FLOAT),
    {GLOBAL_POOL("GlobalMaxPool", 1, TYPES_IEEE), .memory = LIKE_MAX_POOL},
    {GLOBAL_POOL("GlobalMaxPool", 22, TYPES_FLOAT), .memory = LIKE_MAX_POOL},
    {GLOBAL_POOL("GlobalAveragePool", 1, TYPES_IEEE), .memory = LIKE_MEAN},
    {GLOBAL_POOL("GlobalAveragePool", 22, TYPES_FLOAT), .memory = LIKE_MEAN},
    {GLOBAL_POOL("GlobalLpPool", 1, TYPES_IEEE), ATTRS({"p", ATTR_REAL, DEFAULT(2)}), .memory = LIKE_NORM},
    {GLOBAL_POOL("GlobalLpPool", 22, TYPES_FLOAT), ATTRS({"p", ATTR_INT, DEFAULT(2)}), .memory = LIKE_NORM},
    MAX_UNPOOL(9, TYPES_IEEE),
    MAX_UNPOOL(22, TYPES_FLOAT),
    {0},
};

const struct op_family onnx_pool_family = {"Pools", rows};
