/* `include=memory`: the most bytes that PyTorch has allocated at once, in one inference or one training step. */
#ifndef SHAPED_MEMORY_ESTIMATE_H
#define SHAPED_MEMORY_ESTIMATE_H

#include "analysis/analysis.h"

enum memory_part {
    PART_PARAMETERS, /* with buffers and constants */
    PART_GRADIENTS,  /* of parameters */
    PART_OPTIMIZER,  /* its state */
    PART_INPUTS,
    PART_ACTIVATIONS, /* what the forward pass has made, and is still needed */
    PART_TEMPORARIES, /* the activations' gradients, cast weights, and what one call or the optimiser works in */
    PART_COUNT,
};

enum memory_phase { PHASE_FORWARD, PHASE_BACKWARD, PHASE_OPTIMIZER };

struct memory_figure {
    dim bytes;           /* with symbols, a bound that is never too low */
    struct text formula; /* how to write it, unless it is a number or unknown */
};

struct memory_estimate {
    struct memory_figure peak;
    struct text reason; /* why the peak is dim_unknown(); the fields below are then not set */
    /* The moment of the peak. With symbols, it is the one at large sizes, or at the largest that fit. */
    enum memory_phase phase;
    const struct step *step; /* NULL in the optimiser's phase */
    struct memory_figure parts[PART_COUNT];
};

/* As the API spells them. */
const char *memory_part_name(enum memory_part part);
const char *memory_phase_name(enum memory_phase phase);

/* After the walk, and before solving: sets the analysis's `memory` from its tape, and applies `fit`. */
void estimate_memory(struct analysis *analysis);

/* `1.50 GiB` */
void print_byte_size(int64_t bytes, struct buffer *out);

#endif
