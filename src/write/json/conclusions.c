/* The end of a JSON reply: errors, warnings and the valid sizes. */
#include "write/json/writer.h"

void write_provenance(struct buffer *out, struct arena *arena, const struct step *step)
{
    struct provenance provenance = step_provenance(arena, step);
    if (provenance.source.length) {
        buffer_add_string(out, ",\"source\":");
        write_string(out, provenance.source);
    }
    if (provenance.scope.length) {
        buffer_add_string(out, ",\"scope\":");
        write_string(out, provenance.scope);
    }
}

static void write_spelt_sizes(struct buffer *out, const char *key, const struct text *sizes, size_t count)
{
    int64_t number;
    buffer_printf(out, ",\"%s\":[", key);
    for (size_t i = 0; i < count; i++) {
        start_item(out);
        if (text_to_int(sizes[i], &number))
            buffer_add_int(out, number);
        else
            write_string(out, sizes[i]);
    }
    buffer_add_char(out, ']');
}

static void write_replacements(struct buffer *out, struct replacements list)
{
    for (size_t i = 0; i < list.count; i++) {
        const struct replacement *item = &list.items[i];
        buffer_add_string(out, i ? ",{\"node\":" : ",\"replacements\":[{\"node\":");
        write_string(out, item->node);
        buffer_printf(out, ",\"input\":%u,\"tensor\":", item->input);
        write_string(out, item->tensor);
        write_spelt_sizes(out, item->has_values ? "value" : "shape", item->old, item->count);
        write_spelt_sizes(out, item->has_values ? "new_value" : "new_shape", item->new, item->count);
        buffer_add_char(out, '}');
    }
    buffer_add_string(out, list.count ? "]" : "");
}

static void write_finding(struct buffer *out, struct arena *arena, const struct finding *finding)
{
    buffer_add_string(out, "{\"node\":");
    write_string(out, finding->node);
    buffer_add_string(out, ",\"pointer\":");
    write_string(out, finding->pointer);
    if (finding->field.length) {
        buffer_add_string(out, ",\"field\":");
        write_string(out, finding->field);
    }
    buffer_add_string(out, ",\"code\":");
    write_string(out, text_of(fault_code_name(finding->code)));
    buffer_add_string(out, ",\"message\":");
    write_string(out, finding->message);
    write_provenance(out, arena, finding->step);
    for (int i = 0; i < finding->trail_count; i++) {
        buffer_add_string(out, i ? "," : ",\"origins\":[");
        write_string(out, trail_origin(&finding->trails[i]));
    }
    for (int i = 0; i < finding->trail_count; i++) {
        buffer_add_string(out, i ? "," : "],\"trails\":[");
        write_strings(out, finding->trails[i].names, finding->trails[i].count);
    }
    buffer_add_string(out, finding->trail_count ? "]" : "");
    for (size_t i = 0; i < finding->counterexample_count; i++) {
        buffer_add_string(out, i ? "," : ",\"counterexample\":{");
        write_string(out, finding->counterexample[i].name);
        buffer_add_char(out, ':');
        buffer_add_int(out, finding->counterexample[i].value);
    }
    buffer_add_string(out, finding->counterexample_count ? "}" : "");
    write_replacements(out, finding->replacements);
    if (finding->hint.length) {
        buffer_add_string(out, ",\"hint\":");
        write_string(out, finding->hint);
    }
    if (finding->fix.length) {
        buffer_add_string(out, ",\"fix\":");
        buffer_add(out, finding->fix);
    }
    buffer_add_char(out, '}');
}

static void write_findings(struct buffer *out, struct arena *arena, const struct finding *findings, size_t count)
{
    buffer_add_char(out, '[');
    for (size_t i = 0; i < count; i++) {
        size_t start = out->length;
        start_item(out);
        write_finding(out, arena, &findings[i]);
        guard_spend(out->arena->guard, (out->length - start) / BYTES_PER_WORK);
    }
    buffer_add_char(out, ']');
}

static void write_symbol(struct buffer *out, const struct solved_symbol *symbol)
{
    write_string(out, symbol->name);
    buffer_add_string(out, ":{\"min\":");
    buffer_add_int(out, symbol->min);
    if (symbol->max != INT64_MAX) {
        buffer_add_string(out, ",\"max\":");
        buffer_add_int(out, symbol->max);
    }
    if (symbol->multiple_of != 1) {
        buffer_add_string(out, ",\"multiple_of\":");
        buffer_add_int(out, symbol->multiple_of);
    }
    if (symbol->tie_count) {
        buffer_add_string(out, ",\"tied_to\":");
        write_strings(out, symbol->ties, symbol->tie_count);
    }
    struct text assumed[3];
    size_t count = 0;
    if (symbol->min_assumed)
        assumed[count++] = text_of("min");
    if (symbol->max_assumed)
        assumed[count++] = text_of("max");
    if (symbol->multiple_assumed)
        assumed[count++] = text_of("multiple_of");
    if (count) {
        buffer_add_string(out, ",\"assumed\":");
        write_strings(out, assumed, count);
    }
    buffer_add_char(out, '}');
}

static void write_constraints(struct buffer *out, const struct analysis *analysis,
                              struct solved_constraints constraints)
{
    buffer_add_char(out, '[');
    for (size_t i = 0; i < constraints.count; i++) {
        buffer_add_string(out, i ? ",{\"node\":" : "{\"node\":");
        write_string(out, constraints.items[i].node);
        buffer_add_string(out, ",\"expr\":");
        write_string(out, constraints.items[i].expr);
        write_provenance(out, analysis->arena, analysis_find_step(analysis, constraints.items[i].node));
        buffer_add_char(out, '}');
    }
    buffer_add_char(out, ']');
}

void write_conclusions(struct buffer *out, const struct analysis *analysis)
{
    const struct solution *solution = &analysis->solution;
    buffer_add_string(out, "\"errors\":");
    write_findings(out, analysis->arena, analysis->errors.items, analysis->errors.count);
    if (analysis->warnings.count) {
        buffer_add_string(out, ",\"warnings\":");
        write_findings(out, analysis->arena, analysis->warnings.items, analysis->warnings.count);
    }
    buffer_add_string(out, ",\"constraints\":");
    write_constraints(out, analysis, solution->constraints);
    if (solution->assumptions.count) {
        buffer_add_string(out, ",\"assumptions\":");
        write_constraints(out, analysis, solution->assumptions);
    }
    for (size_t i = 0; i < solution->symbol_count; i++) {
        buffer_add_string(out, i ? "," : ",\"symbols\":{");
        write_symbol(out, &solution->symbols[i]);
    }
    if (solution->symbol_count)
        buffer_add_char(out, '}');
}
