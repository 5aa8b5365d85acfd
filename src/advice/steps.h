/* A step as the body spells it, whatever the vocabulary: its place, its options, and what kind of layer it is. */
#ifndef SHAPED_ADVICE_STEPS_H
#define SHAPED_ADVICE_STEPS_H

#include "advice/candidate.h"

/* For the step at fault this is `here`, which may be a node inside it. A hidden step's is that of the block it runs. */
struct spot step_spot(struct advice *advice, const struct step *step);
/* The object that holds its options: a block itself, a node's `attrs`, or a Keras layer's `config`. */
struct spot step_options(struct advice *advice, const struct step *step);
/* The place of one of them, which is named as our own layers or the op's row name it. It has the user's word for it. */
struct spot step_option(struct advice *advice, const struct step *step, const char *option);
/* Whether the step's row, in the user's dialect, has an option of that meaning. */
bool step_takes(const struct step *step, const char *option);
/* Whether the type or the op that runs has one of "a|b" in its name, in any case. */
bool step_is(const struct step *step, const char *parts);
/* Whether it puts axes in another order. A transposed convolution does not. */
bool step_is_transpose(const struct step *step);
enum block_dialect step_dialect(const struct step *step);
/* Whether the step is a layer of a Keras document. */
bool is_keras_spec(const struct spot *spot);
/* What messages call it. */
struct text step_label(struct advice *advice, const struct step *step);

/* Proposes that an option has this JSON value, or is left out if that is empty: "set OPTION of STEP to VALUE". */
struct candidate *propose_option(struct advice *advice, int cost, const struct step *step, const struct spot *option,
                                 struct text json);
/* edit_set for an option, which also gives a node the `attrs` that it lacks. */
void edit_option(struct advice *advice, struct candidate *candidate, const struct spot *option, struct text json);

/* The step that made x, or NULL. */
const struct step *producer_of(const struct advice *advice, const struct tensor *x);
/* NULL if it has none. */
const struct tensor *first_operand(const struct step *step);
/* The earliest tensor that x has its shape from, through steps that change nothing of it, such as an activation. */
const struct tensor *shape_origin(const struct advice *advice, const struct tensor *x);

#endif
