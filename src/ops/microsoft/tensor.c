#include "ops/microsoft/microsoft.h"
#include "shape/pad.h"
#include "shape/reshape.h"
#include "shape/select.h"
#include "shape/window.h"

static bool infer_expand_dims(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    struct int_list axis;
    if (!require_scalar_inputs(call, 1, 1))
        return false;
    if (op_input_ints(call, 1, &axis))
        return shape_unsqueeze(call->rule, x, axis.items, axis.count, call->outputs);
    return output_of_rank(call, x->rank + 1);
}

/* The pads are a vector, or a matrix of one row. */
static bool infer_pad(struct op_call *call)
{
    static const enum pad_mode modes[] = {PAD_CONSTANT, PAD_REFLECT, PAD_EDGE};
    const struct tensor *x = call->inputs[0];
    const dim shape[] = {dim_of(1), dim_of(2 * (int64_t)x->rank)};
    int rank = call->inputs[1]->rank == 2 ? 2 : 1;
    struct dim_list pads;
    if (!require_shape(call->rule, call->inputs[1], shape + 2 - rank, rank) || !require_scalar_inputs(call, 2, 2))
        return false;
    if (op_input_dims(call, 1, &pads) && dim_is(shape[1], (int64_t)pads.count))
        return shape_pad(call->rule, x, pads.items, pads.items + x->rank, modes[attr_choice(&call->attrs, "mode")],
                         call->outputs);
    return output_of_rank(call, x->rank);
}

static bool infer_range(struct op_call *call)
{
    static const dim one = {.offset = 1};
    struct tensor step = {.dtype = DTYPE_INT64, .contents = CONTENTS_INTS, .ints = &one, .value_count = 1};
    return require_scalar_inputs(call, 0, 2) && shape_range(call->rule, call->inputs[0], call->inputs[1],
                                                            op_input(call, 2) ? call->inputs[2] : &step, call->outputs);
}

static bool infer_gather_nd(struct op_call *call)
{
    return shape_gather_nd(call->rule, call->inputs[0], call->inputs[1], 0, call->outputs);
}

static bool infer_embedding(struct op_call *call)
{
    const struct tensor *table = call->inputs[0];
    return take_rank(call->rule, &table, 2) && shape_gather(call->rule, table, call->inputs[1], 0, call->outputs);
}

static bool infer_trilu(struct op_call *call)
{
    return require_rank_between(call->rule, call->inputs[0], 2, MAX_RANK) && require_scalar_inputs(call, 1, 1) &&
           infer_same_shape(call);
}

static bool infer_unfold(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    dim size, step;
    int axis;
    if (!attr_axis(&call->attrs, "dim", x, &axis) || !attr_count(&call->attrs, "size", &size) ||
        !attr_count(&call->attrs, "step", &step))
        return false;
    return shape_unfold(call->rule, x, axis, size, step, call->outputs);
}

static bool infer_unique(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    if (!take_rank(call->rule, &x, 1))
        return false;
    tensor_set_shape(call->arena, call->outputs, DIMS(dim_generate(call->scope)));
    tensor_share_shape(&call->outputs[1], x);
    tensor_share_shape(&call->outputs[2], call->outputs);
    return true;
}

static bool infer_time_warping(struct op_call *call)
{
    tensor_set_shape(call->arena, call->outputs, DIMS(dim_of(2), dim_generate(call->scope)));
    return require_rank_between(call->rule, call->inputs[0], 2, 3);
}

static bool infer_tokenizer(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    if (!require_rank_between(call->rule, x, 1, 2))
        return false;
    /* An empty input gets no axis of tokens. */
    dim count = tensor_element_count(call->scope, x);
    if (dim_is(count, 0)) {
        tensor_set_shape(call->arena, call->outputs, (const dim[]){x->dims[0], dim_of(0)}, x->rank);
        return true;
    }
    struct condition filled = {dim_of(1), REL_AT_MOST, count};
    if (dim_holds(call->scope, filled) != YES && !dim_assume(call->scope, filled))
        return true;
    shape_append_axis(call->rule, x, dim_generate(call->scope), call->outputs);
    return true;
}

/* Each word's characters are embedded, convolved and pooled into one vector. */
static bool infer_word_embedding(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *words = call->inputs[0], *filters = call->inputs[1], *table = call->inputs[3];
    if (!take_rank(rule, &words, 2) || !take_rank(rule, &filters, 4) || !take_rank(rule, &table, 2))
        return false;
    tensor_set_shape(call->arena, call->outputs, DIMS(words->dims[0], filters->dims[0]));
    return require_same_size(rule, filters, 3, table, 1) &&
           require_enough_elements(call, call->inputs[2], DIMS(filters->dims[0]));
}

static bool infer_all_finite(struct op_call *call)
{
    tensor_new_shape(call->arena, call->outputs, 0);
    return true;
}

static bool prepare_hash(struct op_call *call)
{
    call->outputs->dtype = read_flag(call, "positive") ? DTYPE_UINT32 : DTYPE_INT32;
    return true;
}

static const struct op_def rows[] = {
    {"ExpandDims", .since = 1, .summary = "A 1 is inserted at the axis", INPUTS({"X"}, INDICES("axis")),
     .infer = infer_expand_dims, .memory = VIEW_RESHAPED},
    {"Pad", .since = 1, .summary = "Each size plus its two pads",
     INPUTS(RANKED_FLOATS("data"), {"pads", TYPE(INT64), PORT_ANY_RANK}, OPTIONAL_FLOATS("value")),
     ATTRS({"mode", ATTR_STRING, DEFAULT_WORD("constant"), .choices = "constant|reflect|edge"}), .infer = infer_pad,
     .record = record_padding},
    {"Range", .since = 1, .summary = "As ONNX's; delta is 1 if left out",
     INPUTS({"start", TYPES_RANGE, PORT_SAME}, {"limit", TYPES_RANGE, PORT_SAME},
            {"delta", TYPES_RANGE, PORT_SAME | PORT_OPTIONAL}),
     .infer = infer_range, .memory = NO_GRADIENT},
    {"SampleOp", .since = 1, .summary = "The input's shape", INPUTS({"X", TYPES_NUMBER}), .infer = infer_same_shape,
     .memory = FIRST_GRADIENT},
    {"IsAllFinite", .since = 1, .summary = "A scalar",
     INPUTS({"input", TYPES_FLOAT, PORT_SAME | PORT_VARIADIC | PORT_ANY_RANK}), OUTPUTS({"output", DTYPE_BOOL}),
     ATTRS({"isinf_only", ATTR_BOOL, DEFAULT(0)}, {"isnan_only", ATTR_BOOL, DEFAULT(0)}), .infer = infer_all_finite,
     .memory = NO_GRADIENT},
    {"GatherND", .since = 1, .summary = "As ONNX's, without batch axes", INPUTS({"data"}, {"indices", TYPES_INDEX}),
     .infer = infer_gather_nd, .memory = LIKE_GATHER},
    {"TorchEmbedding", .since = 1, .summary = "A table `[V, E]` and indices `[*S]` give `[*S, E]`",
     INPUTS({"weight", TYPES_NUMBER, PORT_ANY_RANK}, {"indices", TYPE(INT64)},
            {"padding_idx", TYPE(INT64), PORT_OPTIONAL | PORT_ANY_RANK},
            {"scale_grad_by_freq", TYPE(BOOL), PORT_OPTIONAL | PORT_ANY_RANK}),
     .infer = infer_embedding, .memory = LIKE_GATHER},
    {"Trilu", .since = 1, .summary = "The input's shape",
     INPUTS({"X", TYPES_NUMBER | TYPE(BOOL), PORT_ANY_RANK}, {"k", TYPE(INT64), PORT_OPTIONAL | PORT_ANY_RANK}),
     ATTRS({"upper", ATTR_BOOL, DEFAULT(1)}), .infer = infer_trilu, .memory = FIRST_GRADIENT},
    {"UnfoldTensor", .since = 1, .summary = "The axis becomes the number of windows, and their size is appended",
     INPUTS({"input"}), ATTRS({"dim", ATTR_INT, DEFAULT(-1)}, REQUIRED_INT("size"), {"step", ATTR_INT, DEFAULT(1)}),
     .infer = infer_unfold, .memory = FIRST_GRADIENT},
    {"Unique", .since = 1, .summary = "A vector's distinct elements, whose count is a generated symbol",
     INPUTS({"x", 0, PORT_ANY_RANK}), OUTPUTS({"y"}, {"idx", DTYPE_INT64}, {"counts", DTYPE_INT64}),
     .infer = infer_unique},
    {"DynamicTimeWarping", .since = 1, .summary = "`[2, steps]`, where the count is a generated symbol",
     INPUTS(FLOATS("input")), OUTPUTS({"output", DTYPE_INT32}), .infer = infer_time_warping},
    {"Tokenizer", .since = 1, .summary = "An axis of tokens is appended, whose size is a generated symbol",
     INPUTS({"X", TYPE(STRING)}),
     ATTRS(REQUIRED_INT("mark"), REQUIRED_INT("mincharnum"), {"pad_value", ATTR_STRING, .required = true},
           {"separators", ATTR_STRINGS}, {"tokenexp", ATTR_STRING}),
     .infer = infer_tokenizer},
    {"WordConvEmbedding", .since = 1,
     .summary = "`[words, characters]` by filters `[F, 1, window, E]` gives `[words, F]`",
     INPUTS(INDICES("Sequence"), FLOATS("W"), FLOATS("B"), FLOATS("C")), OUTPUTS({"Y", .like = 1}),
     ATTRS({"embedding_size", ATTR_INT}, {"conv_window_size", ATTR_INT}, {"char_embedding_size", ATTR_INT}),
     .infer = infer_word_embedding},
    {"MurmurHash3", .since = 1, .summary = "The input's shape, in `uint32`, or `int32` without positive",
     INPUTS({"X", TYPES_WIDE_INTEGER | TYPE(FLOAT32) | TYPE(FLOAT64) | TYPE(STRING), PORT_ANY_RANK}),
     ATTRS({"positive", ATTR_INT, DEFAULT(1)}, {"seed", ATTR_INT, DEFAULT(0)}), .prepare = prepare_hash,
     .infer = infer_same_shape, .memory = NO_GRADIENT},
    {0},
};

const struct op_family microsoft_tensor_family = {"Tensors and text", rows};
