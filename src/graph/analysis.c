#include "graph/analysis.h"

#include "dim/symbols.h"

void analysis_init(struct analysis *analysis, struct arena *arena, const struct options *options)
{
    struct dim_scope *scope = dim_scope_new(arena);
    *analysis =
        (struct analysis){arena, scope, options, {.arena = arena, .scope = scope, .counts_flops = options->cost}};
    for (size_t i = 0; i < options->binding_count; i++)
        dim_bind(scope, options->bindings[i].name, options->bindings[i].value);
}

struct dim_mark analysis_begin_rule(struct analysis *analysis, struct text owner, struct text op)
{
    analysis->rule.op = op;
    analysis->rule.flops = dim_of(0);
    dim_set_owner(analysis->scope, owner);
    dim_take_overflow(analysis->scope);
    return dim_mark(analysis->scope);
}

bool analysis_check_overflow(struct analysis *analysis, bool succeeded)
{
    if (!dim_take_overflow(analysis->scope))
        return succeeded;
    /* Another fault may only be the echo of the unknown size that the overflow left. */
    if (succeeded || analysis->rule.fault.code == FAULT_SIZE || analysis->rule.fault.code == FAULT_DIM)
        rule_record_fault(&analysis->rule, FAULT_SIZE, "a size overflows int64, or divides by 0");
    return false;
}

bool analysis_end_rule(struct analysis *analysis, struct dim_mark mark, bool succeeded)
{
    succeeded = analysis_check_overflow(analysis, succeeded);
    if (!succeeded)
        dim_rollback(analysis->scope, mark);
    return succeeded;
}

struct text analysis_pointer(struct analysis *analysis, const char *field, const struct tensor *tensor, size_t index)
{
    struct buffer pointer = {.arena = analysis->arena};
    buffer_printf(&pointer, "/%s/", field);
    if (tensor->keyed)
        buffer_add_pointer_key(&pointer, tensor->name);
    else
        buffer_add_int(&pointer, (int64_t)index);
    return buffer_text(&pointer);
}

struct finding *analysis_report_fault(struct analysis *analysis, struct text node, struct text pointer)
{
    const struct fault *fault = &analysis->rule.fault;
    if (fault->inner_pointer.length)
        pointer = rule_format(&analysis->rule, "%t%t", pointer, fault->inner_pointer);
    struct finding *error = LIST_PUSH(analysis->arena, analysis->errors);
    *error = (struct finding){fault->code, node, pointer, fault->message, fault->hint};
    rule_clear_fault(&analysis->rule);
    return error;
}

struct finding *analysis_warn(struct analysis *analysis, enum fault_code code, struct text node, struct text pointer,
                              struct text message)
{
    struct finding *warning = LIST_PUSH(analysis->arena, analysis->warnings);
    *warning = (struct finding){code, node, pointer, message};
    analysis->has_unchecked |= code == FAULT_UNCHECKED;
    return warning;
}
