/* The inner tensors of attention and transformer layers, in our blocks and in the dialects'. */
#ifndef SHAPED_BLOCK_ATTENTION_MEMORY_H
#define SHAPED_BLOCK_ATTENTION_MEMORY_H

#include "block/memory.h"

/* The parameters of a dense layer or a norm. The bias may be NULL. */
struct affine {
    const struct tensor *weight, *bias;
};
struct affine block_take_affine(struct block_call *call, bool bias);

/* One attention, with its projections. Its tensors are `[batch, length, width]`, however they lie in memory. */
struct attention_layer {
    struct affine query, key, value, output;
    const struct tensor *mask;
    dim heads, key_heads;
    bool is_packed;    /* `query` holds all three projections */
    bool steps_inside; /* the projections are made with the steps first, as in torch.nn */
    bool drops, is_unfused;
};
/* `weights` is as for tape_attention. */
const struct tensor *record_attention_layer(struct tape *tape, const struct attention_layer *layer,
                                            const struct tensor *query, const struct tensor *key,
                                            const struct tensor *value, const struct tensor **weights);

struct transformer_layer {
    struct attention_layer self, cross;
    struct affine widen, narrow, self_norm, cross_norm, output_norm;
    struct text activation;
    bool norm_first, has_batch_norms;
    bool drops, drops_hidden; /* each branch's result, and the activation's */
};
/* `memory` is NULL in an encoder. */
const struct tensor *record_transformer_layer(struct tape *tape, const struct transformer_layer *layer,
                                              const struct tensor *x, const struct tensor *memory);

/* An input as `[batch, length, width]`, by the option `batch_first`. Passes NULL. */
const struct tensor *block_batch_first(struct block_call *call, const struct tensor *x);
/* x becomes the first output, with its axes in the order of the inputs'. */
void block_return_sequence(struct block_call *call, const struct tensor *x);

/* The `record` functions of our own blocks. */
void record_multi_head_attention(struct block_call *call);
void record_scaled_dot_product_attention(struct block_call *call);
void record_feed_forward(struct block_call *call);
void record_transformer_encoder(struct block_call *call);
void record_transformer_decoder(struct block_call *call);
void record_bert(struct block_call *call);
void record_bert_pretraining(struct block_call *call);
void record_next_sentence(struct block_call *call);
void record_masked_language_model(struct block_call *call);

#endif
