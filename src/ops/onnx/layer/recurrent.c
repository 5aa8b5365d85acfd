#include "ops/onnx/layer/recurrent.h"
#include "ops/onnx/memory.h"

enum { INPUT_X, INPUT_W, INPUT_R, INPUT_B, INPUT_LENGTHS, INPUT_H, INPUT_C, INPUT_P };
enum { DIRECTION_BOTH = 2 };

static bool check_activations(struct op_call *call, const struct recurrent_sizes *sizes)
{
    size_t count;
    value_items(attr_find(&call->attrs, "activations"), &count);
    size_t needed = (size_t)sizes->directions * (sizes->gates == RNN_GATES ? 1 : sizes->gates - 1);
    /* RNN's own default lists two, whatever the direction. */
    if (count == 0 || count == needed || (sizes->gates == RNN_GATES && count == 2))
        return true;
    return rule_fail(call->rule, FAULT_ATTRIBUTE, "activations has %z entries, but needs %z", count, needed);
}

static bool check_lengths(struct rule *rule, const struct tensor *lengths, const struct recurrent_sizes *sizes)
{
    if (!require_shape(rule, lengths, &sizes->batch, 1))
        return false;
    for (size_t i = 0; lengths && tensor_ints(lengths) && i < lengths->value_count; i++) {
        dim length = lengths->ints[i];
        if (!dim_require_at_most(rule->scope, dim_of(0), length) ||
            !dim_require_at_most(rule->scope, length, sizes->steps))
            return rule_fail(rule, FAULT_SIZE, "%N holds %D, but a length must be from 0 to %D", lengths, length,
                             sizes->steps);
    }
    return true;
}

static bool check_weights(struct op_call *call, const struct tensor *x, const struct recurrent_sizes *sizes)
{
    struct rule *rule = call->rule;
    const struct tensor *weights = call->inputs[INPUT_W];
    int inner = call->def->variant & WEIGHTS_TRANSPOSED ? 1 : 2;
    dim directions = dim_of(sizes->directions), rows = dim_mul_int(call->scope, sizes->state, sizes->gates);
    dim dims[] = {directions, rows, rows};
    dims[inner] = sizes->features;
    if (!take_rank(rule, &weights, 3) || !require_same_size(rule, x, 2, weights, inner) ||
        !require_shape(rule, weights, dims, 3))
        return need_shape(rule, weights, dims, 3);
    dims[inner] = sizes->state;
    return require_shape(rule, call->inputs[INPUT_R], dims, 3) &&
           require_shape(rule, op_input(call, INPUT_B), DIMS(directions, dim_mul_int(call->scope, rows, 2))) &&
           require_shape(rule, op_input(call, INPUT_P), DIMS(directions, dim_mul_int(call->scope, sizes->state, 3)));
}

/* An empty batch needs none. */
static bool require_steps(struct op_call *call, const struct tensor *x, bool batch_first)
{
    const struct condition choices[] = {{dim_of(1), REL_AT_MOST, x->dims[batch_first]},
                                        {x->dims[!batch_first], REL_EQUAL, dim_of(0)}};
    return dim_require_any(call->scope, choices, COUNT_OF(choices)) ||
           require_size_at_least(call->rule, x, batch_first, dim_of(1), "(the steps)");
}

/* The runtime's gated layers cannot take an empty batch, and only its LSTM a sequence of no steps. Its GRU also needs a
 * feature. */
static bool check_not_empty(struct op_call *call, const struct tensor *x, int gates, bool batch_first)
{
    return (gates == RNN_GATES || require_size_at_least(call->rule, x, !batch_first, dim_of(1), "(the batch)")) &&
           (gates == LSTM_GATES || require_steps(call, x, batch_first)) &&
           (gates != GRU_GATES || require_size_at_least(call->rule, x, 2, dim_of(1), "(the features)"));
}

bool infer_recurrent(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *x = call->inputs[INPUT_X], *recurrence = call->inputs[INPUT_R];
    if (!take_rank(rule, &x, 3) || !take_rank(rule, &recurrence, 3))
        return false;
    bool batch_first = attr_bool(&call->attrs, "layout");
    struct recurrent_sizes sizes = {
        .steps = x->dims[batch_first],
        .batch = x->dims[!batch_first],
        .features = x->dims[2],
        .state = recurrence->dims[call->def->variant & WEIGHTS_TRANSPOSED ? 1 : 2],
        .directions = attr_choice(&call->attrs, "direction") == DIRECTION_BOTH ? 2 : 1,
        .gates = call->def->variant & ~WEIGHTS_TRANSPOSED,
    };
    if ((attr_find(&call->attrs, "hidden_size") && !attr_count(&call->attrs, "hidden_size", &sizes.state)) ||
        !check_activations(call, &sizes) || !check_weights(call, x, &sizes) ||
        !check_not_empty(call, x, sizes.gates, batch_first) ||
        !check_lengths(rule, op_input(call, INPUT_LENGTHS), &sizes))
        return false;

    dim directions = dim_of(sizes.directions);
    struct tensor *state = &call->outputs[1];
    if (batch_first) {
        tensor_set_shape(call->arena, call->outputs, DIMS(sizes.batch, sizes.steps, directions, sizes.state));
        tensor_set_shape(call->arena, state, DIMS(sizes.batch, directions, sizes.state));
    } else {
        tensor_set_shape(call->arena, call->outputs, DIMS(sizes.steps, directions, sizes.batch, sizes.state));
        tensor_set_shape(call->arena, state, DIMS(directions, sizes.batch, sizes.state));
    }
    if (sizes.gates == LSTM_GATES)
        tensor_share_shape(&call->outputs[2], state);
    add_recurrent_flops(rule, &sizes);
    return require_shape(rule, op_input(call, INPUT_H), state->dims, 3) &&
           require_shape(rule, op_input(call, INPUT_C), state->dims, 3);
}

#define RECURRENT(name, version, gates)                                                                                \
    name,                                                                                                              \
        .since = (version), .variant = (gates), .infer = infer_recurrent, .record = record_onnx_recurrent,             \
        .summary = "`[T, N, F]` gives `[T, directions, N, H]` and states `[directions, N, H]`; layout 1 puts N first"
#define LAYER_INPUTS(types)                                                                                            \
    ROW("X", types, PORT_SAME | PORT_ANY_RANK), ROW("W", types, PORT_SAME | PORT_ANY_RANK),                            \
        ROW("R", types, PORT_SAME | PORT_ANY_RANK), STATE_INPUTS(types)
#define LAYER_ATTRS                                                                                                    \
    RECURRENT_ATTRS, ROW("layout", ATTR_BOOL, DEFAULT(0), .since = 14),                                                \
        ROW("output_sequence", ATTR_BOOL, DEFAULT(0), .until = 7)

#define RNN(version, types)                                                                                            \
    ROW(RECURRENT("RNN", version, RNN_GATES), INPUTS(LAYER_INPUTS(types)), OUTPUTS(STATE_OUTPUTS), ATTRS(LAYER_ATTRS))

#define GRU(version, types)                                                                                            \
    ROW(RECURRENT("GRU", version, GRU_GATES), INPUTS(LAYER_INPUTS(types)), OUTPUTS(STATE_OUTPUTS),                     \
        ATTRS(LAYER_ATTRS, {"linear_before_reset", ATTR_BOOL, DEFAULT(0), .since = 3}))

#define LSTM(version, types)                                                                                           \
    ROW(RECURRENT("LSTM", version, LSTM_GATES), INPUTS(LAYER_INPUTS(types), CELL_INPUTS(types)),                       \
        OUTPUTS(STATE_OUTPUTS, CELL_OUTPUT), ATTRS(LAYER_ATTRS, {"input_forget", ATTR_BOOL, DEFAULT(0)}))

static const struct op_def rows[] = {
    RNN(1, TYPES_IEEE),
    RNN(22, TYPES_FLOAT),
    GRU(1, TYPES_IEEE),
    GRU(22, TYPES_FLOAT),
    LSTM(1, TYPES_IEEE),
    LSTM(22, TYPES_FLOAT),
    {0},
};

const struct op_family onnx_recurrent_family = {"Recurrent layers", rows};
