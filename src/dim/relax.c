/* Polynomials with real coefficients that bound an expression: (h + 1) // 2 lies between h / 2 and (h + 1) / 2. */
#include <math.h>

#include "dim/profile.h"

enum { MOST_REAL_TERMS = 64, HIGHEST_DEGREE = 16 };

static const struct real_polynomial lost = {.is_lost = true};

static double *coefficient_in(struct dim_scope *scope, struct real_polynomial *sum, const struct monomial *monomial)
{
    scope_spend(scope, 1 + (int64_t)sum->terms.count / 16);
    for (size_t t = 0; t < sum->terms.count; t++)
        if (sum->terms.items[t].monomial == monomial)
            return &sum->terms.items[t].coefficient;
    struct real_term *term = LIST_PUSH(scope->arena, sum->terms);
    *term = (struct real_term){monomial, 0};
    sum->is_lost |= sum->terms.count > MOST_REAL_TERMS;
    return &term->coefficient;
}

static struct real_polynomial constant(struct dim_scope *scope, double value)
{
    struct real_polynomial result = {0};
    *coefficient_in(scope, &result, NULL) = value;
    return result;
}

static void add_scaled(struct dim_scope *scope, struct real_polynomial *sum, double factor, struct real_polynomial a)
{
    sum->is_lost |= a.is_lost;
    for (size_t t = 0; !sum->is_lost && t < a.terms.count; t++)
        *coefficient_in(scope, sum, a.terms.items[t].monomial) += factor * a.terms.items[t].coefficient;
}

static uint32_t degree_of(const struct monomial *monomial)
{
    return monomial ? monomial->degree : 0;
}

static struct real_polynomial multiply(struct dim_scope *scope, struct real_polynomial a, struct real_polynomial b)
{
    struct real_polynomial product = {.is_lost = a.is_lost || b.is_lost};
    for (size_t i = 0; i < a.terms.count; i++) {
        for (size_t k = 0; !product.is_lost && k < b.terms.count; k++) {
            struct real_term x = a.terms.items[i], y = b.terms.items[k];
            if (degree_of(x.monomial) + degree_of(y.monomial) > HIGHEST_DEGREE)
                return lost;
            dim both = poly_mul(scope, monomial_dim(scope, x.monomial), monomial_dim(scope, y.monomial));
            *coefficient_in(scope, &product, both.expr ? both.expr->terms->monomial : NULL) +=
                x.coefficient * y.coefficient;
        }
    }
    return product;
}

struct real_polynomial polynomial_of(struct dim_scope *scope, dim d)
{
    struct real_polynomial result = constant(scope, (double)d.offset);
    for (uint32_t t = 0; d.expr && t < d.expr->count; t++)
        *LIST_PUSH(scope->arena, result.terms) =
            (struct real_term){d.expr->terms[t].monomial, (double)d.expr->terms[t].coefficient};
    return result;
}

struct bounds {
    struct real_polynomial below, above;
};

static struct bounds bounds_of(struct dim_scope *scope, dim d);

static struct real_polynomial range_end(struct dim_scope *scope, int64_t end)
{
    return is_infinite(end) ? lost : constant(scope, (double)end);
}

static struct bounds quotient_bounds(struct dim_scope *scope, const struct atom *atom)
{
    struct bounds top = bounds_of(scope, atom->a), result = {0};
    struct range divisor = form_range(scope, atom->b);
    if (divisor.low < 1 || (atom->b.expr && form_range(scope, atom->a).low < 0))
        return (struct bounds){lost, lost};
    double share = 1 / (double)divisor.low, least_remainder = 0, most_remainder = (double)divisor.low - 1;
    if (is_stride_quotient(atom))
        least_remainder = most_remainder = (double)(domain_ends(atom->summary.only_symbol->domain).low % divisor.low);
    result.above = constant(scope, -least_remainder * share);
    add_scaled(scope, &result.above, share, top.above);
    result.below = constant(scope, atom->b.expr ? 0 : -most_remainder * share);
    if (!atom->b.expr)
        add_scaled(scope, &result.below, share, top.below);
    return result;
}

/* The one that is the lesser, or the greater, where all symbols are large. */
static struct real_polynomial pick(struct real_polynomial a, struct real_polynomial b, bool greater)
{
    enum { LARGE = 256 };
    double difference = 0;
    if (a.is_lost || b.is_lost)
        return a.is_lost ? b : a;
    for (size_t t = 0; t < a.terms.count; t++)
        difference += a.terms.items[t].coefficient * pow(LARGE, degree_of(a.terms.items[t].monomial));
    for (size_t t = 0; t < b.terms.count; t++)
        difference -= b.terms.items[t].coefficient * pow(LARGE, degree_of(b.terms.items[t].monomial));
    return (difference > 0) == greater ? a : b;
}

/* Term by term. Symbols are never negative, so it is beyond both. */
static struct real_polynomial outermost(struct dim_scope *scope, struct real_polynomial a, struct real_polynomial b,
                                        double (*outer)(double, double))
{
    struct real_polynomial result = {0}, other = {0};
    add_scaled(scope, &result, 1, a);
    add_scaled(scope, &result, 0, b);
    add_scaled(scope, &other, 1, b);
    for (size_t t = 0; t < result.terms.count; t++) {
        struct real_term *term = &result.terms.items[t];
        term->coefficient = outer(term->coefficient, *coefficient_in(scope, &other, term->monomial));
    }
    return result;
}

static struct bounds atom_bounds(struct dim_scope *scope, const struct atom *atom)
{
    struct bounds result;
    if (atom->kind == ATOM_SYMBOL) {
        result.below = result.above = atom->symbol->range.low < 0 ? lost : polynomial_of(scope, atom->self);
    } else if (atom->kind == ATOM_DIV) {
        result = quotient_bounds(scope, atom);
    } else {
        struct bounds a = bounds_of(scope, atom->a), b = bounds_of(scope, atom->b);
        result = atom->kind == ATOM_MIN
                     ? (struct bounds){outermost(scope, a.below, b.below, fmin), pick(a.above, b.above, false)}
                     : (struct bounds){pick(a.below, b.below, true), outermost(scope, a.above, b.above, fmax)};
    }
    struct range range = form_range(scope, atom->self);
    return (struct bounds){result.below.is_lost ? range_end(scope, range.low) : result.below,
                           result.above.is_lost ? range_end(scope, range.high) : result.above};
}

/* For factors that are never negative. A lower bound may be, so the product's is found from how far each factor can
 * fall short of its upper bound. */
static struct bounds product_bounds(struct dim_scope *scope, struct bounds a, struct bounds b)
{
    struct bounds result = {.above = multiply(scope, a.above, b.above)};
    add_scaled(scope, &result.below, 1, multiply(scope, a.below, b.above));
    add_scaled(scope, &result.below, 1, multiply(scope, a.above, b.below));
    add_scaled(scope, &result.below, -1, result.above);
    return result;
}

static struct bounds monomial_bounds(struct dim_scope *scope, const struct monomial *monomial)
{
    struct bounds result = atom_bounds(scope, monomial->atoms[0]);
    for (uint32_t i = 0; monomial->degree > 1 && i < monomial->degree; i++) {
        if (form_range(scope, monomial->atoms[i]->self).low < 0)
            return (struct bounds){lost, lost};
        if (i)
            result = product_bounds(scope, result, atom_bounds(scope, monomial->atoms[i]));
    }
    return result;
}

static struct bounds bounds_of(struct dim_scope *scope, dim d)
{
    struct bounds sum = {constant(scope, (double)d.offset), constant(scope, (double)d.offset)};
    for (uint32_t t = 0; d.expr && t < d.expr->count; t++) {
        double factor = (double)d.expr->terms[t].coefficient;
        struct bounds term = monomial_bounds(scope, d.expr->terms[t].monomial);
        add_scaled(scope, &sum.below, factor, factor > 0 ? term.below : term.above);
        add_scaled(scope, &sum.above, factor, factor > 0 ? term.above : term.below);
    }
    return sum;
}

/* A size such as (a - 2) * (b - 2) has a much closer bound as a product than as the sum that it is stored as. */
struct real_polynomial polynomial_above(struct dim_scope *scope, dim d)
{
    struct factors factors;
    if (!d.expr || d.expr->summary.depth == 0)
        return polynomial_of(scope, d);
    poly_factor(scope, d, &factors);
    struct real_polynomial product = factors.content > 0 ? constant(scope, (double)factors.content) : lost;
    for (size_t i = 0; !product.is_lost && i < factors.count; i++)
        product = form_range(scope, factors.items[i]).low < 0
                      ? lost
                      : multiply(scope, product, bounds_of(scope, factors.items[i]).above);
    return product.is_lost ? bounds_of(scope, d).above : product;
}

/* The least value of large / small, or 0 unless that is a product of symbols. */
static double least_ratio(struct dim_scope *scope, const struct monomial *large, const struct monomial *small)
{
    dim ratio;
    if (degree_of(large) <= degree_of(small) ||
        !poly_divide_exactly(scope, monomial_dim(scope, large), monomial_dim(scope, small), &ratio))
        return 0;
    return (double)form_range(scope, ratio).low;
}

/* What it costs to add `factor` times one monomial and take away the term. */
static double exchange_cost(const struct profile *profile, double factor, const struct monomial *added,
                            struct real_term removed)
{
    double values[MOST_SAMPLES], more[MOST_SAMPLES], less[MOST_SAMPLES];
    profile_evaluate(profile, all_samples(profile), monomial_dim(profile->scope, added), more);
    profile_evaluate(profile, all_samples(profile), monomial_dim(profile->scope, removed.monomial), less);
    scope_spend(profile->scope, MOST_SAMPLES / 2);
    for (size_t s = 0; s < profile->sample_count; s++) {
        const struct sample *sample = &profile->samples[s];
        /* A sample with a weight of its own guards a limit, and the final choice sees to that. */
        values[s] = sample->weight > 1 ? 0 : sample->height + factor * more[s] - removed.coefficient * less[s];
    }
    return profile_excess(profile, values);
}

static const double slight = 0.003;

static void fold_if_slight(const struct profile *profile, struct real_polynomial *polynomial, struct real_term *term)
{
    if (term->coefficient < 0 && exchange_cost(profile, 0, NULL, *term) < slight)
        term->coefficient = 0;
    for (size_t t = 0; term->monomial && term->coefficient > 0 && t < polynomial->terms.count; t++) {
        struct real_term *host = &polynomial->terms.items[t];
        double ratio = host->coefficient > 0 ? least_ratio(profile->scope, host->monomial, term->monomial) : 0;
        if (ratio >= 1 && exchange_cost(profile, term->coefficient / ratio, host->monomial, *term) < slight) {
            host->coefficient += term->coefficient / ratio;
            term->coefficient = 0;
        }
    }
}

/* To four digits, or to a whole number if that costs little. What is within the arithmetic's own error of a round
 * number is that number, and the constant term takes a whole step up to make good for it. */
static void round_up(const struct profile *profile, struct real_term *term)
{
    const double error = 1e-9;
    double unit = pow(10, floor(log10(fabs(term->coefficient))) - 3);
    if (unit < 1 &&
        (!term->monomial || exchange_cost(profile, ceil(term->coefficient), term->monomial, *term) < slight))
        unit = 1;
    double steps = term->coefficient / unit;
    term->coefficient = (term->monomial ? ceil(steps - error * fmin(1, fabs(steps))) : floor(steps + error) + 1) * unit;
}

void polynomial_tidy(const struct profile *profile, struct real_polynomial *polynomial)
{
    for (size_t t = 0; t < polynomial->terms.count; t++)
        fold_if_slight(profile, polynomial, &polynomial->terms.items[t]);
    for (size_t t = 0; t < polynomial->terms.count; t++)
        if (polynomial->terms.items[t].coefficient != 0)
            round_up(profile, &polynomial->terms.items[t]);
}

/* A small coefficient that is not whole becomes a fraction: 9 * n // 1000 + 1. */
static dim term_to_dim(struct dim_scope *scope, struct real_term term)
{
    const double finest = 1e15;
    double coefficient = term.coefficient, divisor = 1;
    if (fabs(coefficient) > LARGEST_EXACT)
        return dim_unknown();
    while (term.monomial && divisor < finest && ceil(coefficient * divisor) > 1.01 * coefficient * divisor &&
           coefficient > 0)
        divisor *= 10;
    dim product = dim_mul_int(scope, monomial_dim(scope, term.monomial), (int64_t)ceil(coefficient * divisor));
    return divisor == 1 ? product : dim_add_int(scope, dim_div(scope, product, dim_of((int64_t)divisor)), 1);
}

dim polynomial_to_dim(struct dim_scope *scope, const struct real_polynomial *polynomial)
{
    dim sum = dim_of(0);
    for (size_t t = 0; t < polynomial->terms.count; t++)
        sum = dim_add(scope, sum, term_to_dim(scope, polynomial->terms.items[t]));
    return sum;
}
