/* Numbers that the ranks and the test share through the file `board`, without MPI. */
#ifndef TEST_PROGRAMS_SHARED_BOARD_H
#define TEST_PROGRAMS_SHARED_BOARD_H

#include "cases.h"

#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

struct board_row {
    volatile int64_t pid, count;
};

/* A row for each of 2 ranks. */
static inline struct board_row *board_open(void)
{
    size_t size = 2 * sizeof(struct board_row);
    int file = open("board", O_CREAT | O_RDWR, 0666);
    CHECK(ftruncate(file, size) == 0);
    struct board_row *board = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    CHECK(board != MAP_FAILED);
    close(file);
    board[rank].pid = getpid();
    return board;
}

#endif
