/* A JSON body while it is read: jansson's tree, and places in it that can name themselves in a refusal. */
#ifndef SHAPED_READ_JSON_DOCUMENT_H
#define SHAPED_READ_JSON_DOCUMENT_H

#include <jansson.h>

#include "base/buffer.h"

struct document {
    struct arena *arena; /* the model's */
    size_t node_count;
    int nesting;
    /* Private. */
    struct arena scratch;
};

/* A value and the way to it. Places live on the stack, each pointing to its parent. */
struct place {
    json_t *value; /* NULL for a field that is missing */
    struct document *document;
    const struct place *parent;
    const char *key; /* NULL for an item of a list */
    size_t index;
};

/* One with no tree yet. */
struct document *document_new(struct arena *arena);
/* Parses `body`, which must be an object. The tree lasts until document_close, or until `arena` is freed. */
struct place document_open(struct arena *arena, struct text body);
void document_close(struct document *document);

static inline struct place place_item(const struct place *list, size_t index)
{
    return (struct place){json_array_get(list->value, index), list->document, list, NULL, index};
}

static inline struct place place_member(const struct place *object, const char *key, json_t *value)
{
    return (struct place){value, object->document, object, key, 0};
}

/* Neither missing nor null. */
static inline bool place_given(const struct place *place)
{
    return place->value && !json_is_null(place->value);
}

/* Refuses the request with the place's pointer. */
_Noreturn void place_refuse_with(const struct place *place, int status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#define place_refuse(place, ...) place_refuse_with(place, SHAPED_UNREADABLE, __VA_ARGS__)
#define place_refuse_limit(place, ...) place_refuse_with(place, SHAPED_TOO_LARGE, __VA_ARGS__)
/* "`nodes` must be EXPECTED, not a string" */
_Noreturn void place_refuse_type(const struct place *place, const char *expected);

/* Call these before and after reading anything that can nest, such as a subgraph, to keep to SHAPED_MAX_NESTING. */
void place_enter(const struct place *place);
void place_leave(const struct place *place);
/* Adds to the count that SHAPED_MAX_NODES bounds. */
void place_count_nodes(const struct place *place, size_t count);

/* The fields that an object may have, the commonest first. */
struct fields {
    const char *noun; /* "a node" */
    const struct text *names;
    size_t count;
    const char *advice; /* optional: ends the refusal of a field that is like none of them */
};
#define FIELD(literal)                                                                                                 \
    {                                                                                                                  \
        literal, sizeof(literal) - 1                                                                                   \
    }

/* Gives one place for each of `fields` in `found`. Any other field is refused, unless it is a remark. */
void place_fields(const struct place *object, const struct fields *fields, struct place *found);
/* Whether a key is one that any object may have and no reader looks at: "comment" or "$schema". */
bool key_is_remark(const char *key);

/* Each refuses a value of another type. */
size_t place_length(const struct place *list); /* 0 if it is not given */
bool place_bool(const struct place *place);
int64_t place_int(const struct place *place); /* also 2.0 and "2" */
/* Borrowed from the tree. */
struct text place_peek_text(const struct place *place);
/* Copied to the model's arena. */
struct text place_text(const struct place *place);
/* A string that is a name, and a member's key: copied too, and held to SHAPED_MAX_NAME_BYTES. */
struct text place_name(const struct place *place);
struct text place_key(const struct place *member);

#endif
