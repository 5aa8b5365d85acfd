/* Products of matrices and tensors, and dense layers. */
#include "shape/product.h"
#include "ops/torch/layer/layer.h"
#include "shape/reduce.h"

static bool infer_matmul(struct op_call *call)
{
    return shape_matmul(call->rule, call->inputs[0], call->inputs[1], (unsigned)call->def->variant, call->outputs);
}

static bool require_addend(struct op_call *call, const struct tensor *addend)
{
    return require_stretches_to(call->rule, addend, "the product", call->outputs->dims, call->outputs->rank);
}

/* A row's variant has a bit for each axis of the product that is summed away. */
static bool infer_added_product(struct op_call *call)
{
    struct tensor *out = call->outputs;
    const struct tensor *b = call->inputs[2];
    if (!shape_matmul(call->rule, call->inputs[1], b, MATMUL_EQUAL_BATCH, out))
        return false;
    shape_reduce(call->rule, out, (uint64_t)call->def->variant, false, out);
    return require_addend(call, call->inputs[0]);
}

static bool infer_outer(struct op_call *call)
{
    const struct tensor *const *vectors = call->inputs + call->input_count - 2;
    tensor_set_shape(call->arena, call->outputs, DIMS(vectors[0]->dims[0], vectors[1]->dims[0]));
    return call->input_count == 2 || require_addend(call, call->inputs[0]);
}

static bool infer_inner(struct op_call *call)
{
    const struct tensor *a = call->inputs[0], *b = call->inputs[1];
    const struct int_list last = {(const int64_t[]){-1}, 1};
    if (a->rank == 0 || b->rank == 0)
        return torch_prepare_promoted(call) && shape_broadcast(call->rule, call->inputs, 2, call->outputs);
    return require_same_dtype(call->rule, a, b) && shape_tensordot(call->rule, a, last, b, last, call->outputs);
}

static bool infer_kron(struct op_call *call)
{
    const struct tensor *a = call->inputs[0], *b = call->inputs[1];
    call->outputs->dtype = dtype_promote(a->dtype, b->dtype);
    shape_kronecker(call->rule, a, b, call->outputs);
    return true;
}

static bool read_axis_list(const struct attr_value *value, int64_t *axes, struct int_list *list)
{
    const struct attr_value *items = value_items(value, &list->count);
    list->items = axes;
    for (size_t i = 0; i < list->count; i++)
        if (i == MAX_RANK || !value_to_int(&items[i], &axes[i]))
            return false;
    return true;
}

/* `dims` is a pair of lists, or a number of axes: the last of a and the first of b. */
static bool read_paired_axes(struct op_call *call, int64_t axes[2][MAX_RANK], struct int_list *lists)
{
    const struct attr_value *dims = attr_find(&call->attrs, "dims");
    int64_t count;
    if (dims->kind == VALUE_LIST && dims->list.count == 2 && read_axis_list(&dims->list.items[0], axes[0], &lists[0]) &&
        read_axis_list(&dims->list.items[1], axes[1], &lists[1]))
        return true;
    if (!value_to_int(dims, &count) || count < 0 || count > MAX_RANK)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "dims must be a number of axes, or two lists of axes");
    for (int i = 0; i < count; i++) {
        axes[0][i] = i - count;
        axes[1][i] = i;
    }
    for (int side = 0; side < 2; side++)
        lists[side] = (struct int_list){axes[side], (size_t)count};
    return true;
}

static bool infer_tensordot(struct op_call *call)
{
    struct rule *rule = call->rule;
    struct tensor a = *call->inputs[0], b = *call->inputs[1];
    int64_t axes[2][MAX_RANK];
    struct int_list lists[2];
    if (attr_find(&call->attrs, "dims")->kind == VALUE_TENSOR) {
        op_warn_unchecked(call, "the value of dims is not followed, so the result is unknown");
        return true;
    }
    if (!read_paired_axes(call, axes, lists))
        return false;
    /* A summed axis of size 1 stretches. A pair that cannot is left for shape_tensordot to report. */
    dim *a_dims = shape_copy(rule, &a, &a), *b_dims = shape_copy(rule, &b, &b), size;
    for (size_t i = 0; i < lists[0].count && i < lists[1].count; i++) {
        int left, right;
        if (!require_axis(rule, &a, axes[0][i], a.rank, &left) || !require_axis(rule, &b, axes[1][i], b.rank, &right))
            return false;
        if (dim_broadcast(call->scope, a_dims[left], b_dims[right], &size))
            a_dims[left] = b_dims[right] = size;
    }
    return shape_tensordot(rule, &a, lists[0], &b, lists[1], call->outputs);
}

static bool infer_einsum(struct op_call *call)
{
    const struct tensor *const *operands = call->inputs;
    struct einsum_sums sums;
    if (!shape_einsum_summing(call->rule, attr_string(&call->attrs, "equation"), operands, call->input_count, &sums,
                              call->outputs))
        return false;
    enum dtype dtype = operands[0]->dtype;
    for (size_t i = 1; i < call->input_count; i++)
        dtype = dtype_promote(dtype, operands[i]->dtype);
    /* A sum within one operand widens small integers, but among several operands it is skipped at a size of 1. */
    if (sums.within_operand && dtype != DTYPE_INT64 && dtype_in(dtype, TYPES_INTEGER | TYPE(BOOL)))
        dtype = call->input_count == 1 ? DTYPE_INT64 : DTYPE_UNKNOWN;
    call->outputs->dtype = dtype;
    /* What is summed across two operands is a matrix product, which does not promote. */
    return !sums.across_operands || sums.within_operand || call->input_count != 2 ||
           require_same_dtype(call->rule, operands[0], operands[1]);
}

/* A row's variant is the least number of matrices. PyTorch picks the cheapest order; FLOPs are those from the left. */
static bool infer_chain(struct op_call *call)
{
    size_t count = call->input_count;
    if (count < (size_t)call->def->variant)
        return rule_fail(call->rule, FAULT_ARITY, "it needs at least %d tensors", call->def->variant);
    struct tensor product = *call->inputs[0];
    for (size_t i = 1; i < count; i++) {
        const struct tensor *next = call->inputs[i];
        if ((i + 1 < count && !require_rank(call->rule, next, 2)) ||
            !require_same_size(call->rule, call->inputs[i - 1], -1, next, 0) ||
            !shape_matmul(call->rule, &product, next, 0, &product))
            return false;
    }
    tensor_share_shape(call->outputs, &product);
    return true;
}

static bool infer_vecdot(struct op_call *call)
{
    struct tensor both = {.name = text_of("the product")};
    int axis;
    if (call->inputs[0]->rank == 1 && call->inputs[1]->rank == 1 &&
        !require_same_shape(call->rule, call->inputs[0], call->inputs[1]))
        return false;
    if (!shape_broadcast(call->rule, call->inputs, 2, &both) || !torch_axis(call, "dim", &both, &axis))
        return false;
    shape_reduce(call->rule, &both, (uint64_t)1 << axis, false, call->outputs);
    return true;
}

/* With no `dim`, the vectors lie along the first axis of size 3. */
static bool find_cross_axis(struct op_call *call, const struct tensor *x, int *axis)
{
    if (attr_find(&call->attrs, "dim"))
        return torch_axis(call, "dim", x, axis);
    struct condition choices[MAX_RANK];
    size_t count = 0;
    for (int i = 0; i < x->rank; i++) {
        choices[count] = (struct condition){x->dims[i], REL_EQUAL, dim_of(3)};
        enum truth holds = dim_holds(call->scope, choices[count]);
        if (holds != NO)
            *axis = count++ ? -1 : i;
        if (holds == YES)
            break;
    }
    return (count && dim_require_any(call->scope, choices, count)) ||
           rule_fail(call->rule, FAULT_DIM, "%T has no axis of size 3", x);
}

static bool infer_cross(struct op_call *call)
{
    struct rule *rule = call->rule;
    int axis = -1;
    if (!require_same_rank(rule, call->inputs[0], call->inputs[1]) || !find_cross_axis(call, call->inputs[0], &axis))
        return false;
    for (int i = 0; i < 2 && axis >= 0; i++)
        if (!require_size(rule, call->inputs[i], axis, dim_of(3), "for a cross product"))
            return false;
    return shape_broadcast(rule, call->inputs, 2, call->outputs);
}

static bool hint_flatten(struct op_call *call, const struct tensor *x, dim features)
{
    if (x->rank > 2 &&
        dim_equal(call->scope, dim_product(call->scope, x->dims + 1, (size_t)x->rank - 1), features) == YES)
        return rule_hint(call->rule, "flatten %N with .flatten(1), to %S", x, DIMS(x->dims[0], features));
    /* To set in_features to the width of an image would make the error go, and the model nonsense. */
    if (x->rank == 4 && dim_same(x->dims[2], x->dims[3]))
        rule_hint(call->rule, "if %N holds images, flatten it with .flatten(1) and set in_features=%D", x,
                  dim_product(call->scope, x->dims + 1, 3));
    return false;
}

static bool infer_linear(struct op_call *call)
{
    const struct tensor *x = call->inputs[0], *weight = call->inputs[1], *bias = call->inputs[2];
    if (!torch_require_features(call, x, -1, weight, -1, "in_features"))
        return hint_flatten(call, x, tensor_dim(weight, -1));
    return torch_require_layer_dtype(call, x, weight) && (!bias || require_same_dtype(call->rule, weight, bias)) &&
           shape_matmul(call->rule, x, weight, MATMUL_TRANSPOSE_B, call->outputs) && require_addend(call, bias);
}

static bool infer_bilinear(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *a = call->inputs[0], *b = call->inputs[1], *weight = call->inputs[2], *bias = call->inputs[3];
    if (!require_same_rank(rule, a, b) || !torch_require_layer_dtype(call, a, weight) ||
        !torch_require_features(call, a, -1, weight, 1, "in1_features") ||
        !torch_require_features(call, b, -1, weight, 2, "in2_features") || !require_vector_along(rule, bias, weight, 0))
        return false;
    for (int axis = 0; axis < a->rank - 1; axis++)
        if (!require_same_size(rule, a, axis, b, axis))
            return false;
    shape_replace_axis(rule, a, -1, weight->dims[0], call->outputs);
    if (rule->counts_flops)
        add_dense_flops(rule, a, dim_mul(call->scope, weight->dims[0], weight->dims[2]));
    return true;
}

/* An operand of rank 2 is cut into groups at `offs`; one of rank 3 has a matrix for each group. */
static bool infer_grouped_product(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *a = call->inputs[0], *b = call->inputs[1], *offsets = call->inputs[2];
    struct tensor *out = call->outputs, left = *a, right = *b;
    out->dtype = attr_find(&call->attrs, "out_dtype") ? attr_dtype(&call->attrs, "out_dtype") : a->dtype;
    if (!offsets != (a->rank == 3 && b->rank == 3))
        return rule_fail(rule, FAULT_ATTRIBUTE, "offs must be given exactly when %N or %N is a single matrix", a, b);
    if (!offsets)
        return shape_matmul(rule, a, b, MATMUL_EQUAL_BATCH, out);
    if (a->rank != b->rank && !require_same_size(rule, a->rank == 3 ? a : b, 0, offsets, 0))
        return false;
    shape_reduce(rule, a, a->rank == 3, false, &left);
    shape_reduce(rule, b, b->rank == 3, false, &right);
    if (a->rank != b->rank)
        return require_same_size(rule, a, -1, b, -2) && shape_matmul(rule, &left, &right, 0, out);
    tensor_set_shape(call->arena, out, DIMS(offsets->dims[0], a->dims[0], b->dims[1]));
    add_dense_flops(rule, a, b->dims[1]);
    return true;
}

#define SCALES ", *, beta:scalar=1, alpha:scalar=1"
#define CROSS "Cross products along an axis of size 3; the others broadcast"

static const struct op_def ops[] = {
    {FUNCTIONAL("linear", "input:Numeric@1-, weight:Tensor@1-2, bias=None", infer_linear,
                "`[*, in]` and a weight `[out, in]` give `[*, out]`"),
     .record = torch_record_linear},
    {TWINS("bilinear", "input1:Numeric@1-, input2:Like@1-, weight:Tensor@3, bias:Like=None", infer_bilinear,
           "`[*, in1]`, `[*, in2]` and a weight `[out, in1, in2]` give `[*, out]`"),
     .record = torch_record_composite},
    {TORCH("matmul", "input:Numeric, other:Like", infer_matmul, "A matrix product; batch axes broadcast"),
     .aliases = "linalg.matmul", .record = record_matmul},
    {TORCH("mm", "input:Numeric@2, mat2:Like@2", infer_matmul, "`[n, m]` and `[m, p]` give `[n, p]`"),
     .aliases = "spmm|dsmm", .memory = LIKE_MATMUL},
    {TORCH("bmm", "input:Numeric@3, mat2:Like@3", infer_matmul, "`[b, n, m]` and `[b, m, p]` give `[b, n, p]`"),
     .variant = MATMUL_EQUAL_BATCH, .memory = LIKE_MATMUL},
    {TORCH("mv", "input:Numeric@2, vec:Like@1", infer_matmul, "`[n, m]` and `[m]` give `[n]`"), .memory = LIKE_MATMUL},
    {TORCH("dot", "input:Numeric@1, tensor:Like@1", infer_matmul, "Two vectors give a scalar"), .memory = KEEPS_FACTORS,
     .record = torch_record_widened},
    {TORCH("vdot", "input:Numeric@1, other:Like@1", infer_matmul, "Two vectors give a scalar"), .memory = KEEPS_FACTORS,
     .record = torch_record_widened},
    {TORCH("addmm", "input:Numeric, mat1:Like@2, mat2:Like@2" SCALES, infer_added_product, "`mm`, plus the input"),
     .record = torch_record_added_product},
    {TORCH("addmv", "input:Numeric, mat:Like@2, vec:Like@1" SCALES, infer_added_product, "`mv`, plus the input"),
     .record = torch_record_added_product},
    {TORCH("baddbmm", "input:Numeric, batch1:Like@3, batch2:Like@3" SCALES, infer_added_product,
           "`bmm`, plus the input"),
     .record = torch_record_added_product},
    {TORCH("addbmm", "input:Numeric, batch1:Like@3, batch2:Like@3" SCALES, infer_added_product,
           "`bmm` summed over the batch, plus the input"),
     .variant = 1, .record = torch_record_added_product},
    {TORCH("outer", "input:Tensor@1, vec2:Tensor@1", infer_outer, "`[n]` and `[m]` give `[n, m]`"), .aliases = "ger",
     .prepare = torch_prepare_promoted, .memory = KEEPS_FACTORS},
    {TORCH("addr", "input, vec1:Tensor@1, vec2:Tensor@1" SCALES, infer_outer, "`outer`, plus the input"),
     .prepare = torch_prepare_promoted, .record = torch_record_added_product},
    {TORCH("inner", "input, other", infer_inner, "Sums over the last axis of both, and keeps their others"),
     .record = torch_record_contraction},
    {TORCH("kron", "input, other", infer_kron, "The Kronecker product: sizes multiply, axis by axis"),
     .memory = KEEPS_FACTORS, .record = torch_record_long_derivative},
    {TORCH("tensordot", "a:Numeric, b:Like, dims:any=2", infer_tensordot, "Sums over pairs of axes"),
     .record = torch_record_contraction},
    {TORCH("einsum", "equation:str, *operands:Tensor[]", infer_einsum, "The axes that the equation's output names"),
     .record = torch_record_einsum},
    {TORCH("linalg.multi_dot", "tensors:Like[]@1-2", infer_chain,
           "A chain of matrices, which may start and end with a vector"),
     .variant = 2, .memory = AUTOCAST_LOW, .record = torch_record_composite},
    {TORCH("chain_matmul", "*matrices:Like[]@2", infer_chain, "A chain of matrices"), .variant = 1,
     .memory = AUTOCAST_LOW, .record = torch_record_composite},
    {TORCH("linalg.vecdot", "x:Inexact, y:Like, *, dim:int=-1", infer_vecdot, "Broadcasts, then sums over the axis"),
     .memory = AUTOCAST_LOW, .record = torch_record_composite},
    {TORCH("linalg.cross", "input:Numeric@1-, other:Like, *, dim:int=-1", infer_cross, CROSS), .memory = KEEPS_FACTORS},
    {TORCH("cross", "input:Numeric@1-, other:Like, dim:int=None", infer_cross, CROSS), .memory = KEEPS_FACTORS,
     .record = torch_record_widened},
    {TORCH("_grouped_mm", "input:Float@2-3, mat2:Like@2-3, offs:Index@1=None, bias=None, out_dtype:dtype=None",
           infer_grouped_product, "A matrix product for each group, as in a mixture of experts"),
     .aliases = "nn.functional.grouped_mm|ops.transformers.grouped_mm_fallback", .memory = KEEPS_INPUTS},
    {0},
};

const struct op_family torch_product_family = {"Products and dense layers", ops};
