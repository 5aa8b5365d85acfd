#include "ops/onnx/layer/matrix.h"

#include "ops/microsoft/microsoft.h"
#include "shape/arrange.h"

/* Moves the first axis, which holds a matrix's rows, behind the batch axes. */
static bool transpose_batch(struct op_call *call, const char *name, const struct tensor **x, struct tensor *moved)
{
    if (!attr_bool(&call->attrs, name))
        return true;
    if (!require_rank_between(call->rule, *x, 3, MAX_RANK) ||
        !require_same_rank(call->rule, call->inputs[0], call->inputs[1]))
        return false;
    int rank = (*x)->rank;
    int64_t axes[MAX_RANK];
    for (int axis = 0; axis < rank - 2; axis++)
        axes[axis] = axis + 1;
    axes[rank - 2] = 0;
    axes[rank - 1] = rank - 1;
    *moved = (struct tensor){.name = rule_format(call->rule, "%N after %s", *x, name)};
    if (!shape_transpose(call->rule, *x, axes, (size_t)rank, moved))
        return false;
    *x = moved;
    return true;
}

static bool infer_fused_matmul(struct op_call *call)
{
    const struct tensor *a = call->inputs[0], *b = call->inputs[1];
    struct tensor moved_a, moved_b;
    return transpose_batch(call, "transBatchA", &a, &moved_a) && transpose_batch(call, "transBatchB", &b, &moved_b) &&
           shape_matmul(call->rule, a, b, read_transposes(call), call->outputs);
}

/* The first two inputs are multiplied, and the input at `index` is a bias. */
static bool multiply_with_bias(struct op_call *call, size_t index)
{
    const struct tensor *b = call->inputs[1];
    return infer_matmul(call) &&
           require_enough_elements(call, op_input(call, index), DIMS(b->rank < 2 ? dim_of(1) : tensor_dim(b, -1)));
}

static bool infer_gemm_fast_gelu(struct op_call *call)
{
    return infer_matmul(call) && require_vector_along(call->rule, op_input(call, 2), call->inputs[1], -1);
}

static bool infer_dynamic_quantize_matmul(struct op_call *call)
{
    return multiply_with_bias(call, 4) && require_operand_scale(call->rule, call->inputs[2], call->inputs[1], -1) &&
           require_operand_scale(call->rule, op_input(call, 3), call->inputs[1], -1);
}

/* The optimiser may write the two scales in either order, so only the zero points are checked. */
static bool infer_matmul_integer_to_float(struct op_call *call)
{
    return multiply_with_bias(call, 6) && require_operand_scale(call->rule, op_input(call, 4), call->inputs[0], -2) &&
           require_operand_scale(call->rule, op_input(call, 5), call->inputs[1], -1);
}

static bool prepare_matmul_integer16(struct op_call *call)
{
    if (call->inputs[0]->dtype == DTYPE_UINT16 && call->inputs[1]->dtype == DTYPE_UINT16)
        call->outputs->dtype = DTYPE_UINT32;
    return true;
}

static bool prepare_quantized_gemm(struct op_call *call)
{
    if (op_input(call, 8))
        call->outputs->dtype = call->inputs[8]->dtype;
    return true;
}

static bool infer_quantized_gemm(struct op_call *call)
{
    return multiply_and_add(call, call->inputs[0], call->inputs[3], op_input(call, 6)) &&
           require_scalar_inputs(call, 1, 2) && require_scale(call->rule, call->inputs[4], call->outputs->dims[1]) &&
           require_scale(call->rule, call->inputs[5], call->outputs->dims[1]) && require_scalar_inputs(call, 7, 8);
}

static bool prepare_gemm_float8(struct op_call *call)
{
    return set_output_dtype(call, 0, "dtype", TYPES_NARROW_FLOAT | TYPES_FLOAT8);
}

static bool infer_distances(struct op_call *call)
{
    const struct tensor *a = call->inputs[0], *b = call->inputs[1];
    return take_rank(call->rule, &a, 2) && take_rank(call->rule, &b, 2) &&
           shape_matmul(call->rule, a, b, MATMUL_TRANSPOSE_B, call->outputs);
}

static bool infer_inverse(struct op_call *call)
{
    return require_square(call->rule, call->inputs[0]) && infer_same_shape(call);
}

#define FACTORS INPUTS({"A", TYPES_FLOAT, PORT_SAME}, {"B", TYPES_FLOAT, PORT_SAME})
#define BATCH_ATTRS                                                                                                    \
    TRANSPOSE_ATTRS, ROW("transBatchA", ATTR_BOOL, DEFAULT(0)), ROW("transBatchB", ATTR_BOOL, DEFAULT(0))
#define ACTIVATION_ATTRS                                                                                               \
    ROW("activation", ATTR_STRING), ROW("activation_alpha", ATTR_REAL), ROW("activation_beta", ATTR_REAL),             \
        ROW("activation_gamma", ATTR_REAL)
#define TYPES_GEMM (TYPES_FLOAT | TYPES_WIDE_INTEGER)
#define TYPES_GEMM_FLOAT8 (TYPES_NARROW_FLOAT | TYPES_FLOAT8)

static const struct op_def rows[] = {
    {"FusedMatMul", .since = 1, .summary = "As `MatMul`, after the transpositions", FACTORS, ATTRS(BATCH_ATTRS),
     .infer = infer_fused_matmul, .memory = LIKE_MATMUL, .record = record_fused_matmul},
    {"TransposeMatMul", .since = 1, .summary = "The older name of `FusedMatMul`", FACTORS, ATTRS(TRANSPOSE_ATTRS),
     .infer = infer_fused_matmul, .memory = LIKE_MATMUL, .record = record_fused_matmul},
    {"FusedMatMulActivation", .since = 1, .summary = "As `FusedMatMul`", FACTORS,
     ATTRS(BATCH_ATTRS, ACTIVATION_ATTRS, {"activation_axis", ATTR_INT}), .infer = infer_fused_matmul,
     .memory = LIKE_MATMUL, .record = record_fused_matmul},
    {"FusedGemm", .since = 1, .summary = "As `Gemm`",
     INPUTS({"A", TYPES_GEMM, PORT_SAME | PORT_ANY_RANK}, {"B", TYPES_GEMM, PORT_SAME | PORT_ANY_RANK},
            {"C", TYPES_GEMM, PORT_SAME | PORT_OPTIONAL | PORT_ANY_RANK}),
     ATTRS(TRANSPOSE_ATTRS, {"beta", ATTR_REAL, DEFAULT(1)}, ACTIVATION_ATTRS), .infer = infer_gemm,
     .memory = LIKE_MATMUL, .record = record_fused_activation},
    {"GemmFastGelu", .since = 1, .summary = "As `MatMul`, with a bias for each column",
     INPUTS({"X", TYPES_FLOAT, PORT_SAME}, {"W", TYPES_FLOAT, PORT_SAME}, OPTIONAL_FLOATS("bias")),
     .infer = infer_gemm_fast_gelu, .memory = LIKE_MATMUL | KEEPS_COPY | SCRATCH | BACKWARD_SCRATCH},
    {"GemmFloat8", .since = 1, .summary = "As `Gemm`, in the attribute's dtype",
     INPUTS({"A", TYPES_GEMM_FLOAT8, PORT_ANY_RANK}, {"B", TYPES_GEMM_FLOAT8, PORT_ANY_RANK}, OPTIONAL_FLOATS("C"),
            OPTIONAL_SCALE("scaleA"), OPTIONAL_SCALE("scaleB"), OPTIONAL_SCALE("scaleY")),
     ATTRS(TRANSPOSE_ATTRS, {"beta", ATTR_REAL, DEFAULT(0)}, {"dtype", ATTR_DTYPE, DEFAULT(DTYPE_FLOAT32)},
           {"activation", ATTR_STRING}),
     .prepare = prepare_gemm_float8, .infer = infer_gemm, .record = record_inference_only},
    {"QGemm", .since = 1, .summary = "As `Gemm`, in the dtype of y_zero_point, else `float32`",
     INPUTS({"A", TYPES_BYTE, PORT_SAME | PORT_ANY_RANK}, SCALE("a_scale"),
            {"a_zero_point", TYPES_BYTE, PORT_SAME | PORT_ANY_RANK}, {"B", TYPES_BYTE, PORT_SAME_2 | PORT_ANY_RANK},
            SCALE("b_scale"), {"b_zero_point", TYPES_BYTE, PORT_SAME_2 | PORT_ANY_RANK},
            {"C", TYPE(INT32), PORT_OPTIONAL | PORT_ANY_RANK}, OPTIONAL_SCALE("y_scale"),
            {"y_zero_point", TYPES_BYTE, PORT_OPTIONAL | PORT_ANY_RANK}),
     OUTPUTS({"Y", DTYPE_FLOAT32}), ATTRS(TRANSPOSE_ATTRS), .prepare = prepare_quantized_gemm,
     .infer = infer_quantized_gemm, .record = record_inference_only},
    {"DynamicQuantizeMatMul", .since = 1, .summary = "As `MatMul`, in A's dtype",
     INPUTS({"A", TYPE(FLOAT32)}, {"B", TYPES_BYTE, PORT_SAME}, SCALE("b_scale"),
            {"b_zero_point", TYPES_BYTE, PORT_SAME | PORT_OPTIONAL | PORT_ANY_RANK}, OPTIONAL_SCALE("bias")),
     .infer = infer_dynamic_quantize_matmul, .record = record_dynamic_matmul},
    {"MatMulIntegerToFloat", .since = 1, .summary = "As `MatMul`, in the dtype of the scales",
     INPUTS({"A", TYPES_BYTE}, {"B", TYPES_BYTE, PORT_SAME_2}, FLOATS("a_scale"), FLOATS("b_scale"),
            {"a_zero_point", TYPES_BYTE, PORT_OPTIONAL | PORT_ANY_RANK},
            {"b_zero_point", TYPES_BYTE, PORT_SAME_2 | PORT_OPTIONAL | PORT_ANY_RANK}, OPTIONAL_FLOATS("bias")),
     OUTPUTS({"Y", .like = 2}), .infer = infer_matmul_integer_to_float, .memory = SCRATCH,
     .record = record_inference_only},
    {"MatMulInteger16", .since = 1, .summary = "As `MatMul`, in `int32`, or `uint32` if both are unsigned",
     INPUTS({"A", TYPES_SHORT}, {"B", TYPES_SHORT}), OUTPUTS({"Y", DTYPE_INT32}), .prepare = prepare_matmul_integer16,
     .infer = infer_matmul, .record = record_inference_only},
    {"CDist", .since = 1, .summary = "`[m, k]` and `[n, k]` give `[m, n]`", INPUTS(FLOATS("A"), FLOATS("B")),
     ATTRS({"metric", ATTR_STRING, DEFAULT_WORD("sqeuclidean")}), .infer = infer_distances},
    {"Inverse", .since = 1, .summary = "`[..., n, n]` keeps its shape", INPUTS({"X", TYPES_FLOAT}),
     .infer = infer_inverse},
    {0},
};

const struct op_family microsoft_matrix_family = {"Matrix products", rows};
