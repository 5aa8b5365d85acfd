/* Ops of two operands that broadcast, and their gradients. */
#include "ops/native/native.h"
#include "ops/native/promote.h"
#include "ops/native/values.h"
#include "shape/broadcast.h"
#include "shape/contents.h"

/* A row's variant is its enum arithmetic, with these bits. */
enum {
    REVERSED = 0x100, /* y is the left operand */
    SQUARED = 0x200,  /* the result is then squared */
    ON_BITS = 0x400,  /* the logic applies to each bit of an integer */
    DIVIDES = 0x800,
    TRUNCATES_IN_ND4J = 0x1000, /* there it divides integers as C does */
    VARIANT_BITS = 0xff00
};

static bool prepare_arithmetic(struct op_call *call)
{
    return prepare_promoted(call) && apply_dtype_attribute(call, TYPES_NUMERIC);
}

static bool prepare_division(struct op_call *call)
{
    if (!prepare_promoted(call))
        return false;
    if (!call->nd4j_rules)
        call->outputs[0].dtype = dtype_floating(call->outputs[0].dtype);
    return apply_dtype_attribute(call, TYPES_NUMERIC);
}

static bool prepare_comparison(struct op_call *call)
{
    enum dtype common;
    return promote_inputs(call, 0, &common);
}

static bool prepare_logic(struct op_call *call)
{
    if (call->nd4j_rules)
        call->outputs[0].dtype = call->inputs[0]->dtype;
    return true;
}

/* ND4J takes [], [1] and [1, 1] for scalars. */
static enum truth is_nd4j_scalar(struct dim_scope *scope, const struct tensor *x)
{
    return x->rank > 2 ? NO : dim_equal(scope, tensor_element_count(scope, x), dim_of(1));
}

/* Where only `scalar` is one and `other` has elements, ND4J gives the result the other's shape and order. */
static void apply_nd4j_scalar(struct dim_scope *scope, const struct tensor *scalar, const struct tensor *other,
                              struct tensor *out)
{
    enum truth first = is_nd4j_scalar(scope, scalar), second = is_nd4j_scalar(scope, other);
    dim count = tensor_element_count(scope, other);
    if (first == NO || second == YES || dim_equal(scope, count, dim_of(0)) == YES)
        return;
    if (first == YES)
        out->fortran_order = other->fortran_order;
    if (scalar->rank <= other->rank || dim_at_most(scope, count, dim_of(1)) == YES)
        return;
    if (first == YES && dim_less(scope, dim_of(1), count) == YES)
        tensor_share_shape(out, other);
    else
        out->rank = RANK_UNKNOWN;
}

/* The shape and order of the first two inputs together. */
static bool broadcast_operands(struct op_call *call, struct tensor *out)
{
    const struct tensor *x = call->inputs[0], *y = call->inputs[1];
    if (x->empty || y->empty) {
        out->rank = 0;
        out->empty = true;
        return true;
    }
    if (!shape_broadcast(call->rule, call->inputs, 2, out))
        return false;
    out->fortran_order = (y->rank > x->rank ? y : x)->fortran_order;
    if (call->nd4j_rules && out->rank != RANK_UNKNOWN) {
        apply_nd4j_scalar(call->scope, x, y, out);
        apply_nd4j_scalar(call->scope, y, x, out);
    }
    return true;
}

static enum arithmetic truncating(enum arithmetic op)
{
    return op == ARITH_FLOOR_DIV ? ARITH_DIV : ARITH_TRUNC_MOD;
}

static void compute_contents(struct op_call *call, struct tensor *out)
{
    bool reversed = call->def->variant & REVERSED;
    enum arithmetic op = (enum arithmetic)(call->def->variant & ~VARIANT_BITS);
    const struct tensor *left = call->inputs[reversed], *right = call->inputs[!reversed];
    enum dtype operands = dtype_promote(dtype_promote(left->dtype, right->dtype), out->dtype);
    struct tensor result = *out;
    if (call->def->prepare == prepare_comparison) {
        operands = dtype_promote(left->dtype, right->dtype);
    } else if (call->def->prepare == prepare_logic) {
        result.dtype = operands = DTYPE_BOOL;
    } else {
        result.dtype = operands;
        if (operands == DTYPE_BOOL && !(call->def->variant & ON_BITS))
            return;
    }
    if (operands == DTYPE_UNKNOWN)
        return;
    left = converted(call, left, operands);
    right = converted(call, right, operands);
    if (call->def->variant & ON_BITS && operands != DTYPE_BOOL)
        contents_binary(call->rule,
                        op == ARITH_AND  ? ARITH_BIT_AND
                        : op == ARITH_OR ? ARITH_BIT_OR
                                         : ARITH_BIT_XOR,
                        left, right, &result);
    else if (call->def->variant & DIVIDES && dtype_in(operands, TYPES_INTEGER))
        values_divide(call, call->nd4j_rules && call->def->variant & TRUNCATES_IN_ND4J ? truncating(op) : op, left,
                      right, &result);
    else
        contents_binary(call->rule, op, left, right, &result);
    if (call->def->variant & SQUARED) {
        struct tensor difference = result;
        result.contents = CONTENTS_NONE;
        if (contents_listed(&difference))
            contents_binary(call->rule, ARITH_MUL, &difference, &difference, &result);
    }
    values_warn_if_lost(call, left, right, &result);
    assign_converted(call, out, &result);
}

static bool infer_binary(struct op_call *call)
{
    struct tensor *out = call->outputs;
    if (!broadcast_operands(call, out))
        return false;
    if (call->inputs[0]->contents != CONTENTS_NONE && call->inputs[1]->contents != CONTENTS_NONE && !out->empty)
        compute_contents(call, out);
    return true;
}

static bool infer_gradient(struct op_call *call)
{
    const struct tensor *grad = call->inputs[2];
    struct tensor forward = {.rank = RANK_UNKNOWN};
    if (!broadcast_operands(call, &forward))
        return false;
    if (forward.rank == RANK_UNKNOWN)
        op_warn_unchecked(call, "the forward result's rank is not known, so %N is not checked", grad);
    else if (!require_shape(call->rule, grad, forward.dims, forward.rank))
        return false;
    for (int i = 0; i < 2; i++) {
        tensor_share_shape(&call->outputs[i], call->inputs[i]);
        call->outputs[i].fortran_order = call->inputs[i]->fortran_order;
    }
    return true;
}

enum { OPERAND = PORT_ANY_RANK | PORT_EMPTY };
#define TYPES_BITS (TYPES_INTEGRAL | TYPE(BOOL))

static const struct input_def any_operands[] = {{"x", 0, OPERAND}, {"y", 0, OPERAND}, {0}};
static const struct input_def numeric_operands[] = {{"x", TYPES_NUMERIC, OPERAND}, {"y", TYPES_NUMERIC, OPERAND}, {0}};
static const struct input_def bit_operands[] = {{"x", TYPES_BITS, OPERAND}, {"y", TYPES_BITS, OPERAND}, {0}};
static const struct output_def bool_output[] = {{"result", DTYPE_BOOL}, {0}};
static const struct attr_def result_dtype[] = {{"dtype", ATTR_DTYPE, .otherwise = "none"}, {0}};

#define BINARY(op_name, what, op) .name = (op_name), .summary = (what), .variant = (op), .infer = infer_binary
#define ARITHMETIC(op_name, what, op)                                                                                  \
    BINARY(op_name, what ", in the promoted dtype", op), .inputs = numeric_operands, .attrs = result_dtype,            \
                                                         .prepare = prepare_arithmetic
#define DIVISION(op_name, what, op)                                                                                    \
    BINARY(op_name, what ", in the promoted dtype; integers give float32", op),                                        \
        .inputs = numeric_operands, .attrs = result_dtype, .prepare = prepare_division
#define BITWISE(op_name, what, op)                                                                                     \
    BINARY(op_name, what " of each pair of bits, in the promoted dtype", (op) | ON_BITS),                              \
        .inputs = bit_operands, .prepare = prepare_promoted, .memory = LIKE_NEG
#define COMPARISON(op_name, what, op)                                                                                  \
    BINARY(op_name, "Whether " what, op), .inputs = any_operands, .outputs = bool_output,                              \
                                          .prepare = prepare_comparison, .memory = LIKE_NEG
#define LOGIC(op_name, what, op)                                                                                       \
    BINARY(op_name, "Whether " what, op), .inputs = numeric_operands, .outputs = bool_output,                          \
                                          .prepare = prepare_logic, .memory = LIKE_NEG

static const struct op_def binary_ops[] = {
    {ARITHMETIC("add", "x + y", ARITH_ADD), .memory = LIKE_ADD},
    {ARITHMETIC("subtract", "x - y", ARITH_SUB), .aliases = "sub", .memory = LIKE_NEG},
    {ARITHMETIC("reversesubtract", "y - x", ARITH_SUB | REVERSED), .memory = LIKE_NEG},
    {ARITHMETIC("multiply", "x * y", ARITH_MUL), .aliases = "mul", .memory = LIKE_MUL},
    {ARITHMETIC("squaredsubtract", "The square of x - y", ARITH_SUB | SQUARED), .aliases = "squareddifference",
     .memory = LIKE_NEG | KEEPS_COPY | SCRATCH | BACKWARD_SCRATCH},
    {ARITHMETIC("maximum", "The greater of x and y", ARITH_MAX), .memory = LIKE_MAXIMUM},
    {ARITHMETIC("minimum", "The lesser of x and y", ARITH_MIN), .memory = LIKE_MAXIMUM},
    {ARITHMETIC("pow", "x to the power y", ARITH_POW), .aliases = "power", .memory = LIKE_POW},
    {ARITHMETIC("mod", "The remainder of x / y", ARITH_FLOOR_MOD | DIVIDES | TRUNCATES_IN_ND4J),
     .record = record_division},
    {ARITHMETIC("floormod", "The remainder of x / y with y's sign", ARITH_FLOOR_MOD | DIVIDES),
     .record = record_division},
    {ARITHMETIC("floordiv", "x / y rounded down", ARITH_FLOOR_DIV | DIVIDES | TRUNCATES_IN_ND4J), .memory = LIKE_NEG},
    {DIVISION("divide", "x / y", ARITH_DIV | DIVIDES), .aliases = "div", .record = record_division},
    {DIVISION("realdiv", "x / y", ARITH_DIV | DIVIDES), .record = record_division},
    {DIVISION("reversedivide", "y / x", ARITH_DIV | DIVIDES | REVERSED), .record = record_reversed_division},
    {BITWISE("bitwise_and", "The AND", ARITH_AND)},
    {BITWISE("bitwise_or", "The OR", ARITH_OR)},
    {BITWISE("bitwise_xor", "The exclusive OR", ARITH_XOR)},
    {COMPARISON("equals", "x == y", ARITH_EQUAL), .aliases = "equal"},
    {COMPARISON("not_equals", "x != y", ARITH_UNEQUAL), .aliases = "not_equal"},
    {COMPARISON("less", "x < y", ARITH_LESS)},
    {COMPARISON("less_equal", "x <= y", ARITH_AT_MOST)},
    {COMPARISON("greater", "x > y", ARITH_GREATER)},
    {COMPARISON("greater_equal", "x >= y", ARITH_AT_LEAST)},
    {LOGIC("boolean_and", "both x and y are true", ARITH_AND), .aliases = "logical_and"},
    {LOGIC("boolean_or", "x or y is true", ARITH_OR), .aliases = "logical_or"},
    {LOGIC("boolean_xor", "just one of x and y is true", ARITH_XOR)},
    {0},
};

static const struct input_def gradient_inputs[] = {{"x", TYPES_NUMERIC, PORT_ANY_RANK},
                                                   {"y", TYPES_NUMERIC, PORT_ANY_RANK},
                                                   {"grad", TYPES_NUMERIC, PORT_ANY_RANK},
                                                   {0}};
static const struct output_def gradient_outputs[] = {{"grad_x"}, {"grad_y", .like = 1}, {0}};

#define GRADIENT(forward)                                                                                              \
    .name = forward "_bp",                                                                                             \
    .summary = "The gradients of " forward ", shaped as x and as y; grad is shaped as its result",                     \
    .inputs = gradient_inputs, .outputs = gradient_outputs, .infer = infer_gradient, .memory = SCRATCH,                \
    .record = record_inference_only

static const struct op_def gradient_ops[] = {
    {GRADIENT("add")},
    {GRADIENT("subtract")},
    {GRADIENT("reversesubtract")},
    {GRADIENT("multiply")},
    {GRADIENT("squaredsubtract")},
    {GRADIENT("maximum")},
    {GRADIENT("minimum")},
    {GRADIENT("pow")},
    {GRADIENT("mod")},
    {GRADIENT("floormod")},
    {GRADIENT("floordiv")},
    {GRADIENT("divide")},
    {GRADIENT("realdiv")},
    {GRADIENT("reversedivide")},
    {0},
};

const struct op_family native_broadcasting_family = {"Broadcasting", binary_ops};
const struct op_family native_gradient_family = {"Gradients", gradient_ops};
