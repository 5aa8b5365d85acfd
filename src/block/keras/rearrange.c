/* Keras's reshaping and merging layers. They leave the batch axis alone. */
#include "block/keras/keras.h"
#include "ops/native/promote.h"
#include "shape/flops.h"
#include "shape/reshape.h"

static bool infer_reshape(struct block_call *call)
{
    size_t count;
    const struct attr_value *sizes = value_items(attr_find(&call->options, "target_shape"), &count);
    struct tensor *out = block_new_outputs(call, 1), sample = *call->x;
    dim *target = ARENA_ARRAY(call->arena, dim, count);
    for (size_t i = 0; i < count; i++) {
        target[i] = dim_of(-1);
        if (sizes[i].kind != VALUE_NULL && !value_to_size(call->rule, "target_shape", &sizes[i], -1, &target[i]))
            return false;
    }
    /* One sample is reshaped, so that an empty batch is no way out of a clash. */
    sample.dims++;
    sample.rank--;
    sample.contents = CONTENTS_NONE;
    sample.name = rule_format(call->rule, "each sample of %t", sample.name);
    if (!shape_reshape(call->rule, &sample, target, count, 0, out)) {
        call->rule->fault.suspect_count = 0;
        struct need *of_sample = call->rule->fault.needs;
        if (of_sample && of_sample->kind == NEED_SIZE)
            need_size(call->rule, call->x, of_sample->axis + 1, of_sample->size);
        return rule_suspect(call->rule, call->x, EVERY_AXIS);
    }
    shape_insert_axis(call->rule, out, 0, call->x->dims[0], out);
    return block_close_shape(call, out);
}

static bool infer_permute(struct block_call *call)
{
    struct int_list dims = attr_ints(&call->written, "dims");
    if (!require_rank(call->rule, call->x, dims.count < MAX_RANK ? (int)dims.count + 1 : MAX_RANK + 1))
        return block_blame(call, "axes");
    struct attr_value *axes = ARENA_ARRAY(call->arena, struct attr_value, dims.count + 1);
    for (size_t i = 0; i <= dims.count; i++)
        axes[i] = (struct attr_value){.integer = i ? dims.items[i - 1] : 0, .kind = VALUE_INT};
    block_override(call, "axes", (struct attr_value){.list = {axes, dims.count + 1}, .kind = VALUE_LIST});
    return block_run_base(call);
}

static bool infer_repeat_vector(struct block_call *call)
{
    shape_insert_axis(call->rule, call->x, 1, block_count(call, "n"), block_new_outputs(call, 1));
    return true;
}

/* With one spatial axis, a pair is [before, after] and not an amount for each axis. */
static bool infer_margins_1d(struct block_call *call)
{
    const char *option = call->block->written_type->attrs[0].name;
    const struct attr_value *pair = attr_find(&call->options, option);
    if (pair->kind == VALUE_LIST && pair->list.count == 2)
        block_override(call, option, (struct attr_value){.list = {pair, 1}, .kind = VALUE_LIST});
    return block_run_base(call);
}

static void promote(struct block_call *call)
{
    for (size_t i = 0; i < call->inputs.count; i++)
        call->dtype = dtype_promote(call->dtype, call->inputs.items[i]->dtype);
}

/* An input of a lower rank gets axes of 1 after its batch, where NumPy would put them in front. */
static bool infer_merge(struct block_call *call)
{
    size_t count = call->inputs.count;
    const struct tensor **inputs = arena_copy(call->arena, call->inputs.items, count * sizeof *inputs);
    int rank = 0;
    for (size_t i = 0; i < count; i++)
        rank = inputs[i]->rank > rank ? inputs[i]->rank : rank;
    for (size_t i = 0; i < count; i++) {
        if (inputs[i]->rank < 1 || inputs[i]->rank == rank)
            continue;
        struct tensor *raised = ARENA_NEW(call->arena, struct tensor);
        *raised = (struct tensor){inputs[i]->name, inputs[i]->dims, .rank = inputs[i]->rank, .dtype = inputs[i]->dtype};
        while (raised->rank < rank)
            shape_insert_axis(call->rule, raised, 1, dim_of(1), raised);
        inputs[i] = raised;
    }
    call->inputs.items = inputs;
    promote(call);
    return block_run_base(call);
}

static bool infer_concatenate(struct block_call *call)
{
    promote(call);
    return block_run_base(call);
}

static bool infer_dot(struct block_call *call)
{
    const struct tensor *a = call->x, *b = call->inputs.items[1];
    struct int_list axes = attr_ints(&call->options, "axes");
    int a_axis, b_axis;
    if (axes.count < 1 || axes.count > 2)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "axes must be one axis, or one for each input");
    if (!require_axis(call->rule, a, axes.items[0], a->rank, &a_axis) ||
        !require_axis(call->rule, b, axes.items[axes.count - 1], b->rank, &b_axis))
        return false;
    if (!a_axis || !b_axis)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "it cannot sum over the batch axis") || block_blame(call, "axes");
    if (!require_same_size(call->rule, a, 0, b, 0) || !require_same_size(call->rule, a, a_axis, b, b_axis))
        return false;
    dim dims[2 * MAX_RANK];
    int rank = 0;
    for (int axis = 0; axis < a->rank; axis++)
        if (axis != a_axis)
            dims[rank++] = a->dims[axis];
    for (int axis = 1; axis < b->rank; axis++)
        if (axis != b_axis)
            dims[rank++] = b->dims[axis];
    if (rank == 1)
        dims[rank++] = dim_of(1);
    if (call->rule->counts_flops)
        rule_add_flops(call->rule, DIMS(dim_of(2), a->dims[a_axis], dim_product(call->scope, dims, (size_t)rank)));
    promote(call);
    return block_return(call, dims, rank);
}

#define SPATIAL(n, margins)                                                                                            \
    ROW("keras.ZeroPadding" #n "D", margins, "Widens the spatial axes by `padding`", IMAGES(0, n), .base = "pad",      \
        LAYER(ROW("padding", ATTR_MARGINS, AT_LEAST(0), DEFAULT(1)), FORMAT_OPTION)),                                  \
        ROW("keras.Cropping" #n "D", margins, "Trims the spatial axes by `cropping`", IMAGES(0, n), .base = "crop",    \
            LAYER(ROW("cropping", ATTR_MARGINS, AT_LEAST(0), DEFAULT((n) != 2)), FORMAT_OPTION)),                      \
        ROW("keras.UpSampling" #n "D", NULL, "Multiplies the spatial sizes by `size`", IMAGES(0, n),                   \
            .base = "upsample",                                                                                        \
            LAYER(PER_AXIS("size", DEFAULT(2), .means = "scale_factor"), FORMAT_OPTION,                                \
                  UNUSED("interpolation", ATTR_STRING)))
#define PARTS INPUTS({"inputs", 0, PORT_ANY_RANK | PORT_VARIADIC})
#define PAIR INPUTS({"first", 0, PORT_ANY_RANK}, {"second", 0, PORT_ANY_RANK})
#define MERGE(name, ours, what, ...)                                                                                   \
    ROW("keras." name, infer_merge, what "; an input of a lower rank gets axes of 1 after its batch", .base = (ours),  \
        __VA_ARGS__)

static const struct block_type types[] = {
    {"keras.Flatten", NULL, "Merges the axes after the batch", .base = "flatten",
     LAYER(UNUSED("data_format", ATTR_STRING))},
    {"keras.Reshape", infer_reshape, "Gives each sample `target_shape`, in which one -1 takes what is left",
     .moves_axes = true, INPUTS({"inputs", 0, RANKS(1, MAX_RANK)}),
     LAYER({"target_shape", ATTR_INTS_OR_NULLS, AT_LEAST(-1), .required = true}), .memory = VIEW_RESHAPED},
    {"keras.Permute", infer_permute, "Puts the axes after the batch in the order of `dims`, which counts from 1",
     .base = "permute", LAYER({"dims", ATTR_INTS, AT_LEAST(1), .required = true, .means = "axes"})},
    {"keras.RepeatVector", infer_repeat_vector, "`[N, F]` becomes `[N, n, F]`", INPUTS({"inputs", 0, RANKS(2, 2)}),
     LAYER(COUNT_OPTION("n")), .memory = KEEPS_NOTHING},
    SPATIAL(1, infer_margins_1d),
    SPATIAL(2, NULL),
    SPATIAL(3, NULL),
    MERGE("Add", "add", "The sum", PARTS, PLAIN_LAYER),
    MERGE("Subtract", "subtract", "The first less the second", PAIR, PLAIN_LAYER),
    MERGE("Multiply", "multiply", "The product", PARTS, PLAIN_LAYER),
    MERGE("Average", "average", "The mean", INPUTS({"inputs", TYPES_FLOAT, PORT_ANY_RANK | PORT_VARIADIC}),
          PLAIN_LAYER),
    MERGE("Maximum", "maximum", "The largest", PARTS, PLAIN_LAYER),
    MERGE("Minimum", "minimum", "The smallest", PARTS, PLAIN_LAYER),
    {"keras.CustomScaleLayer", NULL, "Inception-ResNet's sum of one input and `scale` times another", PAIR,
     .base = "add", LAYER(UNUSED("scale", ATTR_REAL)), .memory = LIKE_NEG | SCRATCH},
    {"keras.Concatenate", infer_concatenate, "Joins its inputs along `axis`", PARTS, .base = "concatenate",
     LAYER({"axis", ATTR_INT, DEFAULT(-1)})},
    {"keras.Dot", infer_dot, "For each sample, sums the products of two inputs along `axes`", .moves_axes = true,
     INPUTS({"first", TYPES_NUMBER, RANKS(2, MAX_RANK)}, {"second", TYPES_NUMBER, RANKS(2, MAX_RANK)}),
     .multiplies = true, LAYER({"axes", ATTR_INTS, .required = true}, UNUSED("normalize", ATTR_BOOL)),
     .memory = LIKE_MATMUL, .inner = {2, 2, 1}},
    {0},
};

const struct block_family keras_rearranging_blocks = {"Keras: reshaping and merging", types, DIALECT_KERAS};
