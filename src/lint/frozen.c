/* An exporter that traces a model at one size writes that size into Reshapes and masks, and still calls the axis
 * dynamic. A `reshape` written for Keras leaves out the batch. Either way the model runs, at one size only. */
#include "lint/lint.h"

/* Ops whose weights have a size for each channel, and those whose weights have one for each feature. */
static const char channel_words[] = "conv|norm|prelu";
static const char feature_words[] =
    "matmul|gemm|linear|dense|einsum|addmm|lstm|gru|rnn|attention|gridsample|nonmaxsuppression";
/* What people call such sizes. */
static const char width_words[] = "channel|feature|latent|hidden|embed|class|head|vocab|filters|units|d_model";

/* Whether the size is a number of channels or features, which the step's weights are bound to fix. Exporters often give
 * those a name, such as `num_channels`, and mean nothing by it. */
static bool is_width(const struct step *step, dim size)
{
    struct text name = step_row_name(step);
    bool has_channels = mentions(name, channel_words) || step_runs(step, "shared");
    bool is_product = mentions(name, "matmul|gemm|einsum");
    if (!has_channels && !step->parameter_count && !mentions(name, feature_words) && !step_runs(step, "mm|bmm|mv|dot"))
        return false;
    for (size_t i = 0; i < step->operands.count; i++) {
        const struct tensor *x = ranked_operand(step, i);
        for (int axis = 0; x && axis < x->rank; axis++)
            if (dim_same(x->dims[axis], size) &&
                (axis == x->rank - 1 || (has_channels && axis == 1) || (is_product && i == 1 && axis == x->rank - 2)))
                return true;
    }
    return false;
}

/* A mask or a table of positions that was traced at one length also lets a length of 1 through, which is no more use.
 * Two inputs that broadcast against each other are their author's choice. */
static bool is_baked_broadcast(const struct analysis *analysis, const struct step *step, int64_t size)
{
    for (size_t i = 0; i < step->operands.count; i++) {
        const struct tensor *x = ranked_operand(step, i);
        for (int axis = 0; x && x->id > analysis->input_count && axis < x->rank; axis++) {
            /* A bias or a mean has that axis alone. */
            if (dim_is(x->dims[axis], size) && !dim_is(tensor_element_count(analysis->scope, x), size))
                return true;
        }
    }
    return step_runs(step, "Expand");
}

static bool is_named_as_width(struct text name)
{
    struct text stem = name;
    return mentions(name, width_words) || text_drop_suffix(&stem, "_dim");
}

static bool is_assumed(const struct analysis *analysis, struct text name)
{
    const struct solution *solution = &analysis->solution;
    guard_spend(analysis->arena->guard, solution->assumptions.count ? solution->symbol_count : 0);
    for (size_t i = 0; solution->assumptions.count && i < solution->symbol_count; i++)
        if (text_equal(solution->symbols[i].name, name))
            return solution->symbols[i].min_assumed || solution->symbols[i].max_assumed;
    return solution->assumptions.count > 0;
}

/* The tree's own `reshape` takes the whole shape, where Keras's takes the part after the batch. */
static struct text hint_for(struct analysis *analysis, const struct step *step, const struct frozen_symbol *frozen,
                            int axis)
{
    const struct tensor *x = ranked_operand(step, 0), *y = step->outputs.count ? step->outputs.items[0] : NULL;
    if (step->node || !step_runs(step, "reshape") || axis || frozen->value != 1 || !x || !x->rank ||
        !tensor_has_rank(y) || !y->rank || y->rank == MAX_RANK)
        return rule_format(&analysis->rule, "take the size from the input here, or else write %L in place of %t",
                           frozen->value, frozen->name);
    dim shape[MAX_RANK] = {dim_of(-1)};
    int first = dim_is(y->dims[0], 1) && y->rank > 1;
    memcpy(shape + 1, y->dims + first, (size_t)(y->rank - first) * sizeof *shape);
    return rule_format(&analysis->rule, "the new shape must have the batch too: write %S", shape, y->rank + 1 - first);
}

struct frozen_check {
    struct analysis *analysis;
    const struct lint_source *source;
    struct names seen;
    /* Walks without `bind`, made when they are first needed: [0] is without `input=` too. */
    const struct analysis *unbound[2];
    bool has_tried[2];
    bool keeps_overrides; /* of the walk that is being made */
    struct arena *scratch;
};

static void walk_unbound(void *context)
{
    struct frozen_check *check = context;
    struct options *options = ARENA_NEW(check->scratch, struct options);
    options->overrides = check->analysis->options->overrides;
    options->override_count = check->keeps_overrides ? check->analysis->options->override_count : 0;
    check->unbound[check->keeps_overrides] = check->source->walk(check->source->model, options, check->scratch);
}

/* `bind=past=5,seq=3` leaves `total` one value, through no fault of the model's. */
static bool is_frozen_by_model(struct frozen_check *check, size_t index, int axis)
{
    const struct options *options = check->analysis->options;
    bool is_replaced = analysis_replaces_input(check->analysis, index);
    if (!options->binding_count && (is_replaced || !options->override_count))
        return true;
    if (!check->has_tried[is_replaced]) {
        check->has_tried[is_replaced] = true;
        check->keeps_overrides = is_replaced;
        check->scratch = check->scratch ? check->scratch : arena_scratch(check->analysis->arena);
        guard_attempt(check->scratch->guard, walk_unbound, check);
    }
    const struct analysis *unbound = check->unbound[is_replaced];
    struct frozen_symbol frozen;
    return unbound && index < unbound->input_count && axis < unbound->inputs[index].rank &&
           dim_frozen_symbol(unbound->scope, unbound->inputs[index].dims[axis], &frozen);
}

static void warn_of_size(struct analysis *analysis, const struct step *step, const struct frozen_symbol *frozen,
                         size_t index, int axis)
{
    const struct tensor *input = &analysis->inputs[index];
    struct text size =
        rule_format(&analysis->rule, "%t (axis %d of %N) is meant to be free", frozen->name, axis, input);
    if (!step) {
        analysis_warn(analysis, FAULT_FROZEN_SIZE, input->name, analysis_pointer(analysis, "inputs", input, index),
                      rule_format(&analysis->rule, "%t, but %t allows only %L", size, frozen->owner, frozen->value));
        return;
    }
    struct text hint = hint_for(analysis, step, frozen, axis);
    struct finding *warning = lint_warn(analysis, step, FAULT_FROZEN_SIZE, "%t, but this runs only if it is %L%s", size,
                                        frozen->value, frozen->may_be_one ? ", or 1, which broadcasts" : "");
    warning->hint = hint;
}

static void check_size(struct frozen_check *check, size_t index, int axis)
{
    struct analysis *analysis = check->analysis;
    struct frozen_symbol frozen;
    if (!dim_frozen_symbol(analysis->scope, analysis->inputs[index].dims[axis], &frozen) ||
        names_find(&check->seen, frozen.name) != NAME_ABSENT)
        return;
    *names_entry(&check->seen, frozen.name) = 0;
    /* Past the batch, a `null` may only mean that the caller does not know the size. */
    if ((axis && (frozen.is_unnamed || is_named_as_width(frozen.name))) || is_assumed(analysis, frozen.name))
        return;
    const struct step *step = analysis_find_step(analysis, frozen.owner);
    if (frozen.may_be_one && !(check->source->is_export && step && is_baked_broadcast(analysis, step, frozen.value)))
        return;
    if (!(step && is_width(step, frozen.symbol)) && is_frozen_by_model(check, index, axis))
        warn_of_size(analysis, step, &frozen, index, axis);
}

void lint_frozen_sizes(struct analysis *analysis, const struct lint_source *source)
{
    struct frozen_check check = {analysis, source, {.arena = analysis->arena}};
    for (size_t i = 0; i < analysis->input_count; i++)
        for (int axis = 0; axis < analysis->inputs[i].rank; axis++)
            if (!dim_is_number(analysis->inputs[i].dims[axis]))
                check_size(&check, i, axis);
    if (check.scratch)
        arena_release(check.scratch);
}
