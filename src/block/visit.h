/* The state of a walk, and what containers drive it with. */
#ifndef SHAPED_BLOCK_VISIT_H
#define SHAPED_BLOCK_VISIT_H

#include "block/call.h"

struct tree_walk {
    struct analysis *analysis;
    /* Those that the reply lists, then those of replays: `shared` blocks' own walks of their targets. */
    struct block_entry *entries;
    uint32_t listed, used, capacity;
    size_t tensor_count, traced_steps;
    LIST(struct parameter) parameters; /* of the current block */
    dim trainable_count, frozen_count;
    bool uncounted_parameters;
};

static inline uint32_t entry_index(const struct tree_walk *walk, const struct block_entry *entry)
{
    return (uint32_t)(entry - walk->entries);
}

/* The entry itself, or the `shared` block whose replay it belongs to. */
static inline const struct block_entry *entry_listed(const struct tree_walk *walk, const struct block_entry *entry)
{
    while (entry->parent && entry_index(walk, entry) >= walk->listed)
        entry = entry->parent;
    return entry;
}

/* The block to blame for an entry that is not ok. */
static inline const struct block_entry *entry_culprit(const struct block_entry *entry)
{
    return entry->status == NODE_ERROR ? entry : entry->caused_by;
}

/* How many children the reply lists under it. */
static inline size_t block_listed_children(const struct block *block)
{
    return (size_t)block->child_count * block->copies;
}

/* The entry of a child, which is given its block and its path the first time. It starts as skipped. */
struct block_entry *entry_child(struct tree_walk *walk, struct block_entry *parent, size_t index);
/* Leaves it skipped, with all its descendants. */
void entry_skip(struct tree_walk *walk, struct block_entry *entry, const struct block_entry *cause);
/* Infers it and its descendants. True if it is ok. */
bool entry_visit(struct tree_walk *walk, struct block_entry *entry, struct tensor_list inputs);

struct dim_mark entry_begin_rule(struct tree_walk *walk, const struct block_entry *entry);
/* Counts tensors towards the limit on what a reply may list. */
void walk_count_tensors(struct tree_walk *walk, size_t count);

/* Takes note of a child that has been visited or skipped, and goes back to the container's own rule. True if it is ok.
 */
bool call_absorb(struct block_call *call, const struct block_entry *child);

/* Moves the parameters that the block has added to its entry, and counts them. */
void call_keep_parameters(struct block_call *call);

/* Makes the rule's fault the entry's error, with its pointer and origins. */
void entry_fail(struct tree_walk *walk, struct block_entry *entry);

/* Makes it a warning instead. */
void entry_warn_of_fault(struct tree_walk *walk, const struct block_entry *entry);
/* Puts the warnings from number `first` on, which an op node gave, under the entry's path and pointer. */
void entry_claim_warnings(struct tree_walk *walk, const struct block_entry *entry, size_t first);

/* Matches the inputs against `input_shapes`, if it is given, and adds the `parameters`. */
bool match_graph_block(struct block_call *call);

bool infer_shared_block(struct block_call *call);
bool infer_custom_block(struct block_call *call);
bool infer_graph_block(struct block_call *call);

#endif
