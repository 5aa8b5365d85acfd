#include "graph/toolkit.h"
#include "ops/onnx/flow/branch.h"
#include "ops/onnx/flow/collection.h"
#include "ops/onnx/flow/control.h"
#include "ops/onnx/flow/families.h"
#include "ops/onnx/tensor/join.h"
#include "shape/reduce.h"
#include "shape/split.h"

static bool infer_empty(struct op_call *call)
{
    struct tensor *out = call->outputs;
    out->dtype = attr_dtype(&call->attrs, "dtype");
    sequence_set_items(call->rule, out, NULL, 0);
    return require_dtype(call->rule, out, TYPES_COLLECTED);
}

static bool infer_construct(struct op_call *call)
{
    struct tensor *items = ARENA_ARRAY(call->arena, struct tensor, call->input_count);
    for (size_t i = 0; i < call->input_count; i++)
        items[i] = *call->inputs[i];
    sequence_set_items(call->rule, call->outputs, items, call->input_count);
    return true;
}

static bool infer_length(struct op_call *call)
{
    tensor_set_scalar(call->arena, call->outputs, sequence_length(call->inputs[0]));
    return true;
}

/* The place from 0 that input `input` names, or the last if it is missing. An insertion has one more place. */
static bool read_position(struct op_call *call, size_t input, bool inserting, dim *index)
{
    struct dim_scope *scope = call->scope;
    const struct tensor *sequence = call->inputs[0], *given = op_input(call, input);
    dim length = sequence_length(sequence), last = dim_add_int(scope, length, inserting - 1);
    if (!dim_require_at_most(scope, dim_of(0), last))
        return rule_fail(call->rule, FAULT_SIZE, "%N is empty", sequence);
    if (!require_one_element(call->rule, given))
        return false;
    dim position = given ? only_element(given) : last;
    if (!dim_require_at_most(scope, dim_neg(scope, length), position) || !dim_require_at_most(scope, position, last))
        return rule_fail(call->rule, FAULT_SIZE, "position %D is outside %N, which has %D items", position, sequence,
                         length);
    enum truth from_end = dim_less(scope, position, dim_of(0));
    if (from_end == MAYBE)
        *index = inserting ? dim_unknown() : dim_mod(scope, position, length);
    else
        *index = from_end == YES ? dim_add(scope, position, length) : position;
    return true;
}

/* A position from data is no loss, since no size could tell which item it is. */
static void warn_if_lost(struct op_call *call, const struct tensor *item, dim index)
{
    if (!value_is_settled(item) && !dim_is_unknown(index))
        op_warn_unchecked(call, "the sizes of each item of %N are not followed, so what reads one is not fully checked",
                          call->inputs[0]);
}

static bool infer_at(struct op_call *call)
{
    dim index;
    if (!read_position(call, 1, false, &index))
        return false;
    struct tensor item = sequence_item(call->rule, call->inputs[0], index);
    tensor_assign(call->outputs, &item);
    warn_if_lost(call, &item, index);
    return true;
}

/* The listed items of input 0, with `item` put in at `at`, or without the one there if `item` is NULL. */
static void splice_items(struct op_call *call, size_t at, const struct tensor *item)
{
    const struct collection *old = call->inputs[0]->collection;
    size_t resume = item ? at : at + 1, after = old->item_count - resume, count = at + (item != NULL) + after;
    struct tensor *items = ARENA_ARRAY(call->arena, struct tensor, count);
    memcpy(items, old->items, at * sizeof *items);
    if (item)
        items[at] = *item;
    memcpy(items + count - after, old->items + resume, after * sizeof *items);
    sequence_set_items(call->rule, call->outputs, items, count);
}

static bool infer_insert(struct op_call *call)
{
    const struct tensor *sequence = call->inputs[0], *item = call->inputs[1];
    struct tensor *out = call->outputs;
    dim index, length = sequence_length(sequence);
    int64_t at = 0;
    if (!read_position(call, 2, true, &index))
        return false;
    if (out->dtype == DTYPE_UNKNOWN)
        out->dtype = item->dtype;
    if (sequence_items(sequence) && length.offset < MAX_LISTED_ITEMS &&
        (length.offset == 0 || dim_known(call->scope, index, &at))) {
        splice_items(call, at, item);
        return true;
    }
    tensor_share_shape(out, sequence);
    sequence_share(call->rule, out, item);
    struct ragged ragged = {.chunk = dim_unknown()};
    while (ragged.axis < out->rank && !dim_is_unknown(out->dims[ragged.axis]))
        ragged.axis++;
    bool is_ragged = ragged.axis < out->rank;
    if (is_ragged)
        ragged.total =
            dim_add(call->scope, sequence_total(call->scope, sequence, ragged.axis), item->dims[ragged.axis]);
    sequence_set_length(call->rule, out, dim_add_int(call->scope, length, 1), is_ragged ? &ragged : NULL);
    return true;
}

static bool infer_erase(struct op_call *call)
{
    const struct tensor *sequence = call->inputs[0];
    dim index;
    int64_t at;
    if (!read_position(call, 1, false, &index))
        return false;
    if (sequence_items(sequence) && dim_known(call->scope, index, &at)) {
        splice_items(call, at, NULL);
        return true;
    }
    warn_if_lost(call, &(struct tensor){.dims = sequence->dims, .rank = sequence->rank}, index);
    tensor_share_shape(call->outputs, sequence);
    sequence_set_length(call->rule, call->outputs, dim_add_int(call->scope, sequence_length(sequence), -1), NULL);
    return true;
}

static bool split_to_items(struct op_call *call, int axis, const dim *sizes, size_t count, bool drop_axis)
{
    struct tensor *out = call->outputs, *items = ARENA_ARRAY(call->arena, struct tensor, count);
    for (size_t i = 0; i < count; i++)
        items[i] = *out;
    if (!shape_split(call->rule, call->inputs[0], axis, sizes, count, items))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (drop_axis)
            shape_reduce(call->rule, &(struct tensor){.dims = items[i].dims, .rank = items[i].rank},
                         (uint64_t)1 << axis, false, &items[i]);
        value_settle(call->rule, &items[i]);
    }
    sequence_set_items(call->rule, out, items, count);
    return true;
}

/* `size` is every item's on the axis, or dim_unknown() where they are `ragged`. */
static void split_unlisted(struct op_call *call, const struct ragged *ragged, dim size, dim length)
{
    shape_replace_axis(call->rule, call->inputs[0], ragged->axis, size, call->outputs);
    sequence_set_length(call->rule, call->outputs, length, dim_is_unknown(size) ? ragged : NULL);
}

static bool split_in_chunks(struct op_call *call, int axis, dim chunk)
{
    struct dim_scope *scope = call->scope;
    const struct tensor *x = call->inputs[0];
    if (dim_is_unknown(chunk))
        chunk = dim_generate_between(scope, 1, INT64_MAX);
    if (!require_at_least(call->rule, chunk, 1, "split"))
        return false;
    /* The runtime heeds keepdims beside a scalar `split` too, and PyTorch's unbind relies on that. */
    bool drop_axis = !attr_bool(&call->attrs, "keepdims");
    const struct condition droppable[] = {{dim_min(scope, chunk, x->dims[axis]), REL_AT_MOST, dim_of(1)},
                                          {tensor_element_count(scope, x), REL_EQUAL, dim_of(0)}};
    if (drop_axis && !dim_require_any(scope, droppable, COUNT_OF(droppable)))
        return rule_fail(call->rule, FAULT_DIM, "keepdims is 0, so the pieces of %T must have size 1, not %D", x,
                         chunk);
    dim total = x->dims[axis], length = dim_current(scope, dim_ceil_div(scope, total, chunk));
    if (dim_is_number(length) && length.offset > 0 && length.offset <= MAX_LISTED_ITEMS) {
        dim sizes[MAX_LISTED_ITEMS];
        for (int64_t i = 0; i < length.offset; i++)
            sizes[i] = i + 1 < length.offset ? chunk : dim_sub(scope, total, dim_mul_int(scope, chunk, i));
        return split_to_items(call, axis, sizes, length.offset, drop_axis);
    }
    if (drop_axis) {
        shape_reduce(call->rule, x, (uint64_t)1 << axis, false, call->outputs);
        sequence_set_length(call->rule, call->outputs, length, NULL);
        return true;
    }
    bool even = dim_equal(scope, dim_mod(scope, total, chunk), dim_of(0)) == YES;
    split_unlisted(call, &(struct ragged){axis, total, chunk}, even ? chunk : dim_unknown(), length);
    return true;
}

static bool infer_split(struct op_call *call)
{
    const struct tensor *x = call->inputs[0], *split = op_input(call, 1);
    if (split && !require_rank_between(call->rule, split, 0, 1))
        return false;
    /* The runtime takes an empty list of sizes for none. */
    if (split && split->rank == 1 && dim_is(split->dims[0], 0))
        split = NULL;
    dim listed = split && split->rank == 1 ? split->dims[0] : dim_unknown();
    if (x->rank == RANK_UNKNOWN || (split && split->rank == RANK_UNKNOWN && !attr_bool(&call->attrs, "keepdims"))) {
        sequence_set_length(call->rule, call->outputs, listed, NULL);
        return true;
    }
    int axis;
    if (!attr_axis(&call->attrs, "axis", x, &axis))
        return false;
    if (!split || split->rank == 0)
        return split_in_chunks(call, axis, split ? only_element(split) : dim_of(1));

    struct dim_list sizes;
    if (split->rank == 1 && op_input_dims(call, 1, &sizes))
        return split_to_items(call, axis, sizes.items, sizes.count, false);
    bool even = split->contents == CONTENTS_EXTENT && dim_same(split->extent->least, split->extent->greatest);
    dim size = even ? split->extent->least : dim_unknown();
    split_unlisted(call, &(struct ragged){axis, x->dims[axis], dim_unknown()}, size, listed);
    return !even || require_size(call->rule, x, axis, dim_mul(call->scope, size, listed), "(the sum of split)");
}

static bool concat_listed(struct op_call *call, int64_t axis, bool stack)
{
    const struct tensor *sequence = call->inputs[0];
    size_t count = sequence->collection->item_count;
    struct tensor *items = ARENA_ARRAY(call->arena, struct tensor, count);
    const struct tensor **parts = ARENA_ARRAY(call->arena, const struct tensor *, count);
    guard_spend(call->arena->guard, count);
    for (size_t i = 0; i < count; i++) {
        items[i] = sequence_item(call->rule, sequence, dim_of(i));
        parts[i] = &items[i];
    }
    return (stack ? stack_parts : join_parts)(call, parts, count, axis);
}

/* Chunks can be joined on another axis only if the last is as large as the rest, or is the only one. The runtime
 * does not compare empty ones. */
static bool even_out_chunks(struct op_call *call, const struct ragged *ragged, dim *size)
{
    struct dim_scope *scope = call->scope;
    if (dim_is_unknown(ragged->chunk))
        return true;
    struct tensor first = sequence_item(call->rule, call->inputs[0], dim_of(0));
    dim elements = tensor_element_count(scope, &first);
    const struct condition even[] = {{dim_mod(scope, ragged->total, ragged->chunk), REL_EQUAL, dim_of(0)},
                                     {ragged->total, REL_AT_MOST, ragged->chunk},
                                     {dim_is_unknown(elements) ? dim_of(1) : elements, REL_EQUAL, dim_of(0)}};
    if (!dim_require_any(scope, even, COUNT_OF(even)))
        return rule_fail(call->rule, FAULT_DIM, "the items of %N differ on axis %d: %D is not a multiple of %D",
                         call->inputs[0], ragged->axis, ragged->total, ragged->chunk);
    *size = dim_min(scope, ragged->chunk, ragged->total);
    return true;
}

static bool concat_unlisted(struct op_call *call, int64_t axis, bool stack)
{
    const struct tensor *sequence = call->inputs[0];
    const struct ragged *ragged = sequence->collection->ragged;
    int at;
    if (!require_axis(call->rule, sequence, axis, sequence->rank + stack, &at))
        return false;
    dim dims[MAX_RANK] = {0};
    for (int i = 0; i < sequence->rank; i++)
        dims[i] = sequence->dims[i];
    if (ragged && (stack || ragged->axis != at) && !even_out_chunks(call, ragged, &dims[ragged->axis]))
        return false;
    for (int i = 0; i < sequence->rank; i++)
        if (dim_is_unknown(dims[i]) && (stack || i != at))
            op_warn_unchecked(call, "the items of %N must agree on axis %d, which is not checked", sequence, i);
    if (stack) {
        struct tensor item = {.dims = dims, .rank = sequence->rank, .dtype = sequence->dtype};
        return stack_slices(call->rule, &item, sequence_length(sequence), at, call->outputs);
    }
    dims[at] = sequence_total(call->scope, sequence, at);
    tensor_set_shape(call->arena, call->outputs, dims, sequence->rank);
    return true;
}

static bool infer_concat(struct op_call *call)
{
    const struct tensor *sequence = call->inputs[0];
    int64_t axis = attr_int(&call->attrs, "axis"), stack = attr_int(&call->attrs, "new_axis");
    if (stack != 0 && stack != 1)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "new_axis is %L, but must be 0 or 1", stack);
    if (!dim_require_at_most(call->scope, dim_of(1), sequence_length(sequence)))
        return rule_fail(call->rule, FAULT_SIZE, "%N is empty", sequence);
    if (sequence_items(sequence))
        return concat_listed(call, axis, stack);
    return sequence->rank == RANK_UNKNOWN || concat_unlisted(call, axis, stack);
}

#define SEQUENCE_INPUT ROW("input_sequence", TYPES_COLLECTED, PORT_SEQUENCE | PORT_ANY_RANK | PORT_SAME)
#define SPLIT_TO_SEQUENCE(opset, types)                                                                                \
    ROW("SplitToSequence", .since = (opset),                                                                           \
        .summary = "The pieces of `input` along `axis`: of the sizes in `split`, of that one size, or of size 1.",     \
        INPUTS({"input", types, PORT_ANY_RANK}, {"split", TYPES_INDEX, PORT_OPTIONAL | PORT_ANY_RANK}),                \
        OUTPUTS({"output_sequence"}), ATTRS({"axis", ATTR_INT, DEFAULT(0)}, {"keepdims", ATTR_INT, DEFAULT(1)}),       \
        .infer = infer_split, .memory = FIRST_GRADIENT)

static const struct op_def ops[] = {
    {"SequenceEmpty", .since = 11, .summary = "A sequence with no items.", OUTPUTS({"output"}),
     ATTRS({"dtype", ATTR_DTYPE, DEFAULT(DTYPE_FLOAT32)}), .infer = infer_empty, .memory = KEEPS_NOTHING},
    {"SequenceConstruct", .since = 11, .summary = "A sequence of the inputs, whose shapes may differ.",
     INPUTS({"inputs", TYPES_COLLECTED, PORT_VARIADIC | PORT_SAME | PORT_ANY_RANK}), OUTPUTS({"output_sequence"}),
     .infer = infer_construct, .memory = KEEPS_NOTHING},
    {"SequenceLength", .since = 11, .summary = "A scalar: the number of items.", INPUTS(SEQUENCE_INPUT),
     OUTPUTS({"length", DTYPE_INT64}), .infer = infer_length, .memory = KEEPS_NOTHING},
    {"SequenceAt", .since = 11, .summary = "The item at `position`.",
     INPUTS(SEQUENCE_INPUT, {"position", TYPES_INDEX, PORT_ANY_RANK}), OUTPUTS({"tensor"}), .infer = infer_at,
     .memory = KEEPS_NOTHING},
    {"SequenceInsert", .since = 11, .summary = "The sequence with `tensor` at `position`, or at its end.",
     INPUTS(SEQUENCE_INPUT, {"tensor", TYPES_COLLECTED, PORT_SAME | PORT_ANY_RANK},
            {"position", TYPES_INDEX, PORT_OPTIONAL | PORT_ANY_RANK}),
     OUTPUTS({"output_sequence"}), .infer = infer_insert, .memory = KEEPS_NOTHING},
    {"SequenceErase", .since = 11, .summary = "The sequence without the item at `position`, or without its last.",
     INPUTS(SEQUENCE_INPUT, {"position", TYPES_INDEX, PORT_OPTIONAL | PORT_ANY_RANK}), OUTPUTS({"output_sequence"}),
     .infer = infer_erase, .memory = KEEPS_NOTHING},
    SPLIT_TO_SEQUENCE(11, TYPES_COLLECTED),
    SPLIT_TO_SEQUENCE(24, TYPES_COLLECTED | TYPE(BFLOAT16)),
    {"ConcatFromSequence", .since = 11, .summary = "The items joined along `axis`, or stacked there with `new_axis`.",
     INPUTS(SEQUENCE_INPUT), OUTPUTS({"concat_result"}),
     ATTRS({"axis", ATTR_INT, .required = true}, {"new_axis", ATTR_INT, DEFAULT(0)}), .infer = infer_concat,
     .memory = KEEPS_NOTHING},
    {0},
};

const struct op_family sequence_family = {"Sequences", ops};
