/* The eight completion calls on wildcards, on arrays with holes and on no requests. 3 ranks. */
#include "cases.h"

enum completer {
    WAIT,
    WAITALL,
    WAITANY,
    WAITSOME,
    TEST,
    TESTALL,
    TESTANY,
    TESTSOME
};

static enum completer completer;

/* Returns the index or the count that the call reports, or 0 if it reports neither. */
static int complete(int count, MPI_Request *requests, MPI_Status *statuses, int *indices)
{
    MPI_Status *status = statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : statuses;
    int flag, result = 0;
    if (completer == WAIT)
        MPI_Wait(&requests[count - 1], status);
    if (completer == WAITALL)
        MPI_Waitall(count, requests, statuses);
    if (completer == WAITANY)
        MPI_Waitany(count, requests, &result, status);
    if (completer == WAITSOME)
        MPI_Waitsome(count, requests, &result, indices, statuses);
    if (completer == TEST)
        POLL_UNTIL(flag, MPI_Test(&requests[count - 1], &flag, status));
    if (completer == TESTALL)
        POLL_UNTIL(flag, MPI_Testall(count, requests, &flag, statuses));
    if (completer == TESTANY)
        POLL_UNTIL(flag, MPI_Testany(count, requests, &result, &flag, status));
    if (completer == TESTSOME)
        POLL_UNTIL(result, MPI_Testsome(count, requests, &result, indices, statuses));
    return result;
}

/* MPICH 4.0 fails an assertion of its own on a persistent request in Testall. */
static MPI_Request inactive_request(void)
{
    MPI_Request request;
    MPI_Recv_init(NULL, 0, MPI_BYTE, 2, 21, WORLD, &request);
#ifdef MPICH
    if (completer == TESTALL)
        MPI_Request_free(&request);
#endif
    return request;
}

static void release(MPI_Request *request)
{
    if (*request != MPI_REQUEST_NULL)
        MPI_Request_free(request);
}

/* The one live request is last, behind null ones and an inactive one. */
static void receive_wildcard(int count, MPI_Status *statuses)
{
    if (rank == 2)
        send_bytes(10, 0, 21, WORLD);
    if (rank != 0)
        return;
    char buffer[ROOM];
    MPI_Request *requests = malloc(count * sizeof(MPI_Request));
    int *indices = calloc(count, sizeof(int));
    for (int i = 0; i < count; i++)
        requests[i] = MPI_REQUEST_NULL;
    requests[1] = inactive_request();
    requests[count - 1] = post_receive(buffer, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD);
    int result = complete(count, requests, statuses, indices);
    CHECK(holds_payload(buffer, 10) && requests[count - 1] == MPI_REQUEST_NULL);
    if (completer % 4 == WAITANY)
        CHECK(result == count - 1);
    if (completer % 4 == WAITSOME)
        CHECK(result == 1 && indices[0] == count - 1);
    if (statuses != MPI_STATUSES_IGNORE)
        CHECK(status_is(&statuses[completer % 4 == WAITALL ? count - 1 : 0], 2, 21, 10));
    release(&requests[1]);
    free(requests);
    free(indices);
}

static void status_ignored(void)
{
    receive_wildcard(3, MPI_STATUSES_IGNORE);
}

static void status_kept(void)
{
    MPI_Status statuses[3];
    receive_wildcard(3, statuses);
}

static void long_array(void)
{
    receive_wildcard(100000, MPI_STATUSES_IGNORE);
}

static void complete_nothing(int count, MPI_Request *requests)
{
    int indices[2];
    int result = complete(count, requests, MPI_STATUSES_IGNORE, indices);
    CHECK(result == (completer % 4 >= WAITANY ? MPI_UNDEFINED : 0));
}

static void nothing_active(void)
{
    MPI_Request requests[2] = {MPI_REQUEST_NULL};
    if (rank != 0)
        return;
    requests[1] = inactive_request();
    complete_nothing(2, requests);
    release(&requests[1]);
    complete_nothing(2, requests);
}

static void empty_array(void)
{
    if (rank == 0 && completer % 4 != WAIT)
        complete_nothing(0, NULL);
}

static void with_each_completer(const char *name, void (*body)(void))
{
    static const char *const names[] = {"Wait", "Waitall", "Waitany", "Waitsome",
                                        "Test", "Testall", "Testany", "Testsome"};
    for (completer = WAIT; completer <= TESTSOME; completer++) {
        char full_name[64];
        snprintf(full_name, sizeof full_name, "%s_%s", name, names[completer]);
        case_run(full_name, body);
    }
}

int main(int argc, char **argv)
{
    cases_begin(argv);
    with_each_completer("status_ignored", status_ignored);
    with_each_completer("status_kept", status_kept);
    with_each_completer("long_array", long_array);
    with_each_completer("nothing_active", nothing_active);
    with_each_completer("empty_array", empty_array);
    return MPI_Finalize();
}
