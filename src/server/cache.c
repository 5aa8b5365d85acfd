#include "server/cache.h"

#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

void cache_init(struct cache *cache, size_t capacity)
{
    *cache = (struct cache){.capacity = capacity};
    pthread_mutex_init(&cache->lock, NULL);
    TAILQ_INIT(&cache->oldest_first);
}

/* Hashing all of an ONNX file would be a twentieth of its first call, so samples and its end stand for it. Two files
 * that differ only elsewhere take each other's place; they are never confused, since a look-up compares every byte. */
uint64_t cache_hash(const struct upload *body)
{
    enum { SAMPLE = 64, STRIDE = 1024, END = 4096 };
    uint64_t hash = body->size;
    size_t at = 0;
    if (!shaped_is_json(body->bytes, body->size))
        for (; at + STRIDE + END <= body->size; at += STRIDE)
            hash = XXH3_64bits_withSeed(body->bytes + at, SAMPLE, hash);
    return hash ^ XXH3_64bits(body->bytes + at, body->size - at);
}

/* Where the entry with this hash is, or would go. A hash has one entry at most, so a look-up compares one body. */
static struct cache_entry **link_for(struct cache *cache, uint64_t hash)
{
    struct cache_entry **link = &cache->buckets[hash % CACHE_BUCKETS];
    while (*link && (*link)->hash != hash)
        link = &(*link)->next_in_bucket;
    return link;
}

static void end_trial(struct cache_entry *entry)
{
    if (entry->trial)
        *entry->trial = NULL;
    entry->trial = NULL;
}

/* Moves an entry to the list `evicted`, which is freed once the lock is let go. */
static void evict(struct cache *cache, struct cache_entry *entry, struct cache_entry **evicted)
{
    end_trial(entry);
    *link_for(cache, entry->hash) = entry->next_in_bucket;
    TAILQ_REMOVE(&cache->oldest_first, entry, by_age);
    cache->used -= entry->bytes;
    entry->next_in_bucket = *evicted;
    *evicted = entry;
}

static void evict_down_to(struct cache *cache, size_t bytes, struct cache_entry **evicted)
{
    for (struct cache_entry *entry = TAILQ_FIRST(&cache->oldest_first), *next; entry && cache->used > bytes;
         entry = next) {
        next = TAILQ_NEXT(entry, by_age);
        evict(cache, entry, evicted);
    }
}

static void release_all(struct cache_entry *evicted)
{
    while (evicted) {
        struct cache_entry *next = evicted->next_in_bucket;
        cache_release(evicted);
        evicted = next;
    }
}

void cache_destroy(struct cache *cache)
{
    struct cache_entry *evicted = NULL;
    evict_down_to(cache, 0, &evicted);
    release_all(evicted);
    pthread_mutex_destroy(&cache->lock);
}

struct cache_entry *cache_find(struct cache *cache, enum shaped_kind kind, uint64_t hash, const struct upload *body)
{
    pthread_mutex_lock(&cache->lock);
    struct cache_entry *entry = *link_for(cache, hash);
    if (entry) {
        entry->holders++;
        end_trial(entry);
        TAILQ_REMOVE(&cache->oldest_first, entry, by_age);
        TAILQ_INSERT_TAIL(&cache->oldest_first, entry, by_age);
    }
    pthread_mutex_unlock(&cache->lock);
    if (!entry)
        return NULL;
    if (entry->kind != kind || entry->body.size != body->size ||
        memcmp(entry->body.bytes, body->bytes, body->size) != 0) {
        cache_release(entry);
        return NULL;
    }
    cache->hits++;
    return entry;
}

void cache_release(struct cache_entry *entry)
{
    if (--entry->holders)
        return;
    shaped_model_free(entry->model);
    upload_release(&entry->body);
    free(entry);
}

static void start_trial(struct cache *cache, struct cache_entry *entry, struct cache_entry **evicted)
{
    cache->tried[entry->hash % CACHE_BUCKETS] = entry->hash;
    entry->trial = &cache->trials[cache->trial_count++ % CACHE_TRIALS];
    if (*entry->trial)
        evict(cache, *entry->trial, evicted);
    *entry->trial = entry;
}

void cache_offer(struct cache *cache, enum shaped_kind kind, uint64_t hash, struct upload *body,
                 struct shaped_model *model)
{
    size_t bytes = sizeof(struct cache_entry) + body->capacity + shaped_model_memory(model);
    struct cache_entry *entry = bytes <= cache->capacity ? malloc(sizeof *entry) : NULL;
    if (!entry) {
        shaped_model_free(model);
        return;
    }
    *entry = (struct cache_entry){model, upload_move(body), kind, hash, bytes, .holders = 1};

    bool is_json = shaped_is_json(entry->body.bytes, entry->body.size);
    struct cache_entry *evicted = NULL;
    pthread_mutex_lock(&cache->lock);
    struct cache_entry *twin = *link_for(cache, hash);
    if (twin)
        evict(cache, twin, &evicted);
    if (!is_json && cache->tried[hash % CACHE_BUCKETS] != hash)
        start_trial(cache, entry, &evicted);
    evict_down_to(cache, cache->capacity - bytes, &evicted);
    *link_for(cache, hash) = entry;
    TAILQ_INSERT_TAIL(&cache->oldest_first, entry, by_age);
    cache->used += bytes;
    pthread_mutex_unlock(&cache->lock);
    release_all(evicted);
}
