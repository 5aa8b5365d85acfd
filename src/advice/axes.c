/* Candidates for axes that are missing, extra or in the wrong order. They keep the numbers that the user wrote. */
#include "advice/proposers.h"
#include "shape/window.h"

enum { MOST_CHANNELS = 4, LONGEST_WAY_BACK = 64, LARGEST_SIDE = 4096 };

static const struct insertion flatten = {"flat", {"flatten"}, {"nn.Flatten"}, {"Flatten"}, {"flatten_2d"}, {"Flatten"}};

static dim sample_size(struct advice *advice, const struct tensor *x)
{
    return dim_product(advice->scope, x->dims + 1, (size_t)x->rank - 1);
}

static struct candidate *propose_flatten(struct advice *advice, int cost, const struct tensor *x)
{
    struct candidate *candidate = propose(advice, cost, "add a flatten before it, to turn %T into %S", x,
                                          DIMS(x->dims[0], sample_size(advice, x)));
    edit_insert_step(advice, candidate, advice->error->step, x, &flatten);
    return candidate;
}

static struct text list_axes(struct advice *advice, const int *axes, int from, int count)
{
    struct buffer json = {.arena = advice->arena};
    for (int i = from; i < count; i++)
        buffer_printf(&json, "%s%d", i > from ? ", " : "[", axes[i]);
    buffer_add_char(&json, ']');
    return buffer_text(&json);
}

/* Moves one axis of x to another place on its way into `step`, or swaps the two. `finding` starts the hint. */
static void propose_permutation(struct advice *advice, int cost, const struct step *step, const struct tensor *x,
                                int from, int to, bool swaps, struct text finding)
{
    struct rule *rule = &advice->rule;
    int axes[MAX_RANK], low = from < to ? from : to, high = from + to - low;
    dim dims[MAX_RANK];
    for (int i = 0; i < x->rank; i++) {
        bool shifts = !swaps && i >= low && i <= high;
        axes[i] = i == to ? from : shifts ? i + (from < to ? 1 : -1) : i == from ? to : i;
        dims[i] = x->dims[axes[i]];
    }
    struct text all = list_axes(advice, axes, 0, x->rank), own = rule_format(rule, "\"axes\":%t", all);
    struct insertion permute = {"t",
                                {"permute", own},
                                .native = {"transpose", own},
                                .onnx = {"Transpose", rule_format(rule, "\"perm\":%t", all)}};
    if (!axes[0])
        permute.keras =
            (struct spelling){"Permute", rule_format(rule, "\"dims\":%t", list_axes(advice, axes, 1, x->rank))};
    /* A weight is written in the order that its op wants, but data comes as it comes. */
    const struct tensor *source = shape_origin(advice, x);
    if (is_source(advice, source))
        edit_shape(advice,
                   propose(advice, cost + (source_input(advice, source) && x->id == first_operand(step)->id ? 2 : -1),
                           "%ttranspose %N, to %S", finding, source, dims, x->rank),
                   source, dims, x->rank);
    struct text place = step == advice->error->step ? text_of("it") : step_label(advice, step);
    edit_insert_step(advice,
                     propose(advice, cost, "%ttranspose %N to %S, with a %s before %t", finding, x, dims, x->rank,
                             step->node ? "node" : "permute", place),
                     step, x, &permute);
}

/* The step reads the channels of x at one end, and they are at the other. */
static void propose_layout(struct advice *advice, const struct step *step, const struct tensor *x, bool are_last)
{
    const char *end = are_last ? "last" : "first";
    struct text finding =
        rule_format(&advice->rule, "the layouts differ, as %N seems to have its channels %s: ", x, end);
    /* Our own layers pass a layout on to the next. Keras's would each need to be told. */
    bool is_ours = !step->node && step_dialect(step) == DIALECT_OWN;
    if (is_ours && step_takes(step, "layout")) {
        struct spot layout = step_option(advice, step, "layout");
        struct candidate *candidate = propose_option(advice, COST_KEEPS_NUMBERS - 5, step, &layout,
                                                     rule_format(&advice->rule, "\"channels_%s\"", end));
        candidate->hint = rule_format(&advice->rule, "%t%t", finding, candidate->hint);
    }
    propose_permutation(advice, COST_KEEPS_NUMBERS, step, x, are_last ? x->rank - 1 : 1, are_last ? 1 : x->rank - 1,
                        false, finding);
}

static bool is_few(dim size)
{
    return dim_is_number(size) && size.offset <= MOST_CHANNELS;
}

void propose_other_layout(struct advice *advice, const struct tensor *x, int axis)
{
    const struct step *first = advice->error->step;
    int last = x->rank - 1;
    if (x->rank < 3 || (axis != 1 && axis != last) || !step_is(first, "conv|pool"))
        return;
    const struct tensor *image = x;
    for (int i = 0; i < LONGEST_WAY_BACK; i++) {
        const struct step *step = producer_of(advice, x);
        x = first_operand(step);
        if (!x || x->rank != image->rank || step_is(step, "permute|reshape") ||
            step_is(step, "transpose") > step_is(step, "conv"))
            break;
        if (step_is(step, "conv|pool")) {
            first = step;
            image = x;
        }
    }
    if (is_few(image->dims[axis]) && !is_few(image->dims[axis == 1 ? last : 1]))
        propose_layout(advice, first, image, axis == last);
}

/* Whether a layer gave x this axis as its features or channels, so that the axis is surely what it seems. */
static bool is_width(struct advice *advice, const struct tensor *x, int axis)
{
    dim size = x->dims[axis];
    for (int i = 0; x && i < LONGEST_WAY_BACK; i++) {
        const struct step *step = producer_of(advice, x);
        if (width_option(advice, step, size).kind)
            return true;
        const struct tensor *before = first_operand(step);
        if (step && step->node && step_is(step, "conv"))
            return axis == 1;
        x = before && before->rank == x->rank && dim_same(before->dims[axis], size) ? before : NULL;
    }
    return false;
}

/* Whether x holds feature maps or pixels, whose last axis is no list of features. */
static bool is_image(struct advice *advice, const struct tensor *x)
{
    int last = x->rank - 1;
    return last > 1 && (is_width(advice, x, 1) ? !dim_same(x->dims[1], x->dims[last]) || !is_width(advice, x, last) ||
                                                     step_is(producer_of(advice, shape_origin(advice, x)), "conv|pool")
                                               : last == 3 && is_few(x->dims[1]) && dim_same(x->dims[2], x->dims[3]) &&
                                                     !is_width(advice, x, last));
}

static void propose_pooling(struct advice *advice, const struct tensor *x)
{
    const struct step *step = advice->error->step;
    struct candidate *candidate =
        propose(advice, COST_KEEPS_NUMBERS, "add a global average pool before it, to turn %T into %S", x, x->dims, 2);
    if (step_dialect(step) == DIALECT_TORCH && step->location.index != NO_INDEX) {
        edit_insert_step(advice, candidate, step, x, &flatten);
        edit_insert_step(advice, candidate, step, x,
                         &(struct insertion){"pool", .torch = {"nn.AdaptiveAvgPool2d", text_of("\"output_size\":1")}});
    } else {
        edit_insert_step(advice, candidate, step, x, &(struct insertion){"pool", {"global_avg_pool2d"}});
    }
}

/* A dense layer reads the last axis of an image. Returns whether it does. */
static bool propose_image_features(struct advice *advice, const struct tensor *x, dim wanted)
{
    const struct step *step = advice->error->step;
    if (step->node || !step_takes(step, "in_features") || !is_image(advice, x))
        return false;
    if (x->rank == 4 && dim_same(x->dims[1], wanted))
        propose_pooling(advice, x);
    /* Any other number would make the error go, and the model nonsense. */
    struct spot features = step_option(advice, step, "in_features");
    dim size = sample_size(advice, x);
    struct candidate both = {0};
    edit_option(advice, &both, &features, dim_is_number(size) ? json_of_size(advice, size) : (struct text){0});
    struct candidate *candidate =
        propose(advice, COST_RESTATES - 20,
                dim_is_number(size) ? "add a flatten before it, to turn %T into %S, and set %t to %D"
                                    : "add a flatten before it, to turn %T into %S, and leave %t out",
                x, DIMS(x->dims[0], size), features.key, size);
    candidate->patch = both.patch;
    edit_insert_step(advice, candidate, step, x, &flatten);
    return x->rank > 3;
}

static bool are_close(dim a, dim b)
{
    return dim_is_number(a) && dim_is_number(b) && a.offset > b.offset - b.offset / 8 &&
           b.offset > a.offset - a.offset / 8;
}

static void propose_transposes(struct advice *advice, const struct tensor *x, int axis, dim wanted)
{
    const struct step *step = advice->error->step;
    const struct tensor *data = first_operand(step);
    bool is_data = data && data->id == x->id, is_product = step_is(step, "matmul|gemm|xw_plus_b|einsum");
    bool has_channels = step_is(step, "conv|norm|prelu") && !step_is(step, "layer|rms");
    int last = x->rank - 1;
    for (int other = last; other >= 0; other--) {
        if (other == axis || !dim_same(x->dims[other], wanted))
            continue;
        bool are_last_two = axis + other == 2 * last - 1, are_ends = axis * other == last && axis + other == last + 1;
        if (is_data && has_channels) {
            if (are_ends && !is_image_side(x, other == last))
                propose_layout(advice, step, x, other == last);
        } else if (has_channels ? axis + other == 1 : are_last_two) {
            /* The first axis of the data is its batch, which is seldom in the wrong place. And a matrix that is all but
             * square was more likely meant to be square. */
            int cost = (is_data && last == 1) || are_close(x->dims[axis], wanted)
                           ? COST_RESTATES + 30
                           : COST_KEEPS_NUMBERS + !is_product * 10;
            struct text finding = rule_format(&advice->rule, "swap axes %d and %d: ", axis < other ? axis : other,
                                              axis < other ? other : axis);
            propose_permutation(advice, cost, step, x, other, axis, true, last == 1 ? text_of("") : finding);
        }
    }
}

void propose_arrangement(struct advice *advice, const struct tensor *x, int axis, dim wanted)
{
    const struct step *step = advice->error->step;
    if (!x->id || x->rank < 2 || !first_operand(step))
        return;
    if (axis == x->rank - 1 && x->rank > 2) {
        if (step_is(step, "linear|matmul|dense") && dim_equal(advice->scope, sample_size(advice, x), wanted) == YES)
            propose_flatten(advice, COST_KEEPS_NUMBERS - 20, x);
        if (propose_image_features(advice, x, wanted))
            return;
    }
    if (!is_width(advice, x, axis))
        propose_transposes(advice, x, axis, wanted);
}

/* Gives x the shape `dims`, which has the same elements in the same order: at its source, or else with a new layer. */
static void propose_reshaping(struct advice *advice, int cost, const struct tensor *x, const dim *dims, int rank,
                              const char *finding, bool may_be_stated)
{
    struct rule *rule = &advice->rule;
    const struct tensor *source = shape_origin(advice, x);
    if (may_be_stated && is_source(advice, source)) {
        edit_shape(advice, propose(advice, cost, "%N %s: give it the shape %S", source, finding, dims, rank), source,
                   dims, rank);
        return;
    }
    struct buffer sample = {.arena = advice->arena};
    for (int axis = 1; axis < rank; axis++)
        buffer_printf(&sample, "%s%lld", axis > 1 ? ", " : "",
                      dim_is_number(dims[axis]) ? (long long)dims[axis].offset : -1);
    if (rank < 2 || !x->rank || !dim_same(dims[0], x->dims[0]))
        return;
    struct insertion reshape = {"reshaped",
                                {"reshape", rule_format(rule, "\"shape\":[0, %t]", buffer_text(&sample))},
                                .keras = {"Reshape", rule_format(rule, "\"target_shape\":[%t]", buffer_text(&sample))}};
    edit_insert_step(advice, propose(advice, cost + 20, "%N %s: add a reshape to %S before it", x, finding, dims, rank),
                     advice->error->step, x, &reshape);
}

static void propose_unit_axis(struct advice *advice, int cost, const struct tensor *x, int axis, const char *finding)
{
    dim dims[MAX_RANK + 1];
    for (int i = 0; i <= x->rank; i++)
        dims[i] = i == axis ? dim_of(1) : x->dims[i - (i > axis)];
    propose_reshaping(advice, cost, x, dims, x->rank + 1, finding, true);
}

static void propose_missing_axis(struct advice *advice, const struct tensor *x)
{
    const struct step *step = advice->error->step;
    int rank = x->rank;
    bool is_keras = step_dialect(step) == DIALECT_KERAS, has_channels = step_is(step, "conv|pool|norm|sampl|pad|crop");
    bool is_square = rank > 2 && dim_same(x->dims[rank - 1], x->dims[rank - 2]);
    bool has_batch = is_keras || (rank && !dim_is_number(x->dims[0])) || (is_square && !is_few(x->dims[0]));
    if (!is_keras && (!rank || dim_is_number(x->dims[0])))
        propose_unit_axis(advice, COST_KEEPS_NUMBERS + (has_batch ? 15 : 10), x, 0, "seems to lack its batch axis");
    /* Where the layer also comes with one axis fewer, only a square says that an image was meant. */
    int cost = COST_KEEPS_NUMBERS + (has_batch && (is_square || rank == 2) ? 11 : 30);
    const char *finding = has_channels ? "seems to lack its axis of channels" : "seems to lack an axis";
    if (rank > 1) {
        propose_unit_axis(advice, cost + (is_keras || !has_channels) * 2, x, 1, finding);
        propose_unit_axis(advice, cost + 1, x, rank, finding);
    }
}

/* Rows of pixels, as data sets store them, go into a layer for images. */
static void propose_unflattening(struct advice *advice, const struct tensor *x)
{
    bool are_last = step_dialect(advice->error->step) == DIALECT_KERAS;
    for (int64_t channels = 1; channels <= 3 && dim_is_number(x->dims[1]); channels += 2)
        for (int64_t side = 2; side <= LARGEST_SIDE && channels * side * side <= x->dims[1].offset; side++)
            if (dim_is(x->dims[1], channels * side * side))
                propose_reshaping(advice, COST_KEEPS_NUMBERS + 20, x,
                                  DIMS(x->dims[0], dim_of(are_last ? side : channels), dim_of(side),
                                       dim_of(are_last ? channels : side)),
                                  "seems to hold flattened images", false);
}

/* A step before this one has taken away axes that it needs. */
static void propose_kept_axes(struct advice *advice, const struct tensor *x)
{
    const struct step *before = producer_of(advice, shape_origin(advice, x));
    if (!before || before->node)
        return;
    if (step_is(before, "flatten|global"))
        edit_remove_step(
            advice,
            propose(advice, COST_KEEPS_NUMBERS, "remove %t, or move it after this layer", step_label(advice, before)),
            before);
    struct spot options = step_options(advice, before), sequences = spot_field(&options, "return_sequences");
    struct spot wrapped[] = {spot_field(&options, "layer"), spot_field(&options, "backward_layer")};
    if (step_takes(before, "return_sequences"))
        propose_option(advice, COST_KEEPS_NUMBERS, before, &sequences, text_of("true"));
    if (!step_is(before, "bidirectional"))
        return;
    struct candidate *candidate = propose(advice, COST_KEEPS_NUMBERS, "set return_sequences of the layer in %t to true",
                                          step_label(advice, before));
    for (size_t i = 0; i < COUNT_OF(wrapped) && wrapped[i].kind == SPOT_OBJECT; i++) {
        struct spot config = is_keras_spec(&wrapped[i]) ? spot_field(&wrapped[i], "config") : wrapped[i];
        sequences = spot_field(&config, "return_sequences");
        edit_set(advice, candidate, &sequences, text_of("true"));
    }
}

static void propose_extra_axis(struct advice *advice, const struct tensor *x)
{
    enum { MOST_CHOICES = 3 };
    int choices = 0;
    /* The batch comes last, since it is the likeliest to be 1 by right. */
    for (int turn = 1; turn <= x->rank && choices < MOST_CHOICES; turn++) {
        int axis = turn % x->rank;
        dim dims[MAX_RANK];
        if (!dim_is(x->dims[axis], 1))
            continue;
        for (int i = 0; i < x->rank - 1; i++)
            dims[i] = x->dims[i + (i >= axis)];
        propose_reshaping(advice, COST_KEEPS_NUMBERS + (x->rank > 4 ? 10 : 30) + choices++, x, dims, x->rank - 1,
                          "has an extra axis of 1", true);
    }
}

void propose_rank(struct advice *advice, const struct tensor *x, int least, int most)
{
    const struct tensor *data = first_operand(advice->error->step);
    if (!x->id || x->rank == RANK_UNKNOWN || x->rank == MAX_RANK)
        return;
    if (data && data->id == x->id)
        propose_spatial_rank(advice, COST_KEEPS_NUMBERS + 20, x->rank > 2 ? x->rank - 2 : 1);
    if (x->rank < least)
        propose_kept_axes(advice, x);
    if (x->rank == least - 1)
        propose_missing_axis(advice, x);
    if (x->rank == 2 && least <= 4 && most >= 4)
        propose_unflattening(advice, x);
    if (x->rank == most + 1)
        propose_extra_axis(advice, x);
    if (x->rank > most && most == 2)
        propose_flatten(advice, COST_KEEPS_NUMBERS + 25, x);
}
