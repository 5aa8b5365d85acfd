#include "shape/window.h"
#include "shape/flops.h"
#include "shape/result.h"

static int channel_axis(const struct tensor *x, bool channels_last)
{
    return channels_last ? x->rank - 1 : 1;
}

static int first_spatial_axis(const struct window *window)
{
    return (window->channels_last ? 1 : 2) - window->unbatched;
}

static int window_channel_axis(const struct window *window)
{
    return (window->channels_last ? window->rank + 1 : 1) - window->unbatched;
}

bool require_image_rank(struct rule *rule, const struct tensor *x, int spatial_rank)
{
    if (require_rank(rule, x, spatial_rank + 2))
        return true;
    if (x->rank != spatial_rank + 1)
        return false;
    dim batched[MAX_RANK + 1] = {dim_of(1)};
    memcpy(batched + 1, x->dims, (size_t)x->rank * sizeof(dim));
    return rule_hint(rule, "if %N lacks its batch axis, give it the shape %S", x, batched, x->rank + 1);
}

static bool require_window_rank(struct rule *rule, const struct tensor *x, const struct window *window)
{
    return window->unbatched ? require_rank(rule, x, window->rank + 1) : require_image_rank(rule, x, window->rank);
}

bool is_image_side(const struct tensor *x, bool at_end)
{
    bool starts_square = x->rank > 3 && dim_same(x->dims[1], x->dims[2]);
    bool ends_square = x->rank > 3 && dim_same(tensor_dim(x, -1), tensor_dim(x, -2));
    return at_end ? ends_square && !starts_square : starts_square && !ends_square;
}

bool hint_other_layout(struct rule *rule, const struct tensor *x, dim channels, bool channels_last)
{
    if (x->rank < 3 || dim_equal(rule->scope, x->dims[channel_axis(x, !channels_last)], channels) != YES ||
        is_image_side(x, !channels_last))
        return false;
    dim moved[MAX_RANK] = {x->dims[0]};
    memcpy(moved + (channels_last ? 1 : 2), x->dims + (channels_last ? 2 : 1), (size_t)(x->rank - 2) * sizeof(dim));
    moved[channel_axis(x, channels_last)] = channels;
    rule_hint(rule, "%N seems to have its channels %s: transpose it to %S", x, channels_last ? "first" : "last", moved,
              x->rank);
    return true;
}

bool require_per_channel(struct rule *rule, const struct tensor *vector, const struct tensor *x, bool channels_last)
{
    if (require_vector_along(rule, vector, x, channels_last ? -1 : 1))
        return true;
    if (vector->rank == 1)
        hint_other_layout(rule, x, vector->dims[0], channels_last);
    return false;
}

static bool require_positive(struct rule *rule, dim size, const char *what)
{
    return (dim_is_number(size) && size.offset >= 1) || require_at_least(rule, size, 1, what);
}

static bool check_axis(struct rule *rule, const struct window *window, const struct window_axis *axis)
{
    return require_positive(rule, axis->kernel, "the kernel's size") &&
           require_positive(rule, axis->stride, "a stride") &&
           ((window->may_lack_dilation && dim_is(axis->dilation, 0)) ||
            require_positive(rule, axis->dilation, "a dilation"));
}

/* The distance from a window's first element to its last. */
static dim reach(struct dim_scope *scope, const struct window_axis *axis)
{
    return dim_mul(scope, dim_add_int(scope, axis->kernel, -1), axis->dilation);
}

dim window_span(struct dim_scope *scope, const struct window_axis *axis)
{
    return dim_add_int(scope, reach(scope, axis), 1);
}

static dim slid_size(struct dim_scope *scope, dim size, const struct window *window, const struct window_axis *axis)
{
    if (window->same)
        return dim_ceil_div(scope, size, axis->stride);
    /* How far past the input's last element a window may start. */
    dim overhang = dim_sub(scope, axis->pad_after, reach(scope, axis));
    dim round_up = dim_add_int(scope, axis->stride, -1);
    if (window->ceil_mode)
        overhang = dim_min(scope, dim_add(scope, overhang, round_up), dim_of(0));
    dim slack = dim_add(scope, dim_add(scope, axis->pad_before, overhang), round_up);
    return dim_div(scope, dim_add(scope, size, slack), axis->stride);
}

static dim transposed_size(struct dim_scope *scope, dim size, const struct window *window,
                           const struct window_axis *axis)
{
    if (window->same)
        return dim_mul(scope, size, axis->stride);
    dim last_start = dim_mul(scope, dim_add_int(scope, size, -1), axis->stride);
    dim tail = dim_add(scope, window_span(scope, axis), axis->output_padding);
    return dim_add(scope, last_start, dim_sub(scope, tail, dim_add(scope, axis->pad_before, axis->pad_after)));
}

static bool fail_too_small(struct rule *rule, const struct tensor *x, int index, const struct window *window,
                           const struct window_axis *axis, dim result)
{
    struct dim_scope *scope = rule->scope;
    dim padding = dim_add(scope, axis->pad_before, axis->pad_after);
    if (window->same && dim_equal(scope, x->dims[index], dim_of(0)) == YES)
        rule_record_fault(rule, FAULT_SIZE, "axis %d of %T is empty", index, x);
    else if (window->same)
        rule_record_fault(rule, FAULT_SIZE, "axis %d of %T is %D: too small for a window of %D", index, x,
                          x->dims[index], window_span(scope, axis));
    else if (window->transposed)
        rule_record_fault(rule, FAULT_SIZE, "axis %d of %T is %D, and a padding of %D in all leaves a size of %D",
                          index, x, x->dims[index], padding, result);
    else
        rule_record_fault(rule, FAULT_SIZE,
                          "axis %d of %T is %D, with a padding of %D in all: too small for a window of %D", index, x,
                          x->dims[index], padding, window_span(scope, axis));
    return rule_suspect(rule, x, index);
}

bool count_windows(struct rule *rule, const struct tensor *x, int index, const struct window *window,
                   const struct window_axis *axis, dim *count)
{
    if (!check_axis(rule, window, axis))
        return false;
    *count = (window->transposed ? transposed_size : slid_size)(rule->scope, x->dims[index], window, axis);
    return dim_require_at_most(rule->scope, dim_of(window->may_be_empty ? 0 : 1), *count) ||
           fail_too_small(rule, x, index, window, axis, *count);
}

/* For the warning about layouts, which sees only what steps have recorded. */
static void note_reading(struct rule *rule, const struct window *window)
{
    if (rule->window.spatial_rank || window->unbatched || window->rank < 2 || window->rank > 3)
        return;
    bool is_point = true, spans = !dim_is(window->axes[window->channels_last ? 0 : window->rank - 1].kernel, 1);
    for (int i = 0; i < window->rank; i++)
        is_point &= dim_is(window->axes[i].kernel, 1);
    rule->window = (struct image_reading){(unsigned)window->rank, window->channels_last, spans, !spans && !is_point};
}

bool shape_window(struct rule *rule, const struct tensor *x, const struct window *window, dim channels,
                  struct tensor *out)
{
    if (!require_window_rank(rule, x, window))
        return false;
    note_reading(rule, window);
    dim dims[MAX_RANK];
    dims[0] = x->dims[0];
    dims[window_channel_axis(window)] = channels;
    for (int i = 0, index = first_spatial_axis(window); i < window->rank; i++, index++)
        if (!count_windows(rule, x, index, window, &window->axes[i], &dims[index]))
            return false;
    tensor_set_shape(rule->arena, out, dims, x->rank);
    return true;
}

dim window_volume(struct dim_scope *scope, const struct window *window)
{
    dim volume = dim_of(1);
    for (int i = 0; i < window->rank; i++)
        volume = dim_mul(scope, volume, window->axes[i].kernel);
    return volume;
}

static bool count_all_windows(struct rule *rule, const struct tensor *x, const struct window *window, dim *count)
{
    struct tensor grid = {0};
    if (!shape_window(rule, x, window, dim_of(1), &grid))
        return false;
    *count = dim_product(rule->scope, grid.dims + first_spatial_axis(window), (size_t)window->rank);
    return true;
}

bool shape_to_columns(struct rule *rule, const struct tensor *x, const struct window *window, struct tensor *out)
{
    int channels = window_channel_axis(window);
    dim count;
    if (!count_all_windows(rule, x, window, &count))
        return false;
    dim *dims = shape_copy_to_rank(rule, x, channels + 2, out);
    dims[channels] = dim_mul(rule->scope, dims[channels], window_volume(rule->scope, window));
    dims[channels + 1] = count;
    return true;
}

bool shape_from_columns(struct rule *rule, const struct tensor *columns, const dim *sizes, const struct window *window,
                        dim *windows, struct tensor *out)
{
    int channels = window_channel_axis(window);
    dim *dims = shape_copy_to_rank(rule, columns, channels + 1 + window->rank, out);
    dims[channels] = dim_unknown();
    memcpy(dims + channels + 1, sizes, (size_t)window->rank * sizeof(dim));
    if (!count_all_windows(rule, out, window, windows))
        return false;
    dims[channels] = dim_div(rule->scope, columns->dims[channels], window_volume(rule->scope, window));
    return true;
}

bool shape_unfold(struct rule *rule, const struct tensor *x, int axis, dim size, dim step, struct tensor *out)
{
    const struct window_axis window = {.kernel = size, .stride = step, .dilation = dim_of(1)};
    return count_windows(rule, x, axis, &(struct window){1, &window}, &window,
                         &shape_append_axis(rule, x, size, out)[axis]);
}

bool require_pooled_not_empty(struct rule *rule, const struct tensor *x)
{
    for (int axis = 1; axis < x->rank; axis++) {
        const struct condition choices[] = {{dim_of(1), REL_AT_MOST, x->dims[axis]},
                                            {x->dims[0], REL_EQUAL, dim_of(0)}};
        if (dim_holds(rule->scope, choices[0]) != YES && !dim_require_any(rule->scope, choices, COUNT_OF(choices)))
            return rule_fail(rule, FAULT_SIZE, "axis %d of %T is empty, so there is nothing to pool", axis, x) ||
                   rule_suspect(rule, x, axis);
    }
    return true;
}

/* What is left of the padded input after the first window. It is negative if the window overhangs. */
static dim spare_room(struct dim_scope *scope, dim size, const struct window *window, const struct window_axis *axis)
{
    dim span = window_span(scope, axis);
    if (!window->same)
        return dim_sub(scope, dim_add(scope, size, dim_add(scope, axis->pad_before, axis->pad_after)), span);
    /* The runtime pads as if there were no dilation. */
    dim last_start = dim_mul(scope, dim_add_int(scope, dim_ceil_div(scope, size, axis->stride), -1), axis->stride);
    return dim_sub(scope, dim_add(scope, last_start, axis->kernel), span);
}

/* 1 + room / stride, rounded towards zero. */
static dim truncated_count(struct dim_scope *scope, dim size, dim room, dim stride)
{
    dim fitting = dim_add_int(scope, dim_div(scope, room, stride), 1);
    if (dim_is(stride, 1) || dim_at_most(scope, dim_of(0), room) == YES)
        return fitting;
    /* A window no wider than the stride overhangs by less than a stride at every size but 0. */
    dim widest_overhang = dim_add_int(scope, dim_sub(scope, size, room), -1);
    if (dim_less(scope, dim_neg(scope, stride), room) == YES ||
        (dim_less(scope, widest_overhang, stride) == YES &&
         dim_assume(scope, (struct condition){dim_of(1), REL_AT_MOST, size})))
        return dim_max(scope, fitting, dim_of(1));
    /* The form that also covers an empty result is too long to read, and would recur in every later size. */
    if (dim_assume(scope, (struct condition){dim_of(0), REL_AT_MOST, room}))
        return fitting;
    return dim_add_int(scope, dim_trunc_div(scope, room, stride), 1);
}

static dim pooled_size(struct dim_scope *scope, dim size, dim room, const struct window *window,
                       const struct window_axis *axis)
{
    if (!window->ceil_mode)
        return truncated_count(scope, size, room, axis->stride);
    return window->same ? dim_add_int(scope, dim_ceil_div(scope, room, axis->stride), 1)
                        : slid_size(scope, size, window, axis);
}

bool shape_overhanging_pool(struct rule *rule, const struct tensor *x, const struct window *window, struct tensor *out,
                            int *overhung_axis)
{
    struct dim_scope *scope = rule->scope;
    *overhung_axis = -1;
    if (!require_image_rank(rule, x, window->rank) || !require_pooled_not_empty(rule, x))
        return false;
    note_reading(rule, window);
    dim dims[MAX_RANK];
    memcpy(dims, x->dims, (size_t)x->rank * sizeof(dim));
    for (int i = 0, index = first_spatial_axis(window); i < window->rank; i++, index++) {
        const struct window_axis *axis = &window->axes[i];
        if (!check_axis(rule, window, axis))
            return false;
        dim room = spare_room(scope, x->dims[index], window, axis);
        dims[index] = pooled_size(scope, x->dims[index], room, window, axis);
        if (!dim_require_at_most(scope, dim_of(0), dims[index]))
            return fail_too_small(rule, x, index, window, axis, dims[index]);
        /* With ceil_mode, a partial window is what was asked for. */
        if (dim_less(scope, window->ceil_mode ? dim_add_int(scope, dims[index], -1) : room, dim_of(0)) == YES)
            *overhung_axis = index;
    }
    tensor_set_shape(rule->arena, out, dims, x->rank);
    return true;
}

static bool require_channels(struct rule *rule, const struct tensor *x, const struct tensor *weights, int weight_axis,
                             dim groups, const struct window *window)
{
    struct dim_scope *scope = rule->scope;
    int axis = window_channel_axis(window);
    dim channels = x->dims[axis], expected = dim_mul(scope, weights->dims[weight_axis], groups);
    if (dim_is(groups, 1)) {
        if (require_same_size(rule, x, axis, weights, weight_axis))
            return true;
    } else {
        if (dim_require_equal(scope, channels, expected))
            return true;
        rule_record_fault(
            rule, FAULT_DIM, "%T and %T disagree: axis %d of %N is %D, but %D groups of %D (axis %d of %N) make %D", x,
            weights, axis, x, channels, groups, weights->dims[weight_axis], weight_axis, weights, expected);
        rule_suspect(rule, x, axis);
        rule_suspect(rule, weights, weight_axis);
        if (dim_is_number(weights->dims[weight_axis]) && weights->dims[weight_axis].offset > 0)
            rule_need(rule, (struct need){NEED_NUMBER, .given = groups,
                                          .size = dim_div(scope, channels, weights->dims[weight_axis]), .doubt = 10});
    }
    if ((!window->unbatched && hint_other_layout(rule, x, expected, window->channels_last)) ||
        dim_equal(scope, dim_mod(scope, channels, groups), dim_of(0)) != YES)
        return false;
    dim *wanted = arena_copy(rule->arena, weights->dims, (size_t)weights->rank * sizeof(dim));
    wanted[weight_axis] = dim_div(scope, channels, groups);
    need_shape(rule, weights, wanted, weights->rank);
    return rule_hint(rule, "give %N the shape %S", weights, wanted, weights->rank);
}

static bool require_kernel(struct rule *rule, const struct tensor *weights, struct weight_layout layout,
                           const struct window *window)
{
    const struct window_axis *axis = window->axes;
    for (int index = 0; index < weights->rank; index++)
        if (index != layout.input_axis && index != layout.output_axis &&
            !require_size(rule, weights, index, axis++->kernel, "(the kernel's size)"))
            return false;
    return true;
}

bool shape_convolution(struct rule *rule, const struct tensor *x, const struct tensor *weights,
                       const struct tensor *bias, struct weight_layout layout, dim groups, const struct window *window,
                       struct tensor *out)
{
    if (!require_window_rank(rule, x, window) || !require_rank(rule, weights, window->rank + 2) ||
        !require_positive(rule, groups, "the number of groups"))
        return false;
    layout.input_axis += layout.input_axis < 0 ? weights->rank : 0;
    layout.output_axis += layout.output_axis < 0 ? weights->rank : 0;

    /* One channel axis of the weights spans all the groups, and the other just one. */
    bool transposed = window->transposed;
    int whole_axis = transposed ? layout.input_axis : layout.output_axis;
    dim filters = dim_mul(rule->scope, weights->dims[layout.output_axis], transposed ? groups : dim_of(1));
    if (!require_channels(rule, x, weights, layout.input_axis, transposed ? dim_of(1) : groups, window) ||
        (!dim_is(groups, 1) && !require_size_multiple(rule, weights, whole_axis, groups, "(the number of groups)")) ||
        !require_kernel(rule, weights, layout, window))
        return false;
    if (!require_shape(rule, bias, &filters, 1))
        return rule_hint(rule, "give %N the shape %S", bias, &filters, 1);
    if (!shape_window(rule, x, window, filters, out))
        return false;
    if (rule->counts_flops) {
        const dim *positions = (transposed ? x : out)->dims + first_spatial_axis(window);
        rule_add_flops(rule, DIMS(dim_of(2), window->unbatched ? dim_of(1) : x->dims[0],
                                  dim_product(rule->scope, positions, (size_t)window->rank),
                                  tensor_element_count(rule->scope, weights)));
    }
    return true;
}
