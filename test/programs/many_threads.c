/* MPI_THREAD_MULTIPLE on 2 ranks. Thread K of each rank talks to thread K of the other, with tag K,
 * while MPI hands the same few request handles from thread to thread. */
#include "cases.h"

#include <pthread.h>
#include <semaphore.h>

enum {
    THREADS = 4,
    ROUNDS = 200,
    HANDOVER_TAG = 99
};

static sem_t started;
static pthread_barrier_t all_started;
static char handed_buffers[THREADS + 1][ROOM];
static MPI_Request handed[THREADS + 1];

static void *exchange(void *argument)
{
    int number = (int)(size_t)argument;
    wait_for(&handed[number]);
    CHECK(holds_payload(handed_buffers[number], number));
    sem_post(&started);
    pthread_barrier_wait(&all_started);
    for (int round = 0; round < ROUNDS; round++) {
        char out[ROOM], in[ROOM];
        int bytes = 1 + round % ROOM;
        MPI_Request receive = post_receive(in, MPI_ANY_SOURCE, number, WORLD), send;
        MPI_Isend(memset(out, bytes, ROOM), bytes, MPI_BYTE, 1 - rank, number, WORLD, &send);
        MPI_Waitall(1, &send, MPI_STATUSES_IGNORE);
        wait_for(&receive);
        CHECK(holds_payload(in, bytes));
    }
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS + 1];
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(WORLD, &rank);
    CHECK(provided == MPI_THREAD_MULTIPLE);
    sem_init(&started, 0, 0);
    pthread_barrier_init(&all_started, NULL, THREADS);
    /* The main thread posts a receive that each new thread completes. They start one by one, so
     * that their numbers in the trace are known. */
    for (size_t number = 1; number <= THREADS; number++) {
        handed[number] = post_receive(handed_buffers[number], 1 - rank, HANDOVER_TAG, WORLD);
        send_bytes(number, 1 - rank, HANDOVER_TAG, WORLD);
        pthread_create(&threads[number], NULL, exchange, (void *)number);
        sem_wait(&started);
    }
    for (int number = 1; number <= THREADS; number++)
        pthread_join(threads[number], NULL);
    return MPI_Finalize();
}
