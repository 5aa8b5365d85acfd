/* A JSON body as the user posted it, for code that proposes edits to it and tries them. */
#ifndef SHAPED_READ_JSON_BODY_H
#define SHAPED_READ_JSON_BODY_H

#include "block/model.h"

enum spot_kind { SPOT_MISSING, SPOT_NULL, SPOT_BOOL, SPOT_NUMBER, SPOT_STRING, SPOT_LIST, SPOT_OBJECT };

/* A place in a body, which need not hold a value. A step from a place that has no such part gives a missing one. */
struct spot {
    enum spot_kind kind;
    struct text pointer;
    struct text key; /* in the object around it; empty in a list */
    /* Private. */
    struct json_t *value;
    struct document *document;
};

/* The whole of a body that has been read once already. It lasts as long as `arena`. */
struct spot body_open(struct arena *arena, struct text body);

struct spot spot_at(const struct spot *root, struct text pointer);
/* The list or the object that holds it. */
struct spot spot_parent(const struct spot *root, const struct spot *spot);
struct spot spot_member(const struct spot *object, struct text key);
struct spot spot_field(const struct spot *object, const char *key);
/* How many items a list has, or members an object. */
size_t spot_count(const struct spot *spot);
/* One of those. In an object, finding it takes time in proportion to `index`. */
struct spot spot_part(const struct spot *spot, size_t index);

/* False unless it is a whole number. */
bool spot_int(const struct spot *spot, int64_t *number);
/* Empty unless it is a string. */
struct text spot_string(const struct spot *spot);
/* Its value as JSON text. */
struct text spot_json(const struct spot *spot);

/* One operation of an RFC 6902 patch. */
struct edit {
    enum { EDIT_ADD, EDIT_REMOVE, EDIT_REPLACE, EDIT_MOVE } op;
    struct text path;
    struct text value; /* JSON text; for a move, the pointer that it takes its value from */
};

struct patch {
    struct edit *items;
    size_t count, capacity;
};

/* The body after the patch, in `arena`. It shares with `root` all that the patch leaves alone, and `root` stays as it
 * is. A patch that does not apply is refused. */
struct spot body_patched(const struct spot *root, const struct patch *patch, struct arena *arena);
/* Where the value at `pointer` is after the patch has added and removed items of the lists on the way to it. */
struct text patch_follow(const struct patch *patch, struct text pointer, struct arena *arena);

/* These two read a patched body as read/read.h reads bytes, into the arena that it was made in. */
const struct graph_model *body_read_graph(const struct spot *root);
const struct block_model *body_read_block(const struct spot *root);

#endif
