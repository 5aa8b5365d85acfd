/* Brings a form up to date with the facts. Any form of a dim is true, so stopping short only costs simplicity. */
#include "dim/algebra.h"

enum { LONG_SUM = 8 };

static dim replacement_of(struct dim_scope *scope, struct atom *atom)
{
    /* Later facts can turn a replacement back into the atom that it replaces. */
    if (!atom->replaced || atom->resolving)
        return atom->self;
    atom->resolving = true;
    dim result = dim_current(scope, atom->replacement);
    atom->resolving = false;
    return result;
}

dim atom_value(struct dim_scope *scope, enum atom_kind kind, dim a, dim b)
{
    struct atom *atom = atom_intern(scope, kind, a, b);
    return atom ? replacement_of(scope, atom) : dim_unknown();
}

dim atom_rebuilt(struct dim_scope *scope, const struct atom *atom)
{
    dim a = dim_current(scope, atom->a), b = dim_current(scope, atom->b);
    return atom->kind == ATOM_DIV ? form_div(scope, a, b) : form_extreme(scope, atom->kind, a, b);
}

static dim atom_current(struct dim_scope *scope, struct atom *atom)
{
    if (atom->replaced || atom->kind == ATOM_SYMBOL || is_stride_quotient(atom))
        return replacement_of(scope, atom);
    const struct expr *memo = atom->self.expr;
    return memo->current_epoch == scope->epoch ? memo->current : atom_rebuilt(scope, atom);
}

dim use_remainders(struct dim_scope *scope, dim d)
{
    if (!scope->has_remainders || !is_symbolic(d))
        return d;
    struct atom_list atoms = poly_atoms(d);
    for (size_t i = 0; i < atoms.count; i++) {
        const struct atom *atom = atoms.items[i];
        if (!atom->remainder_known)
            continue;
        struct division parts = poly_divide(scope, d, poly_mul(scope, atom->b, atom->self));
        dim multiple = poly_shift(scope, atom->a, -atom->remainder);
        d = poly_add(scope, parts.remainder, 1, poly_mul(scope, parts.quotient, multiple));
    }
    return d;
}

/* Whether it is a polynomial in symbols that no fact has replaced, so that rebuilding would give it back. */
static bool has_only_free_symbols(const struct expr *expr)
{
    for (uint32_t t = 0; t < expr->count; t++) {
        const struct monomial *monomial = expr->terms[t].monomial;
        for (uint32_t i = 0; i < monomial->degree; i++)
            if (monomial->atoms[i]->kind != ATOM_SYMBOL || monomial->atoms[i]->replaced)
                return false;
    }
    return true;
}

static bool has_current_atoms(struct dim_scope *scope, const struct monomial *monomial)
{
    for (uint32_t i = 0; i < monomial->degree; i++)
        if (!dim_same(atom_current(scope, monomial->atoms[i]), monomial->atoms[i]->self))
            return false;
    return true;
}

static dim rebuild(struct dim_scope *scope, const struct expr *expr)
{
    if (has_only_free_symbols(expr))
        return (dim){0, expr};
    /* Adding term by term is quadratic, and a long sum, such as a running total, is mostly up to date. */
    uint32_t kept = 0;
    while (expr->count >= LONG_SUM && kept < expr->count && has_current_atoms(scope, expr->terms[kept].monomial))
        kept++;
    dim total = expr_intern(scope, expr->terms, kept, 0);
    for (uint32_t t = kept; t < expr->count; t++) {
        dim product = dim_of(1);
        for (uint32_t i = 0; i < expr->terms[t].monomial->degree; i++)
            product = poly_mul(scope, product, atom_current(scope, expr->terms[t].monomial->atoms[i]));
        total = poly_add(scope, total, expr->terms[t].coefficient, product);
    }
    return use_remainders(scope, total);
}

static __attribute__((noinline)) void update(struct dim_scope *scope, struct expr *expr)
{
    struct dim_flags flags = dim_save_flags(scope);
    scope_spend(scope, 1 + expr->count * expr->terms->monomial->degree);
    scope->nesting++;
    dim result = rebuild(scope, expr);
    scope->nesting--;
    dim_restore_flags(scope, flags);
    expr->current = has_no_form(result) ? (dim){0, expr} : result;
    expr->current_epoch = scope->epoch;
}

dim dim_current(struct dim_scope *scope, dim d)
{
    if (!d.expr)
        return d;
    if (!d.expr->count)
        return dim_unknown();
    if (scope->epoch == FIRST_EPOCH)
        return d;
    if (d.expr->current_epoch != scope->epoch) {
        if (scope->nesting >= MAX_NESTING)
            return d;
        update(scope, writable_expr(d));
    }
    dim result = d.expr->current;
    return __builtin_add_overflow(result.offset, d.offset, &result.offset) ? d : result;
}
