/* Scan: a body applied to each slice of some tensors. */
#include "graph/walk.h"
#include "ops/onnx/flow/branch.h"
#include "ops/onnx/flow/combine.h"
#include "ops/onnx/flow/control.h"

struct scan {
    struct op_call *call;
    const struct tensor *const *inputs; /* the states, then the scanned ones */
    size_t state_count, input_count, output_count;
    struct int_list input_axes, output_axes;
};

static bool read_counts(struct scan *scan, size_t input_count)
{
    struct op_call *call = scan->call;
    int64_t scanned = attr_int(&call->attrs, "num_scan_inputs");
    if (scanned < 1 || (uint64_t)scanned > input_count)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "num_scan_inputs is %L, but must be from 1 to %z", scanned,
                         input_count);
    scan->input_count = scanned;
    scan->state_count = input_count - scanned;
    size_t results = subgraph_of(call, "body")->output_count;
    scan->output_count = results - scan->state_count;
    return require_subgraph_ports(call, "body", input_count, scan->state_count) && op_make_outputs(call, results);
}

static bool read_list(struct op_call *call, const char *name, size_t count, struct int_list *list)
{
    *list = attr_ints(&call->attrs, name);
    return !list->count || list->count == count ||
           rule_fail(call->rule, FAULT_ATTRIBUTE, "%s has %z entries, but needs %z", name, list->count, count);
}

static bool check_directions(struct op_call *call, const char *name, size_t count)
{
    struct int_list directions;
    if (!read_list(call, name, count, &directions))
        return false;
    for (size_t i = 0; i < directions.count; i++)
        if (directions.items[i] != 0 && directions.items[i] != 1)
            return rule_fail(call->rule, FAULT_ATTRIBUTE, "%s holds %L, but takes 0 or 1", name, directions.items[i]);
    return true;
}

/* Tensors that are cut along an axis each, which must all have one size. */
struct cut {
    const struct tensor *first; /* of those with a known rank */
    int axis;
};

static bool cut_slice(struct rule *rule, struct cut *cut, const struct tensor *x, int64_t axis, struct tensor *slice)
{
    *slice = (struct tensor){.name = x->name, .id = x->id, .dtype = x->dtype, .rank = RANK_UNKNOWN};
    if (x->rank == RANK_UNKNOWN)
        return true;
    int at;
    if (!require_rank_between(rule, x, 1, MAX_RANK) || !require_axis(rule, x, axis, x->rank, &at))
        return false;
    dim *dims = tensor_new_shape(rule->arena, slice, x->rank - 1);
    for (int i = 0; i < slice->rank; i++)
        dims[i] = x->dims[i + (i >= at)];
    if (cut->first)
        return require_same_size(rule, cut->first, cut->axis, x, at);
    *cut = (struct cut){x, at};
    return true;
}

static dim cut_size(struct dim_scope *scope, const struct cut *cut)
{
    return cut->first ? cut->first->dims[cut->axis] : dim_generate_between(scope, 1, INT64_MAX);
}

static bool require_a_slice(struct rule *rule, const struct cut *cut)
{
    return !cut->first ||
           require_size_at_least(rule, cut->first, cut->axis, dim_of(1), "(ONNX Runtime cannot scan an empty axis)");
}

/* A state keeps its shape and every slice has the same, so one walk stands for all steps. */
/* ONNX Runtime lets the only step of a Scan change a state's sizes, unless it knew both when it loaded the model. */
static bool require_state_kept(struct op_call *call, const struct tensor *before, const struct tensor *after, dim steps)
{
    bool is_bound = call->walk->analysis->options->binding_count;
    if (before->rank != after->rank)
        return require_same_shape(call->rule, before, after);
    for (int axis = 0; axis < before->rank; axis++) {
        const struct condition kept = {before->dims[axis], REL_EQUAL, after->dims[axis]};
        bool is_fixed = dim_is_number(kept.left) && dim_is_number(kept.right) && !is_bound;
        if (!is_fixed && !dim_assume_any(call->scope, (struct condition[]){kept, at_least(steps, 2)}, 2) &&
            dim_require_any(call->scope, (struct condition[]){kept, {steps, REL_EQUAL, dim_of(1)}}, 2))
            op_warn_nonconforming(call, "the state %T becomes %T; ONNX Runtime allows that in a single step", before,
                                  after);
        else if (!require_same_size(call->rule, before, axis, after, axis))
            return false;
    }
    return true;
}

static bool run_scan(const struct scan *scan)
{
    struct op_call *call = scan->call;
    struct rule *rule = call->rule;
    struct tensor *inputs = ARENA_ARRAY(call->arena, struct tensor, scan->state_count + scan->input_count);
    for (size_t i = 0; i < scan->state_count; i++) {
        inputs[i] = *scan->inputs[i];
        tensor_share_contents(&inputs[i], &(struct tensor){0});
    }
    struct cut cut = {0};
    for (size_t i = 0, at = scan->state_count; i < scan->input_count; i++, at++)
        if (!cut_slice(rule, &cut, scan->inputs[at], scan->input_axes.count ? scan->input_axes.items[i] : 0,
                       &inputs[at]))
            return false;
    if (!require_a_slice(rule, &cut))
        return false;
    dim flops;
    const struct tensor *outputs = subgraph_run(call, "body", inputs, &flops);
    if (!outputs)
        return false;
    dim steps = cut_size(call->scope, &cut);
    for (size_t i = 0; i < scan->state_count; i++) {
        if (!require_same_type(rule, &inputs[i], &outputs[i]))
            return false;
        if (!require_state_kept(call, &inputs[i], &outputs[i], steps))
            return rule_note(rule, "a state keeps its shape from step to step: use a Loop for one that changes");
        tensor_assign(&call->outputs[i], &inputs[i]);
        if (inputs[i].rank == outputs[i].rank)
            tensor_share_shape(&call->outputs[i], &outputs[i]);
    }
    for (size_t i = 0, at = scan->state_count; i < scan->output_count; i++, at++)
        if (!stack_slices(rule, &outputs[at], steps, scan->output_axes.count ? scan->output_axes.items[i] : 0,
                          &call->outputs[at]))
            return false;
    rule->flops = dim_mul(call->scope, flops, steps);
    return true;
}

bool infer_scan(struct op_call *call)
{
    struct scan scan = {call, call->inputs};
    return require_inputs_given(call, 0) && read_counts(&scan, call->input_count) &&
           read_list(call, "scan_input_axes", scan.input_count, &scan.input_axes) &&
           read_list(call, "scan_output_axes", scan.output_count, &scan.output_axes) &&
           check_directions(call, "scan_input_directions", scan.input_count) &&
           check_directions(call, "scan_output_directions", scan.output_count) && run_scan(&scan);
}

/* Opset 8: the same, on each entry of a batch. */
bool infer_batched_scan(struct op_call *call)
{
    struct rule *rule = call->rule;
    size_t count = call->input_count - 1;
    const struct tensor **entries = ARENA_ARRAY(call->arena, const struct tensor *, count);
    struct scan scan = {call, entries};
    if (!require_inputs_given(call, 1) || !read_counts(&scan, count) ||
        !check_directions(call, "directions", scan.input_count))
        return false;
    struct cut cut = {0};
    for (size_t i = 0; i < count; i++) {
        struct tensor *entry = ARENA_NEW(call->arena, struct tensor);
        if (!require_rank_between(rule, call->inputs[i + 1], i < scan.state_count ? 1 : 2, MAX_RANK) ||
            !cut_slice(rule, &cut, call->inputs[i + 1], 0, entry))
            return false;
        entries[i] = entry;
    }
    dim batch = cut_size(call->scope, &cut);
    if (!require_a_slice(rule, &cut) || !require_shape(rule, call->inputs[0], DIMS(batch)) || !run_scan(&scan))
        return false;
    for (size_t i = 0; i < scan.state_count + scan.output_count; i++)
        if (!stack_slices(rule, &call->outputs[i], batch, 0, &call->outputs[i]))
            return false;
    rule->flops = dim_mul(call->scope, rule->flops, batch);
    return true;
}
