/* The way that Python took through a traced program. What comes after one of these nodes was recorded only because of
 * it, so when it fails, every later node is skipped. */
#include "graph/walk.h"
#include "ops/torch/torch.h"
#include "shape/contents.h"
#include "shape/real.h"

#define RELATIONS "eq|ne|le|lt|ge|gt"

static bool halt(struct op_call *call)
{
    call->walk->must_halt = true;
    return false;
}

static const char *relation_sign(enum relation relation)
{
    return (const char *[]){[REL_EQUAL] = "==", [REL_UNEQUAL] = "!=", [REL_AT_MOST] = "<=", [REL_LESS] = "<"}[relation];
}

static bool is_followed(struct op_call *call, struct condition condition)
{
    return dim_holds(call->scope, condition) != MAYBE ||
           !(dim_depends_on_data(call->scope, condition.left) || dim_depends_on_data(call->scope, condition.right));
}

static bool warn_of_data(struct op_call *call)
{
    op_warn_unchecked(call, "what Python does next depends on data, or on a size that is not known; the trace holds "
                            "only where it does the same");
    return true;
}

bool torch_leave_trace(struct op_call *call)
{
    rule_hint(call->rule, "the model may still run, but Python goes another way here; trace it at these sizes");
    return halt(call);
}

static bool assume(struct op_call *call, struct condition condition)
{
    if (!is_followed(call, condition))
        return warn_of_data(call);
    if (dim_assume_always(call->scope, &condition, 1))
        return true;
    rule_record_fault(call->rule, FAULT_UNTRACED, "the trace does not hold at these sizes: it would need %D %s %D",
                      condition.left, relation_sign(condition.relation), condition.right);
    return torch_leave_trace(call);
}

/* Its sides are unknown if floats cannot be compared exactly. */
static struct condition read_condition(struct op_call *call)
{
    const struct tensor *a = torch_tensor(call, "a"), *b = torch_tensor(call, "b");
    dim left = contents_first_int(a), right = contents_first_int(b);
    if (!(tensor_ints(a) && tensor_ints(b)) &&
        !real_comparable(call->rule, real_operand(call->rule, a, 0, DTYPE_FLOAT64),
                         real_operand(call->rule, b, 0, DTYPE_FLOAT64), &left, &right))
        left = right = dim_unknown();
    static const enum relation relations[] = {REL_EQUAL, REL_UNEQUAL, REL_AT_MOST, REL_LESS, REL_AT_MOST, REL_LESS};
    int choice = choice_index(RELATIONS, attr_string(&call->attrs, "relation"));
    bool is_reversed = choice >= 4;
    return (struct condition){is_reversed ? right : left, relations[choice], is_reversed ? left : right};
}

/* For a condition that no expression follows: the sizes that went into it are assumed to be as they were. */
static bool assume_same_sizes(struct op_call *call, bool *narrows)
{
    struct dim_list sizes = attr_dims(&call->attrs, "sizes"), traced = attr_dims(&call->attrs, "traced");
    if (sizes.count != traced.count)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "sizes and traced must be equally long");
    for (size_t i = 0; i < sizes.count; i++) {
        struct condition same = {sizes.items[i], REL_EQUAL, traced.items[i]};
        *narrows |= dim_holds(call->scope, same) == MAYBE && is_followed(call, same);
        if (!assume(call, same))
            return false;
    }
    return sizes.count || warn_of_data(call);
}

static bool infer_assume(struct op_call *call)
{
    struct condition condition = read_condition(call);
    bool followed = is_followed(call, condition), narrows = followed && dim_holds(call->scope, condition) == MAYBE;
    call->rule->lost_size = false;
    if (!(followed ? assume(call, condition) : assume_same_sizes(call, &narrows)))
        return false;
    torch_set_number(call, call->outputs, DTYPE_BOOL, dim_of(narrows));
    return true;
}

static bool infer_require(struct op_call *call)
{
    struct condition condition = read_condition(call);
    torch_set_number(call, call->outputs, DTYPE_BOOL, dim_of(true));
    if (!is_followed(call, condition))
        return warn_of_data(call);
    if (dim_require(call->scope, condition))
        return true;
    rule_record_fault(call->rule, FAULT_SIZE, "%D %s %D is false, and the model then fails with %t", condition.left,
                      relation_sign(condition.relation), condition.right, attr_string(&call->attrs, "message"));
    return halt(call);
}

static bool infer_end(struct op_call *call)
{
    rule_record_fault(call->rule, call->def->variant, "%t", attr_string(&call->attrs, "message"));
    if (call->def->variant == FAULT_UNTRACED)
        rule_hint(call->rule, "the trace ends here, so it says nothing of other sizes; trace at sizes that work");
    return halt(call);
}

static bool infer_unchecked(struct op_call *call)
{
    torch_set_number(call, call->outputs, DTYPE_BOOL, dim_unknown());
    op_warn_unchecked(call, "%t", attr_string(&call->attrs, "message"));
    return true;
}

#define COMPARISON "a:scalar, relation:{" RELATIONS "}, b:scalar"

/* Which calls autocast converts depends on the device, which a trace does not know. */
static bool infer_autocast(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    tensor_share_shape(call->outputs, x);
    call->outputs->dtype =
        dtype_in(x->dtype, TYPE(FLOAT32) | TYPE(FLOAT16) | TYPE(BFLOAT16)) ? DTYPE_UNKNOWN : x->dtype;
    if (!call->walk->analysis->has_unchecked)
        op_warn_unchecked(call, "float dtypes are left open from here on, and so are not checked");
    return true;
}

static const struct op_def ops[] = {
    {TORCH("assume", COMPARISON ", sizes:sizes=None, traced:sizes=None", infer_assume,
           "The later nodes hold only where the comparison does or, if it is not followed, where `sizes` are as "
           "`traced`. Gives whether that leaves out any sizes")},
    {TORCH("require", COMPARISON ", message:str=AssertionError", infer_require,
           "The program raises unless the comparison holds")},
    {TORCH("raise", "message:str", infer_end, "The program raises"), .variant = FAULT_RAISED},
    {TORCH("untraced", "after:any, message:str", infer_end, "The trace ends, though the program may go on"),
     .variant = FAULT_UNTRACED},
    {TORCH("unchecked", "message:str", infer_unchecked, "A warning of something that the trace does not follow")},
    {TORCH("autocast", "input:Tensor@?", infer_autocast,
           "An operand under `torch.autocast`: its float dtype is left open"),
     .record = torch_record_autocast},
    {TORCH("changed", "input, by:Tensor@?", infer_same_shape,
           "input, after `by` was written to another view of its storage"),
     .record = torch_record_changed},
    {TORCH("autograd.grad", "input", infer_same_shape, "A gradient with respect to input"),
     .record = torch_record_gradient},
    {0},
};

const struct op_family torch_branch_family = {"Branches", ops};
