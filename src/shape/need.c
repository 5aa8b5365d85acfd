#include "shape/need.h"

bool rule_need(struct rule *rule, struct need need)
{
    need.tensor = tensor_with_own_dims(rule->arena, &need.tensor);
    need.next = rule->fault.needs;
    rule->fault.needs = arena_copy(rule->arena, &need, sizeof need);
    return false;
}

bool need_size(struct rule *rule, const struct tensor *x, int axis, dim size)
{
    return rule_need(rule, (struct need){NEED_SIZE, *x, tensor_axis(x, axis), .size = size});
}

bool need_shape(struct rule *rule, const struct tensor *x, const dim *dims, int rank)
{
    dims = arena_copy(rule->arena, dims, (size_t)rank * sizeof *dims);
    return rule_need(rule, (struct need){NEED_SHAPE, *x, .rank = rank, .dims = dims});
}

bool need_rank(struct rule *rule, const struct tensor *x, int least, int most)
{
    return rule_need(rule, (struct need){NEED_RANK, *x, .least_rank = least, .rank = most});
}

bool need_dtype(struct rule *rule, const struct tensor *x, dtype_set dtypes)
{
    return rule_need(rule, (struct need){NEED_DTYPE, *x, .dtypes = dtypes});
}

bool need_axis(struct rule *rule, int64_t given, int rank)
{
    return rule_need(rule, (struct need){NEED_AXIS, .given = dim_of(given), .rank = rank});
}

bool need_divisor(struct rule *rule, dim given, dim size)
{
    return rule_need(rule, (struct need){NEED_DIVISOR, .given = given, .size = size});
}

bool need_number(struct rule *rule, dim given, dim size)
{
    return rule_need(rule, (struct need){NEED_NUMBER, .given = given, .size = size});
}

static struct text option_word(const struct rule *rule, const char *option)
{
    return rule->spell_option ? rule->spell_option(rule->speller, option) : text_of(option);
}

bool need_length(struct rule *rule, const char *option, int count)
{
    return rule_need(rule, (struct need){NEED_LENGTH, .rank = count, .word = option_word(rule, option)});
}

bool need_option(struct rule *rule, const char *option, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct text value = rule_vformat(rule, (struct text){0}, format, &arguments);
    va_end(arguments);
    return rule_need(rule, (struct need){NEED_OPTION, .word = option_word(rule, option), .value = value});
}

bool need_word(struct rule *rule, struct text word, struct text value)
{
    return rule_need(rule, (struct need){NEED_WORD, .word = word, .value = value});
}

bool need_doubt(struct rule *rule, int doubt)
{
    rule->fault.needs->doubt += doubt;
    return false;
}
