#include "read/onnx/wire.h"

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
    bool stripped =
        file->omissions ? !file->omissions->has_line_end : !memchr(file->body.bytes, '\n', file->body.length);
    guard_refuse(file->arena->guard, SHAPED_UNREADABLE, "%s%s", cause,
                 stripped ? ". If it was sent with curl -d, which drops bytes, use --data-binary @FILE" : "");
}

static size_t offset_of(const struct wire *wire)
{
    return (size_t)((const char *)wire->stream.state - wire->file->body.bytes);
}

void wire_refuse_damage(const struct wire *wire, const char *what)
{
    size_t offset = offset_in_file(wire->file->omissions, offset_of(wire));
    /* Writers put ir_version, field 1, first. */
    if (wire->file->body.bytes[0] != (1 << 3 | PB_WT_VARINT))
        wire_refuse(wire->file,
                    "the body is neither JSON nor a readable ONNX model, which are what this service takes: "
                    "it has %s before byte %zu",
                    what, offset);
    wire_refuse(wire->file, "the ONNX file is cut or damaged: it has %s before byte %zu", what, offset);
}

void wire_refuse_overrun(const struct wire *wire, uint32_t length)
{
    size_t size = wire->file->body.length;
    if (offset_of(wire) + wire->stream.bytes_left == size && wire->file->body.bytes[0] == (1 << 3 | PB_WT_VARINT))
        wire_refuse(wire->file,
                    "the ONNX file is cut short (truncated) or damaged: it has %zu bytes, but needs at least %zu",
                    size + omitted_bytes(wire->file->omissions),
                    offset_in_file(wire->file->omissions, offset_of(wire) + length));
    wire_refuse_damage(wire, "a field that is longer than what holds it");
}

/* nanopb asks for one byte at a time, and its own buffer stream spends a call to memcpy on each. */
bool wire_read_bytes(pb_istream_t *stream, pb_byte_t *to, size_t count)
{
    const pb_byte_t *from = stream->state;
    stream->state = (pb_byte_t *)from + count;
    if (count == 1)
        *to = *from;
    else
        memcpy(to, from, count);
    return true;
}

uint64_t wire_read_fixed(const struct wire *wire, pb_istream_t *stream, pb_wire_type_t type)
{
    uint64_t wide = 0;
    uint32_t narrow = 0;
    if (type == PB_WT_64BIT ? !pb_decode_fixed64(stream, &wide)
                            : type != PB_WT_32BIT || !pb_decode_fixed32(stream, &narrow))
        wire_refuse_damage(wire, "a field that cannot be read");
    return wide | narrow;
}

bool wire_open_next_part(struct wire *wire)
{
    while (!wire->stream.bytes_left && wire->next_part)
        wire_open_message(wire, wire->file, wire->next_part);
    return wire->stream.bytes_left > 0;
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

uint64_t wire_take_packed(struct wire *wire, pb_wire_type_t type)
{
    pb_istream_t items = wire_stream(wire->bytes);
    uint64_t bits = wire_read_number(wire, &items, type);
    wire->bytes = (struct text){items.state, items.bytes_left};
    return bits;
}
