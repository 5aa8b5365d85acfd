/* What the weight filter left out of an ONNX file: enough to tell a place in what it kept as a place in the file. */
#ifndef SHAPED_READ_ONNX_OMISSIONS_H
#define SHAPED_READ_ONNX_OMISSIONS_H

#include <stdbool.h>
#include <stddef.h>

/* Bytes that the file has just before the kept byte `at`. They always belong to the field that ends there. */
struct gap {
    size_t at;
    size_t missing; /* once the filter has finished, with those of all earlier gaps */
};

struct omissions {
    struct gap *gaps; /* in order */
    size_t gap_count;
    bool has_line_end; /* anywhere in the file */
    const char *file;  /* all of it, if it was kept as well; only format=onnx needs it */
};

static inline size_t omitted_bytes(const struct omissions *omissions)
{
    return omissions && omissions->gap_count ? omissions->gaps[omissions->gap_count - 1].missing : 0;
}

/* Where the kept byte at `offset` is in the file. `omissions` is NULL for a body that was not filtered. */
size_t offset_in_file(const struct omissions *omissions, size_t offset);

#endif
