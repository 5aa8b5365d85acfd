/* The nearest sizes that run. They are read from a walk in which the sizes in question are symbols, and none is offered
 * until a walk at those very numbers has run. */
#ifndef SHAPED_API_NEAREST_H
#define SHAPED_API_NEAREST_H

#include "api/trial.h"

enum { MOST_FREED_SIZES = 16 };

/* A number of the request's, for which a walk has had a symbol. */
struct freed_size {
    struct text name;
    int64_t asked;
    int64_t offered; /* what to try in its place */
    /* One place where an input has it, past the batch; `axis` is 0 if there is none. */
    size_t input;
    int axis;
};

static inline bool is_size_error(const struct finding *error)
{
    return error->code == FAULT_DIM || error->code == FAULT_SIZE || error->code == FAULT_UNSATISFIABLE;
}

/* nearest.c */

/* Offers for each size the nearest that its own constraints allow, below (-1) or above (1) if there is a choice. */
void offer_nearest(const struct analysis *freed, struct freed_size *sizes, size_t count, int direction);
/* Fills in where an input has the size. */
void locate_size(const struct analysis *freed, struct freed_size *size);
/* Whether the constraints allow all the offers together. */
bool offers_agree(const struct analysis *freed, const struct freed_size *sizes, size_t count);
/* For sides of one input that a constraint ties, as a flatten before a linear layer does: moves them together until
 * the offers agree. Returns a bit for each size that it has moved, or 0. */
unsigned offer_together(const struct analysis *freed, struct freed_size *sizes, size_t count);

/* Makes an `input=` that repeats one of the analysis's inputs, and returns its sizes for the caller to change. */
dim *spell_input(struct arena *arena, const struct analysis *analysis, const struct tensor *input,
                 struct input_override *override);

/* nearest_inputs.c */

/* Proposes other numbers for the sides of the inputs' images and the lengths of their signals. */
void propose_nearest_inputs(struct advice *advice, const struct draft *draft);

#endif
