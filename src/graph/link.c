/* Turns a decoded graph's names into slots and its op names into table rows, once, for all requests that share it. */
#include "base/names.h"
#include "graph/op.h"
#include "graph/order.h"

enum { OP_LOOKUP_WORK = 40, MANY_NODES = 8192, LOOK_AHEAD = 8 };

/* The ops met so far under one list of opsets: the model's, or a function's. */
struct vocabulary {
    const struct opset *opsets;
    uint32_t opset_count;
    struct names index;
    LIST(const struct op_binding *) bindings;
};

struct name_scope {
    struct name_scope *outer;
    struct names slots;
    LIST(struct port) captures; /* of the node being linked */
};

struct linker {
    struct graph_model *model;
    struct arena *arena, *scratch;
    struct names functions;
    struct vocabulary *vocabulary;
    struct buffer key;
    LIST(struct slot_info) slots;
};

static struct text plain_domain(struct text domain)
{
    return text_is(domain, "ai.onnx") ? text_of("") : domain;
}

/* Valid until the next call. */
static inline struct text qualified(struct linker *linker, struct text domain, struct text name)
{
    if (!domain.length)
        return name;
    linker->key.length = 0;
    buffer_add(&linker->key, domain);
    buffer_add_char(&linker->key, '\0');
    buffer_add(&linker->key, name);
    return buffer_text(&linker->key);
}

static void remember(struct linker *linker, struct names *names, struct text key, size_t value)
{
    key.bytes = arena_copy(linker->scratch, key.bytes, key.length);
    *names_entry(names, key) = (uint32_t)value;
}

static bool find_opset(const struct opset *opsets, uint32_t count, struct text domain, int *version)
{
    for (uint32_t i = 0; i < count; i++) {
        if (text_equal(plain_domain(opsets[i].domain), domain)) {
            *version = opsets[i].version < 0              ? 0
                       : opsets[i].version > OPSET_NEWEST ? OPSET_NEWEST
                                                          : (int)opsets[i].version;
            return true;
        }
    }
    return false;
}

static const struct op_binding *bind_op(struct linker *linker, const struct node *node)
{
    const struct graph_model *model = linker->model;
    struct vocabulary *vocabulary = linker->vocabulary;
    struct text key = qualified(linker, node->domain, node->op);
    uint32_t known = names_find(&vocabulary->index, key);
    if (known != NAME_ABSENT)
        return vocabulary->bindings.items[known];

    guard_spend(linker->arena->guard, OP_LOOKUP_WORK + vocabulary->opset_count + model->opset_count);
    struct op_binding *binding = ARENA_NEW(linker->arena, struct op_binding);
    binding->opset = OPSET_NEWEST;
    if (!find_opset(vocabulary->opsets, vocabulary->opset_count, node->domain, &binding->opset))
        find_opset(model->opsets, model->opset_count, node->domain, &binding->opset);
    uint32_t function = names_find(&linker->functions, key);
    if (function != NAME_ABSENT)
        binding->function = &model->functions[function];
    else
        *binding = op_find(model->catalog, node->domain, node->op, binding->opset);
    remember(linker, &vocabulary->index, key, vocabulary->bindings.count);
    return *LIST_PUSH(linker->scratch, vocabulary->bindings) = binding;
}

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

static void define_tensors(struct linker *linker, struct name_scope *scope, struct graph *graph, struct tensor *tensors,
                           uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (!define(linker, scope, tensors[i].name, NO_NODE, &tensors[i].slot) && !graph->duplicate.length)
            graph->duplicate = tensors[i].name;
}

/* Of two for one value, the first that has a shape leads. */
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
            if (port->name.length && !define(linker, scope, port->name, n, &port->slot))
                node_set_fault(linker->arena, node, FAULT_DUPLICATE, port->name);
            if (!node->name.length)
                node->name = port->name;
        }
    }
    attach_declarations(linker, scope, graph);
}

static void resolve(struct linker *linker, struct name_scope *scope, struct port *port)
{
    port->slot = port->name.length ? SLOT_UNDEFINED : SLOT_NONE;
    for (struct name_scope *owner = scope; owner && port->name.length; owner = owner->outer) {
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
    node->domain = plain_domain(node->domain);
    node->binding = bind_op(linker, node);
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
    link_subgraphs(linker, scope, node->attrs, node->attr_count);
    if (!scope->captures.count || node->link_fault)
        return;
    struct node_links *links = ARENA_NEW(linker->arena, struct node_links);
    links->captures = arena_copy(linker->arena, scope->captures.items, scope->captures.count * sizeof(struct port));
    links->capture_count = (uint32_t)scope->captures.count;
    node->links = links;
}

static bool reads_later_node(const struct linker *linker, const struct graph *graph, uint32_t index)
{
    const struct node *node = &graph->nodes[index];
    for (uint32_t i = 0; i < node_use_count(node); i++) {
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
        previous = node->output_count && !node->link_fault ? node->outputs : NULL;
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
    struct vocabulary vocabulary = {model->opsets, model->opset_count, {.arena = scratch}};
    struct linker linker = {model, arena, scratch, {.arena = scratch}, &vocabulary, {.arena = scratch}};
    model->catalog = catalog;
    for (uint32_t i = 0; i < model->function_count; i++) {
        const struct function *function = &model->functions[i];
        remember(&linker, &linker.functions, qualified(&linker, plain_domain(function->domain), function->name), i);
    }
    link_graph(&linker, NULL, &model->graph);
    for (uint32_t i = 0; i < model->function_count; i++) {
        struct function *function = &model->functions[i];
        vocabulary = (struct vocabulary){function->opsets, function->opset_count, {.arena = scratch}};
        link_graph(&linker, NULL, &function->body);
        link_subgraphs(&linker, NULL, function->defaults, function->default_count);
    }
    model->slots = linker.slots.items;
    model->slot_count = (uint32_t)linker.slots.count;
    arena_release(scratch);
}
