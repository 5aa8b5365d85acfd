/* The JSON reply. A graph lists its steps as `nodes`, and a tree as `blocks`, whose tensors have no names. */
#include "write/json/writer.h"

enum { TYPICAL_STEP_BYTES = 256 };

static inline void write_list(struct writer *writer, struct tensor_list list)
{
    bool named = !writer->analysis->is_tree, is_first = true;
    buffer_add_char(writer->out, '[');
    for (size_t i = 0; i < list.count; i++) {
        if (!list.items[i] || (named && !list.items[i]->name.length))
            continue;
        if (!is_first)
            buffer_add_char(writer->out, ',');
        is_first = false;
        write_tensor(writer, list.items[i], named);
    }
    buffer_add_char(writer->out, ']');
}

static void write_node_fields(struct writer *writer, const struct step *step)
{
    struct buffer *out = writer->out;
    const struct node *node = step->node;
    write_member(out, "{\"name\":", step->name);
    write_member(out, ",\"op\":", step->op);
    if (node->domain.length) {
        write_member(out, ",\"domain\":", node->domain);
    }
    if (!writer->analysis->options->edges)
        return;
    write_provenance(out, writer->analysis->arena, step);
    buffer_add_string(out, ",\"inputs\":");
    write_port_names(out, node->inputs, node->input_count);
    if (node->links && node->links->capture_count) {
        buffer_add_string(out, ",\"captures\":");
        write_port_names(out, node->links->captures, node->links->capture_count);
    }
}

static void write_parameter(struct writer *writer, const struct parameter *parameter)
{
    struct buffer *out = writer->out;
    start_item(out);
    write_member(out, "{\"name\":", parameter->name);
    buffer_add_string(out, ",\"shape\":");
    write_dims(writer, parameter->dims, parameter->rank);
    if (writer->analysis->options->cost) {
        struct tensor tensor = parameter_tensor(parameter);
        buffer_add_string(out, ",\"bytes\":");
        write_dim(writer, tensor_bytes(writer->analysis->scope, &tensor));
    }
    if (parameter->trainable)
        buffer_add_string(out, ",\"trainable\":true}");
    else
        buffer_add_string(out, ",\"trainable\":false}");
}

static void write_block_fields(struct writer *writer, const struct step *step)
{
    struct buffer *out = writer->out;
    write_member(out, "{\"path\":", step->name);
    write_member(out, ",\"type\":", step->op);
    if (writer->analysis->options->edges)
        write_block_wiring(writer, step);
    buffer_add_string(out, ",\"inputs\":");
    write_list(writer, step->inputs);
    buffer_add_string(out, ",\"parameters\":[");
    for (uint32_t i = 0; i < step->parameter_count; i++)
        write_parameter(writer, &step->parameters[i]);
    buffer_add_char(out, ']');
}

static void write_step(struct writer *writer, const struct step *step)
{
    struct buffer *out = writer->out;
    const struct analysis *analysis = writer->analysis;
    if (analysis->is_tree)
        write_block_fields(writer, step);
    else
        write_node_fields(writer, step);
    if (step->status == STEP_OK) {
        buffer_add_string(out, ",\"status\":\"ok\",\"outputs\":");
    } else if (step->status == STEP_ERROR) {
        buffer_add_string(out, ",\"status\":\"error\",\"outputs\":");
    } else {
        write_member(out, ",\"status\":\"skipped\",\"caused_by\":", *step->caused_by);
        buffer_add_string(out, ",\"outputs\":");
    }
    /* A drawing of a graph needs the names of a failed node's outputs. */
    bool has_outputs = step->status == STEP_OK || (analysis->options->edges && !analysis->is_tree);
    write_list(writer, has_outputs ? step->outputs : (struct tensor_list){0});
    if (step->status == STEP_OK && analysis->options->cost) {
        buffer_add_string(out, ",\"flops\":");
        write_dim(writer, step->flops);
    }
    if (analysis->memory) {
        buffer_add_string(out, ",\"memory\":");
        write_dim(writer, analysis_memory_share(analysis, step));
    }
    buffer_add_char(out, '}');
}

static void write_steps(struct writer *writer)
{
    struct buffer *out = writer->out;
    const struct analysis *analysis = writer->analysis;
    bool errors_only = analysis->options->errors_only;
    if (!errors_only)
        buffer_reserve(out, (size_t)analysis->step_count * TYPICAL_STEP_BYTES);
    buffer_add_string(out, analysis->is_tree ? ",\"blocks\":[" : ",\"nodes\":[");
    for (const struct step *step = analysis->steps; step < analysis->steps + analysis->step_count; step++) {
        if (errors_only && step->status == STEP_OK)
            continue;
        size_t start = out->length;
        start_item(out);
        write_step(writer, step);
        guard_spend(out->arena->guard, (out->length - start) / BYTES_PER_WORK);
    }
    buffer_add_char(out, ']');
}

static void write_figure(struct writer *writer, const char *key, dim figure)
{
    buffer_add_string(writer->out, key);
    write_dim(writer, figure);
}

void write_result_json(struct buffer *out, const struct analysis *analysis)
{
    struct writer writer = {.out = out, .analysis = analysis};
    buffer_add_string(out, analysis_passes(analysis) ? "{\"ok\":true" : "{\"ok\":false");
    write_steps(&writer);
    buffer_add_string(out, ",\"inputs\":");
    write_tensors(&writer, analysis->inputs, analysis->input_count, true);
    if (analysis->options->edges && !analysis->is_tree) {
        buffer_add_string(out, ",\"constants\":");
        write_tensors(&writer, analysis->constants, analysis->constant_count, true);
    }
    buffer_add_string(out, ",\"outputs\":");
    write_list(&writer, analysis->outputs);
    if (analysis->is_tree) {
        write_figure(&writer, ",\"parameter_count\":", analysis->trainable_count);
        write_figure(&writer, ",\"frozen_parameter_count\":", analysis->frozen_count);
    }
    if (analysis->options->cost) {
        struct cost_totals totals = analysis_totals(analysis);
        write_figure(&writer, ",\"totals\":{\"flops\":", totals.flops);
        write_figure(&writer, ",\"output_bytes\":", totals.output_bytes);
        write_figure(&writer, ",\"parameter_bytes\":", totals.parameter_bytes);
        buffer_add_char(out, '}');
    }
    if (analysis->memory)
        write_memory(&writer);
    if (analysis->options->depth)
        write_summary(&writer);
    buffer_add_char(out, ',');
    write_conclusions(out, analysis);
    buffer_add_string(out, "}\n");
}
