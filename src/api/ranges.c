/* Makes the result of a request with ranges, from what the search for a proof has found. */
#include "api/proof.h"

static bool is_given(const struct options *asked, struct text name)
{
    for (size_t i = 0; i < asked->binding_count; i++)
        if (text_equal(asked->bindings[i].name, name))
            return true;
    return false;
}

/* A counterexample that needs a size of a free symbol most often means that the request lacks a relation. */
static struct text hint_free_symbol(const struct proof *proof)
{
    for (size_t i = 0; i < proof->counterexample_count; i++) {
        struct text name = proof->counterexample[i].name;
        guard_spend(proof->whole->arena->guard, proof->whole->options->binding_count);
        if (!is_given(proof->whole->options, name))
            return rule_format(&proof->whole->rule,
                               "bind leaves %t free, so any size of it counts; give it a size, a range or a relation",
                               name);
    }
    return text_of("");
}

static struct analysis *infer_at_counterexample(const struct proof *proof)
{
    struct arena *arena = proof->whole->arena;
    struct options *options = arena_copy(arena, proof->whole->options, sizeof *options);
    options->bindings = proof->counterexample;
    options->binding_count = proof->counterexample_count;
    struct analysis *analysis = infer_model(proof->model, options, arena, true);
    explain_errors(analysis, proof->model);
    struct text hint = hint_free_symbol(proof);
    for (size_t i = 0; i < analysis->errors.count; i++) {
        struct finding *error = &analysis->errors.items[i];
        if (!is_sure_error(error))
            continue;
        error->counterexample = proof->counterexample;
        error->counterexample_count = proof->counterexample_count;
        error->hint = hint.length ? hint : error->hint;
        error->hint_is_note |= hint.length > 0;
    }
    return analysis;
}

static void report_doubt(struct analysis *analysis, struct doubt doubt)
{
    const struct step *step = doubt.node.length ? analysis_find_step(analysis, doubt.node) : NULL;
    struct finding error = {
        FAULT_UNPROVED,
        doubt.node,
        step ? analysis_step_pointer(analysis, step) : text_of(""),
        rule_format(&analysis->rule, "found neither a proof for the ranges nor a counterexample: %t", doubt.reason),
        doubt.hint,
        step};
    *LIST_PUSH(analysis->arena, analysis->errors) = error;
}

/* The shapes should hold at every size that was proved, so an exact answer is worth more here than a short one. */
static struct analysis *without_assumptions(const struct proof *proof)
{
    struct analysis *whole = proof->whole;
    for (size_t i = 0; i < whole->solution.assumptions.count; i++) {
        if (!proof_names_symbol(proof, whole->solution.assumptions.items[i].expr, true))
            continue;
        struct analysis *exact = infer_without_assuming(proof->model, whole->options, whole->arena);
        return exact->errors.count || exact->has_unchecked ? whole : exact;
    }
    return whole;
}

static void drop_proved_constraints(const struct proof *proof, struct analysis *analysis)
{
    struct solved_constraints all = analysis->solution.constraints;
    struct solved_constraint *kept = ARENA_ARRAY(analysis->arena, struct solved_constraint, all.count);
    size_t count = 0;
    for (size_t i = 0; i < all.count; i++)
        if (proof_names_symbol(proof, all.items[i].expr, false))
            kept[count++] = all.items[i];
    analysis->solution.constraints = (struct solved_constraints){kept, count};
}

struct analysis *check_ranges(struct analysis *whole, const struct shaped_model *model)
{
    struct proof proof = search_for_proof(whole, model);
    if (proof.bad_relation.length)
        guard_refuse(whole->arena->guard, SHAPED_UNREADABLE, "bind: %.*s", (int)proof.bad_relation.length,
                     proof.bad_relation.bytes);
    if (proof.counterexample) {
        struct analysis *failing = infer_at_counterexample(&proof);
        if (failing->errors.count)
            return failing;
        /* With less of the budget left, this walk has settled fewer forks than the one that found it. */
        proof.doubt = (struct doubt){.reason = text_of("the budget ended")};
    }
    if (proof.doubt.reason.length) {
        report_doubt(whole, proof.doubt);
        return whole;
    }
    struct analysis *proved = without_assumptions(&proof);
    drop_proved_constraints(&proof, proved);
    return proved;
}
