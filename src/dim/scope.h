/* The state that the files of dim/ share for one request, and the three things that they all do with it: count work,
 * recall a recent result, and change a fact. */
#ifndef SHAPED_DIM_SCOPE_H
#define SHAPED_DIM_SCOPE_H

#include "base/names.h"
#include "dim/constraint.h"
#include "dim/keys.h"

enum { FIRST_EPOCH = 1, MAX_NESTING = 64 };

/* A set of symbols is a mask with a bit for each symbol's index modulo 64, so it may hold too many, never too few. */
struct dim_scope {
    struct arena *arena;
    struct keys atom_index, monomial_index, expr_index, printed_index;
    uint32_t expr_count;
    LIST(struct symbol *) symbols;
    struct spellings *spellings;
    struct memo *memos;
    uint32_t epoch, last_epoch; /* each state of the facts has its own number, which dates what is derived from it */
    uint32_t revision;          /* the same, but a new choice between literals counts too: no form or range uses one */
    struct sampling *sampling;
    LIST(struct undo) trail; /* the old value of each fact that was changed */
    LIST(struct clause) clauses;
    struct text owner;        /* the node that new clauses are put down to */
    uint64_t changed_symbols; /* those with new facts that the recorded clauses have not been checked against */
    int64_t effort;           /* the steps left for simplifying and solving; past them, answers are less simple */
    int nesting;              /* of proofs, rewrites and updates that call each other */
    bool overflow, gave_up, learning_off, propagating, assuming_forbidden;
    size_t assumptions_made;
    /* Facts. */
    uint64_t related_symbols; /* those in clauses that no domain expresses */
    bool has_remainders;      /* some atom has `remainder_known` */
    const struct broadcast *broadcasts;
};

/* Counts work that must be done. Inside a proof, a rewrite or a solve, it also uses up the effort. */
static inline void scope_spend(struct dim_scope *scope, int64_t steps)
{
    guard_spend(scope->arena->guard, (uint64_t)steps);
    if (scope->nesting && scope->effort > 0)
        scope->effort -= steps;
}

/* Counts work that only makes an answer simpler. False, at no cost, once the effort is spent. */
bool scope_afford(struct dim_scope *scope, int64_t steps);

enum operation { OP_ADD = 1, OP_SUB, OP_MUL, OP_DIV, OP_MOD, OP_MIN, OP_MAX, OP_EQUAL, OP_AT_MOST, OP_BROADCAST };
bool memo_find(const struct dim_scope *scope, enum operation operation, dim a, dim b, dim *result);
dim memo_keep(struct dim_scope *scope, enum operation operation, dim a, dim b, dim result);

/* A fact is something that constraints have taught. Change one only with SET_FACT, so that a rollback can restore it,
 * and then call scope_learned, which starts a new epoch. */
#define SET_FACT(scope, fact, ...) (scope_remember(scope, &(fact), sizeof(fact)), (fact) = (__VA_ARGS__))
void scope_remember(struct dim_scope *scope, void *fact, size_t size);
void scope_learned(struct dim_scope *scope, uint64_t symbols);
/* Starts a new revision alone. */
void scope_revise(struct dim_scope *scope);

#endif
