/* Warns of what runs but is almost surely a mistake. The checks read a finished walk's steps and values, so they serve
 * every format. Each starts with a test that nearly all steps fail, and so costs a sound model next to nothing. */
#ifndef SHAPED_LINT_LINT_H
#define SHAPED_LINT_LINT_H

#include "analysis/analysis.h"

struct lint_source {
    bool is_export; /* it is a file that an exporter wrote */
    /* Walks the same model under other options. */
    const struct analysis *(*walk)(const void *model, const struct options *options, struct arena *arena);
    const void *model;
};

/* Runs all the checks. */
void lint_analysis(struct analysis *analysis, const struct lint_source *source);

/* `loss_broadcast`: `[n, 1]` against `[n]`, on the way into a loss. */
void lint_losses(struct analysis *analysis);
/* `frozen_size`: a size of an input that is free, but has one valid value. */
void lint_frozen_sizes(struct analysis *analysis, const struct lint_source *source);
/* `wrong_layout`: an image that is read with its channels at the wrong end. */
void lint_layouts(struct analysis *analysis);

/* What the checks share. */

/* The name of the row that the step ran, whatever alias or dialect the model used, without PyTorch's prefixes. */
struct text step_row_name(const struct step *step);
/* Whether that is one of these names: "Sub|subtract". */
bool step_runs(const struct step *step, const char *names);
/* Whether the text has one of these lower-case words in it, in any case: "conv|norm". */
bool mentions(struct text text, const char *words);

/* The step that made a value, or NULL for an input, a constant or a parameter. */
const struct step *maker_of(const struct analysis *analysis, const struct tensor *value);
/* NULL unless the step has such an operand, and it is a tensor of known rank. */
static inline const struct tensor *ranked_operand(const struct step *step, size_t index)
{
    const struct tensor *x = index < step->operands.count ? step->operands.items[index] : NULL;
    return x && x->rank != RANK_UNKNOWN && x->kind == KIND_TENSOR ? x : NULL;
}

bool have_same_shape(struct dim_scope *scope, const struct tensor *a, const struct tensor *b);

/* Adds a warning about the step, whose op starts the message. The caller may give it a hint. */
struct finding *lint_warn(struct analysis *analysis, const struct step *step, enum fault_code code, const char *format,
                          ...);

#endif
