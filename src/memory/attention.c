/* Attention, by the kernel that PyTorch picks on a GPU. */
#include "memory/composite.h"

static bool is_half(enum dtype dtype)
{
    return dtype == DTYPE_FLOAT16 || dtype == DTYPE_BFLOAT16;
}

static bool is_multiple(struct dim_scope *scope, dim size, int64_t of)
{
    return dim_is(dim_mod(scope, size, dim_of(of)), 0);
}

static bool shares_heads(struct tape *tape, const struct tensor *query, const struct tensor *x)
{
    return query->rank > 2 && x->rank > 2 &&
           dim_equal(tape_rule(tape)->scope, tensor_dim(query, -3), tensor_dim(x, -3)) != YES;
}

/* Both kernels need a last stride of 1. Flash attention takes 16-bit floats and no mask. The memory-efficient kernel
 * takes more, but no shared heads. */
static bool has_fused_kernel(struct tape *tape, const struct attention_call *call)
{
    enum { WIDEST_FLASH_HEAD = 256 };
    struct dim_scope *scope = tape_rule(tape)->scope;
    enum dtype dtype = tape_dtype(tape, call->query);
    dim size = tensor_dim(call->query, -1), value_size = tensor_dim(call->value, -1);
    if (call->is_unfused || call->query->rank != 4 || call->key->rank != 4 || call->value->rank != 4 ||
        !dtype_in(dtype, TYPES_NARROW_FLOAT) || !tape_has_dense_rows(tape, call->query) ||
        !tape_has_dense_rows(tape, call->key) || !tape_has_dense_rows(tape, call->value) ||
        !tape_has_dense_rows(tape, call->mask))
        return false;
    if (is_half(dtype) && !call->mask && dim_equal(scope, size, value_size) == YES &&
        dim_at_most(scope, size, dim_of(WIDEST_FLASH_HEAD)) == YES)
        return true;
    int alignment = is_half(dtype) ? 8 : 4;
    return !shares_heads(tape, call->query, call->key) && is_multiple(scope, size, alignment) &&
           is_multiple(scope, value_size, alignment);
}

static struct tensor scores_of(struct tape *tape, const struct attention_call *call, dim last)
{
    struct tensor scores = {0};
    dim *dims = tensor_new_shape(tape_rule(tape)->arena, &scores, call->query->rank);
    memcpy(dims, call->query->dims, (size_t)scores.rank * sizeof *dims);
    dims[scores.rank - 1] = last;
    return scores;
}

/* It keeps its operands, its result and one float for each query, and writes the result with the heads inside. */
static const struct tensor *attend_fused(struct tape *tape, const struct attention_call *call)
{
    struct dim_scope *scope = tape_rule(tape)->scope;
    const dim *dims = call->query->dims;
    dim queries = dim_product(scope, dims, 3);
    const struct tensor *result =
        tape_make(tape, KEEPS_INPUTS | KEEPS_OUTPUT, TENSORS(call->query, call->key, call->value, call->mask),
                  DIMS(dims[0], dims[2], dims[1], call->value->dims[3]));
    tape_keep_new(tape, queries, DTYPE_FLOAT32);
    if (tape_needs_gradient(tape, call->mask))
        tape_backward_scratch(tape, dim_mul(scope, queries, call->key->dims[2]), DTYPE_UNKNOWN);
    return tape_transpose(tape, result, 1, 2);
}

static const struct tensor *with_all_heads(struct tape *tape, const struct tensor *query, const struct tensor *x)
{
    dim dims[MAX_RANK];
    if (!shares_heads(tape, query, x))
        return x;
    memcpy(dims, x->dims, (size_t)x->rank * sizeof *dims);
    dims[x->rank - 3] = tensor_dim(query, -3);
    return tape_make(tape, KEEPS_NOTHING, TENSORS(x), dims, x->rank);
}

/* PyTorch's own fallback works in float32, and scales both the query and the key. */
static const struct tensor *attend_unfused(struct tape *tape, struct attention_call call, const struct tensor **weights)
{
    enum dtype dtype = tape_dtype(tape, call.query);
    enum dtype working = is_half(dtype) && !call.is_unfused ? DTYPE_FLOAT32 : dtype;
    const struct tensor *query = tape_apply(tape, ELEMENTWISE_OP, TENSORS(tape_cast(tape, call.query, working)));
    const struct tensor *key = with_all_heads(tape, query, tape_cast(tape, call.key, working));
    const struct tensor *value = with_all_heads(tape, query, tape_cast(tape, call.value, working));
    if (!call.is_unfused) {
        key = tape_apply(tape, ELEMENTWISE_OP, TENSORS(key));
        tape_set_autocast(tape, DTYPE_UNKNOWN);
    }
    struct tensor shape = scores_of(tape, &call, tensor_dim(key, -2));
    const struct tensor *scores = tape_matmul(tape, query, tape_transpose(tape, key, -1, -2), &shape);
    if (call.mask)
        scores = tape_apply(tape, IN_PLACE | PASSES_GRADIENT, TENSORS(scores, call.mask));
    scores = tape_dropout(tape, tape_apply(tape, KEEPS_OUTPUT | AUTOCAST_FLOAT32, TENSORS(scores)), call.drops);
    /* multi_head_attention_forward has each in a variable. */
    if (call.is_unfused)
        tape_let_go(tape, TENSORS(call.query, query, key));
    if (weights)
        *weights = scores;
    shape = scores_of(tape, &call, tensor_dim(value, -1));
    return tape_cast(tape, tape_matmul(tape, scores, value, &shape), dtype);
}

const struct tensor *tape_attention(struct tape *tape, struct attention_call call, const struct tensor **weights)
{
    call.query = tape_autocast(tape, AUTOCAST_LOW, call.query);
    call.key = tape_autocast(tape, AUTOCAST_LOW, call.key);
    call.value = tape_autocast(tape, AUTOCAST_LOW, call.value);
    /* A mask of booleans becomes one of floats. */
    call.mask = tape_cast(tape, call.mask, tape_dtype(tape, call.query));
    if (has_fused_kernel(tape, &call))
        return attend_fused(tape, &call);
    enum dtype autocast = tape_autocast_dtype(tape);
    const struct tensor *result = attend_unfused(tape, call, weights);
    tape_set_autocast(tape, autocast);
    return result;
}

const struct tensor *tape_split_heads(struct tape *tape, const struct tensor *x, dim heads)
{
    dim size = dim_div(tape_rule(tape)->scope, x->dims[2], heads);
    return tape_transpose(tape, tape_reshape(tape, x, DIMS(x->dims[0], x->dims[1], heads, size)), 1, 2);
}

const struct tensor *tape_join_heads(struct tape *tape, const struct tensor *x)
{
    dim width = dim_mul(tape_rule(tape)->scope, x->dims[1], x->dims[3]);
    return tape_reshape(tape, tape_transpose(tape, x, 1, 2), DIMS(x->dims[0], x->dims[2], width));
}
