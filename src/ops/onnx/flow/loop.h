/* The turns of a Loop: walked one by one (loop.c), or summed up by induction (induction.c). */
#ifndef SHAPED_OPS_ONNX_FLOW_LOOP_H
#define SHAPED_OPS_ONNX_FLOW_LOOP_H

#include "graph/op.h"

/* A loop between two turns. */
struct loop {
    struct op_call *call;
    const struct graph *body;
    size_t carried_count, scan_count;
    dim turns;                    /* done so far */
    dim goes_on;                  /* the condition, as 0 or 1; may be unknown */
    dim flops;                    /* so far */
    const struct tensor *carried; /* into the next turn */
    const struct tensor *slices;  /* the first turn's scan outputs, or NULL */
};

/* Walks the next turn. */
bool loop_turn(struct loop *loop);

/* Takes the loop to its end in a few walks. `left` is the most turns that remain, or dim_unknown() for no limit.
 * `exact` is whether that told as much as walking every turn would; `checked`, whether each turn's needs are among the
 * constraints. */
struct summary {
    bool exact, checked;
};
bool loop_summarise(struct loop *loop, dim left, struct summary *summary);

#endif
