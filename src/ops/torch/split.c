/* Cutting a tensor into a tuple. Python has already taken that tuple apart, so where sizes decide its length, they are
 * assumed to give as many parts as the node names. */
#include "shape/split.h"
#include "ops/torch/tensors.h"
#include "shape/contents.h"
#include "shape/reduce.h"
#include "shape/select.h"

/* False if the sizes are known to give another number of parts. */
static bool expect(struct op_call *call, const struct condition *choices, size_t count)
{
    bool possible = false;
    for (size_t i = 0; i < count; i++) {
        enum truth holds = dim_holds(call->scope, choices[i]);
        if (holds == YES)
            return true;
        possible |= holds == MAYBE;
    }
    if (possible && !dim_assume_always(call->scope, choices, count))
        op_warn_unchecked(call, "it is not known whether it makes the %z parts that the node names",
                          call->output_count);
    return possible;
}

static bool expect_count(struct op_call *call, dim count)
{
    return expect(call, &(struct condition){count, REL_EQUAL, dim_of((int64_t)call->output_count)}, 1);
}

static bool give_unknown_parts(struct op_call *call, int axis)
{
    for (size_t i = 0; i < call->output_count; i++)
        shape_replace_axis(call->rule, call->inputs[0], axis, dim_unknown(), &call->outputs[i]);
    return true;
}

static bool fail_count(struct op_call *call)
{
    return rule_fail(call->rule, FAULT_UNTRACED,
                     "the trace does not hold at these sizes: %T does not give the %z parts that the node names",
                     call->inputs[0], call->output_count) ||
           torch_leave_trace(call);
}

/* Parts of `size`, of which the last may be shorter. An empty axis gives `parts_if_empty`. */
static bool split_evenly(struct op_call *call, int axis, dim size, dim parts_if_empty)
{
    struct dim_scope *scope = call->scope;
    const struct tensor *x = call->inputs[0];
    int64_t count = (int64_t)call->output_count;
    dim whole = x->dims[axis], before_last = dim_mul_int(scope, size, count - 1);
    const struct condition has_last[] = {{before_last, REL_LESS, whole}, {whole, REL_EQUAL, dim_of(0)}};
    bool may_be_empty = dim_is(parts_if_empty, count);
    if (!count || !expect(call, &(struct condition){whole, REL_AT_MOST, dim_mul_int(scope, size, count)}, 1) ||
        !((count == 1 && may_be_empty) || expect(call, has_last, 1 + may_be_empty)))
        return fail_count(call);
    dim last = dim_sub(scope, whole, before_last);
    if (dim_at_most(scope, dim_of(0), last) == YES)
        return shape_split_chunks(call->rule, x, axis, size, last, (size_t)count, call->outputs);
    for (int64_t i = 0; i < count; i++)
        shape_replace_axis(call->rule, x, axis, i + 1 < count ? size : dim_max(scope, last, dim_of(0)),
                           &call->outputs[i]);
    return true;
}

static bool infer_split(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    const char *name = attr_find(&call->attrs, "split_sizes")  ? "split_sizes"
                       : attr_find(&call->attrs, "split_size") ? "split_size"
                                                               : "split_size_or_sections";
    struct dim_list sizes = attr_dims(&call->attrs, name);
    int axis;
    if (!attr_axis(&call->attrs, "dim", x, &axis))
        return false;
    if (attr_find(&call->attrs, name)->kind == VALUE_LIST)
        return op_make_outputs(call, sizes.count) &&
               shape_split(call->rule, x, axis, sizes.items, sizes.count, call->outputs);
    const struct condition usable[] = {{dim_of(1), REL_AT_MOST, sizes.items[0]}, {x->dims[axis], REL_EQUAL, dim_of(0)}};
    if (!dim_require_any(call->scope, usable, COUNT_OF(usable)))
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "the size of a part is %D, but must be 1 or more",
                         sizes.items[0]);
    return split_evenly(call, axis, sizes.items[0], dim_of(1));
}

static bool infer_chunk(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    int axis;
    dim chunks;
    return attr_axis(&call->attrs, "dim", x, &axis) && torch_count(call, "chunks", &chunks) &&
           split_evenly(call, axis, dim_ceil_div(call->scope, x->dims[axis], chunks), chunks);
}

static bool infer_unbind(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    int axis;
    if (!attr_axis(&call->attrs, "dim", x, &axis))
        return false;
    if (!expect_count(call, x->dims[axis]))
        return fail_count(call);
    if (x->contents != CONTENTS_NONE && call->output_count && dim_is_number(x->dims[axis]))
        return shape_unstack(call->rule, x, axis, call->output_count, call->outputs);
    shape_reduce(call->rule, x, (uint64_t)1 << axis, false, call->outputs);
    return torch_repeat_shape(call);
}

static bool split_at(struct op_call *call, int axis, struct dim_list points)
{
    if (!op_make_outputs(call, points.count + 1))
        return false;
    for (size_t i = 0; i <= points.count; i++) {
        struct slice slice = {axis, i ? points.items[i - 1] : dim_of(0),
                              i < points.count ? points.items[i] : dim_of(INT64_MAX), dim_of(1)};
        if (!shape_slice(call->rule, call->inputs[0], &slice, 1, &call->outputs[i]))
            return false;
    }
    return true;
}

/* The first parts are longer by 1 where the axis does not divide. */
static bool split_in_sections(struct op_call *call, int axis, dim sections)
{
    const struct tensor *x = call->inputs[0];
    if (!require_at_least(call->rule, sections, 1, "the number of sections"))
        return false;
    if (!expect_count(call, sections))
        return fail_count(call);
    for (size_t i = 0; i < call->output_count; i++) {
        dim size = dim_ceil_div(call->scope, dim_add_int(call->scope, x->dims[axis], -(int64_t)i), sections);
        shape_replace_axis(call->rule, x, axis, size, &call->outputs[i]);
    }
    return true;
}

static bool split_by_argument(struct op_call *call, int axis, bool must_divide)
{
    const char *name = attr_find(&call->attrs, "sections") ? "sections" : "indices";
    struct dim_list points = attr_dims(&call->attrs, name);
    if (attr_find(&call->attrs, name)->kind == VALUE_LIST)
        return split_at(call, axis, points);
    return (!must_divide || require_size_multiple(call->rule, call->inputs[0], axis, points.items[0], "(sections)")) &&
           split_in_sections(call, axis, points.items[0]);
}

static bool infer_tensor_split(struct op_call *call)
{
    const struct tensor *points = op_input(call, 1);
    int axis;
    if (!attr_axis(&call->attrs, "dim", call->inputs[0], &axis))
        return false;
    if (!points)
        return split_by_argument(call, axis, false);
    if (points->rank == 0)
        return split_in_sections(call, axis, contents_first_int(points));
    if (tensor_ints(points))
        return split_at(call, axis, (struct dim_list){points->ints, points->value_count});
    return expect_count(call, dim_add_int(call->scope, points->dims[0], 1)) ? give_unknown_parts(call, axis)
                                                                            : fail_count(call);
}

/* A row's variant is the axis. */
static bool infer_split_of_axis(struct op_call *call)
{
    return split_by_argument(call, call->inputs[0]->rank == 1 ? 0 : call->def->variant, true);
}

#define SPLITTING(name, parameters, rule, what)                                                                        \
    TORCH(name, parameters, rule, what), .outputs = torch_list_output, .memory = VIEW_SLICED
#define OF_AXIS(name, ranks, axis)                                                                                     \
    SPLITTING(name, "input:Tensor@" ranks ", sections:size; input:Tensor@" ranks ", *indices:sizes",                   \
              infer_split_of_axis, "Equal parts of axis " #axis ", or parts between indices"),                         \
        .variant = (axis)

static const struct op_def ops[] = {
    {SPLITTING(
         "split",
         "tensor:Tensor@1-, split_size_or_sections:sizes, dim:int=0; input:Tensor@1-, split_size:sizes, dim:int=0",
         infer_split, "Parts of one size, or of each size"),
     .aliases = "unsafe_split"},
    {SPLITTING("split_with_sizes", "input:Tensor@1-, split_sizes:sizes, dim:int=0", infer_split, "Parts of each size"),
     .aliases = "unsafe_split_with_sizes"},
    {SPLITTING("chunk", "input:Tensor@1-, chunks:size, dim:int=0", infer_chunk, "At most that many parts"),
     .aliases = "unsafe_chunk"},
    {SPLITTING("unbind", "input:Tensor@1-, dim:int=0", infer_unbind, "Each slice along an axis"),
     .record = torch_record_selection},
    {SPLITTING(
        "tensor_split",
        "input:Tensor@1-, tensor_indices_or_sections:Long@0-1, dim:int=0; input:Tensor@1-, sections:size, dim:int=0; "
        "input:Tensor@1-, indices:sizes, dim:int=0",
        infer_tensor_split, "That many parts, or the parts between indices")},
    {OF_AXIS("vsplit", "2-", 0)},
    {OF_AXIS("hsplit", "1-", 1)},
    {OF_AXIS("dsplit", "3-", 2)},
    {0},
};

const struct op_family torch_split_family = {"Splitting", ops};
