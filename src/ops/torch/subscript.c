/* x[...], x[...] = value, and the functions that pick a slice. */
#include "shape/subscript.h"
#include "ops/torch/tensors.h"
#include "shape/advanced_index.h"
#include "shape/arithmetic.h"
#include "shape/contents.h"
#include "shape/select.h"

/* PyTorch applies integers, slices and None first, and then the tensors to what those leave. */
struct subscript {
    struct op_call *call;
    LIST(struct subscript_entry) entries;
    LIST(struct axis_index) indices;
    size_t before_ellipsis; /* the indices whose axis does not depend on what it stands for */
    int kept, used;         /* the axes so far: of the basic result, and of x */
};

static const struct subscript_entry whole_axis = {ENTRY_RANGE, {0}, {INT64_MAX}, {1}};

static void add_entry(struct subscript *subscript, struct subscript_entry entry)
{
    *LIST_PUSH(subscript->call->arena, subscript->entries) = entry;
    subscript->kept += entry.kind == ENTRY_RANGE || entry.kind == ENTRY_NEW_AXIS;
    subscript->used += entry.kind == ENTRY_RANGE || entry.kind == ENTRY_INDEX;
    if (entry.kind == ENTRY_ELLIPSIS)
        subscript->before_ellipsis = subscript->indices.count;
}

static bool add_tensor(struct subscript *subscript, const struct tensor *index)
{
    struct op_call *call = subscript->call;
    bool is_mask = dtype_in(index->dtype, TYPE(BOOL) | TYPE(UINT8));
    if (index->rank == 0 && !is_mask && !dtype_in(index->dtype, TYPES_FLOAT | TYPES_COMPLEX)) {
        add_entry(subscript, (struct subscript_entry){ENTRY_INDEX, contents_first_int(index)});
        return true;
    }
    if (!require_dtype(call->rule, index, TYPES_INDEX | TYPE(BOOL) | TYPE(UINT8)))
        return rule_hint(call->rule, "convert %N with .long(), or with .bool() if it is a mask", index);
    struct axis_index *entry = LIST_PUSH(call->arena, subscript->indices);
    *entry = (struct axis_index){index, subscript->kept};
    if (is_mask)
        *entry = (struct axis_index){torch_at_least(call, index, 1), subscript->kept, true,
                                     torch_count_nonzero(call, index)};
    /* True and False index a new axis. */
    if (index->rank == 0)
        add_entry(subscript, (struct subscript_entry){ENTRY_NEW_AXIS});
    for (int axis = 0; axis < index->rank && (is_mask || axis == 0); axis++)
        add_entry(subscript, whole_axis);
    return true;
}

static bool add_slice(struct subscript *subscript, const struct attr_value *bounds)
{
    struct subscript_entry entry = whole_axis;
    dim *parts[] = {&entry.start, &entry.end, &entry.step};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (bounds[i].kind != VALUE_NULL && !torch_value_size(&bounds[i], parts[i]))
            return rule_fail(subscript->call->rule, FAULT_ATTRIBUTE, "the bounds of a slice must be integers") ||
                   rule_hint(subscript->call->rule, "divide with //, or convert with int()");
    add_entry(subscript, entry);
    return require_at_least(subscript->call->rule, entry.step, 1, "the step of a slice") ||
           rule_hint(subscript->call->rule, "flip reverses an axis");
}

static bool add_value(struct subscript *subscript, const struct attr_value *value)
{
    struct op_call *call = subscript->call;
    if (value->kind == VALUE_NULL || (value->kind == VALUE_STRING && text_is(value->string, "..."))) {
        add_entry(subscript, (struct subscript_entry){value->kind == VALUE_NULL ? ENTRY_NEW_AXIS : ENTRY_ELLIPSIS});
        return true;
    }
    if (torch_is_slice(value))
        return add_slice(subscript, value->list.items + 1);
    if (value->kind == VALUE_TENSOR)
        return add_tensor(subscript, value->tensor);
    struct tensor *literal = ARENA_NEW(call->arena, struct tensor);
    literal->name = text_of("the index");
    if (!torch_literal(call, value, literal))
        return false;
    if (literal->rank > 0 && literal->dtype != DTYPE_BOOL && literal->dtype != DTYPE_INT64)
        *literal = (struct tensor){literal->name, literal->dims, .rank = literal->rank, .dtype = DTYPE_INT64};
    return add_tensor(subscript, literal);
}

static bool is_followed(const struct attr_value *value)
{
    if (value->kind == VALUE_TENSOR)
        return value->tensor->rank != RANK_UNKNOWN && value->tensor->dtype;
    return value->kind != VALUE_STRING || text_is(value->string, "...");
}

/* Leaves the rank unknown if an entry is not followed. */
static bool apply_subscript(struct op_call *call, struct tensor *out, bool *is_advanced)
{
    const struct tensor *x = call->inputs[0];
    struct subscript subscript = {call, .before_ellipsis = SIZE_MAX};
    size_t count;
    const struct attr_value *values = value_items(attr_find(&call->attrs, "indices"), &count);
    /* At the end it changes nothing, and there PyTorch lets a second one pass. */
    while (count && values[count - 1].kind == VALUE_STRING && text_is(values[count - 1].string, "..."))
        count--;
    for (size_t i = 0; i < count; i++) {
        if (!is_followed(&values[i]))
            return true;
        if (!add_value(&subscript, &values[i]))
            return false;
    }
    *is_advanced = subscript.indices.count > 0;
    if (!*is_advanced)
        return shape_subscript(call->rule, x, subscript.entries.items, subscript.entries.count, out);
    struct tensor basic = {x->name, .dtype = x->dtype};
    if (!shape_subscript(call->rule, x, subscript.entries.items, subscript.entries.count, &basic))
        return false;
    basic.id = basic.rank == x->rank && subscript.kept == subscript.used ? x->id : 0;
    for (size_t i = subscript.before_ellipsis; i < subscript.indices.count; i++)
        subscript.indices.items[i].axis += x->rank - subscript.used;
    return shape_advanced_index(call->rule, &basic, subscript.indices.items, subscript.indices.count, out);
}

static bool infer_get(struct op_call *call)
{
    bool is_advanced;
    return apply_subscript(call, call->outputs, &is_advanced);
}

static bool infer_set(struct op_call *call)
{
    struct tensor part = {text_of("the indexed part"), .rank = RANK_UNKNOWN}, value = *call->inputs[1];
    bool is_advanced = false;
    if (!apply_subscript(call, &part, &is_advanced))
        return false;
    if (part.rank == RANK_UNKNOWN)
        op_warn_unchecked(call, "the index is not followed, so %N is not checked against it", &value);
    /* A lone value may be taken as a number. Else tensors as indices need values of the same dtype. */
    enum dtype dtype = call->inputs[0]->dtype;
    if (is_advanced && dtype && value.dtype && dtype != value.dtype &&
        !dim_require_equal(call->scope, tensor_element_count(call->scope, &value), dim_of(1)))
        return require_same_dtype(call->rule, call->inputs[0], &value);
    for (; part.rank != RANK_UNKNOWN && value.rank > part.rank; value.rank--, value.dims++, value.id = 0)
        if (!dim_require_equal(call->scope, value.dims[0], dim_of(1)))
            return require_broadcasts_to(call->rule, call->inputs[1], &part);
    return require_broadcasts_to(call->rule, &value, &part) && infer_same_shape(call);
}

static bool select_along(struct op_call *call, struct subscript_entry entry, struct tensor *out)
{
    struct subscript_entry entries[MAX_RANK];
    int axis;
    if (!attr_axis(&call->attrs, "dim", call->inputs[0], &axis))
        return false;
    for (int i = 0; i <= axis; i++)
        entries[i] = i < axis ? whole_axis : entry;
    return shape_subscript(call->rule, call->inputs[0], entries, (size_t)axis + 1, out);
}

/* With `src`, the result is the input with that in place of the selection. */
static bool select_or_scatter(struct op_call *call, struct subscript_entry entry)
{
    const struct tensor *source = op_input(call, 1);
    struct tensor part = {0};
    if (!source)
        return select_along(call, entry, call->outputs);
    return select_along(call, entry, &part) && require_shape(call->rule, source, part.dims, part.rank) &&
           infer_same_shape(call);
}

static bool infer_select(struct op_call *call)
{
    return select_or_scatter(call, (struct subscript_entry){ENTRY_INDEX, attr_dim(&call->attrs, "index")});
}

static bool infer_slice(struct op_call *call)
{
    struct subscript_entry entry = whole_axis;
    entry.start = attr_dim(&call->attrs, "start");
    if (attr_find(&call->attrs, "end"))
        entry.end = attr_dim(&call->attrs, "end");
    return torch_count(call, "step", &entry.step) && select_or_scatter(call, entry);
}

static bool infer_narrow(struct op_call *call)
{
    struct dim_scope *scope = call->scope;
    const struct tensor *x = call->inputs[0];
    dim start = attr_dim(&call->attrs, "start"), length = attr_dim(&call->attrs, "length");
    int axis;
    if (!attr_axis(&call->attrs, "dim", x, &axis) || !require_at_least(call->rule, length, 0, "length") ||
        !require_size_at_least(call->rule, x, axis, dim_neg(scope, start), "(-start)"))
        return false;
    dim from_end = dim_indicator(scope, (struct condition){start, REL_LESS, dim_of(0)});
    start = dim_add(scope, start, dim_mul(scope, from_end, x->dims[axis]));
    dim end = dim_add(scope, start, length);
    if (!require_size_at_least(call->rule, x, axis, dim_is_unknown(end) ? length : end, "(start + length)") ||
        !shape_slice(call->rule, x, &(struct slice){axis, start, end, dim_of(1)}, 1, call->outputs))
        return false;
    shape_replace_axis(call->rule, x, axis, length, call->outputs);
    return true;
}

#define SLICE "dim:int=0, start:size=None, end:size=None, step:size=1"

static const struct op_def ops[] = {
    {TORCH("Tensor.__getitem__", "input, indices:any", infer_get, "input[indices]"), .record = torch_record_subscript},
    {TORCH("Tensor.__setitem__", "input, indices:any, value:Tensor+", infer_set, "input, after input[indices] = value"),
     .memory = IN_PLACE, .record = torch_record_assignment},
    {TORCH("index_put", "input, indices:any, values:Tensor, accumulate:bool=False", infer_set,
           "input with the values at the indices"),
     .record = torch_record_assignment},
    {TORCH("select", "input, dim:int, index:size", infer_select, "One slice, without its axis"),
     .record = torch_record_selection},
    {TORCH("select_scatter", "input, src, dim:int, index:size", infer_select, "input with src as one slice"),
     .memory = KEEPS_NOTHING},
    {TORCH("ops.aten.slice", "input, " SLICE, infer_slice, "A range of one axis"), .aliases = "ops.aten.slice.Tensor",
     .memory = VIEW_SLICED},
    {TORCH("slice_scatter", "input, src, " SLICE, infer_slice, "input with src as a range of one axis"),
     .memory = KEEPS_NOTHING},
    {TORCH("narrow", "input, dim:int, start:size, length:size", infer_narrow, "That many slices from start"),
     .memory = VIEW_SLICED},
    {TORCH("narrow_copy", "input, dim:int, start:size, length:size", infer_narrow, "A copy of what narrow gives"),
     .memory = KEEPS_NOTHING},
    {0},
};

const struct op_family torch_subscript_family = {"Subscripts and slices", ops};
