/* replay_scenes SCENE...: small pieces of communication whose exports the tests know by heart. */
#include <mpi.h>
#include <pthread.h>
#include <rankline.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

enum {
    LARGE = 100000,
};

static char out[4 * LARGE], in[2][4 * LARGE];
static int rank;

static void compute(double seconds)
{
    struct timespec start, now;
    clock_gettime(CLOCK_MONOTONIC, &start);
    do
        clock_gettime(CLOCK_MONOTONIC, &now);
    while (now.tv_sec - start.tv_sec + (now.tv_nsec - start.tv_nsec) * 1e-9 < seconds);
}

/* The tag tells which of the eight calls completes the receive. */
static void completions(void)
{
    for (int tag = 0; tag < 8; tag++) {
        if (rank == 0) {
            MPI_Send(out, 10 + tag, MPI_BYTE, 1, tag, WORLD);
            continue;
        }
        MPI_Request requests[2] = {MPI_REQUEST_NULL};
        int done = 0, index;
        MPI_Irecv(in[0], LARGE, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[1]);
        compute(1e-5);
        if (tag == 0)
            MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
        else if (tag == 1)
            MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        else if (tag == 2)
            MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
        else if (tag == 3)
            MPI_Waitsome(2, requests, &done, &index, MPI_STATUSES_IGNORE);
        while (tag == 4 && !done)
            MPI_Test(&requests[1], &done, MPI_STATUS_IGNORE);
        while (tag == 5 && !done)
            MPI_Testall(2, requests, &done, MPI_STATUSES_IGNORE);
        while (tag == 6 && !done)
            MPI_Testany(2, requests, &index, &done, MPI_STATUS_IGNORE);
        while (tag == 7 && !done)
            MPI_Testsome(2, requests, &done, &index, MPI_STATUSES_IGNORE);
    }
}

static void persistent(void)
{
    MPI_Request requests[2];
    MPI_Recv_init(in[0], LARGE, MPI_BYTE, !rank, 20, WORLD, &requests[0]);
    MPI_Send_init(out, LARGE, MPI_BYTE, !rank, 20, WORLD, &requests[1]);
    for (int i = 0; i < 2; i++) {
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

static void sendrecv(void)
{
    MPI_Sendrecv(out, LARGE, MPI_BYTE, !rank, 30 + rank, in[0], LARGE, MPI_BYTE, !rank, 31 - rank,
                 WORLD, MPI_STATUS_IGNORE);
    MPI_Send(out, 1, MPI_BYTE, MPI_PROC_NULL, 0, WORLD);
}

/* With one tag for both, the large message would meet the receive for the small one. */
static void two_communicators(void)
{
    MPI_Comm twin;
    MPI_Request request;
    MPI_Comm_dup(WORLD, &twin);
    if (rank == 0) {
        MPI_Isend(out, LARGE, MPI_BYTE, 1, 7, twin, &request);
        MPI_Send(out, 8, MPI_BYTE, 1, 7, WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
        MPI_Recv(in[0], 8, MPI_BYTE, 0, 7, WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(in[0], LARGE, MPI_BYTE, 0, 7, twin, MPI_STATUS_IGNORE);
    }
}

static void head_to_head(void)
{
    MPI_Buffer_attach(malloc(2 * LARGE), 2 * LARGE);
    MPI_Bsend(out, LARGE, MPI_BYTE, !rank, 1, WORLD);
    MPI_Recv(in[0], LARGE, MPI_BYTE, !rank, 1, WORLD, MPI_STATUS_IGNORE);
}

/* It ends only because the root does not wait in the broadcast. */
static void crossed_broadcast(void)
{
    if (rank == 1)
        MPI_Recv(in[0], 1, MPI_BYTE, 0, 2, WORLD, MPI_STATUS_IGNORE);
    MPI_Bcast(in[1], 4, MPI_BYTE, 0, WORLD);
    if (rank == 0)
        MPI_Send(out, 1, MPI_BYTE, 1, 2, WORLD);
}

static void collectives(void)
{
    int counts[] = {1, 2, 3, 4}, places[] = {0, 8, 16, 24},
        own[] = {rank + 1, rank + 1, rank + 1, rank + 1};
    MPI_Barrier(WORLD);
    MPI_Bcast(in[0], 5, MPI_INT, 2, WORLD);
    MPI_Reduce(out, in[0], 6, MPI_INT, MPI_SUM, 1, WORLD);
    MPI_Allreduce(MPI_IN_PLACE, in[0], 7, MPI_INT, MPI_SUM, WORLD);
    MPI_Scan(out, in[0], 8, MPI_INT, MPI_SUM, WORLD);
    MPI_Exscan(out, in[0], 9, MPI_INT, MPI_SUM, WORLD);
    MPI_Gather(out, 10, MPI_INT, in[0], 10, MPI_INT, 1, WORLD);
    MPI_Scatter(out, 11, MPI_INT, in[0], 11, MPI_INT, 3, WORLD);
    MPI_Allgather(out, 12, MPI_INT, in[0], 12, MPI_INT, WORLD);
    MPI_Alltoall(out, 13, MPI_INT, in[0], 13, MPI_INT, WORLD);
    MPI_Gatherv(out, rank + 1, MPI_INT, in[0], counts, places, MPI_INT, 1, WORLD);
    MPI_Scatterv(out, counts, places, MPI_INT, in[0], rank + 1, MPI_INT, 1, WORLD);
    MPI_Allgatherv(out, rank + 1, MPI_INT, in[0], counts, places, MPI_INT, WORLD);
    MPI_Alltoallv(out, own, places, MPI_INT, in[0], counts, places, MPI_INT, WORLD);
    MPI_Reduce_scatter(out, in[0], counts, MPI_INT, MPI_SUM, WORLD);
    MPI_Reduce_scatter_block(out, in[0], 14, MPI_INT, MPI_SUM, WORLD);
}

static void lowered(void)
{
    MPI_Comm half;
    MPI_Request request;
    MPI_Comm_split(WORLD, rank % 2, rank, &half);
    MPI_Iallreduce(out, in[1], 25, MPI_INT, MPI_SUM, WORLD, &request);
    if (rank % 2)
        MPI_Bcast(in[0], 50, MPI_INT, 1, half);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void one_sided(void)
{
    MPI_Win window;
    MPI_Request request;
    char *memory;
    MPI_Win_allocate(1000, 1, MPI_INFO_NULL, WORLD, &memory, &window);
    MPI_Win_fence(0, window);
    MPI_Put(out, 100, MPI_BYTE, !rank, 0, 100, MPI_BYTE, window);
    MPI_Get(in[0], 200, MPI_BYTE, !rank, 100, 200, MPI_BYTE, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, !rank, 0, window);
    MPI_Accumulate(out, 4, MPI_INT, !rank, 400, 4, MPI_INT, MPI_SUM, window);
    MPI_Rput(out, 50, MPI_BYTE, !rank, 500, 50, MPI_BYTE, window, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_unlock(!rank, window);
    MPI_Win_free(&window);
}

static void files(void)
{
    MPI_File file;
    MPI_Request request;
    MPI_File_open(WORLD, "results.bin", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, 300 * rank, out, 300, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_iread_at(file, 300 * rank, in[0], 120, MPI_BYTE, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static void oddities(void)
{
    MPI_Request request;
    MPI_Irecv(in[0], 1, MPI_BYTE, !rank, 40, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    rankline_region_in("a \"</script>\" \\ \xff\n\xc3\xa9");
    if (rank == 0) {
        MPI_Ssend(out, 1, MPI_BYTE, 1, 41, WORLD);
    } else {
        MPI_Probe(0, 41, WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(in[0], 1, MPI_BYTE, 0, 41, WORLD, MPI_STATUS_IGNORE);
    }
    rankline_region_out();
}

static void unreceived(void)
{
    if (rank == 0)
        MPI_Send(out, 1, MPI_BYTE, 1, 42, WORLD);
}

static void polls(void)
{
    MPI_Request request;
    int found;
    MPI_Irecv(in[0], 1, MPI_BYTE, !rank, 50, WORLD, &request);
    for (int i = 0; i < 1000; i++) {
        MPI_Test(&request, &found, MPI_STATUS_IGNORE);
        MPI_Iprobe(!rank, 51, WORLD, &found, MPI_STATUS_IGNORE);
    }
    MPI_Barrier(WORLD);
    MPI_Send(out, 1, MPI_BYTE, !rank, 50, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void sampled(void)
{
    for (int i = 0; i < 1000; i++) {
        RANKLINE_SAMPLE_LOCAL(2, 0)
        {
            compute(0.01);
        }
    }
    usleep(20000);
    MPI_Barrier(WORLD);
}

static void *converse(void *unused)
{
    static char word;
    MPI_Sendrecv(out, 1, MPI_BYTE, !rank, 60, &word, 1, MPI_BYTE, !rank, 60, WORLD,
                 MPI_STATUS_IGNORE);
    return unused;
}

static void threads(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, converse, NULL);
    MPI_Barrier(WORLD);
    pthread_join(thread, NULL);
}

#define SCENE(name)                                                                                \
    {                                                                                              \
#name, name                                                                                \
    }

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {SCENE(completions),  SCENE(persistent),
                  SCENE(sendrecv),     SCENE(two_communicators),
                  SCENE(head_to_head), SCENE(crossed_broadcast),
                  SCENE(collectives),  SCENE(lowered),
                  SCENE(one_sided),    SCENE(files),
                  SCENE(oddities),     SCENE(unreceived),
                  SCENE(polls),        SCENE(sampled),
                  SCENE(threads)};
    int threaded = !strcmp(argv[argc - 1], "threads"), provided, played = 0;
    MPI_Init_thread(&argc, &argv, threaded ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    MPI_Comm_rank(WORLD, &rank);
    for (int i = 1; i < argc; i++)
        for (size_t k = 0; k < sizeof scenes / sizeof *scenes; k++)
            if (!strcmp(argv[i], scenes[k].name)) {
                scenes[k].play();
                played++;
            }
    MPI_Finalize();
    return played != argc - 1;
}
