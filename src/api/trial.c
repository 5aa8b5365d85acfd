#include "api/trial.h"

/* Reading a parsed body spends no work of its own. */
enum { BYTES_PER_READING_STEP = 8, MOST_UNCOVERED = 8 };

static const struct options *with_input(struct arena *arena, const struct options *given, const struct tensor *input)
{
    struct options *options = arena_copy(arena, given, sizeof *options);
    struct input_override *overrides = ARENA_ARRAY(arena, struct input_override, given->override_count + 1);
    options->overrides = overrides;
    options->override_count = 0;
    for (size_t i = 0; i < given->override_count; i++)
        if (!text_equal(given->overrides[i].name, input->name))
            overrides[options->override_count++] = given->overrides[i];
    overrides[options->override_count++] = (struct input_override){input->name, input->dims, input->rank, input->dtype};
    return options;
}

static const struct graph_model *with_constant(struct arena *arena, const struct graph_model *given, size_t index,
                                               const struct tensor *constant)
{
    struct graph_model *model = arena_copy(arena, given, sizeof *model);
    struct graph *graph = &model->graph;
    graph->constants = arena_copy(arena, graph->constants, graph->constant_count * sizeof *graph->constants);
    graph->constants[index] = *constant;
    return model;
}

static void walk_edited(struct trial *trial)
{
    const struct analysis *before = trial->before->analysis;
    const struct candidate *candidate = trial->candidate;
    const struct options *options = trial->before->options;
    struct shaped_model *model = &trial->after.model;
    trial->after = *trial->before;
    if (candidate->patch.count) {
        guard_spend(trial->arena->guard, model->body.length / BYTES_PER_READING_STEP);
        trial->after.body = body_patched(&trial->before->body, &candidate->patch, trial->arena);
        if (model->graph)
            model->graph = body_read_graph(&trial->after.body);
        else
            model->block = body_read_block(&trial->after.body);
    }
    if (candidate->options)
        options = candidate->options;
    else if (candidate->source && candidate->source->id <= before->input_count)
        options = with_input(trial->arena, options, &candidate->replacement);
    else if (candidate->source && model->graph)
        model->graph = with_constant(trial->arena, model->graph, (size_t)(candidate->source - before->constants),
                                     &candidate->replacement);
    trial->after.analysis = check_model(model, options, trial->arena);
}

/* An error is known by its place, since an edit may change its message and the name of its step. */
static struct text place_of(const struct finding *error)
{
    return error->field.length ? error->field : error->pointer;
}

static size_t count_inferred(const struct analysis *analysis)
{
    size_t count = 0;
    for (uint32_t i = 0; i < analysis->step_count; i++)
        count += analysis->steps[i].status == STEP_OK;
    return count;
}

static bool was_skipped(const struct analysis *before, const struct finding *error)
{
    guard_spend(before->arena->guard, before->step_count / 8);
    const struct step *step = analysis_find_step(before, error->node);
    return error->step && (!step || step->status == STEP_SKIPPED);
}

/* A word that does not exist keeps the rest of its step from being checked. Once it is respelt, the step may have other
 * faults, but it must take its inputs: else the word meant something else. */
static bool was_unread(const struct trial *trial, const struct finding *error)
{
    const struct need *need = trial->error->needs;
    if (error->code == trial->error->code && text_equal(error->field, trial->error->field))
        return false;
    /* These too are found before the inputs are looked at, and their cures do not change what the step is. */
    if (need && (need->kind == NEED_KNOWN_OPTION || need->kind == NEED_ONE_INPUT))
        return true;
    return trial->candidate->cost < COST_KEEPS_NUMBERS && error->code != FAULT_RANK && error->code != FAULT_DTYPE &&
           error->code != FAULT_ARITY && error->code != FAULT_CYCLE;
}

static enum verdict judge(struct trial *trial)
{
    const struct analysis *before = trial->before->analysis, *after = trial->after.analysis;
    const struct patch *patch = &trial->candidate->patch;
    struct names known = {.arena = trial->arena}; /* how many of the other errors are at each place */
    size_t new_count = 0;
    bool must_advance = false;
    guard_spend(trial->arena->guard, 4 * (before->errors.count + after->errors.count));
    for (size_t i = 0; after->errors.count && i < before->errors.count; i++) {
        uint32_t *count = names_entry(&known, patch_follow(patch, place_of(&before->errors.items[i]), trial->arena));
        *count = (*count == NAME_ABSENT ? 0 : *count) + (&before->errors.items[i] != trial->error);
    }
    struct text own_step = patch_follow(patch, trial->error->pointer, trial->arena);
    for (struct finding *error = after->errors.items; error && error < after->errors.items + after->errors.count;
         error++) {
        uint32_t *count = names_entry(&known, place_of(error));
        if (*count && *count != NAME_ABSENT) {
            --*count;
            continue;
        }
        bool is_own = text_equal(error->pointer, own_step);
        if (new_count == MOST_UNCOVERED || !(is_own ? was_unread(trial, error) : was_skipped(before, error)))
            return TRIAL_FAILS;
        must_advance |= !is_own;
        trial->uncovered = new_count++ ? NULL : error;
    }
    if (!new_count)
        return TRIAL_CURES;
    return !must_advance || count_inferred(after) > count_inferred(before) ? TRIAL_UNCOVERS : TRIAL_FAILS;
}

static void walk_and_judge(void *trial)
{
    walk_edited(trial);
    ((struct trial *)trial)->verdict = judge(trial);
}

bool run_trial(struct trial *trial)
{
    trial->verdict = TRIAL_FAILS;
    return !guard_attempt(trial->arena->guard, walk_and_judge, trial);
}
