/* Candidates for a tensor that has too few axes, or too many. */
#include "advice/proposers.h"

enum { LARGEST_SIDE = 4096, FEWEST_SAMPLES = 256 };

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

void propose_unit_axis(struct advice *advice, int cost, const struct tensor *x, int axis, const char *finding)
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
    bool has_batch = is_keras || (rank && !dim_is_number(x->dims[0])) || (is_square && !may_be_colours(x->dims[0]));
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
                propose_reshaping(advice, COST_KEEPS_NUMBERS + (side < 8 ? 20 : -15), x,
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

/* Keras adds the batch to the shape that it is given, so that of a whole data set has an axis too many. */
static void propose_one_sample(struct advice *advice, const struct tensor *x)
{
    const struct tensor *input = source_input(advice, shape_origin(advice, x));
    if (!input || !input->implied || x->rank < 3 || dim_same(x->dims[1], x->dims[2]) ||
        dim_less(advice->scope, x->dims[1], dim_of(FEWEST_SAMPLES)) == YES)
        return;
    dim *dims = arena_copy(advice->arena, x->dims + 1, (size_t)(x->rank - 1) * sizeof *dims);
    dims[0] = x->dims[0];
    propose_reshaping(advice, COST_KEEPS_NUMBERS + 5, x, dims, x->rank - 1,
                      "seems to count its samples as well as its batch", true);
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
    if (x->rank == most + 1) {
        propose_extra_axis(advice, x);
        propose_one_sample(advice, x);
    }
    if (x->rank > most && most == 2)
        propose_flatten(advice, COST_KEEPS_NUMBERS + 25, x);
}
