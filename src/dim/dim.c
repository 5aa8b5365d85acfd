/* The public arithmetic: numbers at once, expressions through the memo and their current forms. */
#include "dim/facts.h"

static enum truth compare(struct dim_scope *scope, enum literal_kind kind, dim a, dim b)
{
    struct dim_flags flags = dim_save_flags(scope);
    enum truth truth = literal_truth(scope, (struct literal){poly_add(scope, b, -1, a), kind});
    dim_restore_flags(scope, flags);
    if (truth != MAYBE)
        return truth;
    /* The difference from a bound at the end of int64 overflows. */
    struct range left = form_range(scope, a), right = form_range(scope, b);
    if (left.low > right.high)
        return NO;
    if (kind == IS_ZERO)
        return left.high < right.low ? NO : MAYBE;
    return left.high <= right.low ? YES : MAYBE;
}

static dim compute(struct dim_scope *scope, enum operation operation, dim a, dim b)
{
    switch (operation) {
    case OP_ADD:
    case OP_SUB:
        return use_remainders(scope, cancel_extremes(scope, poly_add(scope, a, operation == OP_ADD ? 1 : -1, b)));
    case OP_MUL:
        return use_remainders(scope, poly_mul(scope, a, b));
    case OP_DIV:
        return cancel_halves(scope, form_div(scope, a, b));
    case OP_MOD:
        return use_remainders(scope, poly_add(scope, a, -1, poly_mul(scope, b, form_div(scope, a, b))));
    case OP_MIN:
    case OP_MAX:
        return form_extreme(scope, operation == OP_MIN ? ATOM_MIN : ATOM_MAX, a, b);
    default:
        return dim_of(compare(scope, operation == OP_EQUAL ? IS_ZERO : AT_LEAST_ZERO, a, b));
    }
}

static dim operate(struct dim_scope *scope, enum operation operation, dim a, dim b)
{
    dim result;
    if (memo_find(scope, operation, a, b, &result))
        return result;
    result = compute(scope, operation, dim_current(scope, a), dim_current(scope, b));
    return a.expr || b.expr ? memo_keep(scope, operation, a, b, result) : result;
}

dim dim_add(struct dim_scope *scope, dim a, dim b)
{
    return a.expr && b.expr ? operate(scope, OP_ADD, a, b) : poly_add(scope, a, 1, b);
}

dim dim_add_int(struct dim_scope *scope, dim a, int64_t b)
{
    return poly_shift(scope, a, b);
}

dim dim_sub(struct dim_scope *scope, dim a, dim b)
{
    return b.expr ? operate(scope, OP_SUB, a, b) : poly_add(scope, a, -1, b);
}

dim dim_neg(struct dim_scope *scope, dim a)
{
    return dim_sub(scope, dim_of(0), a);
}

dim dim_mul(struct dim_scope *scope, dim a, dim b)
{
    int64_t product;
    if (!a.expr && !b.expr && !__builtin_mul_overflow(a.offset, b.offset, &product))
        return dim_of(product);
    return dim_is(a, 1) ? b : dim_is(b, 1) ? a : operate(scope, OP_MUL, a, b);
}

dim dim_mul_int(struct dim_scope *scope, dim a, int64_t b)
{
    return dim_mul(scope, a, dim_of(b));
}

dim dim_product(struct dim_scope *scope, const dim *factors, size_t count)
{
    /* Numbers go apart, so that the same symbols meet in the memo whatever stands between them. */
    dim numbers = dim_of(1), others = dim_of(1);
    for (size_t i = 0; i < count; i++)
        if (dim_is(factors[i], 0))
            return dim_of(0);
    for (size_t i = 0; i < count; i++) {
        dim *part = factors[i].expr ? &others : &numbers;
        *part = dim_mul(scope, *part, factors[i]);
    }
    return dim_mul(scope, others, numbers);
}

dim dim_div(struct dim_scope *scope, dim a, dim b)
{
    if (dim_is(b, 1))
        return a;
    return !a.expr && !b.expr && b.offset > 0 ? dim_of(floor_div(a.offset, b.offset)) : operate(scope, OP_DIV, a, b);
}

dim dim_mod(struct dim_scope *scope, dim a, dim b)
{
    if (dim_is(b, 1) || dim_is(b, -1))
        return dim_of(0);
    if (a.expr || b.expr || !b.offset)
        return operate(scope, OP_MOD, a, b);
    int64_t rest = a.offset % b.offset;
    return dim_of(rest && (rest < 0) != (b.offset < 0) ? rest + b.offset : rest);
}

dim dim_ceil_div(struct dim_scope *scope, dim a, dim b)
{
    if (dim_range(scope, b).low > 0 && a.offset > INT64_MIN)
        return dim_add_int(scope, dim_div(scope, dim_add_int(scope, a, -1), b), 1);
    return dim_neg(scope, dim_div(scope, dim_neg(scope, a), b));
}

dim dim_trunc_div(struct dim_scope *scope, dim a, dim b)
{
    dim zero = dim_of(0);
    if (!a.expr && !b.expr && b.offset != 0 && b.offset != -1)
        return dim_of(a.offset / b.offset);
    if (dim_at_most(scope, zero, b) != YES) {
        dim sign = dim_max(scope, dim_min(scope, b, dim_of(1)), dim_of(-1));
        dim size = dim_abs(scope, b);
        if (dim_at_most(scope, zero, size) != YES)
            return dim_unknown();
        return dim_mul(scope, dim_at_most(scope, b, zero) == YES ? dim_of(-1) : sign, dim_trunc_div(scope, a, size));
    }
    dim quotient = dim_div(scope, a, b);
    if (dim_at_most(scope, zero, a) == YES || dim_is(dim_mod(scope, a, b), 0))
        return quotient;
    /* Rounding down and up differ by at most 1, and the one nearer to 0 is wanted. */
    return dim_max(scope, quotient, dim_min(scope, dim_ceil_div(scope, a, b), zero));
}

dim dim_min(struct dim_scope *scope, dim a, dim b)
{
    return a.expr || b.expr ? operate(scope, OP_MIN, a, b) : dim_of(int_min(a.offset, b.offset));
}

dim dim_max(struct dim_scope *scope, dim a, dim b)
{
    return a.expr || b.expr ? operate(scope, OP_MAX, a, b) : dim_of(int_max(a.offset, b.offset));
}

dim dim_abs(struct dim_scope *scope, dim a)
{
    return dim_max(scope, a, dim_neg(scope, a));
}

enum truth dim_equal(struct dim_scope *scope, dim a, dim b)
{
    if (a.expr == b.expr && !has_no_form(a))
        return a.offset == b.offset ? YES : NO;
    return (enum truth)operate(scope, OP_EQUAL, a, b).offset;
}

enum truth dim_at_most(struct dim_scope *scope, dim a, dim b)
{
    if (a.expr == b.expr && !has_no_form(a))
        return a.offset <= b.offset ? YES : NO;
    return (enum truth)operate(scope, OP_AT_MOST, a, b).offset;
}

enum truth dim_less(struct dim_scope *scope, dim a, dim b)
{
    enum truth opposite = dim_at_most(scope, b, a);
    return opposite == MAYBE ? MAYBE : opposite == YES ? NO : YES;
}

struct range dim_range(struct dim_scope *scope, dim d)
{
    return d.expr ? form_range(scope, dim_current(scope, d)) : (struct range){d.offset, d.offset};
}

bool dim_known(struct dim_scope *scope, dim d, int64_t *number)
{
    struct range range = dim_range(scope, d);
    if (range.low != range.high || (d.expr && is_infinite(range.low)))
        return false;
    *number = range.low;
    return true;
}

bool dim_depends_on_data(struct dim_scope *scope, dim d)
{
    d = dim_current(scope, d);
    return d.expr && (has_no_form(d) || d.expr->summary.generated);
}

static bool is_from_data(void *context, struct symbol *symbol)
{
    (void)context;
    return symbol->generated && !symbol->bindable;
}

bool dim_follows_data(struct dim_scope *scope, dim d)
{
    if (!dim_depends_on_data(scope, d))
        return false;
    d = dim_current(scope, d);
    if (has_no_form(d))
        return true;
    scope_spend(scope, d.expr->summary.size / 8);
    return poly_any_symbol(d, is_from_data, NULL);
}
