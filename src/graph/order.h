#ifndef SHAPED_GRAPH_ORDER_H
#define SHAPED_GRAPH_ORDER_H

#include "graph/graph.h"

/* How many values the node reads, its subgraphs' included. */
static inline uint32_t node_use_count(const struct node *node)
{
    return node->input_count + (node->links ? node->links->capture_count : 0);
}

static inline const struct port *node_use(const struct node *node, uint32_t index)
{
    return index < node->input_count ? &node->inputs[index] : &node->links->captures[index - node->input_count];
}

/* Notes a fault that linking found, unless the node has one. */
void node_set_fault(struct arena *arena, struct node *node, enum fault_code code, struct text culprit);

/* Sets the order of a graph whose nodes are not listed producers first, and faults one node of each cycle. */
void graph_order(struct graph *graph, const struct slot_info *slots, struct arena *arena, struct arena *scratch);

#endif
