/* A hash table from a name to a number. It borrows the names. Start it as {.arena = arena}. */
#ifndef SHAPED_BASE_NAMES_H
#define SHAPED_BASE_NAMES_H

#include "base/arena.h"

#define NAME_ABSENT UINT32_MAX

struct name_entry {
    struct text name;
    uint32_t value;
};

struct names {
    struct arena *arena;
    struct name_entry *entries; /* in the order they were added */
    size_t count, capacity;
    struct name_bucket *buckets;
    size_t bucket_mask;
    uint64_t lengths; /* a bit for each name's length modulo 64, which saves hashing most names that are absent */
};

/* Makes room for `count` names in all, to save growing. */
void names_reserve(struct names *names, size_t count);
/* The name's value, or NAME_ABSENT. */
uint32_t names_find(const struct names *names, struct text name);
/* In a table that outgrows the CPU's caches: starts to fetch where a name that is wanted soon belongs. */
void names_prefetch(const struct names *names, struct text name);
/* Where the name's value is kept, until the next call. A new name's is NAME_ABSENT. */
uint32_t *names_entry(struct names *names, struct text name);

#endif
