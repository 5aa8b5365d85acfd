/* Functions and factorisations of a stack of matrices, `[*, m, n]`. */
#include "ops/torch/layer/layer.h"
#include "shape/diagonal.h"
#include "shape/fork.h"
#include "shape/product.h"

/* A row's variant. */
enum { SQUARE = 1, WITH_INFO = 2, WITH_VECTORS = 4, HERMITIAN = 8 };

/* LAPACK has no half precision. */
#define TYPES_SOLVABLE (TYPE(FLOAT32) | TYPE(FLOAT64) | TYPES_COMPLEX)

struct matrices {
    enum dtype dtype, real;
    dim rows, columns, least;
};

static bool read_matrices(struct op_call *call, struct matrices *a)
{
    const struct tensor *x = call->inputs[0];
    if (!require_dtype(call->rule, x, TYPES_SOLVABLE) || !require_rank_between(call->rule, x, 2, MAX_RANK) ||
        (call->def->variant & SQUARE && !require_square(call->rule, x)))
        return false;
    *a = (struct matrices){x->dtype, torch_real_dtype(x->dtype), tensor_dim(x, -2), tensor_dim(x, -1)};
    a->least = dim_min(call->scope, a->rows, a->columns);
    return true;
}

/* Result `index` has these axes for each matrix of the first input. */
static void set_result(struct op_call *call, size_t index, enum dtype dtype, const dim *dims, int count)
{
    call->outputs[index].dtype = dtype;
    shape_replace_last(call->rule, call->inputs[0], 2, dims, count, &call->outputs[index]);
}

static void set_empty_result(struct op_call *call, size_t index)
{
    tensor_set_shape(call->arena, &call->outputs[index], DIMS(dim_of(0)));
}

/* The functions named _ex end with a status for each matrix. */
static bool add_info(struct op_call *call, size_t index)
{
    if (!(call->def->variant & WITH_INFO))
        return true;
    if (!op_make_outputs(call, index + 1))
        return false;
    set_result(call, index, DTYPE_INT32, NULL, 0);
    return true;
}

static bool infer_square_function(struct op_call *call)
{
    tensor_share_shape(call->outputs, call->inputs[0]);
    return require_square(call->rule, call->inputs[0]);
}

static bool infer_inverse(struct op_call *call)
{
    struct matrices a;
    if (!read_matrices(call, &a))
        return false;
    set_result(call, 0, a.dtype, DIMS(a.columns, a.rows));
    return add_info(call, 1);
}

/* The old torch.cholesky checks nothing of an empty tensor. */
static bool infer_old_cholesky(struct op_call *call)
{
    tensor_share_shape(call->outputs, call->inputs[0]);
    return tensor_is_empty(call->scope, call->inputs[0]) || infer_inverse(call);
}

static bool infer_determinant(struct op_call *call)
{
    struct matrices a;
    if (!read_matrices(call, &a))
        return false;
    set_result(call, 0, a.dtype, NULL, 0);
    return true;
}

static bool infer_signed_determinant(struct op_call *call)
{
    if (!op_make_outputs(call, 2) || !infer_determinant(call))
        return false;
    set_result(call, 1, torch_real_dtype(call->inputs[0]->dtype), NULL, 0);
    return true;
}

static bool infer_condition(struct op_call *call)
{
    if (!infer_determinant(call))
        return false;
    call->outputs->dtype = torch_real_dtype(call->outputs->dtype);
    return true;
}

static bool infer_matrix_rank(struct op_call *call)
{
    if (!infer_determinant(call))
        return false;
    call->outputs->dtype = DTYPE_INT64;
    return true;
}

static bool infer_eigen(struct op_call *call)
{
    bool hermitian = call->def->variant & HERMITIAN, with_vectors = call->def->variant & WITH_VECTORS;
    struct matrices a;
    if (!read_matrices(call, &a) || !op_make_outputs(call, 1 + with_vectors))
        return false;
    set_result(call, 0, hermitian ? a.real : torch_complex_dtype(a.dtype), DIMS(a.rows));
    if (with_vectors)
        set_result(call, 1, hermitian ? a.dtype : torch_complex_dtype(a.dtype), DIMS(a.rows, a.rows));
    return true;
}

static bool infer_qr(struct op_call *call)
{
    enum { REDUCED, COMPLETE, ONLY_R };
    int mode = attr_find(&call->attrs, "mode") ? attr_choice(&call->attrs, "mode") : !attr_bool(&call->attrs, "some");
    struct matrices a;
    if (!read_matrices(call, &a) || !op_make_outputs(call, 2))
        return false;
    dim inner = mode == COMPLETE ? a.rows : a.least;
    set_result(call, 0, a.dtype, DIMS(a.rows, inner));
    set_result(call, 1, a.dtype, DIMS(inner, a.columns));
    if (mode == ONLY_R)
        set_empty_result(call, 0);
    return true;
}

static bool infer_singular_values(struct op_call *call)
{
    struct matrices a;
    if (!read_matrices(call, &a))
        return false;
    set_result(call, 0, a.real, DIMS(a.least));
    return true;
}

/* The old torch.svd gives V, where torch.linalg.svd gives its transpose. */
static bool infer_svd(struct op_call *call)
{
    bool is_old = attr_find(&call->attrs, "some");
    bool full = is_old ? !attr_bool(&call->attrs, "some") || !attr_bool(&call->attrs, "compute_uv")
                       : attr_bool(&call->attrs, "full_matrices");
    struct matrices a;
    if (!read_matrices(call, &a) || !op_make_outputs(call, 3))
        return false;
    dim vectors = full ? a.columns : a.least;
    set_result(call, 0, a.dtype, DIMS(a.rows, full ? a.rows : a.least));
    set_result(call, 1, a.real, DIMS(a.least));
    set_result(call, 2, a.dtype, DIMS(is_old ? a.columns : vectors, is_old ? vectors : a.columns));
    return true;
}

static bool infer_lu(struct op_call *call)
{
    struct matrices a;
    if (!read_matrices(call, &a) || !op_make_outputs(call, 3))
        return false;
    set_result(call, 0, a.dtype, DIMS(a.rows, a.rows));
    set_result(call, 1, a.dtype, DIMS(a.rows, a.least));
    set_result(call, 2, a.dtype, DIMS(a.least, a.columns));
    if (!attr_bool(&call->attrs, "pivot"))
        set_empty_result(call, 0);
    return true;
}

static bool infer_lu_factor(struct op_call *call)
{
    struct matrices a;
    if (!read_matrices(call, &a) || !op_make_outputs(call, call->def->variant & WITH_INFO ? 3 : 2))
        return false;
    set_result(call, 0, a.dtype, DIMS(a.rows, a.columns));
    set_result(call, 1, DTYPE_INT32, DIMS(a.least));
    return add_info(call, 2);
}

static bool solve(struct op_call *call, const struct tensor *a, const struct tensor *b, bool left)
{
    return require_dtype(call->rule, a, TYPES_SOLVABLE) && require_square(call->rule, a) &&
           shape_solution(call->rule, a, b, left, call->outputs);
}

static bool infer_triangular_solve(struct op_call *call)
{
    return solve(call, call->inputs[0], call->inputs[1], attr_bool(&call->attrs, "left"));
}

static bool infer_cholesky_solve(struct op_call *call)
{
    return solve(call, call->inputs[1], call->inputs[0], true);
}

/* B holds vectors if it has one axis, or has the shape of A without its last. MAYBE if sizes decide it. */
static bool holds_vectors(struct op_call *call, const struct tensor *a, const struct tensor *b, enum truth *answer)
{
    dim difference = dim_of(0);
    *answer = b->rank == 1 ? YES : NO;
    if (b->rank == 1 || b->rank != a->rank - 1)
        return true;
    for (int axis = 0; axis < b->rank; axis++)
        difference =
            dim_add(call->scope, difference, dim_abs(call->scope, dim_sub(call->scope, a->dims[axis], b->dims[axis])));
    const struct condition same = {difference, REL_EQUAL, dim_of(0)};
    *answer = dim_holds(call->scope, same);
    if (*answer != MAYBE)
        return true;
    /* Whichever it is, B has as many rows as A, unless it multiplies from the other side. */
    bool is_left = !attr_find(&call->attrs, "left") || attr_bool(&call->attrs, "left");
    const struct condition choices[] = {same, {tensor_dim(b, -2), REL_EQUAL, tensor_dim(a, -2)}};
    if (!is_left || dim_require_any(call->scope, choices, COUNT_OF(choices)))
        return rule_fork(call->rule, same, answer);
    *answer = NO;
    return true;
}

static bool infer_solve(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *a = call->inputs[0], *b = call->inputs[1];
    bool left = attr_bool(&call->attrs, "left");
    enum truth vectors;
    if (!require_square(rule, a) || !holds_vectors(call, a, b, &vectors) || (vectors == NO && !solve(call, a, b, left)))
        return false;
    if (vectors == YES) {
        if (!left)
            return rule_fail(rule, FAULT_RANK, "%T holds vectors, which left=False does not take", b);
        if (!require_dtype(rule, a, TYPES_SOLVABLE) || !require_same_size(rule, a, -1, b, -1))
            return false;
        shape_copy_to_rank(rule, a, a->rank - 1, call->outputs);
    }
    return add_info(call, 1);
}

static bool infer_lu_solve(struct op_call *call)
{
    const struct tensor *factors = call->inputs[0];
    return solve(call, factors, call->inputs[2], attr_bool(&call->attrs, "left")) &&
           require_shape(call->rule, call->inputs[1], factors->dims, factors->rank - 1);
}

/* The residuals, the rank and the singular values are empty or not by the driver, and by the data. */
static bool infer_least_squares(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *b = call->inputs[1];
    struct matrices a;
    enum truth vectors;
    if (!read_matrices(call, &a) || !holds_vectors(call, call->inputs[0], b, &vectors) || !op_make_outputs(call, 4))
        return false;
    call->outputs[1].dtype = call->outputs[3].dtype = a.real;
    call->outputs[2].dtype = DTYPE_INT64;
    if (b->rank == call->inputs[0]->rank - 1 && vectors == YES) {
        set_result(call, 0, a.dtype, DIMS(a.columns));
        return require_same_size(rule, call->inputs[0], -2, b, -1);
    }
    return vectors == MAYBE || (require_same_rank(rule, call->inputs[0], b) &&
                                shape_solution(rule, call->inputs[0], b, true, call->outputs));
}

/* The first `split` axes of x and its others are the two sides of a square matrix. */
static bool require_square_split(struct op_call *call, const struct tensor *x, int64_t split)
{
    if (split < 0 || split > x->rank)
        return rule_fail(call->rule, FAULT_RANK, "%T cannot be split after %L axes", x, split);
    dim rows = dim_product(call->scope, x->dims, (size_t)split);
    dim columns = dim_product(call->scope, x->dims + split, (size_t)(x->rank - split));
    if (dim_require_equal(call->scope, rows, columns))
        return require_dtype(call->rule, x, TYPES_SOLVABLE);
    return rule_fail(call->rule, FAULT_DIM, "the first %L axes of %T hold %D elements, but its others %D", split, x,
                     rows, columns) ||
           rule_suspect(call->rule, x, EVERY_AXIS);
}

static bool infer_tensor_inverse(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    int64_t split = attr_int(&call->attrs, "ind");
    if (!require_at_least(call->rule, dim_of(split), 1, "ind") || !require_square_split(call, x, split))
        return false;
    dim *dims = tensor_new_shape(call->arena, call->outputs, x->rank);
    for (int axis = 0; axis < x->rank; axis++)
        dims[axis] = x->dims[(axis + split) % x->rank];
    return true;
}

static bool infer_diagonal(struct op_call *call)
{
    return shape_diagonal(call->rule, call->inputs[0], attr_dim(&call->attrs, "offset"), attr_int(&call->attrs, "dim1"),
                          attr_int(&call->attrs, "dim2"), call->outputs);
}

static bool infer_vander(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    dim columns = attr_find(&call->attrs, "N") ? attr_dim(&call->attrs, "N") : tensor_dim(x, -1);
    call->outputs->dtype = dtype_in(x->dtype, TYPES_INTEGER) ? DTYPE_INT64 : x->dtype;
    shape_append_axis(call->rule, x, columns, call->outputs);
    return require_at_least(call->rule, columns, 2, "N");
}

static bool infer_householder_product(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *x = call->inputs[0], *tau = call->inputs[1];
    struct matrices a;
    if (!read_matrices(call, &a) || !require_rank(rule, tau, x->rank - 1))
        return false;
    for (int axis = 0; axis < x->rank - 2; axis++)
        if (!require_same_size(rule, x, axis, tau, axis))
            return false;
    tensor_share_shape(call->outputs, x);
    return require_size_at_least(rule, x, -2, a.columns, "(the number of columns)") &&
           require_size_at_least(rule, x, -1, tensor_dim(tau, -1), "(the number of reflectors)");
}

#define LINALG(name, parameters, rule, what) TORCH("linalg." name, parameters, rule, what)
#define SAME "`[*, n, n]` keeps its shape"
#define SCALAR "`[*, n, n]` gives `[*]`"
#define AND_INFO ", then a status `[*]`"
#define CHECKS "check_errors:bool=False"
#define SOLVED "`[*, n, n]` and `[*, n, k]` give `[*, n, k]`"
#define QR "`[*, m, n]` gives `[*, m, k]` and `[*, k, n]`, where `k` is `min(m, n)`, or `m` if complete"
#define FACTORED "`[*, m, n]` keeps its shape, then pivots `[*, min(m, n)]`"
#define VALUES "`[*, n, n]` gives `[*, n]`"

static const struct op_def ops[] = {
    {LINALG("det", "A", infer_determinant, SCALAR), .aliases = "det|logdet", .variant = SQUARE,
     .record = torch_record_composite},
    {LINALG("slogdet", "A", infer_signed_determinant, SCALAR " twice"), .aliases = "slogdet", .variant = SQUARE,
     .record = torch_record_composite},
    {LINALG("cond", "input, p:any=None", infer_condition, "`[*, m, n]` gives `[*]`"), .record = torch_record_composite},
    {LINALG("matrix_rank", "input, tol:any=None, hermitian:bool=False, *, atol:any=None, rtol:any=None",
            infer_matrix_rank, "`[*, m, n]` gives `[*]`"),
     .record = torch_record_composite},
    {LINALG("inv", "A", infer_inverse, SAME), .aliases = "inverse", .variant = SQUARE,
     .record = torch_record_composite},
    {LINALG("inv_ex", "A, *, " CHECKS, infer_inverse, SAME AND_INFO), .variant = SQUARE | WITH_INFO,
     .record = torch_record_composite},
    {LINALG("pinv", "input, rcond:any=None, hermitian:bool=False, *, atol:any=None, rtol:any=None", infer_inverse,
            "`[*, m, n]` gives `[*, n, m]`"),
     .aliases = "pinverse"},
    {LINALG("cholesky", "input, upper:bool=False", infer_inverse, SAME), .aliases = "cholesky_inverse",
     .variant = SQUARE, .record = torch_record_composite},
    {TORCH("cholesky", "input, upper:bool=False", infer_old_cholesky, SAME), .variant = SQUARE,
     .record = torch_record_composite},
    {LINALG("cholesky_ex", "input, *, upper:bool=False, " CHECKS, infer_inverse, SAME AND_INFO),
     .variant = SQUARE | WITH_INFO, .record = torch_record_composite},
    {LINALG("matrix_exp", "input:Inexact", infer_square_function, SAME), .aliases = "matrix_exp"},
    {LINALG("matrix_power", "input:Numeric, n:size", infer_square_function, SAME), .aliases = "matrix_power"},
    {LINALG("eigvals", "input", infer_eigen, VALUES), .variant = SQUARE, .record = torch_record_composite},
    {LINALG("eig", "input", infer_eigen, VALUES " and `[*, n, n]`"), .variant = SQUARE | WITH_VECTORS,
     .record = torch_record_composite},
    {LINALG("eigvalsh", "input, UPLO:{L|U|l|u}=L", infer_eigen, VALUES), .variant = SQUARE | HERMITIAN,
     .record = torch_record_composite},
    {LINALG("eigh", "input, UPLO:{L|U|l|u}=L", infer_eigen, VALUES " and `[*, n, n]`"),
     .variant = SQUARE | HERMITIAN | WITH_VECTORS, .record = torch_record_composite},
    {LINALG("qr", "A, mode:{reduced|complete|r}=reduced", infer_qr, QR), .record = torch_record_composite},
    {TORCH("qr", "input, some:bool=True", infer_qr, QR), .record = torch_record_composite},
    {LINALG("svdvals", "A, *, driver:str=None", infer_singular_values, "`[*, m, n]` gives `[*, min(m, n)]`"),
     .record = torch_record_composite},
    {LINALG("svd", "A, full_matrices:bool=True, *, driver:str=None", infer_svd, "U, the singular values, and Vh"),
     .record = torch_record_composite},
    {TORCH("svd", "input, some:bool=True, compute_uv:bool=True", infer_svd, "U, the singular values, and V"),
     .record = torch_record_composite},
    {LINALG("lu", "A, *, pivot:bool=True", infer_lu, "`[*, m, n]` gives `[*, m, m]`, `[*, m, k]` and `[*, k, n]`"),
     .record = torch_record_composite},
    {LINALG("lu_factor", "A, *, pivot:bool=True", infer_lu_factor, FACTORED), .record = torch_record_composite},
    {LINALG("lu_factor_ex", "A, *, pivot:bool=True, " CHECKS, infer_lu_factor, FACTORED AND_INFO), .variant = WITH_INFO,
     .record = torch_record_composite},
    {LINALG("solve", "A, B:Like, *, left:bool=True", infer_solve, SOLVED "; B may hold vectors"),
     .record = torch_record_composite},
    {LINALG("solve_ex", "A, B:Like, *, left:bool=True, " CHECKS, infer_solve, SOLVED AND_INFO), .variant = WITH_INFO,
     .record = torch_record_composite},
    {LINALG("solve_triangular", "input, B:Like, *, upper:bool, left:bool=True, unitriangular:bool=False",
            infer_triangular_solve, SOLVED),
     .memory = KEEPS_INPUTS | KEEPS_OUTPUT | BACKWARD_SCRATCH},
    {TORCH("cholesky_solve", "input, input2:Like, upper:bool=False", infer_cholesky_solve,
           "`[*, n, k]` and `[*, n, n]` give `[*, n, k]`"),
     .record = torch_record_composite},
    {LINALG("lu_solve", "LU, pivots:Index, B:Like, *, left:bool=True, adjoint:bool=False", infer_lu_solve, SOLVED),
     .record = torch_record_composite},
    {LINALG("lstsq", "input, b:Like, rcond:float=None, *, driver:str=None", infer_least_squares,
            "`[*, m, n]` and `[*, m, k]` give `[*, n, k]`, then three results that the driver decides")},
    {LINALG("tensorinv", "input, ind:int=2", infer_tensor_inverse, "The first `ind` axes move to the end"),
     .record = torch_record_composite},
    {LINALG("diagonal", "A, *, offset:size=0, dim1:int=-2, dim2:int=-1", infer_diagonal,
            "The diagonal of two axes, as the last"),
     .memory = VIEW_SLICED},
    {LINALG("vander", "x:Numeric@1-, *, N:size=None", infer_vander, "Appends an axis of `N`, by default the last size"),
     .record = torch_record_composite},
    {LINALG("householder_product", "input, tau:Like", infer_householder_product, "`[*, m, n]` keeps its shape"),
     .aliases = "orgqr", .record = torch_record_composite},
    {0},
};

const struct op_family torch_linalg_family = {"Linear algebra", ops};
