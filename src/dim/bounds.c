/* Ranges of expressions, and proofs that go beyond them. */
#include "dim/facts.h"

enum { PROOF_STEPS = 200, SHORT_PROOF_STEPS = 8, FACTS_TRIED = 8 };

static const struct range anything = {INT64_MIN, INT64_MAX};

static struct range range_product(struct range a, struct range b)
{
    if (a.low == a.high && b.low <= b.high && a.low < 0)
        return (struct range){bound_mul(a.low, b.high), bound_mul(a.low, b.low)};
    if (0 <= a.low && a.low <= a.high && 0 <= b.low && b.low <= b.high)
        return (struct range){bound_mul(a.low, b.low), bound_mul(a.high, b.high)};
    int64_t corners[] = {bound_mul(a.low, b.low), bound_mul(a.low, b.high), bound_mul(a.high, b.low),
                         bound_mul(a.high, b.high)};
    return (struct range){int_min(int_min(corners[0], corners[1]), int_min(corners[2], corners[3])),
                          int_max(int_max(corners[0], corners[1]), int_max(corners[2], corners[3]))};
}

static struct range range_quotient(struct range a, struct range b)
{
    if (b.low < 0)
        return anything;
    /* Where a division has a value, its divisor is not 0. */
    b = (struct range){int_max(b.low, 1), int_max(b.high, 1)};
    return (struct range){bound_div(a.low, a.low < 0 ? b.low : b.high, INT64_MIN),
                          bound_div(a.high, a.high < 0 ? b.high : b.low, INT64_MAX)};
}

static struct range range_meet(struct range a, struct range b)
{
    return (struct range){int_max(a.low, b.low), int_min(a.high, b.high)};
}

static struct range atom_range(struct dim_scope *scope, const struct atom *atom)
{
    if (atom->kind == ATOM_SYMBOL)
        return atom->symbol->range;
    struct range a = form_range(scope, atom->a), b = form_range(scope, atom->b);
    if (atom->kind == ATOM_DIV)
        return range_quotient(a, b);
    if (atom->kind == ATOM_MIN)
        return (struct range){int_min(a.low, b.low), int_min(a.high, b.high)};
    if (atom->a.expr && atom->b.expr && a.low < 0 && b.low < 0) {
        /* The larger of x and -x is not negative, whatever their ranges. */
        struct dim_flags flags = dim_save_flags(scope);
        dim sum = poly_add(scope, atom->a, 1, atom->b);
        dim_restore_flags(scope, flags);
        if (!sum.expr)
            a.low = int_max(a.low, floor_div(sum.offset, 2));
    }
    return (struct range){int_max(a.low, b.low), int_max(a.high, b.high)};
}

static struct range interval_of(struct dim_scope *scope, const struct expr *expr)
{
    const struct atom *first = expr->terms->monomial->atoms[0];
    if (first->self.expr == expr)
        return atom_range(scope, first);
    struct range total = {0, 0};
    for (uint32_t t = 0; t < expr->count; t++) {
        const struct term *term = &expr->terms[t];
        struct range product = {term->coefficient, term->coefficient};
        for (uint32_t i = 0; i < term->monomial->degree; i++)
            product = range_product(product, form_range(scope, term->monomial->atoms[i]->self));
        /* A constraint may bound the product as a whole. */
        if (term->monomial->degree > 1 && (expr->summary.symbols & scope->related_symbols)) {
            struct range required = poly_term(scope, (struct term){1, term->monomial}).expr->required_range;
            product =
                range_meet(product, range_product(required, (struct range){term->coefficient, term->coefficient}));
        }
        total = (struct range){bound_add(total.low, product.low, INT64_MIN),
                               bound_add(total.high, product.high, INT64_MAX)};
    }
    return total;
}

static __attribute__((noinline)) void update_range(struct dim_scope *scope, struct expr *expr)
{
    scope_spend(scope, 1 + expr->count * expr->terms->monomial->degree / 2);
    struct range range = interval_of(scope, expr), swept;
    const struct atom *only = expr->count == 1 ? lone_atom(expr->terms) : NULL;
    bool exact = expr->summary.never_falls;
    if (only && (only->self.expr != expr || !only->b.expr))
        exact |= only->self.expr != expr ? only->self.expr->range_exact : only->a.expr && only->a.expr->range_exact;
    if (!exact && expr->summary.only_symbol && (exact = sweep_range(scope, (dim){0, expr}, &swept)))
        range = range_meet(range, swept);
    expr->range = range_meet(range, expr->required_range);
    expr->range_exact = exact;
    expr->range_epoch = scope->epoch;
}

struct range form_range(struct dim_scope *scope, dim d)
{
    if (!is_symbolic(d))
        return d.expr ? anything : (struct range){d.offset, d.offset};
    if (d.expr->range_epoch != scope->epoch)
        update_range(scope, writable_expr(d));
    struct range range = d.expr->range;
    if (!d.offset)
        return range;
    /* An offset at an end of int64 is a number, not an infinity. */
    if (is_infinite(d.offset))
        return anything;
    return (struct range){bound_add(range.low, d.offset, INT64_MIN), bound_add(range.high, d.offset, INT64_MAX)};
}

struct proof {
    struct dim_scope *scope;
    int steps;
};

static bool prove(struct proof *proof, dim d);

/* `parts` is d divided by one of its atoms. Proves d with `value` in that atom's place. */
static bool prove_with(struct proof *proof, struct division parts, dim value)
{
    return prove(proof, poly_add(proof->scope, parts.remainder, 1, poly_mul(proof->scope, parts.quotient, value)));
}

/* b * (a // b) lies from a - b + 1 to a. */
static bool prove_past_division(struct proof *proof, const struct atom *atom, struct division parts, bool rises)
{
    struct dim_scope *scope = proof->scope;
    if (is_stride_quotient(atom) || form_range(scope, atom->b).low < 1)
        return false;
    dim slack = poly_shift(scope, atom->b, -1);
    dim multiple = rises ? poly_add(scope, atom->a, -1, slack) : atom->a;
    dim share;
    if (poly_divide_exactly(scope, parts.quotient, atom->b, &share))
        return prove_with(proof, (struct division){share, parts.remainder}, multiple);
    parts.remainder = poly_add(scope, slack, 1, poly_mul(scope, parts.remainder, atom->b));
    return prove_with(proof, parts, multiple);
}

/* Replaces one atom by something simpler that can only make d smaller. */
static bool prove_past_atom(struct proof *proof, dim d, const struct atom *atom)
{
    struct division parts = poly_divide(proof->scope, d, atom->self);
    bool rises = prove(proof, parts.quotient);
    bool falls = !rises && prove(proof, poly_scale(proof->scope, parts.quotient, -1));
    if (atom->kind == ATOM_MIN || atom->kind == ATOM_MAX) {
        bool either = atom->kind == ATOM_MAX ? rises : falls, first = prove_with(proof, parts, atom->a);
        if (first ? either || prove_with(proof, parts, atom->b) : either && prove_with(proof, parts, atom->b))
            return true;
    }
    if (!rises && !falls)
        return false;
    if (atom->kind == ATOM_DIV && prove_past_division(proof, atom, parts, rises))
        return true;
    struct range range = form_range(proof->scope, atom->self);
    int64_t end = rises ? range.low : range.high;
    return !is_infinite(end) && prove_with(proof, parts, dim_of(end));
}

/* A multiple of `fact` that cancels a term of `d`, or 1. */
static int64_t cancelling_multiple(dim d, dim fact)
{
    for (uint32_t i = 0; i < fact.expr->count; i++) {
        for (uint32_t j = 0; j < d.expr->count; j++) {
            const struct term *a = &fact.expr->terms[i], *b = &d.expr->terms[j];
            if (a->monomial == b->monomial && b->coefficient > INT64_MIN && b->coefficient / a->coefficient > 1)
                return b->coefficient / a->coefficient;
        }
    }
    return 1;
}

static bool follows_from_clause(struct dim_scope *scope, dim d)
{
    int tried = 0;
    for (size_t i = scope->clauses.count; i-- > first_recent_clause(scope) && tried < FACTS_TRIED;) {
        const struct clause *clause = &scope->clauses.items[i];
        if (clause->count != 1 || clause->absorbed_by || clause->literals->kind != AT_LEAST_ZERO ||
            !(clause->symbols & symbols_of(d)))
            continue;
        tried++;
        dim fact = clause->literals->value;
        int64_t multiple = cancelling_multiple(d, fact);
        if (form_range(scope, poly_add(scope, d, -1, fact)).low >= 0 ||
            (multiple > 1 && form_range(scope, poly_add(scope, d, -multiple, fact)).low >= 0))
            return true;
    }
    return false;
}

static bool search(struct proof *proof, dim d)
{
    struct dim_scope *scope = proof->scope;
    /* Only a constraint between symbols can rule out the ends of an exact range. */
    bool related = symbols_of(d) & scope->related_symbols;
    if ((!related && d.expr->range_exact) || sample_defeats_proof(scope, d))
        return false;
    if (related && follows_from_clause(scope, d))
        return true;
    struct atom_list atoms = poly_atoms(d);
    for (size_t i = 0; i < atoms.count && proof->steps > 0; i++) {
        const struct atom *atom = atoms.items[i];
        /* A symbol that is only added is already as good as its range. */
        if ((atom->kind != ATOM_SYMBOL || d.expr->terms[0].monomial->degree > 1) && prove_past_atom(proof, d, atom))
            return true;
    }
    return false;
}

static bool prove(struct proof *proof, dim d)
{
    struct dim_scope *scope = proof->scope;
    if (!is_symbolic(d))
        return !d.expr && d.offset >= 0;
    d = poly_reduce(scope, d, poly_content(d));
    struct range range = form_range(scope, d);
    struct expr *expr = writable_expr(d);
    if (range.low >= 0 || range.high < 0 || d.offset == INT64_MIN)
        return range.low >= 0;
    if ((expr->unproved_epoch == scope->epoch && d.offset <= expr->unproved_offset) || proof->steps <= 0 ||
        scope->nesting >= MAX_NESTING || !scope_afford(scope, 8 + expr->summary.size))
        return false;
    bool is_first = proof->steps-- == PROOF_STEPS;
    /* New facts seldom help a search that has lost its way, so neither its failure nor its success is found twice. */
    if (is_first && d.offset <= expr->hard_offset)
        proof->steps = SHORT_PROOF_STEPS;
    scope->nesting++;
    bool proved = search(proof, d);
    scope->nesting--;
    if (is_first && proof->steps <= 0 && proved)
        SET_FACT(scope, expr->required_range.low, -d.offset);
    else if (is_first && proof->steps <= 0)
        expr->hard_offset = int_max(expr->hard_offset, d.offset);
    if (proved) {
        expr->range.low = -d.offset;
    } else if (proof->steps > 0 || is_first) {
        expr->unproved_epoch = scope->epoch;
        expr->unproved_offset = d.offset;
    }
    return proved;
}

bool prove_nonnegative(struct dim_scope *scope, dim d)
{
    struct dim_flags flags = dim_save_flags(scope);
    bool proved = prove(&(struct proof){scope, PROOF_STEPS}, d);
    dim_restore_flags(scope, flags);
    return proved;
}
