/* Products with a matrix of weights that is kept in a few bits, with a scale for each block. */
#include "ops/microsoft/microsoft.h"
#include "shape/product.h"

/* A `[..., depth]` by packed weights that stand for `[depth, units]`. */
static bool multiply_by_packed(struct op_call *call, dim depth, dim units, struct tensor *out)
{
    const struct tensor *a = call->inputs[0];
    if (!require_rank_between(call->rule, a, 1, MAX_RANK) ||
        !require_size(call->rule, a, -1, depth, "(the rows of the packed matrix)"))
        return false;
    shape_replace_axis(call->rule, a, -1, units, out);
    add_dense_flops(call->rule, a, units);
    return true;
}

struct blocked_weights {
    dim depth, units, bits;
    dim blocks, block_bytes; /* of one column */
};

/* The attribute `units` gives the number of columns. */
static bool read_blocked_weights(struct op_call *call, const char *units, struct blocked_weights *weights)
{
    dim block_size;
    if (!attr_count(&call->attrs, "K", &weights->depth) || !attr_count(&call->attrs, units, &weights->units) ||
        !attr_count(&call->attrs, "bits", &weights->bits) || !read_block_size(call, &block_size))
        return false;
    weights->blocks = dim_ceil_div(call->scope, weights->depth, block_size);
    weights->block_bytes = packed_bytes(call->scope, block_size, weights->bits);
    return true;
}

/* The weights are at `index`, and their scales follow. Older files keep the scales flat, so they are only counted. */
static bool check_blocks(struct op_call *call, size_t index, const struct blocked_weights *weights)
{
    return require_shape(call->rule, call->inputs[index],
                         DIMS(weights->units, weights->blocks, weights->block_bytes)) &&
           require_element_count(call->rule, call->inputs[index + 1],
                                 dim_mul(call->scope, weights->units, weights->blocks));
}

static bool infer_matmul_nbits(struct op_call *call)
{
    const struct tensor *zero_points = op_input(call, 3);
    struct blocked_weights weights;
    if (!read_blocked_weights(call, "N", &weights) ||
        !multiply_by_packed(call, weights.depth, weights.units, call->outputs) ||
        !require_shape(call->rule, op_input(call, 5), &weights.units, 1))
        return false;
    if (!knows_mode(call, "weight_prepacked", 0, 2))
        return true;
    bool packs_zeros = zero_points && zero_points->dtype == DTYPE_UINT8;
    dim zeros = packs_zeros ? packed_bytes(call->scope, weights.blocks, weights.bits) : weights.blocks;
    return check_blocks(call, 1, &weights) &&
           require_element_count(call->rule, zero_points, dim_mul(call->scope, weights.units, zeros));
}

/* After the input, its skip and the scale of its norm, each projection has weights, scales and a bias. */
static bool project(struct op_call *call, size_t projection, const char *units, struct tensor *out)
{
    size_t index = 3 + 3 * projection;
    struct blocked_weights weights;
    return read_blocked_weights(call, units, &weights) && multiply_by_packed(call, weights.depth, weights.units, out) &&
           check_blocks(call, index, &weights) &&
           require_shape(call->rule, op_input(call, index + 2), &weights.units, 1);
}

/* The output at `sum` is the input plus its skip. */
static bool check_fused_norm(struct op_call *call, size_t sum)
{
    const struct tensor *a = call->inputs[0];
    tensor_share_shape(&call->outputs[sum], a);
    return require_input_for(call, sum, 1) && require_same_shape(call->rule, a, op_input(call, 1)) &&
           require_vector_along(call->rule, op_input(call, 2), a, -1);
}

static bool infer_fused_mlp(struct op_call *call)
{
    return project(call, 0, "N", call->outputs) && project(call, 1, "N", call->outputs) && check_fused_norm(call, 1);
}

static bool infer_fused_qkv(struct op_call *call)
{
    return project(call, 0, "Nq", &call->outputs[0]) && project(call, 1, "Nkv", &call->outputs[1]) &&
           project(call, 2, "Nkv", &call->outputs[2]) && check_fused_norm(call, 3);
}

/* B is `[units, depth]`, with the row's variant of weights to an element. After the scales of its blocks come lone
 * scales, and then the bias. */
static bool multiply_by_floats(struct op_call *call, size_t bias)
{
    struct rule *rule = call->rule;
    const struct tensor *b = call->inputs[1];
    dim block_size;
    if (!attr_count(&call->attrs, "block_size", &block_size) || !take_rank(rule, &b, 2))
        return false;
    dim units = b->dims[0], depth = dim_mul_int(call->scope, b->dims[1], call->def->variant);
    return multiply_by_packed(call, depth, units, call->outputs) &&
           require_shape(rule, call->inputs[2], DIMS(units, dim_ceil_div(call->scope, depth, block_size))) &&
           require_scalar_inputs(call, 3, bias - 1) && require_shape(rule, op_input(call, bias), &units, 1);
}

static bool infer_matmul_fp4(struct op_call *call)
{
    return multiply_by_floats(call, 5);
}

static bool infer_matmul_fp8(struct op_call *call)
{
    return multiply_by_floats(call, 4);
}

static bool infer_matmul_bnb4(struct op_call *call)
{
    dim depth, units, block_size;
    if (!attr_count(&call->attrs, "K", &depth) || !attr_count(&call->attrs, "N", &units) ||
        !read_block_size(call, &block_size))
        return false;
    dim count = dim_mul(call->scope, depth, units);
    return (attr_bool(&call->attrs, "transB") ? multiply_by_packed(call, depth, units, call->outputs)
                                              : multiply_by_packed(call, units, depth, call->outputs)) &&
           require_enough_elements(call, call->inputs[1], DIMS(packed_bytes(call->scope, count, dim_of(4)))) &&
           require_enough_elements(call, call->inputs[2], DIMS(dim_ceil_div(call->scope, count, block_size)));
}

static bool infer_matmul_fpq4(struct op_call *call)
{
    const dim *shape;
    return op_input_shape(call, 2, 2, &shape) && multiply_by_packed(call, shape[0], shape[1], call->outputs);
}

#define BLOCK_ATTRS                                                                                                    \
    REQUIRED_INT("K"), REQUIRED_INT("block_size"), ROW("bits", ATTR_INT, DEFAULT(4)),                                  \
        ROW("accuracy_level", ATTR_INT, DEFAULT(0))
#define PROJECTION(name) PACKED(name "_B", PORT_ANY_RANK), FLOATS(name "_scales"), OPTIONAL_FLOATS(name "_bias")

static const struct op_def rows[] = {
    {"MatMulNBits", .since = 1, .summary = "`[..., K]` gives `[..., N]`; B is `[N, blocks, bytes of a block]`",
     INPUTS(RANKED_FLOATS("A"), PACKED("B", PORT_ANY_RANK), FLOATS("scales"),
            {"zero_points", TYPES_FLOAT | TYPE(UINT8), PORT_OPTIONAL | PORT_ANY_RANK}, OPTIONAL_INDICES("g_idx"),
            OPTIONAL_FLOATS("bias")),
     ATTRS(REQUIRED_INT("N"), BLOCK_ATTRS, {"weight_prepacked", ATTR_INT, DEFAULT(0)}), .infer = infer_matmul_nbits,
     .record = record_unpacking_matmul},
    {"MatMulNBitsMlp", .since = 1, .summary = "As `MatMulNBits`, with a gate; the sum has A's shape",
     INPUTS(RANKED_FLOATS("A"), OPTIONAL_FLOATS("skip"), OPTIONAL_FLOATS("norm_scale"), PROJECTION("gate"),
            PROJECTION("up")),
     OUTPUTS({"Y"}, OPTIONAL_OUTPUT("input_skip_bias_sum")),
     ATTRS(REQUIRED_INT("N"), BLOCK_ATTRS, {"activation", ATTR_STRING, .required = true},
           {"epsilon", ATTR_REAL, DEFAULT_REAL(1e-5)}),
     .infer = infer_fused_mlp},
    {"MatMulNBitsQkv", .since = 1,
     .summary = "`[..., K]` gives `[..., Nq]` and `[..., Nkv]` twice; the sum has A's shape",
     INPUTS(RANKED_FLOATS("A"), OPTIONAL_FLOATS("skip"), FLOATS("norm_scale"), PROJECTION("q"), PROJECTION("k"),
            PROJECTION("v")),
     OUTPUTS({"Q"}, {"K"}, {"V"}, OPTIONAL_OUTPUT("input_skip_bias_sum")),
     ATTRS(REQUIRED_INT("Nq"), REQUIRED_INT("Nkv"), BLOCK_ATTRS, {"epsilon", ATTR_REAL}), .infer = infer_fused_qkv},
    {"MatMulBlockQuantizedFp4Weight", .since = 1, .variant = 2,
     .summary = "`[..., K]` by `[N, K / 2]` gives `[..., N]`",
     INPUTS(RANKED_FLOATS("A"), PACKED("B", PORT_ANY_RANK), PACKED("weight_scale", PORT_ANY_RANK),
            SCALE("weight_scale_2"), OPTIONAL_SCALE("input_scale"), OPTIONAL_FLOATS("bias")),
     ATTRS({"block_size", ATTR_INT, DEFAULT(16)}), .infer = infer_matmul_fp4, .record = record_unpacking_matmul},
    {"MatMulBlockQuantizedFp8Weight", .since = 1, .variant = 1, .summary = "`[..., K]` by `[N, K]` gives `[..., N]`",
     INPUTS(RANKED_FLOATS("A"), {"B", TYPE(FLOAT8E4M3FN), PORT_ANY_RANK}, SCALE("b_scale"), OPTIONAL_SCALE("a_scale"),
            OPTIONAL_FLOATS("bias")),
     ATTRS({"block_size", ATTR_INT, DEFAULT(128)}), .infer = infer_matmul_fp8, .record = record_unpacking_matmul},
    {"MatMulBnb4", .since = 1, .summary = "`[..., K]` gives `[..., N]`; without transB, the other way round",
     INPUTS({"A", TYPES_FLOAT, PORT_SAME}, PACKED("B", PORT_ANY_RANK), FLOATS("absmax")),
     ATTRS(REQUIRED_INT("K"), REQUIRED_INT("N"), REQUIRED_INT("block_size"), REQUIRED_INT("quant_type"),
           {"training_mode", ATTR_BOOL, DEFAULT(0)}, {"transB", ATTR_BOOL, DEFAULT(1)}),
     .infer = infer_matmul_bnb4, .record = record_unpacking_matmul},
    {"MatMulFpQ4", .since = 1, .summary = "As `MatMul` by a matrix of the shape B_shape",
     INPUTS({"A", TYPE(FLOAT32)}, PACKED("B", PORT_ANY_RANK), {"B_shape", TYPE(INT64), PORT_ANY_RANK}),
     ATTRS({"blk_quant_type", ATTR_INT, DEFAULT(1)}), .infer = infer_matmul_fpq4, .record = record_unpacking_matmul},
    {0},
};

const struct op_family microsoft_low_bit_family = {"Products with low-bit weights", rows};
