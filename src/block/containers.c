#include "block/memory.h"
#include "block/visit.h"
#include "shape/arrange.h"

typedef LIST(const struct tensor *) tensor_pile;

static void pile_up(struct block_call *call, tensor_pile *pile, struct tensor_list tensors)
{
    for (size_t i = 0; i < tensors.count; i++)
        *LIST_PUSH(call->arena, *pile) = tensors.items[i];
}

/* Replaces `flow` with the child's outputs, which are none if it fails. */
static bool run_child(struct block_call *call, size_t index, struct tensor_list *flow)
{
    struct step *child = tree_child(call->walk, call->step, index);
    tree_visit(call->walk, child, *flow);
    *flow = child->outputs;
    return call_absorb(call, child);
}

/* `pile`, unless it is NULL, gets every child's outputs. */
static bool run_chain(struct block_call *call, size_t count, struct tensor_list *flow, tensor_pile *pile)
{
    *flow = call->inputs;
    for (size_t i = 0; i < count; i++) {
        if (!run_child(call, i, flow))
            return false;
        if (pile)
            pile_up(call, pile, *flow);
    }
    return true;
}

static bool infer_sequence(struct block_call *call)
{
    size_t count = (size_t)call->block->child_count * call->block->copies;
    bool intermediate = call->type->form != FORM_REPEAT && count && attr_bool(&call->options, "return_intermediate");
    tensor_pile pile = {0};
    if (!run_chain(call, count, &call->outputs, intermediate ? &pile : NULL))
        return false;
    if (intermediate)
        call->outputs = (struct tensor_list){pile.items, pile.count};
    return true;
}

enum merge { MERGE_LIST, MERGE_ADD, MERGE_MULTIPLY, MERGE_CONCAT };

static enum merge merge_of(const struct block_call *call)
{
    return call->type->form == FORM_RESIDUAL ? MERGE_ADD : (enum merge)attr_choice(&call->options, "merge");
}

bool merge_branches(struct block_call *call)
{
    struct tensor_list parts = call->inputs;
    if (!parts.count)
        return rule_fail(call->rule, FAULT_ARITY, "its children return nothing to merge");
    for (size_t i = 0; i < parts.count; i++) {
        if (!require_plain_tensor(call->rule, parts.items[i]) ||
            !require_same_dtype(call->rule, parts.items[0], parts.items[i]))
            return false;
        if (parts.items[i]->rank == RANK_UNKNOWN)
            block_note_unchecked(call, parts.items[i]);
    }
    call->dtype = parts.items[0]->dtype;
    struct tensor *out = block_new_outputs(call, 1);
    if (merge_of(call) == MERGE_CONCAT)
        return shape_concat(call->rule, parts.items, parts.count, block_channel_axis(call), out) &&
               block_close_shape(call, out);
    return shape_broadcast(call->rule, parts.items, parts.count, out);
}

static bool merge_tensors(struct block_call *call, struct tensor_list parts)
{
    call->inputs = parts;
    analysis_read_values(call->walk->analysis, call->step, parts);
    layout_settle(call);
    return merge_branches(call);
}

static bool infer_parallel(struct block_call *call)
{
    size_t count = call->block->child_count;
    if (!count)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "%O must hold at least one block", "children");
    tensor_pile pile = {0};
    for (size_t i = 0; i < count; i++) {
        struct tensor_list flow = call->inputs;
        run_child(call, i, &flow);
        pile_up(call, &pile, flow);
    }
    if (call->step->caused_by)
        return false;
    call->outputs = (struct tensor_list){pile.items, pile.count};
    return merge_of(call) == MERGE_LIST || merge_tensors(call, call->outputs);
}

static bool infer_residual(struct block_call *call)
{
    const struct block *block = call->block;
    bool has_shortcut = block->child_count && block->children[block->child_count - 1].is_shortcut;
    size_t count = block->child_count - has_shortcut;
    struct tensor_list body, shortcut = call->inputs;
    run_chain(call, count, &body, NULL);
    if (has_shortcut)
        run_child(call, count, &shortcut);
    if (call->step->caused_by)
        return false;
    if (body.count != 1 || shortcut.count != 1)
        return rule_fail(call->rule, FAULT_ARITY, "adds one tensor to one, but its children return %z and %s %z",
                         body.count, has_shortcut ? "its shortcut" : "it gets", shortcut.count);
    const struct tensor *parts[] = {body.items[0], shortcut.items[0]};
    return merge_tensors(call, (struct tensor_list){arena_copy(call->arena, parts, sizeof parts), 2});
}

static void record_merge(struct block_call *call)
{
    if (merge_of(call) == MERGE_CONCAT)
        block_record(call, LIKE_CAT);
    else
        tape_fold(block_tape(call), merge_of(call) == MERGE_ADD ? LIKE_ADD : LIKE_MUL, call->inputs, call->made);
}

static const struct block_type types[] = {
    {"sequential", infer_sequence, "Feeds each child the outputs of the one before, and returns the last child's",
     .form = FORM_CHILDREN,
     ATTRS(LAYERS_OPTION, {"return_intermediate", ATTR_BOOL, DEFAULT_BOOL(false)}, LAYOUT_OPTION)},
    {"parallel", infer_parallel, "Feeds every child all the inputs, then lists, adds, multiplies or joins the results",
     .form = FORM_CHILDREN,
     ATTRS(CHILDREN_OPTION, {"merge", ATTR_STRING, DEFAULT_WORD("list"), .choices = "list|add|multiply|concat"},
           CHANNEL_AXIS_OPTION, LAYOUT_OPTION),
     .record = record_merge},
    {"residual", infer_residual, "Runs the children in turn and adds the input, or what `shortcut` makes of it",
     .form = FORM_RESIDUAL, ATTRS(CHILDREN_OPTION, {"shortcut", ATTR_BLOCK}, LAYOUT_OPTION), .record = record_merge},
    {"repeat", infer_sequence, "Chains `times` copies of `block`, each with parameters of its own", .form = FORM_REPEAT,
     ATTRS(COUNT_OPTION("times"), {"block", ATTR_BLOCK, .required = true}, LAYOUT_OPTION)},
    {"shared", infer_shared_block, "Runs the earlier sibling named `of` once more, with the parameters it already has",
     .form = FORM_SHARED, ATTRS({"of", ATTR_STRING, .required = true})},
    {"graph", infer_graph_block, "Wires blocks and ops together by the names of tensors", "those in `parameters`",
     .form = FORM_GRAPH, .dtype = DTYPE_FLOAT32,
     ATTRS({"input_names", ATTR_STRINGS, .required = true}, {"children", ATTR_BLOCKS, .required = true},
           {"output_names", ATTR_STRINGS, .required = true}, {"input_shapes", ATTR_PATTERNS},
           {"parameters", ATTR_TEMPLATES}, {"constants", ATTR_TENSORS}, LAYOUT_OPTION)},
    {"custom", infer_custom_block, "Returns the shapes that you write, in terms of patterns over the inputs' shapes",
     "those in `parameters`", .form = FORM_CUSTOM, .moves_axes = true,
     ATTRS({"output_shapes", ATTR_TEMPLATES, .required = true}, {"input_shapes", ATTR_PATTERNS},
           {"parameters", ATTR_TEMPLATES})},
    {0},
};

const struct block_family container_blocks = {"Containers and blocks of your own", types};
