#include "shape/cost.h"

/* Leaves no overflow behind for the next rule to be blamed for. */
static dim unless_overflowed(struct dim_scope *scope, dim figure)
{
    return dim_take_overflow(scope) ? dim_unknown() : figure;
}

static dim dense_bytes(struct dim_scope *scope, const struct tensor *tensor)
{
    int bits = dtype_bits(tensor->dtype);
    if (!bits || tensor->rank == RANK_UNKNOWN)
        return dim_unknown();
    dim elements = tensor->empty ? dim_of(0) : tensor_element_count(scope, tensor);
    if (bits % 8 == 0)
        return dim_mul_int(scope, elements, bits / 8);
    return dim_ceil_div(scope, dim_mul_int(scope, elements, bits), dim_of(8));
}

static dim collection_bytes(struct dim_scope *scope, const struct tensor *tensor)
{
    const struct collection *collection = tensor->collection;
    if (tensor->kind == KIND_MAP || !collection)
        return dim_unknown();
    if (dim_is(collection->length, 0))
        return dim_of(0);
    if (!collection->items)
        return dim_mul(scope, collection->length, dense_bytes(scope, tensor));
    dim sum = dim_of(0);
    for (size_t i = 0; i < collection->item_count; i++)
        sum = dim_add(scope, sum, tensor_bytes(scope, &collection->items[i]));
    return tensor->kind == KIND_OPTIONAL ? dim_mul(scope, collection->length, sum) : sum;
}

dim tensor_bytes(struct dim_scope *scope, const struct tensor *tensor)
{
    dim bytes = tensor->kind == KIND_TENSOR ? dense_bytes(scope, tensor) : collection_bytes(scope, tensor);
    return unless_overflowed(scope, bytes);
}

dim cost_add(struct dim_scope *scope, dim a, dim b)
{
    return unless_overflowed(scope, dim_add(scope, a, b));
}
