/* Mixtures of experts. An expert's weights have had two layouts, so they are checked by their counts. */
#include "ops/microsoft/microsoft.h"

/* The `variant` of a row: the number of inputs of a layer, which are its weights, perhaps their scales, and its bias.
 */
enum { PLAIN_LAYER = 2, QUANTIZED_LAYER = 3 };
enum { FIRST_LAYER_INPUT = 2, LAYER_COUNT = 3 };

struct mixture {
    const struct tensor *router;
    dim features, bits;
    dim widths[LAYER_COUNT]; /* the size of each layer's matrix that is not `features`; 0 for a missing layer */
};

static bool read_layer(struct op_call *call, struct mixture *mixture, size_t layer)
{
    struct rule *rule = call->rule;
    struct dim_scope *scope = call->scope;
    size_t first = FIRST_LAYER_INPUT + layer * (size_t)call->def->variant;
    const struct tensor *weights = op_input(call, first);
    if (!weights)
        return true;
    if (!take_rank(rule, &weights, 3) || !require_same_size(rule, mixture->router, 1, weights, 0))
        return false;
    dim count = dim_div(scope, dim_product(scope, DIMS(weights->dims[1], weights->dims[2], dim_of(8))), mixture->bits);
    if (!dim_require_multiple(scope, count, mixture->features))
        return rule_fail(rule, FAULT_DIM, "the experts in %T do not fit the %D features of %T", weights,
                         mixture->features, call->inputs[0]);
    mixture->widths[layer] = dim_div(scope, count, mixture->features);
    dim outputs[] = {weights->dims[0], layer == 1 ? mixture->features : mixture->widths[layer]};
    const struct tensor *scales = call->def->variant == QUANTIZED_LAYER ? op_input(call, first + 1) : NULL;
    if (scales && scales->rank == 3 ? !require_shape(rule, scales, DIMS(outputs[0], outputs[1], scales->dims[2]))
                                    : !require_shape(rule, scales, outputs, 2))
        return false;
    return require_shape(rule, op_input(call, first + (size_t)call->def->variant - 1), outputs, 2);
}

/* The first layer may also hold the gate, and so be twice as wide. */
static bool match_layers(struct op_call *call, const struct mixture *mixture)
{
    const dim *widths = mixture->widths;
    struct condition first[] = {{widths[0], REL_EQUAL, widths[1]},
                                {widths[0], REL_EQUAL, dim_mul_int(call->scope, widths[1], 2)}};
    if (!dim_require_any(call->scope, first, COUNT_OF(first)))
        return rule_fail(call->rule, FAULT_DIM, "fc1 gives %D features, but fc2 takes %D", widths[0], widths[1]);
    return dim_is(widths[2], 0) || dim_require_equal(call->scope, widths[2], widths[1]) ||
           rule_fail(call->rule, FAULT_DIM, "fc3 gives %D features, but fc2 takes %D", widths[2], widths[1]);
}

static bool infer_experts(struct op_call *call)
{
    struct rule *rule = call->rule;
    struct dim_scope *scope = call->scope;
    const struct tensor *x = call->inputs[0];
    struct mixture mixture = {.router = call->inputs[1], .bits = dim_of(8)};
    dim chosen, width = dim_of(0);
    if (!require_rank_between(rule, x, 2, 3) || !take_rank(rule, &mixture.router, 2) ||
        !read_count(call, "k", &chosen) ||
        (call->def->variant == QUANTIZED_LAYER && !read_count(call, "expert_weight_bits", &mixture.bits)) ||
        !require_size(rule, mixture.router, 0, dim_product(scope, x->dims, (size_t)x->rank - 1),
                      "(the number of tokens)") ||
        !require_size_at_least(rule, mixture.router, 1, chosen, "(k)"))
        return false;
    mixture.features = tensor_dim(x, -1);
    for (size_t layer = 0; layer < LAYER_COUNT; layer++) {
        if (!read_layer(call, &mixture, layer))
            return false;
        width = dim_add(scope, width, mixture.widths[layer]);
    }
    if (rule->counts_flops)
        rule_add_flops(rule, DIMS(dim_of(2), tensor_element_count(scope, x), chosen, width));
    return match_layers(call, &mixture) && infer_same_shape(call);
}

#define EXPERT_ATTRS                                                                                                   \
    ROW("k", ATTR_INT, "1"), ROW("activation_type", ATTR_STRING, "relu"), ROW("activation_alpha", ATTR_REAL, "1"),     \
        ROW("activation_beta", ATTR_REAL, "0"), ROW("normalize_routing_weights", ATTR_BOOL, "0"),                      \
        ROW("use_sparse_mixer", ATTR_BOOL, "0"), ROW("swiglu_fusion", ATTR_INT, "0"), ROW("swiglu_limit", ATTR_REAL)

static const struct op_def rows[] = {
    {"MoE", .since = 1, .variant = PLAIN_LAYER, .summary = "The input's shape; router_probs is `[tokens, experts]`",
     INPUTS({"input", TYPES_FLOAT, PORT_SAME}, FLOATS("router_probs"), FLOATS("fc1_experts_weights"),
            OPTIONAL_FLOATS("fc1_experts_bias"), FLOATS("fc2_experts_weights"), OPTIONAL_FLOATS("fc2_experts_bias"),
            OPTIONAL_FLOATS("fc3_experts_weights"), OPTIONAL_FLOATS("fc3_experts_bias")),
     ATTRS(EXPERT_ATTRS), .infer = infer_experts},
    {"QMoE", .since = 1, .variant = QUANTIZED_LAYER, .summary = "As `MoE`, with packed weights",
     INPUTS({"input", TYPES_FLOAT, PORT_SAME}, FLOATS("router_probs"), PACKED("fc1_experts_weights", IN_FREE),
            {"fc1_scales", TYPES_FLOAT, IN_SAME_2}, OPTIONAL_FLOATS("fc1_experts_bias"),
            PACKED("fc2_experts_weights", IN_FREE), {"fc2_scales", TYPES_FLOAT, IN_SAME_2},
            OPTIONAL_FLOATS("fc2_experts_bias"), PACKED("fc3_experts_weights", IN_OPTIONAL),
            {"fc3_scales", TYPES_FLOAT, IN_SAME_2 | IN_OPTIONAL}, OPTIONAL_FLOATS("fc3_experts_bias"),
            PACKED("fc1_zero_points", IN_OPTIONAL), PACKED("fc2_zero_points", IN_OPTIONAL),
            PACKED("fc3_zero_points", IN_OPTIONAL)),
     ATTRS(EXPERT_ATTRS, {"expert_weight_bits", ATTR_INT, "4"}, {"block_size", ATTR_INT}), .infer = infer_experts},
    {0},
};

const struct op_family microsoft_experts_family = {"Mixtures of experts", rows};
