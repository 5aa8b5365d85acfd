/* The text reply of /infer: a row for each input and each result. */
#include <math.h>

#include "format/facts.h"
#include "format/table.h"
#include "format/write.h"
#include "format/write_text.h"

enum { SHOWN_ELEMENTS = 16, LONG_NAME = 12 };

static const struct column columns[] = {{"node"},    {"op"},          {"dtype"},       {"shape"}, {"order"},
                                        {"strides"}, {"bytes", true}, {"FLOPs", true}, {"value"}, {"output"}};

struct sheet {
    struct table table;
    struct analysis *analysis;
    const struct graph_result *result;
};

static void print_element(struct dim_scope *scope, const struct tensor *tensor, uint32_t index, struct buffer *out)
{
    int64_t truth;
    if (tensor->contents == CONTENTS_STRINGS)
        buffer_printf(out, "\"%.*s\"", TEXT_ARGS(tensor->strings[index]));
    else if (tensor->contents == CONTENTS_REALS)
        buffer_printf(out, "%.7g", isnan(tensor->reals[index].number) ? NAN : tensor->reals[index].number);
    else if (tensor->dtype == DTYPE_BOOL && dim_known(scope, tensor->ints[index], &truth))
        buffer_add_string(out, truth ? "true" : "false");
    else
        dim_print(scope, tensor->ints[index], out);
}

static void print_contents(struct dim_scope *scope, const struct tensor *tensor, struct buffer *out)
{
    buffer_add_string(out, tensor->rank ? "[" : "");
    for (uint32_t i = 0; i < tensor->value_count && i < SHOWN_ELEMENTS; i++) {
        buffer_add_string(out, i ? ", " : "");
        print_element(scope, tensor, i, out);
    }
    buffer_add_string(out, tensor->value_count > SHOWN_ELEMENTS ? ", ...]" : tensor->rank ? "]" : "");
}

/* Fills the cells from `dtype` to `value`. */
static void add_tensor(struct sheet *sheet, const struct tensor *tensor, const dim *flops)
{
    struct dim_scope *scope = sheet->analysis->scope;
    const struct options *options = sheet->analysis->options;
    struct table *table = &sheet->table;
    bool layout = options->layout && tensor->kind == KIND_TENSOR && tensor->rank != RANK_UNKNOWN;
    buffer_add_string(table_cell(table), tensor->dtype ? dtype_name(tensor->dtype) : "?");
    tensor_print_shape(scope, tensor, table_cell(table));
    buffer_add_string(table_cell(table), layout ? order_name(tensor) : "");
    struct buffer *cell = table_cell(table);
    if (layout) {
        dim strides[MAX_RANK];
        compute_strides(scope, tensor, strides);
        dims_print(scope, strides, (size_t)tensor->rank, cell);
    }
    cell = table_cell(table);
    if (options->cost)
        print_count(scope, tensor_bytes(scope, tensor), cell);
    cell = table_cell(table);
    if (flops && !dim_is(*flops, 0))
        print_count(scope, *flops, cell);
    cell = table_cell(table);
    if (options->values && contents_are_known(tensor))
        print_contents(scope, tensor, cell);
}

static void start_row(struct table *table, struct text name, struct text op)
{
    table_end_row(table);
    buffer_add(table_cell(table), name);
    buffer_add(table_cell(table), op);
}

static void add_boundary(struct sheet *sheet, const char *role, const struct tensor *tensors, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        start_row(&sheet->table, tensors[i].name, text_of(role));
        add_tensor(sheet, &tensors[i], NULL);
    }
}

/* PyTorch calls the result of /encoder/layer.0/Add "/encoder/layer.0/Add_output_0", which would double the width. */
static void print_output_name(struct text name, struct text node, struct buffer *out)
{
    if (node.length >= LONG_NAME && name.length > node.length && memcmp(name.bytes, node.bytes, node.length) == 0) {
        buffer_add_string(out, "...");
        name = (struct text){name.bytes + node.length, name.length - node.length};
    }
    buffer_add(out, name);
}

static void add_node(struct sheet *sheet, uint32_t index)
{
    const struct graph_result *result = sheet->result;
    const struct node *node = &result->model->graph.nodes[index];
    const struct node_result *outcome = &result->nodes[index];
    struct table *table = &sheet->table;
    start_row(table, node->name, node->op);
    if (outcome->status != NODE_OK) {
        table_cell(table);
        buffer_add_string(table_cell(table), outcome->status == NODE_ERROR ? "ERROR" : "skipped");
        return;
    }
    bool first = true;
    for (uint32_t i = 0; i < node->output_count; i++) {
        struct text name = node->outputs[i].name;
        if (!name.length)
            continue;
        if (!first)
            start_row(table, (struct text){0}, (struct text){0});
        add_tensor(sheet, &outcome->outputs[i], first && result->flops ? &result->flops[index] : NULL);
        if (node->output_count > 1 || !text_equal(name, node->name))
            print_output_name(name, node->name, table_cell(table));
        first = false;
    }
}

void write_graph_text(struct buffer *out, struct analysis *analysis, const struct graph_result *result)
{
    const struct graph *graph = &result->model->graph;
    bool errors_only = analysis->options->errors_only;
    struct sheet sheet = {.analysis = analysis, .result = result};
    table_init(&sheet.table, analysis->arena, columns, COUNT_OF(columns));
    add_boundary(&sheet, "(input)", analysis->inputs, analysis->input_count);
    for (uint32_t i = 0; i < graph->node_count; i++)
        if (!errors_only || result->nodes[i].status != NODE_OK)
            add_node(&sheet, i);
    if (graph->output_count || errors_only) {
        size_t count;
        const struct tensor *outputs = graph_outputs(analysis->arena, result, &count);
        add_boundary(&sheet, "(output)", outputs, count);
    }
    table_write(&sheet.table, out);
    if (result->flops) {
        struct cost_totals totals = graph_totals(analysis->scope, result);
        print_totals(analysis->scope, &totals, out);
    }
    print_conclusions(analysis, out);
}
