/* Products, pools, norms and dropout. */
#include "ops/torch/torch.h"
#include "shape/reduce.h"

static void return_result(struct op_call *call, const struct tensor *result)
{
    tape_return(op_tape(call), result, call->outputs);
}

void torch_record_linear(struct op_call *call)
{
    return_result(call, tape_linear(op_tape(call), call->inputs[0], call->inputs[1], call->inputs[2]));
}

void torch_record_added_product(struct op_call *call)
{
    struct tape *tape = op_tape(call);
    const struct tensor *out = call->outputs;
    const struct tensor *product =
        tape_make(tape, LIKE_MATMUL, TENSORS(call->inputs[1], call->inputs[2]), out->dims, out->rank);
    const struct tensor *added = tape_autocast(tape, AUTOCAST_LOW, call->inputs[0]);
    op_record_on(call, IN_PLACE | PASSES_GRADIENT, TENSORS(product, added));
}

void torch_record_einsum(struct op_call *call)
{
    struct tensor_list operands = {call->inputs, call->input_count};
    return_result(call, tape_einsum(op_tape(call), attr_string(&call->attrs, "equation"), operands, call->outputs));
}

/* Each operand is taken to be copied, as it is unless the axes that are summed over are its last or its first. */
void torch_record_contraction(struct op_call *call)
{
    struct tape *tape = op_tape(call);
    const struct tensor *a = tape_apply(tape, PASSES_GRADIENT, TENSORS(call->inputs[0]));
    op_record_on(call, KEEPS_FACTORS, TENSORS(a, tape_apply(tape, PASSES_GRADIENT, TENSORS(call->inputs[1]))));
}

void torch_record_max_pool(struct op_call *call)
{
    op_record(call, CHANNELS_LAST_OP | KEEPS_INPUT | (call->output_count > 1 ? KEEPS_INDICES : KEEPS_POSITIONS));
}

/* Down to one element, it is a mean, which keeps nothing. */
void torch_record_adaptive_average(struct op_call *call)
{
    const struct tensor *out = call->outputs;
    size_t count;
    const struct attr_value *sizes = value_items(attr_find(&call->attrs, "output_size"), &count);
    bool is_mean = out->rank > 1;
    for (size_t i = 0; i < count; i++)
        is_mean &= sizes[i].kind == VALUE_INT && sizes[i].integer == 1;
    op_record(call, CHANNELS_LAST_OP | (is_mean ? 0 : KEEPS_INPUT));
}

static void record_norm(struct op_call *call, memory_use use, const struct tensor *x, dim groups)
{
    return_result(call,
                  tape_norm(op_tape(call), use, x, torch_tensor(call, "weight"), torch_tensor(call, "bias"), groups));
}

static dim leading_elements(struct op_call *call, int axes)
{
    const struct tensor *x = call->inputs[0];
    return dim_product(call->scope, x->dims, (size_t)(axes < x->rank ? axes : x->rank));
}

void torch_record_batch_norm(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    record_norm(call, DTYPE_OF_FIRST | CHANNELS_LAST_OP, x, x->rank > 1 ? x->dims[1] : dim_of(0));
}

void torch_record_instance_norm(struct op_call *call)
{
    record_norm(call, DTYPE_OF_FIRST, tape_contiguous(op_tape(call), call->inputs[0]), leading_elements(call, 2));
}

void torch_record_group_norm(struct op_call *call)
{
    struct tape *tape = op_tape(call);
    const struct tensor *x = tape_contiguous(tape, tape_autocast(tape, AUTOCAST_FLOAT32, call->inputs[0]));
    record_norm(call, AUTOCAST_FLOAT32, x, dim_mul(call->scope, x->dims[0], attr_dim(&call->attrs, "num_groups")));
}

static dim normalized_rows(struct op_call *call)
{
    return leading_elements(call, call->inputs[0]->rank - (int)attr_dims(&call->attrs, "normalized_shape").count);
}

void torch_record_layer_norm(struct op_call *call)
{
    record_norm(call, AUTOCAST_FLOAT32, call->inputs[0], normalized_rows(call));
}

/* The fused kernel needs a weight of the input's dtype. Without it, the input is kept in float32, and its norm too. */
void torch_record_rms_norm(struct op_call *call)
{
    struct tape *tape = op_tape(call);
    const struct tensor *x = call->inputs[0], *weight = op_input(call, 1);
    bool is_fused = !weight || tape_dtype(tape, weight) == tape_dtype(tape, x);
    op_record(call, DTYPE_OF_FIRST | (is_fused ? KEEPS_INPUTS : 0));
    tape_keep_new(tape, normalized_rows(call), DTYPE_FLOAT32);
    if (is_fused)
        return;
    dim twice = dim_mul_int(call->scope, tensor_element_count(call->scope, x), 2);
    tape_keep_new(tape, twice, DTYPE_FLOAT32);
    tape_scratch(tape, twice, DTYPE_FLOAT32);
    tape_backward_scratch(tape, twice, DTYPE_FLOAT32);
}

/* A norm and a division, which both keep the input. The norm is kept before and after it is clamped. */
void torch_record_normalize(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    struct tensor norms = {0};
    uint64_t axes = 0;
    torch_axes(call, "dim", x, &axes);
    shape_reduce(call->rule, x, axes, false, &norms);
    op_record(call, LIKE_LOG);
    tape_add_inner(op_tape(call), (struct inner_counts){.kept = 2}, tensor_element_count(call->scope, &norms));
    tape_add_inner(op_tape(call), (struct inner_counts){.backward = 4}, tensor_element_count(call->scope, x));
}

void torch_record_leaky(struct op_call *call)
{
    op_record(call, call->memory & IN_PLACE ? LIKE_RELU : LIKE_GELU);
}

/* Autocast leaves a call that names its dtype alone. */
void torch_record_softmax(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    bool names_dtype = attr_find(&call->attrs, "dtype");
    if (names_dtype)
        x = tape_cast(op_tape(call), x, call->outputs->dtype);
    op_record_on(call, call->def->memory | KEEPS_OUTPUT | (names_dtype ? 0 : AUTOCAST_FLOAT32), TENSORS(x));
}

/* A chance that follows from sizes is taken to be above 0. */
static bool drops(struct op_call *call)
{
    double chance = 1;
    value_to_real(attr_find(&call->attrs, "p"), &chance);
    return chance > 0 && attr_bool(&call->attrs, attr_find(&call->attrs, "train") ? "train" : "training");
}

/* Only plain dropout out of place has a fused kernel. The others multiply by noise in the input's dtype. */
void torch_record_dropout(struct op_call *call)
{
    struct text op = call->node->op;
    bool is_fused = !call->memory && !text_drop_suffix(&op, "alpha_dropout");
    if (!drops(call))
        return_result(call, call->inputs[0]);
    else
        op_record(call, ELEMENTWISE_OP | (is_fused ? KEEPS_MASK : KEEPS_COPY | SCRATCH));
}

void torch_record_channel_dropout(struct op_call *call)
{
    if (!drops(call)) {
        return_result(call, call->inputs[0]);
        return;
    }
    op_record(call, ELEMENTWISE_OP);
    tape_keep_new(op_tape(call), leading_elements(call, 2), DTYPE_UNKNOWN);
}

void torch_record_padding(struct op_call *call)
{
    struct text mode = attr_string(&call->attrs, "mode");
    memory_use use = text_is(mode, "constant") ? 0 : text_is(mode, "circular") ? BACKWARD_SCRATCH : KEEPS_INPUT;
    op_record(call, CHANNELS_LAST_OP | use);
}

void torch_record_interpolation(struct op_call *call)
{
    bool is_pool = text_is(attr_string(&call->attrs, "mode"), "area");
    op_record(call, CHANNELS_LAST_OP | (is_pool ? KEEPS_INPUT : AUTOCAST_FLOAT32));
}
