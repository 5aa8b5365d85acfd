/* Ops whose result has the shape of their one input. */
#include "ops/native/argument.h"
#include "shape/arithmetic.h"

static bool infer_like(struct op_call *call)
{
    tensor_share_shape(call->outputs, call->inputs[0]);
    call->outputs[0].empty = call->inputs[0]->empty;
    return true;
}

static bool infer_unary(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    struct tensor *out = call->outputs;
    enum arithmetic op = (enum arithmetic)call->def->variant;
    infer_like(call);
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

static bool prepare_order(struct op_call *call)
{
    call->outputs[0].fortran_order = text_is(attr_string(&call->attrs, "order"), "f");
    return true;
}

static bool prepare_clip(struct op_call *call)
{
    struct tensor bound;
    return read_number(call, "min", 0, &bound) && read_number(call, "max", 0, &bound);
}

static const struct input_def any_input[] = {{"x", 0, PORT_EMPTY}, {0}};
static const struct input_def numeric_input[] = {{"x", TYPES_NUMERIC, PORT_EMPTY}, {0}};
static const struct output_def bool_output[] = {{"result", DTYPE_BOOL}, {0}};

#define UNARY(op_name, what, op)                                                                                       \
    .name = (op_name), .summary = (what), .variant = (op), .inputs = numeric_input, .infer = infer_unary
#define KEEPING(op_name, what, op) UNARY(op_name, what " of each element, in x's dtype", op)
#define FLOATING(op_name, what, op)                                                                                    \
    UNARY(op_name, what " of each element; integers and bool give float32", op), .prepare = prepare_floating
#define LIKE(op_name, alias, what)                                                                                     \
    .name = (op_name), .aliases = (alias), .summary = what " in x's shape", .inputs = any_input,                       \
    ATTRS({"dtype", ATTR_DTYPE, "x's"}), .prepare = prepare_any_dtype, .infer = infer_like

static const struct op_def ops[] = {
    {"identity", .summary = "x as it is", .inputs = any_input, .infer = infer_copy},
    {"cast", .summary = "x in another dtype", .inputs = any_input, ATTRS({"dtype", ATTR_DTYPE, .required = true}),
     .prepare = prepare_any_dtype, .infer = infer_copy},
    {"order", .summary = "x laid out in row-major (c) or column-major (f) order", .inputs = any_input,
     ATTRS({"order", ATTR_STRING, .required = true, .choices = "c|f"}), .prepare = prepare_order, .infer = infer_copy},
    {LIKE("zeros_as", "zeros_like", "Zeros")},
    {LIKE("ones_as", "ones_like", "Ones")},
    {KEEPING("abs", "The magnitude", ARITH_ABS)},
    {KEEPING("neg", "The negation", ARITH_NEG), .aliases = "negative"},
    {KEEPING("sign", "The sign", ARITH_SIGN)},
    {KEEPING("square", "The square", ARITH_NONE)},
    {KEEPING("floor", "The floor", ARITH_FLOOR)},
    {KEEPING("ceil", "The ceiling", ARITH_CEIL)},
    {KEEPING("round", "The nearest whole number", ARITH_NONE)},
    {KEEPING("relu", "The positive part", ARITH_RELU)},
    {UNARY("relu6", "Each element held between 0 and 6, in x's dtype", ARITH_NONE)},
    {UNARY("clipbyvalue", "Each element held between min and max, in x's dtype", ARITH_NONE),
     ATTRS({"min", ATTR_ANY, "none"}, {"max", ATTR_ANY, "none"}), .prepare = prepare_clip},
    {FLOATING("exp", "The exponential", ARITH_NONE)},
    {FLOATING("log", "The natural logarithm", ARITH_NONE)},
    {FLOATING("log1p", "log(1 + x)", ARITH_NONE)},
    {FLOATING("sqrt", "The square root", ARITH_SQRT)},
    {FLOATING("rsqrt", "The reciprocal square root", ARITH_NONE)},
    {FLOATING("reciprocal", "The reciprocal", ARITH_RECIPROCAL)},
    {FLOATING("sin", "The sine", ARITH_NONE)},
    {FLOATING("cos", "The cosine", ARITH_NONE)},
    {FLOATING("tanh", "The hyperbolic tangent", ARITH_NONE)},
    {FLOATING("erf", "The error function", ARITH_NONE)},
    {FLOATING("sigmoid", "The logistic function", ARITH_NONE)},
    {FLOATING("softplus", "log(1 + exp(x))", ARITH_NONE)},
    {FLOATING("gelu", "The Gaussian error linear unit", ARITH_NONE)},
    {FLOATING("swish", "x * sigmoid(x)", ARITH_NONE)},
    {FLOATING("elu", "The exponential linear unit", ARITH_NONE), ATTRS({"alpha", ATTR_REAL, "1"})},
    {FLOATING("lrelu", "The leaky ReLU", ARITH_NONE), ATTRS({"alpha", ATTR_REAL, "0.01"})},
    {UNARY("isnan", "Whether each element is NaN", ARITH_NONE), .outputs = bool_output},
    {UNARY("isinf", "Whether each element is infinite", ARITH_NONE), .outputs = bool_output},
    {UNARY("boolean_not", "Whether each element is false or 0", ARITH_NOT), .aliases = "logical_not",
     .outputs = bool_output},
    {0},
};

const struct op_family native_elementwise_family = {"Elementwise", ops};
