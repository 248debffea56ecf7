/* For programs whose trace must not depend on where the kernel runs them. Needs _GNU_SOURCE. */
#ifndef TEST_PROGRAMS_PINNING_H
#define TEST_PROGRAMS_PINNING_H

#include <sched.h>
#include <stdlib.h>

/* Moves the thread to one of the allowed CPUs, and keeps it there. */
static inline void pin(const cpu_set_t *allowed, int skipped)
{
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, allowed) || skipped-- > 0)
            continue;
        cpu_set_t one;
        CPU_ZERO(&one);
        CPU_SET(cpu, &one);
        if (sched_setaffinity(0, sizeof one, &one) == 0)
            return;
    }
    abort();
}

#endif
