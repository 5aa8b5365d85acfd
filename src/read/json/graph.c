/* Graphs, their nodes and their attributes, as JSON spells them. */
#include <math.h>

#include "read/json/reader.h"
#include "read/keras/keras.h"

enum {
    NODE_NAME,
    NODE_OP,
    NODE_INPUTS,
    NODE_OUTPUTS,
    NODE_ATTRS,
    NODE_DOMAIN,
    NODE_SOURCE,
    NODE_SCOPE,
    NODE_FIELD_COUNT
};
static const struct text node_field_names[] = {FIELD("name"),  FIELD("op"),     FIELD("inputs"), FIELD("outputs"),
                                               FIELD("attrs"), FIELD("domain"), FIELD("source"), FIELD("scope")};
static const struct fields node_fields = {"a node", node_field_names, NODE_FIELD_COUNT,
                                          "an op's attributes go inside `attrs`"};

enum { INPUTS, CONSTANTS, NODES, OUTPUTS, GRAPH_NAME, OPSET, RULES, MODEL_FIELD_COUNT, GRAPH_FIELD_COUNT = OPSET };
static const struct text model_field_names[] = {FIELD("inputs"), FIELD("constants"), FIELD("nodes"), FIELD("outputs"),
                                                FIELD("name"),   FIELD("opset"),     FIELD("rules")};
static const struct fields graph_fields = {"a subgraph", model_field_names, GRAPH_FIELD_COUNT};
static const struct fields model_fields = {"the body of /infer", model_field_names, MODEL_FIELD_COUNT,
                                           "options such as `bind` go in the query string"};

static void read_port(const struct place *place, declaration_list *declarations, struct text fallback,
                      struct port *port)
{
    *port = (struct port){.slot = SLOT_NONE};
    if (json_is_string(place->value)) {
        port->name = place_name(place);
    } else if (declarations && (json_is_object(place->value) || json_is_array(place->value))) {
        struct declaration declaration = {0};
        read_tensor(place, DTYPE_UNKNOWN, &declaration.tensor);
        if (!declaration.tensor.name.length)
            declaration.tensor.name = fallback;
        if (!declaration.tensor.name.length)
            place_refuse(place, "this declared output needs a `name`");
        port->name = declaration.tensor.name;
        *LIST_PUSH(place->document->arena, *declarations) = declaration;
    } else if (!json_is_null(place->value)) {
        place_refuse_type(place, declarations ? "a name or a tensor" : "a tensor's name (literals go in `constants`)");
    }
}

static struct port *read_declared_ports(const struct place *place, declaration_list *declarations, uint32_t *count)
{
    const struct tensor *tensors = read_tensors(place, DTYPE_UNKNOWN, true, count);
    struct port *ports = ARENA_ARRAY(place->document->arena, struct port, *count);
    for (uint32_t i = 0; i < *count; i++) {
        ports[i] = (struct port){tensors[i].name, SLOT_NONE};
        *LIST_PUSH(place->document->arena, *declarations) = (struct declaration){.tensor = tensors[i]};
    }
    return ports;
}

/* A first entry that is a tensor without a name takes `first_name`. */
static struct port *read_port_list(const struct place *place, declaration_list *declarations, struct text first_name,
                                   uint32_t *count)
{
    if (declarations && json_is_object(place->value))
        return read_declared_ports(place, declarations, count);
    bool lone = json_is_string(place->value);
    *count = lone ? 1 : (uint32_t)place_length(place);
    struct port *ports = ARENA_ARRAY(place->document->arena, struct port, *count);
    for (uint32_t i = 0; i < *count; i++) {
        struct place item = lone ? *place : place_item(place, i);
        read_port(&item, declarations, i ? (struct text){0} : first_name, &ports[i]);
    }
    return ports;
}

struct port *read_ports(const struct place *place, declaration_list *declarations, uint32_t *count)
{
    return read_port_list(place, declarations, (struct text){0}, count);
}

static void read_attrs(const struct place *place, struct node *node)
{
    json_t *object = place->value;
    if (!json_is_object(object))
        place_refuse_type(place, "an object from name to value");
    struct attr *attrs = ARENA_ARRAY(place->document->arena, struct attr, json_object_size(object));
    node->attrs = attrs;
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        struct place member = place_member(place, json_object_iter_key(at), json_object_iter_value(at));
        struct attr *attr = &attrs[node->attr_count++];
        attr->name = place_key(&member);
        read_value(&member, &attr->value);
    }
}

/* "relu#3", so that a node with neither a name nor outputs still shows its result. */
static struct text invented_name(const struct place *place, const struct node *node)
{
    struct buffer name = {.arena = place->document->arena};
    buffer_add(&name, node->op);
    buffer_add_char(&name, '#');
    buffer_add_int(&name, (int64_t)place->index);
    return buffer_text(&name);
}

static struct text optional_name(const struct place *place)
{
    return place_given(place) ? place_name(place) : (struct text){0};
}

void read_node(const struct place *place, declaration_list *declarations, struct node *node)
{
    struct place field[NODE_FIELD_COUNT];
    place_fields(place, &node_fields, field);
    if (!field[NODE_OP].value)
        place_refuse(place, "a node needs an `op`");
    *node = (struct node){.op = place_name(&field[NODE_OP])};
    node->name = optional_name(&field[NODE_NAME]);
    node->domain = optional_name(&field[NODE_DOMAIN]);
    node->inputs = read_ports(&field[NODE_INPUTS], NULL, &node->input_count);
    if (place_given(&field[NODE_OUTPUTS])) {
        node->outputs = read_port_list(&field[NODE_OUTPUTS], declarations, node->name, &node->output_count);
    } else {
        struct port only = {node->name.length ? node->name : invented_name(place, node), SLOT_NONE};
        node->outputs = arena_copy(place->document->arena, &only, sizeof only);
        node->output_count = 1;
    }
    if (place_given(&field[NODE_ATTRS]))
        read_attrs(&field[NODE_ATTRS], node);
    if (place_given(&field[NODE_SOURCE]) || place_given(&field[NODE_SCOPE])) {
        struct provenance provenance = {optional_name(&field[NODE_SOURCE]), optional_name(&field[NODE_SCOPE])};
        node->provenance = arena_copy(place->document->arena, &provenance, sizeof provenance);
    }
}

static void read_graph_fields(const struct place *field, enum dtype input_dtype, struct graph *graph)
{
    declaration_list declarations = {0};
    graph->inputs = read_tensors(&field[INPUTS], input_dtype, true, &graph->input_count);
    graph->constants = read_tensors(&field[CONSTANTS], DTYPE_FLOAT32, true, &graph->constant_count);
    graph->node_count = (uint32_t)place_length(&field[NODES]);
    place_count_nodes(&field[NODES], graph->node_count);
    graph->nodes = ARENA_ARRAY(field->document->arena, struct node, graph->node_count);
    for (uint32_t i = 0; i < graph->node_count; i++) {
        struct place node = place_item(&field[NODES], i);
        read_node(&node, &declarations, &graph->nodes[i]);
    }
    graph->outputs = read_ports(&field[OUTPUTS], &declarations, &graph->output_count);
    graph->declarations = declarations.items;
    graph->declaration_count = (uint32_t)declarations.count;
}

static bool is_graph(json_t *object)
{
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        struct text key = text_of(json_object_iter_key(at));
        for (int i = INPUTS; i <= OUTPUTS; i++)
            if (text_equal(key, model_field_names[i]))
                return true;
    }
    return false;
}

static void read_object_value(const struct place *place, struct attr_value *value)
{
    struct arena *arena = place->document->arena;
    if (!is_graph(place->value)) {
        struct tensor *tensor = ARENA_ARRAY(arena, struct tensor, 1);
        read_tensor(place, DTYPE_FLOAT32, tensor);
        *value = (struct attr_value){.kind = VALUE_TENSOR, .tensor = tensor};
        return;
    }
    struct place field[GRAPH_FIELD_COUNT];
    *value = (struct attr_value){.kind = VALUE_GRAPH, .graph = ARENA_NEW(arena, struct graph)};
    place_enter(place);
    place_fields(place, &graph_fields, field);
    /* The op decides the dtypes of a subgraph's inputs, so they have no default. */
    read_graph_fields(field, DTYPE_UNKNOWN, value->graph);
    place_leave(place);
}

static void read_list_value(const struct place *place, struct attr_value *value)
{
    size_t count = json_array_size(place->value);
    struct attr_value *items = ARENA_ARRAY(place->document->arena, struct attr_value, count);
    /* Only a list inside a list counts as nesting, so that a node of the deepest graph can still have a list. */
    bool nested = !place->key;
    if (nested)
        place_enter(place);
    for (size_t i = 0; i < count; i++) {
        struct place item = place_item(place, i);
        read_value(&item, &items[i]);
    }
    if (nested)
        place_leave(place);
    *value = (struct attr_value){.kind = VALUE_LIST, .list = {items, count}};
}

void read_value(const struct place *place, struct attr_value *value)
{
    switch (place->value ? json_typeof(place->value) : JSON_NULL) {
    case JSON_OBJECT:
        read_object_value(place, value);
        break;
    case JSON_ARRAY:
        read_list_value(place, value);
        break;
    case JSON_STRING:
        *value = (struct attr_value){.kind = VALUE_STRING, .string = place_text(place)};
        break;
    case JSON_INTEGER:
        *value = (struct attr_value){.kind = VALUE_INT, .integer = json_integer_value(place->value)};
        break;
    case JSON_REAL:
        /* One that is past int64 may be meant as a real, such as Clip's 3.4e38, so it must keep its value. */
        *value = (struct attr_value){.kind = VALUE_REAL, .real = json_real_value(place->value)};
        value->spelt_as_real = fabs(value->real) <= 0x1p63 && saturate_whole(value->real, &value->integer);
        if (value->spelt_as_real)
            value->kind = VALUE_INT;
        break;
    case JSON_TRUE:
    case JSON_FALSE:
        *value = (struct attr_value){.kind = VALUE_BOOL, .integer = json_is_true(place->value)};
        break;
    case JSON_NULL:
        *value = (struct attr_value){.kind = VALUE_NULL};
        break;
    }
}

static struct opset read_opset(const struct place *place, struct text domain)
{
    int64_t version = place_int(place);
    if (version < 1)
        place_refuse_type(place, "an opset from 1 up");
    return (struct opset){domain, version};
}

void read_dialect(const struct place *opset, const struct place *rules, struct graph_model *model)
{
    if (place_given(opset)) {
        json_t *object = opset->value;
        struct opset *opsets = ARENA_ARRAY(opset->document->arena, struct opset, json_object_size(object) + 1);
        model->opsets = opsets;
        if (!json_is_object(object))
            opsets[model->opset_count++] = read_opset(opset, (struct text){0});
        for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
            struct place member = place_member(opset, json_object_iter_key(at), json_object_iter_value(at));
            opsets[model->opset_count++] = read_opset(&member, place_key(&member));
        }
    }
    if (place_given(rules)) {
        model->nd4j_rules = text_is(place_peek_text(rules), "nd4j");
        if (!model->nd4j_rules && !text_is(place_peek_text(rules), "numpy"))
            place_refuse_type(rules, "\"nd4j\" or \"numpy\"");
    }
}

static void refuse_block_body(const struct place *root)
{
    struct place block = place_member(root, "block", json_object_get(root->value, "block"));
    if (block.value)
        place_refuse(&block, "this body has a `block`, so it is for POST /block; /infer takes a graph of `nodes`");
}

void read_json_graph(const struct place *root, struct graph_model *model)
{
    struct place field[MODEL_FIELD_COUNT];
    refuse_block_body(root);
    if (is_keras_document(root))
        place_refuse(root, "this body is a Keras or TensorFlow.js model, which is for POST /block (shaped block FILE)");
    place_fields(root, &model_fields, field);
    if (!field[NODES].value && !field[INPUTS].value && !field[CONSTANTS].value)
        place_refuse(&field[NODES], "the body has no model in it; /infer takes `inputs` and a list of `nodes`");
    read_dialect(&field[OPSET], &field[RULES], model);
    read_graph_fields(field, DTYPE_FLOAT32, &model->graph);
}

void read_json_model(struct arena *arena, struct text body, struct graph_model *model)
{
    struct place root = document_open(arena, body);
    read_json_graph(&root, model);
    document_close(root.document);
}
