/* The parts of a text reply that /infer and /block have in common. */
#ifndef SHAPED_FORMAT_WRITE_TEXT_H
#define SHAPED_FORMAT_WRITE_TEXT_H

#include "graph/analysis.h"
#include "shape/cost.h"

/* `1,234,567`, or the expression. */
void print_count(struct dim_scope *scope, dim count, struct buffer *out);

/* A line for each total, after an empty one. */
void print_totals(struct dim_scope *scope, const struct cost_totals *totals, struct buffer *out);

/* The end of a reply, each part after an empty line: warnings, errors, the valid sizes and a verdict. */
void print_conclusions(struct analysis *analysis, struct buffer *out);

#endif
