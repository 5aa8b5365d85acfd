#include "dim/divisors.h"

#include "dim/expr.h"

static dim away_from_zero(struct dim_scope *scope, dim divisor)
{
    struct range range = dim_range(scope, divisor);
    if (dim_equal(scope, divisor, dim_of(0)) == NO)
        return divisor;
    if (range.low >= 0 || range.high <= 0)
        return range.low >= 0 ? dim_max(scope, divisor, dim_of(1)) : dim_min(scope, divisor, dim_of(-1));
    return dim_add(scope, divisor, dim_indicator(scope, (struct condition){divisor, REL_EQUAL, dim_of(0)}));
}

static dim guard_atom(struct dim_scope *scope, const struct atom *atom)
{
    if (atom->kind == ATOM_SYMBOL)
        return atom->self;
    dim a = dim_guard_divisors(scope, atom->a), b = dim_guard_divisors(scope, atom->b);
    if (atom->kind == ATOM_DIV)
        b = away_from_zero(scope, b);
    if (dim_same(a, atom->a) && dim_same(b, atom->b))
        return atom->self;
    return (atom->kind == ATOM_DIV ? dim_div : atom->kind == ATOM_MIN ? dim_min : dim_max)(scope, a, b);
}

dim dim_guard_divisors(struct dim_scope *scope, dim d)
{
    if (!is_symbolic(d))
        return d;
    guard_spend(scope->arena->guard, d.expr->count);
    dim total = dim_of(d.offset);
    for (const struct term *term = d.expr->terms; term < d.expr->terms + d.expr->count; term++) {
        dim product = dim_of(term->coefficient);
        for (uint32_t i = 0; i < term->monomial->degree; i++)
            product = dim_mul(scope, product, guard_atom(scope, term->monomial->atoms[i]));
        total = dim_add(scope, total, product);
    }
    return total;
}
