#include "block/memory.h"

#include "block/visit.h"
#include "shape/arrange.h"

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

struct tensor_list block_take_operands(struct block_call *call, struct tensor_list first)
{
    size_t count = first.count + call->untaken.count;
    const struct tensor **items = ARENA_ARRAY(call->arena, const struct tensor *, count);
    for (size_t i = 0; i < count; i++)
        items[i] = i < first.count ? first.items[i] : block_take_parameter(call);
    return (struct tensor_list){items, count};
}

static const struct attr_value *find_among(const struct attr *options, size_t count, struct text name)
{
    for (size_t i = 0; i < count; i++)
        if (text_equal(options[i].name, name) && options[i].value.kind != VALUE_NULL)
            return &options[i].value;
    return NULL;
}

static const struct attr_value *find_setting(const struct block_call *call, const char *names)
{
    const struct block *block = call->block;
    const struct attr_value *value = NULL;
    for (struct text rest = text_of(names); !value && rest.length;) {
        struct text name = text_split(&rest, '|');
        guard_spend(call->arena->guard, 1 + (call->written.count + block->common_option_count) / 4);
        value = find_among(call->written.given, call->written.count, name);
        value = value ? value : find_among(block->common_options, block->common_option_count, name);
        const struct attr_def *def = value ? NULL : attr_def_named(call->written.defs, name, OPSET_NEWEST);
        value = def ? def->fallback : value;
    }
    return value;
}

double block_setting_number(const struct block_call *call, const char *names, double usual)
{
    const struct attr_value *value = find_setting(call, names);
    double number;
    bool truth;
    return !value ? usual : value_to_real(value, &number) ? number : value_to_bool(value, &truth) ? truth : usual;
}

struct text block_setting_word(const struct block_call *call, const char *names, const char *usual)
{
    const struct attr_value *value = find_setting(call, names);
    return !value ? text_of(usual) : value->kind == VALUE_STRING ? value->string : text_of("");
}

bool block_drops(const struct block_call *call, const char *rates, bool usually)
{
    return tape_is_training(block_tape(call)) && block_setting_number(call, rates, usually) > 0;
}

const struct block_type *block_memory_row(const struct block_call *call)
{
    const struct block_type *row = call->block->written_type;
    return row->memory || row->record ? row : call->type;
}

static dim largest_input(const struct block_call *call)
{
    dim largest = tensor_element_count(call->scope, call->x);
    for (size_t i = 1; i < call->inputs.count; i++)
        if (call->inputs.items[i])
            largest = dim_max(call->scope, largest, tensor_element_count(call->scope, call->inputs.items[i]));
    return largest;
}

void block_record(struct block_call *call, memory_use use)
{
    struct inner_counts inner = block_memory_row(call)->inner;
    if (use & ELEMENTWISE_OP && call->inputs.count == 1 && block_setting_number(call, "inplace", 0))
        use |= IN_PLACE;
    tape_call(block_tape(call), use, block_take_operands(call, call->inputs), call->outputs);
    if (inner.kept || inner.forward || inner.backward)
        tape_add_inner(block_tape(call), inner, largest_input(call));
}

void block_record_activation(struct block_call *call, const struct tensor *x)
{
    struct tape *tape = block_tape(call);
    tape_return(tape, tape_activate(tape, block_setting_word(call, "activation", "linear"), x), call->made);
}

void block_record_activated(struct block_call *call, memory_use use, const struct tensor *x)
{
    struct tape *tape = block_tape(call);
    const struct tensor *kernel = call->untaken.count ? call->untaken.items[0] : NULL;
    struct tensor shape = *call->made;
    if (shape.rank && text_is(block_setting_word(call, "activation", ""), "glu"))
        shape_replace_axis(call->rule, call->made, -1, dim_mul_int(call->scope, tensor_dim(call->made, -1), 2), &shape);
    const struct tensor *result = tape_tensor(tape, shape.dtype, shape.dims, shape.rank);
    tape_call(tape, use, block_take_operands(call, TENSORS(x)), TENSORS(result));
    /* Keras adds the product of LoRA's two weights to the whole kernel. */
    if (kernel && block_setting_number(call, "lora_rank", 0))
        tape_add_inner(tape, (struct inner_counts){1, 2, 1}, tensor_element_count(call->scope, kernel));
    block_record_activation(call, result);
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

/* A dialect's rule may have seen its inputs in another dtype, or with other axes, than they came in. */
static void convert_inputs(struct block_call *call, struct tensor_list sources)
{
    struct tape *tape = block_tape(call);
    const struct tensor **inputs = arena_copy(call->arena, sources.items, sources.count * sizeof *inputs);
    for (size_t i = 0; i < sources.count; i++) {
        const struct tensor *seen = block_input(call, i);
        if (!seen || !inputs[i])
            continue;
        if (inputs[i]->rank == RANK_UNKNOWN) {
            tape_give_up(tape, "%N has an unknown rank", inputs[i]);
            return;
        }
        if (seen->dtype != inputs[i]->dtype)
            inputs[i] = tape_cast(tape, inputs[i], seen->dtype);
        if (seen->rank != inputs[i]->rank)
            inputs[i] = tape_reshape(tape, inputs[i], seen->dims, seen->rank);
    }
    call->inputs = (struct tensor_list){inputs, sources.count};
    call->x = block_input(call, 0);
}

static void record_row(struct block_call *call, struct tensor_list sources)
{
    struct tape *tape = block_tape(call);
    const struct block_type *row = block_memory_row(call);
    /* A mixed policy of Keras's computes in 16 bits with weights of 32, as autocast does. */
    if (call->float_dtype != call->parameter_dtype && dtype_bits(call->float_dtype) == 16)
        tape_set_autocast(tape, call->float_dtype);
    convert_inputs(call, sources);
    if (tape_has_given_up(tape))
        return;
    if (row->record)
        row->record(call);
    else if (row->memory)
        block_record(call, row->memory);
    for (size_t i = 0; i < call->outputs.count; i++)
        if (!tape_has_made(tape, call->outputs.items[i]))
            tape_give_up(tape, "it is not known what it does with memory");
}

void block_record_wrapped(struct block_call *call, struct block_call *inner, struct tensor_list sources)
{
    struct tape *tape = block_tape(call);
    inner->untaken.items = call->untaken.items;
    for (size_t i = 0; i < inner->untaken.count; i++)
        block_take_parameter(call);
    if (!inner->made) {
        inner->outputs = sources;
        return;
    }
    for (size_t i = 0; i < inner->outputs.count; i++)
        inner->made[i] = *tape_tensor(tape, inner->made[i].dtype, inner->made[i].dims, inner->made[i].rank);
    record_row(inner, sources);
}

void block_record_step(struct block_call *call)
{
    struct tape *tape = block_tape(call);
    if (!tape_begin_step(tape, call->step))
        return;
    call->untaken = block_hold_parameters(call);
    if (call->made)
        record_row(call, call->step->operands);
    else if (call->type->form == FORM_CHILDREN)
        tape_let_go(tape, call->step->inputs); /* it is a module, whose caller holds its arguments */
    tape_end_step(tape);
}
