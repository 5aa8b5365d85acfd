/* Enough of a tensor's strides to tell when PyTorch must copy it, whatever its sizes are.
 *
 * Each axis has a level: the logarithm of the stride that it would have if every size were 2. A contiguous matrix has
 * the levels 1 and 0. Two axes can be merged in a view if the outer one is just one level above the inner one, and a
 * slice leaves a gap. An axis of size 1 has no say. */
#ifndef SHAPED_MEMORY_STRIDES_H
#define SHAPED_MEMORY_STRIDES_H

#include "shape/rule.h"

struct strides {
    const int *levels; /* NULL if it is contiguous */
};

bool strides_are_contiguous(struct rule *rule, const struct tensor *x, struct strides strides);
/* Whether the last stride is 1, or has no say. */
bool strides_end_densely(struct rule *rule, const struct tensor *x, struct strides strides);

/* Each gives the strides of `view`, from x and its strides. */

/* False if there can be no such view. */
bool strides_reshaped(struct rule *rule, const struct tensor *x, struct strides strides, const struct tensor *view,
                      struct strides *result);
/* Axis i of the view is all or part of axis `axes[i]` of x, or is new if that is negative. */
struct strides strides_picked(struct rule *rule, const struct tensor *x, struct strides strides,
                              const struct tensor *view, const int *axes);
/* A part of x whose axes are in x's order, and are told by their sizes. */
struct strides strides_sliced(struct rule *rule, const struct tensor *x, struct strides strides,
                              const struct tensor *view);
struct strides strides_expanded(struct rule *rule, const struct tensor *x, struct strides strides,
                                const struct tensor *view);

/* Strides with which no two axes can be merged. */
struct strides strides_scattered(struct rule *rule, const struct tensor *x);
/* Those of a new batch of images: channels last if x has them so, and else contiguous. */
struct strides strides_of_image(struct rule *rule, const struct tensor *x, struct strides strides,
                                const struct tensor *made);
/* Those of a new tensor of x's rank that has x's order of axes. False if x is stretched, and so has no such order. */
bool strides_followed(struct rule *rule, const struct tensor *x, struct strides strides, const struct tensor *made,
                      struct strides *result);

#endif
