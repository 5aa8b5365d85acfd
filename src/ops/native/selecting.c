/* Ops that pick elements out. */
#include "ops/native/native.h"
#include "shape/select.h"
#include "shape/subscript.h"

static bool slice_axis(struct op_call *call, const struct tensor *x, int axis, dim begin, dim *size)
{
    struct dim_scope *scope = call->scope;
    if (!require_at_least(call->rule, begin, 0, "begin") || !require_at_least(call->rule, *size, -1, "size"))
        return false;
    dim rest = dim_sub(scope, x->dims[axis], begin);
    /* What is not known is at least 0. */
    dim end = dim_add(scope, dim_is_unknown(begin) ? dim_of(0) : begin,
                      dim_is_unknown(*size) ? dim_of(0) : dim_max(scope, *size, dim_of(0)));
    if (!require_size_at_least(call->rule, x, axis, end, "to hold the slice"))
        return false;
    struct condition to_the_end = {*size, REL_EQUAL, dim_of(-1)};
    enum truth truth = dim_holds(scope, to_the_end);
    if (truth != NO)
        *size = truth == YES ? rest : dim_select(scope, dim_indicator(scope, to_the_end), rest, *size);
    return true;
}

static bool infer_slice(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    struct argument begin, size;
    if (!need_argument(call, 1, &begin) || !need_argument(call, 2, &size))
        return false;
    if (begin.items || size.items)
        x = tensor_with_rank(call->arena, x, (int64_t)(begin.items ? begin : size).count);
    if (x->rank == RANK_UNKNOWN)
        return true;
    size_t rank = (size_t)x->rank;
    if (!require_entries(call, &begin, rank, "one for each axis") ||
        !require_entries(call, &size, rank, "one for each axis"))
        return false;
    dim *sizes = arena_copy(call->arena, size.items, rank * sizeof(dim));
    for (int axis = 0; axis < x->rank; axis++)
        if (!slice_axis(call, x, axis, begin.items[axis], &sizes[axis]))
            return false;
    if (x->contents != CONTENTS_NONE) {
        struct slice *slices = ARENA_ARRAY(call->arena, struct slice, rank);
        for (int axis = 0; axis < x->rank; axis++) {
            dim start = dim_current(call->scope, begin.items[axis]);
            slices[axis] = (struct slice){
                axis, start, dim_add(call->scope, start, dim_current(call->scope, sizes[axis])), dim_of(1)};
        }
        if (!shape_slice(call->rule, x, slices, rank, call->outputs))
            return false;
    }
    /* The slice is known to fit, so its sizes need no clamping. */
    if (call->outputs[0].contents == CONTENTS_NONE)
        tensor_set_shape(call->arena, call->outputs, sizes, x->rank);
    return true;
}

/* The subscript of a strided_slice. */
struct subscript {
    struct argument begin, end, strides;
    size_t count;
    int64_t begin_mask, end_mask;
    int64_t kind_masks[ENTRY_RANGE];
};

static bool has_bit(int64_t mask, size_t bit)
{
    return bit < 64 ? (uint64_t)mask >> bit & 1 : mask < 0;
}

static enum entry_kind kind_of(const struct subscript *subscript, size_t entry)
{
    enum entry_kind kind = ENTRY_ELLIPSIS;
    while (kind < ENTRY_RANGE && !has_bit(subscript->kind_masks[kind], entry))
        kind++;
    return kind;
}

/* Leaves `begin` unlisted if the number of entries is not known. */
static bool read_subscript(struct op_call *call, struct subscript *subscript)
{
    const struct attrs *attrs = &call->attrs;
    *subscript = (struct subscript){
        .begin_mask = attr_int(attrs, "begin_mask"),
        .end_mask = attr_int(attrs, "end_mask"),
        .kind_masks = {attr_int(attrs, "ellipsis_mask"), attr_int(attrs, "new_axis_mask"),
                       attr_int(attrs, "shrink_axis_mask")},
    };
    struct argument *begin = &subscript->begin, *end = &subscript->end, *strides = &subscript->strides;
    if (!need_argument(call, 1, begin) || !need_argument(call, 2, end) || !read_argument(call, 3, strides))
        return false;
    const struct argument *listed = begin->items ? begin : end->items ? end : strides;
    if (!listed->items)
        return true;
    size_t count = subscript->count = listed->count;
    const char *why = "begin, end and strides have one length";
    if (!require_entries(call, begin, count, why) || !require_entries(call, end, count, why) ||
        (strides->given && !require_entries(call, strides, count, why)))
        return false;
    for (size_t i = 0; i < strides->count; i++)
        if (!dim_require(call->scope, (struct condition){strides->items[i], REL_UNEQUAL, dim_of(0)}))
            return rule_fail(call->rule, FAULT_ATTRIBUTE, "entry %z of strides is 0", i);
    return true;
}

static struct subscript_entry read_entry(struct op_call *call, const struct subscript *subscript, size_t i)
{
    struct subscript_entry entry = {kind_of(subscript, i), subscript->begin.items[i], subscript->end.items[i],
                                    subscript->strides.given ? subscript->strides.items[i] : dim_of(1)};
    if (entry.kind != ENTRY_RANGE)
        return entry;
    bool forwards = dim_less(call->scope, dim_of(0), entry.step) == YES;
    if (!forwards && dim_less(call->scope, entry.step, dim_of(0)) != YES &&
        !dim_depends_on_data(call->scope, entry.step))
        op_warn_unchecked(call, "the stride %D may have either sign, so the size that entry %z gives is not worked out",
                          entry.step, i);
    if (has_bit(subscript->begin_mask, i))
        entry.start = dim_of(forwards ? 0 : INT64_MAX);
    if (has_bit(subscript->end_mask, i))
        entry.end = dim_of(forwards ? INT64_MAX : INT64_MIN);
    return entry;
}

static bool infer_strided_slice(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    struct subscript subscript;
    if (!read_subscript(call, &subscript))
        return false;
    if (!subscript.begin.items)
        return subscript.kind_masks[ENTRY_NEW_AXIS] || subscript.kind_masks[ENTRY_INDEX] ||
               output_of_rank(call, x->rank);
    struct subscript_entry *entries = ARENA_ARRAY(call->arena, struct subscript_entry, subscript.count);
    for (size_t i = 0; i < subscript.count; i++)
        entries[i] = read_entry(call, &subscript, i);
    return shape_subscript(call->rule, x, entries, subscript.count, call->outputs);
}

/* Gives the tensor these elements, or their extremes if they are too many to list. */
static void hold_indices(struct op_call *call, struct tensor *indices, struct dim_list items)
{
    if (items.count <= MAX_VALUES) {
        dim *held = tensor_new_ints(call->arena, indices, items.count);
        for (size_t i = 0; i < items.count; i++)
            held[i] = items.items[i];
        return;
    }
    struct extent extent = {items.items[0], items.items[0]};
    for (size_t i = 1; i < items.count; i++) {
        extent.least = dim_min(call->scope, extent.least, items.items[i]);
        extent.greatest = dim_max(call->scope, extent.greatest, items.items[i]);
    }
    indices->contents = CONTENTS_EXTENT;
    indices->extent = arena_copy(call->arena, &extent, sizeof extent);
}

static bool infer_gather(struct op_call *call)
{
    const struct tensor *x = call->inputs[0], *indices = op_input(call, 1);
    struct tensor listed;
    struct dim_list items;
    bool in_attribute = attr_find(&call->attrs, "indices");
    if (indices && in_attribute)
        return fail_given_twice(call, "indices", indices);
    if (!indices) {
        if (!in_attribute)
            return fail_missing(call, 1);
        if (!attr_nested(&call->attrs, "indices", &listed, &items))
            return false;
        hold_indices(call, &listed, items);
        indices = &listed;
    }
    return x->rank == RANK_UNKNOWN || indices->rank == RANK_UNKNOWN ||
           shape_gather(call->rule, x, indices, attr_int(&call->attrs, "axis"), call->outputs);
}

static bool infer_gather_nd(struct op_call *call)
{
    return shape_gather_nd(call->rule, call->inputs[0], call->inputs[1], 0, call->outputs);
}

static bool infer_top_k(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    dim k = dim_of(1);
    if (!read_size(call, 1, &k) || (call->nd4j_rules && !require_at_least(call->rule, k, 1, "under ND4J's rules, k")) ||
        (x->rank != RANK_UNKNOWN && !shape_top_k(call->rule, x, -1, k, call->outputs)))
        return false;
    tensor_share_shape(&call->outputs[1], call->outputs);
    return true;
}

static const struct op_def ops[] = {
    {"slice", .summary = "The block of x that starts at begin and has this size, where -1 reaches the end of an axis",
     INPUTS({"x", 0, PORT_ANY_RANK}, ARGUMENT("begin"), ARGUMENT("size")),
     ATTRS({"begin", ATTR_DIMS, FROM_INPUT}, {"size", ATTR_DIMS, FROM_INPUT}), .prepare = nd4j_prepare_row_major,
     .infer = infer_slice, .memory = VIEW_SLICED},
    {"strided_slice", "stridedslice",
     .summary = "NumPy's x[begin:end:strides, ...]. Bit i of a mask makes entry i an ellipsis, a new axis or an "
                "index, or leaves its bound open",
     INPUTS({"x", 0, PORT_ANY_RANK}, ARGUMENT("begin"), ARGUMENT("end"), ARGUMENT("strides")),
     ATTRS({"begin", ATTR_DIMS, FROM_INPUT}, {"end", ATTR_DIMS, FROM_INPUT}, {"strides", ATTR_DIMS, .otherwise = "1s"},
           {"begin_mask", ATTR_INT, DEFAULT(0)}, {"end_mask", ATTR_INT, DEFAULT(0)},
           {"ellipsis_mask", ATTR_INT, DEFAULT(0)}, {"new_axis_mask", ATTR_INT, DEFAULT(0)},
           {"shrink_axis_mask", ATTR_INT, DEFAULT(0)}),
     .prepare = nd4j_prepare_row_major, .infer = infer_strided_slice, .memory = VIEW_SLICED},
    {"gather", .summary = "The slices of x at indices along axis, which gives way to the shape of indices",
     INPUTS({"x", 0, PORT_ANY_RANK}, {"indices", TYPES_INTEGRAL, PORT_OPTIONAL | PORT_ANY_RANK}),
     ATTRS({"indices", ATTR_ANY, FROM_INPUT}, {"axis", ATTR_INT, DEFAULT(0)}), .infer = infer_gather,
     .memory = LIKE_GATHER},
    {"gather_nd", .summary = "For indices [..., k], the slices of x at each tuple of k: [..., x's dims from axis k on]",
     INPUTS({"x"}, {"indices", TYPES_INTEGRAL}), .prepare = nd4j_prepare_row_major, .infer = infer_gather_nd,
     .memory = LIKE_GATHER},
    {"top_k", "topk", .summary = "The k greatest elements along the last axis, and their indices",
     INPUTS({"x", TYPES_NUMERIC, PORT_ANY_RANK}, ARGUMENT("k")), OUTPUTS({"values"}, {"indices", DTYPE_INT64}),
     ATTRS({"k", ATTR_DIM, DEFAULT(1)}, {"sorted", ATTR_BOOL, DEFAULT_BOOL(true)}), .infer = infer_top_k,
     .memory = LIKE_GATHER},
    {0},
};

const struct op_family native_selecting_family = {"Slicing and gathering", ops};
