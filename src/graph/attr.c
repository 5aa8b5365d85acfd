/* Reads attributes that attrs_check has passed. */
#include "graph/attr.h"

#include <math.h>
#include <stdlib.h>

#include "dim/spelling.h"
#include "dim/symbols.h"
#include "graph/attr_audit.h"

const struct attr_value *value_items(const struct attr_value *value, size_t *count)
{
    *count = !value ? 0 : value->kind == VALUE_LIST ? value->list.count : 1;
    return value && value->kind == VALUE_LIST ? value->list.items : value;
}

static bool text_to_real(struct text text, double *number)
{
    char copy[64], *end;
    text = text_trim(text);
    if (!text.length || text.length >= sizeof copy)
        return false;
    memcpy(copy, text.bytes, text.length);
    copy[text.length] = '\0';
    *number = strtod(copy, &end);
    return end == copy + text.length;
}

bool value_to_real(const struct attr_value *value, double *number)
{
    if (value->kind == VALUE_STRING)
        return text_to_real(value->string, number);
    *number = value->kind == VALUE_REAL ? value->real : (double)value->integer;
    return value->kind == VALUE_REAL || value->kind == VALUE_INT || value->kind == VALUE_BOOL;
}

bool saturate_whole(double real, int64_t *number)
{
    if (!isfinite(real) || real != floor(real))
        return false;
    *number = real >= 0x1p63 ? INT64_MAX : real <= -0x1p63 ? INT64_MIN : (int64_t)real;
    return true;
}

static bool convert_to_int(const struct attr_value *value, int64_t *number)
{
    double real;
    if (value->kind == VALUE_STRING &&
        (text_to_int(value->string, number) || text_to_int(text_trim(value->string), number)))
        return true;
    return value_to_real(value, &real) && saturate_whole(real, number);
}

inline bool value_to_int(const struct attr_value *value, int64_t *number)
{
    if (value->kind != VALUE_INT && value->kind != VALUE_BOOL)
        return value->kind != VALUE_NULL && convert_to_int(value, number);
    *number = value->integer;
    return true;
}

bool value_to_dim(struct dim_scope *scope, const struct attr_value *value, dim *size)
{
    double real;
    *size = value->kind == VALUE_SIZE ? value->size : dim_of(0);
    if (value->kind == VALUE_SIZE || value_to_int(value, &size->offset))
        return true;
    /* "2.5" is a wrong number, not an odd name. */
    return value->kind == VALUE_STRING && text_trim(value->string).length && !text_to_real(value->string, &real) &&
           dim_resolve_typed(scope, value->string, size);
}

bool hint_size_spelling(struct rule *rule, const struct attr_value *value)
{
    size_t count;
    const struct attr_value *items = value_items(value, &count);
    guard_spend(rule->arena->guard, count);
    for (size_t i = 0; i < count && !rule->fault.hint.length; i++) {
        const char *advice =
            items[i].kind == VALUE_STRING ? dim_spelling_advice(rule->arena->guard, items[i].string) : NULL;
        if (advice)
            rule_hint(rule, "%s", advice);
        else if (items[i].kind == VALUE_LIST)
            hint_size_spelling(rule, &items[i]);
    }
    return false;
}

static const struct attr_def *def_of(const struct attrs *attrs, const char *name)
{
    for (const struct attr_def *def = attrs->defs; def && def->name; def++)
        if (def->name == name || (def->name[0] == name[0] && strcmp(def->name, name) == 0))
            return def;
    return NULL;
}

static inline const struct attr_value *given(const struct attrs *attrs, const char *name)
{
    for (const struct attr *attr = attrs->given, *end = attr + attrs->count; attr < end; attr++)
        if (text_is(attr->name, name) && attr->value.kind != VALUE_NULL)
            return &attr->value;
    return NULL;
}

static const struct attr_value *given_by_alias(const struct attrs *attrs, const struct attr_def *def)
{
    for (const struct attr *attr = attrs->given, *end = attr + attrs->count; attr < end; attr++)
        if (attr->value.kind != VALUE_NULL && choice_index(def->aliases, attr->name) >= 0)
            return &attr->value;
    return NULL;
}

const struct attr_value *attr_find(const struct attrs *attrs, const char *name)
{
    AUDIT_READ(attrs, name, ~0U);
    if (!attrs->count)
        return NULL;
    const struct attr_value *value = given(attrs, name);
    const struct attr_def *def = value || attrs->lacks_aliases ? NULL : def_of(attrs, name);
    return def && def->aliases ? given_by_alias(attrs, def) : value;
}

/* The one value given, else the default, else null. */
static const struct attr_value *scalar(const struct attrs *attrs, const char *name)
{
    static const struct attr_value null = {.kind = VALUE_NULL};
    size_t count;
    const struct attr_value *items = value_items(attr_find(attrs, name), &count);
    if (count)
        return items;
    const struct attr_def *def = def_of(attrs, name);
    return def && def->fallback ? def->fallback : &null;
}

int64_t attr_int(const struct attrs *attrs, const char *name)
{
    AUDIT_READ(attrs, name, READS(INT) | READS(BOOL));
    int64_t number;
    return value_to_int(scalar(attrs, name), &number) ? number : 0;
}

dim attr_dim(const struct attrs *attrs, const char *name)
{
    AUDIT_READ(attrs, name, READS(DIM) | READS(INT));
    dim size;
    return value_to_dim(attrs->rule->scope, scalar(attrs, name), &size) ? size : dim_of(0);
}

bool value_to_bool(const struct attr_value *value, bool *truth)
{
    int64_t number = 0;
    bool is_true = value->kind == VALUE_STRING && text_is(value->string, "true");
    bool is_false = value->kind == VALUE_STRING && text_is(value->string, "false");
    bool is_bool = is_true || is_false || value_to_int(value, &number);
    *truth = is_true || number;
    return is_bool;
}

bool attr_bool(const struct attrs *attrs, const char *name)
{
    AUDIT_READ(attrs, name, READS(BOOL) | READS(INT));
    bool truth;
    return value_to_bool(scalar(attrs, name), &truth) && truth;
}

double attr_real(const struct attrs *attrs, const char *name)
{
    AUDIT_READ(attrs, name, READS(REAL));
    double number;
    return value_to_real(scalar(attrs, name), &number) ? number : 0;
}

struct text attr_string(const struct attrs *attrs, const char *name)
{
    AUDIT_READ(attrs, name, READS(STRING));
    const struct attr_value *value = scalar(attrs, name);
    return value->kind == VALUE_STRING ? value->string : text_of("");
}

enum dtype value_to_dtype(const struct attr_value *value)
{
    int64_t code;
    enum dtype named = value->kind == VALUE_STRING ? dtype_from_name(value->string) : DTYPE_UNKNOWN;
    return !named && value->kind != VALUE_BOOL && value_to_int(value, &code) ? dtype_from_code(code) : named;
}

enum dtype attr_dtype(const struct attrs *attrs, const char *name)
{
    AUDIT_READ(attrs, name, READS(DTYPE));
    return value_to_dtype(scalar(attrs, name));
}

int choice_index(const char *choices, struct text word)
{
    const char *choice = choices;
    for (int index = 0; choice && *choice; index++) {
        const char *end = strchrnul(choice, '|');
        if (text_equal((struct text){choice, (size_t)(end - choice)}, word))
            return index;
        choice = *end ? end + 1 : end;
    }
    return -1;
}

int attr_choice(const struct attrs *attrs, const char *name)
{
    AUDIT_READ(attrs, name, READS(STRING));
    const struct attr_def *def = def_of(attrs, name);
    return def ? choice_index(def->choices, attr_string(attrs, name)) : -1;
}

struct int_list attr_ints(const struct attrs *attrs, const char *name)
{
    AUDIT_READ(attrs, name, READS(INTS) | READS(INT));
    size_t count;
    const struct attr_value *value = attr_find(attrs, name), *items = value_items(value, &count);
    int64_t *numbers = ARENA_ARRAY(attrs->rule->arena, int64_t, count);
    for (size_t i = 0; i < count; i++)
        if (!value_to_int(&items[i], &numbers[i]))
            numbers[i] = 0;
    return (struct int_list){numbers, count, value != NULL};
}

struct dim_list attr_dims(const struct attrs *attrs, const char *name)
{
    AUDIT_READ(attrs, name, READS(DIMS) | READS(DIM) | READS(INTS) | READS(INT));
    size_t count;
    const struct attr_value *value = attr_find(attrs, name), *items = value_items(value, &count);
    dim *sizes = ARENA_ARRAY(attrs->rule->arena, dim, count);
    for (size_t i = 0; i < count; i++)
        if (!value_to_dim(attrs->rule->scope, &items[i], &sizes[i]))
            sizes[i] = dim_unknown();
    return (struct dim_list){sizes, count, value != NULL};
}
