/* A `graph` block: the graph's own walk infers the op nodes, and the walk over blocks the other children. */
#include "block/visit.h"
#include "graph/node.h"

struct wiring {
    struct block_call *call;
    const struct graph_model *model;
    struct walk walk;
    /* By slot: `walk.values` as the walk over blocks needs them, with the slots of the entries that made them. */
    const struct tensor **values;
};

static const struct tensor *relabelled(struct arena *arena, const struct tensor *tensor, struct text name,
                                       uint32_t slot)
{
    struct tensor *copy = arena_copy(arena, tensor, sizeof *tensor);
    copy->name = name;
    copy->slot = slot;
    return copy;
}

static void start_wiring(struct wiring *wiring, struct block_call *call)
{
    const struct graph_model *model = call->entry->block->graph;
    const struct graph *graph = &model->graph;
    struct tensor *inputs = ARENA_ARRAY(call->arena, struct tensor, graph->input_count);
    size_t given = call->inputs.count;
    for (size_t i = 0; i < graph->input_count; i++)
        inputs[i] = i < given ? *call->inputs.items[i] : parameter_tensor(&call->entry->parameters[i - given]);
    guard_spend(call->arena->guard, model->slot_count);
    *wiring =
        (struct wiring){call, model, .values = ARENA_ZEROED(call->arena, const struct tensor *, model->slot_count)};
    walk_init(&wiring->walk, call->walk->analysis, model, inputs);
    for (size_t i = 0; i < given; i++)
        wiring->values[graph->inputs[i].slot] =
            relabelled(call->arena, &inputs[i], graph->inputs[i].name, inputs[i].slot);
}

/* NULL for a skipped port. Parameters and constants count as made by the graph block. */
static const struct tensor *value_at(struct wiring *wiring, const struct port *port)
{
    struct block_call *call = wiring->call;
    if (port->slot >= wiring->model->slot_count || !wiring->walk.values[port->slot])
        return NULL;
    if (!wiring->values[port->slot])
        wiring->values[port->slot] =
            relabelled(call->arena, wiring->walk.values[port->slot], port->name, entry_index(call->walk, call->entry));
    return wiring->values[port->slot];
}

static struct tensor_list values_at(struct wiring *wiring, const struct port *ports, size_t count)
{
    const struct tensor **items = ARENA_ARRAY(wiring->call->arena, const struct tensor *, count);
    for (size_t i = 0; i < count; i++)
        items[i] = value_at(wiring, &ports[i]);
    while (count && !items[count - 1])
        count--;
    return (struct tensor_list){items, count};
}

static void visit_op(struct wiring *wiring, const struct node *node, struct block_entry *child)
{
    struct block_call *call = wiring->call;
    struct tree_walk *walk = call->walk;
    walk_count_tensors(walk, (size_t)node->input_count + node->output_count);
    child->reached = true;
    child->inputs = child->operands = values_at(wiring, node->inputs, node->input_count);
    struct dim_mark mark = entry_begin_rule(walk, child);
    const struct tensor *results = NULL;
    size_t warnings = walk->analysis->warnings.count;
    if (child->block->flaw.length)
        rule_record_fault(call->rule, FAULT_ATTRIBUTE, "%t", child->block->flaw);
    else
        results = walk_node(&wiring->walk, node);
    entry_claim_warnings(walk, child, warnings);
    if (!analysis_end_rule(walk->analysis, mark, results) || !results) {
        entry_fail(walk, child);
        return;
    }
    const struct tensor **outputs = ARENA_ARRAY(call->arena, const struct tensor *, node->output_count);
    for (uint32_t i = 0; i < node->output_count; i++) {
        const struct port *port = &node->outputs[i];
        outputs[i] = relabelled(call->arena, &results[i], port->name, entry_index(walk, child));
        if (port->slot < wiring->model->slot_count)
            wiring->values[port->slot] = outputs[i];
    }
    child->outputs = (struct tensor_list){outputs, node->output_count};
    child->flops = call->rule->flops;
    child->status = NODE_OK;
}

static bool check_block_outputs(struct wiring *wiring, const struct node *node, const struct block_entry *child)
{
    struct rule *rule = wiring->call->rule;
    if (child->outputs.count < node->output_count)
        return rule_fail(rule, FAULT_ARITY, "outputs has %z names, but the block returns only %z",
                         (size_t)node->output_count, child->outputs.count);
    for (uint32_t i = 0; i < node->output_count; i++) {
        uint32_t slot = node->outputs[i].slot;
        const struct declaration *declaration = slot == SLOT_NONE ? NULL : wiring->model->slots[slot].declaration;
        if (declaration && !check_declaration(&wiring->walk, child->outputs.items[i], declaration))
            return false;
    }
    return true;
}

static void visit_block(struct wiring *wiring, const struct node *node, struct block_entry *child)
{
    struct block_call *call = wiring->call;
    if (!entry_visit(call->walk, child, values_at(wiring, node->inputs, node->input_count - child->block->waits)))
        return;
    struct dim_mark mark = entry_begin_rule(call->walk, child);
    if (!analysis_end_rule(call->walk->analysis, mark, check_block_outputs(wiring, node, child))) {
        entry_fail(call->walk, child);
        return;
    }
    for (uint32_t i = 0; i < node->output_count; i++) {
        const struct port *port = &node->outputs[i];
        const struct tensor *output = child->outputs.items[i];
        if (port->slot >= wiring->model->slot_count)
            continue;
        wiring->values[port->slot] = relabelled(call->arena, output, port->name, output->slot);
        wiring->walk.values[port->slot] = relabelled(call->arena, output, port->name, port->slot);
    }
}

static const struct block_entry *blocker_culprit(struct wiring *wiring, uint32_t slot)
{
    struct block_entry *entry = wiring->call->entry;
    uint32_t producer = wiring->model->slots[slot].producer;
    const struct block_entry *culprit =
        producer == NO_NODE ? NULL : entry_culprit(entry_child(wiring->call->walk, entry, producer));
    return culprit ? culprit : entry->caused_by;
}

static void visit_child(struct wiring *wiring, uint32_t index)
{
    struct block_call *call = wiring->call;
    const struct node *node = &wiring->model->graph.nodes[index];
    struct block_entry *child = entry_child(call->walk, call->entry, index);
    uint32_t blocker = node->link_fault ? SLOT_NONE : walk_blocker(&wiring->walk, node);
    /* As an unknown op may, a block of an unknown type may declare its outputs. */
    bool stands_on_declarations = !child->block->type && has_declared_output(&wiring->walk, node);
    if (node->link_fault) {
        entry_begin_rule(call->walk, child);
        walk_fail_link(&wiring->walk, node);
        entry_fail(call->walk, child);
        entry_skip(call->walk, child, NULL);
    } else if (blocker != SLOT_NONE) {
        child->echo |= stands_on_declarations;
        entry_skip(call->walk, child, blocker_culprit(wiring, blocker));
    } else if (child->block->is_op || stands_on_declarations) {
        visit_op(wiring, node, child);
    } else {
        visit_block(wiring, node, child);
    }
    call_absorb(call, child);
}

static bool check_interface(struct block_call *call, const struct graph *graph)
{
    struct analysis *analysis = call->walk->analysis;
    size_t named = graph->input_count - call->entry->block->parameters.count;
    if (named != call->inputs.count)
        return rule_fail(call->rule, FAULT_ARITY, "input_names has %z name%s, but the block gets %z input%s", named,
                         named == 1 ? "" : "s", call->inputs.count, call->inputs.count == 1 ? "" : "s");
    if (graph->duplicate.length)
        return rule_fail(call->rule, FAULT_DUPLICATE, "%t names two of its inputs, parameters and constants",
                         graph->duplicate);
    for (const struct tensor *constant = graph->constants; constant < graph->constants + graph->constant_count;
         constant++) {
        if (!constant->unresolved)
            continue;
        struct tensor resolved = *analysis_resolve(analysis, constant, false);
        if (!analysis_require_sizes(analysis, &resolved))
            return false;
    }
    if (!match_graph_block(call))
        return false;
    call_keep_parameters(call);
    return true;
}

bool infer_graph_block(struct block_call *call)
{
    const struct graph *graph = &call->entry->block->graph->graph;
    if (!analysis_end_rule(call->walk->analysis, call->mark, check_interface(call, graph)))
        return false;
    struct wiring wiring;
    start_wiring(&wiring, call);
    for (uint32_t step = 0; step < graph->node_count; step++)
        visit_child(&wiring, graph_node_at(graph, step));
    for (uint32_t i = 0; i < graph->output_count; i++)
        if (graph->outputs[i].slot >= wiring.model->slot_count)
            return rule_fail(call->rule, FAULT_UNDEFINED, "output_names has \"%t\", which nothing defines",
                             graph->outputs[i].name) ||
                   walk_hint_name(&wiring.walk, graph->outputs[i].name);
    if (call->blocked)
        return false;
    call->outputs = values_at(&wiring, graph->outputs, graph->output_count);
    return true;
}
