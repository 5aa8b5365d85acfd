/* Attention, transformer layers and BERT: leaves that are made of named dense and normalising parts. */
#include "block/attention_memory.h"
#include "shape/product.h"

struct attention {
    const struct tensor *query, *key, *value, *mask;
    int batch_axis;
    dim width; /* of the queries and the result */
    dim heads, key_heads, head_size;
    bool bias;
};

static void add_dense(struct block_call *call, const char *part, int64_t index, const struct tensor *x, dim units,
                      bool bias, struct tensor *out)
{
    struct text outer = block_enter_part(call, part, index);
    block_dense(call, x, tensor_dim(x, -1), units, bias, out);
    call->prefix = outer;
}

static void add_norm(struct block_call *call, const char *part, dim width)
{
    struct text outer = block_enter_part(call, part, -1);
    bool batch = attr_choice(&call->options, "norm") == 1;
    block_norm_parameters(call, &width, 1, NORM_BETA | (batch ? NORM_STATISTICS : 0));
    call->prefix = outer;
}

/* Attention of x on itself, with plain heads that split its width. The caller may change any of that. */
static bool start_attention(struct block_call *call, const struct tensor *x, const char *head_option,
                            struct attention *attention)
{
    dim heads = block_count(call, head_option);
    bool steps_first = attr_find(&call->options, "batch_first") && !attr_bool(&call->options, "batch_first");
    *attention =
        (struct attention){x, x, x, .batch_axis = steps_first, .heads = heads, .key_heads = heads, .bias = true};
    if (!block_declared_size(call, "embedding_size", x, 2, &attention->width))
        return false;
    if (attr_find(&call->options, "head_size")) {
        attention->head_size = block_count(call, "head_size");
        return true;
    }
    if (!require_size_multiple(call->rule, x, 2, heads, "(the number of heads)")) {
        call->rule->fault.option = rule_format(call->rule, "%O", head_option);
        return block_suspect_self(call);
    }
    attention->head_size = dim_div(call->scope, attention->width, heads);
    return true;
}

static bool check_mask(struct block_call *call, const struct tensor *mask, const struct attention_sizes *sizes)
{
    if (!mask)
        return true;
    if (mask->rank == RANK_UNKNOWN) {
        block_note_unchecked(call, mask);
        return true;
    }
    if (!require_rank_between(call->rule, mask, 2, 4))
        return false;
    const dim dims[] = {sizes->batch, mask->rank == 4 ? sizes->heads : sizes->batch, sizes->queries, sizes->keys};
    const dim *scores = dims + 4 - mask->rank;
    return require_stretches_to(call->rule, mask, "the scores", scores, mask->rank) ||
           need_shape(call->rule, mask, scores, mask->rank) || need_doubt(call->rule, 30);
}

static bool attend(struct block_call *call, const struct attention *a)
{
    struct rule *rule = call->rule;
    int batch = a->batch_axis, steps = 1 - batch;
    struct attention_sizes sizes = {a->query->dims[batch], a->heads,     a->query->dims[steps],
                                    a->key->dims[steps],   a->head_size, a->head_size};
    if (!require_same_size(rule, a->query, batch, a->key, batch) ||
        !require_same_size(rule, a->key, batch, a->value, batch) ||
        !require_same_size(rule, a->key, steps, a->value, steps) || !check_mask(call, a->mask, &sizes))
        return false;
    dim key_width = dim_mul(call->scope, a->key_heads, a->head_size);
    struct tensor mixed = *a->query;
    add_dense(call, "query", -1, a->query, dim_mul(call->scope, a->heads, a->head_size), a->bias, &mixed);
    add_dense(call, "key", -1, a->key, key_width, a->bias, NULL);
    add_dense(call, "value", -1, a->value, key_width, a->bias, NULL);
    add_attention_flops(rule, &sizes);
    add_dense(call, "output", -1, &mixed, a->width, a->bias, NULL);
    return true;
}

static bool infer_multi_head_attention(struct block_call *call)
{
    struct attention a;
    if (!start_attention(call, call->x, "head_count", &a))
        return false;
    const struct tensor *key = block_input(call, 1), *value = block_input(call, 2);
    a.key = key ? key : a.query;
    a.value = value ? value : a.key;
    a.mask = block_input(call, 3);
    a.bias = attr_bool(&call->options, "bias");
    if (attr_find(&call->options, "kv_head_count"))
        a.key_heads = block_count(call, "kv_head_count");
    if (!dim_require_multiple(call->scope, a.heads, a.key_heads))
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "%O is %D, which does not divide %O (%D)", "kv_head_count",
                         a.key_heads, "head_count", a.heads) ||
               need_divisor(call->rule, a.key_heads, a.heads);
    return attend(call, &a) && block_return_same_shape(call);
}

/* One or two inputs are x and its mask; three or four are the key, the query, the value and the mask. */
static bool infer_scaled_dot_product_attention(struct block_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *key = call->x, *query = key, *value = key, *mask = block_input(call, 1);
    if (call->inputs.count > 2) {
        query = block_input(call, 1);
        value = block_input(call, 2);
        mask = block_input(call, 3);
        if (!query || !value)
            return rule_fail(rule, FAULT_ARITY, "takes the key, the query and the value together");
        query = block_assume_rank(call, query, 3);
        if (!require_same_dtype(rule, key, query) || !require_rank(rule, query, 3) ||
            !require_same_size(rule, key, 2, query, 2) || !require_same_size(rule, key, 2, value, 2))
            return false;
    }
    struct attention a;
    if (!start_attention(call, query, "head_count", &a))
        return false;
    a.key = key;
    a.value = value;
    a.mask = mask;
    return attend(call, &a) && block_return(call, query->dims, 3);
}

/* Dense layers of these widths, then one of `last`. */
static void feed_forward(struct block_call *call, const struct tensor *x, const dim *widths, size_t count, dim last,
                         struct tensor *out)
{
    tensor_share_shape(out, x);
    for (size_t i = 0; i <= count; i++)
        add_dense(call, "linear", (int64_t)i, out, i < count ? widths[i] : last, true, out);
}

static bool infer_pointwise_feed_forward(struct block_call *call)
{
    struct dim_list hidden;
    dim features;
    if (!block_read_sizes(call, "hidden_sizes", &hidden) ||
        !block_declared_size(call, "in_features", call->x, -1, &features))
        return false;
    feed_forward(call, call->x, hidden.items, hidden.count, block_count(call, "output_size"),
                 block_new_outputs(call, 1));
    return true;
}

static bool attend_and_normalize(struct block_call *call, const char *part, const struct attention *a)
{
    struct text outer = block_enter_part(call, part, -1);
    if (!attend(call, a))
        return false;
    add_norm(call, "norm", a->width);
    call->prefix = outer;
    return true;
}

static bool encode(struct block_call *call, const struct attention *a)
{
    if (!attend_and_normalize(call, "attention", a))
        return false;
    dim hidden = block_count(call, "hidden_size");
    feed_forward(call, a->query, &hidden, 1, a->width, &(struct tensor){0});
    add_norm(call, "output_norm", a->width);
    return true;
}

static bool infer_transformer_encoder(struct block_call *call)
{
    struct attention a;
    if (!start_attention(call, call->x, "head_count", &a))
        return false;
    a.mask = block_input(call, 1);
    return encode(call, &a) && block_return_same_shape(call);
}

static bool infer_transformer_decoder(struct block_call *call)
{
    const struct tensor *memory = call->inputs.items[1];
    struct attention a;
    if (!start_attention(call, call->x, "head_count", &a) || !require_same_size(call->rule, call->x, 2, memory, 2))
        return false;
    a.mask = block_input(call, 2);
    if (!encode(call, &a))
        return false;
    a.key = a.value = memory;
    a.mask = block_input(call, 3);
    return attend_and_normalize(call, "cross", &a) && block_return_same_shape(call);
}

/* Gives `[N, T, E]` and `[N, E]`. */
static bool run_bert(struct block_call *call, struct tensor *sequence, struct tensor *pooled)
{
    const struct tensor *tokens = call->x;
    dim width = block_count(call, "embedding_size"), heads = block_count(call, "attention_head_count"), positions;
    if (!dim_require_multiple(call->scope, width, heads)) {
        rule_record_fault(call->rule, FAULT_ATTRIBUTE, "%O is %D, which does not divide embedding_size (%D)",
                          "attention_head_count", heads, width);
        need_divisor(call->rule, heads, width);
        return false;
    }
    if (!require_same_shape(call->rule, tokens, block_input(call, 1)) ||
        !require_same_shape(call->rule, tokens, block_input(call, 2)) ||
        !block_require_sequence_fits(call, tokens, &positions))
        return false;
    block_add_weight(call, "token_embedding", DIMS(block_count(call, "token_dictionary_size"), width));
    block_add_weight(call, "type_embedding", DIMS(block_count(call, "type_dictionary_size"), width));
    block_add_weight(call, "position_embedding", DIMS(positions, width));
    add_norm(call, "embedding_norm", width);
    tensor_set_shape(call->arena, sequence, DIMS(tokens->dims[0], tokens->dims[1], width));
    struct attention a;
    if (!start_attention(call, sequence, "attention_head_count", &a))
        return false;
    int64_t layers = attr_int(&call->options, "transformer_block_count");
    for (int64_t layer = 0; layer < layers; layer++) {
        struct text outer = block_enter_part(call, "layer", layer);
        if (!encode(call, &a))
            return false;
        call->prefix = outer;
    }
    tensor_set_shape(call->arena, pooled, DIMS(tokens->dims[0], width));
    add_dense(call, "pooler", -1, pooled, width, true, NULL);
    return true;
}

static bool infer_bert(struct block_call *call)
{
    struct tensor *outputs = block_new_outputs(call, 2);
    return run_bert(call, &outputs[0], &outputs[1]);
}

static bool infer_next_sentence(struct block_call *call)
{
    block_dense(call, call->x, call->x->dims[1], dim_of(2), true, block_new_outputs(call, 1));
    return true;
}

static bool predict_masked(struct block_call *call, const struct tensor *sequence, const struct tensor *positions,
                           dim words, struct tensor *out)
{
    if (!require_same_size(call->rule, sequence, 0, positions, 0))
        return false;
    dim rows = tensor_element_count(call->scope, positions), width = sequence->dims[2];
    const dim dims[] = {rows, width};
    struct tensor picked = {.dims = dims, .rank = 2};
    add_dense(call, "projection", -1, &picked, width, true, NULL);
    add_norm(call, "norm", width);
    block_add_weight(call, "dictionary_bias", &words, 1);
    add_dense_flops(call->rule, &picked, words);
    tensor_set_shape(call->arena, out, DIMS(rows, words));
    return true;
}

static bool infer_masked_language_model(struct block_call *call)
{
    const struct tensor *table = block_input(call, 2);
    return require_same_size(call->rule, call->x, 2, table, 1) &&
           predict_masked(call, call->x, block_input(call, 1), table->dims[0], block_new_outputs(call, 1));
}

static bool infer_bert_pretraining(struct block_call *call)
{
    struct tensor sequence = {.name = call->x->name}, pooled = {0};
    if (!require_same_size(call->rule, call->x, 0, block_input(call, 3), 0) || !run_bert(call, &sequence, &pooled))
        return false;
    struct tensor *outputs = block_new_outputs(call, 2);
    add_dense(call, "nsp", -1, &pooled, dim_of(2), true, &outputs[0]);
    block_enter_part(call, "mlm", -1);
    return predict_masked(call, &sequence, block_input(call, 3), block_count(call, "token_dictionary_size"),
                          &outputs[1]);
}

#define NORM_OPTION ROW("norm", ATTR_STRING, DEFAULT_WORD("layer"), .choices = "layer|batch")
#define HEAD_OPTIONS                                                                                                   \
    ALIASED_COUNT("head_count", "num_heads|nhead"),                                                                    \
        ROW("embedding_size", ATTR_INT, AT_LEAST(1), .aliases = "embed_dim|d_model")
#define SEQUENCE(name, flags) ROW(name, TYPES_FLOAT, PORT_SAME | (flags), RANKS(3, 3))
#define MASK(name) ROW(name, 0, PORT_OPTIONAL | PORT_ANY_RANK, RANKS(2, 4))
#define BERT_INPUTS(flags)                                                                                             \
    ROW("tokens", TYPES_NUMBER, RANKS(2, 2)), ROW("types", TYPES_NUMBER, flags, RANKS(2, 2)),                          \
        ROW("mask", 0, flags, RANKS(2, 2))
#define POSITIONS ROW("positions", 0, RANKS(2, 2))
#define BERT                                                                                                           \
    .attrs = bert, .dtype = DTYPE_FLOAT32, .multiplies = true, .depth_option = "transformer_block_count",              \
    .nodes_per_layer = 8

static const struct attr_def transformer[] = {
    HEAD_OPTIONS, ALIASED_COUNT("hidden_size", "dim_feedforward"), NORM_OPTION, BATCH_FIRST_OPTION, {0}};

static const struct attr_def bert[] = {
    COUNT_OPTION("token_dictionary_size"),
    {"type_dictionary_size", ATTR_INT, AT_LEAST(1), DEFAULT(16)},
    {"embedding_size", ATTR_INT, AT_LEAST(1), DEFAULT(768)},
    {"transformer_block_count", ATTR_INT, AT_LEAST(1), DEFAULT(12)},
    {"attention_head_count", ATTR_INT, AT_LEAST(1), DEFAULT(12)},
    {"hidden_size", ATTR_INT, AT_LEAST(1), DEFAULT(3072)},
    {"max_sequence_length", ATTR_INT, AT_LEAST(1), DEFAULT(512)},
    NORM_OPTION,
    {0},
};

#define PROJECTIONS "a `_weight` and a `_bias` for each of `query`, `key`, `value` and `output`"

static const struct block_type types[] = {
    {"multi_head_attention", infer_multi_head_attention,
     "Attends from `[N, T, E]` to a key and a value, or to itself, and returns `[N, T, E]`", PROJECTIONS,
     INPUTS(SEQUENCE("query", 0), SEQUENCE("key", PORT_OPTIONAL), SEQUENCE("value", PORT_OPTIONAL), MASK("mask")),
     ATTRS(HEAD_OPTIONS, {"kv_head_count", ATTR_INT, AT_LEAST(1), .otherwise = "head_count"},
           {"head_size", ATTR_INT, AT_LEAST(1), .otherwise = "E // head_count", .aliases = "head_dim|key_dim"},
           BIAS_OPTION, BATCH_FIRST_OPTION),
     .record = record_multi_head_attention},
    {"scaled_dot_product_attention", infer_scaled_dot_product_attention,
     "DJL's attention block: takes `[N, T, E]` and a mask, or a key, a query, a value and a mask, all of width `E`",
     PROJECTIONS,
     INPUTS(SEQUENCE("x or key", 0), MASK("mask or query"), SEQUENCE("value", PORT_OPTIONAL), MASK("mask")),
     ATTRS(HEAD_OPTIONS), .record = record_scaled_dot_product_attention},
    {"pointwise_feed_forward", infer_pointwise_feed_forward,
     "Dense layers over the last axis, one for each of `hidden_sizes` and one to `output_size`",
     "`linear0_weight`, `linear0_bias`, `linear1_weight` and so on", FLOAT_INPUT(1, MAX_RANK),
     ATTRS({"hidden_sizes", ATTR_INTS, AT_LEAST(1), .required = true}, COUNT_OPTION("output_size"),
           {"in_features", ATTR_INT, AT_LEAST(1)}),
     .multiplies = true, .depth_option = "hidden_sizes", .nodes_per_layer = 1, .record = record_feed_forward},
    {"transformer_encoder", infer_transformer_encoder,
     "One layer of self-attention and a feed-forward pair; `[N, T, E]` keeps its shape",
     "those of attention as `attention_*`, `attention_norm_*`, `linear0_*`, `linear1_*`, `output_norm_*`",
     INPUTS(SEQUENCE("x", 0), MASK("mask")), transformer, .record = record_transformer_encoder},
    {"transformer_decoder", infer_transformer_decoder,
     "An encoder layer that also attends to a memory `[N, S, E]`; `[N, T, E]` keeps its shape",
     "an encoder's, and its `attention_*` once more as `cross_*`",
     INPUTS(SEQUENCE("x", 0), SEQUENCE("memory", 0), MASK("mask"), MASK("memory_mask")), transformer,
     .record = record_transformer_decoder},
    {"bert", infer_bert, "Embeds and encodes tokens `[N, T]`; returns the sequence `[N, T, E]` and the pooled `[N, E]`",
     "`token_embedding`, `type_embedding`, `position_embedding`, `embedding_norm_*`, an encoder's as `layer0_*` and so "
     "on, `pooler_*`",
     INPUTS(BERT_INPUTS(PORT_OPTIONAL)), BERT, .record = record_bert},
    {"bert_pretraining", infer_bert_pretraining,
     "`bert` with both training heads; for positions `[N, I]`, returns `[N, 2]` and `[N * I, token_dictionary_size]`",
     "`bert`'s, and the two heads' as `nsp_*` and `mlm_*`", INPUTS(BERT_INPUTS(0), POSITIONS), BERT,
     .record = record_bert_pretraining},
    {"bert_next_sentence", infer_next_sentence, "BERT's sentence-pair head: `[N, E]` becomes `[N, 2]`",
     "`weight [2, E]`, `bias [2]`", FLOAT_INPUT(2, 2), .multiplies = true, .record = record_next_sentence},
    {"bert_masked_language_model", infer_masked_language_model,
     "Scores the steps of `[N, T, E]` at positions `[N, I]` against a table `[V, E]`, which gives `[N * I, V]`",
     "`projection_*`, `norm_*`, `dictionary_bias [V]`",
     INPUTS(SEQUENCE("x", 0), POSITIONS, {"table", TYPES_FLOAT, PORT_SAME, RANKS(2, 2)}), ATTRS(NORM_OPTION),
     .record = record_masked_language_model},
    {0},
};

const struct block_family attention_blocks = {"Attention and transformers", types};
