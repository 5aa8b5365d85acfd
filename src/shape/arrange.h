/* Rules that move, join or repeat elements. Contents are carried over. */
#ifndef SHAPED_SHAPE_ARRANGE_H
#define SHAPED_SHAPE_ARRANGE_H

#include "shape/rule.h"

/* Gives `out` a copy of x's shape, for the caller to change. */
static inline dim *shape_copy(struct rule *rule, const struct tensor *x, struct tensor *out)
{
    dim *dims = tensor_new_shape(rule->arena, out, x->rank);
    for (int axis = 0; axis < x->rank; axis++)
        dims[axis] = x->dims[axis];
    return dims;
}

/* The same with `size` at `axis`, which is from 0. */
static inline void shape_replace_axis(struct rule *rule, const struct tensor *x, int axis, dim size, struct tensor *out)
{
    shape_copy(rule, x, out)[axis] = size;
}

/* With `axes` NULL, reverses them. */
bool shape_transpose(struct rule *rule, const struct tensor *x, const int64_t *axes, size_t count, struct tensor *out);
/* The parts' ranks may be unknown, here and in shape_stack. */
bool shape_concat(struct rule *rule, const struct tensor *const *parts, size_t count, int64_t axis, struct tensor *out);
bool shape_stack(struct rule *rule, const struct tensor *const *parts, size_t count, int64_t axis, struct tensor *out);
/* Fills `count` results, whose sizes along `axis` must add up to x's. A size may be dim_unknown(). */
bool shape_split(struct rule *rule, const struct tensor *x, int64_t axis, const dim *sizes, size_t count,
                 struct tensor *outs);
/* One count per axis of x. */
bool shape_tile(struct rule *rule, const struct tensor *x, const dim *repeats, struct tensor *out);

enum pad_mode { PAD_CONSTANT, PAD_EDGE, PAD_REFLECT, PAD_WRAP };

/* One amount per axis on each side; a negative one crops. Only PAD_CONSTANT can widen a size of 0. */
bool shape_pad(struct rule *rule, const struct tensor *x, const dim *before, const dim *after, enum pad_mode mode,
               struct tensor *out);
/* On a tensor of rank 4. */
bool shape_space_to_depth(struct rule *rule, const struct tensor *x, dim block, bool channels_last, struct tensor *out);
bool shape_depth_to_space(struct rule *rule, const struct tensor *x, dim block, bool channels_last, struct tensor *out);

#endif
