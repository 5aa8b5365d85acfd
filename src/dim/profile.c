/* The spans in order of time, and their total at given sizes. */
#include "dim/profile.h"

#include <math.h>

static size_t symbol_index(const struct profile *profile, const struct symbol *symbol)
{
    size_t index = 0;
    while (index < profile->symbol_count && profile->symbols[index] != symbol)
        index++;
    return index;
}

/* Lists the symbol, unless there is no room for it. */
static bool is_one_too_many(void *context, struct symbol *symbol)
{
    struct profile *profile = context;
    size_t index = symbol_index(profile, symbol);
    if (index == profile->symbol_count && index < MOST_PROFILE_SYMBOLS)
        profile->symbols[profile->symbol_count++] = symbol;
    return index == MOST_PROFILE_SYMBOLS;
}

bool profile_init(struct profile *profile, struct dim_scope *scope, const struct span *spans, size_t count,
                  uint32_t moment_count)
{
    struct arena *arena = scope->arena;
    struct names index = {.arena = arena};
    *profile =
        (struct profile){scope, .changes = ARENA_ARRAY(arena, struct change, 2 * count),
                         .starts = ARENA_ZEROED(arena, uint32_t, moment_count + 3), .moment_count = moment_count};
    *LIST_PUSH(arena, profile->sizes) = dim_of(0);
    /* A counting sort. Each entry of `next` ends as the start of the following moment. */
    uint32_t *next = profile->starts + 1;
    scope_spend(scope, (int64_t)(count + moment_count / 8));
    for (size_t i = 0; i < count; i++) {
        next[spans[i].from + 1]++;
        if (spans[i].until + 1 < moment_count)
            next[spans[i].until + 2]++;
    }
    for (uint32_t moment = 1; moment <= moment_count; moment++)
        next[moment] += next[moment - 1];
    for (size_t i = 0; i < count; i++) {
        dim size = dim_current(scope, spans[i].size);
        uint32_t none = 0, *entry = &none;
        if (has_no_form(size))
            return false;
        if (size.expr)
            entry = names_entry(&index, (struct text){(const char *)&size.expr->terms, sizeof size.expr->terms});
        if (*entry == NAME_ABSENT) {
            *entry = (uint32_t)profile->sizes.count;
            *LIST_PUSH(arena, profile->sizes) = (dim){0, size.expr};
            if (poly_any_symbol(size, is_one_too_many, profile))
                return false;
        }
        profile->changes[next[spans[i].from]++] = (struct change){*entry, 1, (double)size.offset};
        if (spans[i].until + 1 < moment_count)
            profile->changes[next[spans[i].until + 1]++] = (struct change){*entry, -1, (double)size.offset};
    }
    profile->values = ARENA_ZEROED(arena, struct lanes, profile->sizes.count);
    return true;
}

static void evaluate(const struct profile *profile, struct sample_list samples, dim d, double *sums);

static void multiply_by_atom(const struct profile *profile, struct sample_list samples, const struct atom *atom,
                             double *products)
{
    if (atom->kind == ATOM_SYMBOL) {
        size_t index = symbol_index(profile, atom->symbol);
        for (size_t s = 0; s < samples.count; s++)
            products[s] *=
                index < profile->symbol_count ? samples.items[s].point.values[index] : (double)atom->symbol->range.low;
        return;
    }
    double a[MOST_SAMPLES], b[MOST_SAMPLES];
    evaluate(profile, samples, atom->a, a);
    evaluate(profile, samples, atom->b, b);
    for (size_t s = 0; s < samples.count; s++) {
        if (atom->kind == ATOM_DIV)
            products[s] *= b[s] == 0 ? 0 : floor(a[s] / b[s]);
        else
            products[s] *= atom->kind == ATOM_MIN ? lesser(a[s], b[s]) : greater(a[s], b[s]);
    }
}

static void evaluate(const struct profile *profile, struct sample_list samples, dim d, double *sums)
{
    for (size_t s = 0; s < samples.count; s++)
        sums[s] = (double)d.offset;
    for (uint32_t t = 0; d.expr && t < d.expr->count; t++) {
        const struct term *term = &d.expr->terms[t];
        double products[MOST_SAMPLES];
        for (size_t s = 0; s < samples.count; s++)
            products[s] = (double)term->coefficient;
        for (uint32_t i = 0; i < term->monomial->degree; i++)
            multiply_by_atom(profile, samples, term->monomial->atoms[i], products);
        for (size_t s = 0; s < samples.count; s++)
            sums[s] += products[s];
    }
}

void profile_evaluate(const struct profile *profile, struct sample_list samples, dim d, double *values)
{
    scope_spend(profile->scope, is_symbolic(d) ? (int64_t)samples.count * (d.expr->summary.size / 8) : 0);
    evaluate(profile, samples, d, values);
}

/* Each addition waits for the one before it, so one pass over the changes serves several samples in the same time. */
static uint32_t measure_lanes(const struct profile *profile, struct sample *samples, size_t count)
{
    double totals[PROFILE_LANES] = {0}, heights[PROFILE_LANES];
    uint32_t moment = 0;
    for (size_t i = 0; i < profile->sizes.count; i++)
        profile_evaluate(profile, (struct sample_list){samples, count}, profile->sizes.items[i],
                         profile->values[i].of_lane);
    for (int lane = 0; lane < PROFILE_LANES; lane++)
        heights[lane] = -1;
    for (uint32_t now = 0; now < profile->moment_count; now++) {
        for (uint32_t i = profile->starts[now]; i < profile->starts[now + 1]; i++) {
            struct change change = profile->changes[i];
#pragma GCC unroll 8
            for (int lane = 0; lane < PROFILE_LANES; lane++)
                totals[lane] += change.sign * (profile->values[change.size].of_lane[lane] + change.offset);
        }
        moment = totals[0] > heights[0] ? now : moment;
#pragma GCC unroll 8
        for (int lane = 0; lane < PROFILE_LANES; lane++)
            heights[lane] = greater(heights[lane], totals[lane]);
    }
    for (size_t lane = 0; lane < count; lane++)
        samples[lane].height = heights[lane];
    return moment;
}

uint32_t profile_measure(const struct profile *profile, struct sample *samples, size_t count)
{
    uint32_t moment = 0;
    scope_spend(profile->scope,
                (int64_t)(count * (profile->sizes.count + profile->starts[profile->moment_count] / 32)));
    for (size_t first = 0; first < count; first += PROFILE_LANES)
        moment = measure_lanes(profile, samples + first, count - first < PROFILE_LANES ? count - first : PROFILE_LANES);
    return moment;
}

double profile_excess(const struct profile *profile, const double *values)
{
    double sum = 0;
    for (size_t i = 0; i < profile->sample_count; i++) {
        double excess = greater(0, values[i] / greater(1, profile->samples[i].height) - 1);
        sum += profile->samples[i].weight * excess * excess;
    }
    return sqrt(sum / (double)profile->sample_count);
}
