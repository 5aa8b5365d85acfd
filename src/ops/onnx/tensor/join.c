#include "ops/onnx/tensor/join.h"

#include "ops/onnx/tensor/families.h"
#include "shape/arrange.h"
#include "shape/reshape.h"

/* YES if the two surely agree on every other axis, and NO if they surely do not. */
static enum truth agree_off_axis(struct dim_scope *scope, const struct tensor *a, const struct tensor *b, int axis)
{
    enum truth agree = YES;
    for (int i = 0; i < a->rank && agree != NO; i++) {
        enum truth equal = i == axis ? YES : dim_equal(scope, a->dims[i], b->dims[i]);
        agree = equal == YES ? agree : equal;
    }
    return agree;
}

static bool is_filled(struct dim_scope *scope, const struct tensor *x)
{
    for (int axis = 0; axis < x->rank; axis++)
        if (dim_at_most(scope, dim_of(1), x->dims[axis]) != YES)
            return false;
    return true;
}

/* Limits the reply to the sizes where both have elements, or else agree. False if that cannot be done. */
static bool assume_compared(struct op_call *call, const struct tensor *a, const struct tensor *b, int axis)
{
    struct dim_scope *scope = call->scope;
    struct dim_mark mark = dim_mark(scope);
    bool assumed = true;
    for (int i = 0; assumed && i < 2 * a->rank; i++) {
        const struct condition filled = {dim_of(1), REL_AT_MOST, (i % 2 ? a : b)->dims[i / 2]};
        if (dim_holds(scope, filled) == YES)
            continue;
        guard_spend(call->arena->guard, (uint64_t)a->rank);
        for (int other = 0; assumed && other < a->rank; other++) {
            const struct condition choices[] = {filled, {a->dims[other], REL_EQUAL, b->dims[other]}};
            assumed = other == axis || dim_assume_any(scope, choices, COUNT_OF(choices));
        }
    }
    if (!assumed)
        dim_rollback(scope, mark);
    return assumed;
}

/* Whether the two can be made to agree as if neither were ever empty, which keeps the answer short. */
static bool may_compare_plainly(struct op_call *call, const struct tensor *pattern, const struct tensor *part, int axis)
{
    struct dim_scope *scope = call->scope;
    if (tensor_is_empty(scope, pattern) || tensor_is_empty(scope, part))
        return false;
    if (agree_off_axis(scope, pattern, part, axis) == NO)
        return is_filled(scope, pattern) && is_filled(scope, part);
    /* Data often leaves a tensor empty, so that is not assumed away if the exact answer is as short. */
    if (is_filled(scope, pattern) && dim_depends_on_data(scope, tensor_element_count(scope, part)))
        return is_filled(scope, part);
    /* An assumption on a size from data is of no use once the other size has taken that one's place. */
    for (int i = 0; i < part->rank; i++)
        if (i != axis && dim_equal(scope, pattern->dims[i], part->dims[i]) != YES &&
            (dim_depends_on_data(scope, pattern->dims[i]) || dim_depends_on_data(scope, part->dims[i])))
            return is_filled(scope, pattern) && is_filled(scope, part);
    return assume_compared(call, pattern, part, axis);
}

static bool require_agreeing(struct rule *rule, const struct tensor *a, const struct tensor *b, int axis)
{
    for (int i = 0; i < a->rank; i++)
        if (i != axis && !require_same_size(rule, a, i, b, i))
            return false;
    return true;
}

/* Where data decides one of the sizes, a formula for the choice would say no more than a new symbol. */
static dim select_size(struct dim_scope *scope, dim flag, dim a, dim b)
{
    bool is_open = !dim_is_number(flag) && (dim_follows_data(scope, a) || dim_follows_data(scope, b));
    return is_open && dim_equal(scope, a, b) != YES ? dim_generate(scope) : dim_select(scope, flag, a, b);
}

/* Requires that they agree or that one is empty. `part` becomes the pattern where only it has elements. */
static bool compare_unless_empty(struct op_call *call, struct tensor *pattern, const struct tensor *part, int axis)
{
    struct dim_scope *scope = call->scope;
    dim zero = dim_of(0), in_pattern = tensor_element_count(scope, pattern),
        in_part = tensor_element_count(scope, part);
    for (int i = 0; i < part->rank; i++) {
        const struct condition choices[] = {
            {part->dims[i], REL_EQUAL, pattern->dims[i]}, {in_part, REL_EQUAL, zero}, {in_pattern, REL_EQUAL, zero}};
        if (i != axis && !dim_require_any(scope, choices, COUNT_OF(choices)))
            return require_agreeing(call->rule, pattern, part, axis);
    }
    if (agree_off_axis(scope, pattern, part, axis) == NO)
        op_warn_nonconforming(call, "%T and %T disagree; ONNX Runtime joins them if one is empty", pattern, part);
    dim replaces = dim_mul(scope, dim_indicator(scope, (struct condition){in_pattern, REL_EQUAL, zero}),
                           dim_indicator(scope, (struct condition){zero, REL_LESS, in_part}));
    if (dim_is(replaces, 1))
        *pattern = *part;
    const dim *old = pattern->dims;
    dim *dims = tensor_new_shape(call->arena, pattern, pattern->rank);
    for (int i = 0; i < pattern->rank; i++)
        dims[i] = select_size(scope, replaces, part->dims[i], old[i]);
    return true;
}

/* After a part that agrees with it, the pattern is empty only if that part is too. */
static void lengthen(struct op_call *call, struct tensor *pattern, int axis, dim size)
{
    const struct tensor old = *pattern;
    shape_replace_axis(call->rule, &old, axis, dim_max(call->scope, old.dims[axis], size), pattern);
}

/* Whether some part has an unknown rank and all the others are empty, so that nothing is known of the result. */
static bool only_unranked_parts_count(struct dim_scope *scope, const struct tensor *const *parts, size_t count)
{
    size_t unranked = 0;
    for (size_t i = 0; i < count; i++) {
        if (parts[i]->rank != RANK_UNKNOWN && !tensor_is_empty(scope, parts[i]))
            return false;
        unranked += parts[i]->rank == RANK_UNKNOWN;
    }
    return unranked > 0;
}

static bool join_aligned(struct op_call *call, const struct tensor *const *parts, size_t count, int64_t axis)
{
    int rank = parts[0]->rank;
    bool is_regular = rank >= 2 && axis >= -rank && axis < rank, all_agree = true;
    int index = is_regular ? (int)(axis < 0 ? axis + rank : axis) : 0;
    for (size_t i = 1; is_regular && i < count; i++) {
        is_regular = parts[i]->rank == rank;
        all_agree = all_agree && is_regular && agree_off_axis(call->scope, parts[0], parts[i], index) == YES;
    }
    if (!is_regular && only_unranked_parts_count(call->scope, parts, count))
        return true;
    if (!is_regular || all_agree)
        return shape_concat(call->rule, parts, count, axis, call->outputs);

    /* The result has the other sizes of the first part with elements, or else those of the first part. */
    size_t filled = 0;
    while (filled < count && !is_filled(call->scope, parts[filled]))
        filled++;
    struct tensor pattern = *parts[filled < count ? filled : 0];
    dim total = dim_of(0);
    bool is_plain = true;
    for (size_t i = 0; i < count; i++) {
        total = dim_add(call->scope, total, parts[i]->dims[index]);
        bool agrees = agree_off_axis(call->scope, &pattern, parts[i], index) == YES;
        bool plainly = agrees || may_compare_plainly(call, &pattern, parts[i], index);
        if (!(plainly ? require_agreeing(call->rule, &pattern, parts[i], index)
                      : compare_unless_empty(call, &pattern, parts[i], index)))
            return false;
        is_plain &= plainly;
        if (plainly && !is_filled(call->scope, &pattern))
            lengthen(call, &pattern, index, parts[i]->dims[index]);
    }
    if (is_plain)
        return shape_concat(call->rule, parts, count, axis, call->outputs);
    shape_replace_axis(call->rule, &pattern, index, total, call->outputs);
    return true;
}

/* The runtime does not even compare the rank of an empty part, so one with more axes is given the rank of a filled
 * one. With fewer, it aborts. `axis` is NULL for parts that will be stacked. */
static const struct tensor *const *align_empty_parts(struct op_call *call, const struct tensor *const *parts,
                                                     size_t count, const int64_t *axis)
{
    size_t first = 0;
    while (first < count && tensor_is_empty(call->scope, parts[first]))
        first++;
    const struct tensor *filled = parts[first < count ? first : 0], **aligned = NULL;
    int64_t at = !axis ? 0 : *axis < 0 ? *axis + filled->rank : *axis;
    if (filled->rank == RANK_UNKNOWN || (axis && (at < 0 || at >= filled->rank)))
        return parts;
    for (size_t i = 0; i < count; i++) {
        const struct tensor *part = parts[i];
        if (part->rank <= filled->rank || !tensor_is_empty(call->scope, part))
            continue;
        op_warn_nonconforming(call, "%T and %T differ in rank; ONNX Runtime skips the empty one", filled, part);
        struct tensor like = {.name = part->name, .id = part->id, .dtype = part->dtype};
        tensor_share_shape(&like, filled);
        if (axis)
            shape_replace_axis(call->rule, filled, (int)at, part->dims[at], &like);
        if (!aligned)
            aligned = arena_copy(call->arena, parts, count * sizeof *parts);
        aligned[i] = arena_copy(call->arena, &like, sizeof like);
    }
    return aligned ? aligned : parts;
}

bool join_parts(struct op_call *call, const struct tensor *const *parts, size_t count, int64_t axis)
{
    return join_aligned(call, align_empty_parts(call, parts, count, &axis), count, axis);
}

bool stack_parts(struct op_call *call, const struct tensor *const *parts, size_t count, int64_t axis)
{
    parts = align_empty_parts(call, parts, count, NULL);
    const struct tensor **layers = ARENA_ARRAY(call->arena, const struct tensor *, count);
    for (size_t i = 0; i < count; i++) {
        struct tensor *layer = arena_copy(call->arena, parts[i], sizeof *layer);
        if (layer->rank != RANK_UNKNOWN && !shape_unsqueeze(call->rule, parts[i], &axis, 1, layer))
            return false;
        layers[i] = layer;
    }
    return join_aligned(call, layers, count, axis);
}
