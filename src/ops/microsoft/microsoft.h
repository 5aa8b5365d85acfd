/* The ops of ONNX Runtime's own domains, which its optimiser, its quantiser and its transformer tools write. */
#ifndef SHAPED_OPS_MICROSOFT_MICROSOFT_H
#define SHAPED_OPS_MICROSOFT_MICROSOFT_H

#include "ops/microsoft/memory.h"
#include "ops/onnx/runtime.h"

/* The commonest inputs. Each takes an unknown rank; those that are not scales or indices share one dtype. */
#define FLOATS(name) ROW(name, TYPES_FLOAT, PORT_SAME | PORT_ANY_RANK)
#define OPTIONAL_FLOATS(name) ROW(name, TYPES_FLOAT, PORT_SAME | PORT_OPTIONAL | PORT_ANY_RANK)
#define RANKED_FLOATS(name) ROW(name, TYPES_FLOAT, PORT_SAME)
#define INDICES(name) ROW(name, TYPE(INT32), PORT_ANY_RANK)
#define OPTIONAL_INDICES(name) ROW(name, TYPE(INT32), PORT_OPTIONAL | PORT_ANY_RANK)
#define PACKED(name, flags) ROW(name, TYPE(UINT8), flags)
#define SCALE(name) ROW(name, TYPE(FLOAT32), PORT_ANY_RANK)
#define OPTIONAL_SCALE(name) ROW(name, TYPE(FLOAT32), PORT_OPTIONAL | PORT_ANY_RANK)

#define OPTIONAL_OUTPUT(name) ROW(name, .flags = PORT_OPTIONAL)
#define REQUIRED_INT(name) ROW(name, ATTR_INT, .required = true)

/* The attribute block_size of quantised weights, which is a power of two from 16 up. */
bool read_block_size(struct op_call *call, dim *size);

/* The runtime adds modes without a new opset, so one that is not known here is a warning and no fault. The caller then
 * leaves open what depends on it. read_mode gives the place of a string in "a|b|c", or -1. */
int read_mode(struct op_call *call, const char *name, const char *choices);
bool knows_mode(struct op_call *call, const char *name, int64_t first, int64_t last);

/* The number of packed sequences, from a vector of where each starts and the last ends. */
bool count_sequences(struct rule *rule, const struct tensor *starts, dim *batch);

dim packed_bytes(struct dim_scope *scope, dim count, dim bits);

#endif
