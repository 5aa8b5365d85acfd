/* Finds the first size at which a floating-point value and its ideal round to different whole numbers.
 *
 * An edge is where the rounded result changes: a whole number, or a half. The two can differ only where the ideal is
 * within the error of an edge. Its distance from an edge repeats with a period, so the sizes fall into lanes, one for
 * each distance. Lanes are tried nearest first, each from the size at which the error could reach that far. */
#include <assert.h>
#include <math.h>
#include <stdlib.h>

#include "dim/integer.h"
#include "shape/real_formula.h"
#include "shape/real_number.h"

enum { MOST_TRIES = 20000, FIRST_SIZES = 16 };

/* The value at one size, and the sign and exponent of each step's result. */
struct sample {
    double value;
    int16_t exponents[MAX_STEPS];
};

/* The search goes outwards from 0: a `count` stands for the size `direction * count`. */
struct search {
    const struct real_formula *formula;
    enum rounding rounding;
    int64_t direction;
    int64_t end; /* the least count that is not known to agree */
    int tries;
};

static double run_steps(const struct real_formula *f, int64_t size, struct sample *sample)
{
    if (f->steps == 0)
        return (double)size;
    double left = f->left.formula ? run_steps(f->left.formula, size, sample) : f->left.number;
    double right = f->right.formula ? run_steps(f->right.formula, size, sample) : f->right.number;
    double number = 0;
    number_apply(f->op, left, right, &number);
    number = number_in_dtype(number, f->dtype);
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    sample->exponents[f->steps - 1] = (int16_t)(bits >> 52);
    return number;
}

static struct sample sample_at(const struct real_formula *formula, int64_t size)
{
    struct sample sample = {0};
    sample.value = run_steps(formula, size, &sample);
    return sample;
}

double line_evaluate(const struct real_formula *formula, int64_t size)
{
    return sample_at(formula, size).value;
}

static int64_t ideal_rounded(struct line line, int64_t size, enum rounding rounding)
{
    int64_t numerator = line.slope * size + line.intercept, whole = floor_div(numerator, line.denominator);
    int64_t rest = numerator - whole * line.denominator;
    if (rounding == ROUND_TO_EVEN)
        return whole + (2 * rest + (whole & 1) > line.denominator);
    return whole + (rest > 0 && (rounding == ROUND_UP || (rounding == ROUND_TO_ZERO && whole < 0)));
}

static bool agrees_at(struct search *search, int64_t count, struct sample *sample)
{
    int64_t size = search->direction * count;
    search->tries++;
    *sample = sample_at(search->formula, size);
    double whole = number_rounded(sample->value, search->rounding);
    return fabs(whole) < 0x1p62 && (int64_t)whole == ideal_rounded(search->formula->ideal, size, search->rounding);
}

/* How many strides from `count`, which agrees, surely agree too. While no exponent changes, a steady value rounds the
 * same fraction plus an error that drifts one way, so whatever lies between two sizes that agree also agrees. */
static int64_t strides_that_agree(struct search *search, int64_t count, const struct sample *first, int64_t stride)
{
    struct range steady = search->formula->accuracy.steady;
    int64_t size = search->direction * count;
    if (size < steady.low || size > steady.high)
        return 0;
    int64_t last = int_min(search->end - 1, search->direction > 0 ? steady.high : -steady.low);
    int64_t good = 0, bad = (last - count) / stride + 1;
    while (bad - good > 1) {
        int64_t middle = good + (bad - good) / 2;
        struct sample sample;
        bool alike = agrees_at(search, count + middle * stride, &sample) &&
                     memcmp(sample.exponents, first->exponents, sizeof sample.exponents) == 0;
        *(alike ? &good : &bad) = middle;
    }
    return good;
}

static void search_lane(struct search *search, int64_t count, int64_t stride)
{
    struct sample sample;
    while (count < search->end && search->tries < MOST_TRIES && agrees_at(search, count, &sample))
        count += (strides_that_agree(search, count, &sample, stride) + 1) * stride;
    search->end = int_min(search->end, count);
}

/* The x from 0 with number * x % modulus == 1. The two have no common factor. */
static int64_t inverse_of(int64_t number, int64_t modulus)
{
    assert(modulus > 0);
    int64_t rests[] = {modulus, floor_mod(number, modulus)}, factors[] = {0, 1};
    for (int i = 0; rests[!i] != 0; i = !i) {
        int64_t quotient = rests[i] / rests[!i];
        rests[i] -= quotient * rests[!i];
        factors[i] -= quotient * factors[!i];
    }
    return floor_mod(factors[rests[0] == 0], modulus);
}

/* The least count, from `start` on, at which the error may be as large as `distance`. */
static int64_t first_in_reach(const struct search *search, int64_t start, double distance)
{
    const struct accuracy *accuracy = &search->formula->accuracy;
    if (distance <= accuracy->fixed_error)
        return start;
    return int_max(start, (int64_t)fmin((distance - accuracy->fixed_error) / accuracy->error_per_size, 0x1p30));
}

static void search_from(struct search *search, int64_t start)
{
    /* The ideal is (slope * count + intercept) % unit units past an edge. */
    struct line line = search->formula->ideal;
    bool halves = search->rounding == ROUND_TO_EVEN;
    int64_t unit = line.denominator << halves, slope = search->direction * line.slope * (1 + halves);
    int64_t intercept = halves ? 2 * line.intercept + line.denominator : line.intercept;
    int64_t spacing = int_gcd(slope, unit), period = unit / spacing, inverse = inverse_of(slope / spacing, period);
    int64_t above = floor_mod(intercept, spacing), below = above - spacing;
    for (int64_t lane = 0; lane < period; lane++, search->tries++) {
        int64_t distance = above <= -below ? above : below;
        *(distance < 0 ? &below : &above) += distance < 0 ? -spacing : spacing;
        int64_t from = first_in_reach(search, start, (double)llabs(distance) / (double)unit);
        if (search->tries >= MOST_TRIES)
            search->end = int_min(search->end, from);
        if (from >= search->end)
            return;
        uint64_t member = (uint64_t)floor_mod((distance - intercept) / spacing, period) * (uint64_t)inverse;
        int64_t first = from + floor_mod((int64_t)(member % (uint64_t)period) - from, period);
        /* A half goes to the even side, so odd and even whole parts are two lanes. */
        for (int parity = 0; parity <= halves; parity++)
            search_lane(search, first + parity * period, period << halves);
    }
}

/* The greatest count up to `last` with none that differs from `first` to it. */
static int64_t last_agreeing(struct guard *guard, const struct real_formula *formula, enum rounding rounding,
                             int64_t direction, int64_t first, int64_t last)
{
    struct search search = {formula, rounding, direction};
    struct range exact = formula->accuracy.exact;
    if (direction * first >= exact.low && direction * first <= exact.high)
        first = (direction > 0 ? exact.high : -exact.low) + 1;
    /* Most values that stop being exact differ within a few sizes, often in a lane that would be tried late. */
    struct sample sample;
    for (int64_t count = first; count < first + FIRST_SIZES && count <= last; count++)
        if (!agrees_at(&search, count, &sample))
            return count - 1;
    search.tries = 0;
    /* In stretches that double, so that one lane does not spend every try far beyond where another differs. */
    search.end = int_min(first, last + 1);
    while (search.end == first && first <= last) {
        int64_t start = first;
        search.end = first = int_min(2 * start + 64, last + 1);
        search_from(&search, start);
    }
    guard_spend(guard, (uint64_t)search.tries * (uint64_t)(2 + formula->steps) / 2);
    return search.end - 1;
}

struct range line_agreeing_sizes(struct guard *guard, const struct real_formula *formula, enum rounding rounding,
                                 struct range sizes)
{
    struct range agreeing = sizes;
    if (sizes.high >= 0)
        agreeing.high = last_agreeing(guard, formula, rounding, 1, int_max(sizes.low, 0), sizes.high);
    if (sizes.low < 0)
        agreeing.low = -last_agreeing(guard, formula, rounding, -1, int_max(-sizes.high, 1), -sizes.low);
    return agreeing;
}
