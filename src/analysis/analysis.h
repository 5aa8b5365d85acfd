/* One walk over a model, whatever its format: the working state, and then the result. */
#ifndef SHAPED_ANALYSIS_ANALYSIS_H
#define SHAPED_ANALYSIS_ANALYSIS_H

#include "analysis/options.h"
#include "analysis/step.h"
#include "base/names.h"
#include "shape/cost.h"
#include "shape/require.h"

/* The names from a step back to the origin of a size, the origin last, so that a tool can draw the way. */
struct trail {
    const struct text *names;
    size_t count;
};

static inline struct text trail_origin(const struct trail *trail)
{
    return trail->names[trail->count - 1];
}

/* What one input of one node must become, for a model to run at sizes other than those of its export. */
struct replacement {
    struct text node, tensor;
    uint32_t input;
    bool has_values; /* the sizes are the tensor's elements, and not its shape */
    size_t count;
    const struct text *old, *new; /* numbers and expressions */
};

struct replacements {
    const struct replacement *items;
    size_t count;
};

/* An error or a warning. */
struct finding {
    enum fault_code code;
    struct text node; /* the name of a step, an input, a constant or an output */
    struct text pointer, message, hint;
    const struct step *step; /* or NULL */
    const struct suspect *suspects;
    const struct trail *trails; /* one for each distinct origin of the suspects */
    int suspect_count, trail_count;
    struct text field;                    /* a pointer to the option at fault; may be empty */
    const struct binding *counterexample; /* sizes within the ranges of `bind` that give this error */
    size_t counterexample_count;
    const struct need *needs;
    struct text fix;                  /* an RFC 6902 patch that has been tried, as JSON; may be empty */
    bool hint_is_note;                /* see rule_note */
    bool hint_is_tried;               /* a further walk has shown that it cures the error, so no edit is sought */
    struct replacements replacements; /* its hint lists them too, each from "; change" on */
};

struct analysis {
    struct arena *arena;
    struct dim_scope *scope;
    const struct options *options;
    struct rule rule;
    struct step *step; /* the one whose rule is running; with NULL, rules warn of nothing */

    struct step *steps; /* in the request's order; hidden ones come after `step_count` */
    uint32_t step_count;
    bool is_tree, names_outputs;
    LIST(struct value) values; /* row 0 is spare, since a tensor that is no value has that id */
    const struct tensor *inputs, *constants;
    size_t input_count, constant_count;
    struct tensor_list outputs;        /* one that failed has an unknown dtype and rank */
    dim trainable_count, frozen_count; /* elements of parameters; unknown unless all could be counted */
    LIST(struct finding) errors, warnings;
    bool has_unchecked;       /* a warning says that the constraints may be too weak */
    struct solution solution; /* filled in by analysis_solve */
    struct names *step_index; /* by name, once it has been needed */
    /* NULL unless memory is asked for: see memory/tape.h and memory/estimate.h. */
    struct tape *tape;
    const struct memory_estimate *memory;
    const dim *memory_shares; /* by step, unless the peak is unknown */
};

/* analysis.c */

/* Makes the scope and applies `bind`. */
struct analysis *analysis_new(struct arena *arena, const struct options *options);

/* Starts a rule: `owner` gets its constraints, and `op` starts its messages. */
struct dim_mark analysis_begin_rule(struct analysis *analysis, struct text owner, struct text op);
struct dim_mark analysis_begin_step(struct analysis *analysis, struct step *step);
/* Ends it. A rule that succeeded but overflowed gets that fault. After a fault, its constraints are taken back. */
bool analysis_end_rule(struct analysis *analysis, struct dim_mark mark, bool succeeded);
/* The overflow check alone, for a node inside a rule. */
bool analysis_check_overflow(struct analysis *analysis, bool succeeded);

/* Solves the constraints, once the walk is over. */
void analysis_solve(struct analysis *analysis);

/* The verdict: no errors, and under `strict` no warnings either. */
static inline bool analysis_passes(const struct analysis *analysis)
{
    return !analysis->errors.count && !(analysis->options->strict && analysis->warnings.count);
}

/* The first step of that name, such as the owner of a constraint, or NULL. */
const struct step *analysis_find_step(const struct analysis *analysis, struct text name);

static inline uint32_t analysis_step_index(const struct analysis *analysis, const struct step *step)
{
    return (uint32_t)(step - analysis->steps);
}

static inline struct value *analysis_value(const struct analysis *analysis, const struct tensor *tensor)
{
    return &analysis->values.items[tensor->id];
}

/* The bytes that the step, with its descendants, holds at the moment of the peak. */
static inline dim analysis_memory_share(const struct analysis *analysis, const struct step *step)
{
    return analysis->memory_shares ? analysis->memory_shares[analysis_step_index(analysis, step)] : dim_unknown();
}

/* Gives the tensor its id. `producer` and `caused_by` may be NULL. */
static inline void analysis_add_value(struct analysis *analysis, struct tensor *tensor, const struct step *producer,
                                      const struct text *caused_by)
{
    tensor->id = (uint32_t)analysis->values.count;
    *LIST_PUSH(analysis->arena, analysis->values) =
        (struct value){tensor, caused_by, producer ? analysis_step_index(analysis, producer) : NO_STEP, NO_STEP};
}

/* Makes these the step's operands. If one could not be inferred, returns the name of what failed. */
const struct text *analysis_read_values(struct analysis *analysis, struct step *step, struct tensor_list operands);

/* findings.c */

/* The JSON pointer of a model's tensor, which is at `index` of `field`. */
struct text analysis_pointer(struct analysis *analysis, const char *field, const struct tensor *tensor, size_t index);
struct text analysis_step_pointer(const struct analysis *analysis, const struct step *step);

/* These three take the rule's fault. The first is for one that belongs to no step. */
void analysis_report_fault(struct analysis *analysis, struct text node, struct text pointer);
void analysis_fail_step(struct analysis *analysis, struct step *step);
void analysis_warn_of_fault(struct analysis *analysis, const struct step *step);

void analysis_warn(struct analysis *analysis, enum fault_code code, struct text node, struct text pointer,
                   struct text message);
static inline unsigned warning_bit(enum fault_code code)
{
    return 1U << (code - FAULT_UNCHECKED);
}
/* Warns about the step whose rule is running, once for each code. */
void analysis_warn_here(struct analysis *analysis, enum fault_code code, struct text message);

/* Puts the findings so far in the request's order, which need not be the walk's. */
void analysis_sort_findings(struct analysis *analysis);

/* origins.c */

/* Runs a step's own rule again on other operands, and keeps nothing. Returns its outputs, or NULL. */
typedef const struct tensor *step_rerun(void *context, const struct step *step, const struct tensor **operands);
/* Finds where the sizes that clash in each error came from. */
void analysis_trace_origins(struct analysis *analysis, step_rerun *rerun, void *context);

/* ties.c */

/* Fills in the `ties` of the solved symbols. */
void analysis_find_ties(struct analysis *analysis);

/* totals.c */

/* The step's parameters, all of them or the frozen ones. */
dim step_parameter_count(struct dim_scope *scope, const struct step *step, bool frozen_only);
/* Whether the step made this output, and does not just pass it on. */
bool analysis_step_made(const struct analysis *analysis, const struct step *step, const struct tensor *output);
/* Whether it is a Constant node of a graph, whose output stands for one of the graph's constants. */
bool step_is_constant(const struct step *step);
/* Whether a constant of this type is taken for a weight, and not for a size, an index, a mask or a lone factor. */
bool tensor_may_be_weight(const struct tensor *constant);
struct cost_totals analysis_totals(const struct analysis *analysis);

/* resolve.c */

/* Sets `inputs` from the model's: applies `input=`, resolves symbols and generates one for each unknown size.
 * An input with a negative size is an error. */
void analysis_resolve_inputs(struct analysis *analysis, const struct tensor *inputs, size_t count);

/* Whether `input=` has replaced the input at this index. */
bool analysis_replaces_input(const struct analysis *analysis, size_t index);

/* A copy of a model's tensor with its placeholders resolved, or the tensor itself if it has none. With `generate`,
 * unknown sizes become generated symbols. */
const struct tensor *analysis_resolve(struct analysis *analysis, const struct tensor *tensor, bool generate);

/* Notes the symbols of a model's tensor without resolving it. */
void analysis_declare(struct analysis *analysis, const struct tensor *tensor);
/* A resolved tensor's sizes are 0 or more, which an expression such as `n - 3` need not be. */
bool analysis_require_sizes(struct analysis *analysis, const struct tensor *tensor);

#endif
