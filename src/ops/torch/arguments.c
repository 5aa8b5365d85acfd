/* Reads the parameters of a bound call. */
#include "ops/torch/torch.h"

const struct tensor *torch_tensor(const struct op_call *call, const char *name)
{
    const struct attr_value *value = attr_find(&call->attrs, name);
    return value && value->kind == VALUE_TENSOR ? value->tensor : NULL;
}

const struct tensor *const *torch_tensors(const struct op_call *call, const char *name, size_t *count)
{
    const struct attr_value *items = value_items(attr_find(&call->attrs, name), count);
    const struct tensor **tensors = ARENA_ARRAY(call->arena, const struct tensor *, *count);
    for (size_t i = 0; i < *count; i++)
        tensors[i] = items[i].tensor;
    return tensors;
}

bool torch_is_slice(const struct attr_value *value)
{
    return value->kind == VALUE_LIST && value->list.count == 4 && value->list.items->kind == VALUE_STRING &&
           text_is(value->list.items->string, "$slice");
}

const struct attr_value *torch_keyword(const struct node *node, const char *name)
{
    for (uint32_t i = 0; i < node->attr_count; i++)
        if (text_is(node->attrs[i].name, name))
            return &node->attrs[i].value;
    return NULL;
}

struct text torch_keyword_word(const struct node *node, const char *name)
{
    const struct attr_value *value = torch_keyword(node, name);
    return value && value->kind == VALUE_STRING ? value->string : text_of("");
}

void torch_set_number(struct op_call *call, struct tensor *out, enum dtype dtype, dim value)
{
    out->dtype = dtype;
    out->python_number = true;
    tensor_set_scalar(call->arena, out, value);
}

bool torch_count(struct op_call *call, const char *name, dim *count)
{
    *count = attr_dim(&call->attrs, name);
    return require_at_least(call->rule, *count, 1, name);
}

bool torch_wrap_axis(struct op_call *call, const struct tensor *x, int64_t axis, int *index)
{
    return require_axis(call->rule, x, axis, x->rank ? x->rank : 1, index);
}

bool torch_axis(struct op_call *call, const char *name, const struct tensor *x, int *index)
{
    return torch_wrap_axis(call, x, attr_int(&call->attrs, name), index);
}

bool torch_axes(struct op_call *call, const char *name, const struct tensor *x, uint64_t *mask)
{
    struct int_list axes = attr_ints(&call->attrs, name);
    if (!require_axes(call->rule, x, axes.items, axes.count, x->rank ? x->rank : 1, mask))
        return false;
    *mask = x->rank ? *mask : 0;
    return true;
}
