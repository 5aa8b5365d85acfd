/* Prints an expression the way a person would write it: the shortest of a few forms with the same value. */
#include "dim/print.h"

/* The parts of an expression are too short for a call to memcpy to pay. */
static inline char *put(char *to, struct text text)
{
    size_t at = 0;
    for (; at + sizeof(uint64_t) <= text.length; at += sizeof(uint64_t))
        memcpy(to + at, text.bytes + at, sizeof(uint64_t));
    if (at && at < text.length)
        memcpy(to + text.length - sizeof(uint64_t), text.bytes + text.length - sizeof(uint64_t), sizeof(uint64_t));
    else
        for (; at < text.length; at++)
            to[at] = text.bytes[at];
    return to + text.length;
}

static struct text concatenated(struct dim_scope *scope, struct text left, struct text middle, struct text right,
                                struct text end)
{
    size_t length = left.length + middle.length + right.length + end.length;
    scope_spend(scope, 2 + (int64_t)(left.length + right.length) / 16);
    char *bytes = arena_allocate(scope->arena, length);
    put(put(put(put(bytes, left), middle), right), end);
    return (struct text){bytes, length};
}

static inline struct printed join(struct dim_scope *scope, enum precedence binds, struct text left, const char *middle,
                                  struct text right, const char *end)
{
    return (struct printed){concatenated(scope, left, text_of(middle), right, text_of(end)), binds};
}

static struct printed print_number(struct dim_scope *scope, int64_t number)
{
    char *digits = arena_allocate(scope->arena, LONGEST_INT);
    return (struct printed){{digits, spell_int(digits, number)}, number < 0 ? BINDS_SUM : BINDS_ATOM};
}

static struct text grouped(struct dim_scope *scope, struct printed part, enum precedence needed)
{
    return part.binds >= needed ? part.text : join(scope, BINDS_ATOM, (struct text){0}, "(", part.text, ")").text;
}

/* An empty `left` is the empty product. */
static struct printed times(struct dim_scope *scope, struct printed left, struct printed right)
{
    if (!left.text.length)
        return right;
    return join(scope, BINDS_PRODUCT, grouped(scope, left, BINDS_PRODUCT), " * ", grouped(scope, right, BINDS_PRODUCT),
                "");
}

static struct printed scaled(struct dim_scope *scope, int64_t factor, struct printed part)
{
    factor = factor < 0 ? -factor : factor;
    return factor == 1 ? part : times(scope, print_number(scope, factor), part);
}

static struct printed divided(struct dim_scope *scope, struct printed a, const char *sign, struct printed b)
{
    return join(scope, BINDS_QUOTIENT, grouped(scope, a, BINDS_PRODUCT), sign, grouped(scope, b, BINDS_ATOM), "");
}

/* Adds or subtracts a part. A leading minus always applies to the whole first term, so it can become the operator. */
static struct printed plus(struct dim_scope *scope, struct printed sum, bool subtract, struct printed part)
{
    if (subtract && !sum.text.length)
        return join(scope, BINDS_SUM, sum.text, "-", grouped(scope, part, BINDS_PRODUCT), "");
    if (subtract)
        return join(scope, BINDS_SUM, sum.text, " - ", grouped(scope, part, BINDS_QUOTIENT), "");
    if (!sum.text.length)
        return part;
    if (part.text.bytes[0] == '-')
        return join(scope, BINDS_SUM, sum.text, " - ", (struct text){part.text.bytes + 1, part.text.length - 1}, "");
    return join(scope, BINDS_SUM, sum.text, " + ", part.text, "");
}

/* factor * part + rest */
static struct printed with_rest(struct dim_scope *scope, int64_t factor, struct printed part, dim rest)
{
    struct printed none = {0};
    part = scaled(scope, factor, part);
    if (dim_is(rest, 0))
        return plus(scope, none, factor < 0, part);
    if (factor < 0)
        return plus(scope, form_print(scope, rest), true, part);
    return plus(scope, part, false, form_print(scope, rest));
}

static struct printed print_operation(struct dim_scope *scope, enum atom_kind kind, dim a, dim b)
{
    if (kind == ATOM_DIV)
        return divided(scope, form_print(scope, a), " // ", form_print(scope, b));
    struct text start =
        join(scope, BINDS_ATOM, (struct text){0}, kind == ATOM_MIN ? "min(" : "max(", form_print(scope, a).text, "")
            .text;
    return join(scope, BINDS_ATOM, start, ", ", form_print(scope, b).text, ")");
}

static struct printed print_atom(struct dim_scope *scope, const struct atom *atom)
{
    if (atom->kind == ATOM_SYMBOL)
        return (struct printed){symbol_name(scope, atom->symbol), BINDS_ATOM};
    return print_operation(scope, atom->kind, atom->a, atom->b);
}

/* In a product, plain symbols come first, and the rest follow the order in which the model names their symbols. */
static bool prints_before(dim a, dim b)
{
    bool a_plain = a.expr->summary.size == 1 && !a.offset, b_plain = b.expr->summary.size == 1 && !b.offset;
    return a_plain != b_plain ? a_plain : __builtin_ctzll(symbols_of(a)) < __builtin_ctzll(symbols_of(b));
}

static void sort_factors(dim *factors, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        dim factor = factors[i];
        size_t at = i;
        for (; at > 0 && prints_before(factor, factors[at - 1]); at--)
            factors[at] = factors[at - 1];
        factors[at] = factor;
    }
}

/* Prints a term without its sign. Where h is a multiple of 16, 8 * (h // 16) is h // 2. */
static struct printed print_term(struct dim_scope *scope, struct term term, bool alone)
{
    struct printed product = {0};
    int64_t divisor = 1, larger;
    uint32_t degree = term.monomial->degree;
    dim *factors = ARENA_ARRAY(scope->arena, dim, degree);
    for (uint32_t i = 0; i < degree; i++) {
        const struct atom *atom = term.monomial->atoms[i];
        const struct symbol *symbol = is_stride_quotient(atom) ? atom->summary.only_symbol : NULL;
        if (symbol && domain_ends(symbol->domain).low % atom->b.offset == 0 &&
            !__builtin_mul_overflow(divisor, atom->b.offset, &larger)) {
            divisor = larger;
            atom = symbol->atom;
        }
        factors[i] = atom->self;
    }
    sort_factors(factors, degree);
    for (uint32_t i = 0; i < degree; i++)
        product = times(scope, product,
                        alone ? print_atom(scope, lone_atom(factors[i].expr->terms)) : form_print(scope, factors[i]));
    int64_t common = int_gcd(term.coefficient, divisor);
    product = scaled(scope, term.coefficient / common, product);
    return divisor == common ? product : divided(scope, product, " // ", print_number(scope, divisor / common));
}

static bool is_later_symbol(const struct term *a, const struct term *b)
{
    const struct atom *x = lone_atom(a), *y = lone_atom(b);
    if (!x || !y || x->kind != ATOM_SYMBOL || y->kind != ATOM_SYMBOL)
        return false;
    struct text first = x->symbol->name, second = y->symbol->name;
    if (x->symbol->generated || y->symbol->generated)
        return x->symbol->generated && !y->symbol->generated;
    int order = memcmp(first.bytes, second.bytes, first.length < second.length ? first.length : second.length);
    return order > 0 || (order == 0 && first.length > second.length);
}

/* Symbols are added in alphabetical order, so that the order of a request's inputs does not show. */
static const struct term *sorted_terms(struct dim_scope *scope, const struct expr *expr)
{
    struct term *terms = ARENA_ARRAY(scope->arena, struct term, expr->count);
    for (uint32_t t = 0; t < expr->count; t++) {
        uint32_t at = t;
        for (; at > 0 && is_later_symbol(&terms[at - 1], &expr->terms[t]); at--)
            terms[at] = terms[at - 1];
        terms[at] = expr->terms[t];
    }
    return terms;
}

/* Term by term, with the positive ones first. */
static struct printed print_plainly(struct dim_scope *scope, dim d)
{
    const struct term *terms = sorted_terms(scope, d.expr);
    bool alone = dim_same(terms->monomial->atoms[0]->self, d);
    struct printed sum = {0};
    for (int negative = 0; negative <= 1; negative++) {
        if (negative && !sum.text.length && d.offset > 0) {
            sum = print_number(scope, d.offset);
            d.offset = 0;
        }
        for (uint32_t t = 0; t < d.expr->count; t++)
            if ((terms[t].coefficient < 0) == negative)
                sum = plus(scope, sum, negative, print_term(scope, terms[t], alone));
    }
    return d.offset ? plus(scope, sum, false, print_number(scope, d.offset)) : sum;
}

/* Each offer_ function tries one way of writing d, and keeps it in `best` if it is shorter. */
static void offer(struct printed *best, struct printed candidate)
{
    if (candidate.text.length < best->text.length)
        *best = candidate;
}

/* (h + 1) // 2 - 1 is (h - 1) // 2, and max(h, 2) - 2 is max(h - 2, 0). */
static void offer_folded(struct dim_scope *scope, dim d, struct printed *best)
{
    for (uint32_t t = 0; d.offset && t < d.expr->count; t++) {
        const struct atom *atom = lone_atom(&d.expr->terms[t]);
        int64_t factor = d.expr->terms[t].coefficient;
        if (!atom || atom->kind == ATOM_SYMBOL || is_stride_quotient(atom) || d.offset % factor)
            continue;
        int64_t shift = d.offset / factor;
        dim a = poly_add(scope, atom->a, shift, atom->kind == ATOM_DIV ? atom->b : dim_of(1));
        dim b = atom->kind == ATOM_DIV ? atom->b : poly_shift(scope, atom->b, shift);
        dim rest = poly_add(scope, (dim){0, d.expr}, -factor, atom->self);
        if (has_no_form(a) || has_no_form(b) || has_no_form(rest) ||
            (atom->kind != ATOM_DIV && !dim_is(b, 0) && !dim_is(b, 1)))
            continue;
        struct printed candidate = with_rest(scope, factor, print_operation(scope, atom->kind, a, b), rest);
        if (candidate.text.length < best->text.length + (atom->kind != ATOM_DIV))
            *best = candidate;
        return;
    }
}

/* a - b * (a // b) is a % b. */
static void offer_remainder(struct dim_scope *scope, dim d, struct printed *best)
{
    struct atom_list atoms = poly_atoms(d);
    for (size_t i = 0; i < atoms.count; i++) {
        const struct atom *atom = atoms.items[i];
        if (atom->kind != ATOM_DIV || is_stride_quotient(atom))
            continue;
        struct division parts = poly_divide(scope, d, poly_mul(scope, atom->b, atom->self));
        dim share = parts.quotient, a = atom->a;
        dim rest = poly_add(scope, parts.remainder, 1, poly_mul(scope, share, a));
        if (dim_is(share, 0) || has_no_form(rest) || (rest.expr && rest.expr->count >= d.expr->count))
            continue;
        if (!share.expr && share.offset > 0 && !atom->b.expr) {
            /* b - 1 - a % b is (-a - 1) % b. */
            rest = poly_add(scope, rest, -share.offset, dim_of(atom->b.offset - 1));
            a = poly_add(scope, dim_of(-1), -1, a);
            a.offset = floor_mod(a.offset, atom->b.offset);
            share.offset = -share.offset;
        }
        if (has_no_form(rest) || has_no_form(a))
            continue;
        struct printed remainder = divided(scope, form_print(scope, a), " % ", form_print(scope, atom->b));
        int64_t sign = share.expr && share.expr->terms[0].coefficient < 0 ? -1 : 1;
        if (share.expr)
            remainder = times(scope, form_print(scope, poly_scale(scope, share, sign)), remainder);
        offer(best, with_rest(scope, share.expr ? -sign : -share.offset, remainder, rest));
        return;
    }
}

static void offer_product(struct dim_scope *scope, struct factors *factors, dim rest, struct printed *best)
{
    struct printed product = {0};
    if (factors->content != 1 && factors->content != -1)
        product = print_number(scope, factors->content < 0 ? -factors->content : factors->content);
    sort_factors(factors->items, factors->count);
    for (size_t i = 0; i < factors->count; i++)
        product = times(scope, product, form_print(scope, factors->items[i]));
    product = with_rest(scope, factors->content < 0 ? -1 : 1, product, rest);
    if (product.text.length < best->text.length + (factors->count > 1))
        *best = product;
}

static void offer_factored(struct dim_scope *scope, dim d, struct printed *best)
{
    struct factors factors;
    poly_factor(scope, d, &factors);
    if (factors.count > 1 || (factors.content != 1 && factors.content != -1)) {
        offer_product(scope, &factors, dim_of(0), best);
        return;
    }
    dim product = leading_product(scope, d), rest = poly_add(scope, d, -1, product);
    if (!is_symbolic(product) || has_no_form(rest) || dim_is(rest, 0) ||
        (rest.expr && rest.expr->count >= d.expr->count))
        return;
    poly_factor(scope, product, &factors);
    offer_product(scope, &factors, rest, best);
}

static bool is_narrower(struct range range, int64_t width)
{
    return range.high < bound_add(range.low, width, INT64_MAX) || range.low > range.high;
}

/* Whatever its form, an expression in h whose values are those of (a * h + b) // m is printed so. */
static void offer_fitted(struct dim_scope *scope, dim d, struct printed *best)
{
    int64_t rise, period;
    struct range gap;
    if (!sweep_slope(d, &rise, &period) || rise < 0)
        return;
    int64_t common = int_gcd(rise, period), divisor = int_max(period / common, 1);
    dim line = poly_scale(scope, d.expr->summary.only_symbol->atom->self, rise / common);
    dim difference = poly_add(scope, poly_scale(scope, d, divisor), -1, line);
    /* A look at a few points saves most sweeps. */
    if (!is_symbolic(difference) || !is_narrower(sample_values(scope, difference).range, divisor) ||
        !sweep_range(scope, difference, &gap) || is_infinite(gap.low) || is_infinite(gap.high) ||
        !is_narrower(gap, divisor))
        return;
    int64_t latest = bound_add(gap.low, divisor - 1, INT64_MAX), whole = floor_div(latest, divisor);
    if (divisor == 1) {
        offer(best, form_print(scope, poly_shift(scope, line, whole)));
    } else if (bound_mul(whole, divisor) >= gap.high) {
        offer(best, with_rest(scope, 1, print_operation(scope, ATOM_DIV, line, dim_of(divisor)), dim_of(whole)));
    } else {
        line.offset = gap.high > 0 ? gap.high : latest;
        offer(best, print_operation(scope, ATOM_DIV, line, dim_of(divisor)));
    }
}

static struct printed print_shortest(struct dim_scope *scope, dim d)
{
    struct printed best = print_plainly(scope, d);
    const struct summary *summary = &d.expr->summary;
    if (summary->size == 1 || is_infinite(d.offset) || scope->nesting >= MAX_NESTING ||
        !scope_afford(scope, 16 + 4 * (int64_t)best.text.length))
        return best;
    scope->nesting++;
    const struct atom *atom = d.expr->count == 1 ? lone_atom(d.expr->terms) : NULL;
    bool is_one_division = atom && atom->kind == ATOM_DIV && summary->depth == 1;
    if (summary->only_symbol && summary->depth > 0 &&
        (!is_one_division || domain_has_pattern(summary->only_symbol->domain)))
        offer_fitted(scope, d, &best);
    offer_folded(scope, d, &best);
    if (d.expr->count > 1) {
        offer_remainder(scope, d, &best);
        offer_factored(scope, d, &best);
    }
    scope->nesting--;
    return best;
}

struct printed_entry {
    struct printed_key {
        int64_t offset;
        uint32_t expr_id, epoch;
    } key;
    struct printed printed;
};

struct printed form_print(struct dim_scope *scope, dim d)
{
    if (!is_symbolic(d))
        return d.expr ? (struct printed){text_of("?"), BINDS_ATOM} : print_number(scope, d.offset);
    const struct printed_key key = {d.offset, d.expr->id, scope->epoch};
    const struct printed_entry *known = keys_find(&scope->printed_index, scope->arena, &key, sizeof key)->key;
    if (known)
        return known->printed;
    scope_spend(scope, 8);
    struct dim_flags flags = dim_save_flags(scope);
    struct printed_entry *entry = ARENA_ARRAY(scope->arena, struct printed_entry, 1);
    *entry = (struct printed_entry){key, print_shortest(scope, d)};
    dim_restore_flags(scope, flags);
    /* The parts have been added since, so the key's place may be another. */
    struct key_place *place = keys_find(&scope->printed_index, scope->arena, &key, sizeof key);
    keys_fill(&scope->printed_index, place, entry);
    return entry->printed;
}

void dim_print(struct dim_scope *scope, dim d, struct buffer *out)
{
    d = dim_current(scope, d);
    if (!is_symbolic(d)) {
        if (d.expr)
            buffer_add_char(out, '?');
        else
            buffer_add_int(out, d.offset);
        return;
    }
    struct expr *expr = writable_expr(d);
    if (expr->text_epoch != scope->epoch || expr->text_offset != d.offset) {
        int64_t number;
        expr->text = form_print(scope, dim_known(scope, d, &number) ? dim_of(number) : d).text;
        expr->text_epoch = scope->epoch;
        expr->text_offset = d.offset;
    }
    scope_spend(scope, (int64_t)expr->text.length / 32);
    buffer_add(out, expr->text);
}
