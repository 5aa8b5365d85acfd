/* Ops that scan elements. Where the data decides a size, it is one generated symbol. */
#include "ops/onnx/tensor/families.h"
#include "shape/arithmetic.h"
#include "shape/arrange.h"
#include "shape/contents.h"
#include "shape/select.h"

/* How many of its first `limit` elements a mask picks. A mask that is used again picks as many. */
static dim count_by_mask(struct dim_scope *scope, const struct tensor *mask, dim limit)
{
    return dim_is(limit, 0) ? limit : dim_generate_for(scope, limit, (uintptr_t)mask);
}

static dim count_distinct(struct dim_scope *scope, dim total)
{
    struct range range = dim_range(scope, total);
    return range.high <= 1 ? total : dim_generate_between(scope, range.low > 0, range.high);
}

/* How many of the first `limit` elements are not 0; dim_unknown() unless the contents tell. */
static dim count_nonzero(struct rule *rule, const struct tensor *x, dim limit)
{
    struct dim_scope *scope = rule->scope;
    struct extent extent;
    if (contents_extent(rule, x, &extent) && dim_same(extent.least, extent.greatest))
        return dim_mul(scope, integer_in_dtype(scope, extent.least, DTYPE_BOOL), limit);
    if (x->contents != CONTENTS_INTS)
        return dim_unknown();
    dim count = dim_of(0);
    for (uint32_t i = 0; i < x->value_count; i++) {
        dim counted = integer_binary(scope, ARITH_LESS, dim_of(i), limit);
        count = dim_add(scope, count, integer_binary(scope, ARITH_AND, counted, x->ints[i]));
    }
    return count;
}

/* The places of the elements that are not 0. False if a symbol decides one. */
static bool nonzero_places(struct dim_scope *scope, const struct tensor *x, place *places)
{
    for (uint32_t i = 0; x->contents == CONTENTS_INTS && i < x->value_count; i++) {
        enum truth is_zero = dim_equal(scope, x->ints[i], dim_of(0));
        if (is_zero == MAYBE)
            return false;
        if (is_zero == NO)
            *places++ = (place)i;
    }
    return x->contents == CONTENTS_INTS;
}

static void list_nonzero(struct op_call *call, const struct tensor *x, dim count)
{
    struct tensor *out = call->outputs;
    place places[MAX_VALUES];
    if (dim_same(count, x->dims[0])) {
        /* Before Range, exporters counted with NonZero of a vector of ones. */
        struct tensor all = {.dims = x->dims, .rank = 1};
        contents_progression(call->rule, dim_of(0), dim_of(1), &all);
        tensor_share_contents(out, &all);
    } else if (dim_is_number(count) && nonzero_places(call->scope, x, places)) {
        dim *ints = tensor_new_ints(call->arena, out, (size_t)count.offset);
        for (int64_t i = 0; i < count.offset; i++)
            ints[i] = dim_of(places[i]);
    }
}

static bool infer_non_zero(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    dim total = tensor_element_count(call->scope, x), count = count_nonzero(call->rule, x, total);
    /* ONNX Runtime reads a scalar as a vector. */
    dim rank = x->rank == RANK_UNKNOWN ? dim_unknown() : dim_of(x->rank ? x->rank : 1);
    tensor_set_shape(call->arena, call->outputs,
                     DIMS(rank, dim_is_unknown(count) ? count_by_mask(call->scope, x, total) : count));
    if (x->rank == 1 && !dim_is_unknown(count))
        list_nonzero(call, x, count);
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
        return require_axis(call->rule, x, attr_int(&call->attrs, "axis"), x->rank, axis);
    return true;
}

static bool infer_compress(struct op_call *call)
{
    const struct tensor *condition = call->inputs[1];
    struct tensor x;
    int axis;
    if (!require_vector(call, 1) || !view_along_axis(call, &x, &axis))
        return false;
    if (x.rank == RANK_UNKNOWN)
        return true;
    dim limit = dim_min(call->scope, x.dims[axis], tensor_element_count(call->scope, condition));
    dim count = count_nonzero(call->rule, condition, limit);
    shape_replace_axis(call->rule, &x, axis,
                       dim_is_unknown(count) ? count_by_mask(call->scope, condition, limit) : count, call->outputs);
    place places[MAX_VALUES];
    if (x.rank == 1 && contents_listed(&x) && dim_is_number(count) && nonzero_places(call->scope, condition, places))
        contents_pick(call->rule, &x, places, (int)count.offset, call->outputs);
    return true;
}

static bool infer_unique(struct op_call *call)
{
    struct tensor x;
    int axis;
    if (!view_along_axis(call, &x, &axis))
        return false;
    dim total = x.rank == RANK_UNKNOWN ? dim_unknown() : x.dims[axis], count = count_distinct(call->scope, total);
    if (x.rank != RANK_UNKNOWN)
        shape_replace_axis(call->rule, &x, axis, count, &call->outputs[0]);
    tensor_set_shape(call->arena, &call->outputs[1], DIMS(count));
    tensor_set_shape(call->arena, &call->outputs[2], DIMS(total));
    tensor_share_shape(&call->outputs[3], &call->outputs[1]);
    return true;
}

static bool infer_top_k(struct op_call *call)
{
    struct dim_list k;
    if (!require_shape(call->rule, op_input(call, 1), DIMS(dim_of(1))))
        return false;
    dim count = call->opset < 10                             ? attr_dim(&call->attrs, "k")
                : operand_sizes(call, 1, &k) && k.count == 1 ? k.items[0]
                                                             : dim_generate(call->scope);
    if (!shape_top_k(call->rule, call->inputs[0], attr_int(&call->attrs, "axis"), count, call->outputs))
        return false;
    tensor_share_shape(&call->outputs[1], call->outputs);
    return true;
}

static void accumulate_vector(struct op_call *call, const struct tensor *x)
{
    enum arithmetic op = call->def->variant;
    bool reverse = attr_bool(&call->attrs, "reverse"), exclusive = attr_bool(&call->attrs, "exclusive");
    struct dim_flags flags = dim_save_flags(call->scope);
    dim *ints = tensor_new_ints(call->arena, call->outputs, x->value_count), total = dim_of(op == ARITH_MUL);
    for (uint32_t step = 0; step < x->value_count; step++) {
        uint32_t i = reverse ? x->value_count - 1 - step : step;
        dim next = integer_in_dtype(call->scope, integer_binary(call->scope, op, total, x->ints[i]), x->dtype);
        ints[i] = exclusive ? total : next;
        total = next;
    }
    dim_restore_flags(call->scope, flags);
}

static bool infer_cumulative(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *x = call->inputs[0], *axis = call->inputs[1];
    if (!require_rank_between(rule, x, 1, MAX_RANK) || !require_rank_between(rule, axis, 0, 1) ||
        !require_one_element(rule, axis))
        return false;
    dim number = contents_first_int(axis);
    int index;
    if (dim_is_number(number) && !require_axis(rule, x, number.offset, x->rank, &index))
        return false;
    tensor_share_shape(call->outputs, x);
    struct extent ones;
    if (x->rank == 1 && x->contents == CONTENTS_INTS) {
        accumulate_vector(call, x);
    } else if (dim_is_number(number) && call->def->variant == ARITH_ADD && contents_extent(call->rule, x, &ones) &&
               dim_is(ones.least, 1) && dim_is(ones.greatest, 1)) {
        /* Positions, counted over a mask of ones. */
        int first = !attr_bool(&call->attrs, "exclusive");
        contents_set_extent(rule, (struct extent){dim_of(first), dim_add_int(call->scope, x->dims[index], first - 1)},
                            call->outputs);
    }
    return true;
}

static const char top_k_summary[] = "Values and indices, both with k at `axis`.";
static const struct output_def top_k_outputs[] = {{"Values"}, {"Indices", DTYPE_INT64}, {0}};

#define TOP_K(opset, types)                                                                                            \
    {                                                                                                                  \
        "TopK", .since = (opset), .summary = top_k_summary, INPUTS({"X", types}, INT64S("K")),                         \
                .outputs = top_k_outputs,                                                                              \
                ATTRS({"axis", ATTR_INT, "-1"}, {"largest", ATTR_BOOL, "1", .since = 11},                              \
                      {"sorted", ATTR_BOOL, "1", .since = 11}),                                                        \
                .infer = infer_top_k                                                                                   \
    }
#define CUMULATIVE(op, opset, types, arithmetic)                                                                       \
    {                                                                                                                  \
        op, .since = (opset), .variant = (arithmetic), "The input's shape.",                                           \
            INPUTS({"x", types}, {"axis", TYPES_INDEX, PORT_ANY_RANK}),                                                \
            ATTRS({"exclusive", ATTR_BOOL, "0"}, {"reverse", ATTR_BOOL, "0"}), .infer = infer_cumulative               \
    }

static const struct op_def search_ops[] = {
    {"NonZero", .since = 9, .summary = "[rank, the number of elements that are not 0]", INPUTS({"X", 0, PORT_ANY_RANK}),
     OUTPUTS({"Y", DTYPE_INT64}), .infer = infer_non_zero},
    {"Compress", .since = 9, .summary = "At `axis`, or flattened, the number of true conditions.",
     INPUTS({"input", 0, PORT_ANY_RANK}, {"condition", TYPE(BOOL), PORT_ANY_RANK}), ATTRS({"axis", ATTR_INT}),
     .infer = infer_compress},
    {"Unique", .since = 11, .summary = "At `axis`, or flattened, the number of distinct elements.",
     INPUTS({"X", 0, PORT_ANY_RANK}),
     OUTPUTS({"Y"}, {"indices", DTYPE_INT64, PORT_OPTIONAL}, {"inverse_indices", DTYPE_INT64, PORT_OPTIONAL},
             {"counts", DTYPE_INT64, PORT_OPTIONAL}),
     ATTRS({"axis", ATTR_INT}, {"sorted", ATTR_BOOL, "1"}), .infer = infer_unique},
    {"TopK", .since = 1, .summary = top_k_summary, INPUTS({"X", OLD_FLOAT}), .outputs = top_k_outputs,
     ATTRS({"k", ATTR_DIM, .required = true}, {"axis", ATTR_INT, "-1"}), .infer = infer_top_k},
    TOP_K(10, OLD_FLOAT),
    TOP_K(11, OLD_NUMBER),
    TOP_K(24, TYPES_NUMBER),
    CUMULATIVE("CumSum", 11, TYPE(FLOAT32) | TYPE(FLOAT64) | WIDE_INTEGER, ARITH_ADD),
    CUMULATIVE("CumSum", 14, TYPES_FLOAT | WIDE_INTEGER, ARITH_ADD),
    CUMULATIVE("CumProd", 26, TYPES_FLOAT | WIDE_INTEGER, ARITH_MUL),
    {0},
};

const struct op_family onnx_search_family = {"Searching and scanning", search_ops};
