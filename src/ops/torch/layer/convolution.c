/* Convolutions, and the columns that they are made of. */
#include "ops/torch/layer/layer.h"
#include "shape/flops.h"

/* A row's variant is the number of spatial axes, plus this. */
enum { TRANSPOSED = 4 };

static bool read_padding_word(struct op_call *call, struct torch_window *sliding)
{
    const struct attr_value *padding = attr_find(&call->attrs, "padding");
    sliding->window.same = padding->kind == VALUE_STRING && text_is(padding->string, "same");
    for (int i = 0; sliding->window.same && i < sliding->window.rank; i++)
        if (!dim_require_equal(call->scope, sliding->axes[i].stride, dim_of(1)))
            return rule_fail(call->rule, FAULT_ATTRIBUTE, "padding=\"same\" needs a stride of 1, not %D",
                             sliding->axes[i].stride);
    return true;
}

static bool read_output_padding(struct op_call *call, struct torch_window *sliding)
{
    dim extra[MAX_SPATIAL_RANK] = {0};
    sliding->window.transposed = true;
    if (!torch_per_axis(call, "output_padding", sliding->window.rank, 0, extra))
        return false;
    for (int i = 0; i < sliding->window.rank; i++) {
        struct window_axis *axis = &sliding->axes[i];
        axis->output_padding = extra[i];
        if (!dim_require(call->scope,
                         (struct condition){extra[i], REL_LESS, dim_max(call->scope, axis->stride, axis->dilation)}))
            return rule_fail(call->rule, FAULT_ATTRIBUTE,
                             "output_padding is %D, but must be less than the stride or the dilation", extra[i]);
    }
    return true;
}

static bool hint_in_channels(struct op_call *call, const struct window *window, dim groups)
{
    const struct tensor *x = call->inputs[0], *weight = call->inputs[1];
    dim channels = x->dims[!window->unbatched];
    dim expected = window->transposed ? weight->dims[0] : dim_mul(call->scope, weight->dims[1], groups);
    if (call->rule->fault.code != FAULT_DIM || dim_equal(call->scope, channels, expected) != NO)
        return false;
    if (window->unbatched)
        return rule_hint(call->rule,
                         "%N is read as having no batch axis: add the axis that it lacks, or set "
                         "in_channels=%D",
                         x, channels);
    return !hint_other_layout(call->rule, x, expected, false) &&
           rule_hint(call->rule, "set in_channels=%D, to fit %N", channels, x);
}

/* PyTorch gives no channels for none, whatever the number of filters. */
static void keep_no_channels(struct op_call *call, int axis)
{
    const struct condition filled = {dim_of(1), REL_AT_MOST, call->inputs[0]->dims[axis]};
    if (dim_holds(call->scope, filled) == YES || dim_at_most(call->scope, dim_of(1), call->inputs[1]->dims[1]) == YES ||
        dim_assume(call->scope, filled))
        return;
    dim filters = dim_select(call->scope, dim_indicator(call->scope, filled), call->outputs->dims[axis], dim_of(0));
    shape_replace_axis(call->rule, call->outputs, axis, filters, call->outputs);
}

static bool convolve(struct op_call *call, int rank, bool transposed)
{
    struct rule *rule = call->rule;
    const struct tensor *x = call->inputs[0], *weight = call->inputs[1], *bias = call->inputs[2];
    dim groups = attr_dim(&call->attrs, "groups");
    struct torch_window sliding;
    if (!require_rank(rule, weight, rank + 2) || !torch_read_window(call, x, rank, weight->dims + 2, false, &sliding) ||
        !(transposed ? read_output_padding : read_padding_word)(call, &sliding))
        return false;
    struct weight_layout layout = {.input_axis = !transposed, .output_axis = transposed};
    if (!shape_convolution(rule, x, weight, bias, layout, groups, &sliding.window, call->outputs))
        return hint_in_channels(call, &sliding.window, groups);
    if (!require_size_at_least(rule, weight, 0, groups, "(the number of groups)"))
        return false;
    if (!transposed)
        keep_no_channels(call, !sliding.window.unbatched);
    return torch_require_layer_dtype(call, x, weight) && (!bias || require_same_dtype(rule, weight, bias));
}

static bool infer_convolution(struct op_call *call)
{
    return convolve(call, call->def->variant % TRANSPOSED, call->def->variant > TRANSPOSED);
}

static bool infer_any_convolution(struct op_call *call)
{
    return require_same_rank(call->rule, call->inputs[0], call->inputs[1]) &&
           convolve(call, call->inputs[1]->rank - 2, attr_bool(&call->attrs, "transposed"));
}

static bool infer_time_convolution(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *x = call->inputs[0], *weight = call->inputs[1];
    dim pad = attr_dim(&call->attrs, "pad"), steps;
    const struct window_axis axis = {weight->dims[0], dim_of(1), dim_of(1), pad, pad};
    if (!require_same_size(rule, x, 2, weight, 1) || !require_vector_along(rule, call->inputs[2], weight, 2) ||
        !count_windows(rule, x, 0, &(struct window){1, &axis, .may_be_empty = true}, &axis, &steps))
        return false;
    tensor_set_shape(call->arena, call->outputs, DIMS(steps, x->dims[1], weight->dims[2]));
    add_dense_flops(rule, weight, dim_mul(call->scope, steps, x->dims[1]));
    return true;
}

static bool read_patches(struct op_call *call, const struct tensor *image, struct torch_window *sliding)
{
    dim kernel[2] = {0};
    return require_dtype(call->rule, call->inputs[0], TYPES_NUMERIC & ~TYPES_INTEGER) &&
           torch_per_axis(call, "kernel_size", 2, 1, kernel) &&
           torch_read_window(call, image, 2, kernel, false, sliding);
}

static bool infer_unfold(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    struct torch_window sliding;
    return read_patches(call, x, &sliding) && shape_to_columns(call->rule, x, &sliding.window, call->outputs) &&
           require_filled_from(call->rule, x, !sliding.window.unbatched);
}

static bool infer_fold(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *columns = call->inputs[0];
    struct torch_window sliding;
    dim sizes[2] = {0}, windows;
    return read_patches(call, &(struct tensor){.rank = columns->rank + 1}, &sliding) &&
           torch_per_axis(call, "output_size", 2, 0, sizes) &&
           require_size_multiple(rule, columns, -2, window_volume(call->scope, &sliding.window),
                                 "(the kernel's elements)") &&
           shape_from_columns(rule, columns, sizes, &sliding.window, &windows, call->outputs) &&
           require_size(rule, columns, -1, windows, "(the number of windows in output_size)") &&
           require_filled_from(rule, columns, !sliding.window.unbatched);
}

#define OPERANDS "input:Numeric, weight, bias=None, stride:sizes=1, "
#define CONVOLUTION(name, rank)                                                                                        \
    TWINS(name,                                                                                                        \
          OPERANDS "padding:sizes=0, dilation:sizes=1, groups:size=1; " OPERANDS                                       \
                   "padding:{valid|same}=valid, dilation:sizes=1, groups:size=1",                                      \
          infer_convolution,                                                                                           \
          "`[N, C, *S]` and a weight `[F, C // groups, *K]` give `[N, F, *windows]`; N is optional"),                  \
        .variant = (rank)
#define TRANSPOSED_CONVOLUTION(name, rank)                                                                             \
    TWINS(name, OPERANDS "padding:sizes=0, output_padding:sizes=0, groups:size=1, dilation:sizes=1",                   \
          infer_convolution, "The shape before a convolution; the weight is `[C, F // groups, *K]`"),                  \
        .variant = (rank) + TRANSPOSED
#define PATCHES "kernel_size:sizes, dilation:sizes=1, padding:sizes=0, stride:sizes=1"

static const struct op_def ops[] = {
    {CONVOLUTION("conv1d", 1), .memory = LIKE_CONVOLUTION},
    {CONVOLUTION("conv2d", 2), .memory = LIKE_CONVOLUTION},
    {CONVOLUTION("conv3d", 3), .memory = LIKE_CONVOLUTION},
    {TRANSPOSED_CONVOLUTION("conv_transpose1d", 1), .memory = LIKE_CONVOLUTION},
    {TRANSPOSED_CONVOLUTION("conv_transpose2d", 2), .memory = LIKE_CONVOLUTION},
    {TRANSPOSED_CONVOLUTION("conv_transpose3d", 3), .memory = LIKE_CONVOLUTION},
    {TORCH("convolution",
           "input:Numeric, weight:Tensor@3-5, bias=None, stride:sizes, padding:sizes, dilation:sizes, transposed:bool, "
           "output_padding:sizes, groups:size",
           infer_any_convolution, "A convolution of the weight's rank, plain or transposed"),
     .memory = LIKE_CONVOLUTION},
    {TWINS("conv_tbc", "input:Tensor@3, weight:Like@3, bias:Tensor@1, pad:size=0", infer_time_convolution,
           "`[T, N, C]` and a weight `[K, C, F]` give `[windows, N, F]`"),
     .memory = LIKE_CONVOLUTION},
    {FUNCTIONAL("unfold", "input, " PATCHES, infer_unfold, "`[N, C, H, W]` gives `[N, C * kernel elements, windows]`"),
     .memory = KEEPS_NOTHING},
    {FUNCTIONAL("fold", "input:Tensor@2-3, output_size:sizes, " PATCHES, infer_fold,
                "`[N, C * kernel elements, windows]` gives `[N, C, *output_size]`"),
     .memory = KEEPS_NOTHING},
    {0},
};

const struct op_family torch_convolution_family = {"Convolutions", ops};
