/* The parts of a JSON reply that /infer and /block have in common. Replies hold no white space. */
#ifndef SHAPED_FORMAT_WRITE_JSON_H
#define SHAPED_FORMAT_WRITE_JSON_H

#include "format/json_string.h"
#include "graph/analysis.h"
#include "shape/cost.h"

enum { WRITER_MEMO_SIZE = 64 };

/* Start it as {.out = out, .analysis = analysis}. */
struct writer {
    struct buffer *out;
    struct analysis *analysis;
    /* Private: where in `out` recent expressions were written, since a model repeats a few of them. */
    struct written_dim {
        dim size;
        size_t start, length;
    } memo[WRITER_MEMO_SIZE];
};

/* An integer if it is known, else a string; null for dim_unknown(). */
void write_dim(struct writer *writer, dim size);
/* A list, or null for RANK_UNKNOWN. */
void write_dims(struct writer *writer, const dim *dims, int count);

/* `"dtype":...,"shape":...` and what its kind and `include=` add, with no name, braces or outer commas. */
void write_tensor_fields(struct writer *writer, const struct tensor *tensor);
/* A whole object. An empty `name` is left out. */
void write_tensor(struct writer *writer, struct text name, const struct tensor *tensor);
/* A list of objects, each under its own name if `named`. */
void write_tensors(struct writer *writer, const struct tensor *tensors, size_t count, bool named);

/* `"totals":{...}` */
void write_totals(struct writer *writer, const struct cost_totals *totals);

/* `"errors":[...],"constraints":[...]`, with `warnings` and `symbols` if there are any. No outer commas. */
void write_conclusions(struct writer *writer);

#endif
