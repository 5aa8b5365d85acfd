/* The walk over a tree of blocks. */
#ifndef SHAPED_BLOCK_WALK_H
#define SHAPED_BLOCK_WALK_H

#include "graph/analysis.h"

struct block_model;
struct block_result;

/* Infers the body of /block. Errors and warnings go to the analysis. */
const struct block_result *walk_blocks(struct analysis *analysis, const struct block_model *model);

#endif
