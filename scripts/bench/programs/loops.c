/* Loops of MPI calls that do next to nothing, so that a tracer's cost is most of their time.
 *
 *   loops NAME BATCHES ROUNDS
 *
 * Prints the nanoseconds a call in the median batch and in the quickest, the calls of all ranks,
 * and rank 0's peak memory. A batch is long enough to take in several of a tracer's flushes. */
#include "cheapest_clock.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    HALO_SIDES = 4,
    HALO_DOUBLES = 16,
    MANY_REQUESTS = 1000,
    MAX_BATCHES = 1000,
    STACK_FRAMES = 8,
    NEVER_SENT = 99,
};

static int rank;
static int size;
static MPI_Request pending[MANY_REQUESTS];
static int pending_count;
static volatile uint64_t sink;

static void two_clock_reads(long rounds)
{
    for (long round = 0; round < rounds; round++) {
        uint64_t first = cheapest_clock();
        sink = cheapest_clock() - first;
    }
}

static void send_to_nobody(long rounds)
{
    for (long round = 0; round < rounds; round++)
        MPI_Send(&rank, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
}

static __attribute__((noinline)) void send_from_depth(long rounds, int depth)
{
    if (depth)
        send_from_depth(rounds, depth - 1);
    else
        send_to_nobody(rounds);
    sink++;
}

static void send_from_deep_stack(long rounds)
{
    send_from_depth(rounds, STACK_FRAMES);
}

static void keep_pending(int count)
{
    static int inbox[MANY_REQUESTS];
    for (; pending_count < count; pending_count++)
        MPI_Irecv(&inbox[pending_count], 1, MPI_INT, 0, NEVER_SENT, MPI_COMM_WORLD,
                  &pending[pending_count]);
}

static void poll_in_vain(long rounds)
{
    keep_pending(1);
    int done = 0;
    for (long round = 0; round < rounds; round++)
        MPI_Test(pending, &done, MPI_STATUS_IGNORE);
}

static void poll_for_milliseconds(long milliseconds)
{
    for (double end = now() + (double)milliseconds * 1e6; now() < end;)
        poll_in_vain(10000);
}

static void poll_many(long rounds)
{
    keep_pending(MANY_REQUESTS);
    int done = 0;
    int index = 0;
    for (long round = 0; round < rounds; round++)
        MPI_Testany(MANY_REQUESTS, pending, &index, &done, MPI_STATUS_IGNORE);
}

/* Time that a loop spends getting ready, which is not counted. */
static double preparing;

static void wait_for_many(long rounds)
{
    static int inbox[MANY_REQUESTS];
    MPI_Request requests[MANY_REQUESTS];
    for (long round = 0; round < rounds; round++) {
        double start = now();
        for (int at = 0; at < MANY_REQUESTS; at += 2) {
            MPI_Irecv(&inbox[at], 1, MPI_INT, rank, at, MPI_COMM_WORLD, &requests[at]);
            MPI_Isend(&rank, 1, MPI_INT, rank, at, MPI_COMM_WORLD, &requests[at + 1]);
        }
        preparing += now() - start;
        MPI_Waitall(MANY_REQUESTS, requests, MPI_STATUSES_IGNORE);
    }
}

static void ping_pong(long rounds)
{
    double ball = 0;
    for (long round = 0; round < rounds; round++) {
        if (rank == 0)
            MPI_Send(&ball, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
        MPI_Recv(&ball, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (rank == 1)
            MPI_Send(&ball, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
    }
}

static void exchange_halo(long rounds)
{
    static double cells[2 * HALO_SIDES][HALO_DOUBLES];
    MPI_Request requests[2 * HALO_SIDES];
    for (long round = 0; round < rounds; round++) {
        for (int side = 0; side < HALO_SIDES; side++)
            MPI_Irecv(cells[side], HALO_DOUBLES, MPI_DOUBLE, 1 - rank, side, MPI_COMM_WORLD,
                      &requests[side]);
        for (int side = 0; side < HALO_SIDES; side++)
            MPI_Isend(cells[HALO_SIDES + side], HALO_DOUBLES, MPI_DOUBLE, 1 - rank, side,
                      MPI_COMM_WORLD, &requests[HALO_SIDES + side]);
        MPI_Waitall(2 * HALO_SIDES, requests, MPI_STATUSES_IGNORE);
    }
}

static void reduce_all(long rounds)
{
    double sum = 0;
    for (long round = 0; round < rounds; round++)
        MPI_Allreduce(&(double){1}, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

/* Tags that never repeat make the blocks as slow to compress as a program can. */
static void time_each_call(long rounds)
{
    double longest = 0;
    double before = now();
    for (long round = 0; round < rounds; round++) {
        sink = sink * 6364136223846793005U + 1;
        MPI_Send(&rank, 1, MPI_INT, MPI_PROC_NULL, (int)(sink >> 49), MPI_COMM_WORLD);
        double after = now();
        longest = after - before > longest ? after - before : longest;
        before = after;
    }
    printf("longest_ns=%.0f\n", longest);
}

static const struct loop {
    const char *name;
    void (*run)(long rounds);
    int calls_a_round;
} loops[] = {
    {"floor", two_clock_reads, 1},
    {"send", send_to_nobody, 1},
    {"deep", send_from_deep_stack, 1},
    {"poll", poll_in_vain, 1},
    {"poll-for", poll_for_milliseconds, 1},
    {"testany", poll_many, 1},
    {"waitall", wait_for_many, 1},
    {"ping-pong", ping_pong, 2},
    {"halo", exchange_halo, 2 * HALO_SIDES + 1},
    {"allreduce", reduce_all, 1},
    {"pause", time_each_call, 1},
};

static int compare_times(const void *left, const void *right)
{
    double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

static long peak_kilobytes(void)
{
    long kilobytes = 0;
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "VmHWM:", strlen("VmHWM:")) == 0)
            kilobytes = strtol(line + strlen("VmHWM:"), NULL, 10);
    if (status)
        fclose(status);
    return kilobytes;
}

static void measure(const struct loop *loop, long batches, long rounds)
{
    double times[MAX_BATCHES];
    for (long batch = 0; batch < batches; batch++) {
        preparing = 0;
        double start = now();
        loop->run(rounds);
        times[batch] = now() - start - preparing;
    }
    qsort(times, (size_t)batches, sizeof *times, compare_times);
    long calls = rounds * loop->calls_a_round;
    if (rank == 0)
        printf("call_ns=%.2f\nquickest_ns=%.2f\ncalls=%ld\npeak_kb=%ld\n",
               times[batches / 2] / (double)calls, times[0] / (double)calls, calls * batches * size,
               peak_kilobytes());
}

int main(int argc, char **argv)
{
    long batches = argc == 4 ? strtol(argv[2], NULL, 10) : 0;
    const struct loop *loop = NULL;
    for (size_t at = 0; batches && at < sizeof loops / sizeof *loops; at++)
        if (strcmp(loops[at].name, argv[1]) == 0)
            loop = &loops[at];
    if (!loop || batches < 1 || batches > MAX_BATCHES) {
        fputs("usage: loops NAME BATCHES ROUNDS\n", stderr);
        return 2;
    }

    double start = now();
    MPI_Init(&argc, &argv);
    double starting = now() - start;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    measure(loop, batches, strtol(argv[3], NULL, 10));
    for (int at = 0; at < pending_count; at++) {
        MPI_Cancel(&pending[at]);
        MPI_Wait(&pending[at], MPI_STATUS_IGNORE);
    }
    start = now();
    MPI_Finalize();
    if (rank == 0)
        printf("ends_ns=%.0f\n", starting + now() - start);
    return 0;
}
