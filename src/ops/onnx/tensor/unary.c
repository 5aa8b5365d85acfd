/* Ops whose result has the shape of their first input. A row's variant is its enum arithmetic. */
#include "ops/onnx/tensor/families.h"
#include "shape/arithmetic.h"
#include "shape/contents.h"

static bool infer_unary(struct op_call *call)
{
    tensor_share_shape(call->outputs, call->inputs[0]);
    contents_unary(call->rule, call->def->variant, call->inputs[0], call->outputs);
    return true;
}

static bool infer_prelu(struct op_call *call)
{
    const struct tensor *x = call->inputs[0], *slope = call->inputs[1];
    /* Before NumPy's broadcasting, a vector held one slope per channel. */
    if (call->opset < 7 && slope->rank == 1 && x->rank >= 2 && !dim_is(slope->dims[0], 1))
        return require_broadcasts_to(call->rule, slope, &(struct tensor){x->name, x->dims, .id = x->id, .rank = 2}) &&
               infer_same_shape(call);
    /* The runtime lets X stretch too. */
    if (slope->rank == RANK_UNKNOWN)
        return true;
    struct dim_mark mark = dim_mark(call->scope);
    bool conforms = require_broadcasts_to(call->rule, slope, x);
    if (conforms && !dim_constrained_since(call->scope, mark))
        return infer_same_shape(call);
    dim_rollback(call->scope, mark);
    rule_clear_fault(call->rule);
    if (!shape_broadcast(call->rule, call->inputs, 2, call->outputs))
        return false;
    if (!conforms)
        op_warn_nonconforming(call, "%T must broadcast to %T; ONNX Runtime stretches both", slope, x);
    return true;
}

static bool infer_swiglu(struct op_call *call)
{
    return require_same_shape(call->rule, call->inputs[0], call->inputs[1]) && infer_same_shape(call);
}

static void clip_contents(struct op_call *call, enum arithmetic op, const struct tensor *bound)
{
    struct tensor *out = call->outputs, unclipped = *out, scalar = *bound;
    scalar.rank = 0;
    out->contents = CONTENTS_NONE;
    contents_binary(call->rule, op, &unclipped, &scalar, out);
}

static bool infer_clip_by_attributes(struct op_call *call)
{
    tensor_share_shape(call->outputs, call->inputs[0]);
    tensor_share_contents(call->outputs, call->inputs[0]);
    for (int is_max = 0; is_max <= 1 && call->outputs->contents != CONTENTS_NONE; is_max++) {
        const char *name = is_max ? "max" : "min";
        if (!attr_find(&call->attrs, name))
            continue;
        struct tensor bound = {.dtype = DTYPE_FLOAT32};
        *contents_new_reals(call->rule, 1, &bound) = (struct real){attr_real(&call->attrs, name)};
        clip_contents(call, is_max ? ARITH_MIN : ARITH_MAX, &bound);
    }
    return true;
}

static bool infer_clip(struct op_call *call)
{
    tensor_share_shape(call->outputs, call->inputs[0]);
    tensor_share_contents(call->outputs, call->inputs[0]);
    for (size_t index = 1; index <= 2; index++) {
        const struct tensor *bound = op_input(call, index);
        if (!bound)
            continue;
        if (!require_rank_between(call->rule, bound, 0, 1) || !require_one_element(call->rule, bound))
            return false;
        clip_contents(call, index == 1 ? ARITH_MAX : ARITH_MIN, bound);
    }
    return true;
}

#define UNARY(op, opset, types, arithmetic, ...)                                                                       \
    ROW(op, .since = (opset), .variant = (arithmetic), "The input's shape.", INPUTS({"X", types}),                     \
        .elementwise = true, .infer = infer_unary, __VA_ARGS__)
/* An op on floats, and its later version that takes bfloat16. */
#define FLOAT_UNARY(op, opset, bfloat_opset, arithmetic, ...)                                                          \
    UNARY(op, opset, TYPES_IEEE, arithmetic, __VA_ARGS__), UNARY(op, bfloat_opset, TYPES_FLOAT, arithmetic, __VA_ARGS__)
#define FLOAT_TEST(op, opset, types, ...)                                                                              \
    UNARY(op, opset, types, ARITH_NONE, OUTPUTS({"Y", DTYPE_BOOL}), .memory = LIKE_NEG, __VA_ARGS__)
#define EARLY ATTRS(CONSUMED_INPUTS)

#define CLIP(opset, types)                                                                                             \
    ROW("Clip", .since = (opset), .summary = "The input's shape; the bounds are scalars.",                             \
        INPUTS({"input", types, PORT_SAME}, {"min", types, PORT_SAME | PORT_OPTIONAL | PORT_ANY_RANK},                 \
               {"max", types, PORT_SAME | PORT_OPTIONAL | PORT_ANY_RANK}),                                             \
        .infer = infer_clip, .memory = LIKE_GELU | FIRST_GRADIENT)

static const struct attr_def is_inf_attrs[] = {
    {"detect_negative", ATTR_BOOL, DEFAULT(1)},
    {"detect_positive", ATTR_BOOL, DEFAULT(1)},
    {0},
};

static const struct op_def math_ops[] = {
    UNARY("Abs", 1, TYPES_IEEE, ARITH_ABS, EARLY, .memory = LIKE_SIN),
    UNARY("Abs", 6, TYPES_OLD_NUMBER, ARITH_ABS, .memory = LIKE_SIN),
    UNARY("Abs", 13, TYPES_NUMBER, ARITH_ABS, .memory = LIKE_SIN),
    UNARY("Neg", 1, TYPES_IEEE, ARITH_NEG, EARLY, .memory = LIKE_NEG),
    UNARY("Neg", 6, TYPES_IEEE | TYPES_SIGNED, ARITH_NEG, .memory = LIKE_NEG),
    UNARY("Neg", 13, TYPES_FLOAT | TYPES_SIGNED, ARITH_NEG, .memory = LIKE_NEG),
    UNARY("Sign", 9, TYPES_OLD_NUMBER, ARITH_SIGN, .memory = LIKE_NEG),
    UNARY("Sign", 13, TYPES_NUMBER, ARITH_SIGN, .memory = LIKE_NEG),
    FLOAT_UNARY("Floor", 1, 13, ARITH_FLOOR, EARLY, .memory = LIKE_NEG),
    FLOAT_UNARY("Ceil", 1, 13, ARITH_CEIL, EARLY, .memory = LIKE_NEG),
    FLOAT_UNARY("Round", 11, 22, ARITH_ROUND, .memory = LIKE_NEG),
    FLOAT_UNARY("Sqrt", 1, 13, ARITH_SQRT, EARLY, .memory = LIKE_SQRT),
    FLOAT_UNARY("Reciprocal", 1, 13, ARITH_RECIPROCAL, EARLY, .memory = LIKE_SQRT | AUTOCAST_FLOAT32),
    FLOAT_UNARY("Exp", 1, 13, ARITH_NONE, EARLY, .memory = LIKE_EXP),
    FLOAT_UNARY("Log", 1, 13, ARITH_NONE, EARLY, .memory = LIKE_LOG),
    FLOAT_UNARY("Sin", 7, 22, ARITH_NONE, .memory = LIKE_SIN),
    FLOAT_UNARY("Cos", 7, 22, ARITH_NONE, .memory = LIKE_SIN),
    FLOAT_UNARY("Tan", 7, 22, ARITH_NONE, .memory = LIKE_SQRT | AUTOCAST_FLOAT32),
    FLOAT_UNARY("Asin", 7, 22, ARITH_NONE, .memory = LIKE_SIN | AUTOCAST_FLOAT32),
    FLOAT_UNARY("Acos", 7, 22, ARITH_NONE, .memory = LIKE_SIN | AUTOCAST_FLOAT32),
    FLOAT_UNARY("Atan", 7, 22, ARITH_NONE, .memory = LIKE_SIN),
    FLOAT_UNARY("Sinh", 9, 22, ARITH_NONE, .memory = LIKE_SIN | AUTOCAST_FLOAT32),
    FLOAT_UNARY("Cosh", 9, 22, ARITH_NONE, .memory = LIKE_SIN | AUTOCAST_FLOAT32),
    FLOAT_UNARY("Tanh", 1, 13, ARITH_NONE, EARLY, .memory = LIKE_RELU),
    FLOAT_UNARY("Asinh", 9, 22, ARITH_NONE, .memory = LIKE_SIN),
    FLOAT_UNARY("Acosh", 9, 22, ARITH_NONE, .memory = LIKE_SIN),
    FLOAT_UNARY("Atanh", 9, 22, ARITH_NONE, .memory = LIKE_SIN),
    UNARY("Erf", 9, TYPES_OLD_NUMBER, ARITH_NONE, .memory = LIKE_SIN),
    UNARY("Erf", 13, TYPES_FLOAT, ARITH_NONE, .memory = LIKE_SIN),
    UNARY("Not", 1, TYPE(BOOL), ARITH_NOT, .memory = LIKE_NEG),
    UNARY("BitwiseNot", 18, TYPES_INTEGER, ARITH_BIT_NOT, .memory = LIKE_NEG),
    FLOAT_TEST("IsNaN", 9, TYPES_IEEE),
    FLOAT_TEST("IsNaN", 13, TYPES_FLOAT),
    FLOAT_TEST("IsNaN", 20, TYPES_FLOAT | TYPES_FLOAT8),
    FLOAT_TEST("IsInf", 10, TYPE(FLOAT32) | TYPE(FLOAT64), .attrs = is_inf_attrs),
    FLOAT_TEST("IsInf", 20, TYPES_FLOAT | TYPES_FLOAT8, .attrs = is_inf_attrs),
    {"Clip", .since = 1, .summary = "The input's shape.", INPUTS({"X", TYPES_IEEE}),
     ATTRS({"min", ATTR_REAL}, {"max", ATTR_REAL}, CONSUMED_INPUTS), .infer = infer_clip_by_attributes,
     .memory = LIKE_GELU | FIRST_GRADIENT},
    CLIP(11, TYPES_IEEE),
    CLIP(12, TYPES_OLD_NUMBER),
    CLIP(13, TYPES_NUMBER),
    {0},
};

const struct op_family onnx_math_family = {"Elementwise functions", math_ops};

#define PRELU(opset, types)                                                                                            \
    ROW("PRelu", .since = (opset), .summary = "The shape of X, to which slope must broadcast.",                        \
        INPUTS({"X", types, PORT_SAME}, {"slope", types, PORT_SAME | PORT_ANY_RANK}), EARLY, .infer = infer_prelu,     \
        .memory = LIKE_MAXIMUM | AUTOCAST_LOW)

static const struct attr_def alpha_attrs[] = {{"alpha", ATTR_REAL, DEFAULT(1)}, {0}};
static const struct attr_def elu_attrs[] = {{"alpha", ATTR_REAL, DEFAULT(1)}, CONSUMED_INPUTS, {0}};
static const struct attr_def leaky_attrs[] = {{"alpha", ATTR_REAL, DEFAULT_REAL(0.01)}, CONSUMED_INPUTS, {0}};
static const struct attr_def selu_attrs[] = {
    {"alpha", ATTR_REAL, DEFAULT_REAL(1.67326)}, {"gamma", ATTR_REAL, DEFAULT_REAL(1.0507)}, CONSUMED_INPUTS, {0}};
static const struct attr_def hard_sigmoid_attrs[] = {
    {"alpha", ATTR_REAL, DEFAULT_REAL(0.2)}, {"beta", ATTR_REAL, DEFAULT_REAL(0.5)}, CONSUMED_INPUTS, {0}};

static const struct op_def activation_ops[] = {
    FLOAT_UNARY("Relu", 1, 13, ARITH_RELU, EARLY, .memory = LIKE_RELU),
    UNARY("Relu", 14, TYPES_FLOAT | TYPES_SIGNED, ARITH_RELU, .memory = LIKE_RELU),
    FLOAT_UNARY("LeakyRelu", 1, 16, ARITH_NONE, .attrs = leaky_attrs, .memory = LIKE_GELU),
    PRELU(1, TYPES_IEEE),
    PRELU(9, TYPES_IEEE | TYPES_WIDE_INTEGER),
    PRELU(16, TYPES_FLOAT | TYPES_WIDE_INTEGER),
    /* Experimental until opset 10, but ONNX Runtime runs it. */
    FLOAT_UNARY("ThresholdedRelu", 1, 22, ARITH_NONE, .attrs = alpha_attrs, .memory = LIKE_GELU),
    FLOAT_UNARY("Elu", 1, 22, ARITH_NONE, .attrs = elu_attrs, .memory = LIKE_GELU),
    FLOAT_UNARY("Selu", 1, 22, ARITH_NONE, .attrs = selu_attrs, .memory = LIKE_GELU),
    UNARY("Celu", 12, TYPE(FLOAT32), ARITH_NONE, .attrs = alpha_attrs, .memory = LIKE_GELU),
    UNARY("Celu", 28, TYPES_FLOAT, ARITH_NONE, .attrs = alpha_attrs, .memory = LIKE_GELU),
    UNARY("Gelu", 20, TYPES_FLOAT, ARITH_NONE,
          ATTRS({"approximate", ATTR_STRING, DEFAULT_WORD("none"), .choices = "none|tanh"}), .memory = LIKE_GELU),
    UNARY("Swish", 24, TYPES_FLOAT, ARITH_NONE, .attrs = alpha_attrs, .memory = LIKE_GELU),
    {"SwiGLU", .since = 28, .summary = "The shape that A and B share.",
     INPUTS({"A", TYPES_FLOAT, PORT_SAME}, {"B", TYPES_FLOAT, PORT_SAME | PORT_ANY_RANK}), .attrs = alpha_attrs,
     .infer = infer_swiglu, .memory = LIKE_MAXIMUM | KEEPS_COPY | SCRATCH},
    FLOAT_UNARY("Mish", 18, 22, ARITH_NONE, .memory = LIKE_GELU),
    FLOAT_UNARY("Sigmoid", 1, 13, ARITH_NONE, EARLY, .memory = LIKE_RELU),
    FLOAT_UNARY("HardSigmoid", 1, 22, ARITH_NONE, .attrs = hard_sigmoid_attrs, .memory = LIKE_GELU),
    FLOAT_UNARY("HardSwish", 14, 22, ARITH_NONE, .memory = LIKE_GELU),
    FLOAT_UNARY("Softplus", 1, 22, ARITH_NONE, .memory = LIKE_LOG),
    FLOAT_UNARY("Softsign", 1, 22, ARITH_NONE, .memory = LIKE_SIN | KEEPS_COPY | SCRATCH),
    UNARY("Shrink", 9, TYPES_OLD_NUMBER, ARITH_NONE,
          ATTRS({"bias", ATTR_REAL, DEFAULT(0)}, {"lambd", ATTR_REAL, DEFAULT_REAL(0.5)}), .memory = LIKE_GELU),
    {0},
};

const struct op_family onnx_activation_family = {"Activations", activation_ops};
