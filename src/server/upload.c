#include "server/upload.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "read/onnx/weight_filter.h"
#include "read/sniff.h"

/* A declared length is believed only up to this multiple of the bytes that have come. An honest client's first
 * piece is enough for one allocation of the exact size, and a header alone reserves nothing. */
enum { TRUST = 128 };
/* Few graphs are larger, whatever their weights. */
enum { USUAL_GRAPH_BYTES = 2 << 20 };
/* Of a mapped file, so much is resident at a time. */
enum { MAPPED_WINDOW = 8 << 20 };

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static bool belongs_on_disk(const struct upload *upload, size_t needed)
{
    if (!upload->space->directory)
        return false;
    return upload->drops_weights ? needed > FILTERED_MEMORY_LIMIT
                                 : needed > UPLOAD_MEMORY_LIMIT || upload->declared > UPLOAD_MEMORY_LIMIT;
}

static bool make_room(struct upload *upload, size_t needed)
{
    if (needed <= upload->capacity)
        return true;
    if (belongs_on_disk(upload, needed))
        return false;
    size_t expected = upload->drops_weights ? smaller(upload->declared, USUAL_GRAPH_BYTES) : upload->declared;
    size_t capacity = expected >= needed ? smaller(expected, needed * TRUST) : 2 * needed;
    /* Uploads can go to disk and inference cannot, so they leave it half of the memory. */
    struct quota *memory = upload->space->memory;
    if (!quota_take_within(memory, capacity - upload->capacity, memory->limit / 2))
        return false;
    char *bytes = realloc(upload->bytes, capacity);
    if (!bytes) {
        quota_give(memory, capacity - upload->capacity);
        return false;
    }
    upload->bytes = bytes;
    upload->capacity = capacity;
    return true;
}

static enum upload_status write_to_spool(struct upload *upload, const char *piece, size_t size)
{
    if (!quota_take(upload->space->spool, size))
        return UPLOAD_SPOOL_FULL;
    upload->size += size;
    for (ssize_t written; size; piece += written, size -= (size_t)written) {
        written = write(upload->file, piece, size);
        if (written <= 0)
            return UPLOAD_DISK_FAILED;
    }
    return UPLOAD_OK;
}

static enum upload_status move_to_spool(struct upload *upload)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/shaped-XXXXXX", upload->space->directory);
    int file = mkostemp(path, O_CLOEXEC);
    if (file < 0)
        return UPLOAD_DISK_FAILED;
    unlink(path);
    struct upload held = {upload->space, .size = upload->size, .bytes = upload->bytes, .capacity = upload->capacity};
    upload->bytes = NULL;
    upload->size = upload->capacity = 0;
    upload->spooled = true;
    upload->file = file;
    enum upload_status status = write_to_spool(upload, held.bytes, held.size);
    upload_release(&held);
    return status;
}

static enum upload_status keep(struct upload *upload, const char *piece, size_t size)
{
    if (!size)
        return UPLOAD_OK;
    if (!upload->spooled && make_room(upload, upload->size + size)) {
        memcpy(upload->bytes + upload->size, piece, size);
        upload->size += size;
        return UPLOAD_OK;
    }
    if (!upload->space->directory)
        return UPLOAD_NO_MEMORY;
    upload->drops_weights = false;
    enum upload_status status = upload->spooled ? UPLOAD_OK : move_to_spool(upload);
    return status == UPLOAD_OK ? write_to_spool(upload, piece, size) : status;
}

/* Once enough has come to tell what the body is. */
static void start_filter(struct upload *upload, const char *piece, size_t size)
{
    char start[SNIFFED_BYTES];
    if (upload->size)
        memcpy(start, upload->bytes, upload->size);
    memcpy(start + upload->size, piece, sizeof start - upload->size);
    if (is_read_as_onnx((struct text){start, sizeof start}))
        upload->filter = weight_filter_new();
    upload->drops_weights = upload->filter;
    if (!upload->filter)
        return;
    weight_filter_note(upload->filter, (struct text){start, sizeof start});
    make_room(upload, upload->size + smaller(size, USUAL_GRAPH_BYTES / TRUST));
}

static void finish_filter(struct upload *upload)
{
    upload->omissions = weight_filter_finish(upload->filter, &(struct kept_bytes){upload->bytes, upload->size});
    upload->drops_weights = false;
}

/* Returns what is left of the piece if memory runs out, or the limit on it. That rest is not filtered. */
static struct text filter_piece(struct upload *upload, struct text piece)
{
    while (piece.length && make_room(upload, upload->size + 1)) {
        struct kept_bytes kept = {upload->bytes, upload->size, upload->capacity};
        size_t taken = weight_filter_take(upload->filter, &kept, piece);
        upload->size = kept.size;
        piece = (struct text){piece.bytes + taken, piece.length - taken};
    }
    size_t growth = weight_filter_memory(upload->filter) - upload->filter_memory;
    bool is_counted = !growth || quota_take(upload->space->memory, growth);
    upload->filter_memory += is_counted ? growth : 0;
    if (piece.length || !is_counted)
        finish_filter(upload);
    return piece;
}

enum upload_status upload_append(struct upload *upload, const char *piece, size_t size)
{
    struct text rest = {piece, size};
    if (upload->drops_weights && !upload->filter && upload->size + size >= SNIFFED_BYTES)
        start_filter(upload, piece, size);
    if (upload->filter && !upload->omissions)
        rest = filter_piece(upload, rest);
    if (upload->omissions)
        weight_filter_note(upload->filter, rest);
    return keep(upload, rest.bytes, rest.length);
}

/* The cache may keep the body, and room that was meant for weights would count against it. */
static void give_back_room(struct upload *upload)
{
    char *bytes = upload->size && upload->size < upload->capacity ? realloc(upload->bytes, upload->size) : NULL;
    if (!bytes)
        return;
    quota_give(upload->space->memory, upload->capacity - upload->size);
    upload->bytes = bytes;
    upload->capacity = upload->size;
}

enum upload_status upload_finish(struct upload *upload)
{
    if (upload->filter && !upload->omissions) {
        finish_filter(upload);
        give_back_room(upload);
    }
    if (!upload->spooled)
        return UPLOAD_OK;
    void *mapping = mmap(NULL, upload->size, PROT_READ, MAP_SHARED, upload->file, 0);
    if (mapping == MAP_FAILED)
        return UPLOAD_DISK_FAILED;
    upload->bytes = mapping;
    return UPLOAD_OK;
}

struct upload upload_move(struct upload *upload)
{
    struct upload moved = *upload;
    *upload = (struct upload){.space = moved.space, .declared = moved.declared};
    return moved;
}

void upload_release(struct upload *upload)
{
    struct upload old = upload_move(upload);
    if (old.filter) {
        weight_filter_free(old.filter);
        quota_give(old.space->memory, old.filter_memory);
    }
    if (old.spooled) {
        if (old.bytes)
            munmap(old.bytes, old.size);
        close(old.file);
        quota_give(old.space->spool, old.size);
    } else if (old.bytes) {
        free(old.bytes);
        quota_give(old.space->memory, old.capacity);
    }
}

enum upload_status upload_filter_mapping(struct upload *upload, char *mapping, size_t size)
{
    enum upload_status status = UPLOAD_OK;
    upload->declared = size;
    upload->drops_weights = true;
    for (size_t at = 0; at < size && status == UPLOAD_OK; at += MAPPED_WINDOW) {
        status = upload_append(upload, mapping + at, smaller(size - at, MAPPED_WINDOW));
        madvise(mapping + at, smaller(size - at, MAPPED_WINDOW), MADV_DONTNEED);
    }
    if (status == UPLOAD_OK)
        status = upload_finish(upload);
    if (status == UPLOAD_OK && !upload->omissions)
        return UPLOAD_NO_MEMORY;
    if (status == UPLOAD_OK)
        upload->omissions->file = mapping;
    return status;
}

struct shaped_reply upload_problem(enum upload_status status)
{
    char disk_failure[256];
    snprintf(disk_failure, sizeof disk_failure, "the upload cannot be spooled to disk: %m");
    return shaped_problem(SHAPED_BUSY, status == UPLOAD_NO_MEMORY ? "the system has no more memory for this request"
                                       : status == UPLOAD_SPOOL_FULL
                                           ? "the spool space that all uploads share is used up"
                                           : disk_failure);
}
