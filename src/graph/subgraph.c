/* Walks the graphs inside a node: the branches and bodies in its attributes, or the function that it calls. */
#include "graph/memory.h"
#include "graph/node.h"

enum { FEW_INPUTS = 8 };

static void define_input(struct walk *walk, const struct graph *graph, uint32_t index, const struct tensor *given)
{
    struct tensor *value = given ? arena_copy(walk->analysis->arena, &graph->inputs[index], sizeof *value) : NULL;
    if (value)
        tensor_assign(value, given);
    walk->values[graph_input_slot(graph, index)] = value;
}

/* A node inside another is no step, and its outputs are no values of the analysis. */
static bool walk_inner_node(struct walk *walk, const struct node *node)
{
    const struct tensor *few[FEW_INPUTS], **inputs = few;
    if (node->input_count > FEW_INPUTS)
        inputs = ARENA_ARRAY(walk->analysis->arena, const struct tensor *, node->input_count);
    for (uint32_t i = 0; i < node->input_count; i++)
        inputs[i] = node->inputs[i].slot < SLOT_UNDEFINED ? walk->values[node->inputs[i].slot] : NULL;
    bool is_recording = walk->is_recording;
    walk->is_recording = false; /* for any walks that its rule makes */
    const struct tensor *outputs = node_infer(walk, node, inputs);
    for (uint32_t i = 0; outputs && i < node->output_count; i++)
        if (node->outputs[i].slot != SLOT_NONE)
            walk->values[node->outputs[i].slot] = &outputs[i];
    if (outputs && is_recording)
        walk_record_inner_node(walk, node, outputs);
    walk->is_recording = is_recording;
    return outputs;
}

/* Makes an inner node's fault that of the node around it. */
static bool fail_inside(struct rule *rule, struct text place, struct text pointer, const struct graph *graph,
                        const struct node *inner)
{
    struct fault *fault = &rule->fault;
    fault->message = rule_format(rule, "%t: in %t, at the node %t: %t", rule->op, place, inner->name, fault->message);
    fault->inner_pointer =
        rule_format(rule, "%t/nodes/%z%t", pointer, (size_t)(inner - graph->nodes), fault->inner_pointer);
    return false;
}

/* Returns the node at fault, or NULL. */
static const struct node *walk_nodes(struct walk *walk, const struct graph *graph)
{
    struct rule *rule = &walk->analysis->rule;
    const struct graph *outer = walk->graph;
    const struct node *faulty = NULL;
    struct text op = rule->op;
    if (walk->depth++ >= SHAPED_MAX_NESTING)
        guard_refuse(rule->arena->guard, SHAPED_TOO_LARGE,
                     "subgraphs and function calls are past the nesting limit of %d; a function may not call itself",
                     SHAPED_MAX_NESTING);
    guard_spend(rule->arena->guard, 1 + (uint64_t)graph->input_count + graph->constant_count + graph->output_count);
    walk->graph = graph;
    for (uint32_t i = 0; i < graph->constant_count; i++)
        walk->values[graph_constant_slot(graph, i)] = analysis_resolve(walk->analysis, &graph->constants[i], true);
    for (uint32_t turn = 0; !faulty && turn < graph->node_count; turn++) {
        const struct node *node = &graph->nodes[graph_node_at(graph, turn)];
        rule->op = node->op;
        if (!analysis_check_overflow(walk->analysis, walk_inner_node(walk, node)))
            faulty = node;
    }
    if (walk->inner_types && !faulty)
        note_inner_types(walk, graph);
    rule->op = op;
    walk->graph = outer;
    walk->depth--;
    return faulty;
}

static bool take_outputs(struct walk *walk, const struct graph *graph, struct text place, struct tensor *outputs,
                         size_t count, bool keeps_names)
{
    struct rule *rule = &walk->analysis->rule;
    if (graph->duplicate.length)
        return rule_fail(rule, FAULT_DUPLICATE, "%t defines %t twice", place, graph->duplicate);
    for (size_t i = 0; i < count; i++) {
        const struct port *port = &graph->outputs[i];
        const struct tensor *value = port->slot < SLOT_UNDEFINED ? walk->values[port->slot] : NULL;
        if (!value)
            return rule_fail(rule, FAULT_UNDEFINED, "nothing in %t defines its output %t", place, port->name);
        if (keeps_names)
            tensor_assign(&outputs[i], value);
        else
            outputs[i] = *value;
    }
    return true;
}

bool op_walk_subgraph(struct op_call *call, const char *name, const struct tensor *inputs, struct tensor *outputs)
{
    struct walk *walk = call->walk;
    const struct graph *graph = attr_find(&call->attrs, name)->graph;
    for (uint32_t i = 0; i < graph->input_count; i++)
        define_input(walk, graph, i, &inputs[i]);
    /* A body that takes inputs stands for many turns, which need not all take the same side of a fork. */
    struct forks *forks = call->rule->forks;
    call->rule->forks = graph->input_count ? NULL : forks;
    const struct node *faulty = walk_nodes(walk, graph);
    call->rule->forks = forks;
    if (faulty)
        return fail_inside(call->rule, text_of(name), rule_format(call->rule, "/attrs/%s", name), graph, faulty);
    return take_outputs(walk, graph, text_of(name), outputs, graph->output_count, false);
}

/* The attributes given, then the function's defaults, so that the first of a name is the one in force. */
static struct attrs with_defaults(struct walk *walk, const struct attrs *attrs, const struct function *function)
{
    size_t count = attrs->count + function->default_count;
    struct attr *all = ARENA_ARRAY(walk->analysis->arena, struct attr, count);
    guard_spend(walk->analysis->arena->guard, count);
    for (size_t i = 0; i < count; i++)
        all[i] = i < attrs->count ? attrs->given[i] : function->defaults[i - attrs->count];
    return (struct attrs){all, count};
}

struct tensor *call_function(struct walk *walk, const struct node *node, const struct tensor *const *inputs,
                             const struct attrs *attrs)
{
    struct rule *rule = &walk->analysis->rule;
    const struct function *function = node->binding->function;
    const struct graph *body = &function->body;
    if (node->input_count > body->input_count || node->output_count > body->output_count) {
        rule_record_fault(rule, FAULT_ARITY, "the node has %d inputs and %d outputs, but the function has %d and %d",
                          (int)node->input_count, (int)node->output_count, (int)body->input_count,
                          (int)body->output_count);
        return NULL;
    }
    if ((walk->expanded_nodes += body->node_count) + walk->model->graph.node_count > SHAPED_MAX_NODES)
        guard_refuse(rule->arena->guard, SHAPED_TOO_LARGE, "the model's functions expand past the limit of %d nodes",
                     SHAPED_MAX_NODES);
    for (uint32_t i = 0; i < body->input_count; i++)
        define_input(walk, body, i, i < node->input_count ? inputs[i] : NULL);

    const struct attrs *outer = walk->caller, own = with_defaults(walk, attrs, function);
    walk->caller = &own;
    const struct node *faulty = walk_nodes(walk, body);
    walk->caller = outer;
    struct text place = text_of("the function's body");
    if (faulty) {
        fail_inside(rule, place, text_of("/function"), body, faulty);
        return NULL;
    }
    struct tensor *outputs = node_new_outputs(walk, node);
    return take_outputs(walk, body, place, outputs, node->output_count, true) ? outputs : NULL;
}

static const struct attr *find_passed(const struct attrs *caller, struct text name)
{
    for (size_t i = 0; i < caller->count; i++)
        if (text_equal(caller->given[i].name, name))
            return &caller->given[i];
    return NULL;
}

void pass_caller_attrs(struct walk *walk, struct attrs *attrs)
{
    struct attr *own = ARENA_ARRAY(walk->analysis->arena, struct attr, attrs->count);
    size_t count = 0;
    guard_spend(walk->analysis->arena->guard, attrs->count * walk->caller->count / 4);
    for (size_t i = 0; i < attrs->count; i++) {
        const struct attr *attr = &attrs->given[i];
        const struct attr *source =
            attr->value.kind == VALUE_REFERENCE ? find_passed(walk->caller, attr->value.string) : attr;
        if (source)
            own[count++] = (struct attr){attr->name, source->value};
    }
    attrs->given = own;
    attrs->count = count;
}
