/* How a call reaches the tape: what its form and its keywords add to its row. */
#include "graph/memory.h"
#include "ops/torch/call.h"

static const struct attr_value *keyword(const struct node *node, const char *name)
{
    for (uint32_t i = 0; i < node->attr_count; i++)
        if (text_is(node->attrs[i].name, name))
            return &node->attrs[i].value;
    return NULL;
}

static struct text keyword_word(const struct node *node, const char *name)
{
    const struct attr_value *value = keyword(node, name);
    return value && value->kind == VALUE_STRING ? value->string : text_of("");
}

/* The tracer notes the modes that were in force around the call. */
static void follow_modes(struct tape *tape, const struct node *node)
{
    struct text autograd = keyword_word(node, "autograd");
    if (keyword(node, "autocast"))
        tape_set_autocast(tape, torch_dtype_named(keyword_word(node, "autocast")));
    if (text_is(autograd, "off"))
        tape_stop_gradients(tape);
    else if (text_is(autograd, "checkpoint") && tape_is_training(tape))
        tape_give_up(tape, "it is under checkpointing or other hooks on saved tensors, which are not followed");
    else if (autograd.length && tape_is_training(tape))
        tape_give_up(tape, "it is inside a torch.autograd.Function, whose backward pass cannot be seen");
}

static bool makes_tensor(const struct op_call *call)
{
    for (size_t i = 0; i < call->output_count; i++)
        if (!call->outputs[i].python_number)
            return true;
    return false;
}

static bool asks_in_place(const struct op_call *call)
{
    return call->node->binding->form & FORM_IN_PLACE ||
           (attr_def_named(call->attrs.defs, text_of("inplace"), OPSET_NEWEST) && attr_bool(&call->attrs, "inplace"));
}

void torch_record(struct op_call *call)
{
    struct bound_call bound;
    if (!makes_tensor(call) || !torch_bind(call, &bound))
        return;
    follow_modes(op_tape(call), call->node);
    call->memory = asks_in_place(call) ? IN_PLACE : 0;
    op_record_row(call);
}
