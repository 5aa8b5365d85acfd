/* Convolutions, pools and other ops on images. A row's variant is its number of spatial axes. */
#include "ops/native/native.h"
#include "shape/arrange.h"

struct image {
    const struct tensor *x;
    struct window window;
    struct spatial_attrs spatial;
    dim channels;
};

static bool read_image(struct op_call *call, struct image *image)
{
    int rank = call->def->variant;
    bool channels_last = attr_choice(&call->attrs, "data_format") == 1;
    const struct tensor *x = tensor_with_rank(call->arena, call->inputs[0], rank + 2);
    if (!require_image_rank(call->rule, x, rank) || !require_filled_from(call->rule, x, 1))
        return false;
    *image = (struct image){
        x, {.channels_last = channels_last}, {&call->attrs, x, rank, .symbolic = true, .spreads_lists = true}};
    image->channels = tensor_dim(x, channels_last ? -1 : 1);
    return true;
}

/* ND4J's division rounds towards 0, so a first window that overhangs by less than a stride counts. The padding grows to
 * hold it. Sizes that may be so small are assumed away, which keeps those of a deep network readable. */
static void allow_nd4j_overhang(struct dim_scope *scope, dim size, struct window_axis *axis)
{
    dim padded = dim_add(scope, size, dim_add(scope, axis->pad_before, axis->pad_after));
    dim overhang = dim_sub(scope, window_span(scope, axis), padded), most = dim_add_int(scope, axis->stride, -1);
    if (dim_is(most, 0) || dim_less(scope, most, overhang) == YES ||
        dim_assume(scope, (struct condition){overhang, REL_AT_MOST, dim_of(0)}))
        return;
    axis->pad_after = dim_add(scope, axis->pad_after, dim_min(scope, dim_max(scope, overhang, dim_of(0)), most));
}

static bool slide_window(struct op_call *call, const dim *kernel, bool pool, struct image *image)
{
    static const struct window_names names = {"strides", "dilations", "padding"};
    struct window *window = &image->window;
    struct window_axis *axes = attr_window(&image->spatial, &names, kernel, pool, window);
    for (int i = 0; axes && call->nd4j_rules && !window->same && !window->transposed && i < window->rank; i++)
        allow_nd4j_overhang(call->scope, image->x->dims[i + (window->channels_last ? 1 : 2)], &axes[i]);
    return axes;
}

/* In every layout of weights the kernel comes first, and two axes of channels follow. */
static bool read_convolution(struct op_call *call, bool transposed, struct image *image, struct tensor *weights)
{
    int rank = call->def->variant + 2;
    *weights = *tensor_with_rank(call->arena, call->inputs[1], rank);
    if (!read_image(call, image) || !require_rank(call->rule, weights, rank) ||
        !require_filled_from(call->rule, weights, 0))
        return false;
    image->window.transposed = transposed;
    return slide_window(call, weights->dims, false, image);
}

/* ND4J's result has the dtype of the weights, and in one dimension their order too. */
static bool prepare_convolution(struct op_call *call)
{
    const struct tensor *weights = call->inputs[1];
    if (!prepare_promoted(call) || !nd4j_require_dtypes(call, 1, TYPES_FLOAT))
        return false;
    if (call->nd4j_rules)
        call->outputs[0].dtype = weights->dtype;
    if (call->def->variant == 1)
        nd4j_set_order(call, weights->fortran_order);
    return true;
}

static bool convolve(struct op_call *call, const struct image *image, const struct tensor *weights, dim groups)
{
    struct weight_layout layout = {image->window.transposed ? -1 : -2, image->window.transposed ? -2 : -1};
    const struct tensor *bias = op_input(call, 2);
    /* ND4J counts the elements of a bias of up to two axes. */
    if (call->nd4j_rules && bias && bias->rank <= 2)
        bias = as_vector(call, bias);
    return shape_convolution(call->rule, image->x, weights, bias, layout, groups, &image->window, call->outputs);
}

static bool infer_convolution(struct op_call *call)
{
    struct image image;
    struct tensor weights;
    return read_convolution(call, false, &image, &weights) && convolve(call, &image, &weights, dim_of(1));
}

static bool infer_deconvolution(struct op_call *call)
{
    struct image image;
    struct tensor weights;
    return read_convolution(call, true, &image, &weights) && convolve(call, &image, &weights, dim_of(1));
}

/* A convolution with one group for each channel, whose weights would be [kH, kW, 1, C * M]. */
static bool infer_depthwise(struct op_call *call)
{
    struct image image;
    struct tensor weights;
    if (!read_convolution(call, false, &image, &weights))
        return false;
    const dim *dims = weights.dims;
    if (!require_same_size(call->rule, image.x, image.window.channels_last ? 3 : 1, &weights, 2))
        return false;
    dim filters = dim_mul(call->scope, image.channels, dims[3]);
    tensor_set_shape(call->arena, &weights, DIMS(dims[0], dims[1], dim_of(1), filters));
    return convolve(call, &image, &weights, image.channels);
}

static bool infer_pool(struct op_call *call)
{
    struct image image;
    dim kernel[MAX_SPATIAL_RANK] = {0};
    return read_image(call, &image) && attr_per_axis(&image.spatial, "kernel", 1, kernel) &&
           slide_window(call, kernel, true, &image) &&
           shape_window(call->rule, image.x, &image.window, image.channels, call->outputs);
}

static bool infer_upsampling(struct op_call *call)
{
    struct image image;
    dim factors[MAX_SPATIAL_RANK] = {dim_of(2), dim_of(2)};
    if (!read_image(call, &image) || !attr_per_axis(&image.spatial, "factor", 1, factors))
        return false;
    dim *sizes = shape_copy(call->rule, image.x, call->outputs) + (image.window.channels_last ? 1 : 2);
    for (int i = 0; i < 2; i++)
        sizes[i] = dim_mul(call->scope, sizes[i], factors[i]);
    return true;
}

static bool infer_space_to_depth(struct op_call *call)
{
    struct image image;
    return read_image(call, &image) && shape_space_to_depth(call->rule, image.x, attr_dim(&call->attrs, "block_size"),
                                                            image.window.channels_last, call->outputs);
}

static bool infer_depth_to_space(struct op_call *call)
{
    struct image image;
    return read_image(call, &image) && shape_depth_to_space(call->rule, image.x, attr_dim(&call->attrs, "block_size"),
                                                            image.window.channels_last, call->outputs);
}

static const struct input_def any_image[] = {{"x", 0, PORT_ANY_RANK}, {0}};
static const struct input_def numeric_image[] = {{"x", TYPES_NUMERIC, PORT_ANY_RANK}, {0}};
static const struct input_def convolution_inputs[] = {{"x", TYPES_NUMERIC, PORT_ANY_RANK},
                                                      {"w", TYPES_NUMERIC, PORT_ANY_RANK},
                                                      {"bias", TYPES_NUMERIC, PORT_OPTIONAL | PORT_ANY_RANK},
                                                      {0}};

/* `axes` spells the spatial axes: "HW". */
#define FORMAT_ATTR(axes) ROW("data_format", ATTR_STRING, DEFAULT_WORD("NC" axes), .choices = "NC" axes "|N" axes "C")
#define WINDOW_ATTRS(strides, axes)                                                                                    \
    ROW("strides", ATTR_DIMS, strides, .aliases = "stride"),                                                           \
        ROW("dilations", ATTR_DIMS, DEFAULT(1), .aliases = "dilation"),                                                \
        ROW("padding", ATTR_ANY, DEFAULT_WORD("valid")), FORMAT_ATTR(axes)
#define IMAGE_OP(op_name, axes, what, rule)                                                                            \
    .name = (op_name), .variant = sizeof(axes) - 1, .summary = (what), .infer = (rule)
#define CONVOLUTION(op_name, axes, what, rule)                                                                         \
    IMAGE_OP(op_name, axes, what, rule), .inputs = convolution_inputs, ATTRS(WINDOW_ATTRS(DEFAULT(1), axes)),          \
                                         .prepare = prepare_convolution, .memory = LIKE_CONVOLUTION
#define POOL(op_name, axes, what)                                                                                      \
    IMAGE_OP(op_name, axes, what " of each window, channel by channel", infer_pool),                                   \
        .inputs = numeric_image,                                                                                       \
        ATTRS({"kernel", ATTR_DIMS, .required = true, .aliases = "kernel_size"},                                       \
              WINDOW_ATTRS(.otherwise = "kernel", axes))

static const struct attr_def block_attrs[] = {{"block_size", ATTR_DIM, .required = true}, FORMAT_ATTR("HW"), {0}};

static const struct op_def ops[] = {
    {CONVOLUTION("conv1d", "W", "A convolution from C channels to F, with w [kW, C, F] and bias [F]",
                 infer_convolution)},
    {CONVOLUTION("conv2d", "HW", "A convolution from C channels to F, with w [kH, kW, C, F] and bias [F]",
                 infer_convolution)},
    {CONVOLUTION("conv3d", "DHW", "A convolution from C channels to F, with w [kD, kH, kW, C, F] and bias [F]",
                 infer_convolution),
     .aliases = "conv3dnew"},
    {CONVOLUTION("deconv2d", "HW", "A transposed convolution from C channels to F, with w [kH, kW, F, C] and bias [F]",
                 infer_deconvolution)},
    {CONVOLUTION("depthwise_conv2d", "HW", "M filters for each of C channels, with w [kH, kW, C, M] and bias [C * M]",
                 infer_depthwise)},
    {POOL("maxpool2d", "HW", "The greatest element"), .aliases = "maxpool", .memory = LIKE_MAX_POOL},
    {POOL("avgpool2d", "HW", "The mean"), .aliases = "avgpool", .memory = LIKE_AVG_POOL},
    {POOL("maxpool3d", "DHW", "The greatest element"), .aliases = "maxpool3dnew", .memory = LIKE_MAX_POOL},
    {POOL("avgpool3d", "DHW", "The mean"), .aliases = "avgpool3dnew", .memory = LIKE_AVG_POOL},
    {IMAGE_OP("upsampling2d", "HW", "x with its height and width multiplied by factor", infer_upsampling),
     .aliases = "upsampling", .inputs = any_image, ATTRS({"factor", ATTR_DIMS, DEFAULT(2)}, FORMAT_ATTR("HW")),
     .memory = LIKE_INTERPOLATE},
    {IMAGE_OP("space_to_depth", "HW", "Moves each square of block_size pixels a side into the channels",
              infer_space_to_depth),
     .prepare = nd4j_prepare_row_major, .inputs = any_image, .attrs = block_attrs, .memory = KEEPS_NOTHING},
    {IMAGE_OP("depth_to_space", "HW", "Spreads the channels over squares of block_size pixels a side",
              infer_depth_to_space),
     .prepare = nd4j_prepare_row_major, .inputs = any_image, .attrs = block_attrs, .memory = KEEPS_NOTHING},
    {0},
};

const struct op_family native_image_family = {"Images", ops};
