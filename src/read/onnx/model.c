/* ModelProto, GraphProto and FunctionProto. */
#include <inttypes.h>

#include "read/onnx/reader.h"
#include "read/tensor_builder.h"

enum { FIRST_IR_WITH_OPSETS = 3 };

typedef LIST(struct opset) opset_list;

/* The lists of a graph or a function while they grow. */
struct graph_parts {
    LIST(struct tensor) inputs, constants;
    LIST(struct node) nodes;
    port_list outputs;
    LIST(struct declaration) declarations;
};

/* LIST_PUSH for the current field. Counting the like ones that follow costs less than doubling the list for them. */
#define PUSH_FIELD(reader, list, wire)                                                                                 \
    ((list).count == (list).capacity                                                                                   \
         ? (void)((list).items =                                                                                       \
                      grow_for_run((reader)->arena, (list).items, &(list).capacity, sizeof *(list).items, wire))       \
         : (void)0,                                                                                                    \
     &(list).items[(list).count++])

WIRE_INLINE void *grow_for_run(struct arena *arena, void *items, size_t *capacity, size_t item_size,
                               const struct wire *wire)
{
    size_t old = *capacity, count = wire->type == PB_WT_STRING ? wire_peek_run(wire).count : 1;
    count = count < SHAPED_MAX_NODES ? count : SHAPED_MAX_NODES;
    *capacity += count > old ? count : old;
    return arena_grow(arena, items, old * item_size, array_bytes(*capacity, item_size));
}

WIRE_INLINE void add_node(struct onnx_reader *reader, struct graph_parts *parts, const struct wire *wire)
{
    if (++reader->node_count > SHAPED_MAX_NODES)
        guard_refuse(reader->arena->guard, SHAPED_TOO_LARGE, "the model is past the limit of %d nodes",
                     SHAPED_MAX_NODES);
    read_onnx_node(reader, wire_bytes(wire), PUSH_FIELD(reader, parts->nodes, wire));
}

/* Returns the name that it declares. */
WIRE_INLINE struct text add_declaration(struct onnx_reader *reader, struct graph_parts *parts, const struct wire *wire)
{
    struct declaration *declaration = PUSH_FIELD(reader, parts->declarations, wire);
    const struct tensor *tensor = &declaration->tensor;
    read_onnx_value_info(reader, wire_bytes(wire), &declaration->tensor);
    declaration->advisory = true;
    if (tensor->dtype == DTYPE_UNKNOWN && tensor->rank == RANK_UNKNOWN && tensor->kind == KIND_TENSOR)
        parts->declarations.count--;
    return tensor->name;
}

static void add_output(struct onnx_reader *reader, struct graph_parts *parts, struct text name)
{
    *LIST_PUSH(reader->arena, parts->outputs) = (struct port){name, SLOT_NONE};
}

static struct graph finished_graph(const struct graph_parts *parts)
{
    return (struct graph){
        .inputs = parts->inputs.items,
        .constants = parts->constants.items,
        .nodes = parts->nodes.items,
        .outputs = parts->outputs.items,
        .declarations = parts->declarations.items,
        .input_count = (uint32_t)parts->inputs.count,
        .constant_count = (uint32_t)parts->constants.count,
        .node_count = (uint32_t)parts->nodes.count,
        .output_count = (uint32_t)parts->outputs.count,
        .declaration_count = (uint32_t)parts->declarations.count,
    };
}

void read_onnx_graph(struct onnx_reader *reader, const struct message *message, struct graph *graph)
{
    enum { NODE = 1, INITIALIZER = 5, INPUT = 11, OUTPUT = 12, VALUE_INFO = 13, SPARSE_INITIALIZER = 15 };
    struct arena *arena = reader->arena;
    struct graph_parts parts = {0};
    struct wire wire;
    for (wire_open_message(&wire, &reader->file, message); wire_next(&wire);) {
        switch (wire.number) {
        case NODE:
            add_node(reader, &parts, &wire);
            break;
        case INITIALIZER:
            read_onnx_tensor(reader, &(struct message){wire_bytes(&wire)}, PUSH_FIELD(reader, parts.constants, &wire));
            break;
        case SPARSE_INITIALIZER:
            read_onnx_sparse_tensor(reader, &(struct message){wire_bytes(&wire)}, LIST_PUSH(arena, parts.constants));
            break;
        case INPUT:
            read_onnx_value_info(reader, wire_bytes(&wire), LIST_PUSH(arena, parts.inputs));
            break;
        case OUTPUT:
            add_output(reader, &parts, add_declaration(reader, &parts, &wire));
            break;
        case VALUE_INFO:
            add_declaration(reader, &parts, &wire);
            break;
        default:
            break;
        }
    }
    *graph = finished_graph(&parts);
    onnx_settle_defaults(reader, graph, graph == &reader->model->graph);
}

static void add_opset(struct onnx_reader *reader, opset_list *opsets, struct text bytes)
{
    enum { DOMAIN = 1, VERSION = 2 };
    struct opset opset = {0};
    struct wire wire;
    for (wire_open(&wire, &reader->file, bytes); wire_next(&wire);) {
        if (wire.number == DOMAIN)
            opset.domain = wire_name(&wire);
        else if (wire.number == VERSION)
            opset.version = wire_int(&wire);
    }
    *LIST_PUSH(reader->arena, *opsets) = opset;
}

/* onnx.proto gives a domain the highest version that is imported, and ONNX Runtime the last. */
static void warn_of_repeated_opsets(struct onnx_reader *reader, const opset_list *opsets)
{
    struct names last = {.arena = reader->arena};
    for (size_t i = opsets->count; opsets->count > 1 && i-- > 0;) {
        struct text domain = plain_domain(opsets->items[i].domain);
        uint32_t *index = names_entry(&last, domain);
        if (*index == NAME_ABSENT)
            *index = (uint32_t)i;
        int64_t earlier = opsets->items[i].version, taken = opsets->items[*index].version;
        if (earlier != taken) {
            model_add_finding(reader->arena, reader->model, FAULT_NONCONFORMING, text_of(""), "/opset",
                              "the file imports %.*s at opset %" PRId64 " and then at %" PRId64
                              "; ONNX Runtime takes the last",
                              TEXT_ARGS(domain.length ? domain : text_of("ai.onnx")), earlier, taken);
            return;
        }
    }
}

static void read_function(struct onnx_reader *reader, struct text bytes, struct function *function)
{
    enum { NAME = 1, INPUT = 4, OUTPUT = 5, NODE = 7, OPSET = 9, DOMAIN = 10, DEFAULT = 11, VALUE_INFO = 12, OVERLOAD };
    struct graph_parts parts = {0};
    struct text name = {0}, domain = {0}, overload = {0};
    opset_list opsets = {0};
    attr_list defaults = {0};
    struct wire wire;
    for (wire_open(&wire, &reader->file, bytes); wire_next(&wire);) {
        switch (wire.number) {
        case NAME:
            name = wire_name(&wire);
            break;
        case DOMAIN:
            domain = wire_name(&wire);
            break;
        case OVERLOAD:
            overload = wire_name(&wire);
            break;
        case INPUT:
            tensor_start(LIST_PUSH(reader->arena, parts.inputs), wire_name(&wire));
            break;
        case OUTPUT:
            add_output(reader, &parts, wire_name(&wire));
            break;
        case NODE:
            add_node(reader, &parts, &wire);
            break;
        case OPSET:
            add_opset(reader, &opsets, wire_bytes(&wire));
            break;
        case DEFAULT:
            read_onnx_attribute(reader, wire_bytes(&wire), LIST_PUSH(reader->arena, defaults));
            break;
        case VALUE_INFO:
            add_declaration(reader, &parts, &wire);
            break;
        default:
            break;
        }
    }
    *function = (struct function){
        .name = overloaded_name(reader->arena, name, overload),
        .domain = domain,
        .body = finished_graph(&parts),
        .defaults = defaults.items,
        .default_count = (uint32_t)defaults.count,
        .opsets = opsets.items,
        .opset_count = (uint32_t)opsets.count,
    };
}

void read_onnx_model(struct arena *arena, struct text body, const struct omissions *omissions,
                     struct graph_model *model)
{
    enum { IR_VERSION = 1, GRAPH = 7, OPSET = 8, FUNCTION = 25 };
    if (body.length + omitted_bytes(omissions) > SHAPED_MAX_ONNX_BYTES)
        guard_refuse(arena->guard, SHAPED_TOO_LARGE,
                     "the body is past the limit of %zu GiB of ONNX; save the model with external data",
                     SHAPED_MAX_ONNX_BYTES >> 30);
    struct onnx_reader reader = {.file = {arena, body, omissions},
                                 .arena = arena,
                                 .model = model,
                                 .external_files.arena = arena,
                                 .attr_set_index.arena = arena,
                                 .type_index.arena = arena};
    struct message graph = {0};
    opset_list opsets = {0};
    LIST(struct function) functions = {0};
    struct wire wire;
    for (wire_open(&wire, &reader.file, body); wire_next(&wire);) {
        if (wire.number == IR_VERSION)
            reader.ir_version = wire_int(&wire);
        else if (wire.number == GRAPH)
            wire_merge(&wire, &graph);
        else if (wire.number == OPSET)
            add_opset(&reader, &opsets, wire_bytes(&wire));
        else if (wire.number == FUNCTION)
            read_function(&reader, wire_bytes(&wire), LIST_PUSH(arena, functions));
    }
    if (!graph.bytes.bytes)
        wire_refuse(&reader.file, "the body has no ONNX graph: it is cut or damaged, or in another format, such as "
                                  "TensorFlow's. This service takes JSON or a binary ONNX model");
    reader.is_past_functions = true;
    /* The same bytes may mean a reference in a function, and a value outside. */
    reader.attr_set_index = (struct names){.arena = arena};
    read_onnx_graph(&reader, &graph, &model->graph);
    /* The opsets come after the graph, so a file that is cut between the two has none. */
    if (!opsets.count && reader.ir_version >= FIRST_IR_WITH_OPSETS)
        wire_refuse(&reader.file, "the ONNX file is cut or damaged: it has no opset_import");
    if (!opsets.count && reader.ir_version > 0)
        *LIST_PUSH(arena, opsets) = (struct opset){.version = 1};
    warn_of_repeated_opsets(&reader, &opsets);
    model->is_onnx_file = true;
    model->opsets = opsets.items;
    model->opset_count = (uint32_t)opsets.count;
    model->functions = functions.items;
    model->function_count = (uint32_t)functions.count;
}
