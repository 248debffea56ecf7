/* Every rank exchanges messages with every other, a different number with each, and checks them.
 *
 *     all_pairs ROUNDS [WALL_ERROR_SECONDS | kill]
 *
 * Each rank prints the true time before and after a send to MPI_PROC_NULL, its only MPI_Ssend.
 * Built with -rdynamic, it shows the tracer a wall clock that is wrong by the given amount. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static long wall_error;

int clock_gettime(clockid_t clock, struct timespec *time)
{
    static int (*real)(clockid_t, struct timespec *);
    if (!real)
        real = dlsym(RTLD_NEXT, "clock_gettime");
    int result = real(clock, time);
    if (clock == CLOCK_REALTIME)
        time->tv_sec += wall_error;
    return result;
}

static long long true_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (now.tv_sec - wall_error) * 1000000000LL + now.tv_nsec;
}

static void exchange(int rank, int size, int shift)
{
    int to = (rank + shift) % size;
    int from = (rank + size - shift) % size;
    int received = -1;
    MPI_Request request;
    MPI_Irecv(&received, 1, MPI_INT, from, shift, MPI_COMM_WORLD, &request);
    MPI_Send(&rank, 1, MPI_INT, to, shift, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (received != from)
        MPI_Abort(MPI_COMM_WORLD, 3);
}

int main(int argc, char **argv)
{
    int rank, size, total, one = 1;
    wall_error = argc > 2 ? atol(argv[2]) : 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int round = 0; round < atoi(argv[1]); round++) {
        for (int shift = 1; shift < size; shift++)
            if (round % shift == 0)
                exchange(rank, size, shift);
        MPI_Allreduce(&one, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        if (total != size)
            MPI_Abort(MPI_COMM_WORLD, 3);
    }
    long long before = true_time();
    MPI_Ssend(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    long long after = true_time();
    printf("%d %lld %lld\n", rank, before, after);
    fflush(stdout);
    MPI_Barrier(MPI_COMM_WORLD);
    if (argc > 2 && strcmp(argv[2], "kill") == 0)
        raise(SIGKILL);
    MPI_Finalize();
    return 0;
}
