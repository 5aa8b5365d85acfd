/* Ops that make a tensor from a description of it. */
#include "ops/native/argument.h"
#include "shape/contents.h"
#include "shape/select.h"

static bool infer_fill(struct op_call *call)
{
    struct tensor *out = call->outputs, value;
    struct argument shape;
    out->fortran_order = false;
    if (!need_sizes(call, 0, &shape) || (out->dtype != DTYPE_STRING && !read_number(call, "value", 0, &value)))
        return false;
    if (!shape.items)
        return true;
    tensor_set_shape(call->arena, out, shape.items, (int64_t)shape.count);
    if (dtype_in(out->dtype, TYPES_INTEGRAL))
        contents_broadcast(call->rule, converted(call, &value, out->dtype), out);
    return true;
}

enum { START, LIMIT, DELTA, BOUND_COUNT };

/* Takes each of the three from its input, its attribute or its default. A lone input is the limit. */
static bool read_range_bounds(struct op_call *call, struct tensor *bounds, enum dtype *implied)
{
    bool has_input = false, has_fraction = false;
    for (size_t i = 0; i < BOUND_COUNT; i++) {
        const char *name = call->def->inputs[i].name;
        const struct tensor *input = call->input_count != 1 ? op_input(call, i) : i == LIMIT ? call->inputs[0] : NULL;
        bool in_attribute = attr_find(&call->attrs, name);
        if (input && in_attribute)
            return fail_given_twice(call, name, input);
        if (!input && !in_attribute && i == LIMIT)
            return rule_fail(call->rule, FAULT_ATTRIBUTE, "limit is required, as an attribute or as an input");
        if (input ? !require_one_element(call->rule, input) : !read_number(call, name, i == DELTA, &bounds[i]))
            return false;
        if (input)
            bounds[i] = *tensor_with_rank(call->arena, input, 0);
        has_input |= input != NULL;
        has_fraction |= !input && bounds[i].contents == CONTENTS_REALS;
    }
    *implied = DTYPE_INT64;
    if (has_input && !promote_inputs(call, 0, implied))
        return false;
    if (has_fraction)
        *implied = dtype_floating(*implied);
    return true;
}

static bool infer_range(struct op_call *call)
{
    struct tensor bounds[BOUND_COUNT], *out = call->outputs;
    out->fortran_order = false;
    if (!read_range_bounds(call, bounds, &out->dtype) || !apply_dtype_attribute(call, TYPES_NUMERIC))
        return false;
    /* The length does not depend on the result's dtype, and only whole numbers are listed. */
    struct tensor exact = {.dtype = DTYPE_INT64};
    if (!shape_range(call->rule, &bounds[START], &bounds[LIMIT], &bounds[DELTA], &exact))
        return false;
    assign_converted(call, out, &exact);
    return true;
}

static bool infer_one_hot(struct op_call *call)
{
    const struct tensor *indices = call->inputs[0];
    if (!op_input(call, 1) && !attr_find(&call->attrs, "depth"))
        return fail_missing(call, 1);
    dim depth = dim_unknown();
    return read_size(call, 1, &depth) &&
           (indices->rank == RANK_UNKNOWN ||
            shape_one_hot(call->rule, indices, depth, attr_int(&call->attrs, "axis"), call->outputs));
}

static bool infer_diag(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    if (x->rank == 0)
        x = as_vector(call, x);
    if (call->nd4j_rules && x->rank == 2) {
        enum truth row = dim_equal(call->scope, x->dims[0], dim_of(1));
        enum truth column = dim_equal(call->scope, x->dims[1], dim_of(1));
        if (row == YES || column == YES)
            x = as_vector(call, x);
        else if (row == MAYBE || column == MAYBE)
            return true;
    }
    dim *dims = tensor_new_shape(call->arena, call->outputs, 2 * x->rank);
    for (int axis = 0; axis < x->rank; axis++)
        dims[axis] = dims[x->rank + axis] = x->dims[axis];
    return true;
}

static bool infer_diag_part(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    int half = x->rank / 2;
    if (x->rank == 0 || x->rank % 2)
        return rule_fail(call->rule, FAULT_RANK, "%T needs an even number of axes, and at least 2", x);
    for (int axis = 0; axis < half; axis++)
        if (!require_same_size(call->rule, x, axis, x, half + axis))
            return false;
    tensor_set_shape(call->arena, call->outputs, x->dims, half);
    return true;
}

enum { BOUND = PORT_OPTIONAL | PORT_ANY_RANK };

static const struct output_def float_output[] = {{"result", DTYPE_FLOAT32}, {0}};

static const struct op_def ops[] = {
    {"fill", .summary = "A tensor of this shape with value throughout", INPUTS(ARGUMENT("shape")),
     .outputs = float_output,
     ATTRS({"shape", ATTR_DIMS, FROM_INPUT}, {"value", ATTR_ANY, "0"}, {"dtype", ATTR_DTYPE, "float32"}),
     .prepare = prepare_any_dtype, .infer = infer_fill},
    {"range",
     .summary = "The numbers from start to before limit, delta apart. A lone input is the limit. Inputs imply their "
                "promoted dtype, and attributes int64 or float32",
     INPUTS({"start", TYPES_NUMBER, BOUND}, {"limit", TYPES_NUMBER, BOUND}, {"delta", TYPES_NUMBER, BOUND}),
     ATTRS({"start", ATTR_ANY, "0"}, {"limit", ATTR_ANY, FROM_INPUT}, {"delta", ATTR_ANY, "1"},
           {"dtype", ATTR_DTYPE, "implied"}),
     .infer = infer_range},
    {"onehot", .summary = "The shape of indices with a new axis of size depth, which is on at each index and else off",
     INPUTS({"indices", TYPES_NUMERIC, PORT_ANY_RANK}, ARGUMENT("depth")), .outputs = float_output,
     ATTRS({"depth", ATTR_DIM, FROM_INPUT}, {"axis", ATTR_INT, "-1"}, {"on", ATTR_REAL, "1"}, {"off", ATTR_REAL, "0"},
           {"dtype", ATTR_DTYPE, "float32"}),
     .prepare = prepare_any_dtype, .infer = infer_one_hot},
    {"diag", .summary = "A tensor with x on its diagonal, which has x's dims twice over; a scalar gives [1, 1]",
     INPUTS({"x"}), .infer = infer_diag},
    {"diag_part", .summary = "The diagonal of x, whose dims are two equal halves", INPUTS({"x"}),
     .infer = infer_diag_part},
    {0},
};

const struct op_family native_creating_family = {"Creating", ops};
