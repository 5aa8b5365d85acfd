/* The calls behind the layers that every vocabulary has. Each returns its result, as an inner tensor. An operand that a
 * layer may lack, such as a bias, may be NULL. */
#ifndef SHAPED_MEMORY_LAYERS_H
#define SHAPED_MEMORY_LAYERS_H

#include "memory/tape.h"
#include "shape/flops.h"

/* x by a weight `[units, features]`, over x's last axis. */
const struct tensor *tape_linear(struct tape *tape, const struct tensor *x, const struct tensor *weight,
                                 const struct tensor *bias);
/* NumPy's matmul, whose result has the shape of `like`. */
const struct tensor *tape_matmul(struct tape *tape, const struct tensor *a, const struct tensor *b,
                                 const struct tensor *like);

/* NumPy's einsum, whose result has the shape of `like`. */
const struct tensor *tape_einsum(struct tape *tape, struct text equation, struct tensor_list operands,
                                 const struct tensor *like);

/* A norm that keeps its input, and a mean and a deviation for each of `groups`. `use` says what autocast does: it is
 * AUTOCAST_FLOAT32 for a layer or a group norm, and DTYPE_OF_FIRST for a batch or an instance norm. */
const struct tensor *tape_norm(struct tape *tape, memory_use use, const struct tensor *x, const struct tensor *scale,
                               const struct tensor *shift, dim groups);
/* A norm over the last `axes` axes. */
const struct tensor *tape_layer_norm(struct tape *tape, const struct tensor *x, const struct tensor *scale,
                                     const struct tensor *shift, int axes);

/* One layer in all its directions, as cuDNN runs it. The operands are its input, then its states and parameters. The
 * result has x's shape but for the last axis, which is `width`. */
const struct tensor *tape_recurrent(struct tape *tape, struct tensor_list operands, const struct recurrent_sizes *sizes,
                                    dim width);

/* A log-softmax, and then the loss for labels or probabilities, which has the shape of `like`. */
const struct tensor *tape_cross_entropy(struct tape *tape, const struct tensor *scores, const struct tensor *target,
                                        const struct tensor *like);

/* x itself unless it `drops`. */
const struct tensor *tape_dropout(struct tape *tape, const struct tensor *x, bool drops);

/* `[..., heads, length, size]` each. The key and the value may have fewer heads. */
struct attention_call {
    const struct tensor *query, *key, *value, *mask;
    bool drops;
    bool is_unfused; /* the caller wants the weights, so they are made whatever kernel could be used */
};
/* scaled_dot_product_attention: a fused kernel where a GPU has one. `weights`, unless it is NULL, gets them if they
 * are made. */
const struct tensor *tape_attention(struct tape *tape, struct attention_call call, const struct tensor **weights);
/* `[batch, length, heads * size]` as `[batch, heads, length, size]`, and back. */
const struct tensor *tape_split_heads(struct tape *tape, const struct tensor *x, dim heads);
const struct tensor *tape_join_heads(struct tape *tape, const struct tensor *x);

#endif
