#include "ops/onnx/layer/sampling.h"

#include <strings.h>

#include "ops/onnx/memory.h"
#include "shape/grid.h"
#include "shape/window.h"

bool crop_regions(struct op_call *call, int columns, dim height, dim width)
{
    struct rule *rule = call->rule;
    const struct tensor *x = call->inputs[0], *regions = call->inputs[1];
    x = tensor_with_rank(rule->arena, x, 4);
    if (!require_image_rank(rule, x, 2) || !take_rank(rule, &regions, 2) ||
        !require_size(rule, regions, 1, dim_of(columns), "(the numbers that give a region)") ||
        !require_vector_along(rule, op_input(call, 2), regions, 0))
        return false;
    tensor_set_shape(call->arena, call->outputs, DIMS(regions->dims[0], x->dims[1], height, width));
    return true;
}

/* The runtime reads the mode in either case. */
static bool check_roi_mode(struct op_call *call)
{
    struct text mode = attr_string(&call->attrs, "mode");
    if (mode.length != 3 || (strncasecmp(mode.bytes, "avg", 3) != 0 && strncasecmp(mode.bytes, "max", 3) != 0))
        return fail_word(call, "mode");
    tolerate_word(call, "mode", "the lower-case one");
    return true;
}

static bool infer_roi_align(struct op_call *call)
{
    dim height = dim_of(attr_int(&call->attrs, "output_height")),
        width = dim_of(attr_int(&call->attrs, "output_width"));
    if (height.offset < 0 || width.offset < 0)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "output_height and output_width cannot be negative");
    tolerate_word(call, "coordinate_transformation_mode", "output_half_pixel");
    return check_roi_mode(call) && crop_regions(call, 4, height, width);
}

static bool infer_max_roi_pool(struct op_call *call)
{
    struct int_list shape = attr_ints(&call->attrs, "pooled_shape");
    if (shape.count != 2 || shape.items[0] < 1 || shape.items[1] < 1)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "pooled_shape must be a height and a width, each at least 1");
    return crop_regions(call, 5, dim_of(shape.items[0]), dim_of(shape.items[1]));
}

/* Opset 16 has only images, but the runtime samples volumes there too, unless the mode is bicubic. */
static int grid_sample_rank(struct op_call *call)
{
    int rank = call->inputs[0]->rank != RANK_UNKNOWN ? call->inputs[0]->rank : call->inputs[1]->rank;
    if (call->def->since >= 20)
        return rank;
    if (call->def->since < 16 || text_is(attr_string(&call->attrs, "mode"), "bicubic"))
        return 4;
    if (rank == 5)
        op_warn_nonconforming(call, "volumes came with opset 20, and the model has opset %d", call->opset);
    return rank == 5 || rank == RANK_UNKNOWN ? rank : 4;
}

bool infer_grid_sample(struct op_call *call)
{
    int rank = grid_sample_rank(call);
    return rank == RANK_UNKNOWN || shape_grid_sample(call->rule, call->inputs[0], call->inputs[1], rank, call->outputs);
}

static bool infer_affine_grid(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *theta = call->inputs[0], *size = call->inputs[1];
    if (!take_rank(rule, &theta, 3) || !take_rank(rule, &size, 1))
        return false;
    int64_t rank;
    if (!dim_known(call->scope, size->dims[0], &rank) &&
        !dim_known(call->scope, dim_add_int(call->scope, theta->dims[1], 2), &rank))
        return true;
    if (rank != 4 && rank != 5)
        return rule_fail(rule, FAULT_SIZE, "%T and %T must describe an image of 2 or 3 spatial axes", theta, size);
    const dim *image;
    return op_input_shape(call, 1, (int)rank, &image) &&
           shape_affine_grid(rule, theta, image, (int)rank, call->outputs);
}

static bool infer_non_max_suppression(struct op_call *call)
{
    struct rule *rule = call->rule;
    struct dim_scope *scope = call->scope;
    const struct tensor *boxes = call->inputs[0], *scores = call->inputs[1], *limit = op_input(call, 2);
    if (!take_rank(rule, &boxes, 3) || !take_rank(rule, &scores, 3) ||
        !require_size(rule, boxes, 2, dim_of(4), "(the numbers that give a box)") ||
        !require_same_size(rule, boxes, 0, scores, 0) || !require_same_size(rule, boxes, 1, scores, 2))
        return false;
    for (size_t i = 2; i < call->input_count; i++) {
        const struct tensor *setting = call->inputs[i];
        if (setting && setting->rank > 0 && !dim_is(tensor_element_count(scope, setting), 1) &&
            !require_enough_elements(call, setting, DIMS(dim_of(1))))
            return false;
    }
    /* The count depends on the data, but has a bound. Without a limit, nothing is selected. */
    int64_t per_class = limit ? dim_range(scope, scores->dims[2]).high : 0, most;
    if (limit && tensor_ints(limit) && limit->value_count >= 1) {
        int64_t allowed = dim_range(scope, limit->ints[0]).high;
        per_class = allowed < 0 ? 0 : allowed < per_class ? allowed : per_class;
    }
    if (__builtin_mul_overflow(per_class, dim_range(scope, scores->dims[0]).high, &most) ||
        __builtin_mul_overflow(most, dim_range(scope, scores->dims[1]).high, &most))
        most = INT64_MAX;
    dim count = most == 0 ? dim_of(0) : dim_generate_between(scope, 0, most);
    tensor_set_shape(call->arena, call->outputs, DIMS(count, dim_of(3)));
    return true;
}

#define ROI_ALIGN(version, types)                                                                                      \
    ROW("RoiAlign", .since = (version),                                                                                \
        .summary = "`[N, C, H, W]` and regions `[R, 4]` give `[R, C, output_height, output_width]`",                   \
        INPUTS({"X", types, PORT_SAME | PORT_ANY_RANK}, {"rois", types, PORT_SAME | PORT_ANY_RANK},                    \
               {"batch_indices", TYPE(INT64), PORT_ANY_RANK}),                                                         \
        ATTRS({"output_height", ATTR_INT, DEFAULT(1)}, {"output_width", ATTR_INT, DEFAULT(1)},                         \
              {"mode", ATTR_STRING, DEFAULT_WORD("avg"), .choices = "avg|max", .lenient = true},                       \
              {"sampling_ratio", ATTR_INT, DEFAULT(0)}, {"spatial_scale", ATTR_REAL, DEFAULT(1)},                      \
              {"coordinate_transformation_mode", ATTR_STRING, DEFAULT_WORD("half_pixel"), .since = 16,                 \
               .choices = "half_pixel|output_half_pixel", .lenient = true}),                                           \
        .infer = infer_roi_align, .memory = LIKE_GATHER | AUTOCAST_FLOAT32)

#define MAX_ROI_POOL(version, types)                                                                                   \
    ROW("MaxRoiPool", .since = (version),                                                                              \
        .summary = "`[N, C, H, W]` and regions `[R, 5]` give `[R, C, *pooled_shape]`",                                 \
        INPUTS({"X", types, PORT_SAME | PORT_ANY_RANK}, {"rois", types, PORT_SAME | PORT_ANY_RANK}),                   \
        ATTRS({"pooled_shape", ATTR_INTS, .required = true}, {"spatial_scale", ATTR_REAL, DEFAULT(1)}),                \
        .infer = infer_max_roi_pool, .memory = FIRST_GRADIENT | KEEPS_POSITIONS | AUTOCAST_FLOAT32)

static const struct op_def rows[] = {
    ROI_ALIGN(10, TYPES_IEEE),
    ROI_ALIGN(22, TYPES_FLOAT),
    MAX_ROI_POOL(1, TYPES_IEEE),
    MAX_ROI_POOL(22, TYPES_FLOAT),
    GRID_SAMPLE(16, TYPES_IEEE, "bilinear", "bilinear|nearest|bicubic"),
    GRID_SAMPLE(20, TYPES_IEEE, "linear", "linear|nearest|cubic"),
    GRID_SAMPLE(22, TYPES_FLOAT, "linear", "linear|nearest|cubic"),
    {"AffineGrid", .since = 20, .summary = "For the size `[N, C, *S]`, a grid `[N, *S, spatial axes]`",
     INPUTS({"theta", TYPES_FLOAT, PORT_ANY_RANK}, {"size", TYPE(INT64), PORT_ANY_RANK}),
     ATTRS({"align_corners", ATTR_BOOL, DEFAULT(0)}), .infer = infer_affine_grid,
     .memory = FIRST_GRADIENT | SCRATCH | BACKWARD_SCRATCH},
    {"NonMaxSuppression", .since = 10, .summary = "`[selected, 3]`, where the count is a generated symbol",
     INPUTS({"boxes", TYPE(FLOAT32), PORT_ANY_RANK}, {"scores", TYPE(FLOAT32), PORT_ANY_RANK},
            {"max_output_boxes_per_class", TYPE(INT64), PORT_OPTIONAL | PORT_ANY_RANK},
            {"iou_threshold", TYPE(FLOAT32), PORT_OPTIONAL | PORT_ANY_RANK},
            {"score_threshold", TYPE(FLOAT32), PORT_OPTIONAL | PORT_ANY_RANK}),
     OUTPUTS({"selected_indices", DTYPE_INT64}), ATTRS({"center_point_box", ATTR_BOOL, DEFAULT(0)}),
     .infer = infer_non_max_suppression, .memory = NO_GRADIENT},
    {0},
};

const struct op_family onnx_sampling_family = {"Regions and grids", rows};
