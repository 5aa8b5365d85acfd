/* `depth=N`: the steps summed up by scope. A graph's scopes come from its nodes, and a tree's are its blocks. */
#ifndef SHAPED_ANALYSIS_SUMMARY_H
#define SHAPED_ANALYSIS_SUMMARY_H

#include "analysis/analysis.h"

/* One scope, or a run of scopes that are alike. Its figures cover all that is inside, in every repeat. */
struct group {
    struct text path, name; /* `name` is the part of the path that its parent lacks */
    struct text type;       /* a block's; or, where `path` is empty, the op of the nodes that have no scope */
    struct group *parent, *first_child, *last_child, *next;
    const struct group *last_repeat; /* itself, unless others are folded into it */
    const struct group *folded_into; /* the group at the same place in the first repeat; NULL in that repeat */
    uint32_t index;                  /* in the summary's `groups` */
    uint32_t depth, repeats;
    enum step_status status;
    dim parameters, flops;
    dim output_bytes; /* of every tensor that is made inside it; only with `include=cost` */
    dim memory;       /* its share of the peak; only with `include=memory` */
    dim weights_read; /* like `parameters`, but with those that an earlier scope has too */
    /* What it hands to the rest of the model, in the order that it is made. */
    LIST(const struct tensor *) outputs;
};

/* Gives the scope of a step of a graph. */
typedef struct text scope_finder(struct arena *arena, const struct step *step);

struct summary {
    const struct group *whole;   /* of the whole model, above those down to the depth that the options ask for */
    struct group *const *groups; /* all of them, folded or not, each after its parent */
    size_t group_count;
    /* By step. */
    struct group *const *group_of; /* NULL for one that only holds or renames a constant */
    const dim *step_parameters;    /* those that count for the step itself */
};

struct summary analysis_summary(const struct analysis *analysis, scope_finder *scope_of);

/* The groups in the order that they are listed: each one before its children. NULL after the last. */
static inline const struct group *group_after(const struct group *group)
{
    if (group->first_child)
        return group->first_child;
    while (group && !group->next)
        group = group->parent;
    return group ? group->next : NULL;
}

/* summary_fold.c */

/* Folds each run of children that are alike into its first, at every depth. */
void fold_repeats(struct dim_scope *scope, struct guard *guard, struct group *group);

/* A name without the number at its end: `layer.` for `layer.11`. */
struct text name_stem(struct text name);

#endif
