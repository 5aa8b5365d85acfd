#include "analysis/analysis.h"

#include "dim/symbols.h"

struct analysis *analysis_new(struct arena *arena, const struct options *options)
{
    struct dim_scope *scope = dim_scope_new(arena);
    struct analysis *analysis = ARENA_ARRAY(arena, struct analysis, 1);
    *analysis = (struct analysis){
        arena, scope, options, {.arena = arena, .scope = scope, .counts_flops = options->cost || options->depth}};
    analysis->step_index = arena_copy(arena, &(struct names){.arena = arena}, sizeof(struct names));
    *LIST_PUSH(arena, analysis->values) = (struct value){.producer = NO_STEP};
    for (size_t i = 0; i < options->binding_count; i++)
        dim_bind(scope, options->bindings[i]);
    return analysis;
}

struct dim_mark analysis_begin_rule(struct analysis *analysis, struct text owner, struct text op)
{
    analysis->step = NULL;
    analysis->rule.op = op;
    analysis->rule.flops = dim_of(0);
    analysis->rule.window = (struct image_reading){0};
    dim_set_owner(analysis->scope, owner);
    dim_take_overflow(analysis->scope);
    return dim_mark(analysis->scope);
}

struct dim_mark analysis_begin_step(struct analysis *analysis, struct step *step)
{
    struct dim_mark mark = analysis_begin_rule(analysis, step_listed(step)->name, step->op);
    analysis->step = step;
    return mark;
}

bool analysis_check_overflow(struct analysis *analysis, bool succeeded)
{
    if (!dim_take_overflow(analysis->scope))
        return succeeded;
    /* An overflow leaves an unknown size, which may be what the rule then complained of. */
    if (succeeded || analysis->rule.fault.code == FAULT_SIZE || analysis->rule.fault.code == FAULT_DIM)
        rule_record_fault(&analysis->rule, FAULT_SIZE, "a size overflows int64, or divides by 0");
    return false;
}

bool analysis_end_rule(struct analysis *analysis, struct dim_mark mark, bool succeeded)
{
    succeeded = analysis_check_overflow(analysis, succeeded);
    if (!succeeded)
        dim_rollback(analysis->scope, mark);
    else if (analysis->rule.window.spatial_rank && analysis->step)
        analysis->step->window = analysis->rule.window;
    return succeeded;
}

const struct text *analysis_read_values(struct analysis *analysis, struct step *step, struct tensor_list operands)
{
    const struct text *cause = NULL;
    uint32_t index = analysis_step_index(analysis, step);
    step->operands = operands;
    for (size_t i = 0; i < operands.count; i++) {
        if (!operands.items[i])
            continue;
        struct value *value = analysis_value(analysis, operands.items[i]);
        value->last_use = index;
        cause = cause ? cause : value->caused_by;
    }
    return cause;
}

const struct step *analysis_find_step(const struct analysis *analysis, struct text name)
{
    /* Most replies have a few constraints, for which a search is cheaper than a table. */
    enum { FEW_CONSTRAINTS = 16 };
    if (analysis->solution.constraints.count + analysis->solution.assumptions.count <= FEW_CONSTRAINTS) {
        for (uint32_t i = 0; i < analysis->step_count; i++)
            if (text_equal(analysis->steps[i].name, name))
                return &analysis->steps[i];
        return NULL;
    }
    for (uint32_t i = analysis->step_index->count ? 0 : analysis->step_count; i-- > 0;)
        *names_entry(analysis->step_index, analysis->steps[i].name) = i;
    uint32_t index = names_find(analysis->step_index, name);
    return index == NAME_ABSENT ? NULL : &analysis->steps[index];
}

/* The constraints together leave no sizes, which is put down to the step or the input that owns the last of them. */
static void fail_owner(struct analysis *analysis, struct text owner)
{
    struct text pointer = text_of("");
    analysis->rule.op = text_of("");
    rule_record_fault(&analysis->rule, FAULT_UNSATISFIABLE, "no sizes meet all the constraints together");
    const struct step *step = analysis_find_step(analysis, owner);
    if (step && step->status == STEP_OK) {
        analysis_fail_step(analysis, &analysis->steps[analysis_step_index(analysis, step)]);
        return;
    }
    for (size_t i = 0; i < analysis->input_count && !pointer.length; i++)
        if (text_equal(analysis->inputs[i].name, owner))
            pointer = analysis_pointer(analysis, "inputs", &analysis->inputs[i], i);
    analysis_report_fault(analysis, owner, pointer);
}

void analysis_solve(struct analysis *analysis)
{
    analysis->solution = dim_solve(analysis->scope);
    if (analysis->solution.unsatisfiable)
        fail_owner(analysis, analysis->solution.unsatisfiable_node);
    if (dim_gave_up(analysis->scope))
        analysis_warn(
            analysis, FAULT_UNCHECKED, text_of(""), text_of(""),
            text_of("an expression grew too large to keep, so a size is left open and constraints may be missing"));
}
