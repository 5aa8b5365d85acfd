/* Turns a shared model's tensors into a request's own. */
#include "analysis/analysis.h"
#include "dim/symbols.h"

enum unknowns { KEEP_UNKNOWNS, GENERATE_UNKNOWNS, GENERATE_BINDABLE };

static const dim *resolve_dims(struct analysis *analysis, const dim *dims, size_t count, enum unknowns unknowns)
{
    guard_spend(analysis->arena->guard, 1 + count / 4);
    dim *resolved = ARENA_ARRAY(analysis->arena, dim, count);
    for (size_t i = 0; i < count; i++) {
        resolved[i] = dim_resolve(analysis->scope, dims[i]);
        if (dim_is_unknown(resolved[i]) && unknowns != KEEP_UNKNOWNS)
            resolved[i] = (unknowns == GENERATE_BINDABLE && dim_is_unknown(dims[i]) ? dim_resolve_null
                                                                                    : dim_generate)(analysis->scope);
    }
    return resolved;
}

static void resolve(struct analysis *analysis, struct tensor *tensor, enum unknowns unknowns)
{
    tensor->unresolved = false;
    /* The items of a sequence may differ where its own shape is unknown. */
    if (tensor->rank > 0)
        tensor->dims = resolve_dims(analysis, tensor->dims, (size_t)tensor->rank,
                                    tensor->kind == KIND_TENSOR ? unknowns : KEEP_UNKNOWNS);
    if (tensor->kind == KIND_TENSOR && tensor->contents == CONTENTS_INTS)
        tensor->ints = resolve_dims(analysis, tensor->ints, tensor->value_count, KEEP_UNKNOWNS);
    if (tensor->kind == KIND_TENSOR || !tensor->collection)
        return;
    struct collection *collection = arena_copy(analysis->arena, tensor->collection, sizeof *collection);
    tensor->collection = collection;
    collection->length = dim_resolve(analysis->scope, collection->length);
    if (tensor->kind == KIND_SEQUENCE && dim_is_unknown(collection->length) && unknowns != KEEP_UNKNOWNS)
        collection->length = dim_generate(analysis->scope);
    if (!collection->items)
        return;
    struct tensor *items = arena_copy(analysis->arena, collection->items, collection->item_count * sizeof *items);
    collection->items = items;
    guard_spend(analysis->arena->guard, collection->item_count);
    for (size_t i = 0; i < collection->item_count; i++)
        resolve(analysis, &items[i], tensor->kind == KIND_MAP ? KEEP_UNKNOWNS : unknowns);
}

const struct tensor *analysis_resolve(struct analysis *analysis, const struct tensor *tensor, bool generate)
{
    if (!tensor->unresolved)
        return tensor;
    struct tensor *copy = arena_copy(analysis->arena, tensor, sizeof *copy);
    resolve(analysis, copy, generate ? GENERATE_UNKNOWNS : KEEP_UNKNOWNS);
    return copy;
}

void analysis_declare(struct analysis *analysis, const struct tensor *tensor)
{
    for (int i = 0; i < tensor->rank; i++)
        dim_declare(analysis->scope, tensor->dims[i]);
    for (size_t i = 0; tensor->kind == KIND_TENSOR && tensor_ints(tensor) && i < tensor->value_count; i++)
        dim_declare(analysis->scope, tensor->ints[i]);
    const struct collection *collection = tensor->kind == KIND_TENSOR ? NULL : tensor->collection;
    for (size_t i = 0; collection && collection->items && i < collection->item_count; i++)
        analysis_declare(analysis, &collection->items[i]);
}

bool analysis_require_sizes(struct analysis *analysis, const struct tensor *tensor)
{
    for (int axis = 0; axis < tensor->rank; axis++)
        if (!dim_require_at_most(analysis->scope, dim_of(0), tensor->dims[axis]))
            return rule_fail(&analysis->rule, FAULT_SIZE, "axis %d of %T is negative", axis, tensor);
    return true;
}

static size_t find_input(struct analysis *analysis, const struct tensor *inputs, size_t count, struct text name)
{
    struct suggestion suggestion = {name};
    int64_t index;
    guard_spend(analysis->arena->guard, count * (1 + name.length / 256));
    for (size_t i = 0; i < count; i++)
        if (text_equal(inputs[i].name, name))
            return i;
    if (text_to_int(name, &index) && index >= 0 && (size_t)index < count)
        return (size_t)index;
    guard_spend(analysis->arena->guard, count * suggestion_work(name));
    for (size_t i = 0; i < count; i++)
        suggestion_offer(&suggestion, inputs[i].name);
    struct text other = suggestion.best.length || !count ? suggestion.best : inputs[0].name;
    guard_refuse(analysis->arena->guard, SHAPED_UNREADABLE, "input: the model has no input named %.*s%s%.*s%s",
                 TEXT_ARGS(name), other.length ? "; did you mean " : "", TEXT_ARGS(other), other.length ? "?" : "");
}

static void apply_overrides(struct analysis *analysis, struct tensor *inputs, size_t count)
{
    for (size_t i = 0; i < analysis->options->override_count; i++) {
        const struct input_override *override = &analysis->options->overrides[i];
        struct tensor *input = &inputs[find_input(analysis, inputs, count, override->name)];
        if (input->kind != KIND_TENSOR)
            guard_refuse(analysis->arena->guard, SHAPED_UNREADABLE, "input: %.*s is not a tensor, so it has no shape",
                         TEXT_ARGS(override->name));
        *input = (struct tensor){.name = input->name,
                                 .dims = override->dims,
                                 .rank = override->rank,
                                 .dtype = override->dtype ? override->dtype : input->dtype,
                                 .fortran_order = input->fortran_order,
                                 .unresolved = true,
                                 .implied = input->implied,
                                 .keyed = input->keyed};
    }
}

bool analysis_replaces_input(const struct analysis *analysis, size_t index)
{
    const struct options *options = analysis->options;
    int64_t number;
    guard_spend(analysis->arena->guard, options->override_count / 4);
    for (size_t i = 0; i < options->override_count; i++)
        if (text_equal(options->overrides[i].name, analysis->inputs[index].name) ||
            (text_to_int(options->overrides[i].name, &number) && (size_t)number == index))
            return true;
    return false;
}

/* False if it is at fault. */
static bool resolve_input(struct analysis *analysis, struct tensor *input, size_t index)
{
    struct rule *rule = &analysis->rule;
    if (input->rank == RANK_UNKNOWN && input->kind == KIND_TENSOR)
        analysis_warn(analysis, FAULT_UNCHECKED, input->name, analysis_pointer(analysis, "inputs", input, index),
                      rule_format(rule, "the rank of %N is unknown, so what reads it is not fully checked", input));
    if (!input->unresolved)
        return true;
    struct dim_mark mark = analysis_begin_rule(analysis, input->name, text_of("input"));
    resolve(analysis, input, GENERATE_BINDABLE);
    if (analysis_end_rule(analysis, mark, analysis_require_sizes(analysis, input)))
        return true;
    analysis_report_fault(analysis, input->name, analysis_pointer(analysis, "inputs", input, index));
    *input = (struct tensor){.name = input->name, .rank = RANK_UNKNOWN, .dtype = input->dtype};
    return false;
}

void analysis_resolve_inputs(struct analysis *analysis, const struct tensor *inputs, size_t count)
{
    struct tensor *own = arena_copy(analysis->arena, inputs, count * sizeof *own);
    apply_overrides(analysis, own, count);
    for (size_t i = 0; i < count; i++)
        if (own[i].unresolved)
            analysis_declare(analysis, &own[i]);
    for (size_t i = 0; i < count; i++)
        analysis_add_value(analysis, &own[i], NULL, resolve_input(analysis, &own[i], i) ? NULL : &own[i].name);
    analysis->inputs = own;
    analysis->input_count = count;
}
