#include "server/query.h"

#include <microhttpd.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "server/headers.h"

static const char *decode(struct query *query, char *text)
{
    for (char *plus = strchr(text, '+'); plus; plus = strchr(plus, '+'))
        *plus = ' ';
    size_t length = MHD_http_unescape(text);
    query->has_nul |= strlen(text) < length;
    return text;
}

static void add_pair(struct query *query, char *pair)
{
    if (!*pair) /* as in "a=1&&b=2" */
        return;
    const char *name = decode(query, strsep(&pair, "="));
    const char *value = pair ? decode(query, pair) : "";
    if (strcmp(name, "format") == 0) {
        query->has_format = true;
        query->wants_whole_file = text_is(text_trim(text_of(value)), "onnx");
    }
    query->options[query->count++] = (struct shaped_option){name, value};
}

bool query_read(struct query *query, char *text, const char *accept)
{
    bool wants_text = accept_prefers_text(accept);
    if (!*text && !wants_text)
        return true;
    size_t pairs = 1;
    for (const char *c = text; *c; c++)
        pairs += *c == '&';
    query->options = malloc((pairs + 1) * sizeof *query->options);
    if (!query->options)
        return false;
    while (text)
        add_pair(query, strsep(&text, "&"));
    if (wants_text && !query->has_format)
        query->options[query->count++] = (struct shaped_option){"format", "text"};
    return true;
}

void query_free(struct query *query)
{
    free(query->options);
}
