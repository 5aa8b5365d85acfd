/* Ops that make a tensor larger by repeating or padding its elements. */
#include "ops/native/native.h"
#include "shape/arrange.h"
#include "shape/contents.h"
#include "shape/pad.h"

/* `count` dims, of which the last are `items` and the others 1. */
static const dim *after_ones(struct op_call *call, const dim *items, size_t item_count, size_t count)
{
    dim *dims = ARENA_ARRAY(call->arena, dim, count);
    for (size_t i = 0, ones = count - item_count; i < count; i++)
        dims[i] = i < ones ? dim_of(1) : items[i - ones];
    return dims;
}

static bool infer_tile(struct op_call *call)
{
    struct tensor x = *call->inputs[0];
    struct argument reps;
    if (!need_sizes(call, 1, &reps))
        return false;
    for (size_t i = 0; call->nd4j_rules && i < reps.count; i++)
        if (!require_at_least(call->rule, reps.items[i], 1, "under ND4J's rules, a rep"))
            return false;
    if (x.rank == RANK_UNKNOWN || !reps.items)
        return true;
    if (call->nd4j_rules && reps.count < (size_t)x.rank)
        return require_entries(call, &reps, (size_t)x.rank, "under ND4J's rules, one for each axis");
    if (reps.count > (size_t)x.rank)
        tensor_set_shape(call->arena, &x, after_ones(call, x.dims, (size_t)x.rank, reps.count), (int64_t)reps.count);
    return shape_tile(call->rule, &x, after_ones(call, reps.items, reps.count, (size_t)x.rank), call->outputs);
}

static bool repeated_size(struct op_call *call, const struct tensor *x, int axis, const struct argument *repeats,
                          dim *size)
{
    struct condition lengths[] = {{repeats->length, REL_EQUAL, dim_of(1)}, {repeats->length, REL_EQUAL, x->dims[axis]}};
    if (!dim_require_any(call->scope, lengths, COUNT_OF(lengths))) {
        rule_record_fault(call->rule, FAULT_DIM, "repeats has %D counts, but needs 1, or %D for axis %d of %T",
                          repeats->length, x->dims[axis], axis, x);
        return rule_suspect(call->rule, x, axis);
    }
    *size = repeats->items ? dim_of(0) : dim_unknown();
    for (size_t i = 0; repeats->items && i < repeats->count; i++)
        *size = dim_add(call->scope, *size, repeats->items[i]);
    if (repeats->count == 1)
        *size = dim_mul(call->scope, *size, x->dims[axis]);
    return true;
}

static bool infer_repeat(struct op_call *call)
{
    const struct tensor *x = attr_find(&call->attrs, "axis") ? call->inputs[0] : as_vector(call, call->inputs[0]);
    struct argument repeats;
    int axis;
    if (!need_sizes(call, 1, &repeats))
        return false;
    if (x->rank == RANK_UNKNOWN)
        return true;
    if (!attr_axis(&call->attrs, "axis", x, &axis))
        return false;
    dim size;
    if (!repeated_size(call, x, axis, &repeats, &size))
        return false;
    shape_replace_axis(call->rule, x, axis, size, call->outputs);
    return true;
}

/* Nested paddings are pairs: [[1, 2, 3, 4]] would have the right length for two axes. */
static bool require_pairs(struct op_call *call)
{
    size_t count;
    const struct attr_value *first = value_items(attr_find(&call->attrs, "paddings"), &count);
    return !count || first->kind != VALUE_LIST || (first->list.count == 2 && first->list.items[0].kind != VALUE_LIST) ||
           rule_fail(call->rule, FAULT_ATTRIBUTE, "paddings must be flat, or a list of [before, after] pairs");
}

static bool infer_pad(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    struct argument paddings;
    struct tensor value;
    if (!need_sizes(call, 1, &paddings) || !require_pairs(call) ||
        (dtype_in(x->dtype, TYPES_NUMERIC) && !attr_number(&call->attrs, "value", 0, &value)))
        return false;
    if (paddings.items)
        x = tensor_with_rank(call->arena, x, (int64_t)paddings.count / 2);
    if (x->rank == RANK_UNKNOWN)
        return true;
    if (!require_entries(call, &paddings, 2 * (size_t)x->rank, "a [before, after] pair for each axis"))
        return false;
    dim before[MAX_RANK], after[MAX_RANK];
    int rank = x->rank;
    for (int axis = 0; axis < rank; axis++) {
        before[axis] = paddings.items[2 * axis];
        after[axis] = paddings.items[2 * axis + 1];
    }
    /* As in NumPy, the mirroring modes may pad by more than the size, so their shapes are those of PAD_EDGE. */
    struct text word = attr_string(&call->attrs, "mode");
    enum pad_mode mode = text_is(word, "constant") ? PAD_CONSTANT : PAD_EDGE;
    for (int axis = 0; call->nd4j_rules && mode != PAD_CONSTANT && axis < rank; axis++)
        if (!require_pad_within(call->rule, x, axis, before[axis], after[axis],
                                text_is(word, "reflect") ? PAD_REFLECT : mode,
                                "to mirror that much under ND4J's rules"))
            return false;
    return shape_pad(call->rule, x, before, after, mode, call->outputs);
}

static bool infer_broadcast_to(struct op_call *call)
{
    struct argument shape;
    if (!need_sizes(call, 1, &shape))
        return false;
    if (!shape.items)
        return true;
    struct tensor target = {.name = text_of("the target")};
    tensor_set_shape(call->arena, &target, shape.items, (int64_t)shape.count);
    tensor_share_shape(call->outputs, &target);
    if (!require_broadcasts_to(call->rule, call->inputs[0], &target))
        return false;
    contents_broadcast(call->rule, call->inputs[0], call->outputs);
    return true;
}

static const struct op_def ops[] = {
    {"tile", .summary = "x laid reps times along each axis; the shorter of x's shape and reps gets leading 1s",
     INPUTS({"x", 0, PORT_ANY_RANK}, ARGUMENT("reps")), ATTRS({"reps", ATTR_DIMS, FROM_INPUT}), .infer = infer_tile,
     .memory = FIRST_GRADIENT},
    {"repeat",
     .summary = "Each slice along axis repeated, by one count for all or one for each. Without axis, x is flattened "
                "first",
     INPUTS({"x", 0, PORT_ANY_RANK}, ARGUMENT("repeats")),
     ATTRS({"repeats", ATTR_DIMS, FROM_INPUT}, {"axis", ATTR_INT, .otherwise = "none"}), .infer = infer_repeat,
     .memory = FIRST_GRADIENT},
    {"pad", .summary = "x with each axis widened by a [before, after] pair",
     INPUTS({"x", 0, PORT_ANY_RANK}, ARGUMENT("paddings")),
     ATTRS({"paddings", ATTR_ANY, FROM_INPUT},
           {"mode", ATTR_STRING, DEFAULT_WORD("constant"), .choices = "constant|reflect|symmetric"},
           {"value", ATTR_ANY, DEFAULT(0)}),
     .infer = infer_pad, .record = record_padding},
    {"broadcast_to", .summary = "x stretched to shape, along its axes of size 1 and along new leading ones",
     INPUTS({"x", 0, PORT_ANY_RANK}, ARGUMENT("shape")), ATTRS({"shape", ATTR_DIMS, FROM_INPUT}),
     .infer = infer_broadcast_to, .memory = VIEW_EXPANDED},
    {0},
};

const struct op_family native_growing_family = {"Repeating and padding", ops};
