/* Attention whose query heads share key heads. */
#include "ops/microsoft/grouped.h"

/* Without keys and values, the query holds all three. */
static bool read_grouped(struct op_call *call, struct attention *attention)
{
    struct rule *rule = call->rule;
    const struct tensor *query = call->inputs[0], *key = op_input(call, 1), *value = op_input(call, 2);
    dim heads, key_heads;
    if (!require_together(call, 1, 2) || !attr_count(&call->attrs, "num_heads", &heads) ||
        !attr_count(&call->attrs, "kv_num_heads", &key_heads) || !take_rank(rule, &query, 3) ||
        !take_rank(rule, &key, 3) || !require_rank(rule, value ? value : query, 3))
        return false;
    if (!key)
        return split_packed_heads(rule, query, heads, key_heads, attention) && match_heads(rule, attention);
    return split_heads(rule, query, heads, &attention->query) && split_heads(rule, key, key_heads, &attention->key) &&
           split_heads(rule, value, key_heads, &attention->value) && match_heads(rule, attention) &&
           require_same_shape(rule, key, value);
}

static bool require_key_for_each_query(struct rule *rule, const struct attention *attention)
{
    return require_same_size(rule, attention->query.tensor, 1, attention->key.tensor, 1);
}

bool prepare_caches(struct op_call *call)
{
    const struct tensor *cache = op_input(call, 3);
    bool is_quantized = !text_is(attr_string(&call->attrs, "k_quant_type"), "NONE");
    if (cache || is_quantized)
        call->outputs[1].dtype = call->outputs[2].dtype = cache ? cache->dtype : DTYPE_UNKNOWN;
    if (!cache)
        return true;
    if (is_quantized)
        return require_dtype(call->rule, cache, TYPES_QUANTIZED_CACHE);
    return require_same_dtype(call->rule, call->inputs[0], cache) ||
           (dtype_in(cache->dtype, TYPES_QUANTIZED_CACHE) &&
            rule_hint(call->rule, "a quantised cache needs k_quant_type and v_quant_type"));
}

bool check_cache_scales(struct op_call *call, size_t index, const struct heads *key)
{
    enum { PER_TENSOR = 1, PER_CHANNEL };
    static const char *const names[] = {"k_quant_type", "v_quant_type"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct tensor *scale = op_input(call, index + i);
        int mode = read_mode(call, names[i], "NONE|PER_TENSOR|PER_CHANNEL");
        if (mode < PER_TENSOR)
            continue;
        if (!scale)
            return rule_fail(call->rule, FAULT_ARITY, "this %s needs the input %s", names[i],
                             call->def->inputs[index + i].name);
        if (!require_element_count(call->rule, scale,
                                   mode == PER_CHANNEL ? dim_mul(call->scope, key->count, key->size) : dim_of(1)))
            return false;
    }
    return true;
}

bool check_norm_weights(struct op_call *call, size_t index, dim head_size)
{
    return require_together(call, index, index + 1) &&
           require_shape(call->rule, op_input(call, index), &head_size, 1) &&
           require_shape(call->rule, op_input(call, index + 1), &head_size, 1);
}

bool check_rotary_caches(struct op_call *call, size_t index, const struct attention *attention)
{
    struct rule *rule = call->rule;
    const struct tensor *cosines = op_input(call, index), *sines = op_input(call, index + 1);
    if (!cosines && !sines && !attr_bool(&call->attrs, "do_rotary"))
        return true;
    if (!cosines || !sines)
        return rule_fail(rule, FAULT_ARITY, "rotation needs both cos_cache and sin_cache");
    if (!take_rank(rule, &cosines, 2) || !take_rank(rule, &sines, 2) ||
        !require_same_size(rule, cosines, 1, sines, 1) ||
        !require_size_at_least(rule, cosines, 0, attention->total, "(total_sequence_length)") ||
        !require_size_at_least(rule, sines, 0, attention->total, "(total_sequence_length)"))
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

/* A layer that reads the cache of another layer brings no keys, so that cache must hold them all. */
static bool check_new_keys(struct op_call *call, const struct attention *attention, dim past)
{
    struct condition own = {attention->key.length, REL_EQUAL, attention->query.length};
    struct condition lengths[] = {own, {attention->key.length, REL_EQUAL, dim_of(0)}};
    struct condition totals[] = {own, {attention->total, REL_AT_MOST, past}};
    if (!op_input(call, 3) || !dim_require_any(call->scope, lengths, COUNT_OF(lengths)))
        return require_key_for_each_query(call->rule, attention);
    return read_flag(call, "sliding_window_cache") || dim_depends_on_data(call->scope, attention->total) ||
           dim_require_any(call->scope, totals, COUNT_OF(totals)) ||
           require_size_at_least(call->rule, call->inputs[3], 2, attention->total, "(there are no new keys)");
}

/* A cache that is long enough is updated in place. One that holds only a window never grows. */
static bool read_cache_length(struct op_call *call, dim past, dim total, dim *length)
{
    if (!read_flag(call, "sliding_window_cache")) {
        *length = dim_max(call->scope, past, total);
        return true;
    }
    const struct tensor *cache = tensor_with_rank(call->arena, op_input(call, 3), 4);
    dim window;
    *length = past;
    if (!cache)
        return rule_fail(call->rule, FAULT_ARITY, "sliding_window_cache needs past_key and past_value");
    return attr_count(&call->attrs, "local_window_size", &window) &&
           require_size_at_least(call->rule, cache, 2, window, "(local_window_size)");
}

/* The elements of a cache that hold one head. */
static dim cached_head_size(struct op_call *call, dim head_size)
{
    if (attr_int(&call->attrs, "kv_cache_bit_width") == 4)
        return packed_bytes(call->scope, head_size, dim_of(4));
    bool is_unpacked =
        attr_int(&call->attrs, "kv_cache_bit_width") == 0 || knows_mode(call, "kv_cache_bit_width", 8, 8);
    return is_unpacked ? head_size : dim_unknown();
}

static bool update_caches(struct op_call *call, const struct attention *attention)
{
    struct attention cached = *attention;
    cached.key.size = cached.value.size = cached_head_size(call, attention->key.size);
    dim past, length;
    if (!match_caches(call->rule, &cached, op_input(call, 3), op_input(call, 4), &past) ||
        !check_new_keys(call, attention, past) || !read_cache_length(call, past, attention->total, &length))
        return false;
    if (knows_mode(call, "sliding_window_cache", 0, 1))
        set_cache_shapes(call->arena, &cached, length, &call->outputs[1]);
    return true;
}

static bool infer_group_query(struct op_call *call)
{
    struct rule *rule = call->rule;
    struct attention attention;
    if (!read_grouped(call, &attention) || !op_input_scalar(call, 6, &attention.total) ||
        !update_caches(call, &attention) || !require_element_count(rule, call->inputs[5], attention.query.batch) ||
        !check_rotary_caches(call, 7, &attention) || !check_continuation(rule, &attention) ||
        !check_score_bias(rule, &attention, op_input(call, 10)) ||
        !require_shape(rule, op_input(call, 11), &attention.query.count, 1) ||
        !check_cache_scales(call, 12, &attention.key) || !check_norm_weights(call, 14, attention.key.size))
        return false;
    shape_attention(rule, &attention, true, call->outputs);
    set_scores_shape(call->arena, &attention, &call->outputs[3]);
    return true;
}

static bool infer_sparse(struct op_call *call)
{
    struct attention attention;
    dim past;
    if (!read_grouped(call, &attention) || !require_key_for_each_query(call->rule, &attention) ||
        !match_caches(call->rule, &attention, call->inputs[3], call->inputs[4], &past) ||
        !op_input_scalar(call, 7, &attention.total) || !require_rank(call->rule, call->inputs[5], 2) ||
        !require_rank(call->rule, call->inputs[6], 2) ||
        !require_shape(call->rule, call->inputs[8], &attention.query.batch, 1) ||
        !check_rotary_caches(call, 9, &attention))
        return false;
    shape_attention(call->rule, &attention, true, call->outputs);
    set_cache_shapes(call->arena, &attention, past, &call->outputs[1]);
    return true;
}

static const struct op_def rows[] = {
    {"GroupQueryAttention", .since = 1,
     .summary = "`[N, T, num_heads * head size]`, and caches of length `max(past, total_sequence_length)`, or `past` "
                "with sliding_window_cache",
     INPUTS(QUERY_KEY_VALUE, CACHE("past_key", PORT_OPTIONAL), CACHE("past_value", PORT_OPTIONAL), INDICES("seqlens_k"),
            INDICES("total_sequence_length"), ROTARY_CACHES,
            {"position_ids", TYPE(INT64), PORT_OPTIONAL | PORT_ANY_RANK}, OPTIONAL_FLOATS("attention_bias"),
            OPTIONAL_FLOATS("head_sink"), CACHE_SCALES, NORM_WEIGHTS),
     OUTPUTS({"output"}, OPTIONAL_OUTPUT("present_key"), OPTIONAL_OUTPUT("present_value"),
             OPTIONAL_OUTPUT("output_qk")),
     ATTRS(DECODER_ATTRS, {"causal", ATTR_BOOL, DEFAULT(1)}, {"smooth_softmax", ATTR_INT, DEFAULT(-1)},
           {"qk_output", ATTR_INT, DEFAULT(0)}, {"kv_cache_bit_width", ATTR_INT, DEFAULT(0)},
           {"sliding_window_cache", ATTR_INT, DEFAULT(0)}),
     .prepare = prepare_caches, .infer = infer_group_query, .record = record_group_query},
    {"SparseAttention", .since = 1, .summary = "`[N, T, num_heads * head size]`; the caches keep their shape",
     INPUTS(QUERY_KEY_VALUE, FLOATS("past_key"), FLOATS("past_value"), INDICES("block_row_indices"),
            INDICES("block_col_indices"), INDICES("total_sequence_length"), INDICES("key_total_sequence_lengths"),
            ROTARY_CACHES),
     OUTPUTS({"output"}, {"present_key"}, {"present_value"}), ATTRS(GROUPED_ATTRS, REQUIRED_INT("sparse_block_size")),
     .infer = infer_sparse},
    {0},
};

const struct op_family microsoft_grouped_family = {"Grouped attention", rows};
