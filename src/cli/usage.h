#ifndef SHAPED_CLI_USAGE_H
#define SHAPED_CLI_USAGE_H

enum { EXIT_MODEL_ERRORS = 1, EXIT_UNUSABLE = 2 };

/* Reports a command line or a file that cannot be used, and exits with EXIT_UNUSABLE. */
_Noreturn void usage_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
