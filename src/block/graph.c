/* A `graph` block: the graph's own walk infers the op nodes, and the walk over blocks the other children. */
#include "block/memory.h"
#include "block/visit.h"
#include "graph/node.h"

/* A copy of the value, under the name that the graph knows it by. */
static struct tensor *renamed(struct arena *arena, const struct tensor *tensor, struct text name)
{
    struct tensor *copy = arena_copy(arena, tensor, sizeof *tensor);
    copy->name = name;
    return copy;
}

/* A parameter or a constant. As an origin it goes by its name after the block's path. */
static const struct tensor *own_value(struct block_call *call, const struct tensor *tensor)
{
    struct text path = step_listed(call->step)->name;
    struct tensor *value =
        renamed(call->arena, tensor, path.length ? rule_format(call->rule, "%t/%t", path, tensor->name) : tensor->name);
    analysis_add_value(call->walk->analysis, value, NULL, NULL);
    return renamed(call->arena, value, tensor->name);
}

static void hold_own_values(struct block_call *call, const struct walk *walk)
{
    const struct graph *graph = walk->graph;
    struct tensor_list parameters = block_hold_parameters(call);
    for (uint32_t i = 0; i < parameters.count; i++)
        tape_name(block_tape(call), parameters.items[i],
                  walk->values[graph_input_slot(graph, (uint32_t)call->inputs.count + i)]);
    for (uint32_t i = 0; i < graph->constant_count; i++)
        tape_hold_constant(block_tape(call), walk->values[graph_constant_slot(graph, i)]);
}

static bool define_boundary(struct block_call *call, struct walk *walk)
{
    const struct graph *graph = walk->graph;
    size_t given = call->inputs.count, named = graph->input_count - call->block->parameters.count;
    if (named != given)
        return rule_fail(call->rule, FAULT_ARITY, "input_names has %z name%s, but the block gets %z input%s", named,
                         named == 1 ? "" : "s", given, given == 1 ? "" : "s");
    if (graph->duplicate.length)
        return rule_fail(call->rule, FAULT_DUPLICATE, "%t names two of its inputs, parameters and constants",
                         graph->duplicate);
    guard_spend(call->arena->guard, walk->model->slot_count);
    for (uint32_t i = 0; i < graph->constant_count; i++) {
        const struct tensor *constant = analysis_resolve(walk->analysis, &graph->constants[i], true);
        if (!analysis_require_sizes(walk->analysis, constant))
            return false;
        walk->values[graph_constant_slot(graph, i)] = own_value(call, constant);
    }
    if (!match_graph_block(call))
        return false;
    call_keep_parameters(call);
    for (uint32_t i = 0; i < given; i++)
        walk->values[graph_input_slot(graph, i)] = renamed(call->arena, call->inputs.items[i], graph->inputs[i].name);
    for (uint32_t i = 0; i < call->step->parameter_count; i++) {
        struct tensor parameter = parameter_tensor(&call->step->parameters[i]);
        walk->values[graph_input_slot(graph, (uint32_t)given + i)] = own_value(call, &parameter);
    }
    if (block_tape(call))
        hold_own_values(call, walk);
    return true;
}

static bool define_block_outputs(struct walk *walk, const struct node *node, const struct step *child)
{
    if (child->outputs.count < node->output_count)
        return rule_fail(&walk->analysis->rule, FAULT_ARITY, "outputs has %z names, but the block returns only %z",
                         (size_t)node->output_count, child->outputs.count);
    for (uint32_t i = 0; i < node->output_count; i++) {
        const struct port *port = &node->outputs[i];
        if (port->slot == SLOT_NONE)
            continue;
        const struct declaration *declaration = walk->model->slots[port->slot].declaration;
        if (declaration && !check_declaration(walk, child->outputs.items[i], declaration))
            return false;
        walk->values[port->slot] = renamed(walk->analysis->arena, child->outputs.items[i], port->name);
    }
    return true;
}

static void visit_block(struct tree_walk *tree, struct walk *walk, const struct node *node, struct step *child)
{
    const struct text *cause = walk_read_inputs(walk, node, child);
    struct tensor_list inputs = {child->inputs.items, child->inputs.count - child->block->follows_target};
    if (cause) {
        tree_skip(tree, child, cause);
        return;
    }
    while (inputs.count && !inputs.items[inputs.count - 1])
        inputs.count--;
    if (!tree_visit(tree, child, inputs))
        return;
    struct dim_mark mark = analysis_begin_step(walk->analysis, child);
    if (!analysis_end_rule(walk->analysis, mark, define_block_outputs(walk, node, child)))
        analysis_fail_step(walk->analysis, child);
}

static void visit_child(struct block_call *call, struct walk *walk, uint32_t index)
{
    const struct node *node = &walk->graph->nodes[index];
    struct step *child = tree_child(call->walk, call->step, index);
    const struct block *block = child->block;
    /* As an unknown op may, a block of an unknown type may declare its outputs. */
    bool is_op = block->is_op || (!block->type && has_declared_output(walk, node));
    tree_count_tensors(call->walk, is_op ? (size_t)node->input_count + node->output_count : 0);
    if (is_op && !block->mistake.length) {
        visit_of(call->walk, child)->reached = true;
        walk_step(walk, node, child);
        layout_pass_on(call->walk, child);
    } else if (is_op || node->link_fault) {
        analysis_begin_step(walk->analysis, child);
        if (node->link_fault)
            walk_fail_link(walk, node);
        else
            rule_record_fault(call->rule, FAULT_ATTRIBUTE, "%t", block->mistake);
        analysis_fail_step(walk->analysis, child);
        tree_skip(call->walk, child, NULL);
    } else {
        visit_block(call->walk, walk, node, child);
    }
    if (child->status != STEP_OK && !child->node)
        walk_fail_outputs(walk, node, child);
    call_absorb(call, child);
}

bool infer_graph_block(struct block_call *call)
{
    struct walk *walk = visit_of(call->walk, call->step)->graph_walk =
        walk_new(call->walk->analysis, call->block->graph);
    const struct graph *graph = walk->graph;
    if (!analysis_end_rule(walk->analysis, call->mark, define_boundary(call, walk)))
        return false;
    for (uint32_t turn = 0; turn < graph->node_count; turn++)
        visit_child(call, walk, graph_node_at(graph, turn));
    const struct tensor **outputs = ARENA_ARRAY(call->arena, const struct tensor *, graph->output_count);
    for (uint32_t i = 0; i < graph->output_count; i++) {
        const struct port *port = &graph->outputs[i];
        if (port->slot >= SLOT_UNDEFINED)
            return rule_fail(call->rule, FAULT_UNDEFINED, "output_names has \"%t\", which nothing defines",
                             port->name) ||
                   walk_hint_name(walk, port->name);
        outputs[i] = walk->values[port->slot];
    }
    call->outputs = (struct tensor_list){outputs, graph->output_count};
    return !call->step->caused_by;
}
