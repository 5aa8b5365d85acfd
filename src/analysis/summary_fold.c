/* Folds the repeated layers of a summary. */
#include "analysis/summary.h"

struct text name_stem(struct text name)
{
    while (name.length && name.bytes[name.length - 1] >= '0' && name.bytes[name.length - 1] <= '9')
        name.length--;
    return name;
}

/* Figures that are both unknown do not tell two groups apart. */
static bool same_figure(struct dim_scope *scope, dim a, dim b)
{
    return dim_is_unknown(a) || dim_is_unknown(b) ? dim_is_unknown(a) && dim_is_unknown(b)
                                                  : dim_same(dim_current(scope, a), dim_current(scope, b));
}

/* Only the last output counts, since the first layer often also makes a mask or a table for all the others. */
static bool same_result(struct dim_scope *scope, const struct group *a, const struct group *b)
{
    if (!a->outputs.count || !b->outputs.count)
        return a->outputs.count == b->outputs.count;
    const struct tensor *x = a->outputs.items[a->outputs.count - 1], *y = b->outputs.items[b->outputs.count - 1];
    if (x->dtype != y->dtype || x->rank != y->rank)
        return false;
    for (int axis = 0; axis < x->rank; axis++)
        if (!same_figure(scope, x->dims[axis], y->dims[axis]))
            return false;
    return true;
}

static bool are_alike(struct dim_scope *scope, struct guard *guard, const struct group *a, const struct group *b)
{
    guard_spend(guard, 4);
    if (a->status != STEP_OK || b->status != STEP_OK || !text_equal(a->type, b->type) ||
        !text_equal(name_stem(a->name), name_stem(b->name)) || !same_figure(scope, a->flops, b->flops) ||
        !same_figure(scope, a->weights_read, b->weights_read) || !same_result(scope, a, b))
        return false;
    for (a = a->first_child, b = b->first_child; a && b; a = a->next, b = b->next)
        if (!are_alike(scope, guard, a, b))
            return false;
    return !a && !b;
}

static void absorb(struct dim_scope *scope, struct group *group, struct group *repeat)
{
    repeat->folded_into = group;
    group->parameters = cost_add(scope, group->parameters, repeat->parameters);
    group->flops = cost_add(scope, group->flops, repeat->flops);
    group->memory = cost_add(scope, group->memory, repeat->memory);
    group->output_bytes = cost_add(scope, group->output_bytes, repeat->output_bytes);
    repeat = repeat->first_child;
    for (struct group *child = group->first_child; child; child = child->next, repeat = repeat->next)
        absorb(scope, child, repeat);
}

void fold_repeats(struct dim_scope *scope, struct guard *guard, struct group *group)
{
    for (struct group *first = group->first_child; first; first = first->next) {
        /* The run is found whole before it is added up, which changes the figures that are compared. */
        struct group *end = first->next;
        while (end && are_alike(scope, guard, first, end))
            end = end->next;
        for (struct group *repeat = first->next; repeat != end; repeat = repeat->next) {
            absorb(scope, first, repeat);
            first->last_repeat = repeat;
            first->repeats++;
        }
        first->next = end;
        fold_repeats(scope, guard, first);
    }
}
