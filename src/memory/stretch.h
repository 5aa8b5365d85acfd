/* Stretches of the tape that stand for a branch, or for many turns of a loop. */
#ifndef SHAPED_MEMORY_STRETCH_H
#define SHAPED_MEMORY_STRETCH_H

#include "memory/tape.h"

/* How far the tape has got. */
struct tape_mark {
    size_t storages, kept;
};
struct tape_mark tape_mark(const struct tape *tape);

/* The calls since `start` are made only for some sizes. Their tensors are still counted, as 0 or more, at the others.
 */
void tape_end_branch(struct tape *tape, struct tape_mark start);

/* A loop's first turn starts at `first`. What has been recorded since `second` stands for each later turn, so what it
 * keeps is there `turns` times. */
void tape_repeat_turn(struct tape *tape, struct tape_mark first, struct tape_mark second, dim turns);

#endif
