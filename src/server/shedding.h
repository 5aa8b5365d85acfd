/* Keeps a mapped upload from becoming resident while the calling thread reads it.
 *
 * Weights are never touched, but the kernel maps the 64 KiB around every byte that is, so the names of a few thousand
 * tensors would bring in the whole file. Names are read all through inference, so no one place could drop the pages.
 * A timer therefore interrupts the thread, which drops them; the page cache still has those that it needs again. */
#ifndef SHAPED_SERVER_SHEDDING_H
#define SHAPED_SERVER_SHEDDING_H

#include <stdbool.h>
#include <time.h>

struct shedding {
    void *mapping;
    size_t size;
    long faults_at_last_drop, fault_limit;
    timer_t timer;
};

/* If it gives true, the same thread calls shedding_stop before the mapping or `shedding` goes. */
bool shedding_start(struct shedding *shedding, void *mapping, size_t size);
void shedding_stop(struct shedding *shedding);

#endif
