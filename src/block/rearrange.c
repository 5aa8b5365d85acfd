/* Blocks that pick, move or resize, and have no parameters. */
#include "block/layer_memory.h"
#include "dim/symbols.h"
#include "shape/arrange.h"
#include "shape/pad.h"
#include "shape/reshape.h"

static bool infer_identity(struct block_call *call)
{
    call->outputs = call->inputs;
    return true;
}

static bool infer_select(struct block_call *call)
{
    struct int_list indices = attr_ints(&call->options, "index");
    const struct tensor **picked = ARENA_ARRAY(call->arena, const struct tensor *, indices.count);
    int64_t count = (int64_t)call->inputs.count;
    for (size_t i = 0; i < indices.count; i++) {
        int64_t index = indices.items[i];
        if (index < -count || index >= count)
            return rule_fail(call->rule, FAULT_ARITY, "%O is %L, but the block gets %L input%s", "index", index, count,
                             count == 1 ? "" : "s") ||
                   need_number(call->rule, dim_of(index), dim_of(index < 0 ? -count : count - 1)) ||
                   need_doubt(call->rule, index == count ? 0 : DOUBT_OF_GUESS);
        picked[i] = call->inputs.items[index < 0 ? index + count : index];
    }
    call->outputs = (struct tensor_list){picked, indices.count};
    return true;
}

static bool reshape(struct block_call *call, const dim *target, size_t count, struct tensor *out)
{
    return shape_reshape(call->rule, call->x, target, count, RESHAPE_ZERO_COPIES, out) && block_close_shape(call, out);
}

static bool infer_flatten(struct block_call *call)
{
    const struct tensor *x = call->x;
    bool sized = attr_find(&call->options, "size");
    int64_t start = attr_int(&call->options, "start_axis");
    struct tensor *out = block_new_outputs(call, 1);
    if (x->rank == RANK_UNKNOWN)
        block_note_unchecked(call, x);
    else if ((!sized || attr_find(&call->options, "start_axis")) && (start < -x->rank || start > x->rank))
        return rule_fail(call->rule, FAULT_RANK, "%O is %L, which is outside %T", "start_axis", start, x);
    if (sized)
        return reshape(call, DIMS(dim_of(-1), block_count(call, "size")), out) || block_suspect_self(call);
    if (x->rank == RANK_UNKNOWN)
        return true;
    int last = x->rank - 1;
    if (attr_find(&call->options, "end_axis")) {
        if (!attr_axis(&call->options, "end_axis", x, &last))
            return false;
        if (last < tensor_axis(x, start))
            return rule_fail(call->rule, FAULT_RANK, "%O comes before %O", "end_axis", "start_axis");
    }
    shape_merge_axes(call->rule, x, tensor_axis(x, start), last + 1, out);
    return true;
}

/* An entry may also be an expression over the inputs' symbols. */
static bool read_target_size(struct block_call *call, const struct attr_value *item, dim *size)
{
    int64_t number;
    if (item->kind != VALUE_STRING || value_to_int(item, &number))
        return value_to_size(call->rule, "shape", item, -1, size);
    *size = dim_resolve_existing(call->scope, dim_placeholder(call->arena, item->string));
    return !dim_is_unknown(*size) ||
           rule_fail(call->rule, FAULT_ATTRIBUTE, "\"%t\" in %O is not made of the inputs' symbols", item->string,
                     "shape") ||
           hint_size_spelling(call->rule, item);
}

static bool infer_reshape(struct block_call *call)
{
    size_t count;
    const struct attr_value *items = value_items(attr_find(&call->options, "shape"), &count);
    dim *target = ARENA_ARRAY(call->arena, dim, count);
    for (size_t i = 0; i < count; i++)
        if (!read_target_size(call, &items[i], &target[i]))
            return false;
    if (call->x->rank == RANK_UNKNOWN)
        block_note_unchecked(call, call->x);
    return reshape(call, target, count, block_new_outputs(call, 1));
}

/* Keras lists only the axes after the batch, from 1 up. */
static bool need_batch_axis(struct block_call *call, struct int_list axes, const struct tensor *x)
{
    dim listed[MAX_RANK] = {dim_of(0)};
    if (axes.count + 1 != (size_t)x->rank)
        return false;
    for (size_t i = 0; i < axes.count; i++)
        listed[i + 1] = dim_of(axes.items[i]);
    return need_option(call->rule, "axes", "%S", listed, x->rank) || need_doubt(call->rule, -150);
}

static bool infer_permute(struct block_call *call)
{
    struct int_list axes = attr_ints(&call->options, "axes");
    const struct tensor *x = block_assume_rank(call, call->x, (int)(axes.count > MAX_RANK ? MAX_RANK : axes.count));
    if (axes.count != (size_t)x->rank) {
        rule_record_fault(call->rule, FAULT_RANK, "%O has %z entries, but %T has %d axes", "axes", axes.count, x,
                          x->rank);
        return need_batch_axis(call, axes, x) || need_rank(call->rule, x, (int)axes.count, (int)axes.count);
    }
    return shape_transpose(call->rule, x, axes.items, axes.count, block_new_outputs(call, 1));
}

/* The amounts on the two sides of every axis. */
struct margins {
    dim before[2 + MAX_SPATIAL_RANK], after[2 + MAX_SPATIAL_RANK];
};

static bool read_margins(struct block_call *call, const char *option, struct image_layout layout,
                         struct margins *margins)
{
    const struct attr_value *entries[MAX_SPATIAL_RANK];
    if (!attr_per_axis_values(&layout.spatial, option, entries))
        return false;
    for (int i = 0, axis = layout.first_spatial_axis; i < layout.spatial.rank; i++, axis++) {
        size_t count = 1;
        const struct attr_value *sides = entries[i];
        if (sides->kind == VALUE_LIST && (sides = value_items(sides, &count), count != 2))
            return rule_fail(call->rule, FAULT_ATTRIBUTE, "an entry of %O is one amount, or [before, after]", option);
        if (!value_to_size(call->rule, option, &sides[0], 0, &margins->before[axis]) ||
            !value_to_size(call->rule, option, &sides[count - 1], 0, &margins->after[axis]))
            return false;
    }
    return true;
}

static bool return_padded(struct block_call *call, const struct margins *margins)
{
    struct tensor x = *call->x;
    x.contents = CONTENTS_NONE; /* the filling is not known */
    return shape_pad(call->rule, &x, margins->before, margins->after, PAD_CONSTANT, block_new_outputs(call, 1));
}

static bool infer_pad(struct block_call *call)
{
    static const enum pad_mode modes[] = {PAD_CONSTANT, PAD_REFLECT, PAD_EDGE, PAD_WRAP};
    enum pad_mode mode = modes[attr_choice(&call->options, "mode")];
    struct image_layout layout = block_layout(call);
    struct margins margins = {0};
    if (!read_margins(call, "padding", layout, &margins))
        return false;
    for (int i = 0; (mode == PAD_REFLECT || mode == PAD_WRAP) && i < layout.spatial.rank; i++) {
        int axis = layout.first_spatial_axis + i;
        if (!require_pad_within(call->rule, call->x, axis, margins.before[axis], margins.after[axis], mode,
                                mode == PAD_REFLECT ? "(to reflect that much)" : "(to wrap that much round)"))
            return false;
    }
    return return_padded(call, &margins);
}

static bool infer_crop(struct block_call *call)
{
    struct image_layout layout = block_layout(call);
    struct margins margins = {0};
    if (!read_margins(call, "cropping", layout, &margins))
        return false;
    for (int i = 0, axis = layout.first_spatial_axis; i < layout.spatial.rank; i++, axis++) {
        dim cut = dim_add(call->scope, margins.before[axis], margins.after[axis]);
        if (!require_size_at_least(call->rule, call->x, axis, dim_add_int(call->scope, cut, 1),
                                   "(for the cropping to leave anything)"))
            return false;
        margins.before[axis] = dim_neg(call->scope, margins.before[axis]);
        margins.after[axis] = dim_neg(call->scope, margins.after[axis]);
    }
    return return_padded(call, &margins);
}

static bool infer_upsample(struct block_call *call)
{
    struct image_layout layout = block_layout(call);
    bool scaled = attr_find(&call->options, "scale_factor"), sized = attr_find(&call->options, "size");
    if (scaled == sized)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "needs exactly one of %O and %O", "scale_factor", "size");
    dim given[MAX_SPATIAL_RANK];
    if (!attr_per_axis(&layout.spatial, scaled ? "scale_factor" : "size", 1, given))
        return false;
    dim *dims = block_return_resized(call) + layout.first_spatial_axis;
    for (int i = 0; i < layout.spatial.rank; i++)
        dims[i] = scaled ? dim_mul(call->scope, dims[i], given[i]) : given[i];
    return true;
}

static bool infer_pixel_shuffle(struct block_call *call)
{
    return (call->type->variant ? shape_space_to_depth : shape_depth_to_space)(
        call->rule, call->x, block_count(call, "factor"), block_layout(call).channels_last, block_new_outputs(call, 1));
}

#define ANY_INPUT INPUTS({"x", 0, PORT_ANY_RANK})
#define SPATIAL_INPUT(types) INPUTS({"x", types, RANKS(3, 2 + MAX_SPATIAL_RANK)})
#define SHUFFLES                                                                                                       \
    INPUTS({"x", 0, RANKS(4, 4), .takes_images = true}),                                                               \
        ATTRS(ALIASED_COUNT("factor", "upscale_factor|downscale_factor"), LAYOUT_OPTION)

static const struct block_type types[] = {
    {"identity", infer_identity, "Returns its inputs, however many"},
    {"select", infer_select, "Returns the inputs at `index`, which is one place or a list; -1 is the last",
     ATTRS({"index", ATTR_INTS, .required = true})},
    {"flatten", infer_flatten, "Merges the axes from `start_axis` on; with `size`, returns rows of that length instead",
     NULL, ANY_INPUT,
     ATTRS({"start_axis", ATTR_INT, DEFAULT(1), .aliases = "start_dim"},
           {"end_axis", ATTR_INT, .otherwise = "the last", .aliases = "end_dim"}, {"size", ATTR_INT, AT_LEAST(1)}),
     .memory = VIEW_RESHAPED},
    {"reshape", infer_reshape, "Takes `shape`, batch axis and all: 0 copies that size and one -1 takes what is left",
     NULL, ANY_INPUT, ATTRS({"shape", ATTR_SHAPE, AT_LEAST(-1), .required = true}), .moves_axes = true,
     .memory = VIEW_RESHAPED},
    {"permute", infer_permute, "Puts the axes, the batch axis among them, in the order of `axes`", NULL, ANY_INPUT,
     ATTRS({"axes", ATTR_INTS, .required = true, .aliases = "dims|perm"}), .moves_axes = true,
     .record = record_permute},
    {"pad", infer_pad, "Widens the spatial axes; an entry of `padding` is one amount or `[before, after]`", NULL,
     SPATIAL_INPUT(0),
     ATTRS({"padding", ATTR_MARGINS, AT_LEAST(0), .required = true, .per_axis = true},
           {"mode", ATTR_STRING, DEFAULT_WORD("constant"), .choices = "constant|reflect|replicate|circular"},
           LAYOUT_OPTION),
     .record = record_pad},
    {"crop", infer_crop, "Trims the spatial axes; an entry of `cropping` is one amount or `[before, after]`", NULL,
     SPATIAL_INPUT(0),
     ATTRS({"cropping", ATTR_MARGINS, AT_LEAST(0), .required = true, .per_axis = true}, LAYOUT_OPTION),
     .memory = VIEW_SLICED},
    {"upsample", infer_upsample, "Multiplies the spatial sizes by a whole `scale_factor`, or sets them to `size`", NULL,
     SPATIAL_INPUT(TYPES_FLOAT),
     ATTRS({"scale_factor", ATTR_INTS, AT_LEAST(1), .per_axis = true},
           {"size", ATTR_INTS, AT_LEAST(1), .per_axis = true}, {"mode", ATTR_STRING, DEFAULT_WORD("nearest")},
           {"align_corners", ATTR_BOOL, .ignored = true}, LAYOUT_OPTION),
     .memory = LIKE_INTERPOLATE},
    {"pixel_shuffle", infer_pixel_shuffle, "Spreads each `factor * factor` channels over a square of pixels", NULL,
     SHUFFLES, .memory = KEEPS_NOTHING},
    {"pixel_unshuffle", infer_pixel_shuffle, "Folds each square of `factor * factor` pixels into channels", NULL,
     SHUFFLES, .variant = true, .memory = KEEPS_NOTHING},
    {0},
};

const struct block_family rearranging_blocks = {"Rearranging", types};
