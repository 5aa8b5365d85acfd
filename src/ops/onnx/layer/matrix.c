#include "ops/onnx/layer/matrix.h"

#include "graph/memory.h"
#include "ops/onnx/memory.h"

unsigned read_transposes(const struct op_call *call)
{
    return (attr_bool(&call->attrs, "transA") ? MATMUL_TRANSPOSE_A : 0) |
           (attr_bool(&call->attrs, "transB") ? MATMUL_TRANSPOSE_B : 0);
}

/* Whether the runtime may take b as one matrix, and so broadcast nothing. */
static bool may_be_one_matrix(struct dim_scope *scope, const struct tensor *a, const struct tensor *b)
{
    for (int axis = 0; axis < b->rank - 2; axis++)
        if (dim_equal(scope, b->dims[axis], dim_of(1)) == NO)
            return false;
    return b->rank >= 2 && a->rank >= b->rank;
}

/* The runtime cannot stretch a batch axis of 1 to 0. Beside a vector b, the rows of a count as such an axis. */
static bool require_stretched_not_empty(struct rule *rule, const struct tensor *a, const struct tensor *b)
{
    const char *why = "to broadcast with 1";
    if (b->rank == 1 && a->rank >= 2 && !require_size_at_least(rule, a, -2, dim_of(1), why))
        return false;
    for (int axis = -3; axis >= -a->rank || axis >= -b->rank; axis--) {
        dim left = axis >= -a->rank ? tensor_dim(a, axis) : dim_of(1);
        dim right = axis >= -b->rank ? tensor_dim(b, axis) : dim_of(1);
        if (dim_is(left, 1) && !dim_is(right, 1) && !require_size_at_least(rule, b, axis, dim_of(1), why))
            return false;
        if (dim_is(right, 1) && !dim_is(left, 1) && !may_be_one_matrix(rule->scope, a, b) &&
            !require_size_at_least(rule, a, axis, dim_of(1), why))
            return false;
    }
    return true;
}

/* With no rows, b looks like one matrix to the runtime, whatever its batch axes. */
static bool loses_batch(struct op_call *call, const struct tensor *a, const struct tensor *b)
{
    if (b->rank < 3 || a->rank < b->rank)
        return false;
    const struct condition has_rows = {dim_of(1), REL_AT_MOST, tensor_dim(b, -2)};
    enum truth truth = dim_holds(call->scope, has_rows);
    for (int axis = -3; truth == MAYBE && axis >= -b->rank; axis--) {
        dim size = tensor_dim(b, axis);
        const struct condition harmless[] = {
            has_rows, {size, REL_EQUAL, tensor_dim(a, axis)}, {size, REL_EQUAL, dim_of(1)}};
        if (!dim_assume_any(call->scope, harmless, COUNT_OF(harmless)))
            op_warn_unchecked(call, "if %T has no rows, ONNX Runtime ignores its batch axes", b);
    }
    return truth == NO;
}

bool infer_matmul(struct op_call *call)
{
    const struct tensor *a = call->inputs[0], *b = call->inputs[1];
    struct tensor matrix;
    if (loses_batch(call, a, b)) {
        matrix = (struct tensor){b->name, b->dims + b->rank - 2, .id = b->id, .rank = 2, .dtype = b->dtype};
        b = &matrix;
    }
    return shape_matmul(call->rule, a, b, 0, call->outputs) &&
           (b->rank == 2 || require_stretched_not_empty(call->rule, a, b));
}

bool multiply_and_add(struct op_call *call, const struct tensor *a, const struct tensor *b, const struct tensor *c)
{
    struct rule *rule = call->rule;
    return take_rank(rule, &a, 2) && take_rank(rule, &b, 2) &&
           shape_matmul(rule, a, b, read_transposes(call), call->outputs) &&
           require_stretches_to(rule, c, "the product", call->outputs->dims, 2);
}

bool infer_gemm(struct op_call *call)
{
    return multiply_and_add(call, call->inputs[0], call->inputs[1], op_input(call, 2));
}

bool require_operand_scale(struct rule *rule, const struct tensor *scale, const struct tensor *operand, int axis)
{
    if (!scale || scale->rank < 2)
        return require_scale(rule, scale, operand->rank < 2 ? dim_of(1) : tensor_dim(operand, axis));
    return require_size(rule, scale, axis == -1 ? -2 : -1, dim_of(1), "(that axis is summed over)") &&
           require_broadcasts_to(rule, scale, operand);
}

static bool infer_matmul_integer(struct op_call *call)
{
    return infer_matmul(call) && require_operand_scale(call->rule, op_input(call, 2), call->inputs[0], -2) &&
           require_operand_scale(call->rule, op_input(call, 3), call->inputs[1], -1);
}

static bool prepare_qlinear_matmul(struct op_call *call)
{
    return require_same_dtype(call->rule, call->inputs[1], call->inputs[4]) &&
           require_same_dtype(call->rule, call->inputs[1], call->inputs[6]);
}

static bool infer_qlinear_matmul(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *const *inputs = call->inputs;
    if (!shape_matmul(rule, inputs[0], inputs[3], 0, call->outputs))
        return false;
    for (size_t i = 1; i <= 2; i++)
        if (!require_operand_scale(rule, inputs[i], inputs[0], -2) ||
            !require_operand_scale(rule, inputs[3 + i], inputs[3], -1))
            return false;
    return require_operand_scale(rule, inputs[6], call->outputs, -2) &&
           require_operand_scale(rule, inputs[7], call->outputs, -2);
}

static bool infer_einsum(struct op_call *call)
{
    return shape_einsum_aligned(call->rule, attr_string(&call->attrs, "equation"), call->inputs, call->input_count,
                                call->outputs);
}

static bool infer_det(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    if (!require_square(call->rule, x))
        return false;
    tensor_set_shape(call->arena, call->outputs, x->dims, x->rank - 2);
    return true;
}

#define MATMUL(version, types)                                                                                         \
    ROW("MatMul", .since = (version), .summary = "`[..., m, k]` by `[..., k, n]` gives `[..., m, n]`, as in NumPy",    \
        INPUTS({"A", types, PORT_SAME}, {"B", types, PORT_SAME}), .infer = infer_matmul, .record = record_matmul)

#define GEMM(version, types, c_flags)                                                                                  \
    ROW("Gemm", .since = (version), .summary = "`[m, k]` by `[k, n]` gives `[m, n]`, to which C broadcasts",           \
        INPUTS({"A", types, PORT_SAME | PORT_ANY_RANK}, {"B", types, PORT_SAME | PORT_ANY_RANK},                       \
               {"C", types, PORT_SAME | PORT_ANY_RANK | (c_flags)}),                                                   \
        ATTRS(TRANSPOSE_ATTRS, {"beta", ATTR_REAL, DEFAULT(1)}, {"broadcast", ATTR_BOOL, DEFAULT(0), .until = 7}),     \
        .infer = infer_gemm, .memory = LIKE_MATMUL)

#define QLINEAR_MATMUL(version, types, scale_types)                                                                    \
    ROW("QLinearMatMul", .since = (version), .summary = "As `MatMul`, in the dtype of y_zero_point",                   \
        INPUTS({"a", types, PORT_SAME}, {"a_scale", scale_types, PORT_ANY_RANK},                                       \
               {"a_zero_point", types, PORT_SAME | PORT_ANY_RANK}, {"b", types, PORT_SAME_2},                          \
               {"b_scale", scale_types, PORT_ANY_RANK}, {"b_zero_point", types, PORT_SAME_2 | PORT_ANY_RANK},          \
               {"y_scale", scale_types, PORT_ANY_RANK}, {"y_zero_point", types, PORT_ANY_RANK}),                       \
        OUTPUTS({"y", .like = 7}), .prepare = prepare_qlinear_matmul, .infer = infer_qlinear_matmul,                   \
        .record = record_inference_only)

#define DET(version, types)                                                                                            \
    ROW("Det", .since = (version), .summary = "`[..., n, n]` gives `[...]`", INPUTS({"X", types}), .infer = infer_det)

static const struct op_def rows[] = {
    MATMUL(1, TYPES_IEEE),
    MATMUL(9, TYPES_IEEE | TYPES_WIDE_INTEGER),
    MATMUL(13, TYPES_FLOAT | TYPES_WIDE_INTEGER),
    GEMM(1, TYPES_IEEE, 0),
    GEMM(9, TYPES_IEEE | TYPES_WIDE_INTEGER, 0),
    GEMM(11, TYPES_IEEE | TYPES_WIDE_INTEGER, PORT_OPTIONAL | PORT_ANY_RANK),
    GEMM(13, TYPES_FLOAT | TYPES_WIDE_INTEGER, PORT_OPTIONAL | PORT_ANY_RANK),
    {"MatMulInteger", .since = 10, .summary = "As `MatMul`, in `int32`",
     INPUTS({"A", TYPES_BYTE, PORT_SAME}, {"B", TYPES_BYTE, PORT_SAME_2},
            {"a_zero_point", TYPES_BYTE, PORT_SAME | PORT_OPTIONAL | PORT_ANY_RANK},
            {"b_zero_point", TYPES_BYTE, PORT_SAME_2 | PORT_OPTIONAL | PORT_ANY_RANK}),
     OUTPUTS({"Y", DTYPE_INT32}), .infer = infer_matmul_integer, .record = record_inference_only},
    QLINEAR_MATMUL(10, TYPES_BYTE, TYPE(FLOAT32)),
    QLINEAR_MATMUL(21, TYPES_BYTE | TYPES_FLOAT8, TYPES_NARROW_FLOAT),
    {"Einsum", .since = 12, .summary = "The shape that the equation gives, as in NumPy",
     INPUTS({"Inputs", TYPES_IEEE | TYPES_INTEGER, PORT_SAME | PORT_VARIADIC | PORT_ANY_RANK}),
     ATTRS({"equation", ATTR_STRING, .required = true}), .infer = infer_einsum, .record = record_einsum},
    DET(11, TYPES_IEEE),
    DET(22, TYPES_FLOAT),
    {0},
};

const struct op_family onnx_matrix_family = {"Matrix products", rows};
