#include "ops/onnx/flow/control.h"

#include "ops/onnx/flow/collection.h"
#include "ops/onnx/flow/families.h"
#include "shape/result.h"

const struct graph *subgraph_of(const struct op_call *call, const char *name)
{
    return attr_find(&call->attrs, name)->graph;
}

bool require_subgraph_ports(struct op_call *call, const char *name, size_t inputs, size_t least_outputs)
{
    const struct graph *graph = subgraph_of(call, name);
    if (graph->input_count != inputs)
        return rule_fail(call->rule, FAULT_ARITY, "%s takes %z inputs, but is given %z", name,
                         (size_t)graph->input_count, inputs);
    if (graph->output_count < least_outputs)
        return rule_fail(call->rule, FAULT_ARITY, "%s has %z outputs, but needs at least %z", name,
                         (size_t)graph->output_count, least_outputs);
    return true;
}

bool require_inputs_given(struct op_call *call, size_t first)
{
    for (size_t i = first; i < call->input_count; i++)
        if (!call->inputs[i])
            return rule_fail(call->rule, FAULT_ARITY, "input %z cannot be skipped", i);
    return true;
}

struct tensor *subgraph_run(struct op_call *call, const char *name, const struct tensor *inputs, dim *flops)
{
    struct tensor *outputs = ARENA_ZEROED(call->arena, struct tensor, subgraph_of(call, name)->output_count);
    dim before = call->rule->flops;
    call->rule->flops = dim_of(0);
    bool walked = op_walk_subgraph(call, name, inputs, outputs);
    *flops = call->rule->flops;
    call->rule->flops = before;
    return walked ? outputs : NULL;
}

bool stack_slices(struct rule *rule, const struct tensor *slice, dim count, int64_t axis, struct tensor *out)
{
    if (slice->kind != KIND_TENSOR)
        return rule_fail(rule, FAULT_DTYPE, "the scan output %N must be a tensor", slice);
    struct tensor stacked = {.dtype = slice->dtype, .rank = RANK_UNKNOWN};
    if (slice->rank != RANK_UNKNOWN) {
        int at;
        if (!require_axis(rule, slice, axis, slice->rank + 1, &at))
            return false;
        shape_insert_axis(rule, slice, at, count, &stacked);
    }
    tensor_assign(out, &stacked);
    return true;
}

enum { ANY_VALUES = PORT_VARIADIC | PORT_ANY_KIND | PORT_ANY_RANK };

static const struct op_def ops[] = {
    {"If", .since = 1, .summary = "The outputs of the branch that `cond` picks; what both share if data decides.",
     INPUTS({"cond", TYPE(BOOL), PORT_ANY_RANK}), OUTPUTS({"outputs", .flags = PORT_VARIADIC}),
     ATTRS({"then_branch", ATTR_GRAPH, .required = true}, {"else_branch", ATTR_GRAPH, .required = true}),
     .infer = infer_if, .record = record_if},
    {"Loop", .since = 1, .summary = "The carried values after the last turn, then each scan output as [turns, ...].",
     INPUTS({"M", TYPE(INT64), PORT_OPTIONAL | PORT_ANY_RANK}, {"cond", TYPE(BOOL), PORT_OPTIONAL | PORT_ANY_RANK},
            {"v_initial", 0, PORT_OPTIONAL | ANY_VALUES}),
     OUTPUTS({"v_final_and_scan_outputs", .flags = PORT_VARIADIC}), ATTRS({"body", ATTR_GRAPH, .required = true}),
     .infer = infer_loop, .record = record_loop},
    {"Scan", .since = 8, .summary = "The states as [batch, ...], then each scan output as [batch, steps, ...].",
     INPUTS({"sequence_lens", TYPE(INT64), PORT_OPTIONAL | PORT_ANY_RANK},
            {"initial_state_and_scan_inputs", 0, PORT_VARIADIC | PORT_ANY_RANK}),
     OUTPUTS({"final_state_and_scan_outputs", .flags = PORT_VARIADIC}),
     ATTRS({"body", ATTR_GRAPH, .required = true}, {"num_scan_inputs", ATTR_INT, .required = true},
           {"directions", ATTR_INTS, .otherwise = "all 0"}),
     .infer = infer_batched_scan},
    {"Scan", .since = 9, .summary = "The states, then each scan output with the steps inserted at its axis.",
     INPUTS({"initial_state_and_scan_inputs", 0, PORT_VARIADIC | PORT_ANY_RANK}),
     OUTPUTS({"final_state_and_scan_outputs", .flags = PORT_VARIADIC}),
     ATTRS({"body", ATTR_GRAPH, .required = true}, {"num_scan_inputs", ATTR_INT, .required = true},
           {"scan_input_axes", ATTR_INTS, .otherwise = "all 0"},
           {"scan_input_directions", ATTR_INTS, .otherwise = "all 0"},
           {"scan_output_axes", ATTR_INTS, .otherwise = "all 0"},
           {"scan_output_directions", ATTR_INTS, .otherwise = "all 0"}),
     .infer = infer_scan, .record = record_scan},
    {"SequenceMap", .since = 17, .summary = "For each output of `body`, a sequence of its results on the items.",
     INPUTS({"input_sequence", TYPES_COLLECTED, PORT_SEQUENCE | PORT_ANY_RANK},
            {"additional_inputs", TYPES_COLLECTED, PORT_OPTIONAL | ANY_VALUES}),
     OUTPUTS({"out_sequence", .flags = PORT_VARIADIC}), ATTRS({"body", ATTR_GRAPH, .required = true}),
     .infer = infer_sequence_map},
    {0},
};

const struct op_family control_flow_family = {"Control flow", ops};
