/* Two ranks with the same load, in marked iterations of which the fifth is longer. With an
 * argument, they also leave a message and a request behind, and rank 0 then dies. */
#include <mpi.h>
#include <rankline.h>
#include <signal.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 1; argc == 1 && step <= 8; step++) {
        rankline_iteration_in();
        rankline_category(step % 2 ? "odd" : "even");
        rankline_region_in("solve \"\033[2J\"");
        usleep(step == 5 ? 500000 : 250000);
        rankline_region_out();
        rankline_iteration_out();
    }
    MPI_Request request;
    int unwanted = 0;
    if (argc > 1 && rank == 1) {
        MPI_Send(&rank, 1, MPI_INT, 0, 7, MPI_COMM_WORLD);
        MPI_Irecv(&unwanted, 1, MPI_INT, 0, 8, MPI_COMM_WORLD, &request);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (argc > 1) {
        if (rank == 0) {
            usleep(300000);
            raise(SIGKILL);
        }
        MPI_Recv(&unwanted, 1, MPI_INT, 0, 9, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Finalize();
    return 0;
}
