#include "ops/onnx/flow/families.h"

const struct op_family *const onnx_flow_families[] = {
    &control_flow_family, &sequence_family, &optional_family, &text_family, &sampling_family, NULL,
};
