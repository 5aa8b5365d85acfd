/* The two tables that every front end fills in. A step is a node of a graph, or a block at one place in a tree. A value
 * is a tensor that steps pass to each other; its `id` is its row. Origins, totals and the writers read only these. */
#ifndef SHAPED_ANALYSIS_STEP_H
#define SHAPED_ANALYSIS_STEP_H

#include "shape/tensor.h"

#define NO_STEP UINT32_MAX
#define NO_INDEX UINT32_MAX

enum __attribute__((packed)) step_status { STEP_SKIPPED, STEP_OK, STEP_ERROR };

struct tensor_list {
    const struct tensor *const *items; /* NULL where an optional input is left out */
    size_t count;
};

struct parameter {
    struct text name;
    const dim *dims;
    int rank;
    enum dtype dtype;
    bool trainable;
};

/* Where the request has a step, from its parent on: the JSON pointer /FIELD, or /FIELD/INDEX. */
struct location {
    const char *field; /* NULL for a root that is the whole body */
    uint32_t index;    /* or NO_INDEX */
};

/* Where a step came from in the user's own program. Either may be empty. */
struct provenance {
    struct text source; /* "model.py:14" */
    struct text scope;  /* the path of the module that it is in: "encoder.layer.3" */
};

struct step {
    struct text name;          /* a node's name, or a block's path */
    struct text op;            /* or a block's type */
    const struct node *node;   /* NULL unless it runs an op */
    const struct block *block; /* NULL outside a tree */
    const struct step *parent; /* the container around it. A step's descendants follow it in the table */
    struct location location;
    struct tensor_list inputs, outputs;
    /* What its own rule read: the inputs and what its subgraphs use, or for a container the tensors that it merges. */
    struct tensor_list operands;
    const struct parameter *parameters;
    const struct text *caused_by; /* for STEP_SKIPPED: the name of the step, input or constant that failed */
    dim flops;                    /* with its descendants' */
    uint32_t parameter_count;
    uint8_t warned;              /* the warning_bit of each code that it has been warned of */
    struct image_reading window; /* of a convolution or a pool */
    enum step_status status;
    bool hidden; /* it is part of a `shared` block's own run of its target, which the reply does not list */
};

struct value {
    const struct tensor *tensor;
    const struct text *caused_by; /* unless NULL, it could not be inferred, because what has this name failed */
    uint32_t producer;            /* NO_STEP for an input, a constant or a parameter */
    uint32_t last_use;            /* the last step to read it, in the order of the walk, or NO_STEP */
};

/* The step itself, or the one that stands for it in the reply. */
static inline const struct step *step_listed(const struct step *step)
{
    while (step->hidden)
        step = step->parent;
    return step;
}

/* The name to blame for a step that is not ok. */
static inline const struct text *step_culprit(const struct step *step)
{
    return step->status == STEP_ERROR ? &step_listed(step)->name : step->caused_by;
}

static inline struct tensor parameter_tensor(const struct parameter *parameter)
{
    return (struct tensor){
        .name = parameter->name, .dims = parameter->dims, .rank = parameter->rank, .dtype = parameter->dtype};
}

static inline dim parameter_element_count(struct dim_scope *scope, const struct parameter *parameter)
{
    return parameter->rank == RANK_UNKNOWN ? dim_unknown()
                                           : dim_product(scope, parameter->dims, (size_t)parameter->rank);
}

#endif
