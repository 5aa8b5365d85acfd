/* Ops that read or write elements by index. */
#include "graph/graph.h"
#include "ops/onnx/tensor/families.h"
#include "shape/contents.h"
#include "shape/placement.h"
#include "shape/select.h"

static bool require_one_per_start(struct op_call *call, bool given, size_t count, size_t starts, const char *what)
{
    return !given || count == starts ||
           rule_fail(call->rule, FAULT_ATTRIBUTE, "there are %z starts, but %z %s", starts, count, what);
}

/* Axes of one size that are cut at one unknown end are left with one size. */
static void size_prefix(struct op_call *call, int axis, size_t end_index)
{
    if (!op_input(call, 2) || !dim_is_unknown(call->outputs->dims[axis]))
        return;
    dim end = traced_input_size(call, 2, end_index);
    if (dim_is_number(end) || end.offset != 0)
        return;
    const struct tensor sliced = *call->outputs;
    dim size = dim_generate_for(call->scope, call->inputs[0]->dims[axis], (uintptr_t)end.expr);
    shape_replace_axis(call->rule, &sliced, axis, size, call->outputs);
}

static bool slice_axes(struct op_call *call, struct argument starts, struct argument ends, struct dim_list steps,
                       struct int_list listed)
{
    const struct tensor *x = call->inputs[0];
    if (!require_one_per_start(call, true, ends.count, starts.count, "ends") ||
        !require_one_per_start(call, steps.given, steps.count, starts.count, "steps"))
        return false;
    /* Without axes, the bounds apply to the first ones. */
    struct tensor leading = *x;
    if (!listed.given && starts.count < (size_t)x->rank)
        leading.rank = (int)starts.count;
    int axes[MAX_RANK];
    if (!require_axis_each(call->rule, &leading, listed, starts.count, "starts", axes))
        return false;
    struct slice slices[MAX_RANK];
    for (size_t i = 0; i < starts.count; i++) {
        dim end = ends.items[i], step = steps.given ? steps.items[i] : dim_of(1);
        /* ONNX Runtime reads the largest integer as an open end in either direction. */
        bool is_open = dim_is(end, INT64_MAX) || dim_is(end, INT32_MAX);
        enum truth backwards = is_open ? dim_at_most(call->scope, step, dim_of(0)) : NO;
        if (backwards == YES) {
            end = dim_of(INT64_MIN);
        } else if (backwards == MAYBE && !dim_is_unknown(step)) {
            dim size = x->dims[axes[i]],
                flag = dim_indicator(call->scope, (struct condition){step, REL_LESS, dim_of(0)});
            end = dim_select(call->scope, flag, dim_sub(call->scope, dim_of(-1), size), size);
        }
        slices[i] = (struct slice){axes[i], starts.items[i], end, step, .starts_inside = true};
    }
    if (!shape_slice(call->rule, x, slices, starts.count, call->outputs))
        return false;
    for (size_t i = 0; i < starts.count; i++)
        if (dim_is_unknown(slices[i].end) && dim_is(slices[i].start, 0) && dim_is(slices[i].step, 1))
            size_prefix(call, axes[i], i);
    return true;
}

static bool infer_slice(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    if (!require_rank_between(call->rule, x, 1, MAX_RANK))
        return false;
    for (size_t i = 1; i < call->input_count; i++)
        if (!require_vector(call, i))
            return false;
    struct argument starts = op_argument(call, 1, "starts"), ends = op_argument(call, 2, "ends");
    struct argument axes = op_argument(call, 3, "axes");
    const int64_t *numbers = argument_numbers(call, &axes);
    struct dim_list steps;
    if (!starts.items || !ends.items || (axes.given && !numbers) || !op_input_dims(call, 4, &steps))
        return output_of_rank(call, x->rank);
    return slice_axes(call, starts, ends, steps, (struct int_list){numbers, axes.count, axes.given});
}

/* A joined vector may be too long to list, and still start with a part that is listed. */
static void gather_from_first_part(struct op_call *call)
{
    const struct node *concat = slot_producer(call, call->node->inputs[0].slot);
    const struct tensor *part = concat && text_is(concat->op, "Concat") ? slot_value(call, concat->inputs->slot) : NULL;
    dim index = contents_first_int(call->inputs[1]);
    if (part && contents_listed(part) && dim_is_number(index) && index.offset >= 0 && index.offset < part->value_count)
        contents_pick(call->rule, part, (const flat_place[]){(flat_place)index.offset}, 1, call->outputs);
}

static bool infer_gather(struct op_call *call)
{
    const struct tensor *x = call->inputs[0], *indices = call->inputs[1];
    if (!shape_gather(call->rule, x, indices, attr_int(&call->attrs, "axis"), call->outputs))
        return false;
    if (x->rank == 1 && indices->value_count == 1 && call->outputs->contents == CONTENTS_NONE)
        gather_from_first_part(call);
    return true;
}

/* Exporters write x[i, j] by joining a column of indices per axis, and only the columns know their extremes. */
static bool require_columns_fit(struct op_call *call, int first_axis)
{
    const struct node *concat = slot_producer(call, call->node->inputs[1].slot);
    if (!concat || !text_is(concat->op, "Concat") || !dim_is(tensor_dim(call->inputs[1], -1), concat->input_count))
        return true;
    for (uint32_t i = 0; i < concat->input_count; i++) {
        const struct tensor *column = slot_value(call, concat->inputs[i].slot);
        if (!column || column->rank < 1 || !dim_is(tensor_dim(column, -1), 1))
            return true;
        if (!require_indices_fit(call->rule, call->inputs[0], first_axis + (int)i, column))
            return false;
    }
    return true;
}

/* The runtime deals the rows of indices out evenly among the batches, however their axes are laid out. */
static struct condition deals_evenly(struct op_call *call, int batch)
{
    struct dim_scope *scope = call->scope;
    const struct tensor *x = call->inputs[0], *indices = call->inputs[1];
    dim rows = dim_product(scope, indices->dims, (size_t)indices->rank - 1);
    dim batches = dim_max(scope, dim_product(scope, x->dims, (size_t)batch), dim_of(1));
    return (struct condition){dim_mod(scope, rows, batches), REL_EQUAL, dim_of(0)};
}

/* After a fault: whether the runtime gets by without reading past x. It also takes rows of no index, and any index
 * into slices that are empty. */
static bool gather_nd_regardless(struct op_call *call, int batch)
{
    struct rule *rule = call->rule;
    const struct tensor *x = call->inputs[0], *indices = call->inputs[1];
    int64_t width;
    if (!dim_known(call->scope, tensor_dim(indices, -1), &width) || width > x->rank - batch ||
        dim_holds(call->scope, deals_evenly(call, batch)) != YES)
        return false;
    struct tensor result = {.name = call->outputs->name};
    dim *dims = tensor_new_shape(call->arena, &result, indices->rank - 1 + x->rank - batch - width);
    for (int axis = 0; axis < result.rank; axis++)
        dims[axis] = axis < indices->rank - 1 ? indices->dims[axis] : tensor_dim(x, axis - result.rank);
    struct fault fault = rule->fault;
    bool runs = tensor_is_empty(call->scope, &result) ||
                (!tensor_is_empty(call->scope, x) && require_index_rows_fit(rule, x, batch, (int)width, indices));
    rule->fault = fault;
    tensor_share_shape(call->outputs, &result);
    return runs && tolerate_fault(call);
}

static bool gather_nd(struct op_call *call)
{
    const struct tensor *x = call->inputs[0], *indices = call->inputs[1];
    int64_t batch_dims = attr_int(&call->attrs, "batch_dims");
    bool has_batch = batch_dims >= 0 && batch_dims < x->rank && batch_dims < indices->rank;
    struct dim_mark mark = dim_mark(call->scope);
    for (int axis = 0; has_batch && axis < batch_dims; axis++) {
        const struct condition same = {x->dims[axis], REL_EQUAL, indices->dims[axis]};
        if (dim_holds(call->scope, same) == MAYBE)
            dim_assume_any(call->scope,
                           (struct condition[]){same, condition_negated(deals_evenly(call, (int)batch_dims))}, 2);
    }
    if (shape_gather_nd(call->rule, x, indices, batch_dims, call->outputs))
        return require_columns_fit(call, (int)batch_dims);
    dim_rollback(call->scope, mark);
    return has_batch && gather_nd_regardless(call, (int)batch_dims);
}

/* The runtime checks no index if the slices are empty, so what the indices need holds only where they are not. */
static bool infer_gather_nd(struct op_call *call)
{
    struct dim_scope *scope = call->scope;
    const struct tensor *x = call->inputs[0], *indices = call->inputs[1];
    int64_t batch_dims = attr_int(&call->attrs, "batch_dims"), width;
    if (x->rank < 1 || indices->rank < 1 || batch_dims < 0 || batch_dims >= x->rank ||
        !dim_known(scope, tensor_dim(indices, -1), &width) || width < 1 || width >= x->rank - batch_dims)
        return gather_nd(call);
    dim slice = dim_product(scope, x->dims + batch_dims + width, (size_t)(x->rank - batch_dims - width));
    const struct condition filled = {dim_of(1), REL_AT_MOST, slice};
    struct dim_mark mark = dim_mark(scope);
    if (dim_holds(scope, filled) != MAYBE || !dim_require(scope, filled))
        return gather_nd(call);
    if (gather_nd(call))
        return dim_end_branch(scope, mark, filled) ||
               rule_fail(call->rule, FAULT_UNSATISFIABLE, "no sizes let the indices fit %T", x);
    dim_rollback(scope, mark);
    if (!dim_require(scope, condition_negated(filled)))
        return false;
    rule_clear_fault(call->rule);
    return gather_nd(call);
}

static bool infer_gather_elements(struct op_call *call)
{
    int axis;
    if (!require_element_indices(call->rule, call->inputs[0], call->inputs[1], attr_int(&call->attrs, "axis"), &axis))
        return false;
    if (call->inputs[0]->rank == 1)
        return infer_gather(call);
    tensor_share_shape(call->outputs, call->inputs[1]);
    contents_gather_elements(call->rule, call->inputs[0], call->inputs[1], axis, call->outputs);
    return true;
}

/* Gives the result its shape, and tells whether updates replace elements, as in an exporter's `shape[i] = size`. */
static bool start_scatter(struct op_call *call)
{
    tensor_share_shape(call->outputs, call->inputs[0]);
    tolerate_choice(call, "reduction", NULL);
    return !attr_find(&call->attrs, "reduction") || attr_choice(&call->attrs, "reduction") == 0;
}

static bool infer_scatter_elements(struct op_call *call)
{
    const struct tensor *data = call->inputs[0], *indices = call->inputs[1], *updates = call->inputs[2];
    int axis;
    if (!require_element_indices(call->rule, data, indices, attr_int(&call->attrs, "axis"), &axis) ||
        !require_same_shape(call->rule, indices, updates))
        return false;
    if (start_scatter(call))
        contents_scatter_elements(call->rule, data, indices, updates, axis, call->outputs);
    return true;
}

static bool infer_scatter_nd(struct op_call *call)
{
    const struct tensor *data = call->inputs[0], *indices = call->inputs[1], *updates = call->inputs[2];
    if (!require_row_updates(call->rule, data, indices, updates))
        return false;
    if (start_scatter(call))
        contents_scatter_rows(call->rule, data, indices, updates, call->outputs);
    return true;
}

static bool infer_tensor_scatter(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *cache = call->inputs[0], *update = call->inputs[1], *starts = op_input(call, 2);
    int axis;
    if (!attr_axis(&call->attrs, "axis", cache, &axis) || !require_same_rank(rule, cache, update) ||
        !require_shape(rule, starts, DIMS(cache->dims[0])))
        return false;
    if (axis == 0)
        return rule_fail(rule, FAULT_ATTRIBUTE, "axis is the first of %T, which is the batch", cache);
    for (int i = 0; i < update->rank; i++)
        if (i == axis ? !require_size_at_least(rule, cache, i, update->dims[i], "to hold the update")
                      : !require_same_size(rule, cache, i, update, i))
            return false;
    struct extent extent;
    bool linear = attr_choice(&call->attrs, "mode") == 0;
    if (linear && starts && update->rank != RANK_UNKNOWN && contents_extent(call->rule, starts, &extent) &&
        !require_size_at_least(rule, cache, axis, dim_add(call->scope, extent.greatest, update->dims[axis]),
                               "to hold the update at its write index"))
        return false;
    return infer_same_shape(call);
}

static const char slice_summary[] = "Each listed axis keeps start:end:step, with its bounds clamped.";
static const char scatter_summary[] = "The shape of data. Indices and updates share a shape of that rank.";
static const char scatter_nd_summary[] = "The shape of data. The updates have the shape that GatherND would give.";

#define AXIS ROW("axis", ATTR_INT, DEFAULT(0))
#define REDUCTION(modes)                                                                                               \
    ROW("reduction", ATTR_STRING, DEFAULT_WORD("none"), .since = 16, .choices = (modes), .lenient = true)
#define BOUNDS(name, flags) ROW(name, TYPES_INDEX, PORT_SAME | PORT_ANY_RANK | (flags))
#define SCATTER_INPUTS(index_types)                                                                                    \
    INPUTS({"data", 0, PORT_SAME}, {"indices", index_types, PORT_ANY_RANK}, {"updates", 0, PORT_SAME | PORT_ANY_RANK})

static const struct op_def index_ops[] = {
    {"Slice", .since = 1, .summary = slice_summary, INPUTS({"data"}),
     ATTRS({"starts", ATTR_DIMS, .required = true}, {"ends", ATTR_DIMS, .required = true},
           {"axes", ATTR_INTS, .otherwise = "the first ones"}),
     .infer = infer_slice, .memory = VIEW_SLICED},
    {"Slice", .since = 10, .summary = slice_summary,
     INPUTS({"data"}, BOUNDS("starts", 0), BOUNDS("ends", 0), BOUNDS("axes", PORT_OPTIONAL),
            BOUNDS("steps", PORT_OPTIONAL)),
     .infer = infer_slice, .memory = VIEW_SLICED},
    {"DynamicSlice", .since = 1, .summary = "The experimental form of opset 10's `Slice`, which ONNX Runtime runs.",
     INPUTS({"data"}, BOUNDS("starts", 0), BOUNDS("ends", 0), BOUNDS("axes", PORT_OPTIONAL)), .infer = infer_slice,
     .memory = VIEW_SLICED},
    {"Gather", .since = 1, .summary = "The shape of data, with that of indices in place of `axis`.",
     INPUTS({"data"}, {"indices", TYPES_INDEX}), ATTRS(AXIS), .infer = infer_gather, .record = record_gather},
    {"GatherElements", .since = 11, .summary = "The shape of indices, which have the rank of data.",
     INPUTS({"data", 0, PORT_ANY_RANK}, {"indices", TYPES_INDEX}), ATTRS(AXIS), .infer = infer_gather_elements,
     .memory = LIKE_GATHER | KEEPS_INPUT},
    {"GatherND", .since = 11, .summary = "For indices [..., k]: `...`, then the sizes of data from batch_dims + k on.",
     INPUTS({"data"}, {"indices", TYPE(INT64)}), ATTRS({"batch_dims", ATTR_INT, DEFAULT(0), .since = 12}),
     .infer = infer_gather_nd, .memory = LIKE_GATHER},
    {"Scatter", .since = 9, .removed = 11, .summary = scatter_summary, SCATTER_INPUTS(TYPES_INDEX), ATTRS(AXIS),
     .infer = infer_scatter_elements, .record = record_scatter},
    {"ScatterElements", .since = 11, .summary = scatter_summary, SCATTER_INPUTS(TYPES_INDEX),
     ATTRS(AXIS, REDUCTION("none|add|mul")), .infer = infer_scatter_elements, .record = record_scatter},
    {"ScatterElements", .since = 18, .summary = scatter_summary, SCATTER_INPUTS(TYPES_INDEX),
     ATTRS(AXIS, REDUCTION("none|add|mul|max|min")), .infer = infer_scatter_elements, .record = record_scatter},
    {"ScatterND", .since = 11, .summary = scatter_nd_summary, SCATTER_INPUTS(TYPE(INT64)),
     ATTRS(REDUCTION("none|add|mul")), .infer = infer_scatter_nd, .record = record_scatter},
    {"ScatterND", .since = 18, .summary = scatter_nd_summary, SCATTER_INPUTS(TYPE(INT64)),
     ATTRS(REDUCTION("none|add|mul|max|min")), .infer = infer_scatter_nd, .record = record_scatter},
    {"TensorScatter", .since = 24, .summary = "The shape of the cache. The update may be shorter at `axis`.",
     INPUTS({"past_cache", 0, PORT_SAME}, {"update", 0, PORT_SAME | PORT_ANY_RANK}, OPTIONAL_INT64S("write_indices")),
     ATTRS({"axis", ATTR_INT, DEFAULT(-2)},
           {"mode", ATTR_STRING, DEFAULT_WORD("linear"), .choices = "linear|circular"}),
     .infer = infer_tensor_scatter, .memory = KEEPS_INDICES},
    {0},
};

const struct op_family onnx_index_family = {"Slicing, gathering and scattering", index_ops};
