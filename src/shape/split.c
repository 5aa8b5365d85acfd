#include "shape/split.h"

#include "shape/contents.h"
#include "shape/reshape.h"
#include "shape/result.h"

/* Checks the sizes against x's. `rest` is the size of a part that is dim_unknown(). */
static bool require_parts_fit(struct rule *rule, const struct tensor *x, int axis, const dim *sizes, size_t count,
                              dim *rest)
{
    dim total = dim_of(0), whole = x->dims[axis];
    size_t unknown = 0;
    for (size_t i = 0; i < count; i++) {
        if (dim_is_unknown(sizes[i]))
            unknown++;
        else if (require_at_least(rule, sizes[i], 0, "the size of a part"))
            total = dim_add(rule->scope, total, sizes[i]);
        else
            return false;
    }
    *rest = unknown == 1 ? dim_sub(rule->scope, whole, total) : dim_unknown();
    if (unknown ? dim_require_at_most(rule->scope, total, whole) : dim_require_equal(rule->scope, total, whole))
        return true;
    rule_record_fault(rule, FAULT_DIM, "the parts add up to %D, but axis %d of %T is %D", total, axis, x, whole);
    if (count && !unknown)
        rule_need(rule,
                  (struct need){NEED_NUMBER, .axis = -1, .given = sizes[count - 1],
                                .size = dim_add(rule->scope, sizes[count - 1], dim_sub(rule->scope, whole, total))});
    return rule_suspect(rule, x, axis);
}

bool shape_split(struct rule *rule, const struct tensor *x, int64_t axis, const dim *sizes, size_t count,
                 struct tensor *outs)
{
    int index;
    dim rest;
    if (!require_axis(rule, x, axis, x->rank, &index) || !require_parts_fit(rule, x, index, sizes, count, &rest))
        return false;
    guard_spend(rule->arena->guard, count * (size_t)x->rank);
    bool listed = contents_listed(x) && x->value_count > 0;
    struct stride strides[MAX_RANK];
    if (listed)
        contents_strides(x, strides);
    int64_t start = 0;
    for (size_t i = 0; i < count; i++) {
        dim size = dim_current(rule->scope, dim_is_unknown(sizes[i]) ? rest : sizes[i]);
        shape_replace_axis(rule, x, index, size, &outs[i]);
        listed = listed && dim_is_number(size) && size.offset <= x->dims[index].offset - start;
        if (listed) {
            strides[index].size = size.offset;
            contents_view(rule, x, start * strides[index].step, strides, x->rank, &outs[i]);
            start += size.offset;
        } else if (contents_listed(x) && x->value_count == 0) {
            contents_reshape(x, &outs[i]);
        }
    }
    return true;
}

bool shape_split_chunks(struct rule *rule, const struct tensor *x, int axis, dim size, dim last, size_t count,
                        struct tensor *outs)
{
    dim *sizes = ARENA_ARRAY(rule->arena, dim, count);
    for (size_t i = 0; i < count; i++)
        sizes[i] = i + 1 < count ? size : last;
    return shape_split(rule, x, axis, sizes, count, outs);
}

bool shape_split_first(struct rule *rule, const struct tensor *x, int axis, const dim *sizes, size_t count,
                       size_t wanted, struct tensor *outs)
{
    guard_spend(rule->arena->guard, count + wanted * (size_t)x->rank);
    if (count == wanted)
        return shape_split(rule, x, axis, sizes, count, outs);
    /* The other parts are checked as one, since they may be very many. */
    dim *merged = arena_copy(rule->arena, sizes, (wanted + 1) * sizeof(dim));
    for (size_t i = wanted; i < count; i++) {
        if (!require_at_least(rule, sizes[i], 0, "the size of a part"))
            return false;
        merged[wanted] = i == wanted ? sizes[i] : dim_add(rule->scope, merged[wanted], sizes[i]);
    }
    struct tensor *parts = ARENA_ARRAY(rule->arena, struct tensor, wanted + 1);
    for (size_t i = 0; i <= wanted; i++)
        parts[i] = outs[i < wanted ? i : 0];
    if (!shape_split(rule, x, axis, merged, wanted + 1, parts))
        return false;
    memcpy(outs, parts, wanted * sizeof *parts);
    return true;
}

bool shape_split_first_equal(struct rule *rule, const struct tensor *x, int axis, dim size, size_t wanted,
                             struct tensor *outs)
{
    dim *sizes = ARENA_ARRAY(rule->arena, dim, wanted + 1);
    for (size_t i = 0; i < wanted; i++)
        sizes[i] = size;
    sizes[wanted] = dim_sub(rule->scope, x->dims[axis], dim_mul_int(rule->scope, size, (int64_t)wanted));
    return shape_split_first(rule, x, axis, sizes, wanted + !dim_is(sizes[wanted], 0), wanted, outs);
}

bool shape_unstack(struct rule *rule, const struct tensor *x, int axis, size_t wanted, struct tensor *outs)
{
    if (!shape_split_first_equal(rule, x, axis, dim_of(1), wanted, outs))
        return false;
    for (size_t i = 0; i < wanted; i++) {
        struct tensor part = outs[i];
        if (!shape_squeeze(rule, &part, &(int64_t){axis}, 1, &outs[i]))
            return false;
    }
    return true;
}
