/* The `record` functions of Keras's layers. Each makes the calls of its counterpart in PyTorch. */
#ifndef SHAPED_BLOCK_KERAS_MEMORY_H
#define SHAPED_BLOCK_KERAS_MEMORY_H

#include "block/layer_memory.h"

/* The row's words, and then the option `activation`. */
void keras_record_activated(struct block_call *call);
void keras_record_activation(struct block_call *call);
void keras_record_relu(struct block_call *call);
void keras_record_reversible_embedding(struct block_call *call);
void keras_record_separable(struct block_call *call);
void keras_record_locally_connected(struct block_call *call);
void keras_record_recurrent(struct block_call *call);
void keras_record_conv_lstm(struct block_call *call);
void keras_record_projected_attention(struct block_call *call);
void keras_record_plain_attention(struct block_call *call);
void keras_record_dot_product_attention(struct block_call *call);

#endif
