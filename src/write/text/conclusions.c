#include "write/text/conclusions.h"

#include <inttypes.h>

#include "base/names.h"
#include "write/text/table.h"

enum { TRAIL_ENDS = 3 };

/* The way that a size took, from its origin to the node, without the middle of a long one. */
static void print_trail(const struct trail *trail, struct buffer *out)
{
    for (size_t step = 0; step < trail->count; step++) {
        if (step == TRAIL_ENDS && trail->count > 2 * TRAIL_ENDS + 1) {
            buffer_printf(out, " -> (%zu more)", trail->count - 2 * TRAIL_ENDS);
            step = trail->count - TRAIL_ENDS;
        }
        buffer_add_string(out, step ? " -> " : "");
        write_printable(out, trail->names[trail->count - 1 - step]);
    }
}

static void print_origins(const struct finding *finding, struct buffer *out)
{
    for (int i = 0; i < finding->trail_count; i++) {
        const struct trail *trail = &finding->trails[i];
        buffer_add_string(out, "  origin: ");
        if (trail->count > 2)
            print_trail(trail, out);
        else
            write_printable(out, trail_origin(trail));
        buffer_add_char(out, '\n');
    }
}

static void print_labelled(const char *label, enum paint paint, struct text text, struct buffer *out)
{
    if (!text.length)
        return;
    paint_start(out, paint);
    buffer_printf(out, "%8s:", label);
    paint_end(out, paint);
    buffer_add_char(out, ' ');
    write_printable(out, text);
    buffer_add_char(out, '\n');
}

/* A list of replacements takes a line for each. */
static void print_hint(const struct analysis *analysis, const struct finding *finding, struct buffer *out)
{
    static const char item[] = "; change ";
    for (struct text rest = finding->hint; rest.length;) {
        const char *end = finding->replacements.count ? memmem(rest.bytes, rest.length, item, sizeof item - 1) : NULL;
        struct text line = {rest.bytes, end ? (size_t)(end - rest.bytes) : rest.length};
        if (rest.bytes == finding->hint.bytes) {
            print_labelled("hint", paint_for(analysis, PAINT_HINT), line, out);
        } else {
            buffer_add_string(out, "          ");
            write_printable(out, line);
            buffer_add_char(out, '\n');
        }
        rest = (struct text){rest.bytes + line.length, rest.length - line.length};
        text_drop_prefix(&rest, "; ");
    }
}

/* In the form that `bind` takes. */
static void print_counterexample(const struct finding *finding, struct buffer *out)
{
    for (size_t i = 0; i < finding->counterexample_count; i++) {
        buffer_add_string(out, i ? "," : "fails at: ");
        write_printable(out, finding->counterexample[i].name);
        buffer_printf(out, "=%" PRId64, finding->counterexample[i].value);
    }
    buffer_add_string(out, finding->counterexample_count ? "\n" : "");
}

static void print_finding(const struct analysis *analysis, enum paint severity, const struct finding *finding,
                          struct buffer *out)
{
    size_t start = out->length;
    start_part(out);
    paint_start(out, paint_for(analysis, severity));
    buffer_printf(out, "%s[%s]", severity == PAINT_ERROR ? "error" : "warning", fault_code_name(finding->code));
    paint_end(out, paint_for(analysis, severity));
    buffer_add_string(out, ": ");
    write_printable(out, finding->message);
    buffer_add_char(out, '\n');
    if (finding->node.length || finding->pointer.length) {
        bool both = finding->node.length && finding->pointer.length;
        buffer_add_string(out, "      at: ");
        write_printable(out, finding->node);
        buffer_add_string(out, both ? " (" : "");
        write_printable(out, finding->pointer);
        buffer_add_string(out, both ? ")\n" : "\n");
    }
    struct provenance provenance = step_stated_provenance(analysis->arena, finding->step);
    print_labelled("scope", PAINT_NONE, provenance.scope, out);
    print_labelled("source", PAINT_NONE, provenance.source, out);
    print_origins(finding, out);
    print_counterexample(finding, out);
    print_hint(analysis, finding, out);
    guard_spend(out->arena->guard, (out->length - start) / 8);
}

/* Adds every word of the constraints, and so every symbol that they name. */
static void note_words(struct names *words, struct solved_constraints constraints)
{
    for (size_t i = 0; i < constraints.count; i++) {
        struct text expr = constraints.items[i].expr;
        while (expr.length)
            *names_entry(words, next_expression_word(&expr)) = 0;
    }
}

static const char *assumed_mark(bool is_assumed)
{
    return is_assumed ? " (assumed)" : "";
}

static void print_symbol_sizes(const struct solved_symbol *symbol, bool constrained, struct buffer *out)
{
    if (symbol->min == symbol->max) {
        buffer_printf(out, "only %" PRId64 "%s", symbol->min, assumed_mark(symbol->min_assumed || symbol->max_assumed));
        return;
    }
    /* The bounds are a summary: a constraint may rule out sizes between them, so "any" would be too bold. */
    if (symbol->multiple_of != 1)
        buffer_printf(out, "a multiple of %" PRId64 "%s, ", symbol->multiple_of,
                      assumed_mark(symbol->multiple_assumed));
    else if (!constrained)
        buffer_add_string(out, "any size ");
    buffer_printf(out, "from %" PRId64 "%s", symbol->min, assumed_mark(symbol->min_assumed));
    if (symbol->max == INT64_MAX)
        buffer_add_string(out, " up");
    else
        buffer_printf(out, " to %" PRId64 "%s", symbol->max, assumed_mark(symbol->max_assumed));
    for (size_t i = 0; i < symbol->tie_count; i++) {
        buffer_add_string(out, i ? ", " : "; tied to ");
        buffer_add(out, symbol->ties[i]);
    }
}

static void print_constraints(const struct analysis *analysis, const char *title, const char *owner_title,
                              struct solved_constraints constraints, struct buffer *out)
{
    const struct column columns[] = {{title}, {owner_title}, {"scope"}, {"source"}};
    struct table table;
    if (!constraints.count)
        return;
    table_init(&table, analysis->arena, columns, COUNT_OF(columns));
    for (size_t i = 0; i < constraints.count; i++) {
        buffer_add(table_cell(&table), constraints.items[i].expr);
        buffer_add(table_cell(&table), constraints.items[i].node);
        struct provenance provenance =
            step_stated_provenance(analysis->arena, analysis_find_step(analysis, constraints.items[i].node));
        buffer_add(table_cell(&table), provenance.scope);
        buffer_add(table_cell(&table), provenance.source);
    }
    start_part(out);
    table_write(&table, out);
}

static void print_valid_sizes(const struct analysis *analysis, struct buffer *out)
{
    static const struct column symbol_columns[] = {{"symbol"}, {"valid sizes"}};
    const struct solution *solution = &analysis->solution;
    if (solution->symbol_count) {
        struct table table;
        struct names constrained = {.arena = analysis->arena};
        note_words(&constrained, solution->constraints);
        note_words(&constrained, solution->assumptions);
        table_init(&table, analysis->arena, symbol_columns, COUNT_OF(symbol_columns));
        for (size_t i = 0; i < solution->symbol_count; i++) {
            const struct solved_symbol *symbol = &solution->symbols[i];
            buffer_add(table_cell(&table), symbol->name);
            print_symbol_sizes(symbol, names_find(&constrained, symbol->name) != NAME_ABSENT, table_cell(&table));
        }
        start_part(out);
        table_write(&table, out);
    }
    print_constraints(analysis, "constraint", "needed by", solution->constraints, out);
    print_constraints(analysis, "assumption", "made at", solution->assumptions, out);
}

void print_errors(const struct analysis *analysis, struct buffer *out)
{
    for (size_t i = 0; i < analysis->errors.count; i++)
        print_finding(analysis, PAINT_ERROR, &analysis->errors.items[i], out);
}

static void print_verdict(const struct analysis *analysis, struct buffer *out)
{
    size_t errors = analysis->errors.count, warnings = analysis->warnings.count;
    bool passes = analysis_passes(analysis);
    enum paint paint = paint_for(analysis, !passes ? PAINT_ERROR : warnings ? PAINT_WARNING : PAINT_GOOD);
    start_part(out);
    paint_start(out, paint);
    if (errors)
        buffer_printf(out, "%zu error%s", errors, errors == 1 ? "" : "s");
    else
        buffer_add_string(out, passes ? "ok" : "failed under strict");
    if (warnings)
        buffer_printf(out, ", %zu warning%s", warnings, warnings == 1 ? "" : "s");
    paint_end(out, paint);
    buffer_add_char(out, '\n');
}

void print_conclusions(const struct analysis *analysis, struct buffer *out)
{
    for (size_t i = 0; i < analysis->warnings.count; i++)
        print_finding(analysis, PAINT_WARNING, &analysis->warnings.items[i], out);
    print_valid_sizes(analysis, out);
    print_verdict(analysis, out);
}
