/* What the tables of torch.nn share. A keyword that only repeats a size of the input, such as `in_features`, may be
 * left out, as in a lazy module. */
#ifndef SHAPED_BLOCK_TORCH_NN_H
#define SHAPED_BLOCK_TORCH_NN_H

#include "block/dialect.h"
#include "block/torch/memory.h"

/* Keywords that change no shape. */
#define INERT(name, type, ...) ROW(name, type, __VA_ARGS__, .ignored = true)
#define INERT_REAL(name, number) INERT(name, ATTR_REAL, DEFAULT_REAL(number))
#define INERT_BOOL(name, truth) INERT(name, ATTR_BOOL, DEFAULT_BOOL(truth))
#define INERT_NONE(name, type) ROW(name, type, .ignored = true)
#define FACTORY_OPTIONS INERT_NONE("device", ATTR_STRING), INERT_NONE("dtype", ATTR_STRING)

#define FLAG(name, truth) ROW(name, ATTR_BOOL, DEFAULT_BOOL(truth))
#define SIZE_CHECK(name) ROW(name, ATTR_INT, AT_LEAST(1))
#define SIZE_MEANING(name, meaning) ROW(name, ATTR_INT, AT_LEAST(1), .means = (meaning))
#define COUNT_MEANING(name, meaning) ROW(name, ATTR_INT, AT_LEAST(1), .means = (meaning), .required = true)

/* An image with that many spatial axes, or a batch of them. */
#define IMAGE_PORT(name, types, rank) ROW(name, types, RANKS((rank) + 1, (rank) + 2))
#define IMAGE_INPUT(types, rank) INPUTS(IMAGE_PORT("input", types, rank)), .spatial_rank = (rank)
#define EACH_RANK(make, ...) make(1, __VA_ARGS__), make(2, __VA_ARGS__), make(3, __VA_ARGS__)

/* block_declared_size for a rule that needs only the check. */
static inline bool nn_check_size(struct block_call *call, const char *option, const struct tensor *x, int axis)
{
    dim size;
    return block_declared_size(call, option, x, axis, &size);
}

/* attr_axis, where a scalar takes 0 and -1 as if it were a vector. */
static inline bool nn_axis(struct block_call *call, const char *option, const struct tensor *x, int *axis)
{
    int64_t given = attr_int(&call->written, option);
    *axis = 0;
    return (!x->rank && (given == 0 || given == -1)) || attr_axis(&call->written, option, x, axis);
}

/* Multiplies `sizes` by an option that has a factor for each spatial axis, and rounds them down. */
bool nn_scale_sizes(struct block_call *call, const char *option, dim *sizes);

#endif
