/* What a model says of its own outputs: trusted after an op that the service does not know, and else checked. */
#include "dim/symbols.h"
#include "graph/node.h"

static const struct declaration *declaration_of(const struct walk *walk, const struct port *port)
{
    return port->slot == SLOT_NONE ? NULL : walk->model->slots[port->slot].declaration;
}

bool has_declared_output(const struct walk *walk, const struct node *node)
{
    for (uint32_t i = 0; i < node->output_count; i++) {
        const struct declaration *declaration = declaration_of(walk, &node->outputs[i]);
        const struct tensor *declared = declaration ? &declaration->tensor : NULL;
        if (declared && (declared->rank != RANK_UNKNOWN || declared->dtype || declared->kind != KIND_TENSOR))
            return true;
    }
    return false;
}

/* A file's sizes were written for its own inputs, so after `input=` only their number still holds. */
static void forget_sizes(struct walk *walk, struct tensor *tensor)
{
    dim *dims = tensor->rank > 0 ? tensor_new_shape(walk->analysis->arena, tensor, tensor->rank) : NULL;
    for (int axis = 0; axis < tensor->rank; axis++)
        dims[axis] = dim_unknown();
}

struct tensor *trust_declarations(struct walk *walk, const struct node *node)
{
    struct analysis *analysis = walk->analysis;
    struct tensor *outputs = node_new_outputs(walk, node, node->output_count);
    for (uint32_t i = 0; i < node->output_count; i++) {
        const struct declaration *declaration = declaration_of(walk, &node->outputs[i]);
        if (!declaration)
            continue;
        struct tensor declared = declaration->tensor;
        if (declaration->advisory && analysis->options->override_count)
            forget_sizes(walk, &declared);
        if (!declaration->advisory && !declared.dtype && declared.kind == KIND_TENSOR)
            declared.dtype = DTYPE_FLOAT32;
        tensor_assign(&outputs[i], analysis_resolve(analysis, &declared, false));
        if (!analysis_require_sizes(analysis, &outputs[i]))
            return NULL;
    }
    node_warn(walk, FAULT_UNCHECKED,
              rule_format(&analysis->rule,
                          "%t is not a known op: its declared outputs are trusted, and its inputs unchecked",
                          node->op));
    return outputs;
}

static bool matches(struct walk *walk, const struct tensor *actual, const struct declaration *declaration)
{
    struct rule *rule = &walk->analysis->rule;
    const struct tensor *declared = &declaration->tensor;
    if (actual->kind != KIND_TENSOR || declared->kind != KIND_TENSOR)
        return true;
    if (actual->dtype && declared->dtype && actual->dtype != declared->dtype)
        return rule_fail(rule, FAULT_DTYPE, "%N is %Y, but is declared as %Y", actual, actual->dtype, declared->dtype);
    if (actual->rank == RANK_UNKNOWN || declared->rank == RANK_UNKNOWN)
        return true;
    if (actual->rank != declared->rank)
        return rule_fail(rule, FAULT_RANK, "%T has rank %d, but is declared with rank %d", actual, actual->rank,
                         declared->rank);
    for (int axis = 0; axis < actual->rank; axis++) {
        /* A name that no input has stands for whatever is there. */
        struct dim_flags flags = dim_save_flags(rule->scope);
        dim size = dim_resolve_existing(rule->scope, declared->dims[axis]);
        dim_restore_flags(rule->scope, flags);
        if (declaration->advisory ? dim_equal(rule->scope, actual->dims[axis], size) == NO
                                  : !dim_require_equal(rule->scope, actual->dims[axis], size))
            return rule_fail(rule, FAULT_DIM, "axis %d of %T is %D, but is declared as %D", axis, actual,
                             actual->dims[axis], size);
    }
    return true;
}

bool check_declaration(struct walk *walk, const struct tensor *actual, const struct declaration *declaration)
{
    struct analysis *analysis = walk->analysis;
    if (!declaration->advisory)
        return matches(walk, actual, declaration);
    /* Inside a subgraph, names are local and trial walks differ from the real one. */
    if (walk->depth || analysis->options->override_count)
        return true;
    struct dim_mark mark = dim_mark(analysis->scope);
    if (!matches(walk, actual, declaration))
        node_warn(walk, FAULT_STALE, analysis->rule.fault.message);
    rule_clear_fault(&analysis->rule);
    dim_rollback(analysis->scope, mark);
    return true;
}
