#include "shape/arrange.h"

#include "shape/contents.h"

bool shape_transpose(struct rule *rule, const struct tensor *x, const int64_t *axes, size_t count, struct tensor *out)
{
    uint64_t mask;
    if (axes && count != (size_t)x->rank)
        return rule_fail(rule, FAULT_RANK, "the permutation lists %z axes, but %T has %d", count, x, x->rank) ||
               need_rank(rule, x, (int)count, (int)count);
    if (axes && !require_axes(rule, x, axes, count, x->rank, &mask))
        return false;
    bool listed = contents_listed(x);
    struct stride own[MAX_RANK], strides[MAX_RANK];
    if (listed)
        contents_strides(x, own);
    dim *dims = tensor_new_shape(rule->arena, out, x->rank);
    for (int axis = 0; axis < x->rank; axis++) {
        int64_t from = axes ? axes[axis] : -1 - axis;
        from += from < 0 ? x->rank : 0;
        dims[axis] = x->dims[from];
        if (listed)
            strides[axis] = own[from];
    }
    if (listed)
        contents_view(rule, x, 0, strides, x->rank, out);
    else if (x->contents == CONTENTS_EXTENT)
        contents_keep_extent(rule, x, out);
    return true;
}

static const struct tensor *first_with_rank(const struct tensor *const *parts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (parts[i]->rank != RANK_UNKNOWN)
            return parts[i];
    return NULL;
}

/* The sizes that the parts share with `first` on every axis but `skipped`. A number is preferred to an expression. */
static bool common_sizes(struct rule *rule, const struct tensor *const *parts, size_t count, const struct tensor *first,
                         int skipped, dim *dims)
{
    for (size_t i = 0; i < count; i++)
        if (parts[i]->rank != first->rank && !require_same_rank(rule, first, parts[i]))
            return false;
    guard_spend(rule->arena->guard, count * (size_t)first->rank / 8);
    for (int axis = 0; axis < first->rank; axis++) {
        const struct tensor *model = first;
        for (size_t i = 0; i < count && axis != skipped; i++) {
            if (parts[i]->rank == RANK_UNKNOWN || dim_same(model->dims[axis], parts[i]->dims[axis]))
                continue;
            if (!require_same_size(rule, model, axis, parts[i], axis))
                return false;
            if (dim_is_number(parts[i]->dims[axis]) || dim_is_unknown(model->dims[axis]))
                model = parts[i];
        }
        dims[axis] = model->dims[axis];
    }
    return true;
}

bool shape_concat(struct rule *rule, const struct tensor *const *parts, size_t count, int64_t axis, struct tensor *out)
{
    const struct tensor *first = first_with_rank(parts, count);
    if (!first) {
        out->rank = RANK_UNKNOWN;
        return true;
    }
    int index;
    dim *dims = tensor_new_shape(rule->arena, out, first->rank);
    if (!require_axis(rule, first, axis, first->rank, &index) || !common_sizes(rule, parts, count, first, index, dims))
        return false;
    dim total = dim_of(0);
    for (size_t i = 0; i < count; i++)
        total = dim_add(rule->scope, total, parts[i]->rank == RANK_UNKNOWN ? dim_unknown() : parts[i]->dims[index]);
    dims[index] = total;
    contents_join(rule, parts, count, index, out);
    return true;
}

bool shape_stack(struct rule *rule, const struct tensor *const *parts, size_t count, int64_t axis, struct tensor *out)
{
    const struct tensor *first = first_with_rank(parts, count);
    if (!first) {
        out->rank = RANK_UNKNOWN;
        return true;
    }
    int index;
    dim *dims = tensor_new_shape(rule->arena, out, first->rank + 1);
    if (!require_axis(rule, first, axis, out->rank, &index) || !common_sizes(rule, parts, count, first, -1, dims))
        return false;
    memmove(dims + index + 1, dims + index, (size_t)(first->rank - index) * sizeof *dims);
    dims[index] = dim_of((int64_t)count);
    contents_join(rule, parts, count, index, out);
    return true;
}

bool shape_tile(struct rule *rule, const struct tensor *x, const dim *repeats, struct tensor *out)
{
    dim *dims = tensor_new_shape(rule->arena, out, x->rank);
    for (int axis = 0; axis < x->rank; axis++) {
        if (!require_at_least(rule, repeats[axis], 0, "a number of repeats"))
            return false;
        dims[axis] = dim_is(x->dims[axis], 0) ? dim_of(0) : dim_mul(rule->scope, x->dims[axis], repeats[axis]);
    }
    if (!contents_listed(x) || contents_count(out) < 0) {
        contents_keep_extent(rule, x, out);
        return true;
    }
    /* Each axis of the result is two: which repeat, and where in it. */
    struct stride own[MAX_RANK], strides[2 * MAX_RANK];
    contents_strides(x, own);
    for (int axis = 0; axis < x->rank; axis++) {
        strides[2 * axis] = (struct stride){own[axis].size ? dims[axis].offset / own[axis].size : 0, 0};
        strides[2 * axis + 1] = own[axis];
    }
    contents_view(rule, x, 0, strides, 2 * x->rank, out);
    return true;
}

static bool move_blocks(struct rule *rule, const struct tensor *x, dim block, bool channels_last, bool to_depth,
                        struct tensor *out)
{
    if (!require_rank_between(rule, x, 3, MAX_RANK) || !require_at_least(rule, block, 1, "the block size"))
        return false;
    dim *dims = shape_copy(rule, x, out);
    for (int axis = x->rank - 3; axis < x->rank; axis++) {
        bool is_depth = axis == x->rank - (channels_last ? 1 : 3);
        dim factor = is_depth ? dim_mul(rule->scope, block, block) : block;
        if (is_depth == to_depth)
            dims[axis] = dim_mul(rule->scope, x->dims[axis], factor);
        else if (require_size_multiple(rule, x, axis, factor, is_depth ? "(the block's area)" : "(the block size)"))
            dims[axis] = dim_div(rule->scope, x->dims[axis], factor);
        else
            return false;
    }
    return true;
}

bool shape_space_to_depth(struct rule *rule, const struct tensor *x, dim block, bool channels_last, struct tensor *out)
{
    return move_blocks(rule, x, block, channels_last, true, out);
}

bool shape_depth_to_space(struct rule *rule, const struct tensor *x, dim block, bool channels_last, struct tensor *out)
{
    return move_blocks(rule, x, block, channels_last, false, out);
}
