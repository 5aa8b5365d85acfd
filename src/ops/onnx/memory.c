#include "ops/onnx/memory.h"

const struct tensor *op_named_output(const struct op_call *call, size_t index)
{
    return index < call->output_count && call->outputs[index].id ? &call->outputs[index] : NULL;
}

void record_inference_only(struct op_call *call)
{
    for (size_t i = 0; i < call->input_count; i++)
        if (tape_needs_gradient(op_tape(call), call->inputs[i]))
            tape_give_up(op_tape(call), "PyTorch has no backward pass for it to follow");
    op_record(call, call->def->memory | NO_GRADIENT);
}

void record_division(struct op_call *call)
{
    op_record(call, division_use(op_tape(call), call->inputs[1]));
}

void record_in_pairs(struct op_call *call)
{
    tape_fold(op_tape(call), call->def->memory, (struct tensor_list){call->inputs, call->input_count}, call->outputs);
}

const struct tensor *op_record_product(struct op_call *call, bool transposes_a, bool transposes_b)
{
    struct tape *tape = op_tape(call);
    const struct tensor *a = call->inputs[0], *b = call->inputs[1];
    a = transposes_a && a->rank > 1 ? tape_transpose(tape, a, -1, -2) : a;
    b = transposes_b && b->rank > 1 ? tape_transpose(tape, b, -1, -2) : b;
    return tape_matmul(tape, a, b, call->outputs);
}

void record_einsum(struct op_call *call)
{
    struct tape *tape = op_tape(call);
    struct tensor_list operands = {call->inputs, call->input_count};
    tape_return(tape, tape_einsum(tape, attr_string(&call->attrs, "equation"), operands, call->outputs), call->outputs);
}

/* One index is a view, as x[:, i] is. */
void record_gather(struct op_call *call)
{
    const struct tensor *x = call->inputs[0], *out = call->outputs;
    if (call->inputs[1]->rank) {
        op_record(call, LIKE_GATHER);
        return;
    }
    int axes[MAX_RANK], dropped = tensor_axis(x, attr_int(&call->attrs, "axis"));
    for (int axis = 0; axis < out->rank; axis++)
        axes[axis] = axis + (axis >= dropped);
    tape_return(op_tape(call), tape_view(op_tape(call), VIEW_SLICED, x, out->dims, axes, out->rank), out);
}

void record_scatter(struct op_call *call)
{
    bool reads_elements = choice_index("mul|max|min", attr_string(&call->attrs, "reduction")) >= 0;
    op_record(call, reads_elements ? KEEPS_INPUTS | KEEPS_OUTPUT | BACKWARD_SCRATCH : KEEPS_INDICES);
}

void record_padding(struct op_call *call)
{
    bool reads_input = choice_index("reflect|edge|symmetric", attr_string(&call->attrs, "mode")) >= 0;
    op_record(call, FIRST_GRADIENT | (reads_input ? KEEPS_INPUT : 0));
}

void record_pool_of_maxima(struct op_call *call)
{
    op_record(call, op_named_output(call, 1) ? LIKE_AVG_POOL | KEEPS_INDICES : LIKE_MAX_POOL);
}

void record_pool_of_powers(struct op_call *call)
{
    tape_lp_pool(op_tape(call), call->inputs[0], call->outputs);
}

void op_keep_statistics(struct op_call *call, dim groups)
{
    tape_keep_new(op_tape(call), dim_mul_int(call->scope, groups, 2), DTYPE_FLOAT32);
}

/* The running statistics are no operands, so that they get no gradient. */
void record_batch_normalization(struct op_call *call)
{
    op_record_on(call, LIKE_BATCH_NORM, (struct tensor_list){call->inputs, 3});
    op_keep_statistics(call, tensor_element_count(call->scope, call->inputs[1]));
}

/* The scale has at least one entry for each group. */
void record_group_normalization(struct op_call *call)
{
    op_record(call, call->def->memory | KEEPS_INPUTS);
    op_keep_statistics(
        call, dim_mul(call->scope, call->inputs[0]->dims[0], tensor_element_count(call->scope, call->inputs[1])));
}

void record_layer_normalization(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    op_record(call, call->def->memory | KEEPS_INPUTS);
    op_keep_statistics(call, dim_product(call->scope, x->dims, (size_t)tensor_axis(x, attr_int(&call->attrs, "axis"))));
}

void record_composed_norm(struct op_call *call)
{
    op_record(call, LIKE_LOG);
    tape_add_inner(op_tape(call), (struct inner_counts){3, 2, 3}, tensor_element_count(call->scope, call->outputs));
}

/* Before opset 12, the runtime decides whether it is training. */
void record_onnx_dropout(struct op_call *call)
{
    struct tape *tape = op_tape(call);
    const struct tensor *mode = op_input(call, 2);
    bool is_off = mode && tensor_ints(mode) && mode->value_count == 1 && dim_is(mode->ints[0], 0);
    bool drops = call->opset < 12 ? tape_is_training(tape) : mode && !is_off;
    tape_return(tape, tape_dropout(tape, call->inputs[0], drops), call->outputs);
    if (op_named_output(call, 1))
        tape_call(tape, NO_GRADIENT, TENSORS(call->inputs[0]), TENSORS(op_named_output(call, 1)));
}

void record_softmax_loss(struct op_call *call)
{
    struct tape *tape = op_tape(call);
    if (op_named_output(call, 1))
        tape_call(tape, KEEPS_OUTPUT, TENSORS(call->inputs[0]), TENSORS(op_named_output(call, 1)));
    tape_return(tape, tape_cross_entropy(tape, call->inputs[0], call->inputs[1], call->outputs), call->outputs);
}

/* The recurrent weights are `[directions, gates * state, state]`. */
void record_onnx_recurrent(struct op_call *call)
{
    const struct tensor *x = call->inputs[0], *recurrence = call->inputs[2];
    struct recurrent_sizes sizes = {x->dims[0], x->dims[1], .state = recurrence->dims[2], .gates = call->def->variant,
                                    .directions =
                                        text_is(attr_string(&call->attrs, "direction"), "bidirectional") ? 2 : 1};
    const struct tensor *sequence = tape_recurrent(op_tape(call), (struct tensor_list){call->inputs, call->input_count},
                                                   &sizes, dim_mul_int(call->scope, sizes.state, sizes.directions));
    for (size_t i = 0; i < call->output_count; i++)
        if (op_named_output(call, i))
            tape_return_steps(op_tape(call), sequence, op_named_output(call, i), !i);
}

const struct tensor *op_record_heads(struct op_call *call, const struct tensor *x, const char *count)
{
    return x->rank == 3 ? tape_split_heads(op_tape(call), x, dim_of(attr_int(&call->attrs, count))) : x;
}

const struct tensor *op_record_cache(struct op_call *call, const struct tensor *past, const struct tensor *x,
                                     size_t index)
{
    struct tape *tape = op_tape(call);
    const struct tensor *present = op_named_output(call, index);
    if (present)
        tape_call(tape, KEEPS_NOTHING, TENSORS(x, past), TENSORS(present));
    if (present || !past)
        return present ? present : x;
    return tape_make(tape, KEEPS_NOTHING, TENSORS(x, past),
                     DIMS(x->dims[0], x->dims[1], dim_add(call->scope, tensor_dim(past, -2), x->dims[2]), x->dims[3]));
}

void op_record_attention(struct op_call *call, struct attention_call attention, size_t scores)
{
    struct tape *tape = op_tape(call);
    const struct tensor *weights;
    attention.is_unfused = op_named_output(call, scores);
    attention.key = tape_repeat_heads(tape, attention.key, attention.query->dims[1]);
    attention.value = tape_repeat_heads(tape, attention.value, attention.query->dims[1]);
    const struct tensor *result = tape_attention(tape, attention, &weights);
    if (op_named_output(call, 0))
        tape_return(tape, call->outputs->rank == 3 ? tape_join_heads(tape, result) : result, call->outputs);
    if (attention.is_unfused)
        tape_call(tape, KEEPS_NOTHING, TENSORS(weights), TENSORS(op_named_output(call, scores)));
}

void record_onnx_attention(struct op_call *call)
{
    struct attention_call attention = {op_record_heads(call, call->inputs[0], "q_num_heads"),
                                       .mask = op_input(call, 3)};
    attention.key = op_record_cache(call, op_input(call, 4), op_record_heads(call, call->inputs[1], "kv_num_heads"), 1);
    attention.value =
        op_record_cache(call, op_input(call, 5), op_record_heads(call, call->inputs[2], "kv_num_heads"), 2);
    op_record_attention(call, attention, 3);
}
