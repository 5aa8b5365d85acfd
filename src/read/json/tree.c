/* The body of /block. One that is not a tree of objects is refused; any other mistake is a block's own error. */
#include "block/build.h"
#include "read/json/reader.h"
#include "read/keras/archive.h"
#include "read/keras/keras.h"
#include "read/read.h"
#include "read/sniff.h"

enum { BODY_INPUTS, BODY_BLOCK, BODY_NAME, BODY_OPSET, BODY_RULES, BODY_LAYOUT, BODY_FIELD_COUNT };
static const struct text body_field_names[] = {FIELD("inputs"), FIELD("block"), FIELD("name"),
                                               FIELD("opset"),  FIELD("rules"), FIELD("layout")};
static const struct fields body_fields = {"the body of /block", body_field_names, BODY_FIELD_COUNT,
                                          "options such as `bind` go in the query string"};

enum { ONNX_FIRST_BYTE = 0x08 }; /* the tag of `ir_version` */

struct tree_reader {
    struct arena *arena;
    struct graph_model dialect; /* the opsets and rules of the ops in every `graph` */
};

static void read_tree(struct tree_reader *reader, const struct place *place, bool wired, struct block *block);

static struct place member_of(const struct place *object, const char *key)
{
    return place_member(object, key, json_object_get(object->value, key));
}

/* No plain option holds an object or goes deeper than a list of pairs. */
static bool is_plain(json_t *value, int depth)
{
    for (size_t i = 0; json_is_array(value) && i < json_array_size(value); i++)
        if (depth == 2 || !is_plain(json_array_get(value, i), depth + 1))
            return false;
    return !json_is_object(value);
}

/* What is not plain is read elsewhere, or is a mistake. Here it only has to be present, and of no option's type. */
static void read_option_value(const struct place *place, struct attr_value *value)
{
    static const struct tensor opaque = {.rank = RANK_UNKNOWN};
    if (is_plain(place->value, 0))
        read_value(place, value);
    else
        *value = (struct attr_value){.kind = VALUE_TENSOR, .tensor = &opaque};
}

static void read_block_options(struct arena *arena, const struct place *place, bool wired, struct block *block)
{
    json_t *object = place->value;
    struct attr *options = ARENA_ARRAY(arena, struct attr, json_object_size(object));
    size_t count = 0;
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        struct text key = text_of(json_object_iter_key(at));
        struct place member = place_member(place, key.bytes, json_object_iter_value(at));
        if (text_is(key, "type") || (wired && (text_is(key, "inputs") || text_is(key, "outputs"))) ||
            key_is_remark(key.bytes))
            continue;
        if (text_is(key, "name") && json_is_string(member.value)) {
            block->name = place_name(&member);
            continue;
        }
        options[count].name = place_key(&member);
        read_option_value(&member, &options[count++].value);
    }
    block_set_options(block, options, count);
}

static bool read_template_field(const struct place *member, bool is_parameter, struct shape_template *template)
{
    json_t *value = member->value;
    if (strcmp(member->key, "shape") == 0) {
        read_option_value(member, &template->shape);
    } else if (strcmp(member->key, "name") == 0 && json_is_string(value)) {
        template->name = place_name(member);
    } else if (is_parameter && strcmp(member->key, "trainable") == 0 && json_is_boolean(value)) {
        template->frozen = json_is_false(value);
    } else if (!is_parameter && strcmp(member->key, "dtype") == 0 && json_is_string(value)) {
        template->dtype = dtype_from_name(place_peek_text(member));
        return template->dtype != DTYPE_UNKNOWN;
    } else {
        return json_is_null(value) || key_is_remark(member->key);
    }
    return true;
}

static void read_template(const struct place *place, bool is_parameter, struct block *block,
                          struct shape_template *template)
{
    struct arena *arena = place->document->arena;
    const char *option = place->parent->key;
    const char *form = is_parameter ? "{\"name\", \"shape\", \"trainable\"}" : "a shape or {\"dtype\", \"shape\"}";
    json_t *object = place->value;
    if (!json_is_object(object))
        read_option_value(place, &template->shape);
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        struct place member = place_member(place, json_object_iter_key(at), json_object_iter_value(at));
        if (!read_template_field(&member, is_parameter, template))
            block_note_mistake(block, arena, "entry %zu of %s has a `%.*s` that is not valid: an entry is %s",
                               place->index, option, TEXT_ARGS(text_of(member.key)), form);
    }
    if (template->shape.kind != VALUE_LIST || (is_parameter && !template->name.length))
        block_note_mistake(block, arena, "entry %zu of %s must be %s", place->index, option, form);
}

static struct shape_templates read_templates(const struct place *place, bool are_parameters, struct block *block)
{
    struct arena *arena = place->document->arena;
    if (place_given(place) && !json_is_array(place->value))
        block_note_mistake(block, arena, "%s must be a list", place->key);
    size_t count = json_array_size(place->value);
    struct shape_template *templates = ARENA_ZEROED(arena, struct shape_template, count);
    for (size_t i = 0; i < count; i++) {
        struct place item = place_item(place, i);
        read_template(&item, are_parameters, block, &templates[i]);
    }
    return (struct shape_templates){templates, count};
}

static struct location location_of(const struct place *place)
{
    /* Only the keys that this file spells lead to blocks, so they outlive the document. */
    return place->key ? (struct location){place->key, NO_INDEX}
                      : (struct location){place->parent->key, (uint32_t)place->index};
}

static bool is_op_node(const struct place *place)
{
    return json_object_get(place->value, "op");
}

/* `lone` is the key of a single block that follows `children`, or NULL. */
static void read_children(struct tree_reader *reader, const struct place *place, const char *lone, struct block *block)
{
    enum block_form form = block->type->form;
    struct place list = member_of(place, "children"), last = lone ? member_of(place, lone) : (struct place){0};
    if (!list.value && form == FORM_CHILDREN)
        list = member_of(place, "layers"); /* as Keras calls them */
    size_t listed = form == FORM_REPEAT ? 0 : place_length(&list), count = listed + place_given(&last);
    place_count_nodes(place, count);
    struct block *children = block_add_children(reader->arena, block, count, count > listed && form == FORM_RESIDUAL);
    place_enter(place);
    for (size_t i = 0; i < count; i++) {
        struct place child = i < listed ? place_item(&list, i) : last;
        if (form != FORM_GRAPH || !is_op_node(&child))
            read_tree(reader, &child, form == FORM_GRAPH, &children[i]);
    }
    place_leave(place);
}

static void read_wrapped_blocks(struct tree_reader *reader, const struct place *place, struct block *block)
{
    LIST(struct block) children = {0};
    place_enter(place);
    for (const struct attr_def *def = block->written_type->attrs; def->name; def++) {
        struct place held = member_of(place, def->name);
        size_t count = def->type == ATTR_BLOCKS ? place_length(&held) : def->type == ATTR_BLOCK && place_given(&held);
        place_count_nodes(place, count);
        for (size_t i = 0; i < count; i++) {
            struct place item = def->type == ATTR_BLOCKS ? place_item(&held, i) : held;
            struct block child = {0};
            read_tree(reader, &item, false, &child);
            *LIST_PUSH(reader->arena, children) = child;
        }
    }
    place_leave(place);
    block->children = children.items;
    block->child_count = (uint32_t)children.count;
}

static const char *lone_child_key(const struct block *block)
{
    for (const struct attr_def *def = block->written_type->attrs; def && def->name; def++)
        if (def->type == ATTR_BLOCK)
            return def->name;
    return NULL;
}

static void read_wiring(struct tree_reader *reader, const struct place *place, struct block *block)
{
    struct graph *graph = block_start_graph(reader->arena, block, &reader->dialect);
    struct place constants = member_of(place, "constants"), children = member_of(place, "children");
    graph->constants = read_tensors(&constants, DTYPE_FLOAT32, true, &graph->constant_count);
    declaration_list declarations = {0};
    for (uint32_t i = 0; i < graph->node_count; i++) {
        struct place child = place_item(&children, i);
        if (is_op_node(&child)) {
            struct node op;
            read_node(&child, &declarations, &op);
            block_wire_op(block, i, &op, location_of(&child));
            continue;
        }
        struct place inputs = member_of(&child, "inputs"), outputs = member_of(&child, "outputs");
        struct node *node = block_wire_child(reader->arena, block, i);
        node->inputs = read_ports(&inputs, NULL, &node->input_count);
        if (place_given(&outputs))
            node->outputs = read_ports(&outputs, &declarations, &node->output_count);
    }
    graph->declarations = declarations.items;
    graph->declaration_count = (uint32_t)declarations.count;
}

/* A child of a `graph` is `wired`. */
static void read_tree(struct tree_reader *reader, const struct place *place, bool wired, struct block *block)
{
    if (!json_is_object(place->value))
        place_refuse_type(place, "a block: an object with a `type`");
    struct place type = member_of(place, "type");
    block_start(block, json_is_string(type.value) ? place_name(&type) : text_of(""), location_of(place));
    read_block_options(reader->arena, place, wired, block);
    enum block_form form = block->type ? block->type->form : FORM_LAYER;
    if (form == FORM_CUSTOM || form == FORM_GRAPH) {
        struct place parameters = member_of(place, "parameters"), shapes = member_of(place, "output_shapes");
        block->parameters = read_templates(&parameters, true, block);
        block->output_shapes = read_templates(&shapes, false, block);
    }
    if (form == FORM_WRAPPER)
        read_wrapped_blocks(reader, place, block);
    else if (form != FORM_LAYER && form != FORM_SHARED && form != FORM_CUSTOM)
        read_children(reader, place, lone_child_key(block), block);
    if (form == FORM_GRAPH)
        read_wiring(reader, place, block);
}

static struct block_model *read_block_inputs(const struct place *place)
{
    json_t *first = json_array_get(place->value, 0);
    if (json_is_number(first) || json_is_string(first))
        place_refuse(place, "`inputs` is a list of shapes, so one input is written as [[\"batch\", 784]]");
    uint32_t count;
    struct tensor *inputs = read_tensors(place, DTYPE_FLOAT32, false, &count);
    return block_model_new(place->document->arena, inputs, count);
}

static bool read_channels_last(const struct place *place)
{
    if (!place_given(place))
        return false;
    int choice =
        json_is_string(place->value) ? choice_index("channels_first|channels_last", place_peek_text(place)) : -1;
    if (choice < 0)
        place_refuse(place, "`layout` must be \"channels_first\" or \"channels_last\"");
    return choice;
}

struct block_model *read_json_tree(const struct place *root)
{
    struct place field[BODY_FIELD_COUNT];
    if (is_keras_document(root))
        return read_keras_document(root);
    struct place nodes = member_of(root, "nodes"), type = member_of(root, "type");
    if (nodes.value)
        place_refuse(&nodes, "this body has `nodes`, so it is a graph for POST /infer; /block takes a `block`");
    if (type.value)
        place_refuse(&type, "this body is a bare block; send {\"inputs\": [SHAPE], \"block\": BLOCK}");
    place_fields(root, &body_fields, field);
    if (!field[BODY_BLOCK].value || !field[BODY_INPUTS].value)
        place_refuse(&field[field[BODY_BLOCK].value ? BODY_INPUTS : BODY_BLOCK],
                     "the body needs `inputs`, a list of shapes, and a `block`");
    struct tree_reader reader = {root->document->arena};
    read_dialect(&field[BODY_OPSET], &field[BODY_RULES], &reader.dialect);
    struct block_model *model = read_block_inputs(&field[BODY_INPUTS]);
    model->channels_last = read_channels_last(&field[BODY_LAYOUT]);
    struct place block = member_of(root, "block");
    read_tree(&reader, &block, false, &model->root);
    return model;
}

const struct block_model *read_block(struct arena *arena, struct text body)
{
    if (is_zip_archive(body))
        body = keras_archive_config(arena->guard, body);
    if (body.length && !shaped_is_json(body.bytes, body.length) && body.bytes[0] == ONNX_FIRST_BYTE)
        guard_refuse(
            arena->guard, SHAPED_UNREADABLE,
            "this body looks like an ONNX model, which is for POST /infer; /block takes a JSON tree of blocks");
    struct place root = document_open(arena, body);
    struct block_model *model = read_json_tree(&root);
    document_close(root.document);
    block_link(model, arena);
    return model;
}
