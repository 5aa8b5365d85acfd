#include "ops/onnx/tensor/families.h"
#include "shape/arithmetic.h"

#define TYPES_OLD_CASTABLE (TYPES_OLD_NUMBER | TYPE(BOOL))
#define TYPES_CASTABLE (TYPES_ANY & ~TYPES_COMPLEX)

static bool set_target_dtype(struct op_call *call, enum dtype to)
{
    dtype_set allowed = call->def->inputs[0].types;
    call->outputs->dtype = to;
    return dtype_in(to, allowed) || rule_fail(call->rule, FAULT_DTYPE, "to is %Y, but must be %E", to, allowed);
}

/* The runtime reads the mode only for the one dtype that it applies to. */
static bool check_round_mode(struct op_call *call)
{
    return tolerate_choice(call, "round_mode", call->outputs->dtype == DTYPE_FLOAT8E8M0 ? "up" : NULL);
}

static bool prepare_cast(struct op_call *call)
{
    return set_target_dtype(call, attr_dtype(&call->attrs, "to")) && check_round_mode(call);
}

/* The first version spells the type as the name of its enumerator. */
static bool prepare_cast_by_name(struct op_call *call)
{
    static const char *const names[] = {
        [DTYPE_FLOAT32] = "FLOAT", [DTYPE_FLOAT64] = "DOUBLE", [DTYPE_FLOAT16] = "FLOAT16", [DTYPE_BOOL] = "BOOL",
        [DTYPE_INT8] = "INT8",     [DTYPE_INT16] = "INT16",    [DTYPE_INT32] = "INT32",     [DTYPE_INT64] = "INT64",
        [DTYPE_UINT8] = "UINT8",   [DTYPE_UINT16] = "UINT16",  [DTYPE_UINT32] = "UINT32",   [DTYPE_UINT64] = "UINT64",
    };
    struct text name = attr_string(&call->attrs, "to");
    for (size_t code = 0; code < COUNT_OF(names); code++)
        if (names[code] && text_is(name, names[code]))
            return set_target_dtype(call, (enum dtype)code);
    return rule_fail(call->rule, FAULT_ATTRIBUTE, "to is \"%t\", but must name a type, as FLOAT or INT64 do", name);
}

static bool infer_cast(struct op_call *call)
{
    tensor_share_shape(call->outputs, call->inputs[0]);
    contents_cast(call->rule, call->inputs[0], call->outputs);
    return true;
}

static bool prepare_bit_cast(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    if (!prepare_cast(call))
        return false;
    enum dtype to = call->outputs->dtype;
    return x->dtype == DTYPE_UNKNOWN || dtype_bits(x->dtype) == dtype_bits(to) ||
           rule_fail(call->rule, FAULT_DTYPE, "%N is %Y, of %d bits, but %Y has %d", x, x->dtype, dtype_bits(x->dtype),
                     to, dtype_bits(to));
}

static bool infer_identity(struct op_call *call)
{
    tensor_assign(call->outputs, call->inputs[0]);
    return true;
}

#define FLOAT8_ATTRS                                                                                                   \
    ROW("saturate", ATTR_BOOL, DEFAULT(1), .since = 19),                                                               \
        ROW("round_mode", ATTR_STRING, DEFAULT_WORD("up"), .since = 24, .choices = "up|down|nearest", .lenient = true)

static const char cast_summary[] = "The input's shape, with the dtype `to`.";
static const struct attr_def cast_attrs[] = {{"to", ATTR_DTYPE, .required = true}, FLOAT8_ATTRS, {0}};

#define CAST(opset, types)                                                                                             \
    ROW("Cast", .since = (opset), .summary = cast_summary, INPUTS({"input", types}), .attrs = cast_attrs,              \
        .prepare = prepare_cast, .infer = infer_cast, .memory = VIEW_UNLESS_CAST)

static const struct op_def cast_ops[] = {
    {"Cast", .since = 1, .summary = cast_summary, INPUTS({"input", TYPES_OLD_CASTABLE}),
     ATTRS({"to", ATTR_STRING, .required = true}), .prepare = prepare_cast_by_name, .infer = infer_cast,
     .memory = VIEW_UNLESS_CAST},
    CAST(6, TYPES_OLD_CASTABLE),
    CAST(9, TYPES_OLD_CASTABLE | TYPE(STRING)),
    CAST(13, TYPES_NUMBER | TYPE(BOOL) | TYPE(STRING)),
    CAST(19, TYPES_CASTABLE),
    {"CastLike", .since = 15, .summary = "The input's shape, with the dtype of target_type.",
     INPUTS({"input", TYPES_CASTABLE}, {"target_type", TYPES_CASTABLE, PORT_ANY_RANK}), OUTPUTS({"output", .like = 1}),
     ATTRS(FLOAT8_ATTRS), .prepare = check_round_mode, .infer = infer_cast, .memory = VIEW_UNLESS_CAST},
    {"BitCast", .since = 26, .summary = "The input's shape, with the dtype `to`, which must be as wide.",
     INPUTS({"input", TYPES_ANY & ~TYPE(STRING)}), ATTRS({"to", ATTR_DTYPE, .required = true}),
     .prepare = prepare_bit_cast, .infer = infer_same_shape, .memory = VIEW_RESHAPED | NO_GRADIENT | DTYPE_AS_DECLARED},
    {"Identity", .since = 1, .summary = "The input.", INPUTS({"input"}), .infer = infer_identity,
     .memory = VIEW_RESHAPED},
    {"Identity", .since = 14, .summary = "The input, of any kind.", INPUTS({"input", 0, PORT_ANY_KIND | PORT_ANY_RANK}),
     .infer = infer_identity, .memory = VIEW_RESHAPED},
    {0},
};

const struct op_family onnx_cast_family = {"Casts", cast_ops};
