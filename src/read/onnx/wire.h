/* Protobuf's wire format, through nanopb's low-level calls. A field's bytes are never copied, or even touched. */
#ifndef SHAPED_READ_ONNX_WIRE_H
#define SHAPED_READ_ONNX_WIRE_H

/* From 0.4.8, nanopb installs its headers in a folder of their own. */
#if __has_include(<nanopb/pb_decode.h>)
#include <nanopb/pb_decode.h>
#else
#include <pb_decode.h>
#endif

#include "base/arena.h"
#include "read/onnx/omissions.h"

struct wire_file {
    struct arena *arena;
    struct text body;
    const struct omissions *omissions; /* NULL unless the body has been through the weight filter */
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
/* Refuses the file as damaged at the current byte. `what` is what it has there: "a tag that cannot be read". */
_Noreturn void wire_refuse_damage(const struct wire *wire, const char *what);

/* Private parts of the functions below, which are inline because they run a dozen times for each node. */
_Noreturn void wire_refuse_overrun(const struct wire *wire, uint32_t length);
bool wire_read_bytes(pb_istream_t *stream, pb_byte_t *to, size_t count);
uint64_t wire_read_fixed(const struct wire *wire, pb_istream_t *stream, pb_wire_type_t type);
uint64_t wire_take_packed(struct wire *wire, pb_wire_type_t type);
bool wire_open_next_part(struct wire *wire);

static inline pb_istream_t wire_stream(struct text bytes)
{
    return (pb_istream_t){.callback = wire_read_bytes, .state = (char *)bytes.bytes, .bytes_left = bytes.length};
}

static inline void wire_open(struct wire *wire, const struct wire_file *file, struct text bytes)
{
    wire->stream = wire_stream(bytes);
    wire->file = file;
    wire->next_part = NULL;
    wire->integer = 0;
}

static inline void wire_open_message(struct wire *wire, const struct wire_file *file, const struct message *message)
{
    wire_open(wire, file, message->bytes);
    wire->next_part = message->next;
}

/* Nearly all tags, lengths and numbers take one byte, and a call to nanopb for each would be a fifth of a request. */
static inline bool wire_take_short_varint(pb_istream_t *stream, uint32_t *number)
{
    if (!stream->bytes_left || (*number = *(const pb_byte_t *)stream->state) >= 0x80)
        return false;
    stream->state = (char *)stream->state + 1;
    stream->bytes_left--;
    return true;
}

static inline bool wire_take_varint32(pb_istream_t *stream, uint32_t *number)
{
    return wire_take_short_varint(stream, number) || pb_decode_varint32(stream, number);
}

static inline uint64_t wire_read_number(const struct wire *wire, pb_istream_t *stream, pb_wire_type_t type)
{
    uint64_t number;
    uint32_t small;
    if (type != PB_WT_VARINT)
        return wire_read_fixed(wire, stream, type);
    if (wire_take_short_varint(stream, &small))
        return small;
    if (!pb_decode_varint(stream, &number))
        wire_refuse_damage(wire, "a number that cannot be read");
    return number;
}

/* Moves to the next field, or gives false at the end. */
static inline __attribute__((always_inline)) bool wire_next(struct wire *wire)
{
    pb_istream_t *stream = &wire->stream;
    if (!stream->bytes_left && !(wire->next_part && wire_open_next_part(wire)))
        return false;
    uint32_t tag, length;
    if (!wire_take_varint32(stream, &tag) || tag < 8)
        wire_refuse_damage(wire, "a tag that cannot be read");
    if ((tag & 7) == PB_WT_STRING) {
        if (!wire_take_varint32(stream, &length))
            wire_refuse_damage(wire, "a length that cannot be read");
        if (length > stream->bytes_left)
            wire_refuse_overrun(wire, length);
        wire->bytes = (struct text){stream->state, length};
        stream->state = (char *)stream->state + length;
        stream->bytes_left -= length;
    } else {
        wire->integer = wire_read_number(wire, stream, (pb_wire_type_t)(tag & 7));
    }
    wire->number = tag >> 3;
    wire->type = (pb_wire_type_t)(tag & 7);
    return true;
}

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

static inline struct text wire_name(const struct wire *wire)
{
    struct text name = wire_bytes(wire);
    if (name.length > SHAPED_MAX_NAME_BYTES)
        guard_refuse_long_name(wire->file->arena->guard, name);
    return name;
}

/* Adds the current field to `message`, which starts zeroed. */
void wire_merge(const struct wire *wire, struct message *message);

/* Takes the next number out of the current field, which is one of that wire type or a packed list of them. */
static inline bool wire_next_number(struct wire *wire, pb_wire_type_t type, uint64_t *bits)
{
    if (wire->type != PB_WT_STRING) {
        *bits = wire_scalar(wire, type);
        /* What is left of the field is an empty packed list. */
        wire->type = PB_WT_STRING;
        wire->bytes.length = 0;
        return true;
    }
    if (!wire->bytes.length)
        return false;
    *bits = wire_take_packed(wire, type);
    return true;
}

#endif
