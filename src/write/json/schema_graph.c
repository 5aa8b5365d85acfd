/* GET /schemas/graph.json. Tests are grouped by family, so that a validator tries only a few of them on each node. */
#include "graph/attr.h"
#include "write/json/schema.h"

static const char fixed_defs[] =
    "'shape':{'description':'A size is an integer, a symbol, an expression over symbols, or null if it is unknown.',"
    "'type':'array','maxItems':64,'items':{'type':['integer','string','null'],'minimum':-1}},"
    "'tensor':{'description':'A tensor, or just its shape.','if':{'type':'array'},'then':{'$ref':'#/$defs/shape'},"
    "'else':{'type':['object','null'],'additionalProperties':false,'properties':{"
    "'name':{'type':'string'},'comment':true,'$schema':true,"
    "'dtype':{'anyOf':[{'$ref':'#/$defs/dtype'},{'type':'null'}],'default':'float32'},"
    "'shape':{'anyOf':[{'$ref':'#/$defs/shape'},{'type':'null','description':'Even the rank is unknown.'}]},"
    "'value':{'description':'The contents, flat and row-major.','type':['array','number','boolean','string','null']},"
    "'order':{'enum':['c','f']},'empty':{'type':'boolean'},'kind':{'enum':['tensor','sequence','optional','map']},"
    "'items':{'type':'array','items':{'$ref':'#/$defs/tensor'}},'item':{'$ref':'#/$defs/tensor'},"
    "'trainable':{'type':'boolean'},'key_dtype':{'$ref':'#/$defs/dtype'}}}},"
    "'tensors':{'description':'A list of tensors, or an object from name to tensor.','type':['array','object','null'],"
    "'items':{'$ref':'#/$defs/tensor'},'additionalProperties':{'$ref':'#/$defs/tensor'}},"
    "'names':{'description':'Names of tensors. An empty one skips an optional input.','type':['array','null'],"
    "'items':{'type':['string','null']}},"
    "'outputs':{'description':'Names, or tensors that declare what is expected.','type':['array','object','null'],"
    "'items':{'anyOf':[{'type':'string'},{'$ref':'#/$defs/tensor'}]},'additionalProperties':{'$ref':'#/$defs/tensor'}},"
    "'opset':{'description':'The opset of ONNX ops, or an object from domain to opset. Default: the newest.',"
    "'type':['integer','object','null'],'minimum':1,'additionalProperties':{'type':'integer','minimum':1}},"
    "'rules':{'description':'The broadcasting and result types of native ops.','enum':['numpy','nd4j',null],"
    "'default':'numpy'},"
    "'subgraph':{'properties':{'name':{'type':'string'},'comment':true,'$schema':true,"
    "'inputs':{'$ref':'#/$defs/tensors'},'constants':{'description':'Weights and literals, written as `inputs` are.',"
    "'$ref':'#/$defs/tensors'},'outputs':{'$ref':'#/$defs/outputs'},"
    "'nodes':{'description':'The ops, in any order.','type':'array','items':{'$ref':'#/$defs/node'}}}}";

static void add_op_names(struct buffer *out, const struct op_def *op)
{
    schema_add_words(out, op->name);
    schema_add_words(out, op->aliases);
}

static bool is_first_row(const struct op_family *family, const struct op_def *op)
{
    const struct op_def *first = family->ops;
    while (strcmp(first->name, op->name) != 0)
        first++;
    return first == op;
}

static void add_family_names(struct buffer *out, const struct op_family *family)
{
    for (const struct op_def *op = family->ops; op->name; op++)
        if (is_first_row(family, op))
            add_op_names(out, op);
}

static bool requires_attrs(const struct op_def *op)
{
    for (const struct attr_def *def = op->attrs; def && def->name; def++)
        if (def->required && !def->since && !def->until)
            return true;
    return false;
}

static void add_row(struct buffer *out, const struct op_domain *domain, const struct op_def *op)
{
    start_item(out);
    schema_add(out, "{'description':");
    write_string(out, text_of(op->summary ? op->summary : op->name));
    schema_add(out, requires_attrs(op) ? ",'required':['attrs']" : "");
    schema_add(out, ",'properties':{'attrs':{'properties':{");
    schema_add_properties(out, op->attrs, &(struct schema_owner){0});
    buffer_add_char(out, '}');
    schema_add_required(out, op->attrs);
    if (!domain->contrib && choice_index(domain->ops_ignoring_attrs, text_of(op->name)) < 0)
        schema_add(out, ",'additionalProperties':false");
    buffer_add_string(out, "}}}");
}

/* A node does not say its opset, so it may fit any of its op's rows. */
static void add_family(struct buffer *out, const struct op_domain *domain, const struct op_family *family)
{
    start_item(out);
    schema_add(out, "{'if':{'properties':{'op':{'enum':[");
    add_family_names(out, family);
    schema_add(out, "]},'domain':{'enum':[");
    write_string(out, text_of(domain->name));
    schema_add(out, *domain->name ? "]}},'required':['op','domain']}" : ",'ai.onnx',null]}},'required':['op']}");
    schema_add(out, ",'then':{'allOf':[");
    for (const struct op_def *op = family->ops; op->name; op++) {
        if (!is_first_row(family, op))
            continue;
        start_item(out);
        schema_add(out, "{'if':{'properties':{'op':{'enum':[");
        add_op_names(out, op);
        schema_add(out, "]}}},'then':{'anyOf':[");
        for (const struct op_def *row = op; row->name; row++)
            if (!strcmp(row->name, op->name))
                add_row(out, domain, row);
        buffer_add_string(out, "]}}");
    }
    buffer_add_string(out, "]}}");
}

static void add_node(struct buffer *out, const struct op_catalog *catalog)
{
    const struct op_domain *end = catalog->domains + catalog->domain_count;
    schema_add(out,
               ",'node':{'type':'object','required':['op'],'additionalProperties':false,'properties':{"
               "'name':{'description':'Other nodes read its result by this name, unless it has `outputs`.',"
               "'type':['string','null']},"
               "'op':{'description':'A lower-case op is native, and a capitalised one is from ONNX.','type':'string'},"
               "'domain':{'description':'For an op outside the default domain, such as com.microsoft.',"
               "'type':['string','null']},"
               "'inputs':{'$ref':'#/$defs/names'},'outputs':{'$ref':'#/$defs/outputs'},"
               "'attrs':{'description':'The attributes of the op, by name.','type':['object','null']},"
               "'source':{'description':'The line of your program that it came from: model.py:14.','type':'string'},"
               "'scope':{'description':'The path of its module: encoder.layer.3.','type':'string'},"
               "'comment':true,'$schema':true},"
               "'anyOf':[{'required':['domain']},{'description':'An unknown op may declare its outputs.',"
               "'required':['outputs']},{'properties':{'op':{'enum':[");
    for (const struct op_domain *domain = catalog->domains; domain < end; domain++)
        for (const struct op_family *const *family = domain->families; *family && !*domain->name; family++)
            add_family_names(out, *family);
    schema_add(out, "]}}}],'allOf':[");
    /* The attributes of a Python function depend on which of its overloads the call fits. */
    for (const struct op_domain *domain = catalog->domains; domain < end; domain++)
        for (const struct op_family *const *family = domain->families; *family && !domain->convention; family++)
            add_family(out, domain, *family);
    buffer_add_string(out, "]}");
}

void schema_add_graph_defs(struct buffer *out, const struct op_catalog *catalog)
{
    schema_add(out, fixed_defs);
    schema_add(out, ",'dtype':{'enum':[");
    for (int dtype = DTYPE_UNKNOWN + 1; dtype < DTYPE_COUNT; dtype++)
        schema_add_words(out, dtype_name(dtype));
    buffer_add_string(out, "]}");
    add_node(out, catalog);
}

void write_graph_schema(struct buffer *out, const struct op_catalog *catalog)
{
    schema_add(out, "{'$schema':'https://json-schema.org/draft/2020-12/schema','title':'A graph, for POST /infer',"
                    "'type':'object','$ref':'#/$defs/subgraph','unevaluatedProperties':false,"
                    "'properties':{'opset':{'$ref':'#/$defs/opset'},'rules':{'$ref':'#/$defs/rules'}},'$defs':{");
    schema_add_graph_defs(out, catalog);
    buffer_add_string(out, "}}\n");
}
