/* Matrix and tensor products. Each adds its FLOPs to the rule. */
#ifndef SHAPED_SHAPE_PRODUCT_H
#define SHAPED_SHAPE_PRODUCT_H

#include "shape/rule.h"

enum matmul_flags {
    MATMUL_TRANSPOSE_A = 1, /* swaps the last two axes; nothing below rank 2 */
    MATMUL_TRANSPOSE_B = 2,
    MATMUL_EQUAL_BATCH = 4, /* batch axes must be the same, where they would broadcast */
};

/* NumPy's matmul. */
bool shape_matmul(struct rule *rule, const struct tensor *a, const struct tensor *b, unsigned flags,
                  struct tensor *out);
/* NumPy's einsum. The operands' ranks may be unknown. */
bool shape_einsum(struct rule *rule, struct text equation, const struct tensor *const *operands, size_t count,
                  struct tensor *out);

/* ONNX's, in which every ellipsis stands for the same number of axes. */
bool shape_einsum_aligned(struct rule *rule, struct text equation, const struct tensor *const *operands, size_t count,
                          struct tensor *out);

/* FLOPs are counted as by PyTorch's FlopCounterMode: 2 for each multiply-add of a product, and none for a bias or an
 * activation. These do nothing unless the rule counts FLOPs. */

/* x `[..., features]` by a matrix `[features, units]`. */
void add_dense_flops(struct rule *rule, const struct tensor *x, dim units);

struct attention_sizes {
    dim batch, heads; /* the queries' heads */
    dim queries, keys;
    dim key_size, value_size; /* of one head */
};

/* The scores and the weighted sum, without any projection. */
void add_attention_flops(struct rule *rule, const struct attention_sizes *sizes);

struct recurrent_sizes {
    dim steps, batch, features, state;
    int directions, gates;
};

/* One layer. */
void add_recurrent_flops(struct rule *rule, const struct recurrent_sizes *sizes);

#endif
