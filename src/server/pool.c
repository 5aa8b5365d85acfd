#include "server/pool.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>

enum { WORKER_NICENESS = 5 };

struct pool {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct job *first, **last;
    size_t places, taken; /* a place is held from pool_reserve until its job has run */
    bool closed;
    size_t thread_count;
    pthread_t threads[];
};

static void *work(void *argument)
{
    struct pool *pool = argument;
    /* On Linux this is the thread's own. Connection threads then get a busy CPU at once, for their small requests. */
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + WORKER_NICENESS);
    pthread_mutex_lock(&pool->lock);
    while (!pool->closed || pool->taken) {
        struct job *job = pool->first;
        if (!job) {
            pthread_cond_wait(&pool->changed, &pool->lock);
            continue;
        }
        pool->first = job->next;
        if (!pool->first)
            pool->last = &pool->first;
        pthread_mutex_unlock(&pool->lock);
        job->run(job);
        pthread_mutex_lock(&pool->lock);
        pool->taken--;
    }
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

struct pool *pool_start(size_t threads, size_t queue_limit)
{
    struct pool *pool = calloc(1, sizeof *pool + threads * sizeof(pthread_t));
    if (!pool)
        return NULL;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->changed, NULL);
    pool->last = &pool->first;
    pool->places = threads + queue_limit;

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    size_t started = 0;
    while (started < threads && pthread_create(&pool->threads[started], &attributes, work, pool) == 0)
        pthread_setname_np(pool->threads[started++], "shaped-worker");
    pthread_attr_destroy(&attributes);
    pool->thread_count = started;
    if (started == threads)
        return pool;
    pool_close(pool);
    pool_free(pool);
    return NULL;
}

bool pool_reserve(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    bool has_place = !pool->closed && pool->taken < pool->places;
    pool->taken += has_place;
    pthread_mutex_unlock(&pool->lock);
    return has_place;
}

void pool_submit(struct pool *pool, struct job *job)
{
    job->next = NULL;
    pthread_mutex_lock(&pool->lock);
    *pool->last = job;
    pool->last = &job->next;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_signal(&pool->changed);
}

size_t pool_waiting(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    size_t waiting = pool->taken > pool->thread_count ? pool->taken - pool->thread_count : 0;
    pthread_mutex_unlock(&pool->lock);
    return waiting;
}

void pool_close(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->closed = true;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], NULL);
}

void pool_free(struct pool *pool)
{
    pthread_cond_destroy(&pool->changed);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}
