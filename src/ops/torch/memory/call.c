/* How a call reaches the tape: what its form and its keywords add to its row. */
#include "ops/torch/call.h"

static bool reads_trained(const struct op_call *call)
{
    for (size_t i = 0; i < call->input_count; i++)
        if (tape_needs_gradient(op_tape(call), call->inputs[i]))
            return true;
    return false;
}

/* The tracer notes the modes that were in force around the call. */
static void follow_modes(const struct op_call *call)
{
    struct tape *tape = op_tape(call);
    struct text autograd = torch_keyword_word(call->node, "autograd");
    if (torch_keyword(call->node, "autocast"))
        tape_set_autocast(tape, torch_dtype_named(torch_keyword_word(call->node, "autocast")));
    if (!reads_trained(call))
        return;
    if (text_is(autograd, "off"))
        tape_stop_gradients(tape);
    else if (text_is(autograd, "checkpoint"))
        tape_give_up(tape, "it is under checkpointing, or other hooks on saved tensors, which are not followed");
    else if (autograd.length)
        tape_give_up(tape, "it is in a torch.autograd.Function, as under reentrant checkpointing, whose backward "
                           "pass cannot be seen");
    /* Version 1 has this node both for the real call and for a tensor that was changed through a view. */
    else if (call->opset == 1 && text_is(call->node->op, "empty_like"))
        tape_give_up(tape, "a trace of version 1 loses track of gradients here; trace the model again");
}

static bool makes_tensor(const struct op_call *call)
{
    for (size_t i = 0; i < call->output_count; i++)
        if (!call->outputs[i].python_number)
            return true;
    return false;
}

static bool may_make_complex(const struct op_def *def)
{
    struct text name = text_of(def->name);
    return choice_index("view_as_complex|complex|polar|stft", name) >= 0 || text_drop_prefix(&name, "fft.");
}

static bool asks_in_place(const struct op_call *call)
{
    return call->node->binding->form & FORM_IN_PLACE ||
           (attr_def_named(call->attrs.defs, text_of("inplace"), OPSET_NEWEST) && attr_bool(&call->attrs, "inplace"));
}

void torch_record(struct op_call *call)
{
    struct tape *tape = op_tape(call);
    struct bound_call bound;
    if (!makes_tensor(call) || !torch_bind(call, &bound))
        return;
    if (bound.unfollowed || !bound.ranks_known) {
        tape_give_up(tape, "its arguments are not all known");
        return;
    }
    if (!call->outputs->dtype && may_make_complex(call->def))
        tape_give_up(tape, "a trace that was made under autocast does not tell complex numbers from floats; trace "
                           "without it, and give `amp`");
    bool was_trained = tape_needs_gradient(tape, op_input(call, 0));
    follow_modes(call);
    call->memory = asks_in_place(call) || call->def->memory & IN_PLACE ? IN_PLACE : 0;
    /* A weight that is changed under no_grad is still the weight. */
    if (call->memory && was_trained && !tape_needs_gradient(tape, call->inputs[0]))
        tape_name(tape, call->inputs[0], call->outputs);
    else
        op_record_row(call);
    const struct attr_value *held = torch_keyword(call->node, "held_for");
    for (size_t i = 0; held && held->kind == VALUE_INT && held->integer > 0 && i < call->output_count; i++)
        tape_hold(tape, &call->outputs[i], (uint64_t)held->integer);
}
