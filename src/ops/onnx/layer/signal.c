#include "ops/onnx/memory.h"
#include "ops/onnx/runtime.h"
#include "shape/spectrum.h"
#include "shape/window.h"

/* The last axis holds a real number, or the two parts of a complex one. */
static bool require_components(struct rule *rule, const struct tensor *x)
{
    dim components = tensor_dim(x, -1);
    if (dim_require_at_most(rule->scope, dim_of(1), components) &&
        dim_require_at_most(rule->scope, components, dim_of(2)))
        return true;
    rule_record_fault(rule, FAULT_DIM, "axis %d of %T is %D, but must be 1 for a real signal or 2 for a complex one",
                      x->rank - 1, x, components);
    rule_suspect(rule, x, x->rank - 1);
    return rule_note(rule, "if %N is real, add a last axis of size 1", x);
}

/* -1 if it comes from data. */
static bool read_dft_axis(struct op_call *call, int *axis)
{
    const struct tensor *x = call->inputs[0];
    int64_t given = call->opset < 20 ? attr_int(&call->attrs, "axis") : -2;
    struct int_list list;
    *axis = -1;
    if (!require_scalar_inputs(call, 2, 2))
        return false;
    bool is_known = op_input_ints(call, 2, &list);
    if (!is_known && x->rank > 2)
        return true;
    if (is_known && list.count == 1)
        given = list.items[0];
    if (!require_axis(call->rule, x, given, x->rank, axis))
        return false;
    return *axis < x->rank - 1 || rule_fail(call->rule, FAULT_ATTRIBUTE,
                                            "axis %L is the last of %T, which holds the parts of a number", given, x);
}

static bool infer_dft(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *x = call->inputs[0];
    bool onesided = attr_bool(&call->attrs, "onesided"), to_real = onesided && attr_bool(&call->attrs, "inverse");
    int axis;
    dim length;
    if (!require_rank_between(rule, x, 2, MAX_RANK) || !require_components(rule, x) || !read_dft_axis(call, &axis) ||
        !op_input_scalar(call, 1, &length) ||
        (to_real && !require_size(rule, x, -1, dim_of(2), "(a one-sided spectrum is complex)")))
        return false;
    dim *dims = tensor_new_shape(call->arena, call->outputs, x->rank);
    bool may_resize_any = axis < 0 && (onesided || op_input(call, 1));
    for (int i = 0; i < x->rank; i++)
        dims[i] = may_resize_any ? dim_unknown() : x->dims[i];
    dims[x->rank - 1] = dim_of(to_real ? 1 : 2);
    if (axis < 0)
        return true;
    if (!op_input(call, 1))
        length = to_real ? onesided_length(call->scope, x->dims[axis]) : x->dims[axis];
    dims[axis] = onesided && !to_real ? onesided_bins(call->scope, length) : length;
    return require_at_least(rule, length, 1, "the length of the transform") &&
           require_size_at_least(rule, x, axis, dim_of(1), "to be transformed");
}

/* PyTorch exports a real signal without its last axis, and the runtime takes that. */
static bool infer_stft(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *signal = call->inputs[0], *window = op_input(call, 2);
    struct window_axis frame = {.dilation = dim_of(1)};
    signal = tensor_with_rank(rule->arena, signal, 3);
    if (!require_rank_between(rule, signal, 2, 3) || (signal->rank == 3 && !require_components(rule, signal)) ||
        !op_input_scalar(call, 1, &frame.stride) || !take_rank(rule, &window, 1) ||
        !op_input_scalar(call, 3, &frame.kernel))
        return false;
    if (window) {
        if (!require_size(rule, window, 0, frame.kernel, "(frame_length)"))
            return false;
        if (!dim_is_unknown(window->dims[0]))
            frame.kernel = window->dims[0];
    } else if (!op_input(call, 3)) {
        return rule_fail(rule, FAULT_ARITY, "window or frame_length is needed");
    }
    dim frames;
    if (!require_at_least(rule, frame.stride, 1, "frame_step") ||
        !require_at_least(rule, frame.kernel, 1, "frame_length") ||
        !count_windows(rule, signal, 1, &(struct window){1, &frame}, &frame, &frames))
        return false;
    dim bins = attr_bool(&call->attrs, "onesided") ? onesided_bins(call->scope, frame.kernel) : frame.kernel;
    tensor_set_shape(call->arena, call->outputs, DIMS(signal->dims[0], frames, bins, dim_of(2)));
    return true;
}

static bool prepare_output_datatype(struct op_call *call)
{
    return set_output_dtype(call, 0, "output_datatype", TYPES_NUMBER);
}

static bool infer_cosine_window(struct op_call *call)
{
    dim size;
    if (!op_input_scalar(call, 0, &size) || !require_at_least(call->rule, size, 0, "the size"))
        return false;
    tensor_set_shape(call->arena, call->outputs, &size, 1);
    return true;
}

static bool infer_mel_weight_matrix(struct op_call *call)
{
    dim bins, length;
    if (!op_input_scalar(call, 0, &bins) || !op_input_scalar(call, 1, &length) || !require_scalar_inputs(call, 2, 4) ||
        !require_at_least(call->rule, bins, 0, "num_mel_bins") ||
        !require_at_least(call->rule, length, 0, "dft_length"))
        return false;
    tensor_set_shape(call->arena, call->outputs, DIMS(onesided_bins(call->scope, length), bins));
    return true;
}

#define COSINE_WINDOW(name)                                                                                            \
    ROW(name, .since = 17, .summary = "`[size]`", INPUTS({"size", TYPES_INDEX, PORT_ANY_RANK}),                        \
        ATTRS({"output_datatype", ATTR_DTYPE, DEFAULT(DTYPE_FLOAT32)}, {"periodic", ATTR_BOOL, DEFAULT(1)}),           \
        .prepare = prepare_output_datatype, .infer = infer_cosine_window, .memory = NO_GRADIENT)

static const struct op_def rows[] = {
    {"DFT", .since = 17,
     .summary = "The axis becomes dft_length, or its one-sided half, and the last axis 2; 1 for a one-sided inverse",
     INPUTS({"input", TYPES_FLOAT}, {"dft_length", TYPES_INDEX, PORT_OPTIONAL | PORT_ANY_RANK},
            {"axis", TYPE(INT64), PORT_OPTIONAL | PORT_ANY_RANK, .since = 20}),
     ATTRS({"axis", ATTR_INT, DEFAULT(1), .until = 20}, {"inverse", ATTR_BOOL, DEFAULT(0)},
           {"onesided", ATTR_BOOL, DEFAULT(0)}),
     .infer = infer_dft, .memory = FIRST_GRADIENT | SCRATCH | BACKWARD_SCRATCH},
    {"STFT", .since = 17, .summary = "`[N, samples, 1 or 2]` gives `[N, frames, bins, 2]`",
     INPUTS({"signal", TYPES_FLOAT, PORT_SAME | PORT_ANY_RANK},
            {"frame_step", TYPES_INDEX, PORT_SAME_2 | PORT_ANY_RANK},
            {"window", TYPES_FLOAT, PORT_SAME | PORT_OPTIONAL | PORT_ANY_RANK},
            {"frame_length", TYPES_INDEX, PORT_SAME_2 | PORT_OPTIONAL | PORT_ANY_RANK}),
     ATTRS({"onesided", ATTR_BOOL, DEFAULT(1)}), .infer = infer_stft,
     .memory = FIRST_GRADIENT | SCRATCH | BACKWARD_SCRATCH},
    COSINE_WINDOW("HannWindow"),
    COSINE_WINDOW("HammingWindow"),
    COSINE_WINDOW("BlackmanWindow"),
    {"MelWeightMatrix", .since = 17, .summary = "`[dft_length // 2 + 1, num_mel_bins]`",
     INPUTS({"num_mel_bins", TYPES_INDEX, PORT_SAME | PORT_ANY_RANK},
            {"dft_length", TYPES_INDEX, PORT_SAME | PORT_ANY_RANK},
            {"sample_rate", TYPES_INDEX, PORT_SAME | PORT_ANY_RANK},
            {"lower_edge_hertz", TYPES_FLOAT, PORT_SAME_2 | PORT_ANY_RANK},
            {"upper_edge_hertz", TYPES_FLOAT, PORT_SAME_2 | PORT_ANY_RANK}),
     ATTRS({"output_datatype", ATTR_DTYPE, DEFAULT(DTYPE_FLOAT32)}), .prepare = prepare_output_datatype,
     .infer = infer_mel_weight_matrix, .memory = NO_GRADIENT},
    {0},
};

const struct op_family onnx_signal_family = {"Signals", rows};
