/* A request's options, as the library takes them. */
#ifndef SHAPED_SERVER_QUERY_H
#define SHAPED_SERVER_QUERY_H

#include <microhttpd.h>

#include "shaped/shaped.h"

/* The strings are the connection's, and last as long as its request. */
struct query {
    struct shaped_option *options;
    size_t count;
    bool has_format, has_nul;
};

/* Reads the query string and `Accept` into a zeroed query. False if there is no memory. */
bool query_read(struct query *query, struct MHD_Connection *connection);
void query_free(struct query *query);

#endif
