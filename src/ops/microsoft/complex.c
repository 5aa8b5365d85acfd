/* Complex numbers, which are pairs along a last axis of 2. */
#include "ops/microsoft/microsoft.h"

static bool require_pairs(struct rule *rule, const struct tensor *x, int signal_rank)
{
    return require_rank_between(rule, x, signal_rank + 1, MAX_RANK) &&
           require_size(rule, x, -1, dim_of(2), "(the real and the imaginary part)");
}

static bool infer_complex_product(struct op_call *call)
{
    return require_pairs(call->rule, call->inputs[0], 0) && require_pairs(call->rule, call->inputs[1], 0) &&
           shape_broadcast(call->rule, call->inputs, 2, call->outputs);
}

static bool read_signal_rank(struct op_call *call, int *rank)
{
    int64_t given = attr_int(&call->attrs, "signal_ndim");
    *rank = (int)given;
    return (given >= 1 && given <= 3) ||
           rule_fail(call->rule, FAULT_ATTRIBUTE, "signal_ndim is %L, but must be from 1 to 3", given);
}

static bool infer_rfft(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    int signal_rank;
    if (!read_signal_rank(call, &signal_rank) || !require_rank_between(call->rule, x, signal_rank, MAX_RANK - 1))
        return false;
    if (!knows_mode(call, "onesided", 1, 1))
        return true;
    dim *dims = shape_append_axis(call->rule, x, dim_of(2), call->outputs);
    dims[x->rank - 1] = dim_add_int(call->scope, dim_div(call->scope, tensor_dim(x, -1), dim_of(2)), 1);
    return true;
}

static bool infer_irfft(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    int signal_rank;
    if (!read_signal_rank(call, &signal_rank) || !require_pairs(call->rule, x, signal_rank))
        return false;
    if (!knows_mode(call, "onesided", 1, 1))
        return true;
    if (!require_size_at_least(call->rule, x, -2, dim_of(2), "(the frequencies)"))
        return false;
    dim *dims = shape_copy_to_rank(call->rule, x, x->rank - 1, call->outputs);
    dims[x->rank - 2] = dim_mul_int(call->scope, dim_add_int(call->scope, tensor_dim(x, -2), -1), 2);
    return true;
}

#define PRODUCT(name)                                                                                                  \
    ROW(name, .since = 1, .summary = "A and B, each `[..., 2]`, broadcast together",                                   \
        INPUTS(RANKED_FLOATS("A"), RANKED_FLOATS("B")), .infer = infer_complex_product, .memory = LIKE_MUL)
#define TRANSFORM                                                                                                      \
    INPUTS(RANKED_FLOATS("X")), ATTRS({"signal_ndim", ATTR_INT, DEFAULT(1)}, {"onesided", ATTR_INT, DEFAULT(1)},       \
                                      {"normalized", ATTR_BOOL, DEFAULT(0)})

static const struct op_def rows[] = {
    PRODUCT("ComplexMul"),
    PRODUCT("ComplexMulConj"),
    {"Rfft", .since = 1, .summary = "`[..., n]` gives `[..., n // 2 + 1, 2]`", TRANSFORM, .infer = infer_rfft,
     .memory = SCRATCH | BACKWARD_SCRATCH},
    {"Irfft", .since = 1, .summary = "`[..., n, 2]` gives `[..., 2 * (n - 1)]`", TRANSFORM, .infer = infer_irfft,
     .memory = SCRATCH | BACKWARD_SCRATCH},
    {0},
};

const struct op_family microsoft_complex_family = {"Complex numbers", rows};
