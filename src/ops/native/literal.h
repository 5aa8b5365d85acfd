/* Attributes that are read as tensors. */
#ifndef SHAPED_OPS_NATIVE_LITERAL_H
#define SHAPED_OPS_NATIVE_LITERAL_H

#include "graph/op.h"

/* A given attribute, which may be a nested list of integers, as a tensor whose elements are all in `items`. */
bool read_nested(struct op_call *call, const char *name, struct tensor *tensor, struct dim_list *items);
/* The attribute `name`, a number or a dimension expression, as a scalar. One that is not given is `fallback`. */
bool read_number(struct op_call *call, const char *name, int64_t fallback, struct tensor *scalar);

#endif
