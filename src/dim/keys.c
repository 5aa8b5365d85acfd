#include "dim/keys.h"

enum { FIRST_CAPACITY = 32, SMALL_CAPACITY = 2048 };

void keys_enlarge(struct keys *keys, struct arena *arena)
{
    /* Most tables stay small, and larger strides at first save most of their moves. */
    uint32_t capacity = !keys->capacity ? FIRST_CAPACITY : keys->capacity * (keys->capacity < SMALL_CAPACITY ? 4 : 2);
    struct key_place *places = ARENA_ZEROED(arena, struct key_place, capacity);
    for (const struct key_place *old = keys->places; keys->count && old < keys->places + keys->capacity; old++) {
        if (!old->key)
            continue;
        uint32_t index = old->hash;
        while (places[index & (capacity - 1)].key)
            index++;
        places[index & (capacity - 1)] = *old;
    }
    keys->places = places;
    keys->capacity = capacity;
}
