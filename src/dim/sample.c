/* What an expression is at a few points that meet the constraints. One value below 0 saves the search for a proof that
 * there is none. */
#include "dim/facts.h"

enum { ALL_SAMPLES = (1 << SAMPLE_COUNT) - 1, ROUND_SIZE = 256 * 3 * 5 * 7 };

static void sample_symbol(struct dim_scope *scope, const struct symbol *symbol, struct samples *samples)
{
    int64_t place = symbol->atom->id % 16, searched = 0;
    const int64_t wanted[SAMPLE_COUNT] = {0, 1009 + 613 * place, 10007 - 613 * place, place % 2 ? 0 : 4099, ROUND_SIZE};
    samples->failed = 0;
    for (int i = 0; i < SAMPLE_COUNT; i++) {
        int64_t start = int_max(wanted[i], symbol->range.low);
        if (!domain_nearest(symbol->domain, start, 1, &samples->values[i]))
            samples->values[i] = domain_ends(symbol->domain).high;
        searched += (int64_t)symbol->domain.count + int_min(int_max(samples->values[i] - start, 0), MAX_PERIOD);
        samples->failed |= (uint32_t)(samples->values[i] > symbol->range.high) << i;
    }
    scope_spend(scope, 2 + searched / 16);
}

static void sample_sum(struct dim_scope *scope, dim d, struct samples *total);

static void sample_atom(struct dim_scope *scope, struct atom *atom)
{
    struct samples *samples = &atom->samples, second;
    samples->epoch = scope->epoch;
    if (atom->kind == ATOM_SYMBOL) {
        sample_symbol(scope, atom->symbol, samples);
        return;
    }
    sample_sum(scope, atom->a, samples);
    sample_sum(scope, atom->b, &second);
    samples->failed |= second.failed;
    for (int i = 0; i < SAMPLE_COUNT; i++) {
        int64_t a = samples->values[i], b = second.values[i];
        if (atom->kind != ATOM_DIV)
            samples->values[i] = atom->kind == ATOM_MIN ? int_min(a, b) : int_max(a, b);
        else if (b && a != INT64_MIN)
            samples->values[i] = floor_div(a, b);
        else
            samples->failed |= 1U << i;
    }
}

static void sample_sum(struct dim_scope *scope, dim d, struct samples *total)
{
    uint32_t count = d.expr ? d.expr->count : 0, failed = 0;
    for (int i = 0; i < SAMPLE_COUNT; i++)
        total->values[i] = d.offset;
    for (uint32_t t = 0; t < count; t++) {
        const struct term *term = &d.expr->terms[t];
        struct atom *const *atoms = term->monomial->atoms;
        uint32_t degree = term->monomial->degree;
        scope_spend(scope, degree);
        for (uint32_t a = 0; a < degree; a++) {
            if (atoms[a]->samples.epoch != scope->epoch)
                sample_atom(scope, atoms[a]);
            failed |= atoms[a]->samples.failed;
        }
#pragma GCC unroll SAMPLE_COUNT
        for (int i = 0; i < SAMPLE_COUNT; i++) {
            int64_t product = term->coefficient;
            for (uint32_t a = 0; a < degree; a++)
                if (__builtin_mul_overflow(product, atoms[a]->samples.values[i], &product))
                    failed |= 1U << i;
            if (__builtin_add_overflow(total->values[i], product, &total->values[i]))
                failed |= 1U << i;
        }
    }
    total->failed = failed;
}

/* Samples, a bit each, at which no literal is seen to hold. */
struct failures {
    unsigned perhaps, surely;
};

static struct failures samples_failing(struct dim_scope *scope, const struct literal *literals, size_t count,
                                       unsigned wanted)
{
    unsigned unmet = wanted, failed = 0;
    for (size_t l = 0; unmet && l < count; l++) {
        struct samples samples;
        sample_sum(scope, literals[l].value, &samples);
        failed |= samples.failed;
        for (int i = 0; i < SAMPLE_COUNT; i++)
            if (!(samples.failed >> i & 1) && literal_holds(literals[l], samples.values[i]))
                unmet &= ~(1U << i);
    }
    return (struct failures){unmet, unmet & ~failed};
}

/* Those of the samples in `wanted`, a bit each, at which the clause holds. */
static unsigned samples_meeting(struct dim_scope *scope, const struct clause *clause, unsigned wanted)
{
    /* A substituted symbol takes whatever value its clause gives it. */
    if (clause->absorbed_by || (clause->defines && clause->defines->kind == ATOM_SYMBOL))
        return wanted;
    return wanted & ~samples_failing(scope, clause->literals, clause->count, wanted).perhaps;
}

struct equality {
    uint64_t atoms;
    unsigned meeting;
};

/* Which samples meet the constraints between symbols, a bit for each. */
struct sampling {
    uint32_t revision, proof_epoch; /* those of the two parts */
    unsigned meeting_all;
    /* A proof knows nothing of choices and of unequal sizes, and of an equality only where it meets all its atoms. */
    unsigned meeting_bounds;
    LIST(struct equality) equalities;
};

static struct sampling *sampling_of(struct dim_scope *scope)
{
    if (!scope->sampling)
        scope->sampling = ARENA_NEW(scope->arena, struct sampling);
    return scope->sampling;
}

static unsigned valid_samples(struct dim_scope *scope)
{
    struct sampling *sampling = sampling_of(scope);
    if (sampling->revision == scope->revision)
        return sampling->meeting_all;
    unsigned valid = ALL_SAMPLES;
    for (size_t c = first_recent_clause(scope); valid && c < scope->clauses.count && scope_afford(scope, 1); c++)
        valid = samples_meeting(scope, &scope->clauses.items[c], valid);
    sampling->revision = scope->revision;
    return sampling->meeting_all = valid;
}

static void sample_usable_clauses(struct dim_scope *scope, struct sampling *sampling)
{
    sampling->proof_epoch = scope->epoch;
    sampling->meeting_bounds = ALL_SAMPLES;
    sampling->equalities.count = 0;
    scope_spend(scope, (int64_t)(scope->clauses.count - first_recent_clause(scope)) / 4);
    for (size_t c = first_recent_clause(scope); sampling->meeting_bounds && c < scope->clauses.count; c++) {
        const struct clause *clause = &scope->clauses.items[c];
        if (clause->count != 1 || clause->literals->kind == NOT_ZERO || !is_symbolic(clause->literals->value))
            continue;
        unsigned meeting = samples_meeting(scope, clause, ALL_SAMPLES);
        if (clause->literals->kind == AT_LEAST_ZERO)
            sampling->meeting_bounds &= meeting;
        else if (meeting != ALL_SAMPLES)
            *LIST_PUSH(scope->arena, sampling->equalities) =
                (struct equality){clause->literals->value.expr->summary.atoms, meeting};
    }
}

/* A proof replaces atoms by their operands, so it never meets an atom that is not in d. */
static unsigned samples_for_proof(struct dim_scope *scope, dim d)
{
    if (first_recent_clause(scope))
        return valid_samples(scope);
    struct sampling *sampling = sampling_of(scope);
    if (sampling->proof_epoch != scope->epoch)
        sample_usable_clauses(scope, sampling);
    unsigned valid = sampling->meeting_bounds;
    scope_spend(scope, (int64_t)sampling->equalities.count / 16);
    for (size_t i = 0; valid && i < sampling->equalities.count; i++)
        if (!(sampling->equalities.items[i].atoms & ~d.expr->summary.atoms))
            valid &= sampling->equalities.items[i].meeting;
    return valid;
}

static struct sampled sample_among(struct dim_scope *scope, dim d, unsigned valid)
{
    struct sampled seen = {{INT64_MAX, INT64_MIN}, false};
    if (!valid || !scope_afford(scope, 1))
        return seen;
    struct samples samples;
    sample_sum(scope, d, &samples);
    for (int i = 0; i < SAMPLE_COUNT; i++) {
        int64_t value = samples.values[i];
        if ((valid & ~samples.failed) >> i & 1)
            seen = (struct sampled){{int_min(seen.range.low, value), int_max(seen.range.high, value)},
                                    seen.has_zero || !value};
    }
    return seen;
}

struct sampled sample_values(struct dim_scope *scope, dim d)
{
    bool is_related = scope->effort > 0 && symbols_of(d) & scope->related_symbols;
    return sample_among(scope, d, is_related ? valid_samples(scope) : ALL_SAMPLES);
}

bool sample_defeats_proof(struct dim_scope *scope, dim d)
{
    bool is_related = scope->effort > 0 && symbols_of(d) & scope->related_symbols;
    return sample_among(scope, d, is_related ? samples_for_proof(scope, d) : ALL_SAMPLES).range.low < 0;
}

bool sample_breaks_clause(struct dim_scope *scope, const struct literal *literals, size_t count)
{
    return scope_afford(scope, 1) && samples_failing(scope, literals, count, ALL_SAMPLES).surely;
}
