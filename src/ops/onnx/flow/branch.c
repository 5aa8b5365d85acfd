#include "ops/onnx/flow/branch.h"

#include "graph/walk.h"
#include "ops/onnx/flow/combine.h"

dim only_element(const struct tensor *tensor)
{
    return tensor_ints(tensor) && tensor->value_count == 1 ? tensor->ints[0] : dim_unknown();
}

bool branch_enter(struct dim_scope *scope, struct branch *branch)
{
    branch->mark = dim_mark(scope);
    branch->earlier_assumptions = dim_assumptions_made(scope);
    return dim_require(scope, branch->taken);
}

bool fault_needs_running(const struct rule *rule)
{
    enum fault_code code = rule->fault.code;
    if (code == FAULT_ATTRIBUTE)
        return !rule->fault.against_row;
    return code == FAULT_DIM || code == FAULT_RANK || code == FAULT_SIZE || code == FAULT_UNSATISFIABLE;
}

/* A branch that fails under an assumption of its own may run outside that, so it is left out and not ruled out. */
static bool steer_clear(struct dim_scope *scope, const struct branch *branch)
{
    struct condition avoided = condition_negated(branch->taken);
    bool is_certain = dim_assumptions_made(scope) == branch->earlier_assumptions;
    return is_certain || dim_is_unknown(avoided.left) || dim_is_unknown(avoided.right) ? dim_require(scope, avoided)
                                                                                       : dim_assume(scope, avoided);
}

enum branch_end branch_leave(struct op_call *call, const struct branch *branch, bool walked)
{
    struct rule *rule = call->rule;
    if (walked) {
        if (dim_end_branch(call->scope, branch->mark, branch->taken))
            return BRANCH_RAN;
        rule_record_fault(rule, FAULT_UNSATISFIABLE, "no sizes meet what its subgraph needs");
        return BRANCH_FAULTY;
    }
    dim_rollback(call->scope, branch->mark);
    /* Under `bind` the fault may come from these sizes alone, and data that avoids it still runs. */
    bool excusable = !branch->opaque || branch->is_turn || call->walk->analysis->options->binding_count;
    if (!excusable || !(branch->repeats || fault_needs_running(rule)) || !steer_clear(call->scope, branch))
        return BRANCH_FAULTY;
    if (branch->opaque)
        op_warn_unchecked(call, "fails for some data: %t", rule->fault.message);
    rule_clear_fault(rule);
    return BRANCH_NEVER;
}

static dim generate_either(struct dim_scope *scope, dim a, dim b)
{
    struct range first = dim_range(scope, a), second = dim_range(scope, b);
    int64_t low = first.low < second.low ? first.low : second.low;
    return low < 0 ? dim_unknown()
                   : dim_generate_between(scope, low, first.high > second.high ? first.high : second.high);
}

dim branch_choose(struct dim_scope *scope, struct condition taken, dim a, dim b)
{
    if (dim_same(a, b))
        return a;
    a = dim_guard_divisors(scope, a);
    b = dim_guard_divisors(scope, b);
    dim flag = dim_indicator(scope, taken), chosen = dim_select(scope, flag, a, b);
    bool is_plain = dim_equal(scope, chosen, a) == YES || dim_equal(scope, chosen, b) == YES;
    return is_plain || !dim_depends_on_data(scope, flag) ? chosen : generate_either(scope, a, b);
}

static dim combine_by_condition(const struct combiner *combiner, dim a, dim b)
{
    return branch_choose(combiner->rule->scope, *(const struct condition *)combiner->context, a, b);
}

struct tensor branch_merge(struct rule *rule, struct condition taken, const struct tensor *a, const struct tensor *b)
{
    enum truth holds = dim_holds(rule->scope, taken);
    if (holds != MAYBE)
        return holds == YES ? *a : *b;
    return values_combine(&(struct combiner){rule, combine_by_condition, &taken}, a, b);
}
