#include "shape/real_number.h"

#include <float.h>
#include <math.h>

int number_precision(enum dtype dtype)
{
    switch (dtype) {
    case DTYPE_BFLOAT16:
        return 8;
    case DTYPE_FLOAT16:
        return 11;
    case DTYPE_FLOAT32:
        return FLT_MANT_DIG;
    default:
        return DBL_MANT_DIG;
    }
}

double number_in_dtype(double x, enum dtype dtype)
{
    if (dtype == DTYPE_FLOAT32)
        return (float)x;
    if ((dtype != DTYPE_FLOAT16 && dtype != DTYPE_BFLOAT16) || !isfinite(x))
        return x;
    bool half = dtype == DTYPE_FLOAT16;
    int exponent, least_exponent = half ? -13 : FLT_MIN_EXP;
    frexp(x, &exponent);
    int unit = (exponent < least_exponent ? least_exponent : exponent) - number_precision(dtype);
    double rounded = ldexp(nearbyint(ldexp(x, -unit)), unit);
    return fabs(rounded) > (half ? 65504.0 : FLT_MAX) ? copysign(INFINITY, x) : rounded;
}

double number_rounded(double x, enum rounding rounding)
{
    switch (rounding) {
    case ROUND_DOWN:
        return floor(x);
    case ROUND_UP:
        return ceil(x);
    case ROUND_TO_ZERO:
        return trunc(x);
    default:
        return nearbyint(x);
    }
}

static double floor_mod(double a, double b)
{
    double rest = fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

bool number_apply(enum arithmetic op, double a, double b, double *result)
{
    switch (op) {
    case ARITH_ADD:
        *result = a + b;
        return true;
    case ARITH_SUB:
        *result = a - b;
        return true;
    case ARITH_MUL:
        *result = a * b;
        return true;
    case ARITH_DIV:
        *result = a / b;
        return true;
    case ARITH_FLOOR_DIV:
        *result = b == 0 ? a / b : nearbyint((a - floor_mod(a, b)) / b);
        return true;
    case ARITH_FLOOR_MOD:
        *result = floor_mod(a, b);
        return true;
    case ARITH_TRUNC_MOD:
        *result = fmod(a, b);
        return true;
    case ARITH_POW:
        *result = pow(a, b);
        return true;
    case ARITH_MIN:
        *result = isnan(a) || a < b ? a : b;
        return true;
    case ARITH_MAX:
        *result = isnan(a) || a > b ? a : b;
        return true;
    case ARITH_SQRT:
        *result = sqrt(a);
        return true;
    case ARITH_SIGN:
        *result = isnan(a) ? a : (a > 0) - (a < 0);
        return true;
    case ARITH_ABS:
        *result = fabs(a);
        return true;
    default:
        return false;
    }
}

bool number_to_fraction(double x, struct fraction *fraction)
{
    const double largest = 0x1p24;
    struct fraction previous = {0, 1}, current = {1, 0};
    /* The convergents of the continued fraction. Their terms grow at least as Fibonacci's numbers do. */
    double size = fabs(x), rest = size;
    while (rest <= largest) {
        int64_t whole = (int64_t)rest;
        rest = 1 / (rest - floor(rest));
        struct fraction next = {whole * current.numerator + previous.numerator,
                                whole * current.denominator + previous.denominator};
        if ((double)next.numerator > largest || (double)next.denominator > largest)
            break;
        previous = current;
        current = next;
        if ((float)((double)current.numerator / (double)current.denominator) == (float)size) {
            *fraction = (struct fraction){x < 0 ? -current.numerator : current.numerator, current.denominator};
            return true;
        }
    }
    return false;
}
