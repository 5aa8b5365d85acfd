/* Dense layers and embeddings. */
#include "block/layer_memory.h"
#include "shape/product.h"

void block_dense(struct block_call *call, const struct tensor *x, dim features, dim units, bool bias,
                 struct tensor *out)
{
    block_add_weight(call, "weight", DIMS(units, features));
    if (bias)
        block_add_weight(call, "bias", DIMS(units));
    add_dense_flops(call->rule, x, units);
    if (out)
        shape_replace_axis(call->rule, x, -1, units, out);
}

static bool infer_linear(struct block_call *call)
{
    dim features;
    if (!block_declared_size(call, "in_features", call->x, -1, &features))
        return false;
    block_dense(call, call->x, features, block_count(call, "units"), attr_bool(&call->options, "bias"),
                block_new_outputs(call, 1));
    return true;
}

static bool infer_linear_collection(struct block_call *call)
{
    const struct tensor *x = call->x;
    dim weight[MAX_RANK], units = block_count(call, "units");
    int inner = x->rank - 2;
    memcpy(weight, x->dims + 1, (size_t)inner * sizeof(dim));
    if (!block_declared_size(call, "in_features", x, -1, &weight[inner]))
        return false;
    weight[inner + 1] = units;
    block_add_weight(call, "weight", weight, x->rank);
    struct tensor *out = block_new_outputs(call, 1);
    shape_replace_axis(call->rule, x, -1, units, out);
    if (attr_bool(&call->options, "bias"))
        block_add_weight(call, "bias", out->dims + 1, out->rank - 1);
    add_dense_flops(call->rule, x, units);
    return true;
}

static bool infer_multiplication(struct block_call *call)
{
    const struct tensor *x = call->x;
    dim dims[MAX_RANK + 1] = {block_count(call, "units")};
    memcpy(dims + 1, x->dims, (size_t)x->rank * sizeof(dim));
    block_return(call, dims, x->rank + 1);
    dims[1] = dim_of(1);
    block_add_weight(call, "weight", dims, x->rank + 1);
    return true;
}

/* Each id becomes an array of these sizes. */
static bool return_embedded(struct block_call *call, const dim *sizes, size_t count)
{
    const struct tensor *ids = call->x;
    struct tensor *out = block_new_outputs(call, 1);
    if (ids->rank == RANK_UNKNOWN)
        return true;
    dim *dims = shape_copy_to_rank(call->rule, ids, ids->rank + (int)count, out);
    for (size_t i = 0; i < count; i++)
        dims[ids->rank + i] = sizes[i];
    return true;
}

static bool infer_embedding(struct block_call *call)
{
    const char *rows = call->type->attrs[0].name;
    dim width = block_count(call, "embedding_size");
    block_add_weight(call, "embedding", DIMS(block_count(call, rows), width));
    return return_embedded(call, &width, 1);
}

static bool infer_constant_embedding(struct block_call *call)
{
    struct dim_list shape;
    return block_read_sizes(call, "shape", &shape) && return_embedded(call, shape.items, shape.count);
}

bool block_require_sequence_fits(struct block_call *call, const struct tensor *x, dim *most)
{
    *most = block_count(call, "max_sequence_length");
    dim length = x->dims[1];
    if (dim_require_at_most(call->scope, length, *most))
        return true;
    rule_record_fault(call->rule, FAULT_DIM, "axis 1 of %T is %D, but %O is %D", x, length, "max_sequence_length",
                      *most);
    rule_suspect(call->rule, x, 1);
    block_suspect_self(call);
    return dim_is_number(length) && need_option(call->rule, "max_sequence_length", "%D", length);
}

static bool infer_position_embedding(struct block_call *call)
{
    dim positions;
    if (!block_require_sequence_fits(call, call->x, &positions))
        return false;
    block_add_weight(call, "embedding", DIMS(positions, call->x->dims[2]));
    return block_return_same_shape(call);
}

#define DENSE_OPTIONS ATTRS(ALIASED_COUNT("units", "out_features"), BIAS_OPTION, {"in_features", ATTR_INT, AT_LEAST(1)})
#define IDS_INPUT INPUTS({"ids", TYPES_NUMBER, PORT_ANY_RANK}), .dtype = DTYPE_FLOAT32

static const struct block_type types[] = {
    {"linear", infer_linear, "A dense layer over the last axis: `[..., F]` becomes `[..., units]`",
     "`weight [units, F]`, `bias [units]`", FLOAT_INPUT(1, MAX_RANK), DENSE_OPTIONS, .multiplies = true,
     .record = record_linear},
    {"linear_collection", infer_linear_collection,
     "A separate dense layer at each position of the inner axes: `[N, *S, F]` becomes `[N, *S, units]`",
     "`weight [*S, F, units]`, `bias [*S, units]`", FLOAT_INPUT(2, MAX_RANK), DENSE_OPTIONS, .multiplies = true,
     .memory = LIKE_MATMUL | SCRATCH | BACKWARD_SCRATCH},
    {"multiplication", infer_multiplication, "Scales the input by `units` weights: `[N, *S]` becomes `[units, N, *S]`",
     "`weight [units, 1, *S]`", FLOAT_INPUT(1, MAX_RANK), ATTRS(COUNT_OPTION("units")), .memory = LIKE_MUL},
    {"embedding", infer_embedding, "Looks each id up in a table, which appends an axis of `embedding_size`",
     "`embedding [num_embeddings, embedding_size]`", IDS_INPUT,
     ATTRS(ALIASED_COUNT("num_embeddings", "input_dim|vocab_size"),
           ALIASED_COUNT("embedding_size", "embedding_dim|output_dim"), {"padding_idx", ATTR_INT, .ignored = true}),
     .memory = KEEPS_INDICES},
    {"id_embedding", infer_embedding, "`embedding` under the names of DJL's `IdEmbedding`",
     "`embedding [dictionary_size, embedding_size]`", IDS_INPUT,
     ATTRS(COUNT_OPTION("dictionary_size"), COUNT_OPTION("embedding_size")), .memory = KEEPS_INDICES},
    {"constant_embedding", infer_constant_embedding, "Gives every id the same array, which appends the axes of `shape`",
     NULL, IDS_INPUT, ATTRS({"shape", ATTR_INTS, AT_LEAST(1), .required = true}), .memory = NO_GRADIENT},
    {"position_embedding", infer_position_embedding,
     "Adds a learnt vector to each step of `[N, T, E]`, where `T` is at most `max_sequence_length`",
     "`embedding [max_sequence_length, E]`", FLOAT_INPUT(3, 3),
     ATTRS({"max_sequence_length", ATTR_INT, AT_LEAST(1), DEFAULT(512)}), .memory = LIKE_ADD},
    {0},
};

const struct block_family dense_blocks = {"Dense layers and embeddings", types};
