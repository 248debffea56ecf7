/* A ring of one message, in a program with the habits named on the command line. */
#define _GNU_SOURCE
#include "cases.h"

#include <dlfcn.h>
#include <locale.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static char **habits;
static int is_child;

static int has(const char *habit)
{
    for (char **each = habits; *each; each++)
        if (strcmp(*each, habit) == 0)
            return 1;
    return 0;
}

static void finalize(void)
{
    if (is_child)
        return;
    MPI_Barrier(WORLD);
    MPI_Finalize();
}

__attribute__((destructor)) static void destruct(void)
{
    if (has("destructor"))
        finalize();
}

static void start_children(void)
{
    int status;
    pid_t child = fork();
    if (child == 0) {
        is_child = 1;
        usleep(1);
        rankline_region_in("child");
        exit(0);
    }
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    CHECK(system("sleep 0") == 0);
}

/* The tracer exports this MPI-4 function, but must not make it seem to be there. */
__attribute__((weak)) int MPI_Send_c(const void *, MPI_Count, MPI_Datatype, int, int, MPI_Comm);

static void probe_for_mpi_4(void)
{
    CHECK((MPI_Send_c != NULL) == (MPI_VERSION >= 4));
    CHECK((dlsym(RTLD_DEFAULT, "MPI_Send_c") != NULL) == (MPI_VERSION >= 4));
}

/* Lets the test do something while the job runs. */
static void wait_for_test(void)
{
    mkdir("running", 0777);
    while (access("go", F_OK) != 0)
        usleep(10000);
}

int main(int argc, char **argv)
{
    char buffer[ROOM];
    int size;
    habits = argv + 1;
    if (has("comma"))
        CHECK(setlocale(LC_ALL, "") && *localeconv()->decimal_point == ',');
    if (has("atexit"))
        atexit(finalize);
    cases_begin(argv);
    MPI_Comm_size(WORLD, &size);
    if (has("chdir"))
        CHECK(chdir("elsewhere") == 0);
    if (has("children"))
        start_children();
    if (has("probe"))
        probe_for_mpi_4();
    MPI_Request request = post_receive(buffer, MPI_ANY_SOURCE, 5, WORLD);
    send_bytes(3, (rank + 1) % size, 5, WORLD);
    wait_for(&request);
    CHECK(holds_payload(buffer, 3));
    if (has("linger"))
        wait_for_test();
    if (rank == 0)
        puts("ring closed");
    fflush(stdout);
    if (!has("atexit") && !has("destructor"))
        finalize();
    if (has("fail"))
        _exit(7);
    return 0;
}
