/* Finds the edit that cures each error. advice/ proposes candidates, and this is the one place that chooses among them:
 * it tries them, the cheapest first, and keeps the best that works. Valid models pay nothing for this. */
#include "api/nearest.h"
#include "read/keras/archive.h"
#include "read/sniff.h"

enum {
    /* The whole search may take SPARE_WORK. Past that, as in a large model, it goes on to a further error only within
     * the first FREE_ERRORS errors and trials, and ends after FREE_TRIALS trials. */
    SPARE_WORK = 600000,
    FREE_ERRORS = 3,
    FREE_TRIALS = 12,
    MOST_TRIALS_PER_ERROR = 48,
    BYTES_PER_PARSING_STEP = 3,
    /* How many errors that hide behind one another a fix may cure. */
    MOST_CHAINED = 4,
};

/* What is added to the cost of a cure that leaves the model less free, or less checked, than it was. */
enum { COST_OF_CONSTRAINT = 30, MOST_COUNTED_CONSTRAINTS = 2, COST_OF_PINNED_SIZE = 350, COST_OF_UNCHECKED = 350 };
/* What is added for an edit that uncovers a further error: so it loses to any cure but a guess. */
enum { COST_OF_UNCOVERING = COST_GUESS - COST_NEAR_INPUT };

struct fix_search {
    struct draft posted;
    bool gives_patches; /* the body is JSON text */
    struct arena *scratch;
    uint64_t work_at_start;
    size_t trials;
    bool is_spent;
};

/* The best that has been found for one error. Its texts are in the arena of that error's candidates. */
struct remedy {
    int cost;
    struct text hint;
    struct buffer edits; /* a JSON list without its end */
    bool is_cure;        /* else another error follows, and only the hint is offered */
    bool is_hint_only;
};

static uint64_t work_spent(const struct fix_search *search)
{
    const struct guard *guard = search->scratch->guard;
    return search->work_at_start - guard->work_left + guard->attempted_work;
}

static bool may_go_on(struct fix_search *search)
{
    search->is_spent |= search->trials >= FREE_TRIALS && work_spent(search) > SPARE_WORK;
    return !search->is_spent;
}

static size_t count_pinned(const struct solution *solution)
{
    size_t count = 0;
    for (size_t i = 0; i < solution->symbol_count; i++)
        count += solution->symbols[i].min == solution->symbols[i].max;
    return count;
}

static int cost_of_side_effects(const struct analysis *before, const struct analysis *after)
{
    size_t had = before->solution.constraints.count, has = after->solution.constraints.count;
    size_t added = has < had ? 0 : has - had;
    return (int)(added < MOST_COUNTED_CONSTRAINTS ? added : MOST_COUNTED_CONSTRAINTS) * COST_OF_CONSTRAINT +
           (count_pinned(&after->solution) > count_pinned(&before->solution)) * COST_OF_PINNED_SIZE +
           (after->has_unchecked && !before->has_unchecked) * COST_OF_UNCHECKED;
}

/* The cheapest that is left, and of those the first that was proposed; or NULL. */
static struct candidate *next_candidate(const struct advice *advice)
{
    struct candidate *best = NULL;
    guard_spend(advice->arena->guard, advice->candidates.count / 4);
    for (size_t i = 0; i < advice->candidates.count; i++) {
        struct candidate *candidate = advice->candidates.items[i];
        bool can_apply = candidate->patch.count ? !advice->is_onnx_file : candidate->source != NULL;
        if (can_apply && !candidate->is_tried && !candidate->is_withdrawn && (!best || candidate->cost < best->cost))
            best = candidate;
    }
    return best;
}

/* The search for one error. */
struct error_search {
    struct fix_search *search;
    const struct draft *draft;
    int depth; /* how many edits the draft has had */
    struct advice advice;
    struct remedy best; /* it has no hint until there is one */
    size_t trials;
};

static struct error_search search_error(struct fix_search *search, const struct draft *draft,
                                        const struct finding *error, struct arena *arena, int depth);

/* An error that the first one was hiding would leave as many errors as before, so the fix takes its cure in too. */
static void add_next_cure(const struct error_search *own, const struct trial *trial, struct remedy *remedy)
{
    if (!trial->uncovered || own->depth + 1 == MOST_CHAINED)
        return;
    struct remedy next = search_error(own->search, &trial->after, trial->uncovered, trial->arena, own->depth + 1).best;
    if (!next.is_cure || next.is_hint_only)
        return;
    struct rule rule = own->advice.rule;
    struct text hint = remedy->hint;
    remedy->hint = rule_format(&rule, "%t%s then, at %t: %t", hint, hint.bytes[hint.length - 1] == '?' ? "" : ";",
                               trial->uncovered->node, next.hint);
    buffer_add_char(&remedy->edits, ',');
    buffer_add(&remedy->edits, (struct text){next.edits.bytes + 1, next.edits.length - 1});
    remedy->is_cure = true;
}

static void consider(struct error_search *own, const struct trial *trial)
{
    const struct candidate *candidate = trial->candidate;
    bool is_cure = trial->verdict == TRIAL_CURES;
    /* Where an edit changes what a layer computes, an error further on may be its own doing. */
    if (!is_cure && candidate->cost >= COST_NEAR_INPUT)
        return;
    int cost = candidate->cost + cost_of_side_effects(own->draft->analysis, trial->after.analysis) +
               (is_cure ? 0 : COST_OF_UNCOVERING);
    if (own->best.hint.length && cost >= own->best.cost)
        return;
    struct remedy remedy = {cost, candidate->hint, {.arena = own->advice.arena}, is_cure, candidate->is_hint_only};
    buffer_add_char(&remedy.edits, '[');
    write_edits(&remedy.edits, &candidate->patch);
    if (!is_cure && !candidate->is_hint_only)
        add_next_cure(own, trial, &remedy);
    if (remedy.is_cure || !candidate->may_cause_errors)
        own->best = remedy;
}

/* Tries the candidates that cost less than `limit`, while one of them could still be the best. */
static void try_candidates(struct error_search *own, int limit)
{
    for (struct candidate *candidate; (candidate = next_candidate(&own->advice));) {
        if (candidate->cost >= limit || (own->best.hint.length && candidate->cost >= own->best.cost) ||
            own->trials == MOST_TRIALS_PER_ERROR || !may_go_on(own->search))
            return;
        struct trial trial = {own->draft, own->advice.error, candidate, arena_scratch(own->advice.arena)};
        candidate->is_tried = true;
        own->search->trials++;
        own->search->is_spent |= !run_trial(&trial);
        own->trials += !own->search->is_spent;
        if (trial.verdict != TRIAL_FAILS)
            consider(own, &trial);
        arena_release(trial.arena);
    }
}

static struct error_search search_error(struct fix_search *search, const struct draft *draft,
                                        const struct finding *error, struct arena *arena, int depth)
{
    struct analysis *analysis = draft->analysis;
    struct error_search own = {search, draft, depth};
    own.advice = (struct advice){analysis,
                                 error,
                                 draft->model.graph && draft->model.graph->is_onnx_file,
                                 draft->body,
                                 spot_at(&draft->body, error->pointer),
                                 {.arena = arena, .scope = analysis->scope},
                                 arena,
                                 analysis->scope};
    propose_candidates(&own.advice);
    try_candidates(&own, COST_NEAR_INPUT);
    /* Candidates that take walks of their own to find belong here, where the cheaper ones have had their turn. */
    if (!depth && (!own.best.hint.length || own.best.cost > COST_NEAR_INPUT) && may_go_on(search))
        propose_nearest_inputs(&own.advice, draft);
    if (!depth)
        try_candidates(&own, INT32_MAX);
    return own;
}

static struct text keep(struct arena *arena, struct text text)
{
    return (struct text){arena_copy(arena, text.bytes, text.length), text.length};
}

static void fix_error(struct fix_search *search, struct finding *error)
{
    struct arena *kept = search->posted.analysis->arena, *arena = arena_scratch(search->scratch);
    struct error_search own = search_error(search, &search->posted, error, arena, 0);
    struct remedy *best = &own.best;
    if (best->hint.length) {
        buffer_add_char(&best->edits, ']');
        struct text hint = keep(kept, best->hint);
        if (best->is_cure && !best->is_hint_only && search->gives_patches)
            error->fix = keep(kept, buffer_text(&best->edits));
        error->hint = hint;
        error->hint_is_tried = true;
    } else if (own.trials && !error->hint_is_note) {
        error->hint = (struct text){0};
    }
    arena_release(arena);
}

static bool may_have_fix(const struct finding *error)
{
    /* A trace is written by a program, so the advice is about that program and not about the body. */
    const struct node *node = error->step ? error->step->node : NULL;
    bool is_traced = node && node->binding && node->binding->domain && node->binding->domain->convention;
    return !error->hint_is_tried && !is_traced && error->code != FAULT_UNPROVED;
}

static void open_body(struct fix_search *search)
{
    struct shaped_model *model = &search->posted.model;
    struct guard *guard = search->scratch->guard;
    if (model->graph && model->graph->is_onnx_file)
        model->body = text_of("{}");
    else if (is_zip_archive(model->body))
        model->body = keras_archive_config(guard, model->body);
    else
        search->gives_patches = true;
    guard_spend(guard, model->body.length / BYTES_PER_PARSING_STEP);
    search->posted.body = body_open(search->scratch, model->body);
    search->work_at_start = guard->work_left;
}

static void fix_errors(void *context)
{
    struct fix_search *search = context;
    struct analysis *analysis = search->posted.analysis;
    for (size_t i = 0; i < analysis->errors.count; i++) {
        if (!may_have_fix(&analysis->errors.items[i]))
            continue;
        if (!search->posted.body.kind)
            open_body(search);
        if (search->is_spent ||
            ((search->trials >= FREE_ERRORS || i >= FREE_ERRORS) && work_spent(search) > SPARE_WORK))
            return;
        fix_error(search, &analysis->errors.items[i]);
    }
}

void find_fixes(struct analysis *analysis, const struct shaped_model *model, const struct options *options)
{
    if (!analysis->errors.count)
        return;
    struct fix_search search = {{*model, .analysis = analysis, options}, .scratch = arena_scratch(analysis->arena)};
    guard_attempt(analysis->arena->guard, fix_errors, &search);
    arena_release(search.scratch);
    /* When shapes clash, a rule cannot tell which of them is wrong, so its own word on that is not passed on. */
    for (struct finding *error = analysis->errors.items; error < analysis->errors.items + analysis->errors.count;
         error++)
        if (may_have_fix(error) && (error->suspect_count || error->code == FAULT_RANK) && !error->hint_is_note)
            error->hint = (struct text){0};
}
