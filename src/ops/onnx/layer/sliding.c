#include "ops/onnx/layer/sliding.h"

bool has_channels_last(const struct op_call *call)
{
    return (call->def->variant & IMAGE_CHANNELS_LAST) || attr_bool(&call->attrs, "channels_last");
}

/* An empty list counts as a missing one, as it does for the runtime. */
static bool read_list(struct op_call *call, const char *name, int rank, int per_axis, int64_t least,
                      const int64_t **items)
{
    struct int_list list = attr_ints(&call->attrs, name);
    *items = list.count ? list.items : NULL;
    if (list.count && list.count != (size_t)rank * per_axis)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "%s has %z entries, but needs %d for %d spatial axes", name,
                         list.count, rank * per_axis, rank);
    for (size_t i = 0; i < list.count; i++)
        if (list.items[i] < least)
            return rule_fail(call->rule, FAULT_ATTRIBUTE, "%s holds %L, but each entry must be at least %L", name,
                             list.items[i], least);
    return true;
}

struct window_axis *read_window(struct op_call *call, int rank, const dim *kernel, struct window *window)
{
    const int64_t *kernel_shape, *strides, *dilations, *pads, *output_padding = NULL;
    if (!read_list(call, "kernel_shape", rank, 1, 1, &kernel_shape) ||
        !read_list(call, "strides", rank, 1, 1, &strides) || !read_list(call, "dilations", rank, 1, 1, &dilations) ||
        !read_list(call, "pads", rank, 2, 0, &pads) ||
        (window->transposed && !read_list(call, "output_padding", rank, 1, 0, &output_padding)))
        return NULL;
    int auto_pad = attr_find(&call->attrs, "auto_pad") ? attr_choice(&call->attrs, "auto_pad") : AUTO_PAD_NOTSET;
    if (auto_pad != AUTO_PAD_NOTSET)
        pads = NULL;

    struct window_axis *axes = ARENA_ARRAY(call->arena, struct window_axis, rank);
    for (int i = 0; i < rank; i++)
        axes[i] = (struct window_axis){
            .kernel = kernel_shape ? dim_of(kernel_shape[i]) : kernel[i],
            .stride = dim_of(strides ? strides[i] : 1),
            .dilation = dim_of(dilations ? dilations[i] : 1),
            .pad_before = dim_of(pads ? pads[i] : 0),
            .pad_after = dim_of(pads ? pads[rank + i] : 0),
            .output_padding = dim_of(output_padding ? output_padding[i] : 0),
        };
    window->rank = rank;
    window->axes = axes;
    window->same = auto_pad >= AUTO_PAD_SAME_UPPER;
    window->channels_last = has_channels_last(call);
    return axes;
}
