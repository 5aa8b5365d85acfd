/* Arithmetic whose derivative takes several calls, or depends on which arguments are given. */
#include "ops/torch/torch.h"

/* Tensors like the result, in the backward pass. */
static void add_temporaries(const struct op_call *call, int count)
{
    tape_add_inner(op_tape(call), (struct inner_counts){.backward = count},
                   tensor_element_count(call->scope, call->outputs));
}

void torch_record_long_derivative(struct op_call *call)
{
    op_record(call, call->def->memory);
    add_temporaries(call, 4);
}

void torch_record_widened(struct op_call *call)
{
    memory_use use = call->def->memory;
    for (size_t i = 0; i < call->input_count; i++)
        if (call->inputs[i] && tape_dtype(op_tape(call), call->inputs[i]) == DTYPE_FLOAT32)
            use |= AUTOCAST_FLOAT32;
    op_record(call, use);
}

void torch_record_division(struct op_call *call)
{
    struct tape *tape = op_tape(call);
    if (attr_find(&call->attrs, "rounding_mode")) {
        op_record(call, ELEMENTWISE_OP | KEEPS_INPUTS);
        return;
    }
    op_record(call, LIKE_MUL);
    tape_keep(tape, call->inputs[1]);
    if (tape_needs_gradient(tape, call->inputs[1]))
        add_temporaries(call, 3);
}

void torch_record_power(struct op_call *call)
{
    const struct tensor *exponent = op_input(call, 1);
    bool has_tensor_exponent = exponent && !exponent->python_number;
    op_record(call, ELEMENTWISE_OP | KEEPS_INPUTS | AUTOCAST_FLOAT32 | (has_tensor_exponent ? KEEPS_OUTPUT : 0));
    add_temporaries(call, has_tensor_exponent ? 4 : 2);
}

/* The backward pass flips the gradient, sums it, and flips it back. */
void torch_record_running_sum(struct op_call *call)
{
    op_record(call, call->def->memory);
    add_temporaries(call, 2);
}

/* Both passes work on the input less a maximum, at its full size. */
void torch_record_log_sum(struct op_call *call)
{
    op_record(call, call->def->memory);
    tape_add_inner(op_tape(call), (struct inner_counts){.forward = 1, .backward = 1},
                   tensor_element_count(call->scope, call->inputs[0]));
}

/* max, min and median: of two tensors, along an axis, or of all elements. */
void torch_record_extreme(struct op_call *call)
{
    if (torch_tensor(call, "other"))
        op_record(call, LIKE_MAXIMUM);
    else
        op_record(call, attr_find(&call->attrs, "dim") ? KEEPS_INDICES : LIKE_AMAX);
}

static void record_inner(struct op_call *call, struct inner_counts counts)
{
    dim largest = tensor_element_count(call->scope, call->outputs);
    for (size_t i = 0; i < call->input_count; i++)
        if (tensor_has_rank(call->inputs[i]))
            largest = dim_max(call->scope, largest, tensor_element_count(call->scope, call->inputs[i]));
    op_record(call, call->def->memory | KEEPS_INPUTS | KEEPS_OUTPUT);
    tape_add_inner(op_tape(call), counts, largest);
}

void torch_record_composite(struct op_call *call)
{
    record_inner(call, (struct inner_counts){2, 2, 3});
}

void torch_record_long_composite(struct op_call *call)
{
    record_inner(call, (struct inner_counts){2, 5, 5});
}
