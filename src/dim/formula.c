/* Picks the bound on a peak that is both close and short, and writes it out. */
#include <math.h>
#include <stdlib.h>

#include "dim/profile.h"

static void print_offset(int64_t offset, struct buffer *out)
{
    if (offset)
        buffer_printf(out, " %c %lld", offset < 0 ? '-' : '+', llabs(offset));
}

static void print_sum(struct dim_scope *scope, dim sum, struct buffer *out)
{
    for (uint32_t t = 0; t < sum.expr->count; t++) {
        struct term term = sum.expr->terms[t];
        buffer_add_string(out, !t ? "" : term.coefficient < 0 ? " - " : " + ");
        term.coefficient = t ? llabs(term.coefficient) : term.coefficient;
        dim_print(scope, poly_term(scope, term), out);
    }
    print_offset(sum.offset, out);
}

/* The terms are written out, so that each shows its bytes; dim_print would nest them. Only a symbol that many terms
 * share, as they do the batch, is pulled out. */
static void print_piece(struct dim_scope *scope, dim piece, struct buffer *out)
{
    piece = dim_current(scope, piece);
    if (!is_symbolic(piece)) {
        dim_print(scope, piece, out);
        return;
    }
    struct atom_list atoms = poly_atoms(piece);
    for (size_t i = 0; piece.expr->count > 2 && i < atoms.count; i++) {
        dim rest;
        if (atoms.items[i]->kind != ATOM_SYMBOL || poly_degree_in(piece, atoms.items[i]) > 1 ||
            !poly_divide_exactly(scope, (dim){0, piece.expr}, atoms.items[i]->self, &rest))
            continue;
        dim_print(scope, atoms.items[i]->self, out);
        buffer_add_string(out, " * (");
        print_sum(scope, rest, out);
        buffer_add_char(out, ')');
        print_offset(piece.offset, out);
        return;
    }
    print_sum(scope, piece, out);
}

/* The greatest of these. */
static struct formula formula_of(struct dim_scope *scope, const struct real_polynomial *pieces, size_t count)
{
    struct buffer text = {.arena = scope->arena};
    dim bound = dim_of(0);
    for (size_t i = 0; i < count; i++) {
        dim piece = polynomial_to_dim(scope, &pieces[i]);
        bound = i ? dim_max(scope, bound, piece) : piece;
        buffer_add_string(&text, i + 1 < count ? "max(" : "");
        print_piece(scope, piece, &text);
        buffer_add_string(&text, i + 1 < count ? ", " : "");
    }
    while (--count)
        buffer_add_char(&text, ')');
    return (struct formula){bound, buffer_text(&text)};
}

/* A character is worth a fiftieth of a percent, and much more in a text that fills several lines. */
static double badness(const struct profile *profile, struct formula formula)
{
    enum { FREE_LENGTH = 80, READABLE_LENGTH = 180 };
    double values[MOST_SAMPLES];
    if (has_no_form(formula.bound))
        return INFINITY;
    profile_evaluate(profile, all_samples(profile), formula.bound, values);
    double length = (double)formula.text.length;
    return fmin(profile_excess(profile, values), 10) + 2e-4 * fmax(0, length - FREE_LENGTH) +
           1e-2 * fmax(0, length - READABLE_LENGTH);
}

static void try_bounds(const struct profile *profile, bool is_relaxed, struct formula *best)
{
    struct dim_scope *scope = profile->scope;
    struct real_polynomial *sizes = ARENA_ARRAY(scope->arena, struct real_polynomial, profile->sizes.count);
    struct real_polynomial pieces[MOST_PIECES][MOST_PIECES];
    for (size_t i = 0; i < profile->sizes.count; i++)
        sizes[i] = (is_relaxed ? polynomial_above : polynomial_of)(scope, profile->sizes.items[i]);
    for (size_t count = find_envelopes(profile, sizes, pieces); count > 0 && best->badness > 0; count--) {
        for (size_t i = 0; is_relaxed && i < count; i++)
            polynomial_tidy(profile, &pieces[count - 1][i]);
        struct formula formula = formula_of(scope, pieces[count - 1], count);
        formula.badness = badness(profile, formula);
        *best = formula.badness < best->badness ? formula : *best;
    }
}

struct formula find_formula(const struct profile *profile)
{
    struct formula best = {dim_unknown(), .badness = INFINITY};
    try_bounds(profile, false, &best);
    if (best.badness > 0)
        try_bounds(profile, true, &best);
    return best;
}
