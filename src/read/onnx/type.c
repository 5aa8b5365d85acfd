/* TypeProto and ValueInfoProto. */
#include "read/onnx/reader.h"
#include "read/tensor_builder.h"

enum { TENSOR_TYPE = 1, SEQUENCE_TYPE = 4, MAP_TYPE = 5, SPARSE_TENSOR_TYPE = 8, OPTIONAL_TYPE = 9 };

/* Exporters write whole formulas here, of any length. One that is too long for a name says nothing. */
static dim read_dim_param(struct onnx_reader *reader, struct text param)
{
    return param.length > SHAPED_MAX_NAME_BYTES ? dim_unknown() : dim_from_spelling(reader->arena, param);
}

static dim read_dimension(struct onnx_reader *reader, struct text bytes)
{
    enum { VALUE = 1, PARAM = 2 };
    dim size = dim_unknown();
    struct wire wire;
    for (wire_open(&wire, &reader->file, bytes); wire_next(&wire);) {
        if (wire.number == VALUE)
            size = dim_of(wire_int(&wire));
        else if (wire.number == PARAM)
            size = read_dim_param(reader, wire_bytes(&wire));
    }
    return dim_is_number(size) && size.offset < 0 ? dim_unknown() : size;
}

static void read_shape(struct onnx_reader *reader, const struct message *message, struct tensor *tensor)
{
    enum { DIM = 1 };
    struct onnx_shape shape;
    shape.rank = 0;
    struct wire wire;
    for (wire_open_message(&wire, &reader->file, message); wire_next(&wire);)
        if (wire.number == DIM)
            onnx_add_axis(reader, &shape, read_dimension(reader, wire_bytes(&wire)));
    onnx_set_shape(reader, tensor, &shape);
}

/* Each kind of type has at most an element type and one inner message, in its first two fields. */
static void read_kind(struct onnx_reader *reader, uint32_t kind, const struct message *message, struct tensor *tensor)
{
    uint32_t inner_field = kind == SEQUENCE_TYPE || kind == OPTIONAL_TYPE ? 1 : 2;
    enum dtype dtype = DTYPE_UNKNOWN;
    struct message inner = {0};
    struct wire wire;
    for (wire_open_message(&wire, &reader->file, message); wire_next(&wire);) {
        if (wire.number == inner_field)
            wire_merge(&wire, &inner);
        else if (wire.number == 1)
            dtype = dtype_from_code(wire_int(&wire));
    }
    if (kind == TENSOR_TYPE || kind == SPARSE_TENSOR_TYPE) {
        tensor->dtype = dtype;
        if (inner.bytes.bytes)
            read_shape(reader, &inner, tensor);
        return;
    }
    struct tensor *item = ARENA_ARRAY(reader->arena, struct tensor, 1);
    onnx_enter(reader);
    read_onnx_type(reader, &inner, item);
    onnx_leave(reader);
    if (kind == SEQUENCE_TYPE) {
        *tensor = *item;
        make_open_sequence(reader->arena, tensor);
    } else {
        make_wrapper(reader->arena, tensor, kind == MAP_TYPE ? KIND_MAP : KIND_OPTIONAL, item, dtype);
    }
}

void read_onnx_type(struct onnx_reader *reader, const struct message *message, struct tensor *tensor)
{
    uint32_t kind = 0;
    struct message inner = {0};
    struct wire wire;
    for (wire_open_message(&wire, &reader->file, message); wire_next(&wire);) {
        if (wire.number != TENSOR_TYPE && wire.number != SEQUENCE_TYPE && wire.number != MAP_TYPE &&
            wire.number != SPARSE_TENSOR_TYPE && wire.number != OPTIONAL_TYPE)
            continue;
        if (wire.number != kind)
            inner = (struct message){0};
        kind = wire.number;
        wire_merge(&wire, &inner);
    }
    tensor_start(tensor, (struct text){0});
    if (kind)
        read_kind(reader, kind, &inner, tensor);
}

static void recall_type(struct onnx_reader *reader, const struct message *type, struct tensor *tensor)
{
    uint32_t *index = names_entry(&reader->type_index, type->bytes);
    if (*index == NAME_ABSENT) {
        *index = (uint32_t)reader->types.count;
        read_onnx_type(reader, type, LIST_PUSH(reader->arena, reader->types));
    }
    *tensor = reader->types.items[*index];
}

void read_onnx_value_info(struct onnx_reader *reader, struct text bytes, struct tensor *tensor)
{
    enum { NAME = 1, TYPE = 2 };
    struct text name = {0};
    struct message type = {0};
    struct wire wire;
    for (wire_open(&wire, &reader->file, bytes); wire_next(&wire);) {
        if (wire.number == NAME)
            name = wire_name(&wire);
        else if (wire.number == TYPE)
            wire_merge(&wire, &type);
    }
    if (type.bytes.length && !type.next)
        recall_type(reader, &type, tensor);
    else
        read_onnx_type(reader, &type, tensor);
    tensor->name = name;
}
