/* A request's body as it arrives: in memory while it is small, and else in an unlinked file that is then mapped. */
#ifndef SHAPED_SERVER_UPLOAD_H
#define SHAPED_SERVER_UPLOAD_H

#include "server/quota.h"

#define UPLOAD_MEMORY_LIMIT ((size_t)16 << 20)

/* Where uploads are kept. */
struct upload_space {
    struct quota *memory, *spool;
    const char *directory;
};

/* Start it as {.space = space}, with `declared` if the client gave a length. */
struct upload {
    const struct upload_space *space;
    size_t declared;
    size_t size;
    char *bytes;     /* of a spooled upload, only after upload_finish */
    size_t capacity; /* of `bytes`, while it is in memory */
    bool spooled;
    int file;
};

enum upload_status {
    UPLOAD_OK,
    UPLOAD_SPOOL_FULL, /* the quota */
    UPLOAD_DISK_FAILED,
};

/* After a failure the upload can only be released. */
enum upload_status upload_append(struct upload *upload, const char *piece, size_t size);
/* Makes `bytes` hold the whole body. */
enum upload_status upload_finish(struct upload *upload);
/* Hands what the upload holds to the result, and leaves it empty. */
struct upload upload_move(struct upload *upload);
void upload_release(struct upload *upload);

#endif
