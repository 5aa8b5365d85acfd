/* Floating-point numbers, computed as a runtime does in each dtype. */
#ifndef SHAPED_SHAPE_REAL_NUMBER_H
#define SHAPED_SHAPE_REAL_NUMBER_H

#include "shape/real.h"

struct fraction {
    int64_t numerator, denominator;
};

/* The bits of precision; those of float64 for a dtype that is not in TYPES_FLOAT. */
int number_precision(enum dtype dtype);
double number_in_dtype(double x, enum dtype dtype);
double number_rounded(double x, enum rounding rounding);
/* False for an op that has no such result. An op of one operand ignores `b`. */
bool number_apply(enum arithmetic op, double a, double b, double *result);
/* The simplest fraction that float32 cannot tell from x: 3/5 for 0.6f. False if its terms would be large. */
bool number_to_fraction(double x, struct fraction *fraction);

#endif
