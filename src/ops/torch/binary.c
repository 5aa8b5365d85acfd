/* Elementwise functions of two or more operands, which broadcast. */
#include "ops/torch/tensors.h"
#include "shape/arithmetic.h"
#include "shape/contents.h"

static bool infer_broadcast(struct op_call *call)
{
    return shape_broadcast(call->rule, call->inputs, call->input_count, call->outputs);
}

static bool compute(struct op_call *call, enum arithmetic op, enum dtype dtype)
{
    const struct tensor *a = call->inputs[0], *b = call->inputs[1];
    if (!infer_broadcast(call))
        return false;
    if (a->contents != CONTENTS_NONE && b->contents != CONTENTS_NONE)
        contents_binary(call->rule, op, converted(call, a, dtype), converted(call, b, dtype), call->outputs);
    return true;
}

/* A row's variant is its arithmetic. */
static bool infer_binary(struct op_call *call)
{
    return compute(call, (enum arithmetic)call->def->variant, call->outputs->dtype);
}

static bool infer_comparison(struct op_call *call)
{
    return compute(call, (enum arithmetic)call->def->variant, torch_result_type(call->inputs, 2));
}

static bool require_result_in(struct op_call *call, dtype_set allowed)
{
    enum dtype dtype = call->outputs->dtype;
    return !dtype || dtype_in(dtype, allowed) ||
           rule_fail(call->rule, FAULT_DTYPE, "%N and %N are computed in %Y, but it needs %E", call->inputs[0],
                     call->inputs[1], dtype, allowed);
}

static bool infer_scaled(struct op_call *call)
{
    const struct tensor *alpha = torch_tensor(call, "alpha");
    enum dtype dtype = call->outputs->dtype;
    if (dtype_in(dtype, TYPES_WHOLE) && !torch_can_cast(alpha->dtype, DTYPE_INT64))
        return rule_fail(call->rule, FAULT_DTYPE, "alpha must be an integer, since the result is %Y", dtype);
    return dim_is(contents_first_int(alpha), 1) ? infer_binary(call) : infer_broadcast(call);
}

static bool infer_divisible(struct op_call *call)
{
    return require_result_in(call, TYPES_NUMBER) && infer_binary(call);
}

static bool infer_div(struct op_call *call)
{
    enum { TRUNC, FLOOR };
    int mode = attr_choice(&call->attrs, "rounding_mode");
    enum dtype dtype = torch_result_type(call->inputs, 2);
    if (mode < 0)
        return compute(call, ARITH_DIV, call->outputs->dtype = dtype_floating(dtype));
    call->outputs->dtype = dtype;
    enum arithmetic op = mode == FLOOR ? ARITH_FLOOR_DIV : dtype_in(dtype, TYPES_INTEGER) ? ARITH_DIV : ARITH_NONE;
    return require_result_in(call, TYPES_NUMBER) && compute(call, op, dtype);
}

static bool infer_pow(struct op_call *call)
{
    const struct tensor *exponent = call->inputs[1];
    if (exponent->python_number && dtype_in(call->outputs->dtype, TYPES_INTEGER) &&
        !require_at_least(call->rule, contents_first_int(exponent), 0, "the exponent of integers"))
        return rule_hint(call->rule, "convert %N to a float first", call->inputs[0]);
    return infer_binary(call);
}

static bool infer_of_floats(struct op_call *call)
{
    return require_result_in(call, TYPES_FLOAT | TYPES_COMPLEX) && infer_broadcast(call);
}

static bool infer_addcdiv(struct op_call *call)
{
    return (!dtype_in(call->inputs[1]->dtype, TYPES_WHOLE) ||
            require_dtype(call->rule, call->inputs[2], TYPES_FLOAT | TYPES_COMPLEX)) &&
           infer_broadcast(call);
}

static bool infer_of_integers(struct op_call *call)
{
    return require_result_in(call, TYPES_INTEGER) && infer_binary(call);
}

static bool infer_float_power(struct op_call *call)
{
    enum dtype dtype = torch_result_type(call->inputs, 2);
    call->outputs->dtype = dtype_promote(dtype, DTYPE_FLOAT64);
    return infer_broadcast(call);
}

/* It is input * 2.0 ** other. */
static bool infer_ldexp(struct op_call *call)
{
    struct tensor power = *call->inputs[1];
    power.dtype = dtype_floating(power.dtype);
    bool keeps = dtype_in(call->inputs[0]->dtype, TYPES_FLOAT) && dtype_in(call->inputs[1]->dtype, TYPES_WHOLE);
    if (!keeps)
        call->outputs->dtype = torch_result_type((const struct tensor *[]){call->inputs[0], &power}, 2);
    return infer_broadcast(call);
}

static bool infer_complex(struct op_call *call)
{
    call->outputs->dtype = torch_complex_dtype(call->inputs[0]->dtype);
    return require_dtype(call->rule, call->inputs[0], TYPES_IEEE) && infer_broadcast(call);
}

static bool infer_lerp(struct op_call *call)
{
    const struct tensor *weight = call->inputs[2];
    return (weight->rank == 0 || require_same_dtype(call->rule, call->inputs[0], weight)) && infer_broadcast(call);
}

static bool infer_clamp(struct op_call *call)
{
    const struct tensor *operands[3] = {call->inputs[0]};
    const struct tensor *bounds[] = {torch_tensor(call, "min"), torch_tensor(call, "max")};
    struct tensor *out = call->outputs;
    size_t count = 1;
    for (size_t i = 0; i < COUNT_OF(bounds); i++)
        if (bounds[i])
            operands[count++] = bounds[i];
    if (count == 1)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "it needs min or max");
    if (!shape_broadcast(call->rule, operands, count, out))
        return false;
    contents_broadcast(call->rule, converted(call, operands[0], out->dtype), out);
    for (size_t i = 0; i < COUNT_OF(bounds); i++) {
        if (!bounds[i])
            continue;
        struct tensor before = *out;
        out->contents = CONTENTS_NONE;
        contents_binary(call->rule, i ? ARITH_MIN : ARITH_MAX, &before, converted(call, bounds[i], out->dtype), out);
    }
    return true;
}

static bool infer_where(struct op_call *call)
{
    const struct tensor *condition = torch_tensor(call, "condition");
    const struct tensor *sides[] = {torch_tensor(call, "input"), torch_tensor(call, "other")};
    if (!sides[0])
        return torch_nonzero_tuple(call, condition);
    enum dtype dtype = call->outputs->dtype = torch_result_type(sides, 2);
    if (!require_dtype(call->rule, condition, TYPE(BOOL) | TYPE(UINT8)) || !infer_broadcast(call))
        return false;
    contents_where(call->rule, converted(call, condition, DTYPE_BOOL), converted(call, sides[0], dtype),
                   converted(call, sides[1], dtype), call->outputs);
    return true;
}

#define PAIR(type) "input:" type ", other:" type
#define PROMOTING(name, parameters, rule, what) TORCH(name, parameters, rule, what), .prepare = torch_prepare_promoted
#define BINARY(name, parameters, op, what) PROMOTING(name, parameters, infer_binary, what), .variant = (op)
#define FLOATING(name, parameters, what)                                                                               \
    TORCH(name, parameters, infer_broadcast, what), .prepare = torch_prepare_floating
#define COMPARING(name, type, op, what)                                                                                \
    TORCH(name, PAIR(type), infer_comparison, what), .variant = (op), .outputs = torch_bool_output
#define LOGICAL(name, op, what)                                                                                        \
    TORCH(name, "input, other", infer_binary, what), .variant = (op), .outputs = torch_bool_output
#define SCALED(type) PAIR(type) ", *, alpha:scalar=1; input:" type ", alpha:scalar, other:" type

static const struct op_def ops[] = {
    {PROMOTING("add", SCALED("Tensor+"), infer_scaled, "input + alpha * other"), .variant = ARITH_ADD,
     .memory = LIKE_ADD},
    {PROMOTING("sub", SCALED("Numeric+"), infer_scaled, "input - alpha * other"), .variant = ARITH_SUB,
     .aliases = "subtract", .memory = ELEMENTWISE_OP},
    {PROMOTING("rsub", PAIR("Numeric+") ", alpha:scalar=1", infer_scaled, "other - alpha * input"),
     .memory = ELEMENTWISE_OP},
    {BINARY("mul", PAIR("Tensor+"), ARITH_MUL, "input * other"), .aliases = "multiply", .memory = LIKE_MUL},
    {TORCH("div", PAIR("Tensor+") ", *, rounding_mode:{trunc|floor}=None", infer_div, "input / other"),
     .aliases = "divide|true_divide", .record = torch_record_division},
    {PROMOTING("floor_divide", PAIR("Real+"), infer_divisible, "input // other"), .variant = ARITH_FLOOR_DIV,
     .memory = ELEMENTWISE_OP},
    {PROMOTING("remainder", PAIR("Real+"), infer_divisible, "input % other"), .variant = ARITH_FLOOR_MOD,
     .memory = ELEMENTWISE_OP | KEEPS_INPUTS},
    {PROMOTING("fmod", PAIR("Real+"), infer_divisible, "The remainder with input's sign"), .variant = ARITH_TRUNC_MOD,
     .memory = LIKE_MAXIMUM},
    {PROMOTING("pow", "input:Tensor+, exponent:Tensor+", infer_pow, "input ** exponent"), .variant = ARITH_POW,
     .record = torch_record_power},
    {TORCH("float_power", "input:Tensor+, exponent:Tensor+", infer_float_power, "A power in double precision"),
     .record = torch_record_composite},
    {TORCH("ldexp", "input, other", infer_ldexp, "input * 2 ** other"), .record = torch_record_composite},
    {BINARY("maximum", PAIR("Real"), ARITH_MAX, "The greater of each pair"), .aliases = "fmax", .memory = LIKE_MAXIMUM},
    {BINARY("minimum", PAIR("Real"), ARITH_MIN, "The lesser of each pair"), .aliases = "fmin", .memory = LIKE_MAXIMUM},
    {BINARY("bitwise_and", PAIR("Whole+"), ARITH_BIT_AND, "input & other"), .memory = ELEMENTWISE_OP},
    {BINARY("bitwise_or", PAIR("Whole+"), ARITH_BIT_OR, "input | other"), .memory = ELEMENTWISE_OP},
    {BINARY("bitwise_xor", PAIR("Whole+"), ARITH_BIT_XOR, "input ^ other"), .memory = ELEMENTWISE_OP},
    {PROMOTING("bitwise_left_shift", PAIR("Whole+"), infer_of_integers, "input << other"), .variant = ARITH_SHIFT_LEFT,
     .memory = ELEMENTWISE_OP},
    {PROMOTING("bitwise_right_shift", PAIR("Whole+"), infer_of_integers, "input >> other"),
     .variant = ARITH_SHIFT_RIGHT, .memory = ELEMENTWISE_OP},
    {PROMOTING("gcd", PAIR("Whole"), infer_of_integers, "A common divisor or multiple"), .aliases = "lcm",
     .memory = ELEMENTWISE_OP},
    {FLOATING("atan2", PAIR("Real"), "The angle of the point (other, input)"), .aliases = "arctan2",
     .memory = ELEMENTWISE_OP | KEEPS_INPUTS, .record = torch_record_long_derivative},
    {FLOATING("copysign", "input:Real, other:Real+", "input's magnitude with other's sign"),
     .memory = ELEMENTWISE_OP | KEEPS_INPUTS, .record = torch_record_long_derivative},
    {FLOATING("xlogy", PAIR("Real+"), "input times a logarithm of other"), .aliases = "special.xlog1py",
     .memory = ELEMENTWISE_OP | KEEPS_INPUTS, .record = torch_record_long_derivative},
    {FLOATING("special.zeta", PAIR("Real+"), "The Hurwitz zeta function"), .record = torch_record_composite},
    {PROMOTING("logaddexp", "input, other", infer_of_floats, "The logarithm of a sum of exponentials"),
     .aliases = "logaddexp2", .memory = ELEMENTWISE_OP | KEEPS_INPUTS, .record = torch_record_long_derivative},
    {PROMOTING("hypot", PAIR("Real"), infer_of_floats, "The hypotenuse"), .memory = ELEMENTWISE_OP | KEEPS_INPUTS,
     .record = torch_record_long_derivative},
    {PROMOTING("nextafter", PAIR("Real"), infer_of_floats, "The next float towards other"), .memory = ELEMENTWISE_OP},
    {PROMOTING("igamma", PAIR("Real"), infer_of_floats, "An incomplete gamma function"),
     .aliases = "igammac|special.gammainc|special.gammaincc", .record = torch_record_composite},
    {TORCH("heaviside", "input:Real, values:Like", infer_broadcast, "The step function"), .memory = ELEMENTWISE_OP},
    {TORCH("complex", "real, imag:Like", infer_complex, "Complex numbers from their parts"),
     .memory = ELEMENTWISE_OP | KEEPS_INPUTS},
    {TORCH("polar", "abs, angle:Like", infer_complex, "Complex numbers from magnitudes and phases"),
     .record = torch_record_composite},
    {COMPARING("eq", "Tensor+", ARITH_EQUAL, "input == other"), .memory = ELEMENTWISE_OP},
    {COMPARING("ne", "Tensor+", ARITH_UNEQUAL, "input != other"), .aliases = "not_equal", .memory = ELEMENTWISE_OP},
    {COMPARING("lt", "Real+", ARITH_LESS, "input < other"), .aliases = "less", .memory = ELEMENTWISE_OP},
    {COMPARING("le", "Real+", ARITH_AT_MOST, "input <= other"), .aliases = "less_equal", .memory = ELEMENTWISE_OP},
    {COMPARING("gt", "Real+", ARITH_GREATER, "input > other"), .aliases = "greater", .memory = ELEMENTWISE_OP},
    {COMPARING("ge", "Real+", ARITH_AT_LEAST, "input >= other"), .aliases = "greater_equal", .memory = ELEMENTWISE_OP},
    {TORCH("isclose", "input, other:Like, rtol:float=1e-05, atol:float=1e-08, equal_nan:bool=False", infer_broadcast,
           "Whether each pair is nearly equal"),
     .outputs = torch_bool_output, .record = torch_record_composite},
    {LOGICAL("logical_and", ARITH_AND, "Whether both are true"), .memory = ELEMENTWISE_OP},
    {LOGICAL("logical_or", ARITH_OR, "Whether either is true"), .memory = ELEMENTWISE_OP},
    {LOGICAL("logical_xor", ARITH_XOR, "Whether just one is true"), .memory = ELEMENTWISE_OP},
    {PROMOTING("addcmul", "input, tensor1, tensor2, *, value:scalar=1; input, value:scalar, tensor1, tensor2",
               infer_broadcast, "input + value * tensor1 * tensor2"),
     .memory = LIKE_MAXIMUM, .record = torch_record_widened},
    {PROMOTING("addcdiv", "input, tensor1, tensor2, *, value:scalar=1; input, value:scalar, tensor1, tensor2",
               infer_addcdiv, "input + value * tensor1 / tensor2"),
     .memory = ELEMENTWISE_OP | KEEPS_INPUTS, .record = torch_record_long_derivative},
    {TORCH("lerp", "input:Inexact, end:Like, weight:Tensor+", infer_lerp, "input + weight * (end - input)"),
     .memory = LIKE_MAXIMUM},
    {PROMOTING("clamp", "input:Real, min:Real+=None, max:Real+=None", infer_clamp,
               "Each element held between the bounds"),
     .aliases = "clip", .memory = LIKE_MAXIMUM},
    {PROMOTING("clamp_min", "input:Real, min:Real+", infer_clamp, "Each element held above min"),
     .memory = LIKE_MAXIMUM},
    {PROMOTING("clamp_max", "input:Real, max:Real+", infer_clamp, "Each element held below max"),
     .memory = LIKE_MAXIMUM},
    {TORCH("where", "condition, input:Tensor+, other:Tensor+; condition", infer_where,
           "input where the condition holds, else other; or, alone, the coordinates where it holds"),
     .memory = LIKE_WHERE},
    {TORCH("Tensor.where", "input, condition, other:Tensor+", infer_where,
           "input where the condition holds, else other"),
     .memory = LIKE_WHERE},
    {0},
};

const struct op_family torch_binary_family = {"Elementwise, of several operands", ops};
