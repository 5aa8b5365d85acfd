/* Convolutions and pools: a window that slides over the spatial axes. */
#ifndef SHAPED_SHAPE_WINDOW_H
#define SHAPED_SHAPE_WINDOW_H

#include "shape/rule.h"

struct window_axis {
    dim kernel, stride, dilation; /* each must be 1 or more */
    dim pad_before, pad_after;
    dim output_padding; /* transposed only */
};

struct window {
    int rank; /* the number of spatial axes; x has two more */
    const struct window_axis *axes;
    bool same;      /* pads so that a size becomes ceil(size / stride), or size * stride when transposed */
    bool ceil_mode; /* a last, partial window counts if it starts inside the input or its leading padding */
    bool transposed;
    bool channels_last;
};

/* The number of elements that a window covers, with the gaps of its dilation. */
dim window_span(struct dim_scope *scope, const struct window_axis *axis);

/* The size that axis `index` of x becomes under one axis of the window. It must be 1 or more. */
bool count_windows(struct rule *rule, const struct tensor *x, int index, const struct window *window,
                   const struct window_axis *axis, dim *count);

/* [batch, channels, *sizes] in x's layout. It checks x's rank and the window, and that each size is 1 or more. */
bool shape_window(struct rule *rule, const struct tensor *x, const struct window *window, dim channels,
                  struct tensor *out);

/* x has a batch axis, a channel axis and `spatial_rank` others. Hints at a missing one. Passes an unknown rank. */
bool require_image_rank(struct rule *rule, const struct tensor *x, int spatial_rank);

/* After x's channels failed to be `channels`: hints at the other layout if that would fit, and says whether it did. */
bool hint_other_layout(struct rule *rule, const struct tensor *x, dim channels, bool channels_last);

/* Where a layout of weights keeps its channels; negative counts from the end. Its other axes are the kernel. */
struct weight_layout {
    int input_axis;  /* holds x's channels, divided by the groups unless transposed */
    int output_axis; /* holds the filters, divided by the groups if transposed */
};

/* shape_window with the weights and `bias` (or NULL) checked against x, and the FLOPs added. */
bool shape_convolution(struct rule *rule, const struct tensor *x, const struct tensor *weights,
                       const struct tensor *bias, struct weight_layout layout, dim groups, const struct window *window,
                       struct tensor *out);

#endif
