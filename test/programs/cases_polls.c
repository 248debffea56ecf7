/* Runs of fruitless polls, and gaps between calls. 1 rank. */
#define _GNU_SOURCE
#include "cases.h"
#include "pinning.h"

enum {
    POLLS = 1000
};

static char buffer[ROOM];
static cpu_set_t allowed;

static void compute(double seconds)
{
    for (double end = MPI_Wtime() + seconds; MPI_Wtime() < end;)
        continue;
}

static void probe_in_vain(int times)
{
    for (int i = 0, found; i < times; i++) {
        MPI_Iprobe(0, 5, WORLD, &found, MPI_STATUS_IGNORE);
        CHECK(!found);
    }
}

static void one_function(void)
{
    probe_in_vain(POLLS);
}

static void alternating_functions(void)
{
    MPI_Request request = post_receive(buffer, 0, 6, WORLD);
    int done, index;
    for (int i = 0; i < POLLS; i++) {
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        MPI_Testany(1, &request, &index, &done, MPI_STATUS_IGNORE);
        MPI_Testall(1, &request, &done, MPI_STATUSES_IGNORE);
        MPI_Testsome(1, &request, &done, &index, MPI_STATUSES_IGNORE);
        CHECK(!done);
    }
    send_bytes(3, 0, 6, WORLD);
    wait_for(&request);
}

static void two_runs(void)
{
    probe_in_vain(POLLS);
    MPI_Barrier(WORLD);
    probe_in_vain(POLLS);
}

static void long_gap(void)
{
    probe_in_vain(POLLS);
    compute(0.02);
    probe_in_vain(POLLS);
}

static void move(void)
{
    probe_in_vain(POLLS);
    pin(&allowed, 1);
    probe_in_vain(POLLS);
}

int main(int argc, char **argv)
{
    sched_getaffinity(0, sizeof allowed, &allowed);
    pin(&allowed, 0);
    cases_begin(argv);
    CASE(one_function);
    CASE(alternating_functions);
    CASE(two_runs);
    CASE(long_gap);
    CASE(move);
    return MPI_Finalize();
}
