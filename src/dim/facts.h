/* Constraints as they are recorded, and the facts that are drawn from them. A literal compares one expression with 0,
 * and a clause says that one of its literals holds. */
#ifndef SHAPED_DIM_FACTS_H
#define SHAPED_DIM_FACTS_H

#include "dim/algebra.h"

enum literal_kind { AT_LEAST_ZERO, IS_ZERO, NOT_ZERO };

struct literal {
    dim value;
    enum literal_kind kind;
};

struct clause {
    const struct literal *literals;
    size_t count;
    struct text owner;
    uint64_t symbols;
    struct symbol *absorbed_by; /* the symbol whose domain says the same */
    struct atom *defines;       /* the atom that it replaces */
    bool hidden;                /* it follows from the others, or defines a generated symbol, so it is not reported */
    bool assumed;               /* an assumption as it was made; its consequences are other clauses */
};

static inline bool literal_holds(struct literal literal, int64_t value)
{
    return literal.kind == AT_LEAST_ZERO ? value >= 0 : (value == 0) == (literal.kind == IS_ZERO);
}

/* literal.c and sweep.c */

struct literal literal_of(struct dim_scope *scope, struct condition condition);
/* An equivalent literal with no common divisor, and for an equality a positive first term. */
struct literal literal_normal(struct dim_scope *scope, struct literal literal);
struct literal literal_negated(struct dim_scope *scope, struct literal literal);
enum truth literal_truth(struct dim_scope *scope, struct literal literal);
/* The part of the symbol's domain where one of the literals holds. */
bool sweep_solve(struct dim_scope *scope, struct symbol *symbol, const struct literal *literals, size_t count,
                 struct domain *solved);

/* sample.c: whether all the literals fail at some point in their symbols' domains. */
bool sample_breaks_clause(struct dim_scope *scope, const struct literal *literals, size_t count);

/* rewrite.c and products.c */

/* Simpler literals of which all, or any, must hold in place of one. */
struct rewritten {
    struct literal items[MAX_FACTORS];
    size_t count;
    bool all;
};
bool literal_rewrite(struct dim_scope *scope, struct literal literal, struct rewritten *result);
/* Solves a clause whose symbols occur only as one sum, such as `past + seq`, if the answer is a range of that sum. */
bool solve_for_sum(struct dim_scope *scope, const struct literal *literals, size_t count, dim *sum,
                   struct range *range);
/* Takes `d == 0` apart where it equates two products, or a product and a number, factor by factor. */
bool split_equal_products(struct dim_scope *scope, dim d, struct rewritten *result);

/* clause.c */

enum { MAX_LITERALS = 32 };
enum truth clause_truth(struct dim_scope *scope, const struct literal *literals, size_t count);
/* Records the clause and draws its consequences. On false, the caller rolls back. */
bool clause_require(struct dim_scope *scope, const struct literal *literals, size_t count, bool hidden);
bool clause_require_range(struct dim_scope *scope, dim d, struct range range, bool hidden);
/* How many of the latest clauses are looked through, which keeps the time linear. */
enum { CLAUSE_WINDOW = 128 };

static inline size_t first_recent_clause(const struct dim_scope *scope)
{
    return scope->clauses.count > CLAUSE_WINDOW ? scope->clauses.count - CLAUSE_WINDOW : 0;
}

/* constraint.c */

/* These require or assume a clause, and leave nothing behind when that fails, or when learning is off. */
bool require_literals(struct dim_scope *scope, const struct literal *literals, size_t count);
bool assume_literals(struct dim_scope *scope, const struct literal *literals, size_t count);

/* learn.c */

/* Makes a smaller, non-empty set the symbol's domain. */
void learn_domain(struct dim_scope *scope, struct symbol *symbol, struct domain domain);
/* Leaves a new symbol every `step`th of its sizes. That is no constraint, and no rollback takes it back. A step past
 * MAX_PERIOD leaves it all of them. */
void learn_given_step(struct dim_scope *scope, struct symbol *symbol, int64_t step);
/* Turns into facts the recorded clause at `index`, which has one literal. */
bool learn_literal(struct dim_scope *scope, size_t index);
/* Rules out the remainders of each symbol that an equality cannot hold with. */
bool learn_remainders(struct dim_scope *scope, struct literal equality);

#endif
