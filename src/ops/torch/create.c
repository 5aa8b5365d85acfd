/* New tensors: constant, counted off or random. */
#include "ops/torch/tensors.h"
#include "shape/arithmetic.h"
#include "shape/contents.h"
#include "shape/diagonal.h"
#include "shape/real.h"
#include "shape/select.h"

/* A row's variant. */
enum filling { ARBITRARY, ZEROS, ONES, FLOATS };

static bool set_sizes(struct op_call *call, const char *name)
{
    struct dim_list sizes = attr_dims(&call->attrs, name);
    tensor_set_shape(call->arena, call->outputs, sizes.items, (int64_t)sizes.count);
    return require_sizes(call->rule, text_of(name), sizes.items, sizes.count);
}

static bool require_float_result(struct op_call *call)
{
    enum dtype dtype = call->outputs->dtype;
    return !dtype_in(dtype, TYPES_WHOLE) ||
           rule_fail(call->rule, FAULT_DTYPE, "it draws floats, but the result would be %Y", dtype) ||
           rule_hint(call->rule, "give it a floating-point dtype");
}

/* The shape is `size` or else the input's, and the dtype is `dtype` or else the input's or the value's. */
static bool infer_filled(struct op_call *call)
{
    const struct tensor *model = op_input(call, 0), *value = torch_tensor(call, "fill_value");
    enum filling filling = (enum filling)call->def->variant;
    struct tensor *out = call->outputs, constant = {.dtype = DTYPE_INT64};
    enum dtype usual = call->def->outputs ? call->def->outputs->dtype : DTYPE_FLOAT32;
    if (value)
        usual = torch_number_dtype(value->dtype);
    out->dtype = torch_dtype_or(call, model ? model->dtype : usual);
    if (model && !attr_find(&call->attrs, "size"))
        tensor_share_shape(out, model);
    else if (!set_sizes(call, "size"))
        return false;
    if (filling == ZEROS || filling == ONES) {
        tensor_set_scalar(call->arena, &constant, dim_of(filling == ONES));
        value = &constant;
    }
    if (value && (dtype_in(out->dtype, TYPES_WHOLE) || out->rank == 0))
        contents_broadcast(call->rule, converted(call, value, out->dtype), out);
    return filling != FLOATS || require_float_result(call);
}

static bool infer_random_integers(struct op_call *call)
{
    dim low = attr_dim(&call->attrs, "low"), high = attr_dim(&call->attrs, "high");
    if (!dim_require(call->scope, (struct condition){low, REL_LESS, high}))
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "low is %D, but must be below high, which is %D", low, high);
    return infer_filled(call);
}

static bool infer_data(struct op_call *call)
{
    const struct attr_value *data = attr_find(&call->attrs, "data");
    const struct tensor *model = op_input(call, 0);
    struct tensor literal = {0};
    if (!data)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "the data is None");
    if (data->kind == VALUE_STRING) {
        op_warn_unchecked(call, "its data is not listed, so the result is unknown");
        call->outputs->dtype = torch_dtype_or(call, DTYPE_UNKNOWN);
        return true;
    }
    if (data->kind == VALUE_TENSOR && !data->tensor->python_number)
        literal = *data->tensor;
    else if (!torch_literal(call, data, &literal))
        return false;
    call->outputs->dtype = torch_dtype_or(call, model ? model->dtype : literal.dtype);
    /* Python's floats were rounded to float32, so they are not exact in any other dtype. */
    if (literal.dtype == DTYPE_FLOAT32 && call->outputs->dtype != DTYPE_FLOAT32)
        literal.contents = CONTENTS_NONE;
    assign_converted(call, call->outputs, &literal);
    return true;
}

static bool infer_scalar_tensor(struct op_call *call)
{
    call->outputs->dtype = torch_dtype_or(call, DTYPE_FLOAT32);
    assign_converted(call, call->outputs, torch_tensor(call, "s"));
    return true;
}

/* Unlike Python's range, it refuses to run away from its end. */
static bool require_direction(struct op_call *call, const struct tensor *const *bounds)
{
    struct rule *rule = call->rule;
    dim start = contents_first_int(bounds[0]), end = contents_first_int(bounds[1]);
    dim step = contents_first_int(bounds[2]), zero = dim_of(0);
    if (bounds[0]->dtype != DTYPE_INT64 &&
        (!real_comparable(rule, real_element(rule, bounds[0], 0), real_element(rule, bounds[1], 0), &start, &end) ||
         !real_comparable(rule, real_element(rule, bounds[2], 0), real_of(0), &step, &zero)))
        return true;
    enum truth falls = dim_less(call->scope, step, zero);
    return falls == MAYBE || dim_require_at_most(call->scope, falls == YES ? end : start, falls == YES ? start : end) ||
           rule_fail(rule, FAULT_SIZE, "the step leads away from the end");
}

static bool infer_arange(struct op_call *call)
{
    const struct tensor *start = torch_tensor(call, "start");
    const struct tensor *bounds[] = {start ? start : torch_value_tensor(call, &(struct attr_value){.kind = VALUE_INT}),
                                     torch_tensor(call, "end"), torch_tensor(call, "step")};
    bool whole = true;
    for (size_t i = 0; i < COUNT_OF(bounds); i++)
        whole &= dtype_in(bounds[i]->dtype, TYPES_WHOLE);
    struct tensor *out = call->outputs;
    out->dtype = torch_dtype_or(call, whole ? DTYPE_INT64 : DTYPE_FLOAT32);
    /* PyTorch counts in float64, but for int64 it first drops each bound's fraction. */
    for (size_t i = 0; i < COUNT_OF(bounds); i++)
        bounds[i] = converted(call, bounds[i], whole || out->dtype == DTYPE_INT64 ? DTYPE_INT64 : DTYPE_FLOAT64);
    return require_direction(call, bounds) && shape_range(call->rule, bounds[0], bounds[1], bounds[2], out);
}

static bool infer_spaced(struct op_call *call)
{
    const struct tensor *ends[] = {torch_tensor(call, "start"), torch_tensor(call, "end")};
    bool is_complex = dtype_in(torch_result_type(ends, 2), TYPES_COMPLEX);
    call->outputs->dtype = torch_dtype_or(call, is_complex ? DTYPE_COMPLEX64 : DTYPE_FLOAT32);
    return set_sizes(call, "steps");
}

static bool infer_vector(struct op_call *call)
{
    bool is_window = call->def->variant == FLOATS;
    call->outputs->dtype = torch_dtype_or(call, is_window ? DTYPE_FLOAT32 : DTYPE_INT64);
    return set_sizes(call, is_window ? "window_length" : "n");
}

static bool infer_eye(struct op_call *call)
{
    dim sizes[] = {attr_dim(&call->attrs, "n"), attr_dim(&call->attrs, attr_find(&call->attrs, "m") ? "m" : "n")};
    call->outputs->dtype = torch_dtype_or(call, DTYPE_FLOAT32);
    tensor_set_shape(call->arena, call->outputs, sizes, 2);
    return require_sizes(call->rule, text_of("the shape"), sizes, 2);
}

/* A row's variant says whether it is the upper triangle. */
static bool infer_triangle_indices(struct op_call *call)
{
    dim sizes[] = {attr_dim(&call->attrs, "row"), attr_dim(&call->attrs, "col")};
    if (!require_sizes(call->rule, text_of("the shape"), sizes, 2))
        return false;
    dim count = triangle_count(call->scope, sizes[0], sizes[1], attr_dim(&call->attrs, "offset"), call->def->variant);
    call->outputs->dtype = torch_dtype_or(call, DTYPE_INT64);
    tensor_set_shape(call->arena, call->outputs, DIMS(dim_of(2), count));
    return true;
}

static bool infer_normal(struct op_call *call)
{
    if (!call->input_count)
        return infer_filled(call);
    const struct tensor *model = call->inputs[call->inputs[0]->python_number];
    call->outputs->dtype = model->dtype;
    return require_float_result(call) && shape_broadcast(call->rule, call->inputs, 2, call->outputs);
}

static bool infer_multinomial(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    dim count = attr_dim(&call->attrs, "num_samples");
    shape_replace_axis(call->rule, x, -1, count, call->outputs);
    return require_at_least(call->rule, count, 1, "num_samples") &&
           (attr_bool(&call->attrs, "replacement") ||
            require_size_at_least(call->rule, x, -1, count, "(num_samples, without replacement)"));
}

#define DTYPE "dtype:dtype=None"
#define FILLED(name, parameters, filling, what)                                                                        \
    TORCH(name, parameters, infer_filled, what), .variant = (filling), .record = torch_record_filled
#define SIZED(name, filling, what) FILLED(name, "*size:sizes, " DTYPE, filling, what)
#define LIKE(name, filling, what) FILLED(name "_like", "input, *, " DTYPE, filling, what " in input's shape")
#define NEW(name, filling, what)                                                                                       \
    FILLED("Tensor.new_" name, "input, *size:sizes, " DTYPE, filling, what " in input's dtype")
#define SPACED "start:scalar, end:scalar, steps:size, "
#define TRIANGLE "row:size, col:size, offset:size=0, *, " DTYPE

static const struct op_def ops[] = {
    {TORCH("tensor", "data:any, " DTYPE ", device:any=None, *, copy:any=None", infer_data,
           "A tensor of numbers or nested lists"),
     .aliases = "as_tensor|asarray", .record = torch_record_data},
    {TORCH("Tensor.new_tensor", "input, data:any, *, " DTYPE, infer_data, "The data in input's dtype"),
     .memory = CREATES},
    {TORCH("scalar_tensor", "s:scalar, *, " DTYPE, infer_scalar_tensor, "A tensor of rank 0"), .memory = CREATES},
    {SIZED("empty", ARBITRARY, "Arbitrary elements")},
    {SIZED("zeros", ZEROS, "Zeros")},
    {SIZED("ones", ONES, "Ones")},
    {SIZED("rand", FLOATS, "Random floats"), .aliases = "randn"},
    {FILLED("full", "size:sizes, fill_value:scalar, *, " DTYPE, ARBITRARY, "The value everywhere")},
    {LIKE("empty", ARBITRARY, "Arbitrary elements")},
    {LIKE("zeros", ZEROS, "Zeros")},
    {LIKE("ones", ONES, "Ones")},
    {LIKE("rand", FLOATS, "Random floats"), .aliases = "randn_like"},
    {FILLED("full_like", "input, fill_value:scalar, *, " DTYPE, ARBITRARY, "The value in input's shape")},
    {NEW("empty", ARBITRARY, "Arbitrary elements")},
    {NEW("zeros", ZEROS, "Zeros")},
    {NEW("ones", ONES, "Ones")},
    {FILLED("Tensor.new_full", "input, size:sizes, fill_value:scalar, *, " DTYPE, ARBITRARY,
            "The value in input's dtype")},
    {FILLED("Tensor.resize_", "input, *size:sizes", ARBITRARY, "Any number of elements, in place")},
    {TORCH("randint", "low:size, high:size, size:sizes, *, " DTYPE "; high:size, size:sizes, *, low:size=0, " DTYPE,
           infer_random_integers, "Random integers"),
     .outputs = torch_long_output, .memory = CREATES},
    {TORCH("randint_like", "input, low:size, high:size, *, " DTYPE "; input, high:size, *, " DTYPE,
           infer_random_integers, "Random integers in input's shape"),
     .memory = CREATES},
    {TORCH("randperm", "n:size, *, " DTYPE, infer_vector, "The integers below n, shuffled"), .memory = CREATES},
    {TORCH("normal", "mean:float, std:float, size:sizes, *, " DTYPE "; mean:Tensor+, std:Tensor+=1.0", infer_normal,
           "Normal draws"),
     .variant = FLOATS, .memory = ELEMENTWISE_OP},
    {TORCH("bernoulli", "input:Float; input:Real, p:float", infer_same_shape, "Draws of 0 or 1"),
     .memory = ELEMENTWISE_OP},
    {TORCH("poisson", "input:Float", infer_same_shape, "Poisson draws"), .memory = ELEMENTWISE_OP},
    {TORCH("multinomial", "input:Float@1-2, num_samples:size, replacement:bool=False", infer_multinomial,
           "Indices drawn by the weights in each row"),
     .outputs = torch_long_output, .memory = CREATES},
    {TORCH("arange", "start:scalar, end:scalar, step:scalar=1, *, " DTYPE "; end:scalar, *, step:scalar=1, " DTYPE,
           infer_arange, "The numbers from start to before end"),
     .memory = CREATES},
    {TORCH("linspace", SPACED "*, " DTYPE, infer_spaced, "Evenly spaced numbers"), .memory = CREATES},
    {TORCH("logspace", SPACED "base:float=10, *, " DTYPE, infer_spaced, "Evenly spaced powers"), .memory = CREATES},
    {TORCH("hann_window", "window_length:size, periodic:bool=True, alpha:float=None, beta:float=None, *, " DTYPE,
           infer_vector, "A window function"),
     .variant = FLOATS, .aliases = "hamming_window|bartlett_window|blackman_window|kaiser_window", .memory = CREATES},
    {TORCH("eye", "n:size, m:size=None, *, " DTYPE, infer_eye, "Ones on the diagonal"), .memory = CREATES},
    {TORCH("tril_indices", TRIANGLE, infer_triangle_indices, "The coordinates of a lower triangle"), .memory = CREATES},
    {TORCH("triu_indices", TRIANGLE, infer_triangle_indices, "The coordinates of an upper triangle"), .variant = true,
     .memory = CREATES},
    {0},
};

const struct op_family torch_create_family = {"New tensors", ops};
