#include "ops/microsoft/attention.h"

#include "shape/product.h"

static bool read_projected_sizes(struct op_call *call, const struct tensor *weights, dim sizes[3])
{
    struct int_list given = attr_ints(&call->attrs, "qkv_hidden_sizes");
    if (given.count == 0) {
        sizes[0] = sizes[1] = sizes[2] = dim_div(call->scope, weights->dims[1], dim_of(3));
        return require_size_multiple(call->rule, weights, 1, dim_of(3), "(for queries, keys and values)");
    }
    if (given.count != 3 || given.items[0] != given.items[1] || given.items[0] < 1 || given.items[2] < 1)
        return rule_fail(call->rule, FAULT_ATTRIBUTE,
                         "qkv_hidden_sizes must be three sizes, of which the first two are equal");
    dim sum = dim_of(0);
    for (int i = 0; i < 3; i++) {
        sizes[i] = dim_of(given.items[i]);
        sum = dim_add(call->scope, sum, sizes[i]);
    }
    return require_size(call->rule, weights, 1, sum, "(the sum of qkv_hidden_sizes)");
}

bool project_heads(struct op_call *call, const struct tensor *x, const struct tensor *weights,
                   const struct tensor *bias, struct attention *attention)
{
    struct rule *rule = call->rule;
    struct tensor projected = {0};
    dim count, sizes[3];
    if (!take_rank(rule, &x, 3) || !take_rank(rule, &weights, 2) || !shape_matmul(rule, x, weights, 0, &projected) ||
        !require_vector_along(rule, bias, weights, 1) || !attr_count(&call->attrs, "num_heads", &count) ||
        !read_projected_sizes(call, weights, sizes))
        return false;
    struct heads *parts[] = {&attention->query, &attention->key, &attention->value};
    for (int i = 0; i < 3; i++) {
        if (!dim_require_multiple(call->scope, sizes[i], count))
            return rule_fail(rule, FAULT_DIM, "%T projects to %D features, which do not split into %D heads", weights,
                             sizes[i], count);
        *parts[i] = (struct heads){x, x->dims[0], count, x->dims[1], dim_div(call->scope, sizes[i], count)};
    }
    attention->total = x->dims[1];
    return true;
}

bool check_score_bias(struct rule *rule, const struct attention *attention, const struct tensor *bias)
{
    if (!bias)
        return true;
    struct tensor scores = {0};
    set_scores_shape(rule->arena, attention, &scores);
    return take_rank(rule, &bias, 4) &&
           require_size(rule, bias, 2, attention->query.length, "(the number of queries)") &&
           require_size(rule, bias, 3, attention->total, "(the number of keys)") &&
           require_stretches_to(rule, bias, "the scores", scores.dims, 4);
}

/* A vector holds each sequence's end, or its end and start, or lengths followed by two lists of offsets. */
static bool check_length_mask(struct rule *rule, const struct tensor *mask, dim batch)
{
    dim length = mask->dims[0];
    struct condition forms[] = {
        {length, REL_EQUAL, batch},
        {length, REL_EQUAL, dim_mul_int(rule->scope, batch, 2)},
        {length, REL_EQUAL, dim_add_int(rule->scope, dim_mul_int(rule->scope, batch, 3), 2)},
    };
    if (dim_require_any(rule->scope, forms, COUNT_OF(forms)))
        return true;
    rule_record_fault(rule, FAULT_DIM, "%T must have %D, %D or %D elements for a batch of %D", mask, batch,
                      forms[1].right, forms[2].right, batch);
    return rule_suspect(rule, mask, 0);
}

/* With `is_lenient`, a matrix may have one column, and a mask of rank 4 is cut to size. */
static bool check_mask(struct rule *rule, const struct attention *attention, const struct tensor *mask, bool is_lenient)
{
    if (!mask || mask->rank == RANK_UNKNOWN)
        return true;
    dim batch = attention->query.batch, total = attention->total;
    if (!require_rank_between(rule, mask, 1, is_lenient ? 4 : 3))
        return false;
    switch (mask->rank) {
    case 1:
        return check_length_mask(rule, mask, batch);
    case 2:
        if (!is_lenient)
            return require_shape(rule, mask, DIMS(batch, total));
        struct condition rows[] = {{mask->dims[0], REL_EQUAL, batch}, {mask->dims[1], REL_EQUAL, dim_of(1)}};
        return (dim_require_any(rule->scope, rows, COUNT_OF(rows)) || require_shape(rule, mask, DIMS(batch, total))) &&
               require_stretches_to(rule, mask, "the keys", DIMS(batch, total));
    case 3:
        return require_shape(rule, mask, DIMS(batch, attention->query.length, total));
    default:
        return require_shape(rule, mask, DIMS(batch, dim_of(1), mask->dims[3], mask->dims[3])) &&
               require_size_at_least(rule, mask, 3, total, "(the number of keys)");
    }
}

/* The inputs of an op that projects its own queries, keys and values. */
struct self_attention {
    const struct tensor *bias, *mask, *past, *score_bias;
    bool shares_buffer; /* the cache has room to spare, and is updated in place */
};

static bool attend_to_self(struct op_call *call, struct self_attention self)
{
    struct rule *rule = call->rule;
    struct attention attention;
    const struct heads *key = &attention.key;
    if (!project_heads(call, call->inputs[0], call->inputs[1], self.bias, &attention) ||
        !take_rank(rule, &self.past, 5))
        return false;
    dim cached = attention.total;
    if (self.past) {
        dim past = self.past->dims[3];
        if (!require_shape(rule, self.past, DIMS(dim_of(2), key->batch, key->count, past, key->size)) ||
            !require_size(rule, self.past, 4, attention.value.size, "(the size of a value's head)"))
            return false;
        cached = self.shares_buffer ? past : dim_add(call->scope, past, key->length);
        attention.total = self.shares_buffer ? dim_unknown() : cached;
    }
    if (!check_mask(rule, &attention, self.mask, true) || !check_score_bias(rule, &attention, self.score_bias))
        return false;
    shape_attention(rule, &attention, true, call->outputs);
    if (call->output_count > 1)
        tensor_set_shape(call->arena, &call->outputs[1], DIMS(dim_of(2), key->batch, key->count, cached, key->size));
    return true;
}

static bool infer_attention(struct op_call *call)
{
    return require_scalar_inputs(call, 6, 6) &&
           attend_to_self(call, (struct self_attention){op_input(call, 2), op_input(call, 3), op_input(call, 4),
                                                        op_input(call, 5),
                                                        attr_bool(&call->attrs, "past_present_share_buffer")});
}

/* One element, or one for each column, in any shape. */
static bool check_column_scale(struct op_call *call, const struct tensor *scale, dim columns)
{
    if (!scale || scale->rank == RANK_UNKNOWN)
        return true;
    bool may_be_lone =
        scale->rank == 0 || (scale->rank == 1 && dim_equal(call->scope, scale->dims[0], dim_of(1)) != NO);
    return may_be_lone ? require_scale(call->rule, scale, columns)
                       : require_enough_elements(call, scale, DIMS(columns));
}

static bool infer_quantized_attention(struct op_call *call)
{
    const struct tensor *weights = call->inputs[1];
    dim columns = weights->rank == 2 ? weights->dims[1] : dim_unknown();
    return attend_to_self(call, (struct self_attention){call->inputs[2], op_input(call, 5), op_input(call, 8)}) &&
           require_scalar_inputs(call, 3, 3) && require_scalar_inputs(call, 6, 6) &&
           check_column_scale(call, call->inputs[4], columns) && check_column_scale(call, op_input(call, 7), columns);
}

/* Keys and values share a tensor `[batch, length, heads, parts, size]`, with the queries if there are three parts. */
static bool unpack_heads(struct rule *rule, const struct tensor *x, dim count, int parts, struct attention *attention)
{
    attention->key = attention->value = (struct heads){x, x->dims[0], count, x->dims[1], x->dims[4]};
    if (parts == 3)
        attention->query = attention->key;
    return require_size(rule, x, 2, count, "(num_heads)") &&
           require_size(rule, x, 3, dim_of(parts), "(the packed parts)");
}

static bool read_multi_head(struct op_call *call, struct attention *attention)
{
    struct rule *rule = call->rule;
    const struct tensor *query = call->inputs[0], *key = op_input(call, 1), *value = op_input(call, 2);
    dim count;
    if (!attr_count(&call->attrs, "num_heads", &count))
        return false;
    if (!key && value)
        return rule_fail(rule, FAULT_ARITY, "value needs key to be given too");
    if (!key && query->rank == 3)
        return split_packed_heads(rule, query, count, count, attention);
    if (!key)
        return take_rank(rule, &query, 5) && unpack_heads(rule, query, count, 3, attention);
    if (!take_rank(rule, &query, 3) || !split_heads(rule, query, count, &attention->query))
        return false;
    if (!value)
        return take_rank(rule, &key, 5) && unpack_heads(rule, key, count, 2, attention);
    return require_same_rank(rule, key, value) && split_heads(rule, key, count, &attention->key) &&
           split_heads(rule, value, count, &attention->value);
}

/* Where MultiHeadAttention and its decoding form keep their other inputs. */
struct multi_head_ports {
    size_t bias, mask, score_bias, past_key;
};

static bool attend_with_heads(struct op_call *call, struct multi_head_ports ports, bool shares_buffer)
{
    struct rule *rule = call->rule;
    struct dim_scope *scope = call->scope;
    struct attention attention;
    const struct tensor *past_key = op_input(call, ports.past_key);
    dim past;
    if (!read_multi_head(call, &attention) || !match_heads(rule, &attention) ||
        !match_caches(rule, &attention, past_key, op_input(call, ports.past_key + 1), &past))
        return false;
    dim head_sizes = dim_add(scope, dim_mul_int(scope, attention.key.size, 2), attention.value.size);
    dim cached = attention.total = dim_add(scope, past, attention.key.length);
    if (past_key && shares_buffer) {
        cached = past;
        attention.total = dim_unknown();
    }
    if (!require_shape(rule, op_input(call, ports.bias), DIMS(dim_mul(scope, attention.query.count, head_sizes))) ||
        !check_mask(rule, &attention, op_input(call, ports.mask), false) ||
        !check_score_bias(rule, &attention, op_input(call, ports.score_bias)))
        return false;
    shape_attention(rule, &attention, true, call->outputs);
    set_cache_shapes(call->arena, &attention, cached, &call->outputs[1]);
    set_scores_shape(call->arena, &attention, &call->outputs[3]);
    return true;
}

static bool infer_multi_head(struct op_call *call)
{
    return attend_with_heads(call, (struct multi_head_ports){3, 4, 5, 6}, op_input(call, 8));
}

static bool infer_decoding_multi_head(struct op_call *call)
{
    return attend_with_heads(call, (struct multi_head_ports){10, 3, 4, 5},
                             attr_bool(&call->attrs, "past_present_share_buffer"));
}

static bool infer_longformer(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *x = call->inputs[0];
    dim heads, window;
    if (!take_rank(rule, &x, 3) || !attr_count(&call->attrs, "num_heads", &heads) ||
        !attr_count(&call->attrs, "window", &window))
        return false;
    tensor_share_shape(call->outputs, x);
    return require_size_multiple(rule, x, 2, heads, "(num_heads)") &&
           require_size_multiple(rule, x, 1, dim_mul_int(call->scope, window, 2), "(twice the window)") &&
           require_shape(rule, call->inputs[3], x->dims, 2) && require_shape(rule, call->inputs[6], x->dims, 2);
}

#define SELF_SUMMARY "`[N, T, F]` gives `[N, T, value features]`, and a cache `[2, N, num_heads, past + T, head size]`"
#define SELF_ATTRS                                                                                                     \
    HEAD_ATTRS, ROW("do_rotary", ATTR_BOOL, DEFAULT(0)), ROW("past_present_share_buffer", ATTR_BOOL, DEFAULT(0))
#define MULTI_HEAD_OUTPUTS                                                                                             \
    OUTPUTS({"output"}, OPTIONAL_OUTPUT("present_key"), OPTIONAL_OUTPUT("present_value"), OPTIONAL_OUTPUT("qk"))

static const struct op_def rows[] = {
    {"Attention", .since = 1, .summary = SELF_SUMMARY,
     INPUTS(FLOATS("input"), FLOATS("weights"), OPTIONAL_FLOATS("bias"), OPTIONAL_INDICES("mask_index"),
            OPTIONAL_FLOATS("past"), OPTIONAL_FLOATS("attention_bias"), OPTIONAL_INDICES("past_sequence_length")),
     OUTPUTS({"output"}, OPTIONAL_OUTPUT("present")),
     ATTRS(SELF_ATTRS, {"qkv_hidden_sizes", ATTR_INTS}, {"unidirectional", ATTR_BOOL, DEFAULT(0)},
           {"rotary_embedding_dim", ATTR_INT}),
     .infer = infer_attention, .record = record_self_attention},
    {"DecoderMaskedSelfAttention", .since = 1, .summary = "As `Attention`, for one step of decoding",
     INPUTS(FLOATS("input"), FLOATS("weights"), FLOATS("bias"), OPTIONAL_INDICES("mask_index"), FLOATS("past"),
            OPTIONAL_FLOATS("attention_bias"), INDICES("past_sequence_length"), OPTIONAL_INDICES("beam_width"),
            OPTIONAL_INDICES("cache_indirection")),
     OUTPUTS({"output"}, {"present"}), ATTRS(SELF_ATTRS), .infer = infer_attention},
    {"QAttention", .since = 1, .summary = "As `Attention`, in the dtype of bias",
     INPUTS({"input", TYPES_BYTE, PORT_ANY_RANK}, {"weight", TYPES_BYTE, PORT_SAME_2 | PORT_ANY_RANK}, FLOATS("bias"),
            FLOATS("input_scale"), FLOATS("weight_scale"), OPTIONAL_INDICES("mask_index"),
            {"input_zero_point", TYPES_BYTE, PORT_OPTIONAL | PORT_ANY_RANK},
            {"weight_zero_point", TYPES_BYTE, PORT_SAME_2 | PORT_OPTIONAL | PORT_ANY_RANK}, OPTIONAL_FLOATS("past")),
     OUTPUTS({"output", .like = 2}, {"present", .flags = PORT_OPTIONAL, .like = 2}),
     ATTRS(SELF_ATTRS, {"unidirectional", ATTR_BOOL, DEFAULT(0)}), .infer = infer_quantized_attention},
    {"MultiHeadAttention", .since = 1,
     .summary = "`[N, T, value features]`, and caches `[N, num_heads, past + keys, head size]`",
     INPUTS(FLOATS("query"), OPTIONAL_FLOATS("key"), OPTIONAL_FLOATS("value"), OPTIONAL_FLOATS("bias"),
            OPTIONAL_INDICES("key_padding_mask"), OPTIONAL_FLOATS("attention_bias"), OPTIONAL_FLOATS("past_key"),
            OPTIONAL_FLOATS("past_value"), OPTIONAL_INDICES("past_sequence_length"),
            OPTIONAL_INDICES("cache_indirection")),
     MULTI_HEAD_OUTPUTS, ATTRS(HEAD_ATTRS, {"unidirectional", ATTR_BOOL, DEFAULT(0)}), .infer = infer_multi_head,
     .record = record_fused_multi_head},
    {"DecoderMaskedMultiHeadAttention", .since = 1, .summary = "As `MultiHeadAttention`, for one step of decoding",
     INPUTS(FLOATS("query"), OPTIONAL_FLOATS("key"), OPTIONAL_FLOATS("value"), OPTIONAL_INDICES("mask_index"),
            OPTIONAL_FLOATS("attention_bias"), OPTIONAL_FLOATS("past_key"), OPTIONAL_FLOATS("past_value"),
            OPTIONAL_INDICES("past_sequence_length"), OPTIONAL_INDICES("beam_width"),
            OPTIONAL_INDICES("cache_indirection"), OPTIONAL_FLOATS("bias")),
     MULTI_HEAD_OUTPUTS,
     ATTRS(HEAD_ATTRS, {"past_present_share_buffer", ATTR_BOOL, DEFAULT(0)}, {"output_qk", ATTR_BOOL, DEFAULT(0)}),
     .infer = infer_decoding_multi_head},
    {"LongformerAttention", .since = 1, .summary = "`[N, T, F]` keeps its shape; T is a multiple of twice the window",
     INPUTS(FLOATS("input"), FLOATS("weight"), FLOATS("bias"), FLOATS("mask"), FLOATS("global_weight"),
            FLOATS("global_bias"), INDICES("global")),
     ATTRS(REQUIRED_INT("num_heads"), REQUIRED_INT("window")), .infer = infer_longformer},
    {0},
};

const struct op_family microsoft_attention_family = {"Attention", rows};
