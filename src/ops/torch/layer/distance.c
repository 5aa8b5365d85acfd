/* Distances, and the norms of vectors and matrices. */
#include <math.h>

#include "ops/torch/layer/layer.h"
#include "shape/product.h"
#include "shape/reduce.h"

bool torch_row_distances(struct op_call *call, const struct tensor *a, const struct tensor *b, bool keeps_axis,
                         struct tensor *out)
{
    const struct tensor *operands[] = {a, b};
    if (!require_dtype(call->rule, a, TYPES_NUMERIC & ~TYPE(BOOL)) ||
        !require_dtype(call->rule, b, TYPES_NUMERIC & ~TYPE(BOOL)) || !shape_broadcast(call->rule, operands, 2, out))
        return false;
    out->dtype = torch_real_dtype(dtype_floating(torch_result_type(operands, 2)));
    if (out->rank > 0)
        shape_reduce(call->rule, out, (uint64_t)1 << (out->rank - 1), keeps_axis, out);
    return true;
}

static bool infer_pairwise_distance(struct op_call *call)
{
    return torch_row_distances(call, call->inputs[0], call->inputs[1], attr_bool(&call->attrs, "keepdim"),
                               call->outputs);
}

static bool infer_cosine_similarity(struct op_call *call)
{
    struct tensor both = {call->inputs[0]->name, .dtype = call->outputs->dtype};
    int axis;
    if (!require_dtype(call->rule, &both, TYPES_FLOAT) || !shape_broadcast(call->rule, call->inputs, 2, &both) ||
        !torch_axis(call, "dim", &both, &axis))
        return false;
    shape_reduce(call->rule, &both, (uint64_t)1 << axis, false, call->outputs);
    return true;
}

static bool infer_cdist(struct op_call *call)
{
    return torch_require_between(call, "p", 0, INFINITY) &&
           shape_row_pairs(call->rule, call->inputs[0], call->inputs[1], call->outputs);
}

static bool infer_pdist(struct op_call *call)
{
    dim rows = call->inputs[0]->dims[0], ordered_pairs = dim_mul(call->scope, rows, dim_add_int(call->scope, rows, -1));
    tensor_set_shape(call->arena, call->outputs, DIMS(dim_div(call->scope, ordered_pairs, dim_of(2))));
    return torch_require_between(call, "p", 0, INFINITY);
}

/* NAN for a word, for None, and for a number that follows from sizes. */
static double read_order(const struct op_call *call, const char *name)
{
    const struct attr_value *value = attr_find(&call->attrs, name);
    double order;
    return value && value->kind != VALUE_STRING && value_to_real(value, &order) ? order : NAN;
}

/* No axes means all of them. A norm that is a least or a greatest element needs one. */
static bool read_vector_axes(struct op_call *call, double order, uint64_t *mask)
{
    const struct tensor *x = call->inputs[0];
    if (!torch_axes(call, "dim", x, mask))
        return false;
    *mask = *mask ? *mask : all_axes(x->rank);
    return !(order < 0 || order == INFINITY) || require_reduced_not_empty(call->rule, x, *mask);
}

static bool infer_normalize(struct op_call *call)
{
    uint64_t mask;
    tensor_share_shape(call->outputs, call->inputs[0]);
    return read_vector_axes(call, read_order(call, "p"), &mask);
}

static bool prepare_norm(struct op_call *call)
{
    call->outputs->dtype = torch_real_dtype(torch_dtype_or(call, call->inputs[0]->dtype));
    return true;
}

static bool infer_vector_norm(struct op_call *call)
{
    uint64_t mask;
    if (!read_vector_axes(call, read_order(call, "ord"), &mask))
        return false;
    shape_reduce(call->rule, call->inputs[0], mask, attr_bool(&call->attrs, "keepdim"), call->outputs);
    return true;
}

static bool infer_matrix_norm(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *x = call->inputs[0];
    const struct attr_value *given = attr_find(&call->attrs, "ord");
    struct int_list axes = attr_ints(&call->attrs, "dim");
    double order = read_order(call, "ord");
    uint64_t mask;
    static const int64_t last_two[] = {-2, -1};
    if (!axes.given)
        axes = (struct int_list){last_two, 2};
    if (axes.count != 2)
        return rule_fail(rule, FAULT_ATTRIBUTE, "dim has %z axes, but the norm of a matrix needs 2", axes.count);
    if (given->kind == VALUE_STRING ? choice_index("fro|nuc", given->string) < 0
                                    : isfinite(order) && fabs(order) != 1 && fabs(order) != 2)
        return rule_fail(rule, FAULT_ATTRIBUTE, "ord must be \"fro\", \"nuc\", or 1, 2 or inf with either sign");
    if (!require_rank_between(rule, x, 2, MAX_RANK) || !require_axes(rule, x, axes.items, 2, x->rank, &mask))
        return false;
    /* A negative order takes the least of the columns' sums, of the rows' sums, or of the singular values. */
    uint64_t least_over = order == -2 ? mask : (uint64_t)1 << tensor_axis(x, axes.items[order == -1]);
    if (order < 0 && !require_reduced_not_empty(rule, x, least_over))
        return false;
    shape_reduce(rule, x, mask, attr_bool(&call->attrs, "keepdim"), call->outputs);
    return true;
}

static bool infer_norm(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    const struct attr_value *order = attr_find(&call->attrs, "ord");
    struct int_list axes = attr_ints(&call->attrs, "dim");
    if (axes.given && axes.count != 1 && axes.count != 2)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "dim has %z axes, but must have 1 or 2", axes.count);
    if (order && !axes.given && !require_rank_between(call->rule, x, 1, 2))
        return rule_hint(call->rule, "give dim, or use torch.linalg.vector_norm");
    bool of_matrix = order && (order->kind == VALUE_STRING || (axes.given ? axes.count == 2 : x->rank == 2));
    return of_matrix ? infer_matrix_norm(call) : infer_vector_norm(call);
}

/* The older function, in which only "nuc" is a norm of matrices. */
static bool infer_older_norm(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    const struct attr_value *order = attr_find(&call->attrs, "p");
    bool is_word = order->kind == VALUE_STRING;
    uint64_t mask;
    if (is_word && choice_index("fro|nuc", order->string) < 0)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "p must be \"fro\", \"nuc\" or a number");
    if (!read_vector_axes(call, read_order(call, "p"), &mask))
        return false;
    if (is_word && text_is(order->string, "nuc") && __builtin_popcountll(mask) != 2)
        return rule_fail(call->rule, FAULT_RANK, "the nuclear norm needs 2 axes of %T", x);
    shape_reduce(call->rule, x, mask, attr_bool(&call->attrs, "keepdim"), call->outputs);
    return true;
}

#define NORM_OPTIONS "dim:ints=None, keepdim:bool=False, *, dtype:dtype=None"

static const struct op_def ops[] = {
    {TWINS("pairwise_distance", "x1, x2, p:float=2.0, eps:float=1e-6, keepdim:bool=False", infer_pairwise_distance,
           "Broadcasts, then reduces the last axis"),
     .memory = AUTOCAST_FLOAT32, .record = torch_record_composite},
    {TWINS("cosine_similarity", "x1, x2, dim:int=1, eps:float=1e-8", infer_cosine_similarity,
           "Broadcasts, then reduces the axis"),
     .prepare = torch_prepare_promoted, .memory = AUTOCAST_FLOAT32, .record = torch_record_long_composite},
    {TORCH("cdist", "x1:Float, x2:Like, p:float=2.0, compute_mode:any=None", infer_cdist,
           "`[*, P, M]` and `[*, R, M]` give `[*, P, R]`"),
     .memory = AUTOCAST_FLOAT32, .record = torch_record_composite},
    {TWINS("pdist", "input:Float@2, p:float=2.0", infer_pdist, "`[N, M]` gives `[N * (N - 1) // 2]`"),
     .memory = AUTOCAST_FLOAT32, .record = torch_record_composite},
    {FUNCTIONAL("normalize", "input:Inexact, p:any=2.0, dim:ints=1, eps:float=1e-12", infer_normalize,
                "The input's shape"),
     .record = torch_record_normalize},
    {TORCH("norm", "input:Inexact, p:any=fro, dim:ints=None, keepdim:bool=False, dtype:dtype=None", infer_older_norm,
           "Reduces the axes, or all of them"),
     .prepare = prepare_norm, .memory = LIKE_NORM},
    {TORCH("linalg.vector_norm", "x:Inexact, ord:float=2, " NORM_OPTIONS, infer_vector_norm,
           "Reduces the axes, or all of them"),
     .prepare = prepare_norm, .memory = LIKE_NORM},
    {TORCH("linalg.matrix_norm", "input:Inexact, ord:any=fro, " NORM_OPTIONS, infer_matrix_norm,
           "Reduces two axes, by default the last"),
     .prepare = prepare_norm, .memory = AUTOCAST_FLOAT32, .record = torch_record_composite},
    {TORCH("linalg.norm", "input:Inexact, ord:any=None, " NORM_OPTIONS, infer_norm,
           "The norm of vectors or of matrices, by the number of axes"),
     .prepare = prepare_norm, .memory = AUTOCAST_FLOAT32, .record = torch_record_composite},
    {0},
};

const struct op_family torch_distance_family = {"Distances and norms", ops};
