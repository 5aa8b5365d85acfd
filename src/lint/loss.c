/* A prediction `[n, 1]` and a target `[n]` broadcast to `[n, n]`. The loss is still one number, so nothing fails, and
 * the model learns the targets' mean.
 *
 * Two operands *cross* when they are the same shape but for axes of 1, and each stretches the other. In a loss layer
 * that is a mistake. Elsewhere it is also how pairs are made on purpose, so a crossing counts only if its result runs
 * straight into a loss or a total, and nothing on the way shows that pairs were meant. */
#include "block/model.h"
#include "lint/lint.h"

enum { MOST_VIEWS = 8, WORK_PER_STEP = 8 };

static const char pair_losses[] =
    "l1_loss|mse_loss|huber_loss|smooth_l1_loss|kl_div_loss|kl_div|poisson_nll_loss|gaussian_nll_loss|"
    "hinge_embedding_loss|margin_ranking_loss|multilabel_soft_margin_loss|nn.PoissonNLLLoss|nn.GaussianNLLLoss|"
    "nn.HingeEmbeddingLoss|nn.MarginRankingLoss|nn.MultiLabelSoftMarginLoss";
static const char arithmetic[] =
    "Add|Sub|Mul|Div|Sum|Equal|add|sub|rsub|mul|div|eq|ne|xlogy|subtract|reversesubtract|squaredsubtract|multiply|"
    "divide|realdiv|reversedivide|equals|not_equals|parallel|residual";
static const char totals[] = "ReduceMean|ReduceSum|ReduceSumSquare|ReduceL1|ReduceL2|mean|nanmean|sum|nansum|norm|"
                             "linalg.norm|linalg.vector_norm|reduce_mean|reduce_sum|reduce_norm1|reduce_norm2|"
                             "keras.ops.Sum";
static const char flattens[] = "Reshape|Flatten|view|reshape|flatten|ravel";
/* These keep a square's shape, but treat it as a table of pairs. */
static const char table_words[] = "softmax|tril|triu|transpose|permute|swapaxes|cumsum|sort|diag";

struct crossing {
    const struct step *step;
    const struct tensor *a, *b;
    const struct step *loss; /* the first that its result reaches, or NULL */
    bool is_meant;
};

/* Whether, lined up at their last axes, each has a size where the other has 1 or nothing. */
static bool stretch_each_other(const struct tensor *a, const struct tensor *b)
{
    bool a_grows = false, b_grows = false;
    for (int i = a->rank - 1, j = b->rank - 1; i >= 0 || j >= 0; i--, j--) {
        bool a_is_one = i < 0 || dim_is(a->dims[i], 1), b_is_one = j < 0 || dim_is(b->dims[j], 1);
        a_grows |= a_is_one && !b_is_one;
        b_grows |= b_is_one && !a_is_one;
    }
    return a_grows && b_grows;
}

/* The first axis from this one on whose size is not 1, or the rank. */
static int next_long_axis(struct dim_scope *scope, const struct tensor *x, int axis)
{
    while (axis < x->rank && dim_is(dim_current(scope, x->dims[axis]), 1))
        axis++;
    return axis;
}

/* Two symbols that may be equal count if `is_lenient`, or if nobody has named them. */
static bool differ_only_in_ones(struct dim_scope *scope, const struct tensor *a, const struct tensor *b,
                                bool is_lenient)
{
    int i = next_long_axis(scope, a, 0), j = next_long_axis(scope, b, 0);
    for (; i < a->rank && j < b->rank; i = next_long_axis(scope, a, i + 1), j = next_long_axis(scope, b, j + 1)) {
        enum truth equal = dim_equal(scope, a->dims[i], b->dims[j]);
        bool are_unnamed = dim_depends_on_data(scope, a->dims[i]) && dim_depends_on_data(scope, b->dims[j]);
        if (equal == NO || (equal == MAYBE && !is_lenient && !are_unnamed))
            return false;
    }
    return i == a->rank && j == b->rank;
}

/* Where a value comes from, behind the steps that only add or drop axes of 1, or change the dtype. */
struct view {
    uint32_t source;  /* a value's id */
    bool gained_axis; /* at the last step that changed its rank */
};

static struct view trace_view(const struct analysis *analysis, const struct tensor *x)
{
    const struct tensor *source = x;
    int added_axes = 0;
    for (int hops = 0; hops < MOST_VIEWS; hops++) {
        const struct step *step = maker_of(analysis, source);
        const struct tensor *before = step ? ranked_operand(step, 0) : NULL;
        if (!before || step->parameter_count || !differ_only_in_ones(analysis->scope, before, source, false) ||
            (have_same_shape(analysis->scope, before, source) && ranked_operand(step, 1) &&
             ranked_operand(step, 1)->rank))
            break;
        added_axes = added_axes ? added_axes : source->rank - before->rank;
        source = before;
    }
    return (struct view){source->id, added_axes > 0};
}

/* `x[:, None] - y` asks for pairs, and so does `x - x.T`. */
static bool asks_for_pairs(const struct analysis *analysis, const struct tensor *a, const struct tensor *b)
{
    struct view longer = trace_view(analysis, a->rank > b->rank ? a : b);
    struct view shorter = trace_view(analysis, a->rank > b->rank ? b : a);
    return a->rank == b->rank || longer.source == shorter.source || longer.gained_axis;
}

/* Whether the step has lined them up at their last axes. Keras's merging layers line them up at the batch. */
static bool has_made_pairs(const struct analysis *analysis, const struct step *step, const struct tensor *a,
                           const struct tensor *b)
{
    const struct tensor *result = step->outputs.items[0];
    return analysis_step_made(analysis, step, result) && result->rank == (a->rank > b->rank ? a->rank : b->rank) &&
           !differ_only_in_ones(analysis->scope, result, a, true);
}

/* Rules out nearly every step at a glance: most hand on an operand's shape, or read a list of sizes or a weight. */
static inline bool may_cross(const struct step *step)
{
    if (step->operands.count < 2 || step->status != STEP_OK || step->window.spatial_rank || !step->outputs.count)
        return false;
    const struct tensor *a = step->operands.items[0], *b = step->operands.items[1], *result = step->outputs.items[0];
    return a && b && a->rank > 0 && b->rank > 0 && result->dims != a->dims && result->dims != b->dims &&
           (b->contents != CONTENTS_INTS || b->dtype != DTYPE_INT64);
}

static bool find_crossing(const struct analysis *analysis, const struct step *step, struct crossing *crossing)
{
    const struct tensor *a = ranked_operand(step, 0), *b = ranked_operand(step, 1);
    if (!a || !b || !stretch_each_other(a, b))
        return false;
    guard_spend(analysis->arena->guard, WORK_PER_STEP);
    if (!differ_only_in_ones(analysis->scope, a, b, true) || next_long_axis(analysis->scope, a, 0) == a->rank)
        return false;
    *crossing = (struct crossing){step, a, b};
    if (step_runs(step, pair_losses)) {
        crossing->loss = step;
        /* Unreduced, with an axis added to each side, it is a table of distances. */
        return !step->outputs.items[0]->rank || a->rank != b->rank;
    }
    return step_runs(step, arithmetic) && has_made_pairs(analysis, step, a, b) &&
           differ_only_in_ones(analysis->scope, a, b, false) && !asks_for_pairs(analysis, a, b);
}

/* Whether the step brings in a table of pairs that no crossing made, such as `a @ b.T` or a mask. */
static bool meets_other_table(const struct analysis *analysis, const struct step *step, const struct tensor *crossed,
                              struct crossing *const *carried)
{
    for (size_t i = 0; i < step->operands.count; i++) {
        const struct tensor *x = ranked_operand(step, i);
        if (x && !carried[x->id] && crossed->rank > 1 && have_same_shape(analysis->scope, x, crossed))
            return true;
    }
    return false;
}

/* Whether `result`, which the step has made from `crossed`, carries the crossing on. */
static bool follow(const struct analysis *analysis, const struct step *step, const struct tensor *crossed,
                   const struct tensor *result, struct crossing *const *carried)
{
    struct crossing *crossing = carried[crossed->id];
    if (meets_other_table(analysis, step, crossed, carried) || mentions(step_row_name(step), table_words)) {
        crossing->is_meant = true;
        return false;
    }
    bool is_total = step_runs(step, totals);
    bool is_one_number = tensor_has_rank(result) && next_long_axis(analysis->scope, result, 0) == result->rank;
    if (step_runs(step, pair_losses) ||
        (is_total && (is_one_number || mentions(step->name, "loss") || mentions(result->name, "loss")))) {
        crossing->loss = crossing->loss ? crossing->loss : step;
        return false;
    }
    return is_total || step_runs(step, flattens) || have_same_shape(analysis->scope, result, crossed);
}

/* Values are numbered in the order of the walk, so one pass follows every crossing to its end. */
static void follow_crossings(struct analysis *analysis, struct crossing *crossings, size_t count)
{
    struct crossing **carried = ARENA_ZEROED(analysis->arena, struct crossing *, analysis->values.count);
    for (size_t i = 0; i < count; i++)
        if (!crossings[i].loss && crossings[i].step->outputs.items[0]->id)
            carried[crossings[i].step->outputs.items[0]->id] = &crossings[i];
    for (size_t id = 1; id < analysis->values.count; id++) {
        const struct tensor *result = analysis->values.items[id].tensor;
        const struct step *step = maker_of(analysis, result);
        if (!step || step->status != STEP_OK || carried[id])
            continue;
        guard_spend(analysis->arena->guard, 1 + step->operands.count);
        for (size_t i = 0; i < step->operands.count; i++) {
            const struct tensor *x = ranked_operand(step, i);
            if (!x || !carried[x->id])
                continue;
            guard_spend(analysis->arena->guard, WORK_PER_STEP * step->operands.count);
            carried[id] = follow(analysis, step, x, result, carried) ? carried[x->id] : NULL;
            break;
        }
    }
}

static void warn_of_crossing(struct analysis *analysis, const struct crossing *crossing)
{
    const struct tensor *a = crossing->a, *b = crossing->b;
    const struct tensor *longer = a->rank >= b->rank ? a : b, *shorter = longer == a ? b : a;
    dim pairs[MAX_RANK];
    for (int axis = 0, facing = shorter->rank - longer->rank; axis < longer->rank; axis++, facing++)
        pairs[axis] = facing >= 0 && dim_is(longer->dims[axis], 1) ? shorter->dims[facing] : longer->dims[axis];
    struct text loss = step_listed(crossing->loss)->name;
    struct finding *warning = lint_warn(
        analysis, crossing->step, FAULT_LOSS_BROADCAST,
        "%T and %T broadcast to %S, so %t counts every sample against every other, and not each against its own", a, b,
        pairs, longer->rank, crossing->loss == crossing->step || !loss.length ? text_of("the loss") : loss);
    warning->hint = rule_format(&analysis->rule, "give %N the shape %S, or %N the shape %S", longer, shorter->dims,
                                shorter->rank, shorter, longer->dims, longer->rank);
}

void lint_losses(struct analysis *analysis)
{
    LIST(struct crossing) crossings = {0};
    struct crossing found;
    for (size_t i = 0; i < analysis->step_count; i++) {
        const struct step *step = &analysis->steps[i];
        if (may_cross(step) && find_crossing(analysis, step, &found))
            *LIST_PUSH(analysis->arena, crossings) = found;
    }
    if (!crossings.count)
        return;
    follow_crossings(analysis, crossings.items, crossings.count);
    for (size_t i = 0; i < crossings.count; i++)
        if (crossings.items[i].loss && !crossings.items[i].is_meant)
            warn_of_crossing(analysis, &crossings.items[i]);
}
