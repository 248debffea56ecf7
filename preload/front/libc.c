/* The few functions of libc that are interposed: the sleeps, and dlclose(), after which an address
 * may come to mean other code. */
#include "preload/front/front.h"

#include <dlfcn.h>
#include <time.h>
#include <unistd.h>

static struct {
    void *sleep, *usleep, *nanosleep, *clock_nanosleep, *dlclose;
} next;

#define NEXT(function)                                                                             \
    ((__typeof__(&(function)))(next.function ? next.function : dlsym(RTLD_NEXT, #function)))

/* Ahead of time, because a signal handler may be the first to sleep. */
__attribute__((constructor)) static void find_next(void)
{
    next.sleep = NEXT(sleep);
    next.usleep = NEXT(usleep);
    next.nanosleep = NEXT(nanosleep);
    next.clock_nanosleep = NEXT(clock_nanosleep);
    next.dlclose = NEXT(dlclose);
}

static bool sleep_in(void)
{
    return backend_hooks() && backend_hooks()->sleep_in();
}

static void sleep_out(bool owed)
{
    if (owed)
        backend_hooks()->sleep_out();
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved. */

EXPORTED unsigned sleep(unsigned seconds)
{
    bool owed = sleep_in();
    unsigned left = NEXT(sleep)(seconds);
    sleep_out(owed);
    return left;
}

EXPORTED int usleep(useconds_t microseconds)
{
    bool owed = sleep_in();
    int result = NEXT(usleep)(microseconds);
    sleep_out(owed);
    return result;
}

EXPORTED int nanosleep(const struct timespec *wanted, struct timespec *left)
{
    bool owed = sleep_in();
    int result = NEXT(nanosleep)(wanted, left);
    sleep_out(owed);
    return result;
}

EXPORTED int clock_nanosleep(clockid_t clock, int flags, const struct timespec *wanted,
                             struct timespec *left)
{
    bool owed = sleep_in();
    int result = NEXT(clock_nanosleep)(clock, flags, wanted, left);
    sleep_out(owed);
    return result;
}

EXPORTED int dlclose(void *handle)
{
    int result = NEXT(dlclose)(handle);
    if (backend_hooks())
        backend_hooks()->library_closed();
    return result;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
