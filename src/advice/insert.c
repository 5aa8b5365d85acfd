#include "advice/insert.h"

/* Whether its input is the output of the sibling before it. */
static bool is_in_sequence(const struct step *step)
{
    const struct block_type *parent = step->parent ? step->parent->block->type : NULL;
    return parent && step->location.index != NO_INDEX &&
           (parent->form == FORM_RESIDUAL || !strcmp(parent->name, "sequential"));
}

/* The options as further members of an object. */
static struct text more_members(struct advice *advice, const struct spelling *spelling)
{
    return rule_format(&advice->rule, spelling->options.length ? ",%t" : "%t", spelling->options);
}

static struct text new_name(struct advice *advice, struct text base, const struct insertion *insertion)
{
    return json_of_string(advice, rule_format(&advice->rule, "%t_%s", base, insertion->suffix));
}

static const struct spelling *layer_spelling(const struct step *step, const struct insertion *insertion)
{
    return step_dialect(step) == DIALECT_TORCH && insertion->torch.type ? &insertion->torch : &insertion->own;
}

/* The entry of a node's `inputs` that names x. */
static struct spot port_of(const struct spot *node, const struct tensor *x)
{
    struct spot inputs = spot_field(node, "inputs");
    for (size_t i = 0; i < spot_count(&inputs); i++) {
        struct spot port = spot_part(&inputs, i);
        if (text_equal(spot_string(&port), x->name))
            return port;
    }
    return text_equal(spot_string(&inputs), x->name) ? inputs : (struct spot){0};
}

static bool insert_wired(struct advice *advice, struct candidate *candidate, const struct step *step,
                         const struct spot *spot, const struct tensor *x, const struct insertion *insertion)
{
    struct spot port = port_of(spot, x), op = spot_field(spot, "op");
    bool is_native = op.kind && spot_string(&op).bytes[0] >= 'a';
    const struct spelling *spelling = !op.kind    ? layer_spelling(step, insertion)
                                      : is_native ? &insertion->native
                                                  : &insertion->onnx;
    if (!port.kind || !spelling->type)
        return false;
    struct text name = new_name(advice, x->name, insertion), options = more_members(advice, spelling);
    if (op.kind && options.length)
        options = rule_format(&advice->rule, ",\"attrs\":{%t}", spelling->options);
    edit_set(advice, candidate, &port, name);
    edit_insert(advice, candidate, spot,
                rule_format(&advice->rule, "{\"name\":%t,\"%s\":\"%s\",\"inputs\":[%t]%t}", name,
                            op.kind ? "op" : "type", spelling->type, json_of_string(advice, x->name), options));
    return true;
}

/* Makes a layer of a Functional model read the new one, and returns the new one's `inbound_nodes`; or empty. */
static struct text rewire_keras(struct advice *advice, struct candidate *candidate, const struct spot *calls,
                                struct text name)
{
    struct rule *rule = &advice->rule;
    struct spot call = spot_part(calls, 0), arguments = spot_field(&call, "args");
    struct spot first = spot_part(arguments.kind ? &arguments : &call, 0), config = spot_field(&first, "config");
    struct spot history = arguments.kind ? spot_field(&config, "keras_history") : first;
    if (spot_count(calls) != 1 || spot_part(&history, 0).kind != SPOT_STRING ||
        (!arguments.kind && spot_count(&call) > 1))
        return (struct text){0};
    struct spot source[] = {spot_part(&history, 0), spot_part(&history, 1), spot_part(&history, 2)};
    if (arguments.kind) {
        edit_set(advice, candidate, &history, rule_format(rule, "[%t,0,0]", name));
        return rule_format(rule, "[{\"args\":[%t],\"kwargs\":{}}]", spot_json(&first));
    }
    for (size_t i = 0; i < COUNT_OF(source); i++)
        edit_set(advice, candidate, &source[i], i ? text_of("0") : name);
    return rule_format(rule, "[[[%t,%t,%t,{}]]]", spot_json(&source[0]), spot_json(&source[1]), spot_json(&source[2]));
}

static bool insert_keras(struct advice *advice, struct candidate *candidate, const struct step *step,
                         const struct spot *spot, const struct insertion *insertion)
{
    struct rule *rule = &advice->rule;
    struct spot config = spot_field(spot, "config"), calls = spot_field(spot, "inbound_nodes");
    /* The first layer of an older Sequential also states the model's input. */
    if (!insertion->keras.type || spot_field(&config, "batch_input_shape").kind || step->location.index == NO_INDEX)
        return false;
    struct text name = new_name(advice, step->block->name, insertion), wiring = {0};
    if (!is_in_sequence(step)) {
        struct text inbound = rewire_keras(advice, candidate, &calls, name);
        if (!inbound.length)
            return false;
        wiring = rule_format(rule, ",\"name\":%t,\"inbound_nodes\":%t", name, inbound);
    }
    edit_insert(advice, candidate, spot,
                rule_format(rule, "{%s\"class_name\":\"%s\",\"config\":{\"name\":%t%t}%t}",
                            spot_field(spot, "module").kind ? "\"module\":\"keras.layers\"," : "",
                            insertion->keras.type, name, more_members(advice, &insertion->keras), wiring));
    return true;
}

static bool insert_layer(struct advice *advice, struct candidate *candidate, const struct step *step,
                         const struct spot *spot, const struct insertion *insertion)
{
    struct rule *rule = &advice->rule;
    bool is_keras = step_dialect(step) == DIALECT_KERAS && insertion->keras.type;
    const struct spelling *spelling = is_keras ? &insertion->keras : layer_spelling(step, insertion);
    if (!spelling->type)
        return false;
    struct text layer = rule_format(rule, "{\"type\":\"%s%s\"%t}", is_keras ? "keras." : "", spelling->type,
                                    more_members(advice, spelling));
    if (is_in_sequence(step))
        edit_insert(advice, candidate, spot, layer);
    else
        edit_set(advice, candidate, spot,
                 rule_format(rule, "{\"type\":\"sequential\",\"children\":[%t,%t]}", layer, spot_json(spot)));
    return true;
}

static bool insert_step(struct advice *advice, struct candidate *candidate, const struct step *step,
                        const struct tensor *x, const struct insertion *insertion)
{
    if (!step || step->hidden)
        return false;
    struct spot spot = step_spot(advice, step);
    if (!is_keras_spec(&spot) && spot_field(&spot, "inputs").kind)
        return insert_wired(advice, candidate, step, &spot, x, insertion);
    /* What a container merges comes from inside it. */
    if (!spot.kind || !step->block || !block_is_leaf(step->block) || !step->inputs.count ||
        step->inputs.items[0]->id != x->id)
        return false;
    return (is_keras_spec(&spot) ? insert_keras : insert_layer)(advice, candidate, step, &spot, insertion);
}

void edit_insert_step(struct advice *advice, struct candidate *candidate, const struct step *step,
                      const struct tensor *x, const struct insertion *insertion)
{
    candidate->is_withdrawn |= !insert_step(advice, candidate, step, x, insertion);
}

void edit_remove_step(struct advice *advice, struct candidate *candidate, const struct step *step)
{
    struct spot spot = step_spot(advice, step), config = spot_field(&spot, "config");
    candidate->is_withdrawn |= step->hidden || !is_in_sequence(step) || spot_field(&config, "batch_input_shape").kind;
    edit_remove(advice, candidate, &spot);
}
