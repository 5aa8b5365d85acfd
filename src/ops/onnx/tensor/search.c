/* Ops that scan elements. Where the data decides a size, it is one generated symbol. */
#include "shape/search.h"
#include "ops/onnx/tensor/families.h"
#include "shape/arithmetic.h"
#include "shape/contents.h"
#include "shape/select.h"

/* How many of its first `limit` elements a mask picks. A mask that is used again picks as many. */
static dim count_by_mask(struct dim_scope *scope, const struct tensor *mask, dim limit)
{
    return dim_is(limit, 0) ? limit : dim_generate_for(scope, limit, (uintptr_t)mask);
}

/* How many of `total` unknown elements are distinct. */
static dim some_of(struct dim_scope *scope, dim total)
{
    struct range range = dim_range(scope, total);
    return range.high <= 1 ? total : dim_generate_between(scope, range.low > 0, range.high);
}

static bool infer_non_zero(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    dim total = tensor_element_count(call->scope, x), count = count_nonzero(call->rule, x, total);
    /* ONNX Runtime reads a scalar as a vector. */
    dim rank = x->rank == RANK_UNKNOWN ? dim_unknown() : dim_of(x->rank ? x->rank : 1);
    tensor_set_shape(call->arena, call->outputs,
                     DIMS(rank, dim_is_unknown(count) ? count_by_mask(call->scope, x, total) : count));
    if (!dim_is_unknown(count))
        contents_nonzero(call->rule, x, call->outputs);
    return true;
}

/* Reads the optional attribute axis. Without it, `view` is x as a vector. */
static bool view_along_axis(struct op_call *call, struct tensor *view, int *axis)
{
    const struct tensor *x = call->inputs[0];
    *view = *x;
    *axis = 0;
    if (!attr_find(&call->attrs, "axis"))
        tensor_set_shape(call->arena, view, DIMS(tensor_element_count(call->scope, x)));
    else if (x->rank != RANK_UNKNOWN)
        return attr_axis(&call->attrs, "axis", x, axis);
    return true;
}

static bool infer_compress(struct op_call *call)
{
    const struct tensor *condition = call->inputs[1];
    struct tensor x;
    int axis;
    expect_vector(call, 1);
    if (!view_along_axis(call, &x, &axis))
        return false;
    if (x.rank == RANK_UNKNOWN)
        return true;
    dim limit = dim_min(call->scope, x.dims[axis], tensor_element_count(call->scope, condition));
    dim count = count_nonzero(call->rule, condition, limit);
    shape_replace_axis(call->rule, &x, axis,
                       dim_is_unknown(count) ? count_by_mask(call->scope, condition, limit) : count, call->outputs);
    contents_compress(call->rule, &x, axis, condition, call->outputs);
    return true;
}

static bool infer_unique(struct op_call *call)
{
    struct tensor x;
    int axis;
    if (!view_along_axis(call, &x, &axis))
        return false;
    dim total = x.rank == RANK_UNKNOWN ? dim_unknown() : x.dims[axis], count = count_distinct(call->rule, &x, axis);
    if (dim_is_unknown(count))
        count = some_of(call->scope, total);
    if (x.rank != RANK_UNKNOWN)
        shape_replace_axis(call->rule, &x, axis, count, &call->outputs[0]);
    tensor_set_shape(call->arena, &call->outputs[1], DIMS(count));
    tensor_set_shape(call->arena, &call->outputs[2], DIMS(total));
    tensor_share_shape(&call->outputs[3], &call->outputs[1]);
    contents_unique(call->rule, &x, axis, read_flag(call, "sorted"), call->outputs);
    return true;
}

static bool infer_top_k(struct op_call *call)
{
    struct dim_list k;
    if (!require_shape(call->rule, op_input(call, 1), DIMS(dim_of(1))))
        return false;
    dim count = call->opset < 10                                  ? attr_dim(&call->attrs, "k")
                : traced_input_sizes(call, 1, &k) && k.count == 1 ? k.items[0]
                                                                  : dim_generate(call->scope);
    const struct tensor *x = call->inputs[0];
    int64_t axis = attr_int(&call->attrs, "axis");
    if (!shape_top_k(call->rule, x, axis, count, call->outputs))
        return false;
    tensor_share_shape(&call->outputs[1], call->outputs);
    /* Unless they are sorted, the order of several is the runtime's own choice. */
    if (call->opset < 11 || read_flag(call, "sorted") || dim_is(count, 1))
        contents_top_k(call->rule, x, tensor_axis(x, axis), call->opset < 11 || read_flag(call, "largest"),
                       call->outputs);
    return true;
}

static bool infer_cumulative(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *x = call->inputs[0], *axis = call->inputs[1];
    if (!require_rank_between(rule, x, 1, MAX_RANK) || !require_rank_between(rule, axis, 0, 1))
        return false;
    /* The runtime reads the first element of the axis, and none if there is nothing to add up. */
    tensor_share_shape(call->outputs, x);
    struct scan scan = {call->def->variant, 0, read_flag(call, "exclusive"), read_flag(call, "reverse")};
    dim number = contents_first_int(axis);
    bool has_more = axis->rank == 1 && dim_less(call->scope, dim_of(1), axis->dims[0]) == YES;
    if ((!has_more && !require_one_element(rule, axis)) ||
        (dim_is_number(number) && !require_axis(rule, x, number.offset, x->rank, &scan.axis)))
        return tensor_is_empty(call->scope, x) && tolerate_fault(call);
    if (has_more)
        op_warn_nonconforming(call, "%T must hold one element; the runtime reads the first", axis);
    if (dim_is_number(number) || x->rank == 1)
        contents_accumulate(rule, scan, x, call->outputs);
    return true;
}

static const char top_k_summary[] = "Values and indices, both with k at `axis`.";
static const struct output_def top_k_outputs[] = {{"Values"}, {"Indices", DTYPE_INT64}, {0}};

#define TOP_K(opset, types)                                                                                            \
    ROW("TopK", .since = (opset), .summary = top_k_summary, INPUTS({"X", types}, INT64S("K")),                         \
        .outputs = top_k_outputs,                                                                                      \
        ATTRS({"axis", ATTR_INT, DEFAULT(-1)}, {"largest", ATTR_BOOL, DEFAULT(1), .since = 11},                        \
              {"sorted", ATTR_BOOL, DEFAULT(1), .since = 11}),                                                         \
        .infer = infer_top_k, .memory = LIKE_GATHER)
#define CUMULATIVE(op, opset, types, arithmetic)                                                                       \
    ROW(op, .since = (opset), .variant = (arithmetic), "The input's shape.",                                           \
        INPUTS({"x", types}, {"axis", TYPES_INDEX, PORT_ANY_RANK}),                                                    \
        ATTRS({"exclusive", ATTR_BOOL, DEFAULT(0)}, {"reverse", ATTR_BOOL, DEFAULT(0)}), .infer = infer_cumulative,    \
        .memory = ((arithmetic) == ARITH_ADD ? LIKE_SUM : LIKE_NORM) | BACKWARD_SCRATCH)

static const struct op_def search_ops[] = {
    {"NonZero", .since = 9, .summary = "[rank, the number of elements that are not 0]", INPUTS({"X", 0, PORT_ANY_RANK}),
     OUTPUTS({"Y", DTYPE_INT64}), .infer = infer_non_zero, .memory = KEEPS_NOTHING},
    {"Compress", .since = 9, .summary = "At `axis`, or flattened, the number of true conditions.",
     INPUTS({"input", 0, PORT_ANY_RANK}, {"condition", TYPE(BOOL), PORT_ANY_RANK}), ATTRS({"axis", ATTR_INT}),
     .infer = infer_compress, .memory = LIKE_GATHER},
    {"Unique", .since = 11, .summary = "At `axis`, or flattened, the number of distinct elements.",
     INPUTS({"X", 0, PORT_ANY_RANK}),
     OUTPUTS({"Y"}, {"indices", DTYPE_INT64, PORT_OPTIONAL}, {"inverse_indices", DTYPE_INT64, PORT_OPTIONAL},
             {"counts", DTYPE_INT64, PORT_OPTIONAL}),
     ATTRS({"axis", ATTR_INT}, {"sorted", ATTR_BOOL, DEFAULT(1)}), .infer = infer_unique, .memory = NO_GRADIENT},
    {"TopK", .since = 1, .summary = top_k_summary, INPUTS({"X", TYPES_IEEE}), .outputs = top_k_outputs,
     ATTRS({"k", ATTR_DIM, .required = true}, {"axis", ATTR_INT, DEFAULT(-1)}), .infer = infer_top_k,
     .memory = LIKE_GATHER},
    TOP_K(10, TYPES_IEEE),
    TOP_K(11, TYPES_OLD_NUMBER),
    TOP_K(24, TYPES_NUMBER),
    CUMULATIVE("CumSum", 11, TYPE(FLOAT32) | TYPE(FLOAT64) | TYPES_WIDE_INTEGER, ARITH_ADD),
    CUMULATIVE("CumSum", 14, TYPES_FLOAT | TYPES_WIDE_INTEGER, ARITH_ADD),
    CUMULATIVE("CumProd", 26, TYPES_FLOAT | TYPES_WIDE_INTEGER, ARITH_MUL),
    {0},
};

const struct op_family onnx_search_family = {"Searching and scanning", search_ops};
