/* Calls that fail, and the program's callbacks that call MPI from inside MPI. 2 ranks. */
#include "cases.h"

#include <errno.h>
#include <setjmp.h>

static char buffer[ROOM];
static int errors_raised;

static int class_of(int code)
{
    int class;
    MPI_Error_class(code, &class);
    return class;
}

static void count_error(MPI_Comm *comm, int *code, ...)
{
    errors_raised++;
}

static void set_handler(MPI_Comm comm, MPI_Comm_errhandler_function *function)
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(function, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    MPI_Errhandler_free(&handler);
}

#define FAILS(class, call)                                                                         \
    (errors_raised = 0, CHECK(class_of(call) == (class)), CHECK(errors_raised == 1))

/* The good message at the end must not be matched with any of the failed calls. */
static void bad_arguments(void)
{
    MPI_Request request;
    MPI_Comm comm = MPI_COMM_NULL;
    if (rank == 0) {
        FAILS(MPI_ERR_RANK, MPI_Send(buffer, 1, MPI_BYTE, 99, 5, WORLD));
        FAILS(MPI_ERR_COUNT, MPI_Send(buffer, -1, MPI_BYTE, 1, 5, WORLD));
        FAILS(MPI_ERR_TYPE, MPI_Send(buffer, 1, MPI_DATATYPE_NULL, 1, 5, WORLD));
        FAILS(MPI_ERR_COMM, MPI_Send(buffer, 1, MPI_BYTE, 1, 5, MPI_COMM_NULL));
        FAILS(MPI_ERR_TAG, MPI_Isend(buffer, 1, MPI_BYTE, 1, -5, WORLD, &request));
        FAILS(MPI_ERR_ROOT, MPI_Bcast(buffer, 1, MPI_BYTE, 99, WORLD));
        FAILS(MPI_ERR_COMM, MPI_Comm_free(&comm));
        send_bytes(3, 1, 5, WORLD);
    } else {
        FAILS(MPI_ERR_TYPE, MPI_Recv(buffer, 1, MPI_DATATYPE_NULL, 0, 5, WORLD, MPI_STATUS_IGNORE));
        FAILS(MPI_ERR_COUNT, MPI_Irecv(buffer, -1, MPI_BYTE, 0, 5, WORLD, &request));
        FAILS(MPI_ERR_COMM, MPI_Comm_dup(MPI_COMM_NULL, &comm));
        receive_bytes(3, 0, 5, WORLD);
    }
}

static void null_pointers(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    int number;
    if (rank != 0)
        return;
    errors_raised = 0;
    CHECK(MPI_Wait(NULL, MPI_STATUS_IGNORE) != MPI_SUCCESS);
    CHECK(MPI_Waitall(2, NULL, MPI_STATUSES_IGNORE) != MPI_SUCCESS);
    CHECK(MPI_Waitany(-1, &request, &number, MPI_STATUS_IGNORE) != MPI_SUCCESS);
    CHECK(MPI_Test(&request, NULL, MPI_STATUS_IGNORE) != MPI_SUCCESS);
    CHECK(MPI_Start(NULL) != MPI_SUCCESS);
    CHECK(MPI_Request_free(NULL) != MPI_SUCCESS);
    CHECK(MPI_Isend(buffer, 1, MPI_BYTE, 1, 5, WORLD, NULL) != MPI_SUCCESS);
    CHECK(errors_raised == 7);
}

/* The failed receive uses up the first message. */
static void truncated(void)
{
    if (rank == 0) {
        send_bytes(8, 1, 5, WORLD);
        send_bytes(3, 1, 5, WORLD);
        return;
    }
    FAILS(MPI_ERR_TRUNCATE, MPI_Recv(buffer, 4, MPI_BYTE, 0, 5, WORLD, MPI_STATUS_IGNORE));
    receive_bytes(3, 0, 5, WORLD);
}

/* Of three receives one succeeds, one is truncated, and one gets its message afterwards. */
static void error_in_status(void)
{
    char small[4], late[ROOM];
    MPI_Request requests[3];
    MPI_Status statuses[3];
    int count, indices[3];
    if (rank == 0) {
        send_bytes(1, 1, 1, WORLD);
        send_bytes(8, 1, 2, WORLD);
        send_bytes(4, 1, 4, WORLD);
        MPI_Barrier(WORLD);
        send_bytes(3, 1, 3, WORLD);
        return;
    }
    requests[0] = post_receive(buffer, 0, 1, WORLD);
    MPI_Irecv(small, sizeof small, MPI_BYTE, 0, 2, WORLD, &requests[1]);
    requests[2] = post_receive(late, 0, 3, WORLD);
    receive_bytes(4, 0, 4, WORLD);
    FAILS(MPI_ERR_IN_STATUS, MPI_Waitsome(3, requests, &count, indices, statuses));
    CHECK(count == 2 && class_of(statuses[1].MPI_ERROR) == MPI_ERR_TRUNCATE);
    MPI_Barrier(WORLD);
    wait_for(&requests[2]);
    CHECK(holds_payload(buffer, 1) && holds_payload(late, 3));
}

static void errno_and_status_untouched(void)
{
    MPI_Status status = {.MPI_ERROR = 12345};
    errno = EDOM;
    if (rank == 0)
        MPI_Send(buffer, 1, MPI_BYTE, MPI_PROC_NULL, 5, WORLD);
    CHECK(errno == EDOM);
    if (rank == 0)
        send_bytes(3, 1, 5, WORLD);
    else
        MPI_Recv(buffer, ROOM, MPI_BYTE, 0, 5, WORLD, &status);
    CHECK(status.MPI_ERROR == 12345);
}

static void send_from_handler(MPI_Comm *comm, int *code, ...)
{
    send_bytes(6, 1, 5, WORLD);
}

static void error_handler_sends(void)
{
    set_handler(MPI_COMM_SELF, send_from_handler);
    if (rank == 0)
        CHECK(MPI_Send(buffer, 1, MPI_BYTE, 99, 5, MPI_COMM_SELF) != MPI_SUCCESS);
    else
        receive_bytes(6, 0, 5, WORLD);
    set_handler(MPI_COMM_SELF, count_error);
}

static jmp_buf recovery;

static void jump_from_handler(MPI_Comm *comm, int *code, ...)
{
    longjmp(recovery, 1);
}

/* As a C++ program's handler does by throwing. The failed call never returns. */
static void error_handler_jumps(void)
{
    set_handler(MPI_COMM_SELF, jump_from_handler);
    if (rank == 0 && !setjmp(recovery))
        MPI_Ssend(buffer, 1, MPI_BYTE, 99, 5, MPI_COMM_SELF);
    if (rank == 0)
        send_bytes(6, 1, 5, WORLD);
    else
        receive_bytes(6, 0, 5, WORLD);
    set_handler(MPI_COMM_SELF, count_error);
}

static int exchange_on_delete(MPI_Comm comm, int key, void *value, void *state)
{
    if (rank == 0)
        send_bytes(7, 1, 8, WORLD);
    else
        receive_bytes(7, 0, 8, WORLD);
    return MPI_SUCCESS;
}

static void attach_exchange(MPI_Comm comm)
{
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, exchange_on_delete, &key, NULL);
    MPI_Comm_set_attr(comm, key, NULL);
    MPI_Comm_free_keyval(&key);
}

static void attribute_deleted(void)
{
    MPI_Comm copy;
    MPI_Comm_dup(WORLD, &copy);
    attach_exchange(copy);
    MPI_Comm_free(&copy);
}

/* The nested wait needs a status of its own while the outer one is in use. */
static int query_receives(void *state, MPI_Status *status)
{
    MPI_Request request = post_receive(buffer, MPI_ANY_SOURCE, 6, WORLD);
    MPI_Waitall(1, &request, MPI_STATUSES_IGNORE);
    MPI_Status_set_cancelled(status, 0);
    return MPI_Status_set_elements(status, MPI_BYTE, 0);
}

static int free_nothing(void *state)
{
    return MPI_SUCCESS;
}

static int cancel_nothing(void *state, int complete)
{
    return MPI_SUCCESS;
}

static void generalized_request(void)
{
    char outer[ROOM];
    MPI_Request requests[2];
    MPI_Status statuses[2];
    if (rank == 0) {
        send_bytes(1, 1, 5, WORLD);
        send_bytes(2, 1, 6, WORLD);
        return;
    }
    requests[0] = post_receive(outer, MPI_ANY_SOURCE, 5, WORLD);
    MPI_Grequest_start(query_receives, free_nothing, cancel_nothing, NULL, &requests[1]);
    MPI_Grequest_complete(requests[1]);
    MPI_Waitall(2, requests, statuses);
    CHECK(holds_payload(outer, 1) && holds_payload(buffer, 2));
}

static void finalize_deletes_attribute(void)
{
    attach_exchange(MPI_COMM_SELF);
}

int main(int argc, char **argv)
{
    cases_begin(argv);
    set_handler(WORLD, count_error);
    set_handler(MPI_COMM_SELF, count_error);
    CASE(bad_arguments);
    CASE(null_pointers);
    CASE(truncated);
    CASE(error_in_status);
    CASE(errno_and_status_untouched);
    CASE(error_handler_sends);
    CASE(error_handler_jumps);
    CASE(attribute_deleted);
    CASE(generalized_request);
    CASE(finalize_deletes_attribute);
    return MPI_Finalize();
}
