/* `completion CALL` on two ranks: rank 0 completes a receive and a send with that one of the eight
 * Wait and Test calls. Rank 1 holds back until told, so each Test call first finds nothing, and the
 * requests complete in one order. */
#include <assert.h>
#include <mpi.h>
#include <string.h>

static const char *call;

/* Returns whether it completed something. */
static int complete(int count, MPI_Request *requests)
{
    int flag = 1, index, indices[2], done = 1;
    if (!strcmp(call, "Wait"))
        MPI_Wait(&requests[count - 1], MPI_STATUS_IGNORE);
    else if (!strcmp(call, "Waitall"))
        MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    else if (!strcmp(call, "Waitany"))
        MPI_Waitany(count, requests, &index, MPI_STATUS_IGNORE);
    else if (!strcmp(call, "Waitsome"))
        MPI_Waitsome(count, requests, &done, indices, MPI_STATUSES_IGNORE);
    else if (!strcmp(call, "Test"))
        MPI_Test(&requests[count - 1], &flag, MPI_STATUS_IGNORE);
    else if (!strcmp(call, "Testall"))
        MPI_Testall(count, requests, &flag, MPI_STATUSES_IGNORE);
    else if (!strcmp(call, "Testany"))
        MPI_Testany(count, requests, &index, &flag, MPI_STATUS_IGNORE);
    else if (!strcmp(call, "Testsome"))
        MPI_Testsome(count, requests, &done, indices, MPI_STATUSES_IGNORE);
    else
        MPI_Abort(MPI_COMM_WORLD, 2);
    return flag && done;
}

static void ask_and_complete(void)
{
    int question[2] = {1, 2}, answer[8] = {0};
    MPI_Request requests[2];
    MPI_Irecv(answer, 8, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &requests[1]);
    requests[0] = MPI_REQUEST_NULL;
    if (call[0] == 'T') {
        int early = complete(2, requests);
        assert(!early);
    }
    MPI_Isend(question, 2, MPI_INT, 1, 5, MPI_COMM_WORLD, &requests[0]);
    if (!strstr(call, "all")) {
        while (!complete(1, requests))
            continue;
    }
    while (!complete(2, requests))
        continue;
    assert(requests[0] == MPI_REQUEST_NULL && requests[1] == MPI_REQUEST_NULL && answer[2] == 3);
}

int main(int argc, char **argv)
{
    int rank, numbers[3];
    MPI_Init(&argc, &argv);
    call = argv[argc - 1];
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        ask_and_complete();
    } else {
        MPI_Recv(numbers, 2, MPI_INT, 0, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        numbers[2] = numbers[0] + numbers[1];
        MPI_Send(numbers, 3, MPI_INT, 0, 6, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
