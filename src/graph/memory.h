/* How a node reaches the tape (memory/tape.h), and the helpers for an op's `record`. */
#ifndef SHAPED_GRAPH_MEMORY_H
#define SHAPED_GRAPH_MEMORY_H

#include "graph/walk.h"
#include "memory/layers.h"

static inline struct tape *op_tape(const struct op_call *call)
{
    return call->walk->analysis->tape;
}

/* The op as one call, from all its inputs to all its outputs. This is what a row with no `record` gets. */
void op_record(struct op_call *call, memory_use use);
/* op_record for only these operands. */
void op_record_on(struct op_call *call, memory_use use, struct tensor_list operands);
/* What the row says: its `record`, or else its `memory`. */
void op_record_row(struct op_call *call);

/* A `record` for NumPy's matmul of the first two inputs. */
void record_matmul(struct op_call *call);

/* inner_memory.c */

/* Records the nodes of the graph in the attribute `name`, and returns its outputs, or NULL if the peak is now unknown.
 * The caller takes back what they require of the sizes. */
const struct tensor *const *op_record_subgraph(struct op_call *call, const char *name, struct tensor_list inputs);
/* A copy of x, contents and all, for a call to make. */
const struct tensor *tape_stand_in(struct tape *tape, const struct tensor *x);
void record_function(struct op_call *call);
void walk_record_inner_node(struct walk *walk, const struct node *node, const struct tensor *outputs);

/* For the walk. */

void walk_record_node(struct walk *walk, const struct node *node, const struct tensor *const *inputs,
                      struct tensor *outputs);
/* For a step that has succeeded. */
void walk_record_step(struct walk *walk, const struct step *step, struct tensor *outputs);

#endif
