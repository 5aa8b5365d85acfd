/* The checks that rules are made of. Each is false once it has recorded a fault that names the tensors and sizes.
 * A `why` finishes the message, as in "axis 1 of x is 3, but must be 4 (hidden_size)", and may be empty. */
#ifndef SHAPED_SHAPE_REQUIRE_H
#define SHAPED_SHAPE_REQUIRE_H

#include "shape/need.h"

/* Ranks. An unknown rank passes. */
bool require_rank(struct rule *rule, const struct tensor *x, int rank);
bool require_rank_between(struct rule *rule, const struct tensor *x, int least, int most);
bool require_same_rank(struct rule *rule, const struct tensor *a, const struct tensor *b);
/* Also replaces an `*x` of unknown rank with a copy that has that many unknown sizes. Passes NULL. */
bool take_rank(struct rule *rule, const struct tensor **x, int rank);

/* Turns `axis` into an index below `rank`, which is x's own or that of a result made from x. */
bool require_axis(struct rule *rule, const struct tensor *x, int64_t axis, int rank, int *index);
/* Turns a list of axes into a mask, with a bit for each. A repeat is a fault. */
bool require_axes(struct rule *rule, const struct tensor *x, const int64_t *axes, size_t count, int rank,
                  uint64_t *mask);
/* Gives the axis of x, from 0, that each of `count` values applies to: those listed, or else all. `what` names the
 * values. Writes up to MAX_RANK axes. */
bool require_axis_each(struct rule *rule, const struct tensor *x, struct int_list listed, size_t count,
                       const char *what, int *axes);

/* Single sizes, on axes that exist. */
bool require_same_size(struct rule *rule, const struct tensor *a, int a_axis, const struct tensor *b, int b_axis);
bool require_size(struct rule *rule, const struct tensor *x, int axis, dim size, const char *why);
bool require_size_at_least(struct rule *rule, const struct tensor *x, int axis, dim least, const char *why);
bool require_size_multiple(struct rule *rule, const struct tensor *x, int axis, dim divisor, const char *why);
/* x is a matrix with as many rows as columns, or a stack of them. */
bool require_square(struct rule *rule, const struct tensor *x);

/* Whole shapes. An unknown rank passes, and so does NULL, which is a missing optional input. */
bool require_shape(struct rule *rule, const struct tensor *x, const dim *dims, int rank);
bool require_same_shape(struct rule *rule, const struct tensor *a, const struct tensor *b);
bool require_one_element(struct rule *rule, const struct tensor *x);
bool require_element_count(struct rule *rule, const struct tensor *x, dim count);
/* No axis of x from `first` on is empty. */
bool require_filled_from(struct rule *rule, const struct tensor *x, int first);
/* `vector` is as long as that axis of x. */
bool require_vector_along(struct rule *rule, const struct tensor *vector, const struct tensor *x, int axis);
/* A scale or a zero point: a scalar, or a vector of 1 or of `count`. */
bool require_scale(struct rule *rule, const struct tensor *scale, dim count);

/* A number that an attribute or an input's contents give is `least` or more. `what` names it. */
bool require_at_least(struct rule *rule, dim size, int64_t least, const char *what);
/* None of these is negative. `what` names the list. */
bool require_sizes(struct rule *rule, struct text what, const dim *sizes, size_t count);

/* Dtypes. An unknown dtype passes. */
bool require_dtype(struct rule *rule, const struct tensor *x, dtype_set allowed);
bool require_same_dtype(struct rule *rule, const struct tensor *a, const struct tensor *b);

#endif
