#include "read/json/document.h"

#include <stdarg.h>
#include <stdio.h>

#include "read/json/parse.h"
#include "read/tensor_builder.h"

static void drop_tree(void *object)
{
    struct document *document = object;
    abandon_parse(&document->scratch);
}

struct document *document_new(struct arena *arena)
{
    struct document *document = ARENA_NEW(arena, struct document);
    document->arena = arena;
    arena_init(&document->scratch, arena->guard);
    arena_defer(arena, drop_tree, document);
    return document;
}

struct place document_open(struct arena *arena, struct text body)
{
    struct document *document = document_new(arena);
    struct place root = {.value = parse_document(&document->scratch, body), .document = document};
    if (!json_is_object(root.value))
        place_refuse_type(&root, "an object");
    return root;
}

void document_close(struct document *document)
{
    arena_release(&document->scratch);
    drop_tree(document);
}

static void add_pointer(struct buffer *out, const struct place *place)
{
    if (!place->parent)
        return;
    add_pointer(out, place->parent);
    buffer_add_char(out, '/');
    if (place->key)
        buffer_add_pointer_key(out, text_of(place->key));
    else
        buffer_add_int(out, (int64_t)place->index);
}

/* A pointer that does not fit is that of the nearest enclosing value that does. */
static void locate(const struct place *place, struct problem *problem)
{
    struct buffer pointer = {.arena = place->document->arena};
    add_pointer(&pointer, place);
    size_t length = pointer.length;
    if (!length) {
        problem->line = problem->column = 1;
        return;
    }
    if (length >= sizeof problem->pointer)
        for (length = sizeof problem->pointer - 1; pointer.bytes[length] != '/';)
            length--;
    memcpy(problem->pointer, pointer.bytes, length);
    problem->pointer[length] = '\0';
}

void place_refuse_with(const struct place *place, int status, const char *format, ...)
{
    struct guard *guard = place->document->arena->guard;
    char detail[sizeof guard->problem.detail];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    locate(place, &guard->problem);
    guard_refuse(guard, status, "%s", detail);
}

static void describe_value(struct buffer *out, const json_t *value)
{
    static const char *const types[] = {[JSON_OBJECT] = "an object",
                                        [JSON_ARRAY] = "a list",
                                        [JSON_TRUE] = "true",
                                        [JSON_FALSE] = "false",
                                        [JSON_NULL] = "null"};
    if (json_is_string(value))
        buffer_printf(out, "the string \"%.60s\"", json_string_value(value));
    else if (json_is_integer(value))
        buffer_printf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_real(value))
        buffer_printf(out, "%.15g", json_real_value(value));
    else
        buffer_printf(out, "%s", types[json_typeof(value)]);
}

void place_refuse_type(const struct place *place, const char *expected)
{
    struct buffer subject = {.arena = place->document->arena}, found = subject;
    const struct place *named = place;
    for (; named->parent && !named->key; named = named->parent)
        buffer_printf(&subject, "item %zu of ", named->index);
    if (named->key)
        buffer_printf(&subject, "`%.200s`", named->key);
    else
        buffer_printf(&subject, "the body");
    if (!place->value)
        place_refuse(place, "%s is missing; it must be %s", subject.bytes, expected);
    describe_value(&found, place->value);
    place_refuse(place, "%s must be %s, not %s", subject.bytes, expected, found.bytes);
}

void place_enter(const struct place *place)
{
    if (++place->document->nesting > SHAPED_MAX_NESTING)
        place_refuse_limit(place, "the body is nested deeper than the limit of %d levels", SHAPED_MAX_NESTING);
}

void place_leave(const struct place *place)
{
    place->document->nesting--;
}

void place_count_nodes(const struct place *place, size_t count)
{
    place->document->node_count += count;
    if (place->document->node_count > SHAPED_MAX_NODES)
        place_refuse_limit(place, "the model is past the limit of %d nodes", SHAPED_MAX_NODES);
}

bool key_is_remark(const char *key)
{
    return strcmp(key, "comment") == 0 || strcmp(key, "$schema") == 0;
}

static _Noreturn void refuse_field(const struct place *member, const struct fields *fields)
{
    struct suggestion suggestion = {.word = text_of(member->key)};
    struct buffer known = {.arena = member->document->arena};
    for (size_t i = 0; i < fields->count; i++) {
        struct text name = fields->names[i];
        suggestion_offer(&suggestion, name);
        buffer_printf(&known, "%s%.*s", !i ? "" : i + 1 < fields->count ? ", " : " and ", TEXT_ARGS(name));
    }
    /* Longer words for the same thing, such as `attributes` and `op_type`, are too far for an edit distance. */
    for (size_t i = 0; i < fields->count && !suggestion.best.length; i++)
        if (strncmp(member->key, fields->names[i].bytes, fields->names[i].length < 4 ? fields->names[i].length : 4) ==
            0)
            suggestion.best = fields->names[i];
    if (suggestion.best.length)
        place_refuse(member, "%s has no field `%.200s`; did you mean `%.*s`?", fields->noun, member->key,
                     TEXT_ARGS(suggestion.best));
    place_refuse(member, "%s has no field `%.200s`, only %s%s%s", fields->noun, member->key, known.bytes,
                 fields->advice ? "; " : "", fields->advice ? fields->advice : "");
}

void place_fields(const struct place *object, const struct fields *fields, struct place *found)
{
    if (!json_is_object(object->value))
        place_refuse_type(object, "an object");
    for (size_t i = 0; i < fields->count; i++)
        found[i] = place_member(object, fields->names[i].bytes, NULL);
    for (void *at = json_object_iter(object->value); at; at = json_object_iter_next(object->value, at)) {
        struct text key = text_of(json_object_iter_key(at));
        size_t i = 0;
        while (i < fields->count && !text_equal(key, fields->names[i]))
            i++;
        if (i < fields->count) {
            found[i].value = json_object_iter_value(at);
        } else if (!key_is_remark(key.bytes)) {
            struct place member = place_member(object, key.bytes, NULL);
            refuse_field(&member, fields);
        }
    }
}

size_t place_length(const struct place *list)
{
    if (place_given(list) && !json_is_array(list->value))
        place_refuse_type(list, "a list");
    return json_array_size(list->value);
}

bool place_bool(const struct place *place)
{
    if (!json_is_boolean(place->value))
        place_refuse_type(place, "true or false");
    return json_is_true(place->value);
}

int64_t place_int(const struct place *place)
{
    int64_t number;
    if (json_is_integer(place->value))
        return json_integer_value(place->value);
    if (json_is_real(place->value) && saturate_whole(json_real_value(place->value), &number))
        return number;
    if (json_is_string(place->value) && text_to_whole(place_peek_text(place), &number))
        return number;
    place_refuse_type(place, "a whole number");
}

struct text place_peek_text(const struct place *place)
{
    if (!json_is_string(place->value))
        place_refuse_type(place, "a string");
    return (struct text){json_string_value(place->value), json_string_length(place->value)};
}

static struct text keep(const struct place *place, struct text text)
{
    return (struct text){arena_copy(place->document->arena, text.bytes, text.length), text.length};
}

struct text place_text(const struct place *place)
{
    return keep(place, place_peek_text(place));
}

static struct text keep_name(const struct place *place, struct text name)
{
    struct guard *guard = place->document->arena->guard;
    if (name.length > SHAPED_MAX_NAME_BYTES) {
        locate(place, &guard->problem);
        guard_refuse_long_name(guard, name);
    }
    return keep(place, name);
}

struct text place_name(const struct place *place)
{
    return keep_name(place, place_peek_text(place));
}

struct text place_key(const struct place *member)
{
    return keep_name(member, text_of(member->key));
}
