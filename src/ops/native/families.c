#include "graph/op.h"

const struct op_family *const native_families[] = {NULL};
