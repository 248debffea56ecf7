#include "wrappers/topology.h"

#include "wrappers/scratch.h"

static struct neighbours of_grid(MPI_Comm comm)
{
    int dimensions = 0;
    mpi.Cartdim_get(comm, &dimensions);
    int *ranks = scratch_allocate((size_t)dimensions * 2, sizeof *ranks);
    if (!ranks)
        return (struct neighbours){0};
    int *pair = ranks;
    for (int dimension = 0; dimension < dimensions; dimension++, pair += 2)
        mpi.Cart_shift(comm, dimension, 1, &pair[0], &pair[1]);
    return (struct neighbours){2 * dimensions, 2 * dimensions, ranks, ranks};
}

static struct neighbours of_graph(MPI_Comm comm)
{
    int rank = 0;
    int count = 0;
    mpi.Comm_rank(comm, &rank);
    mpi.Graph_neighbors_count(comm, rank, &count);
    int *ranks = scratch_allocate((size_t)count, sizeof *ranks);
    if (!ranks)
        return (struct neighbours){0};
    mpi.Graph_neighbors(comm, rank, count, ranks);
    return (struct neighbours){count, count, ranks, ranks};
}

static struct neighbours of_distributed_graph(MPI_Comm comm)
{
    int in = 0;
    int out = 0;
    int weighted = 0;
    mpi.Dist_graph_neighbors_count(comm, &in, &out, &weighted);
    int *ranks = scratch_allocate(((size_t)in + (size_t)out) * 2, sizeof *ranks);
    if (!ranks)
        return (struct neighbours){0};
    int *weights = ranks + in + out;
    mpi.Dist_graph_neighbors(comm, in, ranks, weights, out, ranks + in, weights + in);
    return (struct neighbours){in, out, ranks, ranks + in};
}

struct neighbours neighbours_of(MPI_Comm comm)
{
    int topology = MPI_UNDEFINED;
    mpi.Topo_test(comm, &topology);
    if (topology == MPI_CART)
        return of_grid(comm);
    if (topology == MPI_GRAPH)
        return of_graph(comm);
    return topology == MPI_DIST_GRAPH ? of_distributed_graph(comm) : (struct neighbours){0};
}

void neighbours_free(struct neighbours *neighbours)
{
    free(neighbours->sources);
}
