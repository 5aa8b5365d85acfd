#include "web/playground.h"

#include <string.h>

const struct asset *playground_find(const char *path)
{
    for (const struct asset *asset = playground_assets; asset->path; asset++)
        if (strcmp(asset->path, path) == 0)
            return asset;
    return NULL;
}
