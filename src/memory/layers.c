#include "memory/layers.h"

static dim product(struct tape *tape, const dim *dims, int count)
{
    return dim_product(tape_rule(tape)->scope, dims, (size_t)count);
}

/* x as a matrix with its last axis for columns, which is a copy if the other axes cannot be merged. */
static const struct tensor *as_rows(struct tape *tape, const struct tensor *x)
{
    return x->rank <= 2 ? x : tape_reshape(tape, x, DIMS(product(tape, x->dims, x->rank - 1), tensor_dim(x, -1)));
}

const struct tensor *tape_linear(struct tape *tape, const struct tensor *x, const struct tensor *weight,
                                 const struct tensor *bias)
{
    dim dims[MAX_RANK];
    memcpy(dims, x->dims, (size_t)x->rank * sizeof *dims);
    dims[x->rank - 1] = weight->dims[0];
    const struct tensor *rows = as_rows(tape, tape_autocast(tape, AUTOCAST_LOW, x));
    const struct tensor *result =
        tape_make(tape, KEEPS_FACTORS | AUTOCAST_LOW, TENSORS(rows, weight), dims, x->rank - (weight->rank == 1));
    if (!bias)
        return result;
    return tape_apply(tape, IN_PLACE | PASSES_GRADIENT, TENSORS(result, tape_autocast(tape, AUTOCAST_LOW, bias)));
}

/* x as one stack of matrices, with one for each of the result's. */
static const struct tensor *as_stack(struct tape *tape, const struct tensor *x, const dim *batch, int batch_rank)
{
    dim dims[MAX_RANK];
    memcpy(dims, batch, (size_t)batch_rank * sizeof *dims);
    dims[batch_rank] = tensor_dim(x, -2);
    dims[batch_rank + 1] = tensor_dim(x, -1);
    x = tape_make(tape, VIEW_EXPANDED, TENSORS(x), dims, batch_rank + 2);
    return tape_reshape(tape, x, DIMS(product(tape, batch, batch_rank), dims[batch_rank], dims[batch_rank + 1]));
}

const struct tensor *tape_matmul(struct tape *tape, const struct tensor *a, const struct tensor *b,
                                 const struct tensor *like)
{
    a = tape_autocast(tape, AUTOCAST_LOW, a);
    b = tape_autocast(tape, AUTOCAST_LOW, b);
    if (b->rank <= 2) {
        a = as_rows(tape, a);
    } else if (a->rank == 1 || (a->rank == 2 && tape_needs_gradient(tape, a))) {
        b = as_rows(tape, tape_transpose(tape, b, -1, -2));
    } else {
        a = as_stack(tape, a, like->dims, like->rank - 2);
        b = as_stack(tape, b, like->dims, like->rank - 2);
    }
    return tape_make(tape, KEEPS_FACTORS, TENSORS(a, b), like->dims, like->rank);
}

const struct tensor *tape_norm(struct tape *tape, memory_use use, const struct tensor *x, const struct tensor *scale,
                               const struct tensor *shift, dim groups)
{
    const struct tensor *result = tape_apply(tape, use | KEEPS_INPUTS, TENSORS(x, scale, shift));
    tape_keep_new(tape, dim_mul_int(tape_rule(tape)->scope, groups, 2), DTYPE_FLOAT32);
    return result;
}

const struct tensor *tape_layer_norm(struct tape *tape, const struct tensor *x, const struct tensor *scale,
                                     const struct tensor *shift, int axes)
{
    return tape_norm(tape, AUTOCAST_FLOAT32, x, scale, shift, product(tape, x->dims, x->rank - axes));
}

const struct tensor *tape_dropout(struct tape *tape, const struct tensor *x, bool drops)
{
    return drops ? tape_apply(tape, ELEMENTWISE_OP | KEEPS_MASK, TENSORS(x)) : x;
}
