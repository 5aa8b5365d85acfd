#include "shape/arrange.h"
#include "shape/contents.h"
#include "shape/select.h"

/* Exporters spell an open bound as the end of int64 or of int32, give or take. No symbol stands for such a size. */
static const int64_t OPEN_BOUND = INT32_MAX - 1;

static bool is_past_end(dim bound, dim size)
{
    return dim_is_number(bound) && bound.offset >= (dim_is_number(size) ? size.offset : OPEN_BOUND);
}

static bool is_before_start(dim bound, dim size)
{
    return dim_is_number(bound) && bound.offset < -(dim_is_number(size) ? size.offset : OPEN_BOUND);
}

/* The index that a bound stands for, kept at or above `low` and at or below `high`. Either limit may be left out, as
 * dim_unknown(), where passing it only makes an empty slice emptier: that keeps the expressions short. */
static dim bound_index(struct dim_scope *scope, dim bound, dim size, dim low, dim high)
{
    if (is_past_end(bound, size))
        return dim_is_unknown(high) ? size : high;
    if (is_before_start(bound, size))
        return dim_is_unknown(low) ? dim_of(-1) : low;
    const struct condition negative = {bound, REL_LESS, dim_of(0)};
    enum truth is_negative = dim_holds(scope, negative);
    dim index = is_negative == NO ? bound : dim_add(scope, bound, size);
    if (is_negative == MAYBE) {
        if (dim_less(scope, bound, size) == YES && dim_at_most(scope, dim_of(0), index) == YES &&
            dim_less(scope, dim_of(0), size) == YES)
            return dim_mod(scope, bound, size);
        index = dim_add(scope, bound, dim_mul(scope, dim_indicator(scope, negative), size));
    }
    if (is_negative != NO && !dim_is_unknown(low))
        index = dim_max(scope, index, low);
    return is_negative == YES || dim_is_unknown(high) ? index : dim_min(scope, index, high);
}

dim count_steps(struct dim_scope *scope, dim span, dim step)
{
    span = dim_max(scope, span, dim_of(0));
    if (dim_is(step, 1))
        return span;
    return is_past_end(step, span) ? dim_min(scope, span, dim_of(1)) : dim_ceil_div(scope, span, step);
}

/* The length of the slice, and the index of its first element if it has one. */
static dim measure(struct dim_scope *scope, const struct slice *slice, dim size, dim *first)
{
    *first = dim_unknown();
    if (dim_is(size, 0))
        return *first = size;
    if (dim_is_unknown(size))
        return size;
    if (dim_less(scope, dim_of(0), slice->step) == YES) {
        *first = bound_index(scope, slice->start, size, dim_of(0), dim_unknown());
        if (is_past_end(slice->end, size) && !is_before_start(slice->start, size) &&
            dim_less(scope, slice->start, dim_of(0)) == YES)
            return count_steps(scope, dim_min(scope, size, dim_neg(scope, slice->start)), slice->step);
        dim end = bound_index(scope, slice->end, size, dim_unknown(), size);
        return count_steps(scope, dim_sub(scope, end, *first), slice->step);
    }
    if (dim_less(scope, slice->step, dim_of(0)) != YES)
        return dim_unknown();
    dim last = dim_add_int(scope, size, -1);
    dim low = slice->starts_inside ? dim_min(scope, last, dim_of(0)) : dim_unknown();
    *first = bound_index(scope, slice->start, size, low, last);
    dim end = bound_index(scope, slice->end, size, dim_of(-1), dim_unknown());
    dim stride = dim_is(slice->step, INT64_MIN) ? dim_of(INT64_MAX) : dim_neg(scope, slice->step);
    return count_steps(scope, dim_sub(scope, *first, end), stride);
}

/* False unless the slices are all numbers. */
static bool slice_listed(struct rule *rule, const struct tensor *x, const struct slice *slices, const dim *firsts,
                         size_t count, struct tensor *out)
{
    int total = contents_count(out);
    if (total < 0)
        return false;
    struct stride strides[MAX_RANK];
    contents_strides(x, strides);
    int64_t start = 0;
    for (size_t i = 0; i < count && total > 0; i++) {
        if (!dim_is_number(firsts[i]) || !dim_is_number(slices[i].step))
            return false;
        struct stride *stride = &strides[slices[i].axis];
        start += firsts[i].offset * stride->step;
        stride->size = out->dims[slices[i].axis].offset;
        stride->step *= stride->size > 1 ? slices[i].step.offset : 0;
    }
    contents_view(rule, x, start, strides, x->rank, out);
    return true;
}

/* x holds a progression, all along the axis of this slice. */
static void slice_progression(struct rule *rule, struct extent extent, const struct slice *slice, dim first,
                              struct tensor *out)
{
    struct dim_scope *scope = rule->scope;
    struct dim_flags flags = dim_save_flags(scope);
    dim start =
        dim_add(scope, extent.step > 0 ? extent.least : extent.greatest, dim_mul_int(scope, first, extent.step));
    struct tensor line = {.dims = &out->dims[slice->axis], .rank = 1};
    contents_progression(rule, start, dim_mul_int(scope, slice->step, extent.step), &line);
    contents_reshape(&line, out);
    dim_restore_flags(scope, flags);
}

static void slice_extent(struct rule *rule, const struct tensor *x, const struct slice *slices, const dim *firsts,
                         size_t count, struct tensor *out)
{
    struct extent extent;
    if (!contents_extent(rule, x, &extent))
        return;
    size_t cuts = 0, cut = 0;
    for (size_t i = 0; i < count; i++) {
        if (!dim_is(slices[i].step, 1) || !dim_same(x->dims[slices[i].axis], out->dims[slices[i].axis])) {
            cuts++;
            cut = i;
        }
    }
    if (cuts == 0 || dim_same(extent.least, extent.greatest))
        contents_set_extent(rule, extent, out);
    else if (cuts == 1 && extent.step && dim_same(tensor_element_count(rule->scope, x), x->dims[slices[cut].axis]))
        slice_progression(rule, extent, &slices[cut], firsts[cut], out);
}

bool shape_slice(struct rule *rule, const struct tensor *x, const struct slice *slices, size_t count,
                 struct tensor *out)
{
    dim *dims = shape_copy(rule, x, out), firsts[MAX_RANK];
    for (size_t i = 0; i < count; i++) {
        int axis = slices[i].axis;
        if (!dim_is(slices[i].step, 1) &&
            !dim_require(rule->scope, (struct condition){slices[i].step, REL_UNEQUAL, dim_of(0)}))
            return rule_fail(rule, FAULT_ATTRIBUTE, "the step on axis %d of %T is 0", axis, x);
        dims[axis] = measure(rule->scope, &slices[i], x->dims[axis], &firsts[i]);
    }
    if (x->contents != CONTENTS_NONE && !(contents_listed(x) && slice_listed(rule, x, slices, firsts, count, out)))
        slice_extent(rule, x, slices, firsts, count, out);
    return true;
}
