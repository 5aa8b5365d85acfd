/* A layer that takes its channels from its input runs in either layout. In the wrong one, it takes the rows of an image
 * for channels, and slides its window across the colours. Two things give that away: an input of the model that has
 * the shape of a picture in the other layout, and an earlier window that read the same image the other way. */
#include "block/model.h"
#include "lint/lint.h"

enum { MOST_HOPS = 32, SMALLEST_SQUARE = 8, SMALLEST_SIDE = 16, MOST_ASPECT = 4, WORK_PER_HOP = 16 };

/* Steps that prepare a picture, and leave it one. */
static const char preparing_words[] = "transpose|permute|pad|resiz|crop|upsampl|interpolate";
static const char moving_words[] = "transpose|permute|swapaxes|moveaxis|movedim|reshape|view|einsum|rearrange";

/* How a norm layer reads its input: its parameters show which axis it took for the channels. */
static struct image_reading norm_reading(const struct step *step, const struct tensor *x)
{
    const struct parameter *scale = step->parameters;
    if (scale->rank != 1 || x->rank < 4 || x->rank > 5)
        return (struct image_reading){0};
    bool fits_first = dim_same(scale->dims[0], x->dims[1]), fits_last = dim_same(scale->dims[0], tensor_dim(x, -1));
    struct text name = step_row_name(step);
    if (fits_first == fits_last || !mentions(name, "norm") || !mentions(name, "batch|group|instance"))
        return (struct image_reading){0};
    return (struct image_reading){.spatial_rank = (unsigned)x->rank - 2, .channels_last = fits_last};
}

/* It has no spatial rank unless the step read its first operand as a batch of images or volumes. */
static struct image_reading reading_of(const struct step *step)
{
    const struct tensor *x = step->status == STEP_OK ? ranked_operand(step, 0) : NULL;
    if (x && step->window.spatial_rank && x->rank == step->window.spatial_rank + 2)
        return step->window;
    return x && step->parameter_count ? norm_reading(step, x) : (struct image_reading){0};
}

/* Whether the axis at the far end from the channels could be colours, with two sides of a picture next to it. */
static bool looks_turned(const struct tensor *x, struct image_reading reading)
{
    dim colours = tensor_dim(x, reading.channels_last ? 1 : -1);
    dim height = tensor_dim(x, reading.channels_last ? -2 : -3), width = tensor_dim(x, reading.channels_last ? -1 : -2);
    if (!(dim_is(colours, 1) || dim_is(colours, 3) || dim_is(colours, 4)) || reading.avoids_far_axis ||
        dim_is_number(height) != dim_is_number(width))
        return false;
    if (dim_same(height, width))
        return !dim_is_number(height) || height.offset >= SMALLEST_SQUARE;
    /* A signal is often given an axis of 1, but then no window spans that axis. */
    if (!dim_is(colours, 3) && !(dim_is(colours, 1) && reading.spans_far_axis))
        return false;
    int64_t shorter = height.offset < width.offset ? height.offset : width.offset;
    int64_t longer = height.offset < width.offset ? width.offset : height.offset;
    return !dim_is_number(height) || (shorter >= SMALLEST_SIDE && longer / MOST_ASPECT < shorter);
}

/* The window of such a node is that of a node inside it, which may have read another tensor. */
static bool has_inner_nodes(const struct step *step)
{
    return step->node && (!step->node->binding->def || step_runs(step, "If|Loop|Scan|SequenceMap"));
}

static bool is_warned_of(const struct step *step)
{
    return step->warned & warning_bit(FAULT_WRONG_LAYOUT);
}

/* Where an image was last seen before a step. */
struct history {
    const struct step *window; /* the last to slide over it, with no axes moved since; or NULL */
    bool is_picture;           /* it is an input of the model, at most scaled, resized or transposed */
};

static struct history trace_image(const struct analysis *analysis, const struct tensor *x)
{
    bool is_moved = false;
    for (int hops = 0; hops < MOST_HOPS; hops++) {
        const struct step *step = maker_of(analysis, x);
        if (!step)
            return (struct history){.is_picture = x->id && x->id <= analysis->input_count};
        const struct tensor *before = ranked_operand(step, 0);
        guard_spend(analysis->arena->guard, WORK_PER_HOP);
        if (!before || before->rank != x->rank || is_warned_of(step))
            break;
        if (step->window.spatial_rank)
            return (struct history){is_moved || !reading_of(step).spatial_rank || has_inner_nodes(step) ? NULL : step};
        struct text name = step_row_name(step);
        if (!have_same_shape(analysis->scope, before, x) && !mentions(name, preparing_words))
            break;
        is_moved |= mentions(name, moving_words) || (!step->node && step->block->type->moves_axes) ||
                    (step->node && !step->node->binding->def);
        x = before;
    }
    return (struct history){0};
}

static const char *end_name(bool is_last)
{
    return is_last ? "last" : "first";
}

static bool states_axis(const struct block *block)
{
    for (uint32_t i = 0; i < block->option_count; i++)
        if (text_is(block->options[i].name, "axis") || text_is(block->options[i].name, "dim"))
            return true;
    return false;
}

static struct text hint_for(struct analysis *analysis, const struct step *step, const struct tensor *x, bool reads_last)
{
    const char *wanted = end_name(!reads_last);
    enum block_dialect dialect = step->node ? DIALECT_TORCH : block_type_dialect(step->block->written_type);
    if (dialect != DIALECT_TORCH && !step->window.spatial_rank &&
        (dialect == DIALECT_KERAS || states_axis(step->block)))
        return rule_format(&analysis->rule, "set axis to %d", reads_last ? 1 : -1);
    if (dialect != DIALECT_TORCH)
        return rule_format(&analysis->rule, "set %s to \"channels_%s\"",
                           dialect == DIALECT_KERAS ? "data_format" : "layout", wanted);
    dim moved[MAX_RANK] = {x->dims[0]};
    memcpy(moved + (reads_last ? 1 : 2), x->dims + (reads_last ? 2 : 1), (size_t)(x->rank - 2) * sizeof *moved);
    moved[reads_last ? x->rank - 1 : 1] = tensor_dim(x, reads_last ? 1 : -1);
    return rule_format(&analysis->rule, "transpose %N to %S", x, moved, x->rank);
}

static void check_step(struct analysis *analysis, struct step *step, bool are_layouts_mixed)
{
    struct image_reading reading = reading_of(step);
    const struct tensor *x = ranked_operand(step, 0);
    bool is_turned = reading.spatial_rank && looks_turned(x, reading);
    if ((!is_turned && !(reading.spatial_rank && are_layouts_mixed)) || has_inner_nodes(step))
        return;
    struct history history = trace_image(analysis, x);
    struct text reason;
    if (history.window && history.window->window.channels_last != reading.channels_last)
        reason = rule_format(&analysis->rule, "%t (%t) has put the channels %s", step_listed(history.window)->name,
                             history.window->op, end_name(!reading.channels_last));
    else if (history.is_picture && is_turned)
        reason = rule_format(&analysis->rule, "it looks like a picture with its channels %s",
                             end_name(!reading.channels_last));
    else
        return;
    int axis = reading.channels_last ? x->rank - 1 : 1;
    struct text hint = hint_for(analysis, step, x, reading.channels_last);
    lint_warn(analysis, step, FAULT_WRONG_LAYOUT, "axis %d of %T is read as %D channels, but %t", axis, x,
              x->dims[axis], reason)
        ->hint = hint;
    step->warned |= warning_bit(FAULT_WRONG_LAYOUT);
}

void lint_layouts(struct analysis *analysis)
{
    bool is_used[2] = {false, false}, is_any_turned = false;
    struct step *end = analysis->steps + analysis->step_count;
    for (const struct step *step = analysis->steps; step < end; step++) {
        if (!step->window.spatial_rank && !step->parameter_count)
            continue;
        struct image_reading reading = reading_of(step);
        is_used[reading.channels_last] |= reading.spatial_rank != 0;
        is_any_turned |= reading.spatial_rank && looks_turned(step->operands.items[0], reading);
    }
    for (struct step *step = analysis->steps; (is_any_turned || (is_used[0] && is_used[1])) && step < end; step++)
        if (step->window.spatial_rank || step->parameter_count)
            check_step(analysis, step, is_used[0] && is_used[1]);
}
