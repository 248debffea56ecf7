/* Ten messages from rank 0 to rank 1, and then the ending that the argument names. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void exchange(int rank)
{
    char bytes[100] = "";
    for (int tag = 0; tag < 10; tag++) {
        if (rank == 0)
            MPI_Send(bytes, sizeof bytes, MPI_BYTE, 1, tag, MPI_COMM_WORLD);
        else if (rank == 1)
            MPI_Recv(bytes, sizeof bytes, MPI_BYTE, 0, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        usleep(1000);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    const char *ending = argc > 1 ? argv[1] : "";
    if (!strcmp(ending, "early"))
        return 0;
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    exchange(rank);
    if (rank == 0) {
        puts("exchanged");
        fflush(stdout);
    }
    if (!strcmp(ending, "crash") && rank == 1)
        raise(SIGKILL);
    if (!strcmp(ending, "crash") || !strcmp(ending, "hang"))
        MPI_Recv(NULL, 0, MPI_BYTE, 1 - rank, 99, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return atoi(ending);
}
