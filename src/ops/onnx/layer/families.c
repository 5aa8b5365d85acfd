#include "graph/op.h"

extern const struct op_family onnx_convolution_family, onnx_pool_family, onnx_sampling_family, onnx_matrix_family,
    onnx_reduction_family, onnx_normalization_family, onnx_recurrent_family, onnx_attention_family, onnx_loss_family,
    onnx_signal_family, onnx_quantization_family, onnx_experimental_family;

const struct op_family *const onnx_layer_families[] = {
    &onnx_convolution_family,
    &onnx_pool_family,
    &onnx_sampling_family,
    &onnx_matrix_family,
    &onnx_reduction_family,
    &onnx_normalization_family,
    &onnx_recurrent_family,
    &onnx_attention_family,
    &onnx_loss_family,
    &onnx_signal_family,
    &onnx_quantization_family,
    &onnx_experimental_family,
    NULL,
};
