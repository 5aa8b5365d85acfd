#include "cli/container.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* The number at `index` on a file's first line. 0 for a missing file, "max" or -1, which all mean no limit. */
static uint64_t number_in(const char *directory, const char *name, int index)
{
    char path[PATH_MAX], line[128];
    snprintf(path, sizeof path, "%s/%s", directory, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    long long number = 0;
    char *rest = fgets(line, sizeof line, file);
    for (int i = 0; rest && i <= index; i++)
        number = strtoll(rest, &rest, 10);
    fclose(file);
    return number > 0 ? (uint64_t)number : 0;
}

static uint64_t limited(uint64_t amount, uint64_t limit)
{
    return limit && limit < amount ? limit : amount;
}

static uint64_t whole_cpus(uint64_t quota, uint64_t period)
{
    return period ? (quota + period - 1) / period : 0;
}

uint64_t container_cpus(const char *cgroups)
{
    cpu_set_t allowed;
    long cpus =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
    uint64_t version2 = whole_cpus(number_in(cgroups, "cpu.max", 0), number_in(cgroups, "cpu.max", 1));
    uint64_t version1 =
        whole_cpus(number_in(cgroups, "cpu/cpu.cfs_quota_us", 0), number_in(cgroups, "cpu/cpu.cfs_period_us", 0));
    return limited(limited((uint64_t)cpus, version2), version1);
}

uint64_t container_memory(const char *cgroups)
{
    uint64_t machine = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    return limited(limited(machine, number_in(cgroups, "memory.max", 0)),
                   number_in(cgroups, "memory/memory.limit_in_bytes", 0));
}
