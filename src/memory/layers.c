#include "memory/layers.h"

#include "shape/result.h"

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

const struct tensor *tape_recurrent(struct tape *tape, struct tensor_list operands, const struct recurrent_sizes *sizes,
                                    dim width)
{
    struct rule *rule = tape_rule(tape);
    struct tensor shape = {0};
    shape_replace_axis(rule, operands.items[0], -1, width, &shape);
    const struct tensor *result =
        tape_make(tape, KEEPS_INPUTS | KEEPS_OUTPUT | AUTOCAST_LOW, operands, shape.dims, shape.rank);
    dim states =
        dim_mul_int(rule->scope, product(tape, DIMS(sizes->steps, sizes->batch, sizes->state)), sizes->directions);
    dim gates = dim_mul_int(rule->scope, states, sizes->gates);
    /* The gates of every step, and beside them an LSTM's cell or the part of a GRU's candidate that is reset. */
    tape_keep_new(tape, sizes->gates == RNN_GATES ? gates : dim_add(rule->scope, gates, states), DTYPE_UNKNOWN);
    tape_scratch(tape, gates, DTYPE_UNKNOWN);
    tape_backward_scratch(tape, gates, DTYPE_UNKNOWN);
    return result;
}

const struct tensor *tape_cross_entropy(struct tape *tape, const struct tensor *scores, const struct tensor *target,
                                        const struct tensor *like)
{
    /* Autocast leaves the log-softmax as it is, and casts what it gives. */
    const struct tensor *logs = tape_apply(tape, KEEPS_OUTPUT, TENSORS(tape_contiguous(tape, scores)));
    if (target->rank < scores->rank)
        return tape_make(tape, KEEPS_INPUTS | AUTOCAST_FLOAT32, TENSORS(logs, target), like->dims, like->rank);
    logs = tape_apply(tape, ELEMENTWISE_OP | KEEPS_FACTORS, TENSORS(logs, target));
    return tape_make(tape, AUTOCAST_FLOAT32, TENSORS(logs), like->dims, like->rank);
}
