/* Ops whose operands broadcast together. A row's variant is its enum arithmetic. */
#include "ops/onnx/tensor/families.h"
#include "shape/arithmetic.h"
#include "shape/contents.h"

/* The runtime stops at an integer division by 0. */
static bool require_divisors(struct op_call *call)
{
    const struct tensor *divisors = call->inputs[1];
    contents_spend(call->rule, divisors);
    for (uint32_t i = 0; tensor_ints(divisors) && i < divisors->value_count; i++) {
        struct condition choices[2] = {{divisors->ints[i], REL_UNEQUAL, dim_of(0)}};
        if (dim_holds(call->scope, choices[0]) == YES)
            continue;
        choices[1] = (struct condition){tensor_element_count(call->scope, call->outputs), REL_EQUAL, dim_of(0)};
        if (!dim_require_any(call->scope, choices, COUNT_OF(choices)))
            return rule_fail(call->rule, FAULT_SIZE, "%N holds a 0, and integers cannot be divided by it", divisors);
    }
    return true;
}

static bool broadcast_and_apply(struct op_call *call, enum arithmetic op)
{
    if (!shape_broadcast(call->rule, call->inputs, 2, call->outputs))
        return false;
    if ((op == ARITH_DIV || op == ARITH_FLOOR_MOD) && !require_divisors(call))
        return false;
    contents_binary(call->rule, op, call->inputs[0], call->inputs[1], call->outputs);
    return true;
}

static bool infer_binary(struct op_call *call)
{
    return broadcast_and_apply(call, call->def->variant);
}

/* Before opset 7, B alone stretches, only when asked to, and its axes line up with A's from `axis` on. */
static bool infer_early_binary(struct op_call *call)
{
    const struct tensor *a = call->inputs[0], *b = call->inputs[1];
    if (!attr_bool(&call->attrs, "broadcast")) {
        if (!require_same_shape(call->rule, a, b))
            return need_option(call->rule, "broadcast", "1") || need_doubt(call->rule, -150) ||
                   rule_hint(call->rule, "before opset 7, broadcasting needs the attribute broadcast = 1");
        return infer_binary(call);
    }
    struct tensor facing = *a;
    if (attr_find(&call->attrs, "axis") && b->rank > 0) {
        int axis;
        if (!attr_axis(&call->attrs, "axis", a, &axis))
            return false;
        if (axis + b->rank > a->rank)
            return rule_fail(call->rule, FAULT_RANK, "%T has more axes than %T has from axis %d on", b, a, axis);
        facing.rank = axis + b->rank;
    }
    if (!require_broadcasts_to(call->rule, b, &facing))
        return false;
    return facing.rank == a->rank ? infer_binary(call) : infer_same_shape(call);
}

static bool prepare_mod(struct op_call *call)
{
    const struct tensor *a = call->inputs[0];
    if (!dtype_in(a->dtype, TYPES_FLOAT) || attr_bool(&call->attrs, "fmod"))
        return true;
    rule_record_fault(call->rule, FAULT_ATTRIBUTE, "%N is %Y, but without fmod only integers are allowed", a, a->dtype);
    return need_option(call->rule, "fmod", "1") || rule_hint(call->rule, "set fmod to 1");
}

static bool infer_mod(struct op_call *call)
{
    return broadcast_and_apply(call, attr_bool(&call->attrs, "fmod") ? ARITH_TRUNC_MOD : ARITH_FLOOR_MOD);
}

static bool infer_bit_shift(struct op_call *call)
{
    return broadcast_and_apply(call,
                               attr_choice(&call->attrs, "direction") == 0 ? ARITH_SHIFT_LEFT : ARITH_SHIFT_RIGHT);
}

static bool infer_variadic(struct op_call *call)
{
    struct tensor *out = call->outputs;
    for (size_t i = 1; i < call->input_count && call->opset < 8; i++)
        if (!require_same_shape(call->rule, call->inputs[0], call->inputs[i]))
            return false;
    if (!shape_broadcast(call->rule, call->inputs, call->input_count, out))
        return false;
    struct tensor so_far = *call->inputs[0];
    for (size_t i = 1; i < call->input_count && so_far.contents != CONTENTS_NONE; i++) {
        struct tensor next = *out;
        contents_binary(call->rule, call->def->variant, &so_far, call->inputs[i], &next);
        so_far = next;
    }
    tensor_share_contents(out, &so_far);
    return true;
}

static bool infer_where(struct op_call *call)
{
    if (!shape_broadcast(call->rule, call->inputs, 3, call->outputs))
        return false;
    contents_where(call->rule, call->inputs[0], call->inputs[1], call->inputs[2], call->outputs);
    return true;
}

static const char broadcast_summary[] = "The operands' shapes, broadcast together.";
static const struct output_def bool_output[] = {{"C", DTYPE_BOOL}, {0}};
static const struct attr_def early_attrs[] = {
    {"broadcast", ATTR_BOOL, DEFAULT(0)}, {"axis", ATTR_INT}, CONSUMED_INPUTS, {0}};

#define PAIR(types) INPUTS({"A", types, PORT_SAME}, {"B", types, PORT_SAME})
#define BINARY(op, opset, types, arithmetic, ...)                                                                      \
    ROW(op, .since = (opset), .variant = (arithmetic), broadcast_summary, PAIR(types), .infer = infer_binary,          \
        __VA_ARGS__)
#define EARLY_BINARY(op, opset, types, arithmetic, ...)                                                                \
    ROW(op, .since = (opset), .variant = (arithmetic), "A's shape; with broadcast, B may match a run of its axes.",    \
        PAIR(types), .attrs = early_attrs, .infer = infer_early_binary, __VA_ARGS__)
#define ARITHMETIC(op, arithmetic, use)                                                                                \
    EARLY_BINARY(op, 1, TYPES_IEEE, arithmetic, use),                                                                  \
        EARLY_BINARY(op, 6, TYPES_IEEE | TYPES_WIDE_INTEGER, arithmetic, use),                                         \
        BINARY(op, 7, TYPES_IEEE | TYPES_WIDE_INTEGER, arithmetic, use),                                               \
        BINARY(op, 13, TYPES_FLOAT | TYPES_WIDE_INTEGER, arithmetic, use),                                             \
        BINARY(op, 14, TYPES_NUMBER, arithmetic, use)
#define POW(opset, base_types, exponent_types)                                                                         \
    ROW("Pow", .since = (opset), .variant = ARITH_POW, broadcast_summary,                                              \
        INPUTS({"X", base_types}, {"Y", exponent_types}), .infer = infer_binary, .memory = LIKE_POW)
#define MOD(opset, types)                                                                                              \
    ROW("Mod", .since = (opset), .summary = broadcast_summary, PAIR(types), ATTRS({"fmod", ATTR_BOOL, DEFAULT(0)}),    \
        .prepare = prepare_mod, .infer = infer_mod, .record = record_division)
#define VARIADIC(op, opset, types, arithmetic, use)                                                                    \
    ROW(op, .since = (opset), .variant = (arithmetic),                                                                 \
        "The operands' shapes: equal, or from opset 8 broadcast together.",                                            \
        INPUTS({"data", types, PORT_SAME | PORT_VARIADIC}), ATTRS(CONSUMED_INPUTS), .infer = infer_variadic,           \
        .memory = (use), .record = record_in_pairs)

static const struct op_def binary_ops[] = {
    ARITHMETIC("Add", ARITH_ADD, .memory = LIKE_ADD),
    ARITHMETIC("Sub", ARITH_SUB, .memory = LIKE_NEG),
    ARITHMETIC("Mul", ARITH_MUL, .memory = LIKE_MUL),
    ARITHMETIC("Div", ARITH_DIV, .record = record_division),
    EARLY_BINARY("Pow", 1, TYPES_IEEE, ARITH_POW, .memory = LIKE_POW),
    BINARY("Pow", 7, TYPES_IEEE, ARITH_POW, .memory = LIKE_POW),
    POW(12, TYPES_IEEE | TYPES_INDEX, TYPES_OLD_NUMBER),
    POW(13, TYPES_FLOAT | TYPES_INDEX, TYPES_OLD_NUMBER),
    POW(15, TYPES_FLOAT | TYPES_INDEX, TYPES_NUMBER),
    MOD(10, TYPES_OLD_NUMBER),
    MOD(13, TYPES_NUMBER),
    VARIADIC("Sum", 1, TYPES_IEEE, ARITH_ADD, LIKE_ADD),
    VARIADIC("Sum", 13, TYPES_FLOAT, ARITH_ADD, LIKE_ADD),
    VARIADIC("Mean", 1, TYPES_IEEE, ARITH_NONE, LIKE_NEG),
    VARIADIC("Mean", 13, TYPES_FLOAT, ARITH_NONE, LIKE_NEG),
    VARIADIC("Min", 1, TYPES_IEEE, ARITH_MIN, LIKE_MAXIMUM),
    VARIADIC("Min", 12, TYPES_OLD_NUMBER, ARITH_MIN, LIKE_MAXIMUM),
    VARIADIC("Min", 13, TYPES_NUMBER, ARITH_MIN, LIKE_MAXIMUM),
    VARIADIC("Max", 1, TYPES_IEEE, ARITH_MAX, LIKE_MAXIMUM),
    VARIADIC("Max", 12, TYPES_OLD_NUMBER, ARITH_MAX, LIKE_MAXIMUM),
    VARIADIC("Max", 13, TYPES_NUMBER, ARITH_MAX, LIKE_MAXIMUM),
    {0},
};

const struct op_family onnx_binary_family = {"Arithmetic", binary_ops};

#define TEST(op, opset, types, arithmetic)                                                                             \
    BINARY(op, opset, types, arithmetic, .outputs = bool_output, .memory = LIKE_NEG)
#define FIRST_TESTS(op, types, arithmetic)                                                                             \
    EARLY_BINARY(op, 1, types, arithmetic, .outputs = bool_output, .memory = LIKE_NEG), TEST(op, 7, types, arithmetic)

static const struct op_def logic_ops[] = {
    FIRST_TESTS("Equal", TYPES_INDEX | TYPE(BOOL), ARITH_EQUAL),
    TEST("Equal", 11, TYPES_OLD_NUMBER | TYPE(BOOL), ARITH_EQUAL),
    TEST("Equal", 13, TYPES_NUMBER | TYPE(BOOL), ARITH_EQUAL),
    TEST("Equal", 19, TYPES_NUMBER | TYPE(BOOL) | TYPE(STRING), ARITH_EQUAL),
    FIRST_TESTS("Less", TYPES_IEEE, ARITH_LESS),
    TEST("Less", 9, TYPES_OLD_NUMBER, ARITH_LESS),
    TEST("Less", 13, TYPES_NUMBER, ARITH_LESS),
    FIRST_TESTS("Greater", TYPES_IEEE, ARITH_GREATER),
    TEST("Greater", 9, TYPES_OLD_NUMBER, ARITH_GREATER),
    TEST("Greater", 13, TYPES_NUMBER, ARITH_GREATER),
    TEST("LessOrEqual", 12, TYPES_OLD_NUMBER, ARITH_AT_MOST),
    TEST("LessOrEqual", 16, TYPES_NUMBER, ARITH_AT_MOST),
    TEST("GreaterOrEqual", 12, TYPES_OLD_NUMBER, ARITH_AT_LEAST),
    TEST("GreaterOrEqual", 16, TYPES_NUMBER, ARITH_AT_LEAST),
    FIRST_TESTS("And", TYPE(BOOL), ARITH_AND),
    FIRST_TESTS("Or", TYPE(BOOL), ARITH_OR),
    FIRST_TESTS("Xor", TYPE(BOOL), ARITH_XOR),
    BINARY("BitwiseAnd", 18, TYPES_INTEGER, ARITH_BIT_AND, .memory = LIKE_NEG),
    BINARY("BitwiseOr", 18, TYPES_INTEGER, ARITH_BIT_OR, .memory = LIKE_NEG),
    BINARY("BitwiseXor", 18, TYPES_INTEGER, ARITH_BIT_XOR, .memory = LIKE_NEG),
    {"BitShift", .since = 11, .summary = broadcast_summary, PAIR(TYPES_UNSIGNED),
     ATTRS({"direction", ATTR_STRING, .required = true, .choices = "LEFT|RIGHT"}), .infer = infer_bit_shift,
     .memory = LIKE_NEG},
    {"Where", .since = 9, .summary = broadcast_summary,
     INPUTS({"condition", TYPE(BOOL)}, {"X", 0, PORT_SAME}, {"Y", 0, PORT_SAME}), OUTPUTS({"output", .like = 1}),
     .infer = infer_where, .memory = LIKE_WHERE},
    {0},
};

const struct op_family onnx_logic_family = {"Comparisons and logic", logic_ops};
