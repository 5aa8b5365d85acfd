/* The `record` functions of the layers that the dialects share with us. */
#ifndef SHAPED_BLOCK_LAYER_MEMORY_H
#define SHAPED_BLOCK_LAYER_MEMORY_H

#include "block/memory.h"

void record_linear(struct block_call *call);
void record_convolution(struct block_call *call);
void record_max_pool(struct block_call *call);
void record_lp_pool(struct block_call *call);
void record_adaptive_average(struct block_call *call);

void record_leaky(struct block_call *call);
void record_dropout(struct block_call *call);
/* A dropout of whole channels. */
void record_channel_dropout(struct block_call *call);
/* For a layer that is its row's words in training, and passes its input on otherwise. */
void record_in_training(struct block_call *call);

/* A norm that keeps its input, and two statistics for each of `groups`. */
void block_record_norm(struct block_call *call, memory_use use, dim groups);
void record_batch_norm(struct block_call *call);
void record_instance_norm(struct block_call *call);
void record_group_norm(struct block_call *call);

void record_permute(struct block_call *call);
void record_pad(struct block_call *call);
/* The row's words, for each pair of inputs in turn. */
void record_pairwise(struct block_call *call);

void record_cross_entropy(struct block_call *call);

/* One recurrent layer over x, with the block's initial states and its next parameters. */
const struct tensor *block_record_cells(struct block_call *call, const struct tensor *x,
                                        const struct recurrent_sizes *sizes, dim width, size_t parameter_count);
/* The first output is the sequence or its last step, and the others are states. */
void block_return_steps(struct block_call *call, const struct tensor *sequence, bool is_whole);

#endif
