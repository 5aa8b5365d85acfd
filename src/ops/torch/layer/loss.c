/* Losses. Each rule finds the shape that reduction="none" gives, and then reduces it. */
#include "shape/loss.h"
#include "ops/torch/layer/layer.h"
#include "shape/contents.h"
#include "shape/reduce.h"
#include "shape/select.h"

#include <math.h>

/* The old `size_average` and `reduce` overrule `reduction`. */
static bool reduces(const struct op_call *call)
{
    if (attr_find(&call->attrs, "reduce"))
        return attr_bool(&call->attrs, "reduce");
    return attr_find(&call->attrs, "size_average") || !text_is(attr_string(&call->attrs, "reduction"), "none");
}

static bool reduce(struct op_call *call)
{
    if (reduces(call))
        tensor_new_shape(call->arena, call->outputs, 0);
    return true;
}

static bool require_class_weights(struct op_call *call, int class_axis)
{
    const struct tensor *scores = call->inputs[0], *weights = torch_tensor(call, "weight");
    return require_vector_along(call->rule, weights, scores, class_axis);
}

/* Known labels are below the number of classes, unless they may be the ignored one. */
static bool require_labels_fit(struct op_call *call, int class_axis)
{
    const struct tensor *labels = call->inputs[1];
    struct extent extent;
    return !contents_extent(call->rule, labels, &extent) || dim_at_most(call->scope, dim_of(0), extent.least) != YES ||
           dim_equal(call->scope, extent.greatest, attr_dim(&call->attrs, "ignore_index")) != NO ||
           require_indices_fit(call->rule, call->inputs[0], class_axis, labels);
}

static bool infer_class_loss(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *scores = call->inputs[0], *labels = call->inputs[1], *weights = call->inputs[2];
    int class_axis = scores->rank > 1;
    if (!require_dtype(rule, labels, TYPE(INT64) | (scores->rank <= 2 ? TYPE(UINT8) : 0)))
        return rule_hint(rule, "class labels are integers: convert %N with .long()", labels);
    if (scores->rank == 1) {
        tensor_new_shape(call->arena, call->outputs, 0);
        if (!require_rank_between(rule, labels, 0, 1) || !require_one_element(rule, labels))
            return rule_hint(rule, "%N is read as one sample's scores: give it the axes [batch, classes]", scores);
    } else if (labels->rank == scores->rank - 1 && !require_same_size(rule, scores, 0, labels, 0)) {
        return rule_hint(rule, "%N needs one label for each of the %D samples", labels, scores->dims[0]);
    } else if (!shape_class_loss(rule, scores, labels, reduces(call), call->outputs)) {
        return labels->rank == scores->rank && dim_is(labels->dims[1], 1) &&
               rule_hint(rule, "drop axis 1 of %N with .squeeze(1)", labels);
    }
    return require_class_weights(call, class_axis) && (!weights || require_same_dtype(rule, scores, weights)) &&
           require_labels_fit(call, class_axis);
}

/* A float target of the scores' own rank holds a probability for each class. */
static bool infer_cross_entropy(struct op_call *call)
{
    const struct tensor *scores = call->inputs[0], *target = call->inputs[1];
    int class_axis = scores->rank > 1;
    if (!torch_require_between(call, "label_smoothing", -INFINITY, 1))
        return false;
    if (target->rank != scores->rank || dtype_in(target->dtype, TYPES_INTEGER))
        return infer_class_loss(call);
    if (!require_dtype(call->rule, target, TYPES_FLOAT))
        return false;
    if (!require_same_shape(call->rule, scores, target))
        return rule_hint(call->rule, "give %N a probability for each class, or make it int64 labels with no class axis",
                         target);
    if (dim_less(call->scope, attr_dim(&call->attrs, "ignore_index"), dim_of(0)) == NO)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "ignore_index does not go with probabilities, which %N holds",
                         target);
    shape_reduce(call->rule, scores, (uint64_t)1 << class_axis, false, call->outputs);
    return require_class_weights(call, class_axis) && torch_prepare_promoted(call) && reduce(call);
}

static bool broadcast_operands(struct op_call *call, size_t count)
{
    return shape_broadcast(call->rule, call->inputs, count, call->outputs);
}

static bool require_inexact_result(struct op_call *call)
{
    struct tensor result = {call->inputs[0]->name, .dtype = call->outputs->dtype};
    return require_dtype(call->rule, &result, TYPES_FLOAT | TYPES_COMPLEX);
}

/* For losses that compare element by element, after broadcasting. */
static bool infer_elementwise_loss(struct op_call *call)
{
    return broadcast_operands(call, 2) &&
           require_same_shape(call->rule, call->inputs[0], torch_tensor(call, "weight")) && reduce(call);
}

/* These broadcast first, so a rank-0 operand has its full say in the dtype. */
static bool prepare_difference(struct op_call *call)
{
    call->outputs->dtype = torch_real_dtype(dtype_promote(call->inputs[0]->dtype, call->inputs[1]->dtype));
    const struct tensor *weight = torch_tensor(call, "weight");
    if (weight)
        call->outputs->dtype = dtype_promote(call->outputs->dtype, weight->dtype);
    return true;
}

static bool infer_difference_loss(struct op_call *call)
{
    return require_inexact_result(call) && infer_elementwise_loss(call);
}

/* Integers will do, unless their mean is asked for. */
static bool infer_whole_or_real_loss(struct op_call *call)
{
    bool takes_mean = reduces(call) && !text_is(attr_string(&call->attrs, "reduction"), "sum");
    return (!takes_mean || require_inexact_result(call)) && infer_elementwise_loss(call);
}

/* A loss of the input's shape, to which every other operand stretches. */
static bool infer_stretched_loss(struct op_call *call)
{
    for (size_t i = 1; i < call->input_count; i++)
        if (!require_broadcasts_to(call->rule, call->inputs[i], call->inputs[0]))
            return false;
    tensor_share_shape(call->outputs, call->inputs[0]);
    return reduce(call);
}

/* With logits, the result has the target's dtype. */
static bool infer_binary_cross_entropy(struct op_call *call)
{
    const struct tensor *x = call->inputs[0], *target = call->inputs[1];
    if (!require_same_shape(call->rule, x, target))
        return rule_hint(call->rule, "give %N the shape %S", target, x->dims, x->rank);
    if (!require_dtype(call->rule, target, TYPES_FLOAT))
        return rule_hint(call->rule, "convert %N with .float()", target);
    call->outputs->dtype = target->dtype;
    return infer_stretched_loss(call);
}

static bool infer_plain_binary_cross_entropy(struct op_call *call)
{
    return infer_binary_cross_entropy(call) && torch_require_layer_dtype(call, call->inputs[1], call->inputs[0]);
}

/* The variance is like the input, or lacks its last axis, or has 1 in place of one size. */
static bool infer_gaussian_loss(struct op_call *call)
{
    const struct tensor *x = call->inputs[0], *variance = call->inputs[2];
    bool lacks_axis = variance->rank == x->rank - 1 && !variance->python_number;
    if (lacks_axis && !require_shape(call->rule, variance, x->dims, variance->rank))
        return false;
    if (lacks_axis)
        call->outputs->dtype = dtype_promote(call->outputs->dtype, variance->dtype);
    if (!lacks_axis && !variance->python_number &&
        !(require_same_rank(call->rule, x, variance) && require_broadcasts_to(call->rule, variance, x)))
        return false;
    return infer_elementwise_loss(call);
}

static bool infer_margin_ranking_loss(struct op_call *call)
{
    return require_same_rank(call->rule, call->inputs[0], call->inputs[1]) &&
           require_same_rank(call->rule, call->inputs[0], call->inputs[2]) && broadcast_operands(call, 3) &&
           reduce(call);
}

static void drop_last_axis(struct op_call *call, struct tensor *x)
{
    shape_copy_to_rank(call->rule, x, x->rank ? x->rank - 1 : 0, x);
}

static bool infer_cosine_embedding_loss(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *target = call->inputs[2];
    struct tensor pairs = {.name = text_of("the similarities")};
    if (!require_same_rank(rule, call->inputs[0], call->inputs[1]) ||
        !require_rank(rule, target, call->inputs[0]->rank - 1) || !shape_broadcast(rule, call->inputs, 2, &pairs))
        return false;
    drop_last_axis(call, &pairs);
    call->outputs->dtype = dtype_floating(torch_result_type(call->inputs, 2));
    return shape_broadcast(rule, (const struct tensor *[]){&pairs, target}, 2, call->outputs) && reduce(call);
}

/* One sample's scores are `[C]`, or a scalar. */
static bool infer_multi_margin_loss(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *scores = call->inputs[0], *labels = call->inputs[1];
    int64_t power = attr_int(&call->attrs, "p");
    if (power != 1 && power != 2)
        return rule_fail(rule, FAULT_ATTRIBUTE, "p is %L, but must be 1 or 2", power);
    if (!require_rank_between(rule, scores, 0, 2) || !require_rank_between(rule, labels, 0, 1) ||
        !require_filled_from(rule, scores, scores->rank == 2) ||
        !require_element_count(rule, labels, scores->rank == 2 ? scores->dims[0] : dim_of(1)) ||
        !require_shape(rule, call->inputs[2], DIMS(scores->rank ? tensor_dim(scores, -1) : dim_of(1))))
        return false;
    tensor_share_shape(call->outputs, labels);
    return reduce(call);
}

static bool infer_multilabel_margin_loss(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *scores = call->inputs[0], *labels = call->inputs[1];
    if (!require_rank_between(rule, scores, 0, 2) || !require_filled_from(rule, scores, scores->rank == 2) ||
        !(scores->rank <= 1 && labels->rank <= 1
              ? require_element_count(rule, labels, tensor_element_count(call->scope, scores))
              : require_same_shape(rule, scores, labels)))
        return false;
    tensor_share_shape(call->outputs, scores);
    drop_last_axis(call, call->outputs);
    return reduce(call);
}

static bool infer_multilabel_soft_margin_loss(struct op_call *call)
{
    if (!broadcast_operands(call, call->inputs[2] ? 3 : 2))
        return false;
    shape_reduce(call->rule, call->outputs, (uint64_t)1 << (call->inputs[0]->rank - 1), false, call->outputs);
    return reduce(call);
}

static bool infer_triplet_loss(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *anchor = call->inputs[0], *positive = call->inputs[1], *negative = call->inputs[2];
    struct tensor near = {.name = positive->name}, far = {.name = negative->name};
    if (!require_same_rank(rule, anchor, positive) || !require_same_rank(rule, anchor, negative))
        return false;
    const struct attr_value *distance = attr_find(&call->attrs, "distance_function");
    if (distance && !(distance->kind == VALUE_STRING && text_is(distance->string, "PairwiseDistance()"))) {
        op_warn_unchecked(call, "distance_function is not followed");
        call->outputs->dtype = DTYPE_UNKNOWN;
        return reduce(call);
    }
    if (!torch_row_distances(call, anchor, positive, false, &near) ||
        !torch_row_distances(call, anchor, negative, false, &far) ||
        (attr_bool(&call->attrs, "swap") && !torch_row_distances(call, positive, negative, false, &(struct tensor){0})))
        return false;
    call->outputs->dtype = dtype_promote(near.dtype, far.dtype);
    return shape_broadcast(rule, (const struct tensor *[]){&near, &far}, 2, call->outputs) && reduce(call);
}

/* The lengths are a tensor or a list, with one for each sample. Listed ones fit that axis of x, unless x is NULL. */
static bool check_lengths(struct op_call *call, const char *name, dim batch, const struct tensor *x, int axis)
{
    const struct tensor *tensor = torch_tensor(call, name);
    if (tensor)
        return require_element_count(call->rule, tensor, batch);
    struct dim_list lengths = attr_dims(&call->attrs, name);
    if (!dim_require_equal(call->scope, dim_of((int64_t)lengths.count), batch))
        return rule_fail(call->rule, FAULT_DIM, "%s has %z values, but %T holds %D samples", name, lengths.count,
                         call->inputs[0], batch);
    dim total = dim_of(0);
    for (size_t i = 0; i < lengths.count; i++) {
        total = dim_add(call->scope, total, lengths.items[i]);
        if (!require_at_least(call->rule, lengths.items[i], 0, "a length") ||
            !require_size_at_least(call->rule, x, axis, lengths.items[i], "(the length of a sample)"))
            return false;
    }
    return x->rank != 1 || require_size(call->rule, x, 0, total, "(the sum of target_lengths)");
}

static bool infer_ctc_loss(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *scores = call->inputs[0], *targets = call->inputs[1];
    dim batch = scores->rank == 3 ? scores->dims[1] : dim_of(1), blank = attr_dim(&call->attrs, "blank");
    tensor_set_shape(call->arena, call->outputs, &batch, scores->rank - 2);
    return require_filled_from(rule, scores, 0) && require_at_least(rule, blank, 0, "blank") &&
           require_size_at_least(rule, scores, -1, dim_add_int(call->scope, blank, 1), "to hold the blank") &&
           (targets->rank == 1 || require_size(rule, targets, 0, batch, "(the batch size)")) &&
           check_lengths(call, "input_lengths", batch, scores, 0) &&
           check_lengths(call, "target_lengths", batch, targets, -1) && reduce(call);
}

#define REDUCTION "reduction:{none|mean|sum}=mean"
#define OLD_REDUCTION "size_average:bool=None, reduce:bool=None, "
#define REDUCTIONS OLD_REDUCTION REDUCTION
#define CLASSES                                                                                                        \
    "input:Float@1-, target, weight=None, size_average:bool=None, ignore_index:size=-100, "                            \
    "reduce:bool=None, " REDUCTION
#define CTC(lengths)                                                                                                   \
    "log_probs:Float@2-3, targets:Tensor@1-2, input_lengths:" lengths ", target_lengths:" lengths                      \
    ", blank:size=0, " REDUCTION ", zero_infinity:bool=False"
#define LOSS(name, parameters, rule, unreduced)                                                                        \
    FUNCTIONAL(name, parameters, rule, "A scalar, or with no reduction " unreduced)
#define BROADCAST "the operands' broadcast shape"
#define LIKE_INPUT "the input's shape"
#define PER_SAMPLE "a loss for each sample"

static const struct op_def ops[] = {
    {LOSS("cross_entropy", CLASSES ", label_smoothing:float=0.0", infer_cross_entropy,
          "`[N, *S]`, for scores `[N, C, *S]` and labels `[N, *S]` or probabilities `[N, C, *S]`"),
     .record = torch_record_cross_entropy},
    {LOSS("nll_loss", CLASSES, infer_class_loss, "`[N, *S]`, for scores `[N, C, *S]` and labels `[N, *S]`"),
     .memory = KEEPS_INPUTS | AUTOCAST_FLOAT32},
    {LOSS("mse_loss", "input:Real, target:Real, " REDUCTIONS ", weight=None", infer_difference_loss, BROADCAST),
     .prepare = prepare_difference, .record = torch_record_pointwise_loss},
    {LOSS("l1_loss", "input:Numeric, target:Numeric, " REDUCTIONS ", weight=None", infer_whole_or_real_loss, BROADCAST),
     .prepare = prepare_difference, .memory = KEEPS_COPY | BACKWARD_SCRATCH, .record = torch_record_pointwise_loss},
    {LOSS("smooth_l1_loss", "input:Real, target:Real, " REDUCTIONS ", beta:float=1.0", infer_difference_loss,
          BROADCAST),
     .prepare = prepare_difference, .record = torch_record_pointwise_loss},
    {LOSS("huber_loss", "input:Float, target:Real, " REDUCTION ", delta:float=1.0, weight=None", infer_elementwise_loss,
          BROADCAST),
     .record = torch_record_pointwise_loss},
    {LOSS("binary_cross_entropy", "input:Float, target, weight=None, " REDUCTIONS, infer_plain_binary_cross_entropy,
          LIKE_INPUT),
     .record = torch_record_pointwise_loss},
    {LOSS("binary_cross_entropy_with_logits", "input:Float, target, weight=None, " REDUCTIONS ", pos_weight=None",
          infer_binary_cross_entropy, LIKE_INPUT),
     .memory = SCRATCH | BACKWARD_SCRATCH, .record = torch_record_pointwise_loss},
    {LOSS("kl_div",
          "input:Float, target:Float, " OLD_REDUCTION "reduction:{none|mean|sum|batchmean}=mean, log_target:bool=False",
          infer_elementwise_loss, BROADCAST),
     .prepare = torch_prepare_promoted, .memory = AUTOCAST_FLOAT32, .record = torch_record_long_composite},
    {LOSS("poisson_nll_loss",
          "input, target, log_input:bool=True, full:bool=False, size_average:bool=None, eps:float=1e-8, "
          "reduce:bool=None, " REDUCTION,
          infer_elementwise_loss, BROADCAST),
     .prepare = torch_prepare_floating, .memory = AUTOCAST_FLOAT32, .record = torch_record_long_composite},
    {LOSS("gaussian_nll_loss", "input:Numeric, target:Numeric, var:Float+, full:bool=False, eps:float=1e-6, " REDUCTION,
          infer_gaussian_loss, BROADCAST),
     .prepare = torch_prepare_floating, .memory = AUTOCAST_FLOAT32, .record = torch_record_long_composite},
    {LOSS("soft_margin_loss", "input:Inexact, target, " REDUCTIONS, infer_stretched_loss, LIKE_INPUT),
     .record = torch_record_pointwise_loss},
    {LOSS("hinge_embedding_loss", "input:Ordered, target, margin:float=1.0, " REDUCTIONS, infer_whole_or_real_loss,
          BROADCAST),
     .memory = AUTOCAST_FLOAT32, .record = torch_record_long_composite},
    {LOSS("margin_ranking_loss", "input1:Ordered, input2:Ordered, target:Ordered, margin:float=0, " REDUCTIONS,
          infer_margin_ranking_loss, BROADCAST),
     .prepare = torch_prepare_floating, .memory = AUTOCAST_FLOAT32, .record = torch_record_long_composite},
    {LOSS("cosine_embedding_loss", "input1:Real@1-2, input2:Real, target, margin:float=0, " REDUCTIONS,
          infer_cosine_embedding_loss, PER_SAMPLE),
     .memory = AUTOCAST_FLOAT32, .record = torch_record_composite},
    {LOSS("multi_margin_loss", "input:Float, target:Long, p:int=1, margin:float=1.0, weight:Like=None, " REDUCTIONS,
          infer_multi_margin_loss, PER_SAMPLE),
     .memory = KEEPS_INPUTS | AUTOCAST_FLOAT32},
    {LOSS("multilabel_margin_loss", "input:Float, target:Long, " REDUCTIONS, infer_multilabel_margin_loss, PER_SAMPLE),
     .memory = AUTOCAST_FLOAT32, .record = torch_record_composite},
    {LOSS("multilabel_soft_margin_loss", "input:Float@1-, target:Numeric, weight=None, " REDUCTIONS,
          infer_multilabel_soft_margin_loss, PER_SAMPLE),
     .prepare = torch_prepare_promoted, .memory = AUTOCAST_FLOAT32, .record = torch_record_long_composite},
    {LOSS("triplet_margin_loss",
          "anchor, positive, negative, margin:float=1.0, p:float=2, eps:float=1e-6, swap:bool=False, " REDUCTIONS,
          infer_triplet_loss, PER_SAMPLE),
     .memory = AUTOCAST_FLOAT32, .record = torch_record_composite},
    {LOSS("triplet_margin_with_distance_loss",
          "anchor, positive, negative, *, distance_function:any=None, margin:float=1.0, swap:bool=False, " REDUCTION,
          infer_triplet_loss, PER_SAMPLE),
     .memory = AUTOCAST_FLOAT32, .record = torch_record_composite},
    {LOSS("ctc_loss", CTC("Integer") "; " CTC("sizes"), infer_ctc_loss, "`[N]`, for scores `[T, N, C]`"),
     .record = torch_record_ctc_loss},
    {0},
};

const struct op_family torch_loss_family = {"Losses", ops};
