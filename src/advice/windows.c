/* Candidates that retune the convolutions, pools and resizings which a size has been through. A layer that keeps a
 * size, or halves or doubles it exactly, is the usual kind, so the first suspects are those that do not. */
#include <ctype.h>

#include "advice/proposers.h"

enum { MOST_ANCESTORS = 128, MOST_KEYS = 64, LARGEST_SETTING = 1 << 20 };
enum { COST_UNUSUAL = COST_RETUNES, COST_USUAL = COST_RETUNES + 40 };

/* The setting of a layer's first spatial axis, or `usual` if it gives none. */
static int64_t setting(struct advice *advice, const struct step *step, const char *option, int64_t usual)
{
    struct spot spot = step_option(advice, step, option), first = spot_part(&spot, 0);
    int64_t number;
    bool is_given = spot_int(spot.kind == SPOT_LIST ? &first : &spot, &number);
    return is_given && number >= 0 && number <= LARGEST_SETTING ? number : usual;
}

/* Gives every spatial axis the number, in the form that the option has. */
static void retune(struct advice *advice, int cost, const struct step *step, const char *option, int64_t number)
{
    struct spot spot = step_option(advice, step, option);
    struct buffer json = {.arena = advice->arena};
    size_t count = spot.kind == SPOT_LIST ? spot_count(&spot) : 0;
    if (!step_takes(step, option) || count > MAX_VALUES || number < 0)
        return;
    for (size_t i = 0; i < count || !i; i++)
        buffer_printf(&json, "%s%lld", i ? ", " : count ? "[" : "", (long long)number);
    buffer_add_string(&json, count ? "]" : "");
    propose_option(advice, cost, step, &spot, buffer_text(&json));
}

struct window_settings {
    int64_t kernel, stride, padding, span;
    bool is_same;
};

static struct window_settings read_settings(struct advice *advice, const struct step *step)
{
    struct spot padding = step_option(advice, step, "padding");
    struct window_settings settings = {setting(advice, step, "kernel", 2),
                                       .padding = setting(advice, step, "padding", 0),
                                       .is_same = text_is(spot_string(&padding), "same")};
    settings.stride = setting(advice, step, "stride", step_is(step, "pool") ? settings.kernel : 1);
    settings.span = (settings.kernel - 1) * setting(advice, step, "dilation", 1) + 1;
    return settings;
}

static void pad_to_keep_size(struct advice *advice, int cost, const struct step *step, struct window_settings settings)
{
    struct spot padding = step_option(advice, step, "padding");
    if (settings.span % 2 && step_dialect(step) != DIALECT_KERAS && padding.kind != SPOT_STRING)
        retune(advice, cost, step, "padding", settings.span / 2);
    else
        propose_option(advice, cost, step, &padding, text_of("\"same\""));
}

static void propose_sliding(struct advice *advice, int extra, const struct step *step, bool may_stride)
{
    struct window_settings own = read_settings(advice, step);
    bool is_pool = step_is(step, "pool"), tiles = own.kernel == own.stride && !own.padding && own.kernel > 1;
    if (!own.is_same && !tiles && own.span != 2 * own.padding + 1) {
        pad_to_keep_size(advice, COST_UNUSUAL + extra + is_pool, step, own);
        retune(advice, COST_UNUSUAL + extra + !is_pool, step, "kernel",
               is_pool && !own.padding ? own.stride : 2 * own.padding + 1);
    }
    if (is_pool && own.padding && own.kernel == own.stride)
        retune(advice, COST_UNUSUAL + extra, step, "padding", 0);
    if (!may_stride && own.stride <= 2)
        return;
    int cost = (own.stride > 2 ? COST_UNUSUAL + 10 : COST_USUAL) + extra;
    if (is_pool && tiles && own.kernel != 2 && !step_option(advice, step, "stride").kind)
        retune(advice, cost, step, "kernel", 2);
    if (own.stride != 1 && !is_pool)
        retune(advice, cost - 5, step, "stride", 1);
    if (own.stride != 2)
        retune(advice, cost + !is_pool * 5, step, "stride", 2);
}

static void propose_transposed(struct advice *advice, int extra, const struct step *step, bool may_stride)
{
    struct window_settings own = read_settings(advice, step);
    int64_t added = setting(advice, step, "out_padding", 0), lacking = own.stride + 2 * own.padding - own.span;
    if (!own.is_same && lacking != added) {
        if (lacking >= 0 && lacking < own.stride)
            retune(advice, COST_UNUSUAL + extra, step, "out_padding", lacking);
        if (step_dialect(step) == DIALECT_KERAS || (added - lacking) % 2)
            pad_to_keep_size(advice, COST_UNUSUAL + extra + 1, step, (struct window_settings){.span = 2});
        else
            retune(advice, COST_UNUSUAL + extra + 1, step, "padding", own.padding + (added - lacking) / 2);
        retune(advice, COST_UNUSUAL + extra + 2, step, "kernel", own.stride + 2 * own.padding - added);
    }
    if (may_stride && own.stride != 2)
        retune(advice, COST_UNUSUAL + extra, step, "stride", 2);
}

/* Tensors are joined along an axis on which they differ, and images along their channels. */
static void propose_joining(struct advice *advice, int extra, const struct step *step)
{
    struct spot axis = step_option(advice, step, "axis");
    int64_t number;
    if (!spot_int(&axis, &number) || !step->outputs.count)
        return;
    int last = step->outputs.items[0]->rank - 1;
    const struct tensor *a = first_operand(step), *b = step->operands.count > 1 ? step->operands.items[1] : NULL;
    for (int own = 0; a && b && a->rank == b->rank && own < a->rank; own++)
        if (!dim_same(a->dims[own], b->dims[own]))
            propose_option(advice, COST_UNUSUAL + extra, step, &axis, json_of_size(advice, dim_of(own)));
    if (number != 1)
        propose_option(advice, (number == -1 || number == last ? COST_USUAL : COST_UNUSUAL) + extra, step, &axis,
                       text_of("1"));
    if (number != -1 && number != last)
        propose_option(advice, (number == 1 ? COST_USUAL : COST_UNUSUAL) + extra, step, &axis, text_of("-1"));
}

static bool is_window(const struct step *step)
{
    return !step->node && step_is(step, "conv|pool") && step_takes(step, "kernel");
}

static void propose_retuning(struct advice *advice, int extra, const struct step *step, bool may_stride)
{
    if (is_window(step))
        (step_is(step, "transpose") ? propose_transposed : propose_sliding)(advice, extra, step, may_stride);
    else if (!step->node && step_is(step, "upsampl") && may_stride && setting(advice, step, "scale_factor", 2) != 2)
        retune(advice, COST_UNUSUAL + extra, step, "scale_factor", 2);
    else if (step_is(step, "concat") && may_stride)
        propose_joining(advice, extra, step);
}

/* Steps in the order of their distance from a tensor, the nearest first. */
struct ancestors {
    const struct step *steps[MOST_ANCESTORS];
    int count;
};

static bool has_ancestor(const struct ancestors *ancestors, const struct step *step)
{
    for (int i = 0; i < ancestors->count; i++)
        if (ancestors->steps[i] == step)
            return true;
    return false;
}

static void add_producer(struct advice *advice, struct ancestors *ancestors, const struct tensor *x)
{
    const struct step *step = x ? producer_of(advice, x) : NULL;
    guard_spend(advice->arena->guard, 1 + (uint64_t)ancestors->count / 16);
    if (step && ancestors->count < MOST_ANCESTORS && !has_ancestor(ancestors, step))
        ancestors->steps[ancestors->count++] = step;
}

static void find_ancestors(struct advice *advice, const struct tensor *x, struct ancestors *ancestors)
{
    ancestors->count = 0;
    add_producer(advice, ancestors, x);
    for (int next = 0; next < ancestors->count; next++)
        for (size_t i = 0; i < ancestors->steps[next]->operands.count; i++)
            add_producer(advice, ancestors, ancestors->steps[next]->operands.items[i]);
}

/* What both sizes have been through cannot be why they differ. */
static void propose_for_one_way(struct advice *advice, const struct ancestors *own, const struct ancestors *other,
                                bool may_stride)
{
    for (int i = 0; i < own->count; i++)
        if (!has_ancestor(other, own->steps[i]))
            propose_retuning(advice, i / 8, own->steps[i], may_stride);
}

static void propose_for_small_size(struct advice *advice, const struct ancestors *ancestors, dim size)
{
    static const int64_t usual_kernels[] = {3, 5, 7, 2, 1};
    const struct step *step = advice->error->step;
    if (!is_window(step) || step_is(step, "transpose"))
        return;
    struct window_settings own = read_settings(advice, step);
    if (!step_is(step, "pool"))
        pad_to_keep_size(advice, COST_UNUSUAL + (own.kernel > 7) * 90, step, own);
    for (int i = 0; i < ancestors->count; i++)
        if (is_window(ancestors->steps[i]) && !step_is(ancestors->steps[i], "transpose"))
            propose_sliding(advice, 5 + i / 8, ancestors->steps[i], true);
    for (size_t i = 0; i < COUNT_OF(usual_kernels); i++)
        if (usual_kernels[i] < own.kernel &&
            dim_at_most(advice->scope, dim_of(usual_kernels[i] - 2 * own.padding), size) == YES)
            retune(advice, (own.kernel > 7 ? COST_UNUSUAL : COST_GUESS) + (int)i, step, "kernel", usual_kernels[i]);
    if (step_is(step, "pool"))
        edit_remove_step(
            advice, propose(advice, COST_FAR_INPUT + 50, "remove this pool, which has nothing left to shrink"), step);
}

void propose_windows(struct advice *advice, const struct suspect *a, const struct suspect *b)
{
    struct ancestors *first = ARENA_ARRAY(advice->arena, struct ancestors, 2), *second = first + 1;
    find_ancestors(advice, &a->tensor, first);
    dim size = a->tensor.dims[a->axis];
    if (!b) {
        propose_for_small_size(advice, first, size);
        return;
    }
    find_ancestors(advice, &b->tensor, second);
    /* Numbers that are near each other differ by a padding or a rounding, and not by a stride. */
    dim other = b->tensor.dims[b->axis];
    bool are_near = dim_is_number(size) && dim_is_number(other) && size.offset / 4 * 3 < other.offset &&
                    other.offset / 4 * 3 < size.offset && size.offset > 4 && other.offset > 4;
    propose_for_one_way(advice, first, second, !are_near);
    propose_for_one_way(advice, second, first, !are_near);
}

/* A list with an entry for each spatial axis keeps its first for them all. */
static void edit_axis_lists(struct advice *advice, struct candidate *candidate, int spatial_rank)
{
    const struct step *step = advice->error->step;
    struct spot options = step_options(advice, step);
    for (size_t i = 0; i < spot_count(&options) && i < MOST_KEYS; i++) {
        struct spot list = spot_part(&options, i), first = spot_part(&list, 0);
        const struct attr_def *def = attr_def_named(step->block->written_type->attrs, list.key, OPSET_NEWEST);
        if (!def || !def->per_axis || list.kind != SPOT_LIST || !first.kind ||
            spot_count(&list) == (size_t)spatial_rank)
            continue;
        struct buffer json = {.arena = advice->arena};
        for (int axis = 0; axis < spatial_rank; axis++) {
            buffer_add_string(&json, axis ? ", " : "[");
            buffer_add(&json, spot_json(&first));
        }
        buffer_add_char(&json, ']');
        edit_set(advice, candidate, &list, buffer_text(&json));
    }
}

void propose_spatial_rank(struct advice *advice, int cost, int spatial_rank)
{
    const struct step *step = advice->error->step;
    struct spot type = spot_field(&advice->here, is_keras_spec(&advice->here) ? "class_name"
                                                 : step->node                 ? "op"
                                                                              : "type");
    struct text name = spot_string(&type);
    for (size_t at = 0; at + 1 < name.length && spatial_rank <= 3 && !step->hidden; at++) {
        if (!strchr("123", name.bytes[at]) || tolower((unsigned char)name.bytes[at + 1]) != 'd' ||
            name.bytes[at] == '0' + spatial_rank)
            continue;
        char *other = arena_copy(advice->arena, name.bytes, name.length);
        other[at] = (char)('0' + spatial_rank);
        struct text renamed = {other, name.length};
        const struct tensor *x = first_operand(step);
        struct candidate *candidate =
            propose(advice, cost, "use %t, which takes the %d axes of %N", renamed, x->rank, x);
        edit_set(advice, candidate, &type, json_of_string(advice, renamed));
        if (!step->node)
            edit_axis_lists(advice, candidate, spatial_rank);
    }
}
