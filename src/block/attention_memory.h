/* The `record` functions of the attention blocks. */
#ifndef SHAPED_BLOCK_ATTENTION_MEMORY_H
#define SHAPED_BLOCK_ATTENTION_MEMORY_H

#include "block/call.h"

void record_bert(struct block_call *call);

#endif
