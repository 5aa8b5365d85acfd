/* ModelProto, and the messages on the way down to each declaration. */
#include "dim/symbols.h"
#include "write/onnx/writer.h"

struct onnx_writer {
    struct pieces *out;
    struct onnx_reader reader;
    const struct options *options;
    const struct graph *top;
    const struct tensor *const *types; /* by slot */
    bool *is_declared;                 /* by slot */
    bool is_in_function;
    struct buffer scratch;
};

/* The graph being written, and the slots of the names that it defines. */
struct graph_place {
    const struct graph *graph;
    struct names slots;
    struct names listed; /* the names that its value_info has so far */
    uint32_t next_node, next_output;
};

/* A message whose length is known once its fields are written. */
struct opening {
    size_t gap, start;
};

static struct opening open_message(struct onnx_writer *writer)
{
    return (struct opening){pieces_leave_gap(writer->out), writer->out->size};
}

static void close_message(struct onnx_writer *writer, struct opening opening, uint32_t field)
{
    char header[MAX_HEADER_BYTES];
    size_t size = encode_header(header, field, writer->out->size - opening.start);
    pieces_fill(writer->out, opening.gap, (struct text){header, size});
}

/* A field that the weight filter has been through is borrowed from the whole file, which is thus never read here. */
static void keep_field(struct onnx_writer *writer, struct text field)
{
    const struct omissions *omissions = writer->reader.file.omissions;
    if (omissions && omissions->file) {
        size_t kept_at = (size_t)(field.bytes - writer->reader.file.body.bytes),
               start = offset_in_file(omissions, kept_at);
        field = (struct text){omissions->file + start, offset_in_file(omissions, kept_at + field.length) - start};
    }
    pieces_borrow(writer->out, field);
}

static struct graph_place enter(struct onnx_writer *writer, const struct graph *graph)
{
    struct arena *arena = writer->reader.arena;
    struct graph_place place = {graph, {.arena = arena}, {.arena = arena}};
    names_reserve(&place.slots, (size_t)graph->input_count + graph->constant_count + graph->node_count);
    for (uint32_t i = 0; i < graph->input_count; i++)
        *names_entry(&place.slots, graph->inputs[i].name) = graph_input_slot(graph, i);
    for (uint32_t i = 0; i < graph->constant_count; i++)
        *names_entry(&place.slots, graph->constants[i].name) = graph_constant_slot(graph, i);
    for (uint32_t n = 0; n < graph->node_count; n++) {
        const struct node *node = &graph->nodes[n];
        for (uint32_t i = 0; i < node->output_count; i++)
            if (node->outputs[i].slot != SLOT_NONE)
                *names_entry(&place.slots, node->outputs[i].name) = node->outputs[i].slot;
    }
    return place;
}

static const struct tensor *type_at(const struct onnx_writer *writer, uint32_t slot)
{
    return slot < SLOT_UNDEFINED ? writer->types[slot] : NULL;
}

/* An entry that would have no type is left out, unless the graph `needs` it as an input or an output. */
static void declare(struct onnx_writer *writer, uint32_t field, struct text old, struct text name,
                    const struct tensor *type, bool needs)
{
    writer->scratch.length = 0;
    if (!write_value_info(&writer->scratch, &writer->reader.file, old, name, type) && !needs)
        return;
    guard_spend(writer->reader.arena->guard, 1 + writer->scratch.length / BYTES_PER_WORK);
    encode_wrap(&writer->scratch, 0, field);
    pieces_copy(writer->out, buffer_text(&writer->scratch));
}

/* Whether an old declaration says something that `type` does not bear out. Its names may be a function's own. */
static bool claims_more(const struct tensor *old, const struct tensor *type)
{
    if (old->kind != type->kind || (old->dtype && type->dtype && old->dtype != type->dtype) ||
        (old->rank != RANK_UNKNOWN && old->rank != type->rank))
        return true;
    for (int axis = 0; axis < old->rank; axis++)
        if (dim_is_number(old->dims[axis]) && !dim_same(old->dims[axis], type->dims[axis]))
            return true;
    return false;
}

/* A function is not tied to the sizes of this graph's calls, so it gains nothing, and only loses what is stale. */
static bool stays_in_function(const struct onnx_writer *writer, const struct tensor *old, const struct tensor *type)
{
    return writer->is_in_function && (!type || (!writer->options->override_count && !claims_more(old, type)));
}

/* ONNX's checker demands a rank of the top graph's outputs, so the file's stands where ours is unknown. */
static const struct tensor *with_rank_of(struct arena *arena, const struct tensor *type, const struct tensor *old)
{
    return type && type->kind == KIND_TENSOR && old->kind == KIND_TENSOR && old->rank != RANK_UNKNOWN
               ? tensor_with_rank(arena, type, old->rank)
               : type;
}

enum role { AS_INPUT, AS_OUTPUT, AS_VALUE_INFO };

static void rewrite_declaration(struct onnx_writer *writer, struct graph_place *place, const struct wire *wire,
                                struct text whole, enum role role)
{
    const struct graph *graph = place->graph;
    struct tensor old;
    read_onnx_value_info(&writer->reader, wire->bytes, &old);
    uint32_t slot = role == AS_OUTPUT ? graph->outputs[place->next_output++].slot : names_find(&place->slots, old.name);
    const struct tensor *type = type_at(writer, slot);
    if (role == AS_VALUE_INFO) {
        if (slot == NAME_ABSENT || names_find(&place->listed, old.name) != NAME_ABSENT)
            return;
        *names_entry(&place->listed, old.name) = 0;
    }
    if (slot < SLOT_UNDEFINED && slot >= graph->first_slot)
        writer->is_declared[slot] = true;
    if (role == AS_OUTPUT && graph == writer->top)
        type = with_rank_of(writer->reader.arena, type, &old);
    if (stays_in_function(writer, &old, type))
        keep_field(writer, whole);
    else
        declare(writer, wire->number, wire->bytes, old.name, type, role != AS_VALUE_INFO);
}

/* A default value is not ours to change or to drop, and a file whose input contradicts it does not load. */
static void check_default(struct onnx_writer *writer, const struct graph_place *place, struct text bytes)
{
    struct tensor stored;
    read_onnx_tensor(&writer->reader, &(struct message){bytes}, &stored);
    uint32_t slot = names_find(&place->slots, stored.name);
    bool is_own = slot < graph_constant_slot(place->graph, place->graph->constant_count);
    if (is_own && slot >= place->graph->input_count &&
        place->graph->constants[slot - place->graph->input_count].name.bytes != stored.name.bytes)
        return; /* a later constant has taken its name */
    if (is_own && onnx_contradicts(&stored, writer->types[slot]))
        guard_refuse(writer->reader.arena->guard, SHAPED_UNREADABLE,
                     "the input %.*s cannot be written with this type, since the file has a default value of another "
                     "for it; remove that initializer first",
                     TEXT_ARGS(stored.name));
}

static void write_graph(struct onnx_writer *writer, const struct message *message, const struct graph *graph,
                        uint32_t field);

/* Called at each part of a graph, and writes them all as one, where the last is. */
static void write_graph_once(struct onnx_writer *writer, const struct wire *wire, const struct message *parts,
                             const struct graph *graph)
{
    if (wire->bytes.bytes == (parts->last ? parts->last : parts)->bytes.bytes)
        write_graph(writer, parts, graph, wire->number);
}

static bool was_walked(const struct onnx_writer *writer, const struct graph *graph)
{
    return !graph->input_count || writer->types[graph_input_slot(graph, 0)];
}

/* The subgraph that an attribute holds, if its declarations are ours to write. `next` is where to look from, since the
 * node has the file's attributes in their order, less those that are ignored. */
static const struct graph *subgraph_in(struct onnx_writer *writer, const struct node *node, uint32_t *next,
                                       struct text attribute, struct message *parts)
{
    enum { NAME = 1, GRAPH = 6 };
    struct text name = {0};
    struct wire wire;
    for (wire_open(&wire, &writer->reader.file, attribute); wire_next(&wire);) {
        if (wire.number == NAME)
            name = wire.bytes;
        else if (wire.number == GRAPH)
            wire_merge(&wire, parts);
    }
    if (*next == node->attr_count || node->attrs[*next].name.bytes != name.bytes)
        return NULL;
    const struct attr_value *value = &node->attrs[(*next)++].value;
    if (value->kind != VALUE_GRAPH || !parts->bytes.bytes || !value->graph->output_count)
        return NULL;
    /* A loop that never turns takes the shapes of its results from its body's declarations. */
    return was_walked(writer, value->graph) || writer->options->override_count ? value->graph : NULL;
}

static void write_attribute(struct onnx_writer *writer, const struct wire *attribute, const struct message *parts,
                            const struct graph *graph)
{
    enum { GRAPH = 6 };
    struct opening opening = open_message(writer);
    struct wire wire;
    struct text whole;
    for (wire_open(&wire, &writer->reader.file, attribute->bytes); wire_next_whole(&wire, &whole);) {
        if (wire.number == GRAPH)
            write_graph_once(writer, &wire, parts, graph);
        else
            keep_field(writer, whole);
    }
    close_message(writer, opening, attribute->number);
}

/* An op from outside ONNX, such as BeamSearch, may read its subgraphs' declarations as settings. */
static bool has_own_subgraph(const struct node *node)
{
    const struct op_binding *binding = node->binding;
    for (uint32_t i = 0; i < node->attr_count; i++)
        if (node->attrs[i].value.kind == VALUE_GRAPH)
            return binding->def && !binding->is_newer && !binding->domain->contrib;
    return false;
}

static void write_node(struct onnx_writer *writer, struct graph_place *place, const struct wire *field,
                       struct text whole)
{
    enum { ATTRIBUTE = 5 };
    const struct node *node = &place->graph->nodes[place->next_node++];
    if (!has_own_subgraph(node)) {
        keep_field(writer, whole);
        return;
    }
    struct opening opening = open_message(writer);
    uint32_t next = 0;
    struct wire wire;
    for (wire_open(&wire, &writer->reader.file, field->bytes); wire_next_whole(&wire, &whole);) {
        struct message parts = {0};
        const struct graph *graph =
            wire.number == ATTRIBUTE ? subgraph_in(writer, node, &next, wire.bytes, &parts) : NULL;
        if (graph)
            write_attribute(writer, &wire, &parts, graph);
        else
            keep_field(writer, whole);
    }
    close_message(writer, opening, field->number);
}

static void write_graph(struct onnx_writer *writer, const struct message *message, const struct graph *graph,
                        uint32_t field)
{
    enum { NODE = 1, INITIALIZER = 5, INPUT = 11, OUTPUT = 12, VALUE_INFO = 13 };
    bool resizes_inputs = graph == writer->top && (writer->options->binding_count || writer->options->override_count);
    struct opening opening = open_message(writer);
    struct graph_place place = enter(writer, graph);
    struct wire wire;
    struct text whole;
    for (wire_open_message(&wire, &writer->reader.file, message); wire_next_whole(&wire, &whole);) {
        if (wire.number == INITIALIZER && resizes_inputs)
            check_default(writer, &place, wire.bytes);
        if (wire.number == NODE)
            write_node(writer, &place, &wire, whole);
        else if (wire.number == INPUT || wire.number == OUTPUT)
            rewrite_declaration(writer, &place, &wire, whole, wire.number == INPUT ? AS_INPUT : AS_OUTPUT);
        else if (wire.number == VALUE_INFO)
            rewrite_declaration(writer, &place, &wire, whole, AS_VALUE_INFO);
        else
            keep_field(writer, whole);
    }
    for (uint32_t n = 0; !writer->is_in_function && n < graph->node_count; n++) {
        for (uint32_t i = 0; i < graph->nodes[n].output_count; i++) {
            const struct port *port = &graph->nodes[n].outputs[i];
            if (type_at(writer, port->slot) && !writer->is_declared[port->slot] &&
                names_find(&place.slots, port->name) == port->slot)
                declare(writer, VALUE_INFO, (struct text){0}, port->name, writer->types[port->slot], false);
        }
    }
    close_message(writer, opening, field);
}

static void write_function(struct onnx_writer *writer, const struct wire *field, const struct function *function)
{
    enum { NODE = 7, VALUE_INFO = 12 };
    struct opening opening = open_message(writer);
    struct graph_place place = enter(writer, &function->body);
    struct wire wire;
    struct text whole;
    writer->is_in_function = true;
    for (wire_open(&wire, &writer->reader.file, field->bytes); wire_next_whole(&wire, &whole);) {
        if (wire.number == NODE)
            write_node(writer, &place, &wire, whole);
        else if (wire.number == VALUE_INFO)
            rewrite_declaration(writer, &place, &wire, whole, AS_VALUE_INFO);
        else
            keep_field(writer, whole);
    }
    writer->is_in_function = false;
    close_message(writer, opening, field->number);
}

void write_result_onnx(struct pieces *out, const struct analysis *analysis, const struct graph_model *model,
                       struct text body, const struct omissions *omissions)
{
    enum { GRAPH = 7, FUNCTION = 25 };
    struct arena *arena = analysis->arena;
    struct onnx_writer writer = {
        out,
        {.file = {arena, body, omissions}, .arena = arena, .type_index.arena = arena},
        analysis->options,
        &model->graph,
        types_to_declare(analysis, model),
        ARENA_ZEROED(arena, bool, model->slot_count),
        .scratch.arena = arena,
    };
    const struct function *function = model->functions;
    struct message parts = {0};
    struct wire wire;
    struct text whole;
    for (wire_open(&wire, &writer.reader.file, body); wire_next(&wire);)
        if (wire.number == GRAPH)
            wire_merge(&wire, &parts);
    for (wire_open(&wire, &writer.reader.file, body); wire_next_whole(&wire, &whole);) {
        if (wire.number == GRAPH)
            write_graph_once(&writer, &wire, &parts, &model->graph);
        else if (wire.number == FUNCTION)
            write_function(&writer, &wire, function++);
        else
            keep_field(&writer, whole);
    }
    if (out->size > SHAPED_MAX_ONNX_BYTES)
        guard_refuse(arena->guard, SHAPED_TOO_LARGE,
                     "with its shapes, the model is past the limit of %zu GiB of ONNX; save it with external data",
                     SHAPED_MAX_ONNX_BYTES >> 30);
}
