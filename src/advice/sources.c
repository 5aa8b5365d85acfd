/* Finds the model's inputs and constants in the body, and edits them. */
#include "advice/sources.h"

#include "read/tensor_builder.h"

/* Inputs and constants are values in the order of their lists. */
static const struct tensor *find_by_id(const struct tensor *tensors, size_t count, uint32_t id)
{
    size_t index = count ? (size_t)id - tensors[0].id : 0;
    return id && index < count && tensors[index].id == id ? &tensors[index] : NULL;
}

const struct tensor *source_input(const struct advice *advice, const struct tensor *x)
{
    return find_by_id(advice->analysis->inputs, advice->analysis->input_count, x->id);
}

const struct tensor *source_constant(const struct advice *advice, const struct tensor *x)
{
    return find_by_id(advice->analysis->constants, advice->analysis->constant_count, x->id);
}

/* The tensor of that name, in a list of them or in an object from name to tensor. */
static struct spot named_entry(const struct spot *tensors, struct text name)
{
    for (size_t i = 0; tensors->kind == SPOT_LIST && i < spot_count(tensors); i++) {
        struct spot entry = spot_part(tensors, i), own = spot_field(&entry, "name");
        if (text_equal(spot_string(&own), name))
            return entry;
    }
    return spot_member(tensors, name);
}

/* The config that holds a Keras model's input shape: that of its InputLayer, or else of its first layer. */
static struct spot keras_input(struct advice *advice, const struct tensor *input)
{
    struct spot model = spot_at(&advice->body, analysis_step_pointer(advice->analysis, advice->analysis->steps)),
                config = spot_field(&model, "config");
    struct spot layers = config.kind == SPOT_LIST ? config : spot_field(config.kind ? &config : &model, "layers");
    for (size_t i = 0; advice->analysis->input_count > 1 && i < spot_count(&layers); i++) {
        struct spot layer = spot_part(&layers, i), own = spot_field(&layer, "config"), name = spot_field(&own, "name");
        if (text_equal(spot_string(&name), input->name))
            return own;
    }
    struct spot first = spot_part(&layers, 0);
    return first.kind ? spot_field(&first, "config") : config;
}

/* A constant or a parameter of the `graph` block around the error. */
static struct spot graph_block_tensor(struct advice *advice, const struct tensor *x)
{
    struct text name = analysis_value(advice->analysis, x)->tensor->name;
    for (const struct step *step = advice->error->step; step; step = step->parent) {
        size_t skipped = step->name.length + (step->name.length > 0);
        if (!step->block || !step->block->graph || step->hidden || name.length <= skipped ||
            !text_equal(step->name, (struct text){name.bytes, step->name.length}))
            continue;
        struct text own = {name.bytes + skipped, name.length - skipped};
        struct spot block = step_spot(advice, step);
        struct spot constants = spot_field(&block, "constants"), parameters = spot_field(&block, "parameters");
        struct spot constant = named_entry(&constants, own);
        return constant.kind ? constant : named_entry(&parameters, own);
    }
    return (struct spot){0};
}

struct spot source_spot(struct advice *advice, const struct tensor *x)
{
    struct analysis *analysis = advice->analysis;
    const struct tensor *input = source_input(advice, x), *constant = source_constant(advice, x);
    const struct step *step = producer_of(advice, x);
    if (input && input->implied)
        return keras_input(advice, input);
    if (input)
        return spot_at(&advice->body, analysis_pointer(analysis, "inputs", input, (size_t)(input - analysis->inputs)));
    if (constant)
        return spot_at(&advice->body,
                       analysis_pointer(analysis, "constants", constant, (size_t)(constant - analysis->constants)));
    if (!step)
        return x->id ? graph_block_tensor(advice, x) : (struct spot){0};
    if (!step_is_constant(step))
        return (struct spot){0};
    struct spot node = step_spot(advice, step), attrs = spot_field(&node, "attrs");
    return spot_part(&attrs, 0);
}

static bool is_overridden(const struct advice *advice, const struct tensor *input)
{
    return input && analysis_replaces_input(advice->analysis, (size_t)(input - advice->analysis->inputs));
}

/* A file that is asked about other sizes than its own is taken to have the right weights. */
static const struct tensor *file_source(const struct advice *advice, const struct tensor *x)
{
    const struct options *options = advice->analysis->options;
    const struct tensor *input = source_input(advice, x);
    return input || options->override_count || options->binding_count ? input : source_constant(advice, x);
}

bool is_source(struct advice *advice, const struct tensor *x)
{
    if (advice->is_onnx_file)
        return file_source(advice, x);
    struct spot spot = source_spot(advice, x);
    return spot.kind == SPOT_OBJECT || (spot.kind == SPOT_LIST && !producer_of(advice, x));
}

static void replace_source(struct advice *advice, struct candidate *candidate, const struct tensor *source,
                           const dim *dims, int rank, enum dtype dtype)
{
    candidate->source = source;
    candidate->is_hint_only = true;
    candidate->replacement = (struct tensor){.name = source->name, .dtype = dtype, .unresolved = true};
    dim *spelt = tensor_new_shape(advice->arena, &candidate->replacement, rank);
    for (int axis = 0; axis < rank; axis++)
        spelt[axis] = dim_depends_on_data(advice->scope, dims[axis])
                          ? dim_unknown()
                          : dim_from_spelling(advice->arena, rule_format(&advice->rule, "%D", dims[axis]));
}

static struct spot shape_of(const struct spot *tensor)
{
    static const char *const keys[] = {"batch_shape", "batch_input_shape"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (spot_field(tensor, keys[i]).kind == SPOT_LIST)
            return spot_field(tensor, keys[i]);
    return tensor->kind == SPOT_LIST ? *tensor : spot_field(tensor, "shape");
}

/* The axis of x that a size of the new shape comes from, or -1. Each is taken once. */
static int take_axis(const struct tensor *x, dim size, int axis, bool keeps_rank, uint64_t *taken)
{
    int found = keeps_rank && dim_same(x->dims[axis], size) ? axis : -1;
    for (int own = 0; found < 0 && own < x->rank; own++)
        if (!(*taken >> own & 1) && dim_same(x->dims[own], size))
            found = own;
    *taken |= found < 0 ? 0 : (uint64_t)1 << found;
    return found;
}

static struct text spell_shape(struct advice *advice, const struct spot *old, const struct tensor *x, const dim *dims,
                               int rank)
{
    struct buffer json = {.arena = advice->arena};
    uint64_t taken = 0;
    for (int axis = 0; rank == x->rank && axis < rank; axis++)
        taken |= (uint64_t)dim_same(x->dims[axis], dims[axis]) << axis;
    buffer_add_char(&json, '[');
    for (int axis = 0; axis < rank; axis++) {
        int own = spot_count(old) == (size_t)x->rank ? take_axis(x, dims[axis], axis, rank == x->rank, &taken) : -1;
        struct spot kept = own < 0 ? (struct spot){0} : spot_part(old, (size_t)own);
        buffer_add_string(&json, axis ? "," : "");
        buffer_add(&json, kept.kind ? spot_json(&kept) : json_of_size(advice, dims[axis]));
    }
    buffer_add_char(&json, ']');
    return buffer_text(&json);
}

/* Whether the elements of x, in their order, also fill the new shape: only axes of 1 come and go. */
static bool keeps_order(const struct tensor *x, const dim *dims, int rank)
{
    for (int own = 0, axis = 0;; own++, axis++) {
        while (own < x->rank && dim_is(x->dims[own], 1))
            own++;
        while (axis < rank && dim_is(dims[axis], 1))
            axis++;
        if (own == x->rank || axis == rank || !dim_same(x->dims[own], dims[axis]))
            return own == x->rank && axis == rank;
    }
}

void edit_shape(struct advice *advice, struct candidate *candidate, const struct tensor *x, const dim *dims, int rank)
{
    const struct tensor *input = source_input(advice, x);
    if (!is_source(advice, x) || x->kind != KIND_TENSOR || x->rank == RANK_UNKNOWN || rank > MAX_RANK) {
        candidate->is_withdrawn = true;
    } else if (advice->is_onnx_file || is_overridden(advice, input)) {
        /* Without its contents, such a tensor would pass every check. */
        candidate->is_withdrawn |= tensor_ints(x) != NULL;
        replace_source(advice, candidate, file_source(advice, x), dims, rank, x->dtype);
    } else {
        struct spot tensor = source_spot(advice, x), shape = shape_of(&tensor), value = spot_field(&tensor, "value");
        edit_set(advice, candidate, &shape, spell_shape(advice, &shape, x, dims, rank));
        if (value.kind && !keeps_order(x, dims, rank)) {
            candidate->is_withdrawn |= !dtype_in(x->dtype, TYPES_FLOAT);
            candidate->is_hint_only = true;
            edit_remove(advice, candidate, &value);
        }
    }
}

void edit_dtype(struct advice *advice, struct candidate *candidate, const struct tensor *x, enum dtype dtype)
{
    if (!is_source(advice, x) || x->kind != KIND_TENSOR) {
        candidate->is_withdrawn = true;
        return;
    }
    struct spot tensor = source_spot(advice, x);
    if (advice->is_onnx_file) {
        const struct tensor *source = file_source(advice, x);
        candidate->is_withdrawn |= source->rank == RANK_UNKNOWN || source->contents != CONTENTS_NONE;
        if (!candidate->is_withdrawn)
            replace_source(advice, candidate, source, source->dims, source->rank, dtype);
    } else if (tensor.kind == SPOT_LIST) {
        edit_set(advice, candidate, &tensor,
                 rule_format(&advice->rule, "{\"dtype\":\"%Y\",\"shape\":%t}", dtype, spot_json(&tensor)));
    } else {
        struct spot own = spot_field(&tensor, "dtype");
        edit_set(advice, candidate, &own, rule_format(&advice->rule, "\"%Y\"", dtype));
    }
}
