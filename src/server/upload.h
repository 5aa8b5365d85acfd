/* A request's body as it arrives: in memory while it is small, and else in an unlinked file that is then mapped.
 * Of an ONNX file it can keep only what the weight filter lets through, which is seldom large. */
#ifndef SHAPED_SERVER_UPLOAD_H
#define SHAPED_SERVER_UPLOAD_H

#include "api/body.h"
#include "server/quota.h"

#define UPLOAD_MEMORY_LIMIT ((size_t)16 << 20)
/* Higher, since a body that moves to disk is filtered no further. */
#define FILTERED_MEMORY_LIMIT ((size_t)64 << 20)

/* Where uploads are kept. */
struct upload_space {
    struct quota *memory, *spool;
    const char *directory; /* NULL to keep a body of any size in memory */
};

/* Start it as {.space = space}, with `declared` if the client gave a length, and `drops_weights` if it may. */
struct upload {
    const struct upload_space *space;
    size_t declared;
    bool drops_weights; /* is cleared once the body proves not to be ONNX, or too large to filter */
    size_t size;        /* of what is kept */
    char *bytes;        /* of a spooled upload, only after upload_finish */
    size_t capacity;    /* of `bytes`, while it is in memory */
    bool spooled;
    int file;
    struct weight_filter *filter;
    struct omissions *omissions; /* once the filter has finished */
    size_t filter_memory;        /* as counted in the space */
};

enum upload_status {
    UPLOAD_OK,
    UPLOAD_NO_MEMORY,
    UPLOAD_SPOOL_FULL, /* the quota */
    UPLOAD_DISK_FAILED,
};

/* After a failure the upload can only be released. */
enum upload_status upload_append(struct upload *upload, const char *piece, size_t size);
/* Makes `bytes` hold all that is kept. */
enum upload_status upload_finish(struct upload *upload);
/* Hands what the upload holds to the result, and leaves it empty. */
struct upload upload_move(struct upload *upload);
void upload_release(struct upload *upload);

/* The 503 for a failure. Call it while `errno` still has the cause. */
struct shaped_reply upload_problem(enum upload_status status);

/* Of a finished upload. */
static inline struct body upload_body(const struct upload *upload)
{
    return (struct body){whole_body(upload->bytes, upload->size).bytes, upload->omissions};
}

/* Fills an empty upload with a large, mapped ONNX file less its weights, and finishes it. A model is better read from
 * there: the kernel maps the neighbours of each byte that is touched, so tensors' names would make the whole file
 * resident. A reply that gives the file back still borrows the mapping. */
enum upload_status upload_filter_mapping(struct upload *upload, char *mapping, size_t size);

#endif
