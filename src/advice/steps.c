#include "advice/steps.h"

#include <strings.h>

#include "block/translate.h"

enum { LONGEST_WAY_BACK = 32 };

/* The listed step whose block a hidden one runs again, or else the `shared` block that stands for it. */
static const struct step *first_run(const struct advice *advice, const struct step *step)
{
    const struct analysis *analysis = advice->analysis;
    guard_spend(advice->arena->guard, analysis->step_count / 8);
    for (uint32_t i = 0; i < analysis->step_count; i++)
        if (analysis->steps[i].block == step->block)
            return &analysis->steps[i];
    return step_listed(step);
}

struct spot step_spot(struct advice *advice, const struct step *step)
{
    if (!step || (step == advice->error->step && !step->hidden))
        return advice->here;
    return spot_at(&advice->body,
                   analysis_step_pointer(advice->analysis, step->hidden ? first_run(advice, step) : step));
}

bool is_keras_spec(const struct spot *spot)
{
    return spot_field(spot, "class_name").kind;
}

struct spot step_options(struct advice *advice, const struct step *step)
{
    struct spot spot = step_spot(advice, step);
    if (is_keras_spec(&spot))
        return spot_field(&spot, "config");
    return spot_field(&spot, "op").kind ? spot_field(&spot, "attrs") : spot;
}

static const struct attr_def *row_options(const struct step *step)
{
    if (step->node)
        return step->node->binding && step->node->binding->def ? step->node->binding->def->attrs : NULL;
    return step->block->type ? step->block->written_type->attrs : NULL;
}

static struct text option_word(const struct step *step, const char *option)
{
    if (!step->node)
        return step->block->type ? block_option_word(step->block, option) : text_of(option);
    const struct attr_def *def = attr_def_named(row_options(step), text_of(option), OPSET_NEWEST);
    for (uint32_t i = 0; def && i < step->node->attr_count; i++)
        if (def == attr_def_named(row_options(step), step->node->attrs[i].name, OPSET_NEWEST))
            return step->node->attrs[i].name;
    return text_of(def ? def->name : option);
}

struct spot step_option(struct advice *advice, const struct step *step, const char *option)
{
    struct spot options = step_options(advice, step);
    return spot_member(&options, option_word(step, option));
}

bool step_takes(const struct step *step, const char *option)
{
    return attr_def_named(row_options(step), option_word(step, option), OPSET_NEWEST);
}

bool step_is(const struct step *step, const char *parts)
{
    if (!step)
        return false;
    const struct op_def *op = step->node && step->node->binding ? step->node->binding->def : NULL;
    const char *name = op ? op->name : !step->node && step->block->type ? step->block->type->name : "";
    for (struct text rest = text_of(parts); rest.length;) {
        struct text part = text_split(&rest, '|');
        for (const char *at = name; *at; at++)
            if (!strncasecmp(at, part.bytes, part.length))
                return true;
    }
    return false;
}

bool step_is_transpose(const struct step *step)
{
    return step_is(step, "permute|transpose") && !step_is(step, "conv");
}

enum block_dialect step_dialect(const struct step *step)
{
    return step->block && step->block->type ? block_type_dialect(step->block->written_type) : DIALECT_OWN;
}

struct text step_label(struct advice *advice, const struct step *step)
{
    if (!step->block || step->block->name.length)
        return step->name.length ? step->name : step->op;
    return step->name.length ? rule_format(&advice->rule, "%t@%t", step->op, step->name) : step->op;
}

void edit_option(struct advice *advice, struct candidate *candidate, const struct spot *option, struct text json)
{
    struct spot holder = spot_parent(&advice->body, option);
    if (!json.length)
        edit_remove(advice, candidate, option);
    else if (holder.kind == SPOT_OBJECT)
        edit_set(advice, candidate, option, json);
    else
        edit_set(advice, candidate, &holder,
                 rule_format(&advice->rule, "{%t:%t}", json_of_string(advice, option->key), json));
}

struct candidate *propose_option(struct advice *advice, int cost, const struct step *step, const struct spot *option,
                                 struct text json)
{
    struct text name = option->key;
    if (step && (step != advice->error->step || step->hidden))
        name = rule_format(&advice->rule, "%t of %t", name,
                           step_label(advice, step->hidden ? first_run(advice, step) : step));
    struct candidate *candidate =
        json.length ? propose(advice, cost, "set %t to %t", name, json) : propose(advice, cost, "leave %t out", name);
    edit_option(advice, candidate, option, json);
    candidate->is_withdrawn |= option->kind && text_equal(spot_json(option), json);
    return candidate;
}

const struct step *producer_of(const struct advice *advice, const struct tensor *x)
{
    uint32_t index = analysis_value(advice->analysis, x)->producer;
    return index == NO_STEP ? NULL : &advice->analysis->steps[index];
}

const struct tensor *first_operand(const struct step *step)
{
    return step && step->operands.count ? step->operands.items[0] : NULL;
}

const struct tensor *shape_origin(const struct advice *advice, const struct tensor *x)
{
    for (int i = 0; i < LONGEST_WAY_BACK; i++) {
        const struct tensor *before = first_operand(producer_of(advice, x));
        if (!before || before->rank != x->rank || before->dims != x->dims)
            break;
        x = before;
    }
    return x;
}
