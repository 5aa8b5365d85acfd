/* torch.nn's container, and its layers that pad, resize or reshape. */
#include "block/torch/nn.h"
#include "shape/pad.h"
#include "shape/reshape.h"

static bool infer_flatten(struct block_call *call)
{
    int first, last;
    if (!nn_axis(call, "start_dim", call->x, &first) || !nn_axis(call, "end_dim", call->x, &last))
        return false;
    if (first > last)
        return rule_fail(call->rule, FAULT_RANK, "%O is axis %d of %T, which comes after end_dim (axis %d)",
                         "start_dim", first, call->x, last);
    shape_merge_axes(call->rule, call->x, first, call->x->rank ? last + 1 : 0, block_new_outputs(call, 1));
    return true;
}

static bool infer_unflatten(struct block_call *call)
{
    const struct tensor *x = call->x;
    struct dim_list sizes = attr_dims(&call->options, "unflattened_size");
    int axis;
    if (!attr_axis(&call->options, "dim", x, &axis))
        return false;
    if (!sizes.count)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "%O must hold at least one size", "unflattened_size");
    size_t after = (size_t)(x->rank - axis - 1), rank = (size_t)axis + sizes.count + after;
    dim *target = ARENA_ARRAY(call->arena, dim, rank);
    memcpy(target, x->dims, (size_t)axis * sizeof(dim));
    memcpy(target + axis, sizes.items, sizes.count * sizeof(dim));
    memcpy(target + axis + sizes.count, x->dims + axis + 1, after * sizeof(dim));
    struct tensor *out = block_new_outputs(call, 1);
    return shape_reshape(call->rule, x, target, rank, 0, out) ? block_close_shape(call, out)
                                                              : block_blame(call, "unflattened_size");
}

/* The amounts come in pairs, from the last axis back. The row's `variant` is the mode. */
static bool infer_pad(struct block_call *call)
{
    struct tensor x = *call->x;
    enum pad_mode mode = (enum pad_mode)call->type->variant;
    struct dim_list amounts = attr_dims(&call->options, "padding");
    bool spreads = attr_find(&call->options, "padding")->kind != VALUE_LIST;
    size_t usual = 2 * (size_t)call->type->spatial_rank, count = spreads ? usual : amounts.count;
    if (count % 2 || (mode != PAD_CONSTANT && count != usual))
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "%O is a list of %z, but must be one amount or a list of %z",
                         "padding", count, usual);
    if (count / 2 > (size_t)x.rank)
        return rule_fail(call->rule, FAULT_RANK, "%O is for %z axes, more than %T has", "padding", count / 2, &x);
    dim before[MAX_RANK] = {{0}}, after[MAX_RANK] = {{0}};
    for (size_t i = 0; i < count; i += 2) {
        int axis = x.rank - 1 - (int)(i / 2);
        before[axis] = amounts.items[spreads ? 0 : i];
        after[axis] = amounts.items[spreads ? 0 : i + 1];
        if ((mode == PAD_REFLECT || mode == PAD_WRAP) &&
            !require_pad_within(call->rule, &x, axis, before[axis], after[axis], mode, ""))
            return block_blame(call, "padding");
    }
    x.contents = CONTENTS_NONE; /* the filling is not known */
    return shape_pad(call->rule, &x, before, after, PAD_CONSTANT, block_new_outputs(call, 1));
}

static bool infer_resize(struct block_call *call)
{
    if (!attr_find(&call->options, "scale_factor") || attr_find(&call->options, "size"))
        return block_run_base(call);
    return nn_scale_sizes(call, "scale_factor", block_return_resized(call) + 2) && block_close_shape(call, call->made);
}

static bool infer_upsample(struct block_call *call)
{
    static const int rank_of_mode[] = {0, 0, 0, 3, 4, 4, 5};
    int rank = rank_of_mode[attr_choice(&call->written, "mode")];
    if (rank && !require_rank(call->rule, call->x, rank))
        return block_blame(call, "mode");
    if (!rank && attr_find(&call->written, "align_corners"))
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "%O is only for the modes that interpolate", "align_corners");
    if (attr_bool(&call->written, "recompute_scale_factor") && attr_find(&call->written, "size"))
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "%O cannot go with size", "recompute_scale_factor");
    return infer_resize(call);
}

static bool infer_channel_shuffle(struct block_call *call)
{
    return require_size_multiple(call->rule, call->x, 1, block_count(call, "groups"), "")
               ? block_return_same_shape(call)
               : block_blame(call, "groups");
}

#define AMOUNTS                                                                                                        \
    ROW("padding", ATTR_INTS, .required = true,                                                                        \
        .summary = "One amount, or the two sides of each axis from the last back; a negative one crops")
static const struct attr_def pad[] = {AMOUNTS, {0}};
static const struct attr_def filled_pad[] = {AMOUNTS, INERT_NONE("value", ATTR_REAL), {0}};

#define CONSTANT_PAD(rank, name, filling, options)                                                                     \
    ROW("nn." name #rank "d", infer_pad, "Widens the last axes with " filling, INPUTS({"input"}), .attrs = (options),  \
        .spatial_rank = (rank), .variant = PAD_CONSTANT, .memory = KEEPS_NOTHING)
#define COPYING_PAD(rank, name, filling, mode)                                                                         \
    ROW("nn." name #rank "d", infer_pad, "Widens the spatial axes with " filling, IMAGE_INPUT(0, rank), .attrs = pad,  \
        .variant = (mode), .memory = (mode) == PAD_WRAP ? BACKWARD_SCRATCH : KEEPS_INPUT,                              \
        .inner = {0, 0, (mode) == PAD_WRAP})
#define RESIZE_SUMMARY "Sets the spatial sizes to `size`, or multiplies them by `scale_factor` and rounds down"
#define RESIZE_OPTIONS                                                                                                 \
    ROW("size", ATTR_INTS, AT_LEAST(1), .per_axis = true), ROW("scale_factor", ATTR_REALS, .per_axis = true)
#define RESIZE(name, ...)                                                                                              \
    ROW(name, infer_resize, RESIZE_SUMMARY, .base = "upsample", ATTRS(RESIZE_OPTIONS), __VA_ARGS__)
#define IMAGES INPUTS({"input", 0, RANKS(3, MAX_RANK)})

static const struct block_type types[] = {
    {"nn.Sequential", .base = "sequential", ATTRS(LAYERS_OPTION)},
    {"nn.Identity", .base = "identity"},
    {"nn.Flatten", infer_flatten, "Merges the axes from `start_dim` to `end_dim`", INPUTS({"input"}),
     ATTRS({"start_dim", ATTR_INT, DEFAULT(1)}, {"end_dim", ATTR_INT, DEFAULT(-1)}), .memory = VIEW_RESHAPED},
    {"nn.Unflatten", infer_unflatten, "Splits `dim` into `unflattened_size`, in which one -1 takes what is left",
     INPUTS({"input"}), .moves_axes = true,
     ATTRS({"dim", ATTR_INT, .required = true}, {"unflattened_size", ATTR_INTS, AT_LEAST(-1), .required = true}),
     .memory = VIEW_RESHAPED},
    EACH_RANK(CONSTANT_PAD, "ZeroPad", "zeros", pad),
    EACH_RANK(CONSTANT_PAD, "ConstantPad", "`value`", filled_pad),
    EACH_RANK(COPYING_PAD, "ReflectionPad", "their mirror image", PAD_REFLECT),
    EACH_RANK(COPYING_PAD, "ReplicationPad", "their edges", PAD_EDGE),
    EACH_RANK(COPYING_PAD, "CircularPad", "their other ends", PAD_WRAP),
    {"nn.Upsample", infer_upsample, RESIZE_SUMMARY, .base = "upsample",
     ATTRS(RESIZE_OPTIONS,
           {"mode", ATTR_STRING, DEFAULT_WORD("nearest"),
            .choices = "nearest|nearest-exact|area|linear|bilinear|bicubic|trilinear"},
           {"align_corners", ATTR_BOOL}, {"recompute_scale_factor", ATTR_BOOL})},
    RESIZE("nn.UpsamplingNearest2d", FLOAT_INPUT(3, 5)),
    RESIZE("nn.UpsamplingBilinear2d", FLOAT_INPUT(4, 4)),
    {"nn.PixelShuffle", NULL, "Spreads channels over squares of pixels", .base = "pixel_shuffle", IMAGES,
     ATTRS(COUNT_MEANING("upscale_factor", "factor"))},
    {"nn.PixelUnshuffle", NULL, "Folds squares of pixels into channels", .base = "pixel_unshuffle", IMAGES,
     ATTRS(COUNT_MEANING("downscale_factor", "factor"))},
    {"nn.ChannelShuffle", infer_channel_shuffle, "Interleaves `groups` equal groups of channels", IMAGES,
     ATTRS(COUNT_OPTION("groups")), .memory = KEEPS_NOTHING},
    {0},
};

const struct block_family torch_rearranging_blocks = {"torch.nn: containers, padding and resizing", types,
                                                      DIALECT_TORCH};
