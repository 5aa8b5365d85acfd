/* The tape: the calls that PyTorch would make to run the model, in order. It is recorded during the walk, only when
 * memory is asked for, and the estimate is worked out from it alone.
 *
 * Most rows are one call, which their `memory` describes (memory/use.h). Any other has a `record` function. It runs
 * after the step has succeeded, when all ranks are known, and cannot fail. It states the step's inner tensors by making
 * the calls that lead from its inputs to its outputs. This is a gated unit, x * sigmoid(x):
 *
 *     const struct tensor *gate = tape_apply(tape, ELEMENTWISE_OP | KEEPS_OUTPUT, TENSORS(x));
 *     tape_return(tape, tape_apply(tape, ELEMENTWISE_OP | KEEPS_FACTORS, TENSORS(x, gate)), output);
 *
 * An operand is a value of the analysis, or an inner tensor that a function here returned. Any other, such as NULL or
 * a Python number, is passed over. Every output must be the result of a call, or be given to tape_return.
 * memory/layers.h has the usual sequences, such as a dense layer and attention. */
#ifndef SHAPED_MEMORY_TAPE_H
#define SHAPED_MEMORY_TAPE_H

#include "analysis/analysis.h"
#include "memory/use.h"

#define TENSORS(...)                                                                                                   \
    ((struct tensor_list){(const struct tensor *const[]){__VA_ARGS__},                                                 \
                          sizeof((const struct tensor *const[]){__VA_ARGS__}) / sizeof(struct tensor *)})

/* For a row's `record`. */

/* One call. Each result is an output of the step, or comes from tape_tensor. */
void tape_call(struct tape *tape, memory_use use, struct tensor_list operands, struct tensor_list results);
/* Describes an inner tensor, for a call to make. */
const struct tensor *tape_tensor(struct tape *tape, enum dtype dtype, const dim *dims, int rank);
/* A call that makes one inner tensor, of the first operand's dtype. */
const struct tensor *tape_make(struct tape *tape, memory_use use, struct tensor_list operands, const dim *dims,
                               int rank);
/* tape_make in the first operand's shape. */
const struct tensor *tape_apply(struct tape *tape, memory_use use, struct tensor_list operands);
/* The step's output is this tensor, reshaped if need be. */
void tape_return(struct tape *tape, const struct tensor *x, const struct tensor *output);

/* These add to the latest call. With DTYPE_UNKNOWN, the elements are like those of its first result. */

/* If it is trained, it also makes and keeps this many elements, such as a norm's statistics. */
void tape_keep_new(struct tape *tape, dim elements, enum dtype dtype);
/* If it is trained, it also keeps x. */
void tape_keep(struct tape *tape, const struct tensor *x);
/* It needs this many elements while it runs. */
void tape_scratch(struct tape *tape, dim elements, enum dtype dtype);
void tape_backward_scratch(struct tape *tape, dim elements, enum dtype dtype);

/* The program holds x for this many more steps, read or not; past the last, through the backward pass too. */
void tape_hold(struct tape *tape, const struct tensor *x, uint64_t steps);
/* From here on it needs a gradient, as after requires_grad_(). */
void tape_start_gradients(struct tape *tape, const struct tensor *x);

/* Views, and copies where strides or dtypes call for one. Each may return x itself. */

enum { NEW_AXIS = -1 };
/* Axis i of the view is axis `axes[i]` of x, or a NEW_AXIS. `use` is VIEW_PERMUTED or VIEW_SLICED. */
const struct tensor *tape_view(struct tape *tape, memory_use use, const struct tensor *x, const dim *dims,
                               const int *axes, int rank);
/* tape_view for a view of x that a call has already made. */
void tape_set_axes(struct tape *tape, const struct tensor *view, const struct tensor *x, const int *axes);
const struct tensor *tape_transpose(struct tape *tape, const struct tensor *x, int first, int second);
const struct tensor *tape_reshape(struct tape *tape, const struct tensor *x, const dim *dims, int rank);
const struct tensor *tape_contiguous(struct tape *tape, const struct tensor *x);
const struct tensor *tape_cast(struct tape *tape, const struct tensor *x, enum dtype dtype);
/* What autocast makes of x, for a call with AUTOCAST_LOW or AUTOCAST_FLOAT32 in `use`. Passes NULL. */
const struct tensor *tape_autocast(struct tape *tape, memory_use use, const struct tensor *x);

/* Whether `train` is asked for. A layer that has no flag of its own, such as a dropout block, goes by this. */
bool tape_is_training(const struct tape *tape);
/* Whether a call that reads x now is trained. */
bool tape_needs_gradient(struct tape *tape, const struct tensor *x);
/* Whether x is there: it is held from the start, or a call has made it. */
bool tape_has_made(struct tape *tape, const struct tensor *x);
/* Whether its last stride is 1. True for NULL. */
bool tape_has_dense_rows(struct tape *tape, const struct tensor *x);
/* Whether they are one tensor, under any names. */
bool tape_is_same(struct tape *tape, const struct tensor *a, const struct tensor *b);
/* The dtype that x really has, which under autocast is not the declared one. */
enum dtype tape_dtype(struct tape *tape, const struct tensor *x);
struct rule *tape_rule(struct tape *tape);

/* Makes the peak unknown. The reason follows the step's name and op, and is in rule_format's format. */
void tape_give_up(struct tape *tape, const char *format, ...);
bool tape_has_given_up(const struct tape *tape);

/* For the walks. */

struct tape *tape_new(struct analysis *analysis);
/* Tells of a block's constant. The analysis's own inputs and constants need no telling. */
void tape_hold_constant(struct tape *tape, const struct tensor *value);
/* The value is x itself, such as a parameter, under another name. */
void tape_name(struct tape *tape, const struct tensor *x, const struct tensor *value);
/* The step's parameters, as operands. `owner` is the step itself, or the one whose parameters it uses again. With
 * `borrowed`, they are counted at some other step. */
const struct tensor *const *tape_parameters(struct tape *tape, const struct step *step, const struct step *owner,
                                            bool borrowed);
/* False if nothing is to be recorded, since the peak is already unknown. */
bool tape_begin_step(struct tape *tape, const struct step *step);
/* For the rest of the step. With DTYPE_UNKNOWN, autocast is off whatever `amp` says. */
void tape_set_autocast(struct tape *tape, enum dtype dtype);
enum dtype tape_autocast_dtype(const struct tape *tape);
void tape_stop_gradients(struct tape *tape);
void tape_end_step(struct tape *tape);

#endif
