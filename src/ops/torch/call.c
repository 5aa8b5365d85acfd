/* Runs a row's rule on a bound call, and stores its result where an in-place form or `out` says. */
#include "ops/torch/call.h"

static bool require_storable(struct op_call *call, const struct tensor *target)
{
    enum dtype dtype = call->outputs->dtype;
    return torch_can_cast(dtype, target->dtype) ||
           rule_fail(call->rule, FAULT_DTYPE, "the result is %Y, which cannot be stored in %N, which is %Y", dtype,
                     target, target->dtype) ||
           rule_hint(call->rule, "convert %N first, or use the form that makes a new tensor", target);
}

static bool store_in(struct op_call *call, const struct tensor *target, bool keeps_shape)
{
    struct tensor *out = call->outputs, result = *out;
    result.name = text_of("the result");
    if (!require_storable(call, target))
        return false;
    if (keeps_shape && !require_same_shape(call->rule, &result, target))
        return rule_hint(call->rule, "an in-place op cannot broadcast %N: use the form that makes a new tensor",
                         target);
    out->dtype = target->dtype;
    out->contents = CONTENTS_NONE;
    assign_converted(call, out, &result);
    if (keeps_shape && out->contents == CONTENTS_NONE && tensor_has_rank(target))
        tensor_share_shape(out, target);
    return true;
}

/* These change the shape of the tensor itself. */
static bool reshapes_in_place(const struct op_def *def)
{
    return choice_index("squeeze|unsqueeze|transpose|t", text_of(def->name)) >= 0;
}

static void forget_dtypes(struct op_call *call)
{
    for (size_t i = 0; i < call->output_count; i++)
        call->outputs[i].dtype = DTYPE_UNKNOWN;
}

static bool apply(struct op_call *call)
{
    const struct op_def *def = call->def;
    struct bound_call bound;
    if (!torch_bind(call, &bound))
        return false;
    op_start_outputs(call);
    if (bound.unfollowed) {
        op_warn_unchecked(call, "the value of %s is not followed, so the result is unknown", bound.unfollowed);
        forget_dtypes(call);
        return true;
    }
    /* The rule may be what sets the dtype. */
    if (!bound.ranks_known && !def->prepare && !def->outputs)
        forget_dtypes(call);
    if ((def->prepare && !def->prepare(call)) || (bound.ranks_known && !def->infer(call)))
        return false;
    if (call->node->binding->form & FORM_IN_PLACE && op_input(call, 0))
        return store_in(call, call->inputs[0], !reshapes_in_place(def));
    return !bound.out || store_in(call, bound.out, false);
}

const struct op_convention torch_convention = {torch_find_row, apply, torch_record};
