#include "ops/native/memory.h"

void record_reversed_division(struct op_call *call)
{
    op_record(call, division_use(op_tape(call), call->inputs[0]));
}

void record_native_matmul(struct op_call *call)
{
    const struct tensor *product =
        op_record_product(call, attr_bool(&call->attrs, "transpose_a"), attr_bool(&call->attrs, "transpose_b"));
    tape_return(op_tape(call), product, call->outputs);
}

/* Unless a's last axes pair with b's first, each is taken to be copied into the order of a matrix product. */
void record_tensordot(struct op_call *call)
{
    struct tape *tape = op_tape(call);
    const struct attr_value *axes = attr_find(&call->attrs, "axes");
    bool copies = attr_find(&call->attrs, "axes_a") || (axes && axes->kind == VALUE_LIST);
    const struct tensor *factors[2];
    for (int i = 0; i < 2; i++) {
        const struct tensor *x = tape_autocast(tape, AUTOCAST_LOW, call->inputs[i]);
        factors[i] = copies ? tape_apply(tape, PASSES_GRADIENT, TENSORS(x)) : tape_contiguous(tape, x);
    }
    op_record_on(call, LIKE_MATMUL, (struct tensor_list){factors, 2});
}

void record_native_layer_norm(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    struct int_list axes = attr_ints(&call->attrs, "axes");
    dim dims[MAX_RANK];
    for (int axis = 0; axis < x->rank; axis++)
        dims[axis] = axes.given || axis < x->rank - 1 ? x->dims[axis] : dim_of(1);
    for (size_t i = 0; x->rank && i < axes.count; i++)
        dims[tensor_axis(x, axes.items[i])] = dim_of(1);
    op_record(call, KEEPS_INPUTS | AUTOCAST_FLOAT32);
    op_keep_statistics(call, dim_product(call->scope, dims, (size_t)x->rank));
}

void record_native_batch_norm(struct op_call *call)
{
    op_record_on(call, LIKE_BATCH_NORM, TENSORS(call->inputs[0], op_input(call, 3), op_input(call, 4)));
}
