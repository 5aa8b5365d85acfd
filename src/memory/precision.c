/* The dtypes that tensors really have under autocast. The walk's own stay as the model declares them. */
#include "memory/record.h"

static bool is_wider(const struct cell *a, const struct cell *b)
{
    /* As in PyTorch's promotion, a tensor of rank 0 gives way to any other. */
    if (!a->tensor.rank != !b->tensor.rank)
        return a->tensor.rank;
    return dtype_bits(a->dtype) > dtype_bits(b->dtype);
}

enum dtype result_dtype(memory_use use, struct cell *const *operands, size_t count, enum dtype declared)
{
    const struct cell *widest = NULL;
    if (declared && (use & (DTYPE_AS_DECLARED | VIEW_UNLESS_CAST) || !dtype_in(declared, TYPES_FLOAT)))
        return declared;
    if (use & (ANY_VIEW | IN_PLACE | DTYPE_OF_FIRST) && count > 1)
        count = 1;
    for (size_t i = 0; i < count; i++) {
        const struct cell *operand = operands[i];
        /* A trace that was made under autocast leaves its float dtypes unknown. */
        if (operand && dtype_in(operand->dtype, TYPES_FLOAT) &&
            (!declared || !operand->tensor.dtype || operand->tensor.dtype == declared) &&
            (!widest || is_wider(operand, widest)))
            widest = operand;
    }
    return widest ? widest->dtype : declared;
}

enum dtype tape_dtype(struct tape *tape, const struct tensor *x)
{
    const struct cell *cell = cell_of(tape, x);
    return cell ? cell->dtype : x->dtype;
}

const struct tensor *tape_cast(struct tape *tape, const struct tensor *x, enum dtype dtype)
{
    if (!cell_of(tape, x) || tape_dtype(tape, x) == dtype)
        return x;
    const struct tensor *cast = tape_tensor(tape, dtype, x->dims, x->rank);
    tape_call(tape, VIEW_UNLESS_CAST, TENSORS(x), TENSORS(cast));
    return cast;
}

const struct tensor *tape_autocast(struct tape *tape, memory_use use, const struct tensor *x)
{
    struct cell *cell = cell_of(tape, x);
    enum dtype dtype = use & AUTOCAST_LOW ? tape->autocast : DTYPE_FLOAT32;
    if (!cell || !tape->autocast || !(use & (AUTOCAST_LOW | AUTOCAST_FLOAT32)) || cell->dtype == dtype ||
        !dtype_in(cell->dtype, TYPES_NARROW_FLOAT))
        return x;
    if (cell->cached_cast && cell->cached_cast->dtype == dtype)
        return &cell->cached_cast->tensor;
    struct cell *cast = cell_of(tape, tape_cast(tape, x, dtype));
    cast->tensor.dtype = x->dtype;
    if (cell->storage->part == PART_PARAMETERS)
        cast->storage->part = PART_TEMPORARIES;
    /* A trainable weight is cast once, and the cast is held until the forward pass ends. */
    if (cell->is_leaf && cell->dtype == DTYPE_FLOAT32) {
        cell->cached_cast = cast;
        cast->storage->last_read = NO_CALL;
    }
    return &cast->tensor;
}
