#include "lint/lint.h"

#include <strings.h>

#include "block/model.h"

struct text step_row_name(const struct step *step)
{
    if (!step->node)
        return step->block->type ? text_of(step->block->type->name) : step->op;
    struct text name =
        step->node->binding && step->node->binding->def ? text_of(step->node->binding->def->name) : step->op;
    text_drop_prefix(&name, "nn.functional.");
    text_drop_prefix(&name, "Tensor.");
    return name;
}

bool step_runs(const struct step *step, const char *names)
{
    return choice_index(names, step_row_name(step)) >= 0;
}

bool mentions(struct text text, const char *words)
{
    for (struct text rest = text_of(words); rest.length;) {
        struct text word = text_split(&rest, '|');
        for (size_t at = 0; at + word.length <= text.length; at++)
            if (strncasecmp(text.bytes + at, word.bytes, word.length) == 0)
                return true;
    }
    return false;
}

const struct step *maker_of(const struct analysis *analysis, const struct tensor *value)
{
    uint32_t index = analysis_value(analysis, value)->producer;
    return index == NO_STEP ? NULL : &analysis->steps[index];
}

bool have_same_shape(struct dim_scope *scope, const struct tensor *a, const struct tensor *b)
{
    bool is_same = a->rank == b->rank;
    for (int axis = 0; is_same && a->dims != b->dims && axis < a->rank; axis++)
        is_same = dim_equal(scope, a->dims[axis], b->dims[axis]) == YES;
    return is_same;
}

struct finding *lint_warn(struct analysis *analysis, const struct step *step, enum fault_code code, const char *format,
                          ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct text message = rule_vformat(&analysis->rule, step->op, format, &arguments);
    va_end(arguments);
    analysis_warn(analysis, code, step_listed(step)->name, analysis_step_pointer(analysis, step), message);
    struct finding *warning = &analysis->warnings.items[analysis->warnings.count - 1];
    warning->step = step;
    return warning;
}

void lint_analysis(struct analysis *analysis, const struct lint_source *source)
{
    lint_losses(analysis);
    lint_layouts(analysis);
    lint_frozen_sizes(analysis, source);
}
