/* Traces a size that clashed back to where it came in. Valid models pay nothing for this.
 *
 * Equal numbers prove nothing: 64 channels out of a convolution do not come from the 64 that go in. So at each step the
 * operands' sizes of that value are swapped for new symbols, the probes, and the rule is run again to see which one
 * comes out. */
#include "analysis/analysis.h"

enum { MOST_PROBES = 8, SPARE_STEPS = 100000 };

/* An axis of a value; or EVERY_AXIS, for its number of elements; or IN_CONTENTS, for one of the elements. */
struct site {
    const struct tensor *tensor;
    int axis;
};
enum { IN_CONTENTS = -1 };

struct tracer {
    struct analysis *analysis;
    struct dim_scope *scope;
    step_rerun *rerun;
    void *context;
    dim probes[MOST_PROBES];
    size_t steps_left; /* many errors at the end of a long chain would take quadratic time */
    uint64_t work_floor;
};

static dim size_at(const struct tracer *tracer, struct site site)
{
    return dim_current(tracer->scope, site.axis == EVERY_AXIS ? tensor_element_count(tracer->scope, site.tensor)
                                                              : site.tensor->dims[site.axis]);
}

static bool is_size(const struct tracer *tracer, dim d, dim size)
{
    return dim_same(dim_current(tracer->scope, d), size);
}

/* An operand that holds the size as an element, or with `or_axis` has it as an axis. */
static struct site find_by_value(const struct tracer *tracer, const struct step *step, dim size, bool or_axis)
{
    for (size_t i = 0; i < step->operands.count; i++) {
        const struct tensor *x = step->operands.items[i];
        for (size_t e = 0; x && x->kind == KIND_TENSOR && tensor_ints(x) && e < x->value_count; e++)
            if (is_size(tracer, x->ints[e], size))
                return (struct site){x, IN_CONTENTS};
        for (int axis = 0; x && or_axis && x->contents != CONTENTS_INTS && axis < x->rank; axis++)
            if (is_size(tracer, x->dims[axis], size))
                return (struct site){x, axis};
    }
    return (struct site){0};
}

/* Fills `operands` with probes in place of the size, and `sites` with where each probe stands. */
static size_t plant_probes(const struct tracer *tracer, const struct step *step, dim size,
                           const struct tensor **operands, struct site *sites)
{
    struct arena *arena = tracer->analysis->arena;
    size_t count = 0;
    for (size_t i = 0; i < step->operands.count; i++) {
        const struct tensor *x = operands[i] = step->operands.items[i];
        dim *dims = NULL;
        for (int axis = 0; x && x->kind == KIND_TENSOR && axis < x->rank && count < MOST_PROBES; axis++) {
            if (!is_size(tracer, x->dims[axis], size) || (i > 0 && x->rank == 1 && tensor_ints(x)))
                continue;
            if (!dims) {
                struct tensor *copy = arena_copy(arena, x, sizeof *copy);
                copy->dims = dims = arena_copy(arena, x->dims, (size_t)x->rank * sizeof *dims);
                copy->contents = CONTENTS_NONE;
                copy->value_count = 0;
                operands[i] = copy;
            }
            dims[axis] = tracer->probes[count];
            sites[count++] = (struct site){x, axis};
        }
    }
    return count;
}

static struct site find_by_probing(const struct tracer *tracer, const struct step *step, struct site here)
{
    const struct tensor **operands = ARENA_ARRAY(tracer->analysis->arena, const struct tensor *, step->operands.count);
    struct site sites[MOST_PROBES], source = {0};
    size_t count = plant_probes(tracer, step, size_at(tracer, here), operands, sites), index = 0;
    const struct tensor *outputs = count ? tracer->rerun(tracer->context, step, operands) : NULL;
    while (step->outputs.items[index]->id != here.tensor->id)
        index++;
    if (!outputs || outputs[index].rank != here.tensor->rank)
        return source;
    /* With all probes made one, a size that is handed on is that probe, even after broadcasting. */
    dim result = outputs[index].dims[here.axis], merged = result;
    for (size_t i = count; i-- > 0;) {
        if (!dim_same(dim_substitute(tracer->scope, result, tracer->probes[i], dim_of(1)), result))
            source = sites[i];
        merged = dim_substitute(tracer->scope, merged, tracer->probes[i], tracer->probes[0]);
    }
    return dim_same(merged, tracer->probes[0]) ? source : (struct site){0};
}

/* Whether the step rearranges its first operand, or hands on each of its sizes, and does not match it by chance. */
static bool keeps_element_count(const struct tracer *tracer, const struct step *step, const struct tensor *first,
                                const struct tensor *output)
{
    if (!first || first->rank == RANK_UNKNOWN ||
        !dim_same(size_at(tracer, (struct site){first, EVERY_AXIS}),
                  size_at(tracer, (struct site){output, EVERY_AXIS})))
        return false;
    if (first->rank != output->rank ||
        (first->rank && memcmp(first->dims, output->dims, (size_t)first->rank * sizeof(dim)) != 0))
        return true;
    for (int axis = 0; axis < output->rank; axis++)
        if (!find_by_probing(tracer, step, (struct site){output, axis}).tensor)
            return false;
    return true;
}

/* Where the step that made `here` took the size from. It has no tensor if the step brought the size in. */
static struct site step_back(const struct tracer *tracer, const struct step *step, struct site here, dim size)
{
    const struct tensor *first = step->operands.count ? step->operands.items[0] : NULL;
    if (here.axis == IN_CONTENTS)
        return find_by_value(tracer, step, size, true);
    if (first && first->dims == here.tensor->dims && first->rank == here.tensor->rank)
        return (struct site){first, here.axis};
    if (here.axis == EVERY_AXIS)
        return (struct site){keeps_element_count(tracer, step, first, here.tensor) ? first : NULL, EVERY_AXIS};
    struct site source = find_by_probing(tracer, step, here);
    return source.tensor ? source : find_by_value(tracer, step, size, false);
}

/* `here` has no tensor for a size of the failed step's own. */
static struct trail trace(struct tracer *tracer, const struct step *failed, struct site here)
{
    struct analysis *analysis = tracer->analysis;
    struct arena *arena = analysis->arena;
    const struct step *last = step_listed(failed);
    dim size = here.tensor ? size_at(tracer, here) : dim_unknown();
    LIST(struct text) names = {0};
    *LIST_PUSH(arena, names) = last->name;
    size_t settled = names.count;
    while (here.tensor) {
        if (!tracer->steps_left || arena->guard->work_left < tracer->work_floor)
            return (struct trail){0};
        tracer->steps_left--;
        const struct value *value = analysis_value(analysis, here.tensor);
        const struct step *step = value->producer == NO_STEP ? NULL : &analysis->steps[value->producer];
        if (!step || step_listed(step) != last)
            *LIST_PUSH(arena, names) = step ? (last = step_listed(step))->name : value->tensor->name;
        /* A literal in a shape is put down to the step that uses it. */
        settled = here.axis == IN_CONTENTS ? settled : names.count;
        guard_spend(arena->guard, step ? 1 + step->operands.count : 0);
        here = step ? step_back(tracer, step, here, size) : (struct site){0};
    }
    return (struct trail){names.items, settled};
}

/* A suspect has the id of the operand that it stands for, or else may have been handed an operand's shape. */
static const struct tensor *suspected_operand(const struct step *step, const struct suspect *suspect)
{
    const struct tensor *same_shape = NULL;
    for (size_t i = 0; i < step->operands.count; i++) {
        const struct tensor *x = step->operands.items[i];
        if (!x || x->rank != suspect->tensor.rank)
            continue;
        if (suspect->tensor.id == x->id)
            return x;
        if (!same_shape && x->rank > 0 && x->dims == suspect->shape_address)
            same_shape = x;
    }
    return same_shape;
}

static void trace_error(struct tracer *tracer, struct finding *error)
{
    struct trail *trails = ARENA_ARRAY(tracer->analysis->arena, struct trail, error->suspect_count);
    error->trails = trails;
    for (const struct suspect *suspect = error->suspects; suspect < error->suspects + error->suspect_count; suspect++) {
        struct site start = {suspected_operand(error->step, suspect), suspect->axis};
        /* A layer has sizes of its own, in its options. */
        struct trail trail = start.tensor || !error->step->node ? trace(tracer, error->step, start) : (struct trail){0};
        for (int i = 0; trail.count && i < error->trail_count; i++)
            if (text_equal(trail_origin(&trails[i]), trail_origin(&trail)))
                trail.count = 0;
        if (trail.count)
            trails[error->trail_count++] = trail;
    }
}

void analysis_trace_origins(struct analysis *analysis, step_rerun *rerun, void *context)
{
    if (!analysis->errors.count)
        return;
    struct tracer tracer = {analysis,
                            analysis->scope,
                            rerun,
                            context,
                            .steps_left = 2 * analysis->values.count + SPARE_STEPS,
                            .work_floor = analysis->arena->guard->work_left / 4 * 3};
    struct dim_flags flags = dim_save_flags(tracer.scope);
    struct forks *forks = analysis->rule.forks;
    bool was_learning = dim_set_learning(tracer.scope, false);
    analysis->rule.forks = NULL;
    analysis->step = NULL;
    for (size_t i = 0; i < MOST_PROBES; i++)
        tracer.probes[i] = dim_generate_between(tracer.scope, 1, INT64_MAX);
    for (size_t i = 0; i < analysis->errors.count; i++)
        trace_error(&tracer, &analysis->errors.items[i]);
    rule_clear_fault(&analysis->rule);
    analysis->rule.forks = forks;
    dim_set_learning(tracer.scope, was_learning);
    dim_restore_flags(tracer.scope, flags);
}
