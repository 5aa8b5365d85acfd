/* Python's meaning of a reply's dimensions and constraints, worked out with none of the engine's code. */
#ifndef SHAPED_TESTS_EVALUATE_H
#define SHAPED_TESTS_EVALUATE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct symbol_value {
    const char *name;
    int64_t value;
};

enum outcome { EVALUATED, HAS_UNKNOWN_NAME, DIVIDES_BY_ZERO };

/* A comparison gives 0 or 1. Text outside the grammar fails the test. */
enum outcome evaluate_text(const char *text, const struct symbol_value *values, size_t count, int64_t *result);

int64_t python_div(int64_t a, int64_t b);

/* A seeded number from `low` to `high`. */
int64_t random_between(uint64_t *state, int64_t low, int64_t high);

/* The number in an environment variable, for a longer run or another seed. */
int64_t setting_or(const char *name, int64_t fallback);

#endif
