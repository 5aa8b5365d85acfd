#include "write/text/memory.h"

#include "memory/estimate.h"
#include "write/text/conclusions.h"
#include "write/text/table.h"

static void print_memory_figure(struct dim_scope *scope, struct memory_figure figure, struct buffer *out)
{
    int64_t number;
    if (figure.formula.length)
        buffer_add(out, figure.formula);
    else if (dim_known(scope, figure.bytes, &number))
        print_byte_size(number, out);
    else
        dim_print(scope, figure.bytes, out);
}

void print_memory_share(const struct analysis *analysis, dim bytes, struct buffer *cell)
{
    if (analysis->memory_shares && !dim_is(bytes, 0))
        print_memory_figure(analysis->scope, (struct memory_figure){bytes}, cell);
}

static void print_moment(const struct analysis *analysis, struct buffer *out)
{
    static const char *const phases[] = {"in the forward pass", "in the backward pass", "in the optimizer's step"};
    const struct memory_estimate *memory = analysis->memory;
    buffer_printf(out, "reached:         %s", phases[memory->phase]);
    if (memory->step && memory->step->name.length) {
        buffer_add_string(out, ", at ");
        write_printable(out, memory->step->name);
    }
    buffer_add_char(out, '\n');
}

void print_memory(const struct analysis *analysis, struct buffer *out)
{
    const struct memory_estimate *memory = analysis->memory;
    start_part(out);
    buffer_add_string(out, "peak memory:     ");
    if (dim_is_unknown(memory->peak.bytes)) {
        /* The errors are printed in full below. */
        buffer_add_string(out, "unknown: ");
        write_printable(out, analysis->errors.count ? text_of("the model has errors") : memory->reason);
        buffer_add_char(out, '\n');
        return;
    }
    print_memory_figure(analysis->scope, memory->peak, out);
    buffer_add_char(out, '\n');
    print_moment(analysis, out);
    for (int part = 0; part < PART_COUNT; part++) {
        const char *name = memory_part_name((enum memory_part)part);
        if (dim_is(memory->parts[part].bytes, 0))
            continue;
        buffer_printf(out, "  %s:%*s", name, 14 - (int)strlen(name), "");
        print_memory_figure(analysis->scope, memory->parts[part], out);
        buffer_add_char(out, '\n');
    }
}
