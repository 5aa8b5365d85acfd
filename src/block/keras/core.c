/* Keras's dense layers, embeddings, activations and dropouts, and the layers that hold code. */
#include "block/keras/keras.h"
#include "block/visit.h"
#include "shape/flops.h"
#include "shape/product.h"

static bool infer_dense(struct block_call *call)
{
    return block_run_base(call) && keras_finish_kernel(call);
}

static bool infer_embedding(struct block_call *call)
{
    if (!block_run_base(call))
        return false;
    keras_add_lora(call, "embeddings");
    return true;
}

static bool infer_reversible_embedding(struct block_call *call)
{
    const struct tensor *x = call->x;
    dim tokens = block_count(call, "num_embeddings"), width = block_count(call, "embedding_size");
    if (!infer_embedding(call))
        return false;
    if (!attr_bool(&call->written, "tie_weights"))
        block_add_weight(call, "reverse_embeddings", DIMS(width, tokens));
    if (!attr_bool(&call->written, "reverse") || x->rank == RANK_UNKNOWN)
        return true;
    if (!require_rank_between(call->rule, x, 1, MAX_RANK))
        return false;
    if (!require_size(call->rule, x, -1, width, ""))
        return block_blame(call, "embedding_size");
    enum dtype dtype = attr_dtype(&call->written, "reverse_dtype");
    call->made->dtype = dtype ? dtype : call->dtype;
    shape_replace_axis(call->rule, x, -1, tokens, call->made);
    add_dense_flops(call->rule, x, tokens);
    return true;
}

/* The terms of an EinsumDense's equation, without their ellipses. */
struct terms {
    struct text input, kernel, output;
    bool starts_open; /* the input's term starts with an ellipsis */
};

static struct text without_dots(struct text term)
{
    term = text_trim(term);
    for (; term.length && term.bytes[0] == '.'; term.length--)
        term.bytes++;
    while (term.length && term.bytes[term.length - 1] == '.')
        term.length--;
    return term;
}

static bool read_terms(struct block_call *call, struct terms *terms)
{
    struct text rest = attr_string(&call->options, "equation");
    guard_spend(call->arena->guard, rest.length + attr_string(&call->options, "bias_axes").length);
    struct text input = text_split(&rest, ','), kernel = text_split(&rest, '-');
    text_split(&rest, '>');
    *terms = (struct terms){without_dots(input), text_trim(kernel), without_dots(rest),
                            input.length && input.bytes[0] == '.'};
    if (!terms->input.length || !terms->kernel.length || terms->kernel.length > MAX_RANK ||
        terms->output.length > MAX_RANK)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "the equation must be like \"ab,bc->ac\"") ||
               block_blame(call, "equation");
    return terms->input.length <= (size_t)call->x->rank ||
           rule_fail(call->rule, FAULT_RANK, "the equation gives the input %z axes, but it is %T", terms->input.length,
                     call->x);
}

/* The size of a letter, from `output_shape`, which ends where the output's letters do, or else from the input. */
static bool letter_size(struct block_call *call, const struct terms *terms, char letter, dim *size)
{
    size_t count;
    const struct attr_value *sizes = value_items(attr_find(&call->options, "output_shape"), &count);
    const char *in_output = memchr(terms->output.bytes, letter, terms->output.length);
    const char *in_input = memchr(terms->input.bytes, letter, terms->input.length);
    size_t from_end = in_output ? (size_t)(terms->output.bytes + terms->output.length - in_output) : SIZE_MAX;
    bool is_stated = from_end <= count && sizes[count - from_end].kind != VALUE_NULL;
    if (is_stated && !value_to_size(call->rule, "output_shape", &sizes[count - from_end], 1, size))
        return false;
    if (!in_input)
        return is_stated ||
               rule_fail(call->rule, FAULT_ATTRIBUTE, "neither the input nor output_shape sizes the axis %t",
                         (struct text){&letter, 1});
    int axis = (int)(in_input - terms->input.bytes) - (terms->starts_open ? (int)terms->input.length : 0);
    if (is_stated)
        return require_size(call->rule, call->x, axis, *size, "") || block_blame(call, "output_shape");
    *size = tensor_dim(call->x, axis);
    return true;
}

/* The bias has the output's axes from the first in `bias_axes` on, with 1 for those that are not in it. */
static bool add_einsum_bias(struct block_call *call, const struct terms *terms)
{
    struct text letters = attr_string(&call->options, "bias_axes");
    dim dims[MAX_RANK];
    int rank = 0;
    for (size_t i = 0; i < letters.length; i++)
        if (!memchr(terms->output.bytes, letters.bytes[i], terms->output.length))
            return rule_fail(call->rule, FAULT_ATTRIBUTE, "\"%t\" are not all axes of the output", letters) ||
                   block_blame(call, "bias_axes");
    for (size_t i = 0; letters.length && i < terms->output.length; i++) {
        bool is_biased = memchr(letters.bytes, terms->output.bytes[i], letters.length);
        dims[rank] = dim_of(1);
        if (is_biased && !letter_size(call, terms, terms->output.bytes[i], &dims[rank]))
            return false;
        rank += is_biased || rank;
    }
    if (rank)
        block_add_weight(call, "bias", dims, rank);
    return true;
}

static bool infer_einsum_dense(struct block_call *call)
{
    struct terms terms;
    struct tensor kernel = {.name = text_of("kernel"), .dtype = call->dtype};
    if (!read_terms(call, &terms))
        return false;
    dim size, *dims = tensor_new_shape(call->arena, &kernel, (int64_t)terms.kernel.length);
    for (size_t i = 0; i < terms.kernel.length; i++)
        if (!letter_size(call, &terms, terms.kernel.bytes[i], &dims[i]))
            return false;
    for (size_t i = 0; i < terms.output.length; i++)
        if (!letter_size(call, &terms, terms.output.bytes[i], &size))
            return false;
    block_add_weight(call, "kernel", dims, kernel.rank);
    if (!add_einsum_bias(call, &terms))
        return false;
    keras_add_lora(call, "kernel");
    const struct tensor *operands[] = {call->x, &kernel};
    return shape_einsum(call->rule, attr_string(&call->options, "equation"), operands, 2, block_new_outputs(call, 1)) &&
           keras_activate(call);
}

static bool infer_activation(struct block_call *call)
{
    return block_return_same_shape(call) && keras_activate(call);
}

static bool infer_softmax(struct block_call *call)
{
    struct int_list axes = attr_ints(&call->options, "axis");
    uint64_t mask;
    return require_axes(call->rule, call->x, axes.items, axes.count, call->x->rank, &mask) &&
           block_return_same_shape(call);
}

static bool infer_prelu(struct block_call *call)
{
    const struct tensor *x = call->x;
    struct int_list shared = attr_ints(&call->options, "shared_axes");
    uint64_t mask;
    dim dims[MAX_RANK];
    if (!require_axes(call->rule, x, shared.items, shared.count, x->rank, &mask))
        return false;
    for (int axis = 1; axis < x->rank; axis++)
        dims[axis - 1] = mask >> axis & 1 ? dim_of(1) : x->dims[axis];
    block_add_weight(call, "alpha", dims, x->rank - 1);
    return block_return_same_shape(call);
}

static bool infer_layer_scale(struct block_call *call)
{
    dim width = block_count(call, "projection_dim");
    struct tensor gamma = {.name = text_of("gamma")};
    const struct tensor *operands[] = {call->x, &gamma};
    tensor_set_shape(call->arena, &gamma, &width, 1);
    block_add_weight(call, "gamma", &width, 1);
    return shape_broadcast(call->rule, operands, 2, block_new_outputs(call, 1));
}

static bool declare_output(struct block_call *call, const struct attr_value *shape, struct tensor *out)
{
    size_t count;
    const struct attr_value *sizes = value_items(shape, &count);
    dim *dims = tensor_new_shape(call->arena, out, (int64_t)count + 1);
    dims[0] = call->x->rank > 0 ? call->x->dims[0] : dim_unknown();
    for (size_t i = 0; i < count; i++) {
        dims[i + 1] = dim_unknown();
        if (sizes[i].kind != VALUE_NULL && !value_to_size(call->rule, "output_shape", &sizes[i], 0, &dims[i + 1]))
            return false;
    }
    return block_close_shape(call, out);
}

static bool infer_declared(struct block_call *call)
{
    size_t count;
    const struct attr_value *shape = attr_find(&call->options, "output_shape"), *shapes = value_items(shape, &count);
    if (!count || shapes[0].kind != VALUE_LIST) {
        shapes = shape;
        count = 1;
    }
    tree_count_tensors(call->walk, count);
    struct tensor *outputs = block_new_outputs(call, count);
    for (size_t i = 0; i < count; i++)
        if (!declare_output(call, &shapes[i], &outputs[i]))
            return false;
    if (call->type->parameters)
        keras_give_up_count(call);
    call->rule->flops = dim_unknown();
    return true;
}

#define EMBEDDING_OPTIONS                                                                                              \
    ROW("input_dim", ATTR_INT, AT_LEAST(1), .required = true, .means = "num_embeddings"),                              \
        ROW("output_dim", ATTR_INT, AT_LEAST(1), .required = true, .means = "embedding_size"),                         \
        UNUSED("mask_zero", ATTR_BOOL), UNUSED("input_length", ATTR_INT), WEIGHT_OPTIONS("embeddings"), LORA_OPTIONS
#define ANY_RANK(types) INPUTS({"inputs", types, PORT_ANY_RANK})
#define KEEPS(name, what, ...) ROW("keras." name, block_return_same_shape, what "; the shape is kept", __VA_ARGS__)
#define DROPOUT(name, ...)                                                                                             \
    KEEPS(name, "Does nothing at inference time", __VA_ARGS__,                                                         \
          LAYER(UNUSED("noise_shape", ATTR_INTS), UNUSED("seed", ATTR_INT), UNUSED("data_format", ATTR_STRING)))
#define DECLARED                                                                                                       \
    INPUTS({"inputs", 0, PORT_ANY_RANK | PORT_VARIADIC}),                                                              \
        .dtype = DTYPE_FLOAT32,                                                                                        \
        LAYER(ROW("output_shape", ATTR_SHAPE, .required = true), UNUSED("function", ATTR_STRING))

static const struct block_type types[] = {
    {"keras.Dense", infer_dense, "A dense layer over the last axis", "`kernel [F, units]`, `bias [units]`",
     FLOAT_INPUT(2, MAX_RANK), .base = "linear", .parameter_names = "weight=kernel",
     LAYER(COUNT_OPTION("units"), BIASED_OPTIONS, WEIGHT_OPTIONS("kernel"), LORA_OPTIONS,
           UNUSED("input_dim", ATTR_INT)),
     .memory = LIKE_MATMUL, .record = keras_record_activated},
    {"keras.EinsumDense", infer_einsum_dense, "The `equation` of the input and a kernel; `output_shape` has no batch",
     "`kernel`, and `bias` over `bias_axes`", FLOAT_INPUT(1, MAX_RANK), .multiplies = true, .moves_axes = true,
     LAYER({"equation", ATTR_STRING, .required = true},
           {"output_shape", ATTR_INTS_OR_NULLS, AT_LEAST(1), .required = true}, {"bias_axes", ATTR_STRING},
           WEIGHT_OPTIONS("kernel"), WEIGHT_OPTIONS("bias"), LORA_OPTIONS),
     .memory = LIKE_MATMUL, .record = keras_record_activated},
    {"keras.Embedding", infer_embedding, "Looks each id up in a table, which appends an axis of `output_dim`",
     "`embeddings [input_dim, output_dim]`", .base = "embedding", .parameter_names = "embedding=embeddings",
     LAYER(EMBEDDING_OPTIONS)},
    {"keras.ReversibleEmbedding", infer_reversible_embedding, "An embedding that, with `reverse`, gives logits",
     "`embeddings`, and without `tie_weights` `reverse_embeddings`", .base = "embedding",
     .parameter_names = "embedding=embeddings",
     LAYER(EMBEDDING_OPTIONS, FLAG("tie_weights", true), FLAG("reverse", false), {"reverse_dtype", ATTR_DTYPE},
           UNUSED("logit_soft_cap", ATTR_REAL)),
     .record = keras_record_reversible_embedding},
    {"keras.Activation", infer_activation,
     "Applies `activation`; only glu, which halves the last axis, changes a shape", ANY_RANK(TYPES_FLOAT), PLAIN_LAYER,
     .record = keras_record_activation},
    KEEPS("ReLU", "Zeroes negative elements", ANY_RANK(TYPES_NUMBER),
          LAYER(UNUSED("max_value", ATTR_REAL), UNUSED("negative_slope", ATTR_REAL), UNUSED("threshold", ATTR_REAL)),
          .record = keras_record_relu),
    KEEPS("LeakyReLU", "Scales negative elements down", ANY_RANK(TYPES_FLOAT),
          LAYER(UNUSED("negative_slope", ATTR_REAL)), .memory = LIKE_GELU),
    KEEPS("ThresholdedReLU", "Zeroes elements up to `theta`", ANY_RANK(TYPES_FLOAT), LAYER(UNUSED("theta", ATTR_REAL)),
          .memory = LIKE_GELU),
    KEEPS("ELU", "The exponential linear unit", ANY_RANK(TYPES_FLOAT), PLAIN_LAYER, .memory = LIKE_GELU),
    {"keras.Softmax", infer_softmax, "Turns `axis` into probabilities; the shape is kept", FLOAT_INPUT(1, MAX_RANK),
     LAYER({"axis", ATTR_INTS, DEFAULT(-1)}), .memory = LIKE_SOFTMAX},
    {"keras.PReLU", infer_prelu, "A leaky ReLU with learnt slopes; the shape is kept",
     "`alpha`, with every axis but the batch, and 1 for each of `shared_axes`", FLOAT_INPUT(1, MAX_RANK),
     LAYER({"shared_axes", ATTR_INTS}, WEIGHT_OPTIONS("alpha")), .memory = LIKE_MAXIMUM},
    DROPOUT("Dropout", ANY_RANK(0), .record = record_dropout),
    DROPOUT("AlphaDropout", ANY_RANK(0), .memory = LIKE_NEG, .inner = {1, 1, 0}, .record = record_in_training),
    DROPOUT("GaussianDropout", ANY_RANK(0), .memory = LIKE_NEG, .inner = {1, 1, 0}, .record = record_in_training),
    DROPOUT("SpatialDropout1D", IMAGES(0, 1), .record = record_channel_dropout),
    DROPOUT("SpatialDropout2D", IMAGES(0, 2), .record = record_channel_dropout),
    DROPOUT("SpatialDropout3D", IMAGES(0, 3), .record = record_channel_dropout),
    KEEPS("GaussianNoise", "Does nothing at inference time", ANY_RANK(0),
          LAYER(UNUSED("stddev", ATTR_REAL), UNUSED("seed", ATTR_INT)), .memory = LIKE_ADD | SCRATCH,
          .record = record_in_training),
    KEEPS("ActivityRegularization", "Adds to the loss", ANY_RANK(0),
          LAYER(UNUSED("l1", ATTR_REAL), UNUSED("l2", ATTR_REAL)), .memory = LIKE_SIN),
    KEEPS("Masking", "Marks the steps to skip", ANY_RANK(0), LAYER(UNUSED("mask_value", ATTR_REAL)),
          .memory = LIKE_NEG | KEEPS_MASK),
    {"keras.Identity", NULL, "Returns its inputs", .base = "identity", .aliases = "InputLayer", PLAIN_LAYER},
    {"keras.Lambda", infer_declared, "Returns the batch and then `output_shape`; its function is never run", DECLARED},
    {"keras.Layer", infer_declared, "A class of your own: returns the batch and then `output_shape`",
     "not known, so neither is the model's count", DECLARED},
    {"keras.LayerScale", infer_layer_scale, "ConvNeXt's learnt scale of the last axis", "`gamma [projection_dim]`",
     ANY_RANK(TYPES_FLOAT), LAYER(COUNT_OPTION("projection_dim"), UNUSED("init_values", ATTR_REAL)),
     .memory = LIKE_MUL},
    {0},
};

const struct block_family keras_core_blocks = {"Keras: dense layers and activations", types, DIALECT_KERAS};
