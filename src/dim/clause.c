/* Records a constraint: drops what is already decided, solves it if it has one symbol, else takes it apart. */
#include "dim/facts.h"

enum { DEEPEST_REWRITE = 24, PROPAGATION_ROUNDS = 8 };

struct open_literals {
    struct literal items[MAX_LITERALS];
    size_t count;
    struct symbol *only_symbol;
    uint64_t symbols;
    bool has_unknown;
};

static bool is_listed(struct literal literal, const struct literal *literals, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (literals[i].kind == literal.kind && dim_same(literals[i].value, literal.value))
            return true;
    return false;
}

static bool is_recorded(struct dim_scope *scope, const struct open_literals *open)
{
    if (!(open->symbols & scope->related_symbols))
        return false;
    scope_spend(scope, (int64_t)(scope->clauses.count - first_recent_clause(scope)) / 16);
    for (size_t c = first_recent_clause(scope); c < scope->clauses.count; c++) {
        const struct clause *clause = &scope->clauses.items[c];
        if (clause->symbols & ~open->symbols)
            continue;
        scope_spend(scope, (int64_t)(clause->count * open->count) / 16);
        size_t matched = 0;
        while (matched < clause->count && is_listed(clause->literals[matched], open->items, open->count))
            matched++;
        if (matched == clause->count)
            return true;
    }
    return false;
}

/* Gives the clause's truth, and in `open` the current forms of the literals that may or may not hold. */
static enum truth find_open(struct dim_scope *scope, const struct literal *literals, size_t count,
                            struct open_literals *open)
{
    scope_spend(scope, 4 * (int64_t)count);
    open->count = open->symbols = 0;
    open->only_symbol = NULL;
    open->has_unknown = false;
    for (size_t i = 0; i < count; i++) {
        struct literal literal = {dim_current(scope, literals[i].value), literals[i].kind};
        literal = literal_normal(scope, literal);
        enum truth truth = literal_truth(scope, literal);
        if (truth == YES || (truth == MAYBE && is_listed(literal_negated(scope, literal), open->items, open->count)))
            return YES;
        if (truth == NO || is_listed(literal, open->items, open->count))
            continue;
        if (has_no_form(literal.value) || open->count == MAX_LITERALS) {
            open->has_unknown = true;
            continue;
        }
        const struct summary *summary = &literal.value.expr->summary;
        open->only_symbol = !open->count || open->only_symbol == summary->only_symbol ? summary->only_symbol : NULL;
        open->symbols |= summary->symbols;
        open->items[open->count++] = literal;
    }
    return is_recorded(scope, open) ? YES : open->count || open->has_unknown ? MAYBE : NO;
}

enum truth clause_truth(struct dim_scope *scope, const struct literal *literals, size_t count)
{
    struct open_literals open;
    struct domain solved;
    enum truth truth = find_open(scope, literals, count, &open);
    if (truth == MAYBE && open.only_symbol && open.count > 1 && !sample_breaks_clause(scope, open.items, open.count) &&
        sweep_solve(scope, open.only_symbol, open.items, open.count, &solved) &&
        domain_equal(solved, open.only_symbol->domain))
        return YES;
    return truth;
}

static struct clause *record(struct dim_scope *scope, const struct open_literals *open, bool hidden)
{
    const struct literal *literals = arena_copy(scope->arena, open->items, open->count * sizeof *open->items);
    struct clause *clause = LIST_PUSH(scope->arena, scope->clauses);
    *clause = (struct clause){literals, open->count, scope->owner, open->symbols, .hidden = hidden};
    return clause;
}

static bool require(struct dim_scope *scope, const struct literal *literals, size_t count, bool hidden);

static bool absorb(struct dim_scope *scope, const struct open_literals *open, struct domain solved)
{
    if (!solved.count || domain_equal(solved, open->only_symbol->domain))
        return solved.count > 0;
    record(scope, open, false)->absorbed_by = open->only_symbol;
    learn_domain(scope, open->only_symbol, solved);
    return open->only_symbol->range.low <= open->only_symbol->range.high &&
           (open->count > 1 || open->items->kind != IS_ZERO || learn_literal(scope, scope->clauses.count - 1));
}

/* Requires the clause with one literal replaced by simpler ones. MAYBE, with nothing done, if none comes apart. */
static enum truth require_in_parts(struct dim_scope *scope, const struct open_literals *open, bool hidden)
{
    for (size_t i = 0; i < open->count; i++) {
        struct rewritten parts;
        if (!literal_rewrite(scope, open->items[i], &parts))
            continue;
        size_t kept = 0;
        for (size_t p = 0; p < parts.count; p++)
            if (!parts.all || clause_truth(scope, &parts.items[p], 1) != YES)
                parts.items[kept++] = parts.items[p];
        /* Spreading an `and` over an `or` would multiply the clauses. */
        if (parts.all ? kept > 1 && open->count > 1 : open->count + kept > MAX_LITERALS)
            continue;
        if (parts.all && open->count == 1) {
            for (size_t p = 0; p < kept; p++)
                if (!require(scope, &parts.items[p], 1, hidden))
                    return NO;
        } else if (kept) {
            struct literal joined[MAX_LITERALS];
            memcpy(joined, open->items, i * sizeof *joined);
            memcpy(joined + i, parts.items, kept * sizeof *joined);
            memcpy(joined + i + kept, open->items + i + 1, (open->count - i - 1) * sizeof *joined);
            return require(scope, joined, open->count - 1 + kept, hidden) ? YES : NO;
        }
        return YES;
    }
    return MAYBE;
}

static bool require_open(struct dim_scope *scope, const struct open_literals *open, bool hidden)
{
    struct domain solved;
    if (open->only_symbol && sweep_solve(scope, open->only_symbol, open->items, open->count, &solved))
        return absorb(scope, open, solved);
    if (scope->nesting < DEEPEST_REWRITE && scope_afford(scope, 32)) {
        dim sum;
        struct range range;
        if (solve_for_sum(scope, open->items, open->count, &sum, &range))
            return clause_require_range(scope, sum, range, hidden);
        enum truth truth = require_in_parts(scope, open, hidden);
        if (truth != MAYBE)
            return truth == YES;
        uint32_t epoch = scope->epoch;
        if (open->count == 1 && open->items->kind == IS_ZERO && !learn_remainders(scope, open->items[0]))
            return false;
        if (scope->epoch != epoch)
            return require(scope, open->items, 1, hidden);
    }
    record(scope, open, hidden);
    if (open->count > 1 && !(open->symbols & ~scope->related_symbols)) {
        scope_revise(scope);
        return true;
    }
    SET_FACT(scope, scope->related_symbols, scope->related_symbols | open->symbols);
    scope_learned(scope, 0);
    return open->count > 1 || learn_literal(scope, scope->clauses.count - 1);
}

static bool require(struct dim_scope *scope, const struct literal *literals, size_t count, bool hidden)
{
    struct open_literals open;
    enum truth truth = find_open(scope, literals, count, &open);
    if (truth != MAYBE || open.has_unknown)
        return truth != NO;
    scope->nesting++;
    bool possible = require_open(scope, &open, hidden);
    scope->nesting--;
    return possible;
}

/* Requires a recorded clause again, in the form that newer facts give it. */
static bool revisit(struct dim_scope *scope, struct clause clause)
{
    if (clause.absorbed_by && !clause.absorbed_by->substituted)
        return true;
    scope->owner = clause.owner;
    if (!clause.defines || clause.defines->kind == ATOM_SYMBOL || is_stride_quotient(clause.defines))
        return require(scope, clause.literals, clause.count, clause.hidden);
    /* The replacement would make the clause itself look true. */
    dim difference = poly_add(scope, atom_rebuilt(scope, clause.defines), -1, clause.defines->replacement);
    return require(scope, &(struct literal){difference, IS_ZERO}, 1, clause.hidden);
}

static bool propagate(struct dim_scope *scope)
{
    struct text owner = scope->owner;
    bool possible = true;
    for (int round = 0; possible && round < PROPAGATION_ROUNDS && (scope->changed_symbols & scope->related_symbols);
         round++) {
        uint64_t changed = scope->changed_symbols;
        size_t end = scope->clauses.count;
        scope->changed_symbols = 0;
        for (size_t c = first_recent_clause(scope); possible && c < end; c++)
            if ((scope->clauses.items[c].symbols & changed) && scope_afford(scope, 16))
                possible = revisit(scope, scope->clauses.items[c]);
    }
    scope->changed_symbols = 0;
    scope->owner = owner;
    return possible;
}

bool clause_require(struct dim_scope *scope, const struct literal *literals, size_t count, bool hidden)
{
    struct dim_flags flags = dim_save_flags(scope);
    bool outermost = !scope->propagating;
    scope->propagating = true;
    bool possible = require(scope, literals, count, hidden) && (!outermost || propagate(scope));
    scope->propagating = !outermost;
    dim_restore_flags(scope, flags);
    return possible;
}

bool clause_require_range(struct dim_scope *scope, dim d, struct range range, bool hidden)
{
    struct literal above = {poly_add(scope, d, -1, dim_of(range.low)), AT_LEAST_ZERO};
    struct literal below = {poly_add(scope, dim_of(range.high), -1, d), AT_LEAST_ZERO};
    return (is_infinite(range.low) || clause_require(scope, &above, 1, hidden)) &&
           (is_infinite(range.high) || clause_require(scope, &below, 1, hidden));
}
