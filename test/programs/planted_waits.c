/* Three ranks, and one fault for each kind of waiting: rank 1 waits, and rank 2 is late. Rank 1
 * prints each fault's name and by how much rank 2 came later, from a clock of their own. The line
 * that waits ends in a comment with that name. */
#include <mpi.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum {
    WAITER = 1,
    CULPRIT = 2,
    DELAY_US = 150000,
    LARGE = 1 << 20,
};

static int rank;
static char buffer[LARGE];
static MPI_Request requests[2];

static void late_sender(void)
{
    if (rank == CULPRIT)
        MPI_Send(buffer, 100, MPI_BYTE, WAITER, 0, MPI_COMM_WORLD);
    if (rank == WAITER)
        MPI_Recv(buffer, LARGE, MPI_BYTE, CULPRIT, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // recv
}

static void late_in_waitall(void)
{
    if (rank != WAITER) {
        MPI_Send(buffer, 100, MPI_BYTE, WAITER, 0, MPI_COMM_WORLD);
        return;
    }
    MPI_Irecv(buffer, 1000, MPI_BYTE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(buffer + 1000, 1000, MPI_BYTE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); // waitall
}

static void late_while_polling(void)
{
    if (rank == CULPRIT)
        MPI_Send(buffer, 100, MPI_BYTE, WAITER, 0, MPI_COMM_WORLD);
    if (rank != WAITER)
        return;
    MPI_Irecv(buffer, 1000, MPI_BYTE, CULPRIT, 0, MPI_COMM_WORLD, requests);
    for (int done = 0; !done;)
        MPI_Test(requests, &done, MPI_STATUS_IGNORE); // test
}

static void late_while_dozing(void)
{
    if (rank == CULPRIT)
        MPI_Send(buffer, 100, MPI_BYTE, WAITER, 0, MPI_COMM_WORLD);
    if (rank != WAITER)
        return;
    for (int found = 0; !found; usleep(1000))
        MPI_Iprobe(CULPRIT, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE); // iprobe
    MPI_Recv(buffer, 100, MPI_BYTE, CULPRIT, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void late_for_matched_probe(void)
{
    if (rank == CULPRIT)
        MPI_Send(buffer, 100, MPI_BYTE, WAITER, 0, MPI_COMM_WORLD);
    if (rank != WAITER)
        return;
    MPI_Message message;
    MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE); // mprobe
    MPI_Mrecv(buffer, 100, MPI_BYTE, &message, MPI_STATUS_IGNORE);
}

static void late_receiver(void)
{
    if (rank == WAITER)
        MPI_Send(buffer, LARGE, MPI_BYTE, CULPRIT, 0, MPI_COMM_WORLD); // send
    if (rank == CULPRIT)
        MPI_Recv(buffer, LARGE, MPI_BYTE, WAITER, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void late_for_persistent_send(void)
{
    if (rank == CULPRIT)
        MPI_Recv(buffer, 100, MPI_BYTE, WAITER, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank != WAITER)
        return;
    MPI_Ssend_init(buffer, 100, MPI_BYTE, CULPRIT, 0, MPI_COMM_WORLD, requests);
    MPI_Start(requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE); // persistent
    MPI_Request_free(requests);
}

/* Ranks 1 and 2, in the other order, so that a rank in it is not a world rank. */
static MPI_Comm pair;

static void late_for_barrier(void)
{
    MPI_Barrier(MPI_COMM_WORLD); // barrier
}

static void late_for_all_to_all(void)
{
    if (pair != MPI_COMM_NULL)
        MPI_Alltoall(buffer, 8, MPI_BYTE, buffer + 100, 8, MPI_BYTE, pair); // alltoall
}

static void late_for_nonblocking_collective(void)
{
    if (pair == MPI_COMM_NULL)
        return;
    MPI_Iallreduce(MPI_IN_PLACE, buffer, 8, MPI_BYTE, MPI_BOR, pair, requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE); // iallreduce
}

static void late_root(void)
{
    if (pair != MPI_COMM_NULL)
        MPI_Bcast(buffer, 8, MPI_BYTE, 0, pair); // bcast
}

static void early_root(void)
{
    if (pair != MPI_COMM_NULL)
        MPI_Reduce(buffer, buffer + 100, 8, MPI_BYTE, MPI_BOR, 1, pair); // reduce
}

static MPI_Comm line;

static void late_neighbour(void)
{
    MPI_Neighbor_allgather(buffer, 8, MPI_BYTE, buffer + 100, 8, MPI_BYTE, line); // neighbour
}

static void plant(const char *name, void (*fault)(void))
{
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == CULPRIT)
        usleep(DELAY_US);
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    fault();
    /* Spares the tests a rank that spins. */
    if (rank == 0 && fault != late_for_barrier)
        usleep(DELAY_US * 9 / 10);
    double start = (double)now.tv_sec + (double)now.tv_nsec / 1e9;
    double starts[3];
    MPI_Allgather(&start, 1, MPI_DOUBLE, starts, 1, MPI_DOUBLE, MPI_COMM_WORLD);
    if (rank == WAITER)
        printf("%s %.6f\n", name, starts[CULPRIT] - starts[WAITER]);
}

static void write_and_read(void)
{
    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, "planted.dat",
                  MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, (MPI_Offset)rank * 1000, buffer, 1000, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_iread_at(file, (MPI_Offset)rank * 1000, buffer, 10, MPI_BYTE, requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank ? 0 : MPI_UNDEFINED, -rank, &pair);
    MPI_Cart_create(MPI_COMM_WORLD, 1, (int[]){3}, (int[]){0}, 0, &line);
    plant("recv", late_sender);
    plant("waitall", late_in_waitall);
    plant("test", late_while_polling);
    plant("iprobe", late_while_dozing);
    plant("mprobe", late_for_matched_probe);
    plant("send", late_receiver);
    plant("persistent", late_for_persistent_send);
    plant("barrier", late_for_barrier);
    plant("alltoall", late_for_all_to_all);
    plant("iallreduce", late_for_nonblocking_collective);
    plant("bcast", late_root);
    plant("reduce", early_root);
    plant("neighbour", late_neighbour);
    write_and_read();
    MPI_Finalize();
    return 0;
}
