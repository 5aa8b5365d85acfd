#include "api/nearest.h"

#include "dim/integer.h"
#include "dim/symbols.h"
#include "read/tensor_builder.h"

enum { FARTHEST_STEP = 2048, LARGEST_SIDE = 1 << 24, WORK_PER_TRY = 8 };

void offer_nearest(const struct analysis *freed, struct freed_size *sizes, size_t count, int direction)
{
    for (struct freed_size *size = sizes; size < sizes + count; size++) {
        struct nearest_sizes nearest;
        size->offered = size->asked;
        if (dim_nearest_sizes(freed->scope, size->name, size->asked, &nearest))
            size->offered = nearest.above < 0 || (direction < 0 && nearest.below >= 0) ? nearest.below : nearest.above;
    }
}

static dim symbol_of(const struct analysis *freed, const struct freed_size *size)
{
    return dim_resolve_existing(freed->scope, dim_placeholder(freed->arena, size->name));
}

void locate_size(const struct analysis *freed, struct freed_size *size)
{
    dim symbol = dim_current(freed->scope, symbol_of(freed, size));
    guard_spend(freed->arena->guard, freed->input_count);
    for (size->input = 0; size->input < freed->input_count; size->input++)
        for (size->axis = 1; size->axis < freed->inputs[size->input].rank; size->axis++)
            if (dim_same(dim_current(freed->scope, freed->inputs[size->input].dims[size->axis]), symbol))
                return;
    size->axis = 0;
}

bool offers_agree(const struct analysis *freed, const struct freed_size *sizes, size_t count)
{
    struct dim_mark mark = dim_mark(freed->scope);
    bool agree = true;
    guard_spend(freed->arena->guard, WORK_PER_TRY * count);
    for (size_t i = 0; agree && i < count; i++)
        agree = dim_require_equal(freed->scope, symbol_of(freed, &sizes[i]), dim_of(sizes[i].offered));
    dim_rollback(freed->scope, mark);
    return agree;
}

/* The sizes that are `scale` times their `shares`, for every scale. */
struct ray {
    const struct analysis *freed;
    struct freed_size *sizes;
    size_t count;
    int64_t shares[MOST_FREED_SIZES]; /* 0 for a size that stays */
};

static bool runs_at(const struct ray *ray, int64_t scale)
{
    for (size_t i = 0; i < ray->count; i++)
        if (ray->shares[i])
            ray->sizes[i].offered = ray->shares[i] * scale;
    return scale > 0 && offers_agree(ray->freed, ray->sizes, ray->count);
}

/* Pools round down, so 32 to 35 may all run. The roundest of such a short stretch is what the model was made for. */
static int64_t roundest_near(const struct ray *ray, int64_t first, int direction)
{
    int64_t best = first;
    for (int64_t scale = first + direction; runs_at(ray, scale); scale += direction) {
        if (scale <= first / 2 || scale >= first * 2 || (scale - first) * direction > FARTHEST_STEP)
            return first;
        if ((scale & -scale) > (best & -best))
            best = scale;
    }
    return best;
}

static bool search_ray(const struct ray *ray, int64_t start)
{
    for (int64_t distance = 0; distance <= FARTHEST_STEP; distance++)
        for (int direction = -1; direction <= 1; direction += 2)
            if (runs_at(ray, start + direction * distance))
                return runs_at(ray, distance ? roundest_near(ray, start + direction * distance, direction) : start);
    return false;
}

/* A bit for each size of the first input that has several that can move. */
static unsigned find_sides(const struct analysis *freed, const struct freed_size *sizes, size_t count)
{
    for (size_t first = 0; first < count; first++) {
        unsigned sides = 0;
        int64_t only;
        for (size_t i = first; i < count; i++)
            if (sizes[i].axis && sizes[i].input == sizes[first].input && sizes[i].asked > 0 &&
                sizes[i].asked <= LARGEST_SIDE && !dim_known(freed->scope, symbol_of(freed, &sizes[i]), &only))
                sides |= 1U << i;
        if (sides & (sides - 1))
            return sides;
    }
    return 0;
}

unsigned offer_together(const struct analysis *freed, struct freed_size *sizes, size_t count)
{
    unsigned sides = find_sides(freed, sizes, count);
    struct ray same_aspect = {freed, sizes, count}, square = same_aspect;
    int64_t common = 0, longest = 0;
    for (size_t i = 0; i < count; i++) {
        common = sides >> i & 1 ? int_gcd(common, sizes[i].asked) : common;
        longest = sides >> i & 1 ? int_max(longest, sizes[i].asked) : longest;
    }
    if (!common)
        return 0;
    for (size_t i = 0; i < count; i++) {
        square.shares[i] = sides >> i & 1;
        same_aspect.shares[i] = square.shares[i] * sizes[i].asked / common;
    }
    return search_ray(&same_aspect, common) || (common != longest && search_ray(&square, longest)) ? sides : 0;
}

dim *spell_input(struct arena *arena, const struct analysis *analysis, const struct tensor *input,
                 struct input_override *override)
{
    struct rule rule = {.arena = arena, .scope = analysis->scope};
    dim *dims = ARENA_ARRAY(arena, dim, input->rank);
    for (int axis = 0; axis < input->rank; axis++)
        dims[axis] = dim_depends_on_data(rule.scope, input->dims[axis])
                         ? dim_unknown()
                         : dim_from_spelling(arena, rule_format(&rule, "%D", input->dims[axis]));
    *override = (struct input_override){input->name, dims, input->rank, input->dtype};
    return dims;
}
