/* What the JSON and the text writer both work out from a result. */
#ifndef SHAPED_FORMAT_FACTS_H
#define SHAPED_FORMAT_FACTS_H

#include "graph/walk.h"
#include "shape/cost.h"

/* Whether every element is listed, and is a number, an expression or a string. */
bool contents_are_known(const struct tensor *tensor);

/* Digits that read back as the same finite number. */
void print_real(struct buffer *out, double number);

/* "c" or "f" */
const char *order_name(const struct tensor *tensor);
/* One for each axis of a tensor whose rank is known. */
void compute_strides(struct dim_scope *scope, const struct tensor *tensor, dim *strides);

const char *node_status_name(enum node_status status);

/* The graph's outputs under their own names, or if it names none, the results that no node reads. One that failed has
 * an unknown dtype and rank. */
const struct tensor *graph_outputs(struct arena *arena, const struct graph_result *result, size_t *count);

struct cost_totals graph_totals(struct dim_scope *scope, const struct graph_result *result);

#endif
