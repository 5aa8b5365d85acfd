/* ONNX's floating-point formats, from bits to a number. */
#include <math.h>

#include "read/onnx/reader.h"

enum specials {
    SPECIALS_IEEE,          /* the largest exponent is for infinity and NaN */
    SPECIALS_ALL_ONES,      /* "fn": only that pattern is NaN */
    SPECIALS_NO_MINUS_ZERO, /* "fnuz": NaN takes its place */
    SPECIALS_NONE,
};

static const struct small_float {
    int exponent_bits, fraction_bits, bias;
    enum specials specials;
} small_floats[DTYPE_COUNT] = {
    [DTYPE_FLOAT16] = {5, 10, 15, SPECIALS_IEEE},        [DTYPE_BFLOAT16] = {8, 7, 127, SPECIALS_IEEE},
    [DTYPE_FLOAT8E4M3FN] = {4, 3, 7, SPECIALS_ALL_ONES}, [DTYPE_FLOAT8E4M3FNUZ] = {4, 3, 8, SPECIALS_NO_MINUS_ZERO},
    [DTYPE_FLOAT8E5M2] = {5, 2, 15, SPECIALS_IEEE},      [DTYPE_FLOAT8E5M2FNUZ] = {5, 2, 16, SPECIALS_NO_MINUS_ZERO},
    [DTYPE_FLOAT4E2M1] = {2, 1, 1, SPECIALS_NONE},
};

static double decode_small_float(const struct small_float *format, uint32_t bits)
{
    int top_exponent = (1 << format->exponent_bits) - 1, top_fraction = (1 << format->fraction_bits) - 1;
    int fraction = (int)bits & top_fraction, exponent = (int)(bits >> format->fraction_bits) & top_exponent;
    double sign = bits >> (format->exponent_bits + format->fraction_bits) ? -1 : 1;
    if (format->specials == SPECIALS_IEEE && exponent == top_exponent)
        return fraction ? NAN : sign * INFINITY;
    if ((format->specials == SPECIALS_ALL_ONES && exponent == top_exponent && fraction == top_fraction) ||
        (format->specials == SPECIALS_NO_MINUS_ZERO && sign < 0 && !exponent && !fraction))
        return NAN;
    int leading_one = exponent ? top_fraction + 1 : 0;
    return sign * ldexp(leading_one + fraction, (exponent ? exponent : 1) - format->bias - format->fraction_bits);
}

double real_from_bits(enum dtype dtype, uint64_t bits)
{
    uint32_t low = (uint32_t)bits;
    double wide;
    switch (dtype) {
    case DTYPE_FLOAT32:
        return float32_from_bits(low);
    case DTYPE_FLOAT64:
        memcpy(&wide, &bits, sizeof wide);
        return wide;
    case DTYPE_FLOAT8E8M0:
        return low == 255 ? NAN : ldexp(1, (int)low - 127);
    default:
        return decode_small_float(&small_floats[dtype], low);
    }
}
