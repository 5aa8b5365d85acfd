#include "shape/require.h"

static const char *gap_before(const char *why)
{
    return why && *why ? " " : "";
}

static const char *axes_word(int count)
{
    return count == 1 ? "axis" : "axes";
}

bool require_rank_between(struct rule *rule, const struct tensor *x, int least, int most)
{
    if (x->rank == RANK_UNKNOWN || (x->rank >= least && x->rank <= most))
        return true;
    const char *start = "%T has %d %s, but must have ";
    struct text has = rule_format(rule, start, x, x->rank, axes_word(x->rank));
    if (least == most)
        rule_record_fault(rule, FAULT_RANK, "%t%d", has, least);
    else if (most >= MAX_RANK)
        rule_record_fault(rule, FAULT_RANK, "%tat least %d", has, least);
    else
        rule_record_fault(rule, FAULT_RANK, most == least + 1 ? "%t%d or %d" : "%t%d to %d", has, least, most);
    return need_rank(rule, x, least, most);
}

bool require_rank(struct rule *rule, const struct tensor *x, int rank)
{
    return x->rank == rank || require_rank_between(rule, x, rank, rank);
}

bool require_same_rank(struct rule *rule, const struct tensor *a, const struct tensor *b)
{
    return a->rank == b->rank || a->rank == RANK_UNKNOWN || b->rank == RANK_UNKNOWN ||
           rule_fail(rule, FAULT_RANK, "%T has %d %s and %T has %d, but they must have the same number", a, a->rank,
                     axes_word(a->rank), b, b->rank) ||
           need_rank(rule, b, a->rank, a->rank) || need_rank(rule, a, b->rank, b->rank);
}

bool require_axis(struct rule *rule, const struct tensor *x, int64_t axis, int rank, int *index)
{
    *index = 0;
    if (rank <= 0)
        return rule_fail(rule, FAULT_ATTRIBUTE, "%T has no axis %L", x, axis);
    if (axis < -rank || axis >= rank)
        return rule_fail(rule, FAULT_ATTRIBUTE, "axis %L is out of range for %T: it must be from %d to %d", axis, x,
                         -rank, rank - 1) ||
               need_axis(rule, axis, rank);
    *index = (int)(axis < 0 ? axis + rank : axis);
    return true;
}

bool require_axes(struct rule *rule, const struct tensor *x, const int64_t *axes, size_t count, int rank,
                  uint64_t *mask)
{
    if (rank > MAX_RANK)
        tensor_new_shape(rule->arena, &(struct tensor){0}, rank);
    *mask = 0;
    for (size_t i = 0; i < count; i++) {
        int index;
        if (!require_axis(rule, x, axes[i], rank, &index))
            return false;
        if (*mask >> index & 1)
            return rule_fail(rule, FAULT_ATTRIBUTE, "axis %d is listed twice for %T", index, x) ||
                   need_axis(rule, axes[i], rank);
        *mask |= (uint64_t)1 << index;
    }
    return true;
}

bool require_same_size(struct rule *rule, const struct tensor *a, int a_axis, const struct tensor *b, int b_axis)
{
    dim a_size = tensor_dim(a, a_axis), b_size = tensor_dim(b, b_axis);
    if (dim_require_equal(rule->scope, a_size, b_size))
        return true;
    if (a == b)
        rule_record_fault(rule, FAULT_DIM, "axes %d and %d of %T must be equal, but are %D and %D",
                          tensor_axis(a, a_axis), tensor_axis(b, b_axis), a, a_size, b_size);
    else
        rule_record_fault(rule, FAULT_DIM, "%T and %T disagree: axis %d of %N is %D, axis %d of %N is %D", a, b,
                          tensor_axis(a, a_axis), a, a_size, tensor_axis(b, b_axis), b, b_size);
    rule_suspect(rule, a, a_axis);
    return rule_suspect(rule, b, b_axis);
}

static bool fail_size(struct rule *rule, enum fault_code code, const struct tensor *x, int axis, const char *relation,
                      dim size, const char *why)
{
    rule_record_fault(rule, code, "axis %d of %T is %D, but must be %s%D%s%s", tensor_axis(x, axis), x,
                      tensor_dim(x, axis), relation, size, gap_before(why), why ? why : "");
    return rule_suspect(rule, x, axis);
}

bool require_size(struct rule *rule, const struct tensor *x, int axis, dim size, const char *why)
{
    return dim_require_equal(rule->scope, tensor_dim(x, axis), size) ||
           fail_size(rule, FAULT_DIM, x, axis, "", size, why) || need_size(rule, x, axis, size);
}

bool require_size_at_least(struct rule *rule, const struct tensor *x, int axis, dim least, const char *why)
{
    return dim_require_at_most(rule->scope, least, tensor_dim(x, axis)) ||
           fail_size(rule, FAULT_SIZE, x, axis, "at least ", least, why);
}

bool require_size_multiple(struct rule *rule, const struct tensor *x, int axis, dim divisor, const char *why)
{
    return dim_require_multiple(rule->scope, tensor_dim(x, axis), divisor) ||
           fail_size(rule, FAULT_SIZE, x, axis, "a multiple of ", divisor, why) ||
           rule_need(rule, (struct need){NEED_DIVISOR, *x, tensor_axis(x, axis), .given = divisor,
                                         .size = tensor_dim(x, axis)});
}

bool require_shape(struct rule *rule, const struct tensor *x, const dim *dims, int rank)
{
    if (!x || x->rank == RANK_UNKNOWN)
        return true;
    if (x->rank != rank)
        return rule_fail(rule, FAULT_RANK, "%T must have the shape %S", x, dims, rank) ||
               need_shape(rule, x, dims, rank);
    for (int axis = 0; axis < rank; axis++)
        if (!dim_require_equal(rule->scope, x->dims[axis], dims[axis]))
            return rule_fail(rule, FAULT_DIM, "%T must have the shape %S: its axis %d is %D, not %D", x, dims, rank,
                             axis, x->dims[axis], dims[axis]) ||
                   rule_suspect(rule, x, axis) || need_shape(rule, x, dims, rank);
    return true;
}

bool require_same_shape(struct rule *rule, const struct tensor *a, const struct tensor *b)
{
    if (!a || !b || a->rank == RANK_UNKNOWN || b->rank == RANK_UNKNOWN)
        return true;
    if (!require_same_rank(rule, a, b))
        return false;
    for (int axis = 0; axis < a->rank; axis++)
        if (!require_same_size(rule, a, axis, b, axis))
            return false;
    return true;
}

bool require_one_element(struct rule *rule, const struct tensor *x)
{
    for (int axis = 0; x && axis < x->rank; axis++)
        if (!dim_require_equal(rule->scope, x->dims[axis], dim_of(1)))
            return rule_fail(rule, FAULT_SIZE, "%T must hold one element", x) || rule_suspect(rule, x, axis) ||
                   need_size(rule, x, axis, dim_of(1));
    return true;
}

bool require_at_least(struct rule *rule, dim size, int64_t least, const char *what)
{
    return dim_require_at_most(rule->scope, dim_of(least), size) ||
           rule_fail(rule, FAULT_SIZE, "%s is %D, but must be at least %L", what, size, least) ||
           need_number(rule, size, dim_of(least));
}

bool require_dtype(struct rule *rule, const struct tensor *x, dtype_set allowed)
{
    if (x->dtype == DTYPE_UNKNOWN || dtype_in(x->dtype, allowed))
        return true;
    rule_record_fault(rule, FAULT_DTYPE, "%N is %Y, but must be %E", x, x->dtype, allowed);
    return need_dtype(rule, x, allowed);
}

bool require_same_dtype(struct rule *rule, const struct tensor *a, const struct tensor *b)
{
    return a->dtype == b->dtype || a->dtype == DTYPE_UNKNOWN || b->dtype == DTYPE_UNKNOWN ||
           rule_fail(rule, FAULT_DTYPE, "%N is %Y and %N is %Y, but they must have the same dtype", a, a->dtype, b,
                     b->dtype) ||
           need_dtype(rule, b, (dtype_set)1 << a->dtype) || need_dtype(rule, a, (dtype_set)1 << b->dtype) ||
           need_doubt(rule, dtype_in(a->dtype, TYPES_FLOAT) || !dtype_in(b->dtype, TYPES_FLOAT) ? 3 : -3) ||
           rule_hint(rule, "cast %N to %Y, or %N to %Y", b, a->dtype, a, b->dtype);
}

bool take_rank(struct rule *rule, const struct tensor **x, int rank)
{
    *x = tensor_with_rank(rule->arena, *x, rank);
    return !*x || require_rank(rule, *x, rank);
}

bool require_vector_along(struct rule *rule, const struct tensor *vector, const struct tensor *x, int axis)
{
    if (!tensor_has_rank(vector))
        return true;
    if (!require_rank(rule, vector, 1))
        return tensor_has_rank(x) && need_shape(rule, vector, DIMS(tensor_dim(x, axis)));
    if (!tensor_has_rank(x) || require_same_size(rule, x, axis, vector, 0))
        return true;
    return rule_hint(rule, "give %N the shape %S", vector, DIMS(tensor_dim(x, axis)));
}

bool require_element_count(struct rule *rule, const struct tensor *x, dim count)
{
    if (!tensor_has_rank(x) || dim_require_equal(rule->scope, tensor_element_count(rule->scope, x), count))
        return true;
    rule_record_fault(rule, FAULT_SIZE, "the element count of %T is %D, but must be %D", x,
                      tensor_element_count(rule->scope, x), count);
    return rule_suspect(rule, x, EVERY_AXIS);
}

bool require_scale(struct rule *rule, const struct tensor *scale, dim count)
{
    if (!tensor_has_rank(scale) || scale->rank == 0)
        return true;
    if (!require_rank_between(rule, scale, 0, 1))
        return false;
    struct condition choices[] = {{scale->dims[0], REL_EQUAL, count}, {scale->dims[0], REL_EQUAL, dim_of(1)}};
    if (dim_require_any(rule->scope, choices, COUNT_OF(choices)))
        return true;
    if (dim_is(count, 1))
        return require_one_element(rule, scale);
    rule_record_fault(rule, FAULT_DIM, "%T must have one element, or one for each of the %D channels", scale, count);
    return rule_suspect(rule, scale, 0);
}

bool require_square(struct rule *rule, const struct tensor *x)
{
    return require_rank_between(rule, x, 2, MAX_RANK) && require_same_size(rule, x, -2, x, -1);
}

bool require_filled_from(struct rule *rule, const struct tensor *x, int first)
{
    for (int axis = first; x && axis < x->rank; axis++)
        if (!require_size_at_least(rule, x, axis, dim_of(1), first == 1 ? "(only the batch may be empty)" : ""))
            return false;
    return true;
}

bool require_sizes(struct rule *rule, struct text what, const dim *sizes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!dim_require_at_most(rule->scope, dim_of(0), sizes[i]))
            return rule_fail(rule, FAULT_SIZE, "%N holds %D, but a size cannot be negative",
                             &(struct tensor){.name = what}, sizes[i]);
    return true;
}

bool require_axis_each(struct rule *rule, const struct tensor *x, struct int_list listed, size_t count,
                       const char *what, int *axes)
{
    uint64_t mask;
    if (listed.given && count != listed.count)
        return rule_fail(rule, FAULT_ATTRIBUTE, "there are %z %s for %z axes", count, what, listed.count);
    if (!listed.given && count != (size_t)x->rank)
        return rule_fail(rule, FAULT_RANK, "there are %z %s, but %T has %d axes", count, what, x, x->rank);
    if (listed.given && !require_axes(rule, x, listed.items, count, x->rank, &mask))
        return false;
    for (size_t i = 0; i < count; i++)
        axes[i] = listed.given ? tensor_axis(x, listed.items[i]) : (int)i;
    return true;
}
