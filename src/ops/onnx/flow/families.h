#ifndef SHAPED_OPS_ONNX_FLOW_FAMILIES_H
#define SHAPED_OPS_ONNX_FLOW_FAMILIES_H

#include "graph/op.h"

extern const struct op_family control_flow_family, sequence_family, optional_family, text_family, sampling_family;

#endif
