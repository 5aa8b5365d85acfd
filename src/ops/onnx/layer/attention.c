#include "ops/onnx/layer/stateful.h"
#include "ops/onnx/memory.h"
#include "shape/select.h"

/* The attribute is needed only to split a tensor of rank 3. */
static bool read_heads(struct op_call *call, const struct tensor *x, const char *name, struct heads *heads)
{
    dim count = dim_unknown();
    if (x->rank == 3 && !attr_find(&call->attrs, name))
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "%T has 3 axes, so %s is needed", x, name);
    return (x->rank != 3 || attr_count(&call->attrs, name, &count)) && split_heads(call->rule, x, count, heads);
}

static bool read_attention(struct op_call *call, int rank, struct attention *attention)
{
    const struct tensor *query = tensor_with_rank(call->arena, call->inputs[0], rank);
    const struct tensor *key = tensor_with_rank(call->arena, call->inputs[1], rank);
    const struct tensor *value = tensor_with_rank(call->arena, call->inputs[2], rank);
    return read_heads(call, query, "q_num_heads", &attention->query) && require_same_rank(call->rule, query, key) &&
           require_same_rank(call->rule, query, value) && read_heads(call, key, "kv_num_heads", &attention->key) &&
           read_heads(call, value, "kv_num_heads", &attention->value) && match_heads(call->rule, attention);
}

/* From opset 24, a mask may leave out the last keys. */
static bool check_mask(struct op_call *call, const struct tensor *mask, const struct tensor *scores)
{
    if (!mask || mask->rank <= 0)
        return true;
    dim dims[] = {scores->dims[0], scores->dims[1], scores->dims[2], scores->dims[3]};
    if (call->opset >= 24) {
        dims[3] = tensor_dim(mask, -1);
        if (!dim_require_at_most(call->scope, dims[3], scores->dims[3])) {
            rule_record_fault(call->rule, FAULT_DIM, "axis %d of %T is %D, but there are only %D keys", mask->rank - 1,
                              mask, dims[3], scores->dims[3]);
            return rule_suspect(call->rule, mask, mask->rank - 1);
        }
    }
    return require_stretches_to(call->rule, mask, "the scores", dims, 4);
}

static bool infer_attention(struct op_call *call)
{
    struct rule *rule = call->rule;
    int rank = RANK_UNKNOWN;
    for (size_t i = 0; i < 3 && rank == RANK_UNKNOWN; i++)
        rank = call->inputs[i]->rank;
    if (rank == RANK_UNKNOWN)
        return true;
    struct attention attention;
    dim past;
    if (!read_attention(call, rank, &attention) ||
        !match_caches(rule, &attention, op_input(call, 4), op_input(call, 5), &past) ||
        !require_shape(rule, op_input(call, 6), &attention.query.batch, 1))
        return false;
    for (size_t i = 0; i < 3; i++)
        if (!require_filled_from(rule, call->inputs[i], 0))
            return false;
    attention.total = dim_add(call->scope, past, attention.key.length);
    shape_attention(rule, &attention, rank == 3, call->outputs);
    set_cache_shapes(call->arena, &attention, attention.total, &call->outputs[1]);
    set_scores_shape(call->arena, &attention, &call->outputs[3]);
    return check_mask(call, op_input(call, 3), &call->outputs[3]);
}

static bool infer_rotary_embedding(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *x = call->inputs[0], *cosines = call->inputs[1], *positions = op_input(call, 3);
    struct heads heads;
    if (!read_heads(call, x, "num_heads", &heads))
        return false;
    dim rotated = dim_of(attr_int(&call->attrs, "rotary_embedding_dim"));
    if (dim_is(rotated, 0))
        rotated = heads.size;
    else if (rotated.offset < 0 || !dim_require_at_most(call->scope, rotated, heads.size))
        return rule_fail(rule, FAULT_ATTRIBUTE, "rotary_embedding_dim is %D, but a head of %T has %D elements", rotated,
                         x, heads.size);
    if (dim_equal(call->scope, dim_mod(call->scope, rotated, dim_of(2)), dim_of(0)) == NO)
        op_warn_nonconforming(call, "%D elements of each head of %T are rotated, but they should come in pairs",
                              rotated, x);
    dim pairs = dim_div(call->scope, rotated, dim_of(2));
    if (!take_rank(rule, &cosines, positions ? 2 : 3) || !require_same_shape(rule, cosines, call->inputs[2]) ||
        !require_size(rule, cosines, -1, pairs, "(half of the rotated elements)") || !take_rank(rule, &positions, 2))
        return false;
    struct tensor angles = {0};
    if (!positions)
        return require_shape(rule, cosines, DIMS(heads.batch, heads.length, pairs)) && infer_same_shape(call);
    return require_shape(rule, positions, DIMS(heads.batch, heads.length)) &&
           require_size_at_least(rule, cosines, 0, heads.length, "(the sequence's length)") &&
           shape_gather(rule, cosines, positions, 0, &angles) && infer_same_shape(call);
}

static bool infer_linear_attention(struct op_call *call)
{
    struct rule *rule = call->rule;
    struct attention attention;
    const struct tensor *state = &call->outputs[1];
    return require_rank(rule, call->inputs[0], 3) && read_attention(call, 3, &attention) &&
           require_same_size(rule, attention.query.tensor, 1, attention.key.tensor, 1) &&
           attend_linearly(call, &attention, attr_choice(&call->attrs, "update_rule")) &&
           require_shape(rule, op_input(call, 3), state->dims, state->rank);
}

static const struct op_def rows[] = {
    {"Attention", .since = 23, .summary = "Q's shape with V's head size; the caches grow by K's length",
     INPUTS({"Q", TYPES_FLOAT, PORT_SAME | PORT_ANY_RANK}, {"K", TYPES_FLOAT, PORT_SAME | PORT_ANY_RANK},
            {"V", TYPES_FLOAT, PORT_SAME_2 | PORT_ANY_RANK},
            {"attn_mask", TYPES_NUMBER | TYPE(BOOL), PORT_OPTIONAL | PORT_ANY_RANK},
            {"past_key", TYPES_FLOAT, PORT_SAME | PORT_OPTIONAL | PORT_ANY_RANK},
            {"past_value", TYPES_FLOAT, PORT_SAME_2 | PORT_OPTIONAL | PORT_ANY_RANK},
            {"nonpad_kv_seqlen", TYPE(INT64), PORT_OPTIONAL | PORT_ANY_RANK, .since = 24}),
     OUTPUTS({"Y"}, {"present_key", .flags = PORT_OPTIONAL}, {"present_value", .flags = PORT_OPTIONAL, .like = 2},
             {"qk_matmul_output", .flags = PORT_OPTIONAL}),
     ATTRS({"q_num_heads", ATTR_INT}, {"kv_num_heads", ATTR_INT}, {"is_causal", ATTR_BOOL, DEFAULT(0)},
           {"scale", ATTR_REAL}, {"softcap", ATTR_REAL, DEFAULT(0)}, {"softmax_precision", ATTR_INT},
           {"qk_matmul_output_mode", ATTR_INT, DEFAULT(0)}, {"left_window_size", ATTR_INT, DEFAULT(-1), .since = 25},
           {"right_window_size", ATTR_INT, DEFAULT(-1), .since = 25}),
     .infer = infer_attention, .record = record_onnx_attention},
    {"LinearAttention", .since = 27,
     .summary = "`[N, T, q_num_heads * value size]`, and a state `[N, kv_num_heads, key size, value size]`",
     INPUTS({"query", TYPES_NARROW_FLOAT, PORT_SAME | PORT_ANY_RANK},
            {"key", TYPES_NARROW_FLOAT, PORT_SAME | PORT_ANY_RANK},
            {"value", TYPES_NARROW_FLOAT, PORT_SAME | PORT_ANY_RANK},
            {"past_state", TYPES_NARROW_FLOAT, PORT_OPTIONAL | PORT_ANY_RANK},
            {"decay", TYPES_NARROW_FLOAT, PORT_SAME | PORT_OPTIONAL | PORT_ANY_RANK},
            {"beta", TYPES_NARROW_FLOAT, PORT_SAME | PORT_OPTIONAL | PORT_ANY_RANK}),
     OUTPUTS({"output"}, {"present_state"}),
     ATTRS({"q_num_heads", ATTR_INT, .required = true}, {"kv_num_heads", ATTR_INT, .required = true},
           {"update_rule", ATTR_STRING, DEFAULT_WORD("gated_delta"), .choices = UPDATE_RULES},
           {"scale", ATTR_REAL, DEFAULT(0)}, {"chunk_size", ATTR_INT, DEFAULT(64)}),
     .prepare = prepare_linear_attention, .infer = infer_linear_attention},
    {"RotaryEmbedding", .since = 23, .summary = "The input's shape",
     INPUTS({"X", TYPES_NARROW_FLOAT, PORT_SAME}, {"cos_cache", TYPES_NARROW_FLOAT, PORT_SAME | PORT_ANY_RANK},
            {"sin_cache", TYPES_NARROW_FLOAT, PORT_SAME | PORT_ANY_RANK},
            {"position_ids", TYPE(INT64), PORT_OPTIONAL | PORT_ANY_RANK}),
     ATTRS({"num_heads", ATTR_INT}, {"rotary_embedding_dim", ATTR_INT, DEFAULT(0)},
           {"interleaved", ATTR_BOOL, DEFAULT(0)}),
     .infer = infer_rotary_embedding, .memory = LIKE_ROTATION},
    {0},
};

const struct op_family onnx_attention_family = {"Attention", rows};
