/* The greatest total of sizes that come and go, as allocations do. */
#ifndef SHAPED_DIM_PEAK_H
#define SHAPED_DIM_PEAK_H

#include "dim/constraint.h"

/* A size that counts from one moment to another, both included. */
struct span {
    dim size;
    uint32_t from, until;
};

struct peak {
    /* With symbols, a short expression that is never below the real peak, and is equal to it if that is short.
     * dim_unknown() if it is past int64, or no such expression is found. */
    dim height;
    struct text text; /* `height`, unless that is a number, as the greatest of a few plain sums */
    uint32_t moment;  /* with symbols: at large sizes, or at the largest that are within the limit */
    /* Under a limit. */
    bool is_over;                       /* even at the smallest sizes */
    int64_t least;                      /* the peak at those, or INT64_MAX */
    const struct condition *conditions; /* for it to be within the limit. With one symbol, they are exact */
    size_t condition_count;
};

/* `limit` is 0 for none. */
struct peak dim_peak(struct dim_scope *scope, const struct span *spans, size_t count, uint32_t moment_count,
                     int64_t limit);

#endif
