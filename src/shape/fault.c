/* Records a rule's fault and words its message. */
#include "shape/rule.h"

enum { LONGEST_NAME = 300 };

const char *fault_code_name(enum fault_code code)
{
    static const char *const names[] = {
        [FAULT_NONE] = "none",
        [FAULT_DIM] = "dim_mismatch",
        [FAULT_RANK] = "rank_mismatch",
        [FAULT_DTYPE] = "dtype_mismatch",
        [FAULT_SIZE] = "bad_size",
        [FAULT_ATTRIBUTE] = "bad_attribute",
        [FAULT_ARITY] = "bad_arity",
        [FAULT_UNDEFINED] = "undefined_tensor",
        [FAULT_DUPLICATE] = "duplicate_tensor",
        [FAULT_CYCLE] = "cycle",
        [FAULT_UNSATISFIABLE] = "unsatisfiable",
        [FAULT_RAISED] = "raised",
        [FAULT_UNTRACED] = "untraced",
        [FAULT_UNKNOWN_OP] = "unknown_op",
        [FAULT_UNKNOWN_BLOCK] = "unknown_block",
        [FAULT_UNPROVED] = "unproved",
        [FAULT_OUT_OF_MEMORY] = "out_of_memory",
        [FAULT_UNCHECKED] = "unchecked",
        [FAULT_STALE] = "stale_declaration",
        [FAULT_NONCONFORMING] = "nonconforming",
        [FAULT_LOSS_BROADCAST] = "loss_broadcast",
        [FAULT_FROZEN_SIZE] = "frozen_size",
        [FAULT_WRONG_LAYOUT] = "wrong_layout",
    };
    return names[code];
}

static void add_name(struct buffer *out, struct text name)
{
    if (name.length <= LONGEST_NAME) {
        buffer_add(out, name.length ? name : text_of("the tensor"));
        return;
    }
    for (name.length = LONGEST_NAME; name.length && (name.bytes[name.length] & 0xC0) == 0x80;)
        name.length--;
    buffer_add(out, name);
    buffer_add_string(out, "...");
}

static void add_dtypes(struct buffer *out, dtype_set set)
{
    static const struct {
        dtype_set members;
        const char *name;
    } groups[] = {{TYPES_FLOAT, "a float"},           {TYPES_INTEGER, "an integer"},
                  {TYPES_SIGNED, "a signed integer"}, {TYPES_UNSIGNED, "an unsigned integer"},
                  {TYPES_COMPLEX, "complex"},         {TYPES_FLOAT8, "a float8"}};
    const char *names[DTYPE_COUNT];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        if ((set & groups[i].members) == groups[i].members) {
            names[count++] = groups[i].name;
            set &= ~groups[i].members;
        }
    }
    for (int code = 1; code < DTYPE_COUNT; code++)
        if (dtype_in((enum dtype)code, set))
            names[count++] = dtype_name((enum dtype)code);
    for (size_t i = 0; i < count; i++) {
        buffer_add_string(out, !i ? "" : i + 1 < count ? ", " : " or ");
        buffer_add_string(out, names[i]);
    }
}

static void add_option(struct rule *rule, struct buffer *out, const char *option)
{
    struct text word = rule->spell_option ? rule->spell_option(rule->speller, option) : text_of(option);
    if (!rule->first_option.length)
        rule->first_option = word;
    buffer_add(out, word);
}

static void add_argument(struct rule *rule, struct buffer *out, char conversion, va_list *arguments)
{
    const struct tensor *tensor;
    const dim *dims;
    int count;
    switch (conversion) {
    case 's':
        buffer_add_string(out, va_arg(*arguments, const char *));
        break;
    case 'd':
        buffer_add_int(out, va_arg(*arguments, int));
        break;
    case 'z':
        buffer_add_int(out, (int64_t)va_arg(*arguments, size_t));
        break;
    case 'L':
        buffer_add_int(out, va_arg(*arguments, int64_t));
        break;
    case 'g':
        buffer_printf(out, "%g", va_arg(*arguments, double));
        break;
    case 't':
        buffer_add(out, va_arg(*arguments, struct text));
        break;
    case 'D':
        dim_print(rule->scope, va_arg(*arguments, dim), out);
        break;
    case 'S':
        dims = va_arg(*arguments, const dim *);
        count = va_arg(*arguments, int);
        dims_print(rule->scope, dims, count > 0 ? (size_t)count : 0, out);
        break;
    case 'N':
    case 'T':
        tensor = va_arg(*arguments, const struct tensor *);
        add_name(out, tensor->name);
        if (conversion == 'T') {
            buffer_add_char(out, ' ');
            tensor_print_shape(rule->scope, tensor, out);
        }
        break;
    case 'O':
        add_option(rule, out, va_arg(*arguments, const char *));
        break;
    case 'Y':
        buffer_add_string(out, dtype_name((enum dtype)va_arg(*arguments, int)));
        break;
    case 'E':
        add_dtypes(out, va_arg(*arguments, dtype_set));
        break;
    default:
        buffer_add_char(out, conversion);
    }
}

struct text rule_vformat(struct rule *rule, struct text prefix, const char *format, va_list *arguments)
{
    struct buffer out = {.arena = rule->arena};
    if (prefix.length) {
        add_name(&out, prefix);
        buffer_add_string(&out, ": ");
    }
    for (; *format; format++) {
        if (*format == '%' && format[1])
            add_argument(rule, &out, *++format, arguments);
        else
            buffer_add_char(&out, *format);
    }
    guard_spend(rule->arena->guard, out.length / 8);
    return buffer_text(&out);
}

struct text rule_format(struct rule *rule, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct text text = rule_vformat(rule, (struct text){0}, format, &arguments);
    va_end(arguments);
    return text;
}

void rule_record_fault(struct rule *rule, enum fault_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    rule->first_option = (struct text){0};
    struct text message = rule_vformat(rule, rule->op, format, &arguments);
    va_end(arguments);
    rule_clear_fault(rule);
    rule->fault.code = code;
    rule->fault.message = message;
    rule->fault.option = rule->first_option;
}

bool rule_hint(struct rule *rule, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    rule->fault.hint = rule_vformat(rule, (struct text){0}, format, &arguments);
    va_end(arguments);
    rule->fault.hint_is_note = false;
    return false;
}

bool rule_note(struct rule *rule, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    rule->fault.hint = rule_vformat(rule, (struct text){0}, format, &arguments);
    va_end(arguments);
    rule->fault.hint_is_note = true;
    return false;
}

bool rule_suspect(struct rule *rule, const struct tensor *tensor, int axis)
{
    struct fault *fault = &rule->fault;
    axis += axis < 0 ? tensor->rank : 0;
    if (fault->suspect_count < MAX_SUSPECTS && axis >= 0 && (axis < tensor->rank || axis == EVERY_AXIS))
        fault->suspects[fault->suspect_count++] =
            (struct suspect){tensor_with_own_dims(rule->arena, tensor), axis, tensor->dims};
    return false;
}

void rule_clear_fault(struct rule *rule)
{
    struct fault *fault = &rule->fault;
    fault->code = FAULT_NONE;
    fault->message = fault->hint = fault->inner_pointer = fault->option = fault->field = (struct text){0};
    fault->suspect_count = 0;
    fault->needs = NULL;
    fault->against_row = fault->hint_is_note = false;
}
