/* Two ranks connect to each other through a port, then spawn two more and talk to them. */
#include "cases.h"

static void connect_through_port(void)
{
    char port[MPI_MAX_PORT_NAME] = "";
    MPI_Comm link;
    if (rank == 0)
        MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Bcast(port, sizeof port, MPI_CHAR, 0, WORLD);
    if (rank == 0) {
        MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &link);
        receive_bytes(1, MPI_ANY_SOURCE, 1, link);
        MPI_Close_port(port);
    } else {
        MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &link);
        send_bytes(1, 0, 1, link);
    }
    MPI_Comm_disconnect(&link);
}

static void be_parent(char *program)
{
    MPI_Comm children;
    connect_through_port();
    MPI_Comm_spawn(program, MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, WORLD, &children,
                   MPI_ERRCODES_IGNORE);
    if (rank == 1)
        send_bytes(2, 0, 2, children);
    else
        receive_bytes(4, MPI_ANY_SOURCE, 4, children);
    MPI_Comm_disconnect(&children);
}

static void be_child(MPI_Comm parents)
{
    if (rank == 0) {
        receive_bytes(2, MPI_ANY_SOURCE, 2, parents);
        send_bytes(3, 1, 3, WORLD);
    } else {
        receive_bytes(3, 0, 3, WORLD);
        send_bytes(4, 0, 4, parents);
    }
    MPI_Comm_disconnect(&parents);
}

int main(int argc, char **argv)
{
    MPI_Comm parents;
    cases_begin(argv);
    MPI_Comm_get_parent(&parents);
    if (parents == MPI_COMM_NULL)
        be_parent(argv[0]);
    else
        be_child(parents);
    return MPI_Finalize();
}
