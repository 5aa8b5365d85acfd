#include "graph/op.h"

extern const struct op_family native_elementwise_family;
extern const struct op_family native_broadcasting_family;
extern const struct op_family native_gradient_family;
extern const struct op_family native_reduction_family;
extern const struct op_family native_shape_value_family;
extern const struct op_family native_reshaping_family;
extern const struct op_family native_joining_family;
extern const struct op_family native_selecting_family;
extern const struct op_family native_growing_family;
extern const struct op_family native_creating_family;
extern const struct op_family native_product_family;
extern const struct op_family native_layer_family;
extern const struct op_family native_image_family;
extern const struct op_family native_pair_query_family;
extern const struct op_family native_axis_query_family;

const struct op_family *const native_families[] = {
    &native_elementwise_family, &native_broadcasting_family, &native_gradient_family,   &native_reduction_family,
    &native_shape_value_family, &native_reshaping_family,    &native_joining_family,    &native_selecting_family,
    &native_growing_family,     &native_creating_family,     &native_product_family,    &native_layer_family,
    &native_image_family,       &native_pair_query_family,   &native_axis_query_family, NULL,
};
