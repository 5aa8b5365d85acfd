/* Sums of products, with atoms as the variables. */
#include "dim/algebra.h"

/* A polynomial being built. A NULL monomial stands for 1. */
struct sum {
    struct dim_scope *scope;
    int64_t offset;
    uint32_t count;
    bool failed;
    struct term terms[MAX_TERMS];
};

static void sum_start(struct sum *sum, struct dim_scope *scope, dim first)
{
    sum->scope = scope;
    sum->offset = first.offset;
    sum->count = first.expr ? first.expr->count : 0;
    sum->failed = has_no_form(first);
    for (uint32_t t = 0; t < sum->count; t++)
        sum->terms[t] = first.expr->terms[t];
}

static dim sum_finish(const struct sum *sum)
{
    return sum->failed ? dim_unknown() : expr_intern(sum->scope, sum->terms, sum->count, sum->offset);
}

static inline bool precedes(const struct monomial *a, const struct monomial *b)
{
    if (a->order != b->order || a == b)
        return a->order < b->order;
    uint32_t i = 0;
    while (a->atoms[i] == b->atoms[i])
        i++;
    return a->atoms[i]->id < b->atoms[i]->id;
}

/* a + factor * b. A subtraction is kept apart, since the least int64 cannot be negated. */
static bool overflows(int64_t a, int64_t factor, int64_t b, int64_t *result)
{
    if (factor == -1)
        return __builtin_sub_overflow(a, b, result);
    return __builtin_mul_overflow(factor, b, result) || __builtin_add_overflow(a, *result, result);
}

static void sum_remove(struct sum *sum, uint32_t at)
{
    if (at < --sum->count)
        memmove(&sum->terms[at], &sum->terms[at + 1], (sum->count - at) * sizeof *sum->terms);
}

static inline void sum_add(struct sum *sum, int64_t factor, struct term term)
{
    if (!term.monomial) {
        if (overflows(sum->offset, factor, term.coefficient, &sum->offset))
            sum->scope->overflow = sum->failed = true;
        return;
    }
    uint32_t at = sum->count;
    while (at > 0 && !precedes(sum->terms[at - 1].monomial, term.monomial))
        at--;
    bool present = at < sum->count && sum->terms[at].monomial == term.monomial;
    int64_t total;
    /* Coefficients stay clear of INT64_MIN, so that they can be negated. */
    if (overflows(present ? sum->terms[at].coefficient : 0, factor, term.coefficient, &total) || total == INT64_MIN) {
        sum->scope->overflow = sum->failed = true;
    } else if (present && total) {
        sum->terms[at].coefficient = total;
    } else if (present) {
        sum_remove(sum, at);
    } else if (total && sum->count == MAX_TERMS) {
        sum->scope->gave_up = sum->failed = true;
    } else if (total) {
        if (at < sum->count)
            memmove(&sum->terms[at + 1], &sum->terms[at], (sum->count - at) * sizeof term);
        sum->terms[at] = (struct term){total, term.monomial};
        sum->count++;
    }
}

/* Counts the offset as a last term. */
static uint32_t term_count(dim d)
{
    return (d.expr ? d.expr->count : 0) + (d.offset != 0);
}

static struct term term_at(dim d, uint32_t index)
{
    return d.expr && index < d.expr->count ? d.expr->terms[index] : (struct term){d.offset, NULL};
}

/* NULL if its degree would be too high. */
static const struct monomial *monomial_product(struct dim_scope *scope, const struct monomial *a,
                                               const struct monomial *b)
{
    if (a->degree + b->degree > MAX_DEGREE)
        return NULL;
    struct atom *atoms[MAX_DEGREE];
    uint32_t i = 0, j = 0;
    while (i < a->degree || j < b->degree) {
        if (j == b->degree || (i < a->degree && a->atoms[i]->id < b->atoms[j]->id)) {
            atoms[i + j] = a->atoms[i];
            i++;
        } else {
            atoms[i + j] = b->atoms[j];
            j++;
        }
    }
    return monomial_intern(scope, atoms, i + j);
}

/* Adds `multiplier` times d. */
static void sum_add_product(struct sum *sum, struct term multiplier, dim d)
{
    scope_spend(sum->scope, term_count(d) * (1 + sum->count / 16));
    for (uint32_t t = 0, count = d.expr ? d.expr->count : 0; t < count && !sum->failed; t++) {
        struct term term = d.expr->terms[t];
        if (multiplier.monomial)
            term.monomial = monomial_product(sum->scope, multiplier.monomial, term.monomial);
        if (term.monomial)
            sum_add(sum, multiplier.coefficient, term);
        else
            sum->scope->gave_up = sum->failed = true;
    }
    if (d.offset && !sum->failed)
        sum_add(sum, multiplier.coefficient, (struct term){d.offset, multiplier.monomial});
}

static __attribute__((noinline)) dim add_terms(struct dim_scope *scope, dim a, int64_t factor, dim b)
{
    struct sum sum;
    sum_start(&sum, scope, a);
    sum_add_product(&sum, (struct term){factor, NULL}, b);
    dim total = sum_finish(&sum);
    if (!a.expr && factor == -1 && is_symbolic(total)) {
        writable_expr(b)->opposite = total.expr;
        writable_expr(total)->opposite = b.expr;
    }
    return total;
}

dim poly_add(struct dim_scope *scope, dim a, int64_t factor, dim b)
{
    if (has_no_form(a) || has_no_form(b))
        return dim_unknown();
    /* Mostly the sum's terms are known, and only its offset is new. */
    dim total;
    if (!b.expr)
        total.expr = a.expr;
    else if (!a.expr && (factor == 1 || (factor == -1 && b.expr->opposite)))
        total.expr = factor == 1 ? b.expr : b.expr->opposite;
    else if (a.expr == b.expr && factor == -1)
        total.expr = NULL;
    else
        return add_terms(scope, a, factor, b);
    if (!overflows(a.offset, factor, b.offset, &total.offset))
        return total;
    scope->overflow = true;
    return dim_unknown();
}

dim poly_mul(struct dim_scope *scope, dim a, dim b)
{
    if (dim_is(a, 0) || dim_is(b, 0))
        return dim_of(0);
    if (!a.expr || !b.expr)
        return a.expr ? poly_scale(scope, a, b.offset) : poly_scale(scope, b, a.offset);
    if (has_no_form(a) || has_no_form(b))
        return dim_unknown();
    struct sum sum;
    sum_start(&sum, scope, dim_of(0));
    for (uint32_t t = 0; t < term_count(a) && !sum.failed; t++)
        sum_add_product(&sum, term_at(a, t), b);
    return sum_finish(&sum);
}

dim poly_term(struct dim_scope *scope, struct term term)
{
    return expr_intern(scope, &term, 1, 0);
}

dim poly_reduce(struct dim_scope *scope, dim d, int64_t divisor)
{
    if (divisor <= 1)
        return d;
    struct sum sum;
    sum_start(&sum, scope, d);
    for (uint32_t t = 0; t < sum.count; t++)
        sum.terms[t].coefficient /= divisor;
    sum.offset = floor_div(sum.offset, divisor);
    return sum_finish(&sum);
}

static bool divide_term(struct dim_scope *scope, struct term term, struct term divisor, struct term *quotient)
{
    if (term.coefficient == INT64_MIN || (divisor.coefficient != 1 && term.coefficient % divisor.coefficient))
        return false;
    *quotient = term;
    if (divisor.coefficient != 1)
        quotient->coefficient /= divisor.coefficient;
    if (!divisor.monomial || !term.monomial)
        return !divisor.monomial;
    struct atom *left[MAX_DEGREE];
    uint32_t kept = 0, taken = 0;
    for (uint32_t i = 0; i < term.monomial->degree; i++) {
        if (taken < divisor.monomial->degree && term.monomial->atoms[i] == divisor.monomial->atoms[taken])
            taken++;
        else
            left[kept++] = term.monomial->atoms[i];
    }
    if (taken < divisor.monomial->degree)
        return false;
    quotient->monomial = kept ? monomial_intern(scope, left, kept) : NULL;
    return true;
}

struct division poly_divide(struct dim_scope *scope, dim d, dim divisor)
{
    struct division nothing = {dim_of(0), d};
    if (has_no_form(d) || has_no_form(divisor) || dim_is(divisor, 0))
        return nothing;
    struct dim_flags flags = dim_save_flags(scope);
    struct sum quotient, rest;
    scope_spend(scope, d.expr ? 1 + d.expr->count * d.expr->terms->monomial->degree / 8 : 0);
    sum_start(&quotient, scope, dim_of(0));
    sum_start(&rest, scope, d);
    /* Each step cancels a term and adds only later ones, so the terms before `at` are final. */
    for (uint32_t at = 0; at <= rest.count && !rest.failed && !quotient.failed;) {
        struct term term = at < rest.count ? rest.terms[at] : (struct term){rest.offset, NULL}, part;
        if (!term.coefficient || !divide_term(scope, term, term_at(divisor, 0), &part)) {
            at++;
            continue;
        }
        sum_add(&quotient, 1, part);
        if (term_count(divisor) == 1 && at < rest.count)
            sum_remove(&rest, at);
        else
            sum_add_product(&rest, (struct term){-part.coefficient, part.monomial}, divisor);
    }
    if (!quotient.count && !quotient.offset && !quotient.failed)
        return nothing;
    struct division result = {sum_finish(&quotient), sum_finish(&rest)};
    dim_restore_flags(scope, flags);
    return has_no_form(result.quotient) || has_no_form(result.remainder) ? nothing : result;
}

bool poly_divide_exactly(struct dim_scope *scope, dim d, dim divisor, dim *quotient)
{
    struct division division = poly_divide(scope, d, divisor);
    *quotient = division.quotient;
    return dim_is(division.remainder, 0);
}

static void list_atom(struct atom_list *list, struct atom *atom)
{
    size_t at = 0;
    while (at < list->count && list->items[at]->id > atom->id)
        at++;
    if (list->count == MAX_LISTED_ATOMS || (at < list->count && list->items[at] == atom))
        return;
    for (list->count++; at < list->count; at++) {
        struct atom *next = at + 1 < list->count ? list->items[at] : NULL;
        list->items[at] = atom;
        atom = next;
    }
}

struct atom_list poly_atoms(dim d)
{
    struct atom_list list;
    list.count = 0;
    for (uint32_t t = 0; d.expr && t < d.expr->count; t++)
        for (uint32_t i = 0; i < d.expr->terms[t].monomial->degree; i++)
            list_atom(&list, d.expr->terms[t].monomial->atoms[i]);
    return list;
}

bool poly_contains(dim d, const struct atom *atom)
{
    if (!is_symbolic(d) || (atom->summary.atoms & ~d.expr->summary.atoms))
        return false;
    for (uint32_t t = 0; t < d.expr->count; t++) {
        const struct monomial *monomial = d.expr->terms[t].monomial;
        for (uint32_t i = 0; i < monomial->degree; i++) {
            const struct atom *part = monomial->atoms[i];
            if (part == atom || poly_contains(part->a, atom) || poly_contains(part->b, atom))
                return true;
        }
    }
    return false;
}

uint32_t poly_degree_in(dim d, const struct atom *atom)
{
    uint32_t highest = 0;
    for (uint32_t t = 0; d.expr && t < d.expr->count; t++) {
        uint32_t power = 0;
        for (uint32_t i = 0; i < d.expr->terms[t].monomial->degree; i++)
            power += d.expr->terms[t].monomial->atoms[i] == atom;
        highest = power > highest ? power : highest;
    }
    return highest;
}

bool poly_any_symbol(dim d, symbol_test *test, void *context)
{
    for (uint32_t t = 0; is_symbolic(d) && t < d.expr->count; t++) {
        const struct monomial *monomial = d.expr->terms[t].monomial;
        for (uint32_t i = 0; i < monomial->degree; i++) {
            const struct atom *atom = monomial->atoms[i];
            if (atom->kind == ATOM_SYMBOL
                    ? test(context, atom->symbol)
                    : poly_any_symbol(atom->a, test, context) || poly_any_symbol(atom->b, test, context))
                return true;
        }
    }
    return false;
}
