/* What the files behind dim/peak.h share. They work in doubles, which hold every whole number up to 2^53.
 *
 * With symbols, the total at each moment is a polynomial, and the peak is the greatest of thousands of them. Most never
 * come out on top, and are dropped. The rest are merged, term by term and upwards, into a few pieces. Sample points
 * only choose which to merge: the result is a bound at every size, whatever they are. */
#ifndef SHAPED_DIM_PROFILE_H
#define SHAPED_DIM_PROFILE_H

#include "dim/algebra.h"
#include "dim/peak.h"

enum { MOST_PROFILE_SYMBOLS = 16, MOST_SAMPLES = 49, MOST_PIECES = 3, PROFILE_LANES = 8 };
#define LARGEST_EXACT 9007199254740992.0

/* A value for each of the profile's symbols. */
struct point {
    double values[MOST_PROFILE_SYMBOLS];
};

struct sample {
    struct point point;
    double height; /* what a bound should not exceed there */
    double weight;
};

struct sample_list {
    const struct sample *items;
    size_t count;
};

struct lanes {
    double of_lane[PROFILE_LANES];
};

/* A span's size starts or stops counting. */
struct change {
    uint32_t size; /* the index of its expression */
    int sign;
    double offset;
};

struct profile {
    struct dim_scope *scope;
    struct symbol *symbols[MOST_PROFILE_SYMBOLS];
    size_t symbol_count;
    LIST(dim) sizes;      /* the distinct expressions, without offsets. The first is 0 */
    struct lanes *values; /* room for the values of each at a few samples */
    /* Those that take effect at moment m are from starts[m] to starts[m + 1]. */
    struct change *changes;
    uint32_t *starts, moment_count;
    struct sample samples[MOST_SAMPLES];
    size_t sample_count;
};

/* A sum of monomials with real coefficients. The monomial of the constant term is NULL. */
struct real_term {
    const struct monomial *monomial;
    double coefficient;
};

struct real_polynomial {
    LIST(struct real_term) terms;
    bool is_lost; /* there is none */
};

/* fmax and fmin are calls, since they look out for NaN. */
static inline double greater(double a, double b)
{
    return b > a ? b : a;
}

static inline double lesser(double a, double b)
{
    return b < a ? b : a;
}

static inline struct sample_list all_samples(const struct profile *profile)
{
    return (struct sample_list){profile->samples, profile->sample_count};
}

/* profile.c */

/* False if it has too many symbols. */
bool profile_init(struct profile *profile, struct dim_scope *scope, const struct span *spans, size_t count,
                  uint32_t moment_count);
/* `values` gets one for each sample. */
void profile_evaluate(const struct profile *profile, struct sample_list samples, dim d, double *values);
/* Sets each sample's height to the exact peak at its point. For a lone sample, returns when that is reached. */
uint32_t profile_measure(const struct profile *profile, struct sample *samples, size_t count);
/* How far these values, one for each sample, are above the samples' heights: 0.01 for about 1%. */
double profile_excess(const struct profile *profile, const double *values);

/* envelope.c */

/* bounds[k - 1] gets k polynomials, the greatest of which is never below the peak, for each k up to the number that is
 * returned. `sizes` has an upper bound for each of the profile's. 0 if they have too many terms. */
size_t find_envelopes(const struct profile *profile, const struct real_polynomial *sizes,
                      struct real_polynomial bounds[MOST_PIECES][MOST_PIECES]);

/* formula.c */

struct formula {
    dim bound; /* dim_unknown() if none is found */
    struct text text;
    double badness;
};
struct formula find_formula(const struct profile *profile);

/* relax.c */

struct real_polynomial polynomial_of(struct dim_scope *scope, dim d);
/* A polynomial in the bare symbols, with no division, min or max, that is never below `d`. */
struct real_polynomial polynomial_above(struct dim_scope *scope, dim d);
/* For a polynomial in the bare symbols: rounds it up, and folds the terms that hardly count into those that do. */
void polynomial_tidy(const struct profile *profile, struct real_polynomial *polynomial);
/* An expression that is never below the polynomial, and is equal to it if its coefficients are whole. */
dim polynomial_to_dim(struct dim_scope *scope, const struct real_polynomial *polynomial);

static inline dim monomial_dim(struct dim_scope *scope, const struct monomial *monomial)
{
    return monomial ? poly_term(scope, (struct term){1, monomial}) : dim_of(1);
}

#endif
