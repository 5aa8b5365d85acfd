#include "block/layer_memory.h"

static bool infer_softmax(struct block_call *call)
{
    int axis;
    return attr_axis(&call->options, "axis", call->x, &axis) && block_return_same_shape(call);
}

static bool infer_glu(struct block_call *call)
{
    const struct tensor *x = call->x;
    int axis;
    if (!attr_axis(&call->options, "axis", call->x, &axis) ||
        !require_size_multiple(call->rule, x, axis, dim_of(2), "(it is split in half)"))
        return false;
    dim *dims = block_return_resized(call);
    dims[axis] = dim_div(call->scope, dims[axis], dim_of(2));
    return true;
}

static bool infer_sparse_max(struct block_call *call)
{
    int axis;
    return attr_axis(&call->options, "axis", call->x, &axis) &&
           (require_size_at_least(call->rule, call->x, axis, block_count(call, "top_k"), "") ||
            block_blame(call, "top_k")) &&
           block_return_same_shape(call);
}

static bool infer_prelu(struct block_call *call)
{
    const struct tensor *x = call->x;
    if (!attr_bool(&call->options, "per_channel"))
        block_add_weight(call, "alpha", NULL, 0);
    else if (x->rank == RANK_UNKNOWN)
        block_give_up(call, x);
    else if (require_rank_between(call->rule, x, 2, MAX_RANK))
        block_add_weight(call, "alpha", &x->dims[block_layout(call).channel_axis], 1);
    else
        return false;
    return block_return_same_shape(call);
}

static const struct input_def any_floats[] = {{"x", TYPES_FLOAT, PORT_ANY_RANK}, {0}};

#define ELEMENTWISE(name, what, ...)                                                                                   \
    ROW(name, block_return_same_shape, what "; the shape is kept", NULL, any_floats, __VA_ARGS__)

static const struct block_type types[] = {
    ELEMENTWISE("relu", "Zeroes negative elements", .memory = LIKE_RELU),
    ELEMENTWISE("dropout", "Does nothing at inference time", .record = record_dropout),
    ELEMENTWISE("gelu", "The Gaussian error linear unit", .memory = LIKE_GELU),
    ELEMENTWISE("relu6", "Clips to the range from 0 to 6", .memory = LIKE_GELU),
    ELEMENTWISE("leaky_relu", "Scales negative elements down", .record = record_leaky),
    ELEMENTWISE("elu", "The exponential linear unit", .record = record_leaky),
    ELEMENTWISE("selu", "The scaled exponential linear unit", .record = record_leaky),
    ELEMENTWISE("sigmoid", "The logistic function", .memory = LIKE_RELU),
    ELEMENTWISE("hard_sigmoid", "A piecewise linear sigmoid", .memory = LIKE_GELU),
    ELEMENTWISE("tanh", "The hyperbolic tangent", .memory = LIKE_RELU),
    ELEMENTWISE("softplus", "`log(1 + exp(x))`", .memory = LIKE_LOG),
    ELEMENTWISE("softsign", "`x / (1 + abs(x))`", .memory = LIKE_GELU, .inner = {1, 1, 3}),
    ELEMENTWISE("swish", "`x * sigmoid(beta * x)`", .memory = LIKE_GELU),
    ELEMENTWISE("silu", "`x * sigmoid(x)`", .memory = LIKE_GELU),
    ELEMENTWISE("hard_swish", "`x * hard_sigmoid(x)`", .memory = LIKE_GELU),
    ELEMENTWISE("mish", "`x * tanh(softplus(x))`", .memory = LIKE_GELU),
    {"softmax", infer_softmax, "Turns `axis` into probabilities; the shape is kept", NULL, FLOAT_INPUT(0, MAX_RANK),
     ATTRS(AXIS_OPTION(-1)), .memory = LIKE_SOFTMAX},
    {"log_softmax", infer_softmax, "Turns `axis` into log-probabilities; the shape is kept", NULL,
     FLOAT_INPUT(0, MAX_RANK), ATTRS(AXIS_OPTION(-1)), .memory = LIKE_SOFTMAX},
    {"glu", infer_glu, "Gates one half of `axis` with the other, so its size must be even and is halved", NULL,
     FLOAT_INPUT(0, MAX_RANK), ATTRS(AXIS_OPTION(-1)), .memory = KEEPS_INPUT},
    {"sparse_max", infer_sparse_max, "A softmax over the `top_k` largest along `axis`, which must have that many", NULL,
     FLOAT_INPUT(0, MAX_RANK), ATTRS(AXIS_OPTION(-1), {"top_k", ATTR_INT, AT_LEAST(1), DEFAULT(3)}),
     .memory = LIKE_SOFTMAX, .inner = {2, 3, 2}},
    {"prelu", infer_prelu, "A leaky ReLU with a learnt slope; the shape is kept",
     "`alpha []`, or with `per_channel` `alpha [C]`, for `C` channels", any_floats,
     ATTRS({"per_channel", ATTR_BOOL, DEFAULT_BOOL(false)}, LAYOUT_OPTION), .memory = LIKE_MAXIMUM | AUTOCAST_LOW},
    {0},
};

const struct block_family activation_blocks = {"Activations", types};
