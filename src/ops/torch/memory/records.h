/* For the `memory` and `record` of the torch rows: see memory/use.h. The facts are those of PyTorch's derivative
 * formulas, of the calls that its composite functions make, and of its autocast lists for CUDA. */
#ifndef SHAPED_OPS_TORCH_MEMORY_RECORDS_H
#define SHAPED_OPS_TORCH_MEMORY_RECORDS_H

#include "graph/memory.h"
#include "memory/composite.h"
#include "memory/like.h"

enum { CREATES = NO_GRADIENT | DTYPE_AS_DECLARED };

/* Each adds what the row's `memory` says. */

/* arithmetic.c */

void torch_record_long_derivative(struct op_call *call);
/* Autocast gives all its operands the widest dtype among them. */
void torch_record_widened(struct op_call *call);
void torch_record_division(struct op_call *call);
void torch_record_power(struct op_call *call);
void torch_record_running_sum(struct op_call *call);
void torch_record_log_sum(struct op_call *call);
void torch_record_extreme(struct op_call *call);
/* For a function that PyTorch makes of several calls on tensors of its operands' size. It errs on the high side. */
void torch_record_composite(struct op_call *call);
/* The same for one that holds more of them at once. */
void torch_record_long_composite(struct op_call *call);

/* tensors.c */

void torch_record_contiguous(struct op_call *call);
void torch_record_conversion(struct op_call *call);
void torch_record_filled(struct op_call *call);
void torch_record_data(struct op_call *call);
void torch_record_requires_grad(struct op_call *call);
void torch_record_view(struct op_call *call);
/* Each output is a view of the input at its place. */
void torch_record_each(struct op_call *call);
void torch_record_meshgrid(struct op_call *call);
void torch_record_selection(struct op_call *call);
void torch_record_subscript(struct op_call *call);
void torch_record_assignment(struct op_call *call);
void torch_record_index_update(struct op_call *call);
void torch_record_autocast(struct op_call *call);
void torch_record_changed(struct op_call *call);
void torch_record_gradient(struct op_call *call);

/* layers.c */

void torch_record_linear(struct op_call *call);
void torch_record_added_product(struct op_call *call);
void torch_record_einsum(struct op_call *call);
void torch_record_contraction(struct op_call *call);
void torch_record_max_pool(struct op_call *call);
void torch_record_adaptive_average(struct op_call *call);
void torch_record_batch_norm(struct op_call *call);
void torch_record_instance_norm(struct op_call *call);
void torch_record_group_norm(struct op_call *call);
void torch_record_layer_norm(struct op_call *call);
void torch_record_normalize(struct op_call *call);
void torch_record_rms_norm(struct op_call *call);
/* An activation that keeps its input, or its result if that has overwritten the input. */
void torch_record_leaky(struct op_call *call);
void torch_record_softmax(struct op_call *call);
void torch_record_dropout(struct op_call *call);
void torch_record_channel_dropout(struct op_call *call);
void torch_record_padding(struct op_call *call);
void torch_record_interpolation(struct op_call *call);

/* losses.c */

void torch_record_cross_entropy(struct op_call *call);
/* One kernel on each element, and then a reduction. */
void torch_record_pointwise_loss(struct op_call *call);
void torch_record_ctc_loss(struct op_call *call);

/* sequences.c */

void torch_record_attention(struct op_call *call);
void torch_record_multi_head_attention(struct op_call *call);
void torch_record_recurrent(struct op_call *call);
void torch_record_cell(struct op_call *call);

#endif
