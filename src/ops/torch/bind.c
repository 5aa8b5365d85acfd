/* Binds a node's positional and keyword arguments to the parameters of its row, as Python would. */
#include "ops/torch/call.h"

/* Any op may be given these. None but `out` changes a shape or a dtype. The last three are the tracer's, for
 * memory/call.c. */
static const char common_keywords[] =
    "out|device|layout|requires_grad|pin_memory|memory_format|generator|non_blocking|names|autograd|autocast|held_for";

/* NumPy's names, which PyTorch takes too. */
static const struct {
    const char *spelt, *meant;
} synonyms[] = {{"axis", "dim"}, {"keepdims", "keepdim"}, {"x", "input"},
                {"a", "input"},  {"x1", "input"},         {"x2", "other"}};

struct arguments {
    struct attr_value *positional;
    struct attr *keywords;
    size_t positional_count, keyword_count;
};

/* Why an overload does not fit. */
struct misfit {
    enum { TOO_MANY, UNKNOWN_KEYWORD, GIVEN_TWICE, MISSING, WRONG_TYPE } reason;
    struct text name, type;
};

static bool read_positional(struct op_call *call, const struct attr_value *args, struct arguments *arguments)
{
    const struct attr_value *spelt = value_items(args, &arguments->positional_count);
    size_t count = arguments->positional_count = args ? arguments->positional_count : call->input_count;
    struct attr_value *values = arguments->positional = ARENA_ARRAY(call->arena, struct attr_value, count);
    guard_spend(call->arena->guard, count);
    for (size_t i = 0; i < count; i++) {
        if (!args)
            values[i] =
                (struct attr_value){.kind = call->inputs[i] ? VALUE_TENSOR : VALUE_NULL, .tensor = call->inputs[i]};
        else if (!torch_decode(call, &spelt[i], &values[i]))
            return false;
    }
    if (call->node->binding->form & FORM_REFLECTED && count >= 2) {
        struct attr_value self = values[0];
        values[0] = values[1];
        values[1] = self;
    }
    return true;
}

static bool read_arguments(struct op_call *call, struct arguments *arguments)
{
    const struct attr_value *args = NULL;
    *arguments = (struct arguments){.keywords = ARENA_ARRAY(call->arena, struct attr, call->attrs.count)};
    for (size_t a = 0; a < call->attrs.count; a++) {
        const struct attr *attr = &call->attrs.given[a];
        if (text_is(attr->name, "args")) {
            args = &attr->value;
            continue;
        }
        struct attr *keyword = &arguments->keywords[arguments->keyword_count++];
        keyword->name = attr->name;
        if (!torch_decode(call, &attr->value, &keyword->value))
            return false;
    }
    return read_positional(call, args, arguments);
}

/* The overload's count if it has none of that name. */
static size_t find_parameter(const struct overload *overload, struct text name)
{
    for (size_t i = 0; i < overload->count; i++)
        if (text_equal(overload->parameters[i].name, name))
            return i;
    for (size_t i = 0; i < COUNT_OF(synonyms); i++)
        if (text_is(name, synonyms[i].spelt))
            return find_parameter(overload, text_of(synonyms[i].meant));
    return overload->count;
}

/* Points each parameter at its argument. `spread` is room for a list of the last positional ones. */
static bool place_arguments(const struct overload *overload, const struct arguments *arguments,
                            const struct attr_value **placed, struct attr_value *spread, struct misfit *misfit)
{
    size_t count = arguments->positional_count, most = overload->positional_count;
    for (size_t i = 0; i < overload->count; i++)
        placed[i] = i < count && i < most ? &arguments->positional[i] : NULL;
    if (count > most) {
        *misfit = (struct misfit){TOO_MANY};
        if (!most || !overload->parameters[most - 1].spreads)
            return false;
        *spread = (struct attr_value){.kind = VALUE_LIST, .list = {placed[most - 1], count - most + 1}};
        placed[most - 1] = spread;
    }
    for (size_t k = 0; k < arguments->keyword_count; k++) {
        const struct attr *keyword = &arguments->keywords[k];
        size_t index = find_parameter(overload, keyword->name);
        *misfit = (struct misfit){index < overload->count ? GIVEN_TWICE : UNKNOWN_KEYWORD, keyword->name};
        if (index < overload->count ? placed[index] != NULL : choice_index(common_keywords, keyword->name) < 0)
            return false;
        if (index < overload->count)
            placed[index] = &keyword->value;
    }
    return true;
}

static bool fit_overload(struct op_call *call, const struct overload *overload, const struct arguments *arguments,
                         struct attr *values, struct bound_call *bound, struct misfit *misfit)
{
    const struct attr_value *placed[MAX_PARAMETERS];
    struct attr_value spread;
    if (!place_arguments(overload, arguments, placed, &spread, misfit))
        return false;
    bound->unfollowed = NULL;
    for (size_t i = 0; i < overload->count; i++) {
        const struct parameter_def *parameter = &overload->parameters[i];
        const struct attr_def *def = &overload->attrs[i];
        bool is_none = !placed[i] || placed[i]->kind == VALUE_NULL;
        values[i] = (struct attr){parameter->name, is_none ? parameter->fallback : *placed[i]};
        *misfit = (struct misfit){placed[i] ? WRONG_TYPE : MISSING, parameter->name, parameter->type};
        if (values[i].value.kind == VALUE_NULL && (!def->required || (placed[i] && text_is(parameter->type, "any"))))
            continue;
        enum fit fit = is_none && def->required ? FIT_NO : torch_convert(call, parameter, def->type, &values[i].value);
        if (fit == FIT_NO)
            return false;
        if (fit == FIT_UNFOLLOWED)
            bound->unfollowed = def->name;
    }
    return true;
}

static bool fail_misfit(struct op_call *call, const struct misfit *misfit)
{
    static const char *const formats[] = {
        [TOO_MANY] = "it gets too many positional arguments",
        [UNKNOWN_KEYWORD] = "it has no parameter %t",
        [GIVEN_TWICE] = "the argument %t is given twice",
        [MISSING] = "the argument %t is missing",
        [WRONG_TYPE] = "the argument %t is no %t",
    };
    bool is_alone = !strchr(call->def->signature, ';');
    return rule_fail(call->rule, FAULT_ATTRIBUTE,
                     is_alone ? formats[misfit->reason] : "the arguments fit none of its signatures", misfit->name,
                     misfit->type) ||
           rule_hint(call->rule, "it takes (%s)", call->def->signature);
}

static bool check_choice(struct op_call *call, const struct attr_def *def, const struct attr *value)
{
    struct attr_def alone[] = {*def, {0}};
    return attrs_check(&(struct attrs){value, 1, alone, call->rule}, call->opset, "argument");
}

/* Lists the tensors among the bound values as the call's inputs, and checks each against its port. */
static bool collect_inputs(struct op_call *call, const struct overload *overload, struct bound_call *bound)
{
    LIST(const struct tensor *) inputs = {0};
    LIST_RESERVE(call->arena, inputs, overload->count);
    for (size_t i = 0; i < overload->count; i++) {
        const struct attr *value = &call->attrs.given[i];
        const struct input_def *port = overload->parameters[i].port;
        if (overload->attrs[i].choices && !check_choice(call, &overload->attrs[i], value))
            return false;
        size_t count;
        const struct attr_value *items = value_items(&value->value, &count);
        for (size_t k = 0; port->name && k < count; k++) {
            const struct tensor *x = items[k].kind == VALUE_TENSOR ? items[k].tensor : NULL;
            *LIST_PUSH(call->arena, inputs) = x;
            bool rank_known;
            if (!check_inputs(call->rule, port, &x, 1, &rank_known) ||
                (x && inputs.items[0] && port->flags & PORT_SAME &&
                 !require_same_dtype(call->rule, inputs.items[0], x)))
                return false;
            bound->ranks_known &= rank_known;
        }
    }
    call->inputs = inputs.items;
    call->input_count = inputs.count;
    return true;
}

static const struct tensor *find_out(const struct arguments *arguments)
{
    for (size_t i = 0; i < arguments->keyword_count; i++)
        if (text_is(arguments->keywords[i].name, "out") && arguments->keywords[i].value.kind == VALUE_TENSOR)
            return arguments->keywords[i].value.tensor;
    return NULL;
}

bool torch_bind(struct op_call *call, struct bound_call *bound)
{
    struct arguments arguments;
    struct misfit misfit = {MISSING};
    if (!read_arguments(call, &arguments))
        return false;
    *bound = (struct bound_call){find_out(&arguments), .ranks_known = true};
    for (const struct overload *overload = call->node->binding->overloads; overload; overload = overload->next) {
        struct attr *values = ARENA_ARRAY(call->arena, struct attr, overload->count);
        guard_spend(call->arena->guard, overload->count + arguments.keyword_count);
        if (fit_overload(call, overload, &arguments, values, bound, &misfit)) {
            call->attrs = (struct attrs){values, overload->count, overload->attrs, call->rule, .lacks_aliases = true};
            return collect_inputs(call, overload, bound);
        }
    }
    return fail_misfit(call, &misfit);
}
