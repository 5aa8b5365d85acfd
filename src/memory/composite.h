/* Functions that PyTorch runs as several calls, or whose calls depend on their operands. */
#ifndef SHAPED_MEMORY_COMPOSITE_H
#define SHAPED_MEMORY_COMPOSITE_H

#include "memory/layers.h"
#include "shape/flops.h"

/* The inner tensors of a function that is recorded as one call: how many it keeps, and how many more it needs at once
 * in each pass. */
struct inner_counts {
    int kept, forward, backward;
};
/* Adds them to the latest call. Each has this many elements, of the result's dtype. */
void tape_add_inner(struct tape *tape, struct inner_counts counts, dim elements);

/* The activation that has this name in PyTorch or Keras. An unknown one makes the peak unknown. */
const struct tensor *tape_activate(struct tape *tape, struct text name, const struct tensor *x);

/* The words for a division by `divisor`, which keeps the dividend only if the divisor needs a gradient. */
memory_use division_use(struct tape *tape, const struct tensor *divisor);

/* A stack of recurrent layers, which is one call on a GPU. The operands are the sequence, any states and the weights.
 * With `drops`, there is a dropout between the layers. */
struct recurrent_stack {
    struct recurrent_sizes sizes;
    int64_t layers;
    bool drops;
};
void tape_recurrent_stack(struct tape *tape, const struct recurrent_stack *stack, struct tensor_list operands,
                          struct tensor_list results);

#endif
