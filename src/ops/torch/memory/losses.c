#include "ops/torch/torch.h"

void torch_record_cross_entropy(struct op_call *call)
{
    struct tape *tape = op_tape(call);
    const struct tensor *scores = call->inputs[0];
    double smoothing = 1;
    value_to_real(attr_find(&call->attrs, "label_smoothing"), &smoothing);
    const struct tensor *loss = tape_cross_entropy(tape, scores, call->inputs[1], call->outputs);
    /* A second term reads the log-probabilities, and its gradient is added to the first's. */
    if (smoothing > 0)
        tape_backward_scratch(tape, tensor_element_count(call->scope, scores), DTYPE_UNKNOWN);
    tape_return(tape, loss, call->outputs);
}

void torch_record_pointwise_loss(struct op_call *call)
{
    struct tape *tape = op_tape(call);
    struct tensor both = {0};
    /* The tensor that training keeps is made in inference too. */
    memory_use use =
        call->def->memory | KEEPS_INPUTS | AUTOCAST_FLOAT32 | (call->def->memory & KEEPS_COPY ? SCRATCH : 0);
    shape_broadcast(call->rule, call->inputs, 2, &both);
    const struct tensor *each =
        tape_make(tape, use, (struct tensor_list){call->inputs, call->input_count}, both.dims, both.rank);
    op_record_on(call, PASSES_GRADIENT, TENSORS(each));
}

/* It keeps a table of each step against each label and each gap between labels, and its backward pass makes another. */
void torch_record_ctc_loss(struct op_call *call)
{
    struct dim_scope *scope = call->scope;
    const struct tensor *scores = call->inputs[0], *targets = call->inputs[1];
    if (targets->rank < scores->rank - 1) {
        tape_give_up(op_tape(call), "data decides how long the longest target is");
        return;
    }
    dim states = dim_add_int(scope, dim_mul_int(scope, tensor_dim(targets, -1), 2), 1);
    dim table = dim_mul(scope, dim_product(scope, scores->dims, (size_t)scores->rank - 1), states);
    op_record(call, KEEPS_INPUTS | AUTOCAST_FLOAT32);
    tape_keep_new(op_tape(call), table, DTYPE_UNKNOWN);
    tape_backward_scratch(op_tape(call), table, DTYPE_UNKNOWN);
}
