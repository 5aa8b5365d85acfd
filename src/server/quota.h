/* A number of bytes that all requests draw on. */
#ifndef SHAPED_SERVER_QUOTA_H
#define SHAPED_SERVER_QUOTA_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

struct quota {
    atomic_size_t used, peak;
    size_t limit;
};

/* Takes `bytes` unless that would bring the total past `ceiling`. */
bool quota_take_within(struct quota *quota, size_t bytes, size_t ceiling);
bool quota_take(struct quota *quota, size_t bytes);
void quota_give(struct quota *quota, size_t bytes);
/* The most that was in use since the last call. */
size_t quota_take_peak(struct quota *quota);

/* A shaped_budget's `account`, whose context is a quota. */
bool quota_account(void *quota, ptrdiff_t bytes);

#endif
