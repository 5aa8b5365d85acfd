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

void tape_let_go(struct tape *tape, struct tensor_list held)
{
    tape_call(tape, NO_GRADIENT, held, (struct tensor_list){0});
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
    {"tanhshrink|tanh_shrink", LIKE_NEG | KEEPS_COPY | SCRATCH | BACKWARD_SCRATCH},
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

void tape_fold(struct tape *tape, memory_use use, struct tensor_list operands, const struct tensor *output)
{
    const struct tensor *merged = operands.items[0];
    for (size_t i = 1; i < operands.count; i++) {
        const struct tensor *next = tape_tensor(tape, output->dtype, output->dims, output->rank);
        tape_call(tape, use, TENSORS(merged, operands.items[i]), TENSORS(next));
        merged = next;
    }
    tape_return(tape, merged, output);
}

/* The powers are averaged, and their root is taken in several calls. */
void tape_lp_pool(struct tape *tape, const struct tensor *x, const struct tensor *output)
{
    tape_call(tape, LIKE_AVG_POOL | KEEPS_OUTPUT, TENSORS(tape_apply(tape, LIKE_POW, TENSORS(x))), TENSORS(output));
    tape_add_inner(tape, (struct inner_counts){4, 0, 4}, tensor_element_count(tape_rule(tape)->scope, output));
}

const struct tensor *tape_repeat_heads(struct tape *tape, const struct tensor *x, dim query_heads)
{
    if (dim_equal(tape_rule(tape)->scope, x->dims[1], query_heads) == YES)
        return x;
    return tape_make(tape, KEEPS_NOTHING, TENSORS(x), DIMS(x->dims[0], query_heads, x->dims[2], x->dims[3]));
}

/* The fused cell keeps the two products that it adds, and a workspace of the gates. */
void tape_add_cell(struct tape *tape, int gates, const struct tensor *state)
{
    tape_add_inner(tape, (struct inner_counts){gates == RNN_GATES ? 0 : 3 * gates + 2, 2 * gates, 2 * gates},
                   tensor_element_count(tape_rule(tape)->scope, state));
}

void tape_return_steps(struct tape *tape, const struct tensor *sequence, const struct tensor *output, bool is_whole)
{
    if (is_whole)
        tape_return(tape, sequence, output);
    else
        tape_call(tape, KEEPS_NOTHING, TENSORS(sequence), TENSORS(output));
}
