/* Padding, resizing, shuffling and sampling of images. */
#include "ops/torch/layer/layer.h"
#include "shape/arrange.h"
#include "shape/contents.h"
#include "shape/grid.h"
#include "shape/placement.h"

/* Any mode but the constant one works on the spatial axes of an image. */
static bool require_paddable(struct op_call *call, int axes, const dim *before, const dim *after, enum pad_mode mode)
{
    struct rule *rule = call->rule;
    const struct tensor *x = call->inputs[0];
    if (axes < 1 || (axes > MAX_SPATIAL_RANK && mode != PAD_WRAP))
        return rule_fail(rule, FAULT_ATTRIBUTE, "pad has %d values, but this mode takes 2, 4 or 6", 2 * axes);
    if (!require_rank_between(rule, x, axes + 1, axes + 2))
        return rule_hint(rule, "this mode pads every axis after the channels: give pad two values for each");
    struct condition filled[MAX_RANK];
    for (int i = 0, axis = x->rank - axes; i < axes; i++, axis++) {
        if (mode != PAD_EDGE && !require_pad_within(rule, x, axis, before[axis], after[axis], mode, "for that padding"))
            return false;
        dim size = dim_add(call->scope, x->dims[axis], dim_add(call->scope, before[axis], after[axis]));
        filled[i] = (struct condition){dim_of(1), REL_AT_MOST, size};
    }
    if (mode == PAD_WRAP)
        return true;
    if (!require_dtype(rule, x, TYPES_NUMERIC & ~TYPE(BOOL)) || !require_filled_from(rule, x, x->rank - axes - 1))
        return false;
    return dim_require_any(call->scope, filled, (size_t)axes) ||
           rule_fail(rule, FAULT_SIZE, "pad crops every spatial axis of %T to nothing", x) || rule_suspect(rule, x, -1);
}

/* Cropping comes first, so it cannot eat into the other side's padding. */
static bool require_croppable(struct op_call *call, int axes, const dim *before, const dim *after)
{
    struct dim_scope *scope = call->scope;
    const struct tensor *x = call->inputs[0];
    for (int axis = x->rank - axes; axis < x->rank; axis++) {
        dim change = dim_add(scope, dim_min(scope, before[axis], dim_of(0)), dim_min(scope, after[axis], dim_of(0)));
        if (!require_size_at_least(call->rule, x, axis, dim_neg(scope, change), "for that cropping"))
            return false;
    }
    return true;
}

static bool infer_pad(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    struct dim_list pads = attr_dims(&call->attrs, "pad");
    enum pad_mode mode =
        attr_find(&call->attrs, "mode") ? (enum pad_mode)attr_choice(&call->attrs, "mode") : PAD_CONSTANT;
    if (pads.count % 2 || pads.count / 2 > (size_t)x->rank)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "pad has %z values, but must have two for each padded axis of %T",
                         pads.count, x);
    int axes = (int)pads.count / 2;
    dim before[MAX_RANK] = {0}, after[MAX_RANK] = {0};
    for (int i = 0; i < axes; i++) {
        before[x->rank - 1 - i] = pads.items[2 * i];
        after[x->rank - 1 - i] = pads.items[2 * i + 1];
    }
    /* PyTorch's other modes may read what they crop, so only the sizes are left to check. */
    if (!(mode == PAD_CONSTANT ? require_croppable(call, axes, before, after)
                               : require_paddable(call, axes, before, after, mode)) ||
        !shape_pad(call->rule, x, before, after, PAD_CONSTANT, call->outputs))
        return false;
    const struct tensor *fill = torch_tensor(call, "value");
    if (mode == PAD_CONSTANT && contents_listed(x))
        contents_pad(call->rule, x, before, mode, fill ? converted(call, fill, x->dtype) : NULL, call->outputs);
    return true;
}

/* In the order of the row's choices. */
enum resize_mode { NEAREST, NEAREST_EXACT, AREA, LINEAR, BILINEAR, BICUBIC, TRILINEAR };

static bool check_resize_mode(struct op_call *call, enum resize_mode mode)
{
    static const int ranks[] = {[LINEAR] = 3, [BILINEAR] = 4, [BICUBIC] = 4, [TRILINEAR] = 5};
    static const char *const linear_modes[] = {"linear", "bilinear", "trilinear"};
    struct rule *rule = call->rule;
    const struct tensor *x = call->inputs[0];
    if (ranks[mode] && !require_rank(rule, x, ranks[mode]))
        return rule_hint(rule, "give %N a batch axis and a channel axis, or use mode=\"%s\"", x,
                         linear_modes[x->rank - 3]);
    if (!ranks[mode] && attr_find(&call->attrs, "align_corners"))
        return rule_fail(rule, FAULT_ATTRIBUTE, "align_corners goes only with the linear and cubic modes");
    if (ranks[mode] != 4 && attr_bool(&call->attrs, "antialias"))
        return rule_fail(rule, FAULT_ATTRIBUTE, "antialias goes only with the modes bilinear and bicubic");
    return require_dtype(rule, x, TYPES_FLOAT | (mode < AREA || ranks[mode] == 4 ? TYPE(UINT8) : 0));
}

static bool infer_interpolate(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *x = call->inputs[0];
    const struct attr_value *size = attr_find(&call->attrs, "size"), *scale = attr_find(&call->attrs, "scale_factor");
    enum resize_mode mode = (enum resize_mode)attr_choice(&call->attrs, "mode");
    if (!size == !scale)
        return rule_fail(rule, FAULT_ATTRIBUTE, "it needs either size or scale_factor, and not both");
    if (size && attr_find(&call->attrs, "recompute_scale_factor") && attr_bool(&call->attrs, "recompute_scale_factor"))
        return rule_fail(rule, FAULT_ATTRIBUTE, "recompute_scale_factor does not go with size");
    const struct attr_value *given = size ? size : scale;
    int rank = x->rank - 2;
    size_t count;
    const struct attr_value *items = value_items(given, &count);
    if (given->kind == VALUE_LIST && count != (size_t)rank)
        return rule_fail(rule, FAULT_RANK, "%s has %z values, but %T has %d axes after its batch and channels",
                         size ? "size" : "scale_factor", count, x, rank);
    dim *sizes = shape_copy(rule, x, call->outputs) + 2;
    if (!check_resize_mode(call, mode) || !torch_per_axis(call, "size", rank, mode != AREA, sizes))
        return false;
    for (int i = 0; scale && i < rank; i++) {
        sizes[i] = torch_scale_size(call, sizes[i], &items[count == 1 ? 0 : i]);
        if (!dim_require_at_most(call->scope, dim_of(mode != AREA), sizes[i]))
            return rule_fail(rule, FAULT_SIZE, "axis %d of %T scales to a size of %D", i + 2, x, sizes[i]) ||
                   rule_suspect(rule, x, i + 2);
    }
    return require_filled_from(rule, x, mode == AREA ? 2 : 1);
}

static bool infer_pixel_shuffle(struct op_call *call)
{
    return shape_depth_to_space(call->rule, call->inputs[0], attr_dim(&call->attrs, "upscale_factor"), false,
                                call->outputs);
}

/* PyTorch hands an empty tensor back as it is. */
static bool infer_pixel_unshuffle(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    if (!shape_space_to_depth(call->rule, x, attr_dim(&call->attrs, "downscale_factor"), false, call->outputs))
        return false;
    bool is_filled = true;
    for (int axis = 0; axis < x->rank && is_filled; axis++) {
        const struct condition filled = {dim_of(1), REL_AT_MOST, x->dims[axis]};
        is_filled = dim_holds(call->scope, filled) == YES || dim_assume(call->scope, filled);
    }
    if (is_filled)
        return true;
    dim any = dim_min(call->scope, tensor_element_count(call->scope, x), dim_of(1));
    dim *dims = shape_copy(call->rule, call->outputs, call->outputs);
    for (int axis = x->rank - 3; axis < x->rank; axis++)
        dims[axis] = dim_select(call->scope, any, dims[axis], x->dims[axis]);
    return true;
}

static bool infer_channel_shuffle(struct op_call *call)
{
    dim groups = attr_dim(&call->attrs, "groups");
    tensor_share_shape(call->outputs, call->inputs[0]);
    return require_at_least(call->rule, groups, 1, "groups") &&
           require_size_multiple(call->rule, call->inputs[0], 1, groups, "(groups)");
}

static bool infer_grid_sample(struct op_call *call)
{
    enum { CUBIC = 2 };
    const struct tensor *x = call->inputs[0];
    int64_t mode = attr_find(&call->attrs, "mode") ? attr_choice(&call->attrs, "mode")
                                                   : attr_int(&call->attrs, "interpolation_mode");
    return shape_grid_sample(call->rule, x, call->inputs[1], mode == CUBIC ? 4 : x->rank, call->outputs) &&
           require_filled_from(call->rule, x, 2);
}

static bool infer_affine_grid(struct op_call *call)
{
    struct dim_list size = attr_dims(&call->attrs, "size");
    if (size.count != 4 && size.count != 5)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "size has %z values, but must have 4 or 5", size.count);
    for (size_t i = 0; i < size.count; i++)
        if (!require_at_least(call->rule, size.items[i], call->def->variant, "a value of size"))
            return false;
    return shape_affine_grid(call->rule, call->inputs[0], size.items, (int)size.count, call->outputs);
}

#define SAMPLED "`[N, C, *S]` and a grid `[N, *G, spatial axes]` give `[N, C, *G]`"
#define SAMPLER(name, ranks)                                                                                           \
    TORCH(name, "input:Float@" ranks ", grid:Like, interpolation_mode:int, padding_mode:int, align_corners:bool",      \
          infer_grid_sample, SAMPLED)
#define AFFINE "theta:Float@3, size:sizes, align_corners:bool=None"
#define GRID "The grid `[N, *S, spatial axes]` for an image of `size`"

static const struct op_def ops[] = {
    /* The modes are in the order of enum pad_mode. */
    {FUNCTIONAL("pad", "input, pad:sizes, mode:{constant|replicate|reflect|circular}=constant, value:scalar=None",
                infer_pad, "Pads or crops the last axes; `pad` starts with the two sides of the very last"),
     .record = torch_record_padding},
    {TORCH("constant_pad_nd", "input, pad:sizes, value:scalar=0", infer_pad, "`pad` with a constant"),
     .memory = CHANNELS_LAST_OP},
    {FUNCTIONAL("interpolate",
                "input:Tensor@3-5, size:sizes=None, scale_factor:floats=None, "
                "mode:{nearest|nearest-exact|area|linear|bilinear|bicubic|trilinear}=nearest, align_corners:bool=None, "
                "recompute_scale_factor:bool=None, antialias:bool=False",
                infer_interpolate, "The spatial axes become `size`, or are scaled and rounded down"),
     .aliases = "nn.functional.upsample", .record = torch_record_interpolation},
    {TWINS("pixel_shuffle", "input, upscale_factor:size", infer_pixel_shuffle,
           "`[*, C * r * r, H, W]` gives `[*, C, H * r, W * r]`"),
     .memory = CHANNELS_LAST_OP},
    {TWINS("pixel_unshuffle", "input, downscale_factor:size", infer_pixel_unshuffle,
           "`[*, C, H * r, W * r]` gives `[*, C * r * r, H, W]`"),
     .memory = CHANNELS_LAST_OP},
    {FUNCTIONAL("channel_shuffle", "input:Tensor@3-, groups:size", infer_channel_shuffle,
                "The input's shape; `groups` divides its channels"),
     .aliases = "channel_shuffle|native_channel_shuffle|nn.functional.native_channel_shuffle",
     .memory = CHANNELS_LAST_OP},
    {FUNCTIONAL("grid_sample",
                "input:Float@4-5, grid:Like, mode:{bilinear|nearest|bicubic}=bilinear, "
                "padding_mode:{zeros|border|reflection}=zeros, align_corners:bool=None",
                infer_grid_sample, SAMPLED),
     .memory = KEEPS_INPUTS, .record = torch_record_widened},
    {SAMPLER("grid_sampler", "4-5"), .memory = KEEPS_INPUTS, .record = torch_record_widened},
    {SAMPLER("grid_sampler_2d", "4"), .memory = KEEPS_INPUTS, .record = torch_record_widened},
    {SAMPLER("grid_sampler_3d", "5"), .memory = KEEPS_INPUTS, .record = torch_record_widened},
    /* The variant is the least size. */
    {FUNCTIONAL("affine_grid", AFFINE, infer_affine_grid, GRID), .variant = 1, .record = torch_record_composite},
    {TORCH("affine_grid_generator", AFFINE, infer_affine_grid, GRID), .record = torch_record_composite},
    {0},
};

const struct op_family torch_image_family = {"Padding, resizing and sampling", ops};
