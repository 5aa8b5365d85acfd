/* What a caller holds of one request, and the guard under which all work on it runs. */
#ifndef SHAPED_API_RESULT_H
#define SHAPED_API_RESULT_H

#include "api/body.h"
#include "api/model.h"

struct shaped_result {
    struct guard guard; /* once it has a problem, that is the result */
    /* Apart, so that a model that is kept holds nothing else. */
    struct arena model_arena, work_arena;
    struct options options;
    const struct shaped_model *model;
    struct analysis *analysis;
    struct views *views; /* api/views.c */
};

/* Runs `steps`, unless the result is already a refusal. False if it is one afterwards. */
bool result_run(struct shaped_result *result, void (*steps)(struct shaped_result *result, void *context),
                void *context);

/* Refuses a model that cannot be written in this format. */
void require_writable(struct shaped_result *result, enum shaped_format format);

/* Refuses a `bind` of a name that the model does not have. */
void refuse_unused_bindings(struct analysis *analysis, const struct shaped_model *model);

#endif
