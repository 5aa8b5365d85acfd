/* Protobuf bytes from a short notation, for tests of the ONNX reader. */
#ifndef SHAPED_TESTS_PROTOBUF_H
#define SHAPED_TESTS_PROTOBUF_H

#include "base/buffer.h"

/* Encodes fields written as NUMBER:VALUE and parted by spaces. A value is an integer (-3), a float32 (0.5), a string
 * ('Relu'), bytes in hex (<ff00>) or a message ({1:2}). */
struct text encode_protobuf(struct arena *arena, const char *notation);

#endif
