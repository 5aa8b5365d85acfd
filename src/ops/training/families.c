#include "graph/op.h"

const struct op_family *const training_families[] = {NULL};
