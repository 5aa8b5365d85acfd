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

/* Goes through the fields of a message, or the items of a packed list. All that takes one by its address is inline, so
 * that it can stay in registers: it moves a dozen times for each node. */
struct wire {
    const char *at, *end;
    const struct wire_file *file;
    const struct message *next_part;
    /* The current field. */
    const char *start; /* of its tag */
    uint32_t number;
    pb_wire_type_t type;
    uint64_t integer; /* also the bits of a real */
    struct text bytes;
};

#define WIRE_INLINE static inline __attribute__((always_inline))

/* Refuses the file, with a hint if it looks as though curl -d sent it. */
_Noreturn void wire_refuse(const struct wire_file *file, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Refuses the file as damaged before `at`. `what` is what it has there: "a tag that cannot be read". */
_Noreturn void wire_refuse_at(const struct wire_file *file, const char *at, const char *what);

WIRE_INLINE _Noreturn void wire_refuse_damage(const struct wire *wire, const char *what)
{
    wire_refuse_at(wire->file, wire->at, what);
}

/* A number, and the bytes that it takes. */
struct wire_number {
    uint64_t value;
    uint32_t size;
    bool is_whole; /* if not, `size` is how far it could be read */
};

/* Fields of one kind in a row, with their tags. */
struct wire_run {
    struct text bytes;
    size_t count;
};

/* Private parts of the functions below. */
_Noreturn void wire_refuse_overrun(const struct wire_file *file, const char *at, const char *end, uint32_t length);
bool wire_read_bytes(pb_istream_t *stream, pb_byte_t *to, size_t count);
/* PB_WT_STRING stands for a tag or a length, which has at most 32 bits. */
struct wire_number wire_decode_slowly(const char *at, const char *end, pb_wire_type_t type);
void wire_add_part(struct arena *arena, struct message *message, struct text bytes);

static inline pb_istream_t wire_stream(struct text bytes)
{
    return (pb_istream_t){.callback = wire_read_bytes, .state = (char *)bytes.bytes, .bytes_left = bytes.length};
}

/* Nearly all tags, lengths and numbers take a byte or two, and a call to nanopb for each would be a fifth of a request.
 */
WIRE_INLINE struct wire_number wire_decode(const char *at, const char *end, pb_wire_type_t type)
{
    const uint8_t *bytes = (const uint8_t *)at;
    if (type != PB_WT_VARINT && type != PB_WT_STRING)
        return wire_decode_slowly(at, end, type);
    if (__builtin_expect(at != end && bytes[0] < 0x80, true))
        return (struct wire_number){bytes[0], 1, true};
    if (end - at >= 2 && bytes[1] < 0x80)
        return (struct wire_number){(bytes[0] & 0x7FU) | (uint32_t)bytes[1] << 7, 2, true};
    return wire_decode_slowly(at, end, type);
}

static inline bool wire_take_varint32(pb_istream_t *stream, uint32_t *number)
{
    const char *at = stream->state;
    struct wire_number taken = wire_decode(at, at + stream->bytes_left, PB_WT_STRING);
    stream->state = (char *)at + taken.size;
    stream->bytes_left -= taken.size;
    *number = (uint32_t)taken.value;
    return taken.is_whole;
}

WIRE_INLINE void wire_open(struct wire *wire, const struct wire_file *file, struct text bytes)
{
    wire->at = bytes.bytes;
    wire->end = bytes.length ? bytes.bytes + bytes.length : bytes.bytes;
    wire->file = file;
    wire->next_part = NULL;
    wire->integer = 0;
    wire->bytes = (struct text){0};
}

WIRE_INLINE void wire_open_message(struct wire *wire, const struct wire_file *file, const struct message *message)
{
    wire_open(wire, file, message->bytes);
    wire->next_part = message->next;
}

/* Whether there is a further field, in this part of the message or a later one. */
WIRE_INLINE bool wire_has_more(struct wire *wire)
{
    while (__builtin_expect(wire->at == wire->end, false)) {
        if (!wire->next_part)
            return false;
        wire_open_message(wire, wire->file, wire->next_part);
    }
    return true;
}

WIRE_INLINE uint64_t wire_take(struct wire *wire, pb_wire_type_t type, const char *if_damaged)
{
    struct wire_number number = wire_decode(wire->at, wire->end, type);
    wire->at += number.size;
    if (!number.is_whole)
        wire_refuse_damage(wire, if_damaged);
    return number.value;
}

WIRE_INLINE const char *unreadable_value(pb_wire_type_t type)
{
    return type == PB_WT_VARINT ? "a number that cannot be read" : "a field that cannot be read";
}

/* Moves to the next field, or gives false at the end. */
WIRE_INLINE bool wire_next(struct wire *wire)
{
    if (!wire_has_more(wire))
        return false;
    wire->start = wire->at;
    uint32_t tag = (uint32_t)wire_take(wire, PB_WT_STRING, "a tag that cannot be read");
    if (tag < 8)
        wire_refuse_damage(wire, "a tag that cannot be read");
    wire->number = tag >> 3;
    wire->type = (pb_wire_type_t)(tag & 7);
    if (wire->type != PB_WT_STRING) {
        wire->integer = wire_take(wire, wire->type, unreadable_value(wire->type));
        return true;
    }
    size_t length = (size_t)wire_take(wire, PB_WT_STRING, "a length that cannot be read");
    if (length > (size_t)(wire->end - wire->at))
        wire_refuse_overrun(wire->file, wire->at, wire->end, (uint32_t)length);
    wire->bytes = (struct text){wire->at, length};
    wire->at += length;
    return true;
}

/* The current field, which holds bytes, and those right after it that have the same tag of one byte. It stops short of
 * any damage, which wire_next then meets. */
WIRE_INLINE struct wire_run wire_peek_run(const struct wire *wire)
{
    const char *at = wire->at;
    size_t count = 1;
    for (char tag = *wire->start; !(tag & 0x80) && at != wire->end && *at == tag; count++) {
        struct wire_number length = wire_decode(at + 1, wire->end, PB_WT_STRING);
        if (!length.is_whole || length.value > (size_t)(wire->end - at) - 1 - length.size)
            break;
        at += 1 + length.size + length.value;
    }
    return (struct wire_run){{wire->start, (size_t)(at - wire->start)}, count};
}

/* Moves past the fields of wire_peek_run. */
WIRE_INLINE struct wire_run wire_take_run(struct wire *wire)
{
    if (wire->type != PB_WT_STRING)
        wire_refuse_damage(wire, "a field of the wrong type");
    struct wire_run run = wire_peek_run(wire);
    wire->at = run.bytes.bytes + run.bytes.length;
    return run;
}

/* The current field's value, which must be of that wire type. */
WIRE_INLINE uint64_t wire_scalar(const struct wire *wire, pb_wire_type_t type)
{
    if (wire->type != type)
        wire_refuse_damage(wire, "a field of the wrong type");
    return wire->integer;
}

WIRE_INLINE int64_t wire_int(const struct wire *wire)
{
    return (int64_t)wire_scalar(wire, PB_WT_VARINT);
}

WIRE_INLINE struct text wire_bytes(const struct wire *wire)
{
    wire_scalar(wire, PB_WT_STRING);
    return wire->bytes;
}

WIRE_INLINE struct text wire_name(const struct wire *wire)
{
    struct text name = wire_bytes(wire);
    if (name.length > SHAPED_MAX_NAME_BYTES)
        guard_refuse_long_name(wire->file->arena->guard, name);
    return name;
}

/* Adds the current field to `message`, which starts zeroed. */
WIRE_INLINE void wire_merge(const struct wire *wire, struct message *message)
{
    if (message->bytes.bytes)
        wire_add_part(wire->file->arena, message, wire_bytes(wire));
    else
        message->bytes = wire_bytes(wire);
}

/* Takes the next number out of the current field, which is one of that wire type or a packed list of them. */
WIRE_INLINE bool wire_next_number(struct wire *wire, pb_wire_type_t type, uint64_t *bits)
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
    struct wire_number item = wire_decode(wire->bytes.bytes, wire->bytes.bytes + wire->bytes.length, type);
    if (!item.is_whole)
        wire_refuse_damage(wire, unreadable_value(type));
    wire->bytes = (struct text){wire->bytes.bytes + item.size, wire->bytes.length - item.size};
    *bits = item.value;
    return true;
}

#endif
