/* Which receive gets which message, over the whole life of a request. 3 ranks. */
#include "cases.h"

static char first[ROOM], second[ROOM];

/* Rank 0 sends 1 byte and then 2 bytes to rank 1, with the same tag. */
static int is_receiver_of_two(void)
{
    if (rank == 0) {
        send_bytes(1, 1, 5, WORLD);
        send_bytes(2, 1, 5, WORLD);
    }
    return rank == 1;
}

static void completed_in_reverse(void)
{
    if (!is_receiver_of_two())
        return;
    MPI_Request early = post_receive(first, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD);
    MPI_Request late = post_receive(second, 0, 5, WORLD);
    wait_for(&late);
    wait_for(&early);
    CHECK(holds_payload(first, 1) && holds_payload(second, 2));
}

static void blocking_behind_pending(void)
{
    if (!is_receiver_of_two())
        return;
    MPI_Request request = post_receive(first, 0, 5, WORLD);
    receive_bytes(2, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD);
    wait_for(&request);
    CHECK(holds_payload(first, 1));
}

static void copied_handles(void)
{
    if (!is_receiver_of_two())
        return;
    MPI_Request requests[2];
    MPI_Irecv(first, ROOM, MPI_BYTE, 0, 5, WORLD, &requests[0]);
    MPI_Irecv(second, ROOM, MPI_BYTE, 0, 5, WORLD, &requests[1]);
    MPI_Request swapped = requests[0];
    requests[0] = requests[1];
    requests[1] = swapped;
    wait_for(&requests[0]);
    CHECK(holds_payload(second, 2));
    wait_for(&requests[1]);
}

static void shared_handles(void)
{
    MPI_Request requests[5];
    if (rank == 0) {
        for (int i = 0; i < 3; i++)
            MPI_Isend(payload(i + 1), i + 1, MPI_BYTE, 1, i, WORLD, &requests[i]);
        MPI_Isend(payload(4), 4, MPI_BYTE, MPI_PROC_NULL, 3, WORLD, &requests[3]);
        MPI_Irecv(first, ROOM, MPI_BYTE, MPI_PROC_NULL, 4, WORLD, &requests[4]);
        wait_for(&requests[2]);
        MPI_Waitall(5, requests, MPI_STATUSES_IGNORE);
    }
    for (int i = 2; rank == 1 && i >= 0; i--)
        receive_bytes(i + 1, 0, i, WORLD);
}

static void matching_probe(void)
{
    if (!is_receiver_of_two())
        return;
    MPI_Message message;
    MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &message, MPI_STATUS_IGNORE);
    receive_bytes(2, 0, 5, WORLD);
    MPI_Mrecv(first, ROOM, MPI_BYTE, &message, MPI_STATUS_IGNORE);
    CHECK(holds_payload(first, 1));
}

static void polled_matching_probe(void)
{
    if (!is_receiver_of_two())
        return;
    MPI_Message early, late;
    MPI_Request request;
    int found;
    POLL_UNTIL(found, MPI_Improbe(0, MPI_ANY_TAG, WORLD, &found, &early, MPI_STATUS_IGNORE));
    MPI_Mprobe(0, 5, WORLD, &late, MPI_STATUS_IGNORE);
    MPI_Mrecv(second, ROOM, MPI_BYTE, &late, MPI_STATUS_IGNORE);
    MPI_Imrecv(first, ROOM, MPI_BYTE, &early, &request);
    wait_for(&request);
    CHECK(holds_payload(first, 1) && holds_payload(second, 2));
}

static void plain_probes(void)
{
    if (!is_receiver_of_two())
        return;
    MPI_Status status;
    int found;
    MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
    CHECK(status_is(&status, 0, 5, 1));
    POLL_UNTIL(found, MPI_Iprobe(0, 5, WORLD, &found, MPI_STATUS_IGNORE));
    receive_bytes(1, 0, 5, WORLD);
    receive_bytes(2, 0, 5, WORLD);
}

static void no_process(void)
{
    MPI_Message message;
    MPI_Status status;
    if (rank != 0)
        return;
    send_bytes(3, MPI_PROC_NULL, 5, WORLD);
    MPI_Recv(first, ROOM, MPI_BYTE, MPI_PROC_NULL, 5, WORLD, &status);
    CHECK(status_is(&status, MPI_PROC_NULL, MPI_ANY_TAG, 0));
    MPI_Mprobe(MPI_PROC_NULL, 5, WORLD, &message, MPI_STATUS_IGNORE);
    CHECK(message == MPI_MESSAGE_NO_PROC);
    MPI_Mrecv(first, ROOM, MPI_BYTE, &message, MPI_STATUS_IGNORE);
}

static void persistent(void)
{
    MPI_Request requests[2];
    if (rank == 2)
        return;
    for (int i = 0; i < 2; i++)
        if (rank == 0)
            MPI_Send_init(payload(i + 1), i + 1, MPI_BYTE, 1, 5, WORLD, &requests[i]);
        else
            MPI_Recv_init(i ? second : first, ROOM, MPI_BYTE, 0, MPI_ANY_TAG, WORLD, &requests[i]);
    MPI_Start(&requests[rank]);
    MPI_Start(&requests[1 - rank]);
    wait_for(&requests[0]);
    wait_for(&requests[1]);
    CHECK(rank == 0 || (holds_payload(first, 2) && holds_payload(second, 1)));
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

/* Open MPI replaces the handle of a buffered send that is restarted before it has left. */
static void restarted_while_buffered(void)
{
    enum {
        BYTES = 100000,
        ROUNDS = 3
    };
    static char message[BYTES], space[ROUNDS * (BYTES + MPI_BSEND_OVERHEAD)];
    if (rank == 0) {
        MPI_Request request;
        MPI_Buffer_attach(space, sizeof space);
        MPI_Bsend_init(message, BYTES, MPI_BYTE, 1, 5, WORLD, &request);
        for (int i = 0; i < ROUNDS; i++) {
            message[BYTES - 1] = i;
            MPI_Start(&request);
            wait_for(&request);
        }
        MPI_Request_free(&request);
    }
    MPI_Barrier(WORLD);
    for (int i = 0; rank == 1 && i < ROUNDS; i++) {
        MPI_Recv(message, BYTES, MPI_BYTE, 0, 5, WORLD, MPI_STATUS_IGNORE);
        CHECK(message[BYTES - 1] == i);
    }
    if (rank == 0)
        MPI_Buffer_detach(&(void *){NULL}, &(int){0});
}

static void cancelled_receive(void)
{
    if (rank == 1) {
        MPI_Request request = post_receive(first, 0, 5, WORLD);
        MPI_Cancel(&request);
        wait_for(&request);
    }
    MPI_Barrier(WORLD);
    if (!is_receiver_of_two())
        return;
    receive_bytes(1, 0, 5, WORLD);
    receive_bytes(2, 0, 5, WORLD);
}

static void cancelled_too_late(void)
{
    if (!is_receiver_of_two())
        return;
    MPI_Request request = post_receive(first, 0, 5, WORLD);
    MPI_Status status;
    int cancelled;
    receive_bytes(2, 0, 5, WORLD);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    CHECK(!cancelled && holds_payload(first, 1));
}

static void freed_send(void)
{
    MPI_Request request;
    if (rank == 0) {
        MPI_Issend(payload(3), 3, MPI_BYTE, 1, 5, WORLD, &request);
        MPI_Request_free(&request);
    }
    if (rank == 1)
        receive_bytes(3, 0, 5, WORLD);
}

static void freed_receive(void)
{
    if (!is_receiver_of_two())
        return;
    MPI_Request request = post_receive(first, 0, 5, WORLD);
    MPI_Request_free(&request);
    receive_bytes(2, 0, 5, WORLD);
    CHECK(holds_payload(first, 1));
}

static void peeked_status(void)
{
    if (!is_receiver_of_two())
        return;
    MPI_Request request = post_receive(first, MPI_ANY_SOURCE, 5, WORLD);
    int done;
    POLL_UNTIL(done, MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE));
    CHECK(holds_payload(first, 1));
    wait_for(&request);
    receive_bytes(2, 0, 5, WORLD);
}

static void send_modes(void)
{
    static char space[2 * (ROOM + MPI_BSEND_OVERHEAD)], buffers[6][ROOM];
    MPI_Request requests[6];
    for (int i = 0; rank == 1 && i < 6; i++)
        requests[i] = post_receive(buffers[i], 0, i, WORLD);
    MPI_Barrier(WORLD);
    if (rank == 0) {
        MPI_Buffer_attach(space, sizeof space);
        MPI_Ssend(payload(1), 1, MPI_BYTE, 1, 0, WORLD);
        MPI_Bsend(payload(2), 2, MPI_BYTE, 1, 1, WORLD);
        MPI_Rsend(payload(3), 3, MPI_BYTE, 1, 2, WORLD);
        MPI_Issend(payload(4), 4, MPI_BYTE, 1, 3, WORLD, &requests[0]);
        MPI_Ibsend(payload(5), 5, MPI_BYTE, 1, 4, WORLD, &requests[1]);
        MPI_Irsend(payload(6), 6, MPI_BYTE, 1, 5, WORLD, &requests[2]);
        MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
        MPI_Buffer_detach(&(void *){NULL}, &(int){0});
    }
    if (rank == 1)
        MPI_Waitall(6, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; rank == 1 && i < 6; i++)
        CHECK(holds_payload(buffers[i], i + 1));
}

static void sendrecv_ring(void)
{
    int next = (rank + 1) % 3, previous = (rank + 2) % 3, value = rank;
    MPI_Sendrecv(payload(rank + 1), rank + 1, MPI_BYTE, next, rank, first, ROOM, MPI_BYTE,
                 MPI_ANY_SOURCE, previous, WORLD, MPI_STATUS_IGNORE);
    CHECK(holds_payload(first, previous + 1));
    MPI_Sendrecv_replace(&value, 1, MPI_INT, rank == 2 ? MPI_PROC_NULL : next, 7,
                         rank == 0 ? MPI_PROC_NULL : previous, MPI_ANY_TAG, WORLD,
                         MPI_STATUS_IGNORE);
    CHECK(value == (rank == 0 ? 0 : previous));
}

int main(int argc, char **argv)
{
    cases_begin(argv);
    CASE(completed_in_reverse);
    CASE(blocking_behind_pending);
    CASE(copied_handles);
    CASE(shared_handles);
    CASE(matching_probe);
    CASE(polled_matching_probe);
    CASE(plain_probes);
    CASE(no_process);
    CASE(persistent);
    CASE(restarted_while_buffered);
    CASE(cancelled_receive);
    CASE(cancelled_too_late);
    CASE(freed_send);
    CASE(freed_receive);
    CASE(peeked_status);
    CASE(send_modes);
    CASE(sendrecv_ring);
    return MPI_Finalize();
}
