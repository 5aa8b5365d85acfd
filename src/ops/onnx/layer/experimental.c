/* Ops that early exporters wrote into the default domain. ONNX has dropped them, but ONNX Runtime still runs them. */
#include "ops/onnx/memory.h"
#include "ops/onnx/runtime.h"
#include "shape/window.h"

static bool infer_image_scaler(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    size_t biases;
    value_items(attr_find(&call->attrs, "bias"), &biases);
    if (x->rank > 4)
        op_warn_nonconforming(call, "%T should have 4 axes; ONNX Runtime drops the others", x);
    else if (!require_image_rank(call->rule, x, 2))
        return false;
    tensor_set_shape(call->arena, call->outputs, x->dims, 4);
    return require_filled_from(call->rule, x, 4) &&
           (biases == 0 || require_size(call->rule, x, 1, dim_of((int64_t)biases), "(the length of bias)"));
}

/* The border is left, top, right and bottom. `scale`, a height and a width, takes the place of the last two. */
static bool infer_crop(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *x = call->inputs[0];
    struct int_list border = attr_ints(&call->attrs, "border"), kept = attr_ints(&call->attrs, "scale");
    if (border.count != 4 || kept.count == 1)
        return rule_fail(rule, FAULT_ATTRIBUTE, "border needs 4 entries, and scale 2 if it is given");
    if (!require_image_rank(rule, x, 2))
        return false;
    if (kept.count > 2)
        op_warn_nonconforming(call, "scale has %z entries; ONNX Runtime reads the first 2", kept.count);
    dim sizes[2];
    for (int i = 0; i < 2; i++) {
        dim before = dim_of(border.items[1 - i]), rest = dim_of(kept.count ? kept.items[i] : border.items[3 - i]);
        dim needed = dim_add(call->scope, before, rest);
        if (!require_at_least(rule, before, 0, "a border") ||
            !require_at_least(rule, rest, 0, kept.count ? "a scale" : "a border") ||
            !require_size_at_least(rule, x, 2 + i, needed, "to be cropped so"))
            return false;
        sizes[i] = kept.count ? rest : dim_sub(call->scope, x->dims[2 + i], needed);
    }
    tensor_set_shape(call->arena, call->outputs, DIMS(x->dims[0], x->dims[1], sizes[0], sizes[1]));
    return true;
}

static bool infer_copy(struct op_call *call)
{
    tensor_assign(call->outputs, call->inputs[0]);
    return true;
}

#define ELEMENTWISE(name, ...)                                                                                         \
    ROW(name, .since = 1, .summary = "The input's shape", INPUTS({"X", TYPES_IEEE, PORT_ANY_RANK}),                    \
        ATTRS(__VA_ARGS__), .infer = infer_same_shape, .memory = LIKE_SIN | SCRATCH)
#define COPY(name)                                                                                                     \
    ROW(name, .since = 1, .summary = "The input, on another device", INPUTS({"X", 0, PORT_ANY_KIND | PORT_ANY_RANK}),  \
        .infer = infer_copy, .memory = PASSES_GRADIENT)

static const struct op_def rows[] = {
    ELEMENTWISE("Affine", {"alpha", ATTR_REAL, DEFAULT(1)}, {"beta", ATTR_REAL, DEFAULT(0)}),
    ELEMENTWISE("ParametricSoftplus", {"alpha", ATTR_REAL}, {"beta", ATTR_REAL}),
    ELEMENTWISE("ScaledTanh", {"alpha", ATTR_REAL}, {"beta", ATTR_REAL}),
    ELEMENTWISE("Scale", {"scale", ATTR_REAL, DEFAULT(1)}),
    {"ImageScaler", .since = 1, .summary = "`[N, C, H, W]` keeps its shape; bias has C entries",
     INPUTS({"input", TYPES_IEEE}), ATTRS({"bias", ATTR_REALS}, {"scale", ATTR_REAL, DEFAULT(1)}),
     .infer = infer_image_scaler, .memory = LIKE_NEG | SCRATCH},
    {"Crop", .since = 1, .summary = "`[N, C, H, W]` without its border, or `[N, C, *scale]`",
     INPUTS({"input", TYPES_IEEE}), ATTRS({"border", ATTR_INTS, .required = true}, {"scale", ATTR_INTS}),
     .infer = infer_crop, .memory = VIEW_SLICED},
    COPY("MemcpyFromHost"),
    COPY("MemcpyToHost"),
    {0},
};

const struct op_family onnx_experimental_family = {"Known only to ONNX Runtime", rows};
