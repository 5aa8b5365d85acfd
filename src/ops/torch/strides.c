/* Whether `view` can work on a tensor's memory. Tensors carry no strides, so this looks back at the nodes that made
 * it, and knows one case: a tensor that is surely contiguous, and then transposed. Any other passes. */
#include "graph/node.h"
#include "ops/torch/tensors.h"

enum { LONGEST_HISTORY = 8 };

/* Their results are contiguous whatever their inputs are. */
static const char dense_rows[] = "nn.functional.linear|matmul|mm|bmm|nn.functional.embedding|nn.functional.layer_norm|"
                                 "empty|zeros|ones|rand|arange";
/* Theirs are if their first input is. */
static const char reshaping_rows[] = "Tensor.view|reshape|flatten|unflatten";
static const char transposing_rows[] = "transpose|swapaxes|t|Tensor.T|adjoint|permute|movedim";

/* The node of this domain that made the first input of `reader`, or NULL. */
static const struct node *first_source(const struct op_call *call, const struct node *reader)
{
    const struct walk *walk = call->walk;
    uint32_t slot = reader->input_count ? reader->inputs->slot : SLOT_NONE;
    if (slot >= walk->model->slot_count || !walk->graph || walk->model->slots[slot].producer >= walk->graph->node_count)
        return NULL;
    const struct node *node = &walk->graph->nodes[walk->model->slots[slot].producer];
    return node->output_count == 1 && node->outputs->slot == slot && node->binding->overloads ? node : NULL;
}

static bool is_row_among(const struct node *node, const char *rows)
{
    return node && choice_index(rows, text_of(node->binding->def->name)) >= 0;
}

static bool has_keyword(const struct node *node, const char *name)
{
    const struct attr_value *value = torch_keyword(node, name);
    return value && value->kind != VALUE_NULL;
}

static bool makes_dense(const struct op_call *call, const struct node *node)
{
    for (int i = 0; i < LONGEST_HISTORY && is_row_among(node, reshaping_rows); i++)
        node = first_source(call, node);
    return node && !has_keyword(node, "memory_format") && !has_keyword(node, "out") &&
           (is_row_among(node, dense_rows) || text_is(node->op, "Tensor.contiguous"));
}

/* Gives, for each axis of x, its place in memory. False unless that is known. */
static bool find_memory_order(struct op_call *call, int *order)
{
    const struct tensor *x = call->inputs[0];
    const struct node *transposes[LONGEST_HISTORY], *node = first_source(call, call->node);
    int count = 0;
    for (; count < LONGEST_HISTORY && is_row_among(node, transposing_rows) && node->input_count == 1;
         node = first_source(call, node))
        transposes[count++] = node;
    if (!count || call->walk->values[call->node->inputs->slot] != x || !makes_dense(call, node))
        return false;
    /* The transposes are run again, on a tensor whose sizes are the numbers of its axes. */
    struct tensor numbered = {.dtype = x->dtype};
    dim *dims = tensor_new_shape(call->arena, &numbered, x->rank);
    for (int axis = 0; axis < x->rank; axis++)
        dims[axis] = dim_of(axis);
    const struct tensor *probe = &numbered;
    while (probe && count--)
        probe = node_apply(call->walk, transposes[count], &probe);
    for (int axis = 0; probe && axis < x->rank; axis++)
        order[axis] = (int)probe->dims[axis].offset;
    return probe;
}

/* The axis `outer` of x must lie just outside `axis` in memory, unless the view keeps a boundary between the two. */
static bool can_span(struct op_call *call, const int *order, int outer, int axis)
{
    struct dim_scope *scope = call->scope;
    const struct tensor *x = call->inputs[0], *view = call->outputs;
    dim one = dim_of(1), inner = dim_product(scope, x->dims + axis, (size_t)(x->rank - axis)), between = one;
    LIST(struct condition) choices = {0};
    for (int first = 1; first < view->rank; first++) {
        dim kept = dim_product(scope, view->dims + first, (size_t)(view->rank - first));
        if (dim_equal(scope, kept, inner) == YES)
            return true;
        *LIST_PUSH(call->arena, choices) = (struct condition){kept, REL_EQUAL, inner};
    }
    for (int other = 0; other < x->rank; other++)
        if (order[outer] < order[other] && order[other] < order[axis])
            between = dim_mul(scope, between, x->dims[other]);
    if (order[outer] < order[axis])
        *LIST_PUSH(call->arena, choices) = (struct condition){between, REL_EQUAL, one};
    *LIST_PUSH(call->arena, choices) = (struct condition){x->dims[outer], REL_EQUAL, one};
    *LIST_PUSH(call->arena, choices) = (struct condition){x->dims[axis], REL_EQUAL, one};
    *LIST_PUSH(call->arena, choices) = (struct condition){tensor_element_count(scope, x), REL_EQUAL, dim_of(0)};
    return dim_require_any(scope, choices.items, choices.count);
}

bool torch_require_viewable(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    int order[MAX_RANK];
    if (x->rank < 2 || !find_memory_order(call, order))
        return true;
    guard_spend(call->arena->guard, (uint64_t)x->rank * (uint64_t)call->outputs->rank * (uint64_t)call->outputs->rank);
    for (int axis = 0, outer = -1; axis < x->rank; axis++) {
        if (dim_is(x->dims[axis], 1))
            continue;
        if (outer >= 0 && order[axis] != order[outer] + 1 && !can_span(call, order, outer, axis))
            return rule_fail(call->rule, FAULT_SIZE, "%T is transposed, so a view cannot merge its axes %d and %d", x,
                             outer, axis) ||
                   rule_hint(call->rule, "use reshape, or call contiguous() first");
        outer = axis;
    }
    return true;
}
