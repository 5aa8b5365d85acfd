#include "ops/onnx/tensor/families.h"

const struct op_family *const onnx_tensor_families[] = {
    &onnx_math_family,
    &onnx_activation_family,
    &onnx_binary_family,
    &onnx_logic_family,
    &onnx_cast_family,
    &onnx_create_family,
    &onnx_reshape_family,
    &onnx_arrange_family,
    &onnx_pad_family,
    &onnx_index_family,
    &onnx_search_family,
    &onnx_resize_family,
    NULL,
};
