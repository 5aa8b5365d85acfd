/* The ops of Keras's Functional models whose shape, dtype or number of results no native op has. */
#include "block/keras/keras.h"
#include "block/visit.h"
#include "ops/native/promote.h"
#include "shape/arrange.h"
#include "shape/attention.h"
#include "shape/product.h"
#include "shape/reduce.h"
#include "shape/reshape.h"
#include "shape/select.h"
#include "shape/split.h"

/* All the axes, unless the option lists some. */
static bool read_axes(struct block_call *call, const char *option, uint64_t *mask)
{
    struct int_list axes = attr_ints(&call->options, option);
    *mask = all_axes(call->x->rank);
    return !axes.given || require_axes(call->rule, call->x, axes.items, axes.count, call->x->rank, mask);
}

static bool infer_flip(struct block_call *call)
{
    uint64_t mask;
    return read_axes(call, "axis", &mask) && block_return_same_shape(call);
}

/* The option `dtype`; or else the input's, with `narrow` ones widened to int32. */
static void choose_dtype(struct block_call *call, dtype_set narrow)
{
    enum dtype stated = attr_dtype(&call->options, "dtype");
    call->dtype = stated ? stated : dtype_in(call->dtype, narrow) ? DTYPE_INT32 : call->dtype;
}

static bool infer_cumsum(struct block_call *call)
{
    choose_dtype(call, TYPE(BOOL));
    if (attr_find(&call->options, "axis"))
        return infer_flip(call);
    return block_return(call, DIMS(tensor_element_count(call->scope, call->x)));
}

static bool reduce(struct block_call *call, const char *axes, size_t count)
{
    uint64_t mask;
    if (!read_axes(call, axes, &mask))
        return false;
    struct tensor *outputs = block_new_outputs(call, count);
    for (size_t i = 0; i < count; i++)
        shape_reduce(call->rule, call->x, mask, attr_bool(&call->options, "keepdims"), &outputs[i]);
    return true;
}

static bool infer_sum(struct block_call *call)
{
    if (dtype_in(call->dtype, TYPE(UINT8) | TYPE(UINT16)))
        call->dtype = DTYPE_UINT32;
    choose_dtype(call, TYPE(BOOL) | TYPE(INT8) | TYPE(INT16));
    return reduce(call, "axis", 1);
}

static bool infer_moments(struct block_call *call)
{
    return reduce(call, "axes", 2);
}

static bool infer_top_k(struct block_call *call)
{
    struct tensor *outputs = block_new_outputs(call, 2);
    outputs[1].dtype = DTYPE_INT32;
    if (!shape_top_k(call->rule, call->x, -1, block_count(call, "k"), outputs))
        return false;
    tensor_share_shape(&outputs[1], outputs);
    return true;
}

/* Moves each source to its destination, and keeps the other axes in their order. */
static bool move_axes(struct block_call *call, const int64_t *sources, const int64_t *destinations, size_t count)
{
    const struct tensor *x = call->x;
    uint64_t moved, filled;
    int64_t order[MAX_RANK];
    if (!require_axes(call->rule, x, sources, count, x->rank, &moved) ||
        !require_axes(call->rule, x, destinations, count, x->rank, &filled))
        return false;
    for (size_t i = 0; i < count; i++)
        order[tensor_axis(x, destinations[i])] = sources[i];
    for (int axis = 0, next = 0; axis < x->rank; axis++) {
        if (filled >> axis & 1)
            continue;
        while (moved >> next & 1)
            next++;
        order[axis] = next++;
    }
    return shape_transpose(call->rule, x, order, (size_t)x->rank, block_new_outputs(call, 1));
}

static bool infer_swapaxes(struct block_call *call)
{
    int a, b;
    return attr_axis(&call->options, "axis1", call->x, &a) && attr_axis(&call->options, "axis2", call->x, &b) &&
           move_axes(call, (int64_t[]){a, b}, (int64_t[]){b, a}, a == b ? 0 : 2);
}

static bool infer_moveaxis(struct block_call *call)
{
    struct int_list from = attr_ints(&call->options, "source"), to = attr_ints(&call->options, "destination");
    if (from.count != to.count)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "source has %z axes, but destination has %z", from.count,
                         to.count);
    return move_axes(call, from.items, to.items, from.count);
}

static struct tensor *new_parts(struct block_call *call, int64_t count)
{
    tree_count_tensors(call->walk, (size_t)count);
    return block_new_outputs(call, (size_t)count);
}

static bool infer_unstack(struct block_call *call)
{
    int axis;
    int64_t count = attr_int(&call->options, "num");
    if (!attr_axis(&call->options, "axis", call->x, &axis))
        return false;
    if (!count && !(dim_known(call->scope, call->x->dims[axis], &count) && count))
        return rule_fail(call->rule, FAULT_SIZE, "axis %d of %T must be a number from 1 up, or num must be given", axis,
                         call->x);
    return (require_size(call->rule, call->x, axis, dim_of(count), "") || block_blame(call, "num")) &&
           shape_unstack(call->rule, call->x, axis, (size_t)count, new_parts(call, count));
}

static bool split_at(struct block_call *call, int axis, struct int_list indices)
{
    struct tensor *parts = new_parts(call, (int64_t)indices.count + 1);
    for (size_t i = 0; i <= indices.count; i++) {
        struct slice slice = {axis, dim_of(i ? indices.items[i - 1] : 0),
                              dim_of(i < indices.count ? indices.items[i] : INT64_MAX), dim_of(1)};
        if (!shape_slice(call->rule, call->x, &slice, 1, &parts[i]))
            return false;
    }
    return true;
}

/* One size of -1 takes what is left. */
static bool split_into(struct block_call *call, int axis, struct int_list given)
{
    dim *sizes = ARENA_ARRAY(call->arena, dim, given.count), rest = call->x->dims[axis];
    for (size_t i = 0; i < given.count; i++)
        if (given.items[i] != -1)
            rest = dim_sub(call->scope, rest, dim_of(given.items[i]));
    for (size_t i = 0; i < given.count; i++)
        sizes[i] = given.items[i] == -1 ? rest : dim_of(given.items[i]);
    return shape_split(call->rule, call->x, axis, sizes, given.count, new_parts(call, (int64_t)given.count));
}

static bool infer_split(struct block_call *call)
{
    bool has_sizes = attr_find(&call->options, "num_or_size_splits");
    const char *option = has_sizes ? "num_or_size_splits" : "indices_or_sections";
    struct int_list given = attr_ints(&call->options, option);
    int axis;
    if (!attr_axis(&call->options, "axis", call->x, &axis))
        return false;
    if (!given.count)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "it needs %s", option);
    if (attr_find(&call->options, option)->kind == VALUE_LIST)
        return (has_sizes ? split_into : split_at)(call, axis, given);
    dim count = dim_of(given.items[0]);
    if (!require_at_least(call->rule, count, 1, option) ||
        !require_size_multiple(call->rule, call->x, axis, count, "(the number of parts)"))
        return false;
    dim size = dim_div(call->scope, call->x->dims[axis], count);
    return shape_split_chunks(call->rule, call->x, axis, size, size, (size_t)count.offset,
                              new_parts(call, count.offset));
}

static bool infer_take_along_axis(struct block_call *call)
{
    const struct tensor *indices = call->inputs.items[1];
    struct tensor x = *call->x;
    int axis;
    if (!attr_axis(&call->options, "axis", &x, &axis) || !require_same_rank(call->rule, &x, indices))
        return false;
    shape_replace_axis(call->rule, &x, axis, dim_of(1), &x);
    return shape_broadcast(call->rule, (const struct tensor *[]){&x, indices}, 2, block_new_outputs(call, 1));
}

static bool infer_take(struct block_call *call)
{
    tensor_share_shape(block_new_outputs(call, 1), call->inputs.items[1]);
    return true;
}

static bool infer_hstack(struct block_call *call)
{
    for (size_t i = 0; i < call->inputs.count; i++)
        call->dtype = dtype_promote(call->dtype, call->inputs.items[i]->dtype);
    return shape_concat(call->rule, call->inputs.items, call->inputs.count, call->x->rank > 1,
                        block_new_outputs(call, 1));
}

static bool infer_diff(struct block_call *call)
{
    int axis;
    if (!attr_axis(&call->options, "axis", call->x, &axis))
        return false;
    dim rest = dim_sub(call->scope, call->x->dims[axis], block_count(call, "n"));
    block_return_resized(call)[axis] = dim_max(call->scope, rest, dim_of(0));
    return true;
}

/* x is `[batch, length, count, size]`. */
static struct heads heads_of(const struct tensor *x)
{
    return (struct heads){x, x->dims[0], x->dims[2], x->dims[1], x->dims[3]};
}

static bool infer_attention(struct block_call *call)
{
    struct attention attention = {heads_of(call->x), heads_of(call->inputs.items[1]), heads_of(call->inputs.items[2])};
    struct tensor *out = block_new_outputs(call, 1);
    if (!match_heads(call->rule, &attention))
        return false;
    shape_attention(call->rule, &attention, false, out);
    shape_replace_axis(call->rule, call->x, -1, attention.value.size, out);
    return true;
}

static bool infer_dot(struct block_call *call)
{
    const struct tensor *a = call->x, *b = call->inputs.items[1];
    const int64_t a_axis = -1, b_axis = b->rank > 1 ? -2 : -1;
    size_t count = a->rank && b->rank;
    call->dtype = dtype_promote(a->dtype, b->dtype);
    return shape_tensordot(call->rule, a, (struct int_list){&a_axis, count, true}, b,
                           (struct int_list){&b_axis, count, true}, block_new_outputs(call, 1));
}

static bool infer_resize(struct block_call *call)
{
    const struct tensor *computed = block_input(call, 1);
    const struct attr_value *method = attr_find(&call->options, "method");
    struct dim_list size = attr_dims(&call->options, "size");
    if (method && !text_is(method->string, "nearest"))
        call->dtype = DTYPE_FLOAT32; /* as TensorFlow interpolates */
    if (computed && !require_shape(call->rule, computed, DIMS(dim_of(2))))
        return false;
    if (computed && !tensor_ints(computed))
        return keras_return_resized(call, dim_unknown(), dim_unknown());
    if (computed)
        size = (struct dim_list){tensor_ints(computed), computed->value_count};
    if (size.count != 2)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "size must be a height and a width");
    return require_sizes(call->rule, text_of("size"), size.items, 2) &&
           keras_return_resized(call, size.items[0], size.items[1]);
}

static bool infer_pool(struct block_call *call)
{
    static const struct window_names names = {"strides", NULL, "padding"};
    struct spatial_attrs spatial = {&call->options, call->x, call->x->rank - 2};
    struct window window = {.channels_last = keras_channels_last(call)};
    dim kernel[MAX_SPATIAL_RANK], channels = tensor_dim(call->x, window.channels_last ? -1 : 1);
    return attr_per_axis(&spatial, "pool_size", 1, kernel) && attr_window(&spatial, &names, kernel, true, &window) &&
           shape_window(call->rule, call->x, &window, channels, block_new_outputs(call, 1));
}

static bool infer_grayscale(struct block_call *call)
{
    block_return_resized(call)[call->x->rank - (keras_channels_last(call) ? 1 : 3)] = dim_of(1);
    return true;
}

static bool infer_patches(struct block_call *call)
{
    static const struct window_names names = {"strides", "dilation_rate", "padding"};
    struct spatial_attrs spatial = {&call->options, call->x, 2};
    struct window window = {.channels_last = keras_channels_last(call)};
    dim kernel[2], channels = tensor_dim(call->x, window.channels_last ? -1 : 1);
    return attr_per_axis(&spatial, "size", 1, kernel) && attr_window(&spatial, &names, kernel, true, &window) &&
           shape_window(call->rule, call->x, &window,
                        dim_mul(call->scope, channels, window_volume(call->scope, &window)),
                        block_new_outputs(call, 1));
}

#define OPERAND(name) ROW(name, 0, RANKS(0, MAX_RANK))
#define ONE_OPERAND INPUTS(OPERAND("x"))
#define AXES(name) ROW(name, ATTR_INTS, .otherwise = "all")
#define DTYPE_OPTION ROW("dtype", ATTR_DTYPE, .otherwise = "the input's")
#define FIRST_AXIS ROW("axis", ATTR_INT, DEFAULT(0))

static const struct block_type types[] = {
    {"keras.ops.Flip", infer_flip, "Works along `axis`; the shape is kept", ONE_OPERAND, ATTRS(AXES("axis")),
     .memory = KEEPS_INPUT | KEEPS_POSITIONS | BACKWARD_SCRATCH},
    {"keras.ops.Cumsum", infer_cumsum, "A running sum along `axis`, or over all the elements as a vector", ONE_OPERAND,
     ATTRS(AXES("axis"), DTYPE_OPTION), .memory = LIKE_NORM | SCRATCH},
    {"keras.ops.Glu", NULL, "Gates one half of `axis` with the other", .base = "glu",
     ATTRS({"axis", ATTR_INT, DEFAULT(-1)})},
    {"keras.ops.AddN", NULL, "The sum of its inputs", INPUTS({"x", 0, PORT_VARIADIC | PORT_SAME | PORT_ANY_RANK}),
     .base = "add"},
    {"keras.ops.Sum", infer_sum, "The sum over `axis`; narrow integers and bool are widened to 32 bits", ONE_OPERAND,
     ATTRS(AXES("axis"), FLAG("keepdims", false), DTYPE_OPTION), .memory = LIKE_NORM},
    {"keras.ops.Moments", infer_moments, "The mean and the variance over `axes`", ONE_OPERAND,
     ATTRS(AXES("axes"), FLAG("keepdims", false)), .memory = LIKE_NORM},
    {"keras.ops.TopK", infer_top_k, "The `k` largest along the last axis, and their int32 indices",
     INPUTS({"x", TYPES_NUMBER, RANKS(1, MAX_RANK)}), ATTRS({"k", ATTR_INT, AT_LEAST(0), DEFAULT(1)}),
     .memory = KEEPS_POSITIONS},
    {"keras.ops.Swapaxes", infer_swapaxes, "Swaps two axes", .moves_axes = true, ONE_OPERAND,
     ATTRS({"axis1", ATTR_INT, .required = true}, {"axis2", ATTR_INT, .required = true}), .memory = VIEW_PERMUTED},
    {"keras.ops.Moveaxis", infer_moveaxis, "Moves each axis of `source` to its `destination`", .moves_axes = true,
     ONE_OPERAND, ATTRS({"source", ATTR_INTS, .required = true}, {"destination", ATTR_INTS, .required = true}),
     .memory = VIEW_PERMUTED},
    {"keras.ops.Unstack", infer_unstack, "The slices along `axis`, each without it", ONE_OPERAND,
     ATTRS(FIRST_AXIS, {"num", ATTR_INT, AT_LEAST(1), .otherwise = "the axis's size"}), .memory = VIEW_SLICED},
    {"keras.ops.Split", infer_split, "Cuts `axis` into equal parts, at indices, or into parts of given sizes",
     ONE_OPERAND, ATTRS({"indices_or_sections", ATTR_INTS}, {"num_or_size_splits", ATTR_INTS}, FIRST_AXIS),
     .memory = VIEW_SLICED},
    {"keras.ops.TakeAlongAxis", infer_take_along_axis,
     "The elements at `indices` along `axis`; the other axes broadcast", INPUTS(OPERAND("x"), OPERAND("indices")),
     ATTRS({"axis", ATTR_INT, .required = true}), .memory = LIKE_GATHER | KEEPS_INPUT},
    {"keras.ops.Take", infer_take, "The elements at flat `indices`, in their shape",
     INPUTS(OPERAND("x"), OPERAND("indices")), .memory = LIKE_GATHER | KEEPS_INPUT},
    {"keras.ops.Hstack", infer_hstack, "Joins along axis 1, or vectors along axis 0",
     INPUTS({"xs", 0, PORT_VARIADIC, RANKS(1, MAX_RANK)}), .memory = LIKE_CAT},
    {"keras.ops.Diff", infer_diff, "The differences of neighbours along `axis`, taken `n` times", ONE_OPERAND,
     ATTRS({"n", ATTR_INT, AT_LEAST(0), DEFAULT(1)}, {"axis", ATTR_INT, DEFAULT(-1)}),
     .memory = SCRATCH | BACKWARD_SCRATCH},
    {"keras.ops.DotProductAttention", infer_attention, "Attention over inputs of `[N, T, heads, size]`",
     .multiplies = true,
     INPUTS({"query", TYPES_FLOAT, RANKS(4, 4)}, {"key", TYPES_FLOAT, RANKS(4, 4)},
            {"value", TYPES_FLOAT, RANKS(4, 4)}),
     .record = keras_record_dot_product_attention},
    {"keras.ops.RGBToGrayscale", infer_grayscale, "Images of one channel", INPUTS({"images", 0, RANKS(3, 4)}),
     ATTRS(FORMAT_OPTION), .memory = SCRATCH | BACKWARD_SCRATCH},
    {"keras.ops.ExtractPatches", infer_patches, "Moves each window of `size` into the channels", IMAGES(0, 2),
     ATTRS(PER_AXIS("size", .required = true), PER_AXIS("strides", .otherwise = "size"),
           PER_AXIS("dilation_rate", DEFAULT(1)),
           {"padding", ATTR_STRING, DEFAULT_WORD("valid"), .choices = "valid|same"}, FORMAT_OPTION),
     .memory = KEEPS_NOTHING},
    {"keras.ops.Dot", infer_dot, "NumPy's dot", INPUTS(OPERAND("x1"), OPERAND("x2")), .multiplies = true,
     .memory = LIKE_MATMUL},
    {"keras.ops.Resize", infer_resize, "Resizes images to `size`; a TensorFlow `method` but nearest gives float32",
     INPUTS({"images", TYPES_NUMBER, RANKS(3, 4)}, {"size", TYPES_INTEGER, PORT_OPTIONAL | PORT_ANY_RANK}),
     ATTRS({"size", ATTR_INTS, AT_LEAST(1)}, FORMAT_OPTION, {"method", ATTR_STRING}), .memory = LIKE_INTERPOLATE},
    {"keras.ops.MaxPool", infer_pool, "Pools over one to three spatial axes", INPUTS({"inputs", 0, RANKS(3, 5)}),
     ATTRS({"pool_size", ATTR_INTS, AT_LEAST(1), .required = true},
           {"strides", ATTR_INTS, AT_LEAST(1), .otherwise = "pool_size"},
           {"padding", ATTR_STRING, DEFAULT_WORD("valid"), .choices = "valid|same"}, FORMAT_OPTION),
     .memory = LIKE_MAX_POOL},
    {0},
};

const struct block_family keras_op_blocks = {"Keras: ops", types, DIALECT_KERAS};
