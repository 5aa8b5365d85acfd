/* The walk over a linked graph: one rule per node, producers first. */
#ifndef SHAPED_GRAPH_WALK_H
#define SHAPED_GRAPH_WALK_H

#include "analysis/analysis.h"
#include "graph/op.h"

/* Infers the body of /infer, with a step for each node of its top graph. */
void walk_model(struct analysis *analysis, const struct graph_model *model);

/* Notes the symbols in every part of the model, even those that the walk did not reach. */
void walk_note_symbols(struct analysis *analysis, const struct graph_model *model);

/* The rest is also for a caller that drives the nodes itself, as a `graph` block does. */
struct walk {
    struct analysis *analysis;
    const struct graph_model *model;
    const struct tensor **values; /* by slot; NULL until its producer has had its turn */
    struct tensor **inner_types;  /* those of the options, or NULL while a walk stands for no run */
    /* Private. */
    const struct graph *graph;           /* the one being walked */
    const struct attrs *caller;          /* of the function being walked */
    struct checked_attrs *checked_attrs; /* NULL until a node has attributes */
    size_t expanded_nodes;
    int depth;
    bool must_halt;               /* set by a failing rule after which no node means anything */
    const struct text *halted_by; /* the name of its step */
    /* For the memory of inner nodes: see graph/inner_memory.c. */
    const struct tensor **stand_ins; /* by slot */
    size_t recorded_nodes;
    bool is_recording;
};

/* The caller then sets the values of the graph's inputs and constants. */
struct walk *walk_new(struct analysis *analysis, const struct graph_model *model);

/* The index of the node that has this turn. */
static inline uint32_t graph_node_at(const struct graph *graph, uint32_t turn)
{
    return graph->order ? graph->order[turn] : turn;
}

/* Gives the step the node's inputs. If one could not be inferred, returns the name of what failed. */
const struct text *walk_read_inputs(struct walk *walk, const struct node *node, struct step *step);
/* Infers a node of the top graph as this step, or skips it, and defines its outputs. */
void walk_step(struct walk *walk, const struct node *node, struct step *step);
/* Defines the outputs of a step that is not ok, so that their readers are skipped. */
void walk_fail_outputs(struct walk *walk, const struct node *node, struct step *step);
/* A step_rerun, whose context is the walk. */
const struct tensor *walk_rerun(void *walk, const struct step *step, const struct tensor **operands);

/* Records the node's `link_fault` as the rule's fault. Always false. */
bool walk_fail_link(struct walk *walk, const struct node *node);

/* After a failure: hints at the tensor that an undefined name most likely means. Always false. */
bool walk_hint_name(struct walk *walk, struct text name);

#endif
