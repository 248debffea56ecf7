#include "preload/unwind.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <link.h>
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

static int read_unload_count(struct dl_phdr_info *info, size_t size, void *count)
{
    (void)size;
    *(unsigned long long *)count = info->dlpi_subs;
    return 1;
}

bool unwind_notice_unloading(void)
{
    static unsigned long long seen;
    unsigned long long count = 0;
    dl_iterate_phdr(read_unload_count, &count);
    if (__atomic_exchange_n(&seen, count, __ATOMIC_RELAXED) == count)
        return false;
    /* libunwind cannot be made to forget the frame layouts of code that has gone. */
    if (__atomic_load_n(&chosen, __ATOMIC_ACQUIRE))
        __atomic_store_n(&chosen, backtrace, __ATOMIC_RELEASE);
    return true;
}
