/* Reductions over axes, and running ones along an axis. */
#include "shape/reduce.h"
#include "ops/torch/tensors.h"
#include "shape/arithmetic.h"

/* No axes mean all of them, unless `takes_none`. */
static bool reduced_axes(struct op_call *call, bool takes_none, uint64_t *mask)
{
    struct int_list axes = attr_ints(&call->attrs, "dim");
    if (axes.count || (axes.given && takes_none))
        return torch_axes(call, "dim", call->inputs[0], mask);
    *mask = all_axes(call->inputs[0]->rank);
    return true;
}

static bool reduce(struct op_call *call, uint64_t mask, enum arithmetic op)
{
    const struct tensor *x = call->inputs[0];
    struct tensor *out = call->outputs;
    shape_reduce(call->rule, x, mask, attr_bool(&call->attrs, "keepdim"), out);
    if (op != ARITH_NONE)
        contents_reduce(call->rule, op, converted(call, x, out->dtype), mask, out);
    return torch_repeat_shape(call);
}

/* A row's variant is its arithmetic. */
static bool infer_reduction(struct op_call *call)
{
    uint64_t mask;
    return reduced_axes(call, false, &mask) && reduce(call, mask, (enum arithmetic)call->def->variant);
}

/* For those that pick an element, of which there must be one. */
static bool infer_picking(struct op_call *call)
{
    uint64_t mask;
    return reduced_axes(call, false, &mask) && require_reduced_not_empty(call->rule, call->inputs[0], mask) &&
           reduce(call, mask, (enum arithmetic)call->def->variant);
}

static bool infer_extreme(struct op_call *call)
{
    if (call->input_count == 1)
        return infer_picking(call);
    struct tensor *out = call->outputs;
    torch_prepare_promoted(call);
    if (!shape_broadcast(call->rule, call->inputs, 2, out))
        return false;
    contents_binary(call->rule, (enum arithmetic)call->def->variant, converted(call, call->inputs[0], out->dtype),
                    converted(call, call->inputs[1], out->dtype), out);
    return true;
}

/* The median of nothing is NaN. */
static bool infer_median(struct op_call *call)
{
    return attr_find(&call->attrs, "dim") ? infer_picking(call) : infer_reduction(call);
}

static bool infer_kthvalue(struct op_call *call)
{
    const struct tensor *x = torch_at_least(call, call->inputs[0], 1);
    int axis;
    dim k;
    return torch_count(call, "k", &k) && torch_axis(call, "dim", x, &axis) &&
           require_size_at_least(call->rule, x, axis, k, "(k)") && infer_reduction(call);
}

static bool infer_truth(struct op_call *call)
{
    uint64_t mask;
    bool is_byte = call->inputs[0]->dtype == DTYPE_UINT8;
    call->outputs->dtype = is_byte || !call->inputs[0]->dtype ? call->inputs[0]->dtype : DTYPE_BOOL;
    return reduced_axes(call, true, &mask) && reduce(call, mask, ARITH_NONE);
}

static bool infer_quantile(struct op_call *call)
{
    const struct tensor *x = call->inputs[0], *q = call->inputs[1];
    if (!require_dtype(call->rule, x, TYPE(FLOAT32) | TYPE(FLOAT64)) || !require_filled_from(call->rule, x, 0) ||
        (!q->python_number && !require_same_dtype(call->rule, x, q)) || !infer_reduction(call))
        return false;
    if (q->rank == 1)
        shape_insert_axis(call->rule, call->outputs, 0, q->dims[0], call->outputs);
    return true;
}

static bool infer_dist(struct op_call *call)
{
    struct tensor common;
    enum dtype dtype = torch_result_type(call->inputs, 2);
    call->outputs->dtype = torch_real_dtype(dtype);
    return (!dtype_in(dtype, TYPES_WHOLE) || require_dtype(call->rule, call->inputs[0], TYPES_FLOAT | TYPES_COMPLEX)) &&
           shape_broadcast(call->rule, call->inputs, 2, &common) && output_of_rank(call, 0);
}

static bool infer_running(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    struct scan scan = {(enum arithmetic)call->def->variant};
    if (!torch_axis(call, "dim", x, &scan.axis))
        return false;
    tensor_share_shape(call->outputs, x);
    if (scan.op != ARITH_NONE && x->rank > 0)
        contents_accumulate(call->rule, scan, converted(call, x, call->outputs->dtype), call->outputs);
    return torch_repeat_shape(call);
}

/* Integers and bool are summed in int64. */
static bool prepare_sum(struct op_call *call)
{
    enum dtype dtype = call->inputs[0]->dtype;
    call->outputs->dtype = torch_dtype_or(call, dtype_in(dtype, TYPES_WHOLE) ? DTYPE_INT64 : dtype);
    return true;
}

static bool prepare_mean(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    enum dtype dtype = call->outputs->dtype = torch_dtype_or(call, x->dtype);
    return !dtype_in(dtype, TYPES_WHOLE) ||
           rule_fail(call->rule, FAULT_DTYPE, "the mean of %N would be %Y, but must be floating point", x, dtype) ||
           rule_hint(call->rule, "convert %N with .float()", x);
}

static bool prepare_spread(struct op_call *call)
{
    call->outputs->dtype = torch_real_dtype(call->inputs[0]->dtype);
    return true;
}

#define OVER "dim:ints=None, keepdim:bool=False"
#define ALONG "dim:int=None, keepdim:bool=False"
#define DTYPE ", *, dtype:dtype=None"
#define SPREAD                                                                                                         \
    "input:Inexact, dim:ints=None, *, correction:float=None, keepdim:bool=False; "                                     \
    "input:Inexact, dim:ints=None, unbiased:bool=True, keepdim:bool=False; input:Inexact, unbiased:bool"
#define REDUCING(name, parameters, op, what) TORCH(name, parameters, infer_reduction, what), .variant = (op)
#define PICKING(name, parameters, op, what) TORCH(name, parameters, infer_picking, what), .variant = (op)
#define RUNNING(name, parameters, op, what) TORCH(name, parameters, infer_running, what), .variant = (op)
#define EXTREME(name, op, word)                                                                                        \
    TORCH(name, "input:Real, other:Real; input:Real, " ALONG, infer_extreme,                                           \
          "The " word " of each pair, of all, or along dim with its index"),                                           \
        .variant = (op), .outputs = torch_values_and_indices

static const struct op_def ops[] = {
    {REDUCING("sum", "input, " OVER DTYPE, ARITH_ADD, "The sum"), .prepare = prepare_sum, .memory = AUTOCAST_FLOAT32},
    {REDUCING("nansum", "input:Real, " OVER DTYPE, ARITH_NONE, "The sum without NaNs"), .prepare = prepare_sum,
     .memory = KEEPS_INPUT | BACKWARD_SCRATCH},
    {REDUCING("prod", "input, " ALONG DTYPE, ARITH_MUL, "The product"), .prepare = prepare_sum,
     .memory = AUTOCAST_FLOAT32, .record = torch_record_composite},
    {REDUCING("trace", "input:Numeric@2", ARITH_NONE, "The sum of the diagonal"), .prepare = prepare_sum,
     .memory = KEEPS_NOTHING},
    {REDUCING("mean", "input, " OVER DTYPE, ARITH_NONE, "The mean"), .prepare = prepare_mean, .memory = KEEPS_NOTHING},
    {REDUCING("nanmean", "input, " OVER DTYPE, ARITH_NONE, "The mean of what is not NaN"), .prepare = prepare_mean,
     .record = torch_record_composite},
    {REDUCING("var", SPREAD, ARITH_NONE, "The variance, or its root"), .prepare = prepare_spread, .aliases = "std",
     .memory = LIKE_AMAX},
    {REDUCING("var_mean", SPREAD, ARITH_NONE, "The variance, or its root, and the mean"), .prepare = prepare_spread,
     .aliases = "std_mean", OUTPUTS({"spread"}, {"mean"}), .memory = LIKE_AMAX},
    {REDUCING("logsumexp", "input, dim:ints, keepdim:bool=False", ARITH_NONE, "log(sum(exp(input)))"),
     .prepare = torch_prepare_floating, .memory = LIKE_NORM, .record = torch_record_log_sum},
    {REDUCING("count_nonzero", "input, *dim:ints=None", ARITH_NONE, "How many are not 0"), .outputs = torch_long_output,
     .memory = KEEPS_NOTHING},
    {TORCH("all", "input, " OVER, infer_truth, "Whether all, or any, are true"), .aliases = "any",
     .memory = KEEPS_NOTHING},
    {EXTREME("max", ARITH_MAX, "greatest"), .record = torch_record_extreme},
    {EXTREME("min", ARITH_MIN, "least"), .record = torch_record_extreme},
    {PICKING("amax", "input:Real, " OVER, ARITH_MAX, "The greatest"), .memory = LIKE_AMAX},
    {PICKING("amin", "input:Real, " OVER, ARITH_MIN, "The least"), .memory = LIKE_AMAX},
    {PICKING("aminmax", "input:Real, *, " ALONG, ARITH_NONE, "The least and the greatest"), OUTPUTS({"min"}, {"max"}),
     .memory = LIKE_AMAX},
    {PICKING("argmax", "input:Ordered, " ALONG, ARITH_NONE, "Where the extreme is"), .aliases = "argmin",
     .outputs = torch_long_output, .memory = KEEPS_NOTHING},
    {PICKING("mode", "input:Real, dim:int=-1, keepdim:bool=False", ARITH_NONE, "The commonest, and its index"),
     .outputs = torch_values_and_indices, .memory = KEEPS_INDICES},
    {TORCH("median", "input:Ordered, " ALONG, infer_median, "The median; along dim, with its index"),
     .aliases = "nanmedian", .outputs = torch_values_and_indices, .record = torch_record_extreme},
    {TORCH("kthvalue", "input:Ordered, k:size, dim:int=-1, keepdim:bool=False", infer_kthvalue,
           "The kth least, and its index"),
     .outputs = torch_values_and_indices, .memory = KEEPS_INDICES},
    {TORCH("quantile",
           "input, q:Tensor+@0-1, " ALONG ", *, interpolation:{linear|lower|higher|midpoint|nearest}=linear",
           infer_quantile, "The quantiles; several are on a new first axis"),
     .aliases = "nanquantile", .record = torch_record_composite},
    {TORCH("dist", "input:Numeric, other:Numeric, p:float=2", infer_dist, "The norm of the difference"),
     .memory = AUTOCAST_FLOAT32, .record = torch_record_composite},
    {RUNNING("cumsum", "input, dim:int" DTYPE, ARITH_ADD, "The running sum"), .prepare = prepare_sum,
     .memory = AUTOCAST_FLOAT32, .record = torch_record_running_sum},
    {RUNNING("cumprod", "input, dim:int" DTYPE, ARITH_MUL, "The running product"), .prepare = prepare_sum,
     .memory = AUTOCAST_FLOAT32, .record = torch_record_composite},
    {RUNNING("cummax", "input:Real, dim:int", ARITH_NONE, "The running extreme, and its index"), .aliases = "cummin",
     .outputs = torch_values_and_indices, .memory = KEEPS_INPUT | KEEPS_INDICES},
    {RUNNING("logcumsumexp", "input:Inexact, dim:int", ARITH_NONE, "log(cumsum(exp(input)))"),
     .record = torch_record_long_composite},
    {RUNNING("renorm", "input:Inexact@2-, p:float, dim:int, maxnorm:float", ARITH_NONE,
             "Each slice scaled down to a norm"),
     .memory = AUTOCAST_FLOAT32, .record = torch_record_composite},
    {0},
};

const struct op_family torch_reduce_family = {"Reductions", ops};
