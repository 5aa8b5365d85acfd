/* Finds the constants of an ONNX graph that hold an input's size, because it was exported at that size.
 *
 * The model is walked at the new sizes, beside a finished walk at the old ones. Wherever a node reads a constant that
 * should have followed the change, it is given a stand-in that does, and the walk goes on: so one walk finds them all.
 * A stand-in is for one input of one node, since an exporter shares equal constants between unrelated nodes. */
#ifndef SHAPED_ADVICE_BAKED_H
#define SHAPED_ADVICE_BAKED_H

#include "advice/regroup.h"
#include "graph/walk.h"

struct stand_in {
    uint32_t input;
    bool has_values;      /* it is a list of sizes, whose elements change; else its own shape does */
    struct tensor tensor; /* a model's: its sizes are numbers and placeholders */
    const dim *old;       /* the elements or the shape that it replaces, spelt in the same way */
    struct stand_in *next;
};

struct baked_search {
    struct arena *arena; /* for the stand-ins, which outlast the walk */
    const struct graph *graph;
    const struct analysis *old; /* it has no errors */
    /* A Reshape with a -1 takes any batch, but may put it on the wrong axis. This leaves such nodes as they are. */
    bool trusts_open_reshapes;
    bool has_met_open_reshape;
    struct stand_in **stand_ins; /* a list for each node */
    bool is_only_batch;          /* no other size of the inputs has changed */
    /* Private. */
    struct regrouping regrouping;
    LIST(struct change) batches;
};

/* Both are operand_editors, whose context is a baked_search. The first fills in `stand_ins`, and the second only puts
 * them in place. */
void find_stand_ins(void *search, struct analysis *analysis, const struct step *step, const struct tensor **operands);
void apply_stand_ins(void *search, struct analysis *analysis, const struct step *step, const struct tensor **operands);

#endif
