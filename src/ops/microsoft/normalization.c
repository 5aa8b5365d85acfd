#include "ops/onnx/layer/normalization.h"

#include "ops/microsoft/microsoft.h"
#include "shape/reduce.h"
#include "shape/select.h"

/* The optional inputs from `first` to `last` have one element for each feature of x. */
static bool require_per_feature(struct op_call *call, size_t first, size_t last, const struct tensor *x)
{
    for (size_t index = first; index <= last; index++)
        if (!require_vector_along(call->rule, op_input(call, index), x, -1))
            return false;
    return true;
}

static bool infer_skip_layer_norm(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *x = call->inputs[0], *skip = call->inputs[1];
    if (!require_rank_between(rule, x, 2, 3) || !require_rank_between(rule, skip, 2, x->rank) ||
        !require_same_size(rule, x, -1, skip, -1) || !require_same_size(rule, x, -2, skip, -2) ||
        !require_stretches_to(rule, skip, "the input", x->dims, x->rank) || !require_per_feature(call, 2, 4, x))
        return false;
    for (size_t i = 1; i <= 2; i++)
        if (wants_output(call, i))
            shape_reduce(rule, x, (uint64_t)1 << (x->rank - 1), true, &call->outputs[i]);
    tensor_share_shape(&call->outputs[3], x);
    return infer_same_shape(call);
}

/* Each row that `ids` names is in the table, and as wide as a word's. */
static bool check_table(struct rule *rule, const struct tensor *table, const struct tensor *ids,
                        const struct tensor *words)
{
    struct tensor rows = {0};
    ids = tensor_with_rank(rule->arena, ids, 2);
    return take_rank(rule, &table, 2) && require_same_size(rule, words, 1, table, 1) &&
           (!ids || shape_gather(rule, table, ids, 0, &rows));
}

static bool embed(struct op_call *call, const struct tensor *positions)
{
    struct rule *rule = call->rule;
    const struct tensor *ids = call->inputs[0], *segments = op_input(call, 1), *words = call->inputs[2];
    const struct tensor *position_table = call->inputs[3], *segment_table = op_input(call, 4);
    if (!require_together(call, 1, 4) || !take_rank(rule, &ids, 2) || !take_rank(rule, &words, 2) ||
        !take_rank(rule, &position_table, 2) || !take_rank(rule, &positions, 2) ||
        !require_same_shape(rule, ids, segments) || !require_same_shape(rule, ids, op_input(call, 7)) ||
        !shape_gather(rule, words, ids, 0, call->outputs) || !check_table(rule, position_table, positions, words) ||
        (segments && !check_table(rule, segment_table, segments, words)) || !require_per_feature(call, 5, 6, words))
        return false;
    tensor_set_shape(call->arena, &call->outputs[1], ids->dims, 1);
    if (!positions)
        return require_size_at_least(rule, position_table, 0, ids->dims[1], "(the sequence's length)");
    return require_same_size(rule, ids, 1, positions, 1) &&
           require_stretches_to(rule, positions, "the tokens", ids->dims, 2);
}

static bool infer_embed_layer_norm(struct op_call *call)
{
    if (!embed(call, op_input(call, 8)))
        return false;
    call->outputs->contents = CONTENTS_NONE;
    tensor_share_shape(&call->outputs[2], call->outputs);
    return true;
}

static bool infer_quantized_embed_layer_norm(struct op_call *call)
{
    if (!embed(call, NULL))
        return false;
    call->outputs->contents = CONTENTS_NONE;
    return require_scalar_inputs(call, 8, 17);
}

static bool infer_group_norm(struct op_call *call)
{
    return require_rank(call->rule, call->inputs[0], 4) &&
           normalize_groups(call, "groups", attr_bool(&call->attrs, "channels_last"));
}

static bool infer_skip_group_norm(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *x = call->inputs[0], *skip = call->inputs[3];
    bool channels_last = attr_bool(&call->attrs, "channels_last");
    if (!infer_group_norm(call) || !require_per_channel(rule, op_input(call, 4), x, channels_last))
        return false;
    tensor_share_shape(&call->outputs[1], x);
    if (skip->rank == 2)
        return require_shape(rule, skip, DIMS(x->dims[0], tensor_dim(x, channels_last ? -1 : 1)));
    return require_rank(rule, skip, 4) && require_stretches_to(rule, skip, "the input", x->dims, 4);
}

/* The last axis is normalised in groups as long as the scale. */
static bool infer_gated_norm(struct op_call *call)
{
    const struct tensor *x = call->inputs[0], *scale = call->inputs[1];
    return require_rank_between(call->rule, x, 1, MAX_RANK) && take_rank(call->rule, &scale, 1) &&
           require_size_multiple(call->rule, x, -1, scale->dims[0], "(the length of scale)") &&
           require_same_shape(call->rule, x, call->inputs[2]) && infer_same_shape(call);
}

static bool infer_gated_add(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    struct tensor rows = {0};
    if (!require_rank_between(call->rule, x, 1, MAX_RANK))
        return false;
    shape_reduce(call->rule, x, (uint64_t)1 << (x->rank - 1), true, &rows);
    return require_same_shape(call->rule, x, call->inputs[1]) &&
           require_shape(call->rule, call->inputs[2], rows.dims, rows.rank) && infer_same_shape(call);
}

static bool infer_bias_activation(struct op_call *call)
{
    return require_rank_between(call->rule, call->inputs[0], 1, MAX_RANK) &&
           require_per_feature(call, 1, 1, call->inputs[0]) && infer_same_shape(call);
}

static bool infer_bias_add(struct op_call *call)
{
    return infer_bias_activation(call) && require_same_shape(call->rule, call->inputs[0], op_input(call, 2));
}

static bool infer_bias_dropout(struct op_call *call)
{
    const struct tensor *x = call->inputs[0], *bias = call->inputs[1];
    return (bias->rank > 1 ? require_same_shape(call->rule, x, bias) : infer_bias_activation(call)) &&
           require_same_shape(call->rule, x, op_input(call, 2)) && drop_out(call, 3);
}

/* A bit of the mask stands for each element. */
static bool pack_mask(struct op_call *call)
{
    dim bits = tensor_element_count(call->scope, call->inputs[0]);
    tensor_set_shape(call->arena, &call->outputs[1], DIMS(dim_ceil_div(call->scope, bits, dim_of(32))));
    return true;
}

static bool infer_bitmask_dropout(struct op_call *call)
{
    return drop_out(call, 1) && pack_mask(call);
}

static bool infer_bitmask_bias_dropout(struct op_call *call)
{
    return infer_bias_dropout(call) && pack_mask(call);
}

static bool infer_bias_split_gelu(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    if (!take_rank(call->rule, &x, 3) || !require_per_feature(call, 1, 1, x) ||
        !require_size_multiple(call->rule, x, 2, dim_of(2), "(it is split in two)"))
        return false;
    tensor_set_shape(call->arena, call->outputs,
                     DIMS(x->dims[0], x->dims[1], dim_div(call->scope, x->dims[2], dim_of(2))));
    return true;
}

static bool infer_bias_softmax(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    return infer_along_axis(call) && require_stretches_to(call->rule, call->inputs[1], "the input", x->dims, x->rank);
}

#define EPSILON ROW("epsilon", ATTR_REAL, DEFAULT_REAL(1e-12))
#define SKIP_OUTPUTS                                                                                                   \
    OUTPUTS({"output"}, {"mean", DTYPE_FLOAT32, PORT_OPTIONAL}, {"inv_std_var", DTYPE_FLOAT32, PORT_OPTIONAL},         \
            OPTIONAL_OUTPUT("input_skip_bias_sum"))
#define GROUP_INPUTS                                                                                                   \
    RANKED_FLOATS("X"), ROW("gamma", TYPES_FLOAT, PORT_SAME_2 | PORT_ANY_RANK),                                        \
        ROW("beta", TYPES_FLOAT, PORT_SAME_2 | PORT_ANY_RANK)
#define GROUP_ATTRS                                                                                                    \
    ATTRS(REQUIRED_INT("groups"), REQUIRED_INT("activation"), {"channels_last", ATTR_BOOL, DEFAULT(1)},                \
          {"epsilon", ATTR_REAL, DEFAULT_REAL(1e-5)})
#define DROPOUT_INPUTS                                                                                                 \
    ROW("ratio", TYPES_FLOAT, PORT_OPTIONAL | PORT_ANY_RANK),                                                          \
        ROW("training_mode", TYPE(BOOL), PORT_OPTIONAL | PORT_ANY_RANK)
#define BIAS_DROPOUT_INPUTS INPUTS(RANKED_FLOATS("data"), FLOATS("bias"), OPTIONAL_FLOATS("residual"), DROPOUT_INPUTS)
#define DROPOUT(mask_dtype) OUTPUTS({"output"}, {"mask", mask_dtype, PORT_OPTIONAL}), ATTRS({"seed", ATTR_INT})
#define BYTES(name) ROW(name, TYPES_BYTE, PORT_SAME | PORT_ANY_RANK)
#define OPTIONAL_BYTES(name) ROW(name, TYPES_BYTE, PORT_SAME | PORT_OPTIONAL | PORT_ANY_RANK)

static const struct op_def rows[] = {
    {"SkipLayerNormalization", .since = 1,
     .summary = "`[N, T, F]` or `[T, F]` keeps its shape; skip may lack the batch",
     INPUTS(RANKED_FLOATS("input"), RANKED_FLOATS("skip"), FLOATS("gamma"), OPTIONAL_FLOATS("beta"),
            OPTIONAL_FLOATS("bias")),
     SKIP_OUTPUTS, ATTRS(EPSILON), .infer = infer_skip_layer_norm, .record = record_skip_layer_norm},
    {"SkipSimplifiedLayerNormalization", .since = 1, .summary = "As `SkipLayerNormalization`, without beta",
     INPUTS(RANKED_FLOATS("input"), RANKED_FLOATS("skip"), FLOATS("gamma"), OPTIONAL_FLOATS("bias")), SKIP_OUTPUTS,
     ATTRS(EPSILON), .infer = infer_skip_layer_norm, .record = record_skip_layer_norm},
    {"EmbedLayerNormalization", .since = 1,
     .summary = "Ids `[N, T]` give `[N, T, E]` and lengths `[N]`; T must fit the table of positions",
     INPUTS(INDICES("input_ids"), OPTIONAL_INDICES("segment_ids"), FLOATS("word_embedding"),
            FLOATS("position_embedding"), OPTIONAL_FLOATS("segment_embedding"), FLOATS("gamma"), FLOATS("beta"),
            OPTIONAL_INDICES("mask"), OPTIONAL_INDICES("position_ids")),
     OUTPUTS({"output", .like = 2}, {"mask_index", DTYPE_INT32, PORT_OPTIONAL},
             {"embedding_sum", .flags = PORT_OPTIONAL, .like = 2}),
     ATTRS(EPSILON, {"mask_index_type", ATTR_INT}), .infer = infer_embed_layer_norm, .record = record_embed_layer_norm},
    {"QEmbedLayerNormalization", .since = 1, .summary = "As `EmbedLayerNormalization`, from quantised tables",
     INPUTS(INDICES("input_ids"), OPTIONAL_INDICES("segment_ids"), BYTES("word_embedding_quant"),
            BYTES("position_embedding_quant"), OPTIONAL_BYTES("segment_embedding"), BYTES("gamma_quant"),
            BYTES("beta_quant"), OPTIONAL_INDICES("mask"), SCALE("word_embedding_scale"),
            SCALE("position_embedding_scale"), OPTIONAL_SCALE("segment_embedding_scale"), SCALE("gamma_scale"),
            SCALE("beta_scale"), BYTES("word_embedding_zero_point"), BYTES("position_embedding_zero_point"),
            OPTIONAL_BYTES("segment_embedding_zero_point"), BYTES("gamma_zero_point"), BYTES("beta_zero_point")),
     OUTPUTS({"layernorm_out", DTYPE_FLOAT32}, {"mask_index_out", DTYPE_INT32}), ATTRS(EPSILON),
     .infer = infer_quantized_embed_layer_norm, .memory = SCRATCH, .record = record_inference_only},
    {"GroupNorm", .since = 1, .summary = "An image keeps its shape; groups divides its channels", INPUTS(GROUP_INPUTS),
     GROUP_ATTRS, .infer = infer_group_norm, .memory = KEEPS_INPUTS | KEEPS_COPY | SCRATCH | AUTOCAST_FLOAT32},
    {"SkipGroupNorm", .since = 1, .summary = "As `GroupNorm`, after adding skip and bias; S is that sum",
     INPUTS(GROUP_INPUTS, FLOATS("skip"), OPTIONAL_FLOATS("bias")), OUTPUTS({"Y"}, OPTIONAL_OUTPUT("S")), GROUP_ATTRS,
     .infer = infer_skip_group_norm, .memory = KEEPS_INPUTS | KEEPS_COPY | SCRATCH | AUTOCAST_FLOAT32},
    {"GatedRMSNorm", .since = 1,
     .summary = "The input's shape, which gate has too; scale's length divides the last size",
     INPUTS(RANKED_FLOATS("X"), FLOATS("scale"), FLOATS("gate")), ATTRS({"epsilon", ATTR_REAL, DEFAULT_REAL(1e-5)}),
     .infer = infer_gated_norm},
    {"GatedAdd", .since = 1, .summary = "`[..., F]` keeps its shape, which Y has too; the gate is `[..., 1]`",
     INPUTS(RANKED_FLOATS("X"), FLOATS("Y"), FLOATS("gate")), .infer = infer_gated_add, .memory = LIKE_MUL | SCRATCH},
    {"Gelu", .since = 1, .summary = "The input's shape", INPUTS(FLOATS("X")), .infer = infer_same_shape,
     .memory = LIKE_GELU},
    {"QuickGelu", .since = 1, .summary = "The input's shape", INPUTS(FLOATS("X")),
     ATTRS({"alpha", ATTR_REAL, DEFAULT_REAL(1.702)}), .infer = infer_same_shape,
     .memory = LIKE_SIN | KEEPS_COPY | SCRATCH},
    {"FastGelu", .since = 1, .summary = "`[..., F]` keeps its shape; the bias is `[F]`",
     INPUTS(RANKED_FLOATS("X"), OPTIONAL_FLOATS("bias")), .infer = infer_bias_activation, .memory = LIKE_GELU,
     .record = record_after_bias},
    {"BiasGelu", .since = 1, .summary = "`[..., F]` keeps its shape; the bias is `[F]`",
     INPUTS(RANKED_FLOATS("A"), FLOATS("B")), .infer = infer_bias_activation, .memory = LIKE_GELU,
     .record = record_after_bias},
    {"BiasSplitGelu", .since = 1, .summary = "`[N, T, 2 * F]` gives `[N, T, F]`", INPUTS(FLOATS("X"), FLOATS("bias")),
     .infer = infer_bias_split_gelu, .memory = KEEPS_INPUT | KEEPS_COPY | SCRATCH, .record = record_after_bias},
    {"BiasAdd", .since = 1, .summary = "The input's shape, which skip has too",
     INPUTS(RANKED_FLOATS("X"), FLOATS("bias"), FLOATS("skip")), .infer = infer_bias_add, .memory = LIKE_ADD | SCRATCH},
    {"BiasSoftmax", .since = 1, .summary = "The input's shape, to which the bias broadcasts",
     INPUTS(RANKED_FLOATS("data"), FLOATS("bias")),
     ATTRS({"axis", ATTR_INT, DEFAULT(1)}, REQUIRED_INT("is_inner_broadcast")), .infer = infer_bias_softmax,
     .memory = LIKE_SOFTMAX, .record = record_after_bias},
    {"BiasDropout", .since = 1, .summary = "The input's shape, and a mask of that shape", BIAS_DROPOUT_INPUTS,
     DROPOUT(DTYPE_BOOL), .infer = infer_bias_dropout},
    {"BitmaskDropout", .since = 1, .summary = "The input's shape, and a vector with a bit for each element",
     INPUTS(RANKED_FLOATS("data"), DROPOUT_INPUTS), DROPOUT(DTYPE_UINT32), .infer = infer_bitmask_dropout},
    {"BitmaskBiasDropout", .since = 1, .summary = "As `BitmaskDropout`", BIAS_DROPOUT_INPUTS, DROPOUT(DTYPE_UINT32),
     .infer = infer_bitmask_bias_dropout},
    {0},
};

const struct op_family microsoft_normalization_family = {"Normalisation and activations", rows};
