/* The summary of a tree of blocks, for a terminal. */
#include "format/block.h"
#include "format/table.h"
#include "format/write_text.h"

static const struct column columns[] = {{"layer (type)"}, {"output shape"}, {"params", true},
                                        {"frozen", true}, {"FLOPs", true},  {"output bytes", true}};

static void print_label(const struct block_entry *entry, struct buffer *cell)
{
    const struct block_entry *parent = entry->parent;
    if (!parent) {
        bool named = entry->block->name.length;
        buffer_add(cell, entry->block->name);
        buffer_add_string(cell, named ? " (" : "");
        buffer_add(cell, entry->block->type_name);
        buffer_add_string(cell, named ? ")" : "");
        return;
    }
    for (const struct block_entry *above = parent; above; above = above->parent)
        buffer_add_string(cell, "  ");
    size_t start = parent->path.length + (parent->path.length > 0);
    buffer_add(cell, (struct text){entry->path.bytes + start, entry->path.length - start});
    buffer_add_string(cell, " (");
    buffer_add(cell, entry->block->type_name);
    if (entry->block->target) {
        buffer_add_char(cell, ' ');
        buffer_add(cell, entry->block->target->name);
    }
    buffer_add_char(cell, ')');
}

/* Most of a model is float32, so only other dtypes are shown. */
static void print_tensor(struct dim_scope *scope, const struct tensor *tensor, struct buffer *cell)
{
    tensor_print_shape(scope, tensor, cell);
    if (tensor->dtype != DTYPE_FLOAT32 && tensor->dtype != DTYPE_UNKNOWN) {
        buffer_add_char(cell, ' ');
        buffer_add_string(cell, dtype_name(tensor->dtype));
    }
}

/* A zero leaves the cell empty, so that the eye finds the blocks that count. */
static void print_figure(struct dim_scope *scope, dim figure, struct buffer *cell)
{
    if (!dim_is(figure, 0))
        print_count(scope, figure, cell);
}

/* As in Keras, `params` has the frozen ones too. Their own column makes way for the costs. */
static void print_parameter_counts(struct analysis *analysis, const struct block_entry *entry, struct table *table)
{
    struct dim_scope *scope = analysis->scope;
    dim all = dim_of(0), frozen = dim_of(0);
    for (uint32_t i = 0; i < entry->parameter_count; i++) {
        dim count = parameter_element_count(scope, &entry->parameters[i]);
        all = cost_add(scope, all, count);
        if (!entry->parameters[i].trainable && !analysis->options->cost)
            frozen = cost_add(scope, frozen, count);
    }
    print_figure(scope, all, table_cell(table));
    print_figure(scope, frozen, table_cell(table));
}

/* Each output after the first has a row of its own. */
static void print_entry(struct analysis *analysis, const struct block_result *result, const struct block_entry *entry,
                        struct table *table)
{
    struct dim_scope *scope = analysis->scope;
    /* A container's FLOPs, and the bytes that it passes on, are on its children's rows. */
    bool cost = analysis->options->cost, own_flops = cost && entry->status == NODE_OK && !entry->block->child_count;
    for (size_t i = 0; i == 0 || i < entry->outputs.count; i++) {
        const struct tensor *output = i < entry->outputs.count ? entry->outputs.items[i] : NULL;
        struct buffer *cell = table_cell(table);
        if (i == 0)
            print_label(entry, cell);
        cell = table_cell(table);
        if (output)
            print_tensor(scope, output, cell);
        else if (entry->status != NODE_OK)
            buffer_add_string(cell, entry->status == NODE_ERROR ? "ERROR" : "skipped");
        print_parameter_counts(analysis, i ? &(struct block_entry){0} : entry, table);
        print_figure(scope, own_flops && !i ? entry->flops : dim_of(0), table_cell(table));
        bool own_bytes = cost && output && (entry->block->target || entry_made(result->entries, entry, output));
        print_figure(scope, own_bytes ? tensor_bytes(scope, output) : dim_of(0), table_cell(table));
    }
}

static void print_parameter_totals(struct dim_scope *scope, const struct block_result *result, struct buffer *out)
{
    const char *labels[] = {"\ntotal params:", "\ntrainable:", "\nfrozen:"};
    dim counts[] = {cost_add(scope, result->trainable_count, result->frozen_count), result->trainable_count,
                    result->frozen_count};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        buffer_printf(out, "%-18s", labels[i]);
        print_count(scope, counts[i], out);
    }
    buffer_add_char(out, '\n');
}

void write_block_text(struct buffer *out, struct analysis *analysis, const struct block_result *result)
{
    bool errors_only = analysis->options->errors_only;
    struct table table;
    table_init(&table, analysis->arena, columns, COUNT_OF(columns));
    for (size_t i = 0; !errors_only && i < analysis->input_count; i++) {
        struct buffer *cell = table_cell(&table);
        buffer_add(cell, analysis->inputs[i].name);
        print_tensor(analysis->scope, &analysis->inputs[i], table_cell(&table));
        table_end_row(&table);
    }
    for (size_t i = 0; i < result->entry_count; i++)
        if (!errors_only || result->entries[i].status != NODE_OK)
            print_entry(analysis, result, &result->entries[i], &table);
    table_write(&table, out);
    if (result->entries[0].status == NODE_OK) {
        print_parameter_totals(analysis->scope, result, out);
        if (analysis->options->cost)
            print_totals(analysis->scope, &result->totals, out);
    }
    print_conclusions(analysis, out);
}
