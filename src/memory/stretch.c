#include "memory/stretch.h"

#include "memory/record.h"

struct tape_mark tape_mark(const struct tape *tape)
{
    return (struct tape_mark){tape->storages.count, tape->kept.count};
}

void tape_end_branch(struct tape *tape, struct tape_mark start)
{
    guard_spend(tape->arena->guard, tape->storages.count - start.storages);
    for (size_t i = start.storages; i < tape->storages.count; i++) {
        struct storage *storage = tape->storages.items[i];
        storage->bytes = dim_max(tape->scope, dim_guard_divisors(tape->scope, storage->bytes), dim_of(0));
    }
}

void tape_repeat_turn(struct tape *tape, struct tape_mark first, struct tape_mark second, dim turns)
{
    size_t count = tape->storages.count - first.storages;
    bool *is_counted = ARENA_ZEROED(tape->arena, bool, count);
    guard_spend(tape->arena->guard, count / 8 + tape->kept.count - first.kept);
    for (size_t i = first.kept; i < tape->kept.count; i++) {
        struct storage *storage = tape->kept.items[i];
        bool is_of_turn = storage->index >= first.storages && storage->born != NO_CALL && storage->last_read != NO_CALL;
        if (!is_of_turn || is_counted[storage->index - first.storages])
            continue;
        is_counted[storage->index - first.storages] = true;
        if (i >= second.kept)
            storage->bytes = dim_mul(tape->scope, storage->bytes, turns);
        if (dim_is_unknown(storage->bytes) || dim_follows_data(tape->scope, storage->bytes))
            tape_give_up(tape,
                         "each turn keeps tensors for the backward pass, and it is not known how many turns there are");
    }
}
