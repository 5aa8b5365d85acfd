/* What a model says of its own outputs: trusted after an op that the service does not know, and else checked. */
#include "dim/symbols.h"
#include "graph/node.h"

static const struct declaration *declaration_of(const struct walk *walk, const struct port *port)
{
    return port->slot == SLOT_NONE ? NULL : walk->model->slots[port->slot].declaration;
}

static bool is_blank(const struct tensor *tensor)
{
    return tensor->rank == RANK_UNKNOWN && !tensor->dtype && tensor->kind == KIND_TENSOR;
}

bool has_declared_output(const struct walk *walk, const struct node *node)
{
    for (uint32_t i = 0; i < node->output_count; i++) {
        const struct declaration *declaration = declaration_of(walk, &node->outputs[i]);
        if (declaration && !is_blank(&declaration->tensor))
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

/* The size that a name on the inputs of the subgraph being walked stands for. */
static bool find_local_size(const struct walk *walk, struct text name, dim *size)
{
    struct text spelling;
    for (uint32_t i = 0; i < walk->graph->input_count; i++) {
        const struct tensor *declared = &walk->graph->inputs[i],
                            *actual = walk->values[graph_input_slot(walk->graph, i)];
        guard_spend(walk->analysis->arena->guard, 1 + (uint64_t)(declared->rank + 1) * (1 + name.length / 32) / 8);
        for (int axis = 0; axis < declared->rank; axis++) {
            if (dim_spelling(declared->dims[axis], &spelling) && text_equal(spelling, name)) {
                *size = actual && actual->rank == declared->rank ? actual->dims[axis] : dim_unknown();
                return true;
            }
        }
    }
    return false;
}

struct local_names {
    struct walk *walk;
    bool found;
};

static bool find_size(void *context, struct text name, dim *size)
{
    struct local_names *names = context;
    struct analysis *analysis = names->walk->analysis;
    if (find_local_size(names->walk, name, size))
        names->found = true;
    else
        *size = dim_resolve_existing(analysis->scope, dim_placeholder(analysis->arena, name));
    return true;
}

/* A declared size, worked out if it uses a subgraph's own names, and else as it is. */
static dim localise(struct walk *walk, dim declared)
{
    struct local_names names = {walk};
    struct text spelling;
    dim size;
    if (!walk->depth || !dim_spelling(declared, &spelling))
        return declared;
    if (find_local_size(walk, spelling, &size))
        return size;
    return dim_parse(walk->analysis->scope, spelling, find_size, &names, &size) == PARSED && names.found ? size
                                                                                                         : declared;
}

static void localise_sizes(struct walk *walk, struct tensor *tensor)
{
    const dim *declared = tensor->dims;
    dim *dims = tensor_new_shape(walk->analysis->arena, tensor, tensor->rank);
    for (int axis = 0; axis < tensor->rank; axis++)
        dims[axis] = localise(walk, declared[axis]);
}

struct tensor *declared_outputs(struct walk *walk, const struct node *node, uint32_t first)
{
    struct analysis *analysis = walk->analysis;
    struct tensor *outputs = node_new_outputs(walk, node);
    for (uint32_t i = first; i < node->output_count; i++) {
        const struct declaration *declaration = declaration_of(walk, &node->outputs[i]);
        if (!declaration)
            continue;
        struct tensor declared = declaration->tensor;
        if (declaration->advisory && analysis->options->override_count)
            forget_sizes(walk, &declared);
        if (walk->depth && declared.rank > 0)
            localise_sizes(walk, &declared);
        for (const struct declaration *other = declaration->next; other && !declared.dtype; other = other->next) {
            guard_spend(analysis->arena->guard, 1);
            declared.dtype = other->tensor.dtype;
        }
        if (!declaration->advisory && !declared.dtype && declared.kind == KIND_TENSOR)
            declared.dtype = DTYPE_FLOAT32;
        tensor_assign(&outputs[i], analysis_resolve(analysis, &declared, false));
        if (!analysis_require_sizes(analysis, &outputs[i]))
            return NULL;
    }
    return outputs;
}

struct tensor *trust_declarations(struct walk *walk, const struct node *node)
{
    struct tensor *outputs = declared_outputs(walk, node, 0);
    if (outputs)
        analysis_warn_here(
            walk->analysis, FAULT_UNCHECKED,
            rule_format(&walk->analysis->rule,
                        "%t is not a known op: its declared outputs are trusted, and its inputs unchecked", node->op));
    return outputs;
}

/* A number is also stale where the size follows the inputs, as after an export is edited to take any batch. */
static bool is_stale(struct dim_scope *scope, dim actual, dim written, dim declared)
{
    enum truth equal = dim_equal(scope, actual, declared);
    return equal == NO || (equal == MAYBE && dim_is_number(written) && !dim_depends_on_data(scope, actual));
}

/* The model has declared only a symbol there if the number is from `bind`, or from what other nodes require. */
static bool fail_size(struct rule *rule, const struct tensor *actual, int axis, dim written, dim declared)
{
    struct text spelling;
    int64_t number;
    if (dim_spelling(written, &spelling) && dim_known(rule->scope, declared, &number))
        return rule_fail(rule, FAULT_DIM, "axis %d of %T is %D, but should be %t, which is %L here", axis, actual,
                         actual->dims[axis], spelling, number);
    return rule_fail(rule, FAULT_DIM, "axis %d of %T is %D, but is declared as %D", axis, actual, actual->dims[axis],
                     declared);
}

static bool matches(struct walk *walk, const struct tensor *actual, const struct declaration *declaration)
{
    struct rule *rule = &walk->analysis->rule;
    const struct tensor *declared = &declaration->tensor;
    guard_spend(rule->arena->guard, 1 + (uint64_t)(declared->rank + 1) / 2);
    if (actual->kind != declared->kind && !is_blank(actual) && !is_blank(declared))
        return rule_fail(rule, FAULT_DTYPE, "%N is %s, but is declared as %s", actual, kind_phrase(actual->kind),
                         kind_phrase(declared->kind));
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
        dim size = dim_resolve_existing(rule->scope, localise(walk, declared->dims[axis]));
        dim_restore_flags(rule->scope, flags);
        if (declaration->advisory ? is_stale(rule->scope, actual->dims[axis], declared->dims[axis], size)
                                  : !dim_require_equal(rule->scope, actual->dims[axis], size))
            return fail_size(rule, actual, axis, declared->dims[axis], size);
    }
    return true;
}

bool check_declaration(struct walk *walk, const struct tensor *actual, const struct declaration *declaration)
{
    struct analysis *analysis = walk->analysis;
    if (!declaration->advisory) {
        for (; declaration; declaration = declaration->next)
            if (!matches(walk, actual, declaration))
                return false;
        return true;
    }
    /* Inside a subgraph, names are local and trial walks differ from the real one. A walk that is to replace the
     * declarations leaves them unread, since even that can change the order of terms in what it writes. */
    if (walk->depth || analysis->options->override_count || analysis->options->inner_types)
        return true;
    struct dim_mark mark = dim_mark(analysis->scope);
    if (!matches(walk, actual, declaration))
        analysis_warn_here(walk->analysis, FAULT_STALE, analysis->rule.fault.message);
    rule_clear_fault(&analysis->rule);
    dim_rollback(analysis->scope, mark);
    return true;
}

static bool is_still_stale(struct walk *walk, const struct step *step)
{
    struct analysis *analysis = walk->analysis;
    struct dim_mark mark = dim_mark(analysis->scope);
    bool agrees = true;
    for (uint32_t i = 0; agrees && i < step->node->output_count; i++) {
        const struct declaration *declaration = declaration_of(walk, &step->node->outputs[i]);
        agrees = !declaration || matches(walk, step->outputs.items[i], declaration);
    }
    rule_clear_fault(&analysis->rule);
    dim_rollback(analysis->scope, mark);
    return !agrees;
}

void review_stale_warnings(struct walk *walk)
{
    struct analysis *analysis = walk->analysis;
    size_t kept = 0;
    for (size_t i = 0; i < analysis->warnings.count; i++) {
        const struct finding *warning = &analysis->warnings.items[i];
        if (warning->code != FAULT_STALE || !warning->step || is_still_stale(walk, warning->step))
            analysis->warnings.items[kept++] = *warning;
    }
    analysis->warnings.count = kept;
}
