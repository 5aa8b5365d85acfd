/* How a block reaches the tape (memory/tape.h), and the helpers for a block type's `record`.
 *
 * A compound layer states its inner tensors by making its parts' calls in the order that its rule added their
 * parameters. This is a feed-forward pair:
 *
 *     const struct tensor *hidden = block_record_dense(call, call->x, true);
 *     hidden = tape_apply(tape, ELEMENTWISE_OP | KEEPS_OUTPUT, TENSORS(hidden));
 *     tape_return(tape, block_record_dense(call, hidden, true), call->made);
 */
#ifndef SHAPED_BLOCK_MEMORY_H
#define SHAPED_BLOCK_MEMORY_H

#include "block/call.h"
#include "memory/layers.h"

struct tape *block_tape(const struct block_call *call);

/* The layer as one call, from its inputs and the parameters that are left to its outputs. This is what a row with no
 * `record` gets. */
void block_record(struct block_call *call, memory_use use);

/* The first parameter that has not been taken yet, or NULL. */
const struct tensor *block_take_parameter(struct block_call *call);
/* The counterpart of block_dense: takes a weight, and a bias if there is one. */
const struct tensor *block_record_dense(struct block_call *call, const struct tensor *x, bool bias);

/* For the walk. */

/* The parameters that the step has so far, as operands. */
struct tensor_list block_hold_parameters(struct block_call *call);
/* For a block that has succeeded. */
void block_record_step(struct block_call *call);

#endif
