/* The model's inputs and constants: the tensors whose shapes the request states. */
#ifndef SHAPED_ADVICE_SOURCES_H
#define SHAPED_ADVICE_SOURCES_H

#include "advice/steps.h"

/* The analysis's own input or constant that x is, or NULL. */
const struct tensor *source_input(const struct advice *advice, const struct tensor *x);
const struct tensor *source_constant(const struct advice *advice, const struct tensor *x);

/* Where the body states x: an input, a constant, a `graph` block's parameter, or the value of a Constant node. It is
 * missing for any other tensor. */
struct spot source_spot(struct advice *advice, const struct tensor *x);
/* Whether edit_shape and edit_dtype can change x. */
bool is_source(struct advice *advice, const struct tensor *x);

#endif
