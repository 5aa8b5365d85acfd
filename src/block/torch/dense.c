/* torch.nn's linear layers, embeddings and distances. */
#include "block/torch/nn.h"
#include "shape/reduce.h"

static bool infer_bilinear(struct block_call *call)
{
    const struct tensor *a = call->x, *b = block_input(call, 1);
    dim left, right, units = block_count(call, "out_features");
    if (!require_same_rank(call->rule, a, b) || !block_declared_size(call, "in1_features", a, -1, &left) ||
        !block_declared_size(call, "in2_features", b, -1, &right))
        return false;
    for (int axis = 0; axis < a->rank - 1; axis++)
        if (!require_same_size(call->rule, a, axis, b, axis))
            return false;
    block_add_weight(call, "weight", DIMS(units, left, right));
    if (attr_bool(&call->options, "bias"))
        block_add_weight(call, "bias", DIMS(units));
    shape_replace_axis(call->rule, a, -1, units, block_new_outputs(call, 1));
    return true;
}

/* The keywords of a table that say more than its shape. */
static bool read_table(struct block_call *call)
{
    int64_t rows = attr_int(&call->written, "num_embeddings"), padding = attr_int(&call->written, "padding_idx");
    if (padding < -rows || padding >= rows)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "%O is %L, but the table has %L rows", "padding_idx", padding,
                         rows);
    struct text name = attr_string(&call->written, "dtype"), prefix = text_of("torch.");
    if (name.length > prefix.length && !memcmp(name.bytes, prefix.bytes, prefix.length))
        name = (struct text){name.bytes + prefix.length, name.length - prefix.length};
    call->dtype = dtype_from_name(name);
    return dtype_in(call->dtype, TYPES_FLOAT) ||
           rule_fail(call->rule, FAULT_ATTRIBUTE, "%O must be float16, bfloat16, float32 or float64", "dtype");
}

static bool infer_embedding(struct block_call *call)
{
    if (!require_dtype(call->rule, call->x, TYPES_INDEX) || !read_table(call) || !block_run_base(call))
        return false;
    size_t count;
    block_parameters(call, &count)->trainable &= !attr_bool(&call->written, "_freeze");
    return true;
}

static bool infer_embedding_bag(struct block_call *call)
{
    const struct tensor *ids = call->x, *offsets = block_input(call, 1), *weights = block_input(call, 2);
    if (!require_dtype(call->rule, ids, TYPES_INDEX) || !read_table(call) ||
        !require_same_shape(call->rule, ids, weights))
        return false;
    if ((ids->rank == 1) != (offsets != NULL))
        return rule_fail(call->rule, FAULT_ARITY, "takes a matrix of ids, or a vector of them and its offsets");
    if (weights && !text_is(attr_string(&call->options, "mode"), "sum"))
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "%O must be \"sum\" where there are weights", "mode");
    dim width = block_count(call, "embedding_dim");
    dim bags = offsets ? dim_add_int(call->scope, offsets->dims[0], -attr_bool(&call->options, "include_last_offset"))
                       : ids->dims[0];
    block_add_weight(call, "weight", DIMS(block_count(call, "num_embeddings"), width));
    return require_sizes(call->rule, text_of("the number of bags"), &bags, 1) && block_return(call, DIMS(bags, width));
}

static bool infer_cosine_similarity(struct block_call *call)
{
    struct tensor both = {.name = call->x->name};
    int axis;
    if (!shape_broadcast(call->rule, call->inputs.items, 2, &both) || !nn_axis(call, "dim", &both, &axis))
        return false;
    shape_reduce(call->rule, &both, (uint64_t)1 << axis, false, block_new_outputs(call, 1));
    return true;
}

static bool infer_pairwise_distance(struct block_call *call)
{
    struct tensor both = {0};
    if (!shape_broadcast(call->rule, call->inputs.items, 2, &both))
        return false;
    shape_reduce(call->rule, &both, both.rank ? (uint64_t)1 << (both.rank - 1) : 0,
                 attr_bool(&call->options, "keepdim"), block_new_outputs(call, 1));
    return true;
}

static const struct attr_def linear[] = {
    SIZE_CHECK("in_features"), COUNT_MEANING("out_features", "units"), FLAG("bias", true), FACTORY_OPTIONS, {0}};

#define LINEAR                                                                                                         \
    NULL, "`[..., in_features]` becomes `[..., out_features]`",                                                        \
        "`weight [out_features, in_features]`, `bias [out_features]`", .base = "linear"
#define TABLE "`weight [num_embeddings, embedding_dim]`"
#define TABLE_OPTIONS                                                                                                  \
    ROW("padding_idx", ATTR_INT), INERT_NONE("max_norm", ATTR_REAL), INERT_REAL("norm_type", 2),                       \
        INERT_BOOL("scale_grad_by_freq", false), INERT_BOOL("sparse", false), INERT_NONE("device", ATTR_STRING),       \
        ROW("dtype", ATTR_STRING, DEFAULT_WORD("float32"))
#define TWO_FLOATS INPUTS({"x1", TYPES_FLOAT, PORT_SAME}, {"x2", TYPES_FLOAT, PORT_SAME})

static const struct block_type types[] = {
    {"nn.Linear", LINEAR, .attrs = linear},
    {"nn.LazyLinear", LINEAR, .attrs = &linear[1]},
    {"nn.Bilinear", infer_bilinear, "`[..., in1_features]` and `[..., in2_features]` give `[..., out_features]`",
     "`weight [out_features, in1_features, in2_features]`, `bias [out_features]`",
     INPUTS({"input1", TYPES_FLOAT, PORT_SAME, RANKS(1, MAX_RANK)},
            {"input2", TYPES_FLOAT, PORT_SAME, RANKS(1, MAX_RANK)}),
     ATTRS(SIZE_CHECK("in1_features"), SIZE_CHECK("in2_features"), COUNT_OPTION("out_features"), FLAG("bias", true),
           FACTORY_OPTIONS),
     .memory = KEEPS_INPUTS | SCRATCH, .inner = {0, 0, 1}},
    {"nn.Embedding", infer_embedding, "Looks each id up in a table, which appends an axis of `embedding_dim`", TABLE,
     .base = "embedding", .parameter_names = "embedding=weight",
     ATTRS(COUNT_OPTION("num_embeddings"), COUNT_MEANING("embedding_dim", "embedding_size"), TABLE_OPTIONS,
           FLAG("_freeze", false))},
    {"nn.EmbeddingBag", infer_embedding_bag, "One vector for each row of ids, or for each offset into a vector of them",
     TABLE,
     INPUTS({"input", TYPES_NUMBER, RANKS(1, 2)}, {"offsets", TYPES_INDEX, PORT_OPTIONAL, RANKS(1, 1)},
            {"per_sample_weights", TYPES_FLOAT, PORT_OPTIONAL | PORT_ANY_RANK}),
     .dtype = DTYPE_FLOAT32,
     ATTRS(COUNT_OPTION("num_embeddings"), COUNT_OPTION("embedding_dim"), TABLE_OPTIONS,
           {"mode", ATTR_STRING, DEFAULT_WORD("mean"), .choices = "sum|mean|max"}, FLAG("include_last_offset", false)),
     .record = nn_record_embedding_bag},
    {"nn.CosineSimilarity", infer_cosine_similarity, "Broadcasts its inputs and drops `dim`", TWO_FLOATS,
     ATTRS({"dim", ATTR_INT, DEFAULT(1)}, INERT_REAL("eps", 1e-8)), .memory = LIKE_LOSS, .inner = {2, 3, 2}},
    {"nn.PairwiseDistance", infer_pairwise_distance, "Broadcasts its inputs and drops the last axis", TWO_FLOATS,
     ATTRS(INERT_REAL("p", 2), INERT_REAL("eps", 1e-6), FLAG("keepdim", false)), .memory = AUTOCAST_FLOAT32,
     .inner = {1, 2, 1}},
    {0},
};

const struct block_family torch_dense_blocks = {"torch.nn: linear layers, embeddings and distances", types,
                                                DIALECT_TORCH};
