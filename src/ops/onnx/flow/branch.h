/* Parts of a model that run only under a condition: the branches of an If and the turns of a Loop. */
#ifndef SHAPED_OPS_ONNX_FLOW_BRANCH_H
#define SHAPED_OPS_ONNX_FLOW_BRANCH_H

#include "graph/op.h"

struct branch {
    struct condition taken;
    bool opaque;  /* data decides it, so no size of an input can steer clear of a fault inside */
    bool repeats; /* its nodes have been walked without a fault before, so any fault now comes from the shapes */
    bool is_turn; /* of a loop: even where data decides, a fault inside only means that the loop must stop before it */
    struct dim_mark mark;
    size_t earlier_assumptions;
};

enum branch_end {
    BRANCH_RAN,
    BRANCH_NEVER,  /* it is not taken, or it fails and now must not be */
    BRANCH_FAULTY, /* the rule holds the fault */
};

static inline struct condition at_least(dim size, int64_t least)
{
    return (struct condition){dim_of(least), REL_AT_MOST, size};
}

/* The element of an integer or boolean tensor that has one, or dim_unknown(). */
dim only_element(const struct tensor *tensor);

/* Assumes the condition. False, with nothing assumed, if it cannot hold. */
bool branch_enter(struct dim_scope *scope, struct branch *branch);
/* Keeps what was required inside for the sizes that take the branch. `walked` is false after a fault. */
enum branch_end branch_leave(struct op_call *call, const struct branch *branch, bool walked);

/* Whether the fault is one of sizes or values, which a runtime finds only if it gets there. */
bool fault_needs_running(const struct rule *rule);

/* `a` where the condition holds and `b` elsewhere, in the simplest form found. */
dim branch_choose(struct dim_scope *scope, struct condition taken, dim a, dim b);
/* branch_choose for each size, length and element of two values. */
struct tensor branch_merge(struct rule *rule, struct condition taken, const struct tensor *a, const struct tensor *b);

#endif
