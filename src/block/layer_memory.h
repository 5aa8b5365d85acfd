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
/* The inputs are merged two at a time, by calls of this kind. */
void block_record_pairwise(struct block_call *call, memory_use use);
/* block_record_pairwise with the row's words. */
void record_pairwise(struct block_call *call);

void record_cross_entropy(struct block_call *call);

#endif
