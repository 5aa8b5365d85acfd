/* Ops that join tensors into one, or split one into several. */
#include "ops/native/native.h"
#include "shape/arrange.h"
#include "shape/split.h"

/* The inputs, with their contents in the result's dtype. */
static const struct tensor **converted_inputs(struct op_call *call)
{
    const struct tensor **parts = ARENA_ARRAY(call->arena, const struct tensor *, call->input_count);
    for (size_t i = 0; i < call->input_count; i++)
        parts[i] = call->inputs[i]->empty ? call->inputs[i] : converted(call, call->inputs[i], call->outputs[0].dtype);
    return parts;
}

static bool prepare_flatten(struct op_call *call)
{
    return prepare_promoted(call) && nd4j_require_one_dtype(call) && nd4j_prepare_row_major(call);
}

/* ND4J passes over an input with no element before it compares dtypes. */
static bool require_nd4j_concat_dtypes(struct op_call *call)
{
    const struct tensor *first = call->inputs[0];
    for (size_t i = 1; i < call->input_count; i++) {
        const struct tensor *x = call->inputs[i];
        if (x->dtype == first->dtype || x->dtype == DTYPE_UNKNOWN || first->dtype == DTYPE_UNKNOWN ||
            dim_require_equal(call->scope, tensor_element_count(call->scope, x), dim_of(0)))
            continue;
        require_same_dtype(call->rule, first, x);
        return rule_hint(call->rule, "cast %N to %Y first: ND4J's rules do not convert it", x, first->dtype);
    }
    return true;
}

static bool infer_flatten(struct op_call *call)
{
    const struct tensor **parts = converted_inputs(call);
    for (size_t i = 0; i < call->input_count; i++)
        parts[i] = as_vector(call, parts[i]);
    return shape_concat(call->rule, parts, call->input_count, 0, call->outputs);
}

static bool infer_concat(struct op_call *call)
{
    const struct tensor **parts = converted_inputs(call);
    size_t count = 0;
    if (call->nd4j_rules && !require_nd4j_concat_dtypes(call))
        return false;
    for (size_t i = 0; i < call->input_count; i++)
        if (!parts[i]->empty)
            parts[count++] = parts[i]->rank == 0 ? as_vector(call, parts[i]) : parts[i];
    if (count)
        return shape_concat(call->rule, parts, count, attr_int(&call->attrs, "axis"), call->outputs);
    call->outputs[0].rank = 0;
    call->outputs[0].empty = true;
    return true;
}

static bool infer_stack(struct op_call *call)
{
    return shape_stack(call->rule, converted_inputs(call), call->input_count, attr_int(&call->attrs, "axis"),
                       call->outputs);
}

/* The node may name fewer results than the `count` that there are. */
static bool require_enough_results(struct op_call *call, dim count)
{
    return dim_require_at_most(call->scope, dim_of((int64_t)named_outputs(call)), count) ||
           rule_fail(call->rule, FAULT_ARITY, "the node names %z outputs, but the op makes %D", named_outputs(call),
                     count);
}

static bool split_into(struct op_call *call, int axis, const dim *sizes, size_t count)
{
    return shape_split_first(call->rule, call->inputs[0], axis, sizes, count, named_outputs(call), call->outputs);
}

static bool infer_unstack(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    int axis;
    if (!attr_axis(&call->attrs, "axis", x, &axis))
        return false;
    dim count = dim_current(call->scope, x->dims[axis]);
    const char *why = "(num)";
    if (attr_find(&call->attrs, "num")) {
        count = attr_dim(&call->attrs, "num");
    } else if (!dim_is_number(count)) {
        count = dim_of((int64_t)call->output_count);
        why = "(the number of outputs)";
    }
    return require_size(call->rule, x, axis, count, why) && require_enough_results(call, count) &&
           shape_unstack(call->rule, x, axis, named_outputs(call), call->outputs);
}

static bool infer_split(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    dim count = attr_dim(&call->attrs, "num_splits");
    if (!require_at_least(call->rule, count, 1, "num_splits") || !require_enough_results(call, count))
        return false;
    int axis;
    return x->rank == RANK_UNKNOWN ||
           (attr_axis(&call->attrs, "axis", x, &axis) &&
            require_size_multiple(call->rule, x, axis, count, "(num_splits)") &&
            shape_split_first_equal(call->rule, x, axis, dim_div(call->scope, x->dims[axis], count),
                                    named_outputs(call), call->outputs));
}

/* Where several sizes may be the -1, each is an expression that covers both readings. */
static bool resolve_doubtful_sizes(struct op_call *call, dim total, dim *sizes, size_t count)
{
    struct dim_scope *scope = call->scope;
    dim rest = total, rest_count = dim_of(0);
    dim *is_rest = ARENA_ARRAY(call->arena, dim, count);
    for (size_t i = 0; i < count; i++) {
        is_rest[i] = dim_indicator(scope, (struct condition){sizes[i], REL_EQUAL, dim_of(-1)});
        rest_count = dim_add(scope, rest_count, is_rest[i]);
        rest = dim_sub(scope, rest, dim_max(scope, sizes[i], dim_of(0)));
    }
    for (size_t i = 0; i < count; i++)
        sizes[i] = dim_select(scope, is_rest[i], rest, sizes[i]);
    return dim_require_at_most(scope, rest_count, dim_of(1)) ||
           rule_fail(call->rule, FAULT_ATTRIBUTE, "only one of the sizes may be -1");
}

/* Replaces the -1 among the sizes with what the others leave of x's axis. */
static bool resolve_rest(struct op_call *call, int axis, dim *sizes, size_t count)
{
    struct dim_scope *scope = call->scope;
    const struct tensor *x = call->inputs[0];
    size_t place = count, candidates = 0;
    bool certain = false;
    for (size_t i = 0; i < count; i++) {
        enum truth is_rest = dim_equal(scope, sizes[i], dim_of(-1));
        if (is_rest == YES && certain)
            return rule_fail(call->rule, FAULT_ATTRIBUTE, "only one of the sizes may be -1");
        candidates += is_rest != NO;
        if (is_rest != NO && !certain)
            place = i;
        certain |= is_rest == YES;
    }
    if (!candidates)
        return true;
    if (candidates > 1 && !certain)
        return resolve_doubtful_sizes(call, x->dims[axis], sizes, count);
    dim others = dim_of(0);
    for (size_t i = 0; i < count; i++)
        if (i != place)
            others = dim_add(scope, others, sizes[i]);
    if (!require_size_at_least(call->rule, x, axis, others, "(the sum of the other sizes)"))
        return false;
    dim rest = dim_sub(scope, x->dims[axis], others);
    struct condition readings[] = {{sizes[place], REL_EQUAL, dim_of(-1)}, {sizes[place], REL_EQUAL, rest}};
    if (dim_require_any(scope, readings, COUNT_OF(readings)))
        sizes[place] = rest;
    return true;
}

/* ND4J has no -1 here, and drops what the sizes leave over. */
static bool split_nd4j_sizes(struct op_call *call, int axis, const struct argument *given)
{
    const struct tensor *x = call->inputs[0];
    dim *sizes = ARENA_ARRAY(call->arena, dim, given->count + 1), total = dim_of(0);
    for (size_t i = 0; i < given->count; i++) {
        sizes[i] = given->items[i];
        if (!require_at_least(call->rule, sizes[i], 0, "under ND4J's rules, a size"))
            return false;
        total = dim_add(call->scope, total, sizes[i]);
    }
    sizes[given->count] = dim_sub(call->scope, x->dims[axis], total);
    return require_size_at_least(call->rule, x, axis, total, "(the sum of the sizes)") &&
           split_into(call, axis, sizes, given->count + 1);
}

static bool infer_split_v(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    struct argument given;
    int axis;
    if (!need_argument(call, 1, &given) || !require_enough_results(call, given.length))
        return false;
    if (x->rank == RANK_UNKNOWN)
        return true;
    if (!attr_axis(&call->attrs, "axis", x, &axis))
        return false;
    if (!given.items)
        return shape_split_first_equal(call->rule, x, axis, dim_unknown(), named_outputs(call), call->outputs);
    if (call->nd4j_rules)
        return split_nd4j_sizes(call, axis, &given);
    dim *sizes = arena_copy(call->arena, given.items, given.count * sizeof(dim));
    return resolve_rest(call, axis, sizes, given.count) && split_into(call, axis, sizes, given.count);
}

enum { PARTS = PORT_VARIADIC | PORT_ANY_RANK };

static const struct attr_def axis_attr[] = {{"axis", ATTR_INT, DEFAULT(0), .aliases = "dim"}, {0}};
static const struct output_def part_outputs[] = {{"parts", .flags = PORT_VARIADIC}, {0}};

static const struct op_def ops[] = {
    {"flatten", .summary = "All the elements of all the inputs as one vector, in the promoted dtype",
     INPUTS({"x", 0, PARTS | PORT_EMPTY}), .prepare = prepare_flatten, .infer = infer_flatten, .memory = KEEPS_NOTHING},
    {"concat", "concatenate|concat_v2|concatv2|cat",
     .summary = "The inputs end to end along axis, in the promoted dtype; a scalar counts as [1]",
     INPUTS({"x", 0, PARTS | PORT_EMPTY}), .attrs = axis_attr, .prepare = prepare_promoted, .infer = infer_concat,
     .memory = LIKE_CAT},
    {"stack", "pack", .summary = "Inputs of one shape, lined up along a new axis, in the promoted dtype",
     INPUTS({"x", 0, PARTS}), .attrs = axis_attr, .prepare = prepare_promoted, .infer = infer_stack,
     .memory = LIKE_CAT},
    {"unstack", "unpack|unbind",
     .summary = "The num slices of x along axis, each without that axis. For a symbolic size, num defaults to the "
                "number of outputs",
     INPUTS({"x"}), .outputs = part_outputs,
     ATTRS({"axis", ATTR_INT, DEFAULT(0), .aliases = "dim"}, {"num", ATTR_DIM, .otherwise = "the dim"}),
     .infer = infer_unstack, .memory = VIEW_SLICED},
    {"split", .summary = "x cut into num_splits equal parts along axis", INPUTS({"x", 0, PORT_ANY_RANK}),
     .outputs = part_outputs,
     ATTRS({"num_splits", ATTR_DIM, .required = true}, {"axis", ATTR_INT, DEFAULT(0), .aliases = "dim"}),
     .infer = infer_split, .memory = VIEW_SLICED},
    {"split_v", .summary = "x cut along axis into parts of these sizes, where one -1 takes what is left",
     INPUTS({"x", 0, PORT_ANY_RANK}, ARGUMENT("sizes")), .outputs = part_outputs,
     ATTRS({"sizes", ATTR_DIMS, FROM_INPUT}, {"axis", ATTR_INT, DEFAULT(0), .aliases = "dim"}), .infer = infer_split_v,
     .memory = VIEW_SLICED},
    {0},
};

const struct op_family native_joining_family = {"Joining and splitting", ops};
