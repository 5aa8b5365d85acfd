/* Candidates for axes that are in the wrong order, or were to be flattened. */
#include "advice/proposers.h"
#include "shape/window.h"

enum { LONGEST_WAY_BACK = 64 };

static const struct insertion flatten = {"flat", {"flatten"}, {"nn.Flatten"}, {"Flatten"}, {"flatten_2d"}, {"Flatten"}};

static dim sample_size(struct advice *advice, const struct tensor *x)
{
    return dim_product(advice->scope, x->dims + 1, (size_t)x->rank - 1);
}

void propose_flatten(struct advice *advice, int cost, const struct tensor *x)
{
    struct candidate *candidate = propose(advice, cost, "add a flatten before it, to turn %T into %S", x,
                                          DIMS(x->dims[0], sample_size(advice, x)));
    edit_insert_step(advice, candidate, advice->error->step, x, &flatten);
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
    int axes[MAX_RANK] = {0}, low = from < to ? from : to, high = from + to - low;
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
        if (!x || x->rank != image->rank || step_is(step, "reshape") || step_is_transpose(step))
            break;
        if (step_is(step, "conv|pool")) {
            first = step;
            image = x;
        }
    }
    if (may_be_colours(image->dims[axis]) && !may_be_colours(image->dims[axis == 1 ? last : 1]))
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
        if (step && step->node && step_is(step, "matmul|gemm"))
            return axis == x->rank - 1;
        x = before && before->rank == x->rank && dim_same(before->dims[axis], size) ? before : NULL;
    }
    return false;
}

/* Whether x holds feature maps or pixels, whose last axis is no list of features. */
static bool is_image(struct advice *advice, const struct tensor *x)
{
    int last = x->rank - 1;
    if (last < 2)
        return false;
    if (step_is(producer_of(advice, shape_origin(advice, x)), "conv|pool") && is_width(advice, x, 1))
        return true;
    bool is_picture = last == 3 && (dim_is(x->dims[1], 1) || dim_is(x->dims[1], 3));
    return (is_picture || is_width(advice, x, 1)) && !is_width(advice, x, last);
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

/* Proposes that the dense layer at fault takes that many features, or is NULL. */
static struct candidate *propose_features(struct advice *advice, int cost, dim size)
{
    const struct step *step = advice->error->step;
    if (!step->node) {
        struct spot features = step_option(advice, step, "in_features");
        return propose_option(advice, cost, step, &features,
                              dim_is_number(size) ? json_of_size(advice, size) : (struct text){0});
    }
    const struct tensor *weights = step->operands.count > 1 ? step->operands.items[1] : NULL;
    if (!weights || weights->rank != 2)
        return NULL;
    dim dims[] = {size, weights->dims[1]};
    struct candidate *candidate = propose(advice, cost, "give %N the shape %S", weights, dims, 2);
    edit_shape(advice, candidate, weights, dims, 2);
    return candidate;
}

/* A dense layer reads the last axis of an image. To give it that many features would make the error go, and the model
 * nonsense. Returns whether nothing else can have been meant. */
static bool propose_image_features(struct advice *advice, const struct tensor *x, dim wanted)
{
    const struct step *step = advice->error->step;
    bool is_dense = step->node ? step_is(step, "matmul") : step_takes(step, "in_features");
    if (!is_dense || x->id != first_operand(step)->id || !is_image(advice, x))
        return false;
    if (x->rank == 4 && dim_same(x->dims[1], wanted))
        propose_pooling(advice, x);
    dim size = sample_size(advice, x);
    struct candidate *candidate = propose_features(advice, COST_RESTATES - 20, size);
    if (!candidate)
        return false;
    candidate->hint = rule_format(&advice->rule, "add a flatten before it, to turn %T into %S, and %t", x,
                                  DIMS(x->dims[0], size), candidate->hint);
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

/* PyTorch has taken x for one sample, with its channels first. It may be a batch that lacks an axis. */
static void propose_batched(struct advice *advice, const struct tensor *x, dim channels)
{
    if (dim_same(x->dims[1], channels))
        propose_spatial_rank(advice, COST_KEEPS_NUMBERS + 20, x->rank - 2);
    if (dim_same(tensor_dim(x, -1), channels))
        propose_permutation(
            advice, COST_KEEPS_NUMBERS + 10, advice->error->step, x, x->rank - 1, 0, false,
            rule_format(&advice->rule, "the layouts differ, as %N seems to have its channels last: ", x));
    else if (dim_is(channels, 1))
        propose_unit_axis(advice, COST_KEEPS_NUMBERS + 10, x, 1, "seems to lack its axis of channels");
}

bool propose_arrangement(struct advice *advice, const struct tensor *x, int axis, dim wanted)
{
    const struct step *step = advice->error->step;
    if (!x->id || x->rank < 2 || !first_operand(step))
        return false;
    if (!axis && x->id == first_operand(step)->id && step_dialect(step) == DIALECT_TORCH &&
        step_is(step, "conv|norm")) {
        propose_batched(advice, x, wanted);
        return false;
    }
    if (axis == x->rank - 1 && x->rank > 2) {
        if (step_is(step, "linear|matmul|dense") && dim_equal(advice->scope, sample_size(advice, x), wanted) == YES)
            propose_flatten(advice, COST_KEEPS_NUMBERS - 20, x);
        if (propose_image_features(advice, x, wanted))
            return true;
    }
    if (!is_width(advice, x, axis))
        propose_transposes(advice, x, axis, wanted);
    return false;
}
