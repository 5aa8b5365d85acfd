#include "ops/ml/ml.h"
#include "ops/onnx/memory.h"
#include "shape/cost.h"

size_t ml_length(struct op_call *call, const char *name)
{
    const struct attr_value *value = attr_find(&call->attrs, name);
    size_t count;
    value_items(value, &count);
    if (!value || value->kind != VALUE_TENSOR)
        return count;
    const struct tensor *tensor = op_resolve_tensor(call, value->tensor);
    dim elements = tensor->rank == RANK_UNKNOWN ? dim_unknown() : tensor_element_count(call->scope, tensor);
    return dim_is_number(elements) && elements.offset > 0 ? (size_t)elements.offset : 0;
}

static bool fail_without_list(struct op_call *call, const struct typed_name *names, size_t count)
{
    struct buffer choices = {.arena = call->arena};
    for (size_t i = 0; i < count; i++)
        buffer_printf(&choices, "%s%s", i == 0 ? "" : i + 1 < count ? ", " : " or ", names[i].name);
    return rule_fail(call->rule, FAULT_ATTRIBUTE, "needs %t", buffer_text(&choices));
}

bool ml_pick_list(struct op_call *call, const struct typed_name *names, size_t count, struct typed_list *list)
{
    *list = (struct typed_list){0};
    for (size_t i = 0; i < count; i++) {
        size_t length = ml_length(call, names[i].name);
        if (!length)
            continue;
        if (list->name)
            return rule_fail(call->rule, FAULT_ATTRIBUTE, "takes %s or %s, not both", list->name, names[i].name);
        *list = (struct typed_list){names[i].name, names[i].dtype, length};
        if (list->dtype == DTYPE_UNKNOWN)
            list->dtype = attr_find(&call->attrs, list->name)->tensor->dtype;
    }
    return list->name || fail_without_list(call, names, count);
}

bool ml_pick_labels(struct op_call *call, const char *strings, const char *integers, struct typed_list *list)
{
    const struct typed_name names[] = {{strings, DTYPE_STRING}, {integers, DTYPE_INT64}};
    return ml_pick_list(call, names, COUNT_OF(names), list);
}

bool ml_require_length(struct op_call *call, const char *name, size_t length, const char *source)
{
    size_t given = ml_length(call, name);
    return given == length ||
           rule_fail(call->rule, FAULT_ATTRIBUTE, "%s has %z entries, but %s asks for %z", name, given, source, length);
}

bool ml_fits_within(struct op_call *call, dim read, dim there, const char *what)
{
    if (!dim_require_at_most(call->scope, read, there))
        return false;
    if (dim_equal(call->scope, read, there) == NO)
        op_warn_nonconforming(call, "only %D of the %D %s are used", read, there, what);
    return true;
}

bool ml_rows(struct rule *rule, const struct tensor *x, dim *rows)
{
    *rows = x->rank == RANK_UNKNOWN ? dim_generate(rule->scope) : x->rank == 2 ? x->dims[0] : dim_of(1);
    return require_rank_between(rule, x, 1, 2);
}

bool ml_require_features(struct rule *rule, const struct tensor *x, size_t count, const char *why)
{
    return x->rank == RANK_UNKNOWN || require_size(rule, x, -1, dim_of(count), why);
}

void ml_classify(struct op_call *call, dim rows, enum dtype label_dtype, dim scores)
{
    call->outputs[0].dtype = label_dtype;
    tensor_set_shape(call->arena, &call->outputs[0], DIMS(rows));
    tensor_set_shape(call->arena, &call->outputs[1], DIMS(rows, scores));
}

void record_with_tables(struct op_call *call)
{
    struct tape *tape = op_tape(call);
    dim bytes = dim_of(0);
    for (size_t i = 0; i < call->attrs.count; i++) {
        const struct attr_value *value = &call->attrs.given[i].value;
        if (value->kind == VALUE_LIST)
            bytes = dim_add_int(call->scope, bytes, (int64_t)(value->list.count * sizeof(float)));
        else if (value->kind == VALUE_TENSOR)
            bytes = cost_add(call->scope, bytes, tensor_bytes(call->scope, value->tensor));
    }
    tape_call(tape, RESIDENT, (struct tensor_list){0}, TENSORS(tape_tensor(tape, DTYPE_UINT8, &bytes, 1)));
    record_inference_only(call);
}
