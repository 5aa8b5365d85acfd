#include "write/onnx/writer.h"

static size_t encode_varint(char *to, uint64_t number)
{
    size_t size = 0;
    for (; number >= 0x80; number >>= 7)
        to[size++] = (char)(number | 0x80);
    to[size++] = (char)number;
    return size;
}

static size_t encode_tagged(char *to, uint32_t field, pb_wire_type_t type, uint64_t number)
{
    size_t size = encode_varint(to, (uint64_t)field << 3 | type);
    return size + encode_varint(to + size, number);
}

size_t encode_header(char header[MAX_HEADER_BYTES], uint32_t field, size_t length)
{
    return encode_tagged(header, field, PB_WT_STRING, length);
}

void encode_int(struct buffer *out, uint32_t field, int64_t number)
{
    char *to = buffer_reserve(out, MAX_HEADER_BYTES);
    out->length += encode_tagged(to, field, PB_WT_VARINT, (uint64_t)number);
}

void encode_bytes(struct buffer *out, uint32_t field, struct text bytes)
{
    char *to = buffer_reserve(out, MAX_HEADER_BYTES);
    out->length += encode_header(to, field, bytes.length);
    buffer_add(out, bytes);
}

void encode_wrap(struct buffer *out, size_t start, uint32_t field)
{
    char header[MAX_HEADER_BYTES];
    size_t length = out->length - start, size = encode_header(header, field, length);
    buffer_reserve(out, size);
    memmove(out->bytes + start + size, out->bytes + start, length);
    memcpy(out->bytes + start, header, size);
    out->length += size;
}

bool wire_next_whole(struct wire *wire, struct text *whole)
{
    if (!wire_next(wire))
        return false;
    *whole = (struct text){wire->start, (size_t)(wire->at - wire->start)};
    return true;
}
