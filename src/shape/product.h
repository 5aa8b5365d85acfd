/* Matrix and tensor products. Each adds its FLOPs to the rule. */
#ifndef SHAPED_SHAPE_PRODUCT_H
#define SHAPED_SHAPE_PRODUCT_H

#include "shape/flops.h"
#include "shape/require.h"

enum matmul_flags {
    MATMUL_TRANSPOSE_A = 1, /* swaps the last two axes; nothing below rank 2 */
    MATMUL_TRANSPOSE_B = 2,
    MATMUL_EQUAL_BATCH = 4, /* batch axes must be the same, where they would broadcast */
};

/* NumPy's matmul. */
bool shape_matmul(struct rule *rule, const struct tensor *a, const struct tensor *b, unsigned flags,
                  struct tensor *out);
/* NumPy's tensordot: sums over each listed axis of `a` together with the one at the same place in b's list. */
bool shape_tensordot(struct rule *rule, const struct tensor *a, struct int_list a_axes, const struct tensor *b,
                     struct int_list b_axes, struct tensor *out);

/* NumPy's kron: the shapes line up at their last axes, and each pair of sizes is multiplied. */
void shape_kronecker(struct rule *rule, const struct tensor *a, const struct tensor *b, struct tensor *out);
/* One result for each pair of rows: `[*, P, M]` and `[*, R, M]` give `[*, P, R]`. It counts no FLOPs. */
bool shape_row_pairs(struct rule *rule, const struct tensor *a, const struct tensor *b, struct tensor *out);
/* The X of AX = B, or with `left` false of XA = B, for stacks of matrices. It counts no FLOPs. */
bool shape_solution(struct rule *rule, const struct tensor *a, const struct tensor *b, bool left, struct tensor *out);

/* NumPy's einsum. The operands' ranks may be unknown. */
bool shape_einsum(struct rule *rule, struct text equation, const struct tensor *const *operands, size_t count,
                  struct tensor *out);

/* The kinds of sum in an einsum, which decide its dtype in PyTorch. */
struct einsum_sums {
    bool within_operand;  /* over a label that one operand has */
    bool across_operands; /* over a label that several have, and whose size is surely not 1 */
};

/* PyTorch's, which also sums over an ellipsis that the output leaves out. */
bool shape_einsum_summing(struct rule *rule, struct text equation, const struct tensor *const *operands, size_t count,
                          struct einsum_sums *sums, struct tensor *out);

/* The label of each axis of a term, from 0 to EINSUM_LABELS - 1. Each axis of an ellipsis has one of its own. */
enum { EINSUM_LABELS = 52 + MAX_RANK };
struct einsum_axes {
    int labels[MAX_RANK];
};
/* For an einsum that has succeeded, on known ranks. `axes` has room for each operand, and then for the output. */
void shape_einsum_axes(struct rule *rule, struct text equation, const struct tensor *const *operands, size_t count,
                       struct einsum_axes *axes);

/* ONNX's, in which every ellipsis stands for the same number of axes. */
bool shape_einsum_aligned(struct rule *rule, struct text equation, const struct tensor *const *operands, size_t count,
                          struct tensor *out);

#endif
