/* Recurrent layers, and their cells. A row's variant is its number of gates. */
#include "ops/torch/layer/layer.h"
#include "shape/contents.h"
#include "shape/flops.h"
#include "shape/reduce.h"

/* The parameters of one cell. */
struct cell {
    const struct tensor *input_weight, *state_weight;
    const struct tensor *biases[2], *projection; /* each may be NULL */
};

static bool read_states(struct op_call *call, const struct tensor *const **states, size_t *count)
{
    size_t wanted = call->def->variant == LSTM_GATES ? 2 : 1;
    *states = torch_tensors(call, "hx", count);
    for (size_t i = 0; i < *count; i++)
        if (!torch_require_layer_dtype(call, call->inputs[0], (*states)[i]))
            return false;
    return *count == wanted ||
           rule_fail(call->rule, FAULT_ARITY, "hx has %z tensors, but must have %z", *count, wanted);
}

/* `sizes->state` is the width of the cell's own state, and `output` that of what it passes on. */
static bool check_cell(struct op_call *call, const struct cell *cell, const struct recurrent_sizes *sizes, dim output)
{
    struct rule *rule = call->rule;
    dim rows = dim_mul_int(call->scope, sizes->state, sizes->gates);
    if (!require_shape(rule, cell->input_weight, DIMS(rows, sizes->features)) ||
        !require_shape(rule, cell->state_weight, DIMS(rows, output)) ||
        !require_shape(rule, cell->projection, DIMS(output, sizes->state)))
        return false;
    for (int i = 0; i < 2; i++)
        if (!require_stretches_to(rule, cell->biases[i], "the gates", DIMS(sizes->batch, rows)) ||
            !torch_require_layer_dtype(call, call->inputs[0], cell->biases[i]))
            return false;
    const struct tensor *weights[] = {cell->input_weight, cell->state_weight, cell->projection};
    for (size_t i = 0; i < COUNT_OF(weights); i++) {
        if (!torch_require_layer_dtype(call, call->inputs[0], weights[i]))
            return false;
        if (weights[i] && rule->counts_flops)
            add_dense_flops(rule, weights[i], dim_mul(call->scope, sizes->steps, sizes->batch));
    }
    return true;
}

static bool require_input_size(struct op_call *call, const struct tensor *weight)
{
    return require_rank(call->rule, weight, 2) &&
           torch_require_features(call, call->inputs[0], -1, weight, 1, "input_size");
}

static bool check_layers(struct op_call *call, struct recurrent_sizes sizes, dim output)
{
    size_t count, biases = attr_bool(&call->attrs, "has_biases") ? 2 : 0, directions = (size_t)sizes.directions;
    const struct tensor *const *parameters = torch_tensors(call, "params", &count);
    int64_t layers = attr_int(&call->attrs, "num_layers");
    size_t cells = layers >= 1 && (uint64_t)layers <= count ? (size_t)layers * directions : 0;
    bool projects = sizes.gates == LSTM_GATES && count == cells * (3 + biases);
    size_t each = 2 + biases + projects;
    if (!cells || count != cells * each)
        return rule_fail(call->rule, FAULT_ARITY,
                         "params has %z tensors, but must have %z for each direction of %L layers", count, each,
                         layers);
    if (!require_input_size(call, parameters[0]) ||
        (!projects &&
         !require_size(call->rule, call->inputs[call->input_count - count - 1], -1, output, "(hidden_size)")))
        return false;
    for (size_t i = 0; i < cells; i++, parameters += each) {
        struct cell cell = {parameters[0], parameters[1], .projection = projects ? parameters[each - 1] : NULL};
        memcpy(cell.biases, parameters + 2, biases * sizeof(const struct tensor *));
        if (i == directions)
            sizes.features = dim_mul_int(call->scope, output, sizes.directions);
        if (!check_cell(call, &cell, &sizes, output))
            return false;
    }
    return true;
}

static bool return_states(struct op_call *call, size_t first, const struct tensor *const *states, size_t count)
{
    if (!op_make_outputs(call, first + count))
        return false;
    for (size_t i = 0; i < count; i++)
        tensor_share_shape(&call->outputs[first + i], states[i]);
    return true;
}

/* A packed sequence is `[all steps of all items, features]`, which counts as one long item. */
static bool infer_recurrent(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *x = call->inputs[0], *const * states;
    size_t count;
    if (!read_states(call, &states, &count))
        return false;
    bool packed = x->rank == 2;
    int time_axis = !packed && attr_bool(&call->attrs, "batch_first");
    struct recurrent_sizes sizes = {.steps = x->dims[time_axis],
                                    .batch = packed ? dim_of(1) : x->dims[!time_axis],
                                    .features = tensor_dim(x, -1),
                                    .state = states[count - 1]->dims[2],
                                    .directions = attr_bool(&call->attrs, "bidirectional") ? 2 : 1,
                                    .gates = call->def->variant};
    dim cells = dim_mul_int(call->scope, dim_of(attr_int(&call->attrs, "num_layers")), sizes.directions);
    for (size_t i = 0; i < count; i++)
        if (!require_size(rule, states[i], 0, cells, "(num_layers times the directions)") ||
            !(packed || require_same_size(rule, x, !time_axis, states[i], 1)))
            return false;
    dim output = states[0]->dims[2];
    shape_replace_axis(rule, x, -1, dim_mul_int(call->scope, output, sizes.directions), call->outputs);
    return check_layers(call, sizes, output) &&
           require_size_at_least(rule, x, time_axis, dim_of(1), "(the number of steps)") &&
           return_states(call, 1, states, count);
}

static bool infer_cell(struct op_call *call)
{
    const struct tensor *x = call->inputs[0], *const * states;
    size_t count;
    if (!read_states(call, &states, &count))
        return false;
    const struct tensor *const *parameters = call->inputs + 1 + count;
    const struct cell cell = {parameters[0], parameters[1], {parameters[2], parameters[3]}};
    const struct recurrent_sizes sizes = {dim_of(1), x->dims[0], x->dims[1], states[0]->dims[1], 1, call->def->variant};
    return require_input_size(call, cell.input_weight) && require_same_size(call->rule, x, 0, states[0], 0) &&
           require_same_shape(call->rule, states[0], states[count - 1]) &&
           torch_require_features(call, states[0], 1, cell.state_weight, 1, "hidden_size") &&
           check_cell(call, &cell, &sizes, sizes.state) && return_states(call, 0, states, count);
}

/* The lengths decide how many steps there are, in all and in the longest item. */
static bool infer_pack(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *x = call->inputs[0];
    if (!require_same_size(rule, x, !attr_bool(&call->attrs, "batch_first"), call->inputs[1], 0) ||
        !require_filled_from(rule, x, 0) || !op_make_outputs(call, 2))
        return false;
    shape_reduce(rule, x, 1, false, call->outputs);
    shape_replace_axis(rule, call->outputs, 0, dim_unknown(), call->outputs);
    tensor_set_unknown_shape(call->arena, &call->outputs[1], 1);
    call->outputs[1].dtype = DTYPE_INT64;
    return true;
}

static bool infer_unpack(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *batch_sizes = call->inputs[1];
    dim batch = contents_first_int(batch_sizes), steps = attr_dim(&call->attrs, "total_length");
    if (dim_at_most(call->scope, steps, dim_of(0)) == YES)
        steps = batch_sizes->dims[0];
    if (!dim_require_at_most(call->scope, batch_sizes->dims[0], steps))
        return rule_fail(rule, FAULT_SIZE, "total_length is %D, but %T has more steps", steps, batch_sizes);
    if (!op_make_outputs(call, 2))
        return false;
    batch = dim_is_unknown(batch) ? dim_generate(call->scope) : batch;
    shape_replace_axis(rule, call->inputs[0], 0, steps, call->outputs);
    shape_insert_axis(rule, call->outputs, !attr_bool(&call->attrs, "batch_first"), batch, call->outputs);
    tensor_set_shape(call->arena, &call->outputs[1], &batch, 1);
    call->outputs[1].dtype = DTYPE_INT64;
    return true;
}

#define STACK                                                                                                          \
    "hx:Inexact[]@3, params:Inexact[], has_biases:bool, num_layers:int, dropout:float, train:bool, bidirectional:bool"
#define RECURRENT(name, gates)                                                                                         \
    ROW(TORCH(name, "input:Tensor@3, " STACK ", batch_first:bool; data:Tensor@2, batch_sizes:Long@1, " STACK,          \
              infer_recurrent,                                                                                         \
              "`[T, N, F]` gives `[T, N, directions * H]`, then the last states, which are like `hx`"),                \
        .variant = (gates), .record = torch_record_recurrent),                                                         \
        ROW(TORCH(name "_cell", "input:Tensor@2, hx:Inexact[]@2, w_ih, w_hh:Tensor@2, b_ih=None, b_hh=None",           \
                  infer_cell, "One step: `[N, F]` gives the next states, each `[N, H]`"),                              \
            .variant = (gates), .record = torch_record_cell)

static const struct op_def ops[] = {
    RECURRENT("lstm", LSTM_GATES),
    RECURRENT("gru", GRU_GATES),
    RECURRENT("rnn_tanh", RNN_GATES),
    RECURRENT("rnn_relu", RNN_GATES),
    {TORCH("_pack_padded_sequence", "input:Tensor@2-, lengths:Long@1, batch_first:bool", infer_pack,
           "The steps of all items in one axis, then the number of items at each step"),
     .memory = KEEPS_NOTHING},
    {TORCH("_pad_packed_sequence",
           "data:Tensor@1-, batch_sizes:Long@1, batch_first:bool, padding_value:scalar, total_length:size",
           infer_unpack, "`[T, N, *]`, then the lengths `[N]`"),
     .memory = KEEPS_NOTHING},
    {0},
};

const struct op_family torch_recurrent_family = {"Recurrent layers", ops};
