/* Candidates that change a size where the model states it: in an input, a constant, or an option of an earlier step.
 * The way back follows equal sizes, which may be equal by chance. A trial will tell. */
#include "advice/proposers.h"

enum { MOST_VISITS = 32, MOST_FOLLOWED_OPERANDS = 4 };
/* For changing an earlier step, where the one at fault could change instead. */
enum { COST_OF_REACHING_BACK = 90 };

struct way_back {
    const struct tensor *start;
    int cost, visits;
    dim wanted;
};

struct spot width_option(struct advice *advice, const struct step *step, dim size)
{
    static const char *const widths[] = {"filters", "units", "state_size", "embedding_size"};
    int64_t number;
    for (size_t i = 0; step && !step->node && i < COUNT_OF(widths); i++) {
        if (!step_takes(step, widths[i]))
            continue;
        struct spot option = step_option(advice, step, widths[i]);
        if (spot_int(&option, &number) && dim_is(size, number))
            return option;
    }
    return (struct spot){0};
}

/* Whether an input is the model's data, and not a weight, a mask or a state that only the step at fault reads. */
static bool is_data(const struct advice *advice, const struct tensor *input)
{
    const struct analysis *analysis = advice->analysis;
    guard_spend(advice->arena->guard, analysis->step_count / 4);
    for (size_t k = 0; k < analysis->step_count; k++) {
        const struct step *step = &analysis->steps[k];
        bool is_leaf = step->node || (step->block && block_is_leaf(step->block));
        for (size_t i = 0; is_leaf && i < step->operands.count && i < MOST_FOLLOWED_OPERANDS; i++)
            if (step->operands.items[i] && step->operands.items[i]->id == input->id &&
                (!i || step != advice->error->step))
                return true;
    }
    return false;
}

/* A weight follows from the data, and not the data from a weight. But the weights in a file have been trained. */
static int cost_of_source(const struct advice *advice, const struct way_back *way, const struct tensor *x)
{
    if (!source_input(advice, x))
        return way->cost + (x->id != way->start->id) * 10;
    if (!is_data(advice, x))
        return way->cost + 5;
    return advice->is_onnx_file ? way->cost - 10 : way->cost + COST_RETUNES - COST_RESTATES + 20;
}

static void propose_source(struct advice *advice, const struct way_back *way, const struct tensor *x, int axis)
{
    dim *dims = arena_copy(advice->arena, x->dims, (size_t)x->rank * sizeof *dims);
    dims[axis] = way->wanted;
    /* A size that the user left free is to stay free. */
    if (!dim_is_number(x->dims[axis]) || dim_depends_on_data(advice->scope, way->wanted))
        return;
    struct candidate *candidate =
        propose(advice, cost_of_source(advice, way, x), "give %N the shape %S", x, dims, x->rank);
    candidate->may_cause_errors = x->id != way->start->id;
    edit_shape(advice, candidate, x, dims, x->rank);
}

/* The step is a transpose that put the wanted size on another axis. */
static void propose_other_permutation(struct advice *advice, const struct way_back *way, const struct step *step,
                                      const struct tensor *x, int axis)
{
    struct spot list = step_option(advice, step, step_takes(step, "perm") ? "perm" : "axes");
    int unlisted = x->rank - (int)spot_count(&list); /* Keras leaves the batch out */
    for (int other = unlisted; list.kind == SPOT_LIST && unlisted >= 0 && axis >= unlisted && other < x->rank;
         other++) {
        if (!dim_same(x->dims[other], way->wanted))
            continue;
        struct buffer json = {.arena = advice->arena};
        for (int i = unlisted; i < x->rank; i++) {
            struct spot item = spot_part(&list, (size_t)((i == axis ? other : i == other ? axis : i) - unlisted));
            buffer_printf(&json, "%s%.*s", i > unlisted ? ", " : "[", TEXT_ARGS(spot_json(&item)));
        }
        buffer_add_char(&json, ']');
        propose_option(advice, COST_KEEPS_NUMBERS - 10, step, &list, buffer_text(&json));
    }
}

/* The axis of an operand that has the size of that axis of x: the one that faces it, or else any; or -1. */
static int matching_axis(const struct tensor *operand, const struct tensor *x, int axis)
{
    int facing = axis + operand->rank - x->rank;
    if (facing >= 0 && dim_same(operand->dims[facing], x->dims[axis]))
        return facing;
    for (int own = 0; own < operand->rank; own++)
        if (dim_same(operand->dims[own], x->dims[axis]))
            return own;
    return -1;
}

static bool follow(struct advice *advice, struct way_back *way, const struct tensor *x, int axis)
{
    const struct step *step = producer_of(advice, x);
    if (++way->visits > MOST_VISITS)
        return false;
    if (is_source(advice, x)) {
        propose_source(advice, way, x, axis);
        return true;
    }
    if (!step)
        return false;
    int cost = way->cost + COST_OF_REACHING_BACK + way->visits / 8;
    struct spot width = width_option(advice, step, x->dims[axis]);
    if (width.kind && dim_is_number(way->wanted))
        propose_option(advice, cost, step, &width, json_of_size(advice, way->wanted))->may_cause_errors = true;
    if (width.kind || (step_is(step, "reshape|expand|broadcast_to") &&
                       propose_number(advice, cost, step, x->dims[axis], axis - x->rank, way->wanted)))
        return true;
    if (step_is_transpose(step))
        propose_other_permutation(advice, way, step, x, axis);
    bool is_stated = false;
    for (size_t i = 0; i < step->operands.count && i < MOST_FOLLOWED_OPERANDS; i++) {
        const struct tensor *operand = step->operands.items[i];
        int own = operand && operand->kind == KIND_TENSOR && operand->rank > 0 ? matching_axis(operand, x, axis) : -1;
        is_stated |= own >= 0 && follow(advice, way, operand, own);
    }
    return is_stated;
}

bool propose_size(struct advice *advice, int cost, const struct tensor *x, int axis, dim wanted)
{
    return follow(advice, &(struct way_back){x, cost, 0, wanted}, x, axis);
}

static bool is_repeated(const struct step *step)
{
    while (step && !(step->block->type && step->block->type->form == FORM_REPEAT))
        step = step->parent;
    return step;
}

/* The stride that takes `from` to `to` with a kernel of 1, or 0. */
static int64_t stride_between(struct advice *advice, dim from, dim to)
{
    for (int64_t stride = 1; stride <= 4; stride++)
        if (dim_equal(advice->scope, dim_ceil_div(advice->scope, from, dim_of(stride)), to) == YES)
            return stride;
    return 0;
}

/* Whether the first window inside the container has the other layout. */
static bool contradicts_children(const struct step *container, bool channels_last)
{
    for (const struct step *step = container + 1; step < container + container->block->listed_steps; step++)
        if (step->window.spatial_rank)
            return step->window.channels_last != channels_last;
    return false;
}

/* A residual whose children change the width or the size needs a projection beside them. */
static void propose_shortcut(struct advice *advice, const struct tensor *result, const struct tensor *x)
{
    const struct step *step = advice->error->step;
    struct spot shortcut = spot_field(&advice->here, "shortcut");
    int rank = x->rank, cost = is_repeated(step) ? COST_RETUNES + 90 : COST_KEEPS_NUMBERS;
    if (shortcut.kind > SPOT_NULL || result->rank != rank || rank < 2 || rank > 5)
        return;
    for (int last = 0; last <= (rank > 2); last++) {
        dim width = result->dims[last ? rank - 1 : 1];
        int64_t stride = rank == 2 ? 1 : stride_between(advice, x->dims[2 - last], result->dims[2 - last]);
        if (!stride || !dim_is_number(width) || contradicts_children(step, last))
            continue;
        bool is_dense = rank == 2 || (rank == 3 && last && stride == 1);
        struct text layer =
            is_dense ? rule_format(&advice->rule, "{\"type\": \"linear\", \"units\": %D}", width)
                     : rule_format(&advice->rule,
                                   "{\"type\": \"conv%dd\", \"filters\": %D, \"kernel\": 1, \"stride\": %L%s}",
                                   rank - 2, width, stride, last ? ", \"layout\": \"channels_last\"" : "");
        edit_set(advice,
                 propose(advice, cost + last, "give it a shortcut that returns %S: %t", result->dims, rank, layer),
                 &shortcut, layer);
    }
}

/* As the operands of a sum must, and not a layer's input and its weights. */
static bool must_have_one_shape(const struct step *step, const struct suspect *a, const struct suspect *b)
{
    return a->tensor.rank == b->tensor.rank && a->axis == b->axis &&
           !step_is(step, "conv|matmul|gemm|einsum|rnn|gru|lstm");
}

static bool are_transposes(const struct tensor *x, const struct tensor *y)
{
    return x->rank > 1 && dim_same(tensor_dim(x, -1), tensor_dim(y, -2)) &&
           dim_same(tensor_dim(x, -2), tensor_dim(y, -1));
}

void propose_agreement(struct advice *advice, const struct suspect *a, const struct suspect *b)
{
    const struct step *step = advice->error->step;
    const struct tensor *x = &a->tensor, *y = &b->tensor;
    dim x_size = x->dims[a->axis], y_size = y->dims[b->axis];
    if (!must_have_one_shape(step, a, b) || are_transposes(x, y)) {
        propose_arrangement(advice, y, b->axis, x_size);
        if (propose_arrangement(advice, x, a->axis, y_size))
            return;
    }
    bool are_stated = propose_size(advice, COST_RESTATES, y, b->axis, x_size);
    are_stated &= propose_size(advice, COST_RESTATES + 1, x, a->axis, y_size);
    if (!are_stated)
        propose_windows(advice, a, b);
    if (step_is(step, "residual") && !step->hidden)
        propose_shortcut(advice, x, y);
    /* Sizes that were computed, and differ, were most likely meant to agree. */
    if (are_stated && step_is(step, "concat|parallel") && step_takes(step, "axis")) {
        struct spot axis = step_option(advice, step, "axis");
        struct candidate *candidate =
            propose_option(advice, COST_KEEPS_NUMBERS + 50, step, &axis, json_of_size(advice, dim_of(a->axis)));
        candidate->hint = rule_format(&advice->rule, "%t, on which they differ", candidate->hint);
    }
}
