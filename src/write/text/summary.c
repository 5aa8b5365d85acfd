#include "write/text/summary.h"

#include "write/text/cells.h"
#include "write/text/memory.h"

/* `layer.0..11 x12`, indented, and the type. */
static void print_label(const struct group *group, struct buffer *cell)
{
    for (uint32_t level = 1; level < group->depth; level++)
        buffer_add_string(cell, "  ");
    buffer_add(cell, group->name);
    if (group->repeats > 1) {
        struct text last = group->last_repeat->name;
        size_t stem = name_stem(last).length;
        buffer_add_string(cell, "..");
        buffer_add(cell, (struct text){last.bytes + stem, last.length - stem});
    }
    if (group->type.length)
        buffer_printf(cell, "%s(%.*s)", group->name.length ? " " : "", TEXT_ARGS(group->type));
    if (group->repeats > 1)
        buffer_printf(cell, " x%u", group->repeats);
}

/* A scope's last output is its main one, and a block's first. Nodes that only share an op have none. */
static void print_outputs(const struct analysis *analysis, const struct group *group, struct buffer *cell)
{
    size_t count = group->outputs.count;
    if (group->status != STEP_OK) {
        buffer_add_string(cell, group->status == STEP_ERROR ? "ERROR" : "skipped");
    } else if (count && (group->path.length || analysis->is_tree)) {
        print_tensor_type(analysis->scope, group->outputs.items[analysis->is_tree ? 0 : count - 1], cell);
        if (count > 1)
            buffer_printf(cell, " +%zu", count - 1);
    }
}

static void add_input(struct table *table, const struct analysis *analysis, size_t first, size_t count)
{
    struct buffer *label = table_cell(table);
    buffer_add(label, analysis->inputs[first].name);
    buffer_add_string(label, analysis->inputs[first].name.length ? " (input)" : "(input)");
    if (count > 1)
        buffer_printf(label, " +%zu", count - 1);
    print_tensor_type(analysis->scope, &analysis->inputs[first], table_cell(table));
    table_cell(table);
    table_cell(table);
    table_cell(table);
}

static bool same_type(const struct tensor *a, const struct tensor *b)
{
    bool is_same = a->kind == b->kind && a->dtype == b->dtype && a->rank == b->rank;
    for (int axis = 0; is_same && axis < a->rank; axis++)
        is_same = dim_same(a->dims[axis], b->dims[axis]);
    return is_same;
}

/* A long run of one type, such as a cache for each layer, takes one row. */
static void add_inputs(struct table *table, const struct analysis *analysis)
{
    enum { SHORTEST_RUN = 4 };
    for (size_t first = 0, count; first < analysis->input_count; first += count) {
        count = 1;
        while (first + count < analysis->input_count &&
               same_type(&analysis->inputs[first], &analysis->inputs[first + count]))
            count++;
        count = count < SHORTEST_RUN ? 1 : count;
        add_input(table, analysis, first, count);
    }
}

static void add_figure(struct table *table, struct dim_scope *scope, dim figure)
{
    struct buffer *cell = table_cell(table);
    if (!dim_is(figure, 0))
        print_count(scope, figure, cell);
}

void print_summary(const struct analysis *analysis, const struct group *whole, struct buffer *out)
{
    /* Expressions differ too much in length to line up on the right. */
    int64_t flops;
    const struct column columns[] = {{analysis->is_tree ? "layer (type)" : "scope"},
                                     {"output shape"},
                                     {"params", true},
                                     {"FLOPs", dim_known(analysis->scope, whole->flops, &flops)},
                                     {"memory", dim_is_number(whole->memory)}};
    struct table table;
    table_init(&table, analysis->arena, columns, COUNT_OF(columns));
    add_inputs(&table, analysis);
    for (const struct group *group = group_after(whole); group; group = group_after(group)) {
        size_t start = table.cells.length;
        print_label(group, table_cell(&table));
        print_outputs(analysis, group, table_cell(&table));
        add_figure(&table, analysis->scope, group->parameters);
        add_figure(&table, analysis->scope, group->flops);
        print_memory_share(analysis, group->memory, table_cell(&table));
        if (group->status != STEP_OK)
            table_paint_row(&table, paint_for(analysis, group->status == STEP_ERROR ? PAINT_ERROR : PAINT_FAINT));
        guard_spend(analysis->arena->guard, COUNT_OF(columns) + (table.cells.length - start) / 4);
    }
    table_write(&table, out);
}
