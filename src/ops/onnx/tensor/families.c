#include "graph/op.h"

const struct op_family *const onnx_tensor_families[] = {NULL};
