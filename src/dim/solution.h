/* The constraints of a finished walk, in solved form. */
#ifndef SHAPED_DIM_SOLUTION_H
#define SHAPED_DIM_SOLUTION_H

#include "dim/binding.h"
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
    /* The bound comes from an assumption alone, so sizes beyond it may run too. */
    bool min_assumed, max_assumed, multiple_assumed;
    struct text *ties; /* the other symbols that a constraint names with it: see analysis_find_ties */
    size_t tie_count;
};

struct solved_constraints {
    const struct solved_constraint *items;
    size_t count;
};

struct solution {
    struct solved_constraints constraints, assumptions;
    struct solved_symbol *symbols;
    size_t symbol_count;
    bool unsatisfiable; /* only the constraints together showed that no sizes meet them */
    struct text unsatisfiable_node;
};

/* Call it once, after the last constraint and before printing dims. */
struct solution dim_solve(struct dim_scope *scope);

/* Whether the constraints limit a size that data decides. The reported ones need not show it. */
bool dim_limits_data(struct dim_scope *scope);

/* A symbol that could have had many sizes, and that the constraints leave one, or that one and 1. */
struct frozen_symbol {
    struct text name, owner; /* the owner is the node that left it no other */
    dim symbol;
    int64_t value;
    bool may_be_one; /* as well, which is what broadcasting against a constant leaves */
    bool is_unnamed; /* the model has `null` for it */
};

/* False unless `d` was written with just one symbol, and that is frozen. */
bool dim_frozen_symbol(struct dim_scope *scope, dim d, struct frozen_symbol *frozen);

/* Takes the next name or number off the text of a constraint or an expression. Empty at its end. */
struct text next_expression_word(struct text *rest);

/* The nearest values of one symbol that meet the constraints; -1 where there is none. */
struct nearest_sizes {
    int64_t below, above;
};

/* False if the constraints on that symbol alone allow `value`, or the scope has no such symbol. */
bool dim_nearest_sizes(struct dim_scope *scope, struct text name, int64_t value, struct nearest_sizes *nearest);

#endif
