/* under_pressure CALLS [OBSTACLE]: makes calls that compress badly, and prints a sum over the
 * ranks. The obstacle comes up after the first 10 calls. */
#include "cases.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

static void *make_calls(void *count)
{
    for (long i = 0; i < *(long *)count; i++) {
        int tag = rand() % 30000;
        errno = EDOM;
        send_bytes(1 + rand() % ROOM, MPI_PROC_NULL, tag, WORLD);
        CHECK(errno == EDOM);
    }
    return NULL;
}

/* A thread's first call makes the tracer look for more room. */
static void make_calls_in_thread(long count)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, make_calls, &count) == 0);
    pthread_join(thread, NULL);
}

static void make_calls_without_descriptors(long count)
{
    struct rlimit usual;
    getrlimit(RLIMIT_NOFILE, &usual);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, usual.rlim_max});
    make_calls(&count);
    make_calls_in_thread(10);
    setrlimit(RLIMIT_NOFILE, &usual);
}

static void fill_disk(void)
{
    static char zeros[1 << 16];
    int file = open("small/filler", O_CREAT | O_WRONLY | O_APPEND, 0666);
    while (write(file, zeros, sizeof zeros) > 0)
        continue;
    CHECK(errno == ENOSPC);
    close(file);
}

/* What becomes of the tracer's descriptors in a program that closes all it does not know. */
static void reuse_descriptors(void)
{
    int own = open("results", O_CREAT | O_RDWR, 0666);
    for (int descriptor = 0; descriptor < 2048; descriptor++) {
        char link[64], target[4096] = "";
        snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
        if (readlink(link, target, sizeof target - 1) > 0 && strstr(target, ".rankline"))
            dup2(own, descriptor);
    }
}

int main(int argc, char **argv)
{
    long count = atol(argv[1]), total;
    const char *obstacle = argc > 2 ? argv[2] : "";
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &(int){0});
    MPI_Comm_rank(WORLD, &rank);
    make_calls(&(long){10});
    MPI_Barrier(WORLD);
    if (strcmp(obstacle, "file_size") == 0)
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){20000, 20000});
    if (strcmp(obstacle, "full_disk") == 0)
        fill_disk();
    if (strcmp(obstacle, "reused") == 0)
        reuse_descriptors();
    if (strcmp(obstacle, "removed") == 0 && rank == 0)
        CHECK(system("rm -r trace.rankline") == 0);
    if (strcmp(obstacle, "descriptors") == 0) {
        make_calls_without_descriptors(count);
    } else {
        make_calls(&count);
        make_calls_in_thread(10);
    }
    MPI_Allreduce(&count, &total, 1, MPI_LONG, MPI_SUM, WORLD);
    if (rank == 0)
        printf("total %ld\n", total);
    return MPI_Finalize();
}
