#ifndef SHAPED_SERVER_CLOCK_H
#define SHAPED_SERVER_CLOCK_H

#include <stdint.h>
#include <time.h>

/* A time or a span, in microseconds. */
typedef int64_t micros;

#define MILLISECOND ((micros)1000)
#define SECOND ((micros)1000000)

static inline micros clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND + now.tv_nsec / 1000;
}

#endif
