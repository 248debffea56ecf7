/* For programs made of named cases. Each case checks its own results and runs in a region of its
 * name, by which the tests find it in the trace. Names on the command line choose among them. */
#ifndef TEST_PROGRAMS_CASES_H
#define TEST_PROGRAMS_CASES_H

#include <mpi.h>
#include <rankline.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define ROOM 64 /* bytes that a small receive is posted for */

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)
#define CASE(name) case_run(#name, name)
/* Repeats a poll, and lets the other ranks have the CPU in between. */
#define POLL_UNTIL(done, call)                                                                     \
    for (call; !(done); call)                                                                      \
    sched_yield()

static int rank;
static char **chosen_cases;

static inline void check(int holds, const char *condition, const char *file, int line)
{
    if (holds)
        return;
    fprintf(stderr, "%s:%d: rank %d: %s does not hold\n", file, line, rank, condition);
    exit(99);
}

static inline void cases_begin(char **argv)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &rank);
    chosen_cases = argv[1] ? argv + 1 : NULL;
}

static inline void case_run(const char *name, void (*body)(void))
{
    char **chosen = chosen_cases;
    while (chosen && *chosen && strcmp(*chosen, name) != 0)
        chosen++;
    if (chosen && !*chosen)
        return;
    rankline_region_in(name);
    body();
    rankline_region_out();
    MPI_Barrier(WORLD);
}

/* A small message holds its own length in every byte, so the receiver can tell which it got. */
static inline const char *payload(int bytes)
{
    static char payloads[ROOM + 1][ROOM];
    return memset(payloads[bytes], bytes, ROOM);
}

static inline int holds_payload(const char *buffer, int bytes)
{
    return buffer[0] == bytes && buffer[bytes - 1] == bytes;
}

static inline void send_bytes(int bytes, int dest, int tag, MPI_Comm comm)
{
    CHECK(MPI_Send(payload(bytes), bytes, MPI_BYTE, dest, tag, comm) == MPI_SUCCESS);
}

static inline void receive_bytes(int bytes, int source, int tag, MPI_Comm comm)
{
    char buffer[ROOM] = {0};
    CHECK(MPI_Recv(buffer, ROOM, MPI_BYTE, source, tag, comm, MPI_STATUS_IGNORE) == MPI_SUCCESS);
    CHECK(holds_payload(buffer, bytes));
}

static inline MPI_Request post_receive(char *buffer, int source, int tag, MPI_Comm comm)
{
    MPI_Request request;
    MPI_Irecv(memset(buffer, 0, ROOM), ROOM, MPI_BYTE, source, tag, comm, &request);
    return request;
}

static inline void wait_for(MPI_Request *request)
{
    CHECK(MPI_Wait(request, MPI_STATUS_IGNORE) == MPI_SUCCESS);
}

static inline int status_is(const MPI_Status *status, int source, int tag, int bytes)
{
    int count;
    MPI_Get_count(status, MPI_BYTE, &count);
    return status->MPI_SOURCE == source && status->MPI_TAG == tag && count == bytes;
}

#endif
