#include "preload/unwind.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <stddef.h>

static unwinder *chosen;

/* libunwind is opened with local scope: linked in the ordinary way, its _Unwind_* would stand in
 * for libgcc's and break the program's exceptions. libc's unwinder is right but far slower. */
static unwinder *choose(void)
{
    int saved_errno = errno;
    void *library = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
    unwinder *fast = library ? dlsym(library, "unw_backtrace") : NULL;
    if (!fast)
        dlerror();
    unwinder *none = NULL;
    __atomic_compare_exchange_n(&chosen, &none, fast ? fast : backtrace, 0, __ATOMIC_ACQ_REL,
                                __ATOMIC_ACQUIRE);
    errno = saved_errno;
    return __atomic_load_n(&chosen, __ATOMIC_ACQUIRE);
}

unwinder *unwind_function(void)
{
    unwinder *function = __atomic_load_n(&chosen, __ATOMIC_ACQUIRE);
    return function ? function : choose();
}

void unwind_distrust_cache(void)
{
    if (__atomic_load_n(&chosen, __ATOMIC_ACQUIRE))
        __atomic_store_n(&chosen, backtrace, __ATOMIC_RELEASE);
}
