/* Each takes its parameters in the order that its rule adds them. */
#include "block/torch/memory.h"

#include "block/attention_memory.h"

static bool has_biases(const struct block_call *call)
{
    return attr_bool(&call->options, "bias");
}

static struct attention_layer take_projections(struct block_call *call, const char *head_option)
{
    dim heads = block_count(call, head_option);
    struct attention_layer layer = {
        .heads = heads, .key_heads = heads, .steps_inside = true, .drops = block_drops(call, "dropout", true)};
    layer.query.weight = block_take_parameter(call);
    layer.is_packed = !text_is(layer.query.weight->name, "q_proj_weight");
    if (!layer.is_packed) {
        layer.key.weight = block_take_parameter(call);
        layer.value.weight = block_take_parameter(call);
    }
    if (has_biases(call))
        layer.query.bias = layer.key.bias = layer.value.bias = block_take_parameter(call);
    return layer;
}

/* The arguments are places among the inputs. Two masks are added up to one for each head. */
static void set_mask(struct block_call *call, struct attention_layer *layer, size_t mask_index, size_t padding_index)
{
    const struct tensor *mask = block_input(call, mask_index), *padding = block_input(call, padding_index);
    layer->mask = mask ? mask : padding;
    if (!mask || !padding)
        return;
    dim batch = padding->rank == 2 ? padding->dims[0] : dim_of(1);
    layer->mask = tape_tensor(block_tape(call), call->x->dtype,
                              DIMS(batch, layer->heads, tensor_dim(mask, -2), tensor_dim(mask, -1)));
    tape_call(block_tape(call), LIKE_ADD, TENSORS(mask, padding), TENSORS(layer->mask));
}

void nn_record_multihead_attention(struct block_call *call)
{
    struct tape *tape = block_tape(call);
    struct attention_layer layer = take_projections(call, "num_heads");
    const struct tensor *parts[3], *weights;
    for (size_t i = 0; i < 3; i++) {
        const struct tensor *x = block_input(call, i);
        bool is_new = !i || (x && x->id != (block_input(call, i - 1) ? block_input(call, i - 1) : call->x)->id);
        parts[i] = is_new ? block_batch_first(call, x) : parts[i - 1];
    }
    for (size_t i = 1; i < 3 && attr_bool(&call->options, "add_bias_kv"); i++)
        parts[i] =
            tape_make(tape, KEEPS_NOTHING, TENSORS(parts[i], block_take_parameter(call)),
                      DIMS(parts[i]->dims[0], dim_add_int(call->scope, parts[i]->dims[1], 1), parts[i]->dims[2]));
    layer.output = block_take_affine(call, has_biases(call));
    layer.is_unfused = call->outputs.count == 2;
    set_mask(call, &layer, 4, 3);
    block_return_sequence(call, record_attention_layer(tape, &layer, parts[0], parts[1], parts[2], &weights));
    if (layer.is_unfused && attr_bool(&call->options, "average_attn_weights"))
        tape_call(tape, LIKE_MEAN, TENSORS(weights), TENSORS(&call->made[1]));
    else if (layer.is_unfused)
        tape_return(tape, weights, &call->made[1]);
}

static struct attention_layer take_attention(struct block_call *call, size_t mask_index, size_t padding_index)
{
    struct attention_layer layer = take_projections(call, "nhead");
    layer.output = block_take_affine(call, has_biases(call));
    set_mask(call, &layer, mask_index, padding_index);
    return layer;
}

/* `mask` and `padding` are the places of the self-attention's masks. Those for a memory follow each. */
static const struct tensor *run_layer(struct block_call *call, const struct tensor *x, const struct tensor *memory,
                                      size_t mask, size_t padding)
{
    bool bias = has_biases(call), drops = block_drops(call, "dropout", true);
    struct transformer_layer layer = {.self = take_attention(call, mask, padding),
                                      .activation = block_setting_word(call, "activation", "relu"),
                                      .norm_first = block_setting_number(call, "norm_first", 0),
                                      .drops = drops,
                                      .drops_hidden = drops};
    if (memory)
        layer.cross = take_attention(call, mask + 1, padding + 1);
    layer.widen = block_take_affine(call, bias);
    layer.narrow = block_take_affine(call, bias);
    layer.self_norm = block_take_affine(call, bias);
    if (memory)
        layer.cross_norm = block_take_affine(call, bias);
    layer.output_norm = block_take_affine(call, bias);
    return record_transformer_layer(block_tape(call), &layer, x, memory);
}

void nn_record_encoder_layer(struct block_call *call)
{
    block_return_sequence(call, run_layer(call, block_batch_first(call, call->x), NULL, 1, 2));
}

void nn_record_decoder_layer(struct block_call *call)
{
    const struct tensor *x = block_batch_first(call, call->x), *memory = block_batch_first(call, block_input(call, 1));
    block_return_sequence(call, run_layer(call, x, memory, 2, 4));
}

static const struct tensor *run_stack(struct block_call *call, const char *depth_option, const struct tensor *x,
                                      const struct tensor *memory, size_t mask, size_t padding)
{
    x = block_batch_first(call, x);
    for (int64_t i = attr_int(&call->options, depth_option); i > 0; i--)
        x = run_layer(call, x, memory, mask, padding);
    struct affine norm = block_take_affine(call, has_biases(call));
    return tape_layer_norm(block_tape(call), x, norm.weight, norm.bias, 1);
}

void nn_record_transformer(struct block_call *call)
{
    const struct tensor *memory = run_stack(call, "num_encoder_layers", call->x, NULL, 2, 5);
    block_return_sequence(call, run_stack(call, "num_decoder_layers", block_input(call, 1), memory, 3, 6));
}

void nn_record_cell(struct block_call *call)
{
    block_record(call, KEEPS_INPUTS | KEEPS_OUTPUT | AUTOCAST_LOW);
    tape_add_cell(block_tape(call), call->type->variant, call->made);
}

/* It notes which bag each id is in. */
void nn_record_embedding_bag(struct block_call *call)
{
    block_record(call, KEEPS_INPUTS | (text_is(attr_string(&call->options, "mode"), "max") ? KEEPS_POSITIONS : 0));
    tape_keep_new(block_tape(call), tensor_element_count(call->scope, call->x), DTYPE_INT64);
}

/* Each pass fills a table with two entries for each step and label. A flat list may hold the labels of one sequence. */
void nn_record_ctc(struct block_call *call)
{
    const struct tensor *x = call->x;
    dim labels = dim_add_int(call->scope, dim_mul_int(call->scope, tensor_dim(block_input(call, 1), -1), 2), 1);
    block_record(call, KEEPS_INPUTS | AUTOCAST_FLOAT32 | BACKWARD_SCRATCH);
    dim table = dim_mul(call->scope, dim_product(call->scope, x->dims, (size_t)x->rank - 1), labels);
    bool is_trained = tape_needs_gradient(block_tape(call), x);
    tape_add_inner(block_tape(call), (struct inner_counts){1, !is_trained, 1}, table);
}
