#include "ops/catalog.h"

#include "ops/torch/call.h"

extern const struct op_family *const native_families[];
extern const struct op_family *const onnx_tensor_families[];
extern const struct op_family *const onnx_layer_families[];
extern const struct op_family *const onnx_flow_families[];
extern const struct op_family *const ml_families[];
extern const struct op_family *const training_families[];
extern const struct op_family *const preview_families[];
extern const struct op_family *const microsoft_families[];
extern const struct op_family *const microsoft_nchwc_families[];
extern const struct op_family *const torch_families[];

enum { NEWEST_ONNX_OPSET = 28 };

/* The two whose schemas allow it, and the experimental ops of old opsets, which ONNX's checker passes over. */
#define ONNX_OPS_IGNORING_ATTRS                                                                                        \
    "LayerNormalization|SimplifiedLayerNormalization|Affine|Crop|DynamicSlice|ImageScaler|ParametricSoftplus|Scale|"   \
    "ScaledTanh"
#define ONNX_DOMAIN(families) ROW("", families, NEWEST_ONNX_OPSET, .ops_ignoring_attrs = ONNX_OPS_IGNORING_ATTRS)

/* The native ops come first and PyTorch's last, so that the rest are the catalog of ONNX files. */
static const struct op_domain domains[] = {
    {"", native_families, .native = true},
    ONNX_DOMAIN(onnx_tensor_families),
    ONNX_DOMAIN(onnx_layer_families),
    ONNX_DOMAIN(onnx_flow_families),
    {"ai.onnx.ml", ml_families, .newest_opset = 5},
    {"ai.onnx.preview", preview_families, .newest_opset = 1},
    {"ai.onnx.preview.training", training_families, .newest_opset = 1},
    {"com.microsoft", microsoft_families, .newest_opset = 1, .contrib = true,
     .ops_ignoring_attrs = "BiasDropout|BitmaskBiasDropout|BitmaskDropout|QOrderedLayerNormalization"},
    {"com.microsoft.nchwc", microsoft_nchwc_families, .newest_opset = 1, .contrib = true},
    {"torch", torch_families, .newest_opset = 2, .convention = &torch_convention},
};

static _Atomic uint32_t shortcuts[OP_SHORTCUTS], onnx_file_shortcuts[OP_SHORTCUTS];

const struct op_catalog op_catalog = {domains, COUNT_OF(domains), shortcuts};
const struct op_catalog onnx_file_catalog = {domains + 1, COUNT_OF(domains) - 2, onnx_file_shortcuts};
