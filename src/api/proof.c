#include "api/proof.h"

#include <inttypes.h>

#include "dim/symbols.h"

enum {
    /* A walk spends no work on what is linear in the model, so each is charged for that here. */
    WORK_PER_WALK = 300,
    WORK_PER_VALUE = 6,
    DEEPEST_CUT = 512,
    /* Once no proof can come, a counterexample is still the better answer, and is sought for this many walks. */
    MOST_WALKS_IN_DOUBT = 200,
    LONGEST_REASON = 300,
};

static struct variable *find_variable(const struct proof *proof, struct text name)
{
    uint32_t index = names_find(&proof->variable_index, name);
    return index == NAME_ABSENT ? NULL : &proof->variables[index];
}

bool proof_names_symbol(const struct proof *proof, struct text constraint, bool is_given)
{
    while (constraint.length) {
        const struct variable *variable = find_variable(proof, next_expression_word(&constraint));
        if (variable && variable->is_given == is_given)
            return true;
    }
    return false;
}

static bool names_size_from_data(const struct proof *proof, struct text constraint)
{
    while (constraint.length) {
        struct text word = next_expression_word(&constraint);
        if (word.length && word.bytes[0] == '_' && !find_variable(proof, word))
            return true;
    }
    return false;
}

/* The result lasts until the next walk. */
static const struct analysis *walk_with(struct proof *proof, const struct binding *bindings, size_t count)
{
    const struct options *asked = proof->whole->options;
    struct options *options = ARENA_NEW(proof->scratch, struct options);
    *options = (struct options){bindings, count, asked->overrides, asked->override_count};
    if (asked->memory.fit)
        options->memory = asked->memory;
    proof->walks++;
    guard_spend(proof->scratch->guard,
                WORK_PER_WALK + WORK_PER_VALUE * (proof->whole->values.count + proof->variable_count));
    return infer_model(proof->model, options, proof->scratch, true);
}

static const struct analysis *walk_box(struct proof *proof)
{
    arena_release(proof->scratch);
    struct binding *bindings = ARENA_ARRAY(proof->scratch, struct binding, proof->variable_count);
    size_t count = 0;
    for (size_t i = 0; i < proof->variable_count; i++)
        if (proof->variables[i].is_bound)
            bindings[count++] = proof->variables[i].sizes;
    return walk_with(proof, bindings, count);
}

static bool surely_fails(const struct analysis *analysis)
{
    for (size_t i = 0; i < analysis->errors.count; i++)
        if (is_sure_error(&analysis->errors.items[i]))
            return true;
    return false;
}

/* Counterexamples */

struct corner {
    struct proof *proof;
    bool is_highest;
    LIST(struct binding) sizes;
    struct dim_scope *scope; /* in which relations are worked out */
    bool *is_listed;         /* by variable */
};

/* The variable's size at the corner, which then lists it. A relation that gives no size is -1. */
static bool size_at_corner(void *context, struct text name, dim *size)
{
    struct corner *corner = context;
    struct proof *proof = corner->proof;
    const struct variable *variable = find_variable(proof, name);
    if (!variable)
        return false;
    const struct binding *sizes = &variable->sizes;
    guard_spend(proof->scratch->guard, 4);
    *size = dim_of(corner->is_highest && variable->is_given && sizes->kind == BIND_RANGE ? sizes->last : sizes->value);
    if (sizes->kind == BIND_RELATION)
        dim_parse(corner->scope, sizes->relation, size_at_corner, corner, size);
    if (!dim_is_number(*size) || size->offset < 0) {
        *size = dim_of(-1);
        if (!proof->bad_relation.length)
            proof->bad_relation = rule_format(&proof->whole->rule, "`%t=%t`", sizes->name, sizes->relation);
    } else if (variable->is_in_model && !corner->is_listed[variable - proof->variables]) {
        corner->is_listed[variable - proof->variables] = true;
        *LIST_PUSH(proof->scratch, corner->sizes) = (struct binding){sizes->name, size->offset};
    }
    return true;
}

static void describe_bad_relation(struct proof *proof, const struct corner *corner)
{
    struct buffer message = {.arena = proof->whole->arena};
    buffer_add(&message, proof->bad_relation);
    buffer_add_string(&message, " is negative or undefined");
    for (size_t i = 0; i < corner->sizes.count && message.length < LONGEST_REASON; i++)
        buffer_printf(&message, "%s%.*s=%" PRId64, i ? "," : " at ", TEXT_ARGS(corner->sizes.items[i].name),
                      corner->sizes.items[i].value);
    proof->bad_relation = buffer_text(&message);
}

/* The plain sizes at a corner of the box, which last until the next walk. It may find a bad relation. */
static struct corner find_corner(struct proof *proof, bool is_highest)
{
    arena_release(proof->scratch);
    struct corner corner = {proof, is_highest, .scope = dim_scope_new(proof->scratch),
                            .is_listed = ARENA_ZEROED(proof->scratch, bool, proof->variable_count)};
    dim size;
    for (size_t i = 0; i < proof->variable_count; i++)
        if (proof->variables[i].is_bound)
            size_at_corner(&corner, proof->variables[i].name, &size);
    if (proof->bad_relation.length)
        describe_bad_relation(proof, &corner);
    return corner;
}

/* Walks a corner under a plain `bind`. True if that settles the search. */
static bool try_corner(struct proof *proof, bool is_highest)
{
    struct corner corner = find_corner(proof, is_highest);
    if (proof->bad_relation.length)
        return true;
    if (!surely_fails(walk_with(proof, corner.sizes.items, corner.sizes.count)))
        return false;
    proof->counterexample =
        arena_copy(proof->whole->arena, corner.sizes.items, corner.sizes.count * sizeof *corner.sizes.items);
    proof->counterexample_count = corner.sizes.count;
    return true;
}

/* What a walk leaves open */

struct cut {
    struct variable *variable; /* NULL if no cut would help */
    int64_t lower_last;        /* the last size of the lower part */
};

static int64_t steps_across(const struct binding *range)
{
    return (range->last - range->value) / range->step;
}

/* The request's own ranges are cut before free symbols, and wide ones before narrow ones. */
static void offer(struct cut *cut, struct variable *variable)
{
    const struct variable *best = cut->variable;
    if (!variable || !binding_has_many_sizes(&variable->sizes))
        return;
    if (!best || variable->is_given > best->is_given ||
        (variable->is_given == best->is_given && steps_across(&variable->sizes) > steps_across(&best->sizes)))
        cut->variable = variable;
}

/* It cuts at a bound that the constraints set, if there is one. A wide range is cut low, where the odd cases are. */
static int64_t choose_lower_last(const struct analysis *walk, const struct variable *variable)
{
    enum { FEW_STEPS = 8 };
    const struct binding *range = &variable->sizes;
    int64_t half = steps_across(range) / 2, low_cut = range->value / range->step;
    int64_t steps = range->last == INT64_MAX && low_cut < half - FEW_STEPS ? low_cut + FEW_STEPS : half;
    for (size_t i = 0; i < walk->solution.symbol_count; i++) {
        const struct solved_symbol *symbol = &walk->solution.symbols[i];
        if (!text_equal(symbol->name, variable->name))
            continue;
        if (symbol->min > range->value && symbol->min <= range->last)
            steps = (symbol->min - 1 - range->value) / range->step;
        else if (symbol->max < range->last && symbol->max >= range->value)
            steps = (symbol->max - range->value) / range->step;
    }
    return range->value + steps * range->step;
}

static void note_doubt(struct proof *proof, struct text node, const char *format, struct text subject)
{
    struct rule *rule = &proof->whole->rule;
    proof->latest = (struct doubt){rule_format(rule, "%t", node), rule_format(rule, format, subject)};
}

/* Offers the symbols of those that are not standing, and returns whether there are any. */
static bool offer_open(struct proof *proof, struct solved_constraints list, const char *format, struct cut *cut)
{
    const struct solved_constraint *first = NULL;
    for (size_t i = 0; i < list.count; i++) {
        if (names_find(&proof->standing, list.items[i].expr) != NAME_ABSENT)
            continue;
        first = first ? first : &list.items[i];
        for (struct text rest = list.items[i].expr; rest.length;)
            offer(cut, find_variable(proof, next_expression_word(&rest)));
    }
    if (first && names_size_from_data(proof, first->expr))
        note_doubt(proof, first->node, "whether %t holds depends on the data", first->expr);
    else if (first)
        note_doubt(proof, first->node, format, first->expr);
    return first != NULL;
}

static bool note_unchecked(struct proof *proof, const struct analysis *walk)
{
    const struct finding *finding = walk->errors.count ? walk->errors.items : NULL;
    for (size_t i = 0; !finding && i < walk->warnings.count; i++)
        if (walk->warnings.items[i].code == FAULT_UNCHECKED)
            finding = &walk->warnings.items[i];
    if (finding)
        note_doubt(proof, finding->node, "%t", finding->message);
    return finding != NULL;
}

/* False if the walk proves its box. Else `latest` says why not, and `cut` what to try next. */
static bool find_cut(struct proof *proof, const struct analysis *walk, struct cut *cut)
{
    bool is_open = offer_open(proof, walk->solution.assumptions, "the shapes are known only where %t", cut);
    is_open |= offer_open(proof, walk->solution.constraints, "%t could not be decided", cut);
    is_open |= note_unchecked(proof, walk);
    /* What data may give is bounded by the box's largest sizes, so a limit on it may hide one on smaller sizes. */
    if (!is_open && !dim_limits_data(walk->scope))
        return false;
    struct cut any = {0};
    for (size_t i = 0; i < proof->variable_count; i++)
        if (proof->variables[i].is_given)
            offer(&any, &proof->variables[i]);
    if (!is_open && any.variable)
        note_doubt(proof, text_of(""), "%t", text_of("a size that data decides must suit the others"));
    if (!cut->variable)
        *cut = any;
    if (cut->variable)
        cut->lower_last = choose_lower_last(walk, cut->variable);
    return is_open || cut->variable;
}

/* The search */

static bool search_box(struct proof *proof);

/* These two return whether the search is over. */
static bool search_parts(struct proof *proof, struct cut cut)
{
    struct variable *variable = cut.variable, before = *variable;
    proof->depth++;
    variable->is_bound = true;
    variable->sizes.last = cut.lower_last;
    bool is_over = search_box(proof);
    variable->sizes.last = before.sizes.last;
    variable->sizes.value = cut.lower_last + before.sizes.step;
    is_over = is_over || search_box(proof);
    *variable = before;
    proof->depth--;
    return is_over;
}

/* Rules are written for symbols from 1 up, so 0 is always walked as a number. */
static struct variable *find_range_from_zero(const struct proof *proof)
{
    for (struct variable *variable = proof->variables; variable < proof->variables + proof->variable_count; variable++)
        if (variable->is_bound && binding_has_many_sizes(&variable->sizes) && !variable->sizes.value)
            return variable;
    return NULL;
}

static bool has_relation(const struct proof *proof)
{
    for (size_t i = 0; i < proof->variable_count; i++)
        if (proof->variables[i].sizes.kind == BIND_RELATION)
            return true;
    return false;
}

static bool search_box(struct proof *proof)
{
    if (proof->doubt.reason.length && proof->walks > MOST_WALKS_IN_DOUBT)
        return true;
    struct cut cut = {find_range_from_zero(proof), 0};
    if (!cut.variable) {
        /* A relation may give no size here, which a corner can put in words, and a walk cannot. */
        if (has_relation(proof) && try_corner(proof, false))
            return true;
        const struct analysis *walk = walk_box(proof);
        bool fails = surely_fails(walk);
        if (!find_cut(proof, walk, &cut))
            return false;
        if (fails && try_corner(proof, false))
            return true;
    }
    if (cut.variable && proof->depth < DEEPEST_CUT)
        return search_parts(proof, cut);
    if (!proof->doubt.reason.length)
        proof->doubt =
            proof->latest.reason.length ? proof->latest : (struct doubt){.reason = text_of("too many start at 0")};
    return false;
}

/* A free symbol that is cut later keeps to the sizes that the standing constraints leave it. */
static void narrow_free_symbols(struct proof *proof, const struct solution *solution, const struct names *named)
{
    for (const struct solved_symbol *symbol = solution->symbols; symbol < solution->symbols + solution->symbol_count;
         symbol++) {
        struct variable *variable = find_variable(proof, symbol->name);
        if (!variable || variable->is_given || names_find(named, symbol->name) == NAME_ABSENT)
            continue;
        variable->sizes.value = symbol->min;
        variable->sizes.last = symbol->max;
        variable->sizes.step = symbol->multiple_of;
    }
}

/* They are read where no range is at 0, since an empty tensor would make them `batch == 0 or ...`. */
static void find_standing(struct proof *proof)
{
    struct arena *arena = proof->whole->arena;
    struct variable *asked = proof->variables;
    proof->variables = arena_copy(arena, asked, proof->variable_count * sizeof *asked);
    for (struct variable *variable = proof->variables; variable < proof->variables + proof->variable_count; variable++)
        if (variable->is_given && binding_has_many_sizes(&variable->sizes) && !variable->sizes.value)
            variable->sizes.value = variable->sizes.step;
    const struct solution *solution = &walk_box(proof)->solution;
    proof->variables = asked;
    const struct solved_constraints lists[] = {solution->constraints, solution->assumptions};
    struct names named = {.arena = proof->scratch};
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        for (size_t i = 0; i < lists[list].count; i++) {
            struct text expr = lists[list].items[i].expr;
            if (proof_names_symbol(proof, expr, true) || names_size_from_data(proof, expr))
                continue;
            *names_entry(&proof->standing, (struct text){arena_copy(arena, expr.bytes, expr.length), expr.length}) = 0;
            while (expr.length)
                *names_entry(&named, next_expression_word(&expr)) = 0;
        }
    }
    narrow_free_symbols(proof, solution, &named);
}

static void search(void *context)
{
    struct proof *proof = context;
    find_corner(proof, false);
    if (!proof->bad_relation.length) {
        find_standing(proof);
        /* Constraints do not tell where int64 ends, so the largest sizes are always walked. If they fail, the search
         * goes on for a smaller counterexample, which shows where the trouble starts. */
        try_corner(proof, true);
    }
    if (!proof->bad_relation.length)
        search_box(proof);
    proof->is_finished = true;
}

static void list_variables(struct proof *proof)
{
    const struct analysis *whole = proof->whole;
    struct names given = {.arena = whole->arena};
    for (size_t i = 0; i < whole->options->binding_count; i++)
        *names_entry(&given, whole->options->bindings[i].name) = (uint32_t)i;
    LIST(struct variable) variables = {0};
    struct named_size size;
    for (size_t i = 0; dim_named_size(whole->scope, i, &size); i++) {
        if (size.from_data)
            continue;
        bool is_given = size.bound_as.length > 0;
        struct binding every_size = {size.name, 1, BIND_RANGE, INT64_MAX, 1};
        *names_entry(&proof->variable_index, size.name) = (uint32_t)variables.count;
        *LIST_PUSH(whole->arena, variables) = (struct variable){
            size.name, is_given ? whole->options->bindings[names_find(&given, size.bound_as)] : every_size, is_given,
            is_given, size.is_in_model};
    }
    proof->variables = variables.items;
    proof->variable_count = variables.count;
}

struct proof search_for_proof(struct analysis *whole, const struct shaped_model *model)
{
    struct proof proof = {model, whole, .variable_index.arena = whole->arena, .standing.arena = whole->arena,
                          .scratch = arena_scratch(whole->arena)};
    list_variables(&proof);
    guard_attempt(whole->arena->guard, search, &proof);
    arena_release(proof.scratch);
    if (!proof.is_finished && !proof.doubt.reason.length) {
        struct text reason = proof.latest.reason;
        proof.doubt =
            (struct doubt){proof.latest.node,
                           rule_format(&whole->rule, "%t%sthe budget ended after %z walks", reason,
                                       reason.length ? ", and " : "", proof.walks),
                           text_of("narrow the ranges, or allow more work with --request-work (in C, budget.work)")};
    }
    return proof;
}
