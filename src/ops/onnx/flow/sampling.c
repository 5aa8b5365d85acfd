/* The random ops. Each row's variant is the set of dtypes that its result may have. */
#include "ops/onnx/flow/collection.h"
#include "ops/onnx/flow/families.h"

static bool prepare_dtype(struct op_call *call)
{
    struct tensor *out = call->outputs;
    enum dtype given = attr_dtype(&call->attrs, "dtype");
    dtype_set allowed = call->def->variant;
    if (given != DTYPE_UNKNOWN)
        out->dtype = given;
    return out->dtype == DTYPE_UNKNOWN || dtype_in(out->dtype, allowed) ||
           rule_fail(call->rule, FAULT_DTYPE, "the result would be %Y, but dtype must be %E", out->dtype, allowed);
}

static bool infer_random(struct op_call *call)
{
    struct dim_list shape = attr_dims(&call->attrs, "shape");
    if (!require_sizes(call->rule, text_of("shape"), shape.items, shape.count))
        return false;
    tensor_set_shape(call->arena, call->outputs, shape.items, shape.count);
    return true;
}

static bool infer_multinomial(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    dim samples = attr_dim(&call->attrs, "sample_size");
    if (!require_rank(call->rule, x, 2) || !require_at_least(call->rule, samples, 1, "sample_size"))
        return false;
    if (x->rank == 2 && (!require_size_at_least(call->rule, x, 0, dim_of(1), "(the batch)") ||
                         !require_size_at_least(call->rule, x, 1, dim_of(1), "(the classes)")))
        return false;
    tensor_set_shape(call->arena, call->outputs, DIMS(x->rank == 2 ? x->dims[0] : dim_unknown(), samples));
    return true;
}

static const struct attr_def normal_attrs[] = {
    {"shape", ATTR_DIMS, .required = true},
    {"dtype", ATTR_DTYPE, DEFAULT(DTYPE_FLOAT32)},
    {"mean", ATTR_REAL, DEFAULT(0)},
    {"scale", ATTR_REAL, DEFAULT(1)},
    {"seed", ATTR_REAL},
    {0},
};
static const struct attr_def uniform_attrs[] = {
    {"shape", ATTR_DIMS, .required = true},
    {"dtype", ATTR_DTYPE, DEFAULT(DTYPE_FLOAT32)},
    {"low", ATTR_REAL, DEFAULT(0)},
    {"high", ATTR_REAL, DEFAULT(1)},
    {"seed", ATTR_REAL},
    {0},
};
static const struct attr_def normal_like_attrs[] = {
    {"dtype", ATTR_DTYPE}, {"mean", ATTR_REAL, DEFAULT(0)}, {"scale", ATTR_REAL, DEFAULT(1)}, {"seed", ATTR_REAL}, {0},
};
static const struct attr_def uniform_like_attrs[] = {
    {"dtype", ATTR_DTYPE}, {"low", ATTR_REAL, DEFAULT(0)}, {"high", ATTR_REAL, DEFAULT(1)}, {"seed", ATTR_REAL}, {0},
};

#define RANDOM(name, opset, floats, attr_defs)                                                                         \
    ROW(name, .since = (opset), .variant = (floats), .summary = "A tensor of `shape`.", .attrs = (attr_defs),          \
        .prepare = prepare_dtype, .infer = infer_random, .memory = NO_GRADIENT | DTYPE_AS_DECLARED)
#define RANDOM_LIKE(name, opset, floats, attr_defs)                                                                    \
    ROW(name, .since = (opset), .variant = (floats), .summary = "The shape of `input`, and its dtype by default.",     \
        INPUTS({"input", TYPES_COLLECTED | (floats)}), .attrs = (attr_defs), .prepare = prepare_dtype,                 \
        .infer = infer_same_shape, .memory = NO_GRADIENT | DTYPE_AS_DECLARED)
#define BERNOULLI(opset, floats)                                                                                       \
    ROW("Bernoulli", .since = (opset), .variant = TYPES_NUMBER | TYPE(BOOL),                                           \
        .summary = "The shape of `input`, and its dtype by default.", INPUTS({"input", floats}),                       \
        ATTRS({"dtype", ATTR_DTYPE}, {"seed", ATTR_REAL}), .prepare = prepare_dtype, .infer = infer_same_shape,        \
        .memory = NO_GRADIENT | DTYPE_AS_DECLARED)
#define MULTINOMIAL(opset, floats)                                                                                     \
    ROW("Multinomial", .since = (opset), .variant = TYPES_INDEX,                                                       \
        .summary = "[batch, sample_size] from [batch, classes].", INPUTS({"input", floats, PORT_ANY_RANK}),            \
        ATTRS({"dtype", ATTR_DTYPE, DEFAULT(DTYPE_INT32)}, {"sample_size", ATTR_DIM, DEFAULT(1)},                      \
              {"seed", ATTR_REAL}),                                                                                    \
        .prepare = prepare_dtype, .infer = infer_multinomial, .memory = NO_GRADIENT)

static const struct op_def ops[] = {
    RANDOM("RandomNormal", 1, TYPES_IEEE, normal_attrs),
    RANDOM("RandomNormal", 22, TYPES_FLOAT, normal_attrs),
    RANDOM("RandomUniform", 1, TYPES_IEEE, uniform_attrs),
    RANDOM("RandomUniform", 22, TYPES_FLOAT, uniform_attrs),
    RANDOM_LIKE("RandomNormalLike", 1, TYPES_IEEE, normal_like_attrs),
    RANDOM_LIKE("RandomNormalLike", 22, TYPES_FLOAT, normal_like_attrs),
    RANDOM_LIKE("RandomUniformLike", 1, TYPES_IEEE, uniform_like_attrs),
    RANDOM_LIKE("RandomUniformLike", 22, TYPES_FLOAT, uniform_like_attrs),
    BERNOULLI(15, TYPES_IEEE),
    BERNOULLI(22, TYPES_FLOAT),
    MULTINOMIAL(7, TYPES_IEEE),
    MULTINOMIAL(22, TYPES_FLOAT),
    {0},
};

const struct op_family sampling_family = {"Random numbers", ops};
