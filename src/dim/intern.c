/* Interning of symbols, atoms, products and sums. Each object is found again by the bytes of its own key. */
#include "dim/algebra.h"

struct atom_entry {
    struct atom_key {
        int64_t offsets[2];
        uint32_t expr_ids[2];
        int64_t kind;
    } key;
    struct atom atom;
};

_Static_assert(sizeof(struct atom_key) == 32, "keys are compared as bytes, so they must have no padding");
_Static_assert(sizeof(struct term) == 16, "keys are compared as bytes, so they must have no padding");

struct expr_entry {
    struct expr expr;
    struct term terms[];
};

/* New memory is charged as work too, so that a request's steps bound it. */
enum { BYTES_PER_STEP = 12, INDEX_ENTRY_BYTES = 64 };

static void *allocate(struct dim_scope *scope, size_t size)
{
    scope_spend(scope, (int64_t)(size + INDEX_ENTRY_BYTES) / BYTES_PER_STEP);
    return arena_allocate(scope->arena, size);
}

static inline struct key_place *find_key(struct dim_scope *scope, struct keys *index, const void *key, size_t size)
{
    scope_spend(scope, 1 + (int64_t)size / 32);
    return keys_find(index, scope->arena, key, size);
}

static void join_summary(struct summary *whole, const struct summary *part)
{
    whole->only_symbol = !whole->symbols || whole->only_symbol == part->only_symbol ? part->only_symbol : NULL;
    whole->symbols |= part->symbols;
    whole->atoms |= part->atoms;
    whole->period = period_join(whole->period, part->period);
    whole->size += part->size;
    whole->depth = whole->depth > part->depth ? whole->depth : part->depth;
    whole->generated = whole->generated > part->generated ? whole->generated : part->generated;
    whole->never_falls &= part->never_falls;
}

static void finish_atom(struct dim_scope *scope, struct atom *atom)
{
    atom->id = (uint32_t)(scope->symbols.count + scope->atom_index.count);
    atom->summary.atoms |= (uint64_t)1 << atom->id % 64;
    struct term term = {1, monomial_intern(scope, &atom, 1)};
    atom->self = expr_intern(scope, &term, 1, 0);
}

struct symbol *symbol_new(struct dim_scope *scope, struct text name, struct range base, bool generated)
{
    struct segment *everything = ARENA_NEW(scope->arena, struct segment);
    struct symbol *symbol = ARENA_NEW(scope->arena, struct symbol);
    struct atom *atom = ARENA_NEW(scope->arena, struct atom);
    *everything = (struct segment){base.low, base.high, 1, NULL};
    *symbol = (struct symbol){name, atom, base, generated, .domain = {everything, 1}, .range = base};
    atom->symbol = symbol;
    atom->summary = (struct summary){.only_symbol = symbol,
                                     .symbols = (uint64_t)1 << scope->symbols.count % 64,
                                     .period = 1,
                                     .size = 1,
                                     .generated = generated ? (uint32_t)scope->symbols.count + 1 : 0,
                                     .never_falls = true};
    *LIST_PUSH(scope->arena, scope->symbols) = symbol;
    finish_atom(scope, atom);
    return symbol;
}

struct atom *atom_intern(struct dim_scope *scope, enum atom_kind kind, dim a, dim b)
{
    if (has_no_form(a) || has_no_form(b))
        return NULL;
    struct atom_key key = {{a.offset, b.offset}, {a.expr ? a.expr->id : 0, b.expr ? b.expr->id : 0}, kind};
    struct key_place *place = find_key(scope, &scope->atom_index, &key, sizeof key);
    if (place->key)
        return &((struct atom_entry *)place->key)->atom;

    struct summary summary = {.period = 1, .size = 1, .never_falls = kind != ATOM_DIV || !b.expr};
    if (a.expr)
        join_summary(&summary, &a.expr->summary);
    if (b.expr)
        join_summary(&summary, &b.expr->summary);
    if (kind == ATOM_DIV && !b.expr)
        summary.period =
            b.offset <= MAX_PERIOD && summary.period * b.offset <= MAX_PERIOD ? summary.period * b.offset : 0;
    if (++summary.depth > MAX_DEPTH || summary.size > MAX_TREE_SIZE) {
        scope->gave_up = true;
        return NULL;
    }
    struct atom_entry *entry = allocate(scope, sizeof *entry);
    *entry = (struct atom_entry){key, {.kind = kind, .a = a, .b = b, .summary = summary}};
    keys_fill(&scope->atom_index, place, &entry->key);
    finish_atom(scope, &entry->atom);
    return &entry->atom;
}

/* Higher degrees come first, and then lower ids. An id too large for its field makes the rest of the number a tie. */
static uint64_t order_of(struct atom *const *atoms, uint32_t degree)
{
    enum { ID_BITS = 28, LAST_ID = (1 << ID_BITS) - 1 };
    uint64_t first = (uint64_t)int_min(atoms[0]->id, LAST_ID);
    uint64_t second = degree > 1 && first < LAST_ID ? (uint64_t)int_min(atoms[1]->id, LAST_ID) : 0;
    return (uint64_t)(MAX_DEGREE - degree) << 2 * ID_BITS | first << ID_BITS | second;
}

const struct monomial *monomial_intern(struct dim_scope *scope, struct atom *const *atoms, uint32_t degree)
{
    if (degree == 1 && atoms[0]->self.expr)
        return atoms[0]->self.expr->terms->monomial;
    size_t size = degree * sizeof *atoms;
    struct key_place *place = degree > 1 ? find_key(scope, &scope->monomial_index, atoms, size) : NULL;
    if (place && place->key)
        return (const struct monomial *)((const char *)place->key - offsetof(struct monomial, atoms));
    struct monomial *monomial = allocate(scope, sizeof *monomial + size);
    monomial->order = order_of(atoms, degree);
    monomial->alone = NULL;
    monomial->degree = degree;
    memcpy(monomial->atoms, atoms, size);
    if (place)
        keys_fill(&scope->monomial_index, place, monomial->atoms);
    return monomial;
}

static struct summary summarise_sum(const struct term *terms, uint32_t count)
{
    struct summary summary = {.period = 1, .never_falls = true};
    for (uint32_t t = 0; t < count; t++) {
        const struct monomial *monomial = terms[t].monomial;
        summary.never_falls &= terms[t].coefficient > 0;
        for (uint32_t i = 0; i < monomial->degree; i++) {
            const struct atom *atom = monomial->atoms[i];
            join_summary(&summary, &atom->summary);
            /* A product rises only while its factors are not negative. */
            if (monomial->degree > 1 && atom->kind != ATOM_SYMBOL)
                summary.never_falls &= atom->kind == ATOM_DIV && atom->summary.depth == 1 && atom->a.offset >= 0;
        }
    }
    return summary;
}

static struct expr *expr_new(struct dim_scope *scope, const struct term *terms, uint32_t count)
{
    struct summary summary = summarise_sum(terms, count);
    scope_spend(scope, count * terms->monomial->degree / 4);
    if (summary.size > MAX_TREE_SIZE) {
        scope->gave_up = true;
        return NULL;
    }
    struct expr_entry *entry = allocate(scope, sizeof *entry + count * sizeof *terms);
    struct expr *expr = &entry->expr;
    /* Field by field, since clearing the caches' contents would take longer than all the rest. */
    expr->count = count;
    expr->id = ++scope->expr_count;
    expr->terms = entry->terms;
    expr->summary = summary;
    expr->content = 0;
    expr->opposite = NULL;
    expr->required_range = (struct range){INT64_MIN, INT64_MAX};
    expr->hard_offset = INT64_MIN;
    expr->current_epoch = expr->range_epoch = expr->unproved_epoch = expr->text_epoch = 0;
    expr->range_exact = false;
    for (uint32_t t = 0; t < count; t++) {
        entry->terms[t] = terms[t];
        expr->content = expr->content == 1 ? 1 : int_gcd(terms[t].coefficient, expr->content);
    }
    return expr;
}

dim expr_intern(struct dim_scope *scope, const struct term *terms, uint32_t count, int64_t offset)
{
    if (!count)
        return dim_of(offset);
    if (count == 1 && terms->coefficient == 1) {
        struct monomial *monomial = (struct monomial *)terms->monomial;
        if (!monomial->alone)
            monomial->alone = expr_new(scope, terms, 1);
        return monomial->alone ? (dim){offset, monomial->alone} : dim_unknown();
    }
    struct key_place *place = find_key(scope, &scope->expr_index, terms, count * sizeof *terms);
    if (place->key)
        return (dim){offset, (const struct expr *)((const char *)place->key - offsetof(struct expr_entry, terms))};
    const struct expr *expr = expr_new(scope, terms, count);
    if (!expr)
        return dim_unknown();
    keys_fill(&scope->expr_index, place, expr->terms);
    return (dim){offset, expr};
}
