#include "read/json/body.h"

#include "block/build.h"
#include "ops/catalog.h"
#include "read/json/parse.h"
#include "read/json/reader.h"

static struct spot spot_of(struct document *document, json_t *value, struct text pointer, struct text key)
{
    static const enum spot_kind kinds[] = {
        [JSON_OBJECT] = SPOT_OBJECT,  [JSON_ARRAY] = SPOT_LIST,  [JSON_STRING] = SPOT_STRING,
        [JSON_INTEGER] = SPOT_NUMBER, [JSON_REAL] = SPOT_NUMBER, [JSON_TRUE] = SPOT_BOOL,
        [JSON_FALSE] = SPOT_BOOL,     [JSON_NULL] = SPOT_NULL};
    return (struct spot){value ? kinds[json_typeof(value)] : SPOT_MISSING, pointer, key, value, document};
}

struct spot body_open(struct arena *arena, struct text body)
{
    struct place root = document_open(arena, body);
    return spot_of(root.document, root.value, text_of(""), text_of(""));
}

/* Takes the first step off a pointer, and undoes its escapes. */
static struct text take_step(struct arena *arena, struct text *pointer)
{
    struct buffer key = {.arena = arena};
    size_t at = 1;
    for (; at < pointer->length && pointer->bytes[at] != '/'; at++) {
        char c = pointer->bytes[at];
        if (c == '~' && at + 1 < pointer->length)
            c = pointer->bytes[++at] == '1' ? '/' : '~';
        buffer_add_char(&key, c);
    }
    *pointer = (struct text){pointer->bytes + at, pointer->length - at};
    return key.length ? buffer_text(&key) : text_of("");
}

/* SIZE_MAX, which no list has, if the step is no index. */
static size_t index_of(struct text step)
{
    int64_t index;
    return text_to_int(step, &index) && index >= 0 ? (size_t)index : SIZE_MAX;
}

static json_t *part_at(const json_t *holder, struct text step)
{
    return json_is_array(holder) ? json_array_get(holder, index_of(step))
                                 : json_object_getn(holder, step.bytes, step.length);
}

struct spot spot_at(const struct spot *root, struct text pointer)
{
    json_t *value = root->value;
    struct text step = text_of("");
    for (struct text rest = pointer; rest.length;) {
        step = take_step(root->document->arena, &rest);
        value = part_at(value, step);
    }
    return spot_of(root->document, value, pointer, step);
}

struct spot spot_parent(const struct spot *root, const struct spot *spot)
{
    const char *slash = spot->pointer.length ? memrchr(spot->pointer.bytes, '/', spot->pointer.length) : NULL;
    return spot_at(root, (struct text){spot->pointer.bytes, slash ? (size_t)(slash - spot->pointer.bytes) : 0});
}

/* The pointer of a part of `holder`, up to its last step. */
static struct buffer start_pointer(const struct spot *holder)
{
    struct buffer pointer = {.arena = holder->document->arena};
    guard_spend(pointer.arena->guard, 2 + holder->pointer.length / 64);
    buffer_add(&pointer, holder->pointer);
    buffer_add_char(&pointer, '/');
    return pointer;
}

struct spot spot_member(const struct spot *object, struct text key)
{
    if (!object->document)
        return *object;
    struct buffer pointer = start_pointer(object);
    buffer_add_pointer_key(&pointer, key);
    json_t *value = json_object_getn(object->value, key.length ? key.bytes : "", key.length);
    return spot_of(object->document, value, buffer_text(&pointer), key);
}

struct spot spot_field(const struct spot *object, const char *key)
{
    return spot_member(object, text_of(key));
}

size_t spot_count(const struct spot *spot)
{
    return json_array_size(spot->value) + json_object_size(spot->value);
}

struct spot spot_part(const struct spot *spot, size_t index)
{
    if (!spot->document)
        return *spot;
    if (index < json_object_size(spot->value)) {
        void *at = json_object_iter(spot->value);
        guard_spend(spot->document->arena->guard, index / 8);
        while (index--)
            at = json_object_iter_next(spot->value, at);
        return spot_member(spot, text_of(json_object_iter_key(at)));
    }
    struct buffer pointer = start_pointer(spot);
    buffer_add_int(&pointer, (int64_t)index);
    return spot_of(spot->document, json_array_get(spot->value, index), buffer_text(&pointer), text_of(""));
}

bool spot_int(const struct spot *spot, int64_t *number)
{
    *number = json_integer_value(spot->value);
    return json_is_integer(spot->value) ||
           (json_is_real(spot->value) && saturate_whole(json_real_value(spot->value), number)) ||
           (json_is_string(spot->value) && text_to_int(spot_string(spot), number));
}

struct text spot_string(const struct spot *spot)
{
    return json_is_string(spot->value) ? (struct text){json_string_value(spot->value), json_string_length(spot->value)}
                                       : text_of("");
}

static int add_to_buffer(const char *bytes, size_t length, void *buffer)
{
    guard_spend(((struct buffer *)buffer)->arena->guard, 1 + length / 16);
    buffer_add(buffer, (struct text){bytes, length});
    return 0;
}

struct text spot_json(const struct spot *spot)
{
    struct buffer json = {.arena = spot->document->arena};
    allocate_json_in(&spot->document->scratch);
    json_dump_callback(spot->value, add_to_buffer, &json, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    allocate_json_in(NULL);
    return buffer_text(&json);
}

static _Noreturn void refuse_patch(struct arena *arena)
{
    guard_refuse(arena->guard, SHAPED_UNREADABLE, "the patch does not apply to the body");
}

/* A copy of `holder` with one edit somewhere inside it. Only the lists and objects on the way there are copied. */
static json_t *edited(struct arena *arena, json_t *holder, struct edit edit, json_t *value)
{
    struct text step = take_step(arena, &edit.path);
    json_t *old = part_at(holder, step);
    bool adds = edit.op == EDIT_ADD && !edit.path.length, removes = edit.op == EDIT_REMOVE && !edit.path.length;
    if ((!old && !adds) || !(json_is_array(holder) || json_is_object(holder)))
        refuse_patch(arena);
    value = edit.path.length ? edited(arena, old, edit, value) : value;
    guard_spend(arena->guard, json_array_size(holder) / 4 + 2 * json_object_size(holder));
    json_t *copy = json_copy(holder);
    int failed;
    if (json_is_object(copy))
        failed = removes ? json_object_deln(copy, step.bytes, step.length)
                         : json_object_setn(copy, step.bytes, step.length, value);
    else if (removes)
        failed = json_array_remove(copy, index_of(step));
    else
        failed = (adds ? json_array_insert : json_array_set)(copy, index_of(step), value);
    if (failed)
        refuse_patch(arena);
    return copy;
}

static json_t *apply_edit(struct document *document, json_t *tree, struct edit edit)
{
    json_t *value = NULL;
    if (edit.op == EDIT_MOVE) {
        struct spot root = spot_of(document, tree, text_of(""), text_of(""));
        value = spot_at(&root, edit.value).value;
        tree = edited(document->arena, tree, (struct edit){EDIT_REMOVE, edit.value}, NULL);
        edit.op = EDIT_ADD;
    } else if (edit.op != EDIT_REMOVE) {
        value = json_loadb(edit.value.bytes, edit.value.length, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, NULL);
    }
    if (!edit.path.length || (!value && edit.op != EDIT_REMOVE))
        refuse_patch(document->arena);
    return edited(document->arena, tree, edit, value);
}

struct spot body_patched(const struct spot *root, const struct patch *patch, struct arena *arena)
{
    struct document *document = document_new(arena);
    json_t *tree = root->value;
    allocate_json_in(&document->scratch);
    for (size_t i = 0; i < patch->count; i++)
        tree = apply_edit(document, tree, patch->items[i]);
    allocate_json_in(NULL);
    return spot_of(document, tree, text_of(""), text_of(""));
}

struct text patch_follow(const struct patch *patch, struct text pointer, struct arena *arena)
{
    for (size_t i = 0; i < patch->count; i++) {
        const struct edit *edit = &patch->items[i];
        size_t start = edit->path.length;
        while (start && edit->path.bytes[start - 1] != '/')
            start--;
        if ((edit->op != EDIT_ADD && edit->op != EDIT_REMOVE) || !start || pointer.length <= start ||
            memcmp(pointer.bytes, edit->path.bytes, start) != 0)
            continue;
        struct text rest = {pointer.bytes + start - 1, pointer.length - start + 1};
        size_t own = index_of(take_step(arena, &rest));
        size_t changed = index_of((struct text){edit->path.bytes + start, edit->path.length - start});
        if (own == SIZE_MAX || own < changed || (own == changed && edit->op == EDIT_REMOVE))
            continue;
        struct buffer moved = {.arena = arena};
        buffer_add(&moved, (struct text){pointer.bytes, start});
        buffer_add_int(&moved, (int64_t)own + (edit->op == EDIT_ADD ? 1 : -1));
        buffer_add(&moved, rest);
        pointer = buffer_text(&moved);
    }
    return pointer;
}

const struct graph_model *body_read_graph(const struct spot *root)
{
    struct graph_model *model = ARENA_NEW(root->document->arena, struct graph_model);
    read_json_graph(&(struct place){root->value, root->document}, model);
    graph_link(model, &op_catalog, root->document->arena);
    return model;
}

const struct block_model *body_read_block(const struct spot *root)
{
    struct block_model *model = read_json_tree(&(struct place){root->value, root->document});
    block_link(model, root->document->arena);
    return model;
}
