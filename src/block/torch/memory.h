/* The `record` functions of the layers that only torch.nn has. */
#ifndef SHAPED_BLOCK_TORCH_MEMORY_H
#define SHAPED_BLOCK_TORCH_MEMORY_H

#include "block/layer_memory.h"

void nn_record_multihead_attention(struct block_call *call);
void nn_record_encoder_layer(struct block_call *call);
void nn_record_decoder_layer(struct block_call *call);
void nn_record_transformer(struct block_call *call);

void nn_record_cell(struct block_call *call);
void nn_record_embedding_bag(struct block_call *call);
void nn_record_ctc(struct block_call *call);

#endif
