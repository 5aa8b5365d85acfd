#include "support/match.h"

#include <check.h>
#include <stdbool.h>
#include <string.h>

static bool is_prose(const char *key)
{
    return !strcmp(key, "message") || !strcmp(key, "hint") || !strcmp(key, "detail");
}

static bool matches(json_t *actual, json_t *expected, const char *key)
{
    const char *field;
    size_t index;
    json_t *part;
    if (!actual)
        return json_is_null(expected);
    if (json_is_object(expected) && json_is_object(actual)) {
        json_object_foreach (expected, field, part)
            if (!matches(json_object_get(actual, field), part, field))
                return false;
        return true;
    }
    if (json_is_array(expected) && json_is_array(actual)) {
        json_array_foreach (expected, index, part)
            if (!matches(json_array_get(actual, index), part, ""))
                return false;
        return json_array_size(actual) == json_array_size(expected);
    }
    if (json_is_string(expected) && json_is_string(actual) && is_prose(key))
        return strstr(json_string_value(actual), json_string_value(expected));
    if (json_is_number(expected) && json_is_number(actual) && json_typeof(expected) != json_typeof(actual))
        return json_number_value(actual) == json_number_value(expected);
    return json_equal(actual, expected);
}

void assert_json_matches(const char *where, json_t *actual, json_t *expected)
{
    ck_assert_msg(matches(actual, expected, ""), "%s\n  expected %.3000s\n  found    %.3000s", where,
                  json_dumps(expected, JSON_ENCODE_ANY), actual ? json_dumps(actual, JSON_ENCODE_ANY) : "nothing");
}
