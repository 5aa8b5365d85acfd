/* The `memory` of a JSON reply. */
#include "memory/estimate.h"
#include "write/json/writer.h"

static void write_figure(struct writer *writer, struct memory_figure figure)
{
    if (figure.formula.length)
        write_string(writer->out, figure.formula);
    else
        write_dim(writer, figure.bytes);
}

void write_memory(struct writer *writer)
{
    struct buffer *out = writer->out;
    const struct memory_estimate *memory = writer->analysis->memory;
    buffer_add_string(out, ",\"memory\":{\"peak\":");
    write_figure(writer, memory->peak);
    if (dim_is_unknown(memory->peak.bytes)) {
        buffer_add_string(out, ",\"node\":null,\"parts\":{},\"reason\":");
        write_string(out, memory->reason);
        buffer_add_char(out, '}');
        return;
    }
    buffer_add_string(out, ",\"node\":");
    if (memory->step)
        write_string(out, memory->step->name);
    else
        buffer_add_string(out, "null");
    buffer_printf(out, ",\"phase\":\"%s\",\"parts\":{", memory_phase_name(memory->phase));
    for (int part = 0; part < PART_COUNT; part++) {
        buffer_printf(out, "%s\"%s\":", part ? "," : "", memory_part_name((enum memory_part)part));
        write_figure(writer, memory->parts[part]);
    }
    buffer_add_string(out, "}}");
}
