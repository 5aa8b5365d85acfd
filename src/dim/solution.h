/* The constraints of a finished walk, in solved form. */
#ifndef SHAPED_DIM_SOLUTION_H
#define SHAPED_DIM_SOLUTION_H

#include "dim/dim.h"

struct solved_constraint {
    struct text node;
    struct text expr; /* needs no escaping in JSON */
};

struct solved_symbol {
    struct text name; /* an identifier */
    int64_t min;
    int64_t max;         /* INT64_MAX when there is none */
    int64_t multiple_of; /* 1 when there is none */
};

struct solution {
    const struct solved_constraint *constraints;
    size_t constraint_count;
    const struct solved_symbol *symbols;
    size_t symbol_count;
};

/* Call it once, after the last constraint and before printing dims. */
struct solution dim_solve(struct dim_scope *scope);

struct binding {
    struct text name;
    int64_t value;
};

/* The nearest values of one symbol that meet the constraints; -1 where there is none. */
struct nearest_sizes {
    int64_t below, above;
};

/* Judges `bindings[index]` in a scope that was walked without them. False if that size is not what is wrong. */
bool dim_nearest_sizes(struct dim_scope *scope, const struct binding *bindings, size_t count, size_t index,
                       struct nearest_sizes *nearest);

#endif
