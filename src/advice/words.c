/* Candidates for names that do not exist: ops, types, options, choices and tensors. */
#include <ctype.h>

#include "advice/proposers.h"
#include "ops/catalog.h"

enum { MOST_KEYS = 64, MOST_PORTS = 256, NAME_WORK = 4 };

/* -1 unless `name` is likely what the misspelt word meant, and else how unlike they are. */
static int likeness(struct advice *advice, struct text word, struct text name)
{
    struct suggestion suggestion = {word};
    guard_spend(advice->arena->guard, NAME_WORK);
    suggestion_offer(&suggestion, name);
    return suggestion.best.length ? (int)suggestion.distance : -1;
}

static struct candidate *propose_respelling(struct advice *advice, int cost, const struct spot *spot, struct text name)
{
    struct candidate *candidate = propose(advice, cost, "did you mean %t?", name);
    edit_set(advice, candidate, spot, json_of_string(advice, name));
    return candidate;
}

/* Replaces the word wherever it is the value, or an item of it. */
static void edit_word(struct advice *advice, struct candidate *candidate, const struct spot *spot,
                      const struct need *need)
{
    if (spot->kind == SPOT_STRING && text_equal(spot_string(spot), need->word))
        edit_set(advice, candidate, spot, json_of_string(advice, need->value));
    for (size_t i = 0; spot->kind == SPOT_LIST && i < spot_count(spot) && i < MOST_PORTS; i++) {
        struct spot item = spot_part(spot, i);
        edit_word(advice, candidate, &item, need);
    }
}

void propose_word(struct advice *advice, const struct need *need)
{
    const struct finding *error = advice->error;
    struct candidate *candidate =
        need->doubt >= DOUBT_OF_GUESS
            ? propose(advice, COST_GUESS, "did you mean %t, which nothing else reads?", need->value)
            : propose(advice, COST_SPELLING + need->doubt, "did you mean %t?", need->value);
    struct spot holder = error->code == FAULT_UNDEFINED ? advice->here : step_options(advice, error->step);
    if (error->field.length)
        holder = spot_at(&advice->body, error->field);
    edit_word(advice, candidate, &holder, need);
    for (size_t i = 0; holder.kind == SPOT_OBJECT && i < spot_count(&holder) && i < MOST_KEYS; i++) {
        struct spot member = spot_part(&holder, i);
        if (choice_index("name|op|type|outputs|comment|source|scope", member.key) < 0)
            edit_word(advice, candidate, &member, need);
    }
}

/* Whether two names of options are different libraries' words for one thing. */
static bool are_synonyms(struct text a, struct text b)
{
    static const char *const groups[] = {
        "filters|out_channels|num_filters|units|out_features|output_dim|output_size",
        "in_channels|in_features|input_size|input_dim|num_features|num_channels",
        "state_size|hidden_size|hidden_dim|units",
        "hidden_size|dim_feedforward|intermediate_size|ff_dim",
        "embedding_size|embedding_dim|embed_dim|d_model|output_dim",
        "num_embeddings|vocab_size|input_dim",
        "head_count|attention_head_count|num_heads|nhead|n_heads|heads",
        "kernel|kernel_size|kernel_shape|pool_size|ksize",
        "stride|strides",
        "padding|pads|pad",
        "dilation|dilations|dilation_rate",
        "groups|group|num_groups",
        "axis|axes|dim|dims",
        "axes|perm|dims|permutation",
        "keepdims|keepdim|keep_dims",
        "bias|use_bias",
        "dtype|to",
        "shape|target_shape|new_shape",
        "layout|data_format",
        "times|count|repeats",
    };
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        if (choice_index(groups[i], a) >= 0 && choice_index(groups[i], b) >= 0)
            return true;
    return false;
}

static bool is_given(const struct spot *options, const struct attr_def *def)
{
    bool found = spot_field(options, def->name).kind;
    for (struct text rest = text_of(def->aliases ? def->aliases : ""); rest.length && !found;)
        found = spot_member(options, text_split(&rest, '|')).kind;
    return found;
}

static void propose_renaming(struct advice *advice, const struct spot *options, const struct spot *given,
                             const struct attr_def *def)
{
    struct text names = rule_format(&advice->rule, def->aliases ? "%s|%s" : "%s", def->name, def->aliases);
    while (names.length && !is_given(options, def)) {
        struct text name = text_split(&names, '|');
        int distance = are_synonyms(given->key, name) ? 0 : likeness(advice, given->key, name);
        /* A stray word with no meaning of its own may stand for an option that is missing. */
        if (distance < 0 && (!def->required || !text_is(name, def->name) || are_synonyms(given->key, given->key)))
            continue;
        struct spot renamed = spot_member(options, name);
        int cost = distance < 0 ? COST_RESTATES + 40 : COST_SPELLING + 2 * distance + !def->required;
        edit_move(advice, propose(advice, cost, "did you mean %t?", name), given, &renamed);
    }
}

/* A node inside a subgraph is no step, so its row is found by its name. */
static const struct attr_def *options_of_row(struct advice *advice)
{
    const struct step *step = advice->error->step;
    if (!step->node)
        return step->block->type ? step->block->written_type->attrs : NULL;
    struct spot op = spot_field(&advice->here, "op"), domain = spot_field(&advice->here, "domain");
    int opset = step->node->binding ? step->node->binding->opset : OPSET_NEWEST;
    const struct op_def *def = op_find(&op_catalog, plain_domain(spot_string(&domain)), spot_string(&op), opset).def;
    return def ? def->attrs : NULL;
}

void propose_known_option(struct advice *advice, struct text word)
{
    const struct finding *error = advice->error;
    struct spot options = step_options(advice, error->step), given = spot_member(&options, word);
    for (const struct attr_def *def = options_of_row(advice); def && def->name; def++)
        propose_renaming(advice, &options, &given, def);
    for (const struct attr_def *def = common_block_options; !error->step->node && def->name; def++)
        propose_renaming(advice, &options, &given, def);
    edit_remove(
        advice,
        propose(advice, COST_RESTATES + 50, error->hint_is_note ? "remove %t; %t" : "remove %t", word, error->hint),
        &given);
}

static void propose_opset(struct advice *advice, struct text domain, int version)
{
    struct spot opset = spot_field(&advice->body, "opset");
    if (opset.kind == SPOT_OBJECT)
        opset = domain.length || spot_member(&opset, domain).kind ? spot_member(&opset, domain)
                                                                  : spot_field(&opset, "ai.onnx");
    edit_set(advice, propose(advice, COST_KEEPS_NUMBERS, "give the graph the opset %d", version), &opset,
             rule_format(&advice->rule, "%d", version));
}

/* Returns whether another domain has the op. */
static bool propose_domain(struct advice *advice, struct text op)
{
    struct spot own = spot_field(&advice->here, "domain");
    bool found = false;
    int first;
    for (size_t i = 0; i < op_catalog.domain_count; i++) {
        const struct op_domain *domain = &op_catalog.domains[i];
        if (!op_first_opset(&op_catalog, text_of(domain->name), op, &first))
            continue;
        found = true;
        if (*domain->name)
            edit_set(advice, propose(advice, COST_KEEPS_NUMBERS, "give the node the domain %s", domain->name), &own,
                     json_of_string(advice, text_of(domain->name)));
        else
            edit_remove(advice, propose(advice, COST_KEEPS_NUMBERS, "leave out the node's domain"), &own);
    }
    return found;
}

static void propose_near_ops(struct advice *advice, const struct op_domain *domain, const struct spot *op,
                             int most_distance)
{
    for (const struct op_family *const *family = domain->families; *family; family++)
        for (const struct op_def *row = (*family)->ops; row->name; row++) {
            if (row != (*family)->ops && !strcmp(row->name, row[-1].name))
                continue;
            struct text name = text_of(row->name), aliases = text_of(row->aliases ? row->aliases : "");
            for (; name.length; name = text_split(&aliases, '|')) {
                int distance = likeness(advice, spot_string(op), name);
                if (distance >= 0 && distance <= most_distance)
                    propose_respelling(advice, COST_SPELLING + distance, op, name);
            }
        }
}

void propose_known_op(struct advice *advice)
{
    struct spot op = spot_field(&advice->here, "op"), written_domain = spot_field(&advice->here, "domain");
    struct text name = spot_string(&op), domain = plain_domain(spot_string(&written_domain));
    int first;
    if (!name.length)
        return;
    if (op_first_opset(&op_catalog, domain, name, &first)) {
        propose_opset(advice, domain, first);
        return;
    }
    /* A word that another domain knows is no slip of the hand: log2 does not mean log. */
    int most_distance = propose_domain(advice, name) ? SAME_WORD_DISTANCE : INT32_MAX;
    for (size_t i = 0; i < op_catalog.domain_count; i++)
        if (text_is(domain, op_catalog.domains[i].name))
            propose_near_ops(advice, &op_catalog.domains[i], &op, most_distance);
}

/* What the names of one layer have in common in every library and for every rank: "keras.MaxPooling2D" and
 * "max_pool1d" are both "maxpool". */
static struct text layer_key(struct advice *advice, struct text name)
{
    static const char *const shortened[][2] = {
        {"pooling", "pool"}, {"average", "avg"}, {"normalization", "norm"}, {"convolution", "conv"}, {"1d", ""},
        {"2d", ""},          {"3d", ""},         {"sampling", "sample"}};
    struct buffer lower = {.arena = advice->arena}, key = lower;
    guard_spend(advice->arena->guard, NAME_WORK + name.length);
    for (size_t i = 0; i < name.length; i++) {
        if (name.bytes[i] == '.')
            lower.length = 0;
        else if (isalnum((unsigned char)name.bytes[i]))
            buffer_add_char(&lower, (char)tolower((unsigned char)name.bytes[i]));
    }
    for (struct text rest = buffer_text(&lower); rest.length;) {
        size_t i = 0;
        while (i < COUNT_OF(shortened) &&
               (rest.bytes[0] != shortened[i][0][0] || !text_drop_prefix(&rest, shortened[i][0])))
            i++;
        if (i < COUNT_OF(shortened)) {
            buffer_add_string(&key, shortened[i][1]);
        } else {
            buffer_add_char(&key, rest.bytes[0]);
            rest = (struct text){rest.bytes + 1, rest.length - 1};
        }
    }
    return buffer_text(&key);
}

/* The dialect that a type's name looks like, or DIALECT_COUNT for a capitalised one that either library may have. */
static enum block_dialect likely_dialect(struct advice *advice, struct text name)
{
    const char *dot = memrchr(name.bytes, '.', name.length);
    for (enum block_dialect dialect = DIALECT_OWN + 1; dot && dialect < DIALECT_COUNT; dialect++)
        if (choice_index(block_dialect_prefixes(dialect), (struct text){name.bytes, (size_t)(dot - name.bytes) + 1}) >=
            0)
            return dialect;
    if (is_keras_spec(&advice->here))
        return DIALECT_KERAS;
    return dot || isupper((unsigned char)name.bytes[0]) ? DIALECT_COUNT : DIALECT_OWN;
}

/* The lower, the better the type suits the name as it was written and the input. */
static int type_cost(struct advice *advice, struct text written, const struct block_type *type)
{
    const struct tensor *x = first_operand(advice->error->step);
    enum block_dialect likely = likely_dialect(advice, written), dialect = block_type_dialect(type);
    bool is_likely = likely == DIALECT_COUNT ? dialect != DIALECT_OWN : dialect == likely;
    const char *digit = strpbrk(type->name, "123");
    int rank_cost = !digit || memchr(written.bytes, *digit, written.length) ? 0
                    : x && x->rank == *digit - '0' + 2                      ? 2
                                                                            : 6;
    const char *dot = strrchr(type->name, '.');
    rank_cost += likely == DIALECT_COUNT && likeness(advice, written, text_of(dot ? dot + 1 : type->name)) < 0;
    return (is_likely ? COST_SPELLING : dialect == DIALECT_OWN ? COST_KEEPS_NUMBERS : COST_GUESS) + rank_cost;
}

/* Proposes the types that have the key, or with `may_be_misspelt` one that is near it. Returns whether there are any.
 */
static bool propose_types(struct advice *advice, const struct spot *spot, struct text key, bool may_be_misspelt)
{
    bool found = false, is_document = is_keras_spec(&advice->here);
    for (const struct block_family *const *family = block_families; key.length && *family; family++)
        for (const struct block_type *type = (*family)->types; type->name; type++) {
            const char *dot = strrchr(type->name, '.');
            struct text bare = text_of(dot ? dot + 1 : type->name);
            if ((is_document && (*family)->dialect != DIALECT_KERAS) ||
                (!may_be_misspelt && tolower((unsigned char)bare.bytes[0]) != key.bytes[0]))
                continue;
            int distance = may_be_misspelt ? likeness(advice, key, bare) : text_equal(layer_key(advice, bare), key) - 1;
            if (distance < 0)
                continue;
            found = true;
            propose_respelling(advice, type_cost(advice, spot_string(spot), type) + 4 * distance, spot,
                               is_document ? bare : text_of(type->name));
        }
    return found;
}

void propose_known_type(struct advice *advice)
{
    struct spot type = spot_field(&advice->here, is_keras_spec(&advice->here) ? "class_name" : "type");
    struct spot registered = spot_field(&advice->here, "registered_name");
    struct text name = spot_string(&type);
    /* A class of the user's own is no misspelling. */
    if (!name.length || registered.kind == SPOT_STRING)
        return;
    guard_spend(advice->arena->guard, BLOCK_SUGGESTION_WORK);
    struct text key = layer_key(advice, name), synonym = block_type_synonym(name);
    /* A word that some library knows is no slip of the hand: celu does not mean gelu. */
    if (propose_types(advice, &type, synonym.length ? layer_key(advice, synonym) : key, false))
        return;
    const char *dot = memrchr(name.bytes, '.', name.length), *bare = dot ? dot + 1 : name.bytes;
    propose_types(advice, &type, (struct text){bare, name.length - (size_t)(bare - name.bytes)}, true);
    /* The nearest name may be that of the right layer for another rank. */
    size_t near_count = advice->candidates.count;
    propose_types(advice, &type, layer_key(advice, block_type_nearest(name)), false);
    for (size_t i = near_count; i < advice->candidates.count; i++)
        advice->candidates.items[i]->cost += 20;
}

void propose_known_sibling(struct advice *advice)
{
    const struct step *step = advice->error->step;
    struct spot of = spot_field(&advice->here, "of");
    if (!step->parent || step->hidden || step->block->target || of.kind != SPOT_STRING)
        return;
    for (const struct block *sibling = step->parent->block->children; sibling < step->block; sibling++) {
        int distance = likeness(advice, spot_string(&of), sibling->name);
        if (distance >= 0)
            propose_respelling(advice, COST_SPELLING + distance, &of, sibling->name);
    }
}
