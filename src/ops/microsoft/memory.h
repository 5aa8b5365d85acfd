/* The `record` functions of ONNX Runtime's fused ops. Each makes the calls that it was fused from. */
#ifndef SHAPED_OPS_MICROSOFT_MEMORY_H
#define SHAPED_OPS_MICROSOFT_MEMORY_H

#include "ops/onnx/memory.h"

/* The row's words, then any `activation`. */
void record_fused_activation(struct op_call *call);
void record_fused_matmul(struct op_call *call);
/* A product with packed weights, which a kernel unpacks to `N * K` floats. */
void record_unpacking_matmul(struct op_call *call);
/* The input is quantised, and the product is made in int32. */
void record_dynamic_matmul(struct op_call *call);

/* The sum of the inputs, and then the row's words. */
void record_after_bias(struct op_call *call);
void record_skip_layer_norm(struct op_call *call);
void record_embed_layer_norm(struct op_call *call);

void record_self_attention(struct op_call *call);
void record_fused_multi_head(struct op_call *call);
void record_group_query(struct op_call *call);

#endif
