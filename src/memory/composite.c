#include "memory/composite.h"

#include "memory/like.h"

void tape_add_inner(struct tape *tape, struct inner_counts counts, dim elements)
{
    struct dim_scope *scope = tape_rule(tape)->scope;
    if (counts.kept)
        tape_keep_new(tape, dim_mul_int(scope, elements, counts.kept), DTYPE_UNKNOWN);
    if (counts.forward)
        tape_scratch(tape, dim_mul_int(scope, elements, counts.forward), DTYPE_UNKNOWN);
    if (counts.backward)
        tape_backward_scratch(tape, dim_mul_int(scope, elements, counts.backward), DTYPE_UNKNOWN);
}

static const struct {
    const char *names;
    memory_use use;
} activations[] = {
    {"relu|sigmoid|tanh", LIKE_RELU},
    {"gelu|silu|swish|mish|elu|selu|celu|relu6|leaky_relu|hardtanh|hard_tanh|hardsigmoid|hard_sigmoid|hardswish|"
     "hard_swish|hard_silu|hardshrink|hard_shrink|softshrink|soft_shrink|threshold|logsigmoid|log_sigmoid",
     LIKE_GELU},
    {"softplus", LIKE_LOG},
    {"exp|exponential", LIKE_EXP},
    {"softmax|log_softmax", LIKE_SOFTMAX},
    {"softsign", LIKE_SIN | KEEPS_COPY | SCRATCH},
    {"tanhshrink|tanh_shrink", LIKE_NEG | KEEPS_COPY | BACKWARD_SCRATCH},
};

static bool is_among(const char *names, struct text name)
{
    for (struct text rest = text_of(names); rest.length;)
        if (text_equal(text_split(&rest, '|'), name))
            return true;
    return false;
}

const struct tensor *tape_activate(struct tape *tape, struct text name, const struct tensor *x)
{
    if (is_among("linear|identity|none", name))
        return x;
    if (text_is(name, "glu") && x->rank) {
        dim dims[MAX_RANK];
        memcpy(dims, x->dims, (size_t)x->rank * sizeof *dims);
        dims[x->rank - 1] = dim_div(tape_rule(tape)->scope, dims[x->rank - 1], dim_of(2));
        return tape_make(tape, KEEPS_INPUT, TENSORS(x), dims, x->rank);
    }
    for (size_t i = 0; i < COUNT_OF(activations); i++)
        if (is_among(activations[i].names, name))
            return tape_apply(tape, activations[i].use, TENSORS(x));
    tape_give_up(tape, "it is not known what its activation keeps");
    return x;
}

memory_use division_use(struct tape *tape, const struct tensor *divisor)
{
    return tape_needs_gradient(tape, divisor) ? LIKE_MAXIMUM : LIKE_MUL;
}

/* For each step, in tensors like its state: the gates, and the states with what leads from the one to the other. */
static int kept_by_cell(int gates)
{
    return gates == LSTM_GATES ? 7 : gates == GRU_GATES ? 7 : 1;
}

void tape_recurrent_stack(struct tape *tape, const struct recurrent_stack *stack, struct tensor_list operands,
                          struct tensor_list results)
{
    struct dim_scope *scope = tape_rule(tape)->scope;
    const struct recurrent_sizes *sizes = &stack->sizes;
    dim states = dim_product(scope, DIMS(sizes->steps, sizes->batch, sizes->state));
    dim sequence = dim_mul_int(scope, states, sizes->directions);
    tape_call(tape, LIKE_CONVOLUTION | KEEPS_OUTPUT, operands, results);
    tape_keep_new(tape, dim_mul_int(scope, dim_mul_int(scope, sequence, kept_by_cell(sizes->gates)), stack->layers),
                  DTYPE_UNKNOWN);
    dim between = dim_mul_int(scope, sequence, stack->layers - 1);
    tape_keep_new(tape, between, DTYPE_UNKNOWN);
    if (stack->drops)
        tape_keep_new(tape, between, DTYPE_BOOL);
    /* The input's share of the gates is worked out for all steps at once. */
    tape_add_inner(tape, (struct inner_counts){0, sizes->gates, 0}, states);
    tape_add_inner(tape, (struct inner_counts){0, 1 + (stack->layers > 1), stack->layers > 1}, sequence);
}
