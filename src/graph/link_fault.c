/* Words the faults that linking found. */
#include "graph/node.h"
#include "graph/order.h"

/* A model with many errors and many names gets hints for its first errors only. */
enum { MOST_HINT_WORK = 4000000 };

enum { MOST_LOOSE_ENDS = 3 };

/* The names that an undefined one may have meant. A tensor that nothing reads is the likeliest. */
struct name_search {
    const bool *is_read; /* by slot */
    struct suggestion any, unread;
    struct text loose_ends[MOST_LOOSE_ENDS];
    size_t loose_count;
};

static const bool *mark_read(struct walk *walk)
{
    const struct graph *graph = walk->graph;
    bool *is_read = ARENA_ZEROED(walk->analysis->arena, bool, walk->model->slot_count);
    for (size_t k = 0; k < graph->node_count; k++) {
        const struct node *node = &graph->nodes[k];
        guard_spend(walk->analysis->arena->guard, node_use_count(node) / 4);
        for (uint32_t i = 0; i < node_use_count(node); i++)
            if (node_use(node, i)->slot < SLOT_UNDEFINED)
                is_read[node_use(node, i)->slot] = true;
    }
    for (uint32_t i = 0; i < graph->output_count; i++)
        if (graph->outputs[i].slot < SLOT_UNDEFINED)
            is_read[graph->outputs[i].slot] = true;
    return is_read;
}

static void offer_name(struct name_search *search, struct text name, uint32_t slot)
{
    suggestion_offer(&search->any, name);
    if (slot >= SLOT_UNDEFINED || search->is_read[slot])
        return;
    suggestion_offer(&search->unread, name);
    if (search->loose_count++ < MOST_LOOSE_ENDS)
        search->loose_ends[search->loose_count - 1] = name;
}

bool walk_hint_name(struct walk *walk, struct text name)
{
    const struct graph *graph = walk->graph;
    const struct step *step = walk->analysis->step;
    struct rule *rule = &walk->analysis->rule;
    uint64_t work = ((uint64_t)graph->node_count + walk->model->slot_count) * suggestion_work(name);
    if ((walk->analysis->errors.count + 1) * work > MOST_HINT_WORK)
        return false;
    guard_spend(rule->arena->guard, work);
    struct name_search search = {mark_read(walk), {name}, {name}};
    for (uint32_t i = 0; i < graph->input_count; i++)
        offer_name(&search, graph->inputs[i].name, graph_input_slot(graph, i));
    for (uint32_t i = 0; i < graph->constant_count; i++)
        offer_name(&search, graph->constants[i].name, graph_constant_slot(graph, i));
    for (size_t k = 0; k < graph->node_count; k++) {
        const struct node *node = &graph->nodes[k];
        if (node->output_count && text_equal(node->name, name))
            return need_word(rule, name, node->outputs[0].name) ||
                   rule_hint(rule, "that is a node's name; its output is %t", node->outputs[0].name);
        for (uint32_t i = 0; i < node->output_count && !(step && node == step->node); i++)
            offer_name(&search, node->outputs[i].name, node->outputs[i].slot);
    }
    for (size_t i = 0; search.loose_count <= MOST_LOOSE_ENDS && i < search.loose_count; i++) {
        need_word(rule, name, search.loose_ends[i]);
        need_doubt(rule, DOUBT_OF_GUESS);
    }
    if (!search.any.best.length)
        return false;
    bool is_unread = search.unread.best.length && search.unread.distance <= search.any.distance + 1;
    if (is_unread)
        need_word(rule, name, search.unread.best);
    need_word(rule, name, search.any.best);
    return rule_hint(rule, "did you mean %t?", is_unread ? search.unread.best : search.any.best);
}

bool walk_fail_link(struct walk *walk, const struct node *node)
{
    struct rule *rule = &walk->analysis->rule;
    struct text culprit = node->links->culprit;
    if (node->link_fault == FAULT_CYCLE)
        return rule_fail(rule, FAULT_CYCLE, "the node depends on its own output: %t", culprit);
    if (node->link_fault == FAULT_DUPLICATE)
        return rule_fail(rule, FAULT_DUPLICATE, "the name %t is already taken by another tensor", culprit);
    return rule_fail(rule, FAULT_UNDEFINED, "no input, constant or node output is named %t", culprit) ||
           walk_hint_name(walk, culprit);
}
