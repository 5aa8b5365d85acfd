/* What advice/propose.c hands each need to. The tensors are values of the analysis, or have no id. */
#ifndef SHAPED_ADVICE_PROPOSERS_H
#define SHAPED_ADVICE_PROPOSERS_H

#include "advice/insert.h"
#include "advice/sources.h"

/* words.c: names that do not exist. */

void propose_word(struct advice *advice, const struct need *need);
void propose_known_option(struct advice *advice, struct text word);
void propose_known_op(struct advice *advice);
void propose_known_type(struct advice *advice);
void propose_known_sibling(struct advice *advice);

/* numbers.c: the numbers that a step is given, in its options and in the constants that it reads. */

/* `place` is negative for a place from the end of a list, and else 0. Returns whether the step has that number. */
bool propose_number(struct advice *advice, int cost, const struct step *step, dim given, int place, dim wanted);
void propose_axis(struct advice *advice, const struct need *need);
void propose_divisor(struct advice *advice, const struct need *need);
/* For a list that has one entry for each of the wrong number of axes. */
void propose_length(struct advice *advice, const struct need *need);

/* sizes.c: a size that should be another. */

/* Changes the size where the model states it. Returns whether it does, and the size is not computed. */
bool propose_size(struct advice *advice, int cost, const struct tensor *x, int axis, dim wanted);
/* For two sizes that should agree. */
void propose_agreement(struct advice *advice, const struct suspect *a, const struct suspect *b);
/* The option that gives x this size, such as the `filters` of the convolution that it came from; or missing. */
struct spot width_option(struct advice *advice, const struct step *step, dim size);

/* axes.c: axes that are in the wrong order, or were to be flattened. */

/* Whether a size is small enough to be the channels of a picture. */
static inline bool may_be_colours(dim size)
{
    return dim_is_number(size) && size.offset <= 4;
}

/* Rearranges x so that its axis has a size that x already holds. Returns whether x surely needs that, so that to
 * change the other size would be wrong advice. */
bool propose_arrangement(struct advice *advice, const struct tensor *x, int axis, dim wanted);
void propose_flatten(struct advice *advice, int cost, const struct tensor *x);
/* For a size that is too small, because it is the channels of an image in the other layout. */
void propose_other_layout(struct advice *advice, const struct tensor *x, int axis);

/* ranks.c: axes that are missing or extra. */

void propose_rank(struct advice *advice, const struct tensor *x, int least, int most);
/* Gives x a new axis of 1. `finding` follows x's name in the hint. */
void propose_unit_axis(struct advice *advice, int cost, const struct tensor *x, int axis, const char *finding);

/* windows.c: the convolutions, pools and resizings that a size has been through. */

/* `b` is the size that `a` should agree with, or NULL if `a` is too small. */
void propose_windows(struct advice *advice, const struct suspect *a, const struct suspect *b);
/* Makes the step at fault the same layer for that many spatial axes, as conv1d becomes conv2d. */
void propose_spatial_rank(struct advice *advice, int cost, int spatial_rank);

#endif
