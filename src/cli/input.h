/* The model that a command is given. Whatever goes wrong here ends the program with a message and EXIT_UNUSABLE. */
#ifndef SHAPED_CLI_INPUT_H
#define SHAPED_CLI_INPUT_H

#include <stdio.h>
#include <sys/stat.h>

#include "server/upload.h"

struct input {
    struct body body; /* what to read the model from */
    const char *path;
    FILE *file;
    struct stat status; /* when it was opened */
    /* All of the input, if it is a file or has been spooled to one. */
    char *mapping;
    size_t mapping_size;
    int mapped_file;
    struct upload stream, graph; /* what is kept of a pipe, and a mapping without its weights */
};

/* `path` may be "-". A file is mapped, so that its weights are never read, and a pipe's are dropped. With
 * `keeps_weights`, a long pipe goes to a temporary file instead. One input may be open at a time. */
struct input input_open(const char *path, enum shaped_kind kind, bool keeps_weights);
/* Fails if the file has changed since it was opened, for then what was read is neither the old model nor the new. */
void input_close(struct input *input);

#endif
