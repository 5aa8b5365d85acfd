#include "graph/op.h"

const struct op_family *const ml_families[] = {NULL};
