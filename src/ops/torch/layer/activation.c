/* Activations and dropout. */
#include "ops/torch/layer/layer.h"

static bool infer_activation(struct op_call *call)
{
    tensor_share_shape(call->outputs, call->inputs[0]);
    return true;
}

static bool infer_softmax(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    int axis;
    call->outputs->dtype = torch_dtype_or(call, x->dtype);
    struct tensor converted_input = {x->name, .dtype = call->outputs->dtype};
    return (tensor_is_empty(call->scope, x) || require_dtype(call->rule, &converted_input, TYPES_FLOAT)) &&
           (!attr_find(&call->attrs, "dim") || torch_axis(call, "dim", x, &axis)) && infer_activation(call);
}

static bool infer_glu(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    int axis;
    if (!torch_axis(call, "dim", x, &axis) || !require_size_multiple(call->rule, x, axis, dim_of(2), "to be halved"))
        return false;
    shape_replace_axis(call->rule, x, axis, dim_div(call->scope, x->dims[axis], dim_of(2)), call->outputs);
    return true;
}

static bool infer_prelu(struct op_call *call)
{
    const struct tensor *x = call->inputs[0], *weight = call->inputs[1];
    dim channels = x->rank > 1 ? x->dims[1] : dim_of(1);
    if (!torch_require_layer_dtype(call, x, weight))
        return false;
    if (!require_scale(call->rule, weight, channels))
        return rule_hint(call->rule, "set num_parameters=%D, to fit %N", channels, x);
    return infer_activation(call);
}

/* A row's variant is the least rank that it needs when it does drop something. */
static bool infer_dropout(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    double chance = 0;
    value_to_real(attr_find(&call->attrs, "p"), &chance);
    bool trains = attr_bool(&call->attrs, attr_find(&call->attrs, "train") ? "train" : "training");
    if (!torch_require_between(call, "p", 0, 1))
        return false;
    if (trains && chance > 0 && chance < 1 && !tensor_is_empty(call->scope, x) &&
        !(require_dtype(call->rule, x, TYPES_FLOAT) &&
          require_rank_between(call->rule, x, call->def->variant, MAX_RANK)))
        return false;
    return infer_activation(call);
}

#define SAME "The input's shape"
#define INPLACE ", inplace:bool=False"
#define ACTIVATION(name, parameters) FUNCTIONAL(name, parameters, infer_activation, SAME)
#define TWIN_ACTIVATION(name, parameters) TWINS(name, parameters, infer_activation, SAME)
#define SOFTMAX(name) FUNCTIONAL(name, "input, dim:int=None, _stacklevel:int=3, dtype:dtype=None", infer_softmax, SAME)
#define DROPOUT(name, input, training)                                                                                 \
    FUNCTIONAL(name, input ", p:float=0.5, training:bool=" training INPLACE, infer_dropout, SAME)

static const struct op_def ops[] = {
    {TWIN_ACTIVATION("relu", "input:Ordered" INPLACE), .memory = ELEMENTWISE_OP | KEEPS_OUTPUT},
    {ACTIVATION("relu6", "input:Ordered" INPLACE), .memory = LIKE_GELU},
    {ACTIVATION("hardtanh", "input:Ordered, min_val:float=-1.0, max_val:float=1.0" INPLACE), .memory = LIKE_GELU},
    {ACTIVATION("threshold", "input:Ordered, threshold:float, value:float" INPLACE),
     .aliases = "threshold|nn.functional._threshold", .record = torch_record_leaky},
    {ACTIVATION("elu", "input:Float, alpha:float=1.0" INPLACE), .record = torch_record_leaky},
    {TWIN_ACTIVATION("selu", "input:Float" INPLACE), .record = torch_record_leaky},
    {TWIN_ACTIVATION("celu", "input:Float, alpha:float=1.0" INPLACE), .record = torch_record_leaky},
    {ACTIVATION("leaky_relu", "input:Float, negative_slope:float=0.01" INPLACE), .record = torch_record_leaky},
    {TWIN_ACTIVATION("rrelu", "input:Float, lower:float=0.125, upper:float=0.333, training:bool=False" INPLACE),
     .memory = LIKE_GELU | KEEPS_COPY | SCRATCH},
    {ACTIVATION("gelu", "input:Float, approximate:{none|tanh}=none"), .memory = LIKE_GELU},
    {ACTIVATION("silu", "input:Inexact" INPLACE), .memory = LIKE_GELU},
    {ACTIVATION("mish", "input:Float" INPLACE), .memory = LIKE_GELU},
    {ACTIVATION("hardswish", "input:Float" INPLACE), .memory = LIKE_GELU},
    {ACTIVATION("hardsigmoid", "input:Float" INPLACE), .memory = LIKE_GELU},
    {ACTIVATION("logsigmoid", "input:Float"), .memory = LIKE_GELU | KEEPS_COPY},
    {ACTIVATION("softplus", "input:Float, beta:float=1.0, threshold:float=20.0"), .memory = LIKE_LOG},
    {ACTIVATION("softshrink", "input:Float, lambd:float=0.5"), .memory = LIKE_GELU},
    {TWIN_ACTIVATION("hardshrink", "input:Float, lambd:float=0.5"), .memory = LIKE_GELU},
    {ACTIVATION("softsign", "input:Numeric"), .prepare = torch_prepare_floating, .record = torch_record_composite},
    {ACTIVATION("tanhshrink", "input:Numeric"), .prepare = torch_prepare_floating,
     .memory = ELEMENTWISE_OP | KEEPS_COPY | SCRATCH | BACKWARD_SCRATCH},
    {ACTIVATION("sigmoid", "input"), .aliases = "nn.functional.tanh", .prepare = torch_prepare_floating,
     .memory = LIKE_RELU},
    {TWINS("prelu", "input:Float, weight", infer_prelu, SAME "; the weight has one element, or one for each channel"),
     .memory = LIKE_MAXIMUM | AUTOCAST_LOW},
    {FUNCTIONAL("glu", "input:Float@1-, dim:int=-1", infer_glu, "Halves the axis"), .memory = KEEPS_INPUT},
    {SOFTMAX("softmax"), .record = torch_record_softmax},
    {SOFTMAX("log_softmax"), .record = torch_record_softmax},
    {SOFTMAX("softmin"), .memory = SCRATCH, .record = torch_record_softmax},
    {TORCH("softmax", "input, dim:int, dtype:dtype=None", infer_softmax, SAME), .aliases = "log_softmax",
     .record = torch_record_softmax},
    {FUNCTIONAL("gumbel_softmax", "logits:Float, tau:any=1, hard:bool=False, eps:float=1e-10, dim:int=-1",
                infer_softmax, SAME),
     .record = torch_record_composite},
    {DROPOUT("dropout", "input", "True"), .record = torch_record_dropout},
    {DROPOUT("dropout1d", "input:Tensor@2-3", "True"), .record = torch_record_channel_dropout},
    {DROPOUT("dropout2d", "input", "True"), .variant = 2, .record = torch_record_channel_dropout},
    {DROPOUT("dropout3d", "input", "True"), .variant = 1, .record = torch_record_channel_dropout},
    {DROPOUT("alpha_dropout", "input", "False"), .record = torch_record_dropout},
    {DROPOUT("feature_alpha_dropout", "input", "False"), .variant = 2, .record = torch_record_channel_dropout},
    {TORCH("dropout", "input, p:float, train:bool", infer_dropout, SAME), .aliases = "alpha_dropout",
     .record = torch_record_dropout},
    {TORCH("feature_dropout", "input, p:float, train:bool", infer_dropout, SAME), .aliases = "feature_alpha_dropout",
     .variant = 2, .record = torch_record_channel_dropout},
    {0},
};

const struct op_family torch_activation_family = {"Activations and dropout", ops};
