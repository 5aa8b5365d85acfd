#include "block/layer_memory.h"
#include "shape/reduce.h"

void block_norm_parameters(struct block_call *call, const dim *dims, int rank, unsigned flags)
{
    /* Ours keep a scale or a shift that is switched off, frozen, as DJL does. The other libraries have none. */
    unsigned absent = block_type_dialect(call->block->written_type) ? flags : 0;
    if (!(absent & NORM_FROZEN_GAMMA))
        block_add_parameter(call, text_of("gamma"), dims, rank, !(flags & NORM_FROZEN_GAMMA));
    if (flags & NORM_BETA && !(absent & NORM_FROZEN_BETA))
        block_add_parameter(call, text_of("beta"), dims, rank, !(flags & NORM_FROZEN_BETA));
    if (flags & NORM_STATISTICS) {
        block_add_parameter(call, text_of("running_mean"), dims, rank, false);
        block_add_parameter(call, text_of("running_var"), dims, rank, false);
    }
}

/* The row's `variant` has the flags that the options do not decide. */
static bool return_normalized(struct block_call *call, const dim *dims, int rank)
{
    unsigned flags = (unsigned)call->type->variant;
    if (!attr_bool(&call->options, "scale"))
        flags |= NORM_FROZEN_GAMMA;
    if ((flags & NORM_BETA) && !attr_bool(&call->options, "center"))
        flags |= NORM_FROZEN_BETA;
    block_norm_parameters(call, dims, rank, flags);
    return block_return_same_shape(call);
}

static bool read_normalized_axes(struct block_call *call, struct dim_list declared, uint64_t *mask)
{
    const struct tensor *x = call->x;
    struct int_list axes = attr_ints(&call->options, "axis");
    if ((axes.given && !axes.count) || (declared.given && !declared.count))
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "there must be at least one axis to normalise");
    if (axes.given && declared.given && axes.count != declared.count)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "%O has %z entries, but normalized_shape has %z", "axis",
                         axes.count, declared.count);
    if (axes.given)
        return require_axes(call->rule, x, axes.items, axes.count, x->rank, mask);
    size_t count = declared.given ? declared.count : 1;
    if (count > (size_t)x->rank)
        return rule_fail(call->rule, FAULT_RANK, "%O has %z sizes, more than %T", "normalized_shape", count, x);
    *mask = all_axes((int)count) << ((size_t)x->rank - count);
    return true;
}

static bool infer_layer_norm(struct block_call *call)
{
    const struct tensor *x = call->x;
    struct dim_list declared;
    uint64_t mask;
    if (!block_read_sizes(call, "normalized_shape", &declared) || !read_normalized_axes(call, declared, &mask))
        return false;
    dim dims[MAX_RANK];
    int rank = 0, clash = -1;
    for (int axis = 0; axis < x->rank; axis++) {
        if (!(mask >> axis & 1))
            continue;
        if (declared.given && clash < 0 && !dim_require_equal(call->scope, x->dims[axis], declared.items[rank]))
            clash = axis;
        dims[rank++] = x->dims[axis];
    }
    if (clash < 0)
        return return_normalized(call, declared.given ? declared.items : dims, rank);
    rule_record_fault(call->rule, FAULT_DIM, "%O is %S, but axis %d of %T is %D", "normalized_shape", declared.items,
                      rank, clash, x, x->dims[clash]);
    rule_suspect(call->rule, x, clash);
    block_suspect_self(call);
    bool are_numbers = true;
    for (int i = 0; i < rank; i++)
        are_numbers &= dim_is_number(dims[i]);
    return need_option(call->rule, "normalized_shape", are_numbers ? "%S" : "", dims, rank) ||
           (rank == 1 && need_size(call->rule, x, clash, declared.items[0]));
}

static bool infer_channel_norm(struct block_call *call)
{
    dim channels;
    return block_channels(call, block_layout(call), &channels) && return_normalized(call, &channels, 1);
}

static bool infer_batch_norm(struct block_call *call)
{
    int axis;
    dim channels;
    if (!attr_find(&call->options, "axis"))
        return infer_channel_norm(call);
    return attr_axis(&call->options, "axis", call->x, &axis) &&
           block_declared_size(call, "in_channels", call->x, axis, &channels) && return_normalized(call, &channels, 1);
}

static bool infer_group_norm(struct block_call *call)
{
    return infer_channel_norm(call) && (require_size_multiple(call->rule, call->x, block_layout(call).channel_axis,
                                                              block_count(call, "groups"), "") ||
                                        block_blame(call, "groups"));
}

static void record_layer_norm(struct block_call *call)
{
    struct dim_list declared;
    struct tensor groups = {0};
    uint64_t mask;
    if (!block_read_sizes(call, "normalized_shape", &declared) || !read_normalized_axes(call, declared, &mask))
        return;
    shape_reduce(call->rule, call->x, mask, false, &groups);
    block_record_norm(call, block_memory_row(call)->memory, tensor_element_count(call->scope, &groups));
}

#define SCALE_OPTION ROW("scale", ATTR_BOOL, DEFAULT_BOOL(true))
#define AFFINE_OPTIONS ROW("center", ATTR_BOOL, DEFAULT_BOOL(true)), SCALE_OPTION
#define AXES_OPTIONS                                                                                                   \
    ROW("axis", ATTR_INTS, DEFAULT(-1), .aliases = "axes"), ROW("normalized_shape", ATTR_INTS, AT_LEAST(1))
#define BATCH_OPTIONS CHANNEL_AXIS_OPTION, AFFINE_OPTIONS, CHANNELS_OPTION, LAYOUT_OPTION
#define BATCH_PARAMETERS                                                                                               \
    "`gamma`, `beta`, and the frozen `running_mean` and `running_var`, each with the size of `axis`"

static const struct block_type types[] = {
    {"batch_norm", infer_batch_norm, "Normalises each position of `axis` by its running statistics", BATCH_PARAMETERS,
     FLOAT_INPUT(2, MAX_RANK), ATTRS(BATCH_OPTIONS), NORM_BETA | NORM_STATISTICS, .axis_is_channels = true,
     .record = record_batch_norm},
    {"ghost_batch_norm", infer_batch_norm, "`batch_norm` that trains on slices of the batch", BATCH_PARAMETERS,
     FLOAT_INPUT(2, MAX_RANK), ATTRS(BATCH_OPTIONS, {"virtual_batch_size", ATTR_INT, AT_LEAST(1), DEFAULT(128)}),
     NORM_BETA | NORM_STATISTICS, .axis_is_channels = true, .record = record_batch_norm},
    {"layer_norm", infer_layer_norm, "Normalises over `axis`, or over the last axes if `normalized_shape` sizes them",
     "`gamma` and `beta`, with the sizes of those axes", FLOAT_INPUT(1, MAX_RANK), ATTRS(AXES_OPTIONS, AFFINE_OPTIONS),
     NORM_BETA, .memory = AUTOCAST_FLOAT32, .record = record_layer_norm},
    {"rms_norm", infer_layer_norm, "`layer_norm` that scales but does not centre",
     "`gamma`, with the sizes of the normalised axes", FLOAT_INPUT(1, MAX_RANK), ATTRS(AXES_OPTIONS, SCALE_OPTION),
     .record = record_layer_norm},
    {"group_norm", infer_group_norm, "Normalises `groups` equal groups of channels", "`gamma [C]`, `beta [C]`",
     FLOAT_INPUT(2, MAX_RANK),
     ATTRS({"groups", ATTR_INT, AT_LEAST(1), DEFAULT(1), .aliases = "num_groups"}, AFFINE_OPTIONS, CHANNELS_OPTION,
           LAYOUT_OPTION),
     NORM_BETA, .record = record_group_norm},
    {"instance_norm", infer_channel_norm, "Normalises each channel of each sample", "`gamma [C]`, `beta [C]`",
     FLOAT_INPUT(3, MAX_RANK), ATTRS(AFFINE_OPTIONS, CHANNELS_OPTION, LAYOUT_OPTION), NORM_BETA,
     .record = record_instance_norm},
    {0},
};

const struct block_family norm_blocks = {"Normalisation", types};
