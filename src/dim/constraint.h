/* What the symbols must satisfy for the model to run. A recorded constraint is assumed from then on. */
#ifndef SHAPED_DIM_CONSTRAINT_H
#define SHAPED_DIM_CONSTRAINT_H

#include "dim/dim.h"

enum relation { REL_EQUAL, REL_UNEQUAL, REL_AT_MOST, REL_LESS };

/* `left RELATION right` */
struct condition {
    dim left;
    enum relation relation;
    dim right;
};

enum truth dim_holds(struct dim_scope *scope, struct condition condition);
struct condition condition_negated(struct condition condition);
/* 1 where the condition holds and 0 elsewhere, as an expression. */
dim dim_indicator(struct dim_scope *scope, struct condition condition);
/* For a flag that is 0 or 1: a plainer expression that is 1 or more exactly where the flag is 1. */
bool dim_flag_margin(struct dim_scope *scope, dim flag, dim *margin);
/* `if_true` where `flag` is 1 and `if_false` where it is 0. */
dim dim_select(struct dim_scope *scope, dim flag, dim if_true, dim if_false);

/* The node that constraints are put down to from now on. */
void dim_set_owner(struct dim_scope *scope, struct text node);

/* Each returns false, and records nothing, if no sizes can meet it. One on dim_unknown() is true and records nothing.
 */
bool dim_require(struct dim_scope *scope, struct condition condition);
bool dim_require_any(struct dim_scope *scope, const struct condition *choices, size_t count);
bool dim_require_equal(struct dim_scope *scope, dim a, dim b);
bool dim_require_at_most(struct dim_scope *scope, dim a, dim b);
/* `divisor` is not 0 and divides `d`. */
bool dim_require_multiple(struct dim_scope *scope, dim d, dim divisor);
/* The two are equal or one is 1; `result` is the other. */
bool dim_broadcast(struct dim_scope *scope, dim a, dim b, dim *result);

/* Limits the reply to the sizes where one of the choices holds, though the model may run at others. It is taken as true
 * from then on, and reported apart from the constraints. False, with nothing recorded, if no sizes can meet it, a side
 * is dim_unknown(), or assuming is off: the rule must then give an exact answer, or dim_unknown(). */
bool dim_assume_any(struct dim_scope *scope, const struct condition *choices, size_t count);
bool dim_assume(struct dim_scope *scope, struct condition condition);
/* dim_assume_any even if assuming is off, for a model that has no meaning at other sizes. */
bool dim_assume_always(struct dim_scope *scope, const struct condition *choices, size_t count);
void dim_forbid_assuming(struct dim_scope *scope);
/* How many there have ever been, with those that were taken back. */
size_t dim_assumptions_made(const struct dim_scope *scope);

/* A point to go back to, for a branch or a trial. Marks nest. */
struct dim_mark {
    size_t facts, constraints, symbols;
};
struct dim_mark dim_mark(struct dim_scope *scope);
/* Forgets what was required since the mark. A dim computed since then is right only where that held. */
void dim_rollback(struct dim_scope *scope, struct dim_mark mark);
/* Rolls back, then requires again what was required since the mark, but only where `taken` holds. For a branch: mark,
 * require `taken`, walk it, call this. False if no sizes are left. */
bool dim_end_branch(struct dim_scope *scope, struct dim_mark mark, struct condition taken);

/* What a branch required, for when data decides which of two is taken. */
struct dim_branch {
    const struct clause *clauses;
    size_t count;
};
/* Rolls back, and returns what was required since the mark. */
struct dim_branch dim_leave_branch(struct dim_scope *scope, struct dim_mark mark);
/* Requires what holds whichever of the two is taken. */
bool dim_require_either(struct dim_scope *scope, struct dim_branch a, struct dim_branch b);

/* Whether all that the branch required is now known to hold. */
bool dim_branch_holds(struct dim_scope *scope, struct dim_branch branch);

/* Whether anything was required since the mark. */
bool dim_constrained_since(const struct dim_scope *scope, struct dim_mark mark);

/* With learning off, a constraint is checked alone and then forgotten. Returns whether it was on. */
bool dim_set_learning(struct dim_scope *scope, bool on);
/* Whether an expression grew past the size limit and was given up for a generated symbol. */
bool dim_gave_up(const struct dim_scope *scope);

#endif
