/* The position encodings that go with attention. */
#include "ops/microsoft/attention.h"
#include "shape/select.h"

/* Unless part of each head is rotated, the caches tell a head's size. */
static bool check_rotated_size(struct op_call *call, const struct tensor *x, const struct tensor *cosines)
{
    struct rule *rule = call->rule;
    dim rotated = dim_mul_int(call->scope, cosines->dims[1], 2), count;
    int64_t partial = attr_int(&call->attrs, "rotary_embedding_dim");
    if (partial == 0)
        return require_size_multiple(rule, x, -1, rotated, "(twice the columns of cos_cache)");
    struct heads heads;
    if (!attr_count(&call->attrs, "num_heads", &count) || !split_heads(rule, x, count, &heads))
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

/* Time, height and width each have their positions, and turn their own section of a head. */
static bool infer_multimodal_rotary(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *x = call->inputs[0], *positions = call->inputs[1], *cosines = call->inputs[2];
    struct int_list sections = attr_ints(&call->attrs, "mrope_section");
    if (sections.count != 3)
        return rule_fail(rule, FAULT_ATTRIBUTE, "mrope_section has %z entries, but must have 3", sections.count);
    if (!require_rank_between(rule, x, 3, 4) || !take_rank(rule, &cosines, 2) ||
        !require_same_shape(rule, cosines, call->inputs[3]) || !check_rotated_size(call, x, cosines))
        return false;
    dim pairs = dim_of(0);
    for (size_t i = 0; i < sections.count; i++) {
        if (!require_at_least(rule, dim_of(sections.items[i]), 0, "an entry of mrope_section"))
            return false;
        pairs = dim_add_int(call->scope, pairs, sections.items[i]);
    }
    int64_t partial = attr_int(&call->attrs, "rotary_embedding_dim");
    if (partial && !dim_is(pairs, partial / 2))
        return rule_fail(rule, FAULT_ATTRIBUTE,
                         "mrope_section adds up to %D, but must be half of rotary_embedding_dim, which is %L", pairs,
                         partial);
    return (partial || require_size(rule, cosines, 1, pairs, "(the sum of mrope_section)")) &&
           require_shape(rule, positions, DIMS(dim_of(3), x->dims[0], tensor_dim(x, -2))) && infer_same_shape(call);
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
    if (!take_rank(call->rule, &table, 2) || !op_input_scalar(call, 1, &queries) || !op_input_scalar(call, 2, &keys) ||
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
    if (!attr_count(&call->attrs, "num_heads", &heads) || !take_rank(call->rule, &tokens, offsets ? 2 : 3))
        return false;
    dim length = tokens->dims[1];
    tensor_set_shape(call->arena, call->outputs, DIMS(tokens->dims[0], heads, length, length));
    return require_shape(call->rule, call->inputs[2], DIMS(dim_of(1), heads, length, length));
}

#define ROTARY_INPUTS                                                                                                  \
    INPUTS(RANKED_FLOATS("input"), {"position_ids", TYPE(INT64), PORT_ANY_RANK}, FLOATS("cos_cache"),                  \
           FLOATS("sin_cache"))
#define ROTARY_ATTRS                                                                                                   \
    ROW("num_heads", ATTR_INT, DEFAULT(0)), ROW("rotary_embedding_dim", ATTR_INT, DEFAULT(0)),                         \
        ROW("interleaved", ATTR_BOOL, DEFAULT(0)), ROW("is_packed_batching", ATTR_BOOL, DEFAULT(0)),                   \
        ROW("scale", ATTR_REAL, DEFAULT(1))

static const struct op_def rows[] = {
    {"RotaryEmbedding", .since = 1, .summary = "The input's shape; the caches must be as long as the sequence",
     ROTARY_INPUTS, ATTRS(ROTARY_ATTRS), .infer = infer_rotary_embedding, .memory = LIKE_ROTATION},
    {"MRotaryEmbedding", .since = 1, .summary = "The input's shape; position_ids is `[3, N, T]`", ROTARY_INPUTS,
     ATTRS(ROTARY_ATTRS, {"mrope_section", ATTR_INTS, .required = true}, {"mrope_layout", ATTR_INT, DEFAULT(0)}),
     .infer = infer_multimodal_rotary, .memory = LIKE_ROTATION},
    {"GemmaRotaryEmbedding", .since = 1, .summary = "Two tensors of q's shape",
     INPUTS({"emb", TYPE(FLOAT32), PORT_ANY_RANK}, FLOATS("q"), FLOATS("q_rot"), FLOATS("k"), FLOATS("k_rot")),
     OUTPUTS({"output1", .like = 1}, {"output2", .like = 1}), .infer = infer_gemma_rotary},
    {"RelativePositionBias", .since = 1,
     .summary = "A table `[buckets, heads]` gives `[1, heads, query_length, key_length]`",
     INPUTS(FLOATS("bias_table"), {"query_length", TYPE(INT64), PORT_ANY_RANK},
            {"key_length", TYPE(INT64), PORT_ANY_RANK}),
     ATTRS(REQUIRED_INT("max_distance"), {"is_bidirectional", ATTR_BOOL, DEFAULT(0)}),
     .infer = infer_relative_position_bias, .memory = FIRST_GRADIENT | KEEPS_POSITIONS},
    {"GatedRelativePositionBias", .since = 1, .summary = "`[N, T, F]` gives `[N, num_heads, T, T]`",
     INPUTS(FLOATS("query_layer"), FLOATS("query_bias"), FLOATS("rel_pos"), FLOATS("weight"), FLOATS("bias"),
            FLOATS("eco_a"), OPTIONAL_INDICES("token_offset")),
     ATTRS(REQUIRED_INT("num_heads")), .infer = infer_gated_position_bias},
    {0},
};

const struct op_family microsoft_position_family = {"Positions", rows};
