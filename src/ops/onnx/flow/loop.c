#include "ops/onnx/flow/loop.h"

#include "graph/walk.h"
#include "ops/onnx/flow/branch.h"
#include "ops/onnx/flow/collection.h"
#include "ops/onnx/flow/combine.h"
#include "ops/onnx/flow/control.h"

enum {
    FEW_TURNS = 8, /* so few that walking each is as quick as a summary */
    MAX_UNROLLED_TURNS = 1024,
    MAX_UNROLLED_NODES = 100000, /* in the whole request, so that nested loops share it */
};

struct tensor loop_control_input(struct arena *arena, const struct tensor *declared, enum dtype dtype, dim value)
{
    struct tensor input = {.dtype = dtype};
    if (declared->rank == 1)
        tensor_set_vector(arena, &input, &value, 1);
    else
        tensor_set_scalar(arena, &input, value);
    return input;
}

static const struct tensor *body_inputs(const struct loop *loop)
{
    struct arena *arena = loop->call->arena;
    const struct tensor *declared = loop->body->inputs;
    struct tensor *inputs = ARENA_ARRAY(arena, struct tensor, loop->body->input_count);
    inputs[0] = loop_control_input(arena, &declared[0], DTYPE_INT64, loop->turns);
    inputs[1] = loop_control_input(arena, &declared[1], DTYPE_BOOL, dim_of(1));
    for (size_t i = LOOP_FIRST_CARRIED; i < loop->body->input_count; i++) {
        inputs[i] = loop->carried[i - LOOP_FIRST_CARRIED];
        value_settle(loop->call->rule, &inputs[i]);
        if (declared[i].kind == KIND_OPTIONAL && inputs[i].kind != KIND_OPTIONAL)
            collection_wrap(arena, &inputs[i], KIND_OPTIONAL, &inputs[i], dim_of(1));
    }
    return inputs;
}

static bool shapes_surely_differ(struct dim_scope *scope, const struct tensor *a, const struct tensor *b)
{
    for (int axis = 0; a->rank == b->rank && axis < a->rank; axis++)
        if (dim_equal(scope, a->dims[axis], b->dims[axis]) == NO)
            return true;
    return a->rank != b->rank;
}

/* ONNX Runtime compares only the numbers of elements, and the first turn's shape stands. */
static bool require_steady_slice(struct op_call *call, const struct tensor *first, const struct tensor *later)
{
    struct rule *rule = call->rule;
    if (first->kind != KIND_TENSOR || later->kind != KIND_TENSOR || first->rank == RANK_UNKNOWN ||
        later->rank == RANK_UNKNOWN)
        return true;
    dim count = tensor_element_count(rule->scope, first);
    if (dim_depends_on_data(rule->scope, count))
        return true;
    if (!dim_require_equal(rule->scope, count, tensor_element_count(rule->scope, later))) {
        if (require_same_shape(rule, first, later))
            rule_record_fault(rule, FAULT_DIM, "%T and %T differ in their number of elements", first, later);
        return rule_note(rule, "a scan output needs one shape in every turn: collect %N in a sequence", later);
    }
    if (shapes_surely_differ(rule->scope, first, later))
        op_warn_nonconforming(call, "the scan output %N changes its shape from turn to turn", later);
    return true;
}

bool loop_turn(struct loop *loop)
{
    struct rule *rule = loop->call->rule;
    dim flops;
    const struct tensor *outputs = subgraph_run(loop->call, "body", body_inputs(loop), &flops);
    if (!outputs)
        return false;
    const struct tensor *condition = outputs, *carried = outputs + 1, *slices = carried + loop->carried_count;
    if (!require_dtype(rule, condition, TYPE(BOOL)) || !require_one_element(rule, condition))
        return false;
    for (size_t i = 0; i < loop->carried_count; i++)
        if (!require_same_type(rule, &loop->carried[i], &carried[i]))
            return false;
    for (size_t i = 0; loop->slices && i < loop->scan_count; i++)
        if (!require_steady_slice(loop->call, &loop->slices[i], &slices[i]))
            return false;
    if (!loop->slices)
        loop->slices = slices;
    loop->carried = carried;
    loop->goes_on = dim_current(rule->scope, only_element(condition));
    loop->turns = dim_add_int(rule->scope, loop->turns, 1);
    loop->flops = dim_add(rule->scope, loop->flops, flops);
    return true;
}

/* Ends a long loop by a summary, unless that loses something. */
static bool try_summary(struct loop *loop, dim left)
{
    struct dim_mark mark = dim_mark(loop->call->scope);
    struct loop trial = *loop;
    struct summary summary;
    if (loop_summarise(&trial, left, &summary) && summary.exact && summary.checked) {
        *loop = trial;
        return true;
    }
    dim_rollback(loop->call->scope, mark);
    rule_clear_fault(loop->call->rule);
    return false;
}

static bool may_unroll(const struct loop *loop, dim left)
{
    return dim_is(loop->goes_on, 1) && (dim_is_number(left) || dim_is_unknown(left)) &&
           loop->turns.offset < MAX_UNROLLED_TURNS && loop->call->walk->expanded_nodes < MAX_UNROLLED_NODES;
}

/* A summary keeps only what the items of a sequence share, so turns are walked for as long as items are listed. */
static int64_t few_turns(const struct loop *loop)
{
    for (size_t i = 0; i < loop->carried_count; i++)
        if (loop->carried[i].kind == KIND_SEQUENCE)
            return MAX_LISTED_ITEMS;
    return FEW_TURNS;
}

/* `limit` is dim_unknown() if there is none. */
static bool run_loop(struct loop *loop, dim limit)
{
    struct dim_scope *scope = loop->call->scope;
    int64_t few = few_turns(loop);
    for (;;) {
        dim left = dim_sub(scope, limit, loop->turns);
        if (dim_is(loop->goes_on, 0) || dim_is(left, 0))
            return true;
        if (!may_unroll(loop, left)) {
            struct summary summary;
            if (!loop_summarise(loop, left, &summary))
                return false;
            if (!summary.checked)
                op_warn_unchecked(loop->call, "not every turn could be checked, so the constraints may be too weak");
            return true;
        }
        bool is_long = dim_is_unknown(left) ? dim_is(loop->turns, few) : dim_is(loop->turns, 0) && left.offset > few;
        if (is_long && try_summary(loop, left))
            return true;
        loop->call->walk->expanded_nodes += 1 + loop->body->node_count;
        if (!loop_turn(loop))
            return false;
    }
}

static bool same_shape(struct dim_scope *scope, const struct tensor *a, const struct tensor *b)
{
    for (int axis = 0; a->rank == b->rank && axis < a->rank; axis++)
        if (dim_equal(scope, a->dims[axis], b->dims[axis]) != YES)
            return false;
    return a->rank == b->rank;
}

/* Makes the slices right for the sizes at which the loop does not turn, or assumes that it does. */
static bool allow_for_no_turn(struct loop *loop, const struct tensor *initial)
{
    struct op_call *call = loop->call;
    struct condition turning = at_least(loop->turns, 1);
    if (!loop->scan_count || (loop->slices && dim_holds(call->scope, turning) == YES))
        return true;
    const struct tensor *idle = loop_idle_slices(loop, initial);
    if (!idle || !loop->slices) {
        loop->slices = idle;
        return idle != NULL;
    }
    bool differs = false, is_expressible = !dim_depends_on_data(call->scope, loop->turns);
    for (size_t i = 0; i < loop->scan_count; i++) {
        differs |= loop->slices[i].rank != RANK_UNKNOWN && !same_shape(call->scope, &loop->slices[i], &idle[i]);
        is_expressible &= idle[i].rank == loop->slices[i].rank && value_is_settled(&idle[i]);
    }
    /* Of a count of 0 or 1, the assumption would leave a number, and no symbol to state it with. */
    bool may_assume = !is_expressible && dim_range(call->scope, loop->turns).high > 1;
    if (!differs || (may_assume && dim_assume(call->scope, turning)))
        return true;
    struct tensor *merged = ARENA_ARRAY(call->arena, struct tensor, loop->scan_count);
    for (size_t i = 0; i < loop->scan_count; i++)
        merged[i] = branch_merge(call->rule, turning, &loop->slices[i], &idle[i]);
    loop->slices = merged;
    return true;
}

static dim turn_limit(struct dim_scope *scope, const struct tensor *count)
{
    if (!count)
        return dim_unknown();
    dim limit = dim_current(scope, only_element(count));
    if (dim_is_unknown(limit))
        return dim_generate(scope);
    return dim_is(limit, INT64_MAX) ? dim_unknown() : dim_max(scope, limit, dim_of(0));
}

static bool give_outputs(const struct loop *loop)
{
    struct op_call *call = loop->call;
    for (size_t i = 0; i < loop->carried_count; i++) {
        tensor_assign(&call->outputs[i], &loop->carried[i]);
        value_settle(call->rule, &call->outputs[i]);
    }
    for (size_t i = 0; i < loop->scan_count; i++)
        if (!stack_slices(call->rule, &loop->slices[i], loop->turns, 0, &call->outputs[loop->carried_count + i]))
            return false;
    call->rule->flops = loop->flops;
    return true;
}

bool infer_loop(struct op_call *call)
{
    const struct tensor *count = op_input(call, 0), *condition = op_input(call, 1);
    struct loop loop = {call, subgraph_of(call, "body")};
    loop.carried_count = call->input_count > LOOP_FIRST_CARRIED ? call->input_count - LOOP_FIRST_CARRIED : 0;
    if (!require_inputs_given(call, LOOP_FIRST_CARRIED) ||
        !require_subgraph_ports(call, "body", LOOP_FIRST_CARRIED + loop.carried_count, 1 + loop.carried_count) ||
        !op_make_outputs(call, loop.body->output_count - 1) || !require_one_element(call->rule, count) ||
        !require_one_element(call->rule, condition))
        return false;
    loop.scan_count = loop.body->output_count - 1 - loop.carried_count;
    loop.goes_on = condition ? dim_current(call->scope, only_element(condition)) : dim_of(1);
    struct tensor *initial = ARENA_ARRAY(call->arena, struct tensor, loop.carried_count);
    for (size_t i = 0; i < loop.carried_count; i++)
        initial[i] = *call->inputs[LOOP_FIRST_CARRIED + i];
    loop.carried = initial;

    return run_loop(&loop, turn_limit(call->scope, count)) && allow_for_no_turn(&loop, initial) && give_outputs(&loop);
}
