/* The daemon's settings, from flags and SHAPED_* variables. */
#ifndef SHAPED_CLI_FLAGS_H
#define SHAPED_CLI_FLAGS_H

#include "server/settings.h"

/* Exits after --help or --version, and for a setting that cannot be used. Call it once: it keeps the strings. */
struct settings flags_read(int argc, char **argv);

#endif
