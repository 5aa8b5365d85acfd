/* Ops that move, join or repeat elements. */
#include "shape/arrange.h"
#include "ops/onnx/tensor/families.h"
#include "ops/onnx/tensor/join.h"
#include "shape/contents.h"
#include "shape/placement.h"
#include "shape/real.h"
#include "shape/split.h"

static bool infer_transpose(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    struct int_list perm = attr_ints(&call->attrs, "perm");
    for (size_t i = 0; i < perm.count; i++)
        if (perm.items[i] < 0)
            return rule_fail(call->rule, FAULT_ATTRIBUTE, "perm holds %L, but its axes count from 0", perm.items[i]);
    if (x->rank == RANK_UNKNOWN)
        return perm.count == 0 || output_of_rank(call, (int64_t)perm.count);
    return shape_transpose(call->rule, x, perm.count ? perm.items : NULL, perm.count, call->outputs);
}

static bool infer_concat(struct op_call *call)
{
    return join_parts(call, call->inputs, call->input_count, attr_int(&call->attrs, "axis"));
}

/* `count` parts of `size`, but for the last. */
static bool split_into(struct op_call *call, int axis, size_t count, dim size, dim last)
{
    return op_make_outputs(call, count) &&
           shape_split_chunks(call->rule, call->inputs[0], axis, size, last, count, call->outputs);
}

static bool split_evenly(struct op_call *call, int axis)
{
    const struct tensor *x = call->inputs[0];
    dim count = dim_of((int64_t)call->output_count);
    if (call->opset >= 18)
        op_warn_nonconforming(call, "there is neither split nor num_outputs; ONNX Runtime makes %D equal parts", count);
    if (!require_size_multiple(call->rule, x, axis, count, "(the number of outputs)"))
        return false;
    dim size = dim_div(call->scope, x->dims[axis], count);
    return split_into(call, axis, call->output_count, size, size);
}

/* The size of a part is rounded up, and the last one has what is left. */
static bool split_by_count(struct op_call *call, int axis, int64_t count)
{
    struct dim_scope *scope = call->scope;
    const struct tensor *x = call->inputs[0];
    if (op_input(call, 1))
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "give the input split or the attribute num_outputs, not both");
    if (!require_at_least(call->rule, dim_of(count), 1, "num_outputs"))
        return false;
    /* A node that names one output may just be dropping the rest. */
    if (count != (int64_t)call->output_count && call->output_count > 1) {
        op_warn_nonconforming(call, "num_outputs is %L; ONNX Runtime makes a part for each of the %z outputs", count,
                              call->output_count);
        count = (int64_t)call->output_count;
    }
    dim size = dim_ceil_div(scope, x->dims[axis], dim_of(count));
    dim last = dim_sub(scope, x->dims[axis], dim_mul_int(scope, size, count - 1));
    if (dim_require_at_most(scope, dim_of(1), last))
        return split_into(call, axis, (size_t)count, size, last);
    rule_record_fault(call->rule, FAULT_SIZE, "axis %d of %T is %D: %L parts of %D leave nothing for the last", axis, x,
                      x->dims[axis], count - 1, size);
    return rule_suspect(call->rule, x, axis);
}

static bool infer_split(struct op_call *call)
{
    int axis;
    if (!attr_axis(&call->attrs, "axis", call->inputs[0], &axis) || !require_vector(call, 1) ||
        !require_at_least(call->rule, dim_of((int64_t)call->output_count), 1, "the number of outputs"))
        return false;
    if (attr_find(&call->attrs, "num_outputs"))
        return split_by_count(call, axis, attr_int(&call->attrs, "num_outputs"));
    struct argument sizes = op_argument(call, 1, "split");
    if (sizes.given && !sizes.items)
        return split_into(call, axis, call->output_count, dim_unknown(), dim_unknown());
    if (sizes.count == 0)
        return split_evenly(call, axis);
    if (sizes.count != call->output_count)
        return rule_fail(call->rule, FAULT_ARITY, "split lists %z sizes, but the node has %z outputs", sizes.count,
                         call->output_count);
    return op_make_outputs(call, sizes.count) &&
           shape_split(call->rule, call->inputs[0], axis, sizes.items, sizes.count, call->outputs);
}

static bool infer_expand(struct op_call *call)
{
    struct dim_list sizes;
    if (call->inputs[1]->rank > 1)
        expect_vector(call, 1);
    if (!traced_input_sizes(call, 1, &sizes))
        return true;
    for (size_t i = 0; i < sizes.count; i++)
        if (!require_at_least(call->rule, sizes.items[i], 0, "a size"))
            return dim_is(sizes.items[i], -1) &&
                   (need_number(call->rule, sizes.items[i], dim_of(1)) || need_doubt(call->rule, -100) ||
                    rule_note(call->rule, "write 1, not -1, to keep the input's size"));
    struct tensor target = {call->inputs[1]->name, .id = call->inputs[1]->id};
    tensor_set_shape(call->arena, &target, sizes.items, (int64_t)sizes.count);
    if (!shape_broadcast(call->rule, (const struct tensor *const[]){call->inputs[0], &target}, 2, call->outputs))
        return false;
    contents_broadcast(call->rule, call->inputs[0], call->outputs);
    return true;
}

static bool infer_tile(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    struct dim_list repeats;
    int axes[MAX_RANK];
    if (!require_vector(call, 1))
        return false;
    if (!traced_input_sizes(call, 1, &repeats))
        return output_of_rank(call, x->rank);
    if (x->rank == RANK_UNKNOWN)
        return output_of_rank(call, (int64_t)repeats.count);
    if (!require_axis_each(call->rule, x, (struct int_list){0}, repeats.count, "repeats", axes))
        return false;
    /* The runtime checks only the product. */
    dim counts[MAX_RANK];
    for (int axis = 0; axis < x->rank; axis++) {
        counts[axis] = repeats.items[axis];
        if (dim_is(x->dims[axis], 0) && dim_less(call->scope, counts[axis], dim_of(0)) == YES)
            op_warn_nonconforming(call, "a number of repeats is %D; ONNX Runtime leaves the axis empty", counts[axis]);
        const struct condition harmless[] = {{dim_of(0), REL_AT_MOST, counts[axis]},
                                             {x->dims[axis], REL_EQUAL, dim_of(0)}};
        if (dim_require_any(call->scope, harmless, COUNT_OF(harmless)))
            counts[axis] = dim_max(call->scope, counts[axis], dim_of(0));
    }
    return shape_tile(call->rule, x, counts, call->outputs);
}

/* The first version repeats one axis, and takes its numbers as floats. */
static bool infer_tile_one_axis(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *x = call->inputs[0];
    if (!require_one_element(rule, call->inputs[1]) || !require_one_element(rule, call->inputs[2]))
        return false;
    dim tiles = real_to_size(rule, real_element(rule, call->inputs[1], 0), ROUND_TO_ZERO);
    dim axis = real_to_size(rule, real_element(rule, call->inputs[2], 0), ROUND_TO_ZERO);
    if (!dim_is_number(axis))
        return output_of_rank(call, x->rank);
    int index;
    if (!require_axis(rule, x, axis.offset, x->rank, &index))
        return false;
    dim repeats[MAX_RANK];
    for (int i = 0; i < x->rank; i++)
        repeats[i] = i == index ? tiles : dim_of(1);
    return shape_tile(rule, x, repeats, call->outputs);
}

static bool infer_depth_to_space(struct op_call *call)
{
    return require_rank(call->rule, call->inputs[0], 4) &&
           shape_depth_to_space(call->rule, call->inputs[0], attr_dim(&call->attrs, "blocksize"), false, call->outputs);
}

static bool infer_space_to_depth(struct op_call *call)
{
    return require_rank(call->rule, call->inputs[0], 4) &&
           shape_space_to_depth(call->rule, call->inputs[0], attr_dim(&call->attrs, "blocksize"), false, call->outputs);
}

static bool infer_reverse_sequence(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *x = call->inputs[0], *lengths = call->inputs[1];
    int64_t batch = attr_int(&call->attrs, "batch_axis"), time = attr_int(&call->attrs, "time_axis");
    if ((batch != 0 && batch != 1) || time != 1 - batch) {
        rule_record_fault(rule, FAULT_ATTRIBUTE, "batch_axis is %L and time_axis is %L, but one must be 0 and one 1",
                          batch, time);
        if (batch > 1 || time > 1 || batch == time)
            return false;
        /* The runtime asks only whether time comes first. */
        tolerate_fault(call);
        batch = time == 0;
        time = !batch;
    }
    if (!require_rank_between(rule, x, 2, MAX_RANK) || !require_shape(rule, lengths, DIMS(x->dims[batch])))
        return false;
    struct extent extent;
    if (contents_listed(lengths) && contents_extent(call->rule, lengths, &extent) &&
        (!require_at_least(rule, extent.least, 0, "a sequence's length") ||
         !require_size_at_least(rule, x, (int)time, extent.greatest, "(the longest sequence)")))
        return false;
    return infer_same_shape(call);
}

static bool infer_trilu(struct op_call *call)
{
    const struct tensor *x = call->inputs[0], *k = op_input(call, 1);
    if (!require_rank_between(call->rule, x, 2, MAX_RANK) || (k && !require_rank_between(call->rule, k, 0, 1)) ||
        !require_one_element(call->rule, k))
        return false;
    tensor_share_shape(call->outputs, x);
    contents_triangle(call->rule, x, k ? contents_first_int(k) : dim_of(0), attr_bool(&call->attrs, "upper"),
                      call->outputs);
    return true;
}

static const char concat_summary[] = "The sizes at `axis` add up; the others must agree.";
static const char split_summary[] = "One output for each part of `axis`: of the listed sizes, or else of equal ones.";

#define PARTS OUTPUTS({"outputs", .flags = PORT_VARIADIC})
#define SPLIT_AXIS ROW("axis", ATTR_INT, DEFAULT(0))

static const struct op_def arrange_ops[] = {
    {"Transpose", .since = 1, .summary = "Size i is the input's size perm[i].", INPUTS({"data", 0, PORT_ANY_RANK}),
     ATTRS({"perm", ATTR_INTS, .otherwise = "reversed"}), .infer = infer_transpose, .memory = VIEW_PERMUTED},
    {"Concat", .since = 1, .summary = concat_summary,
     INPUTS({"inputs", TYPES_IEEE, PORT_VARIADIC | PORT_SAME | PORT_ANY_RANK}), ATTRS({"axis", ATTR_INT, DEFAULT(1)}),
     .infer = infer_concat, .memory = LIKE_CAT},
    {"Concat", .since = 4, .summary = concat_summary, INPUTS({"inputs", 0, PORT_VARIADIC | PORT_SAME | PORT_ANY_RANK}),
     ATTRS({"axis", ATTR_INT, .required = true}), .infer = infer_concat, .memory = LIKE_CAT},
    {"Split", .since = 1, .summary = split_summary,
     INPUTS({"input", TYPES_IEEE}, {"split", 0, PORT_OPTIONAL | PORT_ANY_RANK}), PARTS,
     ATTRS(SPLIT_AXIS, {"split", ATTR_DIMS}), .infer = infer_split, .memory = VIEW_SLICED},
    {"Split", .since = 2, .summary = split_summary, INPUTS({"input"}), PARTS, ATTRS(SPLIT_AXIS, {"split", ATTR_DIMS}),
     .infer = infer_split, .memory = VIEW_SLICED},
    {"Split", .since = 13, .summary = split_summary, INPUTS({"input"}, OPTIONAL_INT64S("split")), PARTS,
     ATTRS(SPLIT_AXIS, {"num_outputs", ATTR_INT, .since = 18}), .infer = infer_split, .memory = VIEW_SLICED},
    {"Expand", .since = 8, .summary = "The input's shape and the given one, broadcast together.",
     INPUTS({"input"}, INT64S("shape")), .infer = infer_expand, .memory = VIEW_EXPANDED},
    {"Tile", .since = 1, .summary = "The size at `axis`, times `tiles`.",
     INPUTS({"input", TYPES_IEEE}, {"tiles", TYPES_OLD_NUMBER, PORT_ANY_RANK},
            {"axis", TYPES_OLD_NUMBER, PORT_ANY_RANK}),
     .infer = infer_tile_one_axis, .memory = FIRST_GRADIENT},
    {"Tile", .since = 6, .summary = "Each size, times its number of repeats.",
     INPUTS({"input", 0, PORT_ANY_RANK}, INT64S("repeats")), .infer = infer_tile, .memory = FIRST_GRADIENT},
    {"DepthToSpace", .since = 1, .summary = "[N, C // (b * b), H * b, W * b]", INPUTS({"input"}),
     ATTRS({"blocksize", ATTR_DIM, .required = true},
           {"mode", ATTR_STRING, DEFAULT_WORD("DCR"), .since = 11, .choices = "DCR|CRD"}),
     .infer = infer_depth_to_space, .memory = KEEPS_NOTHING},
    {"SpaceToDepth", .since = 1, .summary = "[N, C * b * b, H // b, W // b]", INPUTS({"input"}),
     ATTRS({"blocksize", ATTR_DIM, .required = true}), .infer = infer_space_to_depth, .memory = KEEPS_NOTHING},
    {"ReverseSequence", .since = 10, .summary = "The input's shape; there is one length for each batch item.",
     INPUTS({"input"}, INT64S("sequence_lens")),
     ATTRS({"batch_axis", ATTR_INT, DEFAULT(1)}, {"time_axis", ATTR_INT, DEFAULT(0)}), .infer = infer_reverse_sequence,
     .memory = LIKE_GATHER},
    {"Trilu", .since = 14, .summary = "The shape of the input, which has at least 2 axes.",
     INPUTS({"input"}, OPTIONAL_INT64S("k")), ATTRS({"upper", ATTR_BOOL, DEFAULT(1)}), .infer = infer_trilu,
     .memory = KEEPS_NOTHING},
    {0},
};

const struct op_family onnx_arrange_family = {"Rearranging", arrange_ops};
