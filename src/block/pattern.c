/* Blocks of the user's own: the names that `input_shapes` binds, and the shapes that are written with them. */
#include "base/names.h"
#include "block/visit.h"
#include "dim/symbols.h"

/* A size, and the axis of the input that it was taken from. */
struct capture {
    dim size;
    const struct tensor *source;
    int axis;
};

struct captures {
    struct block_call *call;
    struct names names; /* to an index in `sizes` */
    LIST(struct capture) sizes;
    /* What "..." matched: `run_length` axes of `run_source` from `run_start`. */
    const struct tensor *run_source; /* NULL if no pattern has it; it may have an unknown rank */
    int run_start, run_length;
    struct text unbound; /* the last name that an expression could not find */
};

static bool is_run(const struct attr_value *item)
{
    return item->kind == VALUE_STRING && text_is(item->string, "...");
}

static bool is_wildcard(const struct attr_value *item)
{
    return item->kind == VALUE_NULL || (item->kind == VALUE_INT && item->integer == -1);
}

static bool is_name(const struct attr_value *item)
{
    return item->kind == VALUE_STRING && dim_is_identifier(text_trim(item->string));
}

static bool look_up(void *context, struct text name, dim *value)
{
    struct captures *captures = context;
    uint32_t index = names_find(&captures->names, name);
    if (index == NAME_ABSENT) {
        captures->unbound = name;
        return false;
    }
    *value = captures->sizes.items[index].size;
    return true;
}

static bool fail_unbound(struct captures *captures, const char *option)
{
    struct rule *rule = captures->call->rule;
    rule_record_fault(rule, FAULT_ATTRIBUTE, "%s uses the name %t, which no pattern binds", option, captures->unbound);
    struct suggestion suggestion = {.word = captures->unbound};
    for (size_t i = 0; i < captures->names.count; i++)
        suggestion_offer(&suggestion, captures->names.entries[i].name);
    if (suggestion.best.length)
        return rule_hint(rule, "did you mean %t?", suggestion.best);
    return rule_note(rule, "write %t alone for the axis that it stands for in input_shapes", captures->unbound);
}

static bool evaluate(struct captures *captures, const char *option, const struct attr_value *item, dim *size)
{
    struct block_call *call = captures->call;
    if (item->kind == VALUE_INT) {
        *size = dim_of(item->integer);
        return item->integer < INT64_MAX || rule_fail(call->rule, FAULT_SIZE, "%s has a size past int64", option);
    }
    if (item->kind != VALUE_STRING)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "a size in %s is an integer, an expression or \"...\"", option);
    guard_spend(call->arena->guard, item->string.length);
    enum parse_status status = dim_parse(call->scope, item->string, look_up, captures, size);
    if (status == PARSE_UNBOUND_NAME)
        return fail_unbound(captures, option);
    if (status != PARSED)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "\"%t\" in %s is not an expression", item->string, option) ||
               hint_size_spelling(call->rule, item);
    if (dim_is_unknown(*size))
        return rule_fail(call->rule, FAULT_SIZE, "%t in %s divides by zero or is past int64", item->string, option);
    return true;
}

/* An input beside its pattern. */
struct match {
    const struct tensor *x;
    const struct attr_value *items;
    int count;
    int run; /* the place of "...", or `count` */
};

static bool start_match(struct block_call *call, const struct attr_value *pattern, const struct tensor *x,
                        struct match *match)
{
    if (pattern->kind != VALUE_LIST || pattern->list.count > MAX_RANK + 1)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "each entry of input_shapes is a list of up to %d sizes",
                         MAX_RANK);
    int count = (int)pattern->list.count;
    *match = (struct match){x, pattern->list.items, count, count};
    for (int i = 0; i < count; i++) {
        if (!is_run(&match->items[i]))
            continue;
        if (match->run < count)
            return rule_fail(call->rule, FAULT_ATTRIBUTE, "a pattern may have only one \"...\"");
        match->run = i;
    }
    if (!require_plain_tensor(call->rule, x))
        return false;
    if (match->run < count) {
        if (x->rank == RANK_UNKNOWN)
            block_note_unchecked(call, x);
        return require_rank_between(call->rule, x, count - 1, MAX_RANK);
    }
    match->x = block_assume_rank(call, x, count);
    return require_rank(call->rule, x, count);
}

static int axis_of(const struct match *match, int item)
{
    return item < match->run ? item : item + match->x->rank - match->count;
}

static bool capture_run(struct captures *captures, const struct match *match)
{
    const struct tensor *x = match->x, *first = captures->run_source;
    int length = x->rank - (match->count - 1);
    if (!first || first->rank == RANK_UNKNOWN) {
        captures->run_source = x;
        captures->run_start = match->run;
        captures->run_length = length;
        return true;
    }
    if (x->rank == RANK_UNKNOWN)
        return true;
    if (length != captures->run_length)
        return rule_fail(captures->call->rule, FAULT_RANK, "\"...\" is %S in %T, but %S in %T",
                         first->dims + captures->run_start, captures->run_length, first, x->dims + match->run, length,
                         x);
    for (int i = 0; i < length; i++)
        if (!require_same_size(captures->call->rule, first, captures->run_start + i, x, match->run + i))
            return false;
    return true;
}

static bool capture_name(struct captures *captures, const struct match *match, int item)
{
    struct block_call *call = captures->call;
    const struct tensor *x = match->x;
    struct capture seen = {0};
    if (x->rank != RANK_UNKNOWN)
        seen = (struct capture){x->dims[axis_of(match, item)], x, axis_of(match, item)};
    uint32_t *index = names_entry(&captures->names, text_trim(match->items[item].string));
    if (*index == NAME_ABSENT) {
        *index = (uint32_t)captures->sizes.count;
        if (!seen.source)
            seen.size = dim_generate(call->scope);
        *LIST_PUSH(call->arena, captures->sizes) = seen;
        return true;
    }
    struct capture *first = &captures->sizes.items[*index];
    if (!seen.source)
        return true;
    if (!first->source)
        *first = seen;
    return require_same_size(call->rule, first->source, first->axis, x, seen.axis);
}

static bool check_size(struct captures *captures, const struct match *match, int item)
{
    struct block_call *call = captures->call;
    dim size;
    if (!evaluate(captures, "input_shapes", &match->items[item], &size))
        return false;
    if (match->x->rank == RANK_UNKNOWN ||
        require_size(call->rule, match->x, axis_of(match, item), size, "(input_shapes)"))
        return true;
    return block_suspect_self(call);
}

static bool match_inputs(struct captures *captures, const struct attr_value *patterns)
{
    struct block_call *call = captures->call;
    if (patterns->kind != VALUE_LIST)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "input_shapes must be a list of patterns");
    size_t count = patterns->list.count;
    struct match *matches = ARENA_ARRAY(call->arena, struct match, count);
    if (count != call->inputs.count) {
        rule_record_fault(call->rule, FAULT_ARITY, "input_shapes has %z pattern%s, but the block gets %z input%s",
                          count, count == 1 ? "" : "s", call->inputs.count, call->inputs.count == 1 ? "" : "s");
        return count && patterns->list.items[0].kind != VALUE_LIST &&
               rule_hint(call->rule, "it is a list of lists, one for each input");
    }
    /* All the names first, so that an expression may use one that a later axis binds. */
    for (struct match *match = matches; match < matches + count; match++) {
        if (!start_match(call, &patterns->list.items[match - matches], call->inputs.items[match - matches], match) ||
            (match->run < match->count && !capture_run(captures, match)))
            return false;
        guard_spend(call->arena->guard, (uint64_t)match->count);
        for (int i = 0; i < match->count; i++)
            if (is_name(&match->items[i]) && !capture_name(captures, match, i))
                return false;
    }
    for (const struct match *match = matches; match < matches + count; match++)
        for (int i = 0; i < match->count; i++) {
            const struct attr_value *item = &match->items[i];
            if (i != match->run && !is_wildcard(item) && !is_name(item) && !check_size(captures, match, i))
                return false;
        }
    return true;
}

/* Gives `out` the shape that a template spells. */
static bool fill_shape(struct captures *captures, const char *option, const struct attr_value *shape,
                       struct tensor *out)
{
    struct block_call *call = captures->call;
    const struct tensor *source = captures->run_source;
    bool ranked = true;
    int64_t rank = 0;
    for (size_t i = 0; i < shape->list.count; i++) {
        bool run = is_run(&shape->list.items[i]);
        if (run && !source)
            return rule_fail(call->rule, FAULT_ATTRIBUTE, "%s uses \"...\", which no pattern binds", option);
        ranked &= !run || source->rank != RANK_UNKNOWN;
        rank += !run ? 1 : source->rank == RANK_UNKNOWN ? 0 : captures->run_length;
    }
    guard_spend(call->arena->guard, shape->list.count);
    dim *next = tensor_new_shape(call->arena, out, rank);
    for (const struct attr_value *item = shape->list.items; item < shape->list.items + shape->list.count; item++) {
        if (source && is_run(item)) {
            for (int i = 0; ranked && i < captures->run_length; i++)
                *next++ = source->dims[captures->run_start + i];
        } else if (!evaluate(captures, option, item, next)) {
            return false;
        } else if (!dim_require_at_most(call->scope, dim_of(0), *next++)) {
            return rule_fail(call->rule, FAULT_SIZE, "a size in %s comes to %D, which is negative", option, next[-1]);
        }
    }
    if (!ranked)
        tensor_share_shape(out, source);
    return true;
}

static bool match_patterns(struct block_call *call, struct captures *captures)
{
    *captures = (struct captures){.call = call, .names = {.arena = call->arena}};
    const struct attr_value *patterns = attr_find(&call->options, "input_shapes");
    if (patterns && !match_inputs(captures, patterns))
        return false;
    call->dtype = DTYPE_FLOAT32;
    struct shape_templates parameters = call->block->parameters;
    for (size_t i = 0; i < parameters.count; i++) {
        struct tensor shape = {0};
        if (!fill_shape(captures, "parameters", &parameters.items[i].shape, &shape))
            return false;
        block_add_parameter(call, parameters.items[i].name, shape.dims, shape.rank, !parameters.items[i].frozen);
    }
    return true;
}

bool match_graph_block(struct block_call *call)
{
    struct captures captures;
    return match_patterns(call, &captures);
}

bool infer_custom_block(struct block_call *call)
{
    enum dtype dtype = call->dtype;
    struct captures captures;
    if (!match_patterns(call, &captures))
        return false;
    struct shape_templates shapes = call->block->output_shapes;
    struct tensor *outputs = block_new_outputs(call, shapes.count);
    for (size_t i = 0; i < shapes.count; i++) {
        outputs[i].dtype = shapes.items[i].dtype ? shapes.items[i].dtype : dtype;
        if (!fill_shape(&captures, "output_shapes", &shapes.items[i].shape, &outputs[i]))
            return false;
    }
    return true;
}
