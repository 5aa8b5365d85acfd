/* For rules that fix an operand's rank themselves, and so can answer when it is unknown. */
#ifndef SHAPED_SHAPE_RANK_H
#define SHAPED_SHAPE_RANK_H

#include "shape/tensor.h"

/* Gives `tensor` a shape of `rank` unknown sizes. */
void tensor_set_unknown_shape(struct arena *arena, struct tensor *tensor, int64_t rank);

/* x itself if its rank is known, else a copy with `rank` unknown sizes. Passes NULL. */
const struct tensor *tensor_with_rank(struct arena *arena, const struct tensor *x, int64_t rank);

#endif
