/* torch.nn's activations and dropouts. */
#include "block/torch/nn.h"

static bool infer_as_float(struct block_call *call)
{
    if (call->dtype && !dtype_in(call->dtype, TYPES_FLOAT | TYPES_COMPLEX))
        call->dtype = DTYPE_FLOAT32;
    return block_run_base(call);
}

static bool infer_softmax(struct block_call *call)
{
    int axis;
    return (!attr_find(&call->written, "dim") || nn_axis(call, "dim", call->x, &axis)) && block_return_same_shape(call);
}

static bool infer_dropout(struct block_call *call)
{
    double p = attr_real(&call->written, "p");
    if (!(p >= 0 && p <= 1))
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "%O must be from 0 to 1, not %g", "p", p);
    return block_run_base(call);
}

static bool infer_prelu(struct block_call *call)
{
    const struct tensor *x = call->x;
    dim count = dim_of(attr_int(&call->written, "num_parameters"));
    block_add_weight(call, "weight", &count, 1);
    if (x->rank == RANK_UNKNOWN && !dim_is(count, 1))
        block_note_unchecked(call, x);
    else if (!dim_is(count, 1) && !(require_rank_between(call->rule, x, 2, MAX_RANK) &&
                                    (require_size(call->rule, x, 1, count, "") || block_blame(call, "num_parameters"))))
        return false;
    return block_return_same_shape(call);
}

#define INPLACE INERT_BOOL("inplace", false)
#define ANY_RANK(types) INPUTS({"input", types, PORT_ANY_RANK})
/* One that none of our own types computes. */
#define OTHER(name, what) name, block_return_same_shape, what "; the shape is kept"
#define DROPOUT_OPTIONS ATTRS({"p", ATTR_REAL, DEFAULT_REAL(0.5)}, INPLACE)
#define DROPOUT(name, ...) ROW(name, infer_dropout, .base = "dropout", DROPOUT_OPTIONS, __VA_ARGS__)
#define SOFTMAX_OPTIONS ATTRS({"dim", ATTR_INT, .means = "axis"})

static const struct block_type types[] = {
    {"nn.ReLU", .base = "relu", ANY_RANK(TYPES_NUMBER), ATTRS(INPLACE)},
    {"nn.ReLU6", .base = "relu6", ANY_RANK(TYPES_NUMBER), ATTRS(INPLACE)},
    {"nn.LeakyReLU", .base = "leaky_relu", ATTRS(INERT_REAL("negative_slope", 0.01), INPLACE)},
    {"nn.ELU", .base = "elu", ATTRS(INERT_REAL("alpha", 1), INPLACE)},
    {"nn.SELU", .base = "selu", ATTRS(INPLACE)},
    {"nn.GELU", .base = "gelu", ATTRS({"approximate", ATTR_STRING, DEFAULT_WORD("none"), .choices = "none|tanh"})},
    {"nn.SiLU", .base = "silu", ATTRS(INPLACE)},
    {"nn.Mish", .base = "mish", ATTRS(INPLACE)},
    {"nn.Sigmoid", infer_as_float, .base = "sigmoid", ANY_RANK(TYPES_NUMERIC)},
    {"nn.Tanh", infer_as_float, .base = "tanh", ANY_RANK(TYPES_NUMERIC)},
    {"nn.Softsign", infer_as_float, .base = "softsign", ANY_RANK(TYPES_NUMBER)},
    {"nn.Tanhshrink", infer_as_float, "`x - tanh(x)`; the shape is kept", .base = "tanh", ANY_RANK(TYPES_NUMBER),
     .memory = LIKE_NEG, .inner = {1, 1, 1}},
    {"nn.Hardsigmoid", .base = "hard_sigmoid", ATTRS(INPLACE)},
    {"nn.Hardswish", .base = "hard_swish", ATTRS(INPLACE)},
    {"nn.Softplus", .base = "softplus", ATTRS(INERT_REAL("beta", 1), INERT_REAL("threshold", 20))},
    {OTHER("nn.CELU", "An ELU with a smooth slope"), ANY_RANK(TYPES_FLOAT), ATTRS(INERT_REAL("alpha", 1), INPLACE),
     .record = record_leaky},
    {OTHER("nn.RReLU", "A leaky ReLU with a random slope"), ANY_RANK(TYPES_FLOAT),
     ATTRS(INERT_REAL("lower", 0.125), INERT_REAL("upper", 1.0 / 3), INPLACE), .memory = LIKE_GELU, .inner = {1, 1, 0}},
    {OTHER("nn.LogSigmoid", "`log(sigmoid(x))`"), ANY_RANK(TYPES_FLOAT), .memory = LIKE_GELU},
    {OTHER("nn.Hardtanh", "Clips to a range"), ANY_RANK(TYPES_NUMBER),
     ATTRS(INERT("min_val", ATTR_REAL, DEFAULT_REAL(-1), .aliases = "min_value"),
           INERT("max_val", ATTR_REAL, DEFAULT_REAL(1), .aliases = "max_value"), INPLACE),
     .memory = LIKE_GELU},
    {OTHER("nn.Hardshrink", "Zeroes small elements"), ANY_RANK(TYPES_FLOAT), ATTRS(INERT_REAL("lambd", 0.5)),
     .memory = LIKE_GELU},
    {OTHER("nn.Softshrink", "Moves elements towards zero"), ANY_RANK(TYPES_FLOAT), ATTRS(INERT_REAL("lambd", 0.5)),
     .memory = LIKE_GELU},
    {OTHER("nn.Threshold", "Replaces small elements"), ANY_RANK(TYPES_NUMBER),
     ATTRS(INERT_NONE("threshold", ATTR_REAL), INERT_NONE("value", ATTR_REAL), INPLACE), .memory = LIKE_GELU},
    {OTHER("nn.Softmax2d", "A softmax over the channels"), IMAGE_INPUT(TYPES_FLOAT, 2), .memory = LIKE_SOFTMAX},
    {"nn.Softmax", infer_softmax, "Turns `dim` into probabilities", .base = "softmax", SOFTMAX_OPTIONS},
    {"nn.Softmin", infer_softmax, "The softmax of `-x`", .base = "softmax", SOFTMAX_OPTIONS,
     .memory = LIKE_SOFTMAX | SCRATCH | BACKWARD_SCRATCH},
    {"nn.LogSoftmax", infer_softmax, "Turns `dim` into log-probabilities", .base = "log_softmax", SOFTMAX_OPTIONS},
    {"nn.GLU", NULL, "Gates one half of `dim` with the other, which halves it", .base = "glu",
     ATTRS({"dim", ATTR_INT, DEFAULT(-1), .means = "axis"})},
    {"nn.PReLU", infer_prelu, "A leaky ReLU with one learnt slope, or one for each channel",
     "`weight [num_parameters]`", ANY_RANK(TYPES_FLOAT),
     ATTRS({"num_parameters", ATTR_INT, AT_LEAST(1), DEFAULT(1)}, INERT_REAL("init", 0.25), FACTORY_OPTIONS),
     .memory = LIKE_MAXIMUM | AUTOCAST_LOW},
    DROPOUT("nn.Dropout", ANY_RANK(0)),
    DROPOUT("nn.Dropout1d", IMAGE_INPUT(0, 1), .record = record_channel_dropout),
    DROPOUT("nn.Dropout2d", ANY_RANK(0), .record = record_channel_dropout),
    DROPOUT("nn.Dropout3d", ANY_RANK(0), .record = record_channel_dropout),
    DROPOUT("nn.AlphaDropout", ANY_RANK(0), .memory = LIKE_NEG, .inner = {1, 1, 0}, .record = record_in_training),
    DROPOUT("nn.FeatureAlphaDropout", ANY_RANK(0), .record = record_channel_dropout),
    {0},
};

const struct block_family torch_activation_blocks = {"torch.nn: activations and dropout", types, DIALECT_TORCH};
