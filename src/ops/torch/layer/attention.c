/* Attention, alone and with its projections. */
#include "ops/torch/layer/layer.h"
#include "shape/product.h"

/* Repeats the heads of a key or a value, so that it has one for each of the query's. */
static bool share_heads(struct rule *rule, const struct tensor *query, struct tensor *x)
{
    if (!require_rank_between(rule, query, 3, MAX_RANK) || !require_rank_between(rule, x, 3, MAX_RANK) ||
        !require_size_multiple(rule, query, -3, tensor_dim(x, -3), "(the heads of the key and of the value)"))
        return false;
    shape_replace_axis(rule, x, -3, tensor_dim(query, -3), x);
    return true;
}

/* There is a value for each key. The fused kernel, which takes four axes, one size of head and no dropout, omits the
 * check and runs, unless a mask spans the keys. */
static bool require_value_for_each_key(struct op_call *call, struct tensor *key, const struct tensor *value)
{
    const struct tensor *mask = call->inputs[3];
    double dropout = 0;
    value_to_real(attr_find(&call->attrs, "dropout_p"), &dropout);
    const struct condition choices[] = {{tensor_dim(key, -2), REL_EQUAL, tensor_dim(value, -2)},
                                        {tensor_dim(key, -1), REL_EQUAL, tensor_dim(value, -1)}};
    bool may_fuse = call->inputs[0]->rank == 4 && key->rank == 4 && value->rank == 4 && dropout == 0 &&
                    (!mask || mask->rank == 0 || dim_is(tensor_dim(mask, -1), 1));
    if (dim_holds(call->scope, choices[0]) == YES)
        return true;
    if (!may_fuse || !dim_require_any(call->scope, choices, COUNT_OF(choices)))
        return require_same_size(call->rule, key, -2, value, -2);
    if (dim_holds(call->scope, choices[0]) == NO)
        op_warn_nonconforming(call, "%T and %T should have the same length, though PyTorch does not check it", key,
                              value);
    shape_replace_axis(call->rule, key, -2, tensor_dim(value, -2), key);
    return true;
}

static bool infer_attention(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *query = call->inputs[0], *mask = call->inputs[3];
    struct tensor key = *call->inputs[1], value = *call->inputs[2], scores = {.name = text_of("the scores")};
    if (!require_same_size(rule, query, -1, &key, -1) || !require_value_for_each_key(call, &key, &value) ||
        (attr_bool(&call->attrs, "enable_gqa") &&
         !(share_heads(rule, query, &key) && share_heads(rule, query, &value))))
        return false;
    if (mask && query->dtype && !require_dtype(rule, mask, TYPE(BOOL) | TYPE(FLOAT32) | (dtype_set)1 << query->dtype))
        return rule_hint(rule, "convert %N with .bool()", mask);
    return shape_matmul(rule, query, &key, MATMUL_TRANSPOSE_B, &scores) && require_broadcasts_to(rule, mask, &scores) &&
           shape_matmul(rule, &scores, &value, 0, call->outputs);
}

/* One call of multi_head_attention_forward. Its operands are `[length, batch, width]`, or have no batch axis. */
struct multi_head {
    const struct tensor *query, *key, *value;
    bool batched;
    dim width;
    struct attention_sizes sizes;
};

static bool check_operands(struct op_call *call, struct multi_head *layer)
{
    struct rule *rule = call->rule;
    const struct tensor *query = layer->query, *key = layer->key, *value = layer->value;
    dim heads = attr_dim(&call->attrs, "num_heads");
    if (!require_same_rank(rule, query, key) || !require_same_rank(rule, query, value))
        return false;
    if (!require_size(rule, query, -1, layer->width, "(embed_dim)"))
        return rule_hint(rule, "set embed_dim=%D, to fit %N", tensor_dim(query, -1), query);
    if (!require_at_least(rule, heads, 1, "num_heads") ||
        !require_size_multiple(rule, query, -1, heads, "(num_heads)") || !require_same_size(rule, key, 0, value, 0))
        return false;
    if (layer->batched && !(require_same_size(rule, key, 1, value, 1) &&
                            (torch_tensor(call, "static_k") || require_same_size(rule, query, 1, key, 1))))
        return rule_hint(rule, "axis 1 is read as the batch; if it comes first, set batch_first=True");
    dim size = dim_div(call->scope, layer->width, heads);
    layer->sizes = (struct attention_sizes){
        layer->batched ? query->dims[1] : dim_of(1), heads, query->dims[0], key->dims[0], size, size};
    return true;
}

/* A bias is cut in three for a key and a value of their own, and a piece of one element then broadcasts. */
static bool check_packed_bias(struct op_call *call, const struct tensor *bias, dim width)
{
    dim whole = dim_mul_int(call->scope, width, 3);
    if (!bias || bias->rank != 1 || call->inputs[1] == call->inputs[2])
        return require_shape(call->rule, bias, &whole, 1);
    const struct condition choices[] = {
        {bias->dims[0], REL_EQUAL, whole},
        {bias->dims[0], REL_EQUAL, dim_add_int(call->scope, dim_mul_int(call->scope, width, 2), 1)},
        {bias->dims[0], REL_EQUAL, dim_of(3)}};
    return dim_require_any(call->scope, choices, COUNT_OF(choices)) || require_shape(call->rule, bias, &whole, 1);
}

static bool check_projections(struct op_call *call, const struct multi_head *layer)
{
    static const char *const names[] = {"q_proj_weight", "k_proj_weight", "v_proj_weight"};
    static const char *const options[] = {"embed_dim", "kdim", "vdim"};
    struct rule *rule = call->rule;
    bool separate = attr_bool(&call->attrs, "use_separate_proj_weight");
    dim all_rows = dim_mul_int(call->scope, layer->width, 3);
    for (int i = 0; i < 3; i++) {
        const char *name = separate ? names[i] : "in_proj_weight";
        const struct tensor *x = call->inputs[i], *weight = torch_tensor(call, name);
        if (!weight)
            return rule_fail(rule, FAULT_ARITY, "%s is needed", name);
        if (!torch_require_features(call, x, -1, weight, 1, options[i]) ||
            !require_size(rule, weight, 0, separate ? layer->width : all_rows, "") ||
            !torch_require_layer_dtype(call, x, weight))
            return false;
        add_dense_flops(rule, x, layer->width);
    }
    const struct tensor *bias = torch_tensor(call, "in_proj_bias");
    return check_packed_bias(call, bias, layer->width) && torch_require_layer_dtype(call, layer->query, bias);
}

/* Static keys and values take the place of the projected ones. */
static bool apply_static_keys(struct op_call *call, struct attention_sizes *sizes)
{
    const struct tensor *key = torch_tensor(call, "static_k"), *value = torch_tensor(call, "static_v");
    if (key && value)
        sizes->keys = key->dims[1];
    const dim dims[] = {dim_mul(call->scope, sizes->batch, sizes->heads), sizes->keys, sizes->key_size};
    return require_shape(call->rule, key, dims, 3) && require_shape(call->rule, value, dims, 3);
}

static bool check_masks(struct op_call *call, const struct multi_head *layer)
{
    struct rule *rule = call->rule;
    const struct attention_sizes *sizes = &layer->sizes;
    const struct tensor *mask = torch_tensor(call, "attn_mask"), *padding = torch_tensor(call, "key_padding_mask");
    if (attr_bool(&call->attrs, "is_causal")) {
        if (!mask)
            return rule_fail(rule, FAULT_ARITY, "is_causal is only a hint, and needs attn_mask too");
        /* PyTorch then trusts the hint, and never looks at the mask. */
        if (!padding && !attr_bool(&call->attrs, "need_weights"))
            return true;
    }
    const dim scores[] = {dim_mul(call->scope, sizes->batch, sizes->heads), sizes->queries, sizes->keys};
    const dim keys[] = {sizes->batch, sizes->keys};
    if (mask && !(require_dtype(rule, mask, TYPES_FLOAT | TYPE(BOOL)) &&
                  require_shape(rule, mask, scores + 3 - mask->rank, mask->rank)))
        return false;
    return !padding || (require_dtype(rule, padding, TYPES_FLOAT | TYPE(BOOL)) &&
                        require_shape(rule, padding, keys + !layer->batched, 1 + layer->batched));
}

/* A learnt key and a key of zeros may each be appended. */
static bool append_keys(struct op_call *call, struct multi_head *layer)
{
    const struct tensor *key = torch_tensor(call, "bias_k"), *value = torch_tensor(call, "bias_v");
    if (!key != !value)
        return rule_fail(call->rule, FAULT_ARITY, "bias_k and bias_v must be given together");
    if (key && !(require_same_size(call->rule, key, -1, layer->query, -1) &&
                 require_same_size(call->rule, value, -1, layer->query, -1)))
        return false;
    dim learnt = !key ? dim_of(0) : key->rank == 3 ? key->dims[0] : dim_of(1);
    layer->sizes.keys = dim_add(call->scope, layer->sizes.keys,
                                dim_add_int(call->scope, learnt, attr_bool(&call->attrs, "add_zero_attn")));
    return true;
}

static bool set_weights(struct op_call *call, const struct multi_head *layer)
{
    const struct attention_sizes *sizes = &layer->sizes;
    dim dims[4];
    int rank = 0;
    if (layer->batched)
        dims[rank++] = sizes->batch;
    if (!attr_bool(&call->attrs, "average_attn_weights"))
        dims[rank++] = sizes->heads;
    dims[rank++] = sizes->queries;
    dims[rank++] = sizes->keys;
    if (!op_make_outputs(call, 2))
        return false;
    tensor_set_shape(call->arena, &call->outputs[1], dims, rank);
    return true;
}

static bool infer_multi_head_attention(struct op_call *call)
{
    struct rule *rule = call->rule;
    struct multi_head layer = {call->inputs[0], call->inputs[1], call->inputs[2], call->inputs[0]->rank == 3,
                               attr_dim(&call->attrs, "embed_dim_to_check")};
    const struct tensor *weight = torch_tensor(call, "out_proj_weight");
    if (!check_operands(call, &layer) || !check_projections(call, &layer) || !apply_static_keys(call, &layer.sizes) ||
        !check_masks(call, &layer) || !append_keys(call, &layer) ||
        !torch_require_layer_dtype(call, layer.query, weight) ||
        !shape_matmul(rule, layer.query, weight, MATMUL_TRANSPOSE_B, call->outputs) ||
        !require_stretches_to(rule, torch_tensor(call, "out_proj_bias"), "the result", call->outputs->dims,
                              call->outputs->rank))
        return false;
    add_attention_flops(rule, &layer.sizes);
    return !attr_bool(&call->attrs, "need_weights") || set_weights(call, &layer);
}

static const struct op_def ops[] = {
    {FUNCTIONAL(
         "scaled_dot_product_attention",
         "query:Float@2-, key:Like@2-, value:Like@2-, attn_mask=None, dropout_p:float=0.0, is_causal:bool=False, "
         "scale:float=None, enable_gqa:bool=False",
         infer_attention, "`[*, L, E]`, `[*, S, E]` and `[*, S, V]` give `[*, L, V]`"),
     .record = torch_record_attention},
    {FUNCTIONAL(
         "multi_head_attention_forward",
         "query:Tensor@2-3, key, value, embed_dim_to_check:size, num_heads:size, in_proj_weight:Float@2=None, "
         "in_proj_bias=None, bias_k:Tensor@1-3=None, bias_v:Tensor@1-3=None, add_zero_attn:bool, dropout_p:float, "
         "out_proj_weight:Tensor@2, out_proj_bias=None, training:bool=True, key_padding_mask=None, "
         "need_weights:bool=True, attn_mask:Tensor@2-3=None, use_separate_proj_weight:bool=False, "
         "q_proj_weight:Float@2=None, k_proj_weight:Float@2=None, v_proj_weight:Float@2=None, "
         "static_k:Tensor@3=None, static_v:Tensor@3=None, average_attn_weights:bool=True, is_causal:bool=False",
         infer_multi_head_attention,
         "`[L, N, E]` attends to `[S, N, E]` and keeps its shape; the weights, if asked for, are `[N, L, S]`"),
     .record = torch_record_multi_head_attention},
    {0},
};

const struct op_family torch_attention_family = {"Attention", ops};
