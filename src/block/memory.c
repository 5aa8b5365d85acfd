#include "block/memory.h"

#include "block/visit.h"

struct tape *block_tape(const struct block_call *call)
{
    return call->walk->analysis->tape;
}

const struct tensor *block_take_parameter(struct block_call *call)
{
    if (!call->untaken.count)
        return NULL;
    call->untaken.count--;
    return *call->untaken.items++;
}

void block_record(struct block_call *call, memory_use use)
{
    LIST(const struct tensor *) operands = {0};
    for (size_t i = 0; i < call->inputs.count; i++)
        *LIST_PUSH(call->arena, operands) = call->inputs.items[i];
    while (call->untaken.count)
        *LIST_PUSH(call->arena, operands) = block_take_parameter(call);
    tape_call(block_tape(call), use, (struct tensor_list){operands.items, operands.count}, call->outputs);
}

const struct tensor *block_record_dense(struct block_call *call, const struct tensor *x, bool bias)
{
    const struct tensor *weight = block_take_parameter(call);
    return tape_linear(block_tape(call), x, weight, bias ? block_take_parameter(call) : NULL);
}

/* A hidden step is part of a `shared` block's run of its target, and has the parameters of its counterpart there. */
static const struct step *parameter_owner(const struct step *step)
{
    while (step->hidden) {
        const struct step *root = step;
        while (root->parent->block->type->form != FORM_SHARED)
            root = root->parent;
        const struct step *shared = root->parent;
        step = shared->parent + shared->block->original->step_offset + (step - root);
    }
    return step;
}

struct tensor_list block_hold_parameters(struct block_call *call)
{
    const struct step *step = call->step;
    return (struct tensor_list){
        tape_parameters(block_tape(call), step, parameter_owner(step), call->block->borrows_parameters),
        step->parameter_count};
}

static bool states_memory(const struct block_type *type)
{
    return type->memory || type->record;
}

void block_record_step(struct block_call *call)
{
    struct tape *tape = block_tape(call);
    /* As with rules, a dialect's row goes by its base unless it has one of its own. */
    const struct block_type *row = call->block->written_type;
    row = states_memory(row) || row->infer ? row : call->type;
    if (!tape_begin_step(tape, call->step))
        return;
    for (size_t i = 0; i < call->inputs.count; i++)
        if (call->inputs.items[i] && call->inputs.items[i]->rank == RANK_UNKNOWN)
            tape_give_up(tape, "%N has an unknown rank", call->inputs.items[i]);
    call->untaken = block_hold_parameters(call);
    if (row->record && !tape_has_given_up(tape))
        row->record(call);
    else if (row->memory && call->made)
        block_record(call, row->memory);
    tape_end_step(tape);
}
