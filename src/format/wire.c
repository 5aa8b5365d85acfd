#include "format/wire.h"

#include <stdarg.h>
#include <stdio.h>

void wire_refuse(const struct wire_file *file, const char *format, ...)
{
    char cause[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    /* 0x0A is the tag of every node and every name, so a model without one has lost its line ends. */
    bool stripped = !memchr(file->body.bytes, '\n', file->body.length);
    guard_refuse(file->arena->guard, STATUS_UNREADABLE, "%s%s", cause,
                 stripped ? ". If it was sent with curl -d, which drops bytes, use --data-binary @FILE" : "");
}

static size_t offset_of(const struct wire *wire)
{
    return (size_t)((const char *)wire->stream.state - wire->file->body.bytes);
}

void wire_refuse_damage(const struct wire *wire, const char *what)
{
    /* Writers put ir_version, field 1, first. */
    if (wire->file->body.bytes[0] != (1 << 3 | PB_WT_VARINT))
        wire_refuse(wire->file,
                    "the body is neither JSON nor a readable ONNX model, which are what this service takes: "
                    "it has %s before byte %zu",
                    what, offset_of(wire));
    wire_refuse(wire->file, "the ONNX file is cut or damaged: it has %s before byte %zu", what, offset_of(wire));
}

static _Noreturn void refuse_overrun(const struct wire *wire, uint32_t length)
{
    size_t size = wire->file->body.length;
    if (offset_of(wire) + wire->stream.bytes_left == size && wire->file->body.bytes[0] == (1 << 3 | PB_WT_VARINT))
        wire_refuse(wire->file,
                    "the ONNX file is cut short (truncated) or damaged: it has %zu bytes, but needs at least %zu", size,
                    offset_of(wire) + length);
    wire_refuse_damage(wire, "a field that is longer than what holds it");
}

/* nanopb asks for one byte at a time, and its own buffer stream spends a call to memcpy on each. */
static bool read_bytes(pb_istream_t *stream, pb_byte_t *to, size_t count)
{
    const pb_byte_t *from = stream->state;
    stream->state = (pb_byte_t *)from + count;
    if (count == 1)
        *to = *from;
    else
        memcpy(to, from, count);
    return true;
}

static pb_istream_t stream_of(struct text bytes)
{
    return (pb_istream_t){.callback = read_bytes, .state = (char *)bytes.bytes, .bytes_left = bytes.length};
}

void wire_open(struct wire *wire, const struct wire_file *file, struct text bytes)
{
    wire->stream = stream_of(bytes);
    wire->file = file;
    wire->next_part = NULL;
    wire->integer = 0;
}

void wire_open_message(struct wire *wire, const struct wire_file *file, const struct message *message)
{
    wire_open(wire, file, message->bytes);
    wire->next_part = message->next;
}

static uint64_t read_number(const struct wire *wire, pb_istream_t *stream, pb_wire_type_t type)
{
    uint64_t wide = 0;
    uint32_t narrow = 0;
    bool read = type == PB_WT_VARINT  ? pb_decode_varint(stream, &wide)
                : type == PB_WT_64BIT ? pb_decode_fixed64(stream, &wide)
                                      : type == PB_WT_32BIT && pb_decode_fixed32(stream, &narrow);
    if (!read)
        wire_refuse_damage(wire, "a number that cannot be read");
    return wide | narrow;
}

bool wire_next(struct wire *wire)
{
    pb_istream_t *stream = &wire->stream;
    while (!stream->bytes_left) {
        if (!wire->next_part)
            return false;
        wire_open_message(wire, wire->file, wire->next_part);
    }
    bool at_end;
    if (!pb_decode_tag(stream, &wire->type, &wire->number, &at_end) || !wire->number)
        wire_refuse_damage(wire, "a tag that cannot be read");
    if (wire->type != PB_WT_STRING) {
        wire->integer = read_number(wire, stream, wire->type);
        return true;
    }
    uint32_t length;
    if (!pb_decode_varint32(stream, &length))
        wire_refuse_damage(wire, "a length that cannot be read");
    if (length > stream->bytes_left)
        refuse_overrun(wire, length);
    wire->bytes = (struct text){stream->state, length};
    stream->state = (char *)stream->state + length;
    stream->bytes_left -= length;
    return true;
}

void wire_merge(const struct wire *wire, struct message *message)
{
    struct text bytes = wire_bytes(wire);
    if (!message->bytes.bytes) {
        message->bytes = bytes;
        return;
    }
    struct message *part = ARENA_NEW(wire->file->arena, struct message);
    part->bytes = bytes;
    (message->last ? message->last : message)->next = part;
    message->last = part;
}

bool wire_next_number(struct wire *wire, pb_wire_type_t type, uint64_t *bits)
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
    pb_istream_t items = stream_of(wire->bytes);
    *bits = read_number(wire, &items, type);
    wire->bytes = (struct text){items.state, items.bytes_left};
    return true;
}
