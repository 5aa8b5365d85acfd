/* Expressions and their arithmetic. There is one normal form: a sum of terms, each an integer times a monomial. A
 * monomial is a product of atoms, and an atom is a symbol, a floor division, a min or a max. All three levels are
 * interned, so equal forms are equal pointers.
 *
 * A size has many true forms. Its current form is the one that uses all the facts so far: see dim_current. */
#ifndef SHAPED_DIM_ALGEBRA_H
#define SHAPED_DIM_ALGEBRA_H

#include "dim/domain.h"
#include "dim/scope.h"

/* An expression past one of these is given up as unknown. */
enum { MAX_TERMS = 128, MAX_DEGREE = 128, MAX_DEPTH = 24, MAX_TREE_SIZE = 4096 };

struct symbol {
    struct text name;
    struct atom *atom;
    struct range base; /* what it stands for before any constraint */
    bool generated;
    bool bindable; /* the request spells it, or leaves it to the caller as `null` */
    bool given_up; /* it stands for a broadcast that was too long to write out */
    /* Facts. */
    struct domain domain; /* the solved form of the constraints on it alone */
    struct range range;   /* the domain's ends, or tighter where constraints with other symbols imply it */
    struct text owner;    /* the node that last changed the domain */
    bool restricted;      /* the domain is smaller than `base` */
    bool substituted;     /* it is replaced by an expression over other symbols */
    /* The atom h // m, once h % m is known to be r. h is then replaced by m * (h // m) + r, so divisions cancel. */
    struct atom *stride_quotient;
    uint64_t last_probe; /* sweeps number their evaluations */
};

enum atom_kind { ATOM_SYMBOL, ATOM_DIV, ATOM_MIN, ATOM_MAX };

/* What an expression or an atom holds at any depth, worked out once when it is interned. */
struct summary {
    struct symbol *only_symbol; /* NULL if it has several */
    uint64_t symbols;           /* a mask, as in the scope */
    uint64_t atoms;             /* a mask with a bit for each id modulo 64 */
    int64_t period;             /* a step in a symbol over which every division is linear; 0 if too long */
    uint32_t size, depth;       /* how many atoms it has when written out, and how deeply they nest */
    uint32_t generated;         /* 1 more than the index of its newest generated symbol, or 0 */
    bool never_falls;           /* as any symbol grows, which makes interval arithmetic exact */
};

/* What a size is at each of a few points. */
enum { SAMPLE_COUNT = 5 };
struct samples {
    int64_t values[SAMPLE_COUNT];
    uint32_t failed; /* a bit for each point at which it overflows, or divides by 0 */
    uint32_t epoch;  /* in an atom: the one that they were taken in */
};

/* A value, and what each step of a sweep adds to it. */
struct course {
    int64_t value, slope;
};

struct atom {
    enum atom_kind kind;
    uint32_t id; /* the order of creation */
    dim a, b;
    struct symbol *symbol;
    struct summary summary;
    dim self;       /* the expression that is just this atom */
    bool resolving; /* its replacement is being brought up to date */
    /* Facts. */
    bool replaced, remainder_known;
    dim replacement;
    int64_t remainder; /* a % b */
    /* Caches. */
    struct samples samples;
    uint64_t probe; /* the evaluation that found its course */
    struct course course;
};

struct monomial {
    uint64_t order;           /* its degree and first atoms as a number, which settles most comparisons */
    const struct expr *alone; /* the expression that is just this monomial, once there is one */
    uint32_t degree;
    struct atom *atoms[]; /* by id */
};

struct term {
    int64_t coefficient;
    const struct monomial *monomial;
#if UINTPTR_MAX < UINT64_MAX
    uint32_t zero; /* in place of padding, since a sum is interned by its terms' bytes */
#endif
};

struct expr {
    uint32_t count; /* 0 for dim_unknown() and placeholders */
    uint32_t id;
    const struct term *terms; /* higher degrees first, then by atom ids */
    struct summary summary;
    int64_t content;             /* the greatest common divisor of the coefficients */
    const struct expr *opposite; /* its negation, once that has been needed */
    struct range required_range; /* a fact */
    int64_t hard_offset;         /* a proof that expr + this is 0 or more has run out of steps */
    /* The rest is cached, and each part holds only in the epoch that it was found in. */
    uint32_t current_epoch, range_epoch, unproved_epoch, text_epoch;
    dim current;
    struct range range;
    bool range_exact;
    int64_t unproved_offset; /* expr + this could not be shown to be 0 or more */
    int64_t text_offset;
    struct text text; /* the printed form at `text_offset`, or a placeholder's spelling */
};

/* A dim's expression is const, except for its facts and caches. */
static inline struct expr *writable_expr(dim d)
{
    return (struct expr *)d.expr;
}

/* dim_unknown(), or a placeholder that was never resolved. */
static inline bool has_no_form(dim d)
{
    return d.expr && !d.expr->count;
}

static inline bool is_symbolic(dim d)
{
    return d.expr && d.expr->count;
}

static inline uint64_t symbols_of(dim d)
{
    return is_symbolic(d) ? d.expr->summary.symbols : 0;
}

/* The atom of a term of degree 1, else NULL. */
static inline struct atom *lone_atom(const struct term *term)
{
    return term->monomial->degree == 1 ? term->monomial->atoms[0] : NULL;
}

static inline bool is_extreme(const struct atom *atom)
{
    return atom && (atom->kind == ATOM_MIN || atom->kind == ATOM_MAX);
}

static inline bool is_stride_quotient(const struct atom *atom)
{
    return atom->kind == ATOM_DIV && atom->summary.only_symbol && atom->summary.only_symbol->stride_quotient == atom;
}

/* intern.c */

struct symbol *symbol_new(struct dim_scope *scope, struct text name, struct range base, bool generated);
/* NULL if it would be too large. */
struct atom *atom_intern(struct dim_scope *scope, enum atom_kind kind, dim a, dim b);
const struct monomial *monomial_intern(struct dim_scope *scope, struct atom *const *atoms, uint32_t degree);
dim expr_intern(struct dim_scope *scope, const struct term *terms, uint32_t count, int64_t offset);

/* polynomial.c: arithmetic that uses no facts. */

/* a + factor * b */
dim poly_add(struct dim_scope *scope, dim a, int64_t factor, dim b);
dim poly_mul(struct dim_scope *scope, dim a, dim b);
dim poly_term(struct dim_scope *scope, struct term term);

static inline dim poly_scale(struct dim_scope *scope, dim d, int64_t factor)
{
    return poly_add(scope, dim_of(0), factor, d);
}

static inline dim poly_shift(struct dim_scope *scope, dim d, int64_t amount)
{
    int64_t offset;
    if (has_no_form(d) || __builtin_add_overflow(d.offset, amount, &offset))
        return poly_add(scope, d, 1, dim_of(amount));
    return (dim){offset, d.expr};
}

/* The greatest common divisor of the terms' coefficients; 0 for a number. */
static inline int64_t poly_content(dim d)
{
    return d.expr ? d.expr->content : 0;
}

/* Divides the terms by a positive divisor of their content, and rounds the offset down. */
dim poly_reduce(struct dim_scope *scope, dim d, int64_t divisor);

struct division {
    dim quotient, remainder;
};
/* d = divisor * quotient + remainder, with as much as possible in the quotient. `divisor` is not 0. */
struct division poly_divide(struct dim_scope *scope, dim d, dim divisor);
bool poly_divide_exactly(struct dim_scope *scope, dim d, dim divisor, dim *quotient);

enum { MAX_LISTED_ATOMS = 16 };
struct atom_list {
    struct atom *items[MAX_LISTED_ATOMS];
    size_t count;
};
/* The first few distinct atoms of d's terms, newest first. */
struct atom_list poly_atoms(dim d);
/* Whether it occurs at any depth. */
bool poly_contains(dim d, const struct atom *atom);
typedef bool symbol_test(void *context, struct symbol *symbol);
/* Whether the test holds of one of its symbols, at any depth. */
bool poly_any_symbol(dim d, symbol_test *test, void *context);
/* The highest power of the atom in a term. */
uint32_t poly_degree_in(dim d, const struct atom *atom);

/* factor.c */

enum { MAX_FACTORS = 24 };
struct factors {
    int64_t content;
    dim items[MAX_FACTORS]; /* each has a positive first term and no common divisor */
    size_t count;
};
void poly_factor(struct dim_scope *scope, dim d, struct factors *factors);
/* The part of d, with its first term, that most likely came from one product of sizes. */
dim leading_product(struct dim_scope *scope, dim d);

/* current.c */

/* The atom for these current operands, with no attempt to simplify; or its replacement, if a fact gives one. */
dim atom_value(struct dim_scope *scope, enum atom_kind kind, dim a, dim b);
/* The atom computed again from its operands' current forms. */
dim atom_rebuilt(struct dim_scope *scope, const struct atom *atom);
/* Turns b * (a // b) into a - r where a % b is known to be r. */
dim use_remainders(struct dim_scope *scope, dim d);

/* divide.c and extreme.c: on current operands. */

dim form_div(struct dim_scope *scope, dim a, dim b);
dim form_extreme(struct dim_scope *scope, enum atom_kind kind, dim a, dim b);

/* identities.c: each gives `d` itself where it finds nothing. */

dim cancel_extremes(struct dim_scope *scope, dim d);
dim cancel_halves(struct dim_scope *scope, dim d);

/* bounds.c: these use the facts, but do not bring `d` up to date first. */

struct range form_range(struct dim_scope *scope, dim d);
/* True only if d is surely 0 or more. */
bool prove_nonnegative(struct dim_scope *scope, dim d);

/* sweep.c: exact answers for one symbol. Each is false if the expression is out of its reach. */

bool sweep_range(struct dim_scope *scope, dim d, struct range *range);
/* How much d rises when its symbol, already large, grows by `period`. */
bool sweep_slope(dim d, int64_t *rise, int64_t *period);

/* sample.c */

/* What d is at a few points that meet the constraints: enough to see that a proof is not worth trying. */
struct sampled {
    struct range range; /* empty if there is no such point */
    bool has_zero;
};
struct sampled sample_values(struct dim_scope *scope, dim d);
/* Whether d is negative at a point that meets all that prove_nonnegative could use. */
bool sample_defeats_proof(struct dim_scope *scope, dim d);

/* parse.c and symbols.c */

/* The length in bytes of the character at the start of `text` if it may stand in a name, else 0. */
size_t identifier_character(struct text text, bool first);
/* A generated symbol is named when it is first printed, so that those of trial walks leave no gaps. */
struct text symbol_name(struct dim_scope *scope, struct symbol *symbol);
/* By either spelling. NULL if there is none, or it is bound. */
struct symbol *symbol_find(struct dim_scope *scope, struct text name);

#endif
