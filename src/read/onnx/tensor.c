/* TensorProto and SparseTensorProto. Only a tensor of up to MAX_VALUES elements has its data looked at. */
#include <endian.h>

#include "read/onnx/reader.h"
#include "read/tensor_builder.h"

enum tensor_field {
    FIELD_DIMS = 1,
    FIELD_DATA_TYPE = 2,
    FIELD_FLOAT_DATA = 4,
    FIELD_INT32_DATA = 5,
    FIELD_STRING_DATA = 6,
    FIELD_INT64_DATA = 7,
    FIELD_NAME = 8,
    FIELD_RAW_DATA = 9,
    FIELD_DOUBLE_DATA = 10,
    FIELD_UINT64_DATA = 11,
    FIELD_EXTERNAL_DATA = 13,
    FIELD_DATA_LOCATION = 14,
};

void onnx_add_axis(struct onnx_reader *reader, struct onnx_shape *shape, dim size)
{
    if (shape->rank == MAX_RANK)
        guard_refuse(reader->arena->guard, SHAPED_TOO_LARGE, "a shape in the model is past the rank limit of %d",
                     MAX_RANK);
    shape->dims[shape->rank++] = size;
}

void onnx_set_shape(struct onnx_reader *reader, struct tensor *tensor, const struct onnx_shape *shape)
{
    dim *dims = ARENA_ARRAY(reader->arena, dim, shape->rank);
    for (int axis = 0; axis < shape->rank; axis++)
        dims[axis] = shape->dims[axis];
    set_model_shape(tensor, dims, shape->rank);
}

WIRE_INLINE void add_axes(struct onnx_reader *reader, struct wire *wire, struct onnx_shape *shape)
{
    for (uint64_t size; wire_next_number(wire, PB_WT_VARINT, &size);) {
        if (size > INT64_MAX)
            wire_refuse_damage(wire, "a stored tensor with a negative size");
        onnx_add_axis(reader, shape, dim_of((int64_t)size));
    }
}

static enum tensor_field typed_field(enum dtype dtype)
{
    switch (dtype) {
    case DTYPE_FLOAT32:
        return FIELD_FLOAT_DATA;
    case DTYPE_FLOAT64:
        return FIELD_DOUBLE_DATA;
    case DTYPE_INT64:
        return FIELD_INT64_DATA;
    case DTYPE_UINT32:
    case DTYPE_UINT64:
        return FIELD_UINT64_DATA;
    default:
        return FIELD_INT32_DATA;
    }
}

/* Gives the numbers of a typed field the form of raw data: little-endian words. It stops one past MAX_VALUES of them.
 */
static struct text gather_typed(struct onnx_reader *reader, const struct message *message, enum dtype dtype,
                                size_t word_bytes, char *raw)
{
    enum tensor_field field = typed_field(dtype);
    pb_wire_type_t type = dtype == DTYPE_FLOAT32 ? PB_WT_32BIT : dtype == DTYPE_FLOAT64 ? PB_WT_64BIT : PB_WT_VARINT;
    struct wire wire;
    uint64_t word;
    size_t count = 0;
    for (wire_open_message(&wire, &reader->file, message); wire_next(&wire);) {
        while (wire.number == field && count <= MAX_VALUES && wire_next_number(&wire, type, &word)) {
            word = htole64(word);
            memcpy(raw + count++ * word_bytes, &word, sizeof word);
        }
    }
    return (struct text){raw, count * word_bytes};
}

/* Narrow elements share a byte, the first in its lowest bits. */
static inline uint64_t element_bits(const char *raw, int width, size_t index)
{
    uint64_t word = 0;
    if (width == 64)
        memcpy(&word, raw + 8 * index, 8);
    else if (width == 32)
        memcpy(&word, raw + 4 * index, 4);
    else if (width == 16)
        memcpy(&word, raw + 2 * index, 2);
    else if (width == 4 || width == 2)
        return (uint8_t)raw[index * (size_t)width / 8] >> index * (size_t)width % 8 & ((1U << width) - 1);
    else
        return (uint8_t)raw[index] & ((1U << width) - 1);
    return le64toh(word);
}

static dim int_from_bits(enum dtype dtype, int width, uint64_t bits)
{
    if (dtype == DTYPE_BOOL)
        return dim_of(bits != 0);
    if (dtype_in(dtype, TYPES_ALL_SIGNED)) {
        uint64_t sign = (uint64_t)1 << (width - 1);
        return dim_of((int64_t)((bits ^ sign) - sign));
    }
    return bits > INT64_MAX ? dim_unknown() : dim_of((int64_t)bits);
}

static _Noreturn void refuse_data(struct onnx_reader *reader, const struct tensor *tensor, size_t count)
{
    wire_refuse(&reader->file, "the ONNX file is damaged: the data of the tensor `%.*s` does not fit its %zu elements",
                TEXT_ARGS(tensor->name), count);
}

static void read_numbers(struct onnx_reader *reader, const struct message *message, struct text raw, size_t count,
                         struct tensor *tensor)
{
    enum dtype dtype = tensor->dtype;
    int width = dtype_bits(dtype);
    size_t word_bytes = (size_t)(width + 7) / 8;
    char gathered[(MAX_VALUES + 1) * sizeof(uint64_t)];
    if (!raw.length)
        raw = gather_typed(reader, message, dtype, word_bytes, gathered);
    /* Tools that shrink a model leave its tensors with no data at all. */
    if (count && !raw.length)
        return;
    if (raw.length != (width == 4 || width == 2 ? (count * (size_t)width + 7) / 8 : count * word_bytes))
        refuse_data(reader, tensor, count);
    struct listing listing = start_listing(reader->arena, tensor, count);
    if (listing.ints) {
        for (size_t i = 0; i < count; i++)
            listing.ints[i] = int_from_bits(dtype, width, element_bits(raw.bytes, width, i));
    } else if (dtype == DTYPE_FLOAT32) {
        /* Biases and scales, which are most of the elements in a file without its weights. */
        for (size_t i = 0; i < count; i++)
            listing.reals[i] = (struct real){float32_from_bits((uint32_t)element_bits(raw.bytes, 32, i))};
    } else {
        for (size_t i = 0; i < count; i++)
            listing.reals[i] = (struct real){real_from_bits(dtype, element_bits(raw.bytes, width, i))};
    }
}

static void read_strings(struct onnx_reader *reader, const struct message *message, size_t count, struct tensor *tensor)
{
    struct text *strings = start_listing(reader->arena, tensor, count).strings;
    size_t found = 0;
    struct wire wire;
    for (wire_open_message(&wire, &reader->file, message); wire_next(&wire);)
        if (wire.number == FIELD_STRING_DATA && found++ < count)
            strings[found - 1] = wire_bytes(&wire);
    if (found && found != count)
        refuse_data(reader, tensor, count);
    if (found != count)
        tensor_share_contents(tensor, &(struct tensor){0});
}

static void note_external_file(struct onnx_reader *reader, struct text entry)
{
    enum { KEY = 1, VALUE = 2 };
    struct text key = {0}, value = {0};
    struct wire wire;
    for (wire_open(&wire, &reader->file, entry); wire_next(&wire);) {
        if (wire.number == KEY)
            key = wire_bytes(&wire);
        else if (wire.number == VALUE)
            value = wire_bytes(&wire);
    }
    const struct names *files = &reader->external_files;
    if (!text_is(key, "location") || !value.length ||
        (files->count && text_equal(files->entries[files->count - 1].name, value)) ||
        names_find(files, value) != NAME_ABSENT)
        return;
    *names_entry(&reader->external_files, value) = 0;
    *LIST_PUSH(reader->arena, reader->model->external_files) =
        memcpy(arena_zeroed(reader->arena, value.length + 1), value.bytes, value.length);
}

void read_onnx_tensor(struct onnx_reader *reader, const struct message *message, struct tensor *tensor)
{
    struct onnx_shape shape;
    struct text raw = {0};
    bool external = false;
    struct wire wire;
    shape.rank = 0;
    tensor_start(tensor, (struct text){0});
    for (wire_open_message(&wire, &reader->file, message); wire_next(&wire);) {
        if (wire.number == FIELD_DIMS)
            add_axes(reader, &wire, &shape);
        else if (wire.number == FIELD_DATA_TYPE)
            tensor->dtype = dtype_from_code(wire_int(&wire));
        else if (wire.number == FIELD_NAME)
            tensor->name = wire_name(&wire);
        else if (wire.number == FIELD_RAW_DATA)
            raw = wire_bytes(&wire);
        else if (wire.number == FIELD_DATA_LOCATION)
            external = wire_int(&wire) != 0;
        else if (wire.number == FIELD_EXTERNAL_DATA && reader->model)
            note_external_file(reader, wire_bytes(&wire));
    }
    onnx_set_shape(reader, tensor, &shape);
    size_t count = listed_count(tensor);
    enum contents_kind contents = contents_of_dtype(tensor->dtype);
    if (external || count > MAX_VALUES)
        return;
    if (contents == CONTENTS_STRINGS)
        read_strings(reader, message, count, tensor);
    else if (contents != CONTENTS_NONE)
        read_numbers(reader, message, raw, count, tensor);
}

/* Where the stored element `index` goes: indices are flat, or a row of coordinates each. SIZE_MAX if nowhere. */
static size_t dense_position(const struct tensor *dense, const struct tensor *indices, size_t index)
{
    if (indices->rank == 1)
        return dim_is_number(indices->ints[index]) ? (size_t)indices->ints[index].offset : SIZE_MAX;
    size_t position = 0;
    for (int axis = 0; axis < dense->rank; axis++) {
        dim coordinate = indices->ints[index * (size_t)dense->rank + (size_t)axis];
        if (!dim_is_number(coordinate) || coordinate.offset < 0 || coordinate.offset >= dense->dims[axis].offset)
            return SIZE_MAX;
        position = position * (size_t)dense->dims[axis].offset + (size_t)coordinate.offset;
    }
    return position;
}

static void densify(struct onnx_reader *reader, const struct tensor *values, const struct tensor *indices,
                    struct tensor *dense)
{
    size_t count = listed_count(dense), stored = values->value_count;
    if (count > MAX_VALUES || (values->contents != CONTENTS_INTS && values->contents != CONTENTS_REALS) ||
        !tensor_ints(indices))
        return;
    if (indices->value_count != stored * (indices->rank == 1 ? 1 : (size_t)dense->rank))
        refuse_data(reader, dense, count);
    struct listing listing = start_listing(reader->arena, dense, count);
    for (size_t i = 0; i < count; i++) {
        if (listing.ints)
            listing.ints[i] = dim_of(0);
        else
            listing.reals[i] = (struct real){0};
    }
    for (size_t i = 0; i < stored; i++) {
        size_t position = dense_position(dense, indices, i);
        if (position >= count)
            refuse_data(reader, dense, count);
        if (listing.ints)
            listing.ints[position] = values->ints[i];
        else
            listing.reals[position] = values->reals[i];
    }
}

void read_onnx_sparse_tensor(struct onnx_reader *reader, const struct message *message, struct tensor *tensor)
{
    enum { VALUES = 1, INDICES = 2, DIMS = 3 };
    struct message values_message = {0}, indices_message = {0};
    struct onnx_shape shape;
    struct wire wire;
    shape.rank = 0;
    for (wire_open_message(&wire, &reader->file, message); wire_next(&wire);) {
        if (wire.number == VALUES)
            wire_merge(&wire, &values_message);
        else if (wire.number == INDICES)
            wire_merge(&wire, &indices_message);
        else if (wire.number == DIMS)
            add_axes(reader, &wire, &shape);
    }
    struct tensor values, indices;
    read_onnx_tensor(reader, &values_message, &values);
    read_onnx_tensor(reader, &indices_message, &indices);
    tensor_start(tensor, values.name);
    tensor->dtype = values.dtype;
    onnx_set_shape(reader, tensor, &shape);
    densify(reader, &values, &indices, tensor);
}
