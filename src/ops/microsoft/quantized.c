#include "ops/microsoft/microsoft.h"
#include "ops/onnx/layer/normalization.h"
#include "ops/onnx/layer/quantization.h"
#include "ops/onnx/layer/recurrent.h"
#include "ops/onnx/layer/reduction.h"
#include "shape/arrange.h"
#include "shape/select.h"

static bool infer_unary(struct op_call *call)
{
    return require_scalar_inputs(call, 1, 4) && infer_same_shape(call);
}

static bool infer_softmax(struct op_call *call)
{
    return require_scalar_inputs(call, 1, 4) && infer_along_axis(call);
}

static bool infer_mean(struct op_call *call)
{
    return require_scalar_inputs(call, 1, 4) && infer_reduce_by_attribute(call);
}

static bool infer_binary(struct op_call *call)
{
    return require_scalar_inputs(call, 1, 2) && require_scalar_inputs(call, 4, 7) &&
           shape_broadcast(call->rule, (const struct tensor *[]){call->inputs[0], call->inputs[3]}, 2, call->outputs);
}

static bool infer_integer_product(struct op_call *call)
{
    return require_scalar_inputs(call, 1, 1) && require_scalar_inputs(call, 3, 3) &&
           shape_broadcast(call->rule, (const struct tensor *[]){call->inputs[0], call->inputs[2]}, 2, call->outputs);
}

static bool infer_where(struct op_call *call)
{
    return require_scalar_inputs(call, 2, 3) && require_scalar_inputs(call, 5, 8) &&
           shape_broadcast(call->rule, (const struct tensor *[]){call->inputs[0], call->inputs[1], call->inputs[4]}, 3,
                           call->outputs);
}

static bool infer_concat(struct op_call *call)
{
    size_t count = (call->input_count - 2) / 3;
    if ((call->input_count - 2) % 3 != 0)
        return rule_fail(call->rule, FAULT_ARITY, "each tensor must be followed by its scale and its zero point");
    const struct tensor **parts = ARENA_ARRAY(call->arena, const struct tensor *, count);
    for (size_t i = 0, index = 2; i < count; i++, index += 3) {
        parts[i] = call->inputs[index];
        if (!require_same_dtype(call->rule, call->inputs[1], parts[i]) ||
            !require_scalar_inputs(call, index + 1, index + 2))
            return false;
    }
    if (!require_scalar_inputs(call, 0, 1) ||
        !shape_concat(call->rule, parts, count, attr_int(&call->attrs, "axis"), call->outputs))
        return false;
    call->outputs->contents = CONTENTS_NONE;
    return true;
}

/* The last four inputs have an entry for each direction, or one for each column of each. */
static bool infer_quantized_lstm(struct op_call *call)
{
    const struct tensor *weights = call->inputs[1];
    if (!infer_recurrent(call))
        return false;
    dim directions = call->outputs->dims[1], columns = weights->rank == 3 ? weights->dims[2] : dim_unknown();
    for (size_t index = 8; index < 12; index++) {
        const struct tensor *scale = call->inputs[index];
        if (!require_shape(call->rule, scale, (const dim[]){directions, columns}, scale->rank == 2 ? 2 : 1))
            return false;
    }
    return true;
}

/* Small floats have no zero point. They may have one scale for a whole axis, or share it along the others. */
static bool check_float_scales(struct op_call *call, const struct tensor *table, int axis)
{
    dim block_size, blocks = dim_of(1);
    if (op_input(call, 3))
        return rule_fail(call->rule, FAULT_ARITY, "%Y data takes no zero_points", call->inputs[0]->dtype);
    if (attr_int(&call->attrs, "block_size") != 0) {
        if (!read_block_size(call, &block_size))
            return false;
        blocks = dim_ceil_div(call->scope, table->dims[axis], block_size);
    }
    const struct tensor *scales = call->inputs[2];
    dim *dims = arena_copy(call->arena, table->dims, (size_t)table->rank * sizeof(dim));
    dims[axis] = blocks;
    return take_rank(call->rule, &scales, table->rank) &&
           require_size(call->rule, scales, axis, blocks, "(the number of blocks)") &&
           require_stretches_to(call->rule, scales, "the blocks", dims, table->rank);
}

static bool check_integer_scales(struct op_call *call, const struct tensor *table, int axis)
{
    dim block_size;
    if (!read_block_size(call, &block_size))
        return false;
    dim *blocks = arena_copy(call->arena, table->dims, (size_t)table->rank * sizeof(dim));
    blocks[axis] = dim_ceil_div(call->scope, blocks[axis], block_size);
    return require_shape(call->rule, call->inputs[2], blocks, table->rank);
}

/* Bytes may each pack several elements of the last axis. */
static bool infer_gather_blocks(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *data = call->inputs[0];
    struct tensor table = {.name = data->name, .id = data->id};
    int axis;
    if (!attr_axis(&call->attrs, "quantize_axis", data, &axis))
        return false;
    dim *dims = shape_copy(rule, data, &table);
    if (data->dtype == DTYPE_UINT8) {
        dim bits, *last = &dims[data->rank - 1];
        if (!attr_count(&call->attrs, "bits", &bits))
            return false;
        bool fills_bytes = 8 % bits.offset == 0 || knows_mode(call, "bits", 8, 8);
        *last = fills_bytes ? dim_mul_int(call->scope, *last, 8 / bits.offset) : dim_unknown();
    }
    return (dtype_in(data->dtype, TYPES_TINY_FLOAT) ? check_float_scales(call, &table, axis)
                                                    : check_integer_scales(call, &table, axis)) &&
           shape_gather(rule, &table, call->inputs[1], attr_int(&call->attrs, "gather_axis"), call->outputs);
}

#define OPERAND(name, flags) ROW(name, TYPES_BYTE, PORT_SAME | (flags)), SCALES(name)
#define SCALES(name)                                                                                                   \
    SCALE(name "_scale"), ROW(name "_zero_point", TYPES_BYTE, PORT_SAME | PORT_OPTIONAL | PORT_ANY_RANK)
#define UNARY(name)                                                                                                    \
    name, .since = 1, .summary = "The input's shape", INPUTS(OPERAND("X", PORT_ANY_RANK), SCALES("Y")),                \
          .infer = infer_unary
#define BINARY(name)                                                                                                   \
    ROW(name, .since = 1, .summary = "A and B broadcast together",                                                     \
        INPUTS(OPERAND("A", 0), OPERAND("B", 0), SCALES("C")), .infer = infer_binary, .record = record_inference_only)
#define TYPES_QUANTIZED (TYPES_BYTE | TYPES_SHORT | TYPE(INT4) | TYPE(UINT4))
#define TYPES_TABLE (TYPE(INT4) | TYPE(UINT4) | TYPE(UINT8))

static const struct op_def rows[] = {
    {"QuantizeLinear", .since = 1, .summary = "As ONNX's, with 16-bit and 4-bit results at any opset",
     INPUTS({"x", TYPES_FLOAT, PORT_SAME}, FLOATS("y_scale"),
            {"y_zero_point", TYPES_QUANTIZED, PORT_OPTIONAL | PORT_ANY_RANK}),
     ATTRS({"axis", ATTR_INT, DEFAULT(1)}), .prepare = prepare_quantize, .infer = infer_quantization,
     .record = record_inference_only},
    {"DequantizeLinear", .since = 1, .summary = "As ONNX's, with 16-bit and 4-bit inputs at any opset",
     INPUTS({"x", TYPES_QUANTIZED | TYPE(INT32), PORT_SAME}, {"x_scale", TYPES_FLOAT, PORT_ANY_RANK},
            {"x_zero_point", TYPES_QUANTIZED | TYPE(INT32), PORT_SAME | PORT_OPTIONAL | PORT_ANY_RANK}),
     OUTPUTS({"y", .like = 1}), ATTRS({"axis", ATTR_INT, DEFAULT(1)}), .infer = infer_quantization,
     .memory = NO_GRADIENT},
    BINARY("QLinearAdd"),
    BINARY("QLinearMul"),
    {"MulInteger", .since = 1, .summary = "A and B broadcast together, in `int32`",
     INPUTS({"A", TYPES_BYTE, PORT_SAME}, {"A_zero_point", TYPES_BYTE, PORT_SAME | PORT_OPTIONAL | PORT_ANY_RANK},
            {"B", TYPES_BYTE, PORT_SAME}, {"B_zero_point", TYPES_BYTE, PORT_SAME | PORT_OPTIONAL | PORT_ANY_RANK}),
     OUTPUTS({"C", DTYPE_INT32}), .infer = infer_integer_product, .record = record_inference_only},
    {UNARY("QLinearSigmoid"), .record = record_inference_only},
    {UNARY("QLinearLeakyRelu"), ATTRS({"alpha", ATTR_REAL, DEFAULT_REAL(0.01)}), .record = record_inference_only},
    {"QLinearSoftmax", .since = 1, .summary = "The input's shape", INPUTS(OPERAND("X", 0), SCALES("Y")),
     ATTRS({"axis", ATTR_INT, DEFAULT(-1)}, REQUIRED_INT("opset")), .infer = infer_softmax,
     .record = record_inference_only},
    {"QLinearReduceMean", .since = 1, .summary = "As `ReduceMean`",
     INPUTS(OPERAND("data", PORT_ANY_RANK), SCALES("reduced")),
     ATTRS({"axes", ATTR_INTS, .required = true}, REQUIRED_INT("keepdims")), .infer = infer_mean,
     .record = record_inference_only},
    {"QLinearWhere", .since = 1, .summary = "The condition, X and Y broadcast together",
     INPUTS({"condition", TYPE(BOOL)}, OPERAND("X", 0), OPERAND("Y", 0), SCALES("Z")), OUTPUTS({"Z", .like = 1}),
     .infer = infer_where, .record = record_inference_only},
    {"QLinearConcat", .since = 1, .summary = "As `Concat`; each tensor is followed by its scale and its zero point",
     INPUTS(SCALE("Y_scale"), {"Y_zero_point", TYPES_BYTE, PORT_ANY_RANK},
            {"inputs", TYPES_BYTE | TYPE(FLOAT32), PORT_VARIADIC | PORT_ANY_RANK}),
     OUTPUTS({"Y", .like = 1}), ATTRS(REQUIRED_INT("axis")), .infer = infer_concat, .record = record_inference_only},
    {"GatherBlockQuantized", .since = 1, .summary = "As `Gather` on the unpacked data, in the dtype of scales",
     INPUTS({"data", TYPES_TABLE | TYPES_FLOAT8 | TYPE(FLOAT4E2M1), PORT_SAME}, {"indices", TYPES_INDEX},
            {"scales", TYPES_FLOAT, PORT_ANY_RANK},
            {"zero_points", TYPES_TABLE, PORT_SAME | PORT_OPTIONAL | PORT_ANY_RANK}),
     OUTPUTS({"output", .like = 2}),
     ATTRS({"gather_axis", ATTR_INT, DEFAULT(0)}, {"quantize_axis", ATTR_INT, DEFAULT(1)},
           {"block_size", ATTR_INT, DEFAULT(128)}, {"bits", ATTR_INT, DEFAULT(4)}),
     .infer = infer_gather_blocks, .memory = NO_GRADIENT},
    {"DynamicQuantizeLSTM", .since = 1, .variant = LSTM_GATES | WEIGHTS_TRANSPOSED,
     .summary = "As `LSTM`, with the last two axes of W and R swapped",
     INPUTS({"X", TYPE(FLOAT32), PORT_SAME | PORT_ANY_RANK}, {"W", TYPES_BYTE, PORT_SAME_2 | PORT_ANY_RANK},
            {"R", TYPES_BYTE, PORT_SAME_2 | PORT_ANY_RANK}, STATE_INPUTS(TYPE(FLOAT32)), CELL_INPUTS(TYPE(FLOAT32)),
            SCALE("W_scale"), {"W_zero_point", TYPES_BYTE, PORT_SAME_2 | PORT_ANY_RANK}, SCALE("R_scale"),
            {"R_zero_point", TYPES_BYTE, PORT_SAME_2 | PORT_ANY_RANK}),
     OUTPUTS(STATE_OUTPUTS, CELL_OUTPUT), ATTRS(RECURRENT_ATTRS, {"input_forget", ATTR_BOOL, DEFAULT(0)}),
     .infer = infer_quantized_lstm},
    {0},
};

const struct op_family microsoft_quantized_family = {"Quantised ops", rows};
