/* Our own attention blocks. They take their parameters in the order that attention.c adds them. Where no option says
 * otherwise, a transformer layer has the dropouts and the activation of PyTorch's, and BERT those of its paper. */
#include "block/attention_memory.h"

#define RATES "dropout|dropout_probability|drop_rate|rate"
#define ATTENTION_RATES "attention_probs_dropout_prob|" RATES
#define HIDDEN_RATES "hidden_dropout_probability|" RATES

static struct attention_layer take_attention(struct block_call *call, const char *head_option, bool bias,
                                             const struct tensor *mask)
{
    dim heads = block_count(call, head_option);
    struct attention_layer layer = {.mask = mask,
                                    .heads = heads,
                                    .key_heads = heads,
                                    .steps_inside = !block_setting_number(call, "batch_first", 1),
                                    .drops = block_drops(call, ATTENTION_RATES, false)};
    layer.query = block_take_affine(call, bias);
    layer.key = block_take_affine(call, bias);
    layer.value = block_take_affine(call, bias);
    layer.output = block_take_affine(call, bias);
    return layer;
}

static bool has_batch_norms(const struct block_call *call)
{
    return attr_choice(&call->options, "norm") == 1;
}

static struct affine take_norm(struct block_call *call)
{
    struct affine norm = block_take_affine(call, true);
    if (has_batch_norms(call))
        block_take_affine(call, true); /* the running statistics */
    return norm;
}

static const struct tensor *record_norm(struct block_call *call, const struct tensor *x)
{
    struct affine norm = take_norm(call);
    if (has_batch_norms(call))
        return tape_norm(block_tape(call), DTYPE_OF_FIRST, x, norm.weight, norm.bias, tensor_dim(x, -1));
    return tape_layer_norm(block_tape(call), x, norm.weight, norm.bias, 1);
}

void record_multi_head_attention(struct block_call *call)
{
    struct attention_layer layer =
        take_attention(call, "head_count", attr_bool(&call->options, "bias"), block_input(call, 3));
    if (attr_find(&call->options, "kv_head_count"))
        layer.key_heads = block_count(call, "kv_head_count");
    const struct tensor *query = block_batch_first(call, call->x);
    const struct tensor *key = block_input(call, 1) ? block_batch_first(call, block_input(call, 1)) : query;
    const struct tensor *value = block_input(call, 2) ? block_batch_first(call, block_input(call, 2)) : key;
    block_return_sequence(call, record_attention_layer(block_tape(call), &layer, query, key, value, NULL));
}

void record_scaled_dot_product_attention(struct block_call *call)
{
    bool is_self = call->inputs.count <= 2;
    const struct tensor *query = block_input(call, is_self ? 0 : 1), *value = block_input(call, is_self ? 0 : 2);
    struct attention_layer layer = take_attention(call, "head_count", true, block_input(call, is_self ? 1 : 3));
    block_return_sequence(call, record_attention_layer(block_tape(call), &layer, query, call->x, value, NULL));
}

void record_feed_forward(struct block_call *call)
{
    struct tape *tape = block_tape(call);
    const struct tensor *x = block_record_dense(call, call->x, true);
    while (call->untaken.count)
        x = block_record_dense(call, tape_activate(tape, block_setting_word(call, "activation", "relu"), x), true);
    tape_return(tape, x, call->made);
}

static struct transformer_layer take_encoder(struct block_call *call, const char *head_option, const char *activation,
                                             const struct tensor *mask)
{
    struct transformer_layer layer = {.self = take_attention(call, head_option, true, mask),
                                      .activation = block_setting_word(call, "activation", activation),
                                      .has_batch_norms = has_batch_norms(call),
                                      .drops = block_drops(call, HIDDEN_RATES, true)};
    layer.self.drops = block_drops(call, ATTENTION_RATES, true);
    layer.self_norm = take_norm(call);
    layer.widen = block_take_affine(call, true);
    layer.narrow = block_take_affine(call, true);
    layer.output_norm = take_norm(call);
    return layer;
}

void record_transformer_encoder(struct block_call *call)
{
    struct transformer_layer layer = take_encoder(call, "head_count", "relu", block_input(call, 1));
    layer.drops_hidden = layer.drops;
    block_return_sequence(call,
                          record_transformer_layer(block_tape(call), &layer, block_batch_first(call, call->x), NULL));
}

void record_transformer_decoder(struct block_call *call)
{
    struct transformer_layer layer = take_encoder(call, "head_count", "relu", block_input(call, 2));
    layer.drops_hidden = layer.drops;
    layer.cross = take_attention(call, "head_count", true, block_input(call, 3));
    layer.cross.drops = layer.self.drops;
    layer.cross_norm = take_norm(call);
    const struct tensor *x = block_batch_first(call, call->x), *memory = block_batch_first(call, block_input(call, 1));
    block_return_sequence(call, record_transformer_layer(block_tape(call), &layer, x, memory));
}

static const struct tensor *record_bert_embeddings(struct block_call *call)
{
    struct tape *tape = block_tape(call);
    const struct tensor *sum = NULL;
    const dim dims[] = {call->x->dims[0], call->x->dims[1], block_count(call, "embedding_size")};
    for (size_t i = 0; i < 3; i++) {
        bool is_position = i == 2;
        const struct tensor *table = block_take_parameter(call), *ids = is_position ? NULL : block_input(call, i);
        const struct tensor *rows =
            tape_make(tape, LIKE_GATHER, TENSORS(table, ids), dims + is_position, 3 - is_position);
        sum = sum ? tape_apply(tape, LIKE_ADD, TENSORS(sum, rows)) : rows;
    }
    return tape_dropout(tape, record_norm(call, sum), block_drops(call, HIDDEN_RATES, true));
}

/* Returns the sequence. */
static const struct tensor *run_bert(struct block_call *call, const struct tensor **pooled)
{
    struct tape *tape = block_tape(call);
    const struct tensor *embedded = record_bert_embeddings(call), *x = embedded, *mask = block_input(call, 2);
    if (mask)
        mask = tape_make(tape, NO_GRADIENT, TENSORS(mask), DIMS(x->dims[0], dim_of(1), x->dims[1], x->dims[1]));
    mask = tape_cast(tape, mask, DTYPE_BOOL);
    for (int64_t i = attr_int(&call->options, "transformer_block_count"); i > 0; i--) {
        struct transformer_layer layer = take_encoder(call, "attention_head_count", "gelu", mask);
        x = record_transformer_layer(tape, &layer, x, NULL);
    }
    tape_let_go(tape, TENSORS(embedded));
    const struct tensor *first =
        tape_view(tape, VIEW_SLICED, x, (const dim[]){x->dims[0], x->dims[2]}, (const int[]){0, 2}, 2);
    *pooled = tape_apply(tape, LIKE_RELU, TENSORS(block_record_dense(call, first, true)));
    return x;
}

void record_bert(struct block_call *call)
{
    const struct tensor *pooled;
    tape_return(block_tape(call), run_bert(call, &pooled), &call->made[0]);
    tape_return(block_tape(call), pooled, &call->made[1]);
}

static void predict_next(struct block_call *call, const struct tensor *pooled)
{
    tape_call(block_tape(call), LIKE_SOFTMAX, TENSORS(block_record_dense(call, pooled, true)), TENSORS(call->made));
}

void record_next_sentence(struct block_call *call)
{
    predict_next(call, call->x);
}

static void predict_masked(struct block_call *call, const struct tensor *sequence, const struct tensor *positions,
                           const struct tensor *table, const struct tensor *out)
{
    struct tape *tape = block_tape(call);
    const struct tensor *x =
        tape_make(tape, LIKE_GATHER, TENSORS(sequence, positions), DIMS(out->dims[0], sequence->dims[2]));
    x = record_norm(call, tape_apply(tape, LIKE_GELU, TENSORS(block_record_dense(call, x, true))));
    tape_call(tape, LIKE_SOFTMAX, TENSORS(tape_linear(tape, x, table, block_take_parameter(call))), TENSORS(out));
}

void record_masked_language_model(struct block_call *call)
{
    predict_masked(call, call->x, block_input(call, 1), block_input(call, 2), call->made);
}

void record_bert_pretraining(struct block_call *call)
{
    const struct tensor *table = call->untaken.items[0], *pooled, *sequence = run_bert(call, &pooled);
    predict_next(call, pooled);
    predict_masked(call, sequence, block_input(call, 3), table, &call->made[1]);
}
