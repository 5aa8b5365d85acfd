/* Readers: from a request's bytes to a linked model in `arena`, which may borrow from the body.
 * What cannot be read is refused through the arena's guard. */
#ifndef SHAPED_READ_READ_H
#define SHAPED_READ_READ_H

#include "analysis/options.h"
#include "block/model.h"
#include "read/onnx/omissions.h"

/* The body of /infer, as JSON or ONNX. */
const struct graph_model *read_graph(struct arena *arena, struct text body);
/* One that is known to be ONNX. `omissions` is NULL unless it has been through the weight filter. */
const struct graph_model *read_onnx_file(struct arena *arena, struct text body, const struct omissions *omissions);
/* The body of /block. */
const struct block_model *read_block(struct arena *arena, struct text body);

/* The query string's pairs. */
struct options read_options(struct arena *arena, const struct shaped_option *pairs, size_t count);

#endif
