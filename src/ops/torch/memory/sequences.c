/* Attention and recurrent layers. */
#include "memory/composite.h"
#include "ops/torch/torch.h"

static bool has_dropout(struct op_call *call, const char *name)
{
    double chance = 1;
    value_to_real(attr_find(&call->attrs, name), &chance);
    return chance > 0;
}

void torch_record_attention(struct op_call *call)
{
    struct tape *tape = op_tape(call);
    const struct tensor *out = call->outputs, *query = call->inputs[0];
    /* The batch axes may broadcast. */
    struct tensor whole = {0};
    shape_replace_axis(call->rule, out, -1, tensor_dim(query, -1), &whole);
    query = tape_make(tape, VIEW_EXPANDED, TENSORS(query), whole.dims, whole.rank);
    struct attention_call attention = {query, call->inputs[1], call->inputs[2], call->inputs[3],
                                       has_dropout(call, "dropout_p")};
    tape_return(tape, tape_attention(tape, attention, NULL), out);
}

/* `[length, batch, width]`, or the same with no batch axis, as `[batch, heads, length, size]`. */
static const struct tensor *by_head(struct op_call *call, const struct tensor *x)
{
    dim heads = attr_dim(&call->attrs, "num_heads"), size = dim_div(call->scope, tensor_dim(x, -1), heads);
    dim length = x->dims[0], batch = x->rank == 3 ? x->dims[1] : dim_of(1);
    x = tape_reshape(op_tape(call), x, DIMS(length, batch, heads, size));
    return tape_view(op_tape(call), VIEW_PERMUTED, x, (const dim[]){batch, heads, length, size},
                     (const int[]){1, 2, 0, 3}, 4);
}

/* Inputs that are one tensor are projected together, and the result is then copied to part it. */
static void project_packed(struct op_call *call, const struct tensor **projected)
{
    struct tape *tape = op_tape(call);
    const struct tensor *weight = torch_tensor(call, "in_proj_weight"), *bias = torch_tensor(call, "in_proj_bias");
    dim width = tensor_dim(call->inputs[0], -1);
    for (int end = 3, first; end > 0; end = first) {
        const struct tensor *x = call->inputs[end - 1], *parts[3];
        for (first = end - 1; first > 0 && end == 3 && tape_is_same(tape, call->inputs[first - 1], x);)
            first--;
        size_t count = (size_t)(end - first);
        const struct tensor *rows =
            count == 3 ? weight
                       : tape_make(tape, VIEW_SLICED, TENSORS(weight),
                                   DIMS(dim_mul_int(call->scope, width, (int64_t)count), weight->dims[1]));
        const struct tensor *all = tape_linear(tape, x, rows, bias);
        for (size_t i = 0; i < count; i++)
            projected[(size_t)first + i] = parts[i] = count == 1 ? all : tape_tensor(tape, x->dtype, x->dims, x->rank);
        if (count > 1)
            tape_call(tape, BACKWARD_SCRATCH, TENSORS(all), (struct tensor_list){parts, count});
    }
}

static void project(struct op_call *call, const struct tensor **projected)
{
    static const char *const names[] = {"q_proj_weight", "k_proj_weight", "v_proj_weight"};
    if (!attr_bool(&call->attrs, "use_separate_proj_weight")) {
        project_packed(call, projected);
        return;
    }
    for (int i = 0; i < 3; i++)
        projected[i] = tape_linear(op_tape(call), call->inputs[i], torch_tensor(call, names[i]),
                                   torch_tensor(call, "in_proj_bias"));
}

/* A learnt row, or one of zeros, is appended to the keys and the values. Static ones take their place. */
static const struct tensor *finished_keys(struct op_call *call, const struct tensor *x, const char *bias_name,
                                          const char *static_name)
{
    struct tape *tape = op_tape(call);
    const struct tensor *bias = torch_tensor(call, bias_name), *fixed = torch_tensor(call, static_name);
    x = by_head(call, x);
    if (fixed)
        x = tape_reshape(tape, fixed, DIMS(x->dims[0], x->dims[1], fixed->dims[1], x->dims[3]));
    int added = (bias != NULL) + attr_bool(&call->attrs, "add_zero_attn");
    if (!added)
        return x;
    return tape_make(tape, KEEPS_NOTHING, TENSORS(x, bias),
                     DIMS(x->dims[0], x->dims[1], dim_add_int(call->scope, x->dims[2], added), x->dims[3]));
}

/* The mask of padding is repeated for each head, and the other is added to it. */
static const struct tensor *merged_masks(struct op_call *call, const struct attention_call *attention)
{
    struct tape *tape = op_tape(call);
    const struct tensor *mask = torch_tensor(call, "attn_mask"), *padding = torch_tensor(call, "key_padding_mask");
    const dim *dims = attention->query->dims;
    if (!padding)
        return attr_bool(&call->attrs, "is_causal") && !attention->is_unfused ? NULL : mask;
    const struct tensor *merged =
        tape_tensor(tape, tape_dtype(tape, call->inputs[0]),
                    DIMS(dims[0], dims[1], mask ? dims[2] : dim_of(1), attention->key->dims[2]));
    tape_call(tape, DTYPE_AS_DECLARED, TENSORS(padding, mask), TENSORS(merged));
    return merged;
}

void torch_record_multi_head_attention(struct op_call *call)
{
    struct tape *tape = op_tape(call);
    const struct tensor *projected[3], *weights = NULL, *query = call->inputs[0];
    project(call, projected);
    struct attention_call attention = {by_head(call, projected[0]),
                                       .drops = attr_bool(&call->attrs, "training") && has_dropout(call, "dropout_p"),
                                       .is_unfused = attr_bool(&call->attrs, "need_weights")};
    attention.key = finished_keys(call, projected[1], "bias_k", "static_k");
    attention.value = finished_keys(call, projected[2], "bias_v", "static_v");
    attention.mask = merged_masks(call, &attention);
    const struct tensor *mixed = tape_attention(tape, attention, &weights);
    const dim *dims = mixed->dims;
    mixed = tape_view(tape, VIEW_PERMUTED, mixed, (const dim[]){dims[2], dims[0], dims[1], dims[3]},
                      (const int[]){2, 0, 1, 3}, 4);
    mixed = tape_reshape(tape, tape_contiguous(tape, mixed), query->dims, query->rank);
    tape_return(tape,
                tape_linear(tape, mixed, torch_tensor(call, "out_proj_weight"), torch_tensor(call, "out_proj_bias")),
                call->outputs);
    if (call->output_count > 1)
        tape_call(tape, attr_bool(&call->attrs, "average_attn_weights") ? KEEPS_NOTHING : VIEW_RESHAPED,
                  TENSORS(weights), TENSORS(&call->outputs[1]));
}

void torch_record_recurrent(struct op_call *call)
{
    struct tape *tape = op_tape(call);
    size_t state_count, parameter_count, layers = (size_t)attr_int(&call->attrs, "num_layers");
    const struct tensor *const *states = torch_tensors(call, "hx", &state_count);
    const struct tensor *const *parameters = torch_tensors(call, "params", &parameter_count);
    const struct tensor *x = call->inputs[0], *out = call->outputs;
    struct recurrent_sizes sizes = {
        dim_product(call->scope, x->dims, (size_t)x->rank - 1), dim_of(1), .state = states[state_count - 1]->dims[2],
        .directions = attr_bool(&call->attrs, "bidirectional") ? 2 : 1, .gates = call->def->variant};
    size_t each = parameter_count / layers, count = 1 + state_count + each;
    const struct tensor **operands = ARENA_ARRAY(call->arena, const struct tensor *, count);
    memcpy(operands + 1, states, state_count * sizeof *operands);
    for (size_t layer = 0; layer < layers; layer++) {
        operands[0] = tape_dropout(tape, x, layer && attr_bool(&call->attrs, "train") && has_dropout(call, "dropout"));
        memcpy(operands + 1 + state_count, parameters + layer * each, each * sizeof *operands);
        x = tape_recurrent(tape, (struct tensor_list){operands, count}, &sizes, tensor_dim(out, -1));
    }
    /* The steps are outermost in memory, even where the batch comes first. */
    if (x->rank == 3 && attr_bool(&call->attrs, "batch_first"))
        x = tape_transpose(tape, tape_reshape(tape, x, DIMS(out->dims[1], out->dims[0], out->dims[2])), 0, 1);
    tape_return(tape, x, out);
    for (size_t i = 1; i < call->output_count; i++)
        tape_call(tape, KEEPS_NOTHING, TENSORS(x), TENSORS(&call->outputs[i]));
}

void torch_record_cell(struct op_call *call)
{
    op_record(call, KEEPS_INPUTS | KEEPS_OUTPUT | AUTOCAST_LOW);
    tape_add_cell(op_tape(call), call->def->variant, call->outputs);
}
