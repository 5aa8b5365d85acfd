/* Ops whose result has the shape of their one input. */
#include "ops/native/native.h"
#include "shape/arithmetic.h"
#include "shape/contents.h"

static bool infer_like(struct op_call *call)
{
    tensor_share_shape(call->outputs, call->inputs[0]);
    call->outputs[0].empty = call->inputs[0]->empty;
    return true;
}

/* A row's variant is the value of each element. */
static bool infer_filled(struct op_call *call)
{
    struct tensor *out = call->outputs, value = {.dtype = DTYPE_INT64};
    infer_like(call);
    if (out->empty || !dtype_in(out->dtype, TYPES_INTEGER))
        return true;
    tensor_set_scalar(call->arena, &value, dim_of(call->def->variant));
    contents_broadcast(call->rule, converted(call, &value, out->dtype), out);
    return true;
}

static bool infer_square(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    infer_like(call);
    if (contents_listed(x))
        contents_binary(call->rule, ARITH_MUL, x, x, call->outputs);
    return true;
}

/* Applies ARITH_MAX or ARITH_MIN with `bound` to the contents that the result has so far. */
static void apply_bound(struct op_call *call, enum arithmetic op, const struct tensor *bound)
{
    struct tensor *out = call->outputs, before = *out;
    out->contents = CONTENTS_NONE;
    /* A fraction would make integers floats in NumPy. */
    if (bound->contents == CONTENTS_INTS || dtype_in(out->dtype, TYPES_FLOAT))
        contents_binary(call->rule, op, &before, bound, out);
}

static bool infer_clip(struct op_call *call)
{
    struct tensor least, greatest;
    if (!attr_number(&call->attrs, "min", 0, &least) || !attr_number(&call->attrs, "max", 0, &greatest))
        return false;
    infer_like(call);
    tensor_share_contents(call->outputs, call->inputs[0]);
    if (attr_find(&call->attrs, "min"))
        apply_bound(call, ARITH_MAX, &least);
    if (attr_find(&call->attrs, "max"))
        apply_bound(call, ARITH_MIN, &greatest);
    return true;
}

static bool infer_relu6(struct op_call *call)
{
    struct tensor bound = {.dtype = DTYPE_INT64};
    infer_like(call);
    if (call->inputs[0]->empty || call->inputs[0]->contents == CONTENTS_NONE)
        return true;
    contents_unary(call->rule, ARITH_RELU, call->inputs[0], call->outputs);
    tensor_set_scalar(call->arena, &bound, dim_of(6));
    apply_bound(call, ARITH_MIN, &bound);
    return true;
}

static bool infer_unary(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    struct tensor *out = call->outputs;
    enum arithmetic op = (enum arithmetic)call->def->variant;
    infer_like(call);
    /* ND4J rounds a half away from 0, and NumPy to the even side. */
    if (op == ARITH_ROUND && call->nd4j_rules && dtype_in(x->dtype, TYPES_FLOAT))
        return true;
    bool defined = op != ARITH_NONE && (out->dtype != DTYPE_BOOL || op == ARITH_NOT);
    if (defined && x->contents != CONTENTS_NONE && !x->empty)
        contents_unary(call->rule, op, converted(call, x, out->dtype), out);
    return true;
}

static bool infer_copy(struct op_call *call)
{
    if (call->inputs[0]->empty)
        return infer_like(call);
    assign_converted(call, call->outputs, call->inputs[0]);
    return true;
}

/* A float that came from sizes may have no integer expression, and would then pass for one that depends on data. */
static bool infer_cast(struct op_call *call)
{
    const struct tensor *x = call->inputs[0], *out = call->outputs;
    infer_copy(call);
    if (x->contents != CONTENTS_REALS || out->contents != CONTENTS_INTS)
        return true;
    for (uint32_t i = 0; i < out->value_count; i++) {
        if (dim_depends_on_data(call->scope, out->ints[i])) {
            op_warn_unchecked(call, "%N has no exact integer form, so a size made from it is not checked", x);
            break;
        }
    }
    return true;
}

static bool prepare_order(struct op_call *call)
{
    call->outputs[0].fortran_order = text_is(attr_string(&call->attrs, "order"), "f");
    return true;
}

static bool prepare_clip(struct op_call *call)
{
    struct tensor bound;
    return attr_number(&call->attrs, "min", 0, &bound) && attr_number(&call->attrs, "max", 0, &bound);
}

static const struct input_def any_input[] = {{"x", 0, PORT_EMPTY}, {0}};
static const struct input_def numeric_input[] = {{"x", TYPES_NUMERIC, PORT_EMPTY}, {0}};
static const struct output_def bool_output[] = {{"result", DTYPE_BOOL}, {0}};

#define UNARY(op_name, what, op)                                                                                       \
    .name = (op_name), .summary = (what), .variant = (op), .inputs = numeric_input, .infer = infer_unary
#define KEEPING(op_name, what, op) UNARY(op_name, what " of each element, in x's dtype", op)
#define FLOATING(op_name, what, op)                                                                                    \
    UNARY(op_name, what " of each element; integers and bool give float32", op), .prepare = prepare_floating
#define LIKE(op_name, alias, what, value)                                                                              \
    .name = (op_name), .aliases = (alias), .summary = what " in x's shape", .inputs = any_input,                       \
    ATTRS({"dtype", ATTR_DTYPE, .otherwise = "x's"}), .prepare = prepare_any_dtype, .variant = (value),                \
    .infer = infer_filled

static const struct op_def ops[] = {
    {"identity", .summary = "x as it is", .inputs = any_input, .infer = infer_copy, .memory = PASSES_GRADIENT},
    {"cast", .summary = "x in another dtype", .inputs = any_input, ATTRS({"dtype", ATTR_DTYPE, .required = true}),
     .prepare = prepare_any_dtype, .infer = infer_cast, .memory = VIEW_UNLESS_CAST},
    {"order", .summary = "x laid out in row-major (c) or column-major (f) order", .inputs = any_input,
     ATTRS({"order", ATTR_STRING, .required = true, .choices = "c|f"}), .prepare = prepare_order, .infer = infer_copy,
     .memory = PASSES_GRADIENT},
    {LIKE("zeros_as", "zeros_like|zeroslike", "Zeros", 0), .memory = NO_GRADIENT},
    {LIKE("ones_as", "ones_like", "Ones", 1), .memory = NO_GRADIENT},
    {KEEPING("abs", "The magnitude", ARITH_ABS), .memory = LIKE_SIN},
    {KEEPING("neg", "The negation", ARITH_NEG), .aliases = "negative", .memory = LIKE_NEG},
    {KEEPING("sign", "The sign", ARITH_SIGN), .memory = LIKE_NEG},
    {"square", .summary = "The square of each element, in x's dtype", .inputs = numeric_input, .infer = infer_square,
     .memory = LIKE_SIN},
    {KEEPING("floor", "The floor", ARITH_FLOOR), .memory = LIKE_NEG},
    {KEEPING("ceil", "The ceiling", ARITH_CEIL), .memory = LIKE_NEG},
    {KEEPING("round", "The nearest whole number", ARITH_ROUND), .aliases = "rint", .memory = LIKE_NEG},
    {KEEPING("relu", "The positive part", ARITH_RELU), .memory = LIKE_RELU},
    {"relu6", .summary = "Each element held between 0 and 6, in x's dtype", .inputs = numeric_input,
     .infer = infer_relu6, .memory = LIKE_GELU},
    {"clipbyvalue", "clip|clamp", .summary = "Each element held between min and max, in x's dtype",
     .inputs = numeric_input, ATTRS({"min", ATTR_ANY, .otherwise = "none"}, {"max", ATTR_ANY, .otherwise = "none"}),
     .prepare = prepare_clip, .infer = infer_clip, .memory = LIKE_GELU},
    {FLOATING("exp", "The exponential", ARITH_NONE), .memory = LIKE_EXP},
    {FLOATING("log", "The natural logarithm", ARITH_NONE), .memory = LIKE_LOG},
    {FLOATING("log1p", "log(1 + x)", ARITH_NONE), .memory = LIKE_LOG},
    {FLOATING("sqrt", "The square root", ARITH_SQRT), .memory = LIKE_SQRT},
    {FLOATING("rsqrt", "The reciprocal square root", ARITH_NONE), .memory = LIKE_SQRT | AUTOCAST_FLOAT32},
    {FLOATING("reciprocal", "The reciprocal", ARITH_RECIPROCAL), .memory = LIKE_SQRT | AUTOCAST_FLOAT32},
    {FLOATING("sin", "The sine", ARITH_NONE), .memory = LIKE_SIN},
    {FLOATING("cos", "The cosine", ARITH_NONE), .memory = LIKE_SIN},
    {FLOATING("tanh", "The hyperbolic tangent", ARITH_NONE), .memory = LIKE_RELU},
    {FLOATING("erf", "The error function", ARITH_NONE), .memory = LIKE_SIN},
    {FLOATING("sigmoid", "The logistic function", ARITH_NONE), .memory = LIKE_RELU},
    {FLOATING("softplus", "log(1 + exp(x))", ARITH_NONE), .memory = LIKE_LOG},
    {FLOATING("gelu", "The Gaussian error linear unit", ARITH_NONE), .memory = LIKE_GELU},
    {FLOATING("swish", "x * sigmoid(x)", ARITH_NONE), .aliases = "silu", .memory = LIKE_GELU},
    {FLOATING("elu", "The exponential linear unit", ARITH_NONE), ATTRS({"alpha", ATTR_REAL, DEFAULT(1)}),
     .memory = LIKE_GELU},
    {FLOATING("lrelu", "The leaky ReLU", ARITH_NONE), .aliases = "leaky_relu",
     ATTRS({"alpha", ATTR_REAL, DEFAULT_REAL(0.01)}), .memory = LIKE_GELU},
    {UNARY("isnan", "Whether each element is NaN", ARITH_NONE), .outputs = bool_output, .memory = LIKE_NEG},
    {UNARY("isinf", "Whether each element is infinite", ARITH_NONE), .outputs = bool_output, .memory = LIKE_NEG},
    {UNARY("boolean_not", "Whether each element is false or 0", ARITH_NOT), .aliases = "logical_not",
     .outputs = bool_output, .memory = LIKE_NEG},
    {0},
};

const struct op_family native_elementwise_family = {"Elementwise", ops};
