/* Convolutions and pools: a window that slides over the spatial axes. */
#ifndef SHAPED_SHAPE_WINDOW_H
#define SHAPED_SHAPE_WINDOW_H

#include "shape/require.h"

struct window_axis {
    dim kernel, stride, dilation; /* each must be 1 or more, but see `may_lack_dilation` */
    dim pad_before, pad_after;
    dim output_padding; /* transposed only */
};

struct window {
    int rank; /* the number of spatial axes; x has two more, or one if `unbatched` */
    const struct window_axis *axes;
    bool same;      /* pads so that a size becomes ceil(size / stride), or size * stride when transposed */
    bool ceil_mode; /* a last, partial window counts if it starts inside the input or its leading padding */
    bool transposed;
    bool channels_last;
    bool unbatched;         /* x has no batch axis, and nor has the result */
    bool may_be_empty;      /* a size of the result may be 0 */
    bool may_lack_dilation; /* a dilation may be 0: the window then covers one element */
};

/* The number of elements that a window covers, with the gaps of its dilation. */
dim window_span(struct dim_scope *scope, const struct window_axis *axis);

/* The size that axis `index` of x becomes under one axis of the window. It must be 1 or more, unless the window
 * says `may_be_empty`. */
bool count_windows(struct rule *rule, const struct tensor *x, int index, const struct window *window,
                   const struct window_axis *axis, dim *count);

/* [batch, channels, *sizes] in x's layout. It checks x's rank, and each axis as count_windows does. */
bool shape_window(struct rule *rule, const struct tensor *x, const struct window *window, dim channels,
                  struct tensor *out);

/* The number of elements that the kernel has over all its axes. */
dim window_volume(struct dim_scope *scope, const struct window *window);

/* im2col: `[batch, channels, *sizes]` gives `[batch, channels * the kernel's volume, the number of windows]`. */
bool shape_to_columns(struct rule *rule, const struct tensor *x, const struct window *window, struct tensor *out);
/* col2im, its inverse, for an image with those spatial sizes. `windows` gets the number of columns that the image has;
 * the caller holds `columns` to that, and its rows to a multiple of the kernel's volume. */
bool shape_from_columns(struct rule *rule, const struct tensor *columns, const dim *sizes, const struct window *window,
                        dim *windows, struct tensor *out);

/* PyTorch's Tensor.unfold: `axis`, which is from 0, becomes the number of windows, and their `size` is appended. */
bool shape_unfold(struct rule *rule, const struct tensor *x, int axis, dim size, dim step, struct tensor *out);

/* A pool reads at least one element, unless the batch is empty. */
bool require_pooled_not_empty(struct rule *rule, const struct tensor *x);

/* shape_window as ONNX Runtime's pools have it. They divide towards zero, so a window that overhangs the padded input
 * by less than a stride still gives one result, and by less than two strides an empty axis. `overhung_axis` gets an
 * axis of x that is surely too small for the window, or -1. */
bool shape_overhanging_pool(struct rule *rule, const struct tensor *x, const struct window *window, struct tensor *out,
                            int *overhung_axis);

/* x has a batch axis, a channel axis and `spatial_rank` others. Hints at a missing one. Passes an unknown rank. */
bool require_image_rank(struct rule *rule, const struct tensor *x, int spatial_rank);

/* After x's channels failed to be `channels`: hints at the other layout if that would fit, and says whether it did. */
bool hint_other_layout(struct rule *rule, const struct tensor *x, dim channels, bool channels_last);
/* Whether the last axis, or else axis 1, is one of two equal sides of an image, and so cannot be its channels. */
bool is_image_side(const struct tensor *x, bool at_end);

/* require_vector_along on the channel axis, with a hint if the other layout would fit. */
bool require_per_channel(struct rule *rule, const struct tensor *vector, const struct tensor *x, bool channels_last);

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
