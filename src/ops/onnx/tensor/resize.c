#include <math.h>

#include "ops/onnx/tensor/families.h"
#include "shape/real.h"
#include "shape/resize.h"

enum aspect_policy { STRETCH, NOT_LARGER, NOT_SMALLER };

/* A row's variant. */
enum { ONLY_ENLARGES = 1 };

static bool scale_axis(struct op_call *call, int axis, struct real scale, dim *dims)
{
    bool only_enlarges = call->def->variant == ONLY_ENLARGES;
    if (!scale.formula && !(only_enlarges ? scale.number >= 1 : scale.number > 0))
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "the scale of axis %d of %T is %g, but must be %s", axis,
                         call->inputs[0], scale.number, only_enlarges ? "1 or more" : "above 0");
    if (!scale.formula && isinf(scale.number))
        return rule_fail(call->rule, FAULT_SIZE, "the scale of axis %d of %T is infinite", axis, call->inputs[0]);
    bool numbers = !scale.formula && dim_is_number(dims[axis]);
    dims[axis] = size_times_scale(call->rule, dims[axis], scale);
    return !numbers || dim_is_number(dims[axis]) ||
           rule_fail(call->rule, FAULT_SIZE, "axis %d of %T times %g overflows", axis, call->inputs[0], scale.number);
}

static bool resize_by_scales(struct op_call *call, size_t index)
{
    const struct tensor *x = call->inputs[0], *scales = call->inputs[index];
    expect_vector(call, index);
    struct int_list listed = listed_axes(call);
    if (x->rank == RANK_UNKNOWN)
        return true;
    int64_t count = listed.given ? (int64_t)listed.count : x->rank;
    dim given = tensor_element_count(call->scope, scales);
    if (dim_is_number(given))
        count = given.offset;
    bool has_spare = !listed.given && count > x->rank && tensor_is_empty(call->scope, x);
    if (has_spare) {
        op_warn_nonconforming(call, "there are %L scales for %T; ONNX Runtime returns before it counts them", count, x);
        count = x->rank;
    }
    int axes[MAX_RANK];
    if (!require_axis_each(call->rule, x, listed, (size_t)count, "scales", axes) ||
        (scales->rank == 1 && !has_spare && !require_shape(call->rule, scales, DIMS(dim_of(count)))))
        return false;
    dim *dims = shape_copy(call->rule, x, call->outputs);
    for (int64_t i = 0; i < count; i++)
        if (!scale_axis(call, axes[i], real_element(call->rule, scales, (size_t)i), dims))
            return false;
    return true;
}

/* No scale takes a size to 0, or away from it. */
static bool require_reachable(struct op_call *call, int axis, dim size)
{
    struct dim_scope *scope = call->scope;
    const struct tensor *x = call->inputs[0];
    dim own = x->dims[axis], zero = dim_of(0);
    if (!require_at_least(call->rule, size, 0, "a size"))
        return false;
    if (dim_same(own, size) || dim_require_equal(scope, dim_indicator(scope, (struct condition){zero, REL_LESS, own}),
                                                 dim_indicator(scope, (struct condition){zero, REL_LESS, size})))
        return true;
    rule_record_fault(call->rule, FAULT_SIZE, "no scale takes axis %d of %T from %D to %D", axis, x, own, size);
    return rule_suspect(call->rule, x, axis);
}

/* With not_smaller, the greatest scale serves every axis. A size of 0 or less asks for nothing, so `box` has 0 there.
 */
static bool require_cover(struct op_call *call, const dim *sizes, const int *axes, size_t count, dim *box)
{
    dim zero = dim_of(0);
    for (size_t i = 0; i < count; i++) {
        const struct condition reachable[] = {{zero, REL_LESS, call->inputs[0]->dims[axes[i]]},
                                              {sizes[i], REL_EQUAL, zero}};
        if (!dim_require_any(call->scope, reachable, COUNT_OF(reachable)))
            return require_reachable(call, axes[i], sizes[i]);
        box[i] = dim_max(call->scope, sizes[i], zero);
    }
    return true;
}

static bool resize_by_sizes(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    struct int_list listed = listed_axes(call);
    int policy = attr_choice(&call->attrs, "keep_aspect_ratio_policy"), axes[MAX_RANK];
    struct dim_list sizes;
    expect_vector(call, 3);
    if (!traced_input_sizes(call, 3, &sizes))
        return output_of_rank(call, x->rank);
    if (x->rank == RANK_UNKNOWN) {
        if (!listed.given && policy == STRETCH)
            tensor_set_shape(call->arena, call->outputs, sizes.items, (int64_t)sizes.count);
        return true;
    }
    if (!require_axis_each(call->rule, x, listed, sizes.count, "sizes", axes))
        return false;
    dim own[MAX_RANK], results[MAX_RANK], *dims = shape_copy(call->rule, x, call->outputs);
    for (size_t i = 0; i < sizes.count; i++) {
        if (policy != NOT_SMALLER && !require_reachable(call, axes[i], sizes.items[i]))
            return false;
        own[i] = x->dims[axes[i]];
    }
    dim box[MAX_RANK];
    if (policy == NOT_SMALLER && !require_cover(call, sizes.items, axes, sizes.count, box))
        return false;
    if (policy != STRETCH)
        sizes_keeping_aspect(call->rule, own, policy == NOT_SMALLER ? box : sizes.items, sizes.count,
                             policy == NOT_SMALLER, results);
    for (size_t i = 0; i < sizes.count; i++)
        dims[axes[i]] = policy == STRETCH ? sizes.items[i] : results[i];
    return true;
}

/* Exporters skip an input of Resize by passing an empty tensor. */
static enum truth is_given(struct op_call *call, size_t index)
{
    const struct tensor *x = op_input(call, index);
    return x ? dim_less(call->scope, dim_of(0), tensor_element_count(call->scope, x)) : NO;
}

static bool require_roi(struct op_call *call)
{
    const struct tensor *x = call->inputs[0], *roi = op_input(call, 1);
    if (!text_is(attr_string(&call->attrs, "coordinate_transformation_mode"), "tf_crop_and_resize"))
        return true;
    if (!roi) {
        op_warn_nonconforming(call, "tf_crop_and_resize needs the input roi; ONNX Runtime takes the whole input");
        return true;
    }
    struct int_list axes = listed_axes(call);
    dim needed = dim_of(2 * (axes.given ? (int64_t)axes.count : x->rank));
    return x->rank == RANK_UNKNOWN || require_shape(call->rule, roi, DIMS(needed)) ||
           (dim_same(tensor_element_count(call->scope, roi), needed) && tolerate_fault(call));
}

/* The runtime has one list of words for every version, and reads nearest_mode only where it applies. */
static bool prepare_resize(struct op_call *call)
{
    bool is_nearest = text_is(attr_string(&call->attrs, "mode"), "nearest");
    bool is_read =
        is_nearest && attr_find(&call->attrs, "nearest_mode") && attr_string(&call->attrs, "nearest_mode").length;
    return tolerate_choice(call, "mode", "linear|cubic") &&
           tolerate_choice(call, "coordinate_transformation_mode", "half_pixel_symmetric") &&
           tolerate_choice(call, "nearest_mode", is_read ? "floor" : NULL);
}

static bool infer_resize(struct op_call *call)
{
    enum truth has_scales = is_given(call, 2), has_sizes = is_given(call, 3);
    if (has_scales == has_sizes && has_sizes != MAYBE)
        return rule_fail(call->rule, FAULT_ARITY, "give the input scales or the input sizes%s",
                         has_sizes == YES ? ", not both" : "");
    if (!require_roi(call))
        return false;
    if (has_scales == has_sizes)
        return output_of_rank(call, call->inputs[0]->rank);
    return has_sizes == YES || has_scales == NO ? resize_by_sizes(call) : resize_by_scales(call, 2);
}

static bool infer_by_scales_input(struct op_call *call)
{
    return resize_by_scales(call, 1);
}

static bool infer_by_scales_attr(struct op_call *call)
{
    size_t count;
    const struct attr_value *scales = value_items(attr_find(&call->attrs, "scales"), &count);
    int axes[MAX_RANK];
    if (!require_axis_each(call->rule, call->inputs[0], (struct int_list){0}, count, "scales", axes))
        return false;
    dim *dims = shape_copy(call->rule, call->inputs[0], call->outputs);
    for (size_t i = 0; i < count; i++) {
        double scale = 0;
        value_to_real(&scales[i], &scale);
        if (!scale_axis(call, axes[i], real_of(scale), dims))
            return false;
    }
    return true;
}

static bool infer_by_height_and_width(struct op_call *call)
{
    if (!require_rank(call->rule, call->inputs[0], 4))
        return false;
    dim *dims = shape_copy(call->rule, call->inputs[0], call->outputs);
    return scale_axis(call, 2, real_of(attr_real(&call->attrs, "height_scale")), dims) &&
           scale_axis(call, 3, real_of(attr_real(&call->attrs, "width_scale")), dims);
}

static const char scales_summary[] = "Each size times its scale in float32, rounded down.";

#define MODE(modes) ROW("mode", ATTR_STRING, DEFAULT_WORD("nearest"), .choices = (modes), .lenient = true)
#define SCALES_INPUTS INPUTS({"X"}, {"scales", TYPE(FLOAT32), PORT_ANY_RANK})
#define TRANSFORMS "half_pixel|pytorch_half_pixel|align_corners|asymmetric|tf_crop_and_resize"
#define RESIZE(opset, optional, transforms)                                                                            \
    ROW("Resize", .since = (opset),                                                                                    \
        .summary = "The given sizes, or each size times its scale in float32, rounded down.",                          \
        INPUTS({"X", 0, PORT_ANY_RANK}, {"roi", TYPES_IEEE, PORT_ANY_RANK | (optional)},                               \
               {"scales", TYPE(FLOAT32), PORT_ANY_RANK | (optional)}, OPTIONAL_INT64S("sizes")),                       \
        ATTRS(MODE("nearest|linear|cubic"), {"axes", ATTR_INTS, .otherwise = "all", .since = 18},                      \
              {"keep_aspect_ratio_policy", ATTR_STRING, DEFAULT_WORD("stretch"), .since = 18,                          \
               .choices = "stretch|not_larger|not_smaller"},                                                           \
              {"coordinate_transformation_mode", ATTR_STRING, DEFAULT_WORD("half_pixel"), .choices = (transforms),     \
               .lenient = true},                                                                                       \
              {"nearest_mode", ATTR_STRING, DEFAULT_WORD("round_prefer_floor"),                                        \
               .choices = "round_prefer_floor|round_prefer_ceil|floor|ceil", .lenient = true},                         \
              {"antialias", ATTR_BOOL, DEFAULT(0), .since = 18}, {"cubic_coeff_a", ATTR_REAL, DEFAULT_REAL(-0.75)},    \
              {"exclude_outside", ATTR_BOOL, DEFAULT(0)}, {"extrapolation_value", ATTR_REAL, DEFAULT(0)}),             \
        .prepare = prepare_resize, .infer = infer_resize, .memory = LIKE_INTERPOLATE)

static const struct op_def resize_ops[] = {
    {"Resize", .since = 10, .summary = scales_summary, SCALES_INPUTS, ATTRS(MODE("nearest|linear")),
     .prepare = prepare_resize, .infer = infer_by_scales_input, .memory = LIKE_INTERPOLATE},
    RESIZE(11, 0, TRANSFORMS "|tf_half_pixel_for_nn"),
    /* The text drops tf_half_pixel_for_nn here, but converters still write it and ONNX Runtime runs it. */
    RESIZE(13, PORT_OPTIONAL, TRANSFORMS "|tf_half_pixel_for_nn"),
    RESIZE(19, PORT_OPTIONAL, TRANSFORMS "|tf_half_pixel_for_nn|half_pixel_symmetric"),
    {"Upsample", .since = 1, .variant = ONLY_ENLARGES, scales_summary,
     INPUTS({"X", TYPES_IEEE | TYPES_INDEX | TYPE(BOOL)}),
     ATTRS({"height_scale", ATTR_REAL, .required = true}, {"width_scale", ATTR_REAL, .required = true},
           MODE("nearest|bilinear")),
     .infer = infer_by_height_and_width, .memory = LIKE_INTERPOLATE},
    {"Upsample", .since = 7, .variant = ONLY_ENLARGES, scales_summary, INPUTS({"X"}),
     ATTRS({"scales", ATTR_REALS, .required = true}, MODE("nearest|linear")), .prepare = prepare_resize,
     .infer = infer_by_scales_attr, .memory = LIKE_INTERPOLATE},
    {"Upsample", .since = 9, .removed = 10, .variant = ONLY_ENLARGES, scales_summary, SCALES_INPUTS,
     ATTRS(MODE("nearest|linear")), .prepare = prepare_resize, .infer = infer_by_scales_input,
     .memory = LIKE_INTERPOLATE},
    {0},
};

const struct op_family onnx_resize_family = {"Resizing", resize_ops};
