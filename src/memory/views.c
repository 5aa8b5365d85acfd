/* Calls that only look at a tensor in another way, unless its strides force a copy. */
#include "memory/record.h"

const struct tensor *tape_view(struct tape *tape, memory_use use, const struct tensor *x, const dim *dims,
                               const int *axes, int rank)
{
    const struct tensor *view = tape_make(tape, use, TENSORS(x), dims, rank);
    tape_set_axes(tape, view, x, axes);
    return view;
}

void tape_set_axes(struct tape *tape, const struct tensor *view, const struct tensor *x, const int *axes)
{
    const struct cell *source = cell_of(tape, x);
    if (source && cell_of(tape, view) && !tape->reason.length)
        cell_of(tape, view)->strides = strides_picked(tape_rule(tape), &source->tensor, source->strides, view, axes);
}

const struct tensor *tape_transpose(struct tape *tape, const struct tensor *x, int first, int second)
{
    dim dims[MAX_RANK];
    int axes[MAX_RANK];
    first = tensor_axis(x, first);
    second = tensor_axis(x, second);
    for (int axis = 0; axis < x->rank; axis++) {
        axes[axis] = axis == first ? second : axis == second ? first : axis;
        dims[axis] = x->dims[axes[axis]];
    }
    return tape_view(tape, VIEW_PERMUTED, x, dims, axes, x->rank);
}

const struct tensor *tape_reshape(struct tape *tape, const struct tensor *x, const dim *dims, int rank)
{
    return tape_make(tape, VIEW_RESHAPED, TENSORS(x), dims, rank);
}

const struct tensor *tape_contiguous(struct tape *tape, const struct tensor *x)
{
    const struct cell *cell = cell_of(tape, x);
    if (!cell || strides_are_contiguous(tape_rule(tape), &cell->tensor, cell->strides))
        return x;
    return tape_apply(tape, PASSES_GRADIENT, TENSORS(x));
}

bool tape_has_dense_rows(struct tape *tape, const struct tensor *x)
{
    const struct cell *cell = cell_of(tape, x);
    return !cell || strides_end_densely(tape_rule(tape), &cell->tensor, cell->strides);
}

void tape_return(struct tape *tape, const struct tensor *x, const struct tensor *output)
{
    /* It is the same tensor, so its dtype is x's whatever the two declare. */
    struct tensor result = *output;
    result.dtype = cell_of(tape, x) ? tape_dtype(tape, x) : output->dtype;
    tape_call(tape, VIEW_RESHAPED | DTYPE_AS_DECLARED, TENSORS(x), TENSORS(&result));
    if (cell_of(tape, output))
        cell_of(tape, output)->tensor.dtype = output->dtype;
}
