/* A `shared` block walks its target again, into entries that are not listed, and compares the parameters. */
#include "block/visit.h"

static const struct block_entry *sibling_entry(const struct block_entry *entry, const struct block *sibling)
{
    return entry->parent + sibling->place;
}

/* NULL if the target fails. Its first error then becomes the shared block's. */
static const struct block_entry *replay(struct block_call *call)
{
    struct tree_walk *walk = call->walk;
    struct analysis *analysis = walk->analysis;
    struct block_entry *entry = call->entry, *root = &walk->entries[walk->used];
    walk->used += entry->block->origin->listed;
    *root = (struct block_entry){.block = entry->block->origin,
                                 .parent = entry,
                                 .path = entry->path,
                                 .label = entry->label,
                                 .status = NODE_SKIPPED,
                                 .echo = true};
    size_t first_error = analysis->errors.count;
    bool inferred = entry_visit(walk, root, call->inputs);
    entry_begin_rule(walk, entry);
    if (inferred)
        return root;
    dim_rollback(call->scope, call->mark);
    analysis->errors.count = first_error + 1;
    struct finding *error = &analysis->errors.items[first_error];
    error->message =
        rule_format(call->rule, "shared: %t cannot take these inputs: %t", entry->block->target->name, error->message);
    error->hint = (struct text){0}; /* a change to the target would break its first use */
    entry->status = NODE_ERROR;
    return NULL;
}

static bool fail_other_parameter(struct block_call *call, const struct block_entry *first, const struct parameter *has,
                                 const struct block_entry *again, const struct parameter *needs, int axis)
{
    rule_record_fault(call->rule, FAULT_DIM, "the %t of %t is %S, but these inputs need %S", has->name, first->path,
                      has->dims, has->rank, needs->dims, needs->rank);
    call->entry->operands = again->inputs;
    const struct tensor *x = again->inputs.count ? again->inputs.items[0] : NULL;
    for (int i = x && axis >= 0 ? x->rank - 1 : -1; i >= 0; i--)
        if (dim_same(x->dims[i], needs->dims[axis]))
            return rule_suspect(call->rule, x, i);
    return false;
}

static bool require_same_parameters(struct block_call *call, const struct block_entry *first,
                                    const struct block_entry *again)
{
    /* The counts differ only where an unknown rank left one side without any. */
    for (size_t i = 0; i < first->parameter_count && i < again->parameter_count; i++) {
        const struct parameter *has = &first->parameters[i], *needs = &again->parameters[i];
        if (has->rank == RANK_UNKNOWN || needs->rank == RANK_UNKNOWN)
            continue;
        if (has->rank != needs->rank)
            return fail_other_parameter(call, first, has, again, needs, -1);
        for (int axis = 0; axis < has->rank; axis++)
            if (!dim_require_equal(call->scope, has->dims[axis], needs->dims[axis]))
                return fail_other_parameter(call, first, has, again, needs, axis);
    }
    return true;
}

bool infer_shared_block(struct block_call *call)
{
    struct block_entry *entry = call->entry;
    const struct block *block = entry->block;
    const struct block_entry *target = sibling_entry(entry, block->target);
    if (target->status != NODE_OK) {
        if (!target->reached && !call->entry->parent->caused_by)
            return rule_fail(call->rule, FAULT_CYCLE, "%t has not run yet: name one of its outputs",
                             block->target->name);
        entry->caused_by = target->reached ? entry_culprit(target) : entry->parent->caused_by;
        return false;
    }
    const struct block_entry *first = sibling_entry(entry, block->origin), *again = replay(call);
    if (!again)
        return false;
    for (uint32_t i = 0; i < block->origin->listed; i++)
        if (!require_same_parameters(call, first + i, again + i))
            return false;
    call->outputs = again->outputs;
    entry->flops = again->flops;
    return true;
}
