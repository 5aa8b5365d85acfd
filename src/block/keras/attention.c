#include "block/keras/keras.h"
#include "shape/flops.h"
#include "shape/product.h"
#include "shape/reduce.h"

enum { QUERY, VALUE, KEY, MASK };

struct projections {
    dim query_heads, key_heads, key_size, value_size;
    struct dim_list output; /* the sizes that take the place of the query's last */
    uint64_t axes;          /* those that are attended over */
};

static const struct tensor *key_of(const struct block_call *call)
{
    return block_input(call, KEY) ? block_input(call, KEY) : block_input(call, VALUE);
}

static void project(struct block_call *call, const char *part, const struct tensor *x, dim heads, dim size)
{
    struct text outer = block_enter_part(call, part, -1);
    block_add_weight(call, "kernel", DIMS(tensor_dim(x, -1), heads, size));
    if (attr_bool(&call->options, "use_bias"))
        block_add_weight(call, "bias", DIMS(heads, size));
    add_dense_flops(call->rule, x, dim_mul(call->scope, heads, size));
    call->prefix = outer;
}

static void project_output(struct block_call *call, const struct projections *sizes, struct tensor *out)
{
    const struct tensor *query = call->x;
    size_t count = sizes->output.count;
    struct tensor kernel = {0}, joined = {0};
    dim *dims = shape_copy_to_rank(call->rule, query, query->rank - 1 + (int)count, out);
    dim *kernel_dims = tensor_new_shape(call->arena, &kernel, 2 + (int64_t)count);
    kernel_dims[0] = sizes->query_heads;
    kernel_dims[1] = sizes->value_size;
    for (size_t i = 0; i < count; i++)
        dims[query->rank - 1 + i] = kernel_dims[2 + i] = sizes->output.items[i];
    block_add_weight(call, "attention_output_kernel", kernel_dims, kernel.rank);
    if (attr_bool(&call->options, "use_bias"))
        block_add_weight(call, "attention_output_bias", sizes->output.items, (int)count);
    shape_replace_axis(call->rule, query, -1, dim_product(call->scope, kernel_dims, 2), &joined);
    add_dense_flops(call->rule, &joined, dim_product(call->scope, sizes->output.items, count));
}

/* [*other axes, heads, *the query's attended axes, *the key's] */
static void set_scores(struct block_call *call, const struct projections *sizes, struct tensor *scores)
{
    const struct tensor *query = call->x, *key = key_of(call);
    dim dims[2 * MAX_RANK];
    int rank = 0;
    for (int axis = 0; axis < query->rank - 1; axis++)
        if (!(sizes->axes >> axis & 1))
            dims[rank++] = query->dims[axis];
    dims[rank++] = sizes->query_heads;
    for (int side = 0; side < 2; side++)
        for (int axis = 0; axis < query->rank - 1; axis++)
            if (sizes->axes >> axis & 1)
                dims[rank++] = (side ? key : query)->dims[axis];
    tensor_set_shape(call->arena, scores, dims, rank);
    if (call->rule->counts_flops)
        rule_add_flops(call->rule, DIMS(dim_of(2), tensor_element_count(call->scope, scores),
                                        dim_add(call->scope, sizes->key_size, sizes->value_size)));
}

/* A mask of a lower rank than the scores gets axes of 1 where the heads are. */
static bool check_mask(struct block_call *call, int attended, const struct tensor *scores)
{
    if (!tensor_has_rank(block_input(call, MASK)))
        return true;
    struct tensor mask = *block_input(call, MASK);
    if (!require_rank_between(call->rule, &mask, 2 * attended, scores->rank))
        return false;
    for (; mask.rank < scores->rank; mask.id = 0)
        shape_insert_axis(call->rule, &mask, mask.rank - 2 * attended, dim_of(1), &mask);
    return require_stretches_to(call->rule, &mask, "the scores", scores->dims, scores->rank);
}

static bool attend(struct block_call *call, const struct projections *sizes)
{
    const struct tensor *query = call->x, *value = block_input(call, VALUE), *key = key_of(call);
    if (!require_same_rank(call->rule, query, value) || !require_same_rank(call->rule, value, key))
        return false;
    for (int axis = 0; axis < query->rank - 1; axis++)
        if (!require_same_size(call->rule, value, axis, key, axis) ||
            (!(sizes->axes >> axis & 1) && !require_same_size(call->rule, query, axis, value, axis)))
            return false;
    project(call, "query", query, sizes->query_heads, sizes->key_size);
    project(call, "key", key, sizes->key_heads, sizes->key_size);
    if (attr_bool(&call->options, "use_gate"))
        project(call, "gate", query, sizes->query_heads, sizes->value_size);
    project(call, "value", value, sizes->key_heads, sizes->value_size);
    bool returns_scores = attr_bool(&call->options, "return_attention_scores");
    struct tensor *outputs = block_new_outputs(call, 1 + returns_scores), hidden = {0};
    struct tensor *scores = returns_scores ? &outputs[1] : &hidden;
    project_output(call, sizes, outputs);
    set_scores(call, sizes, scores);
    return check_mask(call, __builtin_popcountll(sizes->axes), scores);
}

static bool infer_multi_head(struct block_call *call)
{
    const struct tensor *query = call->x;
    dim heads = block_count(call, "num_heads"), key_size = block_count(call, "key_dim");
    bool has_value_size = attr_find(&call->options, "value_dim");
    struct projections sizes = {heads, heads, key_size, has_value_size ? block_count(call, "value_dim") : key_size,
                                .axes = all_axes(query->rank - 2) << 1};
    struct int_list axes = attr_ints(&call->options, "attention_axes");
    if (!block_read_sizes(call, "output_shape", &sizes.output) ||
        (axes.given && !require_axes(call->rule, query, axes.items, axes.count, query->rank, &sizes.axes)))
        return false;
    if (sizes.axes >> (query->rank - 1) & 1)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "it cannot attend over the last axis of %T", query) ||
               block_blame(call, "attention_axes");
    if (!sizes.output.count)
        sizes.output = (struct dim_list){&query->dims[query->rank - 1], 1};
    return attend(call, &sizes);
}

static bool infer_grouped(struct block_call *call)
{
    dim size = block_count(call, "head_dim");
    struct projections sizes = {block_count(call, "num_query_heads"),
                                block_count(call, "num_key_value_heads"),
                                size,
                                size,
                                {&call->x->dims[2], 1},
                                .axes = 1 << 1};
    if (!dim_require_multiple(call->scope, sizes.query_heads, sizes.key_heads))
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "%D heads of keys do not divide %D of queries", sizes.key_heads,
                         sizes.query_heads) ||
               need_divisor(call->rule, sizes.key_heads, sizes.query_heads) || block_blame(call, "num_key_value_heads");
    return require_same_size(call->rule, call->x, -1, block_input(call, VALUE), -1) && attend(call, &sizes);
}

/* Attention without projections. The row's `variant` says whether it is additive. */
static bool infer_plain(struct block_call *call)
{
    bool is_additive = call->type->variant, returns_scores = attr_bool(&call->options, "return_attention_scores");
    if (attr_bool(&call->options, "use_scale"))
        block_add_weight(call, "scale", &call->x->dims[call->x->rank - 1], is_additive);
    if (!is_additive && text_is(attr_string(&call->options, "score_mode"), "concat"))
        block_add_weight(call, "concat_score_weight", NULL, 0);
    struct tensor *outputs = block_new_outputs(call, 1 + returns_scores), hidden = {.name = text_of("the scores")};
    struct tensor *scores = returns_scores ? &outputs[1] : &hidden;
    return require_same_size(call->rule, key_of(call), -2, block_input(call, VALUE), -2) &&
           shape_matmul(call->rule, call->x, key_of(call), MATMUL_TRANSPOSE_B, scores) &&
           shape_matmul(call->rule, scores, block_input(call, VALUE), 0, outputs);
}

#define OPERANDS(least, most)                                                                                          \
    ROW("query", TYPES_FLOAT, RANKS(least, most)), ROW("value", TYPES_FLOAT, RANKS(least, most)),                      \
        ROW("key", TYPES_FLOAT, PORT_OPTIONAL, RANKS(least, most))
#define MASK_INPUT ROW("attention_mask", 0, PORT_OPTIONAL | PORT_ANY_RANK)
#define CALL_OPTIONS                                                                                                   \
    FLAG("return_attention_scores", false), UNUSED("dropout", ATTR_REAL), UNUSED("use_causal_mask", ATTR_BOOL),        \
        UNUSED("seed", ATTR_INT)
#define PROJECTED_OPTIONS                                                                                              \
    BIASED_OPTIONS, FLAG("use_gate", false), CALL_OPTIONS, WEIGHT_OPTIONS("kernel"),                                   \
        UNUSED("flash_attention", ATTR_BOOL), UNUSED("sliding_window", ATTR_INT)
#define PROJECTIONS "a `kernel` and a `bias` after each of `query_`, `key_`, `value_` and `attention_output_`"

static const struct block_type types[] = {
    {"keras.MultiHeadAttention", infer_multi_head,
     "Attends from `query` to `value`; the result has the query's shape, with `output_shape` for its last axis",
     PROJECTIONS, INPUTS(OPERANDS(2, MAX_RANK), MASK_INPUT), .multiplies = true,
     LAYER(COUNT_OPTION("num_heads"), COUNT_OPTION("key_dim"),
           {"value_dim", ATTR_INT, AT_LEAST(1), .otherwise = "key_dim"}, {"output_shape", ATTR_INTS, AT_LEAST(1)},
           {"attention_axes", ATTR_INTS, .otherwise = "all but the first and the last"}, PROJECTED_OPTIONS),
     .record = keras_record_projected_attention},
    {"keras.GroupQueryAttention", infer_grouped, "Attention in which groups of query heads share a key head",
     PROJECTIONS, INPUTS(OPERANDS(3, 3), MASK_INPUT), .multiplies = true, .aliases = "GroupedQueryAttention",
     LAYER(COUNT_OPTION("head_dim"), COUNT_OPTION("num_query_heads"), COUNT_OPTION("num_key_value_heads"),
           PROJECTED_OPTIONS),
     .record = keras_record_projected_attention},
    {"keras.Attention", infer_plain, "Dot-product attention: `[N, Tq, D]` and `[N, Tv, Dv]` give `[N, Tq, Dv]`",
     "the scalars `scale` and `concat_score_weight`, if they are used", INPUTS(OPERANDS(2, MAX_RANK)),
     .multiplies = true,
     LAYER(FLAG("use_scale", false), {"score_mode", ATTR_STRING, DEFAULT_WORD("dot"), .choices = "dot|concat"},
           CALL_OPTIONS),
     .record = keras_record_plain_attention},
    {"keras.AdditiveAttention", infer_plain, "Bahdanau's attention, with the shapes of `Attention`", "`scale [D]`",
     INPUTS(OPERANDS(2, MAX_RANK)), .variant = true, .multiplies = true, LAYER(FLAG("use_scale", true), CALL_OPTIONS),
     .record = keras_record_plain_attention},
    {0},
};

const struct block_family keras_attention_blocks = {"Keras: attention", types, DIALECT_KERAS};
