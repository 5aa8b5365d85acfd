/* PyTorch's einsum: the operands are contracted from the left, each pair by one batched matrix product. */
#include "memory/layers.h"
#include "shape/product.h"

struct factor {
    const struct tensor *tensor;
    int axis_of[EINSUM_LABELS]; /* NEW_AXIS for a label that it lacks, or has at a size of 1 */
};

/* Some labels in order, with their sizes. */
struct labels {
    int items[MAX_RANK], count;
    dim dims[MAX_RANK];
};

static bool has_label(const struct factor *factor, int label)
{
    return factor->axis_of[label] != NEW_AXIS;
}

static struct factor factor_of(const struct tensor *x, const int *labels)
{
    struct factor factor = {x};
    for (int label = 0; label < EINSUM_LABELS; label++)
        factor.axis_of[label] = NEW_AXIS;
    for (int axis = 0; axis < x->rank; axis++)
        if (!dim_is(x->dims[axis], 1))
            factor.axis_of[labels[axis]] = axis;
    return factor;
}

static void add_label(struct tape *tape, struct labels *labels, int label, const struct factor *owner)
{
    if (labels->count == MAX_RANK) {
        tape_give_up(tape, "a tensor inside it has too many axes");
        return;
    }
    labels->dims[labels->count] = has_label(owner, label) ? owner->tensor->dims[owner->axis_of[label]] : dim_of(1);
    labels->items[labels->count++] = label;
}

static struct labels joined(struct tape *tape, const struct labels *const parts[3], const struct factor *a,
                            const struct factor *b)
{
    struct labels all = {0};
    for (int part = 0; part < 3; part++)
        for (const int *label = parts[part]->items; label < parts[part]->items + parts[part]->count; label++)
            add_label(tape, &all, *label, has_label(a, *label) ? a : b);
    return all;
}

static const struct tensor *arranged(struct tape *tape, const struct factor *factor, const struct labels *labels)
{
    int axes[MAX_RANK];
    for (int i = 0; i < labels->count; i++)
        axes[i] = factor->axis_of[labels->items[i]];
    return tape_view(tape, VIEW_PERMUTED, factor->tensor, labels->dims, axes, labels->count);
}

/* The factor with three axes, one for each group of labels. */
static const struct tensor *as_stack(struct tape *tape, const struct factor *factor,
                                     const struct labels *const parts[3])
{
    struct labels all = joined(tape, parts, factor, factor);
    dim dims[3];
    for (int part = 0; part < 3; part++)
        dims[part] = dim_product(tape_rule(tape)->scope, parts[part]->dims, (size_t)parts[part]->count);
    return tape_reshape(tape, arranged(tape, factor, &all), dims, 3);
}

/* Sums over the labels that neither the other factor nor anything later has. */
static struct factor sum_lone_labels(struct tape *tape, struct factor factor, const struct factor *other,
                                     const bool *is_needed)
{
    struct labels left = {0};
    bool sums = false;
    for (int label = 0; label < EINSUM_LABELS; label++) {
        bool stays = is_needed[label] || (other && has_label(other, label));
        if (has_label(&factor, label) && stays)
            add_label(tape, &left, label, &factor);
        sums |= has_label(&factor, label) && !stays;
    }
    if (!sums)
        return factor;
    return factor_of(tape_make(tape, KEEPS_NOTHING, TENSORS(factor.tensor), left.dims, left.count), left.items);
}

static struct factor contract(struct tape *tape, struct factor a, struct factor b, const int *order,
                              const bool *is_needed)
{
    struct labels batch = {0}, rows = {0}, columns = {0}, summed = {0};
    a = sum_lone_labels(tape, a, &b, is_needed);
    b = sum_lone_labels(tape, b, &a, is_needed);
    for (const int *label = order; label < order + EINSUM_LABELS; label++) {
        if (has_label(&a, *label))
            add_label(tape, !has_label(&b, *label) ? &rows : is_needed[*label] ? &batch : &summed, *label, &a);
        else if (has_label(&b, *label))
            add_label(tape, &columns, *label, &b);
    }
    struct labels made = joined(tape, (const struct labels *const[]){&batch, &rows, &columns}, &a, &b);
    if (summed.count) {
        a.tensor = as_stack(tape, &a, (const struct labels *const[]){&batch, &rows, &summed});
        b.tensor = as_stack(tape, &b, (const struct labels *const[]){&batch, &summed, &columns});
    }
    memory_use use = summed.count ? KEEPS_FACTORS : KEEPS_FACTORS | BACKWARD_SCRATCH;
    return factor_of(tape_make(tape, use, TENSORS(a.tensor, b.tensor), made.dims, made.count), made.items);
}

const struct tensor *tape_einsum(struct tape *tape, struct text equation, struct tensor_list operands,
                                 const struct tensor *like)
{
    struct rule *rule = tape_rule(tape);
    struct einsum_axes *axes = ARENA_ARRAY(rule->arena, struct einsum_axes, operands.count + 1);
    const int *output = axes[operands.count].labels;
    shape_einsum_axes(rule, equation, operands.items, operands.count, axes);
    guard_spend(rule->arena->guard, operands.count * EINSUM_LABELS / 4);
    /* The output's labels come first. `last_use` is the last term to have each, and the output is the last term. */
    int order[EINSUM_LABELS], count = 0;
    size_t last_use[EINSUM_LABELS] = {0};
    for (size_t term = 0; term <= operands.count; term++)
        for (int axis = 0; axis < (term < operands.count ? operands.items[term] : like)->rank; axis++)
            last_use[axes[term].labels[axis]] = term;
    for (; count < like->rank; count++)
        order[count] = output[count];
    for (int label = 0; label < EINSUM_LABELS; label++)
        if (last_use[label] < operands.count)
            order[count++] = label;

    struct factor result;
    bool is_needed[EINSUM_LABELS];
    for (size_t term = 0; !term || term < operands.count; term++) {
        struct factor next = factor_of(tape_autocast(tape, AUTOCAST_LOW, operands.items[term]), axes[term].labels);
        for (int label = 0; label < EINSUM_LABELS; label++)
            is_needed[label] = last_use[label] > term;
        result = term ? contract(tape, result, next, order, is_needed) : sum_lone_labels(tape, next, NULL, is_needed);
    }
    struct labels shown = {0};
    for (int axis = 0; axis < like->rank; axis++)
        add_label(tape, &shown, output[axis], &result);
    return arranged(tape, &result, &shown);
}
