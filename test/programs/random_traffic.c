/* random_traffic SEED ROUNDS [threads|crash]: a valid program that mixes all kinds of messages and
 * collectives over all kinds of communicators. Every rank draws the same numbers. It needs 4 ranks
 * or more. */
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_RANKS = 16,
    LARGE = 70000, /* above SimGrid's limit for sends that do not wait */
    BATCH = 8,
    OVERLAP = 3,
};

struct lane {
    unsigned long long state;
    int rounds;
    MPI_Comm comms[5]; /* the last two are a periodic grid and an intercommunicator */
    MPI_Request pending[OVERLAP];
    int counts[OVERLAP + 1][3][MOST_RANKS]; /* MPI may read them until a collective completes */
    char out[MOST_RANKS * LARGE], in[BATCH + OVERLAP + 1][MOST_RANKS * LARGE];
};

static int draw(struct lane *lane, int limit)
{
    lane->state = lane->state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (int)((lane->state >> 33) % (unsigned)limit);
}

static int draw_size(struct lane *lane)
{
    static const int sizes[] = {0, 1, 8, 100, 100, 5000, LARGE};
    return sizes[draw(lane, 7)];
}

static int rank_in(MPI_Comm comm)
{
    int rank;
    MPI_Comm_rank(comm, &rank);
    return rank;
}

static int size_of(MPI_Comm comm)
{
    int size;
    MPI_Comm_size(comm, &size);
    return size;
}

static void complete(int how, int count, MPI_Request *requests)
{
    int flag = 0, index = 0, indices[2 * BATCH];
    if (how == 0)
        MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    for (int i = count; how == 1 && i--;)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    while (how == 2 && index != MPI_UNDEFINED)
        MPI_Waitany(count, requests, &index, MPI_STATUS_IGNORE);
    while (how == 3 && index != MPI_UNDEFINED)
        MPI_Waitsome(count, requests, &index, indices, MPI_STATUSES_IGNORE);
    while (how == 4 && !flag)
        MPI_Testall(count, requests, &flag, MPI_STATUSES_IGNORE);
    for (int i = 0; how == 5 && i < count; i += flag)
        MPI_Test(&requests[i], &flag, MPI_STATUS_IGNORE);
    while (how == 6 && !(flag && index == MPI_UNDEFINED))
        MPI_Testany(count, requests, &index, &flag, MPI_STATUS_IGNORE);
    while (how == 7 && index != MPI_UNDEFINED)
        MPI_Testsome(count, requests, &index, indices, MPI_STATUSES_IGNORE);
}

/* Two communicators of the same ranks share tags; receives go up in the other order of the two. */
static void exchange(struct lane *lane, int round)
{
    int me = rank_in(lane->comms[0]), size = size_of(lane->comms[0]), count = 0;
    int wild = draw(lane, 3) == 0, style = draw(lane, 3);
    struct {
        int from, to, tag, bytes, comm;
    } batch[BATCH];
    MPI_Request requests[2 * BATCH];
    for (int i = 0; i < BATCH; i++) {
        batch[i].from = draw(lane, 3);
        batch[i].to = draw(lane, size);
        batch[i].tag = wild ? 100 + round : draw(lane, 2);
        batch[i].bytes = draw_size(lane);
        batch[i].comm = i < BATCH / 2;
    }
    for (int k = 0; k < BATCH; k++) {
        int i = (k + BATCH / 2) % BATCH;
        if (batch[i].to == me)
            (style == 2 ? MPI_Recv_init : MPI_Irecv)(
                lane->in[i], LARGE, MPI_BYTE, wild ? MPI_ANY_SOURCE : batch[i].from, batch[i].tag,
                lane->comms[batch[i].comm], &requests[count++]);
    }
    for (int i = 0; i < BATCH; i++)
        if (batch[i].from == me)
            (style == 2   ? MPI_Send_init
             : style == 1 ? MPI_Issend
                          : MPI_Isend)(lane->out, batch[i].bytes, MPI_BYTE, batch[i].to,
                                       batch[i].tag, lane->comms[batch[i].comm],
                                       &requests[count++]);
    for (int i = 0; style == 2 && i < count; i++)
        MPI_Start(&requests[i]);
    complete(draw(lane, 8), count, requests);
    for (int i = 0; style == 2 && i < count; i++)
        MPI_Request_free(&requests[i]);
}

static void shift(struct lane *lane)
{
    MPI_Comm comm = lane->comms[draw(lane, 4)];
    int me = rank_in(comm), size = size_of(comm), bytes = draw_size(lane), how = draw(lane, 3);
    int next = (me + 1) % size, previous = (me + size - 1) % size;
    if (how == 0) {
        MPI_Sendrecv(lane->out, bytes, MPI_BYTE, next, 5, lane->in[0], LARGE, MPI_BYTE, previous, 5,
                     comm, MPI_STATUS_IGNORE);
        return;
    }
    MPI_Bsend(lane->out, bytes, MPI_BYTE, next, 6, comm);
    MPI_Bsend(lane->out, 8, MPI_BYTE, next, 6, comm);
    MPI_Message messages[2];
    for (int i = 0; i < 2; i++)
        if (how == 1)
            MPI_Mprobe(previous, 6, comm, &messages[i], MPI_STATUS_IGNORE);
        else
            MPI_Recv(lane->in[0], LARGE, MPI_BYTE, previous, 6, comm, MPI_STATUS_IGNORE);
    for (int i = 2; how == 1 && i--;)
        MPI_Mrecv(lane->in[0], LARGE, MPI_BYTE, &messages[i], MPI_STATUS_IGNORE);
}

/* The blocking form if `request` is NULL. */
#define CALL(name, iname, ...)                                                                     \
    (request ? MPI_##iname(__VA_ARGS__, comm, request) : MPI_##name(__VA_ARGS__, comm))
#define BYTE MPI_UNSIGNED_CHAR

static void rooted(int what, int bytes, int root, MPI_Comm comm, MPI_Request *request, char *out,
                   char *in, const int *counts, const int *places)
{
    int own = counts[rank_in(comm)];
    if (what == 0)
        CALL(Bcast, Ibcast, in, bytes, BYTE, root);
    else if (what == 1)
        CALL(Reduce, Ireduce, out, in, bytes, BYTE, MPI_MAX, root);
    else if (what == 2)
        CALL(Gather, Igather, out, bytes, BYTE, in, bytes, BYTE, root);
    else if (what == 3)
        CALL(Scatter, Iscatter, out, bytes, BYTE, in, bytes, BYTE, root);
    else if (what == 4)
        CALL(Gatherv, Igatherv, out, own, BYTE, in, counts, places, BYTE, root);
    else
        CALL(Scatterv, Iscatterv, out, counts, places, BYTE, in, own, BYTE, root);
}

static void among_all(int what, int bytes, MPI_Comm comm, MPI_Request *request, char *out, char *in,
                      const int *counts, const int *own, const int *places)
{
    if (what == 0)
        request ? MPI_Ibarrier(comm, request) : MPI_Barrier(comm);
    else if (what == 1)
        CALL(Allreduce, Iallreduce, out, in, bytes, BYTE, MPI_MAX);
    else if (what == 2)
        CALL(Allgather, Iallgather, out, bytes, BYTE, in, bytes, BYTE);
    else if (what == 3)
        CALL(Alltoall, Ialltoall, out, bytes, BYTE, in, bytes, BYTE);
    else if (what == 4)
        CALL(Allgatherv, Iallgatherv, out, *own, BYTE, in, counts, places, BYTE);
    else if (what == 5)
        CALL(Alltoallv, Ialltoallv, out, own, places, BYTE, in, counts, places, BYTE);
    else if (what == 6)
        CALL(Scan, Iscan, out, in, bytes, BYTE, MPI_MAX);
    else if (what == 7)
        CALL(Exscan, Iexscan, out, in, bytes, BYTE, MPI_MAX);
    else if (what == 8)
        CALL(Reduce_scatter, Ireduce_scatter, out, in, counts, BYTE, MPI_MAX);
    else
        CALL(Reduce_scatter_block, Ireduce_scatter_block, out, in, bytes, BYTE, MPI_MAX);
}

static void collective(struct lane *lane)
{
    int which = draw(lane, 5), slot = draw(lane, 2) ? OVERLAP : draw(lane, OVERLAP);
    int bytes = draw_size(lane) + 1, what = draw(lane, 18), pick = draw(lane, 1000);
    MPI_Comm comm = lane->comms[which];
    MPI_Request *request = slot < OVERLAP ? &lane->pending[slot] : NULL;
    if (request)
        MPI_Wait(request, MPI_STATUS_IGNORE);
    bytes = bytes > LARGE ? LARGE : bytes;
    int *counts = lane->counts[slot][0], *own = lane->counts[slot][1];
    int *places = lane->counts[slot][2], me = rank_in(comm), root = pick % size_of(comm);
    for (int i = 0; i < MOST_RANKS; i++) {
        counts[i] = draw_size(lane);
        places[i] = i * LARGE;
    }
    for (int i = 0; i < MOST_RANKS; i++)
        own[i] = counts[me];
    char *in = lane->in[BATCH + slot];
    if (which == 4) {
        int holds_root = rank_in(MPI_COMM_WORLD) % 2 == pick % 2;
        root = !holds_root ? 1 : me == 1 ? MPI_ROOT : MPI_PROC_NULL;
        what = what < 6 ? what % 4 : 6 + what % 4;
    }
    if (what < 6)
        rooted(what, bytes, root, comm, request, lane->out, in, counts, places);
    else if (which == 3 && what >= 14)
        CALL(Neighbor_alltoall, Ineighbor_alltoall, lane->out, bytes, BYTE, in, bytes, BYTE);
    else
        among_all((what - 6) % 10, bytes, comm, request, lane->out, in, counts, own, places);
}

static void *run(void *argument)
{
    struct lane *lane = argument;
    for (int round = 0; round < lane->rounds; round++) {
        int what = draw(lane, 6);
        if (what == 0)
            exchange(lane, round);
        else if (what == 1)
            shift(lane);
        else
            collective(lane);
    }
    MPI_Waitall(OVERLAP, lane->pending, MPI_STATUSES_IGNORE);
    return NULL;
}

static struct lane *make_lane(int seed, int rounds, MPI_Comm everyone)
{
    struct lane *lane = calloc(1, sizeof *lane);
    int me = rank_in(everyone), size = size_of(everyone), sides[2] = {0}, periodic[2] = {1, 1};
    lane->state = (unsigned)seed;
    lane->rounds = rounds;
    lane->comms[0] = everyone;
    MPI_Comm_dup(everyone, &lane->comms[1]);
    MPI_Comm_split(everyone, me % 2, -me, &lane->comms[2]);
    MPI_Dims_create(size, 2, sides);
    MPI_Cart_create(everyone, sides[1] > 1 ? 2 : 1, sides, periodic, 0, &lane->comms[3]);
    int remote_leader = (size - 1) % 2 == me % 2 ? size - 2 : size - 1;
    MPI_Intercomm_create(lane->comms[2], 0, everyone, remote_leader, 99, &lane->comms[4]);
    for (int i = 0; i < OVERLAP; i++)
        lane->pending[i] = MPI_REQUEST_NULL;
    return lane;
}

int main(int argc, char **argv)
{
    int seed = atoi(argv[1]), rounds = atoi(argv[2]), provided;
    int threaded = argc > 3 && !strcmp(argv[3], "threads");
    MPI_Init_thread(&argc, &argv, threaded ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    MPI_Buffer_attach(malloc(64 << 20), 64 << 20);
    struct lane *lane = make_lane(seed, rounds, MPI_COMM_WORLD);
    pthread_t thread;
    if (threaded) {
        MPI_Comm other;
        MPI_Comm_dup(MPI_COMM_WORLD, &other);
        pthread_create(&thread, NULL, run, make_lane(seed + 1, rounds, other));
    }
    run(lane);
    if (threaded)
        pthread_join(thread, NULL);
    if (argc > 3 && !strcmp(argv[3], "crash")) {
        if (rank_in(MPI_COMM_WORLD) == 1)
            raise(SIGKILL);
        run(lane);
    }
    MPI_Finalize();
}
