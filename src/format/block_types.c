/* GET /blocks: one entry for each row of the table of block types. */
#include "format/block.h"
#include "format/vocabulary.h"
#include "format/write_json.h"

/* "`mask?`: rank 2 to 4" */
static void describe_input(struct buffer *words, const struct block_input *input)
{
    const char *dtypes = !input->types ? "any dtype" : input->types == TYPES_FLOAT ? "float" : "number";
    buffer_printf(words, "`%s%s`: %s", input->name, input->flags & PORT_OPTIONAL ? "?" : "", dtypes);
    if (input->least_rank == input->most_rank)
        buffer_printf(words, ", rank %d", input->least_rank);
    else if (input->most_rank < MAX_RANK)
        buffer_printf(words, ", rank %d to %d", input->least_rank, input->most_rank);
    else if (input->least_rank)
        buffer_printf(words, ", rank %d or more", input->least_rank);
}

static struct text describe_inputs(struct arena *arena, const struct block_input *inputs)
{
    if (!inputs)
        return text_of("any");
    struct buffer words = {.arena = arena};
    for (const struct block_input *input = inputs; input->name; input++) {
        buffer_add_string(&words, input == inputs ? "" : "; ");
        describe_input(&words, input);
    }
    return buffer_text(&words);
}

static void write_type(struct buffer *out, const struct block_family *family, const struct block_type *type)
{
    buffer_printf(out, "{\"name\":\"%s\",\"family\":\"%s\",\"summary\":", type->name, family->title);
    write_string(out, text_of(type->summary));
    buffer_add_string(out, ",\"inputs\":");
    write_string(out, describe_inputs(out->arena, type->inputs));
    buffer_add_string(out, ",\"options\":");
    write_attr_defs(out, type->attrs);
    if (type->parameters) {
        buffer_add_string(out, ",\"parameters\":");
        write_string(out, text_of(type->parameters));
    }
    buffer_add_char(out, '}');
}

void write_blocks_json(struct buffer *out)
{
    buffer_add_string(out, "{\"common_options\":");
    write_attr_defs(out, common_block_options);
    const char *separator = ",\"blocks\":[";
    for (const struct block_family *const *family = block_families; *family; family++) {
        for (const struct block_type *type = (*family)->types; type->name; type++) {
            buffer_add_string(out, separator);
            write_type(out, *family, type);
            separator = ",";
        }
    }
    buffer_add_string(out, "]}\n");
}
