#include "ops/microsoft/microsoft.h"
#include "ops/onnx/layer/sampling.h"
#include "ops/onnx/layer/sliding.h"

/* A fourth input is added to the result. */
static bool infer_fused_conv(struct op_call *call)
{
    return infer_conv(call) && (call->outputs->rank == RANK_UNKNOWN ||
                                require_shape(call->rule, op_input(call, 3), call->outputs->dims, call->outputs->rank));
}

static bool infer_padded_conv_transpose(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *x = call->inputs[0], *weights = call->inputs[1];
    struct window window = {.transposed = true};
    int rank = weights->rank - 2;
    const dim *pads = NULL;
    dim groups;
    if (!require_rank_between(rule, weights, 3, MAX_RANK) || !require_image_rank(rule, x, rank) ||
        !attr_count(&call->attrs, "group", &groups) || (op_input(call, 2) && !op_input_shape(call, 2, 2 * rank, &pads)))
        return false;
    struct window_axis *axes = read_onnx_window(call, rank, weights->dims + 2, &window);
    if (!axes)
        return false;
    if (attr_choice(&call->attrs, "auto_pad") != AUTO_PAD_NOTSET) {
        op_warn_unchecked(call, "auto_pad is not followed here, so the sizes are left open");
        return output_of_rank(call, x->rank);
    }
    for (int i = 0; pads && i < rank; i++) {
        axes[i].pad_before = pads[i];
        axes[i].pad_after = pads[rank + i];
    }
    return shape_convolution(rule, x, weights, op_input(call, 3), (struct weight_layout){0, 1}, groups, &window,
                             call->outputs);
}

static bool infer_quantized_pool(struct op_call *call)
{
    return require_scalar_inputs(call, 1, 4) && infer_pool(call);
}

static bool infer_quantized_global_pool(struct op_call *call)
{
    return require_scalar_inputs(call, 1, 4) && infer_global_pool(call);
}

static bool infer_crop_and_resize(struct op_call *call)
{
    const dim *size;
    return op_input_shape(call, 3, 2, &size) && crop_regions(call, 4, size[0], size[1]);
}

/* The channels are padded to a block, which is 8 or 16 by the processor that the model was optimised on. */
static bool infer_reorder_input(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    if (!require_rank_between(call->rule, x, 2, MAX_RANK))
        return false;
    bool channels_last = has_channels_last(call);
    dim channels = tensor_dim(x, channels_last ? -1 : 1);
    dim narrow = dim_mul_int(call->scope, dim_ceil_div(call->scope, channels, dim_of(8)), 8);
    dim wide = dim_mul_int(call->scope, dim_ceil_div(call->scope, channels, dim_of(16)), 16);
    dim *dims = tensor_new_shape(call->arena, call->outputs, x->rank);
    dims[0] = x->dims[0];
    dims[1] = dim_equal(call->scope, narrow, wide) == YES ? narrow : dim_unknown();
    memcpy(dims + 2, x->dims + (channels_last ? 1 : 2), (size_t)(x->rank - 2) * sizeof(dim));
    return true;
}

static bool infer_reorder_output(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    dim channels;
    if (!require_rank_between(call->rule, x, 2, MAX_RANK) || !attr_count(&call->attrs, "channels", &channels) ||
        !require_size_at_least(call->rule, x, 1, channels, "(channels)"))
        return false;
    bool channels_last = has_channels_last(call);
    dim *dims = tensor_new_shape(call->arena, call->outputs, x->rank);
    dims[0] = x->dims[0];
    dims[channels_last ? x->rank - 1 : 1] = channels;
    memcpy(dims + (channels_last ? 1 : 2), x->dims + 2, (size_t)(x->rank - 2) * sizeof(dim));
    return true;
}

static bool infer_blocked_upsample(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    struct int_list scales = attr_ints(&call->attrs, "scales");
    if (scales.count != (size_t)x->rank)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "scales has %z entries, but %T has %d axes", scales.count, x,
                         x->rank);
    dim *dims = tensor_new_shape(call->arena, call->outputs, x->rank);
    for (int axis = 0; axis < x->rank; axis++) {
        if (!require_at_least(call->rule, dim_of(scales.items[axis]), 1, "a scale"))
            return false;
        dims[axis] = dim_mul_int(call->scope, x->dims[axis], scales.items[axis]);
    }
    return true;
}

#define FUSED_CONV(name, layout, addend, text)                                                                         \
    ROW(name, .since = 1, .variant = (layout), .summary = (text),                                                      \
        INPUTS(FLOATS("X"), FLOATS("W"), OPTIONAL_FLOATS("B"), OPTIONAL_FLOATS(addend)),                               \
        ATTRS(CONVOLUTION_ATTRS, {"activation", ATTR_STRING}, {"activation_params", ATTR_REALS}),                      \
        .infer = infer_fused_conv, .memory = LIKE_CONVOLUTION, .record = record_fused_activation)
#define CHANNELS_LAST ROW("channels_last", ATTR_BOOL, DEFAULT(0))
#define WINDOW_ATTRS POOL_ATTRS, ROW("ceil_mode", ATTR_INT, DEFAULT(0)), ROW("dilations", ATTR_INTS, .otherwise = "1s")
#define POOL_SCALES                                                                                                    \
    SCALE("x_scale"), ROW("x_zero_point", TYPES_BYTE, PORT_SAME | PORT_OPTIONAL | PORT_ANY_RANK), SCALE("y_scale"),    \
        ROW("y_zero_point", TYPES_BYTE, PORT_SAME | PORT_OPTIONAL | PORT_ANY_RANK)

static const struct op_def rows[] = {
    FUSED_CONV("FusedConv", 0, "Z", "As `Conv`; Z has the result's shape"),
    FUSED_CONV("NhwcFusedConv", IMAGE_CHANNELS_LAST, "Z", "As `FusedConv`, on an image with its channels last"),
    {"NhwcConv", .since = 1, .variant = IMAGE_CHANNELS_LAST | WEIGHTS_CHANNELS_LAST,
     .summary = "As `Conv`, with the channels last in the image and the weights",
     INPUTS(FLOATS("X"), FLOATS("W"), OPTIONAL_FLOATS("B")), ATTRS(CONVOLUTION_ATTRS), .infer = infer_conv,
     .memory = LIKE_CONVOLUTION},
    {"QLinearConv", .since = 1, .summary = "As ONNX's, in either layout", QLINEAR_CONV_INPUTS,
     OUTPUTS({"y", .like = 7}), ATTRS(CONVOLUTION_ATTRS, CHANNELS_LAST), .infer = infer_qlinear_conv,
     .record = record_inference_only},
    {"ConvTransposeWithDynamicPads", .since = 1, .summary = "As `ConvTranspose`, with the pads as an input",
     INPUTS(RANKED_FLOATS("X"), RANKED_FLOATS("W"), {"Pads", TYPE(INT64), PORT_OPTIONAL | PORT_ANY_RANK},
            OPTIONAL_FLOATS("B")),
     ATTRS(CONVOLUTION_ATTRS, {"output_padding", ATTR_INTS, .otherwise = "0s"}), .infer = infer_padded_conv_transpose,
     .memory = LIKE_CONVOLUTION},
    {"NhwcMaxPool", .since = 1, .variant = IMAGE_CHANNELS_LAST, .summary = "As `MaxPool`, with the channels last",
     INPUTS({"x", TYPES_BYTE, PORT_ANY_RANK}), ATTRS(WINDOW_ATTRS), .infer = infer_pool,
     .record = record_inference_only},
    {"MaxpoolWithMask", .since = 1, .summary = "As `MaxPool`", INPUTS(FLOATS("X"), INDICES("M")),
     ATTRS(POOL_ATTRS, {"storage_order", ATTR_INT, DEFAULT(0)}), .infer = infer_pool, .memory = LIKE_MAX_POOL},
    {"QLinearAveragePool", .since = 1, .summary = "As `AveragePool`, in either layout",
     INPUTS({"X", TYPES_BYTE, PORT_SAME | PORT_ANY_RANK}, POOL_SCALES),
     ATTRS(POOL_ATTRS, {"ceil_mode", ATTR_INT, DEFAULT(0)}, {"count_include_pad", ATTR_BOOL, DEFAULT(0)},
           CHANNELS_LAST),
     .infer = infer_quantized_pool, .record = record_inference_only},
    {"QLinearGlobalAveragePool", .since = 1, .summary = "As `GlobalAveragePool`, in either layout",
     INPUTS({"X", TYPES_BYTE, PORT_SAME}, POOL_SCALES), ATTRS(CHANNELS_LAST), .infer = infer_quantized_global_pool,
     .record = record_inference_only},
    GRID_SAMPLE(1, TYPES_IEEE, "bilinear", "bilinear|nearest|bicubic"),
    {"CropAndResize", .since = 1, .summary = "`[N, C, H, W]` and regions `[R, 4]` give `[R, C, *crop_size]`",
     INPUTS(FLOATS("X"), FLOATS("rois"), INDICES("batch_indices"), INDICES("crop_size")),
     ATTRS({"mode", ATTR_STRING, DEFAULT_WORD("bilinear")}, {"extrapolation_value", ATTR_REAL, DEFAULT(0)}),
     .infer = infer_crop_and_resize, .memory = LIKE_GATHER},
    {0},
};

const struct op_family microsoft_image_family = {"Convolutions and pools", rows};

#define IMAGE INPUTS({"X", TYPE(FLOAT32)})

static const struct op_def blocked_rows[] = {
    {"ReorderInput", .since = 1, .summary = "`[N, C, *S]`, with C padded to a multiple of 8 or 16", IMAGE,
     ATTRS(CHANNELS_LAST), .infer = infer_reorder_input, .memory = KEEPS_NOTHING},
    {"ReorderOutput", .since = 1, .summary = "`[N, channels, *S]`, or with the channels last", IMAGE,
     ATTRS({"channels", ATTR_INT, DEFAULT(0)}, CHANNELS_LAST), .infer = infer_reorder_output, .memory = KEEPS_NOTHING},
    FUSED_CONV("Conv", 0, "Sum", "As `FusedConv`"),
    {"MaxPool", .since = 1, .summary = "As ONNX's", IMAGE, ATTRS(WINDOW_ATTRS, {"storage_order", ATTR_INT, DEFAULT(0)}),
     .infer = infer_pool, .memory = LIKE_MAX_POOL},
    {"AveragePool", .since = 1, .summary = "As ONNX's", IMAGE,
     ATTRS(WINDOW_ATTRS, {"count_include_pad", ATTR_BOOL, DEFAULT(0)}), .infer = infer_pool, .memory = LIKE_AVG_POOL},
    {"GlobalMaxPool", .since = 1, .summary = "As ONNX's", IMAGE, .infer = infer_global_pool, .memory = LIKE_MAX_POOL},
    {"GlobalAveragePool", .since = 1, .summary = "As ONNX's", IMAGE, .infer = infer_global_pool, .memory = LIKE_MEAN},
    {"Upsample", .since = 1, .summary = "Each size times its scale", IMAGE,
     ATTRS({"scales", ATTR_INTS, .required = true}, {"mode", ATTR_STRING, DEFAULT_WORD("nearest")},
           {"coordinate_transformation_mode", ATTR_STRING, DEFAULT_WORD("asymmetric")}),
     .infer = infer_blocked_upsample, .memory = LIKE_INTERPOLATE},
    {0},
};

const struct op_family microsoft_blocked_family = {"Images in blocks of channels", blocked_rows};
