/* The parts of a result as JSON. Replies hold no white space. */
#ifndef SHAPED_WRITE_JSON_WRITER_H
#define SHAPED_WRITE_JSON_WRITER_H

#include "write/json/string.h"
#include "write/write.h"

enum { WRITER_MEMO_SIZE = 64 };

/* Start it as {.out = out, .analysis = analysis}. */
struct writer {
    struct buffer *out;
    const struct analysis *analysis;
    /* Private: where in `out` recent sizes were written, since a model repeats a few of them. */
    struct written_dim {
        dim size;
        size_t start, length;
    } memo[WRITER_MEMO_SIZE];
    /* Private: the same for recent types, since a result often shares its operand's sizes. */
    struct written_type {
        const dim *dims;
        size_t start;
        uint32_t length;
        int16_t rank, dtype;
    } types[WRITER_MEMO_SIZE];
};

/* Adds the comma that an item of a list needs, unless it is the first. */
static inline void start_item(struct buffer *out)
{
    if (out->bytes[out->length - 1] != '[')
        buffer_add_char(out, ',');
}

/* An integer if it is known, else a string; null for dim_unknown(). */
void write_dim(struct writer *writer, dim size);
/* A list, or null for RANK_UNKNOWN. */
void write_dims(struct writer *writer, const dim *dims, int count);

/* An object, with the tensor's name if `named`. */
void write_tensor(struct writer *writer, const struct tensor *tensor, bool named);
void write_tensors(struct writer *writer, const struct tensor *tensors, size_t count, bool named);

/* `,"source":...,"scope":...`, as far as the step has them. It may be NULL. */
void write_provenance(struct buffer *out, struct arena *arena, const struct step *step);

/* wiring.c */
struct port;
void write_port_names(struct buffer *out, const struct port *ports, uint32_t count);
/* `,"pointer":...` and the other fields that say how a block is connected. */
void write_block_wiring(struct writer *writer, const struct step *step);

/* `,"memory":{...}` */
void write_memory(struct writer *writer);

/* `,"summary":{...}` */
void write_summary(struct writer *writer);

/* `"errors":[...],"constraints":[...]`, with `warnings`, `assumptions` and `symbols` if there are any. */
void write_conclusions(struct buffer *out, const struct analysis *analysis);

#endif
