/* Preloaded into MPICH jobs. MPICH waits by spinning, so with more ranks than free cores each
 * message would cost a whole time slice; this gives the core away when nothing has arrived. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sched.h>

unsigned ucp_worker_progress(void *worker)
{
    static __thread unsigned (*progress)(void *), idle;
    if (!progress)
        progress = dlsym(RTLD_NEXT, "ucp_worker_progress");
    unsigned events = progress(worker);
    if (events == 0 && ++idle % 64 == 0)
        sched_yield();
    return events;
}
