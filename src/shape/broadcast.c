#include "shape/broadcast.h"

static bool fail_broadcast(struct rule *rule, const struct tensor *a, int a_axis, const struct tensor *b, int b_axis)
{
    rule_record_fault(rule, FAULT_DIM, "%T and %T do not broadcast: axis %d of %N is %D, axis %d of %N is %D", a, b,
                      a_axis, a, a->dims[a_axis], b_axis, b, b->dims[b_axis]);
    rule_suspect(rule, a, a_axis);
    return rule_suspect(rule, b, b_axis);
}

/* Shapes line up at their last axis, so an operand that matches earlier axes lacks trailing 1s. */
static bool hint_alignment(struct rule *rule, const struct tensor *a, const struct tensor *b)
{
    const struct tensor *small = a->rank < b->rank ? a : b, *large = small == a ? b : a;
    for (int added = 1; added <= large->rank - small->rank; added++) {
        const dim *facing = large->dims + large->rank - small->rank - added;
        int axis = 0;
        while (axis < small->rank && (dim_is(small->dims[axis], 1) || dim_same(small->dims[axis], facing[axis])))
            axis++;
        if (axis < small->rank)
            continue;
        dim dims[MAX_RANK];
        for (axis = 0; axis < small->rank + added; axis++)
            dims[axis] = axis < small->rank ? small->dims[axis] : dim_of(1);
        need_shape(rule, small, dims, axis);
        need_doubt(rule, -50);
        return rule_hint(rule, "shapes line up at their last axis: give %N the shape %S", small, dims, axis);
    }
    if (small->rank >= 2 && dim_same(tensor_dim(a, -1), tensor_dim(b, -2)) &&
        dim_same(tensor_dim(a, -2), tensor_dim(b, -1)))
        return rule_hint(rule, "transpose the last two axes of %N", small);
    return false;
}

/* `result` is not passed on, so that it can stay in registers. */
static inline bool broadcast_size(struct dim_scope *scope, dim a, dim b, dim *result)
{
    dim joined;
    if (dim_is(b, 1) || dim_same(a, b))
        *result = a;
    else if (dim_is(a, 1))
        *result = b;
    else if (dim_broadcast(scope, a, b, &joined))
        *result = joined;
    else
        return false;
    return true;
}

/* Blames operand `culprit` and the one before it that gave the axis, counted from the end, its size. */
static bool fail_among(struct rule *rule, const struct tensor *const *operands, size_t culprit, int from_end)
{
    const struct tensor *a = operands[0], *b = operands[culprit];
    for (size_t i = 0; i < culprit; i++) {
        if (operands[i]->rank < from_end || dim_is(tensor_dim(operands[i], -from_end), 1))
            continue;
        a = operands[i];
        if (dim_is_number(tensor_dim(a, -from_end)))
            break;
    }
    fail_broadcast(rule, a, a->rank - from_end, b, b->rank - from_end);
    return hint_alignment(rule, a, b);
}

bool shape_broadcast(struct rule *rule, const struct tensor *const *operands, size_t count, struct tensor *out)
{
    const struct tensor *widest = NULL;
    bool rank_known = count > 0;
    for (size_t i = 0; i < count; i++) {
        rank_known &= operands[i]->rank != RANK_UNKNOWN;
        if (!widest || operands[i]->rank > widest->rank)
            widest = operands[i];
    }
    int rank = widest ? widest->rank : RANK_UNKNOWN;
    guard_spend(rule->arena->guard, rank > 0 ? count * (size_t)rank / 8 : 0);
    dim dims[MAX_RANK];
    bool same = true;
    for (int from_end = 1; from_end <= rank; from_end++) {
        dim size = dim_of(1);
        for (size_t i = 0; i < count; i++)
            if (operands[i]->rank >= from_end &&
                !broadcast_size(rule->scope, size, tensor_dim(operands[i], -from_end), &size))
                return fail_among(rule, operands, i, from_end);
        dims[rank - from_end] = size;
        same &= dim_same(size, widest->dims[rank - from_end]);
    }
    if (!rank_known)
        out->rank = RANK_UNKNOWN;
    else if (same)
        tensor_share_shape(out, widest);
    else
        tensor_set_shape(rule->arena, out, dims, rank);
    return true;
}

bool shape_broadcast_leading(struct rule *rule, const struct tensor *a, int a_kept, const struct tensor *b, int b_kept,
                             dim *dims, int *rank)
{
    int a_rank = a->rank > a_kept ? a->rank - a_kept : 0, b_rank = b->rank > b_kept ? b->rank - b_kept : 0;
    *rank = a_rank > b_rank ? a_rank : b_rank;
    for (int axis = *rank - 1, a_axis = a_rank - 1, b_axis = b_rank - 1; axis >= 0; axis--, a_axis--, b_axis--) {
        if (a_axis < 0)
            dims[axis] = b->dims[b_axis];
        else if (b_axis < 0)
            dims[axis] = a->dims[a_axis];
        else if (!broadcast_size(rule->scope, a->dims[a_axis], b->dims[b_axis], &dims[axis]))
            return fail_broadcast(rule, a, a_axis, b, b_axis);
    }
    return true;
}

bool require_broadcasts_to(struct rule *rule, const struct tensor *x, const struct tensor *target)
{
    if (!x || !target || x->rank == RANK_UNKNOWN || target->rank == RANK_UNKNOWN)
        return true;
    if (x->rank > target->rank)
        return rule_fail(rule, FAULT_RANK, "%T does not broadcast to %T, which has fewer axes", x, target);
    for (int axis = 0, facing = target->rank - x->rank; axis < x->rank; axis++, facing++) {
        dim size = x->dims[axis], wanted = target->dims[facing];
        if (dim_is(size, 1) || dim_same(size, wanted))
            continue;
        const struct condition choices[] = {{size, REL_EQUAL, wanted}, {size, REL_EQUAL, dim_of(1)}};
        if (dim_require_any(rule->scope, choices, COUNT_OF(choices)))
            continue;
        rule_record_fault(rule, FAULT_DIM, "%T does not broadcast to %T: axis %d of %N is %D, axis %d of %N is %D", x,
                          target, axis, x, size, facing, target, wanted);
        rule_suspect(rule, x, axis);
        rule_suspect(rule, target, facing);
        return x->rank < target->rank && hint_alignment(rule, target, x);
    }
    return true;
}

bool require_stretches_to(struct rule *rule, const struct tensor *x, const char *what, const dim *dims, int rank)
{
    struct tensor target = {.name = text_of(what), .dims = dims, .rank = rank};
    return require_broadcasts_to(rule, x, &target);
}
