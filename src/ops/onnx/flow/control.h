/* The ops that hold subgraphs, and what their rules have in common. */
#ifndef SHAPED_OPS_ONNX_FLOW_CONTROL_H
#define SHAPED_OPS_ONNX_FLOW_CONTROL_H

#include "graph/op.h"

bool infer_if(struct op_call *call);
bool infer_loop(struct op_call *call);
bool infer_scan(struct op_call *call);
bool infer_batched_scan(struct op_call *call);
bool infer_sequence_map(struct op_call *call);

void record_if(struct op_call *call);
void record_loop(struct op_call *call);
void record_scan(struct op_call *call);

/* The graph in an attribute that is given. */
const struct graph *subgraph_of(const struct op_call *call, const char *name);

/* That graph takes `inputs` values and gives `least_outputs` or more. */
bool require_subgraph_ports(struct op_call *call, const char *name, size_t inputs, size_t least_outputs);

/* The node skips none of its inputs from `first` on. */
bool require_inputs_given(struct op_call *call, size_t first);

/* op_walk_subgraph that returns the outputs, or NULL, and gives the walk's FLOPs in place of adding them. */
struct tensor *subgraph_run(struct op_call *call, const char *name, const struct tensor *inputs, dim *flops);

/* `count` tensors of the dtype and shape of `slice`, stacked along `axis`. */
bool stack_slices(struct rule *rule, const struct tensor *slice, dim count, int64_t axis, struct tensor *out);

#endif
