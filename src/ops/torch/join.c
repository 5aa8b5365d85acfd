/* Joining tensors, and grids of them. */
#include "ops/torch/tensors.h"
#include "shape/arrange.h"
#include "shape/contents.h"

/* The inputs in their common dtype, for the caller to change. NULL on a fault. */
static const struct tensor **promoted_parts(struct op_call *call)
{
    if (!call->input_count) {
        rule_record_fault(call->rule, FAULT_ARITY, "the list of tensors is empty");
        return NULL;
    }
    const struct tensor **parts = ARENA_ARRAY(call->arena, const struct tensor *, call->input_count);
    for (size_t i = 0; i < call->input_count; i++)
        call->outputs->dtype = dtype_promote(call->outputs->dtype, call->inputs[i]->dtype);
    for (size_t i = 0; i < call->input_count; i++)
        parts[i] = converted(call, call->inputs[i], call->outputs->dtype);
    return parts;
}

/* An empty vector, such as a cache that starts as torch.tensor([]), joins anything. */
static bool concatenate(struct op_call *call, const struct tensor **parts, int64_t axis)
{
    size_t count = 0;
    int rank = 0;
    for (size_t i = 0; i < call->input_count; i++)
        rank = parts[i]->rank > rank ? parts[i]->rank : rank;
    for (size_t i = 0; i < call->input_count; i++) {
        const struct tensor *part = parts[i];
        if (!require_rank_between(call->rule, part, 1, MAX_RANK))
            return rule_hint(call->rule, "stack joins tensors of rank 0");
        if (part->rank > 1 || dim_equal(call->scope, part->dims[0], dim_of(0)) == NO ||
            (rank == 1 ? !dim_is(part->dims[0], 0) : !dim_require_equal(call->scope, part->dims[0], dim_of(0))))
            parts[count++] = part;
    }
    if (count)
        return shape_concat(call->rule, parts, count, axis, call->outputs);
    return infer_same_shape(call);
}

static bool infer_cat(struct op_call *call)
{
    const struct tensor **parts = promoted_parts(call);
    return parts && concatenate(call, parts, attr_int(&call->attrs, "dim"));
}

static bool infer_stack(struct op_call *call)
{
    const struct tensor **parts = promoted_parts(call);
    return parts && shape_stack(call->rule, parts, call->input_count, attr_int(&call->attrs, "dim"), call->outputs);
}

/* A row's variant is the least rank of the parts. */
static bool infer_stack_by_rank(struct op_call *call)
{
    const struct tensor **parts = promoted_parts(call);
    int rank = call->def->variant;
    for (size_t i = 0; parts && i < call->input_count; i++)
        parts[i] = torch_as_stacked(call, parts[i], rank);
    return parts && concatenate(call, parts, rank == 1 ? parts[0]->rank > 1 : rank == 2 ? 0 : 2);
}

static bool infer_column_stack(struct op_call *call)
{
    const struct tensor **parts = promoted_parts(call);
    for (size_t i = 0; parts && i < call->input_count; i++) {
        if (parts[i]->rank > 1)
            continue;
        struct tensor *column = arena_copy(call->arena, torch_flat(call, parts[i]), sizeof *column);
        shape_append_axis(call->rule, column, dim_of(1), column);
        parts[i] = column;
    }
    return parts && concatenate(call, parts, 1);
}

static bool infer_block_diag(struct op_call *call)
{
    dim sizes[] = {dim_of(0), dim_of(0)};
    const struct tensor **parts = promoted_parts(call);
    for (size_t i = 0; parts && i < call->input_count; i++)
        for (int axis = 0; axis < 2; axis++)
            sizes[axis] = dim_add(call->scope, sizes[axis], torch_at_least(call, parts[i], 2)->dims[axis]);
    tensor_set_shape(call->arena, call->outputs, sizes, 2);
    return parts && torch_prepare_promoted(call);
}

/* An axis for each input, which is a vector or a scalar. */
static bool grid_shape(struct op_call *call, bool swaps, struct tensor *grid)
{
    if (!promoted_parts(call))
        return false;
    dim *dims = tensor_new_shape(call->arena, grid, (int64_t)call->input_count);
    for (size_t i = 0; i < call->input_count; i++) {
        if (!require_same_dtype(call->rule, call->inputs[0], call->inputs[i]))
            return false;
        dims[swaps && i < 2 ? 1 - i : i] = tensor_element_count(call->scope, call->inputs[i]);
    }
    return true;
}

static bool infer_meshgrid(struct op_call *call)
{
    bool swaps = call->input_count > 1 && text_is(attr_string(&call->attrs, "indexing"), "xy");
    if (!op_make_outputs(call, call->input_count) || !grid_shape(call, swaps, call->outputs))
        return false;
    for (size_t i = 0; i < call->input_count; i++) {
        tensor_share_shape(&call->outputs[i], call->outputs);
        contents_keep_extent(call->rule, call->inputs[i], &call->outputs[i]);
    }
    return true;
}

static bool infer_cartesian_prod(struct op_call *call)
{
    struct tensor grid = {0};
    if (!grid_shape(call, false, &grid))
        return false;
    dim sizes[] = {tensor_element_count(call->scope, &grid), dim_of(grid.rank)};
    tensor_set_shape(call->arena, call->outputs, sizes, grid.rank > 1 ? 2 : 1);
    return true;
}

static bool infer_combinations(struct op_call *call)
{
    int64_t r = attr_int(&call->attrs, "r"), step = attr_bool(&call->attrs, "with_replacement") ? 1 : -1;
    if (r < 0 || r > MAX_RANK)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "r must be from 0 to %d, not %L", MAX_RANK, r);
    /* A binomial coefficient. Where there are too few elements, one factor is 0. */
    dim count = dim_of(r > 0);
    for (int64_t i = 0; i < r; i++) {
        dim factor = dim_add_int(call->scope, call->inputs[0]->dims[0], i * step);
        count = dim_div(call->scope, dim_mul(call->scope, count, factor), dim_of(i + 1));
    }
    tensor_set_shape(call->arena, call->outputs, (dim[]){count, dim_of(r)}, r ? 2 : 1);
    return true;
}

#define STACKING(name, rank, what) TORCH(name, "tensors:Tensor[]", infer_stack_by_rank, what), .variant = (rank)

static const struct op_def ops[] = {
    {TORCH("cat", "tensors:Tensor[], dim:int=0", infer_cat, "Joined along an axis"), .aliases = "concat|concatenate",
     .memory = CHANNELS_LAST_OP | SLICES_GRADIENT},
    {TORCH("stack", "tensors:Tensor[], dim:int=0", infer_stack, "Joined along a new axis"), .memory = SLICES_GRADIENT},
    {STACKING("hstack", 1, "Joined along axis 1, or vectors end to end"), .memory = KEEPS_NOTHING},
    {STACKING("vstack", 2, "Joined as rows"), .aliases = "row_stack", .memory = KEEPS_NOTHING},
    {STACKING("dstack", 3, "Joined along axis 2"), .memory = KEEPS_NOTHING},
    {TORCH("column_stack", "tensors:Tensor[]", infer_column_stack, "Joined as columns"), .memory = KEEPS_NOTHING},
    {TORCH("block_diag", "*tensors:Tensor[]@0-2", infer_block_diag, "A matrix with these blocks on its diagonal"),
     .memory = KEEPS_NOTHING},
    {TORCH("meshgrid", "*tensors:Tensor[]@0-1, indexing:{ij|xy}=None", infer_meshgrid,
           "Each vector spread over their grid"),
     .outputs = torch_list_output, .record = torch_record_meshgrid},
    {TORCH("cartesian_prod", "*tensors:Tensor[]@1", infer_cartesian_prod,
           "A row for each choice of one element from each"),
     .memory = KEEPS_NOTHING},
    {TORCH("combinations", "input:Tensor@1, r:int=2, with_replacement:bool=False", infer_combinations,
           "A row for each choice of r elements"),
     .record = torch_record_composite},
    {0},
};

const struct op_family torch_join_family = {"Joining", ops};
