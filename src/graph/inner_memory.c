/* Records the nodes inside a subgraph or a function, by walking them once more after their own node has succeeded.
 *
 * Their results are no values of the analysis, so each has a stand-in: a copy that the tape knows. */
#include "graph/memory.h"
#include "graph/node.h"

const struct tensor *tape_stand_in(struct tape *tape, const struct tensor *x)
{
    struct tensor *copy = arena_copy(tape_rule(tape)->arena, x, sizeof *x);
    bool is_plain = x->kind == KIND_TENSOR;
    if (is_plain && x->rank == RANK_UNKNOWN)
        tape_give_up(tape, "%N has an unknown rank", x);
    copy->id = tape_tensor(tape, x->dtype, x->dims, is_plain && x->rank > 0 ? x->rank : 0)->id;
    return copy;
}

static const struct tensor *stand_in_at(struct walk *walk, uint32_t slot)
{
    const struct tensor *value = slot < SLOT_UNDEFINED ? walk->values[slot] : NULL;
    if (value && walk->stand_ins[slot])
        return walk->stand_ins[slot];
    if (!value || value->id)
        return value;
    /* Only a subgraph's constant has neither. */
    const struct tensor *constant = walk->stand_ins[slot] = tape_stand_in(walk->analysis->tape, value);
    tape_call(walk->analysis->tape, RESIDENT, (struct tensor_list){0}, TENSORS(constant));
    return constant;
}

void walk_record_inner_node(struct walk *walk, const struct node *node, const struct tensor *outputs)
{
    struct tape *tape = walk->analysis->tape;
    struct arena *arena = walk->analysis->arena;
    const struct op_def *def = node->binding->def;
    uint32_t first = node->output_count ? node->outputs[0].slot : SLOT_NONE;
    /* A loop's Constant is there once, however many turns there are. */
    bool is_held = def && def->memory & RESIDENT && !walk->caller && first != SLOT_NONE && walk->stand_ins[first];
    walk->recorded_nodes++;
    if (is_held || tape_has_given_up(tape))
        return;
    const struct tensor **inputs = ARENA_ARRAY(arena, const struct tensor *, node->input_count);
    struct tensor *results = arena_copy(arena, outputs, node->output_count * sizeof *outputs);
    for (uint32_t i = 0; i < node->input_count; i++)
        inputs[i] = stand_in_at(walk, node->inputs[i].slot);
    for (uint32_t i = 0; i < node->output_count; i++) {
        if (node->outputs[i].slot == SLOT_NONE)
            continue;
        results[i] = *tape_stand_in(tape, &outputs[i]);
        walk->stand_ins[node->outputs[i].slot] = &results[i];
    }
    if (!tape_has_given_up(tape))
        walk_record_node(walk, node, inputs, results);
    for (uint32_t i = 0; i < node->output_count; i++)
        if (results[i].id && !results[i].python_number && !tape_has_made(tape, &results[i]))
            tape_give_up(tape, "it is not known what the %t inside it does with memory", node->op);
}

/* What a second walk must not change. */
struct walk_state {
    struct walk walk;
    struct rule rule;
    size_t warning_count;
    bool has_unchecked;
};

static struct walk_state start_recording(struct walk *walk, const struct graph *graph, struct tensor_list inputs)
{
    struct analysis *analysis = walk->analysis;
    if (!walk->stand_ins)
        walk->stand_ins = ARENA_ZEROED(analysis->arena, const struct tensor *, walk->model->slot_count);
    struct walk_state state = {*walk, analysis->rule, analysis->warnings.count, analysis->has_unchecked};
    for (uint32_t i = 0; i < graph->input_count; i++)
        walk->stand_ins[graph_input_slot(graph, i)] = i < inputs.count ? inputs.items[i] : NULL;
    walk->is_recording = true;
    walk->inner_types = NULL;
    walk->expanded_nodes = 0;
    analysis->rule.forks = NULL;
    return state;
}

static const struct tensor *const *end_recording(struct walk *walk, const struct graph *graph,
                                                 const struct walk_state *state, bool walked)
{
    struct analysis *analysis = walk->analysis;
    size_t recorded_nodes = walk->recorded_nodes + walk->expanded_nodes;
    *walk = state->walk;
    walk->recorded_nodes = recorded_nodes;
    analysis->rule = state->rule;
    analysis->warnings.count = state->warning_count;
    analysis->has_unchecked = state->has_unchecked;
    if (!walked)
        tape_give_up(analysis->tape, "the nodes inside it could not be followed; give `bind` for some sizes");
    if (tape_has_given_up(analysis->tape))
        return NULL;
    const struct tensor **results = ARENA_ARRAY(analysis->arena, const struct tensor *, graph->output_count);
    for (uint32_t i = 0; i < graph->output_count; i++)
        results[i] = stand_in_at(walk, graph->outputs[i].slot);
    return results;
}

const struct tensor *const *op_record_subgraph(struct op_call *call, const char *name, struct tensor_list inputs)
{
    const struct graph *graph = attr_find(&call->attrs, name)->graph;
    struct tensor *given = ARENA_ARRAY(call->arena, struct tensor, inputs.count);
    for (size_t i = 0; i < inputs.count; i++)
        given[i] = *inputs.items[i];
    struct walk_state state = start_recording(call->walk, graph, inputs);
    bool walked = op_walk_subgraph(call, name, given, ARENA_ARRAY(call->arena, struct tensor, graph->output_count));
    return end_recording(call->walk, graph, &state, walked);
}

void record_function(struct op_call *call)
{
    const struct graph *body = &call->node->binding->function->body;
    struct dim_mark mark = dim_mark(call->scope);
    struct walk_state state = start_recording(call->walk, body, (struct tensor_list){call->inputs, call->input_count});
    bool walked = call_function(call->walk, call->node, call->inputs, &call->attrs);
    const struct tensor *const *results = end_recording(call->walk, body, &state, walked);
    dim_rollback(call->scope, mark);
    for (size_t i = 0; results && i < call->output_count; i++)
        if (call->outputs[i].id)
            tape_return(op_tape(call), results[i], &call->outputs[i]);
}
