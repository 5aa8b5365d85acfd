/* Integer arithmetic that C lacks. In the bound_ functions, the ends of int64 are infinities. */
#ifndef SHAPED_DIM_INTEGER_H
#define SHAPED_DIM_INTEGER_H

#include <stdbool.h>
#include <stdint.h>

static inline int64_t int_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t int_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* `b` is not 0, and not -1 with INT64_MIN. */
static inline int64_t floor_div(int64_t a, int64_t b)
{
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

/* `b` is positive. */
static inline int64_t floor_mod(int64_t a, int64_t b)
{
    return a % b + (a % b < 0 ? b : 0);
}

/* Of the magnitudes, of which one at least is below 2^63. */
static inline int64_t int_gcd(int64_t a, int64_t b)
{
    uint64_t x = a < 0 ? -(uint64_t)a : (uint64_t)a, y = b < 0 ? -(uint64_t)b : (uint64_t)b;
    while (y) {
        uint64_t rest = x % y;
        x = y;
        y = rest;
    }
    return (int64_t)x;
}

static inline bool is_infinite(int64_t bound)
{
    return bound == INT64_MAX || bound == INT64_MIN;
}

static inline int64_t bound_mul(int64_t a, int64_t b)
{
    int64_t product;
    if (!a || !b)
        return 0;
    if (is_infinite(a) || is_infinite(b) || __builtin_mul_overflow(a, b, &product))
        return (a < 0) != (b < 0) ? INT64_MIN : INT64_MAX;
    return product;
}

/* `outward` is the infinity of the end being computed. A sum that is in doubt moves that way. */
static inline int64_t bound_add(int64_t a, int64_t b, int64_t outward)
{
    int64_t sum;
    if (a == outward || b == outward)
        return outward;
    if (__builtin_add_overflow(a, b, &sum))
        return a < 0 ? INT64_MIN : INT64_MAX;
    return sum;
}

/* `b` is positive. */
static inline int64_t bound_div(int64_t a, int64_t b, int64_t outward)
{
    return a == outward ? a : floor_div(a, b);
}

#endif
