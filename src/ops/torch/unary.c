/* Functions of each element of one tensor. */
#include "ops/torch/tensors.h"
#include "shape/arithmetic.h"

/* A row's variant is its arithmetic. */
static bool infer_unary(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    enum arithmetic op = (enum arithmetic)call->def->variant;
    tensor_share_shape(call->outputs, x);
    if (op != ARITH_NONE)
        contents_unary(call->rule, op == ARITH_BIT_NOT && x->dtype == DTYPE_BOOL ? ARITH_NOT : op,
                       converted(call, x, call->outputs->dtype), call->outputs);
    return true;
}

static bool infer_round(struct op_call *call)
{
    if (!attr_int(&call->attrs, "decimals"))
        return infer_unary(call);
    return require_dtype(call->rule, call->inputs[0], TYPES_FLOAT) && infer_same_shape(call);
}

static bool infer_square(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    call->outputs->dtype = x->dtype == DTYPE_BOOL ? DTYPE_INT64 : x->dtype;
    tensor_share_shape(call->outputs, x);
    contents_binary(call->rule, ARITH_MUL, x, x, call->outputs);
    return true;
}

static bool infer_frexp(struct op_call *call)
{
    tensor_share_shape(&call->outputs[1], call->inputs[0]);
    return infer_same_shape(call);
}

static bool prepare_real(struct op_call *call)
{
    call->outputs->dtype = torch_real_dtype(call->inputs[0]->dtype);
    return true;
}

static bool prepare_angle(struct op_call *call)
{
    call->outputs->dtype = dtype_floating(torch_real_dtype(call->inputs[0]->dtype));
    return true;
}

#define UNARY(name, parameters, op, what) TORCH(name, parameters, infer_unary, what), .variant = (op)
#define FLOATING(name, parameters, what) UNARY(name, parameters, ARITH_NONE, what), .prepare = torch_prepare_floating
#define TEST(name, parameters, what) UNARY(name, parameters, ARITH_NONE, what), .outputs = torch_bool_output

static const struct op_def ops[] = {
    {UNARY("abs", "input:Numeric", ARITH_ABS, "The magnitude"), .aliases = "absolute", .prepare = prepare_real,
     .memory = LIKE_SIN},
    {UNARY("neg", "input:Numeric", ARITH_NEG, "The negation"), .aliases = "negative", .memory = ELEMENTWISE_OP},
    {UNARY("sign", "input:Real", ARITH_SIGN, "The sign"), .memory = ELEMENTWISE_OP},
    {UNARY("sgn", "input", ARITH_SIGN, "The sign, of complex numbers too"), .memory = LIKE_SIN | KEEPS_OUTPUT},
    {UNARY("floor", "input:Ordered", ARITH_FLOOR, "The floor"), .memory = ELEMENTWISE_OP},
    {UNARY("ceil", "input:Ordered", ARITH_CEIL, "The ceiling"), .memory = ELEMENTWISE_OP},
    {UNARY("trunc", "input:Ordered", ARITH_NONE, "The whole part"), .aliases = "fix", .memory = ELEMENTWISE_OP},
    {UNARY("frac", "input:Float", ARITH_NONE, "The fractional part"), .memory = LIKE_ADD},
    {TORCH("round", "input:Ordered, *, decimals:int=0", infer_round, "The nearest round number"),
     .variant = ARITH_ROUND, .memory = ELEMENTWISE_OP},
    {TORCH("square", "input", infer_square, "The square"), .record = torch_record_power},
    {UNARY("bitwise_not", "input:Whole", ARITH_BIT_NOT, "Each bit flipped"), .memory = ELEMENTWISE_OP},
    {UNARY("nan_to_num", "input, nan:float=None, posinf:float=None, neginf:float=None", ARITH_NONE,
           "Finite numbers in place of NaN and infinities"),
     .memory = LIKE_SIN},
    {UNARY("real", "input", ARITH_NONE, "The real part"), .prepare = prepare_real, .memory = VIEW_SLICED},
    {UNARY("imag", "input:Complex", ARITH_NONE, "The imaginary part"), .prepare = prepare_real, .memory = VIEW_SLICED},
    {UNARY("angle", "input", ARITH_NONE, "The phase"), .prepare = prepare_angle, .memory = LIKE_SIN},
    {TORCH("frexp", "input:Float", infer_frexp, "The mantissa and the exponent"),
     OUTPUTS({"mantissa"}, {"exponent", DTYPE_INT32}), .memory = LIKE_WHERE | BACKWARD_SCRATCH},
    {UNARY("sqrt", "input", ARITH_SQRT, "The square root"), .prepare = torch_prepare_floating, .memory = LIKE_SQRT},
    {UNARY("reciprocal", "input", ARITH_RECIPROCAL, "1 / input"), .prepare = torch_prepare_floating, .memory = LIKE_EXP,
     .record = torch_record_long_derivative},
    {FLOATING("rsqrt", "input", "1 / sqrt(input)"), .memory = LIKE_EXP, .record = torch_record_long_derivative},
    {FLOATING("exp", "input", "An exponential"), .aliases = "exp2|expm1", .memory = LIKE_EXP},
    {FLOATING("log", "input", "A logarithm"), .aliases = "log2|log10|log1p", .memory = LIKE_LOG},
    {FLOATING("sin", "input", "A trigonometric function"), .aliases = "cos", .memory = LIKE_SIN},
    {FLOATING("sinc", "input", "sin(pi * input) / (pi * input)"), .record = torch_record_long_composite},
    {FLOATING("tan", "input", "The tangent"), .memory = LIKE_EXP, .record = torch_record_long_derivative},
    {FLOATING("asin", "input", "An inverse trigonometric function"), .aliases = "acos|atan|arcsin|arccos|arctan",
     .memory = LIKE_LOG, .record = torch_record_long_derivative},
    {FLOATING("tanh", "input", "The hyperbolic tangent"), .memory = LIKE_RELU},
    {FLOATING("sinh", "input", "A hyperbolic function"), .aliases = "cosh", .memory = LIKE_SIN | AUTOCAST_FLOAT32},
    {FLOATING("asinh", "input", "An inverse hyperbolic function"), .aliases = "acosh|atanh|arcsinh|arccosh|arctanh",
     .memory = LIKE_GELU, .record = torch_record_long_derivative},
    {FLOATING("sigmoid", "input", "The logistic function"), .aliases = "special.expit", .memory = LIKE_RELU},
    {FLOATING("logit", "input:Real, eps:float=None", "The inverse of the logistic function"), .memory = LIKE_SIN},
    {FLOATING("deg2rad", "input:Real", "An angle in the other unit"), .aliases = "rad2deg", .memory = ELEMENTWISE_OP},
    {FLOATING("erf", "input:Real", "A function of the normal distribution"),
     .aliases = "erfc|erfinv|special.erfcx|special.ndtr|special.ndtri|special.log_ndtr", .memory = LIKE_GELU,
     .record = torch_record_long_derivative},
    {FLOATING("lgamma", "input:Real", "A logarithm of the gamma function, or its derivative"),
     .aliases = "digamma|special.gammaln|special.psi", .memory = LIKE_SIN},
    {FLOATING("mvlgamma", "input:Ordered, p:size", "The multivariate log-gamma function"),
     .aliases = "special.multigammaln", .memory = LIKE_GELU, .record = torch_record_long_derivative},
    {FLOATING("polygamma", "n:size, input:Real; input:Real, n:size", "A derivative of the digamma function"),
     .memory = LIKE_SIN},
    {FLOATING("i0", "input:Real", "A modified Bessel function"), .aliases = "special.i0e|special.i1|special.i1e",
     .memory = LIKE_SIN},
    {FLOATING("special.entr", "input:Real", "-input * log(input)"), .memory = LIKE_GELU,
     .record = torch_record_long_derivative},
    {TEST("isnan", "input", "Whether each element is of that class"), .aliases = "isinf|isfinite|isreal",
     .memory = ELEMENTWISE_OP},
    {TEST("signbit", "input:Real", "A test of each element's sign"), .aliases = "isposinf|isneginf",
     .memory = ELEMENTWISE_OP},
    {UNARY("logical_not", "input", ARITH_NOT, "Whether each element is 0"), .outputs = torch_bool_output,
     .memory = ELEMENTWISE_OP},
    {0},
};

const struct op_family torch_unary_family = {"Elementwise, of one tensor", ops};
