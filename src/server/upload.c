#include "server/upload.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A declared length is believed only up to this multiple of the bytes that have come. An honest client's first
 * piece is enough for one allocation of the exact size, and a header alone reserves nothing. */
enum { TRUST = 128 };

static bool make_room(struct upload *upload, size_t needed)
{
    if (needed <= upload->capacity)
        return true;
    if (needed > UPLOAD_MEMORY_LIMIT || upload->declared > UPLOAD_MEMORY_LIMIT)
        return false;
    size_t capacity = 2 * needed;
    if (upload->declared >= needed)
        capacity = upload->declared / TRUST < needed ? upload->declared : needed * TRUST;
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
    struct upload held = upload_move(upload);
    upload->spooled = true;
    upload->file = file;
    enum upload_status status = write_to_spool(upload, held.bytes, held.size);
    upload_release(&held);
    return status;
}

enum upload_status upload_append(struct upload *upload, const char *piece, size_t size)
{
    if (!upload->spooled && make_room(upload, upload->size + size)) {
        memcpy(upload->bytes + upload->size, piece, size);
        upload->size += size;
        return UPLOAD_OK;
    }
    enum upload_status status = upload->spooled ? UPLOAD_OK : move_to_spool(upload);
    return status == UPLOAD_OK ? write_to_spool(upload, piece, size) : status;
}

enum upload_status upload_finish(struct upload *upload)
{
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
