/* Decoded models by their whole body, bounded in bytes. The one used least recently goes first. */
#ifndef SHAPED_SERVER_CACHE_H
#define SHAPED_SERVER_CACHE_H

#include <pthread.h>
#include <sys/queue.h>

#include "server/upload.h"
#include "shaped/shaped.h"

enum { CACHE_BUCKETS = 1024 };

struct cache_entry {
    struct shaped_model *model;
    struct upload body;
    enum shaped_kind kind;
    uint64_t hash;
    size_t bytes;
    atomic_uint holders; /* the cache is one, so an evicted entry lasts until its last request ends */
    struct cache_entry *next_in_bucket;
    TAILQ_ENTRY(cache_entry) by_age;
};

struct cache {
    size_t capacity;
    atomic_size_t used;
    atomic_uint_fast64_t hits;
    pthread_mutex_t lock;
    TAILQ_HEAD(, cache_entry) oldest_first;
    struct cache_entry *buckets[CACHE_BUCKETS];
};

void cache_init(struct cache *cache, size_t capacity);
void cache_destroy(struct cache *cache);

uint64_t cache_hash(const struct upload *body);
/* The entry with these very bytes, to be given back with cache_release, or NULL. */
struct cache_entry *cache_find(struct cache *cache, enum shaped_kind kind, uint64_t hash, const struct upload *body);
void cache_release(struct cache_entry *entry);
/* Takes the model. If it is kept, the cache also takes the body that it borrows, without a copy. */
void cache_offer(struct cache *cache, enum shaped_kind kind, uint64_t hash, struct upload *body,
                 struct shaped_model *model);

#endif
