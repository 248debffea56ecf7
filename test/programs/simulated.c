/* A little of everything, for SMPI and for a real MPI alike. Rank 0 is late for its first send. */
#include <mpi.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int rank, size, done = 0;
    double out[100] = {0}, in[100];
    MPI_Request requests[2];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int left = (rank + size - 1) % size, right = (rank + 1) % size;

    if (rank == 0) {
        usleep(200000);
        MPI_Send(out, 100, MPI_DOUBLE, 1, 7, MPI_COMM_WORLD);
    } else if (rank == 1) {
        MPI_Recv(in, 100, MPI_DOUBLE, 0, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }

    MPI_Irecv(in, 10, MPI_DOUBLE, left, 3, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(out, 10, MPI_DOUBLE, right, 3, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Sendrecv(out, 5, MPI_DOUBLE, right, 4, in, 5, MPI_DOUBLE, left, 4, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);

    /* SMPI draws no end for a message that a Test completes. */
    if (argc > 1) {
        MPI_Irecv(in, 1, MPI_DOUBLE, left, 5, MPI_COMM_WORLD, &requests[0]);
        MPI_Send(out, 1, MPI_DOUBLE, right, 5, MPI_COMM_WORLD);
        while (!done)
            MPI_Test(&requests[0], &done, MPI_STATUS_IGNORE);
    }
    MPI_Allreduce(out, in, 4, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return MPI_Finalize();
}
