#include "shape/loss.h"
#include "ops/onnx/memory.h"
#include "ops/onnx/runtime.h"

enum { REDUCTION_NONE };
/* The `variant` of a row. */
enum { APPLIES_SOFTMAX = 1 };

/* The runtime looks a weight up by its label, so spare ones do no harm. */
static bool check_weights(struct op_call *call, const struct tensor *scores)
{
    const struct tensor *weights = op_input(call, 2);
    if (!weights || weights->rank != 1 || scores->rank == RANK_UNKNOWN)
        return require_vector_along(call->rule, weights, scores, CLASS_AXIS);
    return require_enough_elements(call, weights, &scores->dims[CLASS_AXIS], 1) ||
           need_shape(call->rule, weights, &scores->dims[CLASS_AXIS], 1);
}

static bool infer_loss(struct op_call *call)
{
    const struct tensor *scores = call->inputs[0];
    if (call->def->variant == APPLIES_SOFTMAX && scores->rank >= 2 && !require_filled_from(call->rule, scores, 0))
        return false;
    if (!shape_class_loss(call->rule, scores, call->inputs[1], attr_choice(&call->attrs, "reduction") != REDUCTION_NONE,
                          call->outputs))
        return false;
    tolerate_word(call, "reduction", "sum");
    if (call->output_count > 1)
        tensor_share_shape(&call->outputs[1], scores);
    return check_weights(call, scores);
}

#define LOSS(name, version)                                                                                            \
    name, .since = (version),                                                                                          \
          .summary = "Scores `[N, C, *S]` and labels `[N, *S]` give a scalar, or `[N, *S]` with no reduction",         \
          ATTRS({"reduction", ATTR_STRING, DEFAULT_WORD("mean"), .choices = "none|sum|mean", .lenient = true},         \
                {"ignore_index", ATTR_INT}),                                                                           \
          .infer = infer_loss

#define LIKELIHOOD_LOSS(version, types)                                                                                \
    ROW(LOSS("NegativeLogLikelihoodLoss", version),                                                                    \
        INPUTS({"input", types, PORT_SAME | PORT_ANY_RANK}, {"target", TYPES_INDEX, PORT_ANY_RANK},                    \
               {"weight", types, PORT_SAME | PORT_OPTIONAL | PORT_ANY_RANK}),                                          \
        .memory = LIKE_LOSS | FIRST_GRADIENT)

#define CROSS_ENTROPY_LOSS(version, types)                                                                             \
    ROW(LOSS("SoftmaxCrossEntropyLoss", version), .variant = APPLIES_SOFTMAX,                                          \
        INPUTS({"scores", types, PORT_SAME | PORT_ANY_RANK}, {"labels", TYPES_INDEX, PORT_ANY_RANK},                   \
               {"weights", types, PORT_SAME | PORT_OPTIONAL | PORT_ANY_RANK}),                                         \
        OUTPUTS({"output"}, {"log_prob", .flags = PORT_OPTIONAL}), .record = record_softmax_loss)

static const struct op_def rows[] = {
    LIKELIHOOD_LOSS(12, TYPES_IEEE),
    LIKELIHOOD_LOSS(22, TYPES_FLOAT),
    CROSS_ENTROPY_LOSS(12, TYPES_IEEE),
    CROSS_ENTROPY_LOSS(13, TYPES_FLOAT),
    {0},
};

const struct op_family onnx_loss_family = {"Losses", rows};
