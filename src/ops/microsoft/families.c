#include "graph/op.h"

const struct op_family *const microsoft_families[] = {NULL};
