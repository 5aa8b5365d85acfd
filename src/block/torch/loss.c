/* torch.nn's losses. A `weight` is one number or a list of them. */
#include "block/loss.h"

#include <math.h>

#include "block/torch/nn.h"
#include "shape/reduce.h"

/* The old keywords `size_average` and `reduce` overrule `reduction`. */
static void read_old_reduction(struct block_call *call)
{
    bool has_reduce = attr_find(&call->written, "reduce");
    if (has_reduce || attr_find(&call->written, "size_average"))
        block_override_word(call, "reduction", !has_reduce || attr_bool(&call->written, "reduce") ? "mean" : "none");
}

static bool return_loss(struct block_call *call, const struct tensor *each)
{
    read_old_reduction(call);
    return block_return_loss(call, each);
}

static bool infer_plain_loss(struct block_call *call)
{
    read_old_reduction(call);
    return block_run_base(call);
}

/* False if it is not given. */
static bool read_weights(struct block_call *call, const char *option, struct tensor *weights)
{
    size_t count;
    const struct attr_value *value = attr_find(&call->written, option);
    value_items(value, &count);
    *weights = (struct tensor){.name = text_of(option)};
    tensor_set_shape(call->arena, weights, &(dim){.offset = (int64_t)count}, value && value->kind == VALUE_LIST);
    return value;
}

static bool check_stretched_weights(struct block_call *call, const char *option)
{
    struct tensor weights;
    return !read_weights(call, option, &weights) || require_broadcasts_to(call->rule, &weights, call->x) ||
           block_blame(call, option);
}

static bool check_class_weights(struct block_call *call)
{
    struct tensor weights;
    return !read_weights(call, "weight", &weights) || !call->x->rank ||
           require_vector_along(call->rule, &weights, call->x, call->x->rank > 1) || block_blame(call, "weight");
}

static bool infer_binary_loss(struct block_call *call)
{
    return infer_plain_loss(call) && check_stretched_weights(call, "weight") &&
           check_stretched_weights(call, "pos_weight");
}

static bool infer_class_loss(struct block_call *call)
{
    const struct tensor *target = block_input(call, 1);
    if (dtype_in(target->dtype, TYPES_INTEGER) && !require_dtype(call->rule, target, TYPE(INT64) | TYPE(UINT8)))
        return false;
    return infer_plain_loss(call) && check_class_weights(call);
}

static bool infer_broadcast_loss(struct block_call *call)
{
    struct tensor each = {0};
    return shape_broadcast(call->rule, call->inputs.items, call->inputs.count, &each) && return_loss(call, &each);
}

static bool infer_soft_margin(struct block_call *call)
{
    return require_broadcasts_to(call->rule, block_input(call, 1), call->x) && return_loss(call, call->x);
}

static bool infer_margin_ranking(struct block_call *call)
{
    return require_same_rank(call->rule, call->x, block_input(call, 1)) &&
           require_same_rank(call->rule, call->x, block_input(call, 2)) && infer_broadcast_loss(call);
}

/* The first `count` inputs broadcast, and there is a loss for each vector along their last axis. */
static bool broadcast_rows(struct block_call *call, size_t count, struct tensor *rows)
{
    struct tensor all = {0};
    if (!shape_broadcast(call->rule, call->inputs.items, count, &all))
        return false;
    *rows = (struct tensor){.name = call->x->name};
    shape_reduce(call->rule, &all, all.rank ? (uint64_t)1 << (all.rank - 1) : 0, false, rows);
    return true;
}

static bool infer_triplet(struct block_call *call)
{
    struct tensor rows;
    return require_same_rank(call->rule, call->x, block_input(call, 1)) &&
           require_same_rank(call->rule, call->x, block_input(call, 2)) && broadcast_rows(call, 3, &rows) &&
           return_loss(call, &rows);
}

static bool infer_cosine_embedding(struct block_call *call)
{
    struct tensor rows, each = {0};
    const struct tensor *target = block_input(call, 2), *parts[] = {&rows, target};
    return require_same_rank(call->rule, call->x, block_input(call, 1)) &&
           require_rank(call->rule, target, call->x->rank - 1) && broadcast_rows(call, 2, &rows) &&
           shape_broadcast(call->rule, parts, 2, &each) && return_loss(call, &each);
}

static bool infer_multi_label_margin(struct block_call *call)
{
    struct tensor rows;
    return require_same_shape(call->rule, call->x, block_input(call, 1)) && broadcast_rows(call, 1, &rows) &&
           return_loss(call, &rows);
}

static bool infer_multi_label_soft_margin(struct block_call *call)
{
    struct tensor each = {0}, rows = {0};
    if (!shape_broadcast(call->rule, call->inputs.items, 2, &each) || !check_stretched_weights(call, "weight"))
        return false;
    shape_reduce(call->rule, &each, (uint64_t)1 << (call->x->rank - 1), false, &rows);
    return return_loss(call, &rows);
}

static bool infer_multi_margin(struct block_call *call)
{
    const struct tensor *x = call->x, *target = block_input(call, 1);
    return require_element_count(call->rule, target, x->rank == 2 ? x->dims[0] : dim_of(1)) &&
           check_class_weights(call) && return_loss(call, target);
}

/* The variance has the input's shape, with 1 in place of one size, or without the last axis. */
static bool infer_gaussian(struct block_call *call)
{
    const struct tensor *x = call->x, *variance = block_input(call, 2);
    struct tensor each = {0};
    bool fits = variance->rank == x->rank - 1
                    ? require_shape(call->rule, variance, x->dims, variance->rank)
                    : require_same_rank(call->rule, x, variance) && require_broadcasts_to(call->rule, variance, x);
    return fits && shape_broadcast(call->rule, call->inputs.items, 2, &each) && block_return_loss(call, &each);
}

static bool infer_ctc(struct block_call *call)
{
    const struct tensor *x = call->x, *targets = block_input(call, 1);
    dim batch = x->rank == 3 ? x->dims[1] : dim_of(1);
    if (!require_element_count(call->rule, block_input(call, 2), batch) ||
        !require_element_count(call->rule, block_input(call, 3), batch) ||
        (targets->rank == 2 && !require_size(call->rule, targets, 0, batch, "(the batch)")))
        return false;
    if (!require_size_at_least(call->rule, x, x->rank - 1, dim_add_int(call->scope, block_count(call, "blank"), 1), ""))
        return block_blame(call, "blank");
    struct tensor each = {0};
    tensor_set_shape(call->arena, &each, &batch, x->rank - 2);
    return block_return_loss(call, &each);
}

static bool infer_adaptive_softmax(struct block_call *call)
{
    const struct tensor *x = call->x;
    struct int_list cutoffs = attr_ints(&call->options, "cutoffs");
    int64_t classes = attr_int(&call->options, "n_classes"), features = attr_int(&call->options, "in_features");
    double divisor = attr_real(&call->options, "div_value");
    if (!cutoffs.count || !(divisor >= 1))
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "%O must be at least %s", cutoffs.count ? "div_value" : "cutoffs",
                         cutoffs.count ? "1" : "one class");
    if (!nn_check_size(call, "in_features", x, -1) ||
        !require_shape(call->rule, block_input(call, 1), x->dims, x->rank - 1))
        return false;
    dim head = dim_add_int(call->scope, dim_of(cutoffs.items[0]), (int64_t)cutoffs.count);
    call->prefix = text_of("head.");
    block_dense(call, x, dim_of(features), head, attr_bool(&call->options, "head_bias"), NULL);
    for (size_t i = 0; i < cutoffs.count; i++) {
        int64_t end = i + 1 < cutoffs.count ? cutoffs.items[i + 1] : classes, width = 0;
        if (end <= cutoffs.items[i])
            return rule_fail(call->rule, FAULT_ATTRIBUTE, "%O must rise, and stay below n_classes", "cutoffs");
        saturate_whole(floor((double)features / pow(divisor, (double)i + 1)), &width);
        call->prefix = rule_format(call->rule, "tail.%z.", i);
        block_add_weight(call, "0.weight", DIMS(dim_of(width), dim_of(features)));
        block_add_weight(call, "1.weight", DIMS(dim_of(end - cutoffs.items[i]), dim_of(width)));
    }
    call->rule->flops = dim_unknown(); /* the targets decide which clusters run */
    struct tensor *outputs = block_new_outputs(call, 2);
    tensor_set_shape(call->arena, &outputs[0], x->dims, x->rank - 1);
    tensor_new_shape(call->arena, &outputs[1], 0);
    return true;
}

#define OLD_OPTIONS ROW("size_average", ATTR_BOOL), ROW("reduce", ATTR_BOOL)
#define OPTIONS REDUCTION_OPTION, OLD_OPTIONS
#define WEIGHT ROW("weight", ATTR_REALS)
#define CLASS_OPTIONS OPTIONS, WEIGHT, INERT("ignore_index", ATTR_INT, DEFAULT(-100))
#define FLOATS(name) ROW(name, TYPES_FLOAT)
#define NUMBERS(name) ROW(name, TYPES_NUMBER)
#define PAIR INPUTS(FLOATS("input"), NUMBERS("target"))
#define TRIPLET                                                                                                        \
    "A loss for each vector along the last axis", INPUTS(FLOATS("anchor"), FLOATS("positive"), FLOATS("negative"))
#define EACH_ELEMENT "A loss for each element"
#define EACH_ROW "A loss for each row of `[N, C]`, or one for `[C]`"
#define ROWS(name) ROW(name, TYPES_FLOAT, RANKS(1, 2))

static const struct block_type types[] = {
    {"nn.L1Loss", infer_plain_loss, .base = "l1_loss", ATTRS(OPTIONS)},
    {"nn.MSELoss", infer_plain_loss, .base = "mse_loss", ATTRS(OPTIONS)},
    {"nn.SmoothL1Loss", infer_plain_loss, .base = "huber_loss", ATTRS(OPTIONS, INERT_REAL("beta", 1))},
    {"nn.HuberLoss", .base = "huber_loss", ATTRS(REDUCTION_OPTION, INERT_REAL("delta", 1))},
    {"nn.KLDivLoss", infer_plain_loss, .base = "kl_div_loss",
     ATTRS({"reduction", ATTR_STRING, DEFAULT_WORD("mean"), .choices = "none|mean|sum|batchmean"}, OLD_OPTIONS,
           INERT_BOOL("log_target", false))},
    {"nn.BCELoss", infer_binary_loss, .base = "binary_cross_entropy", ATTRS(OPTIONS, WEIGHT)},
    {"nn.BCEWithLogitsLoss", infer_binary_loss, "The loss of each logit against a target of the same shape",
     .base = "binary_cross_entropy", ATTRS(OPTIONS, WEIGHT, {"pos_weight", ATTR_REALS}), .memory = LIKE_LOSS,
     .inner = {0, 3, 1}},
    {"nn.CrossEntropyLoss", infer_class_loss, .base = "cross_entropy",
     ATTRS(CLASS_OPTIONS, INERT_REAL("label_smoothing", 0))},
    {"nn.NLLLoss", infer_class_loss, .base = "nll_loss", ATTRS(CLASS_OPTIONS)},
    {"nn.NLLLoss2d", infer_class_loss, .base = "nll_loss", ATTRS(CLASS_OPTIONS)},
    {"nn.PoissonNLLLoss", infer_broadcast_loss, EACH_ELEMENT, PAIR,
     ATTRS(OPTIONS, INERT_BOOL("log_input", true), INERT_BOOL("full", false), INERT_REAL("eps", 1e-8)),
     .memory = LIKE_LOSS, .inner = {1, 3, 2}},
    {"nn.GaussianNLLLoss", infer_gaussian, EACH_ELEMENT, INPUTS(FLOATS("input"), NUMBERS("target"), FLOATS("var")),
     ATTRS(REDUCTION_OPTION, INERT_BOOL("full", false), INERT_REAL("eps", 1e-6)), .memory = LIKE_LOSS,
     .inner = {3, 4, 4}},
    {"nn.HingeEmbeddingLoss", infer_broadcast_loss, EACH_ELEMENT, PAIR, ATTRS(OPTIONS, INERT_REAL("margin", 1)),
     .memory = LIKE_LOSS, .inner = {1, 5, 3}},
    {"nn.SoftMarginLoss", infer_soft_margin, EACH_ELEMENT, PAIR, ATTRS(OPTIONS), .memory = LIKE_LOSS,
     .inner = {0, 1, 2}},
    {"nn.MarginRankingLoss", infer_margin_ranking, EACH_ELEMENT,
     INPUTS(FLOATS("input1"), FLOATS("input2"), NUMBERS("target")), ATTRS(OPTIONS, INERT_REAL("margin", 0)),
     .memory = LIKE_LOSS, .inner = {2, 4, 1}},
    {"nn.CosineEmbeddingLoss", infer_cosine_embedding, EACH_ROW,
     INPUTS(ROWS("input1"), ROWS("input2"), NUMBERS("target")), ATTRS(OPTIONS, INERT_REAL("margin", 0)),
     .memory = LIKE_LOSS, .inner = {0, 1, 2}},
    {"nn.MultiLabelMarginLoss", infer_multi_label_margin, EACH_ROW,
     INPUTS({"input", TYPES_FLOAT, RANKS(0, 2)}, {"target", TYPE(INT64)}), ATTRS(OPTIONS), .memory = LIKE_LOSS,
     .inner = {1, 1, 0}},
    {"nn.MultiLabelSoftMarginLoss", infer_multi_label_soft_margin, EACH_ROW,
     INPUTS({"input", TYPES_FLOAT, RANKS(1, MAX_RANK)}, NUMBERS("target")), ATTRS(OPTIONS, WEIGHT), .memory = LIKE_LOSS,
     .inner = {4, 5, 2}},
    {"nn.MultiMarginLoss", infer_multi_margin, EACH_ROW,
     INPUTS({"input", TYPES_FLOAT, RANKS(0, 2)}, {"target", TYPE(INT64), RANKS(0, 1)}),
     ATTRS(OPTIONS, WEIGHT, {"p", ATTR_INT, BETWEEN(1, 2), DEFAULT(1)}, INERT_REAL("margin", 1)), .memory = LIKE_LOSS},
    {"nn.TripletMarginLoss", infer_triplet, TRIPLET,
     ATTRS(OPTIONS, INERT_REAL("margin", 1), INERT_REAL("p", 2), INERT_REAL("eps", 1e-6), INERT_BOOL("swap", false)),
     .memory = LIKE_LOSS, .inner = {2, 2, 1}},
    {"nn.TripletMarginWithDistanceLoss", infer_triplet, TRIPLET,
     ATTRS(REDUCTION_OPTION, INERT_REAL("margin", 1), INERT_BOOL("swap", false)), .memory = LIKE_LOSS,
     .inner = {2, 2, 1}},
    {"nn.CTCLoss", infer_ctc, "A loss for each sequence of `[T, N, C]`, or one for `[T, C]`",
     INPUTS({"log_probs", TYPES_FLOAT, RANKS(2, 3)}, {"targets", TYPES_NUMBER, RANKS(1, 2)},
            {"input_lengths", TYPES_INTEGER}, {"target_lengths", TYPES_INTEGER}),
     ATTRS({"blank", ATTR_INT, AT_LEAST(0), DEFAULT(0)}, REDUCTION_OPTION, INERT_BOOL("zero_infinity", false)),
     .record = nn_record_ctc},
    {"nn.AdaptiveLogSoftmaxWithLoss", infer_adaptive_softmax,
     "Gives the log-probability of each row's target, and their mean loss", "`head.*`, `tail.0.*` and so on",
     INPUTS(ROWS("input"), {"target", TYPE(INT64)}),
     ATTRS(COUNT_OPTION("in_features"), COUNT_OPTION("n_classes"),
           {"cutoffs", ATTR_INTS, AT_LEAST(1), .required = true}, {"div_value", ATTR_REAL, DEFAULT_REAL(4)},
           FLAG("head_bias", false), FACTORY_OPTIONS),
     .multiplies = true, .depth_option = "cutoffs", .nodes_per_layer = 2},
    {0},
};

const struct block_family torch_loss_blocks = {"torch.nn: losses", types, DIALECT_TORCH};
