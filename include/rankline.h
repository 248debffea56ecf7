/* Optional annotations for programs traced by Rankline. They need no link flag, and do nothing
 * when the program runs without the tracer. Call them between MPI_Init and MPI_Finalize.
 *
 *   rankline_iteration_in(), rankline_iteration_out()   an `iteration` state around other states
 *   rankline_region_in(name), rankline_region_out()     the same under a name of your own
 *   rankline_category(name)   labels the thread's later computing and messages; NULL ends it
 *   rankline_migrate()        a `migrate` state on MIGRATE_STATE
 *
 *   RANKLINE_SAMPLE_LOCAL(iters, threshold) { block }
 *   RANKLINE_SAMPLE_GLOBAL(iters, threshold) { block }
 *
 * A sampled block runs and is timed until it has had `iters` visits, or until the relative standard
 * error of its mean is at most `threshold`; 0 turns either test off. From then on it is SKIPPED,
 * which changes the program's results, and the mean is charged as computing. GLOBAL pools the
 * ranks of a host. `break` and `continue` in the block leave the block, not a loop around it. */
#ifndef RANKLINE_H
#define RANKLINE_H

#include <stddef.h>
#include <stdint.h>

/* One visit to a sampled block. Compiled programs depend on this layout. */
struct rankline_visit {
    const char *file;
    int line;
    int global;
    long iters;
    double threshold;
    int runs;
    void *site;
    uint64_t start;
};

#ifndef RANKLINE_IMPLEMENTATION

#ifdef __cplusplus
extern "C" {
#endif

/* A weak reference to the tracer would be settled at link time in a program that is not a PIE, so
 * it is looked up at run time. dlsym() is in libc from glibc 2.34, and in every MPI before that. */
static void *rankline_dlsym_(void *, const char *) __attribute__((weakref("dlsym")));
static char *rankline_dlerror_(void) __attribute__((weakref("dlerror")));

typedef void (*rankline_function_)(void);

static __inline__ rankline_function_ rankline_find_(void **cache, const char *name)
{
    union {
        void *address;
        rankline_function_ function;
    } found;
    found.address = __atomic_load_n(cache, __ATOMIC_RELAXED);
    if (!found.address) {
        found.address = rankline_dlsym_ ? rankline_dlsym_(NULL, name) : NULL;
        if (!found.address && rankline_dlerror_)
            rankline_dlerror_();
        /* The cache's own address stands for "not there". */
        __atomic_store_n(cache, found.address ? found.address : (void *)cache, __ATOMIC_RELAXED);
    }
    if (found.address == (void *)cache)
        found.address = NULL;
    return found.function;
}

#define RANKLINE_FORWARD_(name, parameters, arguments)                                             \
    static __inline__ void name parameters                                                         \
    {                                                                                              \
        static void *cache;                                                                        \
        rankline_function_ function = rankline_find_(&cache, #name);                               \
        if (function)                                                                              \
            ((void(*) parameters)function) arguments; /* NOLINT(bugprone-macro-parentheses) */     \
    }

/* clang-format off */
RANKLINE_FORWARD_(rankline_iteration_in, (void), ())
RANKLINE_FORWARD_(rankline_iteration_out, (void), ())
RANKLINE_FORWARD_(rankline_region_in, (const char *name), (name))
RANKLINE_FORWARD_(rankline_region_out, (void), ())
RANKLINE_FORWARD_(rankline_category, (const char *name), (name))
RANKLINE_FORWARD_(rankline_migrate, (void), ())
RANKLINE_FORWARD_(rankline_visit_in, (struct rankline_visit *visit), (visit))
RANKLINE_FORWARD_(rankline_visit_out, (struct rankline_visit *visit), (visit))
/* clang-format on */

static __inline__ struct rankline_visit rankline_visit_(const char *file, int line, int global,
                                                        long iters, double threshold)
{
    struct rankline_visit visit = {NULL, 0, 0, 0, 0, 1, NULL, 0};
    visit.file = file;
    visit.line = line;
    visit.global = global;
    visit.iters = iters;
    visit.threshold = threshold;
    rankline_visit_in(&visit);
    return visit;
}

#ifdef __cplusplus
}
#endif

#define RANKLINE_JOIN_(first, second) first##second
#define RANKLINE_VISIT_(line) RANKLINE_JOIN_(rankline_visit_at_, line)
#define RANKLINE_SAMPLE_(visit, global, iters, threshold)                                          \
    for (struct rankline_visit visit =                                                             \
             rankline_visit_(__FILE__, __LINE__, (global), (iters), (threshold));                  \
         (visit).runs; rankline_visit_out(&(visit)), (visit).runs = 0)

#define RANKLINE_SAMPLE_LOCAL(iters, threshold)                                                    \
    RANKLINE_SAMPLE_(RANKLINE_VISIT_(__LINE__), 0, iters, threshold)
#define RANKLINE_SAMPLE_GLOBAL(iters, threshold)                                                   \
    RANKLINE_SAMPLE_(RANKLINE_VISIT_(__LINE__), 1, iters, threshold)

#endif
#endif
