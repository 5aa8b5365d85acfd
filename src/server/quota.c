#include "server/quota.h"

bool quota_take_within(struct quota *quota, size_t bytes, size_t ceiling)
{
    size_t used = atomic_load(&quota->used);
    do {
        if (used > ceiling || bytes > ceiling - used)
            return false;
    } while (!atomic_compare_exchange_weak(&quota->used, &used, used + bytes));
    /* A race may leave the lesser of two peaks, which is near enough. */
    if (used + bytes > quota->peak)
        quota->peak = used + bytes;
    return true;
}

bool quota_take(struct quota *quota, size_t bytes)
{
    return quota_take_within(quota, bytes, quota->limit);
}

void quota_give(struct quota *quota, size_t bytes)
{
    atomic_fetch_sub(&quota->used, bytes);
}

size_t quota_take_peak(struct quota *quota)
{
    return atomic_exchange(&quota->peak, quota->used);
}

bool quota_account(void *quota, ptrdiff_t bytes)
{
    if (bytes > 0)
        return quota_take(quota, (size_t)bytes);
    quota_give(quota, (size_t)-bytes);
    return true;
}
