/* What an op or a layer does with memory, as PyTorch runs it on a GPU: the field `memory` of its row.
 *
 *     {"relu", ..., .memory = ELEMENTWISE_OP | KEEPS_OUTPUT}
 *     {"Transpose", ..., .memory = VIEW_PERMUTED}
 *     {"nn.functional.conv2d", ..., .memory = KEEPS_INPUTS | AUTOCAST_LOW}
 *
 * The words describe one call. Its operands are the step's inputs and then, for a layer, its parameters; its results
 * are the step's outputs. Unless a word says otherwise:
 *
 *   - each result is a new, contiguous tensor
 *   - nothing is kept for the backward pass, which makes a new gradient for each float operand that needs one
 *   - under autocast, a result has the widest dtype of the operands that share its declared one
 *
 * Something is kept only if the call is trained: an operand is a trainable parameter, or follows from one. Keeping a
 * view keeps all the storage behind it.
 *
 * A row that these words cannot describe has a function, `record`, which puts its calls on the tape itself: see
 * memory/tape.h. A row with neither makes the peak unknown. */
#ifndef SHAPED_MEMORY_USE_H
#define SHAPED_MEMORY_USE_H

#include <stdint.h>

typedef uint32_t memory_use;

enum {
    /* What is kept. */
    KEEPS_NOTHING = 1 << 0,   /* for a row that needs no other word */
    KEEPS_INPUT = 1 << 1,     /* the first operand: gelu */
    KEEPS_INPUTS = 1 << 2,    /* every operand: a convolution, a norm */
    KEEPS_FACTORS = 1 << 3,   /* each operand, but only if another one needs a gradient: a product */
    KEEPS_OUTPUT = 1 << 4,    /* the first result: relu, softmax */
    KEEPS_INDICES = 1 << 5,   /* the operands and results that are integers or booleans: gather, where, sort */
    KEEPS_MASK = 1 << 6,      /* a further byte for each element of the first result: dropout */
    KEEPS_POSITIONS = 1 << 7, /* a further int64 for each element of the first result: a max pool */
    KEEPS_COPY = 1 << 8,      /* a further tensor like the first result */

    /* Where the results are. A view shares the first operand's storage. */
    VIEW_RESHAPED = 1 << 9,     /* the same elements in the same order; it is a copy if the strides rule out a view */
    VIEW_PERMUTED = 1 << 10,    /* the same axes in another order */
    VIEW_SLICED = 1 << 11,      /* some of the elements */
    VIEW_EXPANDED = 1 << 12,    /* axes of 1 stretched, as by broadcasting */
    VIEW_UNLESS_CAST = 1 << 13, /* the operand itself if it has the result's dtype, and else a copy */
    IN_PLACE = 1 << 14,         /* it overwrites the first operand */
    RESIDENT = 1 << 15,         /* it is part of the model, as a Constant node's is */
    /* The result has the operands' order of axes in memory, and a broadcast operand's gradient is made at full size. */
    ELEMENTWISE_OP = 1 << 16,
    SCRATCH = 1 << 17,          /* while it runs, it needs one more tensor like the first result */
    CHANNELS_LAST_OP = 1 << 18, /* the result has its channels last in memory if the first operand has: a convolution */

    /* The backward pass. */
    NO_GRADIENT = 1 << 19,      /* detach, zeros_like */
    FIRST_GRADIENT = 1 << 20,   /* only the first operand gets one, and the others are settings: Clip, Resize */
    PASSES_GRADIENT = 1 << 21,  /* an operand of the result's size gets the result's own gradient, and no copy: add */
    SLICES_GRADIENT = 1 << 22,  /* each operand gets a view of a part of the result's gradient: a concatenation */
    BACKWARD_SCRATCH = 1 << 23, /* it needs one more tensor like the largest operand or result: div, pow */

    /* Under autocast. */
    AUTOCAST_LOW = 1 << 24,      /* float operands are cast to 16 bits first */
    AUTOCAST_FLOAT32 = 1 << 25,  /* float operands are cast to float32 first */
    DTYPE_OF_FIRST = 1 << 26,    /* the result follows the first operand alone: batch_norm */
    DTYPE_AS_DECLARED = 1 << 27, /* the result follows no operand */

    ANY_VIEW = VIEW_RESHAPED | VIEW_PERMUTED | VIEW_SLICED | VIEW_EXPANDED | VIEW_UNLESS_CAST,
};

#endif
