/* Uses a session and never calls MPI_Init. Rank 0 sends 3 bytes to rank 1. */
#include "cases.h"

int main(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "example", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    MPI_Comm_rank(comm, &rank);
    if (rank == 0)
        send_bytes(3, 1, 5, comm);
    else
        receive_bytes(3, MPI_ANY_SOURCE, 5, comm);
    MPI_Comm_free(&comm);
    return MPI_Session_finalize(&session);
}
