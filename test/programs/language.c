/* The same calls as language_cxx.cpp, language_fortran.f90 and language.py. 2 ranks. */
#include <assert.h>
#include <mpi.h>
#include <stddef.h>

int main(void)
{
    int position, index, out[] = {1, 2, 3}, in[8] = {0}, counts[] = {1, 2}, offsets[] = {0, 1};
    MPI_Comm reversed;
    MPI_Request requests[2];
    MPI_File file;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &position);
    position = 1 - position;
    MPI_Comm_split(MPI_COMM_WORLD, 0, position, &reversed);
    MPI_Irecv(in, 8, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, reversed, &requests[0]);
    MPI_Isend(out, 3, MPI_INT, 1 - position, 5, reversed, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    assert(in[2] == 3);
    MPI_Allreduce(MPI_IN_PLACE, in, 2, MPI_INT, MPI_SUM, reversed);
    assert(in[1] == 4);
    MPI_Gatherv(out, position + 1, MPI_INT, in, counts, offsets, MPI_INT, 0, reversed);
    MPI_Recv_init(in, 8, MPI_INT, 1 - position, 6, reversed, &requests[0]);
    MPI_Start(&requests[0]);
    MPI_Send(out, 2, MPI_INT, 1 - position, 6, reversed);
    MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
    assert(in[1] == 2);
    MPI_Request_free(&requests[0]);
    MPI_File_open(reversed, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_write_all(file, out, 3, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_Comm_free(&reversed);
    MPI_Finalize();
    return 0;
}
