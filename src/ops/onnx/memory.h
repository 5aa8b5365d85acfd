/* The `record` functions of ONNX's ops, some of which other vocabularies borrow. Each makes the calls of the op's
 * counterpart in PyTorch. */
#ifndef SHAPED_OPS_ONNX_MEMORY_H
#define SHAPED_OPS_ONNX_MEMORY_H

#include "graph/memory.h"
#include "memory/composite.h"
#include "memory/like.h"

/* NULL unless the node names it. */
const struct tensor *op_named_output(const struct op_call *call, size_t index);

/* The row's words, for an op that autograd cannot go through, such as a quantised one. */
void record_inference_only(struct op_call *call);

void record_division(struct op_call *call);
/* The row's words, for each pair of inputs in turn. */
void record_in_pairs(struct op_call *call);
/* The matrix product of the first two inputs. */
const struct tensor *op_record_product(struct op_call *call, bool transposes_a, bool transposes_b);
void record_einsum(struct op_call *call);
void record_gather(struct op_call *call);
void record_scatter(struct op_call *call);
void record_padding(struct op_call *call);
void record_pool_of_maxima(struct op_call *call);
void record_pool_of_powers(struct op_call *call);

/* The latest call keeps a mean and a deviation for each of `groups`. */
void op_keep_statistics(struct op_call *call, dim groups);
void record_batch_normalization(struct op_call *call);
void record_group_normalization(struct op_call *call);
/* Over the axes from `axis` on. The row's words say what autocast does. */
void record_layer_normalization(struct op_call *call);
/* A norm that PyTorch puts together from elementwise calls. */
void record_composed_norm(struct op_call *call);
void record_onnx_dropout(struct op_call *call);
void record_softmax_loss(struct op_call *call);

void record_onnx_recurrent(struct op_call *call);
void record_onnx_attention(struct op_call *call);
/* x as `[batch, heads, length, size]`, if it is `[batch, length, heads * size]`. */
const struct tensor *op_record_heads(struct op_call *call, const struct tensor *x, const char *count);
/* The keys or values of the past and then x's. They are the output `index`, if the node names that. */
const struct tensor *op_record_cache(struct op_call *call, const struct tensor *past, const struct tensor *x,
                                     size_t index);
/* The first output is the attention's result. The output `scores`, if the node names it, rules out a fused kernel. */
void op_record_attention(struct op_call *call, struct attention_call attention, size_t scores);

#endif
