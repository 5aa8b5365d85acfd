/* From the totals of all moments to a few polynomials that bound them.
 *
 * A total is held as a vector over the monomials, each less its least value. All of those are 0 or more, so one vector
 * is above another at every size if each of its coordinates is. */
#include <math.h>

#include "dim/profile.h"

enum { MOST_MONOMIALS = 96, WORKING_PIECES = 16 };
/* An even number, so that the compiler takes samples in pairs. */
enum { SAMPLE_ROOM = (MOST_SAMPLES + 1) / 2 * 2 };

struct piece {
    double coordinates[MOST_MONOMIALS];
    double merge_cost; /* the excess of one piece in place of this and the next; negative until it is worked out */
};

struct envelope {
    const struct profile *profile;
    const struct monomial *monomials[MOST_MONOMIALS]; /* the first is NULL, for the constant */
    double lows[MOST_MONOMIALS];
    double sampled[MOST_MONOMIALS][SAMPLE_ROOM];
    size_t width;
    struct piece pieces[WORKING_PIECES + 1]; /* in order of time */
    size_t count;
};

/* 0, which is the constant's, if it has none. */
static size_t find_coordinate(const struct envelope *envelope, const struct monomial *monomial)
{
    size_t index = envelope->width - 1;
    while (index && envelope->monomials[index] != monomial)
        index--;
    return index;
}

/* False if there is no room for it, or it has no least value. */
static bool add_coordinate(struct envelope *envelope, const struct monomial *monomial)
{
    const struct profile *profile = envelope->profile;
    size_t index = envelope->width;
    if (index && (!monomial || find_coordinate(envelope, monomial)))
        return true;
    dim value = monomial_dim(profile->scope, monomial);
    double low = monomial ? (double)form_range(profile->scope, value).low : 0;
    if (index == MOST_MONOMIALS || fabs(low) > LARGEST_EXACT)
        return false;
    envelope->monomials[index] = monomial;
    envelope->lows[index] = low;
    profile_evaluate(profile, all_samples(profile), value, envelope->sampled[index]);
    for (size_t s = 0; s < profile->sample_count; s++)
        envelope->sampled[index][s] -= low;
    envelope->width++;
    return true;
}

static bool is_under(const struct envelope *envelope, const struct piece *a, const struct piece *b)
{
    for (size_t i = 0; i < envelope->width; i++)
        if (a->coordinates[i] > b->coordinates[i])
            return false;
    return true;
}

/* Whether some weighted mean of a and b is above the piece, so that at every size one of the two is. */
static bool is_under_pair(const struct envelope *envelope, const struct piece *piece, const struct piece *a,
                          const struct piece *b)
{
    double least = 0, most = 1;
    for (size_t i = 0; i < envelope->width; i++) {
        double gain = a->coordinates[i] - b->coordinates[i], lack = piece->coordinates[i] - b->coordinates[i];
        if (gain > 0)
            least = greater(least, lack / gain);
        else if (gain < 0)
            most = lesser(most, lack / gain);
        else if (lack > 0)
            return false;
    }
    return least < most;
}

static void remove_piece(struct envelope *envelope, size_t index)
{
    envelope->count--;
    memmove(&envelope->pieces[index], &envelope->pieces[index + 1], (envelope->count - index) * sizeof(struct piece));
    if (index)
        envelope->pieces[index - 1].merge_cost = -1;
}

static bool is_hidden(const struct envelope *envelope, size_t index)
{
    const struct piece *pieces = envelope->pieces;
    scope_spend(envelope->profile->scope, (int64_t)(envelope->count * envelope->count * envelope->width / 64));
    for (size_t a = 0; a < envelope->count; a++) {
        if (a != index && is_under(envelope, &pieces[index], &pieces[a]))
            return true;
        for (size_t b = 0; a != index && b < a; b++)
            if (b != index && is_under_pair(envelope, &pieces[index], &pieces[a], &pieces[b]))
                return true;
    }
    return false;
}

static void drop_hidden(struct envelope *envelope)
{
    for (size_t i = envelope->count; i-- > 0;)
        if (is_hidden(envelope, i))
            remove_piece(envelope, i);
}

static double merge_cost(const struct envelope *envelope, const struct piece *a, const struct piece *b)
{
    const struct profile *profile = envelope->profile;
    double values[SAMPLE_ROOM] = {0}, nearness = 0;
    scope_spend(profile->scope, (int64_t)(profile->sample_count * envelope->width / 32));
    for (size_t i = 0; i < envelope->width; i++) {
        double coordinate = greater(a->coordinates[i], b->coordinates[i]);
        for (size_t s = 0; s < SAMPLE_ROOM; s++)
            values[s] += coordinate * envelope->sampled[i][s];
    }
    for (size_t s = 0; s < profile->sample_count; s++)
        nearness = greater(nearness, values[s] / greater(1, profile->samples[s].height));
    /* Of merges that cost nothing yet, the one that stays furthest below the peak is the safest. */
    return profile_excess(profile, values) + 1e-12 * nearness;
}

static void merge_cheapest(struct envelope *envelope)
{
    struct piece *pieces = envelope->pieces;
    size_t best = 0;
    for (size_t i = 0; i + 1 < envelope->count; i++) {
        if (pieces[i].merge_cost < 0)
            pieces[i].merge_cost = merge_cost(envelope, &pieces[i], &pieces[i + 1]);
        best = pieces[i].merge_cost < pieces[best].merge_cost ? i : best;
    }
    for (size_t i = 0; i < envelope->width; i++)
        pieces[best + 1].coordinates[i] = greater(pieces[best].coordinates[i], pieces[best + 1].coordinates[i]);
    pieces[best + 1].merge_cost = -1;
    remove_piece(envelope, best);
}

static void add_total(struct envelope *envelope, const struct piece *total)
{
    scope_spend(envelope->profile->scope, 1 + (int64_t)(envelope->count * envelope->width / 32));
    for (size_t i = envelope->count; i-- > 0;)
        if (is_under(envelope, total, &envelope->pieces[i]))
            return;
    for (size_t i = envelope->count; i-- > 0;)
        if (is_under(envelope, &envelope->pieces[i], total))
            remove_piece(envelope, i);
    envelope->pieces[envelope->count++] = *total;
    if (envelope->count > WORKING_PIECES)
        merge_cheapest(envelope);
}

static void apply_change(struct envelope *envelope, const struct real_polynomial *sizes, struct change change,
                         struct piece *total)
{
    const struct real_polynomial *size = &sizes[change.size];
    scope_spend(envelope->profile->scope, (int64_t)(size->terms.count * envelope->width / 64));
    total->coordinates[0] += change.sign * change.offset;
    for (size_t t = 0; t < size->terms.count; t++) {
        size_t index = find_coordinate(envelope, size->terms.items[t].monomial);
        double amount = change.sign * size->terms.items[t].coefficient;
        total->coordinates[index] += amount;
        total->coordinates[0] += amount * envelope->lows[index];
    }
}

/* False if a total is past what a double holds exactly. */
static bool add_totals(struct envelope *envelope, const struct real_polynomial *sizes)
{
    const struct profile *profile = envelope->profile;
    struct piece total = {.merge_cost = -1};
    for (uint32_t now = 0; now < profile->moment_count; now++) {
        bool has_risen = !now;
        for (uint32_t i = profile->starts[now]; i < profile->starts[now + 1]; i++) {
            apply_change(envelope, sizes, profile->changes[i], &total);
            has_risen |= profile->changes[i].sign > 0;
        }
        for (size_t i = 0; has_risen && i < envelope->width; i++)
            if (fabs(total.coordinates[i]) > LARGEST_EXACT / 4)
                return false;
        if (has_risen)
            add_total(envelope, &total);
    }
    return true;
}

static struct real_polynomial piece_polynomial(const struct envelope *envelope, const struct piece *piece)
{
    struct arena *arena = envelope->profile->scope->arena;
    struct real_polynomial polynomial = {0};
    double constant = piece->coordinates[0];
    for (size_t i = 1; i < envelope->width; i++) {
        constant -= piece->coordinates[i] * envelope->lows[i];
        if (piece->coordinates[i] != 0)
            *LIST_PUSH(arena, polynomial.terms) = (struct real_term){envelope->monomials[i], piece->coordinates[i]};
    }
    *LIST_PUSH(arena, polynomial.terms) = (struct real_term){NULL, constant};
    return polynomial;
}

size_t find_envelopes(const struct profile *profile, const struct real_polynomial *sizes,
                      struct real_polynomial bounds[MOST_PIECES][MOST_PIECES])
{
    struct envelope envelope = {profile};
    add_coordinate(&envelope, NULL);
    for (size_t i = 0; i < profile->sizes.count; i++) {
        const struct real_polynomial *size = &sizes[i];
        for (size_t t = 0; t < size->terms.count; t++)
            if (!add_coordinate(&envelope, size->terms.items[t].monomial))
                return 0;
        if (size->is_lost)
            return 0;
    }
    if (!add_totals(&envelope, sizes))
        return 0;
    for (drop_hidden(&envelope); envelope.count > MOST_PIECES; drop_hidden(&envelope))
        merge_cheapest(&envelope);
    size_t most = envelope.count;
    for (;; merge_cheapest(&envelope)) {
        for (size_t i = 0; i < envelope.count; i++)
            bounds[envelope.count - 1][i] = piece_polynomial(&envelope, &envelope.pieces[i]);
        if (envelope.count == 1)
            return most;
    }
}
