#include "block/layer_memory.h"
#include "shape/flops.h"

/* `width` is that of the hidden state, which a projection makes narrower than the cell's. */
static void add_layer(struct block_call *call, const struct recurrent_sizes *sizes, dim width, int64_t layer)
{
    dim gates = dim_mul_int(call->scope, sizes->state, sizes->gates);
    bool biases = attr_bool(&call->options, "has_biases"), projects = !dim_same(width, sizes->state);
    for (int direction = 0; direction < sizes->directions; direction++) {
        struct text outer = block_enter_part(call, direction ? "r_" : "l_", layer);
        block_add_weight(call, "i2h_weight", DIMS(gates, sizes->features));
        block_add_weight(call, "h2h_weight", DIMS(gates, width));
        if (biases) {
            block_add_weight(call, "i2h_bias", DIMS(gates));
            block_add_weight(call, "h2h_bias", DIMS(gates));
        }
        if (projects)
            block_add_weight(call, "projection_weight", DIMS(width, sizes->state));
        call->prefix = outer;
    }
    if (!projects) {
        add_recurrent_flops(call->rule, sizes);
        return;
    }
    dim columns = dim_add(call->scope,
                          dim_mul_int(call->scope, dim_add(call->scope, sizes->features, width), sizes->gates), width);
    rule_add_flops(call->rule,
                   DIMS(dim_of((int64_t)2 * sizes->directions), sizes->steps, sizes->batch, sizes->state, columns));
}

/* `shape` is what input `index` must have, if it is given. `batch_axis` is x's, or -1. */
static bool check_state(struct block_call *call, size_t index, const struct tensor *shape, int batch_axis,
                        const char *width_option)
{
    struct rule *rule = call->rule;
    const struct tensor *given = block_input(call, index);
    int last = shape->rank - 1;
    if (!given || given->rank == RANK_UNKNOWN)
        return true;
    return (require_rank(rule, given, shape->rank) &&
            require_size(rule, given, 0, shape->dims[0], "(num_layers times the directions)") &&
            (batch_axis < 0 || require_same_size(rule, call->x, batch_axis, given, 1)) &&
            (require_size(rule, given, last, shape->dims[last], "") || block_blame(call, width_option))) ||
           need_shape(rule, given, shape->dims, shape->rank) || need_doubt(rule, -5);
}

/* A dialect's row may let a sequence `[T, F]` through, which has no batch axis. */
static bool infer_recurrent(struct block_call *call)
{
    const struct attrs *options = &call->options;
    const struct tensor *x = call->x;
    int batch_axis = x->rank == 2 ? -1 : attr_bool(options, "batch_first") ? 0 : 1, step_axis = batch_axis == 0;
    struct recurrent_sizes sizes = {.steps = x->dims[step_axis],
                                    .batch = batch_axis < 0 ? dim_of(1) : x->dims[batch_axis],
                                    .state = block_count(call, "state_size"),
                                    .directions = attr_bool(options, "bidirectional") ? 2 : 1,
                                    .gates = call->type->variant};
    int64_t layers = attr_int(options, "num_layers"), projection = attr_int(options, "projection_size");
    if (projection >= sizes.state.offset)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "%O is %L, but must be below %O (%D)", "projection_size",
                         projection, "state_size", sizes.state);
    if (!block_declared_size(call, "input_size", x, -1, &sizes.features))
        return false;

    const dim widths[] = {projection ? dim_of(projection) : sizes.state, sizes.state};
    size_t state_count = sizes.gates == LSTM_GATES ? 2 : 1,
           returned = attr_bool(options, "return_state") ? state_count : 0;
    struct tensor *outputs = block_new_outputs(call, 1 + returned);
    for (size_t i = 0; i < state_count; i++) {
        dim dims[] = {dim_of(layers * sizes.directions), batch_axis < 0 ? widths[i] : sizes.batch, widths[i]};
        if (!check_state(call, 1 + i, &(struct tensor){.dims = dims, .rank = x->rank}, batch_axis,
                         projection && !i ? "projection_size" : "state_size"))
            return false;
        if (returned)
            tensor_set_shape(call->arena, &outputs[1 + i], dims, x->rank);
    }
    dim width = dim_mul_int(call->scope, widths[0], sizes.directions);
    for (int64_t layer = 0; layer < layers; layer++, sizes.features = width)
        add_layer(call, &sizes, widths[0], layer);
    if (attr_bool(options, "return_sequences"))
        shape_replace_axis(call->rule, x, -1, width, outputs);
    else
        tensor_set_shape(call->arena, outputs, DIMS(sizes.batch, width));
    return true;
}

static void record_recurrent(struct block_call *call)
{
    const struct tensor *x = call->x;
    int64_t layers = attr_int(&call->options, "num_layers");
    struct recurrent_sizes sizes = {
        x->dims[0], x->rank == 3 ? x->dims[1] : dim_of(1), .state = block_count(call, "state_size"),
        .directions = attr_bool(&call->options, "bidirectional") ? 2 : 1, .gates = call->type->variant};
    size_t each = call->untaken.count / (size_t)layers;
    for (int64_t layer = 0; layer < layers; layer++) {
        x = tape_dropout(block_tape(call), x, layer && block_drops(call, "dropout|drop_rate", false));
        x = block_record_cells(call, x, &sizes, tensor_dim(call->made, -1), each);
    }
    block_return_steps(call, x, attr_bool(&call->options, "return_sequences"));
}

#define OPTIONS                                                                                                        \
    ALIASED_COUNT("state_size", "hidden_size|units"), ROW("num_layers", ATTR_INT, AT_LEAST(1), DEFAULT(1)),            \
        ROW("bidirectional", ATTR_BOOL, DEFAULT_BOOL(false)), BATCH_FIRST_OPTION,                                      \
        ROW("has_biases", ATTR_BOOL, DEFAULT_BOOL(true), .aliases = "bias|use_bias"),                                  \
        ROW("return_state", ATTR_BOOL, DEFAULT_BOOL(false)), ROW("return_sequences", ATTR_BOOL, DEFAULT_BOOL(true)),   \
        ROW("input_size", ATTR_INT, AT_LEAST(1))

static const struct attr_def plain[] = {OPTIONS, {0}};
static const struct attr_def lstm[] = {
    OPTIONS, {"projection_size", ATTR_INT, AT_LEAST(0), DEFAULT(0), .aliases = "proj_size"}, {0}};

#define STATE(name) ROW(name, TYPES_FLOAT, PORT_OPTIONAL | PORT_SAME, RANKS(3, 3))
#define RECURRENT(name, options, gates, summary, rows, ...)                                                            \
    ROW(name, infer_recurrent, summary ": `[N, T, F]` becomes `[N, T, directions * H]`, where `H` is `state_size`",    \
        "for layer `k`: `l_k_i2h_weight [" rows ", F]`, `l_k_h2h_weight [" rows ", H]`, `l_k_i2h_bias` and "           \
        "`l_k_h2h_bias [" rows "]`; `r_k_...` in reverse",                                                             \
        INPUTS({"x", TYPES_FLOAT, PORT_SAME, RANKS(3, 3)}, __VA_ARGS__), options, gates, .multiplies = true,           \
        .depth_option = "num_layers", .nodes_per_layer = 4, .record = record_recurrent)

static const struct block_type types[] = {
    RECURRENT("rnn", plain, RNN_GATES, "Plain recurrent layers", "H", STATE("h")),
    RECURRENT("gru", plain, GRU_GATES, "Gated recurrent units", "3 * H", STATE("h")),
    RECURRENT("lstm", lstm, LSTM_GATES, "Long short-term memory", "4 * H", STATE("h"), STATE("c")),
    {0},
};

const struct block_family recurrent_blocks = {"Recurrent layers", types};
