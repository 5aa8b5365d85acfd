/* The walk over a tree of blocks. */
#ifndef SHAPED_BLOCK_WALK_H
#define SHAPED_BLOCK_WALK_H

#include "block/model.h"
#include "graph/analysis.h"
#include "shape/cost.h"

/* A tensor's `slot` is the index of the entry that made it. The model's inputs are numbered on from the last entry. */
struct tensor_list {
    const struct tensor *const *items; /* NULL where a child of a `graph` skips an optional input */
    size_t count;
};

struct parameter {
    struct text name;
    const dim *dims;
    int rank;
    enum dtype dtype;
    bool trainable;
};

/* One block at one place in the expanded tree. Its descendants' entries follow it. */
struct block_entry {
    const struct block *block;
    const struct block_entry *parent;
    const struct block_entry *caused_by; /* for NODE_SKIPPED: the failed block, or NULL if an input is at fault */
    struct text path;
    struct text label; /* names its outputs in messages: the path, as in `flatten@3` if it has no name */
    struct tensor_list inputs, outputs; /* empty where they are not known */
    struct tensor_list operands;        /* what the tensors that it made come from: a merge has its branches' */
    const struct parameter *parameters;
    dim flops; /* with its descendants' */
    uint32_t parameter_count;
    enum node_status status;
    bool trainable, reached;
    bool echo; /* its options need no second look, as in a later copy of a `repeat` */
};

struct block_result {
    const struct block_entry *entries; /* depth first, the root first */
    size_t entry_count;
    dim trainable_count, frozen_count; /* of elements; unknown if anything failed */
    struct cost_totals totals;         /* with `include=cost` */
};

/* Infers the body of /block. Errors and warnings go to the analysis. */
const struct block_result *walk_blocks(struct analysis *analysis, const struct block_model *model);

/* Whether the block made this output, and does not just pass it on. One without a name is an op node's skipped one. */
static inline bool entry_made(const struct block_entry *entries, const struct block_entry *entry,
                              const struct tensor *output)
{
    return output->slot == entry - entries && output->name.length && !entry->block->graph;
}

/* The path of the block, or the name of the input, whose failure a skipped block follows from. */
static inline struct text entry_cause(const struct analysis *analysis, const struct block_entry *entry)
{
    return entry->caused_by ? entry->caused_by->path : analysis->errors.items[0].node;
}

static inline struct tensor parameter_tensor(const struct parameter *parameter)
{
    return (struct tensor){
        .name = parameter->name, .dims = parameter->dims, .rank = parameter->rank, .dtype = parameter->dtype};
}

static inline dim parameter_element_count(struct dim_scope *scope, const struct parameter *parameter)
{
    return parameter->rank == RANK_UNKNOWN ? dim_unknown()
                                           : dim_product(scope, parameter->dims, (size_t)parameter->rank);
}

#endif
