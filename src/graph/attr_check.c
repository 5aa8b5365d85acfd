/* Checks given attributes against their definitions. */
#include "graph/attr.h"

static const struct {
    const char *name, *phrase;
    enum attr_type item; /* ATTR_ANY leaves the check to others */
} types[] = {
    [ATTR_ANY] = {"any", "anything", ATTR_ANY},
    [ATTR_INT] = {"int", "an integer", ATTR_INT},
    [ATTR_INTS] = {"ints", "a list of integers", ATTR_INT},
    [ATTR_DIM] = {"dim", "an integer or a dimension expression", ATTR_DIM},
    [ATTR_DIMS] = {"dims", "a list of integers or dimension expressions", ATTR_DIM},
    [ATTR_BOOL] = {"bool", "true or false", ATTR_BOOL},
    [ATTR_REAL] = {"float", "a number", ATTR_REAL},
    [ATTR_REALS] = {"floats", "a list of numbers", ATTR_REAL},
    [ATTR_STRING] = {"string", "a string", ATTR_STRING},
    [ATTR_STRINGS] = {"strings", "a list of strings", ATTR_STRING},
    [ATTR_DTYPE] = {"dtype", "a dtype", ATTR_DTYPE},
    [ATTR_TENSOR] = {"tensor", "a tensor", ATTR_TENSOR},
    [ATTR_GRAPH] = {"graph", "a graph", ATTR_GRAPH},
    [ATTR_INTS_OR_WORD] = {"ints_or_word"},
    [ATTR_INTS_OR_NULLS] = {"ints_or_nulls"},
    [ATTR_MARGINS] = {"margins"},
    [ATTR_SHAPE] = {"shape"},
    [ATTR_PATTERNS] = {"patterns"},
    [ATTR_TEMPLATES] = {"templates"},
    [ATTR_TENSORS] = {"tensors"},
    [ATTR_BLOCK] = {"block"},
    [ATTR_BLOCKS] = {"blocks"},
};

const char *attr_type_name(enum attr_type type)
{
    return types[type].name;
}

static bool fits(struct rule *rule, const struct attr_value *value, enum attr_type type)
{
    int64_t number;
    double real;
    bool truth;
    dim size;
    switch (type) {
    case ATTR_INT:
        return value_to_int(value, &number);
    case ATTR_DIM:
        /* Resolving it here makes its symbols known to `bind`, even if the node is then skipped. */
        return value_to_dim(rule->scope, value, &size);
    case ATTR_BOOL:
        return value_to_bool(value, &truth);
    case ATTR_REAL:
        return value_to_real(value, &real);
    case ATTR_STRING:
        return value->kind == VALUE_STRING;
    case ATTR_DTYPE:
        return value_to_dtype(value) != DTYPE_UNKNOWN;
    default:
        return value->kind == (type == ATTR_TENSOR ? VALUE_TENSOR : VALUE_GRAPH);
    }
}

static struct text describe(struct rule *rule, const struct attr_value *value)
{
    static const char *const kinds[] = {[VALUE_NULL] = "null",
                                        [VALUE_LIST] = "a list",
                                        [VALUE_TENSOR] = "a tensor",
                                        [VALUE_GRAPH] = "a graph",
                                        [VALUE_REFERENCE] = "a reference outside a function"};
    if (value->kind == VALUE_STRING)
        return rule_format(rule, "\"%t\"", value->string);
    if (value->kind == VALUE_REAL)
        return rule_format(rule, "%g", value->real);
    if (value->kind == VALUE_BOOL)
        return text_of(value->integer ? "true" : "false");
    return value->kind == VALUE_INT ? rule_format(rule, "%L", value->integer) : text_of(kinds[value->kind]);
}

static bool hint_nearest(struct rule *rule, const struct suggestion *suggestion)
{
    return suggestion->best.length && (need_word(rule, suggestion->word, suggestion->best) ||
                                       rule_hint(rule, "did you mean %t?", suggestion->best));
}

static bool fail_choice(struct rule *rule, const struct attr_def *def, struct text word, const char *noun)
{
    struct suggestion suggestion = {word};
    struct buffer list = {.arena = rule->arena};
    for (struct text rest = text_of(def->choices); rest.length;) {
        struct text choice = text_split(&rest, '|');
        suggestion_offer(&suggestion, choice);
        buffer_add_string(&list, !list.length ? "" : rest.length ? ", " : " or ");
        buffer_add(&list, choice);
    }
    return rule_fail(rule, FAULT_ATTRIBUTE, "the %s %O is \"%t\", but must be %t", noun, def->name, word,
                     buffer_text(&list)) ||
           hint_nearest(rule, &suggestion);
}

static bool fail_type(struct rule *rule, const struct attr_def *def, const struct attr_value *value, bool is_item,
                      const char *noun)
{
    struct suggestion suggestion = {value->kind == VALUE_STRING ? value->string : text_of("")};
    for (int code = 1; def->type == ATTR_DTYPE && code < DTYPE_COUNT; code++)
        suggestion_offer(&suggestion, text_of(dtype_name((enum dtype)code)));
    return rule_fail(rule, FAULT_ATTRIBUTE, "the %s %O %s %t, but must be %s", noun, def->name,
                     is_item ? "holds" : "is", describe(rule, value), types[def->type].phrase) ||
           (types[def->type].item == ATTR_DIM ? hint_size_spelling(rule, value) : hint_nearest(rule, &suggestion));
}

/* The nearest number is a fair reading of a stride of 0, but only a guess at a count of filters. */
static bool need_in_range(struct rule *rule, const struct attr_def *def, int64_t number)
{
    need_number(rule, dim_of(number), dim_of(number < def->range->least ? def->range->least : def->range->most));
    need_doubt(rule, def->required ? DOUBT_OF_GUESS : 0);
    /* A negative size is most often a sign that slipped in. */
    if (number < -1 && number > INT64_MIN && def->required)
        need_number(rule, dim_of(number), dim_of(-number));
    return false;
}

static bool check_range(struct rule *rule, const struct attr_def *def, const struct attr_value *items, size_t count)
{
    int64_t number, least = def->range->least, most = def->range->most;
    for (size_t i = 0; i < count; i++) {
        if (!value_to_int(&items[i], &number) || (number >= least && number <= most))
            continue;
        if (most == INT64_MAX)
            rule_record_fault(rule, FAULT_ATTRIBUTE, "%O must be at least %L, not %L", def->name, least, number);
        else
            rule_record_fault(rule, FAULT_ATTRIBUTE, "%O must be from %L to %L, not %L", def->name, least, most,
                              number);
        return need_in_range(rule, def, number);
    }
    return true;
}

static bool check_value(struct rule *rule, const struct attr_def *def, const struct attr_value *value, const char *noun)
{
    enum attr_type item_type = types[def->type].item;
    if (item_type == ATTR_ANY || def->ignored)
        return true;
    size_t count = 1;
    const struct attr_value *items = item_type != def->type ? value_items(value, &count) : value;
    size_t first = 0;
    guard_spend(rule->arena->guard, count);
    /* Nearly all attributes are plain integers. */
    while (item_type == ATTR_INT && first < count && items[first].kind == VALUE_INT)
        first++;
    for (size_t i = first; i < count; i++) {
        if (def->lenient && items[i].kind == (item_type == ATTR_DTYPE ? VALUE_INT : VALUE_STRING))
            continue;
        guard_spend(rule->arena->guard,
                    items[i].kind == VALUE_STRING && item_type != ATTR_STRING ? items[i].string.length / 16 : 0);
        if (!fits(rule, &items[i], item_type))
            return fail_type(rule, def, &items[i], items != value, noun);
        if (def->choices && item_type == ATTR_STRING && choice_index(def->choices, items[i].string) < 0)
            return fail_choice(rule, def, items[i].string, noun);
    }
    return !def->range || check_range(rule, def, items, count);
}

static bool in_force(const struct attr_def *def, int opset)
{
    return opset >= def->since && (!def->until || opset < def->until);
}

static bool is_named(const struct attr_def *def, struct text name)
{
    return text_is(name, def->name) || (def->aliases && choice_index(def->aliases, name) >= 0);
}

static bool is_given(const struct attrs *attrs, const struct attr_def *def)
{
    guard_spend(attrs->rule->arena->guard, attrs->count / 4);
    for (size_t i = 0; i < attrs->count; i++)
        if (is_named(def, attrs->given[i].name))
            return true;
    return false;
}

static bool fail_unknown(const struct attrs *attrs, struct text name, int opset, const char *noun)
{
    struct rule *rule = attrs->rule;
    struct suggestion suggestion = {name};
    struct buffer list = {.arena = rule->arena};
    for (const struct attr_def *def = attrs->defs; def && def->name; def++) {
        if (is_named(def, name) && opset < def->since)
            return rule_fail(rule, FAULT_ATTRIBUTE, "the %s %t came with opset %d, and the model has opset %d", noun,
                             name, def->since, opset);
        if (is_named(def, name))
            return rule_fail(rule, FAULT_ATTRIBUTE, "the %s %t went with opset %d", noun, name, def->until);
        if (!in_force(def, opset))
            continue;
        if (!is_given(attrs, def))
            suggestion_offer(&suggestion, text_of(def->name));
        buffer_add_string(&list, list.length ? ", " : "");
        buffer_add_string(&list, def->name);
    }
    rule_record_fault(rule, FAULT_ATTRIBUTE, "there is no %s %t", noun, name);
    rule_need(rule, (struct need){NEED_KNOWN_OPTION, .word = name});
    if (suggestion.best.length)
        return rule_hint(rule, "did you mean %t?", suggestion.best);
    return list.length ? rule_note(rule, "the %ss are %t", noun, buffer_text(&list))
                       : rule_note(rule, "%t takes no %ss", rule->op, noun);
}

const struct attr_def *attr_def_named(const struct attr_def *defs, struct text name, int opset)
{
    for (const struct attr_def *def = defs; def && def->name; def++)
        if (text_is(name, def->name) && in_force(def, opset))
            return def;
    for (const struct attr_def *def = defs; def && def->name; def++)
        if (is_named(def, name) && in_force(def, opset))
            return def;
    return NULL;
}

bool attr_check_given(const struct attrs *attrs, const struct attr *attr, int opset, const char *noun, uint64_t *seen)
{
    const struct attr_def *def = attr_def_named(attrs->defs, attr->name, opset);
    if (!def)
        return fail_unknown(attrs, attr->name, opset, noun);
    if (attr->value.kind == VALUE_NULL)
        return true;
    uint64_t bit = (uint64_t)1 << (def - attrs->defs) % 64; /* no table has more */
    if (*seen & bit)
        return rule_fail(attrs->rule, FAULT_ATTRIBUTE, "the %s %s is given twice", noun, def->name);
    *seen |= bit;
    return check_value(attrs->rule, def, &attr->value, noun);
}

bool attr_check_present(const struct attrs *attrs, const struct attr_def *def, int opset, const char *noun,
                        uint64_t seen)
{
    return !def->required || !in_force(def, opset) || seen >> (def - attrs->defs) % 64 & 1 ||
           rule_fail(attrs->rule, FAULT_ATTRIBUTE, "the %s %O is required", noun, def->name);
}

bool attrs_check(const struct attrs *attrs, int opset, const char *noun)
{
    uint64_t seen = 0;
    for (size_t i = 0; i < attrs->count; i++)
        if (!attr_check_given(attrs, &attrs->given[i], opset, noun, &seen))
            return false;
    for (const struct attr_def *def = attrs->defs; def && def->name; def++)
        if (!attr_check_present(attrs, def, opset, noun, seen))
            return false;
    return true;
}
