// Two libraries with the same code at the same addresses, on different lines.
#define OMPI_SKIP_MPICXX
#include <mpi.h>

namespace grid
{
struct Halo {
    int exchange(int root);
};

__attribute__((noinline)) int Halo::exchange(int root)
{
#ifdef SECOND
    return MPI_Bcast(&root, 1, MPI_INT, root, MPI_COMM_WORLD) + 1; /* site: second */
#else
    return MPI_Bcast(&root, 1, MPI_INT, root, MPI_COMM_WORLD) + 1; /* site: first */
#endif
}
} // namespace grid

extern "C" int plugin()
{
    return grid::Halo().exchange(0) + 1;
}
