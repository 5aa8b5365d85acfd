#include "shape/reshape.h"

#include "shape/contents.h"
#include "shape/fork.h"

enum { NO_AXIS = -1, DEEPEST_TRIAL = 2 };

/* A reshape being worked out. `dims` is the result so far, and `rest` the axis that takes what is left. */
struct reshaping {
    struct rule *rule;
    const struct tensor *x;
    const dim *target;
    dim *dims;
    int rank, rest;
    unsigned flags;
    int trial_depth;
};

static bool others_are_positive(const struct reshaping *r, int skipped)
{
    for (int axis = 0; axis < r->rank; axis++)
        if (axis != skipped && dim_less(r->rule->scope, dim_of(0), r->dims[axis]) != YES)
            return false;
    return true;
}

static dim count_without(const struct reshaping *r, int skipped)
{
    dim count = dim_of(1);
    for (int axis = 0; axis < r->rank; axis++)
        if (axis != skipped)
            count = dim_mul(r->rule->scope, count, r->dims[axis]);
    return count;
}

/* States each size of the target that, changed alone, makes the counts agree. The likeliest mistake is a size that x
 * does not have, and then one that should be x's own, as a batch that was written as a number is. */
static bool need_other_target(const struct reshaping *r)
{
    struct rule *rule = r->rule;
    struct dim_scope *scope = rule->scope;
    const struct tensor *x = r->x;
    /* In a target of [-1, ...], the others are meant to hold one sample. */
    bool spares_batch = r->rest == 0 && x->rank > 1;
    dim have = dim_product(scope, x->dims + spares_batch, (size_t)(x->rank - spares_batch));
    guard_spend(rule->arena->guard, (uint64_t)r->rank * (uint64_t)r->rank);
    for (int axis = 0; axis < r->rank; axis++) {
        dim others = dim_of(1);
        for (int i = 0; i < r->rank; i++)
            others = i == axis || i == r->rest ? others : dim_mul(scope, others, r->dims[i]);
        if (axis == r->rest || dim_less(scope, dim_of(0), others) != YES || !dim_is(dim_mod(scope, have, others), 0))
            continue;
        dim size = dim_div(scope, have, others);
        if (r->rest != NO_AXIS && !spares_batch) {
            struct need divisor = {NEED_DIVISOR, .axis = x->rank - 1, .given = r->target[axis], .size = size};
            if (x->rank && dim_same(size, tensor_dim(x, -1)))
                divisor.tensor = *x;
            rule_need(rule, divisor);
            continue;
        }
        bool was_own = axis < x->rank && dim_same(r->dims[axis], x->dims[axis]);
        bool is_own = axis < x->rank && dim_same(size, x->dims[axis]);
        rule_need(rule, (struct need){NEED_NUMBER, .axis = axis - r->rank, .given = r->target[axis],
                                      .size = dim_is_number(size) || r->rest != NO_AXIS ? size : dim_of(-1),
                                      .doubt = (was_own  ? 60
                                                : is_own ? 0
                                                         : 20) +
                                               r->rank - axis});
    }
    return false;
}

/* The target may be right, and the layer before it too narrow or too wide. */
static bool need_other_input(const struct reshaping *r, dim want)
{
    struct dim_scope *scope = r->rule->scope;
    if (r->rest != NO_AXIS || !r->x->rank)
        return false;
    dim others = dim_product(scope, r->x->dims, (size_t)r->x->rank - 1);
    return dim_less(scope, dim_of(0), others) == YES && dim_is(dim_mod(scope, want, others), 0) &&
           need_size(r->rule, r->x, -1, dim_div(scope, want, others));
}

static bool fail_counts(const struct reshaping *r)
{
    struct rule *rule = r->rule;
    /* Nobody reads a trial's fault, and working out its needs takes longer than the trial. */
    if (r->trial_depth)
        return false;
    dim have = tensor_element_count(rule->scope, r->x), want = count_without(r, r->rest);
    if (r->rest == NO_AXIS)
        rule_record_fault(rule, FAULT_SIZE, "%T has %D elements, but the shape %S holds %D", r->x, have, r->target,
                          r->rank, want);
    else
        rule_record_fault(rule, FAULT_SIZE, "%T has %D elements, but the shape %S needs a multiple of %D", r->x, have,
                          r->target, r->rank, want);
    return rule_suspect(rule, r->x, EVERY_AXIS) || need_other_target(r) || need_other_input(r, want);
}

/* The element counts of x and of the target without its rest, leaving out the sizes that they share. */
static void unshared_counts(const struct reshaping *r, dim *have, dim *want)
{
    struct dim_scope *scope = r->rule->scope;
    uint64_t shared = 0;
    guard_spend(r->rule->arena->guard, (uint64_t)r->rank * (uint64_t)r->x->rank / 16);
    *have = *want = dim_of(1);
    for (int axis = 0; axis < r->rank; axis++) {
        if (axis == r->rest)
            continue;
        int own = 0;
        while (own < r->x->rank && ((shared >> own & 1) || !dim_same(r->x->dims[own], r->dims[axis])))
            own++;
        if (own < r->x->rank)
            shared |= (uint64_t)1 << own;
        else
            *want = dim_mul(scope, *want, r->dims[axis]);
    }
    for (int own = 0; own < r->x->rank; own++)
        if (!(shared >> own & 1))
            *have = dim_mul(scope, *have, r->x->dims[own]);
}

static bool require_same_count(const struct reshaping *r)
{
    struct dim_scope *scope = r->rule->scope;
    dim have, want;
    unshared_counts(r, &have, &want);
    if (dim_same(have, want) ||
        dim_require_equal(scope, tensor_element_count(scope, r->x), dim_product(scope, r->dims, (size_t)r->rank)))
        return true;
    return fail_counts(r);
}

/* Under RESHAPE_REST_MAY_BE_ZERO, where another size may be 0: x is then empty, and the rest is 0. */
static bool fill_rest_beside_zero(const struct reshaping *r)
{
    struct dim_scope *scope = r->rule->scope;
    dim have = tensor_element_count(scope, r->x), want = count_without(r, r->rest);
    const struct condition choices[] = {{dim_of(1), REL_AT_MOST, want}, {have, REL_EQUAL, dim_of(0)}};
    want = dim_max(scope, want, dim_of(1));
    if (!dim_require_any(scope, choices, COUNT_OF(choices)) || !dim_require_multiple(scope, have, want))
        return fail_counts(r);
    r->dims[r->rest] = dim_div(scope, have, want);
    return true;
}

static bool fill_rest(const struct reshaping *r)
{
    struct dim_scope *scope = r->rule->scope;
    if (!others_are_positive(r, r->rest)) {
        if (r->flags & RESHAPE_REST_MAY_BE_ZERO)
            return fill_rest_beside_zero(r);
        for (int axis = 0; axis < r->rank; axis++)
            if (axis != r->rest && !dim_require_at_most(scope, dim_of(1), r->dims[axis]))
                return rule_fail(r->rule, FAULT_SIZE,
                                 "cannot give %T the shape %S: beside a size of 0, -1 could be any size", r->x,
                                 r->target, r->rank);
    }
    dim have, want;
    unshared_counts(r, &have, &want);
    if (!dim_is(want, 1) && !dim_require_multiple(scope, have, want))
        return fail_counts(r);
    r->dims[r->rest] = dim_is(want, 1) ? have : dim_div(scope, have, want);
    return true;
}

static bool resolve_target(struct reshaping *r);

/* Whether the reshape can work where the target's entry is 0 and copies `own`, which is not, and where `filled` sizes
 * are not 0 either. Mostly it cannot. */
static bool copy_can_fit(const struct reshaping *r, int axis, dim own, const dim *filled, int filled_count)
{
    struct rule *rule = r->rule;
    if (r->trial_depth == DEEPEST_TRIAL)
        return true;
    guard_spend(rule->arena->guard, (uint64_t)r->rank * MAX_RANK);
    struct reshaping trial = *r;
    trial.dims = arena_copy(rule->arena, r->dims, (size_t)r->rank * sizeof *r->dims);
    trial.dims[axis] = own;
    trial.trial_depth++;
    struct dim_mark mark = dim_mark(rule->scope);
    struct dim_flags flags = dim_save_flags(rule->scope);
    bool fits =
        dim_require_equal(rule->scope, r->dims[axis], dim_of(0)) && dim_require_at_most(rule->scope, dim_of(1), own);
    for (int i = 0; fits && i < filled_count; i++)
        fits = dim_require(rule->scope, (struct condition){filled[i], REL_UNEQUAL, dim_of(0)});
    fits = fits && resolve_target(&trial);
    dim_restore_flags(rule->scope, flags);
    dim_rollback(rule->scope, mark);
    rule_clear_fault(rule);
    return fits;
}

/* Whether the result must allow for a copy of `own` at this axis. In most models that have sizes from data, a copy
 * fits only where two of them are 0 at once. That is assumed away, since its expression would burden every later size.
 */
static bool must_follow_copy(const struct reshaping *r, int axis, dim own)
{
    struct dim_scope *scope = r->rule->scope;
    if (!copy_can_fit(r, axis, own, NULL, 0))
        return false;
    dim others[MAX_RANK], zero = dim_of(0);
    int count = 0;
    for (int other = 0; other < r->rank; other++) {
        dim size = r->dims[other];
        if (other != axis && dim_depends_on_data(scope, size) && dim_equal(scope, size, zero) == MAYBE)
            others[count++] = size;
    }
    if (count == 0 || r->trial_depth > 0 || copy_can_fit(r, axis, own, others, count))
        return true;
    for (int i = 0; i < count; i++) {
        const struct condition choices[] = {
            {r->dims[axis], REL_UNEQUAL, zero}, {others[i], REL_UNEQUAL, zero}, {own, REL_EQUAL, zero}};
        if (!dim_assume_any(scope, choices, COUNT_OF(choices)))
            return true;
    }
    return false;
}

/* Under RESHAPE_ZERO_COPIES, puts x's size wherever the target's is 0. */
static bool copy_zeros(const struct reshaping *r)
{
    struct dim_scope *scope = r->rule->scope;
    const struct tensor *x = r->x;
    for (int axis = r->rank - 1; axis >= 0; axis--) {
        dim size = r->dims[axis], own = axis < x->rank ? x->dims[axis] : dim_unknown();
        if (dim_same(size, own) || dim_is_unknown(size) || (dim_is_number(size) && size.offset != 0))
            continue;
        const struct condition zero = {size, REL_EQUAL, dim_of(0)};
        const struct condition harmless[] = {condition_negated(zero), {own, REL_EQUAL, dim_of(0)}};
        enum truth is_zero = dim_holds(scope, zero);
        if (is_zero == NO)
            continue;
        /* A target that is plain data is trusted. One of x's own sizes is not, even if data decides it. */
        bool by_data = is_zero == MAYBE && dim_depends_on_data(scope, size) &&
                       !dim_depends_on_data(scope, tensor_element_count(scope, x));
        if (x->rank != RANK_UNKNOWN && axis >= x->rank) {
            if (!by_data && !dim_require(scope, harmless[0]))
                return rule_fail(r->rule, FAULT_SIZE, "the 0 at index %d of the shape %S copies an axis that %T lacks",
                                 axis, r->target, r->rank, x);
        } else if (is_zero == YES) {
            r->dims[axis] = own;
        } else if (must_follow_copy(r, axis, own)) {
            r->dims[axis] = dim_add(scope, size, dim_mul(scope, dim_indicator(scope, zero), own));
        } else if (!by_data && !dim_require_any(scope, harmless, COUNT_OF(harmless))) {
            return fail_counts(r);
        }
    }
    return true;
}

/* Checks the target's entries, and finds its -1. `open` gets a bit for each that is -1 at some sizes only. */
static bool find_rest(struct reshaping *r, uint64_t *open)
{
    struct dim_scope *scope = r->rule->scope;
    for (int axis = 0; axis < r->rank; axis++) {
        if (!dim_is(r->dims[axis], -1))
            continue;
        if (r->rest != NO_AXIS)
            return rule_fail(r->rule, FAULT_SIZE, "cannot give %T the shape %S: only one size may be -1", r->x,
                             r->target, r->rank);
        r->rest = axis;
    }
    for (int axis = 0; axis < r->rank; axis++) {
        dim size = r->dims[axis];
        if (axis == r->rest || dim_is_unknown(size) || dim_at_most(scope, dim_of(0), size) == YES)
            continue;
        bool may_be_rest = r->rest == NO_AXIS && dim_equal(scope, size, dim_of(-1)) != NO;
        *open |= (uint64_t)may_be_rest << axis;
        if (!dim_require_at_most(scope, dim_of(may_be_rest ? -1 : 0), size))
            return rule_fail(r->rule, FAULT_SIZE, "cannot give %T the shape %S: the size %D is negative", r->x,
                             r->target, r->rank, size);
    }
    return true;
}

/* Whether it is -1 or not, a lone open entry beside positive ones ends as what is left. */
static bool fill_open_entry(struct reshaping *r, int axis)
{
    dim asked = r->dims[axis];
    r->rest = axis;
    if (!fill_rest(r))
        return false;
    const struct condition choices[] = {{asked, REL_EQUAL, dim_of(-1)}, {asked, REL_EQUAL, r->dims[axis]}};
    return dim_require_any(r->rule->scope, choices, COUNT_OF(choices)) || fail_counts(r);
}

static bool fill_open_entries(struct reshaping *r, uint64_t open)
{
    struct dim_scope *scope = r->rule->scope;
    int first = __builtin_ctzll(open);
    if (others_are_positive(r, first))
        return fill_open_entry(r, first);
    dim is_rest[MAX_RANK], rests = dim_of(0), given = dim_of(1), have = tensor_element_count(scope, r->x);
    for (int axis = 0; axis < r->rank; axis++) {
        is_rest[axis] = dim_indicator(scope, (struct condition){r->dims[axis], REL_LESS, dim_of(0)});
        rests = dim_add(scope, rests, is_rest[axis]);
        given = dim_mul(scope, given, dim_abs(scope, r->dims[axis]));
    }
    dim divisor = dim_max(scope, given, dim_of(1));
    const struct condition exact[] = {{given, REL_EQUAL, have}, {rests, REL_EQUAL, dim_of(1)}};
    const struct condition decided[] = {{dim_of(1), REL_AT_MOST, given}, {have, REL_EQUAL, dim_of(0)}};
    const struct condition unambiguous[] = {decided[0], {rests, REL_EQUAL, dim_of(0)}};
    if (!dim_require_at_most(scope, rests, dim_of(1)) || !dim_require_any(scope, exact, 2) ||
        !dim_require_any(scope, r->flags & RESHAPE_REST_MAY_BE_ZERO ? decided : unambiguous, 2) ||
        !dim_require_multiple(scope, have, divisor))
        return fail_counts(r);
    for (int axis = 0; axis < r->rank; axis++)
        r->dims[axis] = dim_select(scope, is_rest[axis], dim_div(scope, have, divisor), r->dims[axis]);
    return true;
}

/* An entry that is not known takes what is left, if it is the only one. */
static bool fill_unknown(struct reshaping *r, int unknown, uint64_t open)
{
    for (int axis = 0; axis < r->rank; axis++)
        if (axis == r->rest || (open >> axis & 1))
            r->dims[axis] = dim_unknown();
    if (r->x->rank == RANK_UNKNOWN || !others_are_positive(r, unknown))
        return true;
    r->rest = unknown;
    return fill_rest(r);
}

static bool resolve_target(struct reshaping *r)
{
    uint64_t open = 0;
    if (((r->flags & RESHAPE_ZERO_COPIES) && !copy_zeros(r)) || !find_rest(r, &open))
        return false;
    int unknown = 0;
    while (unknown < r->rank && !dim_is_unknown(r->dims[unknown]))
        unknown++;
    if (unknown < r->rank || r->x->rank == RANK_UNKNOWN)
        return fill_unknown(r, unknown, open);
    if (open)
        return fill_open_entries(r, open);
    return r->rest == NO_AXIS ? require_same_count(r) : fill_rest(r);
}

bool shape_reshape(struct rule *rule, const struct tensor *x, const dim *target, size_t count, unsigned flags,
                   struct tensor *out)
{
    dim *dims = tensor_new_shape(rule->arena, out, (int64_t)count);
    for (size_t axis = 0; axis < count; axis++)
        dims[axis] = target[axis];
    struct reshaping reshaping = {rule, x, target, dims, (int)count, NO_AXIS, flags};
    if (!resolve_target(&reshaping))
        return false;
    contents_reshape(x, out);
    return true;
}

void shape_merge_axes(struct rule *rule, const struct tensor *x, int first, int end, struct tensor *out)
{
    dim *dims = tensor_new_shape(rule->arena, out, x->rank - (end - first) + 1);
    for (int axis = 0; axis < first; axis++)
        *dims++ = x->dims[axis];
    *dims++ = end > first ? dim_product(rule->scope, x->dims + first, (size_t)(end - first)) : dim_of(1);
    for (int axis = end; axis < x->rank; axis++)
        *dims++ = x->dims[axis];
    contents_reshape(x, out);
}

bool shape_flatten_2d(struct rule *rule, const struct tensor *x, int64_t axis, struct tensor *out)
{
    if (x->rank == RANK_UNKNOWN) {
        tensor_set_unknown_shape(rule->arena, out, 2);
        return true;
    }
    int split = x->rank;
    if (axis != x->rank && !require_axis(rule, x, axis, x->rank, &split))
        return false;
    dim *dims = tensor_new_shape(rule->arena, out, 2);
    dims[0] = dim_product(rule->scope, x->dims, (size_t)split);
    dims[1] = split < x->rank ? dim_product(rule->scope, x->dims + split, (size_t)(x->rank - split)) : dim_of(1);
    contents_reshape(x, out);
    return true;
}

static void drop_axes(struct rule *rule, const struct tensor *x, uint64_t mask, struct tensor *out)
{
    dim *dims = tensor_new_shape(rule->arena, out, x->rank - __builtin_popcountll(mask));
    for (int axis = 0; axis < x->rank; axis++)
        if (!(mask >> axis & 1))
            *dims++ = x->dims[axis];
    contents_reshape(x, out);
}

bool shape_squeeze(struct rule *rule, const struct tensor *x, const int64_t *axes, size_t count, struct tensor *out)
{
    uint64_t mask;
    if (!require_axes(rule, x, axes, count, x->rank, &mask))
        return false;
    for (int axis = 0; axis < x->rank; axis++)
        if ((mask >> axis & 1) && !require_size(rule, x, axis, dim_of(1), "to be squeezed"))
            return false;
    drop_axes(rule, x, mask, out);
    return true;
}

bool shape_squeeze_ones(struct rule *rule, const struct tensor *x, struct tensor *out)
{
    uint64_t mask = 0;
    for (int axis = 0; axis < x->rank; axis++) {
        enum truth is_one;
        if (!rule_fork(rule, (struct condition){x->dims[axis], REL_EQUAL, dim_of(1)}, &is_one))
            return false;
        if (is_one == MAYBE) {
            out->rank = RANK_UNKNOWN;
            return true;
        }
        mask |= (uint64_t)(is_one == YES) << axis;
    }
    drop_axes(rule, x, mask, out);
    return true;
}

bool shape_unsqueeze(struct rule *rule, const struct tensor *x, const int64_t *axes, size_t count, struct tensor *out)
{
    dim *dims = tensor_new_shape(rule->arena, out, x->rank + (int64_t)count);
    uint64_t mask;
    if (!require_axes(rule, x, axes, count, out->rank, &mask))
        return false;
    for (int axis = 0, own = 0; axis < out->rank; axis++)
        dims[axis] = mask >> axis & 1 ? dim_of(1) : x->dims[own++];
    if (x->contents != CONTENTS_NONE)
        tensor_share_contents(out, x);
    return true;
}
