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
     .memory = FROM_INPUT | BACKWARD_SCRATCH},
    {UNARY("neg", "input:Numeric", ARITH_NEG, "The negation"), .aliases = "negative", .memory = POINTWISE},
    {UNARY("sign", "input:Real", ARITH_SIGN, "The sign"), .memory = POINTWISE},
    {UNARY("sgn", "input", ARITH_SIGN, "The sign, of complex numbers too"), .memory = FROM_INPUT | BACKWARD_SCRATCH},
    {UNARY("floor", "input:Ordered", ARITH_FLOOR, "The floor"), .memory = POINTWISE},
    {UNARY("ceil", "input:Ordered", ARITH_CEIL, "The ceiling"), .memory = POINTWISE},
    {UNARY("trunc", "input:Ordered", ARITH_NONE, "The whole part"), .aliases = "fix", .memory = POINTWISE},
    {UNARY("frac", "input:Float", ARITH_NONE, "The fractional part"), .memory = POINTWISE | PASSES_GRADIENT},
    {TORCH("round", "input:Ordered, *, decimals:int=0", infer_round, "The nearest round number"),
     .variant = ARITH_ROUND, .memory = POINTWISE},
    {TORCH("square", "input", infer_square, "The square"), .record = torch_record_power},
    {UNARY("bitwise_not", "input:Whole", ARITH_BIT_NOT, "Each bit flipped"), .memory = POINTWISE},
    {UNARY("nan_to_num", "input, nan:float=None, posinf:float=None, neginf:float=None", ARITH_NONE,
           "Finite numbers in place of NaN and infinities"),
     .memory = FROM_INPUT | BACKWARD_SCRATCH},
    {UNARY("real", "input", ARITH_NONE, "The real part"), .prepare = prepare_real, .memory = VIEW_SLICED},
    {UNARY("imag", "input:Complex", ARITH_NONE, "The imaginary part"), .prepare = prepare_real, .memory = VIEW_SLICED},
    {UNARY("angle", "input", ARITH_NONE, "The phase"), .prepare = prepare_angle,
     .memory = FROM_INPUT | BACKWARD_SCRATCH},
    {TORCH("frexp", "input:Float", infer_frexp, "The mantissa and the exponent"),
     OUTPUTS({"mantissa"}, {"exponent", DTYPE_INT32}), .memory = POINTWISE | KEEPS_INDICES | BACKWARD_SCRATCH},
    {UNARY("sqrt", "input", ARITH_SQRT, "The square root"), .prepare = torch_prepare_floating,
     .memory = FROM_OUTPUT | BACKWARD_SCRATCH},
    {UNARY("reciprocal", "input", ARITH_RECIPROCAL, "1 / input"), .prepare = torch_prepare_floating,
     .memory = FROM_OUTPUT | BACKWARD_SCRATCH | AUTOCAST_FLOAT32},
    {FLOATING("rsqrt", "input", "1 / sqrt(input)"), .memory = FROM_OUTPUT | BACKWARD_SCRATCH | AUTOCAST_FLOAT32},
    {FLOATING("exp", "input", "An exponential"), .aliases = "exp2|expm1", .memory = FROM_OUTPUT | AUTOCAST_FLOAT32},
    {FLOATING("log", "input", "A logarithm"), .aliases = "log2|log10|log1p", .memory = FROM_INPUT | AUTOCAST_FLOAT32},
    {FLOATING("sin", "input", "A trigonometric function"), .aliases = "cos|tan|sinc",
     .memory = FROM_INPUT | BACKWARD_SCRATCH},
    {FLOATING("asin", "input", "An inverse trigonometric function"), .aliases = "acos|atan|arcsin|arccos|arctan",
     .memory = FROM_INPUT | BACKWARD_SCRATCH | AUTOCAST_FLOAT32},
    {FLOATING("tanh", "input", "The hyperbolic tangent"), .memory = FROM_OUTPUT},
    {FLOATING("sinh", "input", "A hyperbolic function"), .aliases = "cosh",
     .memory = FROM_INPUT | BACKWARD_SCRATCH | AUTOCAST_FLOAT32},
    {FLOATING("asinh", "input", "An inverse hyperbolic function"), .aliases = "acosh|atanh|arcsinh|arccosh|arctanh",
     .memory = FROM_INPUT | BACKWARD_SCRATCH},
    {FLOATING("sigmoid", "input", "The logistic function"), .aliases = "special.expit", .memory = FROM_OUTPUT},
    {FLOATING("logit", "input:Real, eps:float=None", "The inverse of the logistic function"),
     .memory = FROM_INPUT | BACKWARD_SCRATCH},
    {FLOATING("deg2rad", "input:Real", "An angle in the other unit"), .aliases = "rad2deg", .memory = POINTWISE},
    {FLOATING("erf", "input:Real", "A function of the normal distribution"),
     .aliases = "erfc|erfinv|special.erfcx|special.ndtr|special.ndtri|special.log_ndtr",
     .memory = FROM_INPUT | BACKWARD_SCRATCH},
    {FLOATING("lgamma", "input:Real", "A logarithm of the gamma function, or its derivative"),
     .aliases = "digamma|special.gammaln|special.psi", .memory = FROM_INPUT | BACKWARD_SCRATCH},
    {FLOATING("mvlgamma", "input:Ordered, p:size", "The multivariate log-gamma function"),
     .aliases = "special.multigammaln", .memory = FROM_INPUT | BACKWARD_SCRATCH},
    {FLOATING("polygamma", "n:size, input:Real; input:Real, n:size", "A derivative of the digamma function"),
     .memory = FROM_INPUT | BACKWARD_SCRATCH},
    {FLOATING("i0", "input:Real", "A modified Bessel function"), .aliases = "special.i0e|special.i1|special.i1e",
     .memory = FROM_INPUT | BACKWARD_SCRATCH},
    {FLOATING("special.entr", "input:Real", "-input * log(input)"), .memory = FROM_INPUT | BACKWARD_SCRATCH},
    {TEST("isnan", "input", "Whether each element is of that class"), .aliases = "isinf|isfinite|isreal",
     .memory = POINTWISE},
    {TEST("signbit", "input:Real", "A test of each element's sign"), .aliases = "isposinf|isneginf",
     .memory = POINTWISE},
    {UNARY("logical_not", "input", ARITH_NOT, "Whether each element is 0"), .outputs = torch_bool_output,
     .memory = POINTWISE},
    {0},
};

const struct op_family torch_unary_family = {"Elementwise, of one tensor", ops};
