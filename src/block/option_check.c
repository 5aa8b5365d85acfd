/* Checks a block's options against its row. It needs no inputs, and goes on after a fault. */
#include "block/checks.h"

#include "block/visit.h"

/* So that a block of a thousand stray keys does not get a thousand errors. */
enum { MOST_OPTION_FAULTS = 16 };

struct option_check {
    struct block_call *call;
    struct fault held; /* the latest, which is reported when another follows it */
    int fault_count;
};

static void hold_fault(struct option_check *check, struct text option)
{
    struct rule *rule = check->call->rule;
    struct fault latest = rule->fault;
    latest.option = option;
    if (check->fault_count++) {
        rule->fault = check->held;
        call_report_fault(check->call);
    }
    check->held = latest;
    rule_clear_fault(rule);
}

static bool check_size(struct rule *rule, const struct attr_def *def, const struct attr_value *value)
{
    dim size;
    return value_to_size(rule, def->name, value, def->range ? def->range->least : INT64_MIN, &size);
}

static bool check_word(struct rule *rule, const struct attr_def *def, struct text word)
{
    if (choice_index(def->choices, word) >= 0)
        return true;
    struct buffer words = {.arena = rule->arena};
    struct suggestion suggestion = {word};
    for (struct text rest = text_of(def->choices); rest.length;) {
        struct text choice = text_split(&rest, '|');
        suggestion_offer(&suggestion, choice);
        buffer_printf(&words, "%s\"%.*s\"", words.length ? ", " : "", TEXT_ARGS(choice));
    }
    return rule_fail(rule, FAULT_ATTRIBUTE, "%O is \"%t\", but must be %t or sizes", def->name, word,
                     buffer_text(&words)) ||
           (suggestion.best.length && need_word(rule, word, suggestion.best));
}

/* Unlike an op, a block takes no boolean for an integer, nor one that reading saturated. */
static bool check_integers(struct rule *rule, const struct attr_def *def, const struct attr_value *value)
{
    int64_t number;
    if (def->type == ATTR_INT)
        return check_size(rule, def, value);
    if (def->type == ATTR_INTS_OR_WORD && value->kind == VALUE_STRING && !value_to_int(value, &number))
        return check_word(rule, def, value->string);
    if (def->type != ATTR_INTS_OR_WORD && def->type != ATTR_INTS_OR_NULLS && def->type != ATTR_MARGINS)
        return true;
    size_t count;
    const struct attr_value *items = value_items(value, &count);
    for (size_t n = 0; n < count; n++) {
        const struct attr_value *item = &items[n];
        size_t side_count = def->type == ATTR_INTS_OR_NULLS && item->kind == VALUE_NULL ? 0 : 1;
        const struct attr_value *sides = def->type == ATTR_MARGINS ? value_items(item, &side_count) : item;
        guard_spend(rule->arena->guard, 1 + side_count);
        for (size_t i = 0; i < side_count; i++)
            if (!check_size(rule, def, &sides[i]))
                return false;
    }
    return true;
}

/* PyTorch also spreads a list of one value. */
static bool check_length(struct block_call *call, const struct attr_def *def, const struct attr_value *value)
{
    int rank = block_type_spatial_rank(call->block->written_type);
    if (!def->per_axis || !rank || value->kind != VALUE_LIST || value->list.count == (size_t)rank ||
        (value->list.count == 1 && block_type_dialect(call->block->written_type) == DIALECT_TORCH))
        return true;
    rule_record_fault(call->rule, FAULT_ATTRIBUTE, "%O is a list of %z, but needs one entry for each spatial axis",
                      def->name, value->list.count);
    need_length(call->rule, def->name, rank);
    return rule_hint(call->rule, "give %O a list of %d, or one value for all the axes", def->name, rank);
}

static bool check_option(struct block_call *call, const struct attrs *options, const struct attr *option,
                         uint64_t *seen)
{
    const struct attr_value *value = &option->value;
    if (!attr_check_given(options, option, OPSET_NEWEST, "option", seen))
        return false;
    if (value->kind == VALUE_NULL || (value->kind == VALUE_INT && value->integer > 0 && value->integer < INT64_MAX))
        return true;
    const struct attr_def *def = attr_def_named(options->defs, option->name, OPSET_NEWEST);
    return def->ignored || (check_integers(call->rule, def, value) && check_length(call, def, value));
}

/* A required option that is misspelt is one mistake, and the hint for the unknown name has told of it. */
static bool is_misspelt(const struct attrs *options, const struct attr_def *def)
{
    for (size_t i = 0; i < options->count && i < MOST_OPTION_FAULTS; i++) {
        struct suggestion suggestion = {options->given[i].name};
        suggestion_offer(&suggestion, text_of(def->name));
        if (suggestion.best.length && !attr_def_named(options->defs, suggestion.word, OPSET_NEWEST))
            return true;
    }
    return false;
}

static void check_each(struct option_check *check, const struct attrs *options)
{
    uint64_t seen = 0;
    for (size_t i = 0; i < options->count && check->fault_count < MOST_OPTION_FAULTS; i++)
        if (!check_option(check->call, options, &options->given[i], &seen))
            hold_fault(check, options->given[i].name);
    for (const struct attr_def *def = options->defs; def && def->name && check->fault_count < MOST_OPTION_FAULTS; def++)
        if (def->required && !attr_check_present(options, def, OPSET_NEWEST, "option", seen) &&
            !is_misspelt(options, def))
            hold_fault(check, text_of(def->name));
}

bool check_options(struct block_call *call)
{
    const struct block *block = call->block;
    struct option_check check;
    check.call = call;
    check.fault_count = 0;
    if (block->common_option_count)
        check_each(&check, &(struct attrs){block->common_options, block->common_option_count, common_block_options,
                                           call->rule});
    check_each(&check, &call->written);
    if (check.fault_count) {
        call->rule->fault = check.held;
        return false;
    }
    return !block->mistake.length || rule_fail(call->rule, FAULT_ATTRIBUTE, "%t", block->mistake);
}
