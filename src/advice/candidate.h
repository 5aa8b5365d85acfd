/* Candidates: edits of the request that may cure an error. Whoever has an idea proposes it here, with the hint that
 * describes it, and api/fixes.c tries them, the cheapest first. A proposal need not be right, only sensible if it
 * works.
 *
 *     struct candidate *candidate = propose(advice, COST_NEAR_INPUT, "give %N the shape %S", input, dims, rank);
 *     edit_shape(advice, candidate, input, dims, rank); */
#ifndef SHAPED_ADVICE_CANDIDATE_H
#define SHAPED_ADVICE_CANDIDATE_H

#include "analysis/analysis.h"
#include "read/json/body.h"

/* How far an edit strays from what the user meant. Add a little to one to order the candidates of a kind. */
enum cost {
    COST_SPELLING = 100,      /* it says the same in words that exist */
    COST_KEEPS_NUMBERS = 200, /* it makes the numbers that the user wrote right, as a missing flatten does */
    COST_RESTATES = 300,      /* it changes a number that only repeats another, such as `in_features` */
    COST_NEAR_INPUT = 400,    /* it changes an input's sizes a little */
    COST_RETUNES = 500,       /* it changes what a layer computes */
    COST_FAR_INPUT = 600,
    COST_GUESS = 700, /* nothing says that this was meant, but it is the least change */
};

struct candidate {
    int cost;
    struct text hint;
    struct patch patch;
    /* In place of a patch, where the body does not spell a tensor: in a .onnx file, or under `input=`. */
    const struct tensor *source;   /* one of the analysis's inputs or constants, or NULL */
    struct tensor replacement;     /* its sizes are a model's: numbers and placeholders */
    const struct options *options; /* to try it with, where it changes several such inputs; or NULL */
    bool is_withdrawn;             /* an edit could not be spelt, so it is not tried */
    bool is_hint_only;     /* the patch can try it, but would lose something of the user's, such as a weight's values */
    bool may_cause_errors; /* it changes a step's result, so it is no advice if a later step then fails */
    bool is_tried;
};

/* The candidates for one error. */
struct advice {
    struct analysis *analysis;
    const struct finding *error;
    bool is_onnx_file; /* then `body` is an empty object, and no patch is tried */
    struct spot body;
    struct spot here; /* the node or the block at fault */
    struct rule rule; /* for rule_format, in the search's own arena */
    struct arena *arena;
    struct dim_scope *scope;
    LIST(struct candidate *) candidates;
};

/* A candidate with no edits yet. The hint is in rule_format's format. */
struct candidate *propose(struct advice *advice, int cost, const char *format, ...);

/* Gives the place this JSON value, whether it has one or not. */
void edit_set(struct advice *advice, struct candidate *candidate, const struct spot *spot, struct text json);
/* Puts a JSON value into a list, before the item at `spot`. */
void edit_insert(struct advice *advice, struct candidate *candidate, const struct spot *spot, struct text json);
void edit_remove(struct advice *advice, struct candidate *candidate, const struct spot *spot);
void edit_move(struct advice *advice, struct candidate *candidate, const struct spot *from, const struct spot *to);

/* These two change an input or a constant of the model, however the body spells it. A size that stays keeps the user's
 * spelling. For any other tensor they withdraw the candidate. */
void edit_shape(struct advice *advice, struct candidate *candidate, const struct tensor *x, const dim *dims, int rank);
void edit_dtype(struct advice *advice, struct candidate *candidate, const struct tensor *x, enum dtype dtype);

/* JSON text. A size that is no number is a string. */
struct text json_of_string(struct advice *advice, struct text string);
struct text json_of_size(struct advice *advice, dim size);
/* Adds the patch's operations to a JSON list that `out` has begun. */
void write_edits(struct buffer *out, const struct patch *patch);

/* Proposes all that follows from the error and its needs (shape/need.h). */
void propose_candidates(struct advice *advice);

#endif
