#include "advice/baked.h"

#include "lint/lint.h"
#include "read/tensor_builder.h"

enum { MOST_CAUSES = 8, MOST_HOPS = 16, MOST_OPERANDS = 64, WORK_PER_NODE = 8 };

/* One node, in both walks. */
struct visit {
    struct baked_search *search;
    struct analysis *analysis;
    struct dim_scope *scope;
    const struct step *step, *old;
    const struct tensor **operands;
};

/* Pairs up the sizes of one tensor in the two walks. False unless it had numbers, and elements. */
static bool compare_shapes(const struct visit *visit, const struct tensor *now, const struct tensor *old,
                           struct change *axes)
{
    int64_t count = 1;
    if (!tensor_has_rank(old) || old->kind != KIND_TENSOR || (now && now->rank != old->rank))
        return false;
    for (int axis = 0; axis < old->rank; axis++) {
        axes[axis].now = now ? dim_current(visit->scope, now->dims[axis]) : dim_unknown();
        if (!dim_known(visit->search->old->scope, old->dims[axis], &axes[axis].was) || !axes[axis].was ||
            __builtin_mul_overflow(count, axes[axis].was, &count))
            return false;
    }
    return true;
}

static bool compare_operand(const struct visit *visit, size_t input, struct change *axes)
{
    return ranked_operand(visit->step, input) &&
           compare_shapes(visit, visit->operands[input], ranked_operand(visit->old, input), axes);
}

/* The same for the elements of a list of sizes. Returns their number, or 0. */
static int compare_values(const struct visit *visit, size_t input, struct change *entries)
{
    const struct tensor *now = ranked_operand(visit->step, input), *old = ranked_operand(visit->old, input);
    if (!now || !old || !tensor_ints(now) || !tensor_ints(old) || now->value_count != old->value_count ||
        now->value_count > MAX_RANK)
        return 0;
    for (uint32_t i = 0; i < now->value_count; i++) {
        entries[i].now = dim_current(visit->scope, now->ints[i]);
        if (!dim_known(visit->search->old->scope, old->ints[i], &entries[i].was))
            return 0;
    }
    return (int)now->value_count;
}

static int64_t int_attribute(const struct step *step, const char *name)
{
    for (uint32_t i = 0; i < step->node->attr_count; i++)
        if (text_is(step->node->attrs[i].name, name) && step->node->attrs[i].value.kind == VALUE_INT)
            return step->node->attrs[i].value.integer;
    return 0;
}

/* Stand-ins */

static dim spelt(const struct visit *visit, dim size)
{
    size = dim_current(visit->scope, size);
    if (dim_is_number(size))
        return size;
    struct rule rule = {.arena = visit->search->arena, .scope = visit->scope};
    return dim_depends_on_data(visit->scope, size) ? dim_unknown()
                                                   : dim_from_spelling(rule.arena, rule_format(&rule, "%D", size));
}

/* The sizes that a node's input is to have, or to hold. They start as the present ones. */
static dim *stand_in_sizes(const struct visit *visit, const struct step *step, uint32_t input, bool has_values)
{
    struct arena *arena = visit->search->arena;
    struct stand_in **place = &visit->search->stand_ins[analysis_step_index(visit->analysis, step)];
    while (*place && (*place)->input != input)
        place = &(*place)->next;
    if (*place)
        return (dim *)(has_values ? (*place)->tensor.ints : (*place)->tensor.dims);
    const struct tensor *given = step->operands.items[input];
    *place = ARENA_NEW(arena, struct stand_in);
    **place = (struct stand_in){input, has_values, {.dtype = given->dtype, .unresolved = true}};
    dim *dims = tensor_new_shape(arena, &(*place)->tensor, given->rank);
    for (int axis = 0; axis < given->rank; axis++)
        dims[axis] = spelt(visit, given->dims[axis]);
    size_t count = has_values ? given->value_count : (size_t)given->rank;
    dim *sizes = has_values ? tensor_new_ints(arena, &(*place)->tensor, count) : dims;
    for (size_t i = 0; has_values && i < count; i++)
        sizes[i] = spelt(visit, given->ints[i]);
    (*place)->old = arena_copy(arena, sizes, count * sizeof *sizes);
    return sizes;
}

static void set_value(const struct visit *visit, const struct step *step, uint32_t input, int index, dim value)
{
    stand_in_sizes(visit, step, input, true)[index] = spelt(visit, value);
}

void apply_stand_ins(void *context, struct analysis *analysis, const struct step *step, const struct tensor **operands)
{
    const struct baked_search *search = context;
    const struct stand_in *stand_in = search->stand_ins[analysis_step_index(analysis, step)];
    for (; stand_in && !step->caused_by; stand_in = stand_in->next) {
        struct tensor *copy = arena_copy(analysis->arena, operands[stand_in->input], sizeof *copy);
        tensor_assign(copy, analysis_resolve(analysis, &stand_in->tensor, true));
        operands[stand_in->input] = copy;
    }
}

/* Lists of sizes */

/* Writes the new shape with a -1 or a 0 where that is possible, so that it holds for other sizes too. */
static void write_reshape(const struct visit *visit, const struct change *entries, const struct change *result,
                          int rank, uint64_t baked)
{
    const struct tensor *x = visit->operands[0];
    bool may_copy = !int_attribute(visit->step, "allowzero");
    int open = -1;
    for (int axis = 0; axis < rank; axis++) {
        if (!dim_is(entries[axis].now, -1))
            continue;
        if (has_changed(visit->scope, result[axis]))
            open = axis;
        else
            set_value(visit, visit->step, 1, axis, result[axis].now);
    }
    bool is_alone = open < 0 && !(baked & (baked - 1));
    for (int axis = 0; axis < rank; axis++) {
        if (!(baked >> axis & 1))
            continue;
        dim size = result[axis].now;
        if (!is_alone && may_copy && axis < x->rank && dim_equal(visit->scope, x->dims[axis], size) == YES) {
            size = dim_of(0);
        } else if (open < 0) {
            size = dim_of(-1);
            open = axis;
        }
        set_value(visit, visit->step, 1, axis, size);
    }
}

static void mend_reshape(const struct visit *visit)
{
    struct change input[MAX_RANK], entries[MAX_RANK], result[MAX_RANK];
    int rank = compare_values(visit, 1, entries);
    if (!rank || !compare_operand(visit, 0, input) || visit->old->outputs.items[0]->rank != rank ||
        !compare_shapes(visit, NULL, visit->old->outputs.items[0], result))
        return;
    int input_rank = visit->operands[0]->rank;
    uint64_t open = 0, baked = 0;
    for (int axis = 0; axis < rank; axis++) {
        bool copies_change = !entries[axis].was && axis < input_rank && has_changed(visit->scope, input[axis]);
        open |= (uint64_t)(entries[axis].was == -1 || copies_change || has_changed(visit->scope, entries[axis]))
                << axis;
    }
    regroup(&visit->search->regrouping, input, input_rank, result, rank, open);
    for (int axis = 0; axis < rank; axis++) {
        dim given = entries[axis].was || axis >= input_rank ? entries[axis].now : input[axis].now;
        visit->search->has_met_open_reshape |= entries[axis].was == -1;
        if (entries[axis].was == -1 && visit->search->trusts_open_reshapes)
            return;
        if (entries[axis].was == -1 || dim_equal(visit->scope, given, result[axis].now) == YES)
            continue;
        /* The graph works this size out by itself, and knows better. */
        if (open >> axis & 1)
            return;
        baked |= (uint64_t)1 << axis;
    }
    if (baked)
        write_reshape(visit, entries, result, rank, baked);
}

/* For a list that repeats sizes of the first operand, lined up at the last axis. An Expand keeps any size for a 1. */
static void mend_repeated_sizes(const struct visit *visit, uint32_t input, bool is_expand)
{
    struct change axes[MAX_RANK], entries[MAX_RANK];
    int count = compare_values(visit, input, entries);
    if (!count || !compare_operand(visit, 0, axes) || (!is_expand && count != visit->operands[0]->rank))
        return;
    for (int i = count - 1, axis = visit->operands[0]->rank - 1; i >= 0 && axis >= 0; i--, axis--)
        if (has_changed(visit->scope, axes[axis]) && !has_changed(visit->scope, entries[i]) &&
            entries[i].was == axes[axis].was && !(is_expand && entries[i].was == 1))
            set_value(visit, visit->step, input, i, is_expand ? dim_of(1) : axes[axis].now);
}

/* Tensors with a row for each sample */

static bool is_batch(const struct visit *visit, struct change size)
{
    for (size_t i = 0; i < visit->search->batches.count; i++)
        if (is_multiple_of_change(visit->scope, size, visit->search->batches.items[i]))
            return true;
    return false;
}

/* If the step makes its result from a list of sizes, has that list give `size` to the axis. */
static bool resize_made(const struct visit *visit, const struct step *step, int axis, dim size)
{
    uint32_t input = !step_runs(step, "ConstantOfShape");
    const struct tensor *list = ranked_operand(step, input), *x = ranked_operand(step, 0);
    if (!step_runs(step, "ConstantOfShape|Expand|Tile") || !list || !x || !tensor_ints(list))
        return false;
    int rank = step->outputs.items[0]->rank, index = axis - rank + (int)list->value_count;
    int facing = axis - rank + x->rank;
    if (index < 0 || (input && facing >= 0 && !dim_is(x->dims[facing], 1)))
        return false;
    set_value(visit, step, input, index, size);
    return true;
}

/* The operand that the step takes this axis of its result from, as the same axis; or -1. */
static int passing_operand(const struct step *step, int axis)
{
    int input = step_runs(step, "Gather") && !int_attribute(step, "axis");
    const struct tensor *x = ranked_operand(step, (size_t)input), *y = step->outputs.items[0];
    bool passes = input || (x && x->rank == y->rank && step_runs(step, "Identity|Cast|Slice|Not|Neg"));
    return passes && x && axis < x->rank && dim_same(x->dims[axis], y->dims[axis]) ? input : -1;
}

/* Gives an axis of an operand a new size. The stand-in goes where the old size came in, as far back as that is plain.
 */
static void resize_operand(const struct visit *visit, uint32_t input, int axis, dim size)
{
    const struct step *reader = visit->step;
    uint32_t read = input;
    for (int hops = 0;; hops++) {
        const struct step *maker = maker_of(visit->analysis, reader->operands.items[read]);
        if (maker && resize_made(visit, maker, axis, size))
            break;
        int passing = maker && hops < MOST_HOPS ? passing_operand(maker, axis) : -1;
        if (passing < 0) {
            stand_in_sizes(visit, reader, read, false)[axis] = spelt(visit, size);
            break;
        }
        reader = maker;
        read = (uint32_t)passing;
    }
    /* This walk is past that place, so here it goes on with a copy. */
    struct tensor *copy = arena_copy(visit->analysis->arena, visit->operands[input], sizeof *copy);
    dim *dims = arena_copy(visit->analysis->arena, copy->dims, (size_t)copy->rank * sizeof *dims);
    dims[axis] = size;
    *copy = (struct tensor){copy->name, dims, .id = copy->id, .rank = copy->rank, .dtype = copy->dtype};
    visit->operands[input] = copy;
}

/* Operands that line up at their last axis, and had the same batch. `skipped` has a bit for each axis, from the end,
 * on which they need not agree. */
static void match_batches(const struct visit *visit, bool broadcasts, uint64_t skipped)
{
    struct change batches[MAX_RANK], axes[MAX_RANK];
    uint64_t found = 0; /* a bit for each of `batches` that is set */
    size_t count = visit->step->operands.count < MOST_OPERANDS ? visit->step->operands.count : MOST_OPERANDS;
    for (uint32_t i = 0; i < count; i++) {
        for (int back = 0, rank = compare_operand(visit, i, axes) ? visit->operands[i]->rank : 0; back < rank; back++) {
            if (skipped >> back & 1 || !is_batch(visit, axes[rank - 1 - back]))
                continue;
            batches[back] = axes[rank - 1 - back];
            found |= (uint64_t)1 << back;
        }
    }
    for (uint32_t i = 0; found && i < count; i++) {
        for (int back = 0, rank = compare_operand(visit, i, axes) ? visit->operands[i]->rank : 0; back < rank; back++) {
            struct change own = axes[rank - 1 - back];
            if (found >> back & 1 && own.was == batches[back].was && !has_changed(visit->scope, own) &&
                !(broadcasts && own.was == 1))
                resize_operand(visit, i, rank - 1 - back, batches[back].now);
        }
    }
}

/* An Expand to a shape that follows the inputs, of a constant that has the old batch. */
static void mend_expanded(const struct visit *visit)
{
    struct change axes[MAX_RANK], entries[MAX_RANK];
    int count = compare_values(visit, 1, entries);
    if (!count || !compare_operand(visit, 0, axes))
        return;
    for (int i = count - 1, axis = visit->operands[0]->rank - 1; i >= 0 && axis >= 0; i--, axis--)
        if (axes[axis].was > 1 && entries[i].was == axes[axis].was && !has_changed(visit->scope, axes[axis]) &&
            is_batch(visit, entries[i]))
            resize_operand(visit, 0, axis, entries[i].now);
}

static void mend_concat(const struct visit *visit)
{
    const struct tensor *first = ranked_operand(visit->old, 0);
    int axis = first ? tensor_axis(first, int_attribute(visit->step, "axis")) : -1;
    if (axis >= 0 && axis < first->rank)
        match_batches(visit, false, (uint64_t)1 << (first->rank - 1 - axis));
}

/* The lengths and the first states of a recurrent layer. */
static void mend_states(const struct visit *visit)
{
    enum { LENGTHS = 4, LAST_STATE = 6 };
    struct change x[MAX_RANK], state[MAX_RANK];
    int batch_axis = !int_attribute(visit->step, "layout");
    if (!compare_operand(visit, 0, x) || visit->operands[0]->rank != 3 || !has_changed(visit->scope, x[batch_axis]))
        return;
    for (uint32_t input = LENGTHS; input <= LAST_STATE; input++) {
        int axis = input == LENGTHS ? 0 : batch_axis;
        if (compare_operand(visit, input, state) && axis < visit->operands[input]->rank &&
            !has_changed(visit->scope, state[axis]))
            resize_operand(visit, input, axis, x[batch_axis].now);
    }
}

/* A model may be walked several times, and each walk starts afresh. */
static void start_walk(const struct visit *visit)
{
    struct baked_search *search = visit->search;
    const struct analysis *analysis = visit->analysis;
    struct regrouping *state = &search->regrouping;
    *state = (struct regrouping){analysis->arena, analysis->scope};
    memset(&search->batches, 0, sizeof search->batches);
    memset(search->stand_ins, 0, search->graph->node_count * sizeof(struct stand_in *));
    for (size_t i = 0; i < search->graph->input_count; i++) {
        struct change axes[MAX_RANK];
        int rank =
            compare_shapes(visit, &analysis->inputs[i], &search->old->inputs[i], axes) ? analysis->inputs[i].rank : 0;
        for (int axis = 0; axis < rank && state->causes.count < MOST_CAUSES; axis++) {
            if (!has_changed(visit->scope, axes[axis]))
                continue;
            *LIST_PUSH(state->arena, state->causes) = axes[axis];
            /* Sequences may have their batch second. */
            if (!axis || (axis == 1 && rank <= 3 && axes[axis].was == 1))
                *LIST_PUSH(state->arena, search->batches) = axes[axis];
        }
    }
    search->is_only_batch = search->batches.count == state->causes.count;
}

void find_stand_ins(void *context, struct analysis *analysis, const struct step *step, const struct tensor **operands)
{
    static const char broadcasting[] = "Add|Sub|Mul|Div|Pow|Max|Min|Sum|Mean|Where|And|Or|Xor|Equal|Less|Greater|"
                                       "LessOrEqual|GreaterOrEqual";
    enum { MATRIX_AXES = 3, RESIZE_SIZES = 3 };
    struct baked_search *search = context;
    uint32_t index = analysis_step_index(analysis, step);
    struct visit visit = {search, analysis, analysis->scope, step, &search->old->steps[index], operands};
    if (index == graph_node_at(search->graph, 0))
        start_walk(&visit);
    if (step->caused_by || visit.old->status != STEP_OK || step->operands.count < 2 || !visit.old->outputs.count)
        return;
    guard_spend(analysis->arena->guard, WORK_PER_NODE * step->operands.count);
    struct text op = step_row_name(step);
    if (text_is(op, "Concat")) {
        mend_concat(&visit);
    } else if (text_is(op, "Reshape")) {
        mend_reshape(&visit);
    } else if (text_is(op, "Expand")) {
        mend_repeated_sizes(&visit, 1, true);
        mend_expanded(&visit);
    } else if (text_is(op, "Resize")) {
        mend_repeated_sizes(&visit, RESIZE_SIZES, false);
    } else if (text_is(op, "MatMul")) {
        match_batches(&visit, true, MATRIX_AXES);
    } else if (choice_index(broadcasting, op) >= 0) {
        match_batches(&visit, true, 0);
    } else if (choice_index("LSTM|GRU|RNN", op) >= 0) {
        mend_states(&visit);
    }
    apply_stand_ins(search, analysis, step, operands);
}
