/* Records errors and warnings, each with its place in the request. */
#include <stdlib.h>

#include "analysis/analysis.h"

enum { FINDING_WORK = 20 };

struct text analysis_pointer(struct analysis *analysis, const char *field, const struct tensor *tensor, size_t index)
{
    struct buffer pointer = {.arena = analysis->arena};
    if (tensor->implied)
        return text_of("");
    buffer_printf(&pointer, "/%s/", field);
    if (tensor->keyed)
        buffer_add_pointer_key(&pointer, tensor->name);
    else
        buffer_add_int(&pointer, (int64_t)index);
    return buffer_text(&pointer);
}

static void add_location(struct buffer *pointer, const struct step *step)
{
    if (step->parent)
        add_location(pointer, step->parent);
    if (!step->location.field)
        return;
    buffer_add_char(pointer, '/');
    buffer_add_string(pointer, step->location.field);
    if (step->location.index != NO_INDEX) {
        buffer_add_char(pointer, '/');
        buffer_add_int(pointer, step->location.index);
    }
}

struct text analysis_step_pointer(const struct analysis *analysis, const struct step *step)
{
    struct buffer pointer = {.arena = analysis->arena};
    add_location(&pointer, step_listed(step));
    guard_spend(analysis->arena->guard, FINDING_WORK + pointer.length / 4);
    return buffer_text(&pointer);
}

static struct finding take_fault(struct analysis *analysis, const struct step *step, struct text node,
                                 struct text pointer)
{
    const struct fault *fault = &analysis->rule.fault;
    if (fault->inner_pointer.length)
        pointer = rule_format(&analysis->rule, "%t%t", pointer, fault->inner_pointer);
    struct finding finding = {fault->code, node, pointer, fault->message, fault->hint, step};
    finding.needs = fault->needs;
    finding.hint_is_note = fault->hint_is_note;
    if (fault->field.length)
        finding.field = rule_format(&analysis->rule, "%t%t", pointer, fault->field);
    finding.suspect_count = step ? fault->suspect_count : 0;
    finding.suspects =
        arena_copy(analysis->arena, fault->suspects, (size_t)finding.suspect_count * sizeof *fault->suspects);
    rule_clear_fault(&analysis->rule);
    return finding;
}

static struct finding take_step_fault(struct analysis *analysis, const struct step *step)
{
    return take_fault(analysis, step, step_listed(step)->name, analysis_step_pointer(analysis, step));
}

void analysis_report_fault(struct analysis *analysis, struct text node, struct text pointer)
{
    struct finding error = take_fault(analysis, NULL, node, pointer);
    *LIST_PUSH(analysis->arena, analysis->errors) = error;
}

void analysis_fail_step(struct analysis *analysis, struct step *step)
{
    struct finding error = take_step_fault(analysis, step);
    *LIST_PUSH(analysis->arena, analysis->errors) = error;
    step->status = STEP_ERROR;
    step->parameter_count = 0;
}

void analysis_warn_of_fault(struct analysis *analysis, const struct step *step)
{
    struct finding warning = take_step_fault(analysis, step);
    *LIST_PUSH(analysis->arena, analysis->warnings) = warning;
}

void analysis_warn(struct analysis *analysis, enum fault_code code, struct text node, struct text pointer,
                   struct text message)
{
    *LIST_PUSH(analysis->arena, analysis->warnings) = (struct finding){code, node, pointer, message};
    analysis->has_unchecked |= code == FAULT_UNCHECKED;
}

void analysis_warn_here(struct analysis *analysis, enum fault_code code, struct text message)
{
    struct step *step = analysis->step;
    unsigned bit = warning_bit(code);
    if (!step || step->warned & bit)
        return;
    step->warned |= bit;
    analysis_warn(analysis, code, step_listed(step)->name, analysis_step_pointer(analysis, step), message);
    analysis->warnings.items[analysis->warnings.count - 1].step = step;
}

static int compare_findings(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    const struct step *first = step_listed(a->step), *second = step_listed(b->step);
    return first == second ? (int)a->code - (int)b->code : first < second ? -1 : 1;
}

/* Those of inputs and constants have no step, and stay at the front. */
static void sort_findings(struct finding *findings, size_t count)
{
    size_t first = count;
    while (first && findings[first - 1].step)
        first--;
    if (first < count)
        qsort(findings + first, count - first, sizeof *findings, compare_findings);
}

void analysis_sort_findings(struct analysis *analysis)
{
    sort_findings(analysis->errors.items, analysis->errors.count);
    sort_findings(analysis->warnings.items, analysis->warnings.count);
}
