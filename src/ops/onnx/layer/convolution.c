#include "ops/onnx/layer/sliding.h"
#include "ops/onnx/layer/stateful.h"
#include "ops/onnx/memory.h"

struct convolution {
    const struct tensor *x, *weights, *bias;
    struct window window;
    struct window_axis *axes; /* NULL if nothing tells the rank */
    dim groups;
};

static bool read_convolution(struct op_call *call, struct convolution *conv)
{
    struct rule *rule = call->rule;
    int rank = conv->weights->rank != RANK_UNKNOWN ? conv->weights->rank : conv->x->rank;
    if (rank == RANK_UNKNOWN) {
        size_t spatial_rank = attr_ints(&call->attrs, "kernel_shape").count;
        if (spatial_rank == 0 || spatial_rank > MAX_RANK - 2)
            return true;
        rank = (int)spatial_rank + 2;
    }
    conv->x = tensor_with_rank(rule->arena, conv->x, rank);
    conv->weights = tensor_with_rank(rule->arena, conv->weights, rank);
    if (!require_rank_between(rule, conv->weights, 3, MAX_RANK) || !require_image_rank(rule, conv->x, rank - 2) ||
        !attr_count(&call->attrs, "group", &conv->groups))
        return false;
    const dim *kernel = conv->weights->dims + (call->def->variant & WEIGHTS_CHANNELS_LAST ? 1 : 2);
    conv->axes = read_onnx_window(call, rank - 2, kernel, &conv->window);
    if (!conv->axes)
        return false;
    if (has_auto_pad(call) && attr_ints(&call->attrs, "pads").count)
        return rule_fail(rule, FAULT_ATTRIBUTE, "pads cannot be given with the auto_pad %t",
                         attr_string(&call->attrs, "auto_pad"));
    return true;
}

static bool convolve(struct op_call *call, const struct convolution *conv)
{
    struct weight_layout layout = {.input_axis = call->def->variant & WEIGHTS_CHANNELS_LAST ? -1 : 1, .output_axis = 0};
    if (conv->window.transposed)
        layout = (struct weight_layout){.input_axis = 0, .output_axis = 1};
    if (!conv->axes)
        return true;
    if (!shape_convolution(call->rule, conv->x, conv->weights, NULL, layout, conv->groups, &conv->window,
                           call->outputs))
        return false;
    dim filters = tensor_dim(call->outputs, conv->window.channels_last ? -1 : 1);
    return require_enough_elements(call, conv->bias, &filters, 1) || need_shape(call->rule, conv->bias, &filters, 1);
}

bool infer_conv(struct op_call *call)
{
    struct convolution conv = {call->inputs[0], call->inputs[1], op_input(call, 2)};
    return read_convolution(call, &conv) && convolve(call, &conv) &&
           (!conv.axes ||
            require_size_at_least(call->rule, conv.x, conv.window.channels_last ? -1 : 1, dim_of(1), "(the channels)"));
}

static dim filter_count(const struct convolution *conv)
{
    return conv->axes ? conv->weights->dims[0] : dim_unknown();
}

static bool infer_conv_integer(struct op_call *call)
{
    struct convolution conv = {call->inputs[0], call->inputs[1]};
    return read_convolution(call, &conv) && convolve(call, &conv) && require_scalar_inputs(call, 2, 2) &&
           require_scale(call->rule, op_input(call, 3), filter_count(&conv));
}

bool infer_qlinear_conv(struct op_call *call)
{
    struct convolution conv = {call->inputs[0], call->inputs[3], op_input(call, 8)};
    return read_convolution(call, &conv) && convolve(call, &conv) && require_scalar_inputs(call, 1, 2) &&
           require_scale(call->rule, call->inputs[4], filter_count(&conv)) &&
           require_scale(call->rule, call->inputs[5], filter_count(&conv)) && require_scalar_inputs(call, 6, 7);
}

/* The runtime only ever crops, so a window narrower than the stride gives less than size * stride. */
static void crop_to_same(struct dim_scope *scope, struct convolution *conv)
{
    conv->window.same = false;
    for (int i = 0; i < conv->window.rank; i++) {
        struct window_axis *axis = &conv->axes[i];
        dim excess = dim_sub(scope, dim_add(scope, window_span(scope, axis), axis->output_padding), axis->stride);
        axis->pad_after = dim_max(scope, excess, dim_of(0));
    }
}

/* The attribute gives the spatial sizes, or the whole shape. For the runtime, -1 leaves a size as it would be without.
 */
static bool convolve_to_shape(struct op_call *call, struct convolution *conv, struct int_list shape)
{
    size_t rank = (size_t)conv->window.rank;
    if (shape.count < rank)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "output_shape has %z entries, but %T has %z spatial axes",
                         shape.count, conv->x, rank);
    const int64_t *sizes = shape.items + (shape.count == rank + 2 ? 2 : 0);
    if (shape.count != rank && shape.count != rank + 2)
        op_warn_nonconforming(call, "output_shape has %z entries; ONNX Runtime reads the first %z", shape.count, rank);
    struct window usual = conv->window;
    conv->window.same = true;
    if (!convolve(call, conv))
        return false;
    dim *dims = arena_copy(call->arena, call->outputs->dims, (rank + 2) * sizeof(dim));
    for (size_t i = 0; i < rank; i++) {
        dims[2 + i] = dim_of(sizes[i]);
        if (sizes[i] == -1) {
            op_warn_nonconforming(call, "output_shape holds -1; ONNX Runtime works that size out");
            if (!count_windows(call->rule, conv->x, 2 + (int)i, &usual, &usual.axes[i], &dims[2 + i]))
                return false;
        } else if (!require_at_least(call->rule, dims[2 + i], 1, "an entry of output_shape")) {
            return false;
        }
    }
    call->outputs->dims = dims;
    return true;
}

static bool infer_conv_transpose(struct op_call *call)
{
    struct convolution conv = {call->inputs[0], call->inputs[1], op_input(call, 2), .window.transposed = true};
    if (!read_convolution(call, &conv))
        return false;
    if (!conv.axes)
        return true;
    for (int i = 0; i < conv.window.rank; i++) {
        const struct window_axis *axis = &conv.axes[i];
        if (axis->output_padding.offset >= axis->stride.offset &&
            axis->output_padding.offset >= axis->dilation.offset) {
            op_warn_nonconforming(call, "output_padding holds %D, but should be below the stride %D or the dilation %D",
                                  axis->output_padding, axis->stride, axis->dilation);
            break;
        }
    }
    if (conv.window.same)
        crop_to_same(call->scope, &conv);
    struct int_list shape = attr_ints(&call->attrs, "output_shape");
    return shape.count ? convolve_to_shape(call, &conv, shape) : convolve(call, &conv);
}

static bool infer_deform_conv(struct op_call *call)
{
    struct rule *rule = call->rule;
    struct convolution conv = {call->inputs[0], call->inputs[1], op_input(call, 3)};
    dim offset_groups;
    if (!read_convolution(call, &conv) || !convolve(call, &conv) ||
        !attr_count(&call->attrs, "offset_group", &offset_groups))
        return false;
    if (!conv.axes)
        return true;
    int rank = conv.x->rank;
    dim *dims = arena_copy(call->arena, call->outputs->dims, (size_t)rank * sizeof(dim));
    dims[1] = dim_mul(call->scope, offset_groups, window_volume(call->scope, &conv.window));
    if (!require_size_multiple(rule, conv.x, 1, offset_groups, "(offset_group)") ||
        !require_shape(rule, op_input(call, 4), dims, rank))
        return false;
    dims[1] = dim_mul_int(call->scope, dims[1], conv.window.rank);
    return require_shape(rule, call->inputs[2], dims, rank);
}

/* The number of spatial axes is the length of either list of sizes. */
static bool count_col2im_axes(struct op_call *call, int64_t *count)
{
    for (size_t index = 1; index <= 2; index++) {
        const struct tensor *sizes = call->inputs[index];
        if (sizes->rank == 1 && dim_known(call->scope, sizes->dims[0], count))
            return true;
    }
    return false;
}

static bool infer_col2im(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *columns = call->inputs[0];
    int64_t rank;
    if (!take_rank(rule, &columns, 3) || !require_rank(rule, call->inputs[1], 1) ||
        !require_rank(rule, call->inputs[2], 1))
        return false;
    if (!count_col2im_axes(call, &rank))
        return true;
    if (rank < 1 || rank > MAX_RANK - 2)
        return rule_fail(rule, FAULT_RANK, "%T must list from 1 to %d spatial axes", call->inputs[1], MAX_RANK - 2);
    const dim *image_sizes, *block;
    struct window window = {0};
    if (!op_input_shape(call, 1, (int)rank, &image_sizes) || !op_input_shape(call, 2, (int)rank, &block) ||
        !read_onnx_window(call, (int)rank, block, &window))
        return false;

    window.may_be_empty = dim_less(call->scope, dim_of(0), columns->dims[2]) != YES;
    dim volume = window_volume(call->scope, &window), block_count;
    if (!shape_from_columns(rule, columns, image_sizes, &window, &block_count, call->outputs))
        return false;
    /* The runtime leaves spare rows and columns unread. */
    if (!require_size_at_least(rule, columns, 2, block_count, "(the number of blocks in the image)"))
        return false;
    if (dim_equal(call->scope, columns->dims[2], block_count) == NO ||
        dim_equal(call->scope, dim_mod(call->scope, columns->dims[1], volume), dim_of(0)) == NO)
        op_warn_nonconforming(call, "%T should have a multiple of %D rows, and %D columns", columns, volume,
                              block_count);
    return true;
}

static bool infer_causal_conv(struct op_call *call)
{
    const struct tensor *state = &call->outputs[1];
    return convolve_causally(call->rule, call->inputs[0], call->inputs[1], op_input(call, 2), dim_of(1),
                             call->outputs) &&
           require_shape(call->rule, op_input(call, 3), state->dims, state->rank);
}

#define X_W_B(types)                                                                                                   \
    INPUTS({"X", types, PORT_SAME | PORT_ANY_RANK}, {"W", types, PORT_SAME | PORT_ANY_RANK},                           \
           {"B", types, PORT_SAME | PORT_OPTIONAL | PORT_ANY_RANK})

#define CONV(version, types)                                                                                           \
    ROW("Conv", .since = (version),                                                                                    \
        .summary = "`[N, C, *S]` by weights `[M, C / group, *kernel]` gives `[N, M, *windows]`", X_W_B(types),         \
        ATTRS(CONVOLUTION_ATTRS), .infer = infer_conv, .memory = LIKE_CONVOLUTION)

#define CONV_TRANSPOSE(version, types)                                                                                 \
    ROW("ConvTranspose", .since = (version), .variant = LOOSE_LISTS,                                                   \
        .summary = "`[N, C, *S]` by weights `[C, M / group, *kernel]` gives `[N, M, *widened]`", X_W_B(types),         \
        ATTRS(CONVOLUTION_ATTRS, {"output_padding", ATTR_INTS, .otherwise = "0s"}, {"output_shape", ATTR_INTS}),       \
        .infer = infer_conv_transpose, .memory = LIKE_CONVOLUTION)

#define DEFORM_CONV(version, types)                                                                                    \
    ROW("DeformConv", .since = (version),                                                                              \
        .summary = "As `Conv`, with offsets and a mask for each place of the result",                                  \
        INPUTS({"X", types, PORT_SAME | PORT_ANY_RANK}, {"W", types, PORT_SAME | PORT_ANY_RANK},                       \
               {"offset", types, PORT_SAME | PORT_ANY_RANK}, {"B", types, PORT_SAME | PORT_OPTIONAL | PORT_ANY_RANK},  \
               {"mask", types, PORT_SAME | PORT_OPTIONAL | PORT_ANY_RANK}),                                            \
        ATTRS(FILTER_ATTRS, {"offset_group", ATTR_INT, DEFAULT(1)}), .infer = infer_deform_conv)

static const struct op_def rows[] = {
    CONV(1, TYPES_IEEE),
    CONV(22, TYPES_FLOAT),
    CONV_TRANSPOSE(1, TYPES_IEEE),
    CONV_TRANSPOSE(22, TYPES_FLOAT),
    DEFORM_CONV(19, TYPES_IEEE),
    DEFORM_CONV(22, TYPES_FLOAT),
    {"ConvInteger", .since = 10, .summary = "As `Conv`, in `int32`",
     INPUTS({"x", TYPES_BYTE, PORT_SAME | PORT_ANY_RANK}, {"w", TYPES_BYTE, PORT_SAME_2 | PORT_ANY_RANK},
            {"x_zero_point", TYPES_BYTE, PORT_SAME | PORT_OPTIONAL | PORT_ANY_RANK},
            {"w_zero_point", TYPES_BYTE, PORT_SAME_2 | PORT_OPTIONAL | PORT_ANY_RANK}),
     OUTPUTS({"y", DTYPE_INT32}), ATTRS(CONVOLUTION_ATTRS), .infer = infer_conv_integer,
     .record = record_inference_only},
    {"QLinearConv", .since = 10, .summary = "As `Conv`, in the dtype of y_zero_point", QLINEAR_CONV_INPUTS,
     OUTPUTS({"y", .like = 7}), ATTRS(CONVOLUTION_ATTRS), .infer = infer_qlinear_conv, .record = record_inference_only},
    {"CausalConvWithState", .since = 27,
     .summary = "`[N, C, T]` by weights `[C, 1, k]` keeps its shape; the state is `[N, C, k - 1]`",
     INPUTS({"input", TYPES_NARROW_FLOAT, PORT_SAME | PORT_ANY_RANK},
            {"weight", TYPES_NARROW_FLOAT, PORT_SAME | PORT_ANY_RANK},
            {"bias", TYPES_NARROW_FLOAT, PORT_SAME | PORT_OPTIONAL | PORT_ANY_RANK},
            {"past_state", TYPES_NARROW_FLOAT, PORT_SAME | PORT_OPTIONAL | PORT_ANY_RANK}),
     OUTPUTS({"output"}, {"present_state"}),
     ATTRS({"activation", ATTR_STRING, DEFAULT_WORD("none"), .choices = "none|silu|swish"}), .infer = infer_causal_conv,
     .memory = LIKE_CONVOLUTION | KEEPS_COPY | SCRATCH},
    {"Col2Im", .since = 18, .summary = "`[N, C * block elements, blocks]` gives `[N, C, *image_shape]`",
     INPUTS({"input", 0, PORT_ANY_RANK}, {"image_shape", TYPE(INT64), PORT_ANY_RANK},
            {"block_shape", TYPE(INT64), PORT_ANY_RANK}),
     ATTRS(STEP_ATTRS, {"dilations", ATTR_INTS, .otherwise = "1s"}), .infer = infer_col2im, .memory = FIRST_GRADIENT},
    {0},
};

const struct op_family onnx_convolution_family = {"Convolutions", rows};
