/* Peers through every kind of communicator, and sizes through datatypes. 3 ranks. */
#define _GNU_SOURCE
#include "cases.h"

#include <sys/mman.h>
#include <unistd.h>

static char buffer[ROOM];

/* The first member sends 3 bytes to the last, which takes them from any source. */
static void first_to_last(MPI_Comm comm)
{
    int position, size;
    if (comm == MPI_COMM_NULL)
        return;
    MPI_Comm_rank(comm, &position);
    MPI_Comm_size(comm, &size);
    if (position == 0)
        send_bytes(3, size - 1, 5, comm);
    if (position == size - 1)
        receive_bytes(3, MPI_ANY_SOURCE, 5, comm);
    MPI_Comm_free(&comm);
}

static MPI_Comm split(int colour, int key)
{
    MPI_Comm comm;
    MPI_Comm_split(WORLD, colour, key, &comm);
    return comm;
}

static MPI_Group ranks_2_and_1(void)
{
    MPI_Group world, group;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 2, (int[]){2, 1}, &group);
    MPI_Group_free(&world);
    return group;
}

/* Rank 0 is left out of the first split, and must still agree on the second. */
static void split_and_reused(void)
{
    first_to_last(split(rank == 0 ? MPI_UNDEFINED : 0, rank));
    first_to_last(split(0, -rank));
}

static void made_from_groups(void)
{
    MPI_Group group = ranks_2_and_1();
    MPI_Comm comm;
    for (int i = 0; rank > 0 && i < 2; i++) {
        MPI_Comm_create_group(WORLD, group, 9, &comm);
        first_to_last(comm);
    }
    MPI_Comm_create(WORLD, group, &comm);
    first_to_last(comm);
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, -rank, MPI_INFO_NULL, &comm);
    first_to_last(comm);
    MPI_Group_free(&group);
}

static void cartesian(void)
{
    MPI_Comm reversed = split(0, -rank), grid, row;
    MPI_Cart_create(reversed, 2, (int[]){1, 2}, (int[]){0, 1}, 0, &grid);
    if (grid != MPI_COMM_NULL) {
        MPI_Cart_sub(grid, (int[]){0, 1}, &row);
        first_to_last(row);
    }
    first_to_last(grid);
    MPI_Comm_free(&reversed);
}

/* Same ranks and tag on each; the messages are received in the opposite order. */
static void cross(MPI_Comm one, MPI_Comm other)
{
    if (rank == 0) {
        MPI_Request request;
        MPI_Isend(payload(1), 1, MPI_BYTE, 1, 5, one, &request);
        send_bytes(2, 1, 5, other);
        wait_for(&request);
    }
    if (rank == 1) {
        receive_bytes(2, 0, 5, other);
        receive_bytes(1, 0, 5, one);
    }
}

static void duplicate(void)
{
    MPI_Comm copy;
    MPI_Comm_dup(WORLD, &copy);
    cross(WORLD, copy);
    MPI_Comm_free(&copy);
}

static void duplicates_completed_in_any_order(void)
{
    MPI_Comm copies[2];
    MPI_Request requests[2];
    MPI_Comm_idup(WORLD, &copies[0], &requests[0]);
    MPI_Comm_idup(WORLD, &copies[1], &requests[1]);
    wait_for(&requests[rank % 2]);
    wait_for(&requests[1 - rank % 2]);
    cross(copies[0], copies[1]);
    MPI_Comm_free(&copies[0]);
    MPI_Comm_free(&copies[1]);
}

/* The groups are {0} and {2, 1}. */
static void intercommunicator(void)
{
    MPI_Comm side = split(rank > 0, -rank), inter, copy, merged;
    MPI_Intercomm_create(side, 0, WORLD, rank > 0 ? 0 : 2, 9, &inter);
    MPI_Comm_dup(inter, &copy);
    cross(inter, copy);
    if (rank == 2)
        send_bytes(4, 0, 6, inter);
    if (rank == 0)
        receive_bytes(4, MPI_ANY_SOURCE, 6, inter);
    MPI_Intercomm_merge(inter, rank == 0, &merged);
    first_to_last(merged);
    MPI_Comm_free(&copy);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&side);
}

static void communicator_freed_while_pending(void)
{
    MPI_Comm reversed = split(0, -rank), later;
    MPI_Request request;
    if (rank == 0)
        request = post_receive(buffer, MPI_ANY_SOURCE, 5, reversed);
    if (rank == 2)
        send_bytes(7, 2, 5, reversed);
    MPI_Comm_free(&reversed);
    MPI_Comm_dup(WORLD, &later);
    if (rank == 0) {
        wait_for(&request);
        CHECK(holds_payload(buffer, 7));
    }
    MPI_Comm_free(&later);
}

static MPI_Datatype every_other_int(int count)
{
    MPI_Datatype type;
    MPI_Type_vector(count, 1, 2, MPI_INT, &type);
    MPI_Type_commit(&type);
    return type;
}

static void datatypes_freed_and_reused(void)
{
    int values[2][8] = {{1, 0, 2, 0, 3}, {1, 0, 2, 0, 3}};
    MPI_Request requests[2];
    if (rank == 2)
        return;
    for (int i = 0; i < 2; i++) {
        MPI_Datatype type = every_other_int(i + 2);
        if (rank == 0)
            MPI_Isend(values[i], 1, type, 1, 5, WORLD, &requests[i]);
        else
            MPI_Irecv(memset(values[i], 0, sizeof values[i]), 1, type, 0, 5, WORLD, &requests[i]);
        MPI_Type_free(&type);
    }
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    CHECK(values[0][2] == 2 && values[1][4] == 3);
}

static void to_self(void)
{
    if (rank != 2)
        return;
    MPI_Request request = post_receive(buffer, 2, 5, WORLD);
    char other[ROOM];
    MPI_Sendrecv(payload(1), 1, MPI_BYTE, 0, 5, other, ROOM, MPI_BYTE, 0, 5, MPI_COMM_SELF,
                 MPI_STATUS_IGNORE);
    send_bytes(2, 2, 5, WORLD);
    wait_for(&request);
    CHECK(holds_payload(other, 1) && holds_payload(buffer, 2));
}

/* Three ints are one and a half elements of the receiver's type. */
static void shorter_than_posted(void)
{
    int values[16] = {0};
    MPI_Datatype pair = every_other_int(2);
    if (rank == 0) {
        MPI_Send((int[]){1, 2, 3}, 3, MPI_INT, 1, 5, WORLD);
        MPI_Send(NULL, 0, MPI_INT, 1, 6, WORLD);
    }
    for (int tag = 5; rank == 1 && tag <= 6; tag++)
        MPI_Recv(values, 4, pair, 0, tag, WORLD, MPI_STATUS_IGNORE);
    CHECK(rank != 1 || values[3] == 3);
    MPI_Type_free(&pair);
}

/* The same memory mapped over and over, so that the test needs little of it. */
static char *map_repeated(size_t piece, int pieces)
{
    int file = memfd_create("piece", 0);
    char *all = mmap(NULL, piece * pieces, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(all != MAP_FAILED && ftruncate(file, piece) == 0);
    for (int i = 0; i < pieces; i++)
        CHECK(mmap(all + i * piece, piece, PROT_READ | PROT_WRITE,
                   MAP_SHARED | MAP_FIXED | MAP_POPULATE, file, 0) != MAP_FAILED);
    close(file);
    return all;
}

static void over_2_gib(void)
{
    enum {
        PIECE = 1 << 20,
        PIECES = 2049,
        DOUBLES = PIECE / sizeof(double) * PIECES
    };
    if (rank == 2)
        return;
    char *all = map_repeated(PIECE, PIECES);
    all[PIECE - 1] = rank == 0;
    if (rank == 0)
        MPI_Send(all, DOUBLES, MPI_DOUBLE, 1, 5, WORLD);
    else
        MPI_Recv(all, DOUBLES, MPI_DOUBLE, 0, 5, WORLD, MPI_STATUS_IGNORE);
    CHECK(all[PIECE - 1] == 1);
    munmap(all, (size_t)PIECE * PIECES);
}

int main(int argc, char **argv)
{
    cases_begin(argv);
    CASE(split_and_reused);
    CASE(made_from_groups);
    CASE(cartesian);
    CASE(duplicate);
    CASE(duplicates_completed_in_any_order);
    CASE(intercommunicator);
    CASE(communicator_freed_while_pending);
    CASE(datatypes_freed_and_reused);
    CASE(to_self);
    CASE(shorter_than_posted);
    CASE(over_2_gib);
    return MPI_Finalize();
}
