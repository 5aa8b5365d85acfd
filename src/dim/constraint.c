/* The public ways to test and require conditions. */
#include "dim/facts.h"

enum truth dim_holds(struct dim_scope *scope, struct condition condition)
{
    if (condition.relation == REL_AT_MOST)
        return dim_at_most(scope, condition.left, condition.right);
    if (condition.relation == REL_LESS)
        return dim_less(scope, condition.left, condition.right);
    enum truth equal = dim_equal(scope, condition.left, condition.right);
    return equal == MAYBE || condition.relation == REL_EQUAL ? equal : equal == YES ? NO : YES;
}

struct condition condition_negated(struct condition condition)
{
    static const enum relation opposites[] = {
        [REL_EQUAL] = REL_UNEQUAL, [REL_UNEQUAL] = REL_EQUAL, [REL_AT_MOST] = REL_LESS, [REL_LESS] = REL_AT_MOST};
    return (struct condition){condition.right, opposites[condition.relation], condition.left};
}

dim dim_indicator(struct dim_scope *scope, struct condition condition)
{
    enum truth truth = dim_holds(scope, condition);
    if (truth != MAYBE)
        return dim_of(truth == YES);
    struct dim_flags flags = dim_save_flags(scope);
    struct literal literal = literal_normal(scope, literal_of(scope, condition));
    dim size = literal.kind == AT_LEAST_ZERO ? dim_max(scope, dim_add_int(scope, literal.value, 1), dim_of(0))
                                             : dim_abs(scope, literal.value);
    dim flag = dim_min(scope, size, dim_of(1));
    flag = literal.kind == IS_ZERO ? dim_sub(scope, dim_of(1), flag) : flag;
    dim_restore_flags(scope, flags);
    return flag;
}

/* Whether `a` equals `b` wherever the flag has that value. */
static bool agree_where(struct dim_scope *scope, dim flag, int64_t value, dim a, dim b)
{
    struct dim_mark mark = dim_mark(scope);
    bool agree = !dim_require_equal(scope, flag, dim_of(value)) || dim_equal(scope, a, b) == YES;
    dim_rollback(scope, mark);
    return agree;
}

dim dim_select(struct dim_scope *scope, dim flag, dim if_true, dim if_false)
{
    int64_t known;
    if (dim_known(scope, flag, &known))
        return known ? if_true : if_false;
    if (dim_equal(scope, if_true, if_false) == YES)
        return if_true;
    if (has_no_form(flag) || has_no_form(if_true) || has_no_form(if_false))
        return dim_unknown();
    /* A choice that a comparison makes is often one of its sides, or their min or max. */
    dim candidates[] = {if_true, if_false, dim_min(scope, if_true, if_false), dim_max(scope, if_true, if_false)};
    for (size_t i = 0; i < COUNT_OF(candidates) && scope_afford(scope, 64); i++)
        if ((i == 0 || agree_where(scope, flag, 1, candidates[i], if_true)) &&
            (i == 1 || agree_where(scope, flag, 0, candidates[i], if_false)))
            return candidates[i];
    return dim_add(scope, if_false, dim_mul(scope, flag, dim_sub(scope, if_true, if_false)));
}

bool require_literals(struct dim_scope *scope, const struct literal *literals, size_t count)
{
    struct dim_mark mark = dim_mark(scope);
    bool possible = clause_require(scope, literals, count, false);
    if (!possible || scope->learning_off)
        dim_rollback(scope, mark);
    return possible;
}

/* Drops the choices that surely fail. */
static enum truth open_choices(struct dim_scope *scope, const struct condition *choices, size_t *count,
                               struct literal *literals)
{
    struct dim_flags flags = dim_save_flags(scope);
    size_t open = 0;
    enum truth truth = NO;
    for (size_t i = 0; i < *count && truth != YES; i++) {
        enum truth holds = dim_holds(scope, choices[i]);
        truth = holds == NO ? truth : holds;
        if (holds == MAYBE)
            literals[open++] = literal_of(scope, choices[i]);
    }
    dim_restore_flags(scope, flags);
    *count = open;
    return truth;
}

bool dim_require_any(struct dim_scope *scope, const struct condition *choices, size_t count)
{
    struct literal few[MAX_LITERALS];
    struct literal *literals = count <= MAX_LITERALS ? few : ARENA_ARRAY(scope->arena, struct literal, count);
    enum truth truth = open_choices(scope, choices, &count, literals);
    scope->gave_up |= truth == MAYBE && count > MAX_LITERALS;
    return truth == MAYBE ? require_literals(scope, literals, count) : truth == YES;
}

bool assume_literals(struct dim_scope *scope, const struct literal *literals, size_t count)
{
    struct dim_mark mark = dim_mark(scope);
    struct clause made = {NULL, count, scope->owner, .hidden = true, .assumed = true};
    for (size_t i = 0; i < count; i++)
        if (has_no_form(literals[i].value))
            return false;
    if (clause_truth(scope, literals, count) == YES)
        return true;
    if (scope->assuming_forbidden || count > MAX_LITERALS)
        return false;
    bool possible = clause_require(scope, literals, count, true);
    if (!possible || scope->learning_off) {
        dim_rollback(scope, mark);
        return possible;
    }
    made.literals = arena_copy(scope->arena, literals, count * sizeof *literals);
    *LIST_PUSH(scope->arena, scope->clauses) = made;
    scope->assumptions_made++;
    return true;
}

bool dim_assume_any(struct dim_scope *scope, const struct condition *choices, size_t count)
{
    struct literal literals[MAX_LITERALS];
    enum truth truth = count <= MAX_LITERALS ? open_choices(scope, choices, &count, literals) : NO;
    return truth == MAYBE ? assume_literals(scope, literals, count) : truth == YES;
}

bool dim_assume(struct dim_scope *scope, struct condition condition)
{
    return dim_assume_any(scope, &condition, 1);
}

bool dim_assume_always(struct dim_scope *scope, const struct condition *choices, size_t count)
{
    bool was_forbidden = scope->assuming_forbidden;
    scope->assuming_forbidden = false;
    bool possible = dim_assume_any(scope, choices, count);
    scope->assuming_forbidden = was_forbidden;
    return possible;
}

bool dim_require(struct dim_scope *scope, struct condition condition)
{
    enum truth truth = dim_holds(scope, condition);
    return truth == MAYBE ? dim_require_any(scope, &condition, 1) : truth == YES;
}

bool dim_require_equal(struct dim_scope *scope, dim a, dim b)
{
    return dim_same(a, b) || dim_require(scope, (struct condition){a, REL_EQUAL, b});
}

bool dim_require_at_most(struct dim_scope *scope, dim a, dim b)
{
    return dim_require(scope, (struct condition){a, REL_AT_MOST, b});
}

bool dim_require_multiple(struct dim_scope *scope, dim d, dim divisor)
{
    struct dim_mark mark = dim_mark(scope);
    if (dim_require(scope, (struct condition){divisor, REL_UNEQUAL, dim_of(0)}) &&
        dim_require_equal(scope, dim_mod(scope, d, divisor), dim_of(0)))
        return true;
    dim_rollback(scope, mark);
    return false;
}
