/* The calls of one attention and of one transformer layer, whoever's parameters they have. */
#include "block/attention_memory.h"

struct affine block_take_affine(struct block_call *call, bool bias)
{
    const struct tensor *weight = block_take_parameter(call);
    return (struct affine){weight, bias ? block_take_parameter(call) : NULL};
}

static const struct tensor *project(struct tape *tape, const struct attention_layer *layer, struct affine dense,
                                    const struct tensor *x)
{
    if (!layer->steps_inside)
        return tape_linear(tape, x, dense.weight, dense.bias);
    return tape_transpose(tape, tape_linear(tape, tape_transpose(tape, x, 0, 1), dense.weight, dense.bias), 0, 1);
}

/* One product makes all three, which are then copied apart. Each is a slice, and so has a gradient as large as all. */
static void project_together(struct tape *tape, const struct attention_layer *layer, const struct tensor **parts)
{
    const dim *dims = parts[0]->dims;
    const struct tensor *all = tape_make(tape, PASSES_GRADIENT, TENSORS(project(tape, layer, layer->query, parts[0])),
                                         DIMS(dim_of(3), dims[0], dims[1], dims[2]));
    for (int i = 0; i < 3; i++)
        parts[i] = tape_view(tape, VIEW_SLICED, all, dims, (const int[]){1, 2, 3}, 3);
}

static void project_apart(struct tape *tape, const struct attention_layer *layer, const struct tensor **parts)
{
    struct affine denses[] = {layer->query, layer->key, layer->value};
    dim width = parts[0]->dims[2];
    for (int i = 0; i < 3; i++) {
        if (layer->is_packed)
            denses[i] = (struct affine){tape_make(tape, VIEW_SLICED, TENSORS(layer->query.weight), DIMS(width, width)),
                                        layer->query.bias};
        parts[i] = project(tape, layer, denses[i], parts[i]);
    }
}

const struct tensor *record_attention_layer(struct tape *tape, const struct attention_layer *layer,
                                            const struct tensor *query, const struct tensor *key,
                                            const struct tensor *value, const struct tensor **weights)
{
    const struct tensor *parts[] = {query, key, value};
    (layer->is_packed && query == key && key == value ? project_together : project_apart)(tape, layer, parts);
    struct attention_call attention = {.mask = layer->mask, .drops = layer->drops, .is_unfused = layer->is_unfused};
    attention.query = tape_split_heads(tape, parts[0], layer->heads);
    attention.key = tape_repeat_heads(tape, tape_split_heads(tape, parts[1], layer->key_heads), layer->heads);
    attention.value = tape_repeat_heads(tape, tape_split_heads(tape, parts[2], layer->key_heads), layer->heads);
    return project(tape, layer, layer->output, tape_join_heads(tape, tape_attention(tape, attention, weights)));
}

static const struct tensor *normalize(struct tape *tape, const struct transformer_layer *layer, struct affine norm,
                                      const struct tensor *x)
{
    if (layer->has_batch_norms)
        return tape_norm(tape, DTYPE_OF_FIRST, x, norm.weight, norm.bias, tensor_dim(x, -1));
    return tape_layer_norm(tape, x, norm.weight, norm.bias, 1);
}

static const struct tensor *open_branch(struct tape *tape, const struct transformer_layer *layer, struct affine norm,
                                        const struct tensor *x)
{
    return layer->norm_first ? normalize(tape, layer, norm, x) : x;
}

static const struct tensor *close_branch(struct tape *tape, const struct transformer_layer *layer, struct affine norm,
                                         const struct tensor *x, const struct tensor *branch)
{
    x = tape_apply(tape, LIKE_ADD, TENSORS(x, tape_dropout(tape, branch, layer->drops)));
    return layer->norm_first ? x : normalize(tape, layer, norm, x);
}

const struct tensor *record_transformer_layer(struct tape *tape, const struct transformer_layer *layer,
                                              const struct tensor *x, const struct tensor *memory)
{
    const struct tensor *input = x, *y = open_branch(tape, layer, layer->self_norm, x);
    x = close_branch(tape, layer, layer->self_norm, x, record_attention_layer(tape, &layer->self, y, y, y, NULL));
    if (memory) {
        y = open_branch(tape, layer, layer->cross_norm, x);
        y = record_attention_layer(tape, &layer->cross, y, memory, memory, NULL);
        x = close_branch(tape, layer, layer->cross_norm, x, y);
    }
    y = tape_linear(tape, open_branch(tape, layer, layer->output_norm, x), layer->widen.weight, layer->widen.bias);
    y = tape_dropout(tape, tape_activate(tape, layer->activation, y), layer->drops_hidden);
    y = tape_linear(tape, y, layer->narrow.weight, layer->narrow.bias);
    x = close_branch(tape, layer, layer->output_norm, x, y);
    tape_let_go(tape, TENSORS(input));
    return x;
}

static bool has_steps_first(const struct block_call *call)
{
    return !block_setting_number(call, "batch_first", 1);
}

const struct tensor *block_batch_first(struct block_call *call, const struct tensor *x)
{
    if (x && x->rank == 2)
        return tape_reshape(block_tape(call), x, DIMS(dim_of(1), x->dims[0], x->dims[1]));
    return x && has_steps_first(call) ? tape_transpose(block_tape(call), x, 0, 1) : x;
}

void block_return_sequence(struct block_call *call, const struct tensor *x)
{
    struct tape *tape = block_tape(call);
    tape_return(tape, call->made->rank == 3 && has_steps_first(call) ? tape_transpose(tape, x, 0, 1) : x, call->made);
}
