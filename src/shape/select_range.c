#include "shape/contents.h"
#include "shape/real.h"
#include "shape/select.h"

static bool fail_zero_delta(struct rule *rule)
{
    return rule_fail(rule, FAULT_ATTRIBUTE, "delta is 0, so the range never ends");
}

static void count_off(struct rule *rule, dim start, dim delta, struct tensor *out)
{
    struct tensor integers = {.dims = out->dims, .rank = 1, .dtype = DTYPE_INT64};
    contents_progression(rule, start, delta, &integers);
    contents_cast(rule, &integers, out);
}

static bool integer_range(struct rule *rule, dim start, dim limit, dim delta, struct tensor *out)
{
    struct dim_scope *scope = rule->scope;
    if (!dim_require(scope, (struct condition){delta, REL_UNEQUAL, dim_of(0)}))
        return fail_zero_delta(rule);
    bool rises = dim_less(scope, dim_of(0), delta) == YES, falls = dim_less(scope, delta, dim_of(0)) == YES;
    dim length;
    if (falls)
        length = count_steps(scope, dim_sub(scope, start, limit), dim_neg(scope, delta));
    else if (rises)
        length = count_steps(scope, dim_sub(scope, limit, start), delta);
    else
        length = dim_max(scope, dim_ceil_div(scope, dim_sub(scope, limit, start), delta), dim_of(0));
    tensor_set_shape(rule->arena, out, &length, 1);
    count_off(rule, start, delta, out);
    return true;
}

/* As the runtimes do: the span in the operands' type, and the quotient in float64. */
static bool real_range(struct rule *rule, struct real start, struct real limit, struct real delta, enum dtype dtype,
                       struct tensor *out)
{
    dim left, right;
    if (real_comparable(rule, delta, real_of(0), &left, &right) &&
        !dim_require(rule->scope, (struct condition){left, REL_UNEQUAL, right}))
        return fail_zero_delta(rule);
    struct real span = real_binary(rule, ARITH_SUB, limit, start, dtype);
    dim steps = real_to_size(rule, real_binary(rule, ARITH_DIV, span, delta, DTYPE_FLOAT64), ROUND_UP);
    dim length = dim_max(rule->scope, steps, dim_of(0));
    tensor_set_shape(rule->arena, out, &length, 1);
    dim first, step;
    if (real_is_whole(rule, start, &first) && real_is_whole(rule, delta, &step))
        count_off(rule, first, step, out);
    return true;
}

bool shape_range(struct rule *rule, const struct tensor *start, const struct tensor *limit, const struct tensor *delta,
                 struct tensor *out)
{
    if (!require_one_element(rule, start) || !require_one_element(rule, limit) || !require_one_element(rule, delta))
        return false;
    if (start->contents != CONTENTS_REALS && limit->contents != CONTENTS_REALS && delta->contents != CONTENTS_REALS)
        return integer_range(rule, contents_first_int(start), contents_first_int(limit), contents_first_int(delta),
                             out);
    enum dtype dtype = start->dtype == DTYPE_FLOAT32 && limit->dtype == DTYPE_FLOAT32 ? DTYPE_FLOAT32 : DTYPE_FLOAT64;
    return real_range(rule, real_element(rule, start, 0), real_element(rule, limit, 0), real_element(rule, delta, 0),
                      dtype, out);
}
