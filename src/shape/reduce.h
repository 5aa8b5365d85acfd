/* Reductions over a set of axes, a bit each. */
#ifndef SHAPED_SHAPE_REDUCE_H
#define SHAPED_SHAPE_REDUCE_H

#include "shape/rule.h"

static inline uint64_t all_axes(int rank)
{
    return rank >= 64 ? UINT64_MAX : ((uint64_t)1 << rank) - 1;
}

/* Drops the axes in `mask`, or makes them 1. It sets no contents: see contents_reduce. */
void shape_reduce(struct rule *rule, const struct tensor *x, uint64_t mask, bool keep_dims, struct tensor *out);
/* For a reduction that has no result over nothing. */
bool require_reduced_not_empty(struct rule *rule, const struct tensor *x, uint64_t mask);

#endif
