/* Normalising layers. Each keeps its input's shape. */
#include "ops/torch/layer/layer.h"

static bool keep_shape(struct op_call *call)
{
    tensor_share_shape(call->outputs, call->inputs[0]);
    return true;
}

/* Half precision may go with float32 parameters. */
static bool require_norm_dtypes(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    bool is_half = dtype_in(x->dtype, TYPE(FLOAT16) | TYPE(BFLOAT16));
    for (size_t i = 1; i < call->input_count; i++) {
        const struct tensor *parameter = call->inputs[i];
        if (parameter && !(is_half && parameter->dtype == DTYPE_FLOAT32) &&
            !torch_require_layer_dtype(call, x, parameter))
            return false;
    }
    return require_dtype(call->rule, x, TYPES_FLOAT);
}

/* Every input but the first has an element for each channel. `option` is the layer's name for their number. */
static bool require_channel_parameters(struct op_call *call, const char *option)
{
    const struct tensor *x = call->inputs[0];
    for (size_t i = 1; i < call->input_count; i++) {
        const struct tensor *parameter = call->inputs[i];
        if (parameter && !require_rank(call->rule, parameter, 1))
            return false;
        if (parameter && !torch_require_features(call, x, 1, parameter, 0, option)) {
            hint_other_layout(call->rule, x, parameter->dims[0], false);
            return false;
        }
    }
    return require_norm_dtypes(call);
}

/* A variance needs more than one value: `first`, or a spatial axis of x, is not 1. */
static bool has_several_values(struct op_call *call, dim first, const struct tensor *x)
{
    struct condition choices[MAX_RANK] = {{first, REL_UNEQUAL, dim_of(1)}};
    for (int axis = 2; axis < x->rank; axis++)
        choices[axis - 1] = (struct condition){x->dims[axis], REL_UNEQUAL, dim_of(1)};
    return dim_require_any(call->scope, choices, (size_t)x->rank - 1);
}

static bool require_statistics(struct op_call *call)
{
    return (torch_tensor(call, "running_mean") && torch_tensor(call, "running_var")) ||
           rule_fail(call->rule, FAULT_ARITY, "running_mean and running_var are needed in evaluation mode");
}

/* Only the functions of torch.nn.functional count the values. */
enum { COUNTS_VALUES = 1 };

static bool infer_batch_norm(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    bool trains = attr_bool(&call->attrs, "training");
    if (tensor_is_empty(call->scope, x))
        return keep_shape(call);
    if (!require_rank_between(call->rule, x, 2, MAX_RANK) || !require_channel_parameters(call, "num_features"))
        return false;
    if (trains && call->def->variant == COUNTS_VALUES && !has_several_values(call, x->dims[0], x))
        return rule_fail(call->rule, FAULT_SIZE, "%T has one value for each channel, but training needs more", x) ||
               rule_suspect(call->rule, x, 0) ||
               rule_hint(call->rule,
                         "use a batch of 2 or more (drop_last=True drops a short last one), or call .eval()");
    return (trains || require_statistics(call)) && keep_shape(call);
}

static bool infer_instance_norm(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    bool measures = attr_bool(&call->attrs, "use_input_stats");
    if (measures && call->def->variant == COUNTS_VALUES && !has_several_values(call, dim_of(1), x))
        return rule_fail(call->rule, FAULT_SIZE, "%T has one spatial element, but its statistics need more", x) ||
               rule_suspect(call->rule, x, -1);
    return (measures || require_statistics(call)) &&
           (tensor_is_empty(call->scope, x) || require_channel_parameters(call, "num_features")) && keep_shape(call);
}

static bool infer_group_norm(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *x = call->inputs[0];
    dim groups = attr_dim(&call->attrs, "num_groups");
    if (!require_at_least(rule, groups, 1, "num_groups") || !require_channel_parameters(call, "num_channels") ||
        !require_size_multiple(rule, x, 1, groups, "(num_groups)"))
        return false;
    dim values = dim_mul(call->scope, x->dims[0], dim_div(call->scope, x->dims[1], groups));
    if (call->def->variant == COUNTS_VALUES && !has_several_values(call, values, x))
        return rule_fail(rule, FAULT_SIZE, "%T has one value for each of its %D groups, but needs more", x, groups) ||
               rule_suspect(rule, x, 0);
    return keep_shape(call);
}

static bool require_normalized_shape(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *x = call->inputs[0];
    struct dim_list shape = attr_dims(&call->attrs, "normalized_shape");
    if (!shape.count || shape.count > MAX_RANK)
        return rule_fail(rule, FAULT_ATTRIBUTE, "normalized_shape must have from 1 to %d sizes", MAX_RANK);
    int rank = (int)shape.count;
    if (!require_rank_between(rule, x, rank, MAX_RANK))
        return false;
    for (int i = 0; i < rank; i++)
        if (!require_size(rule, x, i - rank, shape.items[i], "(normalized_shape)"))
            return rule_hint(rule, "set normalized_shape=%S, to fit %N", x->dims + x->rank - rank, rank, x);
    for (size_t i = 1; i < call->input_count; i++)
        if (!require_shape(rule, call->inputs[i], shape.items, rank))
            return false;
    return keep_shape(call);
}

static bool infer_layer_norm(struct op_call *call)
{
    return require_normalized_shape(call) && require_norm_dtypes(call);
}

static bool infer_local_response_norm(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    if (tensor_is_empty(call->scope, x))
        return keep_shape(call);
    call->outputs->dtype = dtype_floating(x->dtype);
    return require_dtype(call->rule, x, TYPES_FLOAT | TYPE(INT64)) &&
           require_at_least(call->rule, attr_dim(&call->attrs, "size"), 1, "size") && keep_shape(call);
}

static bool infer_weight_norm(struct op_call *call)
{
    return require_broadcasts_to(call->rule, call->inputs[1], call->inputs[0]) && keep_shape(call);
}

#define PER_CHANNEL "`[N, C, *S]` keeps its shape; each parameter is `[C]`"
#define TRAILING "The input's shape, which ends with `normalized_shape`"
#define AFFINE "weight=None, bias=None, "
#define STATISTICS "running_mean=None, running_var=None, "
#define RATES "momentum:float=0.1, eps:float=1e-5"
#define CUDNN ", cudnn_enabled:bool=True"

static const struct op_def ops[] = {
    {FUNCTIONAL("batch_norm", "input, " STATISTICS AFFINE "training:bool=False, " RATES, infer_batch_norm, PER_CHANNEL),
     .variant = COUNTS_VALUES, .record = torch_record_batch_norm},
    {TORCH("batch_norm", "input, " AFFINE STATISTICS "training:bool, " RATES CUDNN, infer_batch_norm, PER_CHANNEL),
     .record = torch_record_batch_norm},
    {FUNCTIONAL("instance_norm", "input:Tensor@2-, " STATISTICS AFFINE "use_input_stats:bool=True, " RATES,
                infer_instance_norm, PER_CHANNEL),
     .variant = COUNTS_VALUES, .record = torch_record_instance_norm},
    {TORCH("instance_norm", "input:Tensor@2-, " AFFINE STATISTICS "use_input_stats:bool, " RATES CUDNN,
           infer_instance_norm, PER_CHANNEL),
     .record = torch_record_instance_norm},
    {FUNCTIONAL("group_norm", "input:Tensor@2-, num_groups:size, " AFFINE "eps:float=1e-5", infer_group_norm,
                PER_CHANNEL),
     .variant = COUNTS_VALUES, .record = torch_record_group_norm},
    {TORCH("group_norm", "input:Tensor@2-, num_groups:size, " AFFINE "eps:float=1e-5" CUDNN, infer_group_norm,
           PER_CHANNEL),
     .record = torch_record_group_norm},
    {TWINS("layer_norm", "input, normalized_shape:sizes, " AFFINE "eps:float=1e-5, cudnn_enable:bool=True",
           infer_layer_norm, TRAILING),
     .record = torch_record_layer_norm},
    {TWINS("rms_norm", "input:Inexact, normalized_shape:sizes, weight=None, eps:float=None", require_normalized_shape,
           TRAILING),
     .record = torch_record_rms_norm},
    {FUNCTIONAL("local_response_norm", "input:Tensor@3-, size:size, alpha:float=0.0001, beta:float=0.75, k:float=1.0",
                infer_local_response_norm, "The input's shape"),
     .record = torch_record_composite},
    {TORCH("_weight_norm", "v:Inexact, g, dim:int=0", infer_weight_norm, "The shape of `v`, to which `g` stretches"),
     .memory = KEEPS_INPUTS},
    {0},
};

const struct op_family torch_normalization_family = {"Normalising layers", ops};
