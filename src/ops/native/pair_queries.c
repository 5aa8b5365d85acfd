/* Queries that compare the shapes of their inputs. */
#include "ops/native/query.h"
#include "shape/reduce.h"

static enum truth either(enum truth a, enum truth b)
{
    return a == YES || b == YES ? YES : a == NO ? b : MAYBE;
}

static enum truth both(enum truth a, enum truth b)
{
    return a == NO || b == NO ? NO : a == YES ? b : MAYBE;
}

static int count_of(uint64_t mask)
{
    return __builtin_popcountll(mask);
}

/* The axes of which something surely holds, and those of which a symbol decides it. */
struct verdicts {
    uint64_t sure, doubtful;
};

static void note(struct verdicts *verdicts, int axis, enum truth truth)
{
    if (truth != NO)
        *(truth == YES ? &verdicts->sure : &verdicts->doubtful) |= (uint64_t)1 << axis;
}

static bool answer_verdicts(struct op_call *call, struct verdicts verdicts)
{
    if (verdicts.doubtful)
        return answer_length(call, count_of(verdicts.sure), count_of(verdicts.sure | verdicts.doubtful));
    return answer_axes(call, verdicts.sure);
}

/* The axes of `big` whose size is that of `small`, lined up at the end. */
static struct verdicts equal_axes(struct dim_scope *scope, const struct tensor *big, const struct tensor *small)
{
    struct verdicts equal = {0};
    for (int axis = 0, own = small->rank - big->rank; axis < big->rank; axis++, own++)
        if (own >= 0)
            note(&equal, axis, dim_equal(scope, big->dims[axis], small->dims[own]));
    return equal;
}

static enum truth broadcastable(struct dim_scope *scope, const struct tensor *a, const struct tensor *b)
{
    enum truth all = YES;
    for (int back = -1; - back <= a->rank && -back <= b->rank; back--) {
        dim left = tensor_dim(a, back), right = tensor_dim(b, back);
        enum truth has_one = either(dim_equal(scope, left, dim_of(1)), dim_equal(scope, right, dim_of(1)));
        all = both(all, either(has_one, dim_equal(scope, left, right)));
    }
    return all;
}

static bool infer_are_broadcastable(struct op_call *call)
{
    return answer_truth(call, broadcastable(call->scope, call->inputs[0], call->inputs[1]));
}

static bool prepare_dynamic_shape(struct op_call *call)
{
    return prepare_vector_answer(call) && prepare_promoted(call) && nd4j_require_one_dtype(call);
}

static bool infer_dynamic_shape(struct op_call *call)
{
    struct tensor *held = ARENA_ARRAY(call->arena, struct tensor, call->input_count), result = {.rank = RANK_UNKNOWN};
    const struct tensor **operands = ARENA_ARRAY(call->arena, const struct tensor *, call->input_count);
    dim length = dim_of(0);
    for (size_t i = 0; i < call->input_count; i++) {
        if (!read_held_shape(call, i, &held[i]))
            return false;
        operands[i] = &held[i];
        length = dim_max(call->scope, length, tensor_with_rank(call->arena, call->inputs[i], 1)->dims[0]);
    }
    if (!shape_broadcast(call->rule, operands, call->input_count, &result))
        return false;
    if (result.rank != RANK_UNKNOWN)
        return answer_vector(call, 0, result.dims, result.rank);
    tensor_set_shape(call->arena, call->outputs, &length, 1);
    return true;
}

static bool infer_backward_axes(struct op_call *call)
{
    const struct tensor *operand = call->inputs[0], *result = call->inputs[1];
    if (!require_broadcasts_to(call->rule, operand, result))
        return false;
    struct verdicts summed = {all_axes(result->rank)}, equal = equal_axes(call->scope, result, operand);
    summed.sure &= ~(equal.sure | equal.doubtful);
    summed.doubtful = equal.doubtful;
    return answer_verdicts(call, summed);
}

/* Each size of `small` takes the first equal one of `big` after the last one taken. */
static bool answer_unaligned(struct op_call *call, const struct tensor *big, const struct tensor *small)
{
    uint64_t taken = 0;
    guard_spend(call->arena->guard, (uint64_t)big->rank * (uint64_t)small->rank);
    for (int i = 0, next = 0; i < small->rank; i++) {
        struct verdicts equal = {0};
        for (int axis = next; axis < big->rank && !equal.sure; axis++)
            note(&equal, axis, dim_equal(call->scope, big->dims[axis], small->dims[i]));
        if (equal.doubtful) {
            int most_left = small->rank - i < big->rank - next ? small->rank - i : big->rank - next;
            return answer_length(call, count_of(taken | equal.sure), count_of(taken) + most_left);
        }
        if (equal.sure)
            next = __builtin_ctzll(equal.sure) + 1;
        taken |= equal.sure;
    }
    return answer_axes(call, taken);
}

static bool infer_same_dims(struct op_call *call)
{
    bool swapped = call->inputs[1]->rank > call->inputs[0]->rank;
    const struct tensor *big = call->inputs[swapped], *small = call->inputs[!swapped];
    if (attr_bool(&call->attrs, "aligned"))
        return answer_verdicts(call, equal_axes(call->scope, big, small));
    return answer_unaligned(call, big, small);
}

/* Whether the two broadcast, to no more elements than one of them has. */
static enum truth one_covers_other(struct op_call *call, const struct tensor *big, const struct tensor *small)
{
    struct dim_scope *scope = call->scope;
    enum truth fits = broadcastable(scope, big, small);
    struct tensor result = {0};
    /* They are known to broadcast, so this records no constraint. */
    if (fits != YES || !shape_broadcast(call->rule, call->inputs, 2, &result))
        return fits;
    dim count = tensor_element_count(scope, &result);
    return either(dim_at_most(scope, count, tensor_element_count(scope, big)),
                  dim_at_most(scope, count, tensor_element_count(scope, small)));
}

static bool infer_tad_axes(struct op_call *call)
{
    const struct tensor *big = call->inputs[0], *small = call->inputs[1];
    if (small->rank > big->rank) {
        rule_record_fault(call->rule, FAULT_RANK, "%T has more axes than %T", small, big);
        return rule_note(call->rule, "swap the two inputs");
    }
    enum truth covers = one_covers_other(call, big, small);
    if (covers == NO)
        return answer_axes(call, 0);
    struct verdicts equal = equal_axes(call->scope, big, small);
    if (covers == MAYBE)
        equal = (struct verdicts){0, equal.sure | equal.doubtful};
    return answer_verdicts(call, equal);
}

/* Each size of x at the axes in `mask` is one of other's at the axes in `other_mask`. Adds those sizes to `sum`. */
static bool require_each_among(struct op_call *call, const struct tensor *x, uint64_t mask, const struct tensor *other,
                               uint64_t other_mask, dim *sum)
{
    for (; mask; mask &= mask - 1) {
        dim size = x->dims[__builtin_ctzll(mask)];
        struct condition choices[MAX_RANK];
        size_t count = 0;
        for (uint64_t left = other_mask; left; left &= left - 1)
            choices[count++] = (struct condition){size, REL_EQUAL, other->dims[__builtin_ctzll(left)]};
        if (!dim_require_any(call->scope, choices, count))
            return false;
        *sum = dim_add(call->scope, *sum, size);
    }
    return true;
}

/* The two have the same sizes, in any order. */
static bool require_same_sizes(struct op_call *call, const struct tensor *a, const struct tensor *b)
{
    uint64_t a_left = all_axes(a->rank), b_left = a_left;
    guard_spend(call->arena->guard, (uint64_t)a->rank * (uint64_t)b->rank);
    for (int to = 0; to < b->rank; to++) {
        for (int from = 0; from < a->rank; from++) {
            if ((a_left >> from & 1) && dim_equal(call->scope, a->dims[from], b->dims[to]) == YES) {
                a_left ^= (uint64_t)1 << from;
                b_left ^= (uint64_t)1 << to;
                break;
            }
        }
    }
    dim a_sum = dim_of(0), b_sum = dim_of(0);
    if (!require_each_among(call, a, a_left, b, b_left, &a_sum) ||
        !require_each_among(call, b, b_left, a, a_left, &b_sum) || !dim_require_equal(call->scope, a_sum, b_sum))
        return rule_fail(call->rule, FAULT_DIM, "no permutation gives %T the shape of %T", a, b);
    /* Up to four sizes with the same members and the same sum are the same. */
    if (count_of(a_left) > 4)
        op_warn_unchecked(call, "too many sizes of %N are symbolic to tell whether %N is a permutation of it", a, b);
    return true;
}

static bool infer_permutation(struct op_call *call)
{
    const struct tensor *a = call->inputs[0], *b = call->inputs[1];
    uint64_t left = all_axes(a->rank);
    if (!require_same_rank(call->rule, a, b) || !require_same_sizes(call, a, b))
        return false;
    struct verdicts equal = equal_axes(call->scope, a, b);
    if (equal.sure == left)
        return answer_axes(call, 0);
    if ((equal.sure | equal.doubtful) == left)
        return answer_length(call, 0, a->rank);
    dim axes[MAX_RANK];
    for (int to = 0; to < b->rank; to++) {
        enum truth match = NO;
        int from = -1;
        while (match == NO && ++from < a->rank)
            match = left >> from & 1 ? dim_equal(call->scope, a->dims[from], b->dims[to]) : NO;
        if (match != YES)
            return answer_length(call, a->rank, a->rank);
        left ^= (uint64_t)1 << from;
        axes[to] = dim_of(from);
    }
    return answer_vector(call, 0, axes, a->rank);
}

static const struct input_def a_and_b[] = {{"a"}, {"b"}, {0}};

static const struct op_def ops[] = {
    {"are_broadcastable", .summary = "Whether a and b broadcast, as a bool scalar", .inputs = a_and_b,
     SCALAR_QUERY(DTYPE_BOOL, infer_are_broadcastable)},
    {"broadcast_dynamic_shape", .summary = "The shapes that the integer vectors hold, broadcast together",
     INPUTS({"shape", TYPES_INTEGRAL, PORT_VARIADIC | PORT_ANY_RANK}), .prepare = prepare_dynamic_shape,
     .infer = infer_dynamic_shape, .memory = NO_GRADIENT},
    {"broadcast_backward_axes",
     .summary = "The axes of result that a gradient sums over: those that operand lacks, or is stretched along",
     INPUTS({"operand"}, {"result"}), VECTOR_QUERY(infer_backward_axes)},
    {"dims_with_same_shape",
     .summary = "The axes of the input of higher rank whose size the other shares, lined up at the end. If not "
                "aligned, each size of the other takes the next equal one",
     .inputs = a_and_b, ATTRS({"aligned", ATTR_BOOL, DEFAULT_BOOL(true)}), VECTOR_QUERY(infer_same_dims)},
    {"tad_axes",
     .summary = "As dims_with_same_shape if the two broadcast to no more elements than one of them has, and else none",
     INPUTS({"big"}, {"small"}), VECTOR_QUERY(infer_tad_axes)},
    {"permutation_from_to", .summary = "The axes with which permute gives a the shape of b; none if it has that shape",
     .inputs = a_and_b, VECTOR_QUERY(infer_permutation)},
    {0},
};

const struct op_family native_pair_query_family = {"Queries that compare shapes", ops};
