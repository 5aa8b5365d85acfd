/* The accessors of a result. Each list is copied into the public structs when it is first asked for. */
#include "api/result.h"
#include "base/names.h"
#include "memory/estimate.h"

enum list {
    THE_INPUTS,
    THE_OUTPUTS,
    THE_STEPS,
    THE_ERRORS,
    THE_WARNINGS,
    THE_CONSTRAINTS,
    THE_ASSUMPTIONS,
    THE_SYMBOLS,
    THE_MEMORY, /* of one item, or none */
    LIST_COUNT
};

struct views {
    const union item *lists[LIST_COUNT];
    struct names tensor_index;
    LIST(const struct shaped_tensor *) tensors;
};

static const char *string_of(struct analysis *analysis, struct text text)
{
    guard_spend(analysis->arena->guard, 1 + text.length / 32);
    char *string = arena_zeroed(analysis->arena, text.length + 1);
    return text.length ? memcpy(string, text.bytes, text.length) : string;
}

static struct shaped_dim view_dim(struct analysis *analysis, dim size)
{
    struct shaped_dim view = {SHAPED_NO_SIZE};
    struct buffer text = {.arena = analysis->arena};
    if (!dim_known(analysis->scope, size, &view.size))
        view.size = SHAPED_NO_SIZE;
    dim_print(analysis->scope, dim_current(analysis->scope, size), &text);
    view.text = string_of(analysis, buffer_text(&text));
    return view;
}

static struct shaped_tensor view_tensor(struct analysis *analysis, const struct tensor *tensor, struct text name)
{
    struct shaped_dim *dims = ARENA_ARRAY(analysis->arena, struct shaped_dim, tensor->rank > 0 ? tensor->rank : 0);
    for (int axis = 0; axis < tensor->rank; axis++)
        dims[axis] = view_dim(analysis, tensor->dims[axis]);
    return (struct shaped_tensor){string_of(analysis, name), tensor->dtype ? dtype_name(tensor->dtype) : NULL,
                                  tensor->rank, dims, tensor->kind != KIND_TENSOR};
}

static struct shaped_step view_step(struct analysis *analysis, const struct step *step)
{
    size_t count = step->status == STEP_OK ? step->outputs.count : 0;
    struct shaped_tensor *tensors = ARENA_ARRAY(analysis->arena, struct shaped_tensor, count + step->parameter_count);
    for (size_t i = 0; i < count; i++) {
        const struct tensor *output = step->outputs.items[i];
        tensors[i] = view_tensor(
            analysis, output, analysis->is_tree ? rule_format(&analysis->rule, "%t#%z", step->name, i) : output->name);
    }
    for (uint32_t i = 0; i < step->parameter_count; i++) {
        struct tensor parameter = parameter_tensor(&step->parameters[i]);
        tensors[count + i] = view_tensor(analysis, &parameter, parameter.name);
    }
    struct provenance provenance = step_provenance(analysis->arena, step);
    return (struct shaped_step){string_of(analysis, step->name),
                                string_of(analysis, step->op),
                                step->status == STEP_OK ? NULL : string_of(analysis, *step_culprit(step)),
                                tensors,
                                tensors + count,
                                count,
                                step->parameter_count,
                                string_of(analysis, provenance.source),
                                string_of(analysis, provenance.scope)};
}

static struct shaped_finding view_finding(struct analysis *analysis, const struct finding *finding)
{
    const char **origins = ARENA_ARRAY(analysis->arena, const char *, finding->trail_count);
    for (int i = 0; i < finding->trail_count; i++)
        origins[i] = string_of(analysis, trail_origin(&finding->trails[i]));
    struct shaped_binding *sizes = ARENA_ARRAY(analysis->arena, struct shaped_binding, finding->counterexample_count);
    for (size_t i = 0; i < finding->counterexample_count; i++)
        sizes[i] = (struct shaped_binding){string_of(analysis, finding->counterexample[i].name),
                                           finding->counterexample[i].value};
    struct provenance provenance = step_provenance(analysis->arena, finding->step);
    return (struct shaped_finding){fault_code_name(finding->code),
                                   string_of(analysis, finding->node),
                                   string_of(analysis, finding->pointer),
                                   string_of(analysis, finding->message),
                                   finding->hint.length ? string_of(analysis, finding->hint) : NULL,
                                   origins,
                                   (size_t)finding->trail_count,
                                   string_of(analysis, provenance.source),
                                   string_of(analysis, provenance.scope),
                                   sizes,
                                   finding->counterexample_count,
                                   finding->fix.length ? string_of(analysis, finding->fix) : NULL};
}

static struct shaped_constraint view_constraint(struct analysis *analysis, const struct solved_constraint *constraint)
{
    return (struct shaped_constraint){string_of(analysis, constraint->node), string_of(analysis, constraint->expr)};
}

static struct shaped_symbol view_symbol(struct analysis *analysis, const struct solved_symbol *symbol)
{
    const char **ties = ARENA_ARRAY(analysis->arena, const char *, symbol->tie_count);
    for (size_t i = 0; i < symbol->tie_count; i++)
        ties[i] = string_of(analysis, symbol->ties[i]);
    return (struct shaped_symbol){string_of(analysis, symbol->name),
                                  symbol->min,
                                  symbol->max,
                                  symbol->multiple_of,
                                  symbol->min_assumed,
                                  symbol->max_assumed,
                                  symbol->multiple_assumed,
                                  ties,
                                  symbol->tie_count};
}

static struct shaped_dim view_figure(struct analysis *analysis, struct memory_figure figure)
{
    if (figure.formula.length)
        return (struct shaped_dim){SHAPED_NO_SIZE, string_of(analysis, figure.formula)};
    return view_dim(analysis, analysis->memory->reason.length ? dim_unknown() : figure.bytes);
}

static const struct shaped_memory *view_memory(struct analysis *analysis)
{
    const struct memory_estimate *memory = analysis->memory;
    struct shaped_memory *view = ARENA_NEW(analysis->arena, struct shaped_memory);
    struct shaped_dim *const parts[PART_COUNT] = {&view->parameters, &view->gradients,   &view->optimizer,
                                                  &view->inputs,     &view->activations, &view->temporaries};
    view->peak = view_figure(analysis, memory->peak);
    for (int part = 0; part < PART_COUNT; part++)
        *parts[part] = view_figure(analysis, memory->parts[part]);
    if (memory->reason.length)
        view->reason = string_of(analysis, memory->reason);
    else
        view->phase = memory_phase_name(memory->phase);
    view->node = memory->step ? string_of(analysis, memory->step->name) : NULL;
    return view;
}

union item {
    struct shaped_tensor tensor;
    struct shaped_step step;
    struct shaped_finding finding;
    struct shaped_constraint constraint;
    struct shaped_symbol symbol;
    const struct shaped_memory *memory;
};

static size_t list_length(const struct analysis *analysis, enum list list)
{
    const struct solution *solution = &analysis->solution;
    const size_t lengths[LIST_COUNT] = {
        analysis->input_count,       analysis->outputs.count,  analysis->step_count,
        analysis->errors.count,      analysis->warnings.count, solution->constraints.count,
        solution->assumptions.count, solution->symbol_count,   analysis->memory != NULL};
    return lengths[list];
}

static union item view_item(struct analysis *analysis, enum list list, size_t index)
{
    const struct solution *solution = &analysis->solution;
    const struct tensor *tensor;
    switch (list) {
    case THE_INPUTS:
    case THE_OUTPUTS:
        tensor = list == THE_INPUTS ? &analysis->inputs[index] : analysis->outputs.items[index];
        return (union item){.tensor = view_tensor(analysis, tensor, tensor->name)};
    case THE_STEPS:
        return (union item){.step = view_step(analysis, &analysis->steps[index])};
    case THE_ERRORS:
        return (union item){.finding = view_finding(analysis, &analysis->errors.items[index])};
    case THE_WARNINGS:
        return (union item){.finding = view_finding(analysis, &analysis->warnings.items[index])};
    case THE_CONSTRAINTS:
        return (union item){.constraint = view_constraint(analysis, &solution->constraints.items[index])};
    case THE_ASSUMPTIONS:
        return (union item){.constraint = view_constraint(analysis, &solution->assumptions.items[index])};
    case THE_MEMORY:
        return (union item){.memory = view_memory(analysis)};
    default:
        return (union item){.symbol = view_symbol(analysis, &solution->symbols[index])};
    }
}

static const union item *view_list(struct shaped_result *result, enum list list)
{
    struct analysis *analysis = result->analysis;
    if (!result->views)
        result->views = ARENA_NEW(analysis->arena, struct views);
    if (!result->views->lists[list]) {
        size_t count = list_length(analysis, list);
        union item *items = ARENA_ARRAY(analysis->arena, union item, count);
        for (size_t i = 0; i < count; i++)
            items[i] = view_item(analysis, list, i);
        result->views->lists[list] = items;
    }
    return result->views->lists[list];
}

struct query {
    enum list list;
    size_t index;
    const char *name;
    const void *found;
};

static void find_item(struct shaped_result *result, void *context)
{
    struct query *query = context;
    if (query->index < list_length(result->analysis, query->list))
        query->found = &view_list(result, query->list)[query->index];
}

static const void *item_at(struct shaped_result *result, enum list list, size_t index)
{
    struct query query = {list, index};
    result_run(result, find_item, &query);
    return query.found;
}

static void index_tensor(struct views *views, const char *name, const struct shaped_tensor *tensor)
{
    *names_entry(&views->tensor_index, text_of(name)) = (uint32_t)views->tensors.count;
    *LIST_PUSH(views->tensor_index.arena, views->tensors) = tensor;
}

static void find_tensor(struct shaped_result *result, void *context)
{
    struct query *query = context;
    const struct analysis *analysis = result->analysis;
    const union item *inputs = view_list(result, THE_INPUTS), *steps = view_list(result, THE_STEPS);
    struct views *views = result->views;
    if (!views->tensor_index.arena) {
        views->tensor_index.arena = analysis->arena;
        for (size_t i = 0; i < analysis->input_count; i++)
            index_tensor(views, inputs[i].tensor.name, &inputs[i].tensor);
        for (size_t s = 0; s < analysis->step_count; s++) {
            const struct shaped_step *step = &steps[s].step;
            for (size_t i = 0; i < step->output_count; i++)
                index_tensor(views, step->outputs[i].name, &step->outputs[i]);
            if (analysis->is_tree && step->output_count)
                index_tensor(views, step->name, step->outputs);
        }
    }
    uint32_t index = names_find(&views->tensor_index, text_of(query->name));
    query->found = index == NAME_ABSENT ? NULL : views->tensors.items[index];
}

const struct shaped_tensor *shaped_result_tensor(struct shaped_result *result, const char *name)
{
    struct query query = {.name = name};
    result_run(result, find_tensor, &query);
    return query.found;
}

const struct shaped_tensor *shaped_result_input(struct shaped_result *result, size_t index)
{
    return item_at(result, THE_INPUTS, index);
}

const struct shaped_tensor *shaped_result_output(struct shaped_result *result, size_t index)
{
    return item_at(result, THE_OUTPUTS, index);
}

const struct shaped_step *shaped_result_step(struct shaped_result *result, size_t index)
{
    return item_at(result, THE_STEPS, index);
}

const struct shaped_finding *shaped_result_error(struct shaped_result *result, size_t index)
{
    return item_at(result, THE_ERRORS, index);
}

const struct shaped_finding *shaped_result_warning(struct shaped_result *result, size_t index)
{
    return item_at(result, THE_WARNINGS, index);
}

const struct shaped_constraint *shaped_result_constraint(struct shaped_result *result, size_t index)
{
    return item_at(result, THE_CONSTRAINTS, index);
}

const struct shaped_constraint *shaped_result_assumption(struct shaped_result *result, size_t index)
{
    return item_at(result, THE_ASSUMPTIONS, index);
}

const struct shaped_symbol *shaped_result_symbol(struct shaped_result *result, size_t index)
{
    return item_at(result, THE_SYMBOLS, index);
}

const struct shaped_memory *shaped_result_memory(struct shaped_result *result)
{
    const union item *item = item_at(result, THE_MEMORY, 0);
    return item ? item->memory : NULL;
}
