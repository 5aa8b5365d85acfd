/* A set of integers, as runs that each follow one pattern of remainders: the solved form of a symbol's constraints. */
#ifndef SHAPED_DIM_DOMAIN_H
#define SHAPED_DIM_DOMAIN_H

#include "base/buffer.h"
#include "dim/dim.h"
#include "dim/integer.h"

enum { MAX_PERIOD = 4096, MAX_SEGMENTS = 64 };

struct segment {
    int64_t low, high; /* members both, unless `high` is INT64_MAX for no end */
    int64_t period;
    const bool *allowed; /* by remainder; NULL for all, with a period of 1 */
};

struct domain {
    const struct segment *segments; /* ascending; none for the empty set */
    size_t count;
};

/* The least common multiple, or 0 if that, or either, is no usable period. */
static inline int64_t period_join(int64_t a, int64_t b)
{
    if (a == 1 || b == 1 || a == b)
        return a == 1 ? b : a;
    int64_t joined = a && b ? a / int_gcd(a, b) * b : 0;
    return joined <= MAX_PERIOD ? joined : 0;
}

static inline bool segment_allows(const struct segment *segment, int64_t x)
{
    return !segment->allowed || segment->allowed[floor_mod(x, segment->period)];
}

/* Makes a domain of ascending runs whose ends and periods may be loose. It reuses their array. */
struct domain domain_from(struct arena *arena, struct segment *runs, size_t count);
struct range domain_ends(struct domain domain);
bool domain_equal(struct domain a, struct domain b);
/* The nearest member from x on, upwards (1) or downwards (-1). */
bool domain_nearest(struct domain domain, int64_t x, int direction, int64_t *member);
/* Whether it rules out some remainders, and not only ranges. */
bool domain_has_pattern(struct domain domain);
/* The largest m that all members have one remainder by; 0 for a single member. */
int64_t domain_stride(struct domain domain);

enum { MAX_DOMAIN_CONDITIONS = 3 };
/* Writes conditions that together say which values of `base` are in the domain, and returns their number. */
size_t domain_print(struct arena *arena, struct domain domain, struct text name, struct range base,
                    struct text conditions[MAX_DOMAIN_CONDITIONS]);

#endif
