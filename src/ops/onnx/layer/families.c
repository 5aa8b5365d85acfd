#include "graph/op.h"

const struct op_family *const onnx_layer_families[] = {NULL};
