/* Infers one node: the checks of its row, its rule, and what is made of the rule's results. */
#include "graph/node.h"

#include "graph/tolerance.h"

enum { NODE_WORK = 4, CHECKED_ATTRS_KEPT = 64, FEW_NODES = 32, QUICK_CHECK_WORK = 64 };

/* Attributes that have passed the check of a row. The nodes of a file share a few sets of them. */
struct checked_attrs {
    const struct attr *given;
    const struct op_binding *binding;
};

static inline struct attrs node_attrs(struct walk *walk, const struct node *node)
{
    const struct op_binding *binding = node->binding;
    struct attrs attrs = {node->attrs, node->attr_count, binding->def ? binding->def->attrs : NULL,
                          &walk->analysis->rule, binding->lacks_aliases};
    if (walk->caller && attrs.count) {
        struct attrs passed = attrs;
        pass_caller_attrs(walk, &passed);
        return passed;
    }
    return attrs;
}

struct tensor *node_new_outputs(struct walk *walk, const struct node *node)
{
    struct tensor *outputs = ARENA_ARRAY(walk->analysis->arena, struct tensor, node->output_count);
    for (size_t i = 0; i < node->output_count; i++)
        tensor_start(&outputs[i], node->outputs[i].name);
    return outputs;
}

/* Makes `count` outputs, or one for each port of the row if that is more. */
static inline void start_outputs(struct op_call *call, size_t count)
{
    static const struct output_def like_first = {"output"};
    const struct node *node = call->node;
    const struct output_def *port = call->def->outputs ? call->def->outputs : &like_first;
    size_t ports = node->binding->output_ports;
    count = count > ports ? count : ports;
    struct tensor *outputs = call->outputs = ARENA_ARRAY(call->arena, struct tensor, count);
    const struct tensor *first = op_input(call, 0);
    for (size_t i = 0; i < count; port += ++i < ports) {
        const struct tensor *model = op_input(call, port->like);
        tensor_start(&outputs[i], i < node->output_count ? node->outputs[i].name : (struct text){0});
        outputs[i].dtype = port->dtype ? port->dtype : model ? model->dtype : DTYPE_UNKNOWN;
        if (first && first->fortran_order)
            outputs[i].fortran_order = true;
    }
}

void op_start_outputs(struct op_call *call)
{
    start_outputs(call, call->output_count);
}

bool op_make_outputs(struct op_call *call, size_t count)
{
    if (!check_named_outputs(call->rule, call->node, count))
        return false;
    if (count > SHAPED_MAX_NODES)
        guard_refuse(call->arena->guard, SHAPED_TOO_LARGE, "%.*s would make %zu outputs, past the limit of %d",
                     TEXT_ARGS(call->node->name), count, SHAPED_MAX_NODES);
    if (count <= call->output_count)
        return true;
    /* What `prepare` has set so far is kept, and the last result is the pattern of the new ones. */
    const struct tensor *old = call->outputs;
    size_t kept = call->output_count ? call->output_count : 1;
    guard_spend(call->arena->guard, count);
    start_outputs(call, count);
    for (size_t i = 0; i < count; i++)
        tensor_assign(&call->outputs[i], &old[i < kept ? i : kept - 1]);
    return true;
}

static bool check_attrs_once(struct op_call *call)
{
    struct walk *walk = call->walk;
    if (walk->model->graph.node_count <= FEW_NODES)
        return attrs_check(&call->attrs, call->opset, "attribute");
    if (!walk->checked_attrs)
        walk->checked_attrs = ARENA_ZEROED(call->arena, struct checked_attrs, CHECKED_ATTRS_KEPT);
    struct checked_attrs wanted = {call->attrs.given, call->node->binding};
    uint64_t hash = ((uintptr_t)wanted.given + (uintptr_t)wanted.binding) * 0x9E3779B97F4A7C15U;
    struct checked_attrs *kept = &walk->checked_attrs[(hash >> 32) % CHECKED_ATTRS_KEPT];
    if (kept->given == wanted.given && kept->binding == wanted.binding)
        return true;
    uint64_t work_before = call->arena->guard->work_left;
    if (!attrs_check(&call->attrs, call->opset, "attribute"))
        return false;
    /* The check also pays for the rule's own pass over a long list, so it must be repeated for those. */
    if (work_before - call->arena->guard->work_left <= QUICK_CHECK_WORK)
        *kept = wanted;
    return true;
}

static inline bool check_and_infer(struct op_call *call)
{
    const struct op_def *def = call->def;
    const struct node *node = call->node;
    bool ranks_known;
    if (!check_arity(call->rule, node) || ((def->attrs || node->attr_count) && !check_attrs_once(call)) ||
        !check_inputs(call->rule, def->inputs, call->inputs, node->input_count, &ranks_known)) {
        call->rule->fault.against_row = true;
        return false;
    }
    start_outputs(call, node->output_count);
    return (!def->prepare || def->prepare(call)) && (!ranks_known || def->infer(call));
}

static struct tensor *apply_rule(struct walk *walk, const struct node *node, const struct tensor *const *inputs)
{
    struct analysis *analysis = walk->analysis;
    const struct op_def *def = node->binding->def;
    struct op_call call = {&analysis->rule,
                           analysis->scope,
                           analysis->arena,
                           def,
                           node,
                           walk,
                           node_attrs(walk, node),
                           node->binding->opset,
                           walk->model->nd4j_rules,
                           inputs,
                           node->input_count,
                           NULL,
                           node->output_count};
    call.rule->lost_size = false;
    if (!(def->signature ? node->binding->domain->convention->apply(&call) : check_and_infer(&call)))
        return NULL;
    if (call.rule->lost_size)
        op_warn_unchecked(&call, "the sizes decide its result, but by no expression, so constraints may be missing");
    return call.outputs;
}

struct tensor *node_apply(struct walk *walk, const struct node *node, const struct tensor *const *inputs)
{
    guard_spend(walk->analysis->arena->guard, NODE_WORK + node->input_count + node->output_count + node->attr_count);
    if (node->binding->is_newer)
        return apply_newer_op(walk, node, inputs);
    if (node->binding->def)
        return apply_rule(walk, node, inputs);
    if (node->binding->function) {
        struct attrs attrs = node_attrs(walk, node);
        return call_function(walk, node, inputs, &attrs);
    }
    if (has_declared_output(walk, node))
        return trust_declarations(walk, node);
    fail_unknown_op(walk, node);
    return NULL;
}

bool node_check_alone(struct walk *walk, const struct node *node)
{
    const struct op_binding *binding = node->binding;
    struct attrs attrs = node_attrs(walk, node);
    if (binding->is_newer || binding->overloads)
        return true;
    if (!binding->def)
        return binding->function || fail_unknown_op(walk, node);
    return check_arity(attrs.rule, node) && attrs_check(&attrs, binding->opset, "attribute");
}

static inline bool needs_finishing(const struct tensor *tensor)
{
    for (int axis = 0; axis < tensor->rank; axis++)
        if (tensor->dims[axis].expr ? dim_is_unknown(tensor->dims[axis]) : tensor->dims[axis].offset < 0)
            return true;
    return tensor->kind != KIND_TENSOR;
}

/* Gives each unknown size a generated symbol. */
static bool finish(struct analysis *analysis, struct tensor *tensor)
{
    if (tensor->kind == KIND_TENSOR) {
        tensor_generate_unknown_sizes(analysis->arena, analysis->scope, tensor);
        return analysis_require_sizes(analysis, tensor);
    }
    const struct collection *old = tensor->collection;
    size_t first = 0;
    if (!old || !old->items || tensor->kind == KIND_MAP)
        return true;
    guard_spend(analysis->arena->guard, old->item_count);
    while (first < old->item_count && !needs_finishing(&old->items[first]))
        first++;
    if (first == old->item_count)
        return true;
    struct collection *collection = arena_copy(analysis->arena, old, sizeof *collection);
    struct tensor *items = arena_copy(analysis->arena, old->items, old->item_count * sizeof *items);
    collection->items = items;
    tensor->collection = collection;
    for (size_t i = first; i < old->item_count; i++)
        if (needs_finishing(&items[i]) && !finish(analysis, &items[i]))
            return false;
    return true;
}

static bool lacks_rank(const struct tensor *x)
{
    return x && x->rank == RANK_UNKNOWN && x->kind == KIND_TENSOR;
}

static bool reads_unknown_rank(const struct node *node, const struct tensor *const *inputs)
{
    for (uint32_t i = 0; i < node->input_count; i++)
        if (lacks_rank(inputs[i]))
            return true;
    return false;
}

static void warn_of_unknown_rank(struct walk *walk, const struct tensor *x)
{
    analysis_warn_here(
        walk->analysis, FAULT_UNCHECKED,
        rule_format(&walk->analysis->rule, "the rank of %N is unknown, so what reads it is not fully checked", x));
}

static bool finish_outputs(struct walk *walk, const struct node *node, const struct tensor *const *inputs,
                           struct tensor *outputs)
{
    bool is_known = node->binding->def || node->binding->function, may_warn = !walk->depth;
    for (uint32_t i = 0; i < node->output_count; i++) {
        struct tensor *output = &outputs[i];
        output->name = node->outputs[i].name;
        output->id = 0;
        if (node->outputs[i].slot == SLOT_NONE)
            continue;
        if (output->rank == 0)
            output->fortran_order = false;
        const struct declaration *declaration = walk->model->slots[node->outputs[i].slot].declaration;
        if (declaration && !is_known)
            declaration = declaration->next;
        if ((needs_finishing(output) && !finish(walk->analysis, output)) ||
            (declaration && !check_declaration(walk, output, declaration)))
            return false;
        if (lacks_rank(output) && may_warn && !reads_unknown_rank(node, inputs))
            warn_of_unknown_rank(walk, output);
        may_warn &= !lacks_rank(output);
    }
    return analysis_check_overflow(walk->analysis, true);
}

struct tensor *node_infer(struct walk *walk, const struct node *node, const struct tensor *const *inputs)
{
    if (node->link_fault) {
        walk_fail_link(walk, node);
        return NULL;
    }
    if (node->links && node->links->warning.length)
        analysis_warn_here(walk->analysis, node->links->warning_code, node->links->warning);
    /* A constant's, or one that arose inside a subgraph or a sequence. */
    for (uint32_t i = 0, count = node->input_count; i < count; i++)
        if (lacks_rank(inputs[i]) && node->binding->def && !walk->analysis->has_unchecked)
            warn_of_unknown_rank(walk, inputs[i]);
    struct tensor *outputs = node_apply(walk, node, inputs);
    return outputs && finish_outputs(walk, node, inputs, outputs) ? outputs : NULL;
}
