/* The peak of numbers is counted. That of expressions is the best of a few bounds: see dim/profile.h. */
#include <math.h>

#include "dim/profile.h"

enum { TYPICAL_SIZE = 256, LARGEST_SAMPLE = 2048, NEARBY_SIZES = 32 };

static struct peak peak_of_numbers(struct dim_scope *scope, const struct span *spans, size_t count,
                                   uint32_t moment_count, int64_t limit)
{
    int64_t *rises = ARENA_ZEROED(scope->arena, int64_t, moment_count);
    int64_t *falls = ARENA_ZEROED(scope->arena, int64_t, moment_count), total = 0;
    struct peak peak = {.least = -1};
    bool overflows = false;
    for (size_t i = 0; i < count; i++) {
        const struct span *span = &spans[i];
        int64_t size = dim_current(scope, span->size).offset;
        overflows |= __builtin_add_overflow(rises[span->from], size, &rises[span->from]);
        overflows |= __builtin_add_overflow(falls[span->until], size, &falls[span->until]);
    }
    for (uint32_t now = 0; !overflows && now < moment_count; now++) {
        if (__builtin_add_overflow(total, rises[now], &total)) {
            overflows = true;
            break;
        }
        if (total > peak.least)
            peak = (struct peak){dim_of(total), .moment = now, .least = total};
        total -= falls[now];
    }
    if (overflows)
        peak = (struct peak){dim_unknown(), .least = INT64_MAX};
    peak.is_over = limit && peak.least > limit;
    return peak;
}

/* The greatest size of the symbol's that is at most `wish`, or else its least. */
static double valid_size(const struct symbol *symbol, double wish)
{
    double low = (double)symbol->range.low;
    double stride = symbol->stride_quotient ? (double)symbol->stride_quotient->b.offset : 1;
    return low + fmax(0, floor((fmin(wish, (double)symbol->range.high) - low) / stride)) * stride;
}

static struct point point_near(const struct profile *profile, double wish)
{
    struct point point = {0};
    for (size_t i = 0; i < profile->symbol_count; i++)
        point.values[i] = valid_size(profile->symbols[i], wish);
    return point;
}

/* The sizes are spread evenly on a logarithmic scale. Steps by the roots of primes keep the symbols out of step. */
static void take_samples(struct profile *profile)
{
    static const double primes[MOST_PROFILE_SYMBOLS] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53};
    for (; profile->sample_count < MOST_SAMPLES - 1; profile->sample_count++) {
        struct sample *sample = &profile->samples[profile->sample_count];
        for (size_t i = 0; i < profile->symbol_count; i++) {
            const struct symbol *symbol = profile->symbols[i];
            double low = fmax(1, (double)symbol->range.low);
            double high = fmin((double)symbol->range.high, fmax(LARGEST_SAMPLE, 8 * low));
            double share = fmod((double)profile->sample_count * sqrt(primes[i]), 1);
            sample->point.values[i] = valid_size(symbol, low * pow((high + 1) / low, share));
        }
        sample->weight = 1;
    }
    profile_measure(profile, profile->samples, profile->sample_count);
}

/* Looks for the largest size of one symbol that is within a limit, while the others are at their least. */
struct search {
    const struct profile *profile;
    size_t index;
    dim bound; /* or dim_unknown(), to go by the exact peak */
    double limit;
};

static bool is_within(const struct search *search, double size)
{
    const struct profile *profile = search->profile;
    struct sample sample = {point_near(profile, 0)};
    sample.point.values[search->index] = valid_size(profile->symbols[search->index], size);
    if (dim_is_unknown(search->bound))
        profile_measure(profile, &sample, 1);
    else
        profile_evaluate(profile, (struct sample_list){&sample, 1}, search->bound, &sample.height);
    return sample.height <= search->limit;
}

static bool never_falls(const struct profile *profile)
{
    for (size_t i = 1; i < profile->sizes.count; i++)
        if (!profile->sizes.items[i].expr->summary.never_falls)
            return false;
    return true;
}

/* INFINITY if every size is. */
static double largest_within(const struct search *search)
{
    const struct symbol *symbol = search->profile->symbols[search->index];
    double low = (double)symbol->range.low, good = low, bad = 2 * low + 1;
    for (; is_within(search, bad); bad *= 2) {
        if (bad >= fmin((double)symbol->range.high, LARGEST_EXACT / 2))
            return INFINITY;
        good = bad;
    }
    while (bad - good > 1) {
        double middle = floor((good + bad) / 2);
        *(is_within(search, middle) ? &good : &bad) = middle;
    }
    /* Padding shrinks as a size grows, so a slightly smaller size may need more. */
    double found = good;
    for (int step = never_falls(search->profile) ? 0 : NEARBY_SIZES; step > 0 && good == found; step--)
        if (found - step > low && !is_within(search, found - step))
            good = found - step - 1;
    return valid_size(symbol, good);
}

static void add_limits(const struct profile *profile, const double *largest, int64_t limit, struct peak *peak)
{
    struct condition *conditions = ARENA_ARRAY(profile->scope->arena, struct condition, profile->symbol_count + 1);
    peak->conditions = conditions;
    if (profile->symbol_count > 1)
        conditions[peak->condition_count++] = (struct condition){peak->height, REL_AT_MOST, dim_of(limit)};
    for (size_t i = 0; i < profile->symbol_count; i++)
        if (isfinite(largest[i]))
            conditions[peak->condition_count++] =
                (struct condition){profile->symbols[i]->atom->self, REL_AT_MOST, dim_of((int64_t)largest[i])};
}

static struct peak peak_of_expressions(struct profile *profile, int64_t limit)
{
    struct sample smallest = {point_near(profile, 0)};
    struct point point = smallest.point;
    struct peak peak = {dim_unknown()};
    double largest[MOST_PROFILE_SYMBOLS] = {INFINITY};
    profile_measure(profile, &smallest, 1);
    peak.least = smallest.height < LARGEST_EXACT ? (int64_t)smallest.height : INT64_MAX;
    peak.is_over = limit && peak.least > limit;
    bool is_limited = limit && !peak.is_over;
    take_samples(profile);
    if (!peak.is_over)
        point = point_near(profile, TYPICAL_SIZE);
    if (is_limited && profile->symbol_count == 1)
        largest[0] = largest_within(&(struct search){profile, 0, dim_unknown(), (double)limit});
    if (isfinite(largest[0])) {
        /* The bound should agree that the largest size fits. */
        point.values[0] = largest[0];
        profile->samples[profile->sample_count++] = (struct sample){point, (double)limit, 1e12};
    }
    peak.moment = profile_measure(profile, &(struct sample){point}, 1);
    struct formula best = find_formula(profile);
    peak.height = best.bound;
    peak.text = best.text;
    for (size_t i = 0; is_limited && profile->symbol_count > 1 && i < profile->symbol_count; i++)
        largest[i] = largest_within(&(struct search){profile, i, peak.height, (double)limit});
    if (is_limited)
        add_limits(profile, largest, limit, &peak);
    return peak;
}

struct peak dim_peak(struct dim_scope *scope, const struct span *spans, size_t count, uint32_t moment_count,
                     int64_t limit)
{
    size_t numbers = 0;
    while (numbers < count && dim_is_number(dim_current(scope, spans[numbers].size)))
        numbers++;
    if (numbers == count)
        return peak_of_numbers(scope, spans, count, moment_count, limit);
    struct dim_flags flags = dim_save_flags(scope);
    struct profile profile;
    struct peak peak = {dim_unknown()};
    if (profile_init(&profile, scope, spans, count, moment_count))
        peak = peak_of_expressions(&profile, limit);
    dim_restore_flags(scope, flags);
    return peak;
}
