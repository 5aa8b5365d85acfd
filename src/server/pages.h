/* The replies to GET. */
#ifndef SHAPED_SERVER_PAGES_H
#define SHAPED_SERVER_PAGES_H

#include "server/service.h"

/* A reply whose body is not the library's has no `storage`. If it was made for this request, `*text` is to be freed. */
struct shaped_reply page_get(struct service *service, enum route_id route, const char *path, char **text);

#endif
