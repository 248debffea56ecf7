/* Calls MPI as fast as it can until it is killed, and counts each call that has returned. The mix
 * keeps the tracer filling blocks, folding polls and meeting new arguments. 2 ranks. */
#include "shared_board.h"

#define COUNTED(call) ((call), board[rank].count++)

int main(int argc, char **argv)
{
    char buffer[ROOM];
    int found;
    MPI_Request requests[2];
    cases_begin(argv);
    struct board_row *board = board_open();
    alarm(100); /* in case the test is gone */
    srand(atoi(argv[1]) + rank);
    for (board[rank].count = 1;;) {
        for (int i = rand() % 300; i > 0; i--)
            COUNTED(send_bytes(1 + rand() % ROOM, MPI_PROC_NULL, rand() % 30000, WORLD));
        for (int i = rand() % 200; i > 0; i--)
            COUNTED(MPI_Iprobe(rank, 6, WORLD, &found, MPI_STATUS_IGNORE));
        COUNTED(requests[0] = post_receive(buffer, MPI_ANY_SOURCE, 5, WORLD));
        COUNTED(MPI_Isend(payload(3), 3, MPI_BYTE, rank, 5, WORLD, &requests[1]));
        COUNTED(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
    }
}
