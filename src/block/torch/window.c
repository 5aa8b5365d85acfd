/* torch.nn's convolutions, pools and other sliding windows. */
#include <math.h>

#include "block/torch/nn.h"
#include "shape/pad.h"
#include "shape/real.h"

static bool read_window(struct block_call *call, bool pool, struct window *window)
{
    static const struct window_names names = {"stride", "dilation", "padding"};
    struct image_layout layout = block_layout(call);
    layout.spatial.attrs = &call->written;
    window->unbatched = layout.unbatched;
    dim kernel[MAX_SPATIAL_RANK];
    return attr_per_axis(&layout.spatial, "kernel_size", 1, kernel) &&
           attr_window(&layout.spatial, &names, kernel, pool, window);
}

static bool infer_convolution(struct block_call *call)
{
    static const enum pad_mode modes[] = {PAD_CONSTANT, PAD_REFLECT, PAD_EDGE, PAD_WRAP};
    enum pad_mode mode = modes[attr_choice(&call->written, "padding_mode")];
    struct window window = {0};
    if (!read_window(call, false, &window))
        return false;
    for (int i = 0, index = call->x->rank - window.rank; i < window.rank; i++, index++) {
        const struct window_axis *axis = &window.axes[i];
        if (window.same && !dim_is(axis->stride, 1)) {
            rule_record_fault(call->rule, FAULT_ATTRIBUTE,
                              "%O is \"same\", which PyTorch allows only with a stride of 1", "padding");
            return need_option(call->rule, "padding", "%D",
                               dim_div(call->scope, window_span(call->scope, axis), dim_of(2)));
        }
        dim widest = window.same ? dim_div(call->scope, window_span(call->scope, axis), dim_of(2)) : axis->pad_after;
        if ((mode == PAD_REFLECT || mode == PAD_WRAP) &&
            !require_pad_within(call->rule, call->x, index, widest, widest, mode, ""))
            return block_blame(call, "padding_mode");
    }
    return block_run_base(call);
}

/* Adds the places of the largest elements as a second output, if they are asked for. */
static bool add_indices(struct block_call *call)
{
    if (!attr_bool(&call->written, "return_indices"))
        return true;
    const struct tensor *pooled = call->made;
    struct tensor *outputs = block_new_outputs(call, 2);
    tensor_share_shape(&outputs[0], pooled);
    tensor_share_shape(&outputs[1], pooled);
    outputs[1].dtype = DTYPE_INT64;
    return true;
}

static bool infer_max_pool(struct block_call *call)
{
    return block_run_base(call) && add_indices(call);
}

/* In three dimensions, padding does not make up for an input that is smaller than the kernel. */
static bool infer_average_pool(struct block_call *call)
{
    struct window window = {0};
    if (!block_run_base(call) || !read_window(call, true, &window))
        return false;
    for (int i = 0; window.rank == 3 && i < 3; i++)
        if (!require_size_at_least(call->rule, call->x, call->x->rank - 3 + i, window.axes[i].kernel, ""))
            return block_blame(call, "kernel_size");
    return true;
}

static bool infer_max_unpool(struct block_call *call)
{
    struct window window = {0};
    if (!require_same_shape(call->rule, call->x, block_input(call, 1)) || !read_window(call, true, &window))
        return false;
    window.transposed = true;
    return shape_window(call->rule, call->x, &window, call->x->dims[!window.unbatched], block_new_outputs(call, 1));
}

bool nn_scale_sizes(struct block_call *call, const char *option, dim *sizes)
{
    struct rule *rule = call->rule;
    struct spatial_attrs spatial = block_layout(call).spatial;
    spatial.attrs = &call->written;
    spatial.spreads_lists = false;
    const struct attr_value *values[MAX_SPATIAL_RANK];
    if (!attr_per_axis_values(&spatial, option, values))
        return false;
    for (int i = 0; i < spatial.rank; i++) {
        double factor;
        if (!value_to_real(values[i], &factor) || !(factor > 0 && factor < 0x1p53))
            return rule_fail(rule, FAULT_ATTRIBUTE, "%O must be a finite number above 0", option);
        if (factor == floor(factor)) {
            sizes[i] = dim_mul_int(call->scope, sizes[i], (int64_t)factor);
            continue;
        }
        struct real size = real_from_size(rule, sizes[i], DTYPE_FLOAT64);
        sizes[i] = real_to_size(rule, real_binary(rule, ARITH_MUL, size, real_of(factor), DTYPE_FLOAT64), ROUND_DOWN);
        if (!dim_require_at_most(call->scope, dim_of(1), sizes[i]))
            return rule_fail(rule, FAULT_SIZE, "%O is %g, which leaves nothing of axis %d of %T", option, factor,
                             call->x->rank - spatial.rank + i, call->x);
    }
    return true;
}

static bool infer_fractional_pool(struct block_call *call)
{
    struct image_layout layout = block_layout(call);
    bool sized = attr_find(&call->options, "output_size");
    if (sized == (attr_find(&call->options, "output_ratio") != NULL))
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "needs exactly one of %O and %O", "output_size", "output_ratio");
    dim kernel[MAX_SPATIAL_RANK], *sizes = block_return_resized(call) + layout.first_spatial_axis;
    if (!attr_per_axis(&layout.spatial, "kernel_size", 1, kernel) ||
        !(sized ? attr_per_axis(&layout.spatial, "output_size", 1, sizes)
                : nn_scale_sizes(call, "output_ratio", sizes)))
        return false;
    /* In three dimensions, PyTorch asks for one element more than the windows cover. */
    int spare = layout.spatial.rank == 3 ? 0 : -1;
    for (int i = 0; i < layout.spatial.rank; i++)
        if (!require_size_at_least(call->rule, call->x, layout.first_spatial_axis + i,
                                   dim_add_int(call->scope, dim_add(call->scope, sizes[i], kernel[i]), spare),
                                   "(for that many windows of that size)"))
            return false;
    return block_close_shape(call, call->made) && add_indices(call);
}

static bool infer_unfold(struct block_call *call)
{
    struct window window = {0};
    return read_window(call, false, &window) &&
           shape_to_columns(call->rule, call->x, &window, block_new_outputs(call, 1));
}

static bool infer_fold(struct block_call *call)
{
    const struct tensor *x = call->x;
    struct window window = {0};
    dim sizes[MAX_SPATIAL_RANK], windows;
    struct image_layout layout = block_layout(call);
    if (!read_window(call, false, &window) || !attr_per_axis(&layout.spatial, "output_size", 1, sizes))
        return false;
    window.unbatched = x->rank == 2;
    return require_size_multiple(call->rule, x, x->rank - 2, window_volume(call->scope, &window),
                                 "(the elements of the kernel)") &&
           shape_from_columns(call->rule, x, sizes, &window, &windows, block_new_outputs(call, 1)) &&
           require_size(call->rule, x, x->rank - 1, windows, "(the number of windows in output_size)");
}

#define SIZES(name, least, ...) ROW(name, ATTR_INTS, AT_LEAST(least), .per_axis = true, __VA_ARGS__)
#define KERNEL SIZES("kernel_size", 1, .required = true, .means = "kernel")
#define STRIDE SIZES("stride", 1, DEFAULT(1))
#define POOL_STRIDE SIZES("stride", 1, .otherwise = "kernel_size")
#define PADDING SIZES("padding", 0, DEFAULT(0))
#define DILATION SIZES("dilation", 1, DEFAULT(1))
#define INDICES FLAG("return_indices", false)
#define CEIL_MODE FLAG("ceil_mode", false)
#define CONVOLUTION_OPTIONS                                                                                            \
    COUNT_MEANING("out_channels", "filters"), KERNEL, STRIDE, DILATION,                                                \
        ROW("groups", ATTR_INT, AT_LEAST(1), DEFAULT(1)), FLAG("bias", true), FACTORY_OPTIONS
#define OUTPUT_SIZE ROW("output_size", ATTR_INTS_OR_NULLS, AT_LEAST(1), .required = true, .per_axis = true)

/* A lazy module's options are these without the first. */
static const struct attr_def convolution[] = {
    SIZE_CHECK("in_channels"),
    CONVOLUTION_OPTIONS,
    {"padding", ATTR_INTS_OR_WORD, DEFAULT(0), AT_LEAST(0), .choices = "valid|same", .per_axis = true},
    {"padding_mode", ATTR_STRING, DEFAULT_WORD("zeros"), .choices = "zeros|reflect|replicate|circular"},
    {0}};
static const struct attr_def transposed[] = {SIZE_CHECK("in_channels"),
                                             CONVOLUTION_OPTIONS,
                                             PADDING,
                                             SIZES("output_padding", 0, DEFAULT(0), .means = "out_padding"),
                                             {"padding_mode", ATTR_STRING, DEFAULT_WORD("zeros"), .choices = "zeros"},
                                             {0}};
static const struct attr_def max_pool[] = {KERNEL, POOL_STRIDE, PADDING, DILATION, INDICES, CEIL_MODE, {0}};
static const struct attr_def average_pool[] = {KERNEL,
                                               POOL_STRIDE,
                                               PADDING,
                                               CEIL_MODE,
                                               INERT_BOOL("count_include_pad", true),
                                               INERT_NONE("divisor_override", ATTR_INT),
                                               {0}};
static const struct attr_def lp_pool[] = {INERT_NONE("norm_type", ATTR_REAL), KERNEL, POOL_STRIDE, CEIL_MODE, {0}};
static const struct attr_def adaptive_max[] = {OUTPUT_SIZE, INDICES, {0}};
static const struct attr_def adaptive_average[] = {OUTPUT_SIZE, {0}};

#define OWN_KERNEL SIZES("kernel_size", 1, .required = true)
static const struct attr_def unpool[] = {OWN_KERNEL, POOL_STRIDE, PADDING, {0}};
static const struct attr_def fractional[] = {OWN_KERNEL,
                                             {"output_size", ATTR_INTS, AT_LEAST(1), .per_axis = true},
                                             {"output_ratio", ATTR_REALS, .per_axis = true},
                                             INDICES,
                                             {0}};

#define WINDOW(rank, name, stem, suffix, types, options, ...)                                                          \
    ROW("nn." name #rank "d", __VA_ARGS__, .base = stem #rank "d" suffix, IMAGE_INPUT(types, rank), .attrs = (options))
#define CONVOLUTION                                                                                                    \
    infer_convolution, "Slides `out_channels` kernels over `[N, C, ...]` or `[C, ...]`",                               \
        "`weight [out_channels, C // groups, *kernel_size]`, `bias [out_channels]`"
#define TRANSPOSED .parameters = "`weight [C, out_channels // groups, *kernel_size]`, `bias [out_channels]`"
#define UNPOOL(rank, summary)                                                                                          \
    ROW("nn.MaxUnpool" #rank "d", infer_max_unpool, summary, .attrs = unpool, .spatial_rank = (rank),                  \
        INPUTS(IMAGE_PORT("input", TYPES_FLOAT, rank), IMAGE_PORT("indices", TYPE(INT64), rank)),                      \
        .memory = LIKE_GATHER)
#define FRACTIONAL(rank)                                                                                               \
    ROW("nn.FractionalMaxPool" #rank "d", infer_fractional_pool,                                                       \
        "Max-pools to `output_size`, or to `output_ratio` of each size", IMAGE_INPUT(TYPES_FLOAT, rank),               \
        .attrs = fractional, .record = record_max_pool)

static const struct block_type types[] = {
    EACH_RANK(WINDOW, "Conv", "conv", "", TYPES_FLOAT, convolution, CONVOLUTION),
    EACH_RANK(WINDOW, "LazyConv", "conv", "", TYPES_FLOAT, &convolution[1], CONVOLUTION),
    EACH_RANK(WINDOW, "ConvTranspose", "conv", "_transpose", TYPES_FLOAT, transposed, TRANSPOSED),
    EACH_RANK(WINDOW, "LazyConvTranspose", "conv", "_transpose", TYPES_FLOAT, &transposed[1], TRANSPOSED),
    EACH_RANK(WINDOW, "MaxPool", "max_pool", "", TYPES_NUMBER, max_pool, infer_max_pool),
    EACH_RANK(WINDOW, "AvgPool", "avg_pool", "", TYPES_FLOAT, average_pool, infer_average_pool),
    EACH_RANK(WINDOW, "LPPool", "lp_pool", "", TYPES_FLOAT, lp_pool, infer_average_pool),
    EACH_RANK(WINDOW, "AdaptiveMaxPool", "adaptive_max_pool", "", TYPES_FLOAT, adaptive_max, infer_max_pool),
    EACH_RANK(WINDOW, "AdaptiveAvgPool", "adaptive_avg_pool", "", TYPES_FLOAT, adaptive_average, NULL),
    EACH_RANK(UNPOOL, "Undoes the shape of a max pool"),
    FRACTIONAL(2),
    FRACTIONAL(3),
    {"nn.Unfold", infer_unfold, "Makes a column of each window: `[N, C * kernel elements, windows]`",
     IMAGE_INPUT(TYPES_FLOAT, 2), ATTRS(OWN_KERNEL, DILATION, PADDING, STRIDE), .memory = KEEPS_NOTHING},
    {"nn.Fold", infer_fold, "Sums such columns into an image of `output_size`", FLOAT_INPUT(2, 3), .spatial_rank = 2,
     ATTRS(SIZES("output_size", 1, .required = true), OWN_KERNEL, DILATION, PADDING, STRIDE), .memory = KEEPS_NOTHING},
    {0},
};

const struct block_family torch_window_blocks = {"torch.nn: convolutions and pools", types, DIALECT_TORCH};
