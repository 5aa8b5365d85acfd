/* The figures of `include=cost`. One that cannot be known, or is past int64, is dim_unknown() and never a fault. */
#ifndef SHAPED_SHAPE_COST_H
#define SHAPED_SHAPE_COST_H

#include "shape/tensor.h"

struct cost_totals {
    dim flops, output_bytes, parameter_bytes;
};

/* The bytes of its elements, packed. A sequence or an optional has those of its items. */
dim tensor_bytes(struct dim_scope *scope, const struct tensor *tensor);

dim cost_add(struct dim_scope *scope, dim a, dim b);

#endif
