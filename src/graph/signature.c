/* Checks a node against its op's table row. */
#include "graph/node.h"

enum { MOST_SUGGESTIONS = 100 };

/* How many of the ports there are without the skipped ones at their end, but at least `least`. */
static size_t count_used(const struct port *ports, size_t count, size_t least)
{
    while (count > least && ports[count - 1].slot == SLOT_NONE)
        count--;
    return count;
}

bool has_extra_inputs(const struct node *node)
{
    size_t most = node->binding->inputs.all;
    return count_used(node->inputs, node->input_count, most) > most &&
           !(most && node->binding->def->inputs[most - 1].flags & PORT_VARIADIC);
}

bool has_extra_outputs(const struct node *node)
{
    const struct output_def *ports = node->binding->def->outputs;
    size_t most = node->binding->output_ports;
    if (count_used(node->outputs, node->output_count, most) <= most)
        return false;
    for (size_t i = 0; ports && i < most; i++)
        if (ports[i].flags & PORT_VARIADIC)
            return false;
    return true;
}

bool check_named_outputs(struct rule *rule, const struct node *node, size_t most)
{
    size_t named = count_used(node->outputs, node->output_count, most);
    return named <= most || rule_fail(rule, FAULT_ARITY, "the node names %z outputs, but the op makes %z", named, most);
}

bool check_arity(struct rule *rule, const struct node *node)
{
    const struct op_binding *binding = node->binding;
    size_t most = binding->inputs.all;
    if (node->input_count < binding->inputs.required || (node->input_count > most && has_extra_inputs(node)))
        return fail_input_count(rule, binding->def->inputs, most, count_used(node->inputs, node->input_count, most));
    return node->output_count <= binding->output_ports || !has_extra_outputs(node) ||
           check_named_outputs(rule, node, binding->output_ports);
}

static bool hint_other_domain(struct rule *rule, const struct op_catalog *catalog, const struct node *node)
{
    int first;
    for (size_t i = 0; i < catalog->domain_count; i++) {
        const char *domain = catalog->domains[i].name;
        if (op_first_opset(catalog, text_of(domain), node->op, &first))
            return !(*domain ? rule_hint(rule, "give the node the domain %s", domain)
                             : rule_hint(rule, "leave out the node's domain"));
    }
    return false;
}

/* Whether the op of that name could stand in the node's place. Cat, with two inputs, does not mean Cast. */
static bool takes_inputs(const struct op_catalog *catalog, const struct node *node, struct text op)
{
    struct op_binding binding = op_find(catalog, node->domain, op, node->binding->opset);
    struct node renamed = *node;
    renamed.binding = &binding;
    return binding.def &&
           (binding.def->signature || (node->input_count >= binding.inputs.required && !has_extra_inputs(&renamed)));
}

bool fail_unknown_op(struct walk *walk, const struct node *node)
{
    struct rule *rule = &walk->analysis->rule;
    const struct op_catalog *catalog = walk->model->catalog;
    int opset = node->binding->opset, first;
    bool helps = walk->analysis->errors.count < MOST_SUGGESTIONS;
    guard_spend(rule->arena->guard, helps ? 2000 : 0);
    if (helps && op_first_opset(catalog, node->domain, node->op, &first)) {
        if (opset < first)
            return rule_fail(rule, FAULT_UNKNOWN_OP, "this op came with opset %d, and the model has opset %d", first,
                             opset);
        return rule_fail(rule, FAULT_UNKNOWN_OP, "this op is no longer in the model's opset") ||
               rule_hint(rule, "give the graph an older opset, such as %d", first);
    }
    rule_record_fault(rule, FAULT_UNKNOWN_OP, "there is no such op%s%t, so its outputs are unknown",
                      node->domain.length ? " in the domain " : "", node->domain);
    if (!helps || hint_other_domain(rule, catalog, node))
        return false;
    struct text nearest = op_nearest_name(catalog, node->domain, node->op);
    return nearest.length && takes_inputs(catalog, node, nearest)
               ? rule_hint(rule, "did you mean %t?", nearest)
               : rule_note(rule, "declare its outputs' shapes, and inference goes on past it");
}
