#include "write/text/cells.h"

#include <math.h>

#include "block/model.h"
#include "write/text/memory.h"

enum { SHOWN_ELEMENTS = 16, LONG_NAME = 12 };

void print_count(struct dim_scope *scope, dim count, struct buffer *out)
{
    int64_t number;
    if (!dim_known(scope, count, &number) || number < 0) {
        dim_print(scope, count, out);
    } else if (number < 1000) {
        buffer_add_int(out, number);
    } else {
        print_count(scope, dim_of(number / 1000), out);
        buffer_printf(out, ",%03d", (int)(number % 1000));
    }
}

/* A zero leaves the cell empty, so that the eye finds the steps that count. */
static void print_figure(const struct row *row, dim figure, struct buffer *cell)
{
    if (!dim_is(figure, 0))
        print_count(row->analysis->scope, figure, cell);
}

static void print_name(const struct row *row, struct buffer *cell)
{
    if (row->is_first)
        buffer_add(cell, row->step ? row->step->name : row->tensor->name);
}

static void print_op(const struct row *row, struct buffer *cell)
{
    if (row->is_first)
        buffer_add(cell, row->step ? row->step->op : text_of(row->role));
}

/* The last part of a block's path, indented, and its type. */
static void print_layer(const struct row *row, struct buffer *cell)
{
    const struct step *step = row->step;
    if (!step || !row->is_first) {
        print_name(row, cell);
        return;
    }
    struct text name = step->block->name;
    for (const struct step *above = step->parent; above; above = above->parent)
        buffer_add_string(cell, "  ");
    if (step->parent) {
        size_t start = step->parent->name.length + (step->parent->name.length > 0);
        name = (struct text){step->name.bytes + start, step->name.length - start};
    }
    buffer_add(cell, name);
    buffer_add_string(cell, name.length ? " (" : "");
    buffer_add(cell, step->op);
    if (step->block->target) {
        buffer_add_char(cell, ' ');
        buffer_add(cell, step->block->target->name);
    }
    buffer_add_string(cell, name.length ? ")" : "");
}

static void print_dtype(const struct row *row, struct buffer *cell)
{
    if (row->tensor)
        buffer_add_string(cell, row->tensor->dtype ? dtype_name(row->tensor->dtype) : "?");
}

static void print_shape(const struct row *row, struct buffer *cell)
{
    if (row->tensor)
        tensor_print_shape(row->analysis->scope, row->tensor, cell);
    else if (row->step->status != STEP_OK)
        buffer_add_string(cell, row->step->status == STEP_ERROR ? "ERROR" : "skipped");
}

void print_tensor_type(struct dim_scope *scope, const struct tensor *tensor, struct buffer *out)
{
    tensor_print_shape(scope, tensor, out);
    if (tensor->dtype != DTYPE_FLOAT32 && tensor->dtype != DTYPE_UNKNOWN)
        buffer_printf(out, " %s", dtype_name(tensor->dtype));
}

static void print_shape_and_dtype(const struct row *row, struct buffer *cell)
{
    if (row->tensor)
        print_tensor_type(row->analysis->scope, row->tensor, cell);
    else
        print_shape(row, cell);
}

static bool shows_layout(const struct row *row)
{
    return row->analysis->options->layout && row->tensor && row->tensor->kind == KIND_TENSOR &&
           row->tensor->rank != RANK_UNKNOWN;
}

static void print_order(const struct row *row, struct buffer *cell)
{
    buffer_add_string(cell, shows_layout(row) ? tensor_order_name(row->tensor) : "");
}

static void print_strides(const struct row *row, struct buffer *cell)
{
    dim strides[MAX_RANK];
    if (!shows_layout(row))
        return;
    tensor_strides(row->analysis->scope, row->tensor, strides);
    dims_print(row->analysis->scope, strides, (size_t)row->tensor->rank, cell);
}

static void print_bytes(const struct row *row, struct buffer *cell)
{
    if (row->analysis->options->cost && row->tensor)
        print_count(row->analysis->scope, tensor_bytes(row->analysis->scope, row->tensor), cell);
}

/* The bytes that a container passes on are on its children's rows. */
static void print_made_bytes(const struct row *row, struct buffer *cell)
{
    if (row->analysis->options->cost && row->step && row->tensor &&
        analysis_step_made(row->analysis, row->step, row->tensor))
        print_figure(row, tensor_bytes(row->analysis->scope, row->tensor), cell);
}

/* A container's FLOPs are on its children's rows. */
static void print_flops(const struct row *row, struct buffer *cell)
{
    const struct step *step = row->step;
    if (step && row->is_first && step->status == STEP_OK && !(step->block && step->block->child_count))
        print_figure(row, step->flops, cell);
}

static void print_share(const struct row *row, struct buffer *cell)
{
    if (row->step && row->is_first)
        print_memory_share(row->analysis, analysis_memory_share(row->analysis, row->step), cell);
}

/* As in Keras, this has the frozen ones too. */
static void print_parameters(const struct row *row, struct buffer *cell)
{
    if (row->step && row->is_first)
        print_figure(row, step_parameter_count(row->analysis->scope, row->step, false), cell);
}

/* This column makes way for the costs. */
static void print_frozen(const struct row *row, struct buffer *cell)
{
    if (row->step && row->is_first && !row->analysis->options->cost)
        print_figure(row, step_parameter_count(row->analysis->scope, row->step, true), cell);
}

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

static void print_contents(const struct row *row, struct buffer *out)
{
    const struct tensor *tensor = row->tensor;
    if (!row->analysis->options->values || !tensor || !tensor_contents_known(tensor))
        return;
    buffer_add_string(out, tensor->rank ? "[" : "");
    for (uint32_t i = 0; i < tensor->value_count && i < SHOWN_ELEMENTS; i++) {
        buffer_add_string(out, i ? ", " : "");
        print_element(row->analysis->scope, tensor, i, out);
    }
    buffer_add_string(out, tensor->value_count > SHOWN_ELEMENTS ? ", ...]" : tensor->rank ? "]" : "");
}

/* PyTorch calls the result of /encoder/layer.0/Add "/encoder/layer.0/Add_output_0", which would double the width. */
static void print_output_name(const struct row *row, struct buffer *cell)
{
    if (!row->step || !row->tensor)
        return;
    struct text name = row->tensor->name, node = row->step->name;
    if (row->step->outputs.count == 1 && text_equal(name, node))
        return;
    if (node.length >= LONG_NAME && name.length > node.length && memcmp(name.bytes, node.bytes, node.length) == 0) {
        buffer_add_string(cell, "...");
        name = (struct text){name.bytes + node.length, name.length - node.length};
    }
    buffer_add(cell, name);
}

/* A scope that comes from the node's name would only repeat it. */
static void print_scope(const struct row *row, struct buffer *cell)
{
    if (row->is_first)
        buffer_add(cell, step_stated_provenance(row->analysis->arena, row->step).scope);
}

static void print_source(const struct row *row, struct buffer *cell)
{
    if (row->is_first)
        buffer_add(cell, step_stated_provenance(row->analysis->arena, row->step).source);
}

const struct sheet_column graph_columns[MOST_COLUMNS] = {
    {{"node"}, print_name},          {{"op"}, print_op},
    {{"dtype"}, print_dtype},        {{"shape"}, print_shape},
    {{"order"}, print_order},        {{"strides"}, print_strides},
    {{"bytes", true}, print_bytes},  {{"FLOPs", true}, print_flops},
    {{"memory", true}, print_share}, {{"value"}, print_contents},
    {{"output"}, print_output_name}, {{"scope"}, print_scope},
    {{"source"}, print_source},
};

const struct sheet_column tree_columns[MOST_COLUMNS] = {
    {{"layer (type)"}, print_layer}, {{"output shape"}, print_shape_and_dtype},  {{"order"}, print_order},
    {{"strides"}, print_strides},    {{"params", true}, print_parameters},       {{"frozen", true}, print_frozen},
    {{"FLOPs", true}, print_flops},  {{"output bytes", true}, print_made_bytes}, {{"memory", true}, print_share},
    {{"value"}, print_contents},
};
