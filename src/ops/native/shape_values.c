/* Ops that turn a tensor's shape into contents. */
#include "ops/native/query.h"

static bool prepare_shapes_of(struct op_call *call)
{
    return op_make_outputs(call, call->input_count) && prepare_vector_answer(call);
}

static bool infer_shapes_of(struct op_call *call)
{
    for (size_t i = 0; i < call->output_count; i++) {
        const struct tensor *x = op_input(call, i);
        if (x && x->rank != RANK_UNKNOWN)
            answer_vector(call, i, x->dims, x->rank);
    }
    return true;
}

static bool infer_size(struct op_call *call)
{
    return answer_scalar(call, tensor_element_count(call->scope, call->inputs[0]));
}

static bool infer_rank(struct op_call *call)
{
    return answer_scalar(call, dim_of(call->inputs[0]->rank));
}

static bool infer_size_at(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    int axis;
    return attr_axis(&call->attrs, "axis", x, &axis) && answer_scalar(call, x->dims[axis]);
}

static bool infer_string_header_bytes(struct op_call *call)
{
    return answer_scalar(
        call,
        dim_mul_int(call->scope, dim_add_int(call->scope, tensor_element_count(call->scope, call->inputs[0]), 1), 8));
}

static const struct input_def one_input[] = {{"x", 0, PORT_EMPTY}, {0}};
static const struct attr_def result_dtype[] = {{"dtype", ATTR_DTYPE, DEFAULT(DTYPE_INT64)}, {0}};

static const struct op_def ops[] = {
    {"shape_of", "shape", .summary = "x's dims, as an integer vector", .inputs = one_input, .attrs = result_dtype,
     VECTOR_QUERY(infer_shapes_of)},
    {"shapes_of", "shape_n", .summary = "The dims of each input, as an integer vector each",
     INPUTS({"x", 0, PORT_VARIADIC | PORT_ANY_RANK | PORT_EMPTY}), OUTPUTS({"shapes", DTYPE_INT64, PORT_VARIADIC}),
     .attrs = result_dtype, .prepare = prepare_shapes_of, .infer = infer_shapes_of, .memory = NO_GRADIENT},
    {"size", .summary = "The number of x's elements, as a scalar", .inputs = one_input, .attrs = result_dtype,
     SCALAR_QUERY(DTYPE_INT64, infer_size)},
    {"rank", .summary = "The number of x's axes, as a scalar", .inputs = one_input, .attrs = result_dtype,
     SCALAR_QUERY(DTYPE_INT64, infer_rank)},
    {"size_at", .summary = "The size of one axis of x, as a scalar", INPUTS({"x"}),
     ATTRS({"axis", ATTR_INT, .required = true}, {"dtype", ATTR_DTYPE, DEFAULT(DTYPE_INT64)}),
     SCALAR_QUERY(DTYPE_INT64, infer_size_at)},
    {"string_header_bytes", .summary = "The bytes of offsets that start a string array of x's size: 8 * (elements + 1)",
     .inputs = one_input, SCALAR_QUERY(DTYPE_INT64, infer_string_header_bytes)},
    {0},
};

const struct op_family native_shape_value_family = {"Shapes as values", ops};
