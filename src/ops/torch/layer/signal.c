/* Fourier transforms. */
#include "ops/torch/layer/layer.h"
#include "shape/pad.h"
#include "shape/spectrum.h"

/* A row's variant: what the transform does to its last axis, and how many axes it takes by default, where 0 is all. */
enum { AXES_BITS = 3, FROM_REAL = 4, TO_REAL = 8 };

static bool prepare_transform(struct op_call *call)
{
    enum dtype dtype = torch_complex_dtype(dtype_floating(call->inputs[0]->dtype));
    call->outputs->dtype = call->def->variant & TO_REAL ? torch_real_dtype(dtype) : dtype;
    return !(call->def->variant & FROM_REAL) ||
           require_dtype(call->rule, call->inputs[0], TYPES_NUMERIC & ~TYPES_COMPLEX);
}

/* `axes` has room for MAX_RANK. */
static bool read_transformed_axes(struct op_call *call, struct dim_list lengths, int *axes, size_t *count)
{
    const struct tensor *x = call->inputs[0];
    struct int_list listed = attr_ints(&call->attrs, "dim");
    size_t usual = call->def->variant & AXES_BITS;
    *count = listed.given ? listed.count : usual ? usual : lengths.given ? lengths.count : (size_t)x->rank;
    if (*count > (size_t)x->rank)
        return rule_fail(call->rule, FAULT_RANK, "%T has too few axes for a transform over %z", x, *count);
    if (!*count && call->def->variant & (FROM_REAL | TO_REAL))
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "it must transform at least one axis of %T", x);
    if (lengths.given && lengths.count != *count)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "s has %z lengths for %z axes", lengths.count, *count);
    if (listed.given)
        return require_axis_each(call->rule, x, listed, *count, "axes", axes);
    for (size_t i = 0; i < *count; i++)
        axes[i] = x->rank - (int)(*count - i);
    return true;
}

static bool infer_transform(struct op_call *call)
{
    int variant = call->def->variant, axes[MAX_RANK];
    bool is_single = (variant & AXES_BITS) == 1;
    struct dim_list lengths = attr_dims(&call->attrs, is_single ? "n" : "s");
    size_t count;
    if (!read_transformed_axes(call, lengths, axes, &count))
        return false;
    dim *dims = shape_copy(call->rule, call->inputs[0], call->outputs);
    for (size_t i = 0; i < count; i++) {
        dim *size = &dims[axes[i]];
        bool is_last = i + 1 == count, is_given = lengths.given && (is_single || !dim_is(lengths.items[i], -1));
        if (is_given)
            *size = lengths.items[i];
        else if (is_last && variant & TO_REAL)
            *size = onesided_length(call->scope, *size);
        if (!require_at_least(call->rule, *size, 1, "the length of the transform"))
            return !is_given && rule_suspect(call->rule, call->inputs[0], axes[i]);
        if (is_last && variant & FROM_REAL)
            *size = onesided_bins(call->scope, *size);
    }
    return true;
}

static bool infer_shift(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    struct int_list axes = attr_ints(&call->attrs, "dim");
    int axis;
    for (size_t i = 0; i < axes.count; i++)
        if (!torch_wrap_axis(call, x, axes.items[i], &axis))
            return false;
    tensor_share_shape(call->outputs, x);
    return true;
}

static bool infer_frequencies(struct op_call *call)
{
    dim length = attr_dim(&call->attrs, "n");
    call->outputs->dtype = torch_dtype_or(call, DTYPE_FLOAT32);
    tensor_set_shape(call->arena, call->outputs,
                     DIMS(call->def->variant ? onesided_bins(call->scope, length) : length));
    return require_at_least(call->rule, length, 0, "n");
}

/* The frames of a short-time transform. */
struct frames {
    struct window_axis axis;
    dim window_length;
};

static dim size_or(const struct op_call *call, const char *name, dim fallback)
{
    return attr_find(&call->attrs, name) ? attr_dim(&call->attrs, name) : fallback;
}

static bool flag_or(const struct op_call *call, const char *name, bool fallback)
{
    return attr_find(&call->attrs, name) ? attr_bool(&call->attrs, name) : fallback;
}

static bool read_frames(struct op_call *call, struct frames *frames)
{
    struct rule *rule = call->rule;
    dim length = attr_dim(&call->attrs, "n_fft"), window_length = size_or(call, "win_length", length);
    dim hop = size_or(call, "hop_length", dim_div(call->scope, length, dim_of(4)));
    dim pad = attr_bool(&call->attrs, "center") ? dim_div(call->scope, length, dim_of(2)) : dim_of(0);
    *frames = (struct frames){{length, hop, dim_of(1), pad, pad}, window_length};
    if (!require_at_least(rule, hop, 1, "hop_length") || !require_at_least(rule, window_length, 1, "win_length") ||
        !require_shape(rule, call->inputs[1], &window_length, 1))
        return false;
    return dim_require_at_most(call->scope, window_length, length) ||
           rule_fail(rule, FAULT_ATTRIBUTE, "win_length is %D, but must be at most n_fft, which is %D", window_length,
                     length);
}

static bool infer_stft(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *x = call->inputs[0];
    enum pad_mode mode = (enum pad_mode)attr_choice(&call->attrs, "pad_mode");
    struct frames frames;
    dim count;
    if (!read_frames(call, &frames) ||
        ((mode == PAD_REFLECT || mode == PAD_WRAP) &&
         !require_pad_within(rule, x, x->rank - 1, frames.axis.pad_before, frames.axis.pad_after, mode,
                             "to be padded by n_fft // 2")) ||
        !count_windows(rule, x, x->rank - 1, &(struct window){1, &frames.axis}, &frames.axis, &count))
        return false;
    enum dtype dtype = torch_result_type(call->inputs, 2);
    bool is_complex = dtype_in(dtype, TYPES_COMPLEX), onesided = flag_or(call, "onesided", !is_complex);
    if (is_complex && onesided)
        return rule_fail(rule, FAULT_ATTRIBUTE, "a complex signal or window has no one-sided spectrum");
    if (dtype && !is_complex && !attr_find(&call->attrs, "return_complex"))
        return rule_fail(rule, FAULT_ATTRIBUTE, "a real signal needs return_complex") ||
               rule_hint(rule, "set return_complex=True");
    bool gives_complex = flag_or(call, "return_complex", true);
    const dim dims[] = {onesided ? onesided_bins(call->scope, frames.axis.kernel) : frames.axis.kernel, count,
                        dim_of(2)};
    shape_replace_last(rule, x, 1, dims, gives_complex ? 2 : 3, call->outputs);
    call->outputs->dtype = gives_complex ? torch_complex_dtype(dtype) : torch_real_dtype(dtype);
    return true;
}

static bool require_bins(struct op_call *call, dim length)
{
    const struct tensor *x = call->inputs[0];
    bool gives_complex = attr_bool(&call->attrs, "return_complex");
    if (gives_complex && flag_or(call, "onesided", false))
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "a one-sided spectrum gives no complex signal");
    const struct condition two_sided = {tensor_dim(x, -2), REL_EQUAL, length};
    const struct condition choices[] = {two_sided, {two_sided.left, REL_EQUAL, onesided_bins(call->scope, length)}};
    if (!gives_complex && !attr_find(&call->attrs, "onesided") && dim_require_any(call->scope, choices, 2))
        return true;
    return require_size(call->rule, x, -2, choices[flag_or(call, "onesided", !gives_complex)].right,
                        "(the frequencies of n_fft)");
}

static bool infer_istft(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *x = call->inputs[0];
    struct frames frames;
    if (!read_frames(call, &frames) || !require_bins(call, frames.axis.kernel) || !require_filled_from(rule, x, 0))
        return false;
    if (!dim_require_at_most(call->scope, frames.axis.stride, frames.window_length))
        return rule_fail(rule, FAULT_ATTRIBUTE, "hop_length is %D, but must be at most win_length, which is %D",
                         frames.axis.stride, frames.window_length);
    dim length = size_or(call, "length", dim_unknown());
    const struct window overlapped = {1, &frames.axis, .transposed = true};
    if (attr_find(&call->attrs, "length") ? !require_at_least(rule, length, 1, "length")
                                          : !count_windows(rule, x, x->rank - 1, &overlapped, &frames.axis, &length))
        return false;
    shape_replace_last(rule, x, 2, &length, 1, call->outputs);
    enum dtype dtype = torch_result_type(call->inputs, 2);
    call->outputs->dtype = attr_bool(&call->attrs, "return_complex") ? dtype : torch_real_dtype(dtype);
    return true;
}

#define NORM ", norm:{backward|forward|ortho}=None"
#define TRANSFORM(name, parameters, what, flags)                                                                       \
    ROW(TORCH("fft." name, "input, " parameters NORM, infer_transform, what), .variant = (flags),                      \
        .prepare = prepare_transform, .memory = KEEPS_INPUT | SCRATCH, .record = torch_record_long_derivative)
#define TRANSFORMS(name, what, flags)                                                                                  \
    TRANSFORM(name, "n:size=None, dim:int=-1", "The axis becomes `n`" what, (flags) | 1),                              \
        TRANSFORM(name "2", "s:sizes=None, dim:ints=None", "Two axes become `s`" what, (flags) | 2),                   \
        TRANSFORM(name "n", "s:sizes=None, dim:ints=None", "The axes become `s`" what, flags)
#define HALVED ", and then the last transformed one is halved, plus 1"
#define DOUBLED "; by default the last transformed one becomes `2 * (size - 1)`"
#define FRAMES "n_fft:size, hop_length:size=None, win_length:size=None, window:Tensor@1=None, center:bool=True, "
#define FREQUENCIES "n:size, d:float=1.0, *, dtype:dtype=None"

static const struct op_def ops[] = {
    TRANSFORMS("fft", "", 0),
    TRANSFORMS("ifft", "", 0),
    TRANSFORMS("rfft", HALVED, FROM_REAL),
    TRANSFORMS("ihfft", HALVED, FROM_REAL),
    TRANSFORMS("irfft", DOUBLED, TO_REAL),
    TRANSFORMS("hfft", DOUBLED, TO_REAL),
    {TORCH("fft.fftshift", "input, dim:ints=None", infer_shift, "The input's shape"), .aliases = "fft.ifftshift",
     .memory = SCRATCH},
    {TORCH("fft.fftfreq", FREQUENCIES, infer_frequencies, "`[n]`"), .memory = CREATES},
    {TORCH("fft.rfftfreq", FREQUENCIES, infer_frequencies, "`[n // 2 + 1]`"), .variant = FROM_REAL, .memory = CREATES},
    /* The modes are in the order of enum pad_mode. */
    {TORCH("stft",
           "input:Inexact@1-2, " FRAMES
           "pad_mode:{constant|replicate|reflect|circular}=reflect, normalized:bool=False, "
           "onesided:bool=None, return_complex:bool=None, align_to_window:bool=None",
           infer_stft, "`[N, samples]` gives `[N, frequencies, frames]`; N is optional"),
     .record = torch_record_composite},
    {TORCH("istft",
           "input:Complex@2-3, " FRAMES
           "normalized:bool=False, onesided:bool=None, length:size=None, return_complex:bool=False",
           infer_istft, "`[N, frequencies, frames]` gives `[N, samples]`; N is optional"),
     .record = torch_record_composite},
    {0},
};

const struct op_family torch_signal_family = {"Fourier transforms", ops};
