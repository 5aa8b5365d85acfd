/* Candidates that change a number which a step is given, in its options or in a constant that it reads. */
#include <stdlib.h>

#include "advice/proposers.h"

enum { MOST_KEYS = 64, DEEPEST_CONSTANT = 3, MOST_FEEDERS = 16, FARTHEST_DIVISOR = 4096 };

/* Which number to look for, and what to put in its place. */
struct renumbering {
    const struct step *step;
    int cost;
    int64_t given;
    int place;
    struct text wanted;
    struct text reason;     /* ends the hint about a lone number */
    const char *const *key; /* unless NULL, only options with one of these parts in their name count; ends with NULL */
    int feeders;
    bool found;
};

/* The list as JSON, with one item replaced. */
static struct text with_item(struct advice *advice, const struct spot *list, size_t index, struct text json)
{
    struct buffer out = {.arena = advice->arena};
    for (size_t i = 0; i < spot_count(list); i++) {
        struct spot item = spot_part(list, i);
        buffer_add_string(&out, i ? ", " : "[");
        buffer_add(&out, i == index ? json : spot_json(&item));
    }
    buffer_add_char(&out, ']');
    return buffer_text(&out);
}

static bool holds(const struct spot *spot, int64_t number)
{
    int64_t own;
    return spot_int(spot, &own) && own == number;
}

/* `constant` is the tensor whose value this is, or NULL for an option. */
static void offer(struct advice *advice, struct renumbering *r, const struct spot *spot, const struct tensor *constant,
                  struct text json)
{
    struct candidate *candidate;
    if (constant) {
        candidate = propose(advice, r->cost, "give %N the value %t", constant, json);
        edit_set(advice, candidate, spot, json);
    } else {
        candidate = propose_option(advice, r->cost, r->step, spot, json);
    }
    if (spot_count(spot) <= 1)
        candidate->hint = rule_format(&advice->rule, "%t%t", candidate->hint, r->reason);
    candidate->may_cause_errors = r->step != advice->error->step || step_is(r->step, "reshape|split");
    r->found = true;
}

static void renumber(struct advice *advice, struct renumbering *r, const struct spot *spot,
                     const struct tensor *constant, int place)
{
    size_t count = spot->kind == SPOT_LIST ? spot_count(spot) : 0, matches = 0;
    if (holds(spot, r->given) && place >= -1)
        offer(advice, r, spot, constant, r->wanted);
    for (size_t i = count; count <= MAX_VALUES && i-- > 0;) {
        struct spot item = spot_part(spot, i);
        if (holds(&item, r->given) && (!place || (int)i - (int)count == place) && ++matches <= 2)
            offer(advice, r, spot, constant, with_item(advice, spot, i, r->wanted));
    }
    /* Such as strides of [0, 0]. */
    if (matches == count && count > 1) {
        struct buffer all = {.arena = advice->arena};
        for (size_t i = 0; i < count; i++)
            buffer_printf(&all, "%s%.*s%s", i ? ", " : "[", TEXT_ARGS(r->wanted), i + 1 == count ? "]" : "");
        offer(advice, r, spot, constant, buffer_text(&all));
    }
}

/* A shape is often joined from several constants. */
static void renumber_constants(struct advice *advice, struct renumbering *r, const struct step *step, int depth)
{
    for (size_t i = 0; i < step->operands.count && r->feeders < MOST_FEEDERS; i++) {
        const struct tensor *x = step->operands.items[i];
        if (!x || x->kind != KIND_TENSOR || !tensor_ints(x))
            continue;
        r->feeders++;
        struct spot source = source_spot(advice, x);
        const struct step *producer = producer_of(advice, x);
        if (source.kind) {
            struct spot value = source.kind == SPOT_OBJECT ? spot_field(&source, "value") : source;
            renumber(advice, r, &value, x, depth ? 0 : r->place);
        } else if (producer && depth < DEEPEST_CONSTANT && step_is(producer, "concat|unsqueeze|expand_dims|cast")) {
            renumber_constants(advice, r, producer, depth + 1);
        }
    }
}

static bool is_wanted_key(const struct renumbering *r, const struct spot *option)
{
    for (const char *const *part = r->key; part && *part; part++)
        if (memmem(option->key.bytes, option->key.length, *part, strlen(*part)))
            return true;
    return !r->key && !text_is(option->key, "name");
}

static bool find_and_renumber(struct advice *advice, struct renumbering r)
{
    struct spot options = step_options(advice, r.step), field = spot_at(&advice->body, advice->error->field);
    if (r.step == advice->error->step && advice->error->field.length)
        renumber(advice, &r, &field, NULL, r.place);
    if (r.found)
        return true;
    for (size_t i = 0; options.kind == SPOT_OBJECT && i < spot_count(&options) && i < MOST_KEYS; i++) {
        struct spot option = spot_part(&options, i);
        if (is_wanted_key(&r, &option))
            renumber(advice, &r, &option, NULL, r.place);
    }
    renumber_constants(advice, &r, r.step, 0);
    return r.found;
}

bool propose_number(struct advice *advice, int cost, const struct step *step, dim given, int place, dim wanted)
{
    return dim_is_number(given) && !dim_depends_on_data(advice->scope, wanted) &&
           find_and_renumber(advice,
                             (struct renumbering){step, cost, given.offset, place, json_of_size(advice, wanted)});
}

/* The nearest axis comes first, but for the channels of an image. One that is off by one is a slip, and any other is a
 * guess. */
void propose_axis(struct advice *advice, const struct need *need)
{
    enum { MOST_AXES = 6 };
    static const char *const keys[] = {"axis", "axes", "dim", "perm", NULL};
    int64_t given = need->given.offset;
    int rank = need->rank;
    bool is_slip = given >= -rank - 1 && given <= rank;
    for (int i = 0; i < rank && i < MOST_AXES; i++) {
        int axis = given < 0 ? i - rank : rank - 1 - i;
        bool is_channels = axis == 1 && rank > 3 && step_is(advice->error->step, "concat|parallel|batch_norm") &&
                           step_dialect(advice->error->step) != DIALECT_KERAS;
        int cost = (is_slip ? COST_RESTATES : COST_GUESS) + (is_channels ? -1 : i);
        const char *reason = axis == rank - 1 || axis == -1 ? ", the last axis"
                             : axis == -rank                ? ", the first axis"
                                                            : "";
        find_and_renumber(advice, (struct renumbering){advice->error->step, cost, given, 0,
                                                       json_of_size(advice, dim_of(axis)), text_of(reason), keys});
    }
}

/* A size that is all but a round multiple, or has few divisors, is likelier the mistake than what should divide it. */
static void propose_multiple(struct advice *advice, const struct need *need, int64_t divisor, int64_t size)
{
    enum { ROUND = 16, PERCENT_OFF = 3 };
    if (divisor > INT32_MAX || size > INT32_MAX)
        return;
    int64_t step = divisor * ROUND, round = (size + step / 2) / step * step;
    bool is_round = llabs(round - size) * 100 <= size * PERCENT_OFF && size % 64 != 0;
    int64_t nearest = is_round ? round : (size + divisor / 2) / divisor * divisor;
    int cost = COST_RESTATES + need->doubt + (is_round || (size % 2 && size > step) ? -20 : 40);
    if (need->tensor.id)
        propose_size(advice, cost, &need->tensor, need->axis, dim_of(nearest ? nearest : divisor));
    else
        propose_number(advice, cost, advice->error->step, need->size, 0, dim_of(nearest ? nearest : divisor));
}

void propose_divisor(struct advice *advice, const struct need *need)
{
    enum { MOST_DIVISORS = 3 };
    int64_t given, size;
    if (!dim_known(advice->scope, need->given, &given) || !dim_known(advice->scope, need->size, &size) || given < 1 ||
        size < 1 || given > INT64_MAX - FARTHEST_DIVISOR)
        return;
    struct text reason = rule_format(&advice->rule, ", which divides %L", size);
    struct renumbering r = {advice->error->step, COST_RESTATES + need->doubt, given, .reason = reason};
    for (int64_t i = 2, found = 0; i < 2 * (int64_t)FARTHEST_DIVISOR && i / 2 <= given && found < MOST_DIVISORS; i++) {
        int64_t divisor = i % 2 ? given + i / 2 : given - i / 2;
        guard_spend(advice->arena->guard, 1);
        if (divisor < 2 || size % divisor)
            continue;
        r.wanted = json_of_size(advice, dim_of(divisor));
        find_and_renumber(advice, r);
        found++;
    }
    /* 1 divides everything, and says least of what was meant. */
    find_and_renumber(advice, (struct renumbering){r.step, r.cost + 10, given, .wanted = text_of("1")});
    propose_multiple(advice, need, given, size);
}

void propose_length(struct advice *advice, const struct need *need)
{
    const struct step *step = advice->error->step;
    struct spot options = step_options(advice, step), list = spot_member(&options, need->word);
    struct spot first = spot_part(&list, 0);
    const struct tensor *x = first_operand(step);
    size_t count = spot_count(&list);
    if (list.kind != SPOT_LIST || !count || count > MAX_RANK)
        return;
    if (x && x->rank == (int)count + 2)
        propose_spatial_rank(advice, COST_KEEPS_NUMBERS, (int)count);
    bool is_uniform = true;
    struct buffer resized = {.arena = advice->arena};
    for (size_t i = 0; i < count || i < (size_t)need->rank; i++) {
        struct spot item = spot_part(&list, i < count ? i : count - 1);
        is_uniform &= text_equal(spot_json(&item), spot_json(&first));
        if (i < (size_t)need->rank)
            buffer_printf(&resized, "%s%.*s", i ? ", " : "[", TEXT_ARGS(spot_json(&item)));
    }
    buffer_add_char(&resized, ']');
    propose_option(advice, is_uniform ? COST_RESTATES : COST_GUESS, step, &list, buffer_text(&resized));
}
