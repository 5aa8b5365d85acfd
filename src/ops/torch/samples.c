/* Differences, integrals and covariances of sampled values. */
#include "ops/torch/tensors.h"
#include "shape/arrange.h"
#include "shape/reduce.h"

static dim shortened(struct dim_scope *scope, dim size, dim by)
{
    return dim_max(scope, dim_sub(scope, size, by), dim_of(0));
}

static bool infer_diff(struct op_call *call)
{
    const struct tensor *parts[3] = {call->inputs[0]};
    struct tensor *out = call->outputs, joined = {0};
    dim order = attr_dim(&call->attrs, "n");
    size_t count = 1;
    int axis;
    if (!attr_axis(&call->attrs, "dim", parts[0], &axis) || !require_at_least(call->rule, order, 0, "n"))
        return false;
    for (size_t i = 1; i < call->input_count; i++)
        if (call->inputs[i])
            parts[count++] = call->inputs[i];
    if (!shape_concat(call->rule, parts, count, axis, &joined))
        return false;
    /* With nothing to do, it leaves out what is put around the input too. */
    if (dim_is(order, 0))
        return infer_same_shape(call);
    torch_prepare_promoted(call);
    shape_replace_axis(call->rule, &joined, axis, shortened(call->scope, joined.dims[axis], order), out);
    return require_at_least(call->rule, order, 1, "n");
}

/* A tensor of coordinates is as long as its axis, unless either is 3: a lone inner point broadcasts. */
static bool apply_spacing(struct op_call *call, const struct attr_value *spacing, int axis, struct tensor *out)
{
    const struct tensor *x = call->inputs[0], *step = torch_value_tensor(call, spacing);
    if (!step)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "spacing must hold numbers or tensors");
    out->dtype = dtype_floating(torch_result_type((const struct tensor *[]){x, step}, 2));
    if (step->rank != 1)
        return require_rank_between(call->rule, step, 0, 1);
    dim length = step->dims[0], size = x->dims[axis], three = dim_of(3);
    const struct condition fits[] = {{length, REL_EQUAL, size}, {length, REL_EQUAL, three}, {size, REL_EQUAL, three}};
    if (!dim_require_any(call->scope, fits, COUNT_OF(fits)))
        return require_vector_along(call->rule, step, x, axis);
    shape_replace_axis(call->rule, x, axis, dim_select(call->scope, dim_indicator(call->scope, fits[2]), length, size),
                       out);
    return true;
}

static bool infer_gradient(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    const struct attr_value *spacing = attr_find(&call->attrs, "spacing");
    struct int_list axes = attr_ints(&call->attrs, "dim");
    size_t count = axes.given ? axes.count : (size_t)x->rank;
    int64_t order = attr_int(&call->attrs, "edge_order");
    uint64_t mask;
    if (order != 1 && order != 2)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "edge_order must be 1 or 2, not %L", order);
    if (spacing->kind == VALUE_LIST && spacing->list.count != count)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "there are %z spacings for %z axes", spacing->list.count, count);
    if (!require_axes(call->rule, x, axes.items, axes.count, x->rank, &mask) || !op_make_outputs(call, count))
        return false;
    for (size_t i = 0; i < count; i++) {
        int axis = axes.given ? tensor_axis(x, axes.items[i]) : (int)i;
        tensor_share_shape(&call->outputs[i], x);
        if (!require_size_at_least(call->rule, x, axis, dim_of(order + 1), "(edge_order + 1)") ||
            !apply_spacing(call, spacing->kind == VALUE_LIST ? &spacing->list.items[i] : spacing, axis,
                           &call->outputs[i]))
            return false;
    }
    return true;
}

/* The areas between neighbouring samples, on the axis that `axis` gets. */
static bool trapezoids(struct op_call *call, struct tensor *areas, int *axis)
{
    const struct tensor *y = call->inputs[0], *x = op_input(call, 1);
    if (!attr_axis(&call->attrs, "dim", y, axis))
        return false;
    struct tensor heights = {y->name}, widths = {0};
    shape_replace_axis(call->rule, y, *axis, shortened(call->scope, y->dims[*axis], dim_of(1)), &heights);
    *areas = heights;
    if (!x || (!call->def->variant && dim_is(y->dims[*axis], 0)))
        return true;
    if (x->rank == 1)
        return require_same_size(call->rule, x, 0, y, *axis);
    x = torch_at_least(call, x, y->rank);
    widths.name = x->name;
    shape_replace_axis(call->rule, x, *axis, shortened(call->scope, x->dims[*axis], dim_of(1)), &widths);
    return shape_broadcast(call->rule, (const struct tensor *[]){&heights, &widths}, 2, areas);
}

/* A row's variant says whether it is cumulative. */
static bool infer_trapezoid(struct op_call *call)
{
    struct tensor areas;
    int axis;
    if (!trapezoids(call, &areas, &axis))
        return false;
    /* With no samples, the integral is zeros like them. */
    if (call->def->variant || !dim_is(call->inputs[0]->dims[axis], 0))
        torch_prepare_floating(call);
    shape_reduce(call->rule, &areas, call->def->variant ? 0 : (uint64_t)1 << axis, false, call->outputs);
    return true;
}

/* A matrix with a row for each variable, or a scalar if there is just one. */
static bool infer_covariance(struct op_call *call)
{
    const struct tensor *x = torch_at_least(call, call->inputs[0], 2);
    dim variables = x->dims[0];
    for (size_t i = 1; i < call->input_count; i++)
        if (call->inputs[i] && !require_vector_along(call->rule, call->inputs[i], x, 1))
            return false;
    const struct tensor *weighted[] = {x, op_input(call, 2)};
    call->outputs->dtype = dtype_floating(torch_result_type(weighted, 2));
    const struct condition several = {variables, REL_UNEQUAL, dim_of(1)};
    enum truth is_matrix = dim_holds(call->scope, several);
    if (is_matrix != MAYBE || dim_assume(call->scope, several))
        tensor_set_shape(call->arena, call->outputs, (dim[]){variables, variables}, is_matrix == NO ? 0 : 2);
    return true;
}

#define TRAPEZOID "y:Numeric, x:Numeric, *, dim:int=-1; y:Numeric, *, dx:scalar=1, dim:int=-1"

static const struct op_def ops[] = {
    {TORCH("diff", "input:Tensor@1-, n:size=1, dim:int=-1, prepend=None, append=None", infer_diff,
           "The nth differences"),
     .memory = SCRATCH | BACKWARD_SCRATCH},
    {TORCH("gradient", "input:Numeric, *, spacing:any=1, dim:ints=None, edge_order:int=1", infer_gradient,
           "The slope along each axis"),
     .outputs = torch_list_output, .record = torch_record_composite},
    {TORCH("trapezoid", TRAPEZOID, infer_trapezoid, "The integral along an axis"), .aliases = "trapz",
     .record = torch_record_composite},
    {TORCH("cumulative_trapezoid", TRAPEZOID, infer_trapezoid, "The running integral along an axis"), .variant = true,
     .record = torch_record_composite},
    {TORCH("cov", "input:Numeric@0-2, *, correction:size=1, fweights:Integer@1=None, aweights:Float@1=None",
           infer_covariance, "The covariances of the rows"),
     .record = torch_record_composite},
    {TORCH("corrcoef", "input:Numeric@0-2", infer_covariance, "The correlations of the rows"),
     .record = torch_record_composite},
    {0},
};

const struct op_family torch_samples_family = {"Differences, integrals and covariances", ops};
