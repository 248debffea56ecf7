/* Calls MPI from its own code, then from each library named, which is closed before the next is
 * opened. Prints where each library lay. The tests find the lines by their comments. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

/* Counting after each call keeps it from being a tail call, which leaves no frame. */
static volatile int calls;

static inline void inlined(void)
{
    MPI_Barrier(MPI_COMM_WORLD); /* site: inlined */
    calls++;
}

__attribute__((noinline)) void solve(void)
{
    inlined(); /* site: solve */
    calls++;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv); /* site: init */
    solve();                /* site: main */
    for (int at = 1; at < argc; at++) {
        Dl_info place;
        void *library = dlopen(argv[at], RTLD_NOW);
        void (*plugin)(void) = library ? dlsym(library, "plugin") : NULL;
        if (!plugin || !dladdr(plugin, &place))
            return 1;
        plugin(); /* site: plugin */
        printf("%p\n", place.dli_fbase);
        dlclose(library);
    }
    MPI_Finalize();
    return 0;
}
