#include "block/layer_memory.h"

void record_linear(struct block_call *call)
{
    block_record_activation(call, block_record_dense(call, call->x, attr_bool(&call->options, "bias")));
}

/* PyTorch's kernels pad only with zeros, and alike on both sides. For any other padding, the input is copied first. */
static const struct tensor *padded_input(struct block_call *call)
{
    struct image_layout layout = block_layout(call);
    struct dim_scope *scope = call->scope;
    const struct tensor *x = call->x;
    dim kernel[MAX_SPATIAL_RANK], stride[MAX_SPATIAL_RANK], dilation[MAX_SPATIAL_RANK], dims[MAX_RANK];
    bool is_same = text_is(block_setting_word(call, "padding", ""), "same");
    struct text mode = block_setting_word(call, "padding_mode", "zeros");
    bool copies = !text_is(mode, "zeros") || text_is(block_setting_word(call, "padding", ""), "causal");
    for (int i = 0; i < layout.spatial.rank; i++)
        stride[i] = dilation[i] = dim_of(1);
    if (!(copies || is_same) || !attr_per_axis(&layout.spatial, "kernel", 1, kernel) ||
        !attr_per_axis(&layout.spatial, "stride", 1, stride) ||
        !attr_per_axis(&layout.spatial, "dilation", 1, dilation))
        return x;
    memcpy(dims, x->dims, (size_t)x->rank * sizeof *dims);
    for (int i = 0, axis = layout.first_spatial_axis; i < layout.spatial.rank; i++, axis++) {
        dim reach = dim_mul(scope, dilation[i], dim_add_int(scope, kernel[i], -1));
        copies |= !dim_is(reach, 0) && !(dim_is(stride[i], 1) && dim_is(dim_mod(scope, reach, dim_of(2)), 0));
        dim starts = dim_mul(scope, stride[i], dim_add_int(scope, call->made->dims[axis], -1));
        dims[axis] = dim_add_int(scope, dim_add(scope, starts, reach), 1);
    }
    memory_use use = choice_index("reflect|replicate", mode) < 0 ? KEEPS_NOTHING : KEEPS_INPUT;
    return copies ? tape_make(block_tape(call), use, TENSORS(x), dims, x->rank) : x;
}

/* The row's `variant` says whether it is transposed. */
void record_convolution(struct block_call *call)
{
    block_record_activated(call, LIKE_CONVOLUTION, call->type->variant ? call->x : padded_input(call));
}

void record_max_pool(struct block_call *call)
{
    block_record(call, call->outputs.count > 1 ? LIKE_AVG_POOL | KEEPS_INDICES : LIKE_MAX_POOL);
}

void record_lp_pool(struct block_call *call)
{
    tape_lp_pool(block_tape(call), call->x, call->made);
}

void record_adaptive_average(struct block_call *call)
{
    struct image_layout layout = block_layout(call);
    dim places = dim_product(call->scope, call->made->dims + layout.first_spatial_axis, (size_t)layout.spatial.rank);
    block_record(call, dim_is(places, 1) ? LIKE_MEAN : LIKE_AVG_POOL);
}

/* In place, its gradient is worked out from its result. */
void record_leaky(struct block_call *call)
{
    block_record(call, block_setting_number(call, "inplace", 0) ? LIKE_RELU : LIKE_GELU);
}

static bool passes_input_on(struct block_call *call)
{
    bool passes = !block_drops(call, "rate|p|drop_rate|dropout|dropout_probability", true);
    if (passes)
        tape_return(block_tape(call), call->x, call->made);
    return passes;
}

void record_dropout(struct block_call *call)
{
    /* In place, PyTorch multiplies by a mask of floats. */
    if (!passes_input_on(call))
        block_record(call, ELEMENTWISE_OP | (block_setting_number(call, "inplace", 0) ? KEEPS_COPY : KEEPS_MASK));
}

void record_channel_dropout(struct block_call *call)
{
    const struct tensor *x = call->x;
    if (passes_input_on(call))
        return;
    block_record(call, LIKE_NEG);
    if (x->rank > 1)
        tape_keep_new(block_tape(call), dim_mul(call->scope, x->dims[0], x->dims[block_layout(call).channel_axis]),
                      DTYPE_UNKNOWN);
}

void record_in_training(struct block_call *call)
{
    if (!passes_input_on(call) && block_memory_row(call)->memory)
        block_record(call, block_memory_row(call)->memory);
}

void block_record_norm(struct block_call *call, memory_use use, dim groups)
{
    block_record(call, use | KEEPS_INPUTS);
    tape_keep_new(block_tape(call), dim_mul_int(call->scope, groups, 2), DTYPE_FLOAT32);
}

void record_batch_norm(struct block_call *call)
{
    const struct tensor *x = call->x;
    block_record_norm(call, LIKE_BATCH_NORM,
                      call->untaken.count ? tensor_element_count(call->scope, call->untaken.items[0])
                                          : x->dims[x->rank > 1]);
}

void record_instance_norm(struct block_call *call)
{
    struct image_layout layout = block_layout(call);
    dim channels = call->x->dims[layout.channel_axis];
    block_record_norm(call, DTYPE_OF_FIRST,
                      layout.unbatched ? channels : dim_mul(call->scope, call->x->dims[0], channels));
}

/* Keras writes -1 for a group for each channel. */
void record_group_norm(struct block_call *call)
{
    dim groups = block_count(call, "groups");
    if (dim_is(groups, -1))
        groups = tensor_dim(call->x, (int)attr_int(&call->options, "axis"));
    block_record_norm(call, AUTOCAST_FLOAT32, dim_mul(call->scope, call->x->dims[0], groups));
}

void record_permute(struct block_call *call)
{
    struct int_list order = attr_ints(&call->options, "axes");
    int axes[MAX_RANK], rank = call->x->rank;
    for (int axis = 0; axis < rank; axis++)
        axes[axis] = tensor_axis(call->x, order.items[axis]);
    struct tape *tape = block_tape(call);
    tape_return(tape, tape_view(tape, VIEW_PERMUTED, call->x, call->made->dims, axes, rank), call->made);
}

void record_pad(struct block_call *call)
{
    bool reads_input = choice_index("reflect|replicate", attr_string(&call->options, "mode")) >= 0;
    block_record(call, reads_input ? KEEPS_INPUT : KEEPS_NOTHING);
}

void record_pairwise(struct block_call *call)
{
    tape_fold(block_tape(call), block_memory_row(call)->memory, call->inputs, call->made);
}

void record_cross_entropy(struct block_call *call)
{
    struct tape *tape = block_tape(call);
    tape_return(tape, tape_cross_entropy(tape, call->x, block_input(call, 1), call->made), call->made);
}

const struct tensor *block_record_cells(struct block_call *call, const struct tensor *x,
                                        const struct recurrent_sizes *sizes, dim width, size_t parameter_count)
{
    size_t count = call->inputs.count + parameter_count;
    const struct tensor **operands = ARENA_ARRAY(call->arena, const struct tensor *, count);
    for (size_t i = 0; i < count; i++)
        operands[i] = !i ? x : i < call->inputs.count ? call->inputs.items[i] : block_take_parameter(call);
    return tape_recurrent(block_tape(call), (struct tensor_list){operands, count}, sizes, width);
}

void block_return_steps(struct block_call *call, const struct tensor *sequence, bool is_whole)
{
    for (size_t i = 0; i < call->outputs.count; i++)
        tape_return_steps(block_tape(call), sequence, &call->made[i], is_whole && !i);
}
