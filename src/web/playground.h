/* The playground's files, embedded at build time. They hold no model, so they are served without a token. */
#ifndef SHAPED_WEB_PLAYGROUND_H
#define SHAPED_WEB_PLAYGROUND_H

#include <stddef.h>

/* The Content-Security-Policy to send with every asset. */
#define PLAYGROUND_POLICY                                                                                              \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "                    \
    "worker-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

struct asset {
    const char *path; /* "/", or under "/playground/" */
    const char *content_type;
    const char *bytes;
    size_t size;
};

/* Written by embed.sh. It ends with a row whose path is NULL. */
extern const struct asset playground_assets[];

/* The asset at a URL's path, or NULL. */
const struct asset *playground_find(const char *path);

#endif
