/* Keras's convolutions and pools. */
#include "block/keras/keras.h"
#include "shape/flops.h"
#include "shape/reduce.h"

bool keras_channels_last(const struct block_call *call)
{
    return attr_choice(&call->written, "data_format") == 0;
}

static bool is_padded(const struct block_call *call)
{
    return !text_is(attr_string(&call->written, "padding"), "valid");
}

bool keras_read_window(struct block_call *call, const struct tensor *x, struct window *window)
{
    static const struct window_names names = {"strides", "dilation_rate"};
    struct spatial_attrs spatial = {&call->written, x, x->rank - 2};
    dim kernel[MAX_SPATIAL_RANK];
    *window = (struct window){.channels_last = keras_channels_last(call), .same = is_padded(call)};
    if (!attr_per_axis(&spatial, "kernel_size", 1, kernel) || !attr_window(&spatial, &names, kernel, false, window))
        return false;
    bool strided = false, dilated = false;
    for (int i = 0; i < window->rank; i++) {
        strided |= !dim_is(window->axes[i].stride, 1);
        dilated |= !dim_is(window->axes[i].dilation, 1);
    }
    return !(strided && dilated) ||
           rule_fail(call->rule, FAULT_ATTRIBUTE, "strides and dilation_rate cannot both be over 1") ||
           need_option(call->rule, "dilation", "1") || need_doubt(call->rule, 200);
}

static dim channels_of(const struct tensor *x, const struct window *window)
{
    return tensor_dim(x, window->channels_last ? -1 : 1);
}

static struct tensor kernel_of(struct block_call *call, const struct window *window, dim inputs, dim outputs)
{
    struct tensor kernel = {.name = text_of("kernel")};
    dim *dims = tensor_new_shape(call->arena, &kernel, window->rank + 2);
    for (int i = 0; i < window->rank; i++)
        dims[i] = window->axes[i].kernel;
    dims[window->rank] = inputs;
    dims[window->rank + 1] = outputs;
    return kernel;
}

static const struct weight_layout kernel_layout = {.input_axis = -2, .output_axis = -1};

bool keras_convolve(struct block_call *call, const char *name, const struct tensor *x, const struct window *window,
                    dim filters, struct tensor *out)
{
    struct tensor kernel = kernel_of(call, window, channels_of(x, window), filters);
    block_add_weight(call, name, kernel.dims, kernel.rank);
    return shape_convolution(call->rule, x, &kernel, NULL, kernel_layout, dim_of(1), window, out);
}

static bool finish_with_bias(struct block_call *call, const dim *dims, int rank)
{
    if (attr_bool(&call->written, "use_bias"))
        block_add_weight(call, "bias", dims, rank);
    return keras_activate(call);
}

static bool infer_convolution(struct block_call *call)
{
    struct window window;
    if (!keras_read_window(call, call->x, &window))
        return false;
    if (window.same)
        block_override_word(call, "padding", "same"); /* "causal" gives the same sizes */
    return block_run_base(call) && keras_finish_kernel(call);
}

static void override_per_axis(struct block_call *call, const char *option, const dim *sizes, int rank)
{
    struct attr_value *items = ARENA_ARRAY(call->arena, struct attr_value, rank);
    for (int i = 0; i < rank; i++)
        items[i] = (struct attr_value){.integer = sizes[i].offset, .kind = VALUE_INT};
    block_override(call, option, (struct attr_value){.list = {items, (size_t)rank}, .kind = VALUE_LIST});
}

/* Keras's words for the padding, as amounts. */
static bool infer_transposed(struct block_call *call)
{
    struct window window;
    bool is_stated = attr_find(&call->written, "output_padding");
    if (!keras_read_window(call, call->x, &window))
        return false;
    dim padding[MAX_SPATIAL_RANK], shortfall[MAX_SPATIAL_RANK];
    for (int i = 0; i < window.rank; i++) {
        dim span = window_span(call->scope, &window.axes[i]);
        padding[i] = dim_div(call->scope, span, dim_of(2));
        shortfall[i] = dim_max(call->scope, dim_sub(call->scope, window.axes[i].stride, span), dim_of(0));
    }
    if (window.same && is_stated)
        override_per_axis(call, "padding", padding, window.rank);
    if (!window.same && !is_stated)
        override_per_axis(call, "out_padding", shortfall, window.rank);
    return block_run_base(call) && keras_finish_kernel(call);
}

static bool convolve_depthwise(struct block_call *call, const char *name, struct window *window, struct tensor *out)
{
    if (!keras_read_window(call, call->x, window))
        return false;
    dim channels = channels_of(call->x, window), multiplier = block_count(call, "depth_multiplier");
    struct tensor kernel = kernel_of(call, window, channels, multiplier);
    struct tensor grouped = kernel_of(call, window, dim_of(1), dim_mul(call->scope, channels, multiplier));
    block_add_weight(call, name, kernel.dims, kernel.rank);
    return shape_convolution(call->rule, call->x, &grouped, NULL, kernel_layout, channels, window, out);
}

static bool infer_depthwise(struct block_call *call)
{
    struct window window;
    struct tensor *out = block_new_outputs(call, 1);
    return convolve_depthwise(call, "kernel", &window, out) && finish_with_bias(call, DIMS(channels_of(out, &window)));
}

static bool infer_separable(struct block_call *call)
{
    const struct window_axis point = {dim_of(1), dim_of(1), dim_of(1)}, points[] = {point, point};
    struct window window;
    struct tensor *out = block_new_outputs(call, 1), middle = *out;
    dim filters = block_count(call, "filters");
    if (!convolve_depthwise(call, "depthwise_kernel", &window, &middle))
        return false;
    window.axes = points;
    return keras_convolve(call, "pointwise_kernel", &middle, &window, filters, out) &&
           finish_with_bias(call, &filters, 1);
}

static bool infer_locally_connected(struct block_call *call)
{
    struct window window;
    struct tensor *out = block_new_outputs(call, 1);
    dim filters = block_count(call, "filters"), bias[MAX_SPATIAL_RANK + 1];
    if (!keras_read_window(call, call->x, &window) || !shape_window(call->rule, call->x, &window, filters, out))
        return false;
    memcpy(bias, out->dims + (window.channels_last ? 1 : 2), (size_t)window.rank * sizeof *bias);
    bias[window.rank] = filters;
    dim positions = dim_product(call->scope, bias, (size_t)window.rank);
    dim patch = dim_mul(call->scope, window_volume(call->scope, &window), channels_of(call->x, &window));
    block_add_weight(call, "kernel", DIMS(positions, patch, filters));
    rule_add_flops(call->rule, DIMS(dim_of(2), out->dims[0], positions, patch, filters));
    return finish_with_bias(call, bias, window.rank + 1);
}

static bool infer_global_pool(struct block_call *call)
{
    if (!attr_bool(&call->written, "keepdims"))
        return block_run_base(call);
    uint64_t spatial_axes = all_axes(call->x->rank - 2) << (keras_channels_last(call) ? 1 : 2);
    shape_reduce(call->rule, call->x, spatial_axes, true, block_new_outputs(call, 1));
    return true;
}

#define DEPTHWISE_OPTIONS                                                                                              \
    WINDOW_OPTIONS("valid|same|causal"), ROW("depth_multiplier", ATTR_INT, AT_LEAST(1), DEFAULT(1)), BIASED_OPTIONS,   \
        WEIGHT_OPTIONS("depthwise")
#define FILTER_OPTIONS(paddings)                                                                                       \
    COUNT_OPTION("filters"), WINDOW_OPTIONS(paddings), BIASED_OPTIONS, WEIGHT_OPTIONS("kernel")

#define CONV(n, paddings)                                                                                              \
    ROW("keras.Conv" #n "D", infer_convolution, "Slides `filters` kernels over the spatial axes",                      \
        "`kernel [*kernel_size, C // groups, filters]`, `bias [filters]`", .base = "conv" #n "d",                      \
        .aliases = "Convolution" #n "D", .parameter_names = "weight=kernel",                                           \
        LAYER(FILTER_OPTIONS(paddings), ROW("groups", ATTR_INT, AT_LEAST(1), DEFAULT(1)), LORA_OPTIONS))
#define TRANSPOSED(n)                                                                                                  \
    ROW("keras.Conv" #n "DTranspose", infer_transposed, "Undoes the shape of a convolution",                           \
        "`kernel [*kernel_size, filters, C]`, `bias [filters]`", .base = "conv" #n "d_transpose",                      \
        .aliases = "Convolution" #n "DTranspose", .parameter_names = "weight=kernel",                                  \
        LAYER(FILTER_OPTIONS("valid|same"),                                                                            \
              ROW("output_padding", ATTR_INTS, AT_LEAST(0), .per_axis = true, .means = "out_padding")))
#define DEPTHWISE(n)                                                                                                   \
    ROW("keras.DepthwiseConv" #n "D", infer_depthwise, "Gives each channel `depth_multiplier` kernels of its own",     \
        "`kernel [*kernel_size, C, depth_multiplier]`, `bias [C * depth_multiplier]`", IMAGES(TYPES_FLOAT, n),         \
        LAYER(DEPTHWISE_OPTIONS), .multiplies = true, .memory = LIKE_CONVOLUTION, .record = keras_record_activated)
#define SEPARABLE(n)                                                                                                   \
    ROW("keras.SeparableConv" #n "D", infer_separable, "A depthwise convolution, then a pointwise one to `filters`",   \
        "`depthwise_kernel`, `pointwise_kernel`, `bias [filters]`", IMAGES(TYPES_FLOAT, n),                            \
        .aliases = "SeparableConvolution" #n "D",                                                                      \
        LAYER(COUNT_OPTION("filters"), DEPTHWISE_OPTIONS, WEIGHT_OPTIONS("pointwise")), .multiplies = true,            \
        .record = keras_record_separable)
#define LOCAL(n)                                                                                                       \
    ROW("keras.LocallyConnected" #n "D", infer_locally_connected, "A convolution with a kernel for each position",     \
        "`kernel [positions, prod(kernel_size) * C, filters]`, `bias [*sizes, filters]`", IMAGES(TYPES_FLOAT, n),      \
        LAYER(FILTER_OPTIONS("valid")), .multiplies = true, .record = keras_record_locally_connected)
#define POOL(n, name, alias, ours, what)                                                                               \
    ROW("keras." name #n "D", NULL, what " of each window", .base = ours "_pool" #n "d", .aliases = "" alias #n "D",   \
        LAYER(PER_AXIS("pool_size", DEFAULT(2), .means = "kernel"),                                                    \
              PER_AXIS("strides", .otherwise = "pool_size", .means = "stride"),                                        \
              ROW("padding", ATTR_STRING, DEFAULT_WORD("valid"), .choices = "valid|same"), FORMAT_OPTION)),            \
        ROW("keras.Global" name #n "D", infer_global_pool, what " of each channel",                                    \
            .base = "global_" ours "_pool" #n "d", .aliases = "Global" alias #n "D",                                   \
            LAYER(FORMAT_OPTION, FLAG("keepdims", false))),                                                            \
        ROW("keras.Adaptive" name #n "D", NULL, what " of windows that give `output_size`",                            \
            .base = "adaptive_" ours "_pool" #n "d", LAYER(PER_AXIS("output_size", .required = true), FORMAT_OPTION))
#define POOLS(n)                                                                                                       \
    POOL(n, "MaxPooling", "MaxPool", "max", "The largest element"),                                                    \
        POOL(n, "AveragePooling", "AvgPool", "avg", "The mean")

static const struct block_type types[] = {
    CONV(1, "valid|same|causal"),
    CONV(2, "valid|same"),
    CONV(3, "valid|same"),
    TRANSPOSED(1),
    TRANSPOSED(2),
    TRANSPOSED(3),
    DEPTHWISE(1),
    DEPTHWISE(2),
    SEPARABLE(1),
    SEPARABLE(2),
    LOCAL(1),
    LOCAL(2),
    POOLS(1),
    POOLS(2),
    POOLS(3),
    {0},
};

const struct block_family keras_window_blocks = {"Keras: convolutions and pools", types, DIALECT_KERAS};
