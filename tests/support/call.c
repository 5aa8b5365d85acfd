#include "support/call.h"

#include <check.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_OPTIONS = 32 };

struct shaped_reply call_library(enum shaped_kind kind, const char *query, const void *body, size_t size)
{
    struct shaped_option options[MAX_OPTIONS];
    struct shaped_request request = {.options = options};
    char *copy = strdup(query ? query : "");
    for (char *rest = *copy ? copy : NULL; rest;) {
        ck_assert_uint_lt(request.option_count, MAX_OPTIONS);
        char *value = strsep(&rest, "&");
        const char *name = strsep(&value, "=");
        options[request.option_count++] = (struct shaped_option){name, value ? value : ""};
    }
    struct shaped_reply reply = shaped_infer(kind, body, size, &request);
    free(copy);
    return reply;
}

json_t *parse_json(const char *bytes, size_t size)
{
    json_error_t error;
    json_t *json = json_loadb(bytes, size, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &error);
    ck_assert_msg(json, "not JSON (%s): %.*s", error.text, size < 2000 ? (int)size : 2000, bytes);
    return json;
}

bool is_unchecked(json_t *reply)
{
    json_t *warnings = json_object_get(reply, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        if (strcmp(json_string_value(json_object_get(json_array_get(warnings, i), "code")), "unchecked") == 0)
            return true;
    return false;
}
