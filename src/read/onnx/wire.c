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

void wire_refuse_at(const struct wire_file *file, const char *at, const char *what)
{
    size_t offset = offset_in_file(file->omissions, (size_t)(at - file->body.bytes));
    /* Writers put ir_version, field 1, first. */
    if (file->body.bytes[0] != (1 << 3 | PB_WT_VARINT))
        wire_refuse(file,
                    "the body is neither JSON nor a readable ONNX model, which are what this service takes: "
                    "it has %s before byte %zu",
                    what, offset);
    wire_refuse(file, "the ONNX file is cut or damaged: it has %s before byte %zu", what, offset);
}

void wire_refuse_overrun(const struct wire_file *file, const char *at, const char *end, uint32_t length)
{
    struct text body = file->body;
    if (end == body.bytes + body.length && body.bytes[0] == (1 << 3 | PB_WT_VARINT))
        wire_refuse(file, "the ONNX file is cut short (truncated) or damaged: it has %zu bytes, but needs at least %zu",
                    body.length + omitted_bytes(file->omissions),
                    offset_in_file(file->omissions, (size_t)(at - body.bytes) + length));
    wire_refuse_at(file, at, "a field that is longer than what holds it");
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

struct wire_number wire_decode_slowly(const char *at, const char *end, pb_wire_type_t type)
{
    pb_istream_t stream = wire_stream((struct text){at, (size_t)(end - at)});
    uint64_t wide = 0;
    uint32_t narrow = 0;
    bool is_whole = type == PB_WT_STRING   ? pb_decode_varint32(&stream, &narrow)
                    : type == PB_WT_VARINT ? pb_decode_varint(&stream, &wide)
                    : type == PB_WT_64BIT  ? pb_decode_fixed64(&stream, &wide)
                                           : type == PB_WT_32BIT && pb_decode_fixed32(&stream, &narrow);
    return (struct wire_number){wide | narrow, (uint32_t)((const char *)stream.state - at), is_whole};
}

void wire_add_part(struct arena *arena, struct message *message, struct text bytes)
{
    struct message *part = ARENA_NEW(arena, struct message);
    part->bytes = bytes;
    (message->last ? message->last : message)->next = part;
    message->last = part;
}
