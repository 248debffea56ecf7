/* Every collective in its blocking, nonblocking and persistent form; with -DLARGE, in the _c forms.
 * What MPI ignores points at memory that cannot be read. 3 ranks. */
#include "cases.h"

#ifdef LARGE
#define NAME(name) MPI_##name##_c
typedef MPI_Count count_t;
typedef MPI_Aint offset_t;
#else
#define NAME(name) MPI_##name
typedef int count_t;
typedef int offset_t;
#endif

#define GARBAGE ((void *)8)
#define NO_TYPE ((MPI_Datatype)8)
#define IF_ROOT(value, otherwise) (position == ROOT ? (value) : (otherwise))

enum {
    ROOT = 1,
    INTS = 16
};

static const count_t rising[] = {1, 2, 3}, ones[] = {1, 1, 1}, twos[] = {2, 2, 2};
static const offset_t offsets[] = {0, 4, 8}, byte_offsets[] = {0, 16, 32};
static const MPI_Aint addresses[] = {0, 16, 32};
static MPI_Datatype rising_types[3];

/* World ranks 2, 0, 1 in this order; its topologies; and an intercommunicator of {0} and {1, 2}. */
static MPI_Comm comm, triangle, line, star, inter;
static int position, out[INTS], in[INTS];
static MPI_Request request;

/* All values sent are 1. A call that works in place starts with ones in its receive buffer. */
static void prepare(int in_place)
{
    for (int i = 0; i < INTS; i++) {
        out[i] = 1;
        in[i] = in_place;
    }
}

static int sum_received(void)
{
    int sum = 0;
    for (int i = 0; i < INTS; i++)
        sum += in[i];
    return sum;
}

#define FORM(in_place, sum, ...) (prepare(in_place), __VA_ARGS__, CHECK(sum_received() == (sum)))
#if MPI_VERSION >= 4
#define PERSISTENT_FORM(in_place, sum, Name, ...)                                                  \
    FORM(in_place, sum, NAME(Name##_init)(__VA_ARGS__, MPI_INFO_NULL, &request),                   \
         MPI_Start(&request), wait_for(&request), MPI_Request_free(&request))
#else
#define PERSISTENT_FORM(...)
#endif
#define ALL_FORMS(sum, Name, Iname, ...)                                                           \
    FORM(0, sum, NAME(Name)(__VA_ARGS__));                                                         \
    FORM(0, sum, NAME(Iname)(__VA_ARGS__, &request), wait_for(&request));                          \
    PERSISTENT_FORM(0, sum, Name, __VA_ARGS__)
#define BLOCKING(sum, Name, ...) FORM(0, sum, NAME(Name)(__VA_ARGS__))
#define IN_PLACE(sum, Name, ...) FORM(1, sum, NAME(Name)(__VA_ARGS__))

static void barriers(void)
{
    MPI_Barrier(comm);
    MPI_Ibarrier(comm, &request);
    wait_for(&request);
#if MPI_VERSION >= 4
    MPI_Barrier_init(comm, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    wait_for(&request);
    MPI_Request_free(&request);
#endif
}

static void rooted(void)
{
    int mine = position + 1;
    void *root_in = IF_ROOT(in, NULL), *root_out = IF_ROOT(out, NULL);
    int two = IF_ROOT(2, -7);
    MPI_Datatype type = IF_ROOT(MPI_INT, MPI_DATATYPE_NULL);
    const count_t *counts = IF_ROOT(rising, GARBAGE);
    const offset_t *places = IF_ROOT(offsets, GARBAGE);
    ALL_FORMS(IF_ROOT(0, 5), Bcast, Ibcast, IF_ROOT(out, in), 5, MPI_INT, ROOT, comm);
    ALL_FORMS(IF_ROOT(15, 0), Reduce, Ireduce, out, root_in, 5, MPI_INT, MPI_SUM, ROOT, comm);
    ALL_FORMS(IF_ROOT(6, 0), Gather, Igather, out, 2, MPI_INT, root_in, two, type, ROOT, comm);
    ALL_FORMS(IF_ROOT(6, 0), Gatherv, Igatherv, out, mine, MPI_INT, root_in, counts, places, type,
              ROOT, comm);
    ALL_FORMS(2, Scatter, Iscatter, root_out, two, type, in, 2, MPI_INT, ROOT, comm);
    ALL_FORMS(mine, Scatterv, Iscatterv, root_out, counts, places, type, in, mine, MPI_INT, ROOT,
              comm);
}

static void unrooted(void)
{
    int mine = position + 1;
    count_t own[] = {mine, mine, mine};
    MPI_Datatype type = rising_types[position], own_types[] = {type, type, type};
    ALL_FORMS(15, Allreduce, Iallreduce, out, in, 5, MPI_INT, MPI_SUM, comm);
    ALL_FORMS(5 * mine, Scan, Iscan, out, in, 5, MPI_INT, MPI_SUM, comm);
    ALL_FORMS(position ? 5 * position : sum_received(), Exscan, Iexscan, out, in, 5, MPI_INT,
              MPI_SUM, comm);
    ALL_FORMS(6, Allgather, Iallgather, out, 2, MPI_INT, in, 2, MPI_INT, comm);
    ALL_FORMS(6, Allgatherv, Iallgatherv, out, mine, MPI_INT, in, rising, offsets, MPI_INT, comm);
    ALL_FORMS(6, Alltoall, Ialltoall, out, 2, MPI_INT, in, 2, MPI_INT, comm);
    ALL_FORMS(6, Alltoallv, Ialltoallv, out, own, offsets, MPI_INT, in, rising, offsets, MPI_INT,
              comm);
    ALL_FORMS(3 * mine, Alltoallw, Ialltoallw, out, ones, byte_offsets, rising_types, in, ones,
              byte_offsets, own_types, comm);
    ALL_FORMS(3 * mine, Reduce_scatter, Ireduce_scatter, out, in, rising, MPI_INT, MPI_SUM, comm);
    ALL_FORMS(6, Reduce_scatter_block, Ireduce_scatter_block, out, in, 2, MPI_INT, MPI_SUM, comm);
}

static void in_place(void)
{
    int mine = position + 1, two = IF_ROOT(-7, 2), own = IF_ROOT(-7, mine);
    void *root_stays = IF_ROOT(MPI_IN_PLACE, out);
    MPI_Datatype type = IF_ROOT(NO_TYPE, MPI_INT), types[] = {MPI_INT, MPI_INT, MPI_INT};
    IN_PLACE(INTS + IF_ROOT(10, 0), Reduce, root_stays, in, 5, MPI_INT, MPI_SUM, ROOT, comm);
    IN_PLACE(INTS, Gather, root_stays, two, type, in, 2, MPI_INT, ROOT, comm);
    IN_PLACE(INTS, Gatherv, root_stays, own, type, in, rising, offsets, MPI_INT, ROOT, comm);
    IN_PLACE(INTS, Scatter, in, 2, MPI_INT, root_stays, two, type, ROOT, comm);
    IN_PLACE(INTS, Scatterv, in, rising, offsets, MPI_INT, root_stays, own, type, ROOT, comm);
    IN_PLACE(INTS + 10, Allreduce, MPI_IN_PLACE, in, 5, MPI_INT, MPI_SUM, comm);
    IN_PLACE(INTS, Allgather, MPI_IN_PLACE, -7, NO_TYPE, in, 2, MPI_INT, comm);
    IN_PLACE(INTS, Allgatherv, MPI_IN_PLACE, -7, NO_TYPE, in, rising, offsets, MPI_INT, comm);
    IN_PLACE(INTS, Alltoall, MPI_IN_PLACE, -7, NO_TYPE, in, 2, MPI_INT, comm);
    IN_PLACE(INTS, Alltoallv, MPI_IN_PLACE, GARBAGE, GARBAGE, NO_TYPE, in, twos, offsets, MPI_INT,
             comm);
    IN_PLACE(INTS, Alltoallw, MPI_IN_PLACE, GARBAGE, GARBAGE, GARBAGE, in, twos, byte_offsets,
             types, comm);
}

/* Open MPI wants real types even beside zero counts. */
static void null_types_beside_zero_counts(void)
{
#ifdef MPICH
    MPI_Datatype none = MPI_DATATYPE_NULL;
#else
    MPI_Datatype none = MPI_DOUBLE;
#endif
    count_t counts[3] = {0};
    MPI_Datatype types[] = {none, none, none};
    counts[position] = 2;
    types[position] = MPI_INT;
    BLOCKING(2, Alltoallw, out, counts, byte_offsets, types, in, counts, byte_offsets, types, comm);
    BLOCKING(0, Send, NULL, 0, none, MPI_PROC_NULL, 0, comm);
}

/* Position 0 sends to 1 and 2, and 1 sends to 2. */
static void neighbours(void)
{
    int mine = position + 1, uneven = (int[]){0, 1, 3}[position];
    count_t own[] = {mine, mine};
    ALL_FORMS(2 * position, Neighbor_allgather, Ineighbor_allgather, out, 2, MPI_INT, in, 2,
              MPI_INT, triangle);
    ALL_FORMS(uneven, Neighbor_allgatherv, Ineighbor_allgatherv, out, mine, MPI_INT, in, rising,
              offsets, MPI_INT, triangle);
    ALL_FORMS(2 * position, Neighbor_alltoall, Ineighbor_alltoall, out, 2, MPI_INT, in, 2, MPI_INT,
              triangle);
    ALL_FORMS(uneven, Neighbor_alltoallv, Ineighbor_alltoallv, out, own, offsets, MPI_INT, in,
              rising, offsets, MPI_INT, triangle);
}

/* On the star, as MPICH 4.0 gets this wrong where a rank has more sources than destinations. */
static void neighbours_with_types(void)
{
    MPI_Datatype own[] = {rising_types[position], rising_types[position]};
    MPI_Datatype *theirs = position == 0 ? &rising_types[1] : rising_types;
    ALL_FORMS(position == 0 ? 5 : 1, Neighbor_alltoallw, Ineighbor_alltoallw, out, ones, addresses,
              own, in, ones, addresses, theirs, star);
}

static void other_topologies(void)
{
    BLOCKING(position == 1 ? 4 : 2, Neighbor_alltoall, out, 2, MPI_INT, in, 2, MPI_INT, line);
    BLOCKING(position == 0 ? 4 : 2, Neighbor_alltoall, out, 2, MPI_INT, in, 2, MPI_INT, star);
}

/* World rank 1 is the root, rank 2 stands idle beside it, and rank 0 is the other group. */
static void rooted_across_groups(void)
{
    int root = (int[]){0, MPI_ROOT, MPI_PROC_NULL}[rank];
    int leaf_count = rank == 0 ? 2 : 7, root_count = rank == 1 ? 2 : 7;
    const count_t *counts = rank == 1 ? twos : GARBAGE;
    const offset_t *places = rank == 1 ? offsets : GARBAGE;
    MPI_Datatype leaf_type = rank == 0 ? MPI_INT : MPI_DATATYPE_NULL;
    MPI_Datatype root_type = rank == 1 ? MPI_INT : MPI_DATATYPE_NULL;
    int up = rank == 1 ? 2 : 0, down = rank == 0 ? 2 : 0;
    BLOCKING(down, Bcast, rank == 1 ? out : in, 2, MPI_INT, root, inter);
    BLOCKING(up, Reduce, out, in, 2, MPI_INT, MPI_SUM, root, inter);
    BLOCKING(up, Gather, out, leaf_count, leaf_type, in, root_count, root_type, root, inter);
    BLOCKING(up, Gatherv, out, leaf_count, leaf_type, in, counts, places, root_type, root, inter);
    BLOCKING(down, Scatter, out, root_count, root_type, in, leaf_count, leaf_type, root, inter);
    BLOCKING(down, Scatterv, out, counts, places, root_type, in, leaf_count, leaf_type, root,
             inter);
}

static void unrooted_across_groups(void)
{
    int remote = rank == 0 ? 2 : 1;
    BLOCKING(5 * remote, Allreduce, out, in, 5, MPI_INT, MPI_SUM, inter);
    BLOCKING(2 * remote, Allgather, out, 2, MPI_INT, in, 2, MPI_INT, inter);
    BLOCKING(2 * remote, Allgatherv, out, 2, MPI_INT, in, twos, offsets, MPI_INT, inter);
    BLOCKING(2 * remote, Alltoall, out, 2, MPI_INT, in, 2, MPI_INT, inter);
    BLOCKING(2 * remote, Alltoallv, out, twos, offsets, MPI_INT, in, twos, offsets, MPI_INT, inter);
    BLOCKING(remote * remote, Reduce_scatter, out, in, rank == 0 ? twos : ones, MPI_INT, MPI_SUM,
             inter);
    BLOCKING(remote * remote, Reduce_scatter_block, out, in, remote, MPI_INT, MPI_SUM, inter);
}

static void make_communicators(void)
{
    MPI_Comm side;
    int weights[] = {1, 1};
    position = (rank + 1) % 3;
    MPI_Comm_split(WORLD, 0, position, &comm);
    MPI_Dist_graph_create_adjacent(comm, position, (int[]){0, 1}, weights, 2 - position,
                                   (int[]){position + 1, 2}, weights, MPI_INFO_NULL, 0, &triangle);
    MPI_Cart_create(comm, 1, (int[]){3}, (int[]){0}, 0, &line);
    MPI_Graph_create(comm, 3, (int[]){2, 3, 4}, (int[]){1, 2, 0, 0}, 0, &star);
    MPI_Comm_split(WORLD, rank > 0, rank, &side);
    MPI_Intercomm_create(side, 0, WORLD, rank == 0, 9, &inter);
}

int main(int argc, char **argv)
{
    cases_begin(argv);
    make_communicators();
    for (int i = 0; i < 3; i++) {
        MPI_Type_contiguous(i + 1, MPI_INT, &rising_types[i]);
        MPI_Type_commit(&rising_types[i]);
    }
    CASE(barriers);
    CASE(rooted);
    CASE(unrooted);
    CASE(in_place);
    CASE(null_types_beside_zero_counts);
    CASE(neighbours);
    CASE(neighbours_with_types);
    CASE(other_topologies);
    CASE(rooted_across_groups);
    CASE(unrooted_across_groups);
    for (int i = 0; i < 3; i++)
        MPI_Type_free(&rising_types[i]);
    return MPI_Finalize();
}
