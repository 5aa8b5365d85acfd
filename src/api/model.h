/* A decoded body of either kind, and the walks over it. */
#ifndef SHAPED_API_MODEL_H
#define SHAPED_API_MODEL_H

#include "block/walk.h"
#include "graph/walk.h"
#include "read/onnx/omissions.h"

struct shaped_model {
    struct arena arena;
    const struct graph_model *graph; /* one of these two is NULL */
    const struct block_model *block;
    struct text body;
    const struct omissions *omissions; /* of a filtered body */
};

/* Walks the model and solves its constraints. Without `learning`, each node is checked as if it stood alone. */
struct analysis *infer_model(const struct shaped_model *model, const struct options *options, struct arena *arena,
                             bool learning);

/* The analysis that a file's declarations are written from: it covers subgraphs too, and rests on no assumption. */
const struct analysis *infer_declarations(const struct shaped_model *model, const struct options *options,
                                          struct arena *arena);

/* Adds to the errors what only another walk can show: constraints that clash, and the nearest sizes that run.
 * If the budget is too small for that, the errors stay as they are. */
void explain_errors(struct analysis *analysis, const struct shaped_model *model);

/* Where errors or frozen sizes come from constants that hold the size of an export, lists those constants. */
void explain_baked_sizes(struct analysis *analysis, const struct shaped_model *model);

/* The analysis that decides a request's status: infer_model, held to all of `bind`. */
struct analysis *check_model(const struct shaped_model *model, const struct options *options, struct arena *arena);

/* Gives errors the edits that cure them, each tried on the model. It too does what the budget allows. */
void find_fixes(struct analysis *analysis, const struct shaped_model *model, const struct options *options);

/* Gives an `out_of_memory` error the nearest sizes that fit, as far as the budget allows. */
void hint_fitting_sizes(struct analysis *analysis, const struct shaped_model *model);

/* Like infer_model, but no rule may assume anything, so some sizes may be left open. */
struct analysis *infer_without_assuming(const struct shaped_model *model, const struct options *options,
                                        struct arena *arena);

/* Settles a request whose `bind` has ranges, given the walk over the whole of them. The result has no errors only if
 * the model is proved to run at every size. Else it is the walk at a counterexample, or has the error `unproved`. */
struct analysis *check_ranges(struct analysis *whole, const struct shaped_model *model);

#endif
