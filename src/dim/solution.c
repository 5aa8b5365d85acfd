/* The report of a walk's constraints.
 *
 * The facts are taken back and the recorded clauses are required again, the strongest kinds first. What is recorded
 * this time says the same as before, but without the clauses that later ones made needless. */
#include "dim/solution.h"

#include "dim/print.h"

enum { MOST_PRUNED_CLAUSES = 48, PRUNING_EFFORT = 600000 };

struct stated_domain {
    struct symbol *symbol;
    struct domain domain;
    struct text owner;
    size_t place; /* of the symbol in the scope */
};

/* A copy of the domains and clauses, which outlasts a rollback. */
struct statement {
    LIST(struct stated_domain) domains;
    LIST(struct clause) clauses;
};

static struct statement take_statement(struct dim_scope *scope, bool with_substituted)
{
    struct statement statement = {0};
    for (size_t i = 0; i < scope->symbols.count; i++) {
        struct symbol *symbol = scope->symbols.items[i];
        if (symbol->restricted && (with_substituted || !symbol->substituted))
            *LIST_PUSH(scope->arena, statement.domains) =
                (struct stated_domain){symbol, symbol->domain, symbol->owner, i};
    }
    for (size_t i = 0; i < scope->clauses.count; i++) {
        const struct clause *clause = &scope->clauses.items[i];
        if (!clause->assumed && (!clause->absorbed_by || (clause->absorbed_by->substituted && !with_substituted)))
            *LIST_PUSH(scope->arena, statement.clauses) = *clause;
    }
    return statement;
}

static bool defines_generated(const struct clause *clause)
{
    return clause->defines && clause->defines->kind == ATOM_SYMBOL && clause->defines->symbol->generated;
}

/* A hidden consequence must not shorten or rule out the constraints that it came from, so solving starts without them.
 * The assumptions are put back as they were made. */
static void drop_consequences(struct dim_scope *scope, struct statement *statement)
{
    size_t kept = 0;
    for (size_t i = 0; i < statement->clauses.count; i++)
        if (!statement->clauses.items[i].hidden || defines_generated(&statement->clauses.items[i]))
            statement->clauses.items[kept++] = statement->clauses.items[i];
    statement->clauses.count = kept;
    for (size_t i = 0; i < scope->clauses.count; i++)
        if (scope->clauses.items[i].assumed)
            *LIST_PUSH(scope->arena, statement->clauses) = scope->clauses.items[i];
}

static void keep_domains_alone(struct dim_scope *scope, const struct statement *statement)
{
    dim_rollback(scope, (struct dim_mark){0, 0});
    for (size_t i = 0; i < statement->domains.count; i++) {
        scope->owner = statement->domains.items[i].owner;
        learn_domain(scope, statement->domains.items[i].symbol, statement->domains.items[i].domain);
    }
}

/* Equalities teach the most, so they come first, then bounds, then choices. */
static int solving_order(const struct clause *clause)
{
    return clause->count > 1 ? 2 : clause->literals->kind != IS_ZERO;
}

/* Requires all but the clause at `left_out`. Returns the one that no sizes can meet, or NULL. */
static const struct clause *require_clauses(struct dim_scope *scope, const struct statement *statement, size_t left_out)
{
    for (int kind = 0; kind <= 2; kind++) {
        for (size_t i = 0; i < statement->clauses.count; i++) {
            const struct clause *clause = &statement->clauses.items[i];
            if (i == left_out || !clause->count || solving_order(clause) != kind)
                continue;
            scope->owner = clause->owner;
            if (!clause_require(scope, clause->literals, clause->count, clause->hidden))
                return clause;
        }
    }
    return NULL;
}

/* Whether the other clauses make it impossible that the literal at `held` is the only one of this clause that holds.
 * With SIZE_MAX for `held`: that none of them holds. */
static bool is_ruled_out(struct dim_scope *scope, const struct statement *statement, size_t index, size_t held)
{
    struct dim_mark mark = dim_mark(scope);
    const struct clause *clause = &statement->clauses.items[index];
    bool possible = true;
    for (size_t i = 0; possible && i < clause->count; i++) {
        struct literal literal = i == held ? clause->literals[i] : literal_negated(scope, clause->literals[i]);
        possible = clause_require(scope, &literal, 1, false);
    }
    possible = possible && !require_clauses(scope, statement, index);
    dim_rollback(scope, mark);
    return !possible;
}

/* Drops each clause that the others imply, and each choice that adds nothing to its clause. */
static void prune(struct dim_scope *scope, struct statement *statement)
{
    int64_t reserved = scope->effort - PRUNING_EFFORT;
    for (size_t c = statement->clauses.count; c-- > 0 && statement->clauses.count <= MOST_PRUNED_CLAUSES;) {
        struct clause *clause = &statement->clauses.items[c];
        if (scope->effort < reserved || !scope_afford(scope, 64))
            return;
        if (clause->hidden)
            continue;
        if (statement->clauses.count > 1 && is_ruled_out(scope, statement, c, SIZE_MAX))
            clause->count = 0;
        struct literal *kept = arena_copy(scope->arena, clause->literals, clause->count * sizeof *kept);
        clause->literals = kept;
        for (size_t i = clause->count; i-- > 0 && clause->count > 1;)
            if (is_ruled_out(scope, statement, c, i))
                memmove(&kept[i], &kept[i + 1], (--clause->count - i) * sizeof *kept);
    }
}

/* Leaves out the hidden clauses, so that no reported clause is dropped because a hidden one implies it. */
static struct statement visible_part(struct dim_scope *scope, const struct statement *whole)
{
    struct statement visible = {.domains = whole->domains};
    for (size_t i = 0; i < whole->clauses.count; i++)
        if (!whole->clauses.items[i].hidden)
            *LIST_PUSH(scope->arena, visible.clauses) = whole->clauses.items[i];
    return visible;
}

/* What the assumptions say by themselves. It is left out of the constraints. */
struct assumed {
    struct solved_constraints printed;
    const struct solved_symbol *sizes; /* by the symbol's place; NULL if nothing is assumed */
};

/* `assumed` is NULL when the statement is that of the assumptions themselves. */
static struct solved_constraints print_statement(struct dim_scope *scope, const struct statement *statement,
                                                 const struct assumed *assumed)
{
    LIST(struct solved_constraint) list = {0};
    struct names seen = {.arena = scope->arena};
    for (size_t i = 0; assumed && i < assumed->printed.count; i++)
        *names_entry(&seen, assumed->printed.items[i].expr) = 0;
    for (size_t i = 0; i < statement->domains.count; i++) {
        const struct stated_domain *stated = &statement->domains.items[i];
        struct range ends = domain_ends(stated->domain), base = stated->symbol->base;
        struct text conditions[MAX_DOMAIN_CONDITIONS];
        /* A generated symbol with one value is printed as that value everywhere, which only an assumption must explain.
         */
        if (stated->symbol->generated && ends.low == ends.high && assumed)
            continue;
        if (assumed && assumed->sizes)
            base = (struct range){assumed->sizes[stated->place].min, assumed->sizes[stated->place].max};
        size_t count = domain_print(scope->arena, stated->domain, symbol_name(scope, stated->symbol), base, conditions);
        for (size_t c = 0; c < count; c++)
            if (names_find(&seen, conditions[c]) == NAME_ABSENT)
                *LIST_PUSH(scope->arena, list) = (struct solved_constraint){stated->owner, conditions[c]};
    }
    for (size_t i = 0; i < statement->clauses.count; i++) {
        const struct clause *clause = &statement->clauses.items[i];
        struct text expr = clause_print(scope, clause);
        if (clause->count && names_find(&seen, expr) == NAME_ABSENT) {
            *names_entry(&seen, expr) = 0;
            *LIST_PUSH(scope->arena, list) = (struct solved_constraint){clause->owner, expr};
        }
    }
    return (struct solved_constraints){list.items, list.count};
}

/* The symbol's range and multiple under the present facts. The caller adds the name. */
static struct solved_symbol sum_up_symbol(struct dim_scope *scope, const struct symbol *symbol)
{
    dim value = dim_current(scope, symbol->atom->self);
    struct range range = form_range(scope, value);
    range = (struct range){int_max(range.low, symbol->range.low), int_min(range.high, symbol->range.high)};
    domain_nearest(symbol->domain, range.low, 1, &range.low);
    if (range.high != INT64_MAX)
        domain_nearest(symbol->domain, range.high, -1, &range.high);
    int64_t multiple = value.expr && range.low < range.high ? int_gcd(poly_content(value), value.offset) : 1;
    return (struct solved_symbol){.min = range.low, .max = range.high, .multiple_of = multiple};
}

/* A bound is only assumed if the next size beyond it is one that the assumptions leave out. */
static void mark_assumed(struct solved_symbol *sizes, const struct solved_symbol *assumed, struct range base)
{
    int64_t below = sizes->min - sizes->multiple_of, above = bound_add(sizes->max, sizes->multiple_of, INT64_MAX);
    sizes->min_assumed = below >= base.low && below < assumed->min;
    sizes->max_assumed = above <= base.high && above > assumed->max;
    sizes->multiple_assumed = assumed->multiple_of > 1 && sizes->multiple_of > 1;
}

static void report_symbols(struct dim_scope *scope, const struct assumed *assumed, struct solution *solution)
{
    struct solved_symbol *symbols = ARENA_ARRAY(scope->arena, struct solved_symbol, scope->symbols.count);
    solution->symbols = symbols;
    for (size_t i = 0; i < scope->symbols.count; i++) {
        struct symbol *symbol = scope->symbols.items[i];
        if (symbol->generated && !symbol->bindable && !symbol->restricted)
            continue;
        if (symbol->generated && (symbol->substituted || !dim_current(scope, symbol->atom->self).expr))
            continue;
        struct solved_symbol *sizes = &symbols[solution->symbol_count++];
        *sizes = sum_up_symbol(scope, symbol);
        sizes->name = symbol_name(scope, symbol);
        if (assumed->sizes)
            mark_assumed(sizes, &assumed->sizes[i], symbol->base);
    }
}

/* Solves the assumptions with no other facts. The caller must set the facts up again afterwards. */
static struct assumed solve_assumptions(struct dim_scope *scope)
{
    struct statement made = {0};
    for (size_t i = 0; i < scope->clauses.count; i++) {
        struct clause clause = scope->clauses.items[i];
        clause.hidden = false;
        if (clause.assumed)
            *LIST_PUSH(scope->arena, made.clauses) = clause;
    }
    keep_domains_alone(scope, &made);
    bool contradict = require_clauses(scope, &made, SIZE_MAX) != NULL;
    struct solved_symbol *sizes = ARENA_ARRAY(scope->arena, struct solved_symbol, scope->symbols.count);
    for (size_t i = 0; i < scope->symbols.count; i++)
        sizes[i] = sum_up_symbol(scope, scope->symbols.items[i]);
    struct statement whole = contradict ? made : take_statement(scope, true);
    /* Defining a generated symbol restricts nothing, but assuming its value does. */
    for (size_t i = 0; i < whole.clauses.count; i++)
        whole.clauses.items[i].hidden &= !defines_generated(&whole.clauses.items[i]);
    struct statement visible = visible_part(scope, &whole);
    keep_domains_alone(scope, &whole);
    if (!contradict)
        prune(scope, &visible);
    return (struct assumed){print_statement(scope, &visible, NULL), sizes};
}

static void solve_afresh(struct dim_scope *scope, const struct statement *first, const struct assumed *assumed,
                         struct solution *solution)
{
    keep_domains_alone(scope, first);
    const struct clause *impossible = require_clauses(scope, first, SIZE_MAX);
    if (impossible) {
        solution->unsatisfiable = true;
        solution->unsatisfiable_node = impossible->owner;
    }
    struct statement whole = impossible ? *first : take_statement(scope, true);
    struct statement visible = visible_part(scope, &whole);
    /* Only the domains are kept while printing, or a clause would simplify itself to `0 == 0`. */
    keep_domains_alone(scope, &whole);
    if (!impossible)
        prune(scope, &visible);
    solution->constraints = print_statement(scope, &visible, assumed);
    struct dim_mark mark = dim_mark(scope);
    if (require_clauses(scope, &whole, SIZE_MAX))
        dim_rollback(scope, mark);
}

struct solution dim_solve(struct dim_scope *scope)
{
    struct solution solution = {0};
    struct dim_flags flags = dim_save_flags(scope);
    bool is_solved = !scope->related_symbols && !scope->assumptions_made;
    struct statement statement = take_statement(scope, is_solved);
    drop_consequences(scope, &statement);
    struct assumed assumed = scope->assumptions_made ? solve_assumptions(scope) : (struct assumed){.sizes = NULL};
    solution.assumptions = assumed.printed;
    if (is_solved)
        solution.constraints = print_statement(scope, &statement, &assumed);
    else
        solve_afresh(scope, &statement, &assumed, &solution);
    report_symbols(scope, &assumed, &solution);
    dim_restore_flags(scope, flags);
    return solution;
}

bool dim_limits_data(struct dim_scope *scope)
{
    for (size_t i = 0; i < scope->symbols.count; i++) {
        const struct symbol *symbol = scope->symbols.items[i];
        if (!symbol->generated || symbol->bindable)
            continue;
        dim value = dim_current(scope, symbol->atom->self);
        const struct symbol *other = is_symbolic(value) ? value.expr->summary.only_symbol : NULL;
        if (symbol->restricted || (symbol->substituted && !(other && other->generated)))
            return true;
    }
    return false;
}

bool dim_frozen_symbol(struct dim_scope *scope, dim d, struct frozen_symbol *frozen)
{
    struct symbol *symbol = is_symbolic(d) ? d.expr->summary.only_symbol : NULL;
    struct range ends = symbol && symbol->restricted ? domain_ends(symbol->domain) : (struct range){0, 2};
    int64_t second = ends.low;
    if (ends.low == 1 && ends.high > 1)
        domain_nearest(symbol->domain, 2, 1, &second);
    if (second != ends.high)
        return false;
    *frozen = (struct frozen_symbol){symbol_name(scope, symbol), symbol->owner,    symbol->atom->self, ends.high,
                                     ends.low != ends.high,      symbol->generated};
    return true;
}

struct text next_expression_word(struct text *rest)
{
    while (rest->length && !identifier_character(*rest, false))
        *rest = (struct text){rest->bytes + 1, rest->length - 1};
    struct text word = {rest->bytes, 0};
    for (size_t length; (length = identifier_character(*rest, false)); word.length += length)
        *rest = (struct text){rest->bytes + length, rest->length - length};
    return word;
}

static bool nearest_in(struct domain domain, int64_t value, struct nearest_sizes *nearest)
{
    *nearest = (struct nearest_sizes){-1, -1};
    domain_nearest(domain, value, -1, &nearest->below);
    domain_nearest(domain, value, 1, &nearest->above);
    return nearest->below != value;
}

bool dim_nearest_sizes(struct dim_scope *scope, struct text name, int64_t value, struct nearest_sizes *nearest)
{
    const struct symbol *symbol = symbol_find(scope, name);
    if (!symbol || !symbol->substituted)
        return symbol && nearest_in(symbol->domain, value, nearest);
    /* It may stand for another symbol, or a number. */
    dim current = dim_current(scope, symbol->atom->self);
    struct segment only = {current.offset, current.offset, 1, NULL};
    if (!current.expr)
        return nearest_in((struct domain){&only, 1}, value, nearest);
    const struct symbol *other = current.expr->summary.only_symbol;
    bool is_other = other && dim_same(current, dim_current(scope, other->atom->self));
    return nearest_in(is_other ? other->domain : symbol->domain, value, nearest);
}
