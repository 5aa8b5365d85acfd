/* What a request asks for, besides its model. */
#ifndef SHAPED_ANALYSIS_OPTIONS_H
#define SHAPED_ANALYSIS_OPTIONS_H

#include "dim/solution.h"
#include "shape/dtype.h"

/* `input=pixels:batch,3,h,w` */
struct input_override {
    struct text name;
    const dim *dims; /* numbers, placeholders and unknowns */
    int rank;
    enum dtype dtype; /* DTYPE_UNKNOWN keeps the input's own */
};

enum optimizer { OPTIMIZER_NONE, OPTIMIZER_SGD, OPTIMIZER_MOMENTUM, OPTIMIZER_ADAM, OPTIMIZER_ADAMW };

struct memory_options {
    bool is_wanted;           /* by `include=memory`, or by any of these */
    enum optimizer optimizer; /* `train` */
    enum dtype autocast;      /* `amp`, or DTYPE_UNKNOWN */
    int64_t fit;              /* bytes, or 0 */
};

struct options {
    const struct binding *bindings;
    size_t binding_count;
    const struct input_override *overrides;
    size_t override_count;
    bool errors_only, values, layout, cost, edges;
    bool strict; /* warnings fail the model, as errors do */
    bool color;  /* of the text reply */
    struct memory_options memory;
    enum shaped_format format;
    /* Set for a walk whose types are to be declared in a file. It gets, by slot, what holds of each value inside a
     * subgraph or a function in every run. */
    struct tensor **inner_types;
    uint32_t depth; /* of the summary; 0 for none */
};

static inline bool options_have_range(const struct options *options)
{
    for (size_t i = 0; i < options->binding_count; i++)
        if (options->bindings[i].kind == BIND_RANGE)
            return true;
    return false;
}

#endif
