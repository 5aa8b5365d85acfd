/* The file that a command writes. Whatever goes wrong here ends the program with a message and EXIT_UNUSABLE, and
 * however the program ends, the old file is whole until output_commit has put the new one in its place. */
#ifndef SHAPED_CLI_OUTPUT_H
#define SHAPED_CLI_OUTPUT_H

#include "cli/input.h"
#include "shaped/shaped.h"

/* Writes the reply beside `path`, or straight to it if it is "-", a pipe or a device. Call it once. */
void output_write(const char *path, const struct shaped_reply *reply, const struct input *input);
void output_commit(void);

/* Removes what has been written. It may be called from a signal's handler. */
void output_discard(void);

/* Fails if `path` is the input, for an output that lacks its weights. */
void output_refuse_input(const char *path, const struct input *input);

/* Fails if `path` is a file that the model keeps weights in, and warns if those cannot be found from there. */
void output_check_external_data(const char *path, struct shaped_result *result, const struct input *input);

#endif
