/* Offsets count kept bytes, unless they are said to be in the file. The field numbers are those of onnx.proto. */
#include "read/onnx/weight_filter.h"

#include <stdlib.h>

#include "read/onnx/wire.h"
#include "shape/tensor.h"

enum {
    LONGEST_VARINT = 10,
    LONGEST_HEADER = 2 * LONGEST_VARINT,
    /* The reader stops at one number more than a small tensor may have. No shorter field is looked into. */
    STUB_BYTES = (MAX_VALUES + 1) * LONGEST_VARINT,
    /* How far copying runs ahead of the scan. What has been copied of a tensor's data must be moved out again. */
    COPY_AHEAD = 4096,
    /* A subgraph is three levels down, and a sparse tensor's data five more. */
    MOST_LEVELS = 2 + 3 * SHAPED_MAX_NESTING + 5,
    MOST_SPARES = 3, /* an attribute's tensor, and the two of its sparse tensor */
    TENSOR_DIMS = 1,
    TENSOR_STRING_DATA = 6,
    TENSOR_RAW_DATA = 9,
};

enum kind { OTHER, MODEL, FUNCTION, GRAPH, NODE, ATTRIBUTE, SPARSE, TENSOR, DATA, KIND_COUNT };

/* The way down to tensors' data: what each field of each kind of message holds. */
static const uint8_t kinds_inside[KIND_COUNT][26] = {
    [MODEL] = {[7] = GRAPH, [25] = FUNCTION},
    [FUNCTION] = {[7] = NODE, [11] = ATTRIBUTE},
    [GRAPH] = {[1] = NODE, [5] = TENSOR, [15] = SPARSE},
    [NODE] = {[5] = ATTRIBUTE},
    [ATTRIBUTE] = {[5] = TENSOR, [6] = GRAPH, [10] = TENSOR, [11] = GRAPH, [22] = SPARSE, [23] = SPARSE},
    [SPARSE] = {[1] = TENSOR, [2] = TENSOR},
    [TENSOR] = {[4] = DATA, [5] = DATA, [6] = DATA, [7] = DATA, [9] = DATA, [10] = DATA, [11] = DATA},
};

/* Fields that hold one tensor, as bits. If one occurs twice, its parts merge, and neither has the whole shape. */
static const uint32_t merging_fields[KIND_COUNT] = {[ATTRIBUTE] = 1 << 5 | 1 << 22, [SPARSE] = 1 << 1 | 1 << 2};

/* Where a field's length is written. A new length is padded to the old one's width, so that nothing has to move. */
struct length {
    size_t at, end;
};

/* A field that has begun and not ended. */
struct level {
    enum kind kind;
    struct length length;
    size_t end_in_file;
    bool may_merge;  /* a later field of its parent may add to it */
    bool has_merged; /* a tensor in it has come in parts */
    uint32_t merging_seen;
};

/* The last run of data fields in a large tensor, which goes once nothing more can be merged into that tensor. */
struct spare {
    size_t start, end;
    size_t gap;               /* the one at `end` */
    struct length lengths[2]; /* of the fields around it that have ended: its tensor's, and a sparse tensor's */
    size_t length_count;
};

struct weight_filter {
    size_t at;      /* where the scan goes on, which is past the buffer's end while a field is being passed over */
    size_t dropped; /* so far */
    struct omissions omissions;
    size_t gap_capacity;
    /* Of the tensor that is open. */
    size_t elements, data_start, data_end;
    size_t spare_count, depth;
    struct spare spares[MOST_SPARES];
    struct level levels[MOST_LEVELS];
};

struct field {
    uint32_t number;
    pb_wire_type_t type;
    uint64_t integer;
    size_t tag_size, header_size, length; /* a number's header is all of it */
};

struct weight_filter *weight_filter_new(void)
{
    struct weight_filter *filter = malloc(sizeof *filter);
    if (!filter)
        return NULL;
    memset(filter, 0, offsetof(struct weight_filter, spares));
    filter->levels[filter->depth++] = (struct level){MODEL, .end_in_file = SIZE_MAX / 2};
    return filter;
}

void weight_filter_free(struct weight_filter *filter)
{
    if (filter)
        free(filter->omissions.gaps);
    free(filter);
}

size_t weight_filter_memory(const struct weight_filter *filter)
{
    return filter->gap_capacity * sizeof(struct gap);
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* False if there is no memory, and then the data is kept. */
static bool add_gap(struct weight_filter *filter, size_t at)
{
    struct omissions *omissions = &filter->omissions;
    if (omissions->gap_count == filter->gap_capacity) {
        size_t capacity = 2 * filter->gap_capacity + 64;
        struct gap *gaps = realloc(omissions->gaps, capacity * sizeof *gaps);
        if (!gaps)
            return false;
        omissions->gaps = gaps;
        filter->gap_capacity = capacity;
    }
    omissions->gaps[omissions->gap_count++] = (struct gap){at};
    return true;
}

static void write_length(struct kept_bytes *kept, struct length place, size_t length)
{
    for (size_t at = place.at; at < place.end; at++, length >>= 7)
        kept->bytes[at] = (char)((length & 0x7F) | (at + 1 < place.end ? 0x80 : 0));
}

static void shorten_length(struct kept_bytes *kept, struct length place, size_t by)
{
    pb_istream_t stream = wire_stream((struct text){kept->bytes + place.at, place.end - place.at});
    uint32_t length = 0;
    wire_take_varint32(&stream, &length);
    write_length(kept, place, length - by);
}

/* What is left of a field, with the rest of it if that is still to come. */
static void settle_length(const struct weight_filter *filter, struct kept_bytes *kept, const struct level *level)
{
    write_length(kept, level->length, level->end_in_file - filter->dropped - level->length.end);
}

static void remove_bytes(struct kept_bytes *kept, size_t at, size_t count)
{
    kept->size -= count;
    memmove(kept->bytes + at, kept->bytes + at + count, kept->size - at);
}

/* An empty raw_data takes its place, so that the gap is inside a field. */
static void remove_spare(struct weight_filter *filter, struct kept_bytes *kept, const struct spare *spare)
{
    static const char empty_data[] = {TENSOR_RAW_DATA << 3 | PB_WT_STRING, 0};
    size_t start = spare->start + sizeof empty_data, count = spare->end - start;
    memcpy(kept->bytes + spare->start, empty_data, sizeof empty_data);
    remove_bytes(kept, start, count);
    filter->at -= count;
    filter->dropped += count;
    for (size_t i = 0; i < spare->length_count; i++)
        shorten_length(kept, spare->lengths[i], count);
    struct gap *gaps = filter->omissions.gaps;
    gaps[spare->gap].missing += count;
    for (size_t i = filter->omissions.gap_count; i-- > 0 && gaps[i].at > start;)
        gaps[i].at = gaps[i].at >= spare->end ? gaps[i].at - count : start;
}

static void note_spare(struct weight_filter *filter)
{
    const struct omissions *omissions = &filter->omissions;
    if (filter->elements <= MAX_VALUES || filter->data_start == filter->data_end || filter->spare_count == MOST_SPARES)
        return;
    bool has_gap = omissions->gap_count && omissions->gaps[omissions->gap_count - 1].at == filter->data_end;
    if (has_gap || add_gap(filter, filter->data_end))
        filter->spares[filter->spare_count++] =
            (struct spare){filter->data_start, filter->data_end, omissions->gap_count - 1};
}

static void close_level(struct weight_filter *filter, struct kept_bytes *kept)
{
    const struct level *level = &filter->levels[--filter->depth];
    if (level->kind == TENSOR)
        note_spare(filter);
    if (level->kind == DATA) {
        filter->data_end = filter->at;
    } else if (level->may_merge) {
        filter->levels[filter->depth - 1].has_merged |= level->has_merged;
        for (struct spare *spare = filter->spares; spare < filter->spares + filter->spare_count; spare++)
            if (spare->start >= level->length.end)
                spare->lengths[spare->length_count++] = level->length;
    } else {
        for (; filter->spare_count; filter->spare_count--)
            if (!level->has_merged)
                remove_spare(filter, kept, &filter->spares[filter->spare_count - 1]);
    }
    settle_length(filter, kept, level);
}

/* With the reader's own calls, so that the two agree on what is damaged. */
static bool read_header(struct text bytes, struct field *field)
{
    pb_istream_t stream = wire_stream(bytes);
    uint32_t tag, length = 0;
    if (!wire_take_varint32(&stream, &tag) || tag < 8)
        return false;
    *field = (struct field){tag >> 3, (pb_wire_type_t)(tag & 7), .tag_size = bytes.length - stream.bytes_left};
    bool is_read = field->type == PB_WT_STRING   ? wire_take_varint32(&stream, &length)
                   : field->type == PB_WT_VARINT ? pb_decode_varint(&stream, &field->integer)
                   : field->type == PB_WT_64BIT
                       ? pb_decode_fixed64(&stream, &field->integer)
                       : field->type == PB_WT_32BIT && pb_decode_fixed32(&stream, &(uint32_t){0});
    field->header_size = bytes.length - stream.bytes_left;
    field->length = length;
    return is_read;
}

/* The reader refuses sizes that are not plain numbers, so what is made of those does not matter. */
static void count_elements(struct weight_filter *filter, const struct field *dims, const char *packed)
{
    if (dims->type == PB_WT_VARINT)
        filter->elements = array_bytes(filter->elements, dims->integer);
    pb_istream_t stream = wire_stream((struct text){packed, dims->length});
    for (uint64_t size; stream.bytes_left && pb_decode_varint(&stream, &size);)
        filter->elements = array_bytes(filter->elements, size);
}

static enum kind kind_of(const struct level *parent, const struct field *field)
{
    /* A typed field of data may be a lone number, but the reader refuses such a raw_data in any tensor. */
    bool may_be_number = parent->kind == TENSOR && field->number != TENSOR_RAW_DATA;
    if (field->number >= COUNT_OF(*kinds_inside) || (field->type != PB_WT_STRING && !may_be_number))
        return OTHER;
    return kinds_inside[parent->kind][field->number];
}

static bool note_merging(struct level *parent, const struct field *field)
{
    uint32_t bit = merging_fields[parent->kind] & (uint32_t)1 << field->number;
    parent->has_merged |= (parent->merging_seen & bit) != 0;
    parent->merging_seen |= bit;
    return bit;
}

/* Goes into the field at `filter->at`, or past it. */
static void begin_field(struct weight_filter *filter, struct level *parent, const struct field *field)
{
    enum kind kind = kind_of(parent, field);
    size_t start = filter->at, inside = start + field->header_size;
    bool may_merge = kind != OTHER && note_merging(parent, field);
    filter->at = inside + field->length;
    if (kind == DATA) {
        filter->data_start = filter->data_end == start ? filter->data_start : start;
        filter->data_end = filter->at;
    }
    /* A small tensor's strings are read whole, however long they are. */
    bool is_string = kind == DATA && field->number == TENSOR_STRING_DATA;
    if (kind == OTHER || is_string || field->length <= STUB_BYTES || filter->depth == MOST_LEVELS ||
        (kind == DATA && !add_gap(filter, inside + STUB_BYTES)))
        return;
    filter->levels[filter->depth++] =
        (struct level){kind, {start + field->tag_size, inside}, filter->at + filter->dropped, may_merge};
    filter->at = kind == DATA ? inside + STUB_BYTES : inside;
    if (kind == TENSOR) {
        filter->elements = 1;
        filter->data_start = filter->data_end = 0;
    }
    /* Spares wait only for the end of the innermost field that holds them. Any others stay. */
    if (kind != DATA && !may_merge)
        filter->spare_count = 0;
}

/* The bytes of the innermost field that come after the scan's place. */
static size_t bytes_left(const struct weight_filter *filter)
{
    return filter->levels[filter->depth - 1].end_in_file - filter->dropped - filter->at;
}

/* Counts up to `available` bytes of a field of data as dropped, and returns how many. */
static size_t drop_data(struct weight_filter *filter, size_t available)
{
    size_t count = smaller(available, bytes_left(filter));
    filter->dropped += count;
    filter->omissions.gaps[filter->omissions.gap_count - 1].missing += count;
    return count;
}

/* False if it needs more bytes. */
static bool scan_field(struct weight_filter *filter, struct kept_bytes *kept, struct level *level)
{
    size_t left = bytes_left(filter), available = kept->size - filter->at, longest = smaller(left, LONGEST_HEADER);
    struct field field;
    bool has_header = read_header((struct text){kept->bytes + filter->at, smaller(longest, available)}, &field);
    if (!has_header && available < longest)
        return false;
    if (!has_header || field.length > left - field.header_size) {
        filter->at += left;
        return true;
    }
    if (level->kind == TENSOR && field.number == TENSOR_DIMS) {
        if (available < field.header_size + field.length)
            return false;
        count_elements(filter, &field, kept->bytes + filter->at + field.header_size);
    }
    begin_field(filter, level, &field);
    return true;
}

static void scan(struct weight_filter *filter, struct kept_bytes *kept)
{
    while (filter->at <= kept->size) {
        struct level *level = &filter->levels[filter->depth - 1];
        bool has_more = filter->at < kept->size;
        if (!bytes_left(filter))
            close_level(filter, kept);
        else if (has_more && level->kind == DATA)
            remove_bytes(kept, filter->at, drop_data(filter, kept->size - filter->at));
        else if (!has_more || !scan_field(filter, kept, level))
            return;
    }
}

void weight_filter_note(struct weight_filter *filter, struct text piece)
{
    if (!filter->omissions.has_line_end && piece.length)
        filter->omissions.has_line_end = memchr(piece.bytes, '\n', piece.length);
}

size_t weight_filter_take(struct weight_filter *filter, struct kept_bytes *kept, struct text piece)
{
    weight_filter_note(filter, piece);
    size_t taken = 0;
    for (scan(filter, kept); taken < piece.length; scan(filter, kept)) {
        if (filter->levels[filter->depth - 1].kind == DATA && filter->at == kept->size) {
            taken += drop_data(filter, piece.length - taken);
            continue;
        }
        size_t passed_over = filter->at > kept->size ? filter->at - kept->size : 0;
        size_t count = smaller(smaller(piece.length - taken, kept->capacity - kept->size), passed_over + COPY_AHEAD);
        if (!count)
            break;
        memcpy(kept->bytes + kept->size, piece.bytes + taken, count);
        kept->size += count;
        taken += count;
    }
    return taken;
}

struct omissions *weight_filter_finish(struct weight_filter *filter, struct kept_bytes *kept)
{
    for (size_t i = 1; i < filter->depth; i++)
        settle_length(filter, kept, &filter->levels[i]);
    struct omissions *omissions = &filter->omissions;
    for (size_t i = 1; i < omissions->gap_count; i++)
        omissions->gaps[i].missing += omissions->gaps[i - 1].missing;
    return omissions;
}
