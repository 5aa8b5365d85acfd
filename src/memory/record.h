/* What the tape holds, for the files of memory/.
 *
 * A storage is one allocation. A cell is one state of a tensor: a view, or the result of an in-place call, is a new
 * cell on an old storage. A call reads cells, makes cells, and keeps storages for the backward pass. */
#ifndef SHAPED_MEMORY_RECORD_H
#define SHAPED_MEMORY_RECORD_H

#include "dim/peak.h"
#include "memory/estimate.h"
#include "memory/strides.h"
#include "memory/tape.h"

#define NO_CALL UINT32_MAX

struct storage {
    dim bytes;
    enum memory_part part;
    uint32_t step;      /* that made it, or first read it; or NO_STEP */
    uint32_t born;      /* the call that made it, or NO_CALL if it is there all along */
    uint32_t last_read; /* the last call to read it, or NO_CALL if it is held until the forward pass ends */
    uint32_t index;
    uint32_t held_until; /* the step after which the program lets go of it; 0 if that is not told */
};

struct cell {
    struct tensor tensor; /* with the declared dtype */
    enum dtype dtype;     /* the real one */
    bool needs_gradient;
    bool is_leaf;     /* a parameter or an input that is trainable, whether or not `train` is asked for */
    bool is_borrowed; /* a parameter that is counted elsewhere */
    uint32_t index;
    dim bytes; /* of its own elements, and so of its gradient */
    struct storage *storage;
    struct strides strides;
    struct cell *cached_cast; /* autocast makes one for each leaf */
};

struct run {
    uint32_t first, count;
};

struct call {
    memory_use use;
    uint32_t step;
    bool is_trained;
    struct run operands, results; /* in the tape's `ports`; an operand may be NULL */
    struct run kept;              /* in the tape's `kept` */
    dim backward_scratch;         /* bytes */
};

struct tape {
    struct analysis *analysis;
    struct arena *arena;
    struct dim_scope *scope;
    LIST(struct call) calls;
    LIST(struct cell *) cells, ports;
    LIST(struct cell *) by_value; /* by id; NULL for a value that takes no memory */
    LIST(struct storage *) storages, kept;
    LIST(const struct tensor *const *) parameters; /* by step */
    struct text reason;                            /* unless it is empty, the peak is unknown */
    bool has_boundary;                             /* the inputs and constants have their cells */
    /* Of the step that is being recorded. */
    const struct step *step;
    enum dtype autocast;
    bool has_gradients;
    struct dim_flags flags;
};

/* cells.c */

/* NULL for what takes no memory. */
struct cell *cell_of(struct tape *tape, const struct tensor *tensor);
/* A cell for `tensor`, which has no storage yet. If that is a value, it is the value's cell from now on. */
struct cell *cell_new(struct tape *tape, const struct tensor *tensor, enum dtype dtype);
/* A storage that the latest call makes. */
struct storage *storage_new(struct tape *tape, dim bytes, enum memory_part part);
dim bytes_of(struct tape *tape, dim elements, enum dtype dtype);
/* Gives a value that is there all along a cell and a storage. */
struct cell *cell_hold(struct tape *tape, const struct tensor *value, enum memory_part part, bool trainable);
/* Holds the model's inputs and constants, unless that has been done. */
void tape_hold_boundary(struct tape *tape);

static inline bool dtype_has_gradient(enum dtype dtype)
{
    return dtype_in(dtype, TYPES_FLOAT | TYPES_COMPLEX);
}

/* precision.c */

/* The real dtype of a call's result. */
enum dtype result_dtype(memory_use use, struct cell *const *operands, size_t count, enum dtype declared);

#endif
