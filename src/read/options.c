/* The query string's pairs. */
#include "base/names.h"
#include "read/option_binding.h"
#include "read/option_memory.h"
#include "read/option_shape.h"
#include "read/read.h"
#include "read/tensor_builder.h"

struct options_reader {
    struct arena *arena;
    struct options options;
    LIST(struct binding) bindings;
    LIST(struct input_override) overrides;
    struct names bound, replaced;
};

/* The place of `word` among `choices`, which are joined by commas and spaces. */
static int choose(struct options_reader *reader, const char *noun, struct text word, const char *choices)
{
    struct suggestion suggestion = {.word = word};
    int index = 0;
    for (struct text rest = text_of(choices); rest.length; index++)
        if (text_equal(text_trim(text_split(&rest, ',')), word))
            return index;
    for (struct text rest = text_of(choices); rest.length;)
        suggestion_offer(&suggestion, text_trim(text_split(&rest, ',')));
    if (suggestion.best.length)
        guard_refuse(reader->arena->guard, SHAPED_UNREADABLE, "`%.*s` is not %s; did you mean `%.*s`?", TEXT_ARGS(word),
                     noun, TEXT_ARGS(suggestion.best));
    guard_refuse(reader->arena->guard, SHAPED_UNREADABLE, "`%.*s` is not %s; choose from %s", TEXT_ARGS(word), noun,
                 choices);
}

/* Splits at the last `separator`, since an exporter's names may hold any character. */
static bool split_last(struct text text, char separator, struct text *before, struct text *after)
{
    const char *found = text.length ? memrchr(text.bytes, separator, text.length) : NULL;
    if (!found)
        return false;
    size_t length = (size_t)(found - text.bytes);
    *before = text_trim((struct text){text.bytes, length});
    *after = text_trim((struct text){found + 1, text.length - length - 1});
    return before->length > 0;
}

static void read_bindings(struct options_reader *reader, struct text list)
{
    struct guard *guard = reader->arena->guard;
    while (list.length) {
        struct text pair = next_list_item(&list), size;
        struct binding binding = {0};
        if (!pair.length)
            continue;
        if (!split_last(pair, '=', &binding.name, &size))
            guard_refuse(guard, SHAPED_UNREADABLE, "bind: `%.*s` is not NAME=SIZE, as in bind=batch=8,seq=128",
                         TEXT_ARGS(pair));
        read_bound_sizes(reader->arena, size, &binding);
        uint32_t *earlier = names_entry(&reader->bound, binding.name);
        if (*earlier == NAME_ABSENT) {
            *earlier = (uint32_t)reader->bindings.count;
            *LIST_PUSH(reader->arena, reader->bindings) = binding;
        } else if (!bindings_agree(&reader->bindings.items[*earlier], &binding)) {
            guard_refuse(guard, SHAPED_UNREADABLE, "bind: `%.*s` is given two sizes", TEXT_ARGS(binding.name));
        }
    }
}

static void read_override(struct options_reader *reader, struct text value)
{
    struct guard *guard = reader->arena->guard;
    struct input_override override = {0};
    struct text list;
    if (!split_last(value, ':', &override.name, &list))
        guard_refuse(guard, SHAPED_UNREADABLE, "input: `%.*s` is not NAME:SIZES, as in input=pixels:batch,3,h,w",
                     TEXT_ARGS(value));
    uint32_t *earlier = names_entry(&reader->replaced, override.name);
    if (*earlier != NAME_ABSENT)
        guard_refuse(guard, SHAPED_UNREADABLE, "input: `%.*s` is given twice", TEXT_ARGS(override.name));
    *earlier = 0;
    read_option_shape(reader->arena, list, &override);
    *LIST_PUSH(reader->arena, reader->overrides) = override;
}

static void read_includes(struct options_reader *reader, struct text list)
{
    struct options *options = &reader->options;
    bool *const flags[] = {&options->values, &options->layout, &options->cost, &options->edges,
                           &options->memory.is_wanted};
    while (list.length) {
        struct text word = next_list_item(&list);
        if (word.length)
            *flags[choose(reader, "a value of `include`", word, "values, layout, cost, edges, memory")] = true;
    }
}

static void read_depth(struct options_reader *reader, struct text value)
{
    int64_t depth;
    if (!text_to_whole(value, &depth) || depth < 1)
        guard_refuse(reader->arena->guard, SHAPED_UNREADABLE, "depth: `%.*s` is not a whole number from 1 up",
                     TEXT_ARGS(value));
    reader->options.depth = depth < SHAPED_MAX_NESTING ? (uint32_t)depth : SHAPED_MAX_NESTING;
}

/* A bare `strict` is on. Python spells the words with a capital. */
static bool read_switch(struct options_reader *reader, const char *noun, struct text value)
{
    if (!value.length || text_is(value, "1") || text_is(value, "True"))
        return true;
    return !text_is(value, "0") && !text_is(value, "False") && choose(reader, noun, value, "false, true");
}

static void read_option(struct options_reader *reader, struct text name, struct text value)
{
    enum { BIND, INPUT, NODES, INCLUDE, DEPTH, TRAIN, AMP, FIT, STRICT, COLOR, FORMAT };
    struct memory_options *memory = &reader->options.memory;
    switch (choose(reader, "an option", name,
                   "bind, input, nodes, include, depth, train, amp, fit, strict, color, format")) {
    case BIND:
        read_bindings(reader, value);
        break;
    case INPUT:
        read_override(reader, value);
        break;
    case NODES:
        reader->options.errors_only = choose(reader, "a value of `nodes`", value, "all, errors");
        break;
    case DEPTH:
        read_depth(reader, value);
        break;
    case TRAIN:
        memory->optimizer = OPTIMIZER_SGD + choose(reader, "a value of `train`", value, "sgd, momentum, adam, adamw");
        break;
    case AMP:
        memory->autocast =
            choose(reader, "a value of `amp`", value, "bfloat16, float16") ? DTYPE_FLOAT16 : DTYPE_BFLOAT16;
        break;
    case FIT:
        memory->fit = read_byte_size(reader->arena->guard, value);
        break;
    case STRICT:
        reader->options.strict = read_switch(reader, "a value of `strict`", value);
        break;
    case COLOR:
        reader->options.color = choose(reader, "a value of `color`", value, "never, always");
        break;
    case INCLUDE:
        read_includes(reader, value);
        break;
    default:
        reader->options.format =
            SHAPED_JSON + choose(reader, "a value of `format`", value, "json, text, onnx, weightless");
    }
}

struct options read_options(struct arena *arena, const struct shaped_option *pairs, size_t count)
{
    struct options_reader reader = {.arena = arena, .bound.arena = arena, .replaced.arena = arena};
    for (const struct shaped_option *pair = pairs; count--; pair++)
        if (pair->name[0] || (pair->value && pair->value[0]))
            read_option(&reader, text_of(pair->name), text_trim(text_of(pair->value ? pair->value : "")));
    struct memory_options *memory = &reader.options.memory;
    memory->is_wanted |= memory->optimizer || memory->autocast || memory->fit;
    reader.options.bindings = reader.bindings.items;
    reader.options.binding_count = reader.bindings.count;
    reader.options.overrides = reader.overrides.items;
    reader.options.override_count = reader.overrides.count;
    return reader.options;
}
