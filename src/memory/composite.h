/* Functions that PyTorch runs as several calls, or whose calls depend on their operands. */
#ifndef SHAPED_MEMORY_COMPOSITE_H
#define SHAPED_MEMORY_COMPOSITE_H

#include "memory/layers.h"

/* The inner tensors of a function that is recorded as one call: how many it keeps, and how many more it needs at once
 * in each pass. */
struct inner_counts {
    int kept, forward, backward;
};
/* Adds them to the latest call. Each has this many elements, of the result's dtype. */
void tape_add_inner(struct tape *tape, struct inner_counts counts, dim elements);

/* A variable has held these until now, though no call may have read them for a while. */
void tape_let_go(struct tape *tape, struct tensor_list held);

/* The activation that has this name in PyTorch or Keras. An unknown one makes the peak unknown. */
const struct tensor *tape_activate(struct tape *tape, struct text name, const struct tensor *x);

/* The words for a division by `divisor`, which keeps the dividend only if the divisor needs a gradient. */
memory_use division_use(struct tape *tape, const struct tensor *divisor);

/* Makes `output` of the operands two at a time, by calls of this kind. */
void tape_fold(struct tape *tape, memory_use use, struct tensor_list operands, const struct tensor *output);

/* A pool of p-norms. */
void tape_lp_pool(struct tape *tape, const struct tensor *x, const struct tensor *output);

/* Keys or values `[batch, heads, length, size]`, with each head repeated for the query heads that share it. */
const struct tensor *tape_repeat_heads(struct tape *tape, const struct tensor *x, dim query_heads);

/* Adds to the call of one recurrent cell what it needs beside its operands. `state` is one of its results. */
void tape_add_cell(struct tape *tape, int gates, const struct tensor *state);
/* An output of a recurrent layer: the whole sequence, or else a copy of one step or of a state. */
void tape_return_steps(struct tape *tape, const struct tensor *sequence, const struct tensor *output, bool is_whole);

#endif
