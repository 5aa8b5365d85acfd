/* The ops of ONNX Runtime's own domains, which its optimiser, its quantiser and its transformer tools write. */
#ifndef SHAPED_OPS_MICROSOFT_MICROSOFT_H
#define SHAPED_OPS_MICROSOFT_MICROSOFT_H

#include "ops/onnx/layer/layer.h"

/* The commonest inputs. Each takes an unknown rank; those that are not scales or indices share one dtype. */
#define FLOATS(name) ROW(name, TYPES_FLOAT, IN_SAME)
#define OPTIONAL_FLOATS(name) ROW(name, TYPES_FLOAT, IN_SAME | IN_OPTIONAL)
#define INDICES(name) ROW(name, TYPE(INT32), IN_FREE)
#define OPTIONAL_INDICES(name) ROW(name, TYPE(INT32), IN_OPTIONAL)
#define PACKED(name, flags) ROW(name, TYPE(UINT8), flags)
#define SCALE(name) ROW(name, TYPE(FLOAT32), IN_FREE)
#define OPTIONAL_SCALE(name) ROW(name, TYPE(FLOAT32), IN_OPTIONAL)

#define OPTIONAL_OUTPUT(name) ROW(name, .flags = PORT_OPTIONAL)
#define REQUIRED_INT(name) ROW(name, ATTR_INT, .required = true)

/* The attribute block_size of quantised weights, which is a power of two from 16 up. */
bool read_block_size(struct op_call *call, dim *size);

#endif
