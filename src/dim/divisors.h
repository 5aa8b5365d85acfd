#ifndef SHAPED_DIM_DIVISORS_H
#define SHAPED_DIM_DIVISORS_H

#include "dim/dim.h"

/* `d` wherever it is defined, with no divisor that can be 0. A size from a branch needs that before it joins an
 * expression that is also evaluated where the branch is not taken. */
dim dim_guard_divisors(struct dim_scope *scope, dim d);

#endif
