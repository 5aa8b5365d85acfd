/* NodeProto and AttributeProto. */
#include "read/onnx/reader.h"

/* Longer attributes hold weights or tables, which are seldom repeated. */
enum { LONGEST_SHARED_ATTRS = 256, FEW_PORTS = 8 };

enum attribute_field {
    FIELD_NAME = 1,
    FIELD_FLOAT = 2,
    FIELD_INT = 3,
    FIELD_STRING = 4,
    FIELD_TENSOR = 5,
    FIELD_GRAPH = 6,
    FIELD_FLOATS = 7,
    FIELD_INTS = 8,
    FIELD_STRINGS = 9,
    FIELD_TENSORS = 10,
    FIELD_GRAPHS = 11,
    FIELD_TYPE = 14,
    FIELD_TYPES = 15,
    FIELD_KIND = 20,
    FIELD_REFERENCE = 21,
    FIELD_SPARSE = 22,
    FIELD_SPARSES = 23,
};

/* The field that holds the value, by AttributeType. */
static const uint8_t field_of_kind[] = {
    0,          FIELD_FLOAT,   FIELD_INT,     FIELD_STRING, FIELD_TENSOR, FIELD_GRAPH,   FIELD_FLOATS,
    FIELD_INTS, FIELD_STRINGS, FIELD_TENSORS, FIELD_GRAPHS, FIELD_SPARSE, FIELD_SPARSES, FIELD_TYPE,
    FIELD_TYPES};

static struct attr_value read_message_value(struct onnx_reader *reader, uint32_t field, const struct message *message)
{
    if (field == FIELD_GRAPH || field == FIELD_GRAPHS) {
        struct graph *graph = ARENA_ARRAY(reader->arena, struct graph, 1);
        onnx_enter(reader);
        read_onnx_graph(reader, message, graph);
        onnx_leave(reader);
        return (struct attr_value){.kind = VALUE_GRAPH, .graph = graph};
    }
    struct tensor *tensor = ARENA_ARRAY(reader->arena, struct tensor, 1);
    if (field == FIELD_TENSOR || field == FIELD_TENSORS)
        read_onnx_tensor(reader, message, tensor);
    else if (field == FIELD_SPARSE || field == FIELD_SPARSES)
        read_onnx_sparse_tensor(reader, message, tensor);
    else
        read_onnx_type(reader, message, tensor);
    /* An attribute's tensor has no name in JSON, and an error should read the same in both formats. */
    tensor->name = (struct text){0};
    return (struct attr_value){.kind = VALUE_TENSOR, .tensor = tensor};
}

static struct attr_value real_value(uint64_t bits)
{
    return (struct attr_value){.kind = VALUE_REAL, .real = float32_from_bits((uint32_t)bits)};
}

static void push_item(struct onnx_reader *reader, struct attr_value item)
{
    *LIST_PUSH(reader->arena, reader->items) = item;
}

/* An attribute's fields. Some exporters set all of them, and the kind that says which one counts comes last. */
struct attribute_parts {
    uint32_t field; /* the last that held a value */
    uint32_t message_field, kind, real_bits;
    int64_t integer;
    struct text string, reference;
    struct message *message; /* valid once `message_field` is set */
};

WIRE_INLINE void read_attribute_field(struct onnx_reader *reader, struct wire *wire, struct attribute_parts *parts)
{
    uint64_t bits;
    switch (wire->number) {
    case FIELD_KIND:
        parts->kind = (uint32_t)wire_int(wire);
        return;
    case FIELD_REFERENCE:
        parts->reference = wire_name(wire);
        return;
    case FIELD_FLOAT:
        parts->real_bits = (uint32_t)wire_scalar(wire, PB_WT_32BIT);
        break;
    case FIELD_INT:
        parts->integer = wire_int(wire);
        break;
    case FIELD_STRING:
        parts->string = wire_bytes(wire);
        break;
    case FIELD_FLOATS:
        while (wire_next_number(wire, PB_WT_32BIT, &bits))
            push_item(reader, real_value(bits));
        break;
    case FIELD_INTS:
        while (wire_next_number(wire, PB_WT_VARINT, &bits))
            push_item(reader, (struct attr_value){.kind = VALUE_INT, .integer = (int64_t)bits});
        break;
    case FIELD_STRINGS:
        push_item(reader, (struct attr_value){.kind = VALUE_STRING, .string = wire_bytes(wire)});
        break;
    case FIELD_TENSOR:
    case FIELD_GRAPH:
    case FIELD_TYPE:
    case FIELD_SPARSE:
        if (!wire_bytes(wire).length)
            return;
        if (parts->message_field != wire->number)
            *parts->message = (struct message){0};
        parts->message_field = wire->number;
        wire_merge(wire, parts->message);
        break;
    case FIELD_TENSORS:
    case FIELD_GRAPHS:
    case FIELD_TYPES:
    case FIELD_SPARSES:
        push_item(reader, read_message_value(reader, wire->number, &(struct message){wire_bytes(wire)}));
        break;
    default:
        return;
    }
    parts->field = wire->number;
}

static struct attr_value attribute_value(struct onnx_reader *reader, const struct attribute_parts *parts, size_t base)
{
    uint32_t field = parts->kind && parts->kind < COUNT_OF(field_of_kind) ? field_of_kind[parts->kind] : parts->field;
    size_t count = reader->items.count - base;
    const struct attr_value *items =
        count ? arena_copy(reader->arena, reader->items.items + base, count * sizeof *items) : NULL;
    reader->items.count = base;
    if (parts->reference.length && !(reader->is_past_functions && parts->field))
        return (struct attr_value){.kind = VALUE_REFERENCE, .string = parts->reference};
    switch (field) {
    case 0:
        return (struct attr_value){.kind = VALUE_NULL};
    case FIELD_FLOAT:
        return real_value(parts->real_bits);
    case FIELD_INT:
        return (struct attr_value){.kind = VALUE_INT, .integer = parts->integer};
    case FIELD_STRING:
        return (struct attr_value){.kind = VALUE_STRING, .string = parts->string};
    case FIELD_TENSOR:
    case FIELD_GRAPH:
    case FIELD_TYPE:
    case FIELD_SPARSE:
        return read_message_value(reader, field, field == parts->message_field ? parts->message : &(struct message){0});
    default:
        return (struct attr_value){.kind = VALUE_LIST, .list = {items, count}};
    }
}

void read_onnx_attribute(struct onnx_reader *reader, struct text bytes, struct attr *attr)
{
    struct message message;
    struct attribute_parts parts = {.message = &message};
    size_t base = reader->items.count;
    struct wire wire;
    attr->name = (struct text){0};
    for (wire_open(&wire, &reader->file, bytes); wire_next(&wire);) {
        if (wire.number == FIELD_NAME)
            attr->name = wire_name(&wire);
        else
            read_attribute_field(reader, &wire, &parts);
    }
    attr->value = attribute_value(reader, &parts, base);
}

struct text overloaded_name(struct arena *arena, struct text name, struct text overload)
{
    if (!overload.length)
        return name;
    size_t length = name.length + 1 + overload.length;
    char *joined = arena_allocate(arena, length);
    if (name.length)
        memcpy(joined, name.bytes, name.length);
    joined[name.length] = ':';
    memcpy(joined + name.length + 1, overload.bytes, overload.length);
    return (struct text){joined, length};
}

static __attribute__((noinline)) attr_list read_attributes(struct onnx_reader *reader, struct wire_run run,
                                                           attr_list attrs)
{
    if (attrs.count + run.count > attrs.capacity)
        LIST_RESERVE(reader->arena, attrs, attrs.count + run.count);
    struct wire wire;
    for (wire_open(&wire, &reader->file, run.bytes); wire_next(&wire);)
        read_onnx_attribute(reader, wire_bytes(&wire), &attrs.items[attrs.count++]);
    return attrs;
}

/* The list is full, so a caller that adds to it gets a copy. */
static attr_list recall_attributes(struct onnx_reader *reader, struct wire_run run)
{
    uint32_t known = names_find(&reader->attr_set_index, run.bytes);
    if (known != NAME_ABSENT)
        return reader->attr_sets.items[known];
    size_t nested_count = reader->nested_count;
    attr_list attrs = read_attributes(reader, run, (attr_list){0});
    /* A subgraph is linked to the place where it stands, so each needs a copy of its own. */
    if (reader->nested_count == nested_count) {
        *names_entry(&reader->attr_set_index, run.bytes) = (uint32_t)reader->attr_sets.count;
        *LIST_PUSH(reader->arena, reader->attr_sets) = attrs;
    }
    return attrs;
}

/* The names of a node's ports, which start on the stack. */
typedef LIST(struct text) name_list;

static inline struct port *make_ports(struct arena *arena, name_list names)
{
    struct port *ports = names.count ? ARENA_ARRAY(arena, struct port, names.count) : NULL;
    for (size_t i = 0; i < names.count; i++)
        ports[i] = (struct port){names.items[i], SLOT_NONE};
    return ports;
}

void read_onnx_node(struct onnx_reader *reader, struct text bytes, struct node *node)
{
    enum { INPUT = 1, OUTPUT = 2, NAME = 3, OP_TYPE = 4, ATTRIBUTE = 5, DOMAIN = 7, OVERLOAD = 8 };
    struct arena *arena = reader->arena;
    struct text few_inputs[FEW_PORTS], few_outputs[FEW_PORTS], overload = {0};
    name_list inputs = {few_inputs, 0, FEW_PORTS}, outputs = {few_outputs, 0, FEW_PORTS};
    attr_list attrs = {0};
    /* Field by field: clearing the whole struct first takes as long as reading a short node. */
    node->name = node->op = node->domain = (struct text){0};
    node->provenance = NULL;
    node->metadata = NULL;
    struct wire wire;
    for (wire_open(&wire, &reader->file, bytes); wire_next(&wire);) {
        switch (wire.number) {
        case INPUT:
            *LIST_PUSH(arena, inputs) = wire_name(&wire);
            break;
        case OUTPUT:
            *LIST_PUSH(arena, outputs) = wire_name(&wire);
            break;
        case NAME:
            node->name = wire_name(&wire);
            break;
        case OP_TYPE:
            node->op = wire_name(&wire);
            break;
        case ATTRIBUTE: {
            struct wire_run run = wire_take_run(&wire);
            bool may_share = !attrs.count && run.bytes.length <= LONGEST_SHARED_ATTRS;
            attrs = may_share ? recall_attributes(reader, run) : read_attributes(reader, run, attrs);
            break;
        }
        case DOMAIN:
            node->domain = wire_name(&wire);
            break;
        case ONNX_NODE_METADATA:
            if (!node->metadata)
                node->metadata =
                    arena_copy(arena, &(struct node_metadata){bytes, decode_onnx_metadata}, sizeof *node->metadata);
            break;
        case OVERLOAD:
            overload = wire_name(&wire);
            break;
        default:
            break;
        }
    }
    if (overload.length)
        node->op = overloaded_name(arena, node->op, overload);
    node->inputs = make_ports(arena, inputs);
    node->outputs = make_ports(arena, outputs);
    node->attrs = attrs.items;
    node->input_count = (uint32_t)inputs.count;
    node->output_count = (uint32_t)outputs.count;
    node->attr_count = (uint32_t)attrs.count;
}
