/* The policy for freed memory. Faulting pages in again can take as long as inference, so they are kept while requests
 * of that size keep coming, and given back to the system soon after. */
#ifndef SHAPED_SERVER_HEAP_H
#define SHAPED_SERVER_HEAP_H

#include "server/clock.h"
#include "server/quota.h"

/* Start it zeroed. */
struct heap {
    size_t kept; /* the most that was in use since memory was last given back */
    micros next_review;
};

/* Call it before any thread starts. */
void heap_configure(void);
/* Call it often. `memory` counts what is in use. */
void heap_review(struct heap *heap, struct quota *memory, micros now);

#endif
