/* One request's options, working state and findings, whether it is a graph or a tree of blocks. */
#ifndef SHAPED_GRAPH_ANALYSIS_H
#define SHAPED_GRAPH_ANALYSIS_H

#include "dim/solution.h"
#include "shape/rule.h"

/* `input=pixels:batch,3,h,w` */
struct input_override {
    struct text name;
    const dim *dims; /* numbers, placeholders and unknowns */
    int rank;
};

struct options {
    const struct binding *bindings;
    size_t binding_count;
    const struct input_override *overrides;
    size_t override_count;
    bool errors_only, values, layout, cost, edges, text;
};

enum __attribute__((packed)) node_status { NODE_OK, NODE_ERROR, NODE_SKIPPED };

/* An error or a warning. */
struct finding {
    enum fault_code code;
    struct text node; /* a node's name or a block's path */
    struct text pointer, message, hint;
    const struct text *origins;
    size_t origin_count;
    /* The names from the node back to each origin, the origin last, so that a tool can draw the way. */
    const struct trail *trails; /* NULL, or one per origin */
    uint32_t node_index;        /* the place of the node, or of the input, in its list */
};

struct trail {
    const struct text *names;
    size_t count;
};

struct analysis {
    struct arena *arena;
    struct dim_scope *scope;
    const struct options *options;
    struct rule rule;
    LIST(struct finding) errors, warnings;
    bool has_unchecked;          /* a warning says that the constraints may be too weak */
    const struct tensor *inputs; /* the model's, resolved */
    size_t input_count;
    struct solution solution; /* filled in after the walk */
};

/* Makes the scope and applies `bind`. */
void analysis_init(struct analysis *analysis, struct arena *arena, const struct options *options);

/* Sets `inputs` from the model's: applies `input=`, resolves symbols and generates one for each unknown size.
 * An input with a negative size is an error. */
void analysis_resolve_inputs(struct analysis *analysis, const struct tensor *inputs, size_t count);

/* A copy of a model's tensor with its placeholders resolved, or the tensor itself if it has none. With `generate`,
 * unknown sizes become generated symbols. */
const struct tensor *analysis_resolve(struct analysis *analysis, const struct tensor *tensor, bool generate);

/* Notes the symbols of a model's tensor without resolving it. */
void analysis_declare(struct analysis *analysis, const struct tensor *tensor);
/* A resolved tensor's sizes are 0 or more, which an expression such as `n - 3` need not be. */
bool analysis_require_sizes(struct analysis *analysis, const struct tensor *tensor);

/* Starts a node's or a block's rule: `owner` gets its constraints, and `op` starts its messages. */
struct dim_mark analysis_begin_rule(struct analysis *analysis, struct text owner, struct text op);
/* Ends it. A rule that succeeded but overflowed gets that fault. After a fault, its constraints are taken back. */
bool analysis_end_rule(struct analysis *analysis, struct dim_mark mark, bool succeeded);

/* The overflow check alone, for a node inside a rule. */
bool analysis_check_overflow(struct analysis *analysis, bool succeeded);

/* The JSON pointer of a model's tensor, which is at `index` of `field`. */
struct text analysis_pointer(struct analysis *analysis, const char *field, const struct tensor *tensor, size_t index);

/* Moves the rule's fault into `errors`. The result may be added to until the next call. */
struct finding *analysis_report_fault(struct analysis *analysis, struct text node, struct text pointer);
struct finding *analysis_warn(struct analysis *analysis, enum fault_code code, struct text node, struct text pointer,
                              struct text message);

#endif
