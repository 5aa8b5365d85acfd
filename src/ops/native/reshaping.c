/* Ops that keep every element, and change only the shape or the order of the axes. */
#include "ops/native/native.h"
#include "shape/arrange.h"
#include "shape/fork.h"
#include "shape/reshape.h"

/* In ND4J's integer arguments, an order is its letter's code, negated. */
enum { MARKER_C = -'c', MARKER_F = -'f' };

struct reshape_request {
    struct argument target;
    char order; /* 'c', 'f', or 0 if none is asked for */
};

static bool read_iargs(struct op_call *call, struct dim_list iargs, struct reshape_request *request)
{
    if (iargs.count && (dim_is(iargs.items[0], MARKER_C) || dim_is(iargs.items[0], MARKER_F))) {
        if (request->order)
            return rule_fail(call->rule, FAULT_ATTRIBUTE, "the order is given twice: by order and by the %D in iargs",
                             iargs.items[0]);
        request->order = (char)-iargs.items[0].offset;
        iargs.items++;
        if (--iargs.count == 0 && request->target.input)
            return true;
    }
    if (request->target.given)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "the target is given twice: by iargs and by shape");
    request->target.given = true;
    argument_list(&request->target, iargs);
    return true;
}

static bool read_reshape_request(struct op_call *call, struct reshape_request *request)
{
    request->order = attr_find(&call->attrs, "order") ? attr_string(&call->attrs, "order").bytes[0] : '\0';
    struct dim_list iargs = attr_dims(&call->attrs, "iargs");
    if (!read_argument(call, 1, &request->target) || (iargs.given && !read_iargs(call, iargs, request)))
        return false;
    return request->target.given ||
           rule_fail(call->rule, FAULT_ATTRIBUTE, "a target is required: the attribute shape or iargs, or input 1");
}

static bool check_nd4j_target(struct op_call *call, const struct tensor *x, dim element_count,
                              const struct argument *target)
{
    if (!target->input)
        return target->count ||
               rule_fail(call->rule, FAULT_ATTRIBUTE, "under ND4J's rules, a target in an attribute needs a dim");
    struct condition *choices = ARENA_ARRAY(call->arena, struct condition, target->count + 1);
    for (size_t i = 0; i < target->count; i++)
        choices[i] = (struct condition){target->items[i], REL_EQUAL, dim_of(0)};
    choices[target->count] = (struct condition){element_count, REL_UNEQUAL, dim_of(0)};
    return dim_require_any(call->scope, choices, target->count + 1) ||
           rule_fail(call->rule, FAULT_SIZE, "%T has no element, so under ND4J's rules the target %S must hold a 0", x,
                     target->items, (int)target->count);
}

static bool infer_reshape(struct op_call *call)
{
    const struct tensor *x = empty_as_vector(call, call->inputs[0]);
    struct tensor *out = call->outputs;
    struct reshape_request request;
    if (!read_reshape_request(call, &request))
        return false;
    const struct argument *target = &request.target;
    bool counts = target->input && x->rank != RANK_UNKNOWN && (x->fortran_order || call->nd4j_rules);
    dim element_count = counts ? tensor_element_count(call->scope, x) : dim_unknown();
    if (request.order && !(call->nd4j_rules && target->input))
        out->fortran_order = request.order == 'f';
    else if (target->input && !dim_is(element_count, 0))
        out->fortran_order = false;
    if (!target->items)
        return true;
    if (call->nd4j_rules && !check_nd4j_target(call, x, element_count, target))
        return false;
    if (!shape_reshape(call->rule, x, target->items, target->count, call->nd4j_rules ? RESHAPE_REST_MAY_BE_ZERO : 0,
                       out))
        return false;
    /* In column-major order the elements land elsewhere. */
    if (request.order == 'f' && (x->rank > 1 || out->rank > 1))
        out->contents = CONTENTS_NONE;
    return true;
}

static bool infer_reshape_as(struct op_call *call)
{
    const struct tensor *y = call->inputs[1];
    nd4j_set_order(call, y->fortran_order);
    return shape_reshape(call->rule, call->inputs[0], y->dims, (size_t)y->rank, 0, call->outputs);
}

static bool infer_permute(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    struct argument axes;
    if (!read_argument(call, 1, &axes))
        return false;
    if (axes.items)
        x = tensor_with_rank(call->arena, x, (int64_t)axes.count);
    if (x->rank == RANK_UNKNOWN)
        return true;
    const int64_t *numbers = argument_numbers(call, &axes);
    if (numbers || !axes.given)
        return shape_transpose(call->rule, x, numbers, axes.count, call->outputs);
    tensor_set_unknown_shape(call->arena, call->outputs, x->rank);
    return require_entries(call, &axes, (size_t)x->rank, "one for each axis");
}

static bool infer_expand_dims(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    struct argument axes;
    if (!need_argument(call, 1, &axes))
        return false;
    const dim some_axis = dim_unknown();
    /* ND4J reads the first axis alone. */
    if (call->nd4j_rules) {
        if (!require_at_least(call->rule, axes.length, 1, "under ND4J's rules, the length of axes"))
            return false;
        argument_list(&axes, (struct dim_list){axes.items ? axes.items : &some_axis, 1});
    }
    if (x->rank == RANK_UNKNOWN || !axes.items)
        return true;
    const int64_t *numbers = argument_numbers(call, &axes);
    if (numbers)
        return shape_unsqueeze(call->rule, x, numbers, axes.count, call->outputs);
    return output_of_rank(call, x->rank + (int64_t)axes.count);
}

/* ND4J drops those of the listed axes that are 1, and passes over any other entry. */
static bool squeeze_as_nd4j(struct op_call *call, const struct tensor *x, const int64_t *listed, size_t count)
{
    uint64_t mask = 0;
    for (size_t i = 0; i < count; i++)
        if (listed[i] >= -x->rank && listed[i] < x->rank)
            mask |= (uint64_t)1 << (listed[i] < 0 ? listed[i] + x->rank : listed[i]);
    int64_t ones[MAX_RANK];
    size_t one_count = 0;
    /* A vector of one element becomes a scalar whatever is listed. */
    for (mask |= x->rank == 1; mask; mask &= mask - 1) {
        int axis = __builtin_ctzll(mask);
        enum truth is_one;
        if (!rule_fork(call->rule, (struct condition){x->dims[axis], REL_EQUAL, dim_of(1)}, &is_one))
            return false;
        if (is_one == MAYBE)
            return true;
        if (is_one == YES)
            ones[one_count++] = axis;
    }
    return shape_squeeze(call->rule, x, ones, one_count, call->outputs);
}

static bool infer_squeeze(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    struct argument axes;
    if (!read_argument(call, 1, &axes))
        return false;
    if (x->rank == RANK_UNKNOWN)
        return true;
    if (!axes.given || (call->nd4j_rules && dim_is(axes.length, 0)))
        return shape_squeeze_ones(call->rule, x, call->outputs);
    const int64_t *numbers = argument_numbers(call, &axes);
    if (call->nd4j_rules)
        return !numbers || squeeze_as_nd4j(call, x, numbers, axes.count);
    if (numbers)
        return shape_squeeze(call->rule, x, numbers, axes.count, call->outputs);
    int candidates = 0;
    for (int axis = 0; axis < x->rank; axis++)
        candidates += dim_equal(call->scope, x->dims[axis], dim_of(1)) != NO;
    if (!dim_require_at_most(call->scope, axes.length, dim_of(candidates)))
        return rule_fail(call->rule, FAULT_DIM, "%D axes are listed, but %T has only %d of size 1", axes.length, x,
                         candidates);
    if (axes.items)
        tensor_set_unknown_shape(call->arena, call->outputs, x->rank - (int64_t)axes.count);
    return true;
}

static bool infer_flatten_2d(struct op_call *call)
{
    return shape_flatten_2d(call->rule, call->inputs[0], attr_int(&call->attrs, "axis"), call->outputs);
}

static const struct input_def x_and_axes[] = {{"x", 0, PORT_ANY_RANK}, ARGUMENT("axes"), {0}};

#define PERMUTE(op_name)                                                                                               \
    .name = (op_name), .summary = "x with its axes reordered: dim i of the result is dim axes[i] of x",                \
    .inputs = x_and_axes, ATTRS(AXES_ATTR(.otherwise = "reversed")), .infer = infer_permute

static const struct op_def ops[] = {
    {"reshape", "view",
     .summary = "x under the target shape, where one -1 takes what is left. iargs is that target after an optional "
                "-99 (order c) or -102 (order f)",
     INPUTS({"x", 0, PORT_ANY_RANK | PORT_EMPTY}, ARGUMENT("shape")),
     ATTRS({"shape", ATTR_DIMS, .otherwise = "none"}, {"iargs", ATTR_DIMS, .otherwise = "none"},
           {"order", ATTR_STRING, .otherwise = "none", .choices = "c|f"}),
     .infer = infer_reshape, .memory = VIEW_RESHAPED},
    {"reshapeas", "reshape_as", .summary = "x under y's shape, which has as many elements",
     INPUTS({"x", 0, PORT_ANY_RANK}, {"y"}), .infer = infer_reshape_as, .memory = VIEW_RESHAPED},
    {PERMUTE("permute"), .memory = VIEW_PERMUTED},
    {PERMUTE("transpose"), .memory = VIEW_PERMUTED},
    {"expand_dims", "unsqueeze", .summary = "x with a new axis of size 1 at each of these axes of the result",
     .inputs = x_and_axes, ATTRS(AXES_ATTR(FROM_INPUT)), .infer = infer_expand_dims, .memory = VIEW_RESHAPED},
    {"squeeze", .summary = "x without these axes, each of size 1", .inputs = x_and_axes,
     ATTRS(AXES_ATTR(.otherwise = "every 1")), .infer = infer_squeeze, .memory = VIEW_RESHAPED},
    {"flatten_2d", .summary = "x as a matrix: the dims before axis make its rows, and the others its columns",
     INPUTS({"x", 0, PORT_ANY_RANK}), ATTRS({"axis", ATTR_INT, DEFAULT(1)}), .infer = infer_flatten_2d,
     .memory = VIEW_RESHAPED},
    {0},
};

const struct op_family native_reshaping_family = {"Reshaping", ops};
