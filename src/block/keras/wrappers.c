/* Layers that hold other layers. A plain layer runs as part of its wrapper's step, as Keras lists it; only a whole
 * model inside a TimeDistributed has steps of its own. */
#include "block/checks.h"
#include "block/keras/keras.h"
#include "block/visit.h"
#include "shape/arrange.h"
#include "shape/reshape.h"

/* The pointer from the step to the options of a layer that it wraps. */
static const char *options_pointer(struct block_call *call, const struct block *layer)
{
    struct buffer pointer = {.arena = call->arena};
    const char *field = layer->location.field, *last_word = strrchr(field, '/');
    buffer_printf(&pointer, "%s/%s", call->block->options_at ? call->block->options_at : "",
                  last_word ? last_word + 1 : field);
    if (layer->location.index != NO_INDEX)
        buffer_printf(&pointer, "/%u", layer->location.index);
    buffer_printf(&pointer, "%s", layer->options_at ? layer->options_at : "");
    return pointer.bytes;
}

bool keras_open_wrapped(struct block_call *call, const struct block *layer, struct block_call *inner)
{
    struct block *located = arena_copy(call->arena, layer, sizeof *layer);
    located->options_at = options_pointer(call, layer);
    guard_spend(call->arena->guard, 16 + layer->written_option_count);
    *inner = *call;
    inner->block = located;
    inner->type = layer->type;
    inner->options = (struct attrs){layer->options, layer->option_count, NULL, call->rule};
    inner->written = (struct attrs){layer->written_options, layer->written_option_count, NULL, call->rule};
    inner->outputs = (struct tensor_list){0};
    inner->made = NULL;
    if (layer->type) {
        inner->options.defs = layer->type->attrs;
        inner->written.defs = layer->written_type->attrs;
    }
    call->was_trainable = visit_of(call->walk, call->step)->trainable;
    if (layer->type && !block_is_leaf(layer))
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "it takes a layer, not a %t", layer->type_name);
    return check_block(inner) || keras_close_wrapped(call, inner, false);
}

bool keras_close_wrapped(struct block_call *call, const struct block_call *inner, bool inferred)
{
    struct fault *fault = &call->rule->fault;
    visit_of(call->walk, call->step)->trainable = call->was_trainable;
    if (inferred)
        return true;
    if (fault->option.length && !call->step->hidden) {
        struct buffer field = {.arena = call->arena};
        buffer_printf(&field, "%s/", inner->block->options_at);
        buffer_add_pointer_key(&field, fault->option);
        fault->field = buffer_text(&field);
    }
    fault->option = (struct text){0};
    fault->message = rule_format(call->rule, "%t (in its %t)", fault->message, inner->block->type_name);
    return false;
}

/* `part`, unless it is NULL, starts the names of the layer's parameters. */
static bool run_wrapped(struct block_call *call, const struct block *layer, const char *part, struct tensor_list inputs,
                        struct tensor_list *outputs)
{
    struct block_call inner;
    if (!keras_open_wrapped(call, layer, &inner))
        return false;
    inner.inputs = inputs;
    if (part)
        block_enter_part(&inner, part, -1);
    inner.wrapped[0] = inner.wrapped[1] = NULL;
    size_t earlier = call->walk->parameters.count;
    bool inferred = block_run_rule(&inner);
    *outputs = inner.outputs;
    inner.untaken.count = call->walk->parameters.count - earlier;
    if (block_tape(call))
        call->wrapped[call->wrapped[0] != NULL] = arena_copy(call->arena, &inner, sizeof inner);
    return keras_close_wrapped(call, &inner, inferred) &&
           (outputs->count || rule_fail(call->rule, FAULT_ARITY, "its %t returns nothing", layer->type_name));
}

static void adopt(struct tensor *out, const struct tensor *source)
{
    tensor_share_shape(out, source);
    out->dtype = source->dtype;
}

static bool require_one_layer(struct block_call *call, uint32_t most)
{
    return (call->block->child_count >= 1 && call->block->child_count <= most) ||
           rule_fail(call->rule, FAULT_ATTRIBUTE, "layer must be one block");
}

static bool run_model(struct block_call *call, struct tensor_list inputs, struct tensor_list *outputs)
{
    struct step *child = tree_child(call->walk, call->step, 0);
    tree_visit(call->walk, child, inputs);
    *outputs = child->outputs;
    return call_absorb(call, child);
}

/* A model's steps are recorded before its wrapper's, so their inputs must be on the tape by then. */
static void record_frames(struct block_call *call, const struct tensor *input, const struct tensor *frames)
{
    struct tape *tape = block_tape(call);
    if (!tape || !tape_begin_step(tape, call->step))
        return;
    tape_return(tape, input, frames);
    tape_end_step(tape);
}

/* The layer sees the steps as part of the batch. */
static bool infer_time_distributed(struct block_call *call)
{
    const struct tensor *x = call->x;
    bool is_model = call->block->copies;
    struct tensor_list outputs, inputs = {NULL, call->inputs.count};
    const struct tensor **items = ARENA_ARRAY(call->arena, const struct tensor *, inputs.count);
    if (!require_one_layer(call, 1))
        return false;
    for (size_t i = 0; i < inputs.count; i++) {
        const struct tensor *input = call->inputs.items[i];
        struct tensor *frames = ARENA_NEW(call->arena, struct tensor);
        *frames = (struct tensor){rule_format(call->rule, "the steps of %t", input->name), .rank = RANK_UNKNOWN,
                                  .dtype = input->dtype};
        if (input->rank != RANK_UNKNOWN) {
            shape_merge_axes(call->rule, input, 0, 2, frames);
            frames->contents = CONTENTS_NONE;
        }
        /* It is no output of this step, so a trail ends at it, as at an input. */
        if (is_model) {
            analysis_add_value(call->walk->analysis, frames, NULL, NULL);
            record_frames(call, input, frames);
        }
        items[i] = frames;
    }
    inputs.items = items;
    if (!(is_model ? run_model(call, inputs, &outputs)
                   : run_wrapped(call, call->block->children, NULL, inputs, &outputs)))
        return false;
    struct tensor *made = block_new_outputs(call, outputs.count);
    for (size_t i = 0; i < outputs.count; i++) {
        made[i].dtype = outputs.items[i]->dtype;
        if (x->rank == RANK_UNKNOWN || outputs.items[i]->rank < 1)
            continue;
        shape_replace_axis(call->rule, outputs.items[i], 0, x->dims[1], &made[i]);
        shape_insert_axis(call->rule, &made[i], 0, x->dims[0], &made[i]);
    }
    return true;
}

/* The first half of the initial states go forwards, and the rest backwards. */
static struct tensor_list inputs_of_direction(struct block_call *call, bool backwards)
{
    size_t states = (call->inputs.count - 1) / 2;
    const struct tensor **inputs = ARENA_ARRAY(call->arena, const struct tensor *, 1 + states);
    inputs[0] = call->x;
    for (size_t i = 0; i < states; i++)
        inputs[1 + i] = call->inputs.items[1 + i + (backwards ? states : 0)];
    return (struct tensor_list){inputs, 1 + states};
}

static bool run_direction(struct block_call *call, bool backwards, struct tensor_list *outputs)
{
    const struct block *layer = &call->block->children[backwards ? call->block->child_count - 1 : 0];
    /* A wrapper in a wrapper would double the work at each level. */
    guard_spend(call->arena->guard, 64);
    return run_wrapped(call, layer, backwards ? "backward" : "forward", inputs_of_direction(call, backwards), outputs);
}

static bool infer_bidirectional(struct block_call *call)
{
    struct tensor_list forward, backward;
    if (call->inputs.count % 2 == 0)
        return rule_fail(call->rule, FAULT_ARITY, "gets %z initial states, but needs as many for each direction",
                         call->inputs.count - 1);
    if (!require_one_layer(call, 2) || !run_direction(call, false, &forward) || !run_direction(call, true, &backward))
        return false;
    bool merges = !keras_is_none(call, "merge_mode");
    const struct tensor *pair[] = {forward.items[0], backward.items[0]};
    struct tensor *out = block_new_outputs(call, forward.count + backward.count - merges), *next = out;
    adopt(next++, pair[0]);
    if (!merges)
        adopt(next++, pair[1]);
    for (size_t i = 1; i < forward.count; i++)
        adopt(next++, forward.items[i]);
    for (size_t i = 1; i < backward.count; i++)
        adopt(next++, backward.items[i]);
    if (merges && attr_choice(&call->options, "merge_mode") == 0)
        return shape_concat(call->rule, pair, 2, -1, out) && block_close_shape(call, out);
    return !merges || shape_broadcast(call->rule, pair, 2, out);
}

static bool infer_spectral_norm(struct block_call *call)
{
    size_t first, count;
    struct tensor_list outputs;
    block_parameters(call, &first);
    if (!require_one_layer(call, 1) || !run_wrapped(call, call->block->children, NULL, call->inputs, &outputs))
        return false;
    const struct parameter *parameters = block_parameters(call, &count);
    if (count > first && parameters[first].rank > 0) {
        call->dtype = parameters[first].dtype;
        dim columns = parameters[first].dims[parameters[first].rank - 1];
        block_add_parameter(call, text_of("vector_u"), DIMS(dim_of(1), columns), false);
    }
    adopt(block_new_outputs(call, 1), outputs.items[0]);
    return true;
}

/* The outputs are those of the one layer or model, reshaped. */
static void record_wrapper(struct block_call *call)
{
    struct block_call *inner = call->wrapped[0];
    if (inner)
        block_record_wrapped(call, inner, call->inputs);
    struct tensor_list results = inner ? inner->outputs : tree_child(call->walk, call->step, 0)->outputs;
    for (size_t i = 0; i < call->outputs.count && !tape_has_given_up(block_tape(call)); i++)
        tape_return(block_tape(call), results.items[i], &call->made[i]);
}

static void record_bidirectional(struct block_call *call)
{
    struct tape *tape = block_tape(call);
    for (int backwards = 0; backwards < 2; backwards++)
        block_record_wrapped(call, call->wrapped[backwards], inputs_of_direction(call, backwards));
    if (tape_has_given_up(tape))
        return;
    const struct tensor *pair[] = {call->wrapped[0]->outputs.items[0], call->wrapped[1]->outputs.items[0]};
    const struct tensor *next = call->made;
    if (keras_is_none(call, "merge_mode")) {
        tape_return(tape, pair[0], next++);
        tape_return(tape, pair[1], next++);
    } else {
        bool multiplies = text_is(attr_string(&call->options, "merge_mode"), "mul");
        tape_call(tape, multiplies ? LIKE_MUL : KEEPS_NOTHING, (struct tensor_list){pair, 2}, TENSORS(next));
        next++;
    }
    for (int backwards = 0; backwards < 2; backwards++)
        for (size_t i = 1; i < call->wrapped[backwards]->outputs.count; i++)
            tape_return(tape, call->wrapped[backwards]->outputs.items[i], next++);
}

#define WRAPS(...)                                                                                                     \
    .form = FORM_WRAPPER, ATTRS(ROW("layer", ATTR_BLOCK, .required = true), __VA_ARGS__, UNUSED("dtype", ATTR_STRING))
#define CHAIN ROW("layers", ATTR_BLOCKS, .required = true, .means = "children", .aliases = "children")

static const struct block_type types[] = {
    {"keras.Sequential", NULL, "Feeds each of `layers` the output of the one before", .base = "sequential",
     .aliases = "Pipeline", ATTRS(CHAIN)},
    {"keras.TimeDistributed", infer_time_distributed, "Applies `layer` to each step of `[N, T, ...]`",
     "those of `layer`", INPUTS({"inputs", 0, PORT_VARIADIC | PORT_ANY_RANK, RANKS(3, MAX_RANK)}),
     WRAPS(UNUSED("input_shape", ATTR_INTS)), .record = record_wrapper},
    {"keras.Bidirectional", infer_bidirectional,
     "Runs a recurrent `layer` both ways and merges the results; a `merge_mode` of null returns both",
     "those of `layer`, after `forward_` and `backward_`",
     INPUTS({"inputs", 0, PORT_ANY_RANK}, {"initial_state", 0, PORT_OPTIONAL | PORT_VARIADIC | PORT_ANY_RANK}),
     WRAPS({"backward_layer", ATTR_BLOCK, .otherwise = "a copy of layer"},
           {"merge_mode", ATTR_STRING, DEFAULT_WORD("concat"), .choices = "concat|sum|mul|ave"},
           UNUSED("input_shape", ATTR_INTS)),
     .record = record_bidirectional},
    {"keras.SpectralNormalization", infer_spectral_norm, "Runs `layer` with its kernel normalised",
     "those of `layer`, and the frozen `vector_u`", INPUTS({"inputs", 0, PORT_ANY_RANK}),
     WRAPS(UNUSED("power_iterations", ATTR_INT)), .record = record_wrapper},
    {0},
};

const struct block_family keras_wrapper_blocks = {"Keras: wrappers", types, DIALECT_KERAS};
