#include "ops/onnx/layer/reduction.h"

#include "ops/onnx/memory.h"
#include "shape/arithmetic.h"
#include "shape/reduce.h"
#include "shape/search.h"

/* The runtime reduces an empty tensor by other code, which skips negative axes and noop_with_empty_axes. Given the axes
 * that each way reduces, gives those that x loses. */
static uint64_t choose_axes(struct op_call *call, uint64_t if_filled, uint64_t if_empty)
{
    const struct tensor *x = call->inputs[0];
    if (if_filled == if_empty)
        return if_filled;
    for (int axis = 0; axis < x->rank; axis++)
        if (dim_equal(call->scope, x->dims[axis], dim_of(0)) == YES) {
            op_warn_nonconforming(call, "%T is empty, so ONNX Runtime %s", x,
                                  if_filled ? "skips the negative axes" : "reduces it despite noop_with_empty_axes");
            return if_empty;
        }
    for (int axis = 0; axis < x->rank; axis++)
        if (!dim_is_unknown(x->dims[axis]) &&
            !dim_assume(call->scope, (struct condition){dim_of(1), REL_AT_MOST, x->dims[axis]})) {
            op_warn_unchecked(call, "if %T is empty, ONNX Runtime reduces other axes", x);
            break;
        }
    return if_filled;
}

/* A repeated axis counts once, as it does for the runtime. */
static bool reduce(struct op_call *call, struct int_list axes)
{
    const struct tensor *x = call->inputs[0];
    bool keeps_dims = read_flag(call, "keepdims");
    bool reduces_all = axes.count == 0 && !read_flag(call, "noop_with_empty_axes");
    if (x->rank == RANK_UNKNOWN) {
        if (reduces_all && !keeps_dims)
            tensor_new_shape(call->arena, call->outputs, 0);
        return true;
    }
    uint64_t mask = reduces_all ? all_axes(x->rank) : 0;
    uint64_t mask_if_empty = axes.count == 0 ? all_axes(x->rank) : 0;
    for (size_t i = 0; i < axes.count; i++) {
        int axis;
        if (!require_axis(call->rule, x, axes.items[i], x->rank, &axis))
            return false;
        mask |= (uint64_t)1 << axis;
        mask_if_empty |= (uint64_t)(axes.items[i] >= 0) << axis;
    }
    mask = choose_axes(call, mask, mask_if_empty);
    shape_reduce(call->rule, x, mask, keeps_dims, call->outputs);
    if (call->def->variant != ARITH_NONE && x->contents != CONTENTS_NONE)
        contents_reduce(call->rule, (enum arithmetic)call->def->variant, x, mask, call->outputs);
    return true;
}

bool infer_reduce_by_attribute(struct op_call *call)
{
    return reduce(call, attr_ints(&call->attrs, "axes"));
}

/* The axes come from data. Several may repeat one, so only a lone axis tells how many are dropped. */
static bool reduce_unknown_axes(struct op_call *call)
{
    const struct tensor *x = call->inputs[0], *axes = call->inputs[1];
    bool keeps_dims = read_flag(call, "keepdims");
    op_warn_unchecked(call, "the values of %N are not known", axes);
    if (x->rank == RANK_UNKNOWN)
        return true;
    bool is_lone = axes->rank != RANK_UNKNOWN && dim_is(tensor_element_count(call->scope, axes), 1);
    if (is_lone && !require_rank_between(call->rule, x, 1, MAX_RANK))
        return false;
    shape_reduce_unknown_axes(call->rule, x, is_lone ? 1 : -1, keeps_dims, call->outputs);
    return true;
}

static bool infer_reduce_by_input(struct op_call *call)
{
    struct int_list axes = {0};
    if (op_input(call, 1) && !require_rank(call->rule, call->inputs[1], 1))
        return false;
    return op_input_ints(call, 1, &axes) ? reduce(call, axes) : reduce_unknown_axes(call);
}

static bool infer_arg_extreme(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    int axis;
    int64_t given = attr_int(&call->attrs, "axis");
    if (!require_axis(call->rule, x, given, x->rank, &axis))
        return false;
    uint64_t mask = choose_axes(call, (uint64_t)1 << axis, (uint64_t)(given >= 0) << axis);
    shape_reduce(call->rule, x, mask, read_flag(call, "keepdims"), call->outputs);
    /* An empty axis has no extreme, which matters only if the result has an element. */
    if (mask && dim_less(call->scope, dim_of(0), x->dims[axis]) != YES) {
        const struct condition choices[] = {{dim_of(0), REL_LESS, x->dims[axis]},
                                            {tensor_element_count(call->scope, call->outputs), REL_EQUAL, dim_of(0)}};
        if (!dim_require_any(call->scope, choices, COUNT_OF(choices)) &&
            !require_reduced_not_empty(call->rule, x, mask))
            return false;
    }
    contents_position(call->rule, x, axis, call->def->variant == ARITH_MAX,
                      attr_bool(&call->attrs, "select_last_index"), call->outputs);
    return true;
}

#define REDUCE_SUMMARY "The axes become 1, or are dropped without keepdims"
#define TYPES_REDUCED_1 (TYPES_IEEE | TYPES_WIDE_INTEGER)
#define TYPES_REDUCED (TYPES_FLOAT | TYPES_WIDE_INTEGER)

#define BY_ATTRIBUTE(name, version, types, arithmetic, use)                                                            \
    ROW(name, .since = (version), .variant = (arithmetic), .summary = REDUCE_SUMMARY,                                  \
        INPUTS({"data", types, PORT_ANY_RANK}),                                                                        \
        ATTRS({"axes", ATTR_INTS, .otherwise = "all"}, {"keepdims", ATTR_INT, DEFAULT(1)}),                            \
        .infer = infer_reduce_by_attribute, .memory = (use))

#define BY_INPUT(name, version, types, arithmetic, use)                                                                \
    ROW(name, .since = (version), .variant = (arithmetic), .summary = REDUCE_SUMMARY,                                  \
        INPUTS({"data", types, PORT_ANY_RANK}, {"axes", TYPE(INT64), PORT_OPTIONAL | PORT_ANY_RANK}),                  \
        ATTRS({"keepdims", ATTR_INT, DEFAULT(1)}, {"noop_with_empty_axes", ATTR_INT, DEFAULT(0)}),                     \
        .infer = infer_reduce_by_input, .memory = (use))

#define REDUCE(name, arithmetic, use)                                                                                  \
    BY_ATTRIBUTE(name, 1, TYPES_REDUCED_1, arithmetic, use), BY_ATTRIBUTE(name, 13, TYPES_REDUCED, arithmetic, use),   \
        BY_INPUT(name, 18, TYPES_REDUCED, arithmetic, use)

#define REDUCE_EXTREME(name, arithmetic, use)                                                                          \
    BY_ATTRIBUTE(name, 1, TYPES_REDUCED_1, arithmetic, use),                                                           \
        BY_ATTRIBUTE(name, 12, TYPES_REDUCED_1 | TYPES_BYTE, arithmetic, use),                                         \
        BY_ATTRIBUTE(name, 13, TYPES_REDUCED | TYPES_BYTE, arithmetic, use),                                           \
        BY_INPUT(name, 18, TYPES_REDUCED | TYPES_BYTE, arithmetic, use),                                               \
        BY_INPUT(name, 20, TYPES_REDUCED | TYPES_BYTE | TYPE(BOOL), arithmetic, use)

#define ARG_EXTREME(name, version, types, arithmetic)                                                                  \
    ROW(name, .since = (version), .variant = (arithmetic),                                                             \
        .summary = "The axis becomes 1, or is dropped without keepdims", INPUTS({"data", types}),                      \
        OUTPUTS({"reduced", DTYPE_INT64}),                                                                             \
        ATTRS({"axis", ATTR_INT, DEFAULT(0)}, {"keepdims", ATTR_INT, DEFAULT(1)},                                      \
              {"select_last_index", ATTR_BOOL, DEFAULT(0), .since = 12}),                                              \
        .infer = infer_arg_extreme, .memory = KEEPS_NOTHING)

static const struct op_def rows[] = {
    BY_ATTRIBUTE("ReduceSum", 1, TYPES_REDUCED_1, ARITH_ADD, LIKE_SUM),
    BY_INPUT("ReduceSum", 13, TYPES_REDUCED, ARITH_ADD, LIKE_SUM),
    REDUCE("ReduceProd", ARITH_MUL, LIKE_NORM),
    REDUCE_EXTREME("ReduceMax", ARITH_MAX, LIKE_AMAX),
    REDUCE_EXTREME("ReduceMin", ARITH_MIN, LIKE_AMAX),
    REDUCE("ReduceMean", ARITH_MEAN, LIKE_MEAN),
    REDUCE("ReduceL1", ARITH_NONE, LIKE_NORM),
    REDUCE("ReduceL2", ARITH_NONE, LIKE_NORM),
    REDUCE("ReduceLogSum", ARITH_NONE, LIKE_SUM | KEEPS_COPY),
    REDUCE("ReduceLogSumExp", ARITH_NONE, LIKE_NORM),
    REDUCE("ReduceSumSquare", ARITH_NONE, LIKE_NORM),
    ARG_EXTREME("ArgMax", 1, TYPES_IEEE | TYPES_INTEGER, ARITH_MAX),
    ARG_EXTREME("ArgMax", 13, TYPES_NUMBER, ARITH_MAX),
    ARG_EXTREME("ArgMin", 1, TYPES_IEEE | TYPES_INTEGER, ARITH_MIN),
    ARG_EXTREME("ArgMin", 13, TYPES_NUMBER, ARITH_MIN),
    {0},
};

const struct op_family onnx_reduction_family = {"Reductions", rows};
