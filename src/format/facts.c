#include "format/facts.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

bool contents_are_known(const struct tensor *tensor)
{
    if (tensor->kind != KIND_TENSOR || tensor->contents == CONTENTS_NONE || tensor->contents == CONTENTS_EXTENT)
        return false;
    for (uint32_t i = 0; i < tensor->value_count; i++)
        if ((tensor->contents == CONTENTS_INTS && dim_is_unknown(tensor->ints[i])) ||
            (tensor->contents == CONTENTS_REALS && tensor->reals[i].formula))
            return false;
    return true;
}

void print_real(struct buffer *out, double number)
{
    int64_t whole;
    if (fabs(number) < 1e15 && saturate_whole(number, &whole)) {
        buffer_add_int(out, whole);
        return;
    }
    char digits[32];
    snprintf(digits, sizeof digits, "%.15g", number);
    if (strtod(digits, NULL) != number)
        snprintf(digits, sizeof digits, "%.17g", number);
    /* A program that embeds the library may have set a locale. */
    char *comma = strchr(digits, ',');
    if (comma)
        *comma = '.';
    buffer_add_string(out, digits);
}

const char *order_name(const struct tensor *tensor)
{
    return tensor->fortran_order && tensor->rank ? "f" : "c";
}

void compute_strides(struct dim_scope *scope, const struct tensor *tensor, dim *strides)
{
    struct dim_flags flags = dim_save_flags(scope);
    dim step = dim_of(1);
    for (int axis = 0; axis < tensor->rank; axis++)
        if (dim_equal(scope, tensor->dims[axis], dim_of(0)) == YES)
            step = dim_of(0);
    for (int i = 0; i < tensor->rank; i++) {
        int axis = tensor->fortran_order ? i : tensor->rank - 1 - i;
        strides[axis] = step;
        step = dim_mul(scope, step, tensor->dims[axis]);
    }
    dim_restore_flags(scope, flags);
}

const char *node_status_name(enum node_status status)
{
    return status == NODE_OK ? "ok" : status == NODE_ERROR ? "error" : "skipped";
}

static struct tensor named_output(struct text name, const struct tensor *value)
{
    struct tensor output = value ? *value : (struct tensor){.rank = RANK_UNKNOWN};
    output.name = name;
    return output;
}

static void mark_read(bool *is_read, uint32_t slot_count, const struct port *ports, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (ports[i].slot < slot_count)
            is_read[ports[i].slot] = true;
}

static const struct tensor *unread_results(struct arena *arena, const struct graph_result *result, size_t *count)
{
    const struct graph *graph = &result->model->graph;
    uint32_t slot_count = result->model->slot_count;
    bool *is_read = ARENA_ZEROED(arena, bool, slot_count);
    for (uint32_t n = 0; n < graph->node_count; n++) {
        const struct node *node = &graph->nodes[n];
        mark_read(is_read, slot_count, node->inputs, node->input_count);
        if (node->links)
            mark_read(is_read, slot_count, node->links->captures, node->links->capture_count);
    }
    LIST(struct tensor) outputs = {0};
    for (uint32_t n = 0; n < graph->node_count; n++) {
        const struct tensor *values = result->nodes[n].outputs;
        for (uint32_t i = 0; i < graph->nodes[n].output_count; i++) {
            const struct port *port = &graph->nodes[n].outputs[i];
            if (port->slot < slot_count && !is_read[port->slot])
                *LIST_PUSH(arena, outputs) = named_output(port->name, values ? &values[i] : NULL);
        }
    }
    *count = outputs.count;
    return outputs.items;
}

const struct tensor *graph_outputs(struct arena *arena, const struct graph_result *result, size_t *count)
{
    const struct graph *graph = &result->model->graph;
    if (!graph->output_count)
        return unread_results(arena, result, count);
    struct tensor *outputs = ARENA_ARRAY(arena, struct tensor, graph->output_count);
    for (uint32_t i = 0; i < graph->output_count; i++)
        outputs[i] = named_output(graph->outputs[i].name, result->outputs[i]);
    *count = graph->output_count;
    return outputs;
}

struct cost_totals graph_totals(struct dim_scope *scope, const struct graph_result *result)
{
    const struct graph *graph = &result->model->graph;
    struct cost_totals totals = {dim_of(0), dim_of(0), dim_of(0)};
    for (uint32_t i = 0; i < graph->constant_count; i++)
        if (result->constants[i])
            totals.parameter_bytes = cost_add(scope, totals.parameter_bytes, tensor_bytes(scope, result->constants[i]));
    for (uint32_t n = 0; n < graph->node_count; n++) {
        if (result->nodes[n].status != NODE_OK)
            continue;
        totals.flops = cost_add(scope, totals.flops, result->flops[n]);
        for (uint32_t i = 0; i < graph->nodes[n].output_count; i++)
            if (graph->nodes[n].outputs[i].name.length)
                totals.output_bytes =
                    cost_add(scope, totals.output_bytes, tensor_bytes(scope, &result->nodes[n].outputs[i]));
    }
    return totals;
}
