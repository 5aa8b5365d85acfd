/* Exact answers about an expression in one symbol.
 *
 * Along x, x + period, x + 2 * period, ... such an expression is a straight line until a min, a max or a comparison
 * changes sides. So one evaluation gives a value, a slope and the number of steps that they hold for, and a period's
 * worth of evaluations covers a whole stretch of the symbol's values, however long. */
#include "dim/facts.h"

enum { SWEEP_EFFORT = 200000, LONGEST_CURVE = 2048 };

/* One evaluation, at `x`. */
struct probe {
    uint64_t number;
    int64_t x, period;
    int64_t steps; /* how many steps, x included, the lines hold for */
    int64_t level; /* for how many consecutive values from x on the result is the same, so they can be skipped */
    bool curved;   /* the result is not a straight line, so it holds for x alone */
    bool failed;   /* overflow, or a division by 0 */
};

static struct course evaluate(struct probe *probe, dim d);

/* Shortens the probe to the steps for which `a >= b` stays as true or false as it is now. */
static void stop_at_crossing(struct probe *probe, struct course a, struct course b)
{
    bool above = a.value >= b.value;
    struct course upper = above ? a : b, lower = above ? b : a;
    if (upper.slope >= lower.slope)
        return;
    uint64_t gap = (uint64_t)upper.value - (uint64_t)lower.value - !above;
    uint64_t further_steps = gap / ((uint64_t)lower.slope - (uint64_t)upper.slope);
    if (further_steps < (uint64_t)probe->steps)
        probe->steps = (int64_t)further_steps + 1;
}

static struct course evaluate_operation(struct probe *probe, const struct atom *atom)
{
    int64_t level = probe->level;
    struct course a = evaluate(probe, atom->a);
    struct course b = atom->b.expr ? evaluate(probe, atom->b) : (struct course){atom->b.offset, 0};
    /* (x + c) // m stays level until the next multiple of m. */
    if (atom->kind == ATOM_DIV && atom->summary.size == 2 && !atom->b.expr && a.slope == probe->period)
        probe->level = int_min(level, b.value - floor_mod(a.value, b.value));
    if (atom->kind != ATOM_DIV) {
        stop_at_crossing(probe, a, b);
        return (a.value >= b.value) == (atom->kind == ATOM_MAX) ? a : b;
    }
    if (!b.value || a.value == INT64_MIN || a.slope == INT64_MIN) {
        probe->failed = true;
        return a;
    }
    probe->curved |= b.slope || a.slope % b.value;
    return (struct course){floor_div(a.value, b.value), a.slope / b.value};
}

static inline struct course evaluate_atom(struct probe *probe, struct atom *atom)
{
    if (atom->kind == ATOM_SYMBOL) {
        probe->level = 1;
        return (struct course){probe->x, probe->period};
    }
    /* An atom recurs, and the probe already has what it did the first time. */
    if (atom->probe != probe->number) {
        atom->course = evaluate_operation(probe, atom);
        atom->probe = probe->number;
    }
    return atom->course;
}

static struct course evaluate(struct probe *probe, dim d)
{
    struct course total = {d.offset, 0};
    if (!d.expr)
        return total;
    for (const struct term *term = d.expr->terms, *end = term + d.expr->count; term < end; term++) {
        const struct monomial *monomial = term->monomial;
        struct course product = evaluate_atom(probe, monomial->atoms[0]);
        if (__builtin_mul_overflow(product.value, term->coefficient, &product.value) ||
            __builtin_mul_overflow(product.slope, term->coefficient, &product.slope))
            probe->failed = true;
        for (uint32_t i = 1; i < monomial->degree; i++) {
            struct course factor = evaluate_atom(probe, monomial->atoms[i]);
            probe->curved |= product.slope && factor.slope;
            probe->failed |= product.slope ? __builtin_mul_overflow(product.slope, factor.value, &product.slope)
                                           : __builtin_mul_overflow(product.value, factor.slope, &product.slope);
            probe->failed |= __builtin_mul_overflow(product.value, factor.value, &product.value);
        }
        if (__builtin_add_overflow(total.value, product.value, &total.value) ||
            __builtin_add_overflow(total.slope, product.slope, &total.slope))
            probe->failed = true;
    }
    return total;
}

bool sweep_slope(dim d, int64_t *rise, int64_t *period)
{
    const struct summary *summary = &d.expr->summary;
    struct symbol *symbol = summary->only_symbol;
    struct probe probe = {++symbol->last_probe, int_min(symbol->range.high, 1 << 30), summary->period, INT64_MAX};
    *rise = evaluate(&probe, d).slope;
    *period = summary->period;
    return summary->period && !probe.failed && !probe.curved;
}

/* One sweep, which either solves literals or finds the range of the first one's value. */
struct sweep {
    struct dim_scope *scope;
    struct symbol *symbol;
    const struct literal *literals;
    size_t count;
    int64_t period, cost, effort;
    struct range *range; /* NULL to solve */
    LIST(struct segment) runs;
};

static bool any_holds(struct probe *probe, const struct sweep *sweep)
{
    bool holds = false;
    for (size_t i = 0; i < sweep->count; i++) {
        struct course line = evaluate(probe, sweep->literals[i].value);
        enum literal_kind kind = sweep->literals[i].kind;
        stop_at_crossing(probe, line, (struct course){0, 0});
        if (kind != AT_LEAST_ZERO)
            stop_at_crossing(probe, (struct course){0, 0}, line);
        holds |= literal_holds(sweep->literals[i], line.value);
    }
    return holds;
}

static void widen_range(struct probe *probe, const struct sweep *sweep, int64_t high)
{
    struct course line = evaluate(probe, sweep->literals[0].value);
    int64_t steps = probe->curved ? 1 : probe->steps;
    if (high != INT64_MAX)
        steps = int_min(steps, (high - probe->x) / probe->period + 1);
    int64_t rise = bound_mul(line.slope, steps == INT64_MAX ? steps : steps - 1);
    int64_t last = bound_add(line.value, rise, rise < 0 ? INT64_MIN : INT64_MAX);
    sweep->range->low = int_min(sweep->range->low, int_min(line.value, last));
    sweep->range->high = int_max(sweep->range->high, int_max(line.value, last));
}

/* Covers the stretch that starts at `run->low`, and sets where it ends. */
static bool sweep_stretch(struct sweep *sweep, const struct segment *segment, struct segment *run)
{
    bool *allowed = sweep->range ? NULL : ARENA_ZEROED(sweep->scope->arena, bool, run->period);
    int64_t steps = INT64_MAX, spent = run->period / (allowed ? 2 : 8);
    int64_t count = int_min(run->period - 1, segment->high - run->low) + 1;
    for (int64_t i = 0, level; i < count; i += level) {
        struct probe probe = {++sweep->symbol->last_probe, run->low + i, run->period, INT64_MAX, count - i};
        level = 1;
        if (!segment_allows(segment, probe.x))
            continue;
        bool holds = allowed && any_holds(&probe, sweep);
        if (!allowed)
            widen_range(&probe, sweep, segment->high);
        level = probe.level;
        for (int64_t same = 0, at = holds ? floor_mod(probe.x, run->period) : 0; holds && same < level; same++) {
            allowed[at] = segment_allows(segment, probe.x + same);
            at = at + 1 < run->period ? at + 1 : 0;
        }
        spent += sweep->cost;
        if (probe.failed || spent > sweep->effort || (probe.curved && segment->high - probe.x > LONGEST_CURVE)) {
            scope_afford(sweep->scope, spent);
            return false;
        }
        steps = probe.curved ? 1 : int_min(steps, probe.steps);
    }
    run->allowed = allowed;
    run->high = int_min(segment->high, bound_add(run->low - 1, bound_mul(steps, run->period), INT64_MAX));
    sweep->effort -= spent;
    return scope_afford(sweep->scope, spent);
}

static bool sweep_segment(struct sweep *sweep, const struct segment *segment)
{
    struct segment run = {.low = segment->low, .period = period_join(sweep->period, segment->period)};
    while (run.period && sweep_stretch(sweep, segment, &run)) {
        if (!sweep->range)
            *LIST_PUSH(sweep->scope->arena, sweep->runs) = run;
        if (run.high == segment->high)
            return true;
        run.low = run.high + 1;
    }
    return false;
}

bool sweep_range(struct dim_scope *scope, dim d, struct range *range)
{
    const struct summary *summary = &d.expr->summary;
    struct symbol *symbol = summary->only_symbol;
    struct literal subject = {d, AT_LEAST_ZERO};
    struct range found = {INT64_MAX, INT64_MIN};
    struct sweep sweep = {scope, symbol, &subject, 1, summary->period, summary->size, SWEEP_EFFORT, &found};
    for (size_t i = 0; i < symbol->domain.count; i++) {
        struct segment segment = symbol->domain.segments[i];
        segment.low = int_max(segment.low, symbol->range.low);
        segment.high = int_min(segment.high, symbol->range.high);
        if (scope->effort <= 0 || (segment.low <= segment.high && !sweep_segment(&sweep, &segment)))
            return false;
    }
    *range = found;
    return found.low <= found.high;
}

bool sweep_solve(struct dim_scope *scope, struct symbol *symbol, const struct literal *literals, size_t count,
                 struct domain *solved)
{
    struct sweep sweep = {scope, symbol, literals, count, 1, 0, SWEEP_EFFORT};
    for (size_t i = 0; i < count; i++) {
        sweep.period = period_join(sweep.period, literals[i].value.expr->summary.period);
        sweep.cost += literals[i].value.expr->summary.size;
    }
    for (size_t i = 0; i < symbol->domain.count; i++)
        if (scope->effort <= 0 || !sweep_segment(&sweep, &symbol->domain.segments[i]))
            return false;
    *solved = domain_from(scope->arena, sweep.runs.items, sweep.runs.count);
    return solved->count <= MAX_SEGMENTS;
}
