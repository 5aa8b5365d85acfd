/* Finds the symbols that only a skipped node or an untaken branch names, so that `bind` knows them too. */
#include "graph/walk.h"

static void note_graph(struct analysis *analysis, const struct graph *graph);

static void note_node(struct analysis *analysis, const struct node *node)
{
    const struct op_def *row = node->binding->def;
    struct attrs attrs = {node->attrs, node->attr_count, row ? row->attrs : NULL, &analysis->rule};
    for (const struct attr_def *def = attrs.defs; def && def->name; def++)
        if (def->type == ATTR_DIM || def->type == ATTR_DIMS)
            attr_dims(&attrs, def->name);
    for (size_t i = 0; i < attrs.count; i++) {
        const struct attr_value *value = &attrs.given[i].value;
        if (value->kind == VALUE_TENSOR)
            analysis_resolve(analysis, value->tensor, false);
        else if (value->kind == VALUE_GRAPH)
            note_graph(analysis, value->graph);
    }
}

static void note_graph(struct analysis *analysis, const struct graph *graph)
{
    for (uint32_t i = 0; i < graph->constant_count; i++)
        analysis_resolve(analysis, &graph->constants[i], false);
    /* After `input=`, a file's own names no longer apply. */
    for (uint32_t i = 0; i < graph->declaration_count; i++)
        if (!graph->declarations[i].advisory || !analysis->options->override_count)
            analysis_resolve(analysis, &graph->declarations[i].tensor, false);
    for (uint32_t i = 0; i < graph->node_count; i++)
        note_node(analysis, &graph->nodes[i]);
}

void walk_note_symbols(struct analysis *analysis, const struct graph_model *model)
{
    note_graph(analysis, &model->graph);
    for (uint32_t i = 0; i < model->function_count; i++)
        note_graph(analysis, &model->functions[i].body);
}
