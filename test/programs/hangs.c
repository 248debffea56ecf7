/* Jobs that hang, and jobs that are only slow: `hangs SCENARIO`. A slow rank dawdles until a file
 * named `go` appears, and then the job ends. Link with -rdynamic. */
#define _GNU_SOURCE
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

enum {
    LARGE = 1 << 20,
    MANY = 300,
};

static int rank, size, peer, datum, other_datum, large[LARGE];

/* To the tracer this is computing, as it does not go through the C library's sleeps. */
static void idle(long microseconds)
{
    syscall(SYS_nanosleep, &(struct timespec){0, microseconds * 1000}, NULL);
}

/* Open MPI calls this while it waits. A rest in its place keeps waiting ranks off the CPU. */
int sched_yield(void)
{
    idle(2000);
    return 0;
}

static int released(void)
{
    return !access("go", F_OK);
}

static void dawdle(void)
{
    while (!released())
        idle(20000);
}

static void send_to(int to, int tag)
{
    MPI_Send(&datum, 1, MPI_INT, to, tag, WORLD);
}

static void receive_from(int from, int tag)
{
    int value;
    MPI_Recv(&value, 1, MPI_INT, from, tag, WORLD, IGNORE); /* site: receive */
}

static MPI_Request post(int from, int tag)
{
    static int values[MANY];
    MPI_Request request;
    MPI_Irecv(&values[(from + tag) % MANY], 1, MPI_INT, from, tag, WORLD, &request);
    return request;
}

static void test_until_done(MPI_Request request, unsigned pause)
{
    for (int done = 0; MPI_Test(&request, &done, IGNORE), !done;) {
        if (pause)
            usleep(pause);
    }
}

static void receive_ring(void)
{
    receive_from((rank + 1) % size, 7);
}

static void large_sends(void)
{
    MPI_Send(large, LARGE, MPI_INT, peer, 0, WORLD);
}

static void synchronous_self(void)
{
    if (rank == 0)
        MPI_Ssend(&datum, 1, MPI_INT, 0, 0, WORLD);
    dawdle();
}

static void wrong_tag(void)
{
    send_to(peer, 8);
    receive_from(peer, 7);
}

static void wrong_communicator(void)
{
    MPI_Comm twin;
    MPI_Comm_dup(WORLD, &twin);
    MPI_Send(&datum, 1, MPI_INT, peer, 7, twin);
    receive_from(peer, 7);
}

static void barrier_against_receive(void)
{
    if (rank == size - 1)
        receive_from(0, 0);
    MPI_Barrier(WORLD); /* site: barrier */
}

static void different_collectives(void)
{
    if (rank == 0)
        MPI_Barrier(WORLD);
    else
        MPI_Allreduce(&datum, &other_datum, 1, MPI_INT, MPI_SUM, WORLD);
}

static void different_roots(void)
{
    MPI_Bcast(&datum, 1, MPI_INT, peer, WORLD);
}

static void crossed_communicators(void)
{
    MPI_Comm twin;
    MPI_Comm_dup(WORLD, &twin);
    MPI_Barrier(rank ? twin : WORLD);
}

static void wildcards_only(void)
{
    receive_from(MPI_ANY_SOURCE, MPI_ANY_TAG);
}

/* Rank 2 is only slow, but rank 0 needs rank 1 as well. */
static void waitall_cycle(void)
{
    if (rank == 0)
        MPI_Waitall(2, (MPI_Request[]){post(1, 0), post(2, 0)}, MPI_STATUSES_IGNORE);
    else if (rank == 1)
        receive_from(0, 0);
    dawdle();
}

static void waitany_cycle(void)
{
    MPI_Waitany(2, (MPI_Request[]){post(peer, 1), post(peer, 2)}, &datum, IGNORE);
}

static void one_message_short(void)
{
    send_to(peer, 0);
    MPI_Waitall(2, (MPI_Request[]){post(peer, 0), post(peer, 0)}, MPI_STATUSES_IGNORE);
}

static void peer_finalizes(void)
{
    if (rank == 0)
        receive_from(1, 0);
}

static void polling_cycle(void)
{
    if (rank == 0)
        test_until_done(post(peer, 0), 0);
    for (int found = 0; !found;)
        MPI_Iprobe(peer, 0, WORLD, &found, IGNORE);
}

static void polling_with_naps(void)
{
    test_until_done(post(peer, 0), 1000);
}

static void nonblocking_barrier(void)
{
    MPI_Request request;
    if (rank == 1)
        MPI_Probe(0, 0, WORLD, IGNORE);
    MPI_Ibarrier(WORLD, &request);
    MPI_Wait(&request, IGNORE);
}

static void *receive_in_thread(void *tag)
{
    receive_from(peer, tag != NULL);
    return NULL;
}

static void all_threads_blocked(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, receive_in_thread, &thread);
    receive_in_thread(NULL);
}

static void joined_threads_blocked(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, receive_in_thread, NULL);
    pthread_join(thread, NULL);
}

static void slow_sender(void)
{
    if (rank == 1) {
        dawdle();
        send_to(0, 0);
    } else {
        receive_from(1, 0);
    }
}

static void slow_receiver(void)
{
    if (rank == 1) {
        dawdle();
        MPI_Recv(large, LARGE, MPI_INT, 0, 0, WORLD, IGNORE);
    } else {
        large_sends();
    }
}

static void late_for_barrier(void)
{
    if (rank == size - 1)
        dawdle();
    MPI_Barrier(WORLD);
}

static void sleeper(void)
{
    while (rank == 1 && !released())
        usleep(100000);
    MPI_Allreduce(&datum, &other_datum, 1, MPI_INT, MPI_SUM, WORLD);
}

static void pipeline(void)
{
    if (rank == size - 1)
        dawdle();
    else
        receive_from(rank + 1, 0);
    if (rank > 0)
        send_to(rank - 1, 0);
}

/* Ranks 0 and 1 wait for each other, but rank 2 will do for rank 0. */
static void rescue_rank_0(void (*wait)(void))
{
    if (rank == 0) {
        wait();
        send_to(1, 0);
    } else if (rank == 1) {
        receive_from(0, 0);
    } else {
        dawdle();
        send_to(0, MANY - 1);
    }
}

static void cancel_all(MPI_Request *requests, int count)
{
    for (int i = 0; i < count; i++) {
        if (requests[i] != MPI_REQUEST_NULL)
            MPI_Cancel(&requests[i]);
    }
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
}

static void wait_for_either(void)
{
    MPI_Request requests[] = {post(1, 0), post(2, MANY - 1)};
    MPI_Waitany(2, requests, &datum, IGNORE);
    cancel_all(requests, 2);
}

/* Only the last request can complete, and its polls are all folded. */
static void test_in_turn(void)
{
    MPI_Request requests[MANY];
    for (int i = 0; i < MANY; i++)
        requests[i] = post(i < MANY - 1 ? 1 : 2, i);
    for (int i = 0, done = 0; !done; i++)
        MPI_Test(&requests[i % MANY], &done, IGNORE);
    cancel_all(requests, MANY);
}

static void slow_wildcard(void)
{
    rescue_rank_0(wildcards_only);
}

static void slow_waitany(void)
{
    rescue_rank_0(wait_for_either);
}

static void slow_long_polling_loop(void)
{
    rescue_rank_0(test_in_turn);
}

static void polls_for_slow_sender(void)
{
    if (rank == 0)
        test_until_done(post(1, 0), 0);
    else
        slow_sender();
}

static void works_between_polls(void)
{
    for (int found; rank == 1 && !released(); idle(1000))
        MPI_Iprobe(0, 0, WORLD, &found, IGNORE);
    slow_sender();
}

/* Rank 0's small send is long done, though rank 1 has not received it and waits for rank 0. */
static void buffered_in_waitall(void)
{
    if (rank == 0) {
        MPI_Request requests[2] = {post(2, 0)};
        MPI_Isend(&datum, 1, MPI_INT, 1, 1, WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        send_to(1, 2);
    } else if (rank == 1) {
        receive_from(0, 2);
        receive_from(0, 1);
    } else {
        dawdle();
        send_to(0, 0);
    }
}

static int *guarded;

static void stall(int number)
{
    (void)number;
    dawdle();
    mprotect(guarded, sizeof large, PROT_READ | PROT_WRITE);
}

/* Both ranks stay inside MPI, as rank 1 stalls on the first page that MPI copies to. */
static void long_transfer(void)
{
    MPI_Datatype strided;
    MPI_Type_vector(LARGE / 2, 1, 2, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    guarded = mmap(NULL, sizeof large, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    signal(SIGSEGV, stall);
    if (rank == 0)
        MPI_Ssend(large, 1, strided, 1, 0, WORLD);
    else
        MPI_Recv(guarded, 1, strided, 0, 0, WORLD, IGNORE);
    MPI_Type_free(&strided);
}

static void slow_sum(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)count, (void)type;
    dawdle();
    *(int *)inout += *(int *)in;
}

static void long_collective(void)
{
    MPI_Op sum;
    MPI_Op_create(slow_sum, 1, &sum);
    MPI_Allreduce(&datum, &other_datum, 1, MPI_INT, sum, WORLD);
    MPI_Op_free(&sum);
}

static void *send_late(void *unused)
{
    dawdle();
    send_to(peer, 0);
    return unused;
}

/* The threads that will send have not yet called MPI. */
static void slow_unseen_threads(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, send_late, NULL);
    receive_from(peer, 0);
    pthread_join(thread, NULL);
}

static void late_for_finalize(void)
{
    if (rank == 1)
        dawdle();
}

/* Each rank sends first, which is safe only because the messages are small. */
static void busy_exchange(void)
{
    for (int stop = 0; !stop; idle(rank * 300)) {
        datum = released();
        send_to(peer, 0);
        MPI_Recv(&other_datum, 1, MPI_INT, peer, 0, WORLD, IGNORE);
        stop = datum || other_datum;
    }
}

#define SCENARIO(name)                                                                             \
    {                                                                                              \
#name, name                                                                                \
    }

static const struct {
    const char *name;
    void (*run)(void);
} scenarios[] = {
    SCENARIO(receive_ring),
    SCENARIO(large_sends),
    SCENARIO(synchronous_self),
    SCENARIO(wrong_tag),
    SCENARIO(wrong_communicator),
    SCENARIO(barrier_against_receive),
    SCENARIO(different_collectives),
    SCENARIO(different_roots),
    SCENARIO(crossed_communicators),
    SCENARIO(wildcards_only),
    SCENARIO(waitall_cycle),
    SCENARIO(waitany_cycle),
    SCENARIO(one_message_short),
    SCENARIO(peer_finalizes),
    SCENARIO(polling_cycle),
    SCENARIO(polling_with_naps),
    SCENARIO(nonblocking_barrier),
    SCENARIO(all_threads_blocked),
    SCENARIO(joined_threads_blocked),
    SCENARIO(slow_sender),
    SCENARIO(slow_receiver),
    SCENARIO(late_for_barrier),
    SCENARIO(sleeper),
    SCENARIO(pipeline),
    SCENARIO(slow_wildcard),
    SCENARIO(slow_waitany),
    SCENARIO(slow_long_polling_loop),
    SCENARIO(polls_for_slow_sender),
    SCENARIO(works_between_polls),
    SCENARIO(buffered_in_waitall),
    SCENARIO(long_transfer),
    SCENARIO(long_collective),
    SCENARIO(slow_unseen_threads),
    SCENARIO(late_for_finalize),
    SCENARIO(busy_exchange),
};

int main(int argc, char **argv)
{
    const char *name = argv[argc - 1];
    int provided;
    /* No rank outlives a test that was cut off. */
    alarm(300);
    /* Lets an ordinary user see in /proc what the threads wait for. */
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    MPI_Init_thread(&argc, &argv, strstr(name, "threads") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                    &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    peer = rank ^ 1;
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++) {
        if (!strcmp(scenarios[i].name, name)) {
            scenarios[i].run();
            return MPI_Finalize();
        }
    }
    return MPI_Abort(WORLD, 2);
}
