/* One Waitall completes 100,000 receives. 1 rank. */
#include "cases.h"

enum {
    COUNT = 100000
};

int main(int argc, char **argv)
{
    static int values[COUNT];
    static MPI_Request requests[COUNT];
    cases_begin(argv);
    for (int i = 0; i < COUNT; i++) {
        MPI_Irecv(&values[i], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[i]);
        MPI_Send(&i, 1, MPI_INT, 0, i % 7, WORLD);
    }
    MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < COUNT; i++)
        CHECK(values[i] == i);
    return MPI_Finalize();
}
