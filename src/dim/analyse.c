/* Questions about an expression's make-up that loops and float arithmetic ask. */
#include <math.h>

#include "dim/expr.h"

dim dim_substitute(struct dim_scope *scope, dim d, dim symbol, dim value)
{
    const struct atom *target = is_symbolic(symbol) ? lone_atom(symbol.expr->terms) : NULL;
    if (!target || !poly_contains(d, target))
        return d;
    dim total = dim_of(d.offset);
    for (uint32_t t = 0; t < d.expr->count; t++) {
        dim product = dim_of(d.expr->terms[t].coefficient);
        for (uint32_t i = 0; i < d.expr->terms[t].monomial->degree; i++) {
            const struct atom *atom = d.expr->terms[t].monomial->atoms[i];
            dim factor = atom == target ? value : atom->self;
            if (atom != target && atom->kind != ATOM_SYMBOL) {
                dim a = dim_substitute(scope, atom->a, symbol, value),
                    b = dim_substitute(scope, atom->b, symbol, value);
                factor = (atom->kind == ATOM_DIV ? dim_div : atom->kind == ATOM_MIN ? dim_min : dim_max)(scope, a, b);
            }
            product = dim_mul(scope, product, factor);
        }
        total = dim_add(scope, total, product);
    }
    return total;
}

/* An expression that is 1 or more exactly where d is, without the bounds that play no part in that. */
static dim unclamp(struct dim_scope *scope, dim d)
{
    const struct atom *atom = is_symbolic(d) && d.expr->count == 1 ? lone_atom(d.expr->terms) : NULL;
    if (!atom || (atom->kind != ATOM_MIN && atom->kind != ATOM_MAX))
        return d;
    int64_t factor = d.expr->terms[0].coefficient;
    bool needs_both = (atom->kind == ATOM_MIN) == (factor > 0);
    dim a = unclamp(scope, poly_add(scope, dim_of(d.offset), factor, atom->a));
    dim b = unclamp(scope, poly_add(scope, dim_of(d.offset), factor, atom->b));
    if (!b.expr)
        return (b.offset >= 1) == needs_both ? a : b;
    return (needs_both ? dim_min : dim_max)(scope, a, b);
}

bool dim_flag_margin(struct dim_scope *scope, dim flag, dim *margin)
{
    *margin = unclamp(scope, dim_current(scope, flag));
    return !is_opaque(*margin);
}

bool dim_sqrt(struct dim_scope *scope, dim d, dim *root)
{
    struct factors factors;
    poly_factor(scope, dim_current(scope, d), &factors);
    int64_t side = factors.content < 0 ? 0 : (int64_t)llround(sqrt((double)factors.content));
    if ((__int128)side * side != factors.content || factors.count % 2)
        return false;
    *root = dim_of(side);
    for (size_t i = 0; i < factors.count; i += 2) {
        size_t twin = i + 1;
        while (twin < factors.count && !dim_same(factors.items[twin], factors.items[i]))
            twin++;
        if (twin == factors.count)
            return false;
        factors.items[twin] = factors.items[i + 1];
        *root = dim_mul(scope, *root, factors.items[i]);
    }
    *root = dim_abs(scope, *root);
    return true;
}
