/* sudden_end HOW one|all. After five messages and one that is never received, rank 1 ends in the
 * given way while rank 0 waits in Sendrecv, or both end. 2 ranks. */
#include "shared_board.h"

#include <signal.h>
#include <sys/resource.h>

static void end(const char *how)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (strcmp(how, "SIGKILL") == 0)
        raise(SIGKILL);
    if (strcmp(how, "SIGTERM") == 0)
        raise(SIGTERM);
    if (strcmp(how, "SIGSEGV") == 0) {
        signal(SIGSEGV, SIG_DFL); /* MPI's own handler is slow to print a backtrace */
        *(volatile int *)8 = 0;
    }
    if (strcmp(how, "abort") == 0)
        abort();
    if (strcmp(how, "MPI_Abort") == 0)
        MPI_Abort(WORLD, 7);
    if (strcmp(how, "_exit") == 0)
        _exit(7);
    exit(7);
}

int main(int argc, char **argv)
{
    char buffer[ROOM];
    cases_begin(argv);
    struct board_row *board = board_open();
    for (int bytes = 1; bytes <= 5; bytes++)
        if (rank == 0)
            send_bytes(bytes, 1, 5, WORLD);
        else
            receive_bytes(bytes, 0, 5, WORLD);
    if (rank == 1)
        send_bytes(6, 0, 6, WORLD);
    if (strcmp(argv[2], "all") == 0) {
        MPI_Barrier(WORLD);
        for (board[rank].count = 1; !board[1 - rank].count;)
            sched_yield();
    } else if (rank == 0) {
        MPI_Sendrecv(payload(7), 7, MPI_BYTE, 1, 7, buffer, ROOM, MPI_BYTE, 1, 8, WORLD,
                     MPI_STATUS_IGNORE);
    } else {
        receive_bytes(7, 0, 7, WORLD);
    }
    end(argv[1]);
}
