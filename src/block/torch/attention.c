/* torch.nn's attention and transformers. Their masks, packed weights and unbatched inputs are not those of ours. */
#include "block/torch/nn.h"
#include "block/visit.h"
#include "shape/flops.h"

enum { LAYER_WORK = 100 };

/* The masks may be NULL. */
struct attention {
    const struct tensor *query, *key, *value, *mask, *padding_mask;
};

/* Adds "PART." to the names of parameters, and returns the prefix to go back to. */
static struct text enter(struct block_call *call, const char *part)
{
    struct text outer = call->prefix;
    call->prefix = rule_format(call->rule, "%t%s.", outer, part);
    return outer;
}

static void add_linear(struct block_call *call, const char *part, const struct tensor *x, dim units, struct tensor *out)
{
    struct text outer = enter(call, part);
    block_dense(call, x, tensor_dim(x, -1), units, attr_bool(&call->options, "bias"), out);
    call->prefix = outer;
}

static void add_norm(struct block_call *call, const char *part, dim width)
{
    struct text outer = enter(call, part);
    block_add_weight(call, "weight", &width, 1);
    if (attr_bool(&call->options, "bias"))
        block_add_weight(call, "bias", &width, 1);
    call->prefix = outer;
}

static bool check_masks(struct block_call *call, const struct attention *a, const struct attention_sizes *sizes)
{
    const dim scores[] = {dim_mul(call->scope, sizes->batch, sizes->heads), sizes->queries, sizes->keys};
    const dim keys[] = {sizes->batch, sizes->keys};
    int mask_rank = a->mask && a->mask->rank == 3 ? 3 : 2, padding_rank = a->query->rank - 1;
    return require_shape(call->rule, a->mask, scores + 3 - mask_rank, mask_rank) &&
           require_shape(call->rule, a->padding_mask, keys + 2 - padding_rank, padding_rank);
}

static bool measure(struct block_call *call, const struct attention *a, const char *head_option,
                    struct attention_sizes *sizes)
{
    struct rule *rule = call->rule;
    bool batched = a->query->rank == 3;
    int steps = batched && attr_bool(&call->options, "batch_first"), batch = 1 - steps;
    if (!require_same_rank(rule, a->query, a->key) || !require_same_rank(rule, a->key, a->value) ||
        !require_same_size(rule, a->key, steps, a->value, steps))
        return false;
    if (batched && !(require_same_size(rule, a->query, batch, a->key, batch) &&
                     require_same_size(rule, a->key, batch, a->value, batch)))
        return !steps && (need_option(rule, "batch_first", "true") || need_doubt(rule, -150));
    dim heads = block_count(call, head_option);
    if (!require_size_multiple(rule, a->query, a->query->rank - 1, heads, ""))
        return block_blame(call, head_option);
    dim head_size = dim_div(call->scope, tensor_dim(a->query, -1), heads);
    *sizes = (struct attention_sizes){batched ? a->query->dims[batch] : dim_of(1),
                                      heads,
                                      a->query->dims[steps],
                                      a->key->dims[steps],
                                      head_size,
                                      head_size};
    return check_masks(call, a, sizes);
}

static void add_projections(struct block_call *call, const struct attention *a, bool packed)
{
    static const char *const names[] = {"q_proj_weight", "k_proj_weight", "v_proj_weight"};
    const struct tensor *parts[] = {a->query, a->key, a->value};
    dim width = tensor_dim(a->query, -1), rows = dim_mul_int(call->scope, width, 3);
    if (packed)
        block_add_weight(call, "in_proj_weight", DIMS(rows, width));
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (!packed)
            block_add_weight(call, names[i], DIMS(width, tensor_dim(parts[i], -1)));
        add_dense_flops(call->rule, parts[i], width);
    }
    if (attr_bool(&call->options, "bias"))
        block_add_weight(call, "in_proj_bias", &rows, 1);
}

/* x is as wide as `option` says, or else as the query. */
static bool check_width(struct block_call *call, const char *option, const struct tensor *x)
{
    if (attr_find(&call->options, option))
        return nn_check_size(call, option, x, -1);
    return require_same_size(call->rule, call->x, -1, x, -1) ||
           need_option(call->rule, option, "%D", tensor_dim(x, -1));
}

static bool infer_multihead_attention(struct block_call *call)
{
    const struct attrs *options = &call->options;
    const struct tensor *query = call->x, *key = block_input(call, 1) ? block_input(call, 1) : query;
    struct attention a = {query, key, block_input(call, 2) ? block_input(call, 2) : key, block_input(call, 4),
                          block_input(call, 3)};
    struct attention_sizes sizes;
    if (!nn_check_size(call, "embed_dim", query, -1) || !check_width(call, "kdim", key) ||
        !check_width(call, "vdim", a.value) || !measure(call, &a, "num_heads", &sizes))
        return false;
    dim width = tensor_dim(query, -1);
    add_projections(call, &a,
                    dim_equal(call->scope, width, tensor_dim(key, -1)) == YES &&
                        dim_equal(call->scope, width, tensor_dim(a.value, -1)) == YES);
    bool learns_key = attr_bool(options, "add_bias_kv");
    for (int i = 0; learns_key && i < 2; i++)
        block_add_weight(call, i ? "bias_v" : "bias_k", DIMS(dim_of(1), dim_of(1), width));
    add_linear(call, "out_proj", query, width, NULL);
    sizes.keys = dim_add_int(call->scope, sizes.keys, learns_key + attr_bool(options, "add_zero_attn"));
    add_attention_flops(call->rule, &sizes);

    struct tensor *outputs = block_new_outputs(call, attr_bool(options, "need_weights") ? 2 : 1);
    tensor_share_shape(outputs, query);
    dim weights[4];
    int rank = 0;
    if (query->rank == 3)
        weights[rank++] = sizes.batch;
    if (!attr_bool(options, "average_attn_weights"))
        weights[rank++] = sizes.heads;
    weights[rank++] = sizes.queries;
    weights[rank++] = sizes.keys;
    if (call->outputs.count == 2)
        tensor_set_shape(call->arena, &outputs[1], weights, rank);
    return true;
}

static bool add_attention(struct block_call *call, const char *part, const struct attention *a)
{
    struct attention_sizes sizes;
    if (!nn_check_size(call, "d_model", a->query, -1) || !require_same_size(call->rule, a->query, -1, a->key, -1) ||
        !measure(call, a, "nhead", &sizes))
        return false;
    struct text outer = enter(call, part);
    add_projections(call, a, true);
    add_linear(call, "out_proj", a->query, tensor_dim(a->query, -1), NULL);
    add_attention_flops(call->rule, &sizes);
    call->prefix = outer;
    return true;
}

/* `cross` is NULL in an encoder. */
static bool add_layer(struct block_call *call, const struct attention *self, const struct attention *cross)
{
    if (!add_attention(call, "self_attn", self) || (cross && !add_attention(call, "multihead_attn", cross)))
        return false;
    dim width = tensor_dim(self->query, -1);
    struct tensor hidden = {0};
    add_linear(call, "linear1", self->query, block_count(call, "dim_feedforward"), &hidden);
    add_linear(call, "linear2", &hidden, width, NULL);
    add_norm(call, "norm1", width);
    add_norm(call, "norm2", width);
    if (cross)
        add_norm(call, "norm3", width);
    return true;
}

/* Of one input on another, or on itself. The arguments are places among the inputs. */
static struct attention attention_of(const struct block_call *call, size_t query, size_t key, size_t mask,
                                     size_t padding_mask)
{
    return (struct attention){call->inputs.items[query], call->inputs.items[key], call->inputs.items[key],
                              block_input(call, mask), block_input(call, padding_mask)};
}

static bool infer_encoder_layer(struct block_call *call)
{
    struct attention self = attention_of(call, 0, 0, 1, 2);
    return add_layer(call, &self, NULL) && block_return_same_shape(call);
}

static bool infer_decoder_layer(struct block_call *call)
{
    struct attention self = attention_of(call, 0, 0, 2, 4), cross = attention_of(call, 0, 1, 3, 5);
    return add_layer(call, &self, &cross) && block_return_same_shape(call);
}

static bool add_stack(struct block_call *call, const char *part, const char *depth_option, const struct attention *self,
                      const struct attention *cross)
{
    int64_t depth = attr_int(&call->options, depth_option);
    for (int64_t i = 0; i < depth; i++) {
        guard_spend(call->arena->guard, LAYER_WORK);
        call->prefix = rule_format(call->rule, "%s.layers.%L.", part, i);
        if (!add_layer(call, self, cross))
            return false;
    }
    call->prefix = rule_format(call->rule, "%s.", part);
    add_norm(call, "norm", tensor_dim(self->query, -1));
    return true;
}

static bool infer_transformer(struct block_call *call)
{
    struct attention source = attention_of(call, 0, 0, 2, 5), target = attention_of(call, 1, 1, 3, 6);
    struct attention cross = attention_of(call, 1, 0, 4, 7);
    if (!attr_find(&call->options, "d_model"))
        block_override_int(call, "d_model", attr_int(&call->options, "d_model"));
    return add_stack(call, "encoder", "num_encoder_layers", &source, NULL) &&
           add_stack(call, "decoder", "num_decoder_layers", &target, &cross) &&
           block_return(call, target.query->dims, target.query->rank);
}

/* Each copy of the layer gets the result of the one before, and the other inputs as they are. */
static bool infer_stack(struct block_call *call)
{
    if (attr_find(&call->written, "norm"))
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "%O cannot be given here", "norm") ||
               rule_note(call->rule, "make the norm the next block of an nn.Sequential");
    call->outputs = (struct tensor_list){call->inputs.items, 1};
    for (size_t i = 0; i < call->block->copies && call->outputs.count; i++) {
        const struct tensor **inputs = arena_copy(call->arena, call->inputs.items, call->inputs.count * sizeof *inputs);
        inputs[0] = call->outputs.items[0];
        struct step *layer = tree_child(call->walk, call->step, i);
        tree_visit(call->walk, layer, (struct tensor_list){inputs, call->inputs.count});
        if (!call_absorb(call, layer))
            return false;
        call->outputs = layer->outputs;
    }
    return call->outputs.count || rule_fail(call->rule, FAULT_ARITY, "its layer returns nothing");
}

#define SEQUENCE(name, flags) ROW(name, TYPES_FLOAT, PORT_SAME | (flags), RANKS(2, 3))
#define MASK(name) ROW(name, TYPES_FLOAT | TYPE(BOOL), PORT_OPTIONAL | PORT_ANY_RANK)
#define ENCODER_INPUTS(flags) INPUTS(SEQUENCE("src", flags), MASK("src_mask"), MASK("src_key_padding_mask"))
#define DECODER_INPUTS(flags)                                                                                          \
    INPUTS(SEQUENCE("tgt", flags), SEQUENCE("memory", flags), MASK("tgt_mask"), MASK("memory_mask"),                   \
           MASK("tgt_key_padding_mask"), MASK("memory_key_padding_mask"))
#define SIZE(name, usual) ROW(name, ATTR_INT, AT_LEAST(1), DEFAULT(usual))
#define LAYER_OPTIONS                                                                                                  \
    SIZE("dim_feedforward", 2048), INERT_REAL("dropout", 0.1), INERT("activation", ATTR_STRING, DEFAULT_WORD("relu")), \
        INERT_REAL("layer_norm_eps", 1e-5), FLAG("batch_first", false), INERT_BOOL("norm_first", false),               \
        FLAG("bias", true), FACTORY_OPTIONS
#define STACK_OPTIONS(layer)                                                                                           \
    ROW(layer, ATTR_BLOCK, .required = true, .means = "block"), COUNT_MEANING("num_layers", "times"),                  \
        ROW("norm", ATTR_ANY, .summary = "Only null: a last norm is a block of its own, after this one")

static const struct attr_def layer[] = {SIZE_CHECK("d_model"), COUNT_OPTION("nhead"), LAYER_OPTIONS, {0}};

static const struct block_type types[] = {
    {"nn.MultiheadAttention", infer_multihead_attention,
     "Attends from `[T, N, E]` or `[T, E]` to a key and a value, or to itself; returns that shape, and the weights",
     "`in_proj_weight` or `q_proj_weight` and its like, `in_proj_bias`, `bias_k`, `bias_v`, `out_proj.*`",
     INPUTS(SEQUENCE("query", 0), SEQUENCE("key", PORT_OPTIONAL), SEQUENCE("value", PORT_OPTIONAL),
            MASK("key_padding_mask"), MASK("attn_mask")),
     ATTRS(SIZE_CHECK("embed_dim"), COUNT_OPTION("num_heads"), INERT_REAL("dropout", 0), FLAG("bias", true),
           FLAG("add_bias_kv", false), FLAG("add_zero_attn", false), SIZE_CHECK("kdim"), SIZE_CHECK("vdim"),
           FLAG("batch_first", false), FLAG("need_weights", true), FLAG("average_attn_weights", true), FACTORY_OPTIONS),
     .multiplies = true, .record = nn_record_multihead_attention},
    {"nn.TransformerEncoderLayer", infer_encoder_layer, "Self-attention and a feed-forward pair; the shape is kept",
     "`self_attn.*`, `linear1.*`, `linear2.*`, `norm1.*`, `norm2.*`", ENCODER_INPUTS(0), layer, .multiplies = true,
     .record = nn_record_encoder_layer},
    {"nn.TransformerDecoderLayer", infer_decoder_layer, "An encoder layer that also attends to a memory",
     "an encoder layer's, `multihead_attn.*` and `norm3.*`", DECODER_INPUTS(0), layer, .multiplies = true,
     .record = nn_record_decoder_layer},
    {"nn.TransformerEncoder", infer_stack, "Chains `num_layers` copies of the block `encoder_layer`", .base = "repeat",
     ENCODER_INPUTS(PORT_ANY_RANK),
     ATTRS(STACK_OPTIONS("encoder_layer"), INERT_BOOL("enable_nested_tensor", true), INERT_BOOL("mask_check", true))},
    {"nn.TransformerDecoder", infer_stack, "Chains `num_layers` copies of the block `decoder_layer` over one memory",
     .base = "repeat", DECODER_INPUTS(PORT_ANY_RANK), ATTRS(STACK_OPTIONS("decoder_layer"))},
    {"nn.Transformer", infer_transformer, "Encodes `src` and decodes `tgt`, whose shape it returns",
     "`encoder.layers.0.*` and so on, `encoder.norm.*`, and the decoder's likewise",
     INPUTS(SEQUENCE("src", 0), SEQUENCE("tgt", 0), MASK("src_mask"), MASK("tgt_mask"), MASK("memory_mask"),
            MASK("src_key_padding_mask"), MASK("tgt_key_padding_mask"), MASK("memory_key_padding_mask")),
     ATTRS(SIZE("d_model", 512), SIZE("nhead", 8), SIZE("num_encoder_layers", 6), SIZE("num_decoder_layers", 6),
           LAYER_OPTIONS),
     .multiplies = true, .depth_option = "num_decoder_layers", .nodes_per_layer = 16, .record = nn_record_transformer},
    {0},
};

const struct block_family torch_attention_blocks = {"torch.nn: attention and transformers", types, DIALECT_TORCH};
