/* Views, copies and subscripts, which are the one or the other by their arguments. */
#include "ops/torch/torch.h"

static void return_result(struct op_call *call, const struct tensor *result)
{
    tape_return(op_tape(call), result, call->outputs);
}

static bool asks_format(const struct op_call *call, const char *format)
{
    return text_is(torch_keyword_word(call->node, "memory_format"), format);
}

/* With its channels last, an image is contiguous once they are moved there. */
static const struct tensor *with_channels_last(struct tape *tape, const struct tensor *x)
{
    dim dims[MAX_RANK];
    int there[MAX_RANK], back[MAX_RANK];
    for (int axis = 0; axis < x->rank; axis++) {
        there[axis] = !axis ? 0 : axis == x->rank - 1 ? 1 : axis + 1;
        back[there[axis]] = axis;
        dims[axis] = x->dims[there[axis]];
    }
    const struct tensor *moved = tape_contiguous(tape, tape_view(tape, VIEW_PERMUTED, x, dims, there, x->rank));
    return tape_view(tape, VIEW_PERMUTED, moved, x->dims, back, x->rank);
}

static const struct tensor *in_asked_format(struct op_call *call, const struct tensor *x)
{
    if (asks_format(call, "torch.channels_last") || asks_format(call, "torch.channels_last_3d"))
        return with_channels_last(op_tape(call), x);
    return asks_format(call, "torch.contiguous_format") ? tape_contiguous(op_tape(call), x) : x;
}

void torch_record_contiguous(struct op_call *call)
{
    bool has_format = torch_keyword_word(call->node, "memory_format").length;
    return_result(call, has_format ? in_asked_format(call, call->inputs[0])
                                   : tape_contiguous(op_tape(call), call->inputs[0]));
}

void torch_record_conversion(struct op_call *call)
{
    struct tape *tape = op_tape(call);
    const struct tensor *x = call->inputs[0], *other = op_input(call, 1), *result = x;
    if (other || attr_find(&call->attrs, "dtype"))
        result = tape_cast(tape, x, other ? tape_dtype(tape, other) : call->outputs->dtype);
    result = in_asked_format(call, result);
    if (attr_find(&call->attrs, "copy") && attr_bool(&call->attrs, "copy") && result == x)
        result = tape_apply(tape, LIKE_ADD, TENSORS(x));
    return_result(call, result);
}

/* Those named _like or new_ have the dtype of their input, unless they are given one. */
void torch_record_filled(struct op_call *call)
{
    op_record(call, attr_find(&call->attrs, "dtype") ? CREATES : NO_GRADIENT | DTYPE_OF_FIRST);
}

/* as_tensor hands a tensor back, where tensor copies it and leaves its gradient behind. */
void torch_record_data(struct op_call *call)
{
    const struct tensor *data = torch_tensor(call, "data");
    if (!data || data->python_number || text_is(call->node->op, "tensor"))
        op_record_on(call, CREATES, TENSORS(data));
    else if (attr_find(&call->attrs, "dtype"))
        op_record_on(call, VIEW_UNLESS_CAST, TENSORS(data));
    else
        return_result(call, data);
}

void torch_record_requires_grad(struct op_call *call)
{
    op_record(call, VIEW_RESHAPED);
    if (attr_bool(&call->attrs, "requires_grad"))
        tape_start_gradients(op_tape(call), call->outputs);
}

/* `view` never copies. As another dtype, it is a view with no gradient. */
void torch_record_view(struct op_call *call)
{
    op_record(call, attr_find(&call->attrs, "dtype") ? IN_PLACE | CREATES : IN_PLACE | VIEW_RESHAPED);
}

void torch_record_each(struct op_call *call)
{
    for (size_t i = 0; i < call->output_count && i < call->input_count; i++)
        tape_call(op_tape(call), call->def->memory, TENSORS(call->inputs[i]), TENSORS(&call->outputs[i]));
}

void torch_record_meshgrid(struct op_call *call)
{
    bool swaps = text_is(attr_string(&call->attrs, "indexing"), "xy") && call->input_count > 1;
    for (size_t i = 0; i < call->output_count && i < call->input_count; i++) {
        int axes[MAX_RANK], own = swaps && i < 2 ? 1 - (int)i : (int)i;
        for (int axis = 0; axis < call->outputs[i].rank; axis++)
            axes[axis] = axis == own && call->inputs[i]->rank ? 0 : NEW_AXIS;
        tape_call(op_tape(call), VIEW_SLICED, TENSORS(call->inputs[i]), TENSORS(&call->outputs[i]));
        tape_set_axes(op_tape(call), &call->outputs[i], call->inputs[i], axes);
    }
}

/* select and unbind. The gradients of all parts are joined at once. */
void torch_record_selection(struct op_call *call)
{
    int axes[MAX_RANK], dropped = tensor_axis(call->inputs[0], attr_int(&call->attrs, "dim"));
    for (int axis = 0; axis < call->outputs->rank; axis++)
        axes[axis] = axis + (axis >= dropped);
    op_record(call, VIEW_SLICED);
    for (size_t i = 0; i < call->output_count; i++)
        tape_set_axes(op_tape(call), &call->outputs[i], call->inputs[0], axes);
}

/* The first parameter, and then every tensor that the node reads, since those in an index are no parameters. */
static struct tensor_list all_operands(struct op_call *call)
{
    const struct node *node = call->node;
    LIST(const struct tensor *) operands = {0};
    *LIST_PUSH(call->arena, operands) = call->inputs[0];
    for (uint32_t i = 0; i < node->input_count; i++) {
        const struct tensor *x =
            node->inputs[i].slot < SLOT_UNDEFINED ? call->walk->values[node->inputs[i].slot] : NULL;
        if (x != call->inputs[0])
            *LIST_PUSH(call->arena, operands) = x;
    }
    return (struct tensor_list){operands.items, operands.count};
}

static bool is_integer(const struct attr_value *entry)
{
    if (entry->kind == VALUE_TENSOR)
        return entry->tensor->rank == 0 && dtype_in(entry->tensor->dtype, TYPES_INTEGER & ~TYPE(UINT8));
    return entry->kind == VALUE_INT || entry->kind == VALUE_SIZE;
}

/* Where each axis of x[...] comes from. False if a tensor or a list is among the indices, so that it is a copy. */
static bool find_subscript_axes(struct op_call *call, int *axes)
{
    size_t count;
    const struct attr_value *entries = value_items(attr_find(&call->attrs, "indices"), &count);
    int spare = call->inputs[0]->rank, from = 0, to = 0;
    for (size_t i = 0; i < count; i++) {
        const struct attr_value *entry = &entries[i];
        if (is_integer(entry) || torch_is_slice(entry))
            spare--;
        else if (entry->kind != VALUE_NULL && entry->kind != VALUE_STRING)
            return false;
    }
    for (size_t k = 0; k < count; k++) {
        const struct attr_value *entry = &entries[k];
        if (entry->kind == VALUE_NULL)
            axes[to++] = NEW_AXIS;
        else if (is_integer(entry))
            from++;
        else if (entry->kind != VALUE_STRING)
            axes[to++] = from++;
        for (; entry->kind == VALUE_STRING && spare > 0; spare--)
            axes[to++] = from++;
    }
    while (spare-- > 0)
        axes[to++] = from++;
    return true;
}

void torch_record_subscript(struct op_call *call)
{
    int axes[MAX_RANK];
    if (!find_subscript_axes(call, axes)) {
        op_record_on(call, KEEPS_INDICES | DTYPE_OF_FIRST, all_operands(call));
        return;
    }
    op_record(call, VIEW_SLICED);
    tape_set_axes(op_tape(call), call->outputs, call->inputs[0], axes);
}

void torch_record_assignment(struct op_call *call)
{
    op_record_on(call, call->def->memory | KEEPS_INDICES | DTYPE_OF_FIRST, all_operands(call));
}

void torch_record_index_update(struct op_call *call)
{
    op_record(call, KEEPS_INDICES | DTYPE_OF_FIRST);
    if (tape_needs_gradient(op_tape(call), call->inputs[2]))
        tape_keep(op_tape(call), call->inputs[2]);
}

/* The node only stands for its operand, so that a weight's cached cast is found again. */
void torch_record_autocast(struct op_call *call)
{
    if (!tape_autocast_dtype(op_tape(call)))
        tape_give_up(op_tape(call), "the trace does not say which dtype it casts to; give `amp`");
    tape_name(op_tape(call), call->inputs[0], call->outputs);
}

void torch_record_changed(struct op_call *call)
{
    if (tape_needs_gradient(op_tape(call), call->inputs[1]))
        op_record(call, IN_PLACE);
    else
        tape_name(op_tape(call), call->inputs[0], call->outputs);
}

void torch_record_gradient(struct op_call *call)
{
    tape_give_up(op_tape(call), "a backward pass inside the forward pass is not followed");
}
