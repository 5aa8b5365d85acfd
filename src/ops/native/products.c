/* Matrix and tensor products, and the queries that plan them. */
#include "ops/native/native.h"
#include "ops/native/query.h"
#include "shape/product.h"

static unsigned transpose_flags(const struct op_call *call)
{
    return (attr_bool(&call->attrs, "transpose_a") ? MATMUL_TRANSPOSE_A : 0) |
           (attr_bool(&call->attrs, "transpose_b") ? MATMUL_TRANSPOSE_B : 0);
}

static bool prepare_product(struct op_call *call, dtype_set nd4j_dtypes, bool nd4j_fortran_order)
{
    nd4j_set_order(call, nd4j_fortran_order);
    return prepare_promoted(call) && nd4j_require_dtypes(call, 0, nd4j_dtypes) && nd4j_require_one_dtype(call);
}

static bool prepare_matmul(struct op_call *call)
{
    return prepare_product(call, TYPES_NUMBER, call->inputs[0]->fortran_order || call->inputs[1]->fortran_order);
}

static bool prepare_tensordot(struct op_call *call)
{
    return prepare_product(call, TYPES_FLOAT, false);
}

static bool prepare_xw_plus_b(struct op_call *call)
{
    return prepare_product(call, TYPES_FLOAT, true);
}

static bool infer_matmul(struct op_call *call)
{
    struct tensor *out = call->outputs;
    unsigned flags = transpose_flags(call) | (call->nd4j_rules ? MATMUL_EQUAL_BATCH : 0);
    if (!shape_matmul(call->rule, call->inputs[0], call->inputs[1], flags, out))
        return false;
    if (out->rank >= 2 && attr_bool(&call->attrs, "transpose_result")) {
        dim *dims = arena_copy(call->arena, out->dims, (size_t)out->rank * sizeof(dim));
        dims[out->rank - 2] = tensor_dim(out, -1);
        dims[out->rank - 1] = tensor_dim(out, -2);
        out->dims = dims;
    }
    return true;
}

static bool infer_matrix_product_shape(struct op_call *call)
{
    const struct tensor *a = call->inputs[0], *b = call->inputs[1];
    struct tensor product = {0};
    dim flops = call->rule->flops;
    if (!require_rank_between(call->rule, a, 1, 2) || !require_rank_between(call->rule, b, 1, 2) ||
        !shape_matmul(call->rule, a, b, transpose_flags(call), &product))
        return false;
    call->rule->flops = flops; /* a query multiplies nothing */
    if (a->rank == 2)
        return answer_vector(call, 0, product.dims, product.rank);
    return answer_vector(call, 0, DIMS(dim_of(1), b->rank == 2 ? product.dims[0] : dim_of(1)));
}

static bool infer_xw_plus_b(struct op_call *call)
{
    const struct tensor *x = call->inputs[0], *w = call->inputs[1], *bias = call->inputs[2];
    return take_rank(call->rule, &x, 2) && take_rank(call->rule, &w, 2) && take_rank(call->rule, &bias, 1) &&
           shape_matmul(call->rule, x, w, 0, call->outputs) && require_same_size(call->rule, w, 1, bias, 0);
}

static bool infer_einsum(struct op_call *call)
{
    return shape_einsum(call->rule, attr_string(&call->attrs, "equation"), call->inputs, call->input_count,
                        call->outputs);
}

static bool value_to_axes(struct op_call *call, const struct attr_value *value, struct int_list *axes)
{
    const struct attr_value *items = value_items(value, &axes->count);
    int64_t *numbers = ARENA_ARRAY(call->arena, int64_t, axes->count);
    axes->items = numbers;
    guard_spend(call->arena->guard, axes->count);
    for (size_t i = 0; i < axes->count; i++)
        if (!value_to_int(&items[i], &numbers[i]))
            return false;
    return true;
}

/* The last `count` axes of a with the first of b. */
static bool pair_by_count(struct op_call *call, int64_t count, struct int_list *a, struct int_list *b)
{
    const struct tensor *lower = call->inputs[call->inputs[0]->rank >= call->inputs[1]->rank];
    if (count < 0 || count > lower->rank)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "axes is %L, but must be from 0 to the rank of %T", count, lower);
    int64_t *axes = ARENA_ARRAY(call->arena, int64_t, 2 * count);
    for (int64_t i = 0; i < 2 * count; i++)
        axes[i] = i - count;
    *a = (struct int_list){axes, (size_t)count};
    *b = (struct int_list){axes + count, (size_t)count};
    return true;
}

static bool read_pairs(struct op_call *call, struct int_list *a, struct int_list *b)
{
    const struct attr_value *axes = attr_find(&call->attrs, "axes");
    *a = attr_ints(&call->attrs, "axes_a");
    *b = attr_ints(&call->attrs, "axes_b");
    if (a->given != b->given || (axes && a->given))
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "give either axes, or both axes_a and axes_b");
    if (a->given)
        return true;
    size_t length;
    const struct attr_value *items = value_items(axes, &length);
    int64_t count = 2;
    if (!axes || (length == 1 && value_to_int(items, &count)))
        return pair_by_count(call, count, a, b);
    return (length == 2 && value_to_axes(call, &items[0], a) && value_to_axes(call, &items[1], b)) ||
           rule_fail(call->rule, FAULT_ATTRIBUTE, "axes must be a count, or a pair of lists of axes");
}

static bool infer_tensordot(struct op_call *call)
{
    struct int_list a, b;
    return read_pairs(call, &a, &b) &&
           shape_tensordot(call->rule, call->inputs[0], a, call->inputs[1], b, call->outputs);
}

/* Answers how an operand is made a matrix: the permutation that puts its summed axes last, or first for the right
 * operand, and the matrix's shape. */
static bool answer_as_matrix(struct op_call *call, size_t operand, struct int_list summed)
{
    const struct tensor *x = call->inputs[operand];
    bool is_right = operand == 1;
    dim axes[MAX_RANK], sizes[] = {dim_of(1), dim_of(1)};
    dim *next_summed = axes + (is_right ? 0 : (size_t)x->rank - summed.count),
        *next_kept = axes + (is_right ? summed.count : 0);
    uint64_t mask = 0;
    for (size_t i = 0; i < summed.count; i++) {
        int axis = tensor_axis(x, summed.items[i]);
        mask |= (uint64_t)1 << axis;
        *next_summed++ = dim_of(axis);
    }
    for (int axis = 0; axis < x->rank; axis++) {
        bool is_summed = mask >> axis & 1;
        sizes[is_summed != is_right] = dim_mul(call->scope, sizes[is_summed != is_right], x->dims[axis]);
        if (!is_summed)
            *next_kept++ = dim_of(axis);
    }
    return answer_vector(call, 1 + operand, axes, x->rank) && answer_vector(call, 3 + operand, sizes, 2);
}

static bool infer_tensordot_plan(struct op_call *call)
{
    struct int_list a, b;
    struct tensor result = {0};
    dim flops = call->rule->flops;
    if (!read_pairs(call, &a, &b) || !shape_tensordot(call->rule, call->inputs[0], a, call->inputs[1], b, &result))
        return false;
    call->rule->flops = flops; /* a query multiplies nothing */
    return answer_vector(call, 0, result.dims, result.rank) && answer_as_matrix(call, 0, a) &&
           answer_as_matrix(call, 1, b);
}

#define TRANSPOSE_ATTRS                                                                                                \
    ROW("transpose_a", ATTR_BOOL, DEFAULT_BOOL(false)), ROW("transpose_b", ATTR_BOOL, DEFAULT_BOOL(false))

static const struct input_def factors[] = {{"a", TYPES_NUMERIC}, {"b", TYPES_NUMERIC}, {0}};
static const struct attr_def pair_attrs[] = {{"axes", ATTR_ANY, DEFAULT(2), .aliases = "axis"},
                                             {"axes_a", ATTR_INTS, .otherwise = "none"},
                                             {"axes_b", ATTR_INTS, .otherwise = "none"},
                                             {0}};

static const struct op_def ops[] = {
    {"matmul", "mmul|mMul|mm|bmm",
     .summary = "[..., m, k] by [..., k, n] gives [..., m, n], in the promoted dtype. Batch axes broadcast, and a "
                "vector gives no m or n",
     .inputs = factors, ATTRS(TRANSPOSE_ATTRS, {"transpose_result", ATTR_BOOL, DEFAULT_BOOL(false)}),
     .prepare = prepare_matmul, .infer = infer_matmul, .record = record_native_matmul},
    {"tensordot", "tensormmul",
     .summary = "Sums over paired axes, which leaves a's other dims and then b's. axes is [axes_a, axes_b], or how "
                "many of a's last axes pair with b's first",
     .inputs = factors, .attrs = pair_attrs, .prepare = prepare_tensordot, .infer = infer_tensordot,
     .record = record_tensordot},
    {"einsum", .summary = "NumPy's Einstein summation, in the promoted dtype",
     INPUTS({"x", TYPES_NUMERIC, PORT_VARIADIC | PORT_ANY_RANK}), ATTRS({"equation", ATTR_STRING, .required = true}),
     .prepare = prepare_promoted, .infer = infer_einsum, .record = record_einsum},
    {"xw_plus_b", .summary = "x [m, k] by w [k, n], plus b [n], in the promoted dtype",
     INPUTS({"x", TYPES_NUMERIC, PORT_ANY_RANK}, {"w", TYPES_NUMERIC, PORT_ANY_RANK},
            {"b", TYPES_NUMERIC, PORT_ANY_RANK}),
     .prepare = prepare_xw_plus_b, .infer = infer_xw_plus_b, .memory = LIKE_MATMUL},
    {"matrix_product_shape",
     .summary = "The shape of matmul's result for ranks 1 and 2, except that a vector a is a row and two vectors give "
                "[1, 1]",
     INPUTS({"a"}, {"b"}), ATTRS(TRANSPOSE_ATTRS), VECTOR_QUERY(infer_matrix_product_shape)},
    {"tensordot_plan",
     .summary = "How to do a tensordot with one matmul: the result's shape, each operand's permutation, then [m, k] "
                "and [k, n]",
     INPUTS({"a"}, {"b"}),
     OUTPUTS({"shape", DTYPE_INT64}, {"a_axes", DTYPE_INT64}, {"b_axes", DTYPE_INT64}, {"a_shape", DTYPE_INT64},
             {"b_shape", DTYPE_INT64}),
     .attrs = pair_attrs, .prepare = prepare_vector_answer, .infer = infer_tensordot_plan, .memory = NO_GRADIENT},
    {0},
};

const struct op_family native_product_family = {"Products", ops};
