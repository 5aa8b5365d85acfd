/* A block's error: where the block is in the body, and where the sizes that clash came from. */
#include "block/visit.h"

enum { ERROR_WORK = 100, SPARE_TRACE_STEPS = 100000 };

static void add_pointer(struct buffer *out, const struct block_entry *entry)
{
    const struct block_entry *parent = entry->parent;
    if (!parent) {
        buffer_add_string(out, "/block");
        return;
    }
    add_pointer(out, parent);
    enum block_form form = parent->block->type->form;
    if (form == FORM_REPEAT) {
        buffer_add_string(out, "/block");
    } else if (entry->block->is_shortcut) {
        buffer_add_string(out, "/shortcut");
    } else {
        buffer_add_string(out, "/children/");
        buffer_add_int(out, entry->block - parent->block->children);
    }
}

static struct text entry_pointer(const struct tree_walk *walk, const struct block_entry *entry)
{
    guard_spend(walk->analysis->arena->guard, ERROR_WORK);
    struct buffer pointer = {.arena = walk->analysis->arena};
    add_pointer(&pointer, entry_listed(walk, entry));
    return buffer_text(&pointer);
}

static bool chooses_axis(const struct block *block, const struct tensor *output, int axis)
{
    if (!block->type || block->type->chooses == CHOOSES_NONE)
        return false;
    if (axis == EVERY_AXIS)
        return true;
    if (block->type->chooses == CHOOSES_LAST)
        return axis == output->rank - 1;
    struct attrs options = {block->options, block->option_count, block->type->attrs};
    return axis == (attr_choice(&options, "layout") == 1 ? output->rank - 1 : 1);
}

/* Which axis of `operand` has the size that `output` has at `axis`, or -1. */
static int matching_axis(struct dim_scope *scope, const struct tensor *operand, const struct tensor *output, int axis,
                         bool may_move)
{
    if (axis == EVERY_AXIS)
        return dim_same(tensor_element_count(scope, operand), tensor_element_count(scope, output)) ? EVERY_AXIS : -1;
    dim size = output->dims[axis];
    int from_end = axis + operand->rank - output->rank;
    if (axis < operand->rank && dim_same(operand->dims[axis], size))
        return axis;
    if (from_end >= 0 && from_end < operand->rank && dim_same(operand->dims[from_end], size))
        return from_end;
    for (int other = 0; may_move && other < operand->rank; other++)
        if (dim_same(operand->dims[other], size))
            return other;
    return -1;
}

/* Moves to the operand that the entry's output took the size from. False if the entry brought the size in. */
static bool step_back(struct dim_scope *scope, const struct block_entry *entry, const struct tensor **tensor, int *axis)
{
    const struct block *block = entry->block;
    if ((*tensor)->rank == RANK_UNKNOWN || block->graph || chooses_axis(block, *tensor, *axis))
        return false;
    bool may_move = block->is_op || (block->type && block->type->moves_axes);
    for (size_t i = 0; i < entry->operands.count; i++) {
        const struct tensor *operand = entry->operands.items[i];
        int found =
            operand && operand->rank != RANK_UNKNOWN ? matching_axis(scope, operand, *tensor, *axis, may_move) : -1;
        if (found >= 0) {
            *tensor = operand;
            *axis = found;
            return true;
        }
    }
    return false;
}

/* A suspect is a copy, and an op's has the slot of its own graph. NULL for a size of the block's own. */
static const struct tensor *suspected_operand(const struct block_entry *entry, const struct tensor *suspect)
{
    for (size_t i = 0; i < entry->operands.count; i++) {
        const struct tensor *operand = entry->operands.items[i];
        if (operand && operand->dims == suspect->dims && operand->rank == suspect->rank &&
            text_equal(operand->name, suspect->name))
            return operand;
    }
    return NULL;
}

static struct trail trace(struct tree_walk *walk, const struct block_entry *entry, const struct suspect *suspect)
{
    struct analysis *analysis = walk->analysis;
    LIST(struct text) names = {0};
    const struct block_entry *last = entry_listed(walk, entry);
    *LIST_PUSH(analysis->arena, names) = last->path;
    const struct tensor *tensor = suspected_operand(entry, &suspect->tensor);
    for (int axis = suspect->axis; tensor;) {
        walk->traced_steps += 1 + entry->operands.count;
        if (tensor->slot >= walk->capacity) {
            *LIST_PUSH(analysis->arena, names) = analysis->inputs[tensor->slot - walk->capacity].name;
            break;
        }
        entry = &walk->entries[tensor->slot];
        if (entry_listed(walk, entry) != last) {
            last = entry_listed(walk, entry);
            *LIST_PUSH(analysis->arena, names) = last->path;
        }
        if (!step_back(analysis->scope, entry, &tensor, &axis))
            break;
    }
    dim_take_overflow(analysis->scope);
    return (struct trail){names.items, names.count};
}

void entry_fail(struct tree_walk *walk, struct block_entry *entry)
{
    struct analysis *analysis = walk->analysis;
    const struct fault *fault = &analysis->rule.fault;
    struct text *origins = ARENA_ARRAY(analysis->arena, struct text, fault->suspect_count);
    struct trail *trails = ARENA_ARRAY(analysis->arena, struct trail, fault->suspect_count);
    size_t count = 0;
    /* Many errors at the end of a long chain would take quadratic time, so the later ones go without origins. */
    bool traces = walk->traced_steps < 4 * (size_t)walk->capacity + SPARE_TRACE_STEPS;
    for (int i = 0; traces && i < fault->suspect_count; i++) {
        trails[count] = trace(walk, entry, &fault->suspects[i]);
        origins[count] = trails[count].names[trails[count].count - 1];
        size_t first = 0;
        while (!text_equal(origins[first], origins[count]))
            first++;
        count += first == count;
    }
    entry->status = NODE_ERROR;
    entry->caused_by = NULL;
    entry->outputs.count = entry->parameter_count = 0;
    struct finding *error =
        analysis_report_fault(analysis, entry_listed(walk, entry)->path, entry_pointer(walk, entry));
    error->origins = origins;
    error->origin_count = count;
    error->trails = count ? trails : NULL;
}

void entry_warn_of_fault(struct tree_walk *walk, const struct block_entry *entry)
{
    struct analysis *analysis = walk->analysis;
    struct finding warning = *analysis_report_fault(analysis, entry->path, entry_pointer(walk, entry));
    analysis->errors.count--;
    *LIST_PUSH(analysis->arena, analysis->warnings) = warning;
}

void block_note_unchecked(struct block_call *call, const struct tensor *x)
{
    struct tree_walk *walk = call->walk;
    const struct block_entry *entry = call->entry;
    if (walk->analysis->warnings.count)
        return;
    struct text message =
        rule_format(&walk->analysis->rule, "%t: the rank of %N is not known, so from here on not every size is checked",
                    entry->block->type_name, x);
    analysis_warn(walk->analysis, FAULT_UNCHECKED, entry_listed(walk, entry)->path, entry_pointer(walk, entry),
                  message);
}

void entry_claim_warnings(struct tree_walk *walk, const struct block_entry *entry, size_t first)
{
    for (size_t i = first; i < walk->analysis->warnings.count; i++) {
        walk->analysis->warnings.items[i].node = entry_listed(walk, entry)->path;
        walk->analysis->warnings.items[i].pointer = entry_pointer(walk, entry);
    }
}
