/* Ops that make a tensor from a description of it. */
#include "ops/native/native.h"
#include "ops/native/range.h"
#include "shape/contents.h"
#include "shape/select.h"

static bool infer_fill(struct op_call *call)
{
    struct tensor *out = call->outputs, value;
    struct argument shape;
    out->fortran_order = false;
    if (!need_sizes(call, 0, &shape) || (out->dtype != DTYPE_STRING && !attr_number(&call->attrs, "value", 0, &value)))
        return false;
    if (!shape.items)
        return true;
    tensor_set_shape(call->arena, out, shape.items, (int64_t)shape.count);
    if (dtype_in(out->dtype, TYPES_INTEGRAL))
        contents_broadcast(call->rule, converted(call, &value, out->dtype), out);
    return true;
}

static bool infer_one_hot(struct op_call *call)
{
    const struct tensor *indices = call->inputs[0];
    if (!op_input(call, 1) && !attr_find(&call->attrs, "depth"))
        return fail_missing(call, 1);
    dim depth = dim_unknown();
    nd4j_set_order(call, false);
    return read_size(call, 1, &depth) &&
           (!call->nd4j_rules || require_at_least(call->rule, depth, 1, "under ND4J's rules, depth")) &&
           (indices->rank == RANK_UNKNOWN ||
            shape_one_hot(call->rule, indices, depth, attr_int(&call->attrs, "axis"), call->outputs));
}

static bool infer_diag(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    if (call->nd4j_rules && !require_rank_between(call->rule, x, 0, 3))
        return false;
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
    if (call->nd4j_rules && !require_rank_between(call->rule, x, 2, 6))
        return false;
    for (int axis = 1; call->nd4j_rules && axis < half; axis++)
        if (!require_same_size(call->rule, x, 0, x, axis))
            return rule_note(call->rule, "under ND4J's rules, give all the axes of %N one size", x);
    tensor_set_shape(call->arena, call->outputs, x->dims, half);
    return true;
}

enum { BOUND = PORT_OPTIONAL | PORT_ANY_RANK };

static const struct output_def float_output[] = {{"result", DTYPE_FLOAT32}, {0}};

static const struct op_def ops[] = {
    {"fill", .summary = "A tensor of this shape with value throughout", INPUTS(ARGUMENT("shape")),
     .outputs = float_output,
     ATTRS({"shape", ATTR_DIMS, FROM_INPUT}, {"value", ATTR_ANY, DEFAULT(0)},
           {"dtype", ATTR_DTYPE, DEFAULT(DTYPE_FLOAT32)}),
     .prepare = prepare_any_dtype, .infer = infer_fill, .memory = NO_GRADIENT | DTYPE_AS_DECLARED},
    {"range",
     .summary = "The numbers from start to before limit, delta apart. A lone input is the limit. Inputs imply their "
                "promoted dtype, and attributes int64 or float32",
     INPUTS({"start", TYPES_NUMBER, BOUND}, {"limit", TYPES_NUMBER, BOUND}, {"delta", TYPES_NUMBER, BOUND}),
     ATTRS({"start", ATTR_ANY, DEFAULT(0)}, {"limit", ATTR_ANY, FROM_INPUT}, {"delta", ATTR_ANY, DEFAULT(1)},
           {"dtype", ATTR_DTYPE, .otherwise = "implied"}),
     .infer = infer_native_range, .memory = NO_GRADIENT | DTYPE_AS_DECLARED},
    {"onehot", "one_hot",
     .summary = "The shape of indices with a new axis of size depth, which is on at each index and else off",
     INPUTS({"indices", TYPES_NUMERIC, PORT_ANY_RANK}, ARGUMENT("depth")), .outputs = float_output,
     ATTRS({"depth", ATTR_DIM, FROM_INPUT}, {"axis", ATTR_INT, DEFAULT(-1)}, {"on", ATTR_REAL, DEFAULT(1)},
           {"off", ATTR_REAL, DEFAULT(0)}, {"dtype", ATTR_DTYPE, DEFAULT(DTYPE_FLOAT32)}),
     .prepare = prepare_any_dtype, .infer = infer_one_hot, .memory = NO_GRADIENT | DTYPE_AS_DECLARED},
    {"diag", .summary = "A tensor with x on its diagonal, which has x's dims twice over; a scalar gives [1, 1]",
     INPUTS({"x"}), .infer = infer_diag, .memory = KEEPS_NOTHING},
    {"diag_part", .summary = "The diagonal of x, whose dims are two equal halves", INPUTS({"x"}),
     .infer = infer_diag_part, .memory = KEEPS_NOTHING},
    {0},
};

const struct op_family native_creating_family = {"Creating", ops};
