#include "ops/catalog.h"

extern const struct op_family *const native_families[],
    *const onnx_tensor_families[], *const onnx_layer_families[], *const onnx_flow_families[],
                                                                     *const ml_families[],
                                                                         *const training_families[],
                                                                             *const preview_families[],
                                                                                 *const microsoft_families[],
                                                                                     *const microsoft_nchwc_families[];

static const struct op_domain domains[] = {
    {"", true, native_families},
    {"", false, onnx_tensor_families},
    {"", false, onnx_layer_families},
    {"", false, onnx_flow_families},
    {"ai.onnx.ml", false, ml_families},
    {"ai.onnx.preview", false, preview_families},
    {"ai.onnx.preview.training", false, training_families},
    {"com.microsoft", false, microsoft_families},
    {"com.microsoft.nchwc", false, microsoft_nchwc_families},
};

const struct op_catalog op_catalog = {domains, COUNT_OF(domains)};
