/* real.c proves most expressions by reasoning. These tests run the floats instead. */
#include <math.h>

#include "shape/real.h"
#include "support/engine.h"

enum { LARGEST_SIZE = 65536 };

static const float constants[] = {2,    0.5F,  1.5F,  3,     7,        14,       32,       224,      0.1F,
                                  0.3F, 0.6F,  0.7F,  0.8F,  1.05F,    1.1F,     1.04F,    2.09F,    2.7F,
                                  257,  0.35F, 0.65F, 1.23F, 1 / 3.0F, 2 / 3.0F, 5 / 7.0F, 1 / 41.0F};

static float apply(enum arithmetic op, float size, float constant)
{
    return op == ARITH_MUL ? size * constant : size / constant;
}

static int64_t rounded(float x, enum rounding rounding)
{
    return (int64_t)(rounding == ROUND_DOWN ? floorf(x) : rounding == ROUND_UP ? ceilf(x) : nearbyintf(x));
}

static dim expression(dim size, enum arithmetic op, float constant, enum rounding rounding)
{
    struct rule rule = {&engine.arena, engine.scope};
    struct real x = real_from_size(&rule, size, DTYPE_FLOAT32);
    return real_to_size(&rule, real_binary(&rule, op, x, real_of(constant), DTYPE_FLOAT32), rounding);
}

static bool is_expression(dim d)
{
    return !dim_depends_on_data(engine.scope, d);
}

/* The least size at which the expression, if there is one, is not what float32 gives; else -1. */
static int64_t first_difference(enum arithmetic op, float constant, enum rounding rounding)
{
    dim size = dim_generate(engine.scope), result = expression(size, op, constant, rounding);
    if (!is_expression(dim_substitute(engine.scope, result, size, dim_of(1))))
        return -1;
    /* Errors grow with the size, so the ends of the range stand for its middle. */
    for (int64_t value = 0; value <= LARGEST_SIZE; value = value == 500 ? LARGEST_SIZE - 500 : value + 1) {
        dim own = dim_substitute(engine.scope, result, size, dim_of(value));
        if (!dim_is(own, rounded(apply(op, (float)value, constant), rounding)))
            return value;
    }
    return -1;
}

START_TEST(expressions_agree_with_float32)
{
    FAIL_ON_REFUSAL();
    const enum rounding roundings[] = {ROUND_DOWN, ROUND_UP, ROUND_TO_EVEN};
    for (size_t i = 0; i < COUNT_OF(roundings); i++) {
        ck_assert_int_eq(first_difference(ARITH_MUL, constants[_i], roundings[i]), -1);
        ck_assert_int_eq(first_difference(ARITH_DIV, constants[_i], roundings[i]), -1);
    }
}
END_TEST

START_TEST(the_rounding_decides_whether_a_fraction_is_exact)
{
    FAIL_ON_REFUSAL();
    dim h = dim_from("h");
    ck_assert_str_eq(dim_string(expression(h, ARITH_MUL, 0.6F, ROUND_DOWN)), "3 * h // 5");
    ck_assert_int_eq(rounded(apply(ARITH_MUL, 25, 0.6F), ROUND_UP), 16);
    ck_assert(!is_expression(expression(h, ARITH_MUL, 0.6F, ROUND_UP)));
}
END_TEST

START_TEST(a_bounded_size_is_checked_only_within_its_bounds)
{
    FAIL_ON_REFUSAL();
    dim h = dim_from("h");
    ck_assert(!is_expression(expression(h, ARITH_MUL, 1.05F, ROUND_DOWN)));
    ck_assert(dim_require_at_most(engine.scope, h, dim_of(59)));
    ck_assert(is_expression(expression(h, ARITH_MUL, 1.05F, ROUND_DOWN)));
}
END_TEST

Suite *real_suite(void)
{
    Suite *suite = suite_create("real");
    TCase *tests = engine_tcase(suite, "sizes through floats");
    tcase_add_loop_test(tests, expressions_agree_with_float32, 0, COUNT_OF(constants));
    tcase_add_test(tests, the_rounding_decides_whether_a_fraction_is_exact);
    tcase_add_test(tests, a_bounded_size_is_checked_only_within_its_bounds);
    return suite;
}
