#include "shape/real.h"

#include <math.h>
#include <stdlib.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "dim/integer.h"
#include "shape/real_number.h"

enum { SIZES_CHECKED = 65536, MAX_STEPS = 12, EVERY_ROUNDING = 15 };

enum form {
    FORM_UNKNOWN,
    FORM_LINEAR,   /* steps with constants, applied to one size */
    FORM_QUOTIENT, /* one size divided by another */
    FORM_EXTREME,  /* the lesser or greater of two reals */
    FORM_ROOT,     /* the square root of a size that is not seen to be a square */
};

/* (slope * size + intercept) / denominator, in lowest terms. */
struct line {
    int64_t slope, intercept, denominator;
};

struct real_formula {
    enum form form;
    dim size, divisor;
    /* The last step is `left op right`, in `dtype`. A bare size has no steps. */
    int steps;
    enum arithmetic op;
    struct real left, right;
    enum dtype dtype;
    /* FORM_LINEAR only. */
    struct range checked; /* the values of `size` at which an expression must agree */
    struct line ideal;    /* the value if nothing were rounded */
    bool exact;           /* nothing is */
    unsigned proven;      /* a bit for each rounding under which the value and the ideal surely agree */
};

const struct real_formula real_unknown_formula = {FORM_UNKNOWN};

static struct real new_formula(struct rule *rule, const struct real_formula *formula)
{
    if (formula->steps > MAX_STEPS)
        return real_unknown();
    return (struct real){0, arena_copy(rule->arena, formula, sizeof *formula)};
}

static bool has_form(struct real x, enum form form)
{
    return x.formula && x.formula->form == form;
}

static bool is_power_of_two(int64_t number)
{
    return number > 0 && (number & (number - 1)) == 0;
}

static bool reduce_line(struct line *line)
{
    if (line->denominator == 0)
        return false;
    int64_t divisor = int_gcd(int_gcd(line->slope, line->intercept), line->denominator);
    divisor = line->denominator < 0 ? -divisor : divisor;
    *line = (struct line){line->slope / divisor, line->intercept / divisor, line->denominator / divisor};
    return llabs(line->slope) <= INT32_MAX && llabs(line->intercept) <= INT32_MAX && line->denominator <= INT32_MAX;
}

/* `line op constant`, or the reverse. False if that is not linear. */
static bool step_line(struct line *line, enum arithmetic op, struct fraction constant, bool reversed)
{
    int64_t p = constant.numerator, q = constant.denominator;
    int64_t own_sign = op == ARITH_SUB && reversed ? -1 : 1, other_sign = op == ARITH_SUB && !reversed ? -1 : 1;
    if (op == ARITH_ADD || op == ARITH_SUB)
        *line =
            (struct line){own_sign * line->slope * q,
                          own_sign * line->intercept * q + other_sign * p * line->denominator, line->denominator * q};
    else if (op == ARITH_MUL)
        *line = (struct line){line->slope * p, line->intercept * p, line->denominator * q};
    else if (op == ARITH_DIV && !reversed)
        *line = (struct line){line->slope * q, line->intercept * q, line->denominator * p};
    else
        return false;
    return reduce_line(line);
}

static double numerator_at(struct line line, int64_t size)
{
    return (double)line.slope * (double)size + (double)line.intercept;
}

/* What one rounded step from an exact value keeps. `error` is the constant's, relative to its fraction. */
static void prove_step(struct real_formula *f, double error)
{
    double first = numerator_at(f->ideal, f->checked.low), last = numerator_at(f->ideal, f->checked.high);
    double reach = fmax(fabs(first), fabs(last)), capacity = ldexp(1, number_precision(f->dtype));
    int64_t bits = f->ideal.slope | f->ideal.intercept;
    double factor_of_two = bits && f->dtype != DTYPE_FLOAT16 ? (double)(bits & -bits) : 1;
    f->exact = error == 0 && is_power_of_two(f->ideal.denominator) && reach <= capacity * factor_of_two;
    /* With bits to spare, only a whole or half result is near enough to an edge to cross it. It is met exactly if the
     * error is under half a unit in the last place, and not missed from below if the error is upwards. */
    bool spare = reach <= capacity / 8 && (f->op == ARITH_MUL || f->op == ARITH_DIV);
    if (f->exact || (spare && fabs(error) * capacity < 0.49))
        f->proven = EVERY_ROUNDING;
    else if (spare && f->op == ARITH_MUL && error > 0 && error * capacity <= 1 && first >= 0 && last >= 0)
        f->proven = 1U << ROUND_DOWN | 1U << ROUND_TO_ZERO;
}

/* One operand is FORM_LINEAR and the other a number. */
static struct real add_step(struct rule *rule, enum arithmetic op, struct real a, struct real b, enum dtype dtype)
{
    const struct real_formula *from = a.formula ? a.formula : b.formula;
    double number = a.formula ? b.number : a.number;
    struct real_formula f = {FORM_LINEAR,   from->size, .steps = from->steps + 1, op, a, b, dtype,
                             from->checked, from->ideal};
    struct fraction constant;
    if (!number_to_fraction(number, &constant) || !step_line(&f.ideal, op, constant, !a.formula))
        return real_unknown();
    double miss = fma(number, (double)constant.denominator, -(double)constant.numerator);
    if (from->exact)
        prove_step(&f, miss == 0 ? 0 : miss / (double)constant.numerator);
    return new_formula(rule, &f);
}

struct real real_cast(struct rule *rule, struct real x, enum dtype dtype)
{
    if (!x.formula)
        return real_of(number_in_dtype(x.number, dtype));
    if (x.formula->form == FORM_UNKNOWN || x.formula->dtype == dtype ||
        number_precision(dtype) >= number_precision(DTYPE_FLOAT32) + (x.formula->dtype == DTYPE_FLOAT64))
        return x;
    return x.formula->form == FORM_LINEAR ? add_step(rule, ARITH_MUL, x, real_of(1), dtype) : real_unknown();
}

struct real real_from_size(struct rule *rule, dim size, enum dtype dtype)
{
    if (dim_is_number(size))
        return real_of(number_in_dtype((double)size.offset, dtype));
    if (dim_is_unknown(size))
        return real_unknown();
    struct range range = dim_range(rule->scope, size);
    if (range.low > SIZES_CHECKED || range.high < -SIZES_CHECKED)
        return real_unknown();
    range.low = range.low < -SIZES_CHECKED ? -SIZES_CHECKED : range.low;
    range.high = range.high > SIZES_CHECKED ? SIZES_CHECKED : range.high;
    struct real_formula f = {FORM_LINEAR,        size,          .dtype = DTYPE_FLOAT32,  .checked = range,
                             .ideal = {1, 0, 1}, .exact = true, .proven = EVERY_ROUNDING};
    return real_cast(rule, new_formula(rule, &f), dtype);
}

struct real real_element(struct rule *rule, const struct tensor *x, size_t index)
{
    if ((x->contents != CONTENTS_INTS && x->contents != CONTENTS_REALS) || index >= x->value_count)
        return real_unknown();
    if (x->contents == CONTENTS_INTS)
        return real_from_size(rule, x->ints[index], DTYPE_FLOAT64);
    return x->reals[index].formula ? x->reals[index] : real_of(number_in_dtype(x->reals[index].number, x->dtype));
}

static dim ideal_numerator(struct dim_scope *scope, const struct real_formula *f)
{
    return dim_add_int(scope, dim_mul_int(scope, f->size, f->ideal.slope), f->ideal.intercept);
}

/* x as a whole number of 1 / `unit`, if it is exactly that. `unit` is a power of two. */
static bool exact_parts(struct dim_scope *scope, struct real x, dim *count, int64_t *unit)
{
    if (has_form(x, FORM_LINEAR) && x.formula->exact) {
        *count = ideal_numerator(scope, x.formula);
        *unit = x.formula->ideal.denominator;
        return *unit <= 256;
    }
    for (*unit = 1; !x.formula && *unit <= 256; *unit *= 2) {
        double scaled = x.number * (double)*unit;
        if (scaled == floor(scaled) && fabs(scaled) <= 0x1p24) {
            *count = dim_of((int64_t)scaled);
            return true;
        }
    }
    return false;
}

bool real_is_whole(struct rule *rule, struct real x, dim *whole)
{
    int64_t unit;
    return exact_parts(rule->scope, x, whole, &unit) && unit == 1;
}

/* Both as whole numbers of one unit. */
static bool common_parts(struct dim_scope *scope, struct real a, struct real b, dim *left, dim *right, int64_t *unit)
{
    int64_t a_unit, b_unit;
    if (!exact_parts(scope, a, left, &a_unit) || !exact_parts(scope, b, right, &b_unit))
        return false;
    *unit = a_unit > b_unit ? a_unit : b_unit;
    *left = dim_mul_int(scope, *left, *unit / a_unit);
    *right = dim_mul_int(scope, *right, *unit / b_unit);
    return true;
}

bool real_comparable(struct rule *rule, struct real a, struct real b, dim *left, dim *right)
{
    int64_t unit;
    if (a.formula || b.formula)
        return common_parts(rule->scope, a, b, left, right, &unit);
    *left = dim_of(a.number > b.number);
    *right = dim_of(a.number < b.number);
    return !isnan(a.number) && !isnan(b.number);
}

static struct real from_parts(struct rule *rule, dim count, int64_t unit, enum dtype dtype)
{
    struct real whole = real_from_size(rule, count, dtype);
    return unit == 1 ? whole : real_binary(rule, ARITH_DIV, whole, real_of((double)unit), dtype);
}

/* Integer arithmetic on two exact values. Its result counts as a size of its own. */
static struct real combine_exact(struct rule *rule, enum arithmetic op, dim left, dim right, int64_t unit,
                                 enum dtype dtype)
{
    struct dim_scope *scope = rule->scope;
    if (op == ARITH_DIV) {
        if (dim_less(scope, dim_of(0), right) != YES || number_precision(dtype) < number_precision(DTYPE_FLOAT32))
            return real_unknown();
        if (dim_is(dim_mod(scope, left, right), 0))
            return real_from_size(rule, dim_div(scope, left, right), dtype);
        return new_formula(rule, &(struct real_formula){FORM_QUOTIENT, left, right, .steps = 1, .dtype = dtype});
    }
    if (op == ARITH_POW)
        return real_unknown();
    dim count = integer_binary(scope, op, left, right);
    return from_parts(rule, count, op == ARITH_MUL ? unit * unit : op == ARITH_FLOOR_DIV ? 1 : unit, dtype);
}

static int steps_of(struct real x)
{
    return x.formula ? x.formula->steps : 0;
}

struct real real_binary(struct rule *rule, enum arithmetic op, struct real a, struct real b, enum dtype dtype)
{
    double number;
    if (!a.formula && !b.formula)
        return number_apply(op, a.number, b.number, &number) ? real_of(number_in_dtype(number, dtype)) : real_unknown();
    if (has_form(a, FORM_UNKNOWN) || has_form(b, FORM_UNKNOWN))
        return real_unknown();
    if (op == ARITH_POW && !b.formula && b.number == 0.5)
        return real_unary(rule, ARITH_SQRT, a, dtype);
    if (op == ARITH_POW && !b.formula && (b.number == 1 || b.number == 2))
        return real_binary(rule, ARITH_MUL, a, b.number == 1 ? b : a, dtype);

    bool linear = op == ARITH_ADD || op == ARITH_SUB || op == ARITH_MUL || (op == ARITH_DIV && !b.formula);
    if (linear && ((has_form(a, FORM_LINEAR) && !b.formula) || (has_form(b, FORM_LINEAR) && !a.formula)))
        return add_step(rule, op, a, b, dtype);
    dim left, right;
    int64_t unit;
    if (common_parts(rule->scope, a, b, &left, &right, &unit))
        return combine_exact(rule, op, left, right, unit, dtype);
    if (op != ARITH_MIN && op != ARITH_MAX)
        return real_unknown();
    return new_formula(rule,
                       &(struct real_formula){FORM_EXTREME, .steps = steps_of(a) + steps_of(b) + 1, op, a, b, dtype});
}

/* The ops that need the value itself: a root, a sign or a magnitude. */
static struct real unary_exact(struct rule *rule, enum arithmetic op, struct real x, enum dtype dtype)
{
    double number;
    if (!x.formula)
        return number_apply(op, x.number, 0, &number) ? real_of(number_in_dtype(number, dtype)) : real_unknown();
    dim count;
    int64_t unit;
    if (!exact_parts(rule->scope, x, &count, &unit))
        return real_unknown();
    if (op != ARITH_SQRT)
        return from_parts(rule, integer_unary(rule->scope, op, count), op == ARITH_SIGN ? 1 : unit, dtype);
    dim root;
    if (dim_sqrt(rule->scope, dim_mul_int(rule->scope, count, unit), &root))
        return from_parts(rule, dim_abs(rule->scope, root), unit, dtype);
    if (unit != 1 || dim_at_most(rule->scope, dim_of(0), count) != YES)
        return real_unknown();
    return new_formula(rule, &(struct real_formula){FORM_ROOT, count, .steps = 1, op, .dtype = dtype});
}

static struct real round_real(struct rule *rule, struct real x, enum rounding rounding, enum dtype dtype)
{
    if (!x.formula)
        return real_of(number_rounded(x.number, rounding));
    return real_from_size(rule, real_to_size(rule, x, rounding), dtype);
}

struct real real_unary(struct rule *rule, enum arithmetic op, struct real x, enum dtype dtype)
{
    switch (op) {
    case ARITH_FLOOR:
        return round_real(rule, x, ROUND_DOWN, dtype);
    case ARITH_CEIL:
        return round_real(rule, x, ROUND_UP, dtype);
    case ARITH_ROUND:
        return round_real(rule, x, ROUND_TO_EVEN, dtype);
    case ARITH_NEG:
        return real_binary(rule, ARITH_MUL, x, real_of(-1), dtype);
    case ARITH_RECIPROCAL:
        return real_binary(rule, ARITH_DIV, real_of(1), x, dtype);
    case ARITH_RELU:
        return real_binary(rule, ARITH_MAX, x, real_of(0), dtype);
    case ARITH_SQRT:
    case ARITH_ABS:
    case ARITH_SIGN:
        return unary_exact(rule, op, x, dtype);
    default:
        return real_unknown();
    }
}

/* What the runtime computes for a FORM_LINEAR value, or a number, at one size. */
static double evaluate(struct real x, int64_t size)
{
    const struct real_formula *f = x.formula;
    if (!f || f->steps == 0)
        return f ? (double)size : x.number;
    double number = 0;
    number_apply(f->op, evaluate(f->left, size), evaluate(f->right, size), &number);
    return number_in_dtype(number, f->dtype);
}

static bool agrees_with_ideal(struct rule *rule, struct real x, enum rounding rounding)
{
    const struct real_formula *f = x.formula;
    if (f->proven >> rounding & 1)
        return true;
    for (int64_t size = f->checked.low; size <= f->checked.high; size++) {
        guard_spend(rule->arena->guard, 1);
        double ideal = numerator_at(f->ideal, size) / (double)f->ideal.denominator;
        if (number_rounded(evaluate(x, size), rounding) != number_rounded(ideal, rounding))
            return false;
    }
    return true;
}

/* Tells apart the steps of values, so that the same steps give the same generated symbol. */
static uint64_t hash_steps(struct real x, uint64_t seed)
{
    const struct real_formula *f = x.formula;
    if (!f)
        return XXH3_64bits_withSeed(&x.number, sizeof x.number, seed);
    const int step[] = {(int)f->op, (int)f->dtype};
    seed = XXH3_64bits_withSeed(step, sizeof step, seed);
    return f->steps == 0 ? seed : hash_steps(f->left, hash_steps(f->right, seed));
}

/* The divisor is 1 or more. */
static dim round_quotient(struct dim_scope *scope, dim dividend, dim divisor, enum rounding rounding)
{
    if (dim_is(divisor, 1))
        return dividend;
    if (rounding == ROUND_DOWN)
        return dim_div(scope, dividend, divisor);
    if (rounding == ROUND_UP)
        return dim_ceil_div(scope, dividend, divisor);
    if (rounding == ROUND_TO_ZERO)
        return dim_trunc_div(scope, dividend, divisor);
    /* Halves go up, except those just above an even number. */
    dim shifted = dim_add(scope, dim_mul_int(scope, dividend, 2), divisor), twice = dim_mul_int(scope, divisor, 2);
    if (dim_is_number(divisor) && divisor.offset % 2 == 1)
        return dim_div(scope, shifted, twice);
    dim period = dim_mul_int(scope, divisor, 4);
    return dim_add(scope, dim_div(scope, shifted, period),
                   dim_div(scope, dim_add_int(scope, dim_add(scope, shifted, twice), -1), period));
}

dim real_to_size(struct rule *rule, struct real x, enum rounding rounding)
{
    struct dim_scope *scope = rule->scope;
    const struct real_formula *f = x.formula;
    if (!f) {
        double whole = number_rounded(x.number, rounding);
        return whole >= -0x1p63 && whole < 0x1p63 ? dim_of((int64_t)whole) : dim_unknown();
    }
    if (f->form == FORM_EXTREME) /* rounding keeps the order */
        return integer_binary(scope, f->op, real_to_size(rule, f->left, rounding),
                              real_to_size(rule, f->right, rounding));
    if (f->form == FORM_QUOTIENT) /* one correctly rounded division cannot cross a whole number */
        return round_quotient(scope, f->size, f->divisor, rounding);
    if (f->form == FORM_ROOT)
        return dim_generate_for(scope, f->size, hash_steps(x, rounding));
    if (f->form != FORM_LINEAR)
        return dim_unknown();
    if (agrees_with_ideal(rule, x, rounding))
        return round_quotient(scope, ideal_numerator(scope, f), dim_of(f->ideal.denominator), rounding);
    bool is_size = f->ideal.slope > 0 && f->checked.low > -SIZES_CHECKED && evaluate(x, f->checked.low) >= 0;
    return is_size ? dim_generate_for(scope, f->size, hash_steps(x, rounding)) : dim_unknown();
}
