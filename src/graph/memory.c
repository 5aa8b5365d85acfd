#include "graph/memory.h"
#include "graph/node.h"

/* The rule is run again, on a tensor whose sizes are the numbers of its axes. */
static void record_permutation(struct op_call *call)
{
    const struct tensor *x = call->inputs[0], *out = call->outputs;
    const struct tensor **inputs = arena_copy(call->arena, call->inputs, call->input_count * sizeof *inputs);
    struct tensor numbered = {.dtype = x->dtype}, moved = {.dtype = x->dtype, .rank = RANK_UNKNOWN};
    dim *numbers = tensor_new_shape(call->arena, &numbered, x->rank);
    for (int axis = 0; axis < x->rank; axis++)
        numbers[axis] = dim_of(axis);
    inputs[0] = &numbered;
    struct op_call probe = *call;
    probe.inputs = inputs;
    probe.outputs = &moved;
    int axes[MAX_RANK];
    bool is_known = call->def->infer(&probe) && moved.rank == x->rank && out->rank == x->rank;
    for (int axis = 0; is_known && axis < x->rank; axis++) {
        is_known = dim_is_number(moved.dims[axis]) && moved.dims[axis].offset < x->rank;
        axes[axis] = (int)moved.dims[axis].offset;
    }
    rule_clear_fault(call->rule);
    struct tape *tape = op_tape(call);
    if (is_known)
        tape_return(tape, tape_view(tape, VIEW_PERMUTED, x, out->dims, axes, out->rank), out);
    else
        tape_call(tape, VIEW_PERMUTED, TENSORS(x), TENSORS(out));
}

void op_record_on(struct op_call *call, memory_use use, struct tensor_list operands)
{
    const struct tensor **results = ARENA_ARRAY(call->arena, const struct tensor *, call->output_count);
    for (size_t i = 0; i < call->output_count; i++)
        results[i] = &call->outputs[i];
    tape_call(op_tape(call), use | call->memory, operands, (struct tensor_list){results, call->output_count});
}

void op_record(struct op_call *call, memory_use use)
{
    if (use & VIEW_PERMUTED && call->output_count == 1)
        record_permutation(call);
    else
        op_record_on(call, use, (struct tensor_list){call->inputs, call->input_count});
}

void op_record_row(struct op_call *call)
{
    if (call->def->record)
        call->def->record(call);
    else if (call->def->memory)
        op_record(call, call->def->memory);
    else
        tape_give_up(op_tape(call), "it is not known what it does with memory");
}

void record_matmul(struct op_call *call)
{
    struct tape *tape = op_tape(call);
    tape_return(tape, tape_matmul(tape, call->inputs[0], call->inputs[1], call->outputs), call->outputs);
}

void walk_record_node(struct walk *walk, const struct node *node, const struct tensor *const *inputs,
                      struct tensor *outputs)
{
    struct analysis *analysis = walk->analysis;

    const struct op_binding *binding = node->binding;

    struct op_call call = {
        .rule = &analysis->rule,
        .scope = analysis->scope,
        .arena = analysis->arena,
        .def = binding->def,
        .node = node,
        .walk = walk,
        .attrs = {node->attrs, node->attr_count, binding->def ? binding->def->attrs : NULL, &analysis->rule},
        .opset = binding->opset,
        .nd4j_rules = walk->model->nd4j_rules,
        .inputs = inputs,
        .input_count = node->input_count,
        .outputs = outputs,
        .output_count = node->output_count,
    };
    if (walk->caller && call.attrs.count)
        pass_caller_attrs(walk, &call.attrs);
    for (size_t i = 0; i < call.input_count; i++)
        if (inputs[i] && inputs[i]->kind == KIND_TENSOR && inputs[i]->rank == RANK_UNKNOWN)
            tape_give_up(analysis->tape, "%N has an unknown rank", inputs[i]);
    if (tape_has_given_up(analysis->tape))
        return;
    if (binding->function && !binding->def)
        record_function(&call);
    else if (!binding->def || binding->is_newer)
        tape_give_up(analysis->tape, "the op is unknown, so what it keeps is too");
    else if (binding->overloads)
        binding->domain->convention->record(&call);
    else if (node->output_count)
        op_record_row(&call);
}

void walk_record_step(struct walk *walk, const struct step *step, struct tensor *outputs)
{
    struct tape *tape = walk->analysis->tape;
    if (!tape_begin_step(tape, step))
        return;
    walk->recorded_nodes = 0;
    walk_record_node(walk, step->node, step->operands.items, outputs);
    tape_end_step(tape);
}
