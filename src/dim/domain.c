#include "dim/domain.h"

/* How many values from `low` to `high` must be looked at to see every remainder by `period`. */
static int64_t window(int64_t low, int64_t high, int64_t period)
{
    return high < low ? 0 : high - low < period ? high - low + 1 : period;
}

static bool segment_nearest(const struct segment *segment, int64_t x, int direction, int64_t *member)
{
    int64_t start = direction > 0 ? int_max(x, segment->low) : int_min(x, segment->high);
    int64_t count =
        direction > 0 ? window(start, segment->high, segment->period) : window(segment->low, start, segment->period);
    for (int64_t i = 0, remainder = floor_mod(start, segment->period); i < count; i++, remainder += direction) {
        if (remainder < 0 || remainder == segment->period)
            remainder -= direction * segment->period;
        if (!segment->allowed || segment->allowed[remainder]) {
            *member = start + direction * i;
            return true;
        }
    }
    return false;
}

static bool tighten(struct segment *run)
{
    return segment_nearest(run, run->low, 1, &run->low) &&
           (run->high == INT64_MAX || segment_nearest(run, run->high, -1, &run->high));
}

/* Whether `pattern` gives the members of `run`, from end to end of it. */
static bool describes(const struct segment *pattern, const struct segment *run)
{
    int64_t period = period_join(pattern->period, run->period);
    int64_t in_pattern = floor_mod(run->low, pattern->period), in_run = floor_mod(run->low, run->period);
    for (int64_t left = window(run->low, run->high, period); left > 0; left--) {
        if ((!pattern->allowed || pattern->allowed[in_pattern]) != (!run->allowed || run->allowed[in_run]))
            return false;
        in_pattern = in_pattern + 1 < pattern->period ? in_pattern + 1 : 0;
        in_run = in_run + 1 < run->period ? in_run + 1 : 0;
    }
    return period != 0;
}

/* Extends `right` over `left` if the pattern of one describes both and the gap between them. */
static bool merge(const struct segment *left, struct segment *right)
{
    const struct segment *patterns[] = {right, left};
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        struct segment joined = {left->low, right->high, patterns[i]->period, patterns[i]->allowed};
        int64_t next;
        if (segment_nearest(&joined, left->high + 1, 1, &next) && next == right->low &&
            describes(&joined, patterns[1 - i])) {
            *right = joined;
            return true;
        }
    }
    return false;
}

static void shorten_period(struct arena *arena, struct segment *run)
{
    int64_t seen = window(run->low, run->high, 2 * run->period);
    for (int64_t period = 1; period <= run->period / 2; period++) {
        bool repeats = period <= seen && run->period % period == 0;
        for (int64_t i = period; repeats && i < seen; i++)
            repeats = segment_allows(run, run->low + i) == segment_allows(run, run->low + i - period);
        if (!repeats)
            continue;
        bool *allowed = ARENA_ARRAY(arena, bool, period);
        for (int64_t i = 0; i < period; i++)
            allowed[floor_mod(run->low + i, period)] = segment_allows(run, run->low + i);
        run->allowed = allowed;
        run->period = period;
    }
    if (run->period == 1)
        run->allowed = NULL;
}

/* A short pattern that is two plain ranges, of which the second touches a plain `right`, gives that one to `right`. */
static void hand_over_tail(struct segment *left, struct segment *right)
{
    if (!left->allowed || right->allowed || left->high + 1 != right->low || left->high - left->low > left->period)
        return;
    int64_t head_end = left->low, tail_start;
    while (head_end < left->high && segment_allows(left, head_end + 1))
        head_end++;
    if (head_end == left->high || !segment_nearest(left, head_end + 1, 1, &tail_start) ||
        !describes(left, &(struct segment){tail_start, left->high, 1, NULL}))
        return;
    *left = (struct segment){left->low, head_end, 1, NULL};
    right->low = tail_start;
}

/* Merges what it can, packing the result at the end of the array, and returns where it starts. */
static size_t merge_all(struct segment *runs, size_t start, size_t count)
{
    size_t first = count;
    for (size_t i = count; i-- > start;)
        if (tighten(&runs[i]) && (first == count || !merge(&runs[i], &runs[first])))
            runs[--first] = runs[i];
    return first;
}

struct domain domain_from(struct arena *arena, struct segment *runs, size_t count)
{
    size_t first = merge_all(runs, 0, count);
    for (size_t i = first; i < count; i++)
        shorten_period(arena, &runs[i]);
    first = merge_all(runs, first, count);
    for (size_t i = first + 1; i < count; i++)
        hand_over_tail(&runs[i - 1], &runs[i]);
    return (struct domain){runs + first, count - first};
}

struct range domain_ends(struct domain domain)
{
    return (struct range){domain.segments[0].low, domain.segments[domain.count - 1].high};
}

bool domain_equal(struct domain a, struct domain b)
{
    for (size_t i = 0; a.count == b.count && i < a.count; i++) {
        const struct segment *x = &a.segments[i], *y = &b.segments[i];
        if (x->low != y->low || x->high != y->high || !describes(x, y))
            return false;
    }
    return a.count == b.count;
}

bool domain_nearest(struct domain domain, int64_t x, int direction, int64_t *member)
{
    for (size_t i = 0; i < domain.count; i++)
        if (segment_nearest(&domain.segments[direction > 0 ? i : domain.count - 1 - i], x, direction, member))
            return true;
    return false;
}

int64_t domain_stride(struct domain domain)
{
    int64_t stride = 0;
    for (size_t s = 0; s < domain.count; s++) {
        const struct segment *segment = &domain.segments[s];
        for (int64_t i = 0; stride != 1 && i < window(segment->low, segment->high, segment->period + 1); i++)
            if (segment_allows(segment, segment->low + i))
                stride = int_gcd(stride, segment->low + i - domain.segments[0].low);
    }
    return stride;
}

bool domain_has_pattern(struct domain domain)
{
    for (size_t i = 0; i < domain.count; i++)
        if (domain.segments[i].allowed)
            return true;
    return false;
}
