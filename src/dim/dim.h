/* A size: a number, or an exact expression over symbols. Rules are plain arithmetic on it, written once for both.
 *
 * Nothing here fails. Overflow sets a flag on the scope, which the walk turns into the node's error. What cannot be
 * known is dim_unknown(): it spreads through arithmetic, and becomes a generated symbol when it reaches a shape. */
#ifndef SHAPED_DIM_DIM_H
#define SHAPED_DIM_DIM_H

#include "base/buffer.h"

/* `expr + offset`. A number has no expr, so it takes no allocation and belongs to no scope. */
typedef struct dim {
    int64_t offset;
    const struct expr *expr;
} dim;

/* One request's symbols, interned expressions and constraints. */
struct dim_scope;

/* MAYBE is not false: always compare with one of the three. */
enum truth { NO, YES, MAYBE };

/* INT64_MIN and INT64_MAX stand for no bound. */
struct range {
    int64_t low, high;
};

struct dim_scope *dim_scope_new(struct arena *arena);

/* Whether arithmetic left int64 since the last call. Such a result is dim_unknown(). */
bool dim_take_overflow(struct dim_scope *scope);

/* Save and restore these around a side calculation, whose overflow or giving up must not count against the rule that it
 * serves. */
struct dim_flags {
    bool overflow, gave_up;
};
struct dim_flags dim_save_flags(const struct dim_scope *scope);
void dim_restore_flags(struct dim_scope *scope, struct dim_flags flags);

static inline dim dim_of(int64_t number)
{
    return (dim){number, NULL};
}

extern const struct expr dim_unknown_expr;

static inline dim dim_unknown(void)
{
    return (dim){0, &dim_unknown_expr};
}

static inline bool dim_is_unknown(dim d)
{
    return d.expr == &dim_unknown_expr;
}

/* Whether it is written as a number. dim_known also sees what constraints have taught since it was computed. */
static inline bool dim_is_number(dim d)
{
    return !d.expr;
}

static inline bool dim_is(dim d, int64_t number)
{
    return !d.expr && d.offset == number;
}

/* Whether they have one form, and so are surely equal. Different forms may be equal too: dim_equal says. */
static inline bool dim_same(dim a, dim b)
{
    return a.expr == b.expr && a.offset == b.offset && !dim_is_unknown(a);
}

/* The form of `d` under all that constraints have taught so far. */
dim dim_current(struct dim_scope *scope, dim d);

/* Whether `d` has just one possible value. */
bool dim_known(struct dim_scope *scope, dim d, int64_t *number);

/* A new generated symbol, for a size from `low` to `high` that the inputs' sizes do not decide. */
dim dim_generate_between(struct dim_scope *scope, int64_t low, int64_t high);
/* A new generated symbol for a size from 0 up. */
dim dim_generate(struct dim_scope *scope);
/* For a size that follows from `source` by no expression. The same source and purpose give the same symbol again. */
dim dim_generate_for(struct dim_scope *scope, dim source, uint64_t purpose);
/* Whether `d` holds a generated symbol or is unknown. */
bool dim_depends_on_data(struct dim_scope *scope, dim d);
/* Whether `d` holds a generated symbol that no request can bind. */
bool dim_follows_data(struct dim_scope *scope, dim d);

dim dim_add(struct dim_scope *scope, dim a, dim b);
dim dim_add_int(struct dim_scope *scope, dim a, int64_t b);
dim dim_sub(struct dim_scope *scope, dim a, dim b);
dim dim_neg(struct dim_scope *scope, dim a);
dim dim_mul(struct dim_scope *scope, dim a, dim b);
dim dim_mul_int(struct dim_scope *scope, dim a, int64_t b);
dim dim_product(struct dim_scope *scope, const dim *factors, size_t count);
/* Python's // and %. The caller rules out a divisor of 0; the number 0 gives dim_unknown(). */
dim dim_div(struct dim_scope *scope, dim a, dim b);
dim dim_mod(struct dim_scope *scope, dim a, dim b);
dim dim_ceil_div(struct dim_scope *scope, dim a, dim b);
/* C's /, which rounds towards zero. */
dim dim_trunc_div(struct dim_scope *scope, dim a, dim b);
dim dim_min(struct dim_scope *scope, dim a, dim b);
dim dim_max(struct dim_scope *scope, dim a, dim b);
dim dim_abs(struct dim_scope *scope, dim a);
/* False unless `d` is seen to be a square. */
bool dim_sqrt(struct dim_scope *scope, dim d, dim *root);
/* `d`, as it is written, with `value` in place of a symbol that dim_generate gave. */
dim dim_substitute(struct dim_scope *scope, dim d, dim symbol, dim value);
/* An expression that equals `d` wherever that is defined, but never divides by 0. A size from a branch needs this
 * before it becomes part of an expression that is also evaluated where the branch is not taken. */
dim dim_guard_divisors(struct dim_scope *scope, dim d);

enum truth dim_equal(struct dim_scope *scope, dim a, dim b);
enum truth dim_at_most(struct dim_scope *scope, dim a, dim b);
enum truth dim_less(struct dim_scope *scope, dim a, dim b);
/* A range that holds every value that `d` can take, and maybe others. */
struct range dim_range(struct dim_scope *scope, dim d);

/* The simplest text found, in the grammar of requests; "?" for dim_unknown(). It needs no escaping in JSON. */
void dim_print(struct dim_scope *scope, dim d, struct buffer *out);

#endif
