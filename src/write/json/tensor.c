/* Sizes and tensors as JSON. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "write/json/writer.h"

static void write_new_dim(struct writer *writer, dim size)
{
    struct buffer *out = writer->out;
    struct dim_scope *scope = writer->analysis->scope;
    int64_t number;
    if (dim_is_number(size)) {
        buffer_add_int(out, size.offset);
    } else if (dim_is_unknown(size)) {
        buffer_add_string(out, "null");
    } else if (dim_known(scope, size, &number)) {
        buffer_add_int(out, number);
    } else {
        buffer_add_char(out, '"');
        dim_print(scope, dim_current(scope, size), out);
        buffer_add_char(out, '"');
    }
}

/* Writes again what `out` has at `start`. Whole blocks are quicker to copy, and the surplus is written over later. */
static inline void repeat(struct buffer *out, size_t start, size_t length)
{
    enum { BLOCK = 16 };
    char *to = buffer_reserve(out, length + BLOCK);
    const char *from = out->bytes + start;
    out->length += length;
    memmove(to, from, BLOCK);
    for (size_t at = BLOCK; at < length; at += BLOCK)
        memmove(to + at, from + at, BLOCK);
}

static inline size_t memo_place(uint64_t key)
{
    return (key * 0x9E3779B97F4A7C15U >> 32) % WRITER_MEMO_SIZE;
}

static __attribute__((noinline)) void write_and_keep(struct writer *writer, dim size, struct written_dim *memo)
{
    size_t start = writer->out->length;
    write_new_dim(writer, size);
    *memo = (struct written_dim){size, start, writer->out->length - start};
}

static inline void put_dim(struct writer *writer, struct buffer *out, dim size)
{
    if (dim_is_number(size) && (uint64_t)size.offset < 10) {
        buffer_add_char(out, (char)('0' + size.offset));
        return;
    }
    struct written_dim *memo = &writer->memo[memo_place((uintptr_t)size.expr + (uint64_t)size.offset)];
    if (memo->size.expr == size.expr && memo->size.offset == size.offset)
        repeat(out, memo->start, memo->length);
    else
        write_and_keep(writer, size, memo);
}

void write_dim(struct writer *writer, dim size)
{
    put_dim(writer, writer->out, size);
}

void write_dims(struct writer *writer, const dim *dims, int count)
{
    struct buffer *out = writer->out;
    if (count <= 0) {
        buffer_add_string(out, count ? "null" : "[]");
        return;
    }
    for (int i = 0; i < count; i++) {
        buffer_add_char(out, i ? ',' : '[');
        put_dim(writer, out, dims[i]);
    }
    buffer_add_char(out, ']');
}

static void write_dtype(struct buffer *out, enum dtype dtype)
{
    if (dtype == DTYPE_UNKNOWN)
        buffer_add_string(out, "null");
    else
        write_string(out, text_of(dtype_name(dtype)));
}

/* Digits that read back as the same finite number. */
static void write_real(struct buffer *out, double number)
{
    int64_t whole;
    if (fabs(number) < 1e15 && saturate_whole(number, &whole)) {
        buffer_add_int(out, whole);
        return;
    }
    char digits[32];
    snprintf(digits, sizeof digits, "%.15g", number);
    if (strtod(digits, NULL) != number)
        snprintf(digits, sizeof digits, "%.17g", number);
    buffer_add_string(out, digits);
}

static void write_element(struct writer *writer, const struct tensor *tensor, uint32_t index)
{
    struct buffer *out = writer->out;
    int64_t truth;
    if (tensor->contents == CONTENTS_STRINGS) {
        write_string(out, tensor->strings[index]);
    } else if (tensor->contents == CONTENTS_REALS) {
        double number = tensor->reals[index].number;
        if (isfinite(number))
            write_real(out, number);
        else
            buffer_add_string(out, isnan(number) ? "\"nan\"" : number < 0 ? "\"-inf\"" : "\"inf\"");
    } else if (tensor->dtype == DTYPE_BOOL && dim_known(writer->analysis->scope, tensor->ints[index], &truth)) {
        buffer_add_string(out, truth ? "true" : "false");
    } else {
        write_dim(writer, tensor->ints[index]);
    }
}

static void write_contents(struct writer *writer, const struct tensor *tensor)
{
    buffer_add_string(writer->out, ",\"value\":[");
    for (uint32_t i = 0; i < tensor->value_count; i++) {
        if (i)
            buffer_add_char(writer->out, ',');
        write_element(writer, tensor, i);
    }
    buffer_add_char(writer->out, ']');
}

static void write_layout(struct writer *writer, const struct tensor *tensor)
{
    dim strides[MAX_RANK];
    tensor_strides(writer->analysis->scope, tensor, strides);
    buffer_add_string(writer->out, ",\"order\":");
    write_string(writer->out, text_of(tensor_order_name(tensor)));
    buffer_add_string(writer->out, ",\"strides\":");
    write_dims(writer, strides, tensor->rank);
}

static void write_collection(struct writer *writer, const struct tensor *tensor)
{
    struct buffer *out = writer->out;
    const struct collection *collection = tensor->collection;
    /* Items may share their own items, so a small model can stand for a very large reply. */
    guard_spend(out->arena->guard, 1 + collection->item_count);
    if (tensor->kind == KIND_SEQUENCE) {
        buffer_add_string(out, ",\"kind\":\"sequence\",\"length\":");
        write_dim(writer, collection->length);
        if (collection->items || dim_is(collection->length, 0)) {
            buffer_add_string(out, ",\"items\":");
            write_tensors(writer, collection->items, collection->item_count, false);
        }
        return;
    }
    if (tensor->kind == KIND_MAP) {
        buffer_add_string(out, ",\"kind\":\"map\",\"key_dtype\":");
        write_dtype(out, collection->key_dtype);
    } else {
        buffer_add_string(out, ",\"kind\":\"optional\"");
    }
    if (collection->items) {
        buffer_add_string(out, ",\"item\":");
        write_tensor(writer, collection->items, false);
    }
}

static __attribute__((noinline)) void write_rare_fields(struct writer *writer, const struct tensor *tensor)
{
    const struct options *options = writer->analysis->options;
    if (tensor->kind != KIND_TENSOR)
        write_collection(writer, tensor);
    if (tensor->empty)
        buffer_add_string(writer->out, ",\"empty\":true");
    if (options->values && tensor_contents_known(tensor))
        write_contents(writer, tensor);
    if (options->layout && tensor->kind == KIND_TENSOR)
        write_layout(writer, tensor);
    if (options->cost) {
        buffer_add_string(writer->out, ",\"bytes\":");
        write_dim(writer, tensor_bytes(writer->analysis->scope, tensor));
    }
}

static __attribute__((noinline)) void write_new_type(struct writer *writer, const struct tensor *tensor,
                                                     struct written_type *memo)
{
    struct buffer *out = writer->out;
    size_t start = out->length;
    /* Most tensors have one of these two, and a constant is quicker to write. */
    if (tensor->dtype == DTYPE_FLOAT32) {
        buffer_add_string(out, "\"dtype\":\"float32\",\"shape\":");
    } else if (tensor->dtype == DTYPE_INT64) {
        buffer_add_string(out, "\"dtype\":\"int64\",\"shape\":");
    } else {
        buffer_add_string(out, "\"dtype\":");
        write_dtype(out, tensor->dtype);
        buffer_add_string(out, ",\"shape\":");
    }
    write_dims(writer, tensor->dims, tensor->rank);
    *memo = (struct written_type){tensor->dims, start, (uint32_t)(out->length - start), (int16_t)tensor->rank,
                                  (int16_t)tensor->dtype};
}

void write_tensor(struct writer *writer, const struct tensor *tensor, bool named)
{
    struct buffer *out = writer->out;
    const struct options *options = writer->analysis->options;
    if (named)
        write_member(out, "{\"name\":", tensor->name);
    buffer_add_char(out, named ? ',' : '{');
    struct written_type *memo = &writer->types[memo_place((uintptr_t)tensor->dims)];
    if (memo->dims == tensor->dims && memo->rank == tensor->rank && memo->dtype == tensor->dtype && memo->length)
        repeat(out, memo->start, memo->length);
    else
        write_new_type(writer, tensor, memo);
    if (tensor->kind != KIND_TENSOR || tensor->empty || options->values || options->layout || options->cost)
        write_rare_fields(writer, tensor);
    buffer_add_char(out, '}');
}

void write_tensors(struct writer *writer, const struct tensor *tensors, size_t count, bool named)
{
    buffer_add_char(writer->out, '[');
    for (size_t i = 0; i < count; i++) {
        start_item(writer->out);
        write_tensor(writer, &tensors[i], named);
    }
    buffer_add_char(writer->out, ']');
}
