#include "block/keras/keras.h"
#include "shape/reduce.h"

/* The sizes of the input along the option `axis`, or along its last axis. */
static bool read_axes(struct block_call *call, struct tensor *sizes)
{
    struct int_list axes = attr_ints(&call->written, "axis");
    uint64_t mask = (uint64_t)!keras_is_none(call, "axis") << (call->x->rank - 1);
    if (axes.given && !require_axes(call->rule, call->x, axes.items, axes.count, call->x->rank, &mask))
        return false;
    *sizes = (struct tensor){0};
    shape_keep_axes(call->rule, call->x, mask, sizes);
    return block_return_same_shape(call);
}

static void add_affine(struct block_call *call, const struct tensor *sizes)
{
    if (attr_bool(&call->written, "scale"))
        block_add_weight(call, "gamma", sizes->dims, sizes->rank);
    if (attr_bool(&call->written, "center"))
        block_add_weight(call, "beta", sizes->dims, sizes->rank);
}

static void add_statistics(struct block_call *call, const char *names, const struct tensor *sizes)
{
    for (struct text rest = text_of(names); rest.length;)
        block_add_parameter(call, text_split(&rest, '|'), sizes->dims, sizes->rank, false);
}

static bool infer_batch_norm(struct block_call *call)
{
    struct tensor sizes;
    if (!read_axes(call, &sizes))
        return false;
    add_affine(call, &sizes);
    add_statistics(call, "moving_mean|moving_variance", &sizes);
    if (attr_bool(&call->written, "renorm"))
        add_statistics(call, "moving_stddev|renorm_mean|renorm_stddev", &sizes);
    return true;
}

static bool infer_layer_norm(struct block_call *call)
{
    if (attr_bool(&call->written, "rms_scaling")) {
        block_override_int(call, "scale", true);
        block_override_int(call, "center", false);
    }
    return block_run_base(call);
}

static bool infer_group_norm(struct block_call *call)
{
    int axis;
    dim groups = block_count(call, "groups");
    if (!attr_axis(&call->options, "axis", call->x, &axis))
        return false;
    if (!dim_is(groups, -1) && !(require_at_least(call->rule, groups, 1, "groups") &&
                                 require_size_multiple(call->rule, call->x, axis, groups, "")))
        return block_blame(call, "groups");
    add_affine(call, &(struct tensor){.dims = &call->x->dims[axis], .rank = 1});
    return block_return_same_shape(call);
}

static bool infer_unit_norm(struct block_call *call)
{
    struct tensor sizes;
    return read_axes(call, &sizes);
}

static bool infer_normalization(struct block_call *call)
{
    struct tensor sizes;
    if (!read_axes(call, &sizes))
        return false;
    if (attr_find(&call->options, "mean"))
        return true;
    add_statistics(call, "mean|variance", &sizes);
    call->parameter_dtype = DTYPE_INT64;
    block_add_parameter(call, text_of("count"), NULL, 0, false);
    return true;
}

#define AXES_OPTION ROW("axis", ATTR_INTS, DEFAULT(-1))
#define AFFINE_OPTIONS FLAG("center", true), FLAG("scale", true), WEIGHT_OPTIONS("beta"), WEIGHT_OPTIONS("gamma")

static const struct block_type types[] = {
    {"keras.BatchNormalization", infer_batch_norm, "Normalises each position of `axis` by its moving statistics",
     "`gamma`, `beta`, and the frozen `moving_mean` and `moving_variance`", FLOAT_INPUT(1, MAX_RANK),
     .aliases = "BatchNormalizationV1|SyncBatchNormalization",
     LAYER(AXES_OPTION, AFFINE_OPTIONS, FLAG("renorm", false), UNUSED("synchronized", ATTR_BOOL),
           UNUSED("moving_mean_initializer", ATTR_STRING), UNUSED("moving_variance_initializer", ATTR_STRING)),
     .record = record_batch_norm},
    {"keras.LayerNormalization", infer_layer_norm, "Normalises over `axis`",
     "`gamma` and `beta`, with the sizes of those axes", .base = "layer_norm",
     LAYER(AXES_OPTION, AFFINE_OPTIONS, FLAG("rms_scaling", false))},
    {"keras.RMSNormalization", NULL, "Scales by the root mean square over `axis`",
     "`scale`, with the sizes of those axes", .base = "rms_norm", .parameter_names = "gamma=scale", LAYER(AXES_OPTION)},
    {"keras.GroupNormalization", infer_group_norm, "Normalises `groups` equal groups along `axis`; -1 gives one each",
     "`gamma [C]`, `beta [C]`", FLOAT_INPUT(2, MAX_RANK),
     LAYER({"groups", ATTR_INT, AT_LEAST(-1), DEFAULT(32)}, {"axis", ATTR_INT, DEFAULT(-1)}, AFFINE_OPTIONS),
     .record = record_group_norm},
    {"keras.UnitNormalization", infer_unit_norm, "Scales to a length of 1 over `axis`", FLOAT_INPUT(1, MAX_RANK),
     LAYER(AXES_OPTION), .memory = LIKE_GELU, .inner = {0, 0, 3}},
    {"keras.Normalization", infer_normalization, "Shifts and scales each position of `axis` by fixed statistics",
     "unless `mean` is given, the frozen `mean`, `variance` and `count`", FLOAT_INPUT(1, MAX_RANK),
     LAYER(AXES_OPTION, {"mean", ATTR_ANY}, UNUSED("variance", ATTR_REALS), UNUSED("invert", ATTR_BOOL)),
     .memory = LIKE_NEG | SCRATCH},
    {0},
};

const struct block_family keras_norm_blocks = {"Keras: normalisation", types, DIALECT_KERAS};
