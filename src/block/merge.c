/* Layers that make one tensor of several. */
#include "block/layer_memory.h"
#include "shape/arrange.h"

static void note_unknown_ranks(struct block_call *call)
{
    for (size_t i = 0; i < call->inputs.count; i++)
        if (call->inputs.items[i]->rank == RANK_UNKNOWN)
            block_note_unchecked(call, call->inputs.items[i]);
}

static bool infer_elementwise_merge(struct block_call *call)
{
    note_unknown_ranks(call);
    return shape_broadcast(call->rule, call->inputs.items, call->inputs.count, block_new_outputs(call, 1));
}

static bool infer_concatenate(struct block_call *call)
{
    note_unknown_ranks(call);
    struct tensor *out = block_new_outputs(call, 1);
    return shape_concat(call->rule, call->inputs.items, call->inputs.count, block_channel_axis(call), out) &&
           block_close_shape(call, out);
}

#define PART(name, types, flags) ROW(name, types, PORT_SAME | PORT_ANY_RANK | (flags))
#define MERGE(name, what, flags, use)                                                                                  \
    ROW(name, infer_elementwise_merge, what ", element by element; the inputs broadcast", NULL,                        \
        INPUTS(PART("x", 0, 0), PART("other", 0, flags)), .memory = (use), .record = record_pairwise)

static const struct block_type types[] = {
    MERGE("add", "The sum", PORT_VARIADIC, LIKE_ADD),
    MERGE("subtract", "The first less the second", 0, LIKE_NEG),
    MERGE("multiply", "The product", PORT_VARIADIC, LIKE_MUL),
    MERGE("average", "The mean", PORT_VARIADIC, LIKE_NEG),
    MERGE("maximum", "The largest", PORT_VARIADIC, LIKE_MAXIMUM),
    MERGE("minimum", "The smallest", PORT_VARIADIC, LIKE_MAXIMUM),
    {"concatenate", infer_concatenate, "Joins its inputs along `axis`; their other sizes must agree", NULL,
     INPUTS(PART("x", 0, PORT_VARIADIC)), ATTRS(CHANNEL_AXIS_OPTION, LAYOUT_OPTION), .memory = LIKE_CAT},
    {0},
};

const struct block_family merging_blocks = {"Merging", types};
