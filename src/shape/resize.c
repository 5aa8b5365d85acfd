#include "shape/resize.h"

#include "shape/real.h"

dim size_times_scale(struct rule *rule, dim size, struct real scale)
{
    scale = real_cast(rule, scale, DTYPE_FLOAT32);
    if (dim_is(size, 0) || (!scale.formula && scale.number == 1))
        return size;
    struct real scaled = real_binary(rule, ARITH_MUL, real_from_size(rule, size, DTYPE_FLOAT32), scale, DTYPE_FLOAT32);
    return real_to_size(rule, scaled, ROUND_TO_ZERO);
}

/* `size` under the scale that takes `from` to `to`. */
static dim scale_like(struct rule *rule, dim size, dim from, dim to)
{
    if (dim_same(size, from))
        return to;
    struct real scale = dim_is(from, 0) ? real_of(1)
                                        : real_binary(rule, ARITH_DIV, real_from_size(rule, to, DTYPE_FLOAT32),
                                                      real_from_size(rule, from, DTYPE_FLOAT32), DTYPE_FLOAT32);
    struct real scaled = real_binary(rule, ARITH_MUL, real_from_size(rule, size, DTYPE_FLOAT32), scale, DTYPE_FLOAT32);
    return real_to_size(rule, real_binary(rule, ARITH_ADD, scaled, real_of(0.5), DTYPE_FLOAT64), ROUND_DOWN);
}

void sizes_keeping_aspect(struct rule *rule, const dim *sizes, const dim *box, size_t count, bool cover, dim *results)
{
    /* Rounding keeps the order, so the least scale gives the least size. */
    for (size_t i = 0; i < count; i++) {
        results[i] = box[i];
        for (size_t other = 0; other < count; other++)
            results[i] = integer_binary(rule->scope, cover ? ARITH_MAX : ARITH_MIN, results[i],
                                        scale_like(rule, sizes[i], sizes[other], box[other]));
    }
}
