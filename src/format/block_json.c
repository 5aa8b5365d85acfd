#include "format/block.h"
#include "format/facts.h"
#include "format/write_json.h"

static void write_tensor_list(struct writer *writer, struct tensor_list list)
{
    struct buffer *out = writer->out;
    char separator = '[';
    for (size_t i = 0; i < list.count; i++) {
        if (!list.items[i])
            continue;
        buffer_add_char(out, separator);
        write_tensor(writer, (struct text){0}, list.items[i]);
        separator = ',';
    }
    buffer_add_string(out, separator == '[' ? "[]" : "]");
}

static void write_parameter(struct writer *writer, const struct parameter *parameter)
{
    struct buffer *out = writer->out;
    buffer_add_string(out, "{\"name\":");
    write_string(out, parameter->name);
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

static void write_entry(struct writer *writer, const struct block_entry *entry)
{
    struct buffer *out = writer->out;
    buffer_add_string(out, "{\"path\":");
    write_string(out, entry->path);
    buffer_add_string(out, ",\"type\":");
    write_string(out, entry->block->type_name);
    buffer_add_string(out, ",\"status\":\"");
    buffer_add_string(out, node_status_name(entry->status));
    buffer_add_char(out, '"');
    if (entry->status == NODE_SKIPPED) {
        buffer_add_string(out, ",\"caused_by\":");
        write_string(out, entry_cause(writer->analysis, entry));
    }
    buffer_add_string(out, ",\"inputs\":");
    write_tensor_list(writer, entry->inputs);
    buffer_add_string(out, ",\"outputs\":");
    write_tensor_list(writer, entry->outputs);
    buffer_add_string(out, ",\"parameters\":[");
    for (uint32_t i = 0; i < entry->parameter_count; i++) {
        if (i)
            buffer_add_char(out, ',');
        write_parameter(writer, &entry->parameters[i]);
    }
    buffer_add_char(out, ']');
    if (writer->analysis->options->cost && entry->status == NODE_OK) {
        buffer_add_string(out, ",\"flops\":");
        write_dim(writer, entry->flops);
    }
    buffer_add_char(out, '}');
}

void write_block_json(struct buffer *out, struct analysis *analysis, const struct block_result *result)
{
    enum { TYPICAL_ENTRY_BYTES = 320 };
    struct writer writer = {.out = out, .analysis = analysis};
    bool errors_only = analysis->options->errors_only;
    if (!errors_only)
        buffer_reserve(out, result->entry_count * TYPICAL_ENTRY_BYTES);
    buffer_add_string(out, analysis->errors.count ? "{\"ok\":false,\"inputs\":" : "{\"ok\":true,\"inputs\":");
    write_tensors(&writer, analysis->inputs, analysis->input_count, true);
    buffer_add_string(out, ",\"outputs\":");
    write_tensor_list(&writer, result->entries[0].outputs);
    buffer_add_string(out, ",\"parameter_count\":");
    write_dim(&writer, result->trainable_count);
    buffer_add_string(out, ",\"frozen_parameter_count\":");
    write_dim(&writer, result->frozen_count);
    buffer_add_char(out, ',');
    if (analysis->options->cost) {
        write_totals(&writer, &result->totals);
        buffer_add_char(out, ',');
    }
    buffer_add_string(out, "\"blocks\":[");
    size_t start = out->length;
    for (size_t i = 0; i < result->entry_count; i++) {
        if (errors_only && result->entries[i].status == NODE_OK)
            continue;
        if (out->length > start)
            buffer_add_char(out, ',');
        write_entry(&writer, &result->entries[i]);
    }
    buffer_add_string(out, "],");
    write_conclusions(&writer);
    buffer_add_string(out, "}\n");
}
