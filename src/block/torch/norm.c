/* torch.nn's norms, as they run in eval(). Running statistics are listed as frozen parameters. */
#include "block/torch/nn.h"

static bool require_several_values(struct block_call *call, dim count, const char *what)
{
    return dim_require_at_most(call->scope, dim_of(2), count) ||
           rule_fail(call->rule, FAULT_SIZE, "%T has only one value in each %s, so there is nothing to normalise by",
                     call->x, what);
}

/* The row's `variant` says whether each sample is normalised by itself. */
static bool infer_channel_norm(struct block_call *call)
{
    const struct tensor *x = call->x;
    bool by_sample = call->type->variant, affine = attr_bool(&call->options, "affine");
    bool tracks = attr_bool(&call->options, "track_running_stats");
    int axis = by_sample ? block_layout(call).channel_axis : 1;
    dim channels = x->dims[axis];
    /* With nothing to hold for each channel, PyTorch takes any number of them. */
    if ((affine || tracks) && !block_declared_size(call, "num_features", x, axis, &channels))
        return false;
    dim values = dim_product(call->scope, x->dims + axis + 1, (size_t)(x->rank - axis - 1));
    if (!tracks &&
        !require_several_values(call, by_sample ? values : dim_mul(call->scope, values, x->dims[0]), "channel"))
        return false;
    block_norm_parameters(call, &channels, 1,
                          NORM_BETA | (tracks ? NORM_STATISTICS : 0) |
                              (affine ? 0 : NORM_FROZEN_GAMMA | NORM_FROZEN_BETA));
    return block_return_same_shape(call);
}

static bool infer_group_norm(struct block_call *call)
{
    dim groups = block_count(call, "groups");
    if (attr_find(&call->options, "in_channels") &&
        !dim_require_multiple(call->scope, block_count(call, "in_channels"), groups))
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "%O is %D, which does not divide %O (%D)", "groups", groups,
                         "in_channels", block_count(call, "in_channels")) ||
               need_divisor(call->rule, groups, block_count(call, "in_channels"));
    if (!attr_bool(&call->written, "affine"))
        block_override(call, "in_channels", (struct attr_value){.kind = VALUE_NULL});
    return block_run_base(call) &&
           require_several_values(call, dim_div(call->scope, tensor_element_count(call->scope, call->x), groups),
                                  "group");
}

static bool infer_layer_norm(struct block_call *call)
{
    if (!attr_bool(&call->written, "elementwise_affine"))
        block_override_int(call, "center", false);
    return block_run_base(call);
}

#define CHANNEL_OPTIONS(learns)                                                                                        \
    SIZE_CHECK("num_features"), INERT_REAL("eps", 1e-5), INERT_REAL("momentum", 0.1), FLAG("affine", learns),          \
        FLAG("track_running_stats", learns), FACTORY_OPTIONS

/* A lazy module's options are those of a batch norm without the first. */
static const struct attr_def batch[] = {CHANNEL_OPTIONS(true), {0}};
static const struct attr_def instance[] = {CHANNEL_OPTIONS(false), {0}};

#define NAMES .parameter_names = "gamma=weight|beta=bias"
#define CHANNEL_NORM(name, summary, ...)                                                                               \
    ROW(name, infer_channel_norm, summary,                                                                             \
        "`weight` and `bias` if `affine`; `running_mean` and `running_var` if they are tracked; each `[C]`", NAMES,    \
        __VA_ARGS__)
#define BATCH_SUMMARY "Normalises each channel over the batch"
#define BATCH_NORM(rank, name, options)                                                                                \
    CHANNEL_NORM("nn." name #rank "d", BATCH_SUMMARY, FLOAT_INPUT((rank) == 1 ? 2 : (rank) + 2, (rank) + 2),           \
                 .attrs = (options), .record = record_batch_norm)
#define INSTANCE_NORM(rank, name, options)                                                                             \
    CHANNEL_NORM("nn." name #rank "d", "Normalises each channel of each sample", IMAGE_INPUT(TYPES_FLOAT, rank),       \
                 .attrs = (options), .variant = true, .record = record_instance_norm)
#define LAST_AXES_OPTIONS                                                                                              \
    ROW("normalized_shape", ATTR_INTS, AT_LEAST(1), .required = true),                                                 \
        ROW("elementwise_affine", ATTR_BOOL, DEFAULT_BOOL(true), .means = "scale"), FACTORY_OPTIONS
#define RESPONSE_NORM(name, least, most)                                                                               \
    ROW(name, block_return_same_shape, "Normalises by `size` neighbouring channels", FLOAT_INPUT(least, most),         \
        ATTRS(COUNT_OPTION("size"), INERT_REAL("alpha", 1e-4), INERT_REAL("beta", 0.75), INERT_REAL("k", 1)),          \
        .memory = LIKE_LOG, .inner = {3, 2, 3})

static const struct block_type types[] = {
    EACH_RANK(BATCH_NORM, "BatchNorm", batch),
    EACH_RANK(BATCH_NORM, "LazyBatchNorm", &batch[1]),
    CHANNEL_NORM("nn.SyncBatchNorm", BATCH_SUMMARY, FLOAT_INPUT(2, MAX_RANK), .attrs = batch,
                 .record = record_batch_norm),
    EACH_RANK(INSTANCE_NORM, "InstanceNorm", instance),
    EACH_RANK(INSTANCE_NORM, "LazyInstanceNorm", &batch[1]),
    {"nn.GroupNorm", infer_group_norm, "Normalises `num_groups` equal groups of channels", "`weight [C]`, `bias [C]`",
     .base = "group_norm", NAMES,
     ATTRS(COUNT_MEANING("num_groups", "groups"), SIZE_MEANING("num_channels", "in_channels"), INERT_REAL("eps", 1e-5),
           {"affine", ATTR_BOOL, DEFAULT_BOOL(true), .means = "scale|center"}, FACTORY_OPTIONS)},
    {"nn.LayerNorm", infer_layer_norm, "Normalises over the last axes, which have `normalized_shape`",
     "`weight` and `bias`, of that shape", .base = "layer_norm", NAMES,
     ATTRS(LAST_AXES_OPTIONS, INERT_REAL("eps", 1e-5), {"bias", ATTR_BOOL, DEFAULT_BOOL(true), .means = "center"})},
    {"nn.RMSNorm", NULL, "`nn.LayerNorm` that scales but does not centre", "`weight`", .base = "rms_norm", NAMES,
     ATTRS(LAST_AXES_OPTIONS, INERT_NONE("eps", ATTR_REAL))},
    RESPONSE_NORM("nn.LocalResponseNorm", 3, MAX_RANK),
    RESPONSE_NORM("nn.CrossMapLRN2d", 4, 4),
    {0},
};

const struct block_family torch_norm_blocks = {"torch.nn: normalisation", types, DIALECT_TORCH};
