#include "graph/op.h"

const struct op_family *const training_families[] = {NULL};
const struct op_family *const preview_families[] = {NULL};
