/* What the tables and rules of the native ops share. */
#ifndef SHAPED_OPS_NATIVE_NATIVE_H
#define SHAPED_OPS_NATIVE_NATIVE_H

#include "graph/toolkit.h"
#include "ops/native/memory.h"
#include "ops/native/nd4j.h"
#include "ops/native/promote.h"
#include "ops/native/view.h"

/* A row's entries for an argument (graph/argument.h). One that must be given one way or the other is FROM_INPUT. */
#define ARGUMENT(name) ROW(name, TYPES_INTEGRAL, PORT_OPTIONAL | PORT_ANY_RANK | PORT_EMPTY)
#define AXES_ATTR(fallback) ROW("axes", ATTR_INTS, fallback, .aliases = "axis|dim|dims|perm")
#define FROM_INPUT .otherwise = "the input"

#endif
