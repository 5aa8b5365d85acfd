/* Turns a decoded graph's names into slots and its op names into table rows, once, for all requests that share it. */
#include "graph/link_op.h"
#include "graph/order.h"
#include "graph/tolerance.h"

enum { MANY_NODES = 8192, LOOK_AHEAD = 8 };

struct name_scope {
    struct name_scope *outer;
    struct names slots;
    LIST(struct port) captures; /* of the node being linked */
    bool has_restated_names;    /* a constant has taken over the name of an earlier value */
};

struct linker {
    struct graph_model *model;
    struct arena *arena, *scratch;
    struct op_linker ops;
    LIST(struct slot_info) slots;
};

/* Gives the name a new slot. False if it has one; then it keeps the old. */
static bool define(struct linker *linker, struct name_scope *scope, struct text name, uint32_t producer, uint32_t *slot)
{
    *slot = (uint32_t)linker->slots.count;
    *LIST_PUSH(linker->arena, linker->slots) = (struct slot_info){NULL, producer};
    uint32_t *entry = names_entry(&scope->slots, name);
    bool is_new = *entry == NAME_ABSENT;
    if (is_new)
        *entry = *slot;
    return is_new;
}

/* The tensor that a Constant node of a file holds, or NULL for any other node. */
static const struct tensor *constant_of(const struct node *node)
{
    bool is_constant = text_is(node->op, "Constant") && !plain_domain(node->domain).length && node->attr_count;
    return is_constant && node->attrs[0].value.kind == VALUE_TENSOR ? node->attrs[0].value.tensor : NULL;
}

static const struct tensor *stored_at(const struct linker *linker, const struct graph *graph, uint32_t slot)
{
    uint32_t producer = linker->slots.items[slot].producer, index = slot - graph->first_slot;
    if (producer != NO_NODE)
        return constant_of(&graph->nodes[producer]);
    return index < graph->input_count ? &graph->inputs[index] : &graph->constants[index - graph->input_count];
}

static bool are_alike(const struct tensor *a, const struct tensor *b)
{
    bool alike = a && b && a->kind == b->kind && a->dtype == b->dtype && a->rank == b->rank;
    for (int axis = 0; alike && axis < a->rank; axis++)
        alike = dim_same(a->dims[axis], b->dims[axis]);
    return alike;
}

/* In a file, ONNX Runtime lets a constant take over the name of an input or a constant of its own type and shape.
 * Points the name to `slot` if that is so, and is false if the name is simply defined twice. */
static bool restate(struct linker *linker, struct name_scope *scope, const struct graph *graph, struct text name,
                    uint32_t slot)
{
    uint32_t *entry = names_entry(&scope->slots, name);
    if (!linker->model->is_onnx_file || slot < graph->first_slot + graph->input_count ||
        !are_alike(stored_at(linker, graph, *entry), stored_at(linker, graph, slot)))
        return false;
    *entry = slot;
    scope->has_restated_names = true;
    if (name.length)
        model_add_finding(linker->arena, linker->model, FAULT_NONCONFORMING, name, "",
                          "%.*s is defined twice; ONNX Runtime takes the last constant of that name", TEXT_ARGS(name));
    return true;
}

static void define_tensors(struct linker *linker, struct name_scope *scope, struct graph *graph, struct tensor *tensors,
                           uint32_t count)
{
    for (uint32_t i = 0, slot; i < count; i++)
        if (!define(linker, scope, tensors[i].name, NO_NODE, &slot) &&
            !restate(linker, scope, graph, tensors[i].name, slot) && !graph->duplicate.length)
            graph->duplicate = tensors[i].name;
}

/* Chains each value's declarations, with the first that has a shape at the head. */
static void attach_declarations(struct linker *linker, const struct name_scope *scope, struct graph *graph)
{
    for (uint32_t i = graph->declaration_count; i-- > 0;) {
        struct declaration *declaration = &graph->declarations[i];
        uint32_t slot = names_find(&scope->slots, declaration->tensor.name);
        if (slot == NAME_ABSENT)
            continue;
        const struct declaration **lead = &linker->slots.items[slot].declaration;
        struct declaration *later = *lead ? &graph->declarations[*lead - graph->declarations] : NULL;
        if (later && declaration->tensor.rank == RANK_UNKNOWN) {
            declaration->next = later->next;
            later->next = declaration;
        } else {
            declaration->next = later;
            *lead = declaration;
        }
    }
}

static void define_values(struct linker *linker, struct name_scope *scope, struct graph *graph)
{
    size_t count = (size_t)graph->input_count + graph->constant_count;
    for (uint32_t n = 0; n < graph->node_count; n++)
        count += graph->nodes[n].output_count;
    guard_spend(linker->arena->guard, count + graph->node_count);
    names_reserve(&scope->slots, count);
    if (!linker->slots.capacity) {
        linker->slots.items = ARENA_ARRAY(linker->arena, struct slot_info, count);
        linker->slots.capacity = count;
    }
    graph->first_slot = (uint32_t)linker->slots.count;
    define_tensors(linker, scope, graph, graph->inputs, graph->input_count);
    define_tensors(linker, scope, graph, graph->constants, graph->constant_count);
    for (uint32_t n = 0; n < graph->node_count; n++) {
        struct node *node = &graph->nodes[n];
        if (graph->node_count >= MANY_NODES && n + LOOK_AHEAD < graph->node_count && node[LOOK_AHEAD].output_count)
            names_prefetch(&scope->slots, node[LOOK_AHEAD].outputs[0].name);
        node->link_fault = FAULT_NONE;
        node->links = NULL;
        for (uint32_t i = 0; i < node->output_count; i++) {
            struct port *port = &node->outputs[i];
            port->slot = SLOT_NONE;
            if (port->name.length && !define(linker, scope, port->name, n, &port->slot) &&
                !restate(linker, scope, graph, port->name, port->slot))
                node_set_fault(linker->arena, node, FAULT_DUPLICATE, port->name);
            if (!node->name.length)
                node->name = port->name;
        }
    }
    attach_declarations(linker, scope, graph);
}

static inline void resolve(struct linker *linker, struct name_scope *scope, struct port *port)
{
    port->slot = port->name.length ? SLOT_UNDEFINED : SLOT_NONE;
    for (struct name_scope *owner = scope; owner && port->name.length; owner = owner->outer) {
        if (owner != scope)
            guard_spend(linker->arena->guard, 1 + port->name.length / 256);
        uint32_t slot = names_find(&owner->slots, port->name);
        if (slot == NAME_ABSENT)
            continue;
        port->slot = slot;
        if (owner != scope)
            *LIST_PUSH(linker->scratch, owner->captures) = *port;
        return;
    }
}

static void link_graph(struct linker *linker, struct name_scope *outer, struct graph *graph);

static void link_subgraphs(struct linker *linker, struct name_scope *scope, const struct attr *attrs, uint32_t count)
{
    for (uint32_t a = 0; a < count; a++) {
        if (attrs[a].value.kind != VALUE_GRAPH && attrs[a].value.kind != VALUE_LIST)
            continue;
        size_t item_count;
        const struct attr_value *items = value_items(&attrs[a].value, &item_count);
        for (size_t i = 0; i < item_count && items[i].kind == VALUE_GRAPH; i++)
            link_graph(linker, scope, items[i].graph);
    }
}

static void link_node(struct linker *linker, struct name_scope *scope, struct node *node, const struct port *previous)
{
    link_op(&linker->ops, node);
    for (uint32_t i = 0; i < node->input_count; i++) {
        /* Most nodes read the one before them, and comparing is cheaper than hashing. */
        if (previous && text_equal(previous->name, node->inputs[i].name))
            node->inputs[i].slot = previous->slot;
        else
            resolve(linker, scope, &node->inputs[i]);
        if (node->inputs[i].slot == SLOT_UNDEFINED)
            node_set_fault(linker->arena, node, FAULT_UNDEFINED, node->inputs[i].name);
    }
    scope->captures.count = 0;
    if (node->attr_count)
        link_subgraphs(linker, scope, node->attrs, node->attr_count);
    if (needs_tolerance(node))
        node_tolerate(linker->arena, linker->model, node);
    if (!scope->captures.count || node->link_fault)
        return;
    struct node_links *links = node_own_links(linker->arena, node);
    links->captures = arena_copy(linker->arena, scope->captures.items, scope->captures.count * sizeof(struct port));
    links->capture_count = (uint32_t)scope->captures.count;
}

static bool reads_later_node(const struct linker *linker, const struct graph *graph, uint32_t index)
{
    const struct node *node = &graph->nodes[index];
    for (uint32_t i = 0, count = node_use_count(node); i < count; i++) {
        uint32_t slot = node_use(node, i)->slot;
        uint32_t producer =
            slot < graph->first_slot || slot >= SLOT_UNDEFINED ? NO_NODE : linker->slots.items[slot].producer;
        if (producer != NO_NODE && producer >= index)
            return true;
    }
    return false;
}

static void link_graph(struct linker *linker, struct name_scope *outer, struct graph *graph)
{
    struct name_scope scope = {outer, {.arena = linker->scratch}};
    bool is_ordered = true;
    define_values(linker, &scope, graph);
    const struct port *previous = NULL;
    for (uint32_t n = 0; n < graph->node_count; n++) {
        struct node *node = &graph->nodes[n];
        link_node(linker, &scope, node, previous);
        previous = node->output_count && !node->link_fault && !scope.has_restated_names ? node->outputs : NULL;
        is_ordered = is_ordered && !reads_later_node(linker, graph, n);
    }
    for (uint32_t i = 0; i < graph->output_count; i++)
        resolve(linker, &scope, &graph->outputs[i]);
    if (!is_ordered)
        graph_order(graph, linker->slots.items, linker->arena, linker->scratch);
}

void graph_link(struct graph_model *model, const struct op_catalog *catalog, struct arena *arena)
{
    struct arena *scratch = arena_scratch(arena);
    struct linker linker = {model, arena, scratch};
    model->catalog = catalog;
    op_linker_init(&linker.ops, model, arena, scratch);
    link_graph(&linker, NULL, &model->graph);
    for (uint32_t i = 0; i < model->function_count; i++) {
        struct function *function = &model->functions[i];
        op_linker_enter_function(&linker.ops, function);
        link_graph(&linker, NULL, &function->body);
        link_subgraphs(&linker, NULL, function->defaults, function->default_count);
    }
    model->slots = linker.slots.items;
    model->slot_count = (uint32_t)linker.slots.count;
    arena_release(scratch);
}
