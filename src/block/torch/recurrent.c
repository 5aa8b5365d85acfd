/* torch.nn's recurrent layers and cells. */
#include "block/torch/nn.h"
#include "shape/flops.h"

static const char *const weight_names[] = {"weight_ih", "weight_hh", "bias_ih", "bias_hh", "weight_hr"};

/* The base adds its parameters in PyTorch's order. */
static bool infer_recurrent(struct block_call *call)
{
    if (!block_run_base(call))
        return false;
    size_t count, directions = attr_bool(&call->written, "bidirectional") ? 2 : 1;
    struct parameter *parameters = block_parameters(call, &count);
    size_t each = count / directions / (size_t)attr_int(&call->written, "num_layers");
    bool has_biases = attr_bool(&call->written, "bias");
    for (size_t i = 0; i < count; i++) {
        size_t place = i % each, run = i / each;
        parameters[i].name = rule_format(call->rule, "%s_l%z%s", weight_names[place < 2 || has_biases ? place : 4],
                                         run / directions, run % directions ? "_reverse" : "");
    }
    return true;
}

/* The row's `variant` is the number of gates. */
static bool infer_cell(struct block_call *call)
{
    const struct tensor *x = call->x;
    struct recurrent_sizes sizes = {dim_of(1), x->rank == 2 ? x->dims[0] : dim_of(1),
                                    .state = block_count(call, "hidden_size"), .directions = 1,
                                    .gates = call->type->variant};
    if (!block_declared_size(call, "input_size", x, -1, &sizes.features))
        return false;
    struct tensor *outputs = block_new_outputs(call, sizes.gates == LSTM_GATES ? 2 : 1);
    for (size_t i = 0; i < call->outputs.count; i++) {
        shape_replace_axis(call->rule, x, -1, sizes.state, &outputs[i]);
        if (!require_shape(call->rule, block_input(call, 1 + i), outputs[i].dims, outputs[i].rank))
            return false;
    }
    dim rows = dim_mul_int(call->scope, sizes.state, sizes.gates);
    block_add_weight(call, weight_names[0], DIMS(rows, sizes.features));
    block_add_weight(call, weight_names[1], DIMS(rows, sizes.state));
    for (int i = 2; i < 4 && attr_bool(&call->options, "bias"); i++)
        block_add_weight(call, weight_names[i], DIMS(rows));
    add_recurrent_flops(call->rule, &sizes);
    return true;
}

#define NONLINEARITY ROW("nonlinearity", ATTR_STRING, DEFAULT_WORD("tanh"), .choices = "tanh|relu")
#define LAYER_OPTIONS                                                                                                  \
    SIZE_CHECK("input_size"), COUNT_MEANING("hidden_size", "state_size"),                                              \
        ROW("num_layers", ATTR_INT, AT_LEAST(1), DEFAULT(1)),                                                          \
        ROW("bias", ATTR_BOOL, DEFAULT_BOOL(true), .means = "has_biases"), FLAG("batch_first", false),                 \
        INERT_REAL("dropout", 0), FLAG("bidirectional", false), FACTORY_OPTIONS
#define STEPS ROW("input", TYPES_FLOAT, PORT_SAME, RANKS(2, 3))
#define STATE(name) ROW(name, TYPES_FLOAT, PORT_OPTIONAL | PORT_SAME | PORT_ANY_RANK)
#define LAYER(name, own, states, ...)                                                                                  \
    ROW(name, infer_recurrent, "`[T, N, F]` or `[T, F]` gives the output at every step, then " states,                 \
        "for layer `k`: `weight_ih_lk`, `weight_hh_lk`, `bias_ih_lk`, `bias_hh_lk`, and each with `_reverse`",         \
        .base = (own), FIXED({"return_state", DEFAULT_BOOL(true)}), __VA_ARGS__)
#define CELL_OPTIONS SIZE_CHECK("input_size"), COUNT_OPTION("hidden_size"), FLAG("bias", true), FACTORY_OPTIONS
#define STEP ROW("input", TYPES_FLOAT, PORT_SAME, RANKS(1, 2))
#define CELL(name, gates, states, ...)                                                                                 \
    ROW(name, infer_cell, "One step: `[N, F]` or `[F]` gives " states,                                                 \
        "`weight_ih`, `weight_hh`, `bias_ih`, `bias_hh`", .variant = (gates), .multiplies = true, __VA_ARGS__,         \
        .record = nn_record_cell)

static const struct block_type types[] = {
    LAYER("nn.RNN", "rnn", "`h_n`", INPUTS(STEPS, STATE("h_0")), ATTRS(LAYER_OPTIONS, NONLINEARITY)),
    LAYER("nn.GRU", "gru", "`h_n`", INPUTS(STEPS, STATE("h_0")), ATTRS(LAYER_OPTIONS)),
    LAYER("nn.LSTM", "lstm", "`h_n` and `c_n`", INPUTS(STEPS, STATE("h_0"), STATE("c_0")),
          ATTRS(LAYER_OPTIONS, {"proj_size", ATTR_INT, AT_LEAST(0), DEFAULT(0), .means = "projection_size"})),
    CELL("nn.RNNCell", RNN_GATES, "the next `h`", INPUTS(STEP, STATE("h")), ATTRS(CELL_OPTIONS, NONLINEARITY)),
    CELL("nn.GRUCell", GRU_GATES, "the next `h`", INPUTS(STEP, STATE("h")), ATTRS(CELL_OPTIONS)),
    CELL("nn.LSTMCell", LSTM_GATES, "the next `h` and `c`", INPUTS(STEP, STATE("h"), STATE("c")), ATTRS(CELL_OPTIONS)),
    {0},
};

const struct block_family torch_recurrent_blocks = {"torch.nn: recurrent layers", types, DIALECT_TORCH};
