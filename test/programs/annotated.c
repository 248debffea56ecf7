/* Sleeps, annotations and sampled blocks. The first argument names the scene. */
#include "cases.h"

#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static sigjmp_buf out_of_sleep;

static void spin(double seconds)
{
    for (double end = MPI_Wtime() + seconds; MPI_Wtime() < end;)
        continue;
}

static void naps_too(int signal)
{
    (void)signal;
    usleep(1);
}

static void jumps(int signal)
{
    siglongjmp(out_of_sleep, signal);
}

/* It repeats, in case the first comes before the sleep. */
static void interrupt_with(void (*handler)(int))
{
    struct timeval period = {.tv_usec = handler ? 20000 : 0};
    setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler ? handler : SIG_IGN}, NULL);
}

static void each_sleep(void)
{
    struct timespec nap = {.tv_nsec = 20000000};
    errno = EDOM;
    CHECK(sleep(0) == 0 && usleep(20000) == 0 && nanosleep(&nap, NULL) == 0);
    CHECK(clock_nanosleep(CLOCK_MONOTONIC, 0, &nap, NULL) == 0 && errno == EDOM);
    CHECK(nanosleep((struct timespec *)8, NULL) == -1 && errno == EFAULT);
}

static void interrupted(void)
{
    struct timespec left = {0};
    interrupt_with(naps_too);
    CHECK(nanosleep(&(struct timespec){.tv_sec = 100}, &left) == -1 && errno == EINTR);
    interrupt_with(NULL);
    CHECK(left.tv_sec > 0);
}

static void jumped_out(void)
{
    if (!sigsetjmp(out_of_sleep, 1)) {
        interrupt_with(jumps);
        sleep(100);
    }
    interrupt_with(NULL);
    MPI_Barrier(MPI_COMM_SELF);
}

static int sleeps_inside_mpi(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    return usleep(100);
}

static void *sleeps_aside(void *unused)
{
    usleep(100);
    return unused;
}

static void not_the_programs(void)
{
    int key = 0;
    MPI_Comm comm;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, sleeps_inside_mpi, &key, NULL);
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    MPI_Comm_set_attr(comm, key, NULL);
    MPI_Comm_free(&comm);
    pthread_t thread;
    pthread_create(&thread, NULL, sleeps_aside, NULL);
    pthread_join(thread, NULL);
}

static void sleeps(void)
{
    CASE(each_sleep);
    CASE(interrupted);
    CASE(jumped_out);
    CASE(not_the_programs);
}

/* annotated.f90 and annotated.py do the same. */
static void nested(void)
{
    for (int step = 0; step < 2; step++) {
        rankline_iteration_in();
        rankline_region_in("solve step");
        rankline_category("halo");
        MPI_Barrier(WORLD);
        rankline_category(NULL);
        rankline_region_out();
        rankline_iteration_out();
    }
    rankline_migrate();
}

static void misplaced(void)
{
    rankline_region_out();
    rankline_iteration_in();
    rankline_region_out();
    for (int depth = 0; depth < 300; depth++)
        rankline_region_in("deep");
    for (int depth = 0; depth < 300; depth++)
        rankline_region_out();
    MPI_Barrier(WORLD);
    rankline_region_in("left open");
}

static void sampled(void)
{
    int runs[5] = {0};
    for (int visit = 0; visit < 100; visit++) {
        RANKLINE_SAMPLE_LOCAL(5, 0)
        {
            runs[0]++;
            spin(0.002);
        }
        /* No three times can have a relative standard error as high as this. */
        RANKLINE_SAMPLE_LOCAL(50, 0.9)
        {
            runs[1]++;
            spin(1e-6);
        }
        RANKLINE_SAMPLE_LOCAL(0, 0)
        {
            runs[2]++;
        }
        RANKLINE_SAMPLE_LOCAL(2, 0)
        {
            runs[3]++;
            MPI_Barrier(MPI_COMM_SELF);
        }
    }
    for (int visit = 0; visit < 20; visit++) {
        if (visit % 2 == rank) {
            RANKLINE_SAMPLE_GLOBAL(6, 0)
            {
                runs[4]++;
            }
        }
        MPI_Barrier(WORLD);
    }
    printf("%d %d %d %d %d\n", runs[0], runs[1], runs[2], runs[3], runs[4]);
}

int main(int argc, char **argv)
{
    const char *scene = argc > 1 ? argv[1] : "";
    int is_outside = strcmp(scene, "outside") == 0;
    if (is_outside)
        rankline_region_in("before MPI_Init");
    /* MPI's own threads must not take the signal. */
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &alarm, NULL);
    cases_begin((char *[]){argv[0], NULL});
    pthread_sigmask(SIG_UNBLOCK, &alarm, NULL);

    if (strcmp(scene, "sleeps") == 0)
        sleeps();
    else if (strcmp(scene, "misplaced") == 0)
        misplaced();
    else if (strcmp(scene, "sampled") == 0)
        sampled();
    else
        nested();
    MPI_Finalize();
    if (is_outside)
        rankline_region_out();
    return 0;
}
