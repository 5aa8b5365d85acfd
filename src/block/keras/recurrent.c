/* Keras's recurrent layers. Each is a stack of cells, mostly of one, and a cell's states are `[N, units]`. */
#include "block/keras/keras.h"
#include "shape/flops.h"

struct stack {
    struct recurrent_sizes sizes; /* `features` is the width that the next cell gets */
    LIST(dim) states;             /* the width of each */
};

/* The rows of cells and of layers of one cell have its number of gates for their `variant`. */
static void add_cell(struct block_call *cell, struct stack *stack)
{
    struct recurrent_sizes *sizes = &stack->sizes;
    sizes->gates = cell->type->variant;
    sizes->state = block_count(cell, "units");
    dim width = dim_mul_int(cell->scope, sizes->state, sizes->gates);
    block_add_weight(cell, "kernel", DIMS(sizes->features, width));
    block_add_weight(cell, "recurrent_kernel", DIMS(sizes->state, width));
    bool has_two_biases = sizes->gates == GRU_GATES && attr_bool(&cell->options, "reset_after");
    const dim bias[] = {dim_of(2), width};
    if (attr_bool(&cell->options, "use_bias"))
        block_add_weight(cell, "bias", bias + !has_two_biases, 1 + has_two_biases);
    add_recurrent_flops(cell->rule, sizes);
    for (int i = 0; i < (sizes->gates == LSTM_GATES ? 2 : 1); i++)
        *LIST_PUSH(cell->arena, stack->states) = sizes->state;
    sizes->features = sizes->state;
}

static bool infer_cell(struct block_call *call);

static bool add_cells(struct block_call *call, struct stack *stack)
{
    const struct block *block = call->block;
    if (call->type->form != FORM_WRAPPER) {
        add_cell(call, stack);
        return true;
    }
    if (!block->child_count)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "it needs at least one cell");
    for (uint32_t i = 0; i < block->child_count; i++) {
        struct block_call cell;
        if (!keras_open_wrapped(call, &block->children[i], &cell))
            return false;
        if (cell.type->infer != infer_cell)
            return rule_fail(call->rule, FAULT_ATTRIBUTE, "%t is not a cell", cell.block->type_name);
        if (block->child_count > 1)
            block_enter_part(&cell, "cell", i);
        if (!keras_close_wrapped(call, &cell, add_cells(&cell, stack)))
            return false;
    }
    return true;
}

/* Checks the initial states, if there are any, and makes the outputs. The caller fills in the first. */
static bool return_states(struct block_call *call, const struct tensor *states, size_t count, bool returned)
{
    size_t given = call->inputs.count - 1;
    if (given && given != count)
        return rule_fail(call->rule, FAULT_ARITY, "gets %z initial states, but has %z", given, count);
    for (size_t i = 0; i < given; i++)
        if (!require_shape(call->rule, call->inputs.items[i + 1], states[i].dims, states[i].rank))
            return false;
    struct tensor *outputs = block_new_outputs(call, 1 + (returned ? count : 0));
    for (size_t i = 0; returned && i < count; i++)
        tensor_share_shape(&outputs[i + 1], &states[i]);
    return true;
}

static bool run_stack(struct block_call *call, struct stack *stack, bool returns_states)
{
    if (!add_cells(call, stack))
        return false;
    struct tensor *states = ARENA_ZEROED(call->arena, struct tensor, stack->states.count);
    for (size_t i = 0; i < stack->states.count; i++)
        tensor_set_shape(call->arena, &states[i], DIMS(stack->sizes.batch, stack->states.items[i]));
    if (!return_states(call, states, stack->states.count, returns_states))
        return false;
    tensor_set_shape(call->arena, call->made, DIMS(stack->sizes.batch, stack->sizes.features));
    return true;
}

static bool infer_cell(struct block_call *call)
{
    struct stack stack = {{dim_of(1), call->x->dims[0], call->x->dims[1], .directions = 1}};
    return run_stack(call, &stack, true);
}

static bool infer_recurrent(struct block_call *call)
{
    const struct tensor *x = call->x;
    int batch_axis = attr_bool(&call->options, "time_major");
    struct stack stack = {{x->dims[1 - batch_axis], x->dims[batch_axis], x->dims[2], .directions = 1}};
    if (!run_stack(call, &stack, attr_bool(&call->options, "return_state")))
        return false;
    if (attr_bool(&call->options, "return_sequences"))
        shape_replace_axis(call->rule, x, -1, stack.sizes.features, call->made);
    return true;
}

static bool infer_conv_lstm(struct block_call *call)
{
    const struct tensor *x = call->x;
    struct tensor frame = {x->name, .dtype = x->dtype}, gates = frame, state = frame;
    dim filters = block_count(call, "filters"), width = dim_mul_int(call->scope, filters, LSTM_GATES);
    dim earlier_flops = call->rule->flops;
    struct window window;
    tensor_set_shape(call->arena, &frame, x->dims + 1, x->rank - 1);
    shape_replace_axis(call->rule, &frame, 0, x->dims[0], &frame);
    call->rule->flops = dim_of(0);
    if (!keras_read_window(call, &frame, &window) || !keras_convolve(call, "kernel", &frame, &window, width, &gates))
        return false;
    shape_replace_axis(call->rule, &gates, window.channels_last ? -1 : 1, filters, &state);
    /* The state keeps its size from step to step. */
    struct window_axis steady[MAX_SPATIAL_RANK];
    for (int i = 0; i < window.rank; i++)
        steady[i] = (struct window_axis){window.axes[i].kernel, dim_of(1), dim_of(1)};
    window = (struct window){window.rank, steady, .same = true, .channels_last = window.channels_last};
    if (!keras_convolve(call, "recurrent_kernel", &state, &window, width, &gates))
        return false;
    dim step_flops = call->rule->flops;
    call->rule->flops = earlier_flops;
    rule_add_flops(call->rule, DIMS(step_flops, x->dims[1]));
    if (attr_bool(&call->options, "use_bias"))
        block_add_weight(call, "bias", &width, 1);
    if (!return_states(call, (struct tensor[]){state, state}, 2, attr_bool(&call->options, "return_state")))
        return false;
    tensor_share_shape(call->made, &state);
    if (attr_bool(&call->options, "return_sequences"))
        shape_insert_axis(call->rule, &state, 1, x->dims[1], call->made);
    return true;
}

#define WITH_STATES(rank)                                                                                              \
    INPUTS({"inputs", TYPES_FLOAT, RANKS(rank, rank)},                                                                 \
           {"initial_state", TYPES_FLOAT, PORT_OPTIONAL | PORT_VARIADIC | PORT_ANY_RANK}),                             \
        .multiplies = true
#define SEQUENCE_OPTIONS                                                                                               \
    FLAG("return_sequences", false), FLAG("return_state", false), UNUSED("go_backwards", ATTR_BOOL),                   \
        UNUSED("stateful", ATTR_BOOL), UNUSED("unroll", ATTR_BOOL), UNUSED("zero_output_for_mask", ATTR_BOOL)
#define GATE_OPTIONS                                                                                                   \
    BIASED_OPTIONS, WEIGHT_OPTIONS("kernel"), WEIGHT_OPTIONS("recurrent"),                                             \
        UNUSED("recurrent_activation", ATTR_STRING), UNUSED("dropout", ATTR_REAL),                                     \
        UNUSED("recurrent_dropout", ATTR_REAL), UNUSED("seed", ATTR_INT)
#define WEIGHTS(width) "`kernel [F, " width "]`, `recurrent_kernel [units, " width "]`, `bias`"
#define RECURRENT(name, gates, what, width, ...)                                                                       \
    ROW("keras." name, infer_recurrent,                                                                                \
        what ": `[N, T, F]` becomes `[N, units]`, or with `return_sequences` "                                         \
             "`[N, T, units]`",                                                                                        \
        WEIGHTS(width), WITH_STATES(3), .variant = (gates), .record = keras_record_recurrent,                          \
        LAYER(COUNT_OPTION("units"), SEQUENCE_OPTIONS, FLAG("time_major", false), __VA_ARGS__)),                       \
        ROW("keras." name "Cell", infer_cell, "One step of `" name "`, which returns its output and its states",       \
            WEIGHTS(width), WITH_STATES(2), .variant = (gates), .record = keras_record_recurrent,                      \
            LAYER(COUNT_OPTION("units"), __VA_ARGS__))
#define CONV_LSTM(n)                                                                                                   \
    ROW("keras.ConvLSTM" #n "D", infer_conv_lstm, "An LSTM over `[N, T, *sizes, C]` whose products are convolutions",  \
        "`kernel [*kernel_size, C, 4 * filters]`, `recurrent_kernel`, `bias`", WITH_STATES((n) + 3),                   \
        LAYER(COUNT_OPTION("filters"), WINDOW_OPTIONS("valid|same"), SEQUENCE_OPTIONS, GATE_OPTIONS,                   \
              UNUSED("unit_forget_bias", ATTR_BOOL)),                                                                  \
        .record = keras_record_conv_lstm)

static const struct block_type types[] = {
    RECURRENT("SimpleRNN", RNN_GATES, "A plain recurrent layer", "units", GATE_OPTIONS),
    RECURRENT("GRU", GRU_GATES, "Gated recurrent units", "3 * units", FLAG("reset_after", true), GATE_OPTIONS),
    RECURRENT("LSTM", LSTM_GATES, "Long short-term memory", "4 * units", GATE_OPTIONS,
              UNUSED("unit_forget_bias", ATTR_BOOL)),
    {"keras.RNN", infer_recurrent, "Runs `cell` over `[N, T, F]`", "those of `cell`", WITH_STATES(3),
     .form = FORM_WRAPPER, LAYER({"cell", ATTR_BLOCK, .required = true}, SEQUENCE_OPTIONS, FLAG("time_major", false)),
     .record = keras_record_recurrent},
    {"keras.StackedRNNCells", infer_cell, "A cell that runs `cells` in turn", "those of `cells`, after `cellK_`",
     WITH_STATES(2), .form = FORM_WRAPPER, LAYER({"cells", ATTR_BLOCKS, .required = true}),
     .record = keras_record_recurrent},
    CONV_LSTM(1),
    CONV_LSTM(2),
    CONV_LSTM(3),
    {0},
};

const struct block_family keras_recurrent_blocks = {"Keras: recurrent layers", types, DIALECT_KERAS};
