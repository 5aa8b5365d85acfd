#include "support/random_graph.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/call.h"
#include "support/evaluate.h"

enum { MAX_SAMPLE_SIZE = 5000, MAX_TRIES = 40 };

int graph_draw(struct random_graph *graph, int least, int most)
{
    return (int)random_between(&graph->state, least, most);
}

const char *graph_text(struct random_graph *graph, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_t *text = json_vsprintf(format, arguments);
    va_end(arguments);
    json_array_append_new(graph->strings, text);
    return json_string_value(text);
}

json_t *graph_json(const char *text)
{
    char *copy = strdup(text);
    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    json_t *json = parse_json(copy, strlen(copy));
    free(copy);
    return json;
}

const char *graph_node(struct random_graph *graph, const char *op, const char *inputs, const char *attrs)
{
    const char *name = graph_text(graph, "t%d", graph->name_count++);
    json_t *node = graph_json(graph_text(graph, "{'name':'%s','op':'%s','inputs':[],'attrs':{%s}}", name, op, attrs));
    for (const char *rest = inputs; *rest;) {
        size_t length = strcspn(rest, ",");
        json_array_append_new(json_object_get(node, "inputs"), json_stringn(rest, length));
        rest += length + (rest[length] == ',');
    }
    json_array_append_new(graph->nodes, node);
    return name;
}

const char *graph_constant(struct random_graph *graph, const char *fields)
{
    const char *name = graph_text(graph, "c%d", graph->name_count++);
    json_array_append_new(json_object_get(graph->request, "constants"),
                          graph_json(graph_text(graph, "{'name':'%s',%s}", name, fields)));
    return name;
}

json_t *infer_at(json_t *request, json_t *sizes)
{
    char query[256] = "include=values";
    const char *symbol, *separator = "&bind=";
    json_t *size;
    json_object_foreach (sizes, symbol, size) {
        size_t used = strlen(query);
        snprintf(query + used, sizeof query - used, "%s%s=%lld", separator, symbol, json_integer_value(size));
        separator = ",";
    }
    char *body = json_dumps(request, JSON_COMPACT);
    struct shaped_reply reply = call_library(SHAPED_GRAPH, query, body, strlen(body));
    json_t *result = parse_json(reply.body, reply.size);
    shaped_reply_free(&reply);
    free(body);
    return result;
}

static void add_input(struct random_graph *graph)
{
    static const char *const symbols[GRAPH_MAX_SYMBOLS] = {"a", "b", "c"};

    struct sample *input = &graph->samples[graph->sample_count++];
    *input = (struct sample){graph_text(graph, "x%d", graph->sample_count), graph_draw(graph, 1, 5)};
    if (input->rank == 5)
        input->rank = 4;
    json_t *shape = json_array(), *sizes = json_array();
    for (int axis = 0; axis < input->rank; axis++) {
        if (graph_draw(graph, 0, 2) == 0 && axis + 1 < input->rank) {
            input->sizes[axis] = graph_draw(graph, 1, 4);
            json_array_append_new(shape, json_integer(input->sizes[axis]));
            continue;
        }
        const char *symbol = symbols[graph_draw(graph, 0, GRAPH_MAX_SYMBOLS - 1)];
        if (!json_object_get(graph->witness, symbol))
            json_object_set_new(graph->witness, symbol,
                                json_integer(graph_draw(graph, 1, 6) * graph_draw(graph, 1, 4)));
        input->sizes[axis] = json_integer_value(json_object_get(graph->witness, symbol));
        json_array_append_new(shape, json_string(symbol));
    }
    for (int axis = 0; axis < input->rank; axis++)
        json_array_append_new(sizes, json_integer(input->sizes[axis]));
    json_object_set_new(json_object_get(graph->request, "inputs"), input->name, shape);
    json_object_set_new(json_object_get(graph->concrete, "inputs"), input->name, sizes);
}

/* Takes the last node's result as a sample, if the graph still runs at the witness sizes. */
static bool add_sample(struct random_graph *graph, const char *name)
{
    json_t *reply = infer_at(graph->concrete, NULL), *nodes = json_object_get(reply, "nodes");
    json_t *outputs = json_object_get(json_array_get(nodes, json_array_size(nodes) - 1), "outputs");
    json_t *shape = json_object_get(json_array_get(outputs, 0), "shape");
    struct sample sample = {name, json_array_size(shape)};
    bool usable = json_is_true(json_object_get(reply, "ok")) && sample.rank > 0 && sample.rank <= SAMPLE_MAX_RANK;
    for (int axis = 0; usable && axis < sample.rank; axis++) {
        json_int_t size = json_integer_value(json_array_get(shape, axis));
        usable = size > 0 && size <= MAX_SAMPLE_SIZE;
        sample.sizes[axis] = size;
    }
    if (usable)
        graph->samples[graph->sample_count++] = sample;
    json_decref(reply);
    return usable;
}

static void truncate_list(json_t *list, size_t count)
{
    while (json_array_size(list) > count)
        json_array_remove(list, count);
}

void random_graph_init(struct random_graph *graph, uint64_t seed)
{
    *graph =
        (struct random_graph){seed, graph_json("{'inputs':{},'constants':[],'nodes':[]}"), json_object(), json_array()};
    graph->nodes = json_object_get(graph->request, "nodes");
    json_t *constants = json_object_get(graph->request, "constants");
    graph->concrete = json_pack("{s{}sOsO}", "inputs", "constants", constants, "nodes", graph->nodes);
    for (int count = graph_draw(graph, 1, GRAPH_MAX_INPUTS); count > 0; count--)
        add_input(graph);
    int goal = graph->sample_count + graph_draw(graph, 2, GRAPH_MAX_STEPS);
    for (int tries = 0; tries < MAX_TRIES && graph->sample_count < goal; tries++) {
        size_t node_count = json_array_size(graph->nodes), constant_count = json_array_size(constants);
        int last = graph->sample_count - 1, from = graph_draw(graph, 0, 3) ? last : graph_draw(graph, 0, last);
        const char *result = random_step(graph, &graph->samples[from]);
        if (!result || !add_sample(graph, result)) {
            truncate_list(graph->nodes, node_count);
            truncate_list(constants, constant_count);
        }
    }
}

void random_graph_free(struct random_graph *graph)
{
    json_decref(graph->request);
    json_decref(graph->witness);
    json_decref(graph->concrete);
    json_decref(graph->strings);
}
