/* Reductions, and the query that gives a reduction's shape. */
#include "ops/native/query.h"
#include "shape/arithmetic.h"
#include "shape/reduce.h"

/* A row's variant is its enum arithmetic, with these bits. */
enum {
    NEEDS_ELEMENTS = 0x100,          /* a reduced size of 0 is a fault */
    NEEDS_ELEMENTS_IN_NUMPY = 0x200, /* a reduced size of 0 is a fault, except under ND4J's rules */
    FINDS_POSITION = 0x400,
    VARIANT_BITS = NEEDS_ELEMENTS | NEEDS_ELEMENTS_IN_NUMPY | FINDS_POSITION
};

static bool needs_elements(const struct op_call *call)
{
    return call->def->variant & (NEEDS_ELEMENTS | (call->nd4j_rules ? 0 : NEEDS_ELEMENTS_IN_NUMPY));
}

/* Under ND4J's rules an axis may be repeated, so unknown ones do not even tell how many are reduced. */
static bool read_nd4j_axes(struct op_call *call, const struct argument *axes, const struct tensor *x,
                           struct axis_set *set)
{
    const int64_t *numbers = argument_numbers(call, axes);
    *set = (struct axis_set){.count = axes->count == 1 ? 1 : -1, .known = numbers};
    for (size_t i = 0; numbers && i < axes->count; i++) {
        int axis;
        if (!require_axis(call->rule, x, numbers[i], x->rank, &axis))
            return false;
        set->mask |= (uint64_t)1 << axis;
    }
    return true;
}

/* What ND4J makes of a reduction over everything, given NumPy's answer in `out`. */
static void apply_nd4j_whole(struct op_call *call, const struct tensor *x, struct tensor *out)
{
    struct condition has_none = {tensor_element_count(call->scope, x), REL_EQUAL, dim_of(0)};
    if (x->rank <= 1 || call->def->variant & FINDS_POSITION)
        out->rank = 0;
    enum truth keeps_shape = dim_holds(call->scope, has_none);
    if (keeps_shape == NO || call->def->variant & FINDS_POSITION)
        return;
    out->contents = CONTENTS_NONE;
    if (keeps_shape == YES) {
        tensor_share_shape(out, x);
        out->empty = x->empty;
    } else if (out->rank == x->rank) {
        dim flag = dim_indicator(call->scope, has_none);
        dim *dims = tensor_new_shape(call->arena, out, x->rank);
        for (int axis = 0; axis < x->rank; axis++)
            dims[axis] = dim_select(call->scope, flag, x->dims[axis], dim_of(1));
    } else {
        out->rank = RANK_UNKNOWN;
    }
}

/* Reduces `given` over the axes in input 1, or in the attribute. */
static bool reduce(struct op_call *call, const struct tensor *given, struct axis_set *set, struct tensor *out)
{
    const struct tensor *x = empty_as_vector(call, given);
    bool keep_dims = attr_bool(&call->attrs, "keep_dims");
    struct argument axes;
    *set = (struct axis_set){0};
    if (!read_argument(call, 1, &axes))
        return false;
    if (x->rank == RANK_UNKNOWN) {
        if (!axes.given && !keep_dims && !call->nd4j_rules)
            out->rank = 0;
        return true;
    }
    enum truth whole = !axes.given ? YES : call->nd4j_rules ? dim_equal(call->scope, axes.length, dim_of(0)) : NO;
    if (whole == MAYBE)
        return true;
    if (whole == YES)
        *set = (struct axis_set){.mask = all_axes(x->rank), .known = true};
    else if (call->nd4j_rules ? !read_nd4j_axes(call, &axes, x, set) : !read_axis_set(call, &axes, x, x->rank, set))
        return false;
    if (!set->known) {
        shape_reduce_unknown_axes(call->rule, x, set->count, keep_dims, out);
        return true;
    }
    if (needs_elements(call) && !require_reduced_not_empty(call->rule, x, set->mask))
        return false;
    shape_reduce(call->rule, x, set->mask, keep_dims, out);
    enum arithmetic op = (enum arithmetic)(call->def->variant & ~VARIANT_BITS);
    if (op != ARITH_NONE && x->contents != CONTENTS_NONE)
        contents_reduce(call->rule, op, converted(call, x, out->dtype), set->mask, out);
    if (whole == YES && call->nd4j_rules)
        apply_nd4j_whole(call, given, out);
    return true;
}

static bool infer_reduction(struct op_call *call)
{
    struct axis_set set;
    return reduce(call, call->inputs[0], &set, call->outputs);
}

static bool prepare_accumulating(struct op_call *call)
{
    if (call->inputs[0]->dtype == DTYPE_BOOL && !call->nd4j_rules)
        call->outputs[0].dtype = DTYPE_INT64;
    return true;
}

static bool prepare_position(struct op_call *call)
{
    return prepare_integer_dtype(call) && nd4j_require_dtypes(call, 0, TYPES_NUMERIC & ~TYPE(BOOL)) &&
           nd4j_prepare_row_major(call);
}

static bool infer_reduction_shape(struct op_call *call)
{
    struct tensor x, reduced = {.rank = RANK_UNKNOWN};
    struct axis_set set;
    if (!read_held_shape(call, 0, &x) || !reduce(call, &x, &set, &reduced))
        return false;
    if (reduced.rank == RANK_UNKNOWN)
        return true;
    if (reduced.rank > 1 || !attr_bool(&call->attrs, "old_format") || attr_bool(&call->attrs, "keep_dims"))
        return answer_vector(call, 0, reduced.dims, reduced.rank);
    if (reduced.rank == 0)
        return answer_vector(call, 0, DIMS(dim_of(1), dim_of(1)));
    if (!set.known)
        return answer_length(call, 2, 2);
    if (set.mask & 1)
        return answer_vector(call, 0, DIMS(dim_of(1), reduced.dims[0]));
    return answer_vector(call, 0, DIMS(reduced.dims[0], dim_of(1)));
}

#define REDUCTION_ATTRS                                                                                                \
    AXES_ATTR(.otherwise = "all"), ROW("keep_dims", ATTR_BOOL, DEFAULT_BOOL(false), .aliases = "keepdims|keepdim")

static const struct input_def inputs[] = {{"x", TYPES_NUMERIC, PORT_ANY_RANK | PORT_EMPTY}, ARGUMENT("axes"), {0}};
static const struct attr_def attrs[] = {REDUCTION_ATTRS, {0}};
static const struct attr_def index_attrs[] = {REDUCTION_ATTRS, {"dtype", ATTR_DTYPE, DEFAULT(DTYPE_INT64)}, {0}};

#define REDUCTION(op_name, what) .name = (op_name), .summary = (what), .inputs = inputs, .infer = infer_reduction
#define ACCUMULATING(op_name, what, op)                                                                                \
    REDUCTION(op_name, what " over axes; bool gives int64"), .variant = (op), .attrs = attrs,                          \
                                                             .prepare = prepare_accumulating
#define EXTREME(op_name, what, op)                                                                                     \
    REDUCTION(op_name, what " over axes, none of which has size 0"), .variant = (op) | NEEDS_ELEMENTS_IN_NUMPY,        \
                                                                     .attrs = attrs
#define STATISTIC(op_name, what)                                                                                       \
    REDUCTION(op_name, what " over axes; integers and bool give float32"), .attrs = attrs, .prepare = prepare_floating
#define QUANTIFIER(op_name, what)                                                                                      \
    REDUCTION(op_name, "Whether " what " true, over axes"), .attrs = attrs, OUTPUTS({"result", DTYPE_BOOL})
#define POSITION(op_name, what)                                                                                        \
    REDUCTION(op_name, "The index of the " what " element over axes, none of which has size 0"),                       \
        .variant = NEEDS_ELEMENTS | FINDS_POSITION, .attrs = index_attrs, OUTPUTS({"indices", DTYPE_INT64}),           \
        .prepare = prepare_position

static const struct op_def ops[] = {
    {ACCUMULATING("reduce_sum", "The sum", ARITH_ADD), .aliases = "sum", .memory = LIKE_SUM},
    {ACCUMULATING("reduce_prod", "The product", ARITH_MUL), .aliases = "prod", .memory = LIKE_NORM},
    {EXTREME("reduce_max", "The greatest element", ARITH_MAX), .aliases = "max", .memory = LIKE_AMAX},
    {EXTREME("reduce_min", "The least element", ARITH_MIN), .aliases = "min", .memory = LIKE_AMAX},
    {STATISTIC("reduce_mean", "The mean"), .aliases = "mean", .memory = LIKE_MEAN},
    {STATISTIC("reduce_variance", "The variance"), .memory = LIKE_AMAX},
    {STATISTIC("reduce_stdev", "The standard deviation"), .memory = LIKE_AMAX},
    {STATISTIC("reduce_norm1", "The sum of magnitudes"), .memory = LIKE_NORM},
    {STATISTIC("reduce_norm2", "The Euclidean norm"), .memory = LIKE_NORM},
    {STATISTIC("reduce_logsumexp", "The logarithm of the sum of exponentials"), .memory = LIKE_NORM},
    {QUANTIFIER("reduce_any", "any element is"), .memory = NO_GRADIENT},
    {QUANTIFIER("reduce_all", "all elements are"), .memory = NO_GRADIENT},
    {POSITION("argmax", "greatest"), .memory = NO_GRADIENT},
    {POSITION("argmin", "least"), .memory = NO_GRADIENT},
    {"evaluate_reduction_shape",
     .summary = "The shape that reduce_sum makes of the one that shape holds; old_format pads it with 1s to two axes",
     INPUTS({"shape", TYPES_INTEGRAL, PORT_ANY_RANK}, ARGUMENT("axes")),
     ATTRS(REDUCTION_ATTRS, {"old_format", ATTR_BOOL, DEFAULT_BOOL(false)}), VECTOR_QUERY(infer_reduction_shape)},
    {0},
};

const struct op_family native_reduction_family = {"Reductions", ops};
