/* The `summary` of a JSON reply. */
#include "analysis/summary.h"

#include "graph/graph.h"
#include "write/json/writer.h"

static void write_figures(struct writer *writer, const struct group *group)
{
    buffer_add_string(writer->out, "\"parameters\":");
    write_dim(writer, group->parameters);
    buffer_add_string(writer->out, ",\"flops\":");
    write_dim(writer, group->flops);
}

static void write_group(struct writer *writer, const struct group *group)
{
    static const char *const statuses[] = {[STEP_SKIPPED] = "skipped", [STEP_OK] = "ok", [STEP_ERROR] = "error"};
    struct buffer *out = writer->out;
    buffer_add_string(out, "{\"scope\":");
    write_string(out, group->path);
    if (group->type.length) {
        buffer_add_string(out, writer->analysis->is_tree ? ",\"type\":" : ",\"op\":");
        write_string(out, group->type);
    }
    buffer_printf(out, ",\"depth\":%u,\"repeats\":%u", group->depth, group->repeats);
    if (group->repeats > 1) {
        buffer_add_string(out, ",\"last\":");
        write_string(out, group->last_repeat->path);
    }
    buffer_printf(out, ",\"status\":\"%s\",\"outputs\":[", statuses[group->status]);
    for (size_t i = 0; i < group->outputs.count; i++) {
        start_item(out);
        write_tensor(writer, group->outputs.items[i], !writer->analysis->is_tree);
    }
    buffer_add_string(out, "],");
    write_figures(writer, group);
    if (writer->analysis->options->cost) {
        buffer_add_string(out, ",\"output_bytes\":");
        write_dim(writer, group->output_bytes);
    }
    if (writer->analysis->memory) {
        buffer_add_string(out, ",\"memory\":");
        write_dim(writer, group->memory);
    }
    buffer_add_char(out, '}');
}

/* False for the whole model's group, and for those of the nodes that only share an op. */
static bool is_scope(const struct analysis *analysis, const struct group *group)
{
    return group && group->depth && (analysis->is_tree || group->path.length);
}

/* Every scope, with no folding, and the row that stands for it. Returns each group's place in that list. */
static const uint32_t *write_members(struct writer *writer, const struct summary *summary)
{
    struct buffer *out = writer->out;
    uint32_t *rows = ARENA_ARRAY(out->arena, uint32_t, summary->group_count), row_count = 0;
    for (const struct group *group = group_after(summary->whole); group; group = group_after(group))
        rows[group->index] = row_count++;
    uint32_t *places = ARENA_ARRAY(out->arena, uint32_t, summary->group_count), place_count = 0;
    buffer_add_string(out, ",\"members\":[");
    for (size_t i = 0; i < summary->group_count; i++) {
        const struct group *group = summary->groups[i], *listed = group;
        if (!is_scope(writer->analysis, group))
            continue;
        while (listed->folded_into)
            listed = listed->folded_into;
        guard_spend(out->arena->guard, 4 + group->depth + group->path.length / BYTES_PER_WORK);
        places[i] = place_count++;
        start_item(out);
        buffer_add_string(out, "{\"scope\":");
        write_string(out, group->path);
        if (group->depth > 1)
            buffer_printf(out, ",\"parent\":%u", places[group->parent->index]);
        buffer_printf(out, ",\"row\":%u}", rows[listed->index]);
    }
    buffer_add_char(out, ']');
    return places;
}

static void write_steps(struct writer *writer, const struct summary *summary, const uint32_t *places)
{
    struct buffer *out = writer->out;
    buffer_add_string(out, ",\"steps\":[");
    for (uint32_t i = 0; i < writer->analysis->step_count; i++) {
        const struct group *group = summary->group_of[i];
        start_item(out);
        if (!group) {
            buffer_add_string(out, "null");
            continue;
        }
        buffer_add_string(out, "{\"parameters\":");
        write_dim(writer, summary->step_parameters[i]);
        if (is_scope(writer->analysis, group)) {
            buffer_add_string(out, ",\"member\":");
            buffer_add_int(out, places[group->index]);
        }
        buffer_add_char(out, '}');
    }
    buffer_add_char(out, ']');
}

void write_summary(struct writer *writer)
{
    struct buffer *out = writer->out;
    struct summary summary = analysis_summary(writer->analysis, step_scope);
    buffer_add_string(out, ",\"summary\":{");
    write_figures(writer, summary.whole);
    buffer_add_string(out, ",\"scopes\":[");
    for (const struct group *group = group_after(summary.whole); group; group = group_after(group)) {
        size_t start = out->length;
        start_item(out);
        write_group(writer, group);
        guard_spend(out->arena->guard, (out->length - start) / BYTES_PER_WORK);
    }
    buffer_add_char(out, ']');
    if (writer->analysis->options->edges)
        write_steps(writer, &summary, write_members(writer, &summary));
    buffer_add_char(out, '}');
}
