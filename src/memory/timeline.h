/* When each allocation is made and freed, in a step that has settled: the optimiser's state is already there, and the
 * last step's gradients are gone. */
#ifndef SHAPED_MEMORY_TIMELINE_H
#define SHAPED_MEMORY_TIMELINE_H

#include "memory/record.h"

struct holder {
    enum memory_part part;
    uint32_t step; /* or NO_STEP */
};

struct timeline {
    struct tape *tape;
    LIST(struct span) spans;
    LIST(struct holder) holders; /* one for each span */
    uint32_t moment_count;
};

/* It may give up the tape. */
struct timeline timeline_of(struct tape *tape);

/* What is going on at a moment. `step` gets NO_STEP if no call is. */
enum memory_phase timeline_phase(const struct timeline *timeline, uint32_t moment, uint32_t *step);

#endif
