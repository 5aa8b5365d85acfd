/* Writers: from a result to a reply's bytes. */
#ifndef SHAPED_FORMAT_WRITE_H
#define SHAPED_FORMAT_WRITE_H

#include "graph/walk.h"

void write_graph_json(struct buffer *out, struct analysis *analysis, const struct graph_result *result);
void write_graph_text(struct buffer *out, struct analysis *analysis, const struct graph_result *result);
void write_problem_json(struct buffer *out, const struct problem *problem);
void write_problem_text(struct buffer *out, const struct problem *problem);
/* GET /ops */
void write_ops_json(struct buffer *out, const struct op_catalog *catalog);

#endif
