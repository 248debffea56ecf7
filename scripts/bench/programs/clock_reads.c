/* A preload library that reads the clock before and after each call of the benchmarks, and keeps
 * nothing. No tracer that times its calls can add less. */
#include "cheapest_clock.h"

#include <mpi.h>

static volatile uint64_t entered, left;

#define TIMED(name, parameters, arguments)                                                         \
    int MPI_##name parameters                                                                      \
    {                                                                                              \
        entered = cheapest_clock();                                                                \
        int result = PMPI_##name arguments;                                                        \
        left = cheapest_clock();                                                                   \
        return result;                                                                             \
    }

#define MESSAGE int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm

TIMED(Send, (const void *data, MESSAGE), (data, count, type, peer, tag, comm))
TIMED(Recv, (void *data, MESSAGE, MPI_Status *status), (data, count, type, peer, tag, comm, status))
TIMED(Isend, (const void *data, MESSAGE, MPI_Request *request),
      (data, count, type, peer, tag, comm, request))
TIMED(Irecv, (void *data, MESSAGE, MPI_Request *request),
      (data, count, type, peer, tag, comm, request))
TIMED(Test, (MPI_Request * request, int *flag, MPI_Status *status), (request, flag, status))
TIMED(Testany, (int count, MPI_Request requests[], int *index, int *flag, MPI_Status *status),
      (count, requests, index, flag, status))
TIMED(Waitall, (int count, MPI_Request requests[], MPI_Status *statuses),
      (count, requests, statuses))
TIMED(Allreduce,
      (const void *data, void *sum, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm),
      (data, sum, count, type, op, comm))
