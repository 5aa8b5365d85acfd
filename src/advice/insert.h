/* Edits that add a step in front of another, or take one out, in the words of the model around it. */
#ifndef SHAPED_ADVICE_INSERT_H
#define SHAPED_ADVICE_INSERT_H

#include "advice/steps.h"

/* One step, as each vocabulary spells it. A vocabulary that has no such step has no `type`. */
struct spelling {
    const char *type;
    struct text options; /* the members of a JSON object, without its braces; may be empty */
};

struct insertion {
    const char *suffix; /* a new name is that of the tensor that it reads, and this */
    /* A tree with torch.nn's or Keras's layers gets one of ours where that library has none. */
    struct spelling own, torch, keras, native, onnx;
};

/* Passes x through a new step on its way into `step`. */
void edit_insert_step(struct advice *advice, struct candidate *candidate, const struct step *step,
                      const struct tensor *x, const struct insertion *insertion);
/* Takes a layer out of a sequence of layers. */
void edit_remove_step(struct advice *advice, struct candidate *candidate, const struct step *step);

#endif
