/* The `record` functions of the native ops. Each makes the calls of the op's counterpart in PyTorch. */
#ifndef SHAPED_OPS_NATIVE_MEMORY_H
#define SHAPED_OPS_NATIVE_MEMORY_H

#include "ops/onnx/memory.h"

void record_reversed_division(struct op_call *call);
void record_native_matmul(struct op_call *call);
void record_tensordot(struct op_call *call);
void record_native_layer_norm(struct op_call *call);
void record_native_batch_norm(struct op_call *call);

#endif
