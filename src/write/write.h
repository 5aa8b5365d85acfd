/* Writers: from a result to a reply's bytes. */
#ifndef SHAPED_WRITE_WRITE_H
#define SHAPED_WRITE_WRITE_H

#include "analysis/analysis.h"
#include "graph/op.h"
#include "read/onnx/omissions.h"
#include "write/pieces.h"

/* Writing spends work, since names and expressions repeat and a reply can be far larger than its request. */
enum { BYTES_PER_WORK = 32 };

void write_result_json(struct buffer *out, const struct analysis *analysis);
void write_result_text(struct buffer *out, const struct analysis *analysis);
/* The ONNX file `body`, with the types of this analysis of it declared. The pieces borrow `body`, or the whole
 * file if `omissions` has that. */
void write_result_onnx(struct pieces *out, const struct analysis *analysis, const struct graph_model *model,
                       struct text body, const struct omissions *omissions);
/* The ONNX file `body`, without the data of its large tensors. */
void write_weightless_onnx(struct buffer *out, struct text body);
void write_problem_json(struct buffer *out, const struct problem *problem);
void write_problem_text(struct buffer *out, const struct problem *problem);
/* GET /ops and GET /blocks */
void write_ops_json(struct buffer *out, const struct op_catalog *catalog);
void write_blocks_json(struct buffer *out);
/* GET /schemas/graph.json and /schemas/block.json */
void write_graph_schema(struct buffer *out, const struct op_catalog *catalog);
void write_block_schema(struct buffer *out, const struct op_catalog *catalog);

#endif
