/* What is known of one value in a model. Its arrays are immutable and shared between tensors. */
#ifndef SHAPED_SHAPE_TENSOR_H
#define SHAPED_SHAPE_TENSOR_H

#include "dim/dim.h"
#include "shape/dtype.h"

enum {
    RANK_UNKNOWN = -1,
    MAX_RANK = SHAPED_MAX_RANK, /* holds for every input of a rule, so `dim scratch[MAX_RANK]` is safe */
    MAX_VALUES = 2 * MAX_RANK,  /* larger tensors carry no contents; this many fits the pads of any tensor */
};

enum __attribute__((packed)) tensor_kind { KIND_TENSOR, KIND_SEQUENCE, KIND_OPTIONAL, KIND_MAP };

/* What a model says of an input or a constant, as `trainable`. */
enum __attribute__((packed)) training { TRAINING_UNSTATED, TRAINING_OFF, TRAINING_ON };

/* A floating-point element: `number`, unless `formula` says how it follows from sizes (shape/real.h). */
struct real {
    double number;
    const struct real_formula *formula;
};

enum __attribute__((packed)) contents_kind {
    CONTENTS_NONE,
    CONTENTS_INTS, /* integers and booleans; an element may be dim_unknown() */
    CONTENTS_REALS,
    CONTENTS_STRINGS,
    CONTENTS_EXTENT, /* the elements are not listed, but the extremes are known */
};

/* The least and greatest element of an integer tensor, if it has any. Both occur in it. */
struct extent {
    dim least, greatest;
    int64_t step; /* unless 0: in row-major order, each element is the one before plus this */
};

struct tensor {
    struct text name; /* the user's, for messages */
    const dim *dims;
    union { /* flat and row-major, by `contents`; a listed tensor's dims are all numbers */
        const dim *ints;
        const struct real *reals;
        const struct text *strings;
        const struct extent *extent;
        const struct collection *collection; /* for every kind but KIND_TENSOR */
    };
    uint32_t value_count; /* the number of listed elements */
    uint32_t id;          /* its row in the walk's table of values; 0 for one that lives inside a step */
    int rank;
    enum dtype dtype;
    enum tensor_kind kind : 4;
    enum training training : 4;
    enum contents_kind contents;
    bool fortran_order : 1;
    bool empty : 1;         /* ND4J's rank-0 array with no element */
    bool python_number : 1; /* in the torch domain: an int, float or bool of Python's, and no tensor */
    bool weak : 1;          /* a Python number, which takes the dtype of an operand of its own kind or a higher one */
    bool implied : 1;       /* in a model only: an input that the body has in no list, so no pointer leads to it */
    bool unresolved : 1;    /* in a model only: it, or an item, holds a placeholder, or a dim that is unknown */
    bool keyed : 1;         /* in a model only: the body has it under its name, not in a list */
};

/* A sequence's own dtype, rank and dims are those that all its items share, with dim_unknown() where they differ.
 * An optional or a map has one item, and an unknown dtype and rank of its own. */
struct collection {
    const struct tensor *items; /* NULL for a sequence whose items are not listed */
    size_t item_count;
    dim length; /* a sequence's length; 1 or 0 for an optional that is known to be full or empty; else unknown */
    enum dtype key_dtype;        /* of a map */
    const struct ragged *ragged; /* of an unlisted sequence, or NULL: see ops/onnx/flow/collection.h */
};

/* How a step took a tensor for a batch of images. The far axis is the one that has the channels in the other layout. */
struct __attribute__((packed)) image_reading {
    unsigned spatial_rank : 2; /* 2 or 3; 0 if it read no image */
    bool channels_last : 1;
    bool spans_far_axis : 1;  /* its kernel is longer than 1 there */
    bool avoids_far_axis : 1; /* its kernel is 1 there, and longer on another axis */
};

/* Makes it a tensor of which only the name is known. This and tensor_assign work in place, since a CPU stalls when it
 * copies a struct whose fields have just been set. */
static inline void tensor_start(struct tensor *tensor, struct text name)
{
    memset(tensor, 0, sizeof *tensor);
    tensor->name = name;
    tensor->rank = RANK_UNKNOWN;
}

/* Gives `tensor` a new shape, for the caller to fill in. A rank past MAX_RANK refuses the request. */
dim *tensor_new_shape(struct arena *arena, struct tensor *tensor, int64_t rank);
/* Gives it a copy of `dims`. */
void tensor_set_shape(struct arena *arena, struct tensor *tensor, const dim *dims, int64_t rank);
/* Gives it `rank` unknown sizes. */
void tensor_set_unknown_shape(struct arena *arena, struct tensor *tensor, int64_t rank);
/* x itself if its rank is known, else a copy with `rank` unknown sizes. Passes NULL. */
const struct tensor *tensor_with_rank(struct arena *arena, const struct tensor *x, int64_t rank);
/* A copy whose dims last as long as the arena. */
static inline struct tensor tensor_with_own_dims(struct arena *arena, const struct tensor *x)
{
    struct tensor copy = *x;
    if (x->rank > 0)
        copy.dims = arena_copy(arena, x->dims, (size_t)x->rank * sizeof *x->dims);
    return copy;
}
/* Gives each unknown size a generated symbol, in a copy of the dims, since they may be shared. */
void tensor_generate_unknown_sizes(struct arena *arena, struct dim_scope *scope, struct tensor *tensor);

static inline void tensor_share_shape(struct tensor *tensor, const struct tensor *source)
{
    tensor->rank = source->rank;
    tensor->dims = source->dims;
}

/* For a result that has the same elements in the same order. */
static inline void tensor_share_contents(struct tensor *tensor, const struct tensor *source)
{
    tensor->contents = source->contents;
    tensor->ints = source->ints;
    tensor->value_count = source->value_count;
}

/* Makes it the same value as `source` in all but its name and id. */
static inline void tensor_assign(struct tensor *tensor, const struct tensor *source)
{
    struct text name = tensor->name;
    uint32_t id = tensor->id;
    *tensor = *source;
    tensor->name = name;
    tensor->id = id;
}

/* Gives it `count` integer elements, for the caller to fill in. */
dim *tensor_new_ints(struct arena *arena, struct tensor *tensor, size_t count);
/* Makes it a vector, or a scalar, that holds a copy of these. */
void tensor_set_vector(struct arena *arena, struct tensor *tensor, const dim *items, size_t count);
void tensor_set_scalar(struct arena *arena, struct tensor *tensor, dim item);

/* NULL unless its elements are listed as integers. */
static inline const dim *tensor_ints(const struct tensor *tensor)
{
    return tensor->contents == CONTENTS_INTS ? tensor->ints : NULL;
}

/* False for NULL, which is a missing optional input. */
static inline bool tensor_has_rank(const struct tensor *tensor)
{
    return tensor && tensor->rank != RANK_UNKNOWN;
}

/* The index from 0 of an axis that exists; a negative one counts from the end. */
static inline int tensor_axis(const struct tensor *tensor, int64_t axis)
{
    return (int)(axis < 0 ? axis + tensor->rank : axis);
}

/* The size of an axis that exists; a negative one counts from the end. */
static inline dim tensor_dim(const struct tensor *tensor, int axis)
{
    return tensor->dims[tensor_axis(tensor, axis)];
}

dim tensor_element_count(struct dim_scope *scope, const struct tensor *tensor);

/* Whether one of its sizes is surely 0. */
bool tensor_is_empty(struct dim_scope *scope, const struct tensor *x);

/* Whether every element is listed, and is a number, an expression or a string. */
bool tensor_contents_known(const struct tensor *tensor);

/* "c" or "f" */
const char *tensor_order_name(const struct tensor *tensor);
/* One for each axis of a tensor whose rank is known. */
void tensor_strides(struct dim_scope *scope, const struct tensor *tensor, dim *strides);

/* `[batch, 3]` */
void dims_print(struct dim_scope *scope, const dim *dims, size_t count, struct buffer *out);
/* Its shape, or what else it is: `[batch, 3]`, `[...]` for an unknown rank, `sequence of [3]`. */
void tensor_print_shape(struct dim_scope *scope, const struct tensor *tensor, struct buffer *out);

#endif
