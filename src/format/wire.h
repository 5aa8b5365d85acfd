/* Protobuf's wire format, through nanopb's low-level calls. A field's bytes are never copied, or even touched. */
#ifndef SHAPED_FORMAT_WIRE_H
#define SHAPED_FORMAT_WIRE_H

#include <pb_decode.h>

#include "base/arena.h"

struct wire_file {
    struct arena *arena;
    struct text body;
};

/* A message's bytes. A field that occurs twice gives a message in two parts, which protobuf merges. */
struct message {
    struct text bytes; /* NULL if the field is absent */
    struct message *next, *last;
};

/* Goes through the fields of a message, or the items of a packed list. */
struct wire {
    pb_istream_t stream;
    const struct wire_file *file;
    const struct message *next_part;
    /* The current field. */
    uint32_t number;
    pb_wire_type_t type;
    uint64_t integer; /* also the bits of a real */
    struct text bytes;
};

/* Refuses the file, with a hint if it looks as though curl -d sent it. */
_Noreturn void wire_refuse(const struct wire_file *file, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* The same for bytes that make no sense where they are. */
_Noreturn void wire_refuse_damage(const struct wire *wire, const char *what);

void wire_open(struct wire *wire, const struct wire_file *file, struct text bytes);
void wire_open_message(struct wire *wire, const struct wire_file *file, const struct message *message);

/* Moves to the next field, or gives false at the end. */
bool wire_next(struct wire *wire);

/* The current field's value, which must be of that wire type. */
static inline uint64_t wire_scalar(const struct wire *wire, pb_wire_type_t type)
{
    if (wire->type != type)
        wire_refuse_damage(wire, "a field of the wrong type");
    return wire->integer;
}

static inline int64_t wire_int(const struct wire *wire)
{
    return (int64_t)wire_scalar(wire, PB_WT_VARINT);
}

static inline struct text wire_bytes(const struct wire *wire)
{
    wire_scalar(wire, PB_WT_STRING);
    return wire->bytes;
}

/* Adds the current field to `message`, which starts zeroed. */
void wire_merge(const struct wire *wire, struct message *message);

/* Takes the next number out of the current field, which is one of that wire type or a packed list of them. */
bool wire_next_number(struct wire *wire, pb_wire_type_t type, uint64_t *bits);

#endif
