#include "ops/onnx/flow/collection.h"
#include "ops/onnx/flow/families.h"

static bool require_holdable(struct rule *rule, const struct tensor *value)
{
    return value->kind == KIND_TENSOR || value->kind == KIND_SEQUENCE ||
           rule_fail(rule, FAULT_DTYPE, "an optional holds a tensor or a sequence, which %N is not", value);
}

static bool infer_optional(struct op_call *call)
{
    const struct tensor *item = op_input(call, 0);
    bool full = item != NULL;
    if (!full) {
        const struct attr_value *type = attr_find(&call->attrs, "type");
        if (!type)
            return rule_fail(call->rule, FAULT_ATTRIBUTE, "needs an input, or the attribute type for an empty one");
        item = op_resolve_tensor(call, type->tensor);
    }
    if (!require_holdable(call->rule, item))
        return false;
    collection_wrap(call->arena, call->outputs, KIND_OPTIONAL, item, dim_of(full));
    return true;
}

/* From opset 18, a tensor or a sequence counts as an optional that holds it. */
static bool require_optional(struct op_call *call, const struct tensor *x)
{
    if (x->kind == KIND_OPTIONAL || value_is_unknown(x))
        return true;
    if (call->opset < 18)
        return rule_fail(call->rule, FAULT_DTYPE, "%N must be an optional before opset 18", x);
    return require_holdable(call->rule, x);
}

static bool infer_has_element(struct op_call *call)
{
    const struct tensor *x = op_input(call, 0);
    if (x && !require_optional(call, x))
        return false;
    dim full = dim_of(x != NULL);
    if (x && x->kind == KIND_OPTIONAL)
        full = x->collection->length;
    else if (x && value_is_unknown(x))
        full = dim_unknown();
    tensor_set_scalar(call->arena, call->outputs, full);
    return true;
}

static bool infer_get_element(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    if (!require_optional(call, x))
        return false;
    if (x->kind == KIND_OPTIONAL) {
        if (!dim_require_equal(call->scope, x->collection->length, dim_of(1)))
            return rule_fail(call->rule, FAULT_SIZE, "%N is empty", x);
        x = x->collection->items;
    }
    tensor_assign(call->outputs, x);
    return true;
}

enum { ANY_VALUE = PORT_ANY_KIND | PORT_ANY_RANK };

static const struct op_def ops[] = {
    {"Optional", .since = 15, .summary = "An optional that holds `input`, or an empty one of `type`.",
     INPUTS({"input", TYPES_COLLECTED, PORT_OPTIONAL | ANY_VALUE}), OUTPUTS({"output"}), ATTRS({"type", ATTR_TENSOR}),
     .infer = infer_optional},
    {"OptionalHasElement", .since = 15, .summary = "A scalar: whether the optional is full.",
     INPUTS({"input", TYPES_COLLECTED, ANY_VALUE}), OUTPUTS({"output", DTYPE_BOOL}), .infer = infer_has_element},
    {"OptionalHasElement", .since = 18, .summary = "A scalar: whether `input` is given and is no empty optional.",
     INPUTS({"input", TYPES_COLLECTED, PORT_OPTIONAL | ANY_VALUE}), OUTPUTS({"output", DTYPE_BOOL}),
     .infer = infer_has_element},
    {"OptionalGetElement", .since = 15, .summary = "What the optional holds. It must not be empty.",
     INPUTS({"input", TYPES_COLLECTED, ANY_VALUE}), OUTPUTS({"output"}), .infer = infer_get_element},
    {0},
};

const struct op_family optional_family = {"Optionals", ops};
