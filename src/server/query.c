#include "server/query.h"

#include <stdlib.h>
#include <string.h>

#include "server/headers.h"

static enum MHD_Result add_pair(void *context, enum MHD_ValueKind kind, const char *name, size_t name_length,
                                const char *value, size_t value_length)
{
    (void)kind;
    struct query *query = context;
    if (!name_length && !value) /* as in "?" or "a=1&&b=2" */
        return MHD_YES;
    query->has_nul |= strlen(name) < name_length || (value && strlen(value) < value_length);
    query->has_format |= strcmp(name, "format") == 0;
    query->options[query->count++] = (struct shaped_option){name, value ? value : ""};
    return MHD_YES;
}

bool query_read(struct query *query, struct MHD_Connection *connection)
{
    int pairs = MHD_get_connection_values_n(connection, MHD_GET_ARGUMENT_KIND, NULL, NULL);
    bool wants_text =
        accept_prefers_text(MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_ACCEPT));
    if (pairs <= 0 && !wants_text)
        return true;
    query->options = malloc(((size_t)pairs + 1) * sizeof *query->options);
    if (!query->options)
        return false;
    MHD_get_connection_values_n(connection, MHD_GET_ARGUMENT_KIND, add_pair, query);
    if (wants_text && !query->has_format)
        query->options[query->count++] = (struct shaped_option){"format", "text"};
    return true;
}

void query_free(struct query *query)
{
    free(query->options);
}
