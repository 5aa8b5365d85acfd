#include "ops/ml/ml.h"

const struct op_family *const ml_families[] = {
    &ml_feature_family, &ml_encoder_family, &ml_predictor_family, &ml_tree_family, NULL,
};
