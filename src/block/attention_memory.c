/* The inner tensors of the attention blocks. The parts come in the order that attention.c adds their parameters. */
#include "block/attention_memory.h"

#include "block/memory.h"

static const struct tensor *record_norm(struct block_call *call, const struct tensor *x)
{
    const struct tensor *scale = block_take_parameter(call), *shift = block_take_parameter(call);
    if (attr_choice(&call->options, "norm") != 1)
        return tape_layer_norm(block_tape(call), x, scale, shift, 1);
    block_take_parameter(call);
    block_take_parameter(call);
    return tape_norm(block_tape(call), DTYPE_OF_FIRST, x, scale, shift, tensor_dim(x, -1));
}

/* norm(x + dropout(branch)) */
static const struct tensor *close_branch(struct block_call *call, const struct tensor *x, const struct tensor *branch)
{
    struct tape *tape = block_tape(call);
    branch = tape_dropout(tape, branch, tape_is_training(tape));
    return record_norm(call, tape_apply(tape, ELEMENTWISE_OP | PASSES_GRADIENT, TENSORS(branch, x)));
}

static const struct tensor *record_self_attention(struct block_call *call, const struct tensor *x,
                                                  const struct tensor *mask, dim heads)
{
    struct tape *tape = block_tape(call);
    struct attention_call attention = {.mask = mask, .drops = tape_is_training(tape)};
    attention.query = tape_split_heads(tape, block_record_dense(call, x, true), heads);
    attention.key = tape_split_heads(tape, block_record_dense(call, x, true), heads);
    attention.value = tape_split_heads(tape, block_record_dense(call, x, true), heads);
    return block_record_dense(call, tape_join_heads(tape, tape_attention(tape, attention, NULL)), true);
}

static const struct tensor *record_encoder(struct block_call *call, const struct tensor *x, const struct tensor *mask,
                                           dim heads, memory_use activation)
{
    x = close_branch(call, x, record_self_attention(call, x, mask, heads));
    const struct tensor *hidden = block_record_dense(call, x, true);
    hidden = tape_apply(block_tape(call), ELEMENTWISE_OP | activation, TENSORS(hidden));
    return close_branch(call, x, block_record_dense(call, hidden, true));
}

static const struct tensor *record_bert_embeddings(struct block_call *call, const struct tensor *sequence)
{
    struct tape *tape = block_tape(call);
    const struct tensor *sum = NULL;
    for (size_t i = 0; i < 3; i++) {
        const struct tensor *table = block_take_parameter(call);
        const struct tensor *rows = tape_make(tape, KEEPS_INDICES, TENSORS(table, i < 2 ? block_input(call, i) : NULL),
                                              sequence->dims + (i == 2), 3 - (i == 2));
        sum = sum ? tape_apply(tape, ELEMENTWISE_OP | PASSES_GRADIENT, TENSORS(sum, rows)) : rows;
    }
    return tape_dropout(tape, record_norm(call, sum), tape_is_training(tape));
}

void record_bert(struct block_call *call)
{
    struct tape *tape = block_tape(call);
    const struct tensor *x = record_bert_embeddings(call, &call->made[0]), *mask = block_input(call, 2);
    if (mask)
        mask = tape_reshape(tape, mask, DIMS(mask->dims[0], dim_of(1), dim_of(1), mask->dims[1]));
    for (int64_t layer = attr_int(&call->options, "transformer_block_count"); layer > 0; layer--)
        x = record_encoder(call, x, mask, block_count(call, "attention_head_count"), KEEPS_INPUT);
    tape_return(tape, x, &call->made[0]);
    const struct tensor *first = tape_view(tape, VIEW_SLICED, x, call->made[1].dims, (const int[]){0, 2}, 2);
    tape_call(tape, ELEMENTWISE_OP | KEEPS_OUTPUT, TENSORS(block_record_dense(call, first, true)),
              TENSORS(&call->made[1]));
}
