#include "server/heap.h"

#include <malloc.h>

#define REVIEW_INTERVAL (2 * SECOND)
#define SPARE_BYTES ((size_t)32 << 20)

void heap_configure(void)
{
    /* With a heap for each thread, each would keep its own peak, and the sum could pass --max-memory. */
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
    mallopt(M_TOP_PAD, 1 << 20);
}

void heap_review(struct heap *heap, struct quota *memory, micros now)
{
    if (now < heap->next_review)
        return;
    heap->next_review = now + REVIEW_INTERVAL;
    size_t needed = quota_take_peak(memory);
    if (heap->kept > needed + SPARE_BYTES) {
        malloc_trim(0);
        heap->kept = 0;
    }
    if (heap->kept < needed)
        heap->kept = needed;
}
