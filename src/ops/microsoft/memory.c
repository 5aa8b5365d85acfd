#include "ops/microsoft/memory.h"

/* Whichever activation it is, it keeps no more than its input. */
static void return_activated(struct op_call *call, const struct tensor *x)
{
    struct text name = attr_string(&call->attrs, "activation");
    if (name.length)
        x = tape_apply(op_tape(call), choice_index("Relu|Tanh|Sigmoid", name) < 0 ? LIKE_GELU : LIKE_RELU, TENSORS(x));
    tape_return(op_tape(call), x, call->outputs);
}

void record_fused_activation(struct op_call *call)
{
    const struct tensor *out = call->outputs;
    return_activated(call, tape_make(op_tape(call), call->def->memory,
                                     (struct tensor_list){call->inputs, call->input_count}, out->dims, out->rank));
}

void record_fused_matmul(struct op_call *call)
{
    const struct attrs *attrs = &call->attrs;
    if (attr_bool(attrs, "transBatchA") || attr_bool(attrs, "transBatchB"))
        record_fused_activation(call);
    else
        return_activated(call, op_record_product(call, attr_bool(attrs, "transA"), attr_bool(attrs, "transB")));
}

/* Only the input gets a gradient, for which the weights are unpacked again. */
void record_unpacking_matmul(struct op_call *call)
{
    op_record(call, FIRST_GRADIENT);
    tape_add_inner(op_tape(call), (struct inner_counts){0, 1, 1},
                   dim_mul(call->scope, tensor_dim(call->inputs[0], -1), tensor_dim(call->outputs, -1)));
}

void record_dynamic_matmul(struct op_call *call)
{
    record_inference_only(call);
    tape_scratch(op_tape(call), tensor_element_count(call->scope, call->inputs[0]), DTYPE_UINT8);
    tape_scratch(op_tape(call), tensor_element_count(call->scope, call->outputs), DTYPE_INT32);
}

void record_after_bias(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    if (op_input(call, 1))
        x = tape_apply(op_tape(call), LIKE_ADD, (struct tensor_list){call->inputs, call->input_count});
    op_record_on(call, call->def->memory, TENSORS(x));
}

/* The other outputs are small, but for `sum_index`, which is the sum itself. */
static void normalize_sum(struct op_call *call, const struct tensor *sum, size_t scale_index, bool has_shift,
                          size_t sum_index)
{
    struct tape *tape = op_tape(call);
    const struct tensor *shift = has_shift ? op_input(call, scale_index + 1) : NULL;
    tape_return(tape, tape_layer_norm(tape, sum, call->inputs[scale_index], shift, 1), call->outputs);
    for (size_t i = 1; i < call->output_count; i++) {
        if (i == sum_index && op_named_output(call, i))
            tape_return(tape, sum, &call->outputs[i]);
        else if (op_named_output(call, i))
            tape_call(tape, NO_GRADIENT, TENSORS(sum), TENSORS(&call->outputs[i]));
    }
}

void record_skip_layer_norm(struct op_call *call)
{
    bool has_shift = !strcmp(call->def->name, "SkipLayerNormalization");
    const struct tensor *bias = op_input(call, has_shift ? 4 : 3);
    normalize_sum(call, tape_apply(op_tape(call), LIKE_ADD, TENSORS(call->inputs[0], call->inputs[1], bias)), 2,
                  has_shift, 3);
}

void record_embed_layer_norm(struct op_call *call)
{
    static const struct {
        size_t table, ids;
    } lookups[] = {{2, 0}, {3, 8}, {4, 1}};
    struct tape *tape = op_tape(call);
    const struct tensor *sum = NULL, *out = call->outputs;
    for (size_t i = 0; i < COUNT_OF(lookups) && op_input(call, lookups[i].table); i++) {
        const struct tensor *rows =
            tape_make(tape, LIKE_GATHER, TENSORS(call->inputs[lookups[i].table], op_input(call, lookups[i].ids)),
                      out->dims, out->rank);
        sum = sum ? tape_apply(tape, LIKE_ADD, TENSORS(sum, rows)) : rows;
    }
    normalize_sum(call, sum, 5, true, 2);
}

/* Some of the columns of `[batch, length, width]`, as heads of this size. */
static const struct tensor *heads_among(struct tape *tape, const struct tensor *packed, dim heads, dim size)
{
    dim width = dim_mul(tape_rule(tape)->scope, heads, size);
    return tape_split_heads(
        tape, tape_make(tape, VIEW_SLICED, TENSORS(packed), DIMS(packed->dims[0], packed->dims[1], width)), heads);
}

/* Its one cache is `[2, batch, heads, length, size]`. The values' heads stand for the others in size. */
void record_self_attention(struct op_call *call)
{
    struct tape *tape = op_tape(call);
    const struct tensor *x = call->inputs[0], *present = op_named_output(call, 1), *past = op_input(call, 4);
    const struct tensor *packed = tape_make(tape, LIKE_MATMUL, TENSORS(x, call->inputs[1], op_input(call, 2)),
                                            DIMS(x->dims[0], x->dims[1], call->inputs[1]->dims[1]));
    dim heads = dim_of(attr_int(&call->attrs, "num_heads")), size = dim_div(call->scope, call->outputs->dims[2], heads);
    struct attention_call attention = {heads_among(tape, packed, heads, size), .mask = op_input(call, 5)};
    attention.mask = attention.mask ? attention.mask : op_input(call, 3);
    attention.key = heads_among(tape, packed, heads, size);
    attention.value = heads_among(tape, packed, heads, size);
    if (present) {
        tape_call(tape, KEEPS_NOTHING, TENSORS(attention.key, attention.value, past), TENSORS(present));
        attention.key = tape_view(tape, VIEW_SLICED, present, present->dims + 1, (const int[]){1, 2, 3, 4}, 4);
        attention.value = attention.key;
    }
    op_record_attention(call, attention, SIZE_MAX);
}

/* The forms that pack several of the three into one tensor are not followed. */
void record_fused_multi_head(struct op_call *call)
{
    const struct tensor *parts[] = {call->inputs[0], op_input(call, 1), op_input(call, 2)}, *bias = op_input(call, 3);
    if (!parts[1] || !parts[2] || parts[0]->rank != 3 || parts[1]->rank > 4)
        return;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (bias)
            parts[i] = tape_apply(op_tape(call), LIKE_ADD, TENSORS(parts[i], bias));
        parts[i] = op_record_heads(call, parts[i], "num_heads");
    }
    struct attention_call attention = {parts[0], .mask = op_input(call, op_input(call, 5) ? 5 : 4)};
    attention.key = op_record_cache(call, op_input(call, 6), parts[1], 1);
    attention.value = op_record_cache(call, op_input(call, 7), parts[2], 2);
    op_record_attention(call, attention, 3);
}

void record_group_query(struct op_call *call)
{
    struct tape *tape = op_tape(call);
    dim heads = dim_of(attr_int(&call->attrs, "num_heads")), key_heads = dim_of(attr_int(&call->attrs, "kv_num_heads"));
    dim size = dim_div(call->scope, call->outputs->dims[2], heads);
    const struct tensor *parts[3];
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const struct tensor *own = i ? op_input(call, i) : NULL; /* or else the query has all three */
        parts[i] = heads_among(tape, own ? own : call->inputs[0], i ? key_heads : heads, size);
        if (i < 2 && attr_bool(&call->attrs, "do_rotary"))
            parts[i] = tape_apply(tape, LIKE_ROTATION, TENSORS(parts[i]));
    }
    struct attention_call attention = {parts[0], .mask = op_input(call, 10)};
    attention.key = op_record_cache(call, op_input(call, 3), parts[1], 1);
    attention.value = op_record_cache(call, op_input(call, 4), parts[2], 2);
    op_record_attention(call, attention, 3);
}
