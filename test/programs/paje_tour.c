/* On two ranks, does one of everything that a Paje file can show. */
#define _GNU_SOURCE
#include "pinning.h"

#include <mpi.h>
#include <pthread.h>
#include <rankline.h>
#include <unistd.h>

static int rank;

/* Rank 0 sends `tag` times 10 bytes. */
static void pass(int tag)
{
    char bytes[100] = "";
    if (rank == 0)
        MPI_Send(bytes, 10 * tag, MPI_CHAR, 1, tag, MPI_COMM_WORLD); /* SEND */
    else
        MPI_Recv(bytes, 100, MPI_CHAR, MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void *pass_in_thread(void *unused)
{
    pass(5);
    return unused;
}

static void move_with_a_message_in_flight(const cpu_set_t *allowed)
{
    rankline_region_in("moving");
    if (rank == 0) {
        pass(6);
        pin(allowed, 1);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1)
        pass(6);
    rankline_region_out();
    rankline_migrate();
}

int main(int argc, char **argv)
{
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    pin(&allowed, 0);
    int provided = 0, found = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    rankline_iteration_in();
    rankline_region_in("a \"b\" #c\n13 0 2 1");
    pass(1);
    rankline_region_out();
    rankline_region_in("6");
    usleep(20000);
    rankline_region_out();
    rankline_iteration_out();

    for (int tag = 2; tag <= 3; tag++) {
        MPI_Pcontrol(rank != tag - 2);
        pass(tag);
        MPI_Pcontrol(1);
    }
    rankline_category("halo cells");
    pass(4);
    pthread_t thread;
    pthread_create(&thread, NULL, pass_in_thread, NULL);
    pthread_join(thread, NULL);
    move_with_a_message_in_flight(&allowed);
    for (int i = 0; i < 5000; i++)
        MPI_Iprobe(MPI_ANY_SOURCE, 99, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
