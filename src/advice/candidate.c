#include "advice/candidate.h"

#include "write/json/string.h"

enum { CANDIDATE_WORK = 20 };

struct candidate *propose(struct advice *advice, int cost, const char *format, ...)
{
    struct candidate *candidate = ARENA_NEW(advice->arena, struct candidate);
    va_list arguments;
    guard_spend(advice->arena->guard, CANDIDATE_WORK);
    va_start(arguments, format);
    candidate->hint = rule_vformat(&advice->rule, (struct text){0}, format, &arguments);
    va_end(arguments);
    candidate->cost = cost;
    return *LIST_PUSH(advice->arena, advice->candidates) = candidate;
}

static void add_edit(struct advice *advice, struct candidate *candidate, struct edit edit)
{
    *LIST_PUSH(advice->arena, candidate->patch) = edit;
}

void edit_set(struct advice *advice, struct candidate *candidate, const struct spot *spot, struct text json)
{
    add_edit(advice, candidate, (struct edit){spot->kind ? EDIT_REPLACE : EDIT_ADD, spot->pointer, json});
}

void edit_insert(struct advice *advice, struct candidate *candidate, const struct spot *spot, struct text json)
{
    add_edit(advice, candidate, (struct edit){EDIT_ADD, spot->pointer, json});
}

void edit_remove(struct advice *advice, struct candidate *candidate, const struct spot *spot)
{
    candidate->is_withdrawn |= !spot->kind;
    add_edit(advice, candidate, (struct edit){EDIT_REMOVE, spot->pointer});
}

void edit_move(struct advice *advice, struct candidate *candidate, const struct spot *from, const struct spot *to)
{
    candidate->is_withdrawn |= !from->kind;
    add_edit(advice, candidate, (struct edit){EDIT_MOVE, to->pointer, from->pointer});
}

struct text json_of_string(struct advice *advice, struct text string)
{
    struct buffer json = {.arena = advice->arena};
    write_string(&json, string);
    return buffer_text(&json);
}

struct text json_of_size(struct advice *advice, dim size)
{
    size = dim_current(advice->scope, size);
    /* A generated symbol means nothing in a request. */
    if (dim_depends_on_data(advice->scope, size))
        return text_of("null");
    return rule_format(&advice->rule, dim_is_number(size) ? "%D" : "\"%D\"", size);
}

void write_edits(struct buffer *out, const struct patch *patch)
{
    static const char *const ops[] = {"add", "remove", "replace", "move"};
    for (size_t i = 0; i < patch->count; i++) {
        const struct edit *edit = &patch->items[i];
        buffer_printf(out, "%s{\"op\":\"%s\"", out->length > 1 ? "," : "", ops[edit->op]);
        if (edit->op == EDIT_MOVE) {
            buffer_add_string(out, ",\"from\":");
            write_string(out, edit->value);
        }
        buffer_add_string(out, ",\"path\":");
        write_string(out, edit->path);
        if (edit->op == EDIT_ADD || edit->op == EDIT_REPLACE) {
            buffer_add_string(out, ",\"value\":");
            buffer_add(out, edit->value);
        }
        buffer_add_char(out, '}');
    }
}
