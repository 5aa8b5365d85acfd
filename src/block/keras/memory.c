#include "block/keras/memory.h"

#include "block/attention_memory.h"
#include "block/keras/keras.h"
#include "shape/reduce.h"

void keras_record_activated(struct block_call *call)
{
    block_record_activated(call, block_memory_row(call)->memory, call->x);
}

void keras_record_activation(struct block_call *call)
{
    block_record_activation(call, call->x);
}

void keras_record_relu(struct block_call *call)
{
    bool is_plain = !block_setting_number(call, "max_value", 0) && !block_setting_number(call, "negative_slope", 0) &&
                    !block_setting_number(call, "threshold", 0);
    block_record(call, is_plain ? LIKE_RELU : LIKE_GELU);
}

void keras_record_reversible_embedding(struct block_call *call)
{
    block_record(call, attr_bool(&call->written, "reverse") ? LIKE_MATMUL : KEEPS_INDICES);
}

void keras_record_separable(struct block_call *call)
{
    const struct tensor *depthwise = block_take_parameter(call);
    struct tensor middle = {0};
    shape_replace_axis(call->rule, call->made, keras_channels_last(call) ? -1 : 1,
                       tensor_dim(call->untaken.items[0], -2), &middle);
    block_record_activated(
        call, LIKE_CONVOLUTION,
        tape_make(block_tape(call), LIKE_CONVOLUTION, TENSORS(call->x, depthwise), middle.dims, middle.rank));
}

/* The kernel is `[positions, patch, filters]`, and the patches are copied out. */
void keras_record_locally_connected(struct block_call *call)
{
    const dim *kernel = call->untaken.items[0]->dims;
    block_record_activated(
        call, LIKE_MATMUL,
        tape_make(block_tape(call), KEEPS_NOTHING, TENSORS(call->x), DIMS(call->x->dims[0], kernel[0], kernel[1])));
}

static bool ends_with(struct text text, const char *end)
{
    size_t length = strlen(end);
    return text.length >= length && !memcmp(text.bytes + text.length - length, end, length);
}

/* Each cell has a kernel, a recurrent kernel `[units, gates * units]`, and maybe a bias. */
void keras_record_recurrent(struct block_call *call)
{
    const struct tensor *x = tape_dropout(block_tape(call), call->x, block_drops(call, "dropout", false));
    struct recurrent_sizes sizes = {x->rank == 3 ? x->dims[1] : dim_of(1), x->dims[0], .directions = 1};
    while (call->untaken.count) {
        const dim *recurrence = call->untaken.items[1]->dims;
        bool has_bias = call->untaken.count > 2 && ends_with(call->untaken.items[2]->name, "bias");
        sizes.state = recurrence[0];
        sizes.gates = (int)dim_div(call->scope, recurrence[1], recurrence[0]).offset;
        x = block_record_cells(call, x, &sizes, sizes.state, 2 + has_bias);
    }
    block_return_steps(call, x, call->made->rank == x->rank);
}

void keras_record_conv_lstm(struct block_call *call)
{
    const struct tensor *x = call->x, *out = call->made;
    size_t axes = (size_t)x->rank - 2;
    struct recurrent_sizes sizes = {x->dims[1],
                                    x->dims[0],
                                    dim_product(call->scope, x->dims + 2, axes),
                                    dim_product(call->scope, out->dims + out->rank - axes, axes),
                                    1,
                                    LSTM_GATES};
    x = tape_reshape(block_tape(call), x, DIMS(sizes.batch, sizes.steps, sizes.features));
    block_return_steps(call, block_record_cells(call, x, &sizes, sizes.state, call->untaken.count),
                       out->rank == call->x->rank);
}

enum { QUERY, VALUE, KEY, MASK };

static const struct tensor *key_of(const struct block_call *call)
{
    return block_input(call, block_input(call, KEY) ? KEY : VALUE);
}

/* x as `[the other axes, the attended ones, heads * size]`, by the next kernel, which is `[width, heads, size]`. */
static const struct tensor *project(struct block_call *call, const struct tensor *x, uint64_t axes, dim *heads)
{
    struct affine dense = block_take_affine(call, attr_bool(&call->options, "use_bias"));
    dim sizes[] = {dim_of(1), dim_of(1), dim_product(call->scope, dense.weight->dims + 1, 2)};
    for (int axis = 0; axis < x->rank - 1; axis++)
        sizes[axes >> axis & 1] = dim_mul(call->scope, sizes[axes >> axis & 1], x->dims[axis]);
    *heads = dense.weight->dims[1];
    return tape_make(block_tape(call), LIKE_MATMUL, TENSORS(x, dense.weight, dense.bias), sizes, 3);
}

/* Keras has a fused kernel only for attention that drops nothing. */
void keras_record_projected_attention(struct block_call *call)
{
    struct tape *tape = block_tape(call);
    struct int_list listed = attr_ints(&call->options, "attention_axes");
    uint64_t axes = listed.given ? 0 : all_axes(call->x->rank - 2) << 1;
    for (size_t i = 0; i < listed.count; i++)
        axes |= (uint64_t)1 << tensor_axis(call->x, listed.items[i]);
    dim heads, key_heads;
    struct attention_call attention = {.mask = block_input(call, MASK), .drops = block_drops(call, "dropout", false)};
    attention.is_unfused = call->outputs.count == 2 || block_setting_number(call, "dropout", 0);
    const struct tensor *query = project(call, call->x, axes, &heads), *gate = NULL, *weights;
    const struct tensor *key = project(call, key_of(call), axes, &key_heads);
    if (attr_bool(&call->options, "use_gate"))
        gate = tape_apply(tape, LIKE_RELU, TENSORS(project(call, call->x, axes, &heads)));
    const struct tensor *value = project(call, block_input(call, VALUE), axes, &key_heads);
    attention.query = tape_split_heads(tape, query, heads);
    attention.key = tape_repeat_heads(tape, tape_split_heads(tape, key, key_heads), heads);
    attention.value = tape_repeat_heads(tape, tape_split_heads(tape, value, key_heads), heads);
    const struct tensor *mixed = tape_join_heads(tape, tape_attention(tape, attention, &weights));
    if (gate)
        mixed = tape_apply(tape, LIKE_MUL, TENSORS(mixed, gate));
    tape_call(tape, LIKE_MATMUL, block_take_operands(call, TENSORS(mixed)), TENSORS(call->made));
    if (call->outputs.count == 2)
        tape_return(tape, weights, &call->made[1]);
}

/* Each query is added to each key, so there is a vector for every score. */
static const struct tensor *score_by_sums(struct block_call *call, const struct tensor *shape)
{
    struct tape *tape = block_tape(call);
    const struct tensor *sums = tape_make(tape, LIKE_ADD, TENSORS(call->x, key_of(call)),
                                          DIMS(tensor_element_count(call->scope, shape), tensor_dim(call->x, -1)));
    sums = tape_apply(tape, LIKE_RELU, TENSORS(sums));
    sums = tape_apply(tape, LIKE_MUL, block_take_operands(call, TENSORS(sums)));
    return tape_make(tape, LIKE_SUM, TENSORS(sums), shape->dims, shape->rank);
}

/* The row's `variant` says whether it is additive. */
void keras_record_plain_attention(struct block_call *call)
{
    struct tape *tape = block_tape(call);
    struct tensor shape = {0};
    shape_replace_axis(call->rule, call->made, -1, tensor_dim(key_of(call), -2), &shape);
    bool sums = call->type->variant || text_is(attr_string(&call->options, "score_mode"), "concat");
    const struct tensor *scores = sums ? score_by_sums(call, &shape)
                                       : tape_matmul(tape, call->x, tape_transpose(tape, key_of(call), -1, -2), &shape);
    if (call->untaken.count)
        scores = tape_apply(tape, LIKE_MUL, block_take_operands(call, TENSORS(scores)));
    scores = tape_dropout(tape, tape_apply(tape, LIKE_SOFTMAX, TENSORS(scores)), block_drops(call, "dropout", false));
    tape_return(tape, tape_matmul(tape, scores, block_input(call, VALUE), call->made), call->made);
    if (call->outputs.count == 2)
        tape_return(tape, scores, &call->made[1]);
}

void keras_record_dot_product_attention(struct block_call *call)
{
    struct tape *tape = block_tape(call);
    struct attention_call attention = {0};
    attention.query = tape_transpose(tape, block_input(call, 0), 1, 2);
    attention.key = tape_transpose(tape, block_input(call, 1), 1, 2);
    attention.value = tape_transpose(tape, block_input(call, 2), 1, 2);
    tape_return(tape, tape_transpose(tape, tape_attention(tape, attention, NULL), 1, 2), call->made);
}
