/* The readers and writers of /block. See read.h and write.h. */
#ifndef SHAPED_FORMAT_BLOCK_H
#define SHAPED_FORMAT_BLOCK_H

#include "block/walk.h"

const struct block_model *read_block(struct arena *arena, struct text body);
void write_block_json(struct buffer *out, struct analysis *analysis, const struct block_result *result);
void write_block_text(struct buffer *out, struct analysis *analysis, const struct block_result *result);
/* GET /blocks */
void write_blocks_json(struct buffer *out);

#endif
