/* A hash table of keys that are a few machine words long, and have no padding. It borrows them, so an object that holds
 * its own key is found again by it. Start it zeroed. */
#ifndef SHAPED_DIM_KEYS_H
#define SHAPED_DIM_KEYS_H

#include "base/arena.h"

struct key_place {
    const void *key; /* NULL while the place is free */
    uint32_t hash, size;
};

struct keys {
    struct key_place *places;
    uint32_t count, capacity;
};

void keys_enlarge(struct keys *keys, struct arena *arena);

static inline uintptr_t key_word(const void *key, size_t at)
{
    uintptr_t word;
    memcpy(&word, (const char *)key + at, sizeof word);
    return word;
}

/* The place that holds this key, or else the free one that keys_fill can give it. It is valid until the next call. */
static inline struct key_place *keys_find(struct keys *keys, struct arena *arena, const void *key, size_t size)
{
    if (2 * keys->count >= keys->capacity)
        keys_enlarge(keys, arena);
    /* A randomised address as the seed keeps a client from choosing keys that collide. */
    uint64_t mixed = (uintptr_t)keys;
    for (size_t at = 0; at < size; at += sizeof(uintptr_t))
        mixed = (mixed ^ mixed >> 29 ^ key_word(key, at)) * 0x9E3779B97F4A7C15U;
    uint32_t hash = (uint32_t)(mixed >> 32);
    for (uint32_t index = hash;; index++) {
        struct key_place *place = &keys->places[index & (keys->capacity - 1)];
        if (!place->key) {
            *place = (struct key_place){NULL, hash, (uint32_t)size};
            return place;
        }
        if (place->hash != hash || place->size != size)
            continue;
        size_t same = 0;
        while (same < size && key_word(place->key, same) == key_word(key, same))
            same += sizeof(uintptr_t);
        if (same == size)
            return place;
    }
}

/* `copy` is a lasting copy of the key that was looked for. */
static inline void keys_fill(struct keys *keys, struct key_place *place, const void *copy)
{
    place->key = copy;
    keys->count++;
}

#endif
