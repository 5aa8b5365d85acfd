/* The memory of If, Loop and Scan: that of Python's `if` and `for` around the same calls. */
#include "graph/memory.h"
#include "memory/stretch.h"
#include "ops/onnx/flow/branch.h"
#include "ops/onnx/flow/control.h"
#include "ops/onnx/flow/loop.h"
#include "shape/cost.h"

/* Each level of loops multiplies the walks. Past these limits the peak is unknown, which costs less than the reply. */
enum { MAX_RECORDED_TURNS = 64, MAX_RECORDED_NODES = 20000, MAX_NESTED_LOOPS = 3 };

static bool have_same_bytes(struct dim_scope *scope, const struct tensor *a, const struct tensor *b)
{
    return dim_equal(scope, tensor_bytes(scope, a), tensor_bytes(scope, b)) == YES;
}

static void pass_out(struct op_call *call, const struct tensor *x, size_t index)
{
    const struct tensor *output = &call->outputs[index];
    if (index >= call->output_count || !output->id)
        return;
    if (x->rank == output->rank && have_same_bytes(call->scope, x, output))
        tape_return(op_tape(call), x, output);
    else
        tape_call(op_tape(call), KEEPS_NOTHING, TENSORS(x), TENSORS(output));
}

/* NULL if it is never taken, or cannot be followed. */
static const struct tensor *const *record_arm(struct op_call *call, const char *name, struct condition taken)
{
    struct tape_mark start = tape_mark(op_tape(call));
    struct dim_mark mark = dim_mark(call->scope);
    const struct tensor *const *results =
        dim_require(call->scope, taken) ? op_record_subgraph(call, name, (struct tensor_list){0}) : NULL;
    dim_rollback(call->scope, mark);
    tape_end_branch(op_tape(call), start);
    return results;
}

/* Where either branch may be taken, both are recorded in turn, which is never too little. */
void record_if(struct op_call *call)
{
    struct tape *tape = op_tape(call);
    struct condition taken = at_least(only_element(call->inputs[0]), 1);
    const struct tensor *const *then = record_arm(call, "then_branch", taken);
    const struct tensor *const *otherwise = record_arm(call, "else_branch", condition_negated(taken));
    for (size_t i = 0; i < call->output_count && (then || otherwise) && !tape_has_given_up(tape); i++) {
        if (!then || !otherwise)
            pass_out(call, (then ? then : otherwise)[i], i);
        else
            tape_call(tape, KEEPS_NOTHING, TENSORS(otherwise[i], tape_is_training(tape) ? then[i] : NULL),
                      TENSORS(&call->outputs[i]));
    }
}

/* A Loop or a Scan between two turns. */
struct turns {
    struct op_call *call;
    const struct tensor **inputs;        /* of the body */
    const struct tensor **carried;       /* among them */
    size_t carried_count, skipped;       /* `skipped` outputs of the body come before the carried ones */
    const struct tensor *const *results; /* of the latest turn */
    dim count;                           /* at most; it may be unknown */
};

/* How many loops deep it goes. A loop's body is a graph that takes inputs. */
static int loop_depth(struct guard *guard, const struct graph *graph)
{
    int deepest = 0;
    guard_spend(guard, 1 + graph->node_count / 4);
    for (size_t i = 0; i < graph->node_count; i++) {
        const struct node *node = &graph->nodes[i];
        for (size_t k = 0; k < node->attr_count; k++) {
            const struct attr *attr = &node->attrs[k];
            int depth = attr->value.kind == VALUE_GRAPH ? loop_depth(guard, attr->value.graph) : 0;
            deepest = depth > deepest ? depth : deepest;
        }
    }
    return deepest + (graph->input_count > 0);
}

static bool record_turn(struct turns *turns)
{
    struct op_call *call = turns->call;
    const struct graph *body = subgraph_of(call, "body");
    if (call->walk->recorded_nodes > MAX_RECORDED_NODES || loop_depth(call->arena->guard, body) > MAX_NESTED_LOOPS) {
        tape_give_up(op_tape(call), "it has too many turns or inner loops to follow");
        return false;
    }
    turns->results = op_record_subgraph(call, "body", (struct tensor_list){turns->inputs, body->input_count});
    for (size_t i = 0; turns->results && i < turns->carried_count; i++)
        turns->carried[i] = turns->results[turns->skipped + i];
    return turns->results;
}

/* x, as large as it is after the last turn, and with no known elements. */
static const struct tensor *grown(struct op_call *call, const struct tensor *x, size_t index)
{
    struct tensor last = index < call->output_count && call->outputs[index].id ? call->outputs[index] : *x;
    if (last.kind == KIND_TENSOR)
        tensor_share_contents(&last, &(struct tensor){0});
    const struct tensor *stand_in = tape_stand_in(op_tape(call), &last);
    bool is_same = x->kind == KIND_TENSOR && x->rank == last.rank && have_same_bytes(call->scope, x, &last);
    tape_call(op_tape(call), is_same ? VIEW_RESHAPED : KEEPS_NOTHING, TENSORS(x), TENSORS(stand_in));
    return stand_in;
}

/* One turn on the final sizes stands for all but the first. That is no less than any, unless a value shrinks. */
static bool record_later_turns(struct turns *turns, struct tape_mark first)
{
    struct op_call *call = turns->call;
    struct tape *tape = op_tape(call);
    struct tape_mark second = tape_mark(tape);
    dim *before = ARENA_ARRAY(call->arena, dim, turns->carried_count);
    for (size_t i = 0; i < turns->carried_count; i++) {
        bool is_named = i < call->output_count && call->outputs[i].id;
        turns->carried[i] = grown(call, turns->carried[i], i);
        before[i] = tensor_bytes(call->scope, turns->carried[i]);
        if (!is_named && !have_same_bytes(call->scope, turns->carried[i], call->inputs[2 * turns->skipped + i]))
            tape_give_up(tape, "the size of a value that it carries is not known for every turn");
    }
    if (tape_has_given_up(tape) || !record_turn(turns))
        return false;
    for (size_t i = 0; i < turns->carried_count; i++)
        if (dim_at_most(call->scope, before[i], tensor_bytes(call->scope, turns->carried[i])) != YES)
            tape_give_up(tape, "the size of a value that it carries is not known for every turn");
    tape_repeat_turn(tape, first, second, turns->count);
    return !tape_has_given_up(tape);
}

/* The slices of all turns are listed, and then stacked. */
static void return_from_turns(const struct turns *turns)
{
    struct op_call *call = turns->call;
    for (size_t i = 0; i < call->output_count; i++) {
        if (i < turns->carried_count)
            pass_out(call, turns->carried[i], i);
        else
            tape_call(op_tape(call), SCRATCH, TENSORS(turns->results ? turns->results[turns->skipped + i] : NULL),
                      TENSORS(&call->outputs[i]));
    }
}

static void set_control_inputs(struct turns *turns, dim number)
{
    struct op_call *call = turns->call;
    const struct tensor *declared = subgraph_of(call, "body")->inputs;
    const struct tensor controls[] = {loop_control_input(call->arena, &declared[0], DTYPE_INT64, number),
                                      loop_control_input(call->arena, &declared[1], DTYPE_BOOL, dim_of(1))};
    for (int i = 0; i < LOOP_FIRST_CARRIED; i++)
        turns->inputs[i] = arena_copy(call->arena, &controls[i], sizeof *controls);
}

/* A short loop is recorded turn by turn. */
static bool record_turns(struct turns *turns)
{
    struct op_call *call = turns->call;
    dim goes_on = op_input(call, 1) ? dim_current(call->scope, only_element(op_input(call, 1))) : dim_of(1);
    bool is_short = dim_is_number(turns->count) && turns->count.offset <= MAX_RECORDED_TURNS;
    for (int64_t turn = 0; !dim_is(goes_on, 0) && !dim_is(turns->count, turn); turn++) {
        struct tape_mark start = tape_mark(op_tape(call));
        set_control_inputs(turns, dim_of(turn));
        if (!record_turn(turns))
            return false;
        goes_on = dim_current(call->scope, only_element(turns->results[0]));
        bool may_end_soon = dim_is_unknown(turns->count) && dim_is_number(goes_on) && turn < MAX_RECORDED_TURNS;
        if (is_short || may_end_soon || dim_is(goes_on, 0))
            continue;
        dim number = dim_generate(call->scope);
        dim_require(call->scope, (struct condition){dim_add_int(call->scope, number, 1), REL_AT_MOST, turns->count});
        set_control_inputs(turns, number);
        return record_later_turns(turns, start);
    }
    return true;
}

void record_loop(struct op_call *call)
{
    size_t count = subgraph_of(call, "body")->input_count;
    const struct tensor **inputs = ARENA_ARRAY(call->arena, const struct tensor *, count);
    struct turns turns = {call, inputs, inputs + LOOP_FIRST_CARRIED, count - LOOP_FIRST_CARRIED, 1};
    for (size_t i = LOOP_FIRST_CARRIED; i < count; i++)
        inputs[i] = call->inputs[i];
    dim limit = op_input(call, 0) ? dim_current(call->scope, only_element(op_input(call, 0))) : dim_unknown();
    turns.count = dim_is(limit, INT64_MAX) ? dim_unknown() : dim_max(call->scope, limit, dim_of(0));
    struct tape_mark start = tape_mark(op_tape(call));
    struct dim_mark mark = dim_mark(call->scope);
    bool is_recorded = record_turns(&turns);
    dim_rollback(call->scope, mark);
    tape_end_branch(op_tape(call), start);
    if (is_recorded)
        return_from_turns(&turns);
}

static const struct tensor *slice_of(struct tape *tape, const struct tensor *x, int axis)
{
    dim dims[MAX_RANK];
    int axes[MAX_RANK];
    for (int i = 0; i < x->rank - 1; i++)
        dims[i] = x->dims[axes[i] = i + (i >= axis)];
    return tape_view(tape, VIEW_SLICED, x, dims, axes, x->rank - 1);
}

void record_scan(struct op_call *call)
{
    const struct tensor **inputs = arena_copy(call->arena, call->inputs, call->input_count * sizeof *inputs);
    struct turns turns = {call, inputs, inputs, call->input_count - (size_t)attr_int(&call->attrs, "num_scan_inputs")};
    struct int_list axes = attr_ints(&call->attrs, "scan_input_axes");
    for (size_t i = turns.carried_count; i < call->input_count; i++) {
        int axis = tensor_axis(inputs[i], axes.count ? axes.items[i - turns.carried_count] : 0);
        turns.count = inputs[i]->dims[axis];
        inputs[i] = slice_of(op_tape(call), inputs[i], axis);
    }
    struct tape_mark first = tape_mark(op_tape(call));
    struct dim_mark mark = dim_mark(call->scope);
    bool is_recorded = record_turn(&turns) && record_later_turns(&turns, first);
    dim_rollback(call->scope, mark);
    if (is_recorded)
        return_from_turns(&turns);
}
