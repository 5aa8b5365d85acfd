#include "block/type.h"

const struct block_family *const block_families[] = {
    &container_blocks,
    &window_blocks,
    &norm_blocks,
    &activation_blocks,
    &dense_blocks,
    &rearranging_blocks,
    &recurrent_blocks,
    &attention_blocks,
    &loss_blocks,
    &torch_rearranging_blocks,
    &torch_window_blocks,
    &torch_norm_blocks,
    &torch_activation_blocks,
    &torch_dense_blocks,
    &torch_recurrent_blocks,
    &torch_attention_blocks,
    &torch_loss_blocks,
    &merging_blocks,
    &keras_core_blocks,
    &keras_window_blocks,
    &keras_norm_blocks,
    &keras_rearranging_blocks,
    &keras_recurrent_blocks,
    &keras_attention_blocks,
    &keras_wrapper_blocks,
    &keras_preprocessing_blocks,
    &keras_op_blocks,
    NULL,
};

const struct attr_def common_block_options[] = {
    {"name", ATTR_STRING},
    {"trainable", ATTR_BOOL, DEFAULT_BOOL(true)},
    {"activation", ATTR_STRING, .ignored = true},
    {"alpha", ATTR_REAL, .ignored = true},
    {"beta", ATTR_REAL, .ignored = true},
    {"count_include_pad", ATTR_BOOL, .ignored = true},
    {"norm_type", ATTR_REAL, .ignored = true},
    {"epsilon", ATTR_REAL, .ignored = true, .aliases = "eps"},
    {"momentum", ATTR_REAL, .ignored = true},
    {"rate", ATTR_REAL, .ignored = true, .aliases = "p"},
    {"dropout", ATTR_REAL, .ignored = true},
    {"negative_slope", ATTR_REAL, .ignored = true},
    {"inplace", ATTR_BOOL, .ignored = true},
    {"drop_rate", ATTR_REAL, .ignored = true},
    {"dropout_probability", ATTR_REAL, .ignored = true},
    {"attention_probs_dropout_prob", ATTR_REAL, .ignored = true},
    {"hidden_dropout_probability", ATTR_REAL, .ignored = true},
    {0},
};

const struct block_type *block_type_find(struct text name)
{
    for (const struct block_family *const *family = block_families; *family; family++)
        for (const struct block_type *type = (*family)->types; type->name; type++)
            if (text_is(name, type->name))
                return type;
    return NULL;
}

/* The prefix of a dialect's rows comes first. */
static const char *const prefixes[DIALECT_COUNT] = {
    [DIALECT_OWN] = "",
    [DIALECT_TORCH] = "nn.|torch.nn.",
    [DIALECT_KERAS] = "keras.|keras.layers.|tf.keras.|tf.keras.layers.|tf.layers.|layers.",
};

const char *block_dialect_prefixes(enum block_dialect dialect)
{
    return prefixes[dialect];
}

static size_t prefix_length(enum block_dialect dialect)
{
    return strcspn(prefixes[dialect], "|");
}

const struct block_type *block_type_in_dialect(enum block_dialect dialect, struct text bare_name)
{
    size_t skipped = prefix_length(dialect);
    for (const struct block_family *const *family = block_families; *family; family++)
        for (const struct block_type *type = (*family)->types; (*family)->dialect == dialect && type->name; type++)
            if (text_is(bare_name, type->name + skipped) ||
                (type->aliases && choice_index(type->aliases, bare_name) >= 0))
                return type;
    return NULL;
}

const struct block_type *block_type_resolve(struct text name, bool *is_ambiguous)
{
    *is_ambiguous = false;
    const struct block_type *found = block_type_find(name);
    if (found)
        return found;
    size_t dot = name.length;
    while (dot && name.bytes[dot - 1] != '.')
        dot--;
    struct text prefix = {name.bytes, dot}, bare = {name.bytes + dot, name.length - dot};
    for (enum block_dialect dialect = DIALECT_OWN + 1; dialect < DIALECT_COUNT; dialect++) {
        if (dot && choice_index(prefixes[dialect], prefix) < 0)
            continue;
        const struct block_type *type = block_type_in_dialect(dialect, bare);
        *is_ambiguous |= found && type;
        found = found ? found : type;
    }
    return found;
}

enum block_dialect block_type_dialect(const struct block_type *type)
{
    for (enum block_dialect dialect = DIALECT_OWN + 1; dialect < DIALECT_COUNT; dialect++)
        if (type->name[0] == prefixes[dialect][0] && !strncmp(type->name, prefixes[dialect], prefix_length(dialect)))
            return dialect;
    return DIALECT_OWN;
}

const struct block_type *block_type_base(const struct block_type *type)
{
    return type && type->base ? block_type_find(text_of(type->base)) : type;
}

int block_type_spatial_rank(const struct block_type *type)
{
    if (type->spatial_rank)
        return type->spatial_rank;
    const struct input_def *x = block_type_base(type)->inputs;
    return x && x->takes_images ? x->most_rank - 2 : 0;
}

/* Words for our types that no spelling leads to. */
static const struct {
    const char *words, *type;
} synonyms[] = {
    {"dense|fc|fully_connected", "linear"},
    {"conv|convolution", "conv2d"},
    {"conv_transpose2d|deconv2d", "conv2d_transpose"},
    {"batch_norm1d|batch_norm2d|batch_norm3d|batch_normalization|bn", "batch_norm"},
    {"concat|cat", "concatenate"},
    {"transpose", "permute"},
    {"view", "reshape"},
    {"attention|self_attention", "multi_head_attention"},
};

struct text block_type_synonym(struct text name)
{
    for (size_t i = 0; i < COUNT_OF(synonyms); i++)
        if (choice_index(synonyms[i].words, name) >= 0)
            return text_of(synonyms[i].type);
    return text_of("");
}

struct text block_type_nearest(struct text name)
{
    struct suggestion suggestion = {.word = name};
    struct text nearest = block_type_synonym(name);
    if (nearest.length)
        return nearest;
    bool looks_like_ours = name.length && name.bytes[0] >= 'a' && !memchr(name.bytes, '.', name.length);
    for (const struct block_family *const *family = block_families; *family; family++) {
        if ((*family)->dialect && looks_like_ours && nearest.length && !memchr(nearest.bytes, '.', nearest.length))
            continue;
        for (const struct block_type *type = (*family)->types; type->name; type++) {
            const char *before = suggestion.best.bytes;
            suggestion_offer(&suggestion, text_of(type->name));
            if ((*family)->dialect)
                suggestion_offer(&suggestion, text_of(type->name + prefix_length((*family)->dialect)));
            nearest = suggestion.best.bytes == before ? nearest : text_of(type->name);
        }
    }
    return nearest;
}
