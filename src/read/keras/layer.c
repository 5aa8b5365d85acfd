/* From a spec to a block of the Keras dialect. */
#include "read/keras/calls.h"

struct place keras_layers(const struct place *config)
{
    return json_is_array(config->value) ? *config : keras_member(config, "layers");
}

struct location keras_location(const struct place *layers, size_t index)
{
    const struct place *holder = layers->parent;
    bool is_config = !strcmp(layers->key, "config"), is_in_config = holder->key && !strcmp(holder->key, "config");
    return (struct location){is_config ? "config" : is_in_config ? "config/layers" : "layers", (uint32_t)index};
}

/* A class of the user's own may have the name of one of Keras's. */
static bool is_built_in(const json_t *spec)
{
    struct text module = keras_string(json_object_get(spec, "module"));
    if (!module.length)
        return !json_is_string(json_object_get(spec, "registered_name"));
    return choice_index("keras|tf_keras|tensorflow", text_split(&module, '.')) >= 0;
}

bool keras_is_model(const json_t *spec)
{
    const json_t *config = json_object_get(spec, "config");
    /* A subclass of Model that was built from inputs and outputs is saved as a Functional one is. */
    return json_object_get(config, "input_layers") || keras_is(spec, "Sequential") || keras_is(spec, "Functional") ||
           keras_is(spec, "Pipeline");
}

struct text keras_layer_name(const json_t *spec)
{
    struct text name = keras_string(json_object_get(spec, "name"));
    return name.length ? name : keras_string(json_object_get(json_object_get(spec, "config"), "name"));
}

struct text keras_call_name(struct arena *arena, struct text layer, size_t call)
{
    guard_name(arena->guard, layer);
    if (!call)
        return (struct text){arena_copy(arena, layer.bytes, layer.length), layer.length};
    struct buffer name = {.arena = arena};
    buffer_add(&name, layer);
    buffer_printf(&name, "@%zu", call + 1);
    return buffer_text(&name);
}

void keras_start_shared(struct arena *arena, struct text of, struct location location, struct block *block)
{
    struct attr option = {text_of("of"), {.string = of, .kind = VALUE_STRING}};
    block_start(block, text_of("shared"), location);
    block_set_options(block, arena_copy(arena, &option, sizeof option), 1);
}

static struct attr frozen_option(void)
{
    return (struct attr){text_of("trainable"), {.integer = false, .kind = VALUE_BOOL}};
}

static bool is_frozen(const struct place *config)
{
    return json_is_false(json_object_get(config->value, "trainable"));
}

static void read_sequential(struct keras_reader *reader, const struct place *config, struct block *block)
{
    struct place list = keras_layers(config);
    struct names seen = {.arena = reader->arena}; /* to the number of calls so far */
    if (!json_is_array(list.value))
        place_refuse_type(&list, "a list of layers");
    size_t skipped = keras_is(json_array_get(list.value, 0), "InputLayer"), count = place_length(&list) - skipped;
    place_count_nodes(&list, count);
    struct block *children = block_add_children(reader->arena, block, count, false);
    for (size_t i = 0; i < count; i++) {
        struct place spec = place_item(&list, i + skipped);
        struct location location = keras_location(&list, i + skipped);
        struct text name = keras_layer_name(spec.value);
        uint32_t *calls = names_entry(&seen, name);
        uint32_t call = *calls = *calls == NAME_ABSENT || !name.length ? 0 : *calls + 1;
        if (call)
            keras_start_shared(reader->arena, keras_call_name(reader->arena, name, 0), location, &children[i]);
        else
            keras_read_layer(reader, &spec, NULL, location, &children[i]);
        children[i].name = keras_call_name(reader->arena, name, call);
    }
}

void keras_read_model(struct keras_reader *reader, const struct place *config, struct location location,
                      struct block *block)
{
    bool is_functional = json_object_get(config->value, "input_layers");
    struct attr *options = ARENA_ARRAY(reader->arena, struct attr, 4);
    size_t count = 0;
    block_start(block, text_of(is_functional ? "graph" : "sequential"), location);
    block->type_name = text_of(is_functional ? "Functional" : "Sequential");
    block->has_foreign_names = true;
    if (is_frozen(config) && (is_functional || !reader->is_keras3))
        options[count++] = frozen_option();
    place_enter(config);
    if (is_functional) {
        keras_read_functional(reader, config, options, count, block);
    } else {
        options[count++] = (struct attr){text_of("children"), {.kind = VALUE_LIST}};
        block_set_options(block, options, count);
        read_sequential(reader, config, block);
    }
    place_leave(config);
}

/* Keras computes it with code, which is never run. */
static bool declares_shape(const struct place *config)
{
    struct place shape = keras_member(config, "output_shape");
    struct text kind = keras_string(json_object_get(config->value, "output_shape_type"));
    return json_is_array(shape.value) && (!kind.length || text_is(kind, "raw"));
}

/* NULL for a class that nothing is known of. */
static const struct block_type *type_of(const struct place *spec, const struct place *config, struct text class_name)
{
    bool is_application = choice_index("LayerScale|CustomScaleLayer", class_name) >= 0;
    const struct block_type *type = NULL;
    if (is_built_in(spec->value) && !keras_is_op(spec->value) && !memchr(class_name.bytes, '.', class_name.length))
        type = block_type_in_dialect(DIALECT_KERAS, class_name);
    if (is_application && !json_object_get(config->value, class_name.bytes[0] == 'L' ? "projection_dim" : "scale"))
        type = NULL;
    if (type && !text_is(class_name, "Lambda"))
        return type;
    return declares_shape(config) ? block_type_in_dialect(DIALECT_KERAS, text_of(type ? "Lambda" : "Layer")) : NULL;
}

static struct text policy_name(const struct place *policy)
{
    const json_t *config = json_object_get(policy->value, "config");
    struct text mode = keras_string(json_object_get(config, "mode"));
    struct buffer name = {.arena = policy->document->arena};
    buffer_add(&name, mode);
    buffer_add_string(&name, mode.length ? "_from_" : "");
    buffer_add(&name, keras_string(json_object_get(config, mode.length ? "source_name" : "name")));
    return buffer_text(&name);
}

static struct attr_value option_value(const struct attr_def *def, const struct place *place)
{
    if (def->type == ATTR_BLOCK || def->type == ATTR_BLOCKS)
        return (struct attr_value){.kind = place_given(place) ? VALUE_LIST : VALUE_NULL};
    if (!json_is_object(place->value) || def->type != ATTR_STRING || def->choices)
        return keras_value(place);
    /* A policy, or a function of the user's, which goes by its kind. */
    struct text word = strcmp(def->name, "dtype") ? text_of("function") : policy_name(place);
    return (struct attr_value){.string = word, .kind = word.length ? VALUE_STRING : VALUE_NULL};
}

/* Of the options that rows ignore. The activation "glu" changes a shape too. */
static bool bears_on_memory(const struct attr_def *def)
{
    static const char *const names[] = {"activation", "rate", "dropout", "max_value", "negative_slope", "threshold"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (def->name[0] == names[i][0] && strcmp(def->name, names[i]) == 0)
            return true;
    return false;
}

/* Only what the row reads is taken: a config also holds whatever its version of Keras has added. */
static void read_options(struct keras_reader *reader, const struct place *config, const struct place *keywords,
                         struct block *block)
{
    const struct attr_def *defs = block->written_type->attrs;
    LIST(struct attr) options = {0};
    for (const struct attr_def *def = defs; def && def->name; def++) {
        if (def->ignored && !bears_on_memory(def))
            continue;
        struct place place = keras_member(config, def->name);
        if (keywords && json_object_get(keywords->value, def->name))
            place = keras_member(keywords, def->name);
        if (!place.value && !strcmp(def->name, "reset_after"))
            place.value = json_false(); /* as it was before there was a choice */
        if (place.value)
            *LIST_PUSH(reader->arena, options) = (struct attr){text_of(def->name), option_value(def, &place)};
    }
    for (const struct attr_def *def = common_block_options; def->name; def++) {
        if (!bears_on_memory(def) || attr_def_named(defs, text_of(def->name), OPSET_NEWEST))
            continue;
        struct place place = keras_member(config, def->name);
        if (place.value)
            *LIST_PUSH(reader->arena, options) = (struct attr){text_of(def->name), option_value(def, &place)};
    }
    /* In Keras 3 only the flag of the innermost layer counts. */
    if (is_frozen(config) && !(reader->is_keras3 && block->type->form == FORM_WRAPPER))
        *LIST_PUSH(reader->arena, options) = frozen_option();
    block->options_at = "/config";
    block_set_options(block, options.items, options.count);
}

static void read_wrapped_layers(struct keras_reader *reader, const struct place *config, struct block *block)
{
    LIST(struct block) layers = {0};
    place_enter(config);
    for (const struct attr_def *def = block->written_type->attrs; def->name; def++) {
        struct place held = keras_member(config, def->name);
        if ((def->type != ATTR_BLOCK && def->type != ATTR_BLOCKS) || !place_given(&held))
            continue;
        struct buffer field = {.arena = reader->arena};
        buffer_printf(&field, "config/%s", def->name);
        size_t count = json_is_array(held.value) ? json_array_size(held.value) : 1;
        place_count_nodes(&held, count);
        for (size_t i = 0; i < count; i++) {
            struct place spec = json_is_array(held.value) ? place_item(&held, i) : held;
            struct block layer = {0};
            keras_read_layer(reader, &spec, NULL, (struct location){field.bytes, spec.key ? NO_INDEX : (uint32_t)i},
                             &layer);
            layer.name = keras_call_name(reader->arena, keras_layer_name(spec.value), 0);
            *LIST_PUSH(reader->arena, layers) = layer;
        }
    }
    place_leave(config);
    struct block *children = block_add_children(reader->arena, block, layers.count, false);
    for (size_t i = 0; i < layers.count; i++)
        children[i] = layers.items[i];
    block->has_foreign_names = true;
}

/* A layer that two nested models hold is saved in full in each, under one id. */
static bool came_before(struct keras_reader *reader, const json_t *spec)
{
    const json_t *id = json_object_get(spec, "shared_object_id");
    if (!json_is_integer(id))
        return false;
    struct buffer key = {.arena = reader->arena};
    buffer_add_int(&key, json_integer_value(id));
    uint32_t *seen = names_entry(&reader->shared_objects, buffer_text(&key));
    bool found = *seen != NAME_ABSENT;
    *seen = 0;
    return found;
}

static void read_class(struct keras_reader *reader, const struct place *spec, const struct place *keywords,
                       struct location location, struct block *block)
{
    struct place class_name = keras_member(spec, "class_name"), config = keras_member(spec, "config");
    struct text name = place_name(&class_name);
    if (keras_is_model(spec->value)) {
        keras_read_model(reader, &config, location, block);
        block->type_name = name;
        return;
    }
    if (keras_is_op(spec->value))
        name = keras_call_name(reader->arena, keras_op_name(spec->value), 0);
    block_start_typed(block, type_of(spec, &config, name), name, location);
    if (!block->type) {
        block->advice = keras_is_op(spec->value)
                            ? "this op has no rule; put it in a Lambda with an output_shape"
                            : "its code is never run; give its config an output_shape, which leaves out the batch";
        return;
    }
    read_options(reader, &config, keywords, block);
    if (block->type->form == FORM_WRAPPER)
        read_wrapped_layers(reader, &config, block);
}

void keras_read_layer(struct keras_reader *reader, const struct place *spec, const struct place *keywords,
                      struct location location, struct block *block)
{
    if (!json_is_object(spec->value))
        place_refuse_type(spec, "a layer: an object with a `class_name` and a `config`");
    bool was_in_shared_object = reader->in_shared_object;
    block->borrows_parameters = reader->in_shared_object |= came_before(reader, spec->value);
    read_class(reader, spec, keywords, location, block);
    reader->in_shared_object = was_in_shared_object;
}
