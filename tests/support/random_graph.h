/* Random symbolic graphs of ONNX and native ops. Each is grown step by step so that it runs at one set of sizes. */
#ifndef SHAPED_TESTS_RANDOM_GRAPH_H
#define SHAPED_TESTS_RANDOM_GRAPH_H

#include <jansson.h>
#include <stddef.h>
#include <stdint.h>

enum { SAMPLE_MAX_RANK = 5, GRAPH_MAX_STEPS = 5, GRAPH_MAX_INPUTS = 2, GRAPH_MAX_SYMBOLS = 3 };

/* A float tensor of the graph, with its shape at the witness sizes. */
struct sample {
    const char *name;
    int rank;
    int sizes[SAMPLE_MAX_RANK];
};

struct random_graph {
    uint64_t state;
    json_t *request;
    json_t *witness;  /* from each symbol to a size at which the graph runs */
    json_t *strings;  /* owns what graph_text made */
    json_t *nodes;    /* where new nodes go: the request's list, or a subgraph's */
    json_t *concrete; /* the request with the witness sizes written in */
    int name_count;
    struct sample samples[GRAPH_MAX_INPUTS + GRAPH_MAX_STEPS];
    int sample_count;
};

void random_graph_init(struct random_graph *graph, uint64_t seed);
void random_graph_free(struct random_graph *graph);

/* The reply to `request` with `bind` set from `sizes`, which may be NULL. The caller owns it. */
json_t *infer_at(json_t *request, json_t *sizes);

/* For the steps. Both ends are included. */
int graph_draw(struct random_graph *graph, int least, int most);
const char *graph_text(struct random_graph *graph, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* JSON in which ' stands for ". The caller owns it. */
json_t *graph_json(const char *text);
/* Adds a node and returns its output. `inputs` is joined by commas, and `attrs` is the inside of an object. */
const char *graph_node(struct random_graph *graph, const char *op, const char *inputs, const char *attrs);
/* Adds a constant with these fields and returns its name. */
const char *graph_constant(struct random_graph *graph, const char *fields);

/* Adds a few nodes on top of x and returns their result, or NULL if they do not suit x. */
const char *random_step(struct random_graph *graph, const struct sample *x);

#endif
