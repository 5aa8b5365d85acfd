#include "server/shedding.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    BYTES_PER_FAULT = 64 << 10,
    FAULTS_PER_DROP = 256,
    /* A file that is read this many times over is a huge graph and not weights, and is better left mapped. */
    MOST_PASSES = 16,
    INTERVAL_NANOSECONDS = 250000,
};

static _Thread_local struct shedding *volatile current;

static long page_faults(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}

static void drop_pages(int signal)
{
    (void)signal;
    int saved = errno;
    struct shedding *shedding = current;
    long faults = page_faults();
    if (shedding && faults >= shedding->faults_at_last_drop + FAULTS_PER_DROP && faults < shedding->fault_limit) {
        madvise(shedding->mapping, shedding->size, MADV_DONTNEED);
        shedding->faults_at_last_drop = faults;
    }
    errno = saved;
}

bool shedding_start(struct shedding *shedding, void *mapping, size_t size)
{
    long faults = page_faults();
    *shedding = (struct shedding){mapping, size, faults, faults + MOST_PASSES * (long)(size / BYTES_PER_FAULT)};
    sigaction(SIGRTMIN, &(struct sigaction){.sa_handler = drop_pages, .sa_flags = SA_RESTART}, NULL);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGRTMIN, ._sigev_un._tid = gettid()};
    if (timer_create(CLOCK_MONOTONIC, &event, &shedding->timer) != 0)
        return false;
    current = shedding;
    struct timespec interval = {.tv_nsec = INTERVAL_NANOSECONDS};
    timer_settime(shedding->timer, 0, &(struct itimerspec){interval, interval}, NULL);
    return true;
}

void shedding_stop(struct shedding *shedding)
{
    current = NULL;
    timer_delete(shedding->timer);
}
