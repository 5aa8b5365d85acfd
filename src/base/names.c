#include "base/names.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

struct name_bucket {
    uint32_t hash;
    uint32_t entry; /* the index plus 1, or 0 when free */
};

static inline uint32_t hash_of(const struct names *names, struct text name)
{
    /* A randomised address as the seed keeps a client from choosing names that collide. */
    return (uint32_t)XXH3_64bits_withSeed(name.bytes, name.length, (uintptr_t)names->arena);
}

/* For names that are almost surely equal, and too short for a call to memcmp to pay. */
static inline bool are_same(struct text a, struct text b)
{
    if (a.length != b.length || a.length < sizeof(uint32_t))
        return text_equal(a, b);
    size_t step = a.length < sizeof(uint64_t) ? sizeof(uint32_t) : sizeof(uint64_t), last = a.length - step;
    if (step == sizeof(uint32_t))
        return !memcmp(a.bytes, b.bytes, sizeof(uint32_t)) && !memcmp(a.bytes + last, b.bytes + last, sizeof(uint32_t));
    for (size_t at = 0; at < last; at += step)
        if (memcmp(a.bytes + at, b.bytes + at, sizeof(uint64_t)) != 0)
            return false;
    return !memcmp(a.bytes + last, b.bytes + last, sizeof(uint64_t));
}

static inline struct name_bucket *probe(const struct names *names, struct text name, uint32_t hash)
{
    for (size_t at = hash;; at++) {
        struct name_bucket *bucket = &names->buckets[at & names->bucket_mask];
        if (!bucket->entry || (bucket->hash == hash && are_same(names->entries[bucket->entry - 1].name, name)))
            return bucket;
    }
}

__attribute__((noinline)) void names_reserve(struct names *names, size_t count)
{
    if (count <= names->capacity)
        return;
    size_t bucket_count = 8;
    while (bucket_count < 2 * count)
        bucket_count *= 2;
    struct name_bucket *buckets = ARENA_ZEROED(names->arena, struct name_bucket, bucket_count);
    for (size_t old = 0; names->count && old <= names->bucket_mask; old++) {
        if (!names->buckets[old].entry)
            continue;
        size_t at = names->buckets[old].hash;
        while (buckets[at & (bucket_count - 1)].entry)
            at++;
        buckets[at & (bucket_count - 1)] = names->buckets[old];
    }
    names->entries = arena_grow(names->arena, names->entries, names->capacity * sizeof *names->entries,
                                array_bytes(count, sizeof *names->entries));
    names->capacity = count;
    names->buckets = buckets;
    names->bucket_mask = bucket_count - 1;
}

__attribute__((flatten)) uint32_t names_find(const struct names *names, struct text name)
{
    if (!(names->lengths >> name.length % 64 & 1))
        return NAME_ABSENT;
    const struct name_bucket *bucket = probe(names, name, hash_of(names, name));
    return bucket->entry ? names->entries[bucket->entry - 1].value : NAME_ABSENT;
}

void names_prefetch(const struct names *names, struct text name)
{
    __builtin_prefetch(&names->buckets[hash_of(names, name) & names->bucket_mask]);
}

__attribute__((flatten)) uint32_t *names_entry(struct names *names, struct text name)
{
    if (names->count == names->capacity)
        names_reserve(names, names->count ? 2 * names->count : 8);
    uint32_t hash = hash_of(names, name);
    struct name_bucket *bucket = probe(names, name, hash);
    if (!bucket->entry) {
        names->lengths |= (uint64_t)1 << name.length % 64;
        names->entries[names->count++] = (struct name_entry){name, NAME_ABSENT};
        *bucket = (struct name_bucket){hash, (uint32_t)names->count};
    }
    return &names->entries[bucket->entry - 1].value;
}
