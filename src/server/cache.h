/* Decoded models by their whole body, bounded in bytes. The one used least recently goes first.
 *
 * A body of ONNX decodes so fast that filling the cache with those that never come again would cost more, in fresh
 * pages and cold memory, than the others gain. So a new one is on trial: it makes way for the next few unless it is
 * found, and stays if it is offered a second time. */
#ifndef SHAPED_SERVER_CACHE_H
#define SHAPED_SERVER_CACHE_H

#include <pthread.h>
#include <sys/queue.h>

#include "server/upload.h"
#include "shaped/shaped.h"

enum { CACHE_BUCKETS = 1024, CACHE_TRIALS = 2 };

struct cache_entry {
    struct shaped_model *model;
    struct upload body;
    enum shaped_kind kind;
    uint64_t hash;
    size_t bytes;
    atomic_uint holders;        /* the cache is one, so an evicted entry lasts until its last request ends */
    struct cache_entry **trial; /* its place among those on trial, or NULL */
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
    struct cache_entry *trials[CACHE_TRIALS];
    size_t trial_count;            /* of all so far */
    uint64_t tried[CACHE_BUCKETS]; /* the hash that each bucket last had on trial */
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
