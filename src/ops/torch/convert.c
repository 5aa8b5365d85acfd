/* Copies, casts, and methods that overwrite a tensor's elements. */
#include "ops/torch/call.h"
#include "ops/torch/tensors.h"
#include "shape/contents.h"

static bool infer_copy(struct op_call *call)
{
    assign_converted(call, call->outputs, call->inputs[0]);
    return true;
}

static bool prepare_to(struct op_call *call)
{
    const struct tensor *other = op_input(call, 1);
    call->outputs->dtype = torch_dtype_or(call, other ? other->dtype : call->inputs[0]->dtype);
    return true;
}

/* Tensor.type also takes a class such as torch.cuda.FloatTensor, or its name. */
static bool prepare_type(struct op_call *call)
{
    static const enum dtype dtypes[] = {DTYPE_FLOAT32, DTYPE_FLOAT64, DTYPE_FLOAT16, DTYPE_BFLOAT16, DTYPE_UINT8,
                                        DTYPE_INT8,    DTYPE_INT16,   DTYPE_INT32,   DTYPE_INT64,    DTYPE_BOOL};
    struct text rest = attr_string(&call->attrs, "dtype"), last = rest;
    call->outputs->dtype = torch_dtype_named(rest);
    text_drop_suffix(&rest, "'>");
    while (rest.length)
        last = text_split(&rest, '.');
    int place = choice_index("Float|Double|Half|BFloat16|Byte|Char|Short|Int|Long|Bool",
                             text_drop_suffix(&last, "Tensor") ? last : text_of(""));
    if (place >= 0)
        call->outputs->dtype = dtypes[place];
    return true;
}

static bool infer_copy_into(struct op_call *call)
{
    const struct tensor *source = call->inputs[1];
    if (!require_broadcasts_to(call->rule, source, call->inputs[0]))
        return false;
    tensor_share_shape(call->outputs, call->inputs[0]);
    contents_broadcast(call->rule, converted(call, source, call->outputs->dtype), call->outputs);
    return true;
}

static bool infer_fill(struct op_call *call)
{
    return require_rank(call->rule, call->inputs[1], 0) && infer_copy_into(call);
}

static bool infer_fill_diagonal(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    for (int axis = 1; x->rank > 2 && axis < x->rank; axis++)
        if (!require_same_size(call->rule, x, 0, x, axis))
            return false;
    return infer_same_shape(call);
}

static bool infer_view_as_real(struct op_call *call)
{
    call->outputs->dtype = torch_real_dtype(call->inputs[0]->dtype);
    shape_append_axis(call->rule, call->inputs[0], dim_of(2), call->outputs);
    return true;
}

static bool infer_view_as_complex(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    call->outputs->dtype = torch_complex_dtype(x->dtype);
    shape_copy_to_rank(call->rule, x, x->rank - 1, call->outputs);
    return require_dtype(call->rule, x, TYPES_IEEE) &&
           require_size(call->rule, x, -1, dim_of(2), "(a real and an imaginary part)");
}

#define COPY(name, parameters, what) TORCH(name, parameters, infer_copy, what)
#define CAST(name, type, spelt)                                                                                        \
    COPY("Tensor." name, "input", "The elements as " spelt), OUTPUTS(ROW("output", DTYPE_##type)),                     \
        .memory = VIEW_UNLESS_CAST
#define DRAW(name, parameters, what) TORCH("Tensor." name, parameters, infer_same_shape, what), .memory = IN_PLACE
#define TO_OPTIONS "non_blocking:bool=False, copy:bool=False"

static const struct op_def ops[] = {
    {COPY("clone", "input", "A copy"), .aliases = "Tensor.__deepcopy__", .memory = LIKE_ADD},
    {COPY("detach", "input", "The same elements, with no gradient"), .aliases = "Tensor.data",
     .memory = VIEW_RESHAPED | NO_GRADIENT},
    {COPY("Tensor.contiguous", "input", "The same elements, in order in memory"), .record = torch_record_contiguous},
    {COPY("Tensor.cpu", "input", "The same elements"), .aliases = "Tensor.pin_memory|resolve_conj|resolve_neg",
     .memory = VIEW_RESHAPED},
    {COPY("conj", "input", "The complex conjugate"), .aliases = "conj_physical", .memory = LIKE_ADD},
    {COPY("positive", "input:Numeric", "+input"), .memory = VIEW_RESHAPED},
    {COPY("Tensor.cuda", "input, device:any=None, non_blocking:bool=False", "The same elements, on a GPU"),
     .memory = VIEW_RESHAPED},
    {COPY("Tensor.requires_grad_", "input, requires_grad:bool=True", "The same tensor"),
     .record = torch_record_requires_grad},
    {COPY("Tensor.to",
          "input, dtype:dtype, " TO_OPTIONS "; input, other, " TO_OPTIONS
          "; input, device:any=None, dtype:dtype=None, " TO_OPTIONS,
          "The elements in another dtype, or on another device"),
     .prepare = prepare_to, .record = torch_record_conversion},
    {COPY("Tensor.type_as", "input, other:Tensor@?", "The elements in other's dtype"), .prepare = prepare_to,
     .record = torch_record_conversion},
    {COPY("Tensor.type", "input, dtype:str, non_blocking:bool=False", "The elements in another dtype"),
     .prepare = prepare_type, .record = torch_record_conversion},
    {CAST("float", FLOAT32, "float32")},
    {CAST("double", FLOAT64, "float64")},
    {CAST("half", FLOAT16, "float16")},
    {CAST("bfloat16", BFLOAT16, "bfloat16")},
    {CAST("long", INT64, "int64")},
    {CAST("int", INT32, "int32")},
    {CAST("short", INT16, "int16")},
    {CAST("char", INT8, "int8")},
    {CAST("byte", UINT8, "uint8")},
    {CAST("bool", BOOL, "bool")},
    {CAST("cfloat", COMPLEX64, "complex64")},
    {CAST("cdouble", COMPLEX128, "complex128")},
    {TORCH("view_as_real", "input:Complex", infer_view_as_real, "The two parts, on a new last axis"),
     .memory = IN_PLACE | PASSES_GRADIENT | DTYPE_AS_DECLARED},
    {TORCH("view_as_complex", "input:Tensor@1-", infer_view_as_complex,
           "Complex numbers from the pairs on the last axis"),
     .memory = IN_PLACE | PASSES_GRADIENT | DTYPE_AS_DECLARED},
    {TORCH("Tensor.copy_", "input, other:Tensor+, non_blocking:bool=False", infer_copy_into,
           "other, in input's shape and dtype"),
     .memory = IN_PLACE},
    {TORCH("fill", "input, value:Tensor+", infer_fill, "The value, in input's shape and dtype"),
     .memory = ELEMENTWISE_OP},
    {TORCH("zero_", "input", infer_same_shape, "Zeros, in place"), .memory = IN_PLACE},
    {TORCH("Tensor.fill_diagonal_", "input:Tensor@2-, fill_value:scalar, wrap:bool=False", infer_fill_diagonal,
           "The value on the diagonal, in place"),
     .memory = IN_PLACE},
    {DRAW("uniform_", "input:Inexact, from:float=0, to:float=1", "Uniform draws, in place")},
    {DRAW("normal_", "input:Inexact, mean:float=0, std:float=1", "Normal or log-normal draws, in place"),
     .aliases = "Tensor.log_normal_"},
    {DRAW("cauchy_", "input:Float, median:float=0, sigma:float=1", "Cauchy draws, in place")},
    {DRAW("exponential_", "input:Float, lambd:float=1", "Exponential draws, in place")},
    {DRAW("geometric_", "input:Ordered, p:float", "Geometric draws, in place")},
    {DRAW("bernoulli_", "input:Real, p:any=0.5", "Draws of 0 or 1, in place")},
    {DRAW("random_", "input:Real, from:size=0, to:size=None", "Random integers, in place")},
    {0},
};

const struct op_family torch_convert_family = {"Copies and casts", ops};
