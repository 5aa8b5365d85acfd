#include "graph/attr_sizes.h"

#include "dim/symbols.h"

bool attr_axis(const struct attrs *attrs, const char *name, const struct tensor *x, int *axis)
{
    if (require_axis(attrs->rule, x, attr_int(attrs, name), x->rank, axis))
        return true;
    attrs->rule->fault.option = rule_format(attrs->rule, "%O", name);
    return false;
}

bool attr_count(const struct attrs *attrs, const char *name, dim *count)
{
    *count = dim_of(attr_int(attrs, name));
    return count->offset >= 1 ||
           rule_fail(attrs->rule, FAULT_ATTRIBUTE, "%O is %D, but must be at least 1", name, *count) ||
           need_number(attrs->rule, *count, dim_of(1));
}

bool value_to_size(struct rule *rule, const char *name, const struct attr_value *value, int64_t least, dim *size)
{
    int64_t number;
    if (value->kind == VALUE_BOOL || !value_to_int(value, &number))
        return rule_fail(rule, FAULT_ATTRIBUTE, "%O takes only integers", name);
    if (number < least)
        return rule_fail(rule, FAULT_ATTRIBUTE, "%O must be at least %L, not %L", name, least, number) ||
               need_number(rule, dim_of(number), dim_of(least));
    if (number == INT64_MAX)
        return rule_fail(rule, FAULT_SIZE, "%O is past the range of int64", name);
    *size = dim_of(number);
    return true;
}

static bool value_to_symbolic_size(struct rule *rule, const char *name, const struct attr_value *value, int64_t least,
                                   dim *size)
{
    if (!value_to_dim(rule->scope, value, size))
        return rule_fail(rule, FAULT_ATTRIBUTE, "%O must hold integers", name) || hint_size_spelling(rule, value);
    return require_at_least(rule, *size, least, name);
}

bool attr_per_axis_values(const struct spatial_attrs *spatial, const char *name, const struct attr_value **values)
{
    struct rule *rule = spatial->attrs->rule;
    size_t count;
    const struct attr_value *value = attr_find(spatial->attrs, name), *items = value_items(value, &count);
    bool spreads = !value || value->kind != VALUE_LIST || (count == 1 && spatial->spreads_lists);
    if (!spreads && count != (size_t)spatial->rank) {
        rule_record_fault(rule, FAULT_ATTRIBUTE, "%O is a list of %z, but needs one entry for each spatial axis of %T",
                          name, count, spatial->x);
        rule_hint(rule, "give %O a list of %d, or one value for all the axes", name, spatial->rank);
        need_length(rule, name, spatial->rank);
        return false;
    }
    for (int i = 0; i < spatial->rank; i++)
        values[i] = spreads ? items : &items[i];
    return true;
}

bool attr_per_axis(const struct spatial_attrs *spatial, const char *name, int64_t least, dim *sizes)
{
    const struct attr_value *values[MAX_SPATIAL_RANK];
    if (!name)
        return true;
    if (!attr_per_axis_values(spatial, name, values))
        return false;
    for (int i = 0; i < spatial->rank && values[i]; i++)
        if (!(spatial->symbolic ? value_to_symbolic_size : value_to_size)(spatial->attrs->rule, name, values[i], least,
                                                                          &sizes[i]))
            return false;
    return true;
}

static bool read_padding(const struct spatial_attrs *spatial, const char *name, dim *sizes, bool *same)
{
    struct rule *rule = spatial->attrs->rule;
    const struct attr_value *word = name ? attr_find(spatial->attrs, name) : NULL;
    if (!word || word->kind != VALUE_STRING)
        return attr_per_axis(spatial, name, 0, sizes);
    *same = text_is(word->string, "same");
    if (*same || text_is(word->string, "valid"))
        return true;
    /* A misspelt word would pass for a new symbol, so an expression must be over known ones. */
    int64_t number;
    if (value_to_int(word, &number) ||
        (spatial->symbolic &&
         !dim_is_unknown(dim_resolve_existing(rule->scope, dim_placeholder(rule->arena, word->string)))))
        return attr_per_axis(spatial, name, 0, sizes);
    rule_record_fault(rule, FAULT_ATTRIBUTE, "%O is \"%t\", but must be \"valid\", \"same\" or sizes", name,
                      word->string);
    return spatial->symbolic && hint_size_spelling(rule, word);
}

struct window_axis *attr_window(const struct spatial_attrs *spatial, const struct window_names *names,
                                const dim *kernel, bool pool, struct window *window)
{
    dim stride[MAX_SPATIAL_RANK], dilation[MAX_SPATIAL_RANK];
    dim padding[MAX_SPATIAL_RANK] = {{0}}, output_padding[MAX_SPATIAL_RANK] = {{0}};
    for (int i = 0; i < spatial->rank; i++) {
        stride[i] = pool ? kernel[i] : dim_of(1);
        dilation[i] = dim_of(1);
    }
    if (!attr_per_axis(spatial, names->stride, 1, stride) || !attr_per_axis(spatial, names->dilation, 1, dilation) ||
        !read_padding(spatial, names->padding, padding, &window->same) ||
        (window->transposed && !attr_per_axis(spatial, names->output_padding, 0, output_padding)))
        return NULL;
    struct window_axis *axes = ARENA_ARRAY(spatial->attrs->rule->arena, struct window_axis, spatial->rank);
    for (int i = 0; i < spatial->rank; i++)
        axes[i] = (struct window_axis){kernel[i], stride[i], dilation[i], padding[i], padding[i], output_padding[i]};
    window->rank = spatial->rank;
    window->axes = axes;
    return axes;
}
