/* A request's options, as the library takes them. */
#ifndef SHAPED_SERVER_QUERY_H
#define SHAPED_SERVER_QUERY_H

#include "shaped/shaped.h"

struct query {
    struct shaped_option *options;
    size_t count;
    bool has_format, has_nul;
    bool wants_whole_file; /* format=onnx */
};

/* Reads a query string and `Accept` into a zeroed query. `text` is decoded in place, and the options point into it.
 * False if there is no memory. */
bool query_read(struct query *query, char *text, const char *accept);
void query_free(struct query *query);

#endif
