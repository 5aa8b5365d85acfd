#include "graph/op.h"

const struct op_family *const onnx_flow_families[] = {NULL};
