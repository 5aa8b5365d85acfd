/* The tape's cells and storages, and those of them that are there before the first step. */
#include "memory/record.h"

/* An inner tensor's id is its cell's index, with this bit to tell it from a value's. */
#define INNER_ID ((uint32_t)1 << 31)

struct cell *cell_of(struct tape *tape, const struct tensor *tensor)
{
    if (!tensor)
        return NULL;
    if (tensor->id & INNER_ID)
        return tape->cells.items[tensor->id & ~INNER_ID];
    return tensor->id < tape->by_value.count ? tape->by_value.items[tensor->id] : NULL;
}

bool tape_has_made(struct tape *tape, const struct tensor *x)
{
    const struct cell *cell = cell_of(tape, x);
    return cell && cell->storage;
}

static void set_value_cell(struct tape *tape, uint32_t id, struct cell *cell)
{
    while (tape->by_value.count <= id)
        *LIST_PUSH(tape->arena, tape->by_value) = NULL;
    tape->by_value.items[id] = cell;
}

dim bytes_of(struct tape *tape, dim elements, enum dtype dtype)
{
    return tensor_bytes(tape->scope, &(struct tensor){.dims = &elements, .rank = 1, .dtype = dtype});
}

static dim measure(struct tape *tape, const struct tensor *tensor, enum dtype dtype)
{
    struct tensor real = *tensor;
    real.dtype = dtype;
    dim bytes = tensor_bytes(tape->scope, &real);
    const char *lack = tensor->kind == KIND_OPTIONAL || tensor->kind == KIND_MAP     ? "is no plain tensor"
                       : tensor->kind == KIND_SEQUENCE && dim_is_unknown(bytes)      ? "holds items of unknown sizes"
                       : tensor->kind == KIND_TENSOR && tensor->rank == RANK_UNKNOWN ? "has an unknown rank"
                       : !dtype                                                      ? "has an unknown dtype"
                       : !dtype_bits(dtype)                                          ? "holds strings"
                       : dim_is_unknown(bytes)                                       ? "is too large to count"
                       : dim_follows_data(tape->scope, bytes)                        ? "has a size that data decides"
                                                                                     : NULL;
    if (lack)
        tape_give_up(tape, "%t %s", tensor->name.length ? tensor->name : text_of("a tensor"), lack);
    return lack ? dim_of(0) : bytes;
}

struct cell *cell_new(struct tape *tape, const struct tensor *tensor, enum dtype dtype)
{
    struct cell *cell = cell_of(tape, tensor);
    /* One from tape_tensor is waiting for its call. */
    if (!cell || cell->storage) {
        cell = ARENA_ARRAY(tape->arena, struct cell, 1);
        *cell = (struct cell){*tensor, .index = (uint32_t)tape->cells.count};
        cell->tensor.id = INNER_ID | cell->index;
        cell->tensor.contents = CONTENTS_NONE;
        *LIST_PUSH(tape->arena, tape->cells) = cell;
    }
    guard_spend(tape->arena->guard, 2 + (uint64_t)(tensor->rank > 0 ? tensor->rank : 0));
    cell->dtype = dtype;
    cell->bytes = measure(tape, tensor, dtype);
    if (tensor->id && !(tensor->id & INNER_ID))
        set_value_cell(tape, tensor->id, cell);
    return cell;
}

const struct tensor *tape_tensor(struct tape *tape, enum dtype dtype, const dim *dims, int rank)
{
    /* Any dtype will do until a call makes it, which under autocast is what settles the real one. */
    struct tensor tensor = {.dtype = dtype};
    tensor_set_shape(tape->arena, &tensor, dims, rank);
    return &cell_new(tape, &tensor, DTYPE_UINT8)->tensor;
}

struct storage *storage_new(struct tape *tape, dim bytes, enum memory_part part)
{
    struct storage *storage = ARENA_ARRAY(tape->arena, struct storage, 1);
    uint32_t call = (uint32_t)tape->calls.count - 1;
    uint32_t step = tape->step ? analysis_step_index(tape->analysis, step_listed(tape->step)) : NO_STEP;
    *storage = (struct storage){bytes, part, step, call, call, (uint32_t)tape->storages.count};
    return *LIST_PUSH(tape->arena, tape->storages) = storage;
}

struct cell *cell_hold(struct tape *tape, const struct tensor *value, enum memory_part part, bool trainable)
{
    struct cell *cell = cell_new(tape, value, value->dtype);
    cell->storage = storage_new(tape, cell->bytes, part);
    cell->storage->born = NO_CALL;
    cell->storage->step = NO_STEP;
    cell->is_leaf = trainable && dtype_has_gradient(value->dtype);
    cell->needs_gradient = cell->is_leaf && tape_is_training(tape);
    return cell;
}

void tape_hold_constant(struct tape *tape, const struct tensor *value)
{
    cell_hold(tape, value, PART_PARAMETERS, value->training == TRAINING_ON);
}

void tape_name(struct tape *tape, const struct tensor *x, const struct tensor *value)
{
    if (value->id)
        set_value_cell(tape, value->id, cell_of(tape, x));
}

void tape_hold_boundary(struct tape *tape)
{
    const struct analysis *analysis = tape->analysis;
    if (tape->has_boundary)
        return;
    tape->has_boundary = true;
    for (size_t i = 0; i < analysis->input_count; i++) {
        const struct tensor *x = &analysis->inputs[i];
        cell_hold(tape, x, PART_INPUTS, x->training == TRAINING_ON);
    }
    /* One that `input=` has replaced is an input by now. */
    for (size_t k = 0; k < analysis->constant_count; k++) {
        const struct tensor *x = &analysis->constants[k];
        if (!cell_of(tape, x))
            cell_hold(tape, x, PART_PARAMETERS, x->training ? x->training == TRAINING_ON : tensor_may_be_weight(x));
    }
}

const struct tensor *const *tape_parameters(struct tape *tape, const struct step *step, const struct step *owner,
                                            bool borrowed)
{
    uint32_t index = analysis_step_index(tape->analysis, owner);
    while (tape->parameters.count <= index)
        *LIST_PUSH(tape->arena, tape->parameters) = NULL;
    if (tape->parameters.items[index] && owner->parameter_count == step->parameter_count)
        return tape->parameters.items[index];
    const struct tensor **items = ARENA_ARRAY(tape->arena, const struct tensor *, step->parameter_count);
    for (uint32_t i = 0; i < step->parameter_count; i++) {
        struct tensor parameter = parameter_tensor(&step->parameters[i]);
        struct cell *cell = cell_hold(tape, &parameter, PART_PARAMETERS, step->parameters[i].trainable);
        cell->storage->step = analysis_step_index(tape->analysis, step_listed(step));
        cell->is_borrowed = borrowed;
        if (borrowed)
            cell->storage->bytes = dim_of(0);
        items[i] = &cell->tensor;
    }
    return tape->parameters.items[index] = items;
}
