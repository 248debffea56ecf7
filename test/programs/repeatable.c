/* Programs whose timing is different on each run. `repeatable fixed [TAG]` always makes the same
 * calls, but for its polls; `repeatable racing` takes its messages in whatever order they come. */
#include <mpi.h>
#include <pthread.h>
#include <rankline.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

enum {
    THREADS = 3,
    MAX_RANKS = 8,
};

static int rank, size, next, previous;

/* Up to a millisecond of what the tracer takes for computing. */
static void jitter(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    syscall(SYS_nanosleep, &(struct timespec){0, now.tv_nsec % 997 * 1000}, NULL);
}

static void exchange_by_polling(int tag)
{
    int out[4] = {0}, in[4], sent = 0, received = 0;
    MPI_Request requests[2];
    MPI_Irecv(in, 4, MPI_INT, previous, tag, WORLD, &requests[0]); /* site: post */
    jitter();
    MPI_Isend(out, 4, MPI_INT, next, tag, WORLD, &requests[1]);
    while (MPI_Test(&requests[0], &received, IGNORE), !received) {
        MPI_Test(&(MPI_Request){MPI_REQUEST_NULL}, &sent, IGNORE);
        usleep(50);
    }
    MPI_Wait(&requests[1], IGNORE);
}

/* Each thread has a tag of its own, and then all race for the messages of a shared one. */
static void *exchange_in_thread(void *number)
{
    int tag = 100 + *(int *)number, value = 0;
    jitter();
    exchange_by_polling(tag);
    MPI_Sendrecv_replace(&value, 1, MPI_INT, next, 99, previous, 99, WORLD, IGNORE);
    return NULL;
}

static void exchange_in_threads(void)
{
    pthread_t threads[THREADS];
    int numbers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        numbers[i] = i;
        pthread_create(&threads[i], NULL, exchange_in_thread, &numbers[i]);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void use_each_kind_of_call(void)
{
    int value = rank, all[MAX_RANKS];
    MPI_Comm reversed;
    MPI_Request requests[3];
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    MPI_Gather(&value, 1, MPI_INT, all, 1, MPI_INT, 0, reversed);
    MPI_Recv_init(all, 1, MPI_INT, previous, 3, WORLD, &requests[0]);
    MPI_Send_init(&value, 1, MPI_INT, next, 3, WORLD, &requests[1]);
    MPI_Startall(2, requests);
    MPI_Ibarrier(reversed, &requests[2]);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
    MPI_Send(&value, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    MPI_Comm_free(&reversed);
}

static void fixed(int tag)
{
    rankline_region_in("halo \"$HOME\"\n\\");
    exchange_by_polling(tag);
    rankline_region_out();
    rankline_category("set-up");
    use_each_kind_of_call();
    usleep(100);
    rankline_migrate();
    exchange_in_threads();
}

static void racing(void)
{
    int values[2 * MAX_RANKS] = {0}, indices[MAX_RANKS];
    MPI_Request requests[MAX_RANKS];
    for (int i = 1; rank == 0 && i < size; i++)
        MPI_Irecv(&values[i], 1, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, &requests[i - 1]);
    for (int done = 0; rank == 0 && done != MPI_UNDEFINED;)
        MPI_Waitsome(size - 1, requests, &done, indices, MPI_STATUSES_IGNORE);
    for (int i = 1; rank == 0 && i < size; i++)
        MPI_Recv(values, MAX_RANKS, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, IGNORE);
    for (int tag = 1; rank > 0 && tag <= 2; tag++) {
        jitter();
        MPI_Send(values, tag == 1 ? 1 : rank, MPI_INT, 0, tag, WORLD);
    }
    MPI_Barrier(WORLD);
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    next = (rank + 1) % size;
    previous = (rank + size - 1) % size;
    if (argc > 1 && !strcmp(argv[1], "racing"))
        racing();
    else
        fixed(argc > 2 ? atoi(argv[2]) : 7);
    return MPI_Finalize();
}
