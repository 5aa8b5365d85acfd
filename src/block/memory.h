/* How a block reaches the tape (memory/tape.h), and the helpers for a block type's `record`.
 *
 * A compound layer states its inner tensors by making its parts' calls in the order that its rule added their
 * parameters. This is a feed-forward pair:
 *
 *     const struct tensor *hidden = block_record_dense(call, call->x, true);
 *     hidden = tape_apply(tape, LIKE_RELU, TENSORS(hidden));
 *     tape_return(tape, block_record_dense(call, hidden, true), call->made);
 */
#ifndef SHAPED_BLOCK_MEMORY_H
#define SHAPED_BLOCK_MEMORY_H

#include "block/call.h"
#include "memory/like.h"

struct tape *block_tape(const struct block_call *call);

/* The layer as one call, from its inputs and the parameters that are left to its outputs. This is what a row with no
 * `record` gets. */
void block_record(struct block_call *call, memory_use use);
/* One call from x and the parameters that are left, and then block_record_activation. */
void block_record_activated(struct block_call *call, memory_use use, const struct tensor *x);
/* The output is what the option `activation` makes of x, or else x. */
void block_record_activation(struct block_call *call, const struct tensor *x);
/* The row that states the block's memory: a dialect's own, or else its base. */
const struct block_type *block_memory_row(const struct block_call *call);

/* The first parameter that has not been taken yet, or NULL. */
const struct tensor *block_take_parameter(struct block_call *call);
/* These, and then all the parameters that are left. */
struct tensor_list block_take_operands(struct block_call *call, struct tensor_list first);
/* The counterpart of block_dense: takes a weight, and a bias if there is one. */
const struct tensor *block_record_dense(struct block_call *call, const struct tensor *x, bool bias);

/* Options that change no shape, and so may hold anything. Each gives the first of "a|b" that the user has written or
 * the row has a default for, and else `usual`. */
double block_setting_number(const struct block_call *call, const char *names, double usual);
struct text block_setting_word(const struct block_call *call, const char *names, const char *usual);
/* Whether it is training, with a rate of dropout above 0. */
bool block_drops(const struct block_call *call, const char *rates, bool usually);

/* Records one of the call's `wrapped`, which takes its share of the parameters. `sources` stand for its inputs. */
void block_record_wrapped(struct block_call *call, struct block_call *inner, struct tensor_list sources);

/* For the walk. */

/* The parameters that the step has so far, as operands. */
struct tensor_list block_hold_parameters(struct block_call *call);
/* For a block that has succeeded. */
void block_record_step(struct block_call *call);

#endif
