/* The JSON reply of /infer. */
#include "format/facts.h"
#include "format/write.h"
#include "format/write_json.h"

enum { TYPICAL_NODE_BYTES = 224 };

static void write_port_names(struct buffer *out, const struct port *ports, uint32_t count)
{
    buffer_add_char(out, '[');
    for (uint32_t i = 0; i < count; i++) {
        if (i)
            buffer_add_char(out, ',');
        write_string(out, ports[i].name);
    }
    buffer_add_char(out, ']');
}

static void write_edges(struct buffer *out, const struct node *node)
{
    buffer_add_string(out, ",\"inputs\":");
    write_port_names(out, node->inputs, node->input_count);
    if (node->links && node->links->capture_count) {
        buffer_add_string(out, ",\"captures\":");
        write_port_names(out, node->links->captures, node->links->capture_count);
    }
}

/* Without `values` there are only names, which a drawing of the graph needs. */
static void write_outputs(struct writer *writer, const struct node *node, const struct tensor *values)
{
    static const struct tensor unknown = {.rank = RANK_UNKNOWN};
    bool first = true;
    for (uint32_t i = 0; i < node->output_count; i++) {
        if (!node->outputs[i].name.length)
            continue;
        if (!first)
            buffer_add_char(writer->out, ',');
        first = false;
        write_tensor(writer, node->outputs[i].name, values ? &values[i] : &unknown);
    }
}

static void write_node(struct writer *writer, const struct graph_result *result, uint32_t index)
{
    struct buffer *out = writer->out;
    const struct options *options = writer->analysis->options;
    const struct node *node = &result->model->graph.nodes[index];
    const struct node_result *outcome = &result->nodes[index];
    buffer_add_string(out, "{\"name\":");
    write_string(out, node->name);
    buffer_add_string(out, ",\"op\":");
    write_string(out, node->op);
    if (node->domain.length) {
        buffer_add_string(out, ",\"domain\":");
        write_string(out, node->domain);
    }
    if (options->edges)
        write_edges(out, node);
    if (outcome->status == NODE_OK) {
        buffer_add_string(out, ",\"status\":\"ok\",\"outputs\":[");
    } else if (outcome->status == NODE_ERROR) {
        buffer_add_string(out, ",\"status\":\"error\",\"outputs\":[");
    } else {
        buffer_add_string(out, ",\"status\":\"skipped\",\"caused_by\":");
        write_string(out, *outcome->caused_by);
        buffer_add_string(out, ",\"outputs\":[");
    }
    if (outcome->status == NODE_OK || options->edges)
        write_outputs(writer, node, outcome->outputs);
    if (outcome->status == NODE_OK && result->flops) {
        buffer_add_string(out, "],\"flops\":");
        write_dim(writer, result->flops[index]);
        buffer_add_char(out, '}');
    } else {
        buffer_add_string(out, "]}");
    }
}

static void write_nodes(struct writer *writer, const struct graph_result *result)
{
    uint32_t count = result->model->graph.node_count;
    bool errors_only = writer->analysis->options->errors_only, first = true;
    if (!errors_only)
        buffer_reserve(writer->out, (size_t)count * TYPICAL_NODE_BYTES);
    buffer_add_string(writer->out, ",\"nodes\":[");
    for (uint32_t i = 0; i < count; i++) {
        if (errors_only && result->nodes[i].status == NODE_OK)
            continue;
        if (!first)
            buffer_add_char(writer->out, ',');
        first = false;
        write_node(writer, result, i);
    }
    buffer_add_char(writer->out, ']');
}

static void write_constants(struct writer *writer, const struct graph_result *result)
{
    const struct graph *graph = &result->model->graph;
    buffer_add_string(writer->out, ",\"constants\":[");
    for (uint32_t i = 0; i < graph->constant_count; i++) {
        if (i)
            buffer_add_char(writer->out, ',');
        const struct tensor *constant = result->constants[i];
        write_tensor(writer, graph->constants[i].name, constant ? constant : &(struct tensor){.rank = RANK_UNKNOWN});
    }
    buffer_add_char(writer->out, ']');
}

void write_graph_json(struct buffer *out, struct analysis *analysis, const struct graph_result *result)
{
    struct writer writer = {.out = out, .analysis = analysis};
    size_t output_count;
    const struct tensor *outputs = graph_outputs(analysis->arena, result, &output_count);
    buffer_add_string(out, analysis->errors.count ? "{\"ok\":false" : "{\"ok\":true");
    write_nodes(&writer, result);
    buffer_add_string(out, ",\"inputs\":");
    write_tensors(&writer, analysis->inputs, analysis->input_count, true);
    if (analysis->options->edges)
        write_constants(&writer, result);
    buffer_add_string(out, ",\"outputs\":");
    write_tensors(&writer, outputs, output_count, true);
    buffer_add_char(out, ',');
    if (result->flops) {
        struct cost_totals totals = graph_totals(analysis->scope, result);
        write_totals(&writer, &totals);
        buffer_add_char(out, ',');
    }
    write_conclusions(&writer);
    buffer_add_string(out, "}\n");
}
