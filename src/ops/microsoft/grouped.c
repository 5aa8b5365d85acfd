/* Attention whose query heads share key heads, and the position encodings that go with attention. */
#include "ops/microsoft/attention.h"
#include "shape/select.h"

/* Without keys and values, the query holds all three. */
static bool read_grouped(struct op_call *call, const struct tensor *query, const struct tensor *key,
                         const struct tensor *value, struct attention *attention)
{
    struct rule *rule = call->rule;
    dim heads, key_heads;
    if (!key != !value)
        return rule_fail(rule, FAULT_ARITY, "key and value must be given together");
    if (!read_count(call, "num_heads", &heads) || !read_count(call, "kv_num_heads", &key_heads) ||
        !take_rank(rule, &query, 3) || !take_rank(rule, &key, 3) || !require_rank(rule, value ? value : query, 3))
        return false;
    if (!key)
        return split_packed_heads(rule, query, heads, key_heads, attention) && match_heads(rule, attention);
    return split_heads(rule, query, heads, &attention->query) && split_heads(rule, key, key_heads, &attention->key) &&
           split_heads(rule, value, key_heads, &attention->value) && match_heads(rule, attention) &&
           require_same_shape(rule, key, value) && require_same_size(rule, query, 1, key, 1);
}

/* The inputs at `index` and after it are cosines and sines. */
static bool check_rotary_caches(struct op_call *call, size_t index, const struct attention *attention)
{
    struct rule *rule = call->rule;
    const struct tensor *cosines = op_input(call, index), *sines = op_input(call, index + 1);
    if (!cosines && !sines && !attr_bool(&call->attrs, "do_rotary"))
        return true;
    if (!cosines || !sines)
        return rule_fail(rule, FAULT_ARITY, "rotation needs both cos_cache and sin_cache");
    if (!take_rank(rule, &cosines, 2) || !require_same_shape(rule, cosines, sines) ||
        !require_size_at_least(rule, cosines, 0, attention->total, "(total_sequence_length)"))
        return false;
    return dim_require_at_most(call->scope, dim_mul_int(call->scope, cosines->dims[1], 2), attention->query.size) ||
           rule_fail(rule, FAULT_DIM, "%T rotates more than the %D elements of a head", cosines, attention->query.size);
}

/* The runtime continues several sequences only a token at a time. */
static bool check_continuation(struct rule *rule, const struct attention *attention)
{
    const struct heads *query = &attention->query;
    struct condition ways[] = {{query->batch, REL_EQUAL, dim_of(1)},
                               {query->length, REL_EQUAL, dim_of(1)},
                               {query->length, REL_EQUAL, attention->total}};
    if (dim_depends_on_data(rule->scope, attention->total) || dim_require_any(rule->scope, ways, COUNT_OF(ways)))
        return true;
    rule_record_fault(rule, FAULT_DIM, "%T adds %D tokens to a past, for %D in all, so its batch size must be 1",
                      query->tensor, query->length, attention->total);
    return rule_suspect(rule, query->tensor, 0);
}

static bool infer_group_query(struct op_call *call)
{
    struct rule *rule = call->rule;
    struct attention attention;
    dim past;
    if (!read_grouped(call, call->inputs[0], op_input(call, 1), op_input(call, 2), &attention) ||
        !match_caches(rule, &attention, op_input(call, 3), op_input(call, 4), &past) ||
        !read_scalar(call, 6, &attention.total) ||
        !require_element_count(rule, call->inputs[5], attention.query.batch) ||
        !check_rotary_caches(call, 7, &attention) || !check_continuation(rule, &attention) ||
        !check_score_bias(rule, &attention, op_input(call, 10)) ||
        !require_shape(rule, op_input(call, 11), &attention.query.count, 1))
        return false;
    attend(rule, &attention, true, call->outputs);
    /* A cache that is long enough already is updated in place. */
    set_cache_shapes(call->arena, &attention, dim_max(call->scope, past, attention.total), &call->outputs[1]);
    set_scores_shape(call->arena, &attention, &call->outputs[3]);
    return true;
}

static bool infer_sparse(struct op_call *call)
{
    struct attention attention;
    dim past;
    if (!read_grouped(call, call->inputs[0], op_input(call, 1), op_input(call, 2), &attention) ||
        !match_caches(call->rule, &attention, call->inputs[3], call->inputs[4], &past) ||
        !read_scalar(call, 7, &attention.total) || !require_rank(call->rule, call->inputs[5], 2) ||
        !require_rank(call->rule, call->inputs[6], 2) ||
        !require_shape(call->rule, call->inputs[8], &attention.query.batch, 1) ||
        !check_rotary_caches(call, 9, &attention))
        return false;
    attend(call->rule, &attention, true, call->outputs);
    set_cache_shapes(call->arena, &attention, past, &call->outputs[1]);
    return true;
}

static bool infer_paged(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *query = call->inputs[0], *cache = call->inputs[3];
    dim heads, key_heads;
    if (!read_count(call, "num_heads", &heads) || !read_count(call, "kv_num_heads", &key_heads) ||
        !take_rank(rule, &query, 2) || !take_rank(rule, &cache, 4) ||
        !require_same_shape(rule, cache, call->inputs[4]) || !require_size(rule, cache, 2, key_heads, "(kv_num_heads)"))
        return false;
    dim packed = op_input(call, 1) ? heads : dim_add(call->scope, heads, dim_mul_int(call->scope, key_heads, 2));
    dim key_width = dim_mul(call->scope, key_heads, cache->dims[3]);
    tensor_set_shape(call->arena, call->outputs,
                     DIMS(query->dims[0], dim_mul(call->scope, heads, dim_div(call->scope, query->dims[1], packed))));
    tensor_share_shape(&call->outputs[1], cache);
    tensor_share_shape(&call->outputs[2], cache);
    return require_size(rule, query, 1, dim_mul(call->scope, packed, cache->dims[3]),
                        "(its heads, of the cache's head size)") &&
           require_shape(rule, op_input(call, 1), DIMS(query->dims[0], key_width)) &&
           require_shape(rule, op_input(call, 2), DIMS(query->dims[0], key_width));
}

/* Unless part of each head is rotated, the caches tell a head's size. */
static bool check_rotated_size(struct op_call *call, const struct tensor *x, const struct tensor *cosines)
{
    struct rule *rule = call->rule;
    dim rotated = dim_mul_int(call->scope, cosines->dims[1], 2), count;
    int64_t partial = attr_int(&call->attrs, "rotary_embedding_dim");
    if (partial == 0)
        return require_size_multiple(rule, x, -1, rotated, "(twice the columns of cos_cache)");
    struct heads heads;
    if (!read_count(call, "num_heads", &count) || !split_heads(rule, x, count, &heads))
        return false;
    if (partial < 0 || !dim_require_at_most(call->scope, dim_of(partial), heads.size))
        return rule_fail(rule, FAULT_ATTRIBUTE, "rotary_embedding_dim is %L, but a head of %T has %D elements", partial,
                         x, heads.size);
    struct condition sizes[] = {{rotated, REL_EQUAL, dim_of(partial)}, {rotated, REL_EQUAL, heads.size}};
    return dim_require_any(call->scope, sizes, COUNT_OF(sizes)) ||
           rule_fail(rule, FAULT_DIM, "axis 1 of %T is %D, but must be half of rotary_embedding_dim, which is %L",
                     cosines, cosines->dims[1], partial);
}

static bool infer_rotary_embedding(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *x = call->inputs[0], *positions = call->inputs[1], *cosines = call->inputs[2];
    if (!require_rank_between(rule, x, 3, 4) || !take_rank(rule, &cosines, 2) ||
        !require_same_shape(rule, cosines, call->inputs[3]) || !check_rotated_size(call, x, cosines))
        return false;
    dim length = tensor_dim(x, -2);
    if (!attr_bool(&call->attrs, "is_packed_batching") &&
        !require_size_at_least(rule, cosines, 0, length, "(the sequence's length)"))
        return false;
    /* A lone position is that of the first token. */
    struct tensor angles = {0};
    if (positions->rank < 2)
        return require_one_element(rule, positions) && infer_same_shape(call);
    return require_shape(rule, positions, DIMS(x->dims[0], length)) &&
           shape_gather(rule, cosines, positions, 0, &angles) && infer_same_shape(call);
}

static bool infer_gemma_rotary(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *query = call->inputs[1];
    if (!take_rank(rule, &query, 4))
        return false;
    for (size_t i = 2; i < 5; i++)
        if (!require_same_shape(rule, query, call->inputs[i]))
            return false;
    tensor_share_shape(&call->outputs[0], query);
    tensor_share_shape(&call->outputs[1], query);
    return require_shape(rule, call->inputs[0], DIMS(query->dims[0], query->dims[2], query->dims[3]));
}

static bool infer_relative_position_bias(struct op_call *call)
{
    const struct tensor *table = call->inputs[0];
    dim queries, keys;
    if (!take_rank(call->rule, &table, 2) || !read_scalar(call, 1, &queries) || !read_scalar(call, 2, &keys) ||
        !require_at_least(call->rule, queries, 0, "query_length") ||
        !require_at_least(call->rule, keys, 0, "key_length"))
        return false;
    tensor_set_shape(call->arena, call->outputs, DIMS(dim_of(1), table->dims[1], queries, keys));
    return true;
}

static bool infer_gated_position_bias(struct op_call *call)
{
    const struct tensor *offsets = op_input(call, 6), *tokens = offsets ? offsets : call->inputs[0];
    dim heads;
    if (!read_count(call, "num_heads", &heads) || !take_rank(call->rule, &tokens, offsets ? 2 : 3))
        return false;
    dim length = tokens->dims[1];
    tensor_set_shape(call->arena, call->outputs, DIMS(tokens->dims[0], heads, length, length));
    return require_shape(call->rule, call->inputs[2], DIMS(dim_of(1), heads, length, length));
}

#define QUERY_KEY_VALUE FLOATS("query"), OPTIONAL_FLOATS("key"), OPTIONAL_FLOATS("value")
#define ROTARY_CACHES OPTIONAL_FLOATS("cos_cache"), OPTIONAL_FLOATS("sin_cache")
#define GROUPED_ATTRS                                                                                                  \
    REQUIRED_INT("num_heads"), REQUIRED_INT("kv_num_heads"), ROW("scale", ATTR_REAL),                                  \
        ROW("do_rotary", ATTR_BOOL, "0"), ROW("rotary_interleaved", ATTR_BOOL, "0")

static const struct op_def rows[] = {
    {"GroupQueryAttention", .since = 1,
     .summary = "`[N, T, num_heads * head size]`, and caches of length `max(past, total_sequence_length)`",
     INPUTS(QUERY_KEY_VALUE, OPTIONAL_FLOATS("past_key"), OPTIONAL_FLOATS("past_value"), INDICES("seqlens_k"),
            INDICES("total_sequence_length"), ROTARY_CACHES, {"position_ids", TYPE(INT64), IN_OPTIONAL},
            OPTIONAL_FLOATS("attention_bias"), OPTIONAL_FLOATS("head_sink")),
     OUTPUTS({"output"}, {"present_key"}, {"present_value"}, OPTIONAL_OUTPUT("output_qk")),
     ATTRS(GROUPED_ATTRS, {"local_window_size", ATTR_INT, "-1"}, {"softcap", ATTR_REAL, "0"},
           {"smooth_softmax", ATTR_INT, "-1"}, {"qk_output", ATTR_INT, "0"}),
     .infer = infer_group_query},
    {"SparseAttention", .since = 1, .summary = "`[N, T, num_heads * head size]`; the caches keep their shape",
     INPUTS(QUERY_KEY_VALUE, FLOATS("past_key"), FLOATS("past_value"), INDICES("block_row_indices"),
            INDICES("block_col_indices"), INDICES("total_sequence_length"), INDICES("key_total_sequence_lengths"),
            ROTARY_CACHES),
     OUTPUTS({"output"}, {"present_key"}, {"present_value"}), ATTRS(GROUPED_ATTRS, REQUIRED_INT("sparse_block_size")),
     .infer = infer_sparse},
    {"PagedAttention", .since = 1, .summary = "`[tokens, num_heads * head size]`; the caches keep their shape",
     INPUTS(QUERY_KEY_VALUE, FLOATS("key_cache"), FLOATS("value_cache"), INDICES("cumulative_sequence_length"),
            INDICES("past_seqlens"), INDICES("block_table"), ROTARY_CACHES),
     OUTPUTS({"output"}, OPTIONAL_OUTPUT("key_cache_out"), OPTIONAL_OUTPUT("value_cache_out")),
     ATTRS(GROUPED_ATTRS, {"local_window_size", ATTR_INT, "-1"}, {"softcap", ATTR_REAL, "0"}), .infer = infer_paged},
    {"RotaryEmbedding", .since = 1, .summary = "The input's shape; the caches must be as long as the sequence",
     INPUTS({"input", TYPES_FLOAT, PORT_SAME}, {"position_ids", TYPE(INT64), IN_FREE}, FLOATS("cos_cache"),
            FLOATS("sin_cache")),
     ATTRS({"num_heads", ATTR_INT, "0"}, {"rotary_embedding_dim", ATTR_INT, "0"}, {"interleaved", ATTR_BOOL, "0"},
           {"is_packed_batching", ATTR_BOOL, "0"}, {"scale", ATTR_REAL, "1"}),
     .infer = infer_rotary_embedding},
    {"GemmaRotaryEmbedding", .since = 1, .summary = "Two tensors of q's shape",
     INPUTS({"emb", TYPE(FLOAT32), IN_FREE}, FLOATS("q"), FLOATS("q_rot"), FLOATS("k"), FLOATS("k_rot")),
     OUTPUTS({"output1", .like = 1}, {"output2", .like = 1}), .infer = infer_gemma_rotary},
    {"RelativePositionBias", .since = 1,
     .summary = "A table `[buckets, heads]` gives `[1, heads, query_length, key_length]`",
     INPUTS(FLOATS("bias_table"), {"query_length", TYPE(INT64), IN_FREE}, {"key_length", TYPE(INT64), IN_FREE}),
     ATTRS(REQUIRED_INT("max_distance"), {"is_bidirectional", ATTR_BOOL, "0"}), .infer = infer_relative_position_bias},
    {"GatedRelativePositionBias", .since = 1, .summary = "`[N, T, F]` gives `[N, num_heads, T, T]`",
     INPUTS(FLOATS("query_layer"), FLOATS("query_bias"), FLOATS("rel_pos"), FLOATS("weight"), FLOATS("bias"),
            FLOATS("eco_a"), OPTIONAL_INDICES("token_offset")),
     ATTRS(REQUIRED_INT("num_heads")), .infer = infer_gated_position_bias},
    {0},
};

const struct op_family microsoft_grouped_family = {"Grouped attention and positions", rows};
