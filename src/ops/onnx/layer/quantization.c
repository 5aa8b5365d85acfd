#include "ops/onnx/layer/quantization.h"
#include "ops/onnx/memory.h"

enum { PER_TENSOR_VERSION = 10 };

static bool has_output_dtype(const struct op_call *call)
{
    const struct attr_value *value = attr_find(&call->attrs, "output_dtype");
    /* 0 is ONNX's way to leave it out. */
    return value && !(value->kind == VALUE_INT && value->integer == 0);
}

bool prepare_quantize(struct op_call *call)
{
    const struct tensor *zero_point = op_input(call, 2);
    if (!has_output_dtype(call)) {
        call->outputs->dtype = zero_point ? zero_point->dtype : DTYPE_UINT8;
        return true;
    }
    return set_output_dtype(call, 0, "output_dtype", call->def->inputs[2].types) &&
           (!zero_point || require_dtype(call->rule, zero_point, (dtype_set)1 << call->outputs->dtype));
}

static bool prepare_dequantize(struct op_call *call)
{
    return !has_output_dtype(call) || set_output_dtype(call, 0, "output_dtype", TYPES_NARROW_FLOAT);
}

static bool check_blocks(struct op_call *call, int axis, dim block_size)
{
    const struct tensor *x = call->inputs[0];
    dim dims[MAX_RANK];
    memcpy(dims, x->dims, (size_t)x->rank * sizeof(dim));
    dims[axis] = dim_ceil_div(call->scope, dims[axis], block_size);
    return require_shape(call->rule, call->inputs[1], dims, x->rank) &&
           require_shape(call->rule, op_input(call, 2), dims, x->rank);
}

static bool check_scales(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *x = call->inputs[0], *scale = call->inputs[1], *zero_point = op_input(call, 2);
    dim block_size = dim_of(attr_int(&call->attrs, "block_size"));
    if (block_size.offset < 0)
        return rule_fail(rule, FAULT_ATTRIBUTE, "block_size is %D, but cannot be negative", block_size);
    if (scale->rank == RANK_UNKNOWN)
        return true;
    /* A scale for the whole tensor makes no use of the axis, which then need not exist. */
    int64_t given = attr_int(&call->attrs, "axis");
    bool is_lone = scale->rank == 0 || (scale->rank == 1 && dim_is(scale->dims[0], 1));
    if (scale->rank == 1 && (given < -x->rank || given >= x->rank))
        is_lone = dim_equal(call->scope, scale->dims[0], dim_of(1)) != NO;
    if (is_lone && block_size.offset == 0)
        return require_scale(rule, scale, dim_of(1)) && require_scale(rule, zero_point, dim_of(1));
    int axis;
    if (!require_axis(rule, x, given, x->rank, &axis))
        return false;
    if (block_size.offset > 0)
        return check_blocks(call, axis, block_size);
    if (call->def->since == PER_TENSOR_VERSION && dim_equal(call->scope, scale->dims[0], dim_of(1)) == NO)
        op_warn_nonconforming(call, "a scale for each channel came with opset 13; ONNX Runtime applies %T along axis 1",
                              scale);
    return require_scale(rule, scale, x->dims[axis]) && require_same_shape(rule, scale, zero_point);
}

bool infer_quantization(struct op_call *call)
{
    return check_scales(call) && infer_same_shape(call);
}

static bool infer_dynamic_quantize(struct op_call *call)
{
    tensor_new_shape(call->arena, &call->outputs[1], 0);
    tensor_new_shape(call->arena, &call->outputs[2], 0);
    return infer_same_shape(call);
}

#define TYPES_QUANTIZED_19 (TYPES_BYTE | TYPES_FLOAT8)
#define TYPES_QUANTIZED (TYPES_BYTE | TYPES_SHORT | TYPES_TINY_INTEGER | (TYPES_TINY_FLOAT & ~TYPE(FLOAT8E8M0)))
#define TYPES_UNQUANTIZED (TYPES_NARROW_FLOAT | TYPE(INT32))
#define SCALE_ATTRS ROW("axis", ATTR_INT, DEFAULT(1), .since = 13), ROW("block_size", ATTR_INT, DEFAULT(0), .since = 21)

#define QUANTIZE(version, types, scale_types, scale_flags, quantized_types)                                            \
    ROW("QuantizeLinear", .since = (version),                                                                          \
        .summary = "The input's shape, in the dtype of y_zero_point or output_dtype, else `uint8`",                    \
        INPUTS({"x", types, PORT_SAME}, {"y_scale", scale_types, scale_flags},                                         \
               {"y_zero_point", quantized_types, PORT_OPTIONAL | PORT_ANY_RANK}),                                      \
        ATTRS(SCALE_ATTRS, {"saturate", ATTR_BOOL, DEFAULT(1), .since = 19},                                           \
              {"output_dtype", ATTR_DTYPE, .since = 21, .lenient = true},                                              \
              {"precision", ATTR_INT, DEFAULT(0), .since = 23}),                                                       \
        .prepare = prepare_quantize, .infer = infer_quantization, .record = record_inference_only)

#define DEQUANTIZE(version, types, scale_types)                                                                        \
    ROW("DequantizeLinear", .since = (version),                                                                        \
        .summary = "The input's shape, in output_dtype, else the dtype of x_scale",                                    \
        INPUTS({"x", (types) | TYPE(INT32), PORT_SAME}, {"x_scale", scale_types, PORT_ANY_RANK},                       \
               {"x_zero_point", (types) | TYPE(INT32), PORT_SAME | PORT_OPTIONAL | PORT_ANY_RANK}),                    \
        OUTPUTS({"y", .like = 1}), ATTRS(SCALE_ATTRS, {"output_dtype", ATTR_DTYPE, .since = 23, .lenient = true}),     \
        .prepare = prepare_dequantize, .infer = infer_quantization, .memory = LIKE_NEG | NO_GRADIENT)

static const struct op_def rows[] = {
    QUANTIZE(10, TYPE(FLOAT32) | TYPE(INT32), TYPE(FLOAT32), PORT_ANY_RANK, TYPES_BYTE),
    QUANTIZE(13, TYPE(FLOAT32) | TYPE(INT32), TYPE(FLOAT32), PORT_ANY_RANK, TYPES_BYTE),
    QUANTIZE(19, TYPES_UNQUANTIZED, TYPES_UNQUANTIZED, PORT_SAME | PORT_ANY_RANK, TYPES_QUANTIZED_19),
    QUANTIZE(21, TYPES_UNQUANTIZED, TYPES_UNQUANTIZED, PORT_SAME | PORT_ANY_RANK, TYPES_QUANTIZED),
    QUANTIZE(23, TYPES_UNQUANTIZED, TYPES_UNQUANTIZED | TYPE(FLOAT8E8M0), PORT_ANY_RANK, TYPES_QUANTIZED),
    DEQUANTIZE(10, TYPES_BYTE, TYPE(FLOAT32)),
    DEQUANTIZE(13, TYPES_BYTE, TYPE(FLOAT32)),
    DEQUANTIZE(19, TYPES_QUANTIZED_19, TYPES_NARROW_FLOAT),
    DEQUANTIZE(21, TYPES_QUANTIZED, TYPES_NARROW_FLOAT | TYPE(FLOAT8E8M0)),
    {"DynamicQuantizeLinear", .since = 11,
     .summary = "The input's shape in `uint8`, with a scalar scale and zero point",
     INPUTS({"x", TYPE(FLOAT32), PORT_ANY_RANK}),
     OUTPUTS({"y", DTYPE_UINT8}, {"y_scale", DTYPE_FLOAT32}, {"y_zero_point", DTYPE_UINT8}),
     .infer = infer_dynamic_quantize, .record = record_inference_only},
    {0},
};

const struct op_family onnx_quantization_family = {"Quantisation", rows};
