#ifndef CHEAPEST_CLOCK_H
#define CHEAPEST_CLOCK_H

#include <stdint.h>
#include <time.h>

static inline double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static inline uint64_t cheapest_clock(void)
{
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    return (uint64_t)now();
#endif
}

#endif
