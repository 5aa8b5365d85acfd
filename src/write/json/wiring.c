/* What `include=edges` adds to a block: enough to draw a tree without reading the request, which may be a Keras file.
 */
#include "block/model.h"
#include "graph/graph.h"
#include "write/json/writer.h"

void write_port_names(struct buffer *out, const struct port *ports, uint32_t count)
{
    buffer_add_char(out, '[');
    for (uint32_t i = 0; i < count; i++) {
        start_item(out);
        write_string(out, ports[i].name);
    }
    buffer_add_char(out, ']');
}

static void write_graph_boundary(struct buffer *out, const struct block *block)
{
    const struct graph *graph = &block->graph->graph;
    buffer_add_string(out, ",\"input_names\":[");
    /* Its parameters are the graph's last inputs. */
    for (size_t i = 0; i + block->parameters.count < graph->input_count; i++) {
        start_item(out);
        write_string(out, graph->inputs[i].name);
    }
    buffer_add_string(out, "],\"output_names\":");
    write_port_names(out, graph->outputs, graph->output_count);
}

void write_block_wiring(struct writer *writer, const struct step *step)
{
    struct buffer *out = writer->out;
    const struct block *block = step->block, *container = step->parent ? step->parent->block : NULL;
    buffer_add_string(out, ",\"pointer\":");
    write_string(out, analysis_step_pointer(writer->analysis, step));
    if (block->type) {
        buffer_add_string(out, ",\"base\":");
        write_string(out, text_of(block->type->name));
    }
    if (block->graph)
        write_graph_boundary(out, block);
    if (!container || !container->graph)
        return;
    const struct node *node = &container->graph->graph.nodes[block - container->children];
    buffer_add_string(out, ",\"reads\":");
    write_port_names(out, node->inputs, node->input_count - block->follows_target);
    buffer_add_string(out, ",\"writes\":");
    write_port_names(out, node->outputs, node->output_count);
}
