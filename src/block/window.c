/* Convolutions and pools. */
#include "shape/window.h"
#include "block/layer_memory.h"
#include "shape/reduce.h"

static bool read_options(struct image_layout layout, bool pool, struct window *window)
{
    static const struct window_names names = {"stride", "dilation", "padding", "out_padding"};
    dim kernel[MAX_SPATIAL_RANK];
    window->channels_last = layout.channels_last;
    window->unbatched = layout.unbatched;
    return attr_per_axis(&layout.spatial, "kernel", 1, kernel) &&
           attr_window(&layout.spatial, &names, kernel, pool, window);
}

static bool check_out_padding(struct block_call *call, const struct window *window)
{
    for (const struct window_axis *axis = window->axes; axis < window->axes + window->rank; axis++) {
        if (window->same && !dim_is(axis->output_padding, 0))
            return rule_fail(call->rule, FAULT_ATTRIBUTE, "%O must be 0 when padding is \"same\", not %D",
                             "out_padding", axis->output_padding);
        if (dim_less(call->scope, axis->output_padding, dim_max(call->scope, axis->stride, axis->dilation)) != YES)
            return rule_fail(call->rule, FAULT_ATTRIBUTE,
                             "%O is %D, but must be below the stride (%D) or the dilation (%D)", "out_padding",
                             axis->output_padding, axis->stride, axis->dilation);
    }
    return true;
}

static bool infer_convolution(struct block_call *call)
{
    struct window window = {.transposed = call->type->variant};
    struct image_layout layout = block_layout(call);
    dim channels, filters = block_count(call, "filters"), groups = block_count(call, "groups");
    if (!read_options(layout, false, &window) || (window.transposed && !check_out_padding(call, &window)))
        return false;
    if (!dim_require_multiple(call->scope, filters, groups))
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "%O is %D, which does not divide the %D %O", "groups", groups,
                         filters, "filters") ||
               need_divisor(call->rule, groups, filters);
    if (!block_channels(call, layout, &channels))
        return false;
    if (!dim_is(groups, 1) && !require_size_multiple(call->rule, call->x, layout.channel_axis, groups, ""))
        return block_blame(call, "groups");

    dim dims[2 + MAX_SPATIAL_RANK] = {window.transposed ? channels : filters,
                                      dim_div(call->scope, window.transposed ? filters : channels, groups)};
    for (int i = 0; i < window.rank; i++)
        dims[2 + i] = window.axes[i].kernel;
    struct tensor weight = {.name = text_of("weight"), .dims = dims, .rank = window.rank + 2};
    block_add_weight(call, "weight", dims, weight.rank);
    if (attr_bool(&call->options, "bias"))
        block_add_weight(call, "bias", &filters, 1);
    struct weight_layout order = {.input_axis = !window.transposed, .output_axis = window.transposed};
    return shape_convolution(call->rule, call->x, &weight, NULL, order, groups, &window, block_new_outputs(call, 1));
}

static bool infer_pool(struct block_call *call)
{
    struct window window = {.ceil_mode = attr_bool(&call->options, "ceil_mode")};
    struct image_layout layout = block_layout(call);
    if (!read_options(layout, true, &window))
        return false;
    for (int i = 0; i < window.rank; i++)
        if (dim_at_most(call->scope, window.axes[i].pad_before,
                        dim_div(call->scope, window.axes[i].kernel, dim_of(2))) != YES)
            return rule_fail(call->rule, FAULT_ATTRIBUTE, "%O is %D, which is more than half the kernel (%D)",
                             "padding", window.axes[i].pad_before, window.axes[i].kernel) ||
                   need_number(call->rule, window.axes[i].pad_before,
                               dim_div(call->scope, dim_add_int(call->scope, window.axes[i].kernel, -1), dim_of(2)));
    dim channels = call->x->dims[layout.channel_axis];
    return shape_window(call->rule, call->x, &window, channels, block_new_outputs(call, 1));
}

static bool infer_global_pool(struct block_call *call)
{
    struct image_layout layout = block_layout(call);
    uint64_t spatial_axes = all_axes(layout.spatial.rank) << layout.first_spatial_axis;
    shape_reduce(call->rule, call->x, spatial_axes, false, block_new_outputs(call, 1));
    return true;
}

static bool infer_adaptive_pool(struct block_call *call)
{
    struct image_layout layout = block_layout(call);
    const struct attr_value *sizes[MAX_SPATIAL_RANK];
    if (!attr_per_axis_values(&layout.spatial, "output_size", sizes))
        return false;
    dim *dims = block_return_resized(call) + layout.first_spatial_axis;
    for (int i = 0; i < layout.spatial.rank; i++)
        if (sizes[i]->kind != VALUE_NULL && !value_to_size(call->rule, "output_size", sizes[i], 1, &dims[i]))
            return false;
    return true;
}

#define KERNEL_OPTION                                                                                                  \
    ROW("kernel", ATTR_INTS, AT_LEAST(1), .required = true, .per_axis = true, .aliases = "kernel_size|pool_size")
#define PADDING_OPTION                                                                                                 \
    ROW("padding", ATTR_INTS_OR_WORD, DEFAULT(0), AT_LEAST(0), .choices = "valid|same", .per_axis = true)
#define DILATION_OPTION                                                                                                \
    ROW("dilation", ATTR_INTS, AT_LEAST(1), DEFAULT(1), .per_axis = true, .aliases = "dilation_rate")
#define STRIDE_OPTION(usual) ROW("stride", ATTR_INTS, AT_LEAST(1), usual, .per_axis = true, .aliases = "strides")
#define POOL_OPTIONS                                                                                                   \
    KERNEL_OPTION, STRIDE_OPTION(.otherwise = "kernel"), PADDING_OPTION,                                               \
        ROW("ceil_mode", ATTR_BOOL, DEFAULT_BOOL(false))
#define CONVOLUTION_OPTIONS                                                                                            \
    ALIASED_COUNT("filters", "out_channels"), KERNEL_OPTION, STRIDE_OPTION(DEFAULT(1)), PADDING_OPTION, BIAS_OPTION,   \
        DILATION_OPTION, ROW("groups", ATTR_INT, AT_LEAST(1), DEFAULT(1)), ROW("in_channels", ATTR_INT, AT_LEAST(1)),  \
        LAYOUT_OPTION

static const struct attr_def convolution[] = {CONVOLUTION_OPTIONS, {0}};
static const struct attr_def transposed[] = {
    CONVOLUTION_OPTIONS,
    {"out_padding", ATTR_INTS, AT_LEAST(0), DEFAULT(0), .per_axis = true, .aliases = "output_padding"},
    {0}};
static const struct attr_def max_pool[] = {POOL_OPTIONS, DILATION_OPTION, LAYOUT_OPTION, {0}};
static const struct attr_def pool[] = {POOL_OPTIONS, LAYOUT_OPTION, {0}};
static const struct attr_def global_pool[] = {LAYOUT_OPTION, {0}};
static const struct attr_def adaptive_pool[] = {
    {"output_size", ATTR_INTS_OR_NULLS, AT_LEAST(1), .required = true, .per_axis = true}, LAYOUT_OPTION, {0}};

/* The rows NAME1dSUFFIX to NAME3dSUFFIX. */
#define RANKED(rank, name, suffix, ...)                                                                                \
    ROW(name #rank "d" suffix, __VA_ARGS__,                                                                            \
        INPUTS({"x", TYPES_FLOAT, RANKS((rank) + 2, (rank) + 2), .takes_images = true}))
#define ROWS(...) RANKED(1, __VA_ARGS__), RANKED(2, __VA_ARGS__), RANKED(3, __VA_ARGS__)

static const struct block_type types[] = {
    ROWS("conv", "", infer_convolution, "Slides `filters` kernels over `[N, C, ...]`; `groups` divides both counts",
         "`weight [filters, C // groups, *kernel]`, `bias [filters]`", .attrs = convolution,
         .record = record_convolution),
    ROWS("conv", "_transpose", infer_convolution, "Undoes the shape of a convolution, so a stride enlarges the input",
         "`weight [C, filters // groups, *kernel]`, `bias [filters]`", .attrs = transposed, .variant = true,
         .record = record_convolution),
    ROWS("max_pool", "", infer_pool, "The largest element of each window", .attrs = max_pool,
         .record = record_max_pool),
    ROWS("avg_pool", "", infer_pool, "The mean of each window", .attrs = pool, .memory = LIKE_AVG_POOL),
    ROWS("lp_pool", "", infer_pool, "The p-norm of each window", .attrs = pool, .record = record_lp_pool),
    ROWS("global_max_pool", "", infer_global_pool, "The largest element of each channel: `[N, C]`",
         .attrs = global_pool, .record = record_max_pool),
    ROWS("global_avg_pool", "", infer_global_pool, "The mean of each channel: `[N, C]`", .attrs = global_pool,
         .memory = LIKE_MEAN),
    ROWS("global_lp_pool", "", infer_global_pool, "The p-norm of each channel: `[N, C]`", .attrs = global_pool,
         .record = record_lp_pool),
    ROWS("adaptive_max_pool", "", infer_adaptive_pool, "Max-pools to `output_size`, in which `null` keeps a size",
         .attrs = adaptive_pool, .record = record_max_pool),
    ROWS("adaptive_avg_pool", "", infer_adaptive_pool, "Averages to `output_size`, in which `null` keeps a size",
         .attrs = adaptive_pool, .record = record_adaptive_average),
    {0},
};

const struct block_family window_blocks = {"Convolutions and pools", types};
