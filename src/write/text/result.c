/* The text reply: a row for each input and each result, the totals, and the conclusions. */
#include "graph/graph.h"
#include "write/text/cells.h"
#include "write/text/conclusions.h"
#include "write/text/memory.h"
#include "write/text/summary.h"

static const struct sheet_column *columns_of(const struct analysis *analysis)
{
    return analysis->is_tree ? tree_columns : graph_columns;
}

static void add_row(struct table *table, struct row row)
{
    size_t start = table->cells.length;
    for (size_t i = 0; i < table->column_count; i++)
        columns_of(row.analysis)[i].print(&row, table_cell(table));
    guard_spend(row.analysis->arena->guard, table->column_count + (table->cells.length - start) / 4);
}

static void add_step(struct table *table, const struct analysis *analysis, const struct step *step)
{
    bool is_first = true;
    for (size_t i = 0; step->status == STEP_OK && i < step->outputs.count; i++) {
        if (!step->outputs.items[i]->name.length)
            continue;
        add_row(table, (struct row){analysis, step, NULL, step->outputs.items[i], is_first});
        is_first = false;
    }
    if (is_first)
        add_row(table, (struct row){analysis, step, .is_first = true});
    if (step->status != STEP_OK)
        table_paint_row(table, paint_for(analysis, step->status == STEP_ERROR ? PAINT_ERROR : PAINT_FAINT));
}

/* One mistake can leave a whole model skipped, and a row for each step would bury it. */
static void print_skipped_count(const struct analysis *analysis, struct buffer *out)
{
    size_t count = 0;
    for (uint32_t i = 0; i < analysis->step_count; i++)
        count += analysis->steps[i].status == STEP_SKIPPED;
    if (count)
        buffer_printf(out, "(%zu %s%s skipped)\n", count, analysis->is_tree ? "block" : "node", count == 1 ? "" : "s");
}

static void print_steps(const struct analysis *analysis, struct buffer *out)
{
    bool errors_only = analysis->options->errors_only;
    struct column headings[MOST_COLUMNS];
    size_t count = 0;
    for (; count < MOST_COLUMNS && columns_of(analysis)[count].print; count++)
        headings[count] = columns_of(analysis)[count].heading;
    struct table table;
    table_init(&table, analysis->arena, headings, count);
    for (size_t i = 0; !(errors_only && analysis->is_tree) && i < analysis->input_count; i++)
        add_row(&table, (struct row){analysis, NULL, "(input)", &analysis->inputs[i], true});
    for (uint32_t i = 0; i < analysis->step_count; i++)
        if (!errors_only || analysis->steps[i].status == STEP_ERROR)
            add_step(&table, analysis, &analysis->steps[i]);
    /* Outputs that the model does not name are already among the rows, unless those were left out. */
    bool lists_outputs = !analysis->is_tree && (analysis->names_outputs || errors_only);
    for (size_t i = 0; lists_outputs && i < analysis->outputs.count; i++)
        if (!errors_only || !analysis->errors.count || tensor_has_rank(analysis->outputs.items[i]))
            add_row(&table, (struct row){analysis, NULL, "(output)", analysis->outputs.items[i], true});
    start_part(out);
    table_write(&table, out);
    if (errors_only)
        print_skipped_count(analysis, out);
}

static void print_total(struct dim_scope *scope, const char *label, dim total, struct buffer *out)
{
    buffer_printf(out, "%-17s", label);
    print_count(scope, total, out);
    buffer_add_char(out, '\n');
}

void write_result_text(struct buffer *out, const struct analysis *analysis)
{
    struct dim_scope *scope = analysis->scope;
    bool has_totals = !analysis->is_tree || analysis->steps[0].status == STEP_OK;
    const struct group *summary = analysis->options->depth ? analysis_summary(analysis, step_scope).whole : NULL;
    /* A whole table scrolls off a terminal, so there the errors follow it. */
    bool leads_with_errors = analysis->options->errors_only && !summary;
    if (leads_with_errors)
        print_errors(analysis, out);
    if (summary)
        print_summary(analysis, summary, out);
    else
        print_steps(analysis, out);
    if (summary && !analysis->is_tree) {
        start_part(out);
        print_total(scope, "total params:", summary->parameters, out);
    }
    if (has_totals && analysis->is_tree) {
        start_part(out);
        print_total(scope, "total params:", cost_add(scope, analysis->trainable_count, analysis->frozen_count), out);
        print_total(scope, "trainable:", analysis->trainable_count, out);
        print_total(scope, "frozen:", analysis->frozen_count, out);
    }
    if (has_totals && summary && !analysis->options->cost)
        print_total(scope, "FLOPs:", summary->flops, out);
    if (has_totals && analysis->options->cost) {
        struct cost_totals totals = analysis_totals(analysis);
        start_part(out);
        print_total(scope, "FLOPs:", totals.flops, out);
        print_total(scope, "output bytes:", totals.output_bytes, out);
        print_total(scope, "parameter bytes:", totals.parameter_bytes, out);
    }
    if (!leads_with_errors)
        print_errors(analysis, out);
    if (analysis->memory)
        print_memory(analysis, out);
    print_conclusions(analysis, out);
}
