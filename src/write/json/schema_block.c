/* GET /schemas/block.json. Each type is the member of `$defs` that has its name. */
#include "block/type.h"
#include "graph/attr.h"
#include "write/json/schema.h"

static const char head[] =
    "{'$schema':'https://json-schema.org/draft/2020-12/schema','title':'A tree of layers, for POST /block',"
    "'type':'object','required':['inputs','block'],'additionalProperties':false,'properties':{"
    "'inputs':{'$ref':'#/$defs/tensors'},"
    "'block':{'description':'The model: one layer, or a container of layers.','$ref':'#/$defs/block'},"
    "'layout':{'description':'The layout of the layers that are given no other.',"
    "'enum':['channels_first','channels_last',null],'default':'channels_first'},"
    "'opset':{'$ref':'#/$defs/opset'},'rules':{'$ref':'#/$defs/rules'},'name':{'type':'string'},"
    "'comment':true,'$schema':true},'$defs':{"
    "'block':{'$ref':'#/$defs/typed_block','properties':{'inputs':false,'outputs':false}},"
    "'child':{'description':'A child of a graph block: an op, or a block with its wiring.','type':'object',"
    "'if':{'required':['op']},'then':{'$ref':'#/$defs/node'},'else':{'$ref':'#/$defs/typed_block',"
    "'properties':{'inputs':{'$ref':'#/$defs/names'},'outputs':{'$ref':'#/$defs/outputs'}}}},"
    "'template':{'type':['array','object'],'items':{'type':['integer','string']},'required':['shape'],"
    "'additionalProperties':false,'properties':{'name':{'type':'string'},'shape':{'$ref':'#/$defs/shape'},"
    "'dtype':{'$ref':'#/$defs/dtype'},'trainable':{'type':'boolean'},'comment':true}},";

/* Adds "a.|b." as a part of a regular expression in a JSON string. */
static void add_alternatives(struct buffer *out, const char *words)
{
    for (; words && *words; words++) {
        if (*words == '.')
            buffer_add_string(out, "\\\\");
        buffer_add_char(out, *words);
    }
}

static const char *bare_name(const struct block_type *type)
{
    return block_type_dialect(type) ? strchr(type->name, '.') + 1 : type->name;
}

/* The schema of the `type` that means one of `count` rows. With `surely`, a bare name must not be ambiguous. */
static void add_spellings(struct buffer *out, const struct block_type *types, size_t count, bool surely)
{
    bool is_ambiguous = false;
    if (surely)
        block_type_resolve(text_of(bare_name(types)), &is_ambiguous);
    schema_add(out, "{'type':'string','pattern':'^(");
    add_alternatives(out, block_dialect_prefixes(block_type_dialect(types)));
    buffer_add_string(out, is_ambiguous ? ")(" : ")?(");
    for (size_t i = 0; i < count; i++) {
        buffer_add_string(out, i ? "|" : "");
        add_alternatives(out, bare_name(&types[i]));
        buffer_add_string(out, types[i].aliases ? "|" : "");
        add_alternatives(out, types[i].aliases);
    }
    schema_add(out, ")$'}");
}

static size_t count_types(const struct block_family *family)
{
    size_t count = 0;
    while (family->types[count].name)
        count++;
    return count;
}

/* Tests are grouped by family, so that a validator tries only a few of them on each block. */
static void add_dispatch(struct buffer *out)
{
    schema_add(out, ",'typed_block':{'type':'object','required':['type'],'properties':{'type':{'anyOf':[{'enum':[");
    for (const struct block_family *const *family = block_families; *family; family++)
        for (const struct block_type *type = (*family)->types; type->name; type++)
            schema_add_words(out, type->name);
    buffer_add_string(out, "]}");
    for (const struct block_family *const *family = block_families; *family; family++) {
        if (!(*family)->dialect)
            continue;
        start_item(out);
        add_spellings(out, (*family)->types, count_types(*family), false);
    }
    schema_add(out, "]}},'allOf':[");
    for (const struct block_family *const *family = block_families; *family; family++) {
        start_item(out);
        schema_add(out, "{'if':{'required':['type'],'properties':{'type':");
        add_spellings(out, (*family)->types, count_types(*family), false);
        schema_add(out, "}},'then':{'allOf':[");
        for (const struct block_type *type = (*family)->types; type->name; type++) {
            start_item(out);
            schema_add(out, "{'if':{'properties':{'type':");
            add_spellings(out, type, 1, true);
            buffer_printf(out, "}},\"then\":{\"$ref\":\"#/$defs/%s\"}}", type->name);
        }
        buffer_add_string(out, "]}}");
    }
    buffer_add_string(out, "]}");
}

static void add_type(struct buffer *out, const struct block_family *family, const struct block_type *type)
{
    const struct block_type *base = block_type_base(type);
    struct schema_owner owner = {block_option_summary, block_type_spatial_rank(type), family->dialect == DIALECT_TORCH,
                                 base->form == FORM_GRAPH};
    buffer_printf(out, ",\"%s\":{\"title\":\"%s\",\"x-family\":\"%s\",\"description\":", type->name, type->name,
                  family->title);
    write_string(out, text_of(type->summary ? type->summary : base->summary));
    buffer_printf(out, ",\"type\":\"object\",\"properties\":{\"type\":{\"type\":\"string\",\"default\":\"%s\"}",
                  type->name);
    schema_add_properties(out, type->attrs, &owner);
    for (const struct attr_def *def = common_block_options; def->name; def++)
        if (!def->ignored && !attr_def_named(type->attrs, text_of(def->name), OPSET_NEWEST))
            schema_add_properties(out, (const struct attr_def[]){*def, {0}}, &owner);
    buffer_add_char(out, '}');
    schema_add_required(out, type->attrs);
    schema_add(out, ",'additionalProperties':false,'patternProperties':{'^(inputs|outputs|comment|[$]schema");
    for (const struct attr_def *def = common_block_options; def->name; def++)
        if (def->ignored)
            buffer_printf(out, "|%s%s%s", def->name, def->aliases ? "|" : "", def->aliases ? def->aliases : "");
    schema_add(out, ")$':true}}");
}

void write_block_schema(struct buffer *out, const struct op_catalog *catalog)
{
    schema_add(out, head);
    schema_add_graph_defs(out, catalog);
    add_dispatch(out);
    for (const struct block_family *const *family = block_families; *family; family++)
        for (const struct block_type *type = (*family)->types; type->name; type++)
            add_type(out, *family, type);
    buffer_add_string(out, "}}\n");
}
