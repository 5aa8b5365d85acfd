/* What the process may use of the machine. `cgroups` is where control groups are mounted. */
#ifndef SHAPED_CLI_CONTAINER_H
#define SHAPED_CLI_CONTAINER_H

#include <stdint.h>

/* The CPUs it may run on, or fewer if a CPU quota says so, rounded up. */
uint64_t container_cpus(const char *cgroups);
/* The machine's memory in bytes, or less if a limit says so. */
uint64_t container_memory(const char *cgroups);

#endif
