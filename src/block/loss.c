#include "block/loss.h"

#include "block/layer_memory.h"
#include "shape/loss.h"

static bool reduces(const struct block_call *call)
{
    return !text_is(attr_string(&call->options, "reduction"), "none");
}

bool block_return_loss(struct block_call *call, const struct tensor *each)
{
    struct tensor *out = block_new_outputs(call, 1);
    if (reduces(call))
        tensor_new_shape(call->arena, out, 0);
    else
        tensor_share_shape(out, each);
    return true;
}

static bool infer_broadcast_loss(struct block_call *call)
{
    struct tensor each = {.rank = RANK_UNKNOWN};
    return shape_broadcast(call->rule, call->inputs.items, call->inputs.count, &each) && block_return_loss(call, &each);
}

static bool infer_binary_loss(struct block_call *call)
{
    return require_same_shape(call->rule, call->x, block_input(call, 1)) && block_return_loss(call, call->x);
}

/* The row's `variant` says whether the target may hold a probability for each class. */
static bool infer_class_loss(struct block_call *call)
{
    const struct tensor *scores = call->x, *target = block_input(call, 1);
    struct tensor each = {.name = target->name, .rank = RANK_UNKNOWN};
    bool is_soft =
        call->type->variant && (target->dtype ? dtype_in(target->dtype, TYPES_FLOAT) : target->rank == scores->rank);
    if (is_soft && !require_same_shape(call->rule, scores, target))
        return need_dtype(call->rule, target, TYPE(INT64)) || need_doubt(call->rule, -150) ||
               rule_note(call->rule, "a float target holds a probability for each class; give class indices as int64");
    if (!is_soft && !require_dtype(call->rule, target, TYPES_INTEGER))
        return false;
    if (scores->rank == 1)
        return (is_soft ||
                (require_rank_between(call->rule, target, 0, 1) && require_one_element(call->rule, target))) &&
               block_return(call, NULL, 0);
    return shape_class_loss(call->rule, scores, is_soft ? &(struct tensor){.rank = RANK_UNKNOWN} : target, false,
                            &each) &&
           block_return_loss(call, &each);
}

static const struct attr_def options[] = {REDUCTION_OPTION, {0}};
static const struct input_def pair[] = {{"input", TYPES_FLOAT, PORT_ANY_RANK}, {"target", 0, PORT_ANY_RANK}, {0}};
static const struct input_def floats[] = {{"input", TYPES_FLOAT}, {"target", TYPES_FLOAT}, {0}};
static const struct input_def classes[] = {{"input", TYPES_FLOAT, RANKS(1, MAX_RANK)}, {"target", TYPES_NUMBER}, {0}};

static const struct block_type types[] = {
    {"l1_loss", infer_broadcast_loss, "The absolute differences; the inputs broadcast", NULL, pair, options,
     .memory = AUTOCAST_FLOAT32, .inner = {1, 2, 1}},
    {"mse_loss", infer_broadcast_loss, "The squared differences; the inputs broadcast", NULL, pair, options,
     .memory = LIKE_LOSS, .inner = {0, 1, 0}},
    {"huber_loss", infer_broadcast_loss, "Small differences squared, and others as they are; the inputs broadcast",
     NULL, pair, options, .memory = LIKE_LOSS, .inner = {0, 1, 0}},
    {"kl_div_loss", infer_broadcast_loss, "The Kullback-Leibler divergence; the inputs broadcast", NULL, pair, options,
     .memory = LIKE_LOSS, .inner = {0, 3, 2}},
    {"binary_cross_entropy", infer_binary_loss, "The loss of each probability against a target of the same shape", NULL,
     floats, options, .memory = LIKE_LOSS, .inner = {0, 1, 0}},
    {"cross_entropy", infer_class_loss,
     "Scores `[N, C, *S]` against class indices `[N, *S]`, or against probabilities of their own shape", NULL, classes,
     options, .variant = true, .record = record_cross_entropy},
    {"nll_loss", infer_class_loss, "Log-probabilities `[N, C, *S]` against class indices `[N, *S]`", NULL, classes,
     options, .memory = LIKE_LOSS},
    {0},
};

const struct block_family loss_blocks = {"Losses", types};
